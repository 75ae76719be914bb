"""Gather: follow links outward from a task, and collect everything that its packet could hold.

All of a packet's reading happens in this stage. Each module adds one kind of `Candidate` to a
shared `Collector` (`collector`), which redacts the text as it comes in:

- `card`: the task and its parents. `repeats` finds the task's text in later candidates.
- `rules`: the rule files. `rule_order` ranks their sections, in case they must be cut.
- `dependencies`: other tasks, as blockers, outcomes or related work.
- `evidence`: the recorded runs of checks.
- `notes`: decisions and other documents, the project's map and its glossary.
- `source`: the files in scope, through `files`, and the code that `rank` infers, through `units`.
- `shape`: the state of the work in progress, and the limits on it.

The order of the calls in `gather` matters. The first candidate to claim a ref keeps it, warnings
are printed in the order in which they are raised, and some steps look at what earlier ones added.

Two modules change what was gathered. `reviewed` caps it at what a person has already seen.
`choices` applies pins and drops, and runs again on each change to them without gathering anew.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from satchel.packet.gather.card import gather_card, gather_parents
from satchel.packet.gather.collector import Collector
from satchel.packet.gather.dependencies import gather_dependencies, gather_related, gather_twins
from satchel.packet.gather.files import add_diff
from satchel.packet.gather.notes import gather_map_and_terms, gather_notes
from satchel.packet.gather.reviewed import limit_to_reviewed
from satchel.packet.gather.rules import gather_rules
from satchel.packet.gather.shape import gather_shape
from satchel.packet.gather.source import gather_source
from satchel.records.packet import Request
from satchel.records.tasks import Task
from satchel.sources import links

if TYPE_CHECKING:
    from satchel.graph.project import Project


def gather(project: Project, task: Task, request: Request, *, infer: bool = True) -> Collector:
    """Collect every candidate that does not depend on the budget or on hand choices.

    Without `infer`, the index is not opened, so no code is inferred.
    """
    collector = Collector(project, task, request, indexed=infer and not request.declared_only)
    gather_card(collector)
    gather_rules(collector)
    gather_twins(collector)
    gather_dependencies(collector)
    journal_folder = project.journal.folder
    if os.path.isdir(journal_folder) and not os.access(journal_folder, os.X_OK):
        collector.warn("The journal is another user's, so no recorded check or claim was read.")
    if os.path.exists(project.journal.path):  # Someone who only wants packets never loads this.
        from satchel.packet.gather.evidence import gather_evidence

        gather_evidence(collector)
    gather_parents(collector)
    gather_notes(collector)
    if request.diff:
        add_diff(collector, request.diff, f"the changes since {request.diff}")
    gather_source(collector)
    gather_map_and_terms(collector)
    if request.declared_only:
        collector.unconsidered.append("inferred code")
    else:
        gather_related(collector)
    for problem in project.board.faults:
        if problem.where.startswith(links.FILE):
            collector.warn(f"Declared links may be missing: {problem.message}")
    gather_shape(collector)  # Last, since what was gathered decides it.
    collector.redact.save()
    limit_to_reviewed(collector)
    return collector
