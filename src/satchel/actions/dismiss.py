"""Dismiss a failure that says nothing about the work, such as that of a mistyped command."""

import os

from satchel.actions.receipts import number_of
from satchel.evidence.ledger import Ledger, describe_run
from satchel.evidence.receipts import evidence_numbered
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.evidence import Evidence
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.sources.secrets import redact


def standing_failures(project: Project, task: Task) -> list[Evidence]:
    """List the failures that keep a task from being finished, the oldest first."""
    return Ledger(project.journal).failures(task.id, project.root)


def dismiss(project: Project, ref: str, *, reason: str) -> Evidence:
    """End a failure's standing, as only a person may. The journal keeps the run and the reason."""
    if os.environ.get("SATCHEL_AGENT"):
        raise Failed(
            "An agent cannot dismiss a failure.",
            remedy="Make the command pass, or ask the user to run this in their own terminal.",
        )
    failure = evidence_numbered(project, number_of(ref))
    if not failure.is_failure:
        raise SatchelError(
            f"{describe_run(failure)} is no failure.", remedy="`satchel receipts` lists the runs."
        )
    if not reason.strip():
        raise SatchelError("A dismissal needs a reason.", remedy='Add --reason "..."')
    return Ledger(project.journal).dismiss(failure, one_line(redact(reason).strip(), 4000))
