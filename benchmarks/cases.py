"""Replay cases: finished tasks, each with the places that its real change edited.

A case holds pointers only. Its text and its code are read from a folder of git mirrors.
"""

import functools
import json
import re
import tomllib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from cards import card_text
from mirrors import BenchmarkError, Mirror, git, open_mirror

CASES = Path(__file__).parent / "cases"
LARGE_FILE = 4 * 2**20  # Bytes. Mirrors may lack such files, so no checkout has them.


class Kind(StrEnum):
    CARD = "tracker"
    ISSUE = "issue"
    READS = "reads"  # An issue with the lines that an agent read, in place of edits.


@dataclass(frozen=True)
class Site:
    """A run of changed lines, or the two lines around an insertion, in the base commit."""

    path: str
    lines: tuple[int, int]
    marks: tuple[int, ...] = ()  # The numbers of the distinctive lines that stand for it.


@dataclass(frozen=True)
class Source:
    """Where an issue is stored: a public repository's data file, which has the case's id."""

    repo: str
    commit: str
    path: str


@dataclass(frozen=True)
class Case:
    """A finished task. One of `task`, `source` and `issue` gives its text."""

    id: str
    kind: Kind
    repo: str
    base: str  # The commit before the work.
    sites: tuple[Site, ...] = ()  # Edits to source. These are scored.
    other_sites: tuple[Site, ...] = ()  # Edits to documents, settings and the like.
    spans: tuple[Site, ...] = ()  # What an agent read on its way to a passing fix.
    fix: str | None = None  # The commit that did a card's work.
    task: str | None = None  # A card's id in the repository's own tracker.
    source: Source | None = None
    issue: str | None = None  # The text itself, for cases of your own.


def load_cases(path: Path) -> list[Case]:
    """Read a JSON Lines file of cases."""
    with path.open(encoding="utf-8") as lines:
        return [_case(json.loads(line)) for line in lines if line.strip()]


def _case(row: dict[str, Any]) -> Case:
    return Case(
        id=row["id"],
        kind=Kind(row["kind"]),
        repo=row["repo"],
        base=row["base"],
        sites=_sites(row.get("sites", [])),
        other_sites=_sites(row.get("other_sites", [])),
        spans=tuple(Site(path, (first, last)) for path, first, last in row.get("spans", [])),
        fix=row.get("fix"),
        task=row.get("task"),
        source=Source(**row["source"]) if "source" in row else None,
        issue=row.get("issue"),
    )


def _sites(rows: list[dict[str, Any]]) -> tuple[Site, ...]:
    return tuple(
        Site(row["path"], tuple(row["lines"]), tuple(row.get("marks", []))) for row in rows
    )


def as_row(case: Case) -> dict[str, Any]:
    """Return a case as it is written in a file, without its empty fields."""
    row = asdict(case, dict_factory=lambda fields: {key: value for key, value in fields if value})
    if case.spans:
        row["spans"] = [[span.path, *span.lines] for span in case.spans]
    return row


def load_folds() -> list[list[str]]:
    """Return the groups of repositories that take turns at being left out of a fit."""
    with (CASES / "folds.toml").open("rb") as file:
        return list(tomllib.load(file)["folds"])


@functools.cache
def instances(mirror: Mirror, commit: str, path: str) -> dict[str, dict[str, Any]]:
    """Return the rows of a JSON Lines file of SWE-bench or its kin, by instance id."""
    rows = [json.loads(line) for line in mirror.text(commit, path).split("\n") if line.strip()]
    return {row["instance_id"]: row for row in rows}


def issue_text(instance: dict[str, Any]) -> str:
    """Return what was reported. The pull request's words describe the fix, so they stay out."""
    if "resolved_issues" not in instance:
        return str(instance["problem_statement"])
    reports = [f"{issue['title']}\n{issue['body'] or ''}" for issue in instance["resolved_issues"]]
    return "\n\n".join(reports)


def task_text(case: Case, mirrors: Path) -> str:
    """Return the task as it stood before the work."""
    text = case.issue
    if case.task:
        text = card_text(open_mirror(mirrors, case.repo), case.base, case.task)
    elif source := case.source:
        stored = instances(open_mirror(mirrors, source.repo), source.commit, source.path)
        if case.id in stored:
            text = issue_text(stored[case.id])
    if text is None:
        raise BenchmarkError(f"The task of {case.id} is not in its mirror. Clone that in full.")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip() + "\n"


def oldest_first(cases: Iterable[Case], mirrors: Path) -> list[Case]:
    """Sort by repository and then by date, so that no cache in a checkout knows the future."""

    def repository_and_date(case: Case) -> tuple[str, int]:
        date = open_mirror(mirrors, case.repo).git("show", "-s", "--format=%ct", case.base)
        return case.repo, int(date)

    return sorted(cases, key=repository_and_date)


def rewind(case: Case, mirrors: Path, scratch: Path) -> Path:
    """Check out a case's base commit under `scratch`, and return the checkout.

    Its only ref is `main`, at the base. The cases of a repository share one checkout, whose
    untracked files, such as satchel's cache, stay. Large files are left out.
    """
    mirror = open_mirror(mirrors, case.repo)
    checkout = scratch / case.repo.replace("/", "+")
    if not checkout.exists():
        checkout.mkdir(parents=True)
        git(checkout, "init", "--quiet", "--initial-branch=main")
        git(checkout, "config", "core.sparseCheckout", "true")
        git(checkout, "config", "gc.auto", "0")
        (checkout / ".git/objects/info/alternates").write_text(f"{mirror.folder / 'objects'}\n")
    patterns = ["/*"]
    for entry in mirror.git("ls-tree", "-rz", "--long", case.base).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        size = details.split()[-1]  # BAD for a missing blob, and a dash for a submodule.
        if size == "BAD" or (size.isdigit() and int(size) >= LARGE_FILE):
            patterns.append("!/" + re.sub(r"[][*?\\]", r"\\\g<0>", path))
    (checkout / ".git/info/sparse-checkout").write_text("\n".join(patterns), encoding="utf-8")
    git(checkout, "checkout", "--quiet", "--force", "-B", "main", case.base)
    return checkout
