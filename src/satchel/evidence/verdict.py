"""Whether the evidence lets a task be finished, on the work tree as it is now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.evidence.configured import is_check
from satchel.evidence.freshness import freshness, whole_tree_freshness
from satchel.evidence.ledger import Ledger, label
from satchel.evidence.worktree import work_tree
from satchel.records.evidence import Evidence
from satchel.records.text import one_line
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


class Verdict(Struct, frozen=True):
    """The passes that back a task, or else the objection to finishing it."""

    passes: tuple[Evidence, ...] = ()  # Oldest first.
    objection: str = ""
    to_run: Evidence | None = None  # The run to repeat; None for the project's check, or any.


def verdict_on(project: Project, task: str) -> Verdict:
    """Weigh the runs of a task, and those of no task."""
    ledger, check = Ledger(project.journal), project.settings.check.strip()
    runs = sorted([*ledger.history(task), *ledger.history("")], key=lambda run: run.number)
    runs = [run for run in runs if not run.routine]
    hidden = [run for run in runs if run.result == "unknown"]
    runs = [run for run in runs if run.adverse or run.result == "passed"]
    tree = work_tree(project).digest
    on_this_tree = _latest([run for run in runs if run.state.tree == tree])
    standing = ledger.failures(task, project.root)
    if failures := standing or _not_outweighed(on_this_tree, check):
        return Verdict(objection=_failed(project, failures), to_run=failures[-1])

    passes = [run for run in on_this_tree if not (run.adverse or freshness(project, run).stale)]
    enough = [run for run in runs if not run.adverse and (not check or is_check(run, check))]
    if any(run in enough for run in passes):
        return Verdict(tuple(passes))
    if enough:
        last = enough[-1]
        stale = whole_tree_freshness(project, last)
        return Verdict(objection=f"the last pass, {label(last)}, is {stale}.", to_run=last)
    if hidden and (not check or is_check(hidden[-1], check)):
        return Verdict(objection=f"the result of {label(hidden[-1])} is {hidden[-1].status}.")
    if check:
        shown = one_line(redact(check), 120)
        return Verdict(objection=f"the project's check, `{shown}`, has not passed.")
    return Verdict(objection="no check has passed.")


def _latest(runs: list[Evidence]) -> list[Evidence]:
    """Keep the last run of each check, in order."""
    return sorted({run.check: run for run in runs}.values(), key=lambda run: run.number)


def _not_outweighed(runs: list[Evidence], check: str) -> list[Evidence]:
    """Return the failures among runs on one work tree, less those that its check has overruled.

    A pass on other code ends a failure's standing, but the failure is back when its code is.
    """
    passed = max(
        (run.number for run in runs if not run.adverse and is_check(run, check)), default=0
    )
    return [run for run in runs if run.adverse and not run.dismissed and run.number > passed]


def _failed(project: Project, failures: list[Evidence]) -> str:
    """Describe the newest failure, and name the others."""
    *others, newest = failures
    if freshness(project, newest).changed:
        text = f"{label(newest)} {newest.ending}, and has not passed since."
    else:
        text = f"{label(newest)} {newest.ending} on the code as it is now."
    if others:
        text += f" Failing too: {', '.join(map(label, reversed(others)))}."
    return text
