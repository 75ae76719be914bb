"""One GitHub issue, fetched through the user's own `gh` when they name it."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from satchel.records.errors import Failed, SatchelError
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.sources.files import decode
from satchel.sources.git import Git
from satchel.sources.places import installed
from satchel.sources.secrets import redacted
from satchel.sources.trackers.github import read_export

ISSUE = lazy_pattern(
    r"#?([0-9]{1,10})|(https://[\w.-]+/[\w.-]+/[\w.-]+/issues/[0-9]+)/?(?:[?#].*)?"
)
FIELDS = "number,title,body,state,labels,comments,url"
NEWER_FIELDS = ("stateReason", "parent", "blockedBy")  # An older `gh` refuses these.
PATIENCE = 60  # Seconds.


def fetch_issue(
    root: Path, name: str, is_taken: Callable[[str], bool] = lambda id: False
) -> Task | None:
    """Fetch the issue that `#12`, `12` or a URL names. Any other name gives None.

    Its id is its number; or its URL, if it is another repository's or the number `is_taken`.
    """
    if not (found := ISSUE.fullmatch(name.strip())):
        return None
    issue = found[1] or found[2]
    done = _view(root, issue, NEWER_FIELDS)
    if b"Unknown JSON field" in done.stderr:
        offered = done.stderr.decode(errors="replace").split()
        done = _view(root, issue, tuple(field for field in NEWER_FIELDS if field in offered))
    batch = None if done.returncode else read_export(decode(done.stdout, "gh"), "gh's answer")
    if not batch or not batch.tasks:
        said = " ".join(done.stderr.decode(errors="replace").split())[:300] or "no issue came back"
        raise SatchelError(
            f"No task is named {name}, and gh could not fetch it as an issue: {said}",
            remedy="Run `satchel tasks` to list the tasks, or `gh auth status` to check gh.",
        )
    task = redacted(replace(batch.tasks[0], path="", line=1))
    url = found[2] or task.aliases[-1]
    if "/" in url and (is_taken(task.id) or (found[2] and not _is_remote(root, url))):
        return _by_url(task, url)
    return task


def _is_remote(root: Path, url: str) -> bool:
    """Tell whether an issue's repository is one of the project's remotes."""
    repository = re.escape("/".join(url.split("/")[3:5]))
    remotes = (Git(root).run("remote", "-v") or b"").decode(errors="replace")
    return bool(re.search(rf"(?i)[:/]{repository}(?:\.git)?/?\s", remotes))


def _by_url(task: Task, url: str) -> Task:
    """Name an issue, and those that it links, so that none passes for one of the project's."""
    issues = f"{url.rpartition('/')[0]}/"
    return replace(
        task,
        id=url,
        aliases=(),
        parent=task.parent and task.parent.replace("#", issues),
        depends_on=tuple(name.replace("#", issues) for name in task.depends_on),
        satisfied=tuple(name.replace("#", issues) for name in task.satisfied),
    )


def _view(root: Path, issue: str, more: tuple[str, ...]) -> subprocess.CompletedProcess[bytes]:
    if not (program := installed("gh")):
        raise SatchelError(
            f"No task is named {issue}, and gh is not installed to fetch it as a GitHub issue.",
            remedy="Run `satchel tasks` to list the tasks, or install gh.",
        )
    argv = [program, "issue", "view", issue, "--json", ",".join((FIELDS, *more))]
    try:
        return subprocess.run(argv, cwd=root, input=b"", capture_output=True, timeout=PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = getattr(error, "strerror", None) or f"no answer in {PATIENCE} seconds"
        raise Failed(
            f"gh could not fetch issue {issue}: {cause}.",
            remedy="Try again, or pass the issue's text with --text.",
        ) from error
