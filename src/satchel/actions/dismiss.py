"""Dismiss a failure that says nothing about the work, such as that of a mistyped command."""

import os

from satchel.actions.receipts import evidence_number
from satchel.evidence.ledger import Ledger, describe_run
from satchel.evidence.receipts import evidence_numbered
from satchel.evidence.verdict import runs_for
from satchel.govern.activity import dismiss_reported
from satchel.govern.bearing import failures_of
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.evidence import Evidence
from satchel.records.govern import REPORTED_SUFFIX, ReportedFailure
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.sources.secrets import redact


def standing_failures(project: Project, task: Task) -> list[Evidence | ReportedFailure]:
    """List the failures that keep a task from being finished.

    Those that its host reported come first, then the recorded runs, each from the oldest on.
    """
    return failures_of(project, task.id, runs_for(project, task.id))


def dismiss(project: Project, ref: str, *, reason: str) -> Evidence | ReportedFailure:
    """Stop a failure from counting, as only a person may. The journal keeps it, with the reason.

    `ref` is a run such as `evidence:7`, or `TASK#reported` for the newest failure that the task's
    host reported.
    """
    if os.environ.get("SATCHEL_AGENT"):
        raise Failed(
            "An agent cannot dismiss a failure.",
            remedy="Make the command pass, or ask the user to run this in their own terminal.",
        )
    if ref.endswith(REPORTED_SUFFIX):
        return _dismiss_reported(project, ref.removesuffix(REPORTED_SUFFIX), _cleaned(reason))
    failure = evidence_numbered(project, evidence_number(ref))
    if not failure.is_failure:
        raise SatchelError(
            f"{describe_run(failure)} is no failure.", remedy="`satchel receipts` lists the runs."
        )
    return Ledger(project.journal).dismiss(failure, _cleaned(reason))


def _dismiss_reported(project: Project, name: str, reason: str) -> ReportedFailure:
    task = project.board.get(name)
    failure = dismiss_reported(project.journal, task.id if task else name, reason)
    if not failure:
        raise SatchelError(
            f"No reported failure stands against {one_line(name)}.",
            remedy="`satchel bearing` lists what is failing.",
        )
    return failure


def _cleaned(reason: str) -> str:
    if not reason.strip():
        raise SatchelError("A dismissal needs a reason.", remedy='Add --reason "..."')
    return one_line(redact(reason).strip(), 4000)
