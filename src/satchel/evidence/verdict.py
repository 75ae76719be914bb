"""Whether the evidence lets a task be finished, on the work tree as it is now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger, differences, label
from satchel.evidence.worktree import combined, work_tree
from satchel.records.evidence import EVERYTHING, Evidence, Freshness

if TYPE_CHECKING:
    from satchel.graph.project import Project


class Verdict(Struct, frozen=True):
    """The passes that back a task, or else the objection to finishing it."""

    passes: tuple[Evidence, ...] = ()  # Oldest first.
    objection: str = ""
    to_run: str = ""  # The command whose pass would lift the objection, where one is known.
    untried: tuple[Evidence, ...] = ()  # Checks that failed on other code, and never ran again.


def verdict_on(project: Project, task: str) -> Verdict:
    """Weigh the runs of a task, and those of no task."""
    ledger, worktree = Ledger(project.journal), work_tree(project)
    digests = worktree.digests(worktree.paths)
    runs = sorted([*ledger.history(task), *ledger.history("")], key=lambda run: run.number)
    runs = [run for run in runs if not run.routine and run.result != "running"]
    tree = combined(digests)
    on_this_tree = _latest([run for run in runs if run.state.tree == tree])
    # A failure also counts where the tree has changed, but no file that it covers has.
    still_failing = [
        run for run in ledger.standing(task) if run.adverse and not freshness(project, run).changed
    ]
    if failure := next((run for run in (*on_this_tree, *still_failing) if run.adverse), None):
        objection = f"{label(failure)} {failure.result} on the code as it is now."
        return Verdict(objection=objection, to_run=failure.command)
    if passes := tuple(run for run in on_this_tree if not freshness(project, run).stale):
        untried = (run for run in _latest(runs) if run.result == "failed" and run.task)
        return Verdict(passes, untried=tuple(untried))
    if not (last := next((run for run in reversed(runs) if not run.adverse), None)):
        return Verdict(objection="no check has passed.")
    stale = freshness(project, last)
    if not stale.stale:  # What changed lies outside the files that it covers.
        changed = differences([EVERYTHING], ledger.digests(last.state), digests)
        stale = Freshness("stale", last.state.commit, changed)
    return Verdict(objection=f"the last pass, {label(last)}, is {stale}.", to_run=last.command)


def _latest(runs: list[Evidence]) -> list[Evidence]:
    """Keep the last run of each check, in order."""
    return sorted({run.check: run for run in runs}.values(), key=lambda run: run.number)
