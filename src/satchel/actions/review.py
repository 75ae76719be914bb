"""Set the packet that was handed out beside what the agent then read and changed."""

from collections.abc import Iterable

from satchel.actions.handout import handout_of
from satchel.govern.claims import all_claims, claim_among, may_write
from satchel.govern.trail import dated, last_checkpoint, last_handout, reported_checks, steps
from satchel.govern.work import project_at, started_task, work_of
from satchel.graph.project import Project
from satchel.graph.scope import scope_of
from satchel.records.errors import SatchelError
from satchel.records.govern import Gap, Handout, Review
from satchel.records.tasks import Task


def review(project: Project, task: Task) -> Review:
    """List the files that a task's work needed and its packet did not quote, changed ones first."""
    journal, claims = project.journal, all_claims(project.journal)
    claim = claim_among(claims, task.id)
    there = project_at(project, claim) if claim else project
    handout = last_handout(journal, task.id)
    basis = (
        f"the packet given to {handout.agent}, {dated(handout.time, project.now)}"
        if handout
        else "its packet as it is now (none was launched)"
    )
    handout = handout or _as_now(there, task)
    trail = [*steps(journal, "routine", task.id), *steps(journal, "decision", task.id)]
    wrote = {path for step in trail for path in step.wrote}
    work, checkpoint = work_of(project, task.id), last_checkpoint(journal, task.id)
    seen = work.changed if work else checkpoint.changed if checkpoint else ()
    made = set(work.made if work else ())
    changed = _files(there, {*wrote, *seen} - {task.path})
    read = _files(there, {path for step in trail for path in step.read} - {task.path, *changed})
    scope = scope_of(project, task)
    declared = {each.path for each in scope}
    linked = {each.path for each in scope if not each.named}
    items = {item.path: item for item in handout.items}
    gaps, covered = [], []
    for path in (*changed, *read):
        item, is_changed = items.get(path), path in changed
        outside = bool(claim and is_changed and not may_write(claim, claims, path))
        if quoted := path not in made and item and item.quoted:
            covered.append(path)
        if (quoted or path in made) and (not is_changed or (path in declared and not outside)):
            continue
        linkable = path not in linked and project.tree.is_file(path)  # Not if only in a worktree.
        fate = "new" if path in made else item.fate if item else "missing"
        gaps.append(Gap(path, "changed" if is_changed else "read", fate, linkable, outside))
    gaps.sort(key=lambda gap: (gap.path in covered or gap.path in made, gap.use, gap.path))
    checks = [each.partition("\n")[0] for each in reported_checks(journal, task.id, 10)]
    new = tuple(path for path in changed if path in made)
    return Review(task.id, basis, tuple(gaps), tuple(covered), tuple(checks), len(trail), new)


def started(project: Project) -> Task:
    """Return the task to review where none is named."""
    if not (task := started_task(project)):
        raise SatchelError("No task is started in this worktree.", remedy="Name a task to review.")
    return task


def handed_text(project: Project, task: Task) -> str:
    """Return the exact packet that a task's agent was last given."""
    if not (handout := last_handout(project.journal, task.id)):
        raise SatchelError(
            f"No packet has been handed out for {task.id}.", remedy="`satchel launch` records one."
        )
    return handout.text


def _as_now(project: Project, task: Task) -> Handout:
    from satchel.actions.pack import draft, saved_request

    return handout_of(draft(project, task, saved_request(project, task)).packet, "", project.now)


def _files(project: Project, paths: Iterable[str]) -> dict[str, None]:
    """Keep the files that a link could bring into a packet, in order."""
    tree = project.tree
    usable = (x for x in paths if tree.is_file(x) and not x.startswith(".satchel/outcomes/"))
    return dict.fromkeys(sorted(path for path in usable if not tree.refusal(path)))
