"""Compare the packet that an agent was given with the files that it then read and changed.

A file that the agent needed and the packet did not quote is a gap. Linking it to the task brings it
into the next packet.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from satchel.actions.changes import changes, packet_given, worktree_of
from satchel.actions.link import link
from satchel.actions.tasks import find_task
from satchel.evidence.outcome_paths import FOLDER
from satchel.govern.activity import activities, last_checkpoint, last_handout, reported_checks
from satchel.govern.claims import all_claims, claim_among, may_write
from satchel.govern.work import TaskWork, running_status, started_task, work_of
from satchel.graph.project import Project
from satchel.graph.scope import scope_of
from satchel.records.errors import SatchelError
from satchel.records.govern import Activity, ChangedFile, Review, ReviewGap
from satchel.records.tasks import Task

Uses = dict[str, Literal["changed", "read"]]  # By path.
MOST_CHECKS = 10


def review(project: Project, task: Task) -> Review:
    """List the files that a task's work needed and its packet did not quote, changed ones first."""
    journal, worktree = project.journal, worktree_of(project, task)
    with running_status(worktree) as status:
        handout, basis = packet_given(project, worktree, task)
        work = work_of(worktree, task.id, status)
    diff = tuple(changes(worktree, task, handout, work))
    calls = [*activities(journal, "routine", task.id), *activities(journal, "decision", task.id)]
    uses = _uses(worktree, task, calls, work, diff)

    new_files = work.made if work else [file.path for file in diff if file.is_new]
    made = tuple(path for path in uses if path in new_files)
    quoted = {item.path for item in handout.items if item.quoted}.difference(made)
    fates = {item.path: item.fate for item in handout.items} | dict.fromkeys(made, "new")
    checks = reported_checks(journal, task.id, MOST_CHECKS)
    return Review(
        task=task.id,
        basis=basis,
        gaps=_gaps(project, task, uses, fates, expected=quoted.union(made)),
        covered=tuple(path for path in uses if path in quoted),
        checks=tuple(check.partition("\n")[0] for check in checks),
        calls=len(calls),
        made=made,
        changes=diff,
    )


def _gaps(
    project: Project, task: Task, uses: Uses, fates: Mapping[str, str], expected: set[str]
) -> tuple[ReviewGap, ...]:
    """List the used files that were not `expected`, then those changed outside the task's scope.

    A file is expected if the packet quoted it, or if it did not exist yet.
    """
    claims = all_claims(project.journal)
    claim = claim_among(claims, task.id)
    scope = scope_of(project, task)
    declared = {entry.path for entry in scope}
    linked = {entry.path for entry in scope if not entry.named}
    gaps = []
    for path, use in uses.items():
        outside = bool(claim and use == "changed" and not may_write(claim, claims, path))
        is_undeclared_change = use == "changed" and (outside or path not in declared)
        if is_undeclared_change or path not in expected:
            # A file that exists only in the task's worktree cannot be linked from here.
            linkable = path not in linked and project.tree.is_file(path)
            gaps.append(ReviewGap(path, use, fates.get(path, "missing"), linkable, outside))
    return tuple(sorted(gaps, key=lambda gap: (gap.path in expected, gap.use, gap.path)))


def link_changed(project: Project, task: Task) -> Review:
    """Declare each changed file that a task does not link yet, and review it again."""
    for gap in review(project, task).gaps:
        if gap.use == "changed" and gap.linkable:
            link(project, task, f"./{gap.path}")
    project = project.again()
    return review(project, find_task(project, task.id))


def started(project: Project) -> Task:
    """Return the task that is meant where none is named."""
    task = started_task(project)
    if not task:
        raise SatchelError("No task is started in this worktree.", remedy="Name a task.")
    return task


def handed_text(project: Project, task: Task) -> str:
    """Return the exact packet that a task's agent was last given."""
    handout = last_handout(project.journal, task.id)
    if not handout:
        raise SatchelError(
            f"No packet has been handed out for {task.id}.", remedy="`satchel launch` records one."
        )
    return handout.text


def _uses(
    project: Project,
    task: Task,
    calls: Sequence[Activity],
    work: TaskWork | None,
    diff: Sequence[ChangedFile],
) -> Uses:
    """Say what the agent did with each file that a link could bring into a packet."""
    changed = {file.path for file in diff}
    if record := work or last_checkpoint(project.journal, task.id):
        changed.update(record.changed)
    read: set[str] = set()
    for call in calls:
        changed.update(call.wrote)
        read.update(call.read)
    uses: Uses = {}
    for path in (*sorted(changed), *sorted(read - changed)):
        is_bookkeeping = path == task.path or path.startswith(f"{FOLDER}/")
        if not is_bookkeeping and project.tree.is_file(path) and not project.tree.refusal(path):
            uses[path] = "changed" if path in changed else "read"
    return uses
