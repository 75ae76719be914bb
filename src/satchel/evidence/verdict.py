"""Decide whether the evidence lets a task be finished, on the work tree as it is now.

A task needs no current failure and at least one current pass, which must be of the project's
`check` if one is set. Otherwise the verdict holds an objection that says what is missing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.evidence.freshness import freshness, whole_tree_freshness
from satchel.evidence.ledger import Ledger, describe_run
from satchel.evidence.project_check import is_check
from satchel.evidence.worktree import work_tree
from satchel.records.evidence import Evidence
from satchel.records.govern import ReportedFailure
from satchel.records.text import one_line
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


class DoneVerdict(Struct, frozen=True):
    """The passes that back a task, or else the objection to finishing it."""

    passes: tuple[Evidence, ...] = ()  # Oldest first.
    objection: str = ""
    to_run: Evidence | ReportedFailure | None = None  # None for the project's check, or any.


def done_verdict(project: Project, task: str, reported: Sequence[ReportedFailure]) -> DoneVerdict:
    """Decide whether a task may be finished, from its own runs and those of no task.

    `reported` holds the failures that its host reported. The bearing is built from the same
    failures and passes, so that it cannot disagree with `done`.
    """
    check, runs = project.settings.check.strip(), runs_for(project, task)
    if failures := current_failures(project, task, runs):
        return DoneVerdict(objection=_describe_failures(project, failures), to_run=failures[-1])
    if reported:
        newest = reported[-1]
        objection = f"{describe_run(newest)} failed for the agent, and has not passed since."
        return DoneVerdict(objection=objection, to_run=newest)
    passes = current_passes(project, runs)
    if any(_is_enough(run, check) for run in passes):
        return DoneVerdict(tuple(passes))
    return _without_a_pass(project, runs, check)


def runs_for(project: Project, task: str) -> list[Evidence]:
    """Return the runs that count for or against a task, oldest first: its own and no task's."""
    ledger = Ledger(project.journal)
    history = sorted([*ledger.history(task), *ledger.history("")], key=lambda run: run.number)
    return [run for run in history if not run.routine]


def current_failures(project: Project, task: str, runs: list[Evidence]) -> list[Evidence]:
    """Return the failed runs that keep a task from being finished, oldest first.

    These are the standing failures or, if there are none, any that a revert has brought back.
    """
    if failures := Ledger(project.journal).failures(task, project.root):
        return failures
    if not any(run.is_failure for run in runs):
        return []  # No file need be hashed.
    on_this_tree = _latest_results(runs, work_tree(project).digest)
    return _failures_since_check_passed(on_this_tree, project.settings.check)


def current_passes(project: Project, runs: list[Evidence]) -> list[Evidence]:
    """Return the passes that still hold for the work tree as it is now, oldest first."""
    if not runs:
        return []  # No file need be hashed.
    on_this_tree = _latest_results(runs, work_tree(project).digest)
    return [run for run in on_this_tree if not (run.is_failure or freshness(project, run).stale)]


def _is_enough(run: Evidence, check: str) -> bool:
    """Tell whether a pass of this command is enough. With no `check` set, any command's is."""
    return not check or is_check(run, check)


def _without_a_pass(project: Project, runs: list[Evidence], check: str) -> DoneVerdict:
    """Explain why no run supports finishing, though none fails."""
    for run in reversed(runs):
        if run.result == "passed" and _is_enough(run, check):
            stale = whole_tree_freshness(project, run)
            objection = f"the last pass, {describe_run(run)}, is {stale}."
            return DoneVerdict(objection=objection, to_run=run)
    hidden = [run for run in runs if run.result == "unknown"]
    if hidden and _is_enough(hidden[-1], check):
        last = hidden[-1]
        return DoneVerdict(objection=f"the result of {describe_run(last)} is {last.status}.")
    if check:
        shown = one_line(redact(check), 120)
        return DoneVerdict(objection=f"the project's check, `{shown}`, has not passed.")
    return DoneVerdict(objection="no check has passed through `satchel run`.")


def _latest_results(runs: list[Evidence], tree: str) -> list[Evidence]:
    """Return each command's last pass or failure on the work tree with this digest, in order."""
    latest = {}
    for run in runs:
        if run.state.tree == tree and (run.is_failure or run.result == "passed"):
            latest[run.check] = run
    return sorted(latest.values(), key=lambda run: run.number)


def _failures_since_check_passed(runs: list[Evidence], check: str) -> list[Evidence]:
    """Return the failures among runs on one work tree that came after its check last passed.

    These count even if they no longer stand: the command may have passed on other code, and
    that code then been reverted.
    """
    check_passes = [run.number for run in runs if not run.is_failure and is_check(run, check)]
    passed = max(check_passes, default=0)
    return [run for run in runs if run.is_failure and not run.dismissed and run.number > passed]


def _describe_failures(project: Project, failures: list[Evidence]) -> str:
    """Describe the newest failure, and name the others."""
    *others, newest = failures
    if freshness(project, newest).changed:
        text = f"{describe_run(newest)} {newest.ending}, and has not passed since."
    else:
        text = f"{describe_run(newest)} {newest.ending} on the code as it is now."
    if others:
        text += f" Failing too: {', '.join(map(describe_run, reversed(others)))}."
    return text
