"""GitHub issues, fetched through the person's own `gh`: the open ones, or one that they name."""

import json
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import Failed, SatchelError
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.sources.git import Git
from satchel.sources.live.programs import LONG_TIMEOUT, TIMEOUT, ProgramResult, run_program
from satchel.sources.places import installed
from satchel.sources.secrets import redacted
from satchel.sources.text_files import decode
from satchel.sources.trackers import check_count
from satchel.sources.trackers.copies import Fetched
from satchel.sources.trackers.github import read_export

ISSUE = lazy_pattern(
    r"#?([0-9]{1,10})|(https://[\w.-]+/[\w.-]+/[\w.-]+/issues/[0-9]+)/?(?:[?#].*)?"
)
NUMBER = lazy_pattern(r"#?([1-9][0-9]{0,8})")
FIELDS = ("number", "title", "body", "state", "labels", "comments", "url")
# An older `gh`, or an older GitHub Enterprise Server, refuses these.
NEWER_FIELDS = ("stateReason", "issueType", "parent", "blockedBy")
MOST_LOOKED_UP = 500  # Closed issues, each of which takes a request of its own.
AT_ONCE = 4
NOT_FOUND = "could not resolve to an issue"
REMEDY = "Check gh with `gh auth status` and `gh repo set-default --view`."
Issue = dict[str, Any]


class _Gh:
    """`gh issue`, asked only for the fields that it and its server have."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.newer = list(NEWER_FIELDS)

    def ask(self, *words: str, timeout: float = TIMEOUT) -> ProgramResult:
        """Run `gh issue WORDS`. If a newer field is refused, drop it for good and try again."""
        while True:
            asked = self.newer
            argv = ("gh", "issue", *words, "--json", ",".join((*FIELDS, *asked)))
            answer = run_program(self._root, argv, timeout)
            supported = _supported_fields(asked, answer.errors)
            if answer.succeeded or supported == asked:
                return answer
            self.newer = supported


def _supported_fields(asked: list[str], errors: str) -> list[str]:
    """Return those of the fields that gh's error message does not rule out."""
    if "Unknown JSON field" in errors:  # From gh itself, which then lists the fields that it has.
        return [field for field in asked if field in errors.split()]
    return [field for field in asked if f"Field '{field}' doesn't exist" not in errors]


def is_used(root: Path) -> bool:
    hosts = re.findall(r"(?://|@)([\w.-]+)", _remotes(root).lower())
    return any("github" in host or host == os.environ.get("GH_HOST") for host in hosts)


def fetch(root: Path, named: Collection[str]) -> Fetched:
    """Load the open issues, which gh reads page by page, and then the others that they need."""
    from concurrent.futures import ThreadPoolExecutor

    gh = _Gh(root)
    limit = str(limits.TASKS + 1)
    answer = gh.ask("list", "--state", "open", "--limit", limit, timeout=LONG_TIMEOUT)
    issues = _issues_in(answer)
    check_count(len(issues), "The repository")
    gaps = []
    if not {"parent", "blockedBy"} <= set(gh.newer):
        gaps.append(
            "this gh or its server cannot list parents and blockers, so only those in an issue's"
            " text are known; upgrade gh and run `satchel fetch`"
        )
    by_number = {issue["number"]: issue for issue in issues}
    missing = [number for number in _needed(issues, named) if number not in by_number]
    if len(missing) > MOST_LOOKED_UP:
        gaps.append(f"only {MOST_LOOKED_UP} of {len(missing):,} linked closed issues were fetched")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for looked_up in pool.map(lambda number: _look_up(gh, number), missing[:MOST_LOOKED_UP]):
            by_number |= {issue["number"]: issue for issue in looked_up}
    return Fetched([by_number[number] for number in sorted(by_number)], tuple(gaps))


def _needed(issues: list[Issue], named: Collection[str]) -> list[int]:
    """List the numbers of the `named` issues, and of the issues' blockers and parents.

    Names that are not numbers in this repository, such as URLs, are left out.
    """
    batch = read_export(json.dumps(issues), "gh's answer")
    names = sorted(named)
    if batch:
        for task in batch.tasks:
            names += [*task.depends_on, task.parent or ""]
    matches = filter(None, map(NUMBER.fullmatch, names))
    return list(dict.fromkeys(int(match[1]) for match in matches))


def _look_up(gh: _Gh, number: int) -> list[Issue]:
    """Fetch one issue. One that does not exist is left to be reported as an unknown task."""
    answer = gh.ask("view", str(number))
    if NOT_FOUND in answer.errors.lower():
        return []
    # Its own parent could be one more closed issue that is not in the copy.
    return [{**issue, "parent": None} for issue in _issues_in(answer)]


def _issues_in(answer: ProgramResult) -> list[Issue]:
    if not answer.succeeded:
        raise Failed(f"gh could not fetch the issues: {answer.cause}.", remedy=REMEDY)
    try:
        value = json.loads(answer.output)
        issues = value if isinstance(value, list) else [value]
        return [{**issue, "number": int(issue["number"])} for issue in issues]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise Failed("gh did not print the issues as JSON.", remedy=REMEDY) from error


def fetch_issue(
    root: Path, name: str, is_taken: Callable[[str], bool] = lambda id: False
) -> Task | None:
    """Fetch the issue that `#12`, `12` or a URL names. Any other name gives None.

    The task's id is the issue's number. It is the URL instead if the issue is in another
    repository, or if `is_taken` says that another task has that number.
    """
    match = ISSUE.fullmatch(name.strip())
    if not match:
        return None
    number, given_url = match.groups()
    task = _view_issue(root, number or given_url, typed=name)
    url = given_url or task.aliases[-1]
    if "/" not in url:  # gh gave no URL either.
        return task
    if is_taken(task.id) or (given_url and not _is_remote(root, url)):
        return _by_url(task, url)
    return task


def _view_issue(root: Path, issue: str, typed: str) -> Task:
    """Ask gh for one issue, by its number or URL. `typed` is the name that the user gave."""
    if not installed("gh"):
        raise SatchelError(
            f"No task is named {issue}, and gh is not installed to fetch it as a GitHub issue.",
            remedy="Run `satchel tasks` to list the tasks, or install gh.",
        )
    answer = _Gh(root).ask("view", issue)
    batch = read_export(decode(answer.output, "gh"), "gh's answer") if answer.succeeded else None
    if not batch or not batch.tasks:
        raise SatchelError(
            f"No task is named {typed}, and gh could not fetch it as an issue: {answer.cause}.",
            remedy="Run `satchel tasks` to list the tasks, or `gh auth status` to check gh.",
        )
    return redacted(replace(batch.tasks[0], path="", line=1))


def _is_remote(root: Path, url: str) -> bool:
    """Tell whether an issue's repository is one of the project's remotes."""
    repository = re.escape("/".join(url.split("/")[3:5]))
    return bool(re.search(rf"(?i)[:/]{repository}(?:\.git)?/?\s", _remotes(root)))


def _remotes(root: Path) -> str:
    return (Git(root).run("remote", "-v") or b"").decode(errors="replace")


def _by_url(task: Task, url: str) -> Task:
    """Rename an issue, and those that it links, from `#12` to their URLs.

    They then cannot be mistaken for the project's own tasks with the same numbers.
    """
    issues = f"{url.rpartition('/')[0]}/"
    return replace(
        task,
        id=url,
        aliases=(),
        parent=task.parent and task.parent.replace("#", issues),
        depends_on=tuple(name.replace("#", issues) for name in task.depends_on),
        satisfied=tuple(name.replace("#", issues) for name in task.satisfied),
    )
