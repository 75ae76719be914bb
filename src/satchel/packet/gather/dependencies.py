"""Add the other tasks that matter to this one.

An unfinished dependency is a blocker, and a finished one gives its outcome. A twin, which is a
second card with the same id, is a conflict. A task that is only related or mentioned gives its
opening, if there is room.
"""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.gather.card import parts_by_ref
from satchel.packet.gather.collector import Collector
from satchel.records.code import Span, Unit
from satchel.records.packet import Candidate, Tier
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.records.text import listed

SIBLINGS = 3  # How far back along a format's order outcomes are brought.
MENTIONS = 5  # Tasks that the text mentions. Twice as many may come by a recorded link.
STALE_IN_FULL = 3  # Outcomes. More such warnings would take the room of the outcomes themselves.
ID_LIKE = lazy_pattern(r"(?<![\w-])[A-Za-z][\w-]{0,40}-[\w.]{0,20}\w")


def gather_dependencies(collector: Collector) -> None:
    """Add the tasks that come before this one, and warn of whatever holds it back."""
    task, board = collector.task, collector.project.board
    dependencies = board.dependencies(task)
    for dependency in dependencies:
        subject = task.id if dependency.id in task.depends_on else "its parent"
        _add_earlier_task(collector, dependency, subject, "depends on")
    _warn_about_card(collector)
    if not task.finished:
        _add_other_blockers(collector)
    for sibling in _followed(collector):
        _add_earlier_task(collector, sibling, task.id, "follows")
    if more := _stale_outcomes(collector)[STALE_IN_FULL:]:
        collector.warn(f"Stale too: {listed(more, 12)}. `satchel check` says since when.")
    for dependency in dependencies:
        _add_plans(collector, dependency)
    _warn_of_cycles(collector)
    _note_unconsidered(collector, dependencies)


def _warn_about_card(collector: Collector) -> None:
    """Warn if the task is parked, is a fetched copy, or was not fully understood."""
    task, board = collector.task, collector.project.board
    if parked := board.parked(task):
        collector.warn(f"Not ready: its tracker holds it back ({parked}).")
    if task.fetched is not None:
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(task.fetched))
        collector.warn(f"The task is as it was fetched at {when}; `satchel fetch` refreshes it.")
    for problem in board.faults_of(task)[:3]:
        collector.warn(f"{problem.where}: {problem.message}.")


def _add_other_blockers(collector: Collector) -> None:
    """Name what the task waits for beyond its known dependencies, such as an earlier step."""
    task, board = collector.task, collector.project.board
    for name in board.waits_for(task):
        blocker = board.get(name)
        if not blocker:
            collector.warn(f"Not ready: it depends on {name}, which is not a known task.")
        elif name not in collector.candidates:
            reason = f"comes first and is {blocker.status}: {blocker.title}"
            chain = (f"{blocker.where} stands before {task.id}",)
            collector.add(Candidate(name, "blocker", "required", Tier.OUTCOMES, reason, chain))


def _add_plans(collector: Collector, dependency: Task) -> None:
    plans = [part for part in dependency.parts if part.role == "plan"]
    chain = (f"{collector.task.id} depends on {dependency.id}",)
    for ref, parts in parts_by_ref(dependency, plans).items():
        plan = Candidate(ref, "plan", "declared", Tier.NOTES, "a dependency's plan", chain)
        collector.add_text(plan, "\n\n".join(part.text for part in parts))


def _warn_of_cycles(collector: Collector) -> None:
    task = collector.task
    if not (task.depends_on or task.parent):
        return  # It is in no cycle, and finding them means walking the whole board.
    for cycle in collector.project.board.cycles:
        if task.id in cycle:
            collector.warn(f"Cycle: {' -> '.join(cycle)}.")


def _note_unconsidered(collector: Collector, dependencies: Sequence[Task]) -> None:
    """Tell the footer which kinds of material about other tasks exist and were passed over."""
    if any(part.role == "history" for task in dependencies for part in task.parts):
        collector.unconsidered.append("dependencies' history")
    if any(task.id not in collector.candidates for task in collector.project.board.tasks):
        collector.unconsidered.append("other tasks")


def gather_twins(collector: Collector) -> None:
    """Add, as a conflict, each different record that has the id of the task or a dependency."""
    board = collector.project.board
    for task in (collector.task, *board.dependencies(collector.task)):
        for twin in board.twins(task):
            if (twin.title, twin.status) != (task.title, task.status):
                collector.warn_of_conflict(f"{task.where} and {twin.where} both claim {task.id}.")
                reason = f"also {twin.id}, {twin.status}: {twin.title}"
                other = Candidate(twin.where, "related", "required", Tier.REQUIRED, reason)
                collector.add_text(replace(other, flags=("conflict",)), twin.description)


def gather_related(collector: Collector) -> None:
    """Add loosely linked tasks, and those that the text mentions.

    They compete for room with inferred code. A task has no score of its own, so each takes the
    median score of that code.
    """
    board = collector.project.board
    score = _median_inferred_score(collector)
    linked = list(filter(None, map(board.get, collector.task.related)))
    mentioned = []
    for word in dict.fromkeys(ID_LIKE.findall(collector.brief)):
        if other := board.get(word) or board.get(word.upper()):
            mentioned.append(other)
    for other in (*linked[: 2 * MENTIONS], *mentioned[:MENTIONS]):
        _add_related(collector, other, score)


def _median_inferred_score(collector: Collector) -> float:
    scores = []
    for candidate in collector.candidates.values():
        if candidate.origin == "inferred" and candidate.tier == Tier.INFERRED and candidate.units:
            scores.append(candidate.units[0].score)
    return sorted(scores)[len(scores) // 2] if scores else 1.0


def _add_related(collector: Collector, other: Task, score: float) -> None:
    """Offer the first two paragraphs of a task's outcome, or else of its description."""

    def opening(lines: Sequence[str], span: Span) -> list[Unit]:
        return [replace(unit, score=score) for unit in prose.in_order(lines, span)[:2]]

    task = collector.task
    is_linked = other.id in task.related
    how = "related" if is_linked else "mentioned"
    candidate = Candidate(
        other.id,
        "related",
        "declared" if is_linked else "inferred",
        Tier.INFERRED,
        f"{how}, {other.status}: {other.title}",
        (f"{other.id} is {how} on {task.id} ({task.where})",),
        max_detail="excerpt",
    )
    outcome = other.text("outcome") if other.finished else ""
    collector.add_text(candidate, outcome or other.description or other.title, cut=opening)


def _stale_outcomes(collector: Collector) -> list[str]:
    outcomes = (one for one in collector.candidates.values() if one.kind == "outcome")
    return [outcome.ref for outcome in outcomes if "stale" in outcome.flags]


def _followed(collector: Collector) -> list[Task]:
    """Return the nearest finished siblings that the task's format puts before it."""
    board, task = collector.project.board, collector.task
    earlier = list(filter(None, map(board.get, task.follows)))
    for sibling in earlier:  # The list grows during the loop, so the walk goes further back.
        if len(earlier) >= SIBLINGS:
            break
        before_it = filter(None, map(board.get, sibling.follows))
        earlier += [other for other in before_it if other not in earlier]
    done = [other for other in earlier if other.status == "done" and other.parent == task.parent]
    return done[-SIBLINGS:]


def _add_earlier_task(collector: Collector, other: Task, subject: str, relation: str) -> None:
    """Add a task's outcome; where it has none, its description, labelled as planned.

    `subject` and `relation` start the reason, as in "ENG-2 depends on ENG-1".
    """
    link = f"{subject} {relation} {other.id}"
    chain = (f"{link} ({collector.task.where})",)
    if "/" in other.id:  # Such ids are long, and the heading has already said it.
        if subject == collector.task.id:
            subject = "the task"
        link = f"{subject} {relation} it"
    candidate = Candidate(other.id, "outcome", "declared", Tier.OUTCOMES, link, chain)
    if not other.finished and not collector.task.finished:
        candidate = replace(candidate, kind="blocker", origin="required")
    if other.status == "done":
        _add_outcome(collector, other, candidate, link)
    elif _awaits_closing(collector, other):
        link += ", whose outcome is recorded though its card is still open"
        _add_outcome(collector, other, candidate, link)
    else:
        reason = f"{link}, which is {other.status}; as planned: {other.title}"
        collector.add_text(replace(candidate, reason=reason), other.description)


def _awaits_closing(collector: Collector, task: Task) -> bool:
    """Tell whether an open task has an outcome: `satchel done` closes no other tracker's card."""
    from satchel.evidence.outcomes import read_outcome_file

    if task.finished or task.tracker == "satchel":
        return False
    return bool(read_outcome_file(collector.project, task))


def _add_outcome(collector: Collector, other: Task, candidate: Candidate, link: str) -> None:
    """Add what a task produced. `link` says how it relates to the packet's task."""
    from satchel.evidence.outcomes import outcome_of

    outcome = outcome_of(collector.project, other)
    stale = outcome.freshness.stale  # The heading and the footer say so, and why.
    text = outcome.account if stale else str(outcome)
    reason = f"{link}: {other.title}"
    if outcome.source in ("commits", "none") and other.description:
        text += f"\n\nThe task as planned:\n{other.description}"
    elif outcome.source == "none" and not (outcome.reason or outcome.command):
        text, reason = "", f"{link}; done, with no outcome recorded: {other.title}"
    if stale:
        if len(_stale_outcomes(collector)) < STALE_IN_FULL:
            collector.warn(f"{other.id}'s outcome is {outcome.freshness}.")
        candidate = replace(candidate, flags=("stale",))
    chain = (*candidate.chain, str(outcome.freshness))
    collector.add_text(replace(candidate, reason=reason, chain=chain), text)
