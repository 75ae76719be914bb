"""One GitHub issue, fetched through the user's own `gh` when they name it."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from satchel.records.errors import Failed, SatchelError
from satchel.records.tasks import Task
from satchel.sources.files import decode
from satchel.sources.trackers.github import read_export

ISSUE = re.compile(r"#?([0-9]{1,10})|(https://[\w.-]+/[\w.-]+/[\w.-]+/issues/[0-9]+)/?(?:[?#].*)?")
FIELDS = "number,title,body,state,labels,comments,url"
NEWER_FIELDS = ("stateReason", "parent", "blockedBy")  # An older `gh` refuses these.
PATIENCE = 60  # Seconds.


def fetch_issue(root: Path, name: str) -> Task | None:
    """Fetch the issue that `#12`, `12` or a URL names. Any other name gives None."""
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
    return replace(batch.tasks[0], path="", line=1)


def _view(root: Path, issue: str, more: tuple[str, ...]) -> subprocess.CompletedProcess[bytes]:
    if not (program := shutil.which("gh")):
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
