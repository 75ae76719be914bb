"""Other tasks: what blocks this one, what those before it produced, and related ones."""

import time

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.gather.card import parts_by_ref
from satchel.packet.gather.collector import Collector
from satchel.records.packet import Candidate, Tier
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.records.text import listed

SIBLINGS = 3  # How far back along a format's order outcomes are brought.
MENTIONS = 5
STALE_IN_FULL = 3  # Outcomes. More such warnings would take the room of the outcomes themselves.
ID_LIKE = lazy_pattern(r"(?<![\w-])[A-Za-z][\w-]{0,40}-[\w.]{0,20}\w")


def gather_dependencies(collector: Collector) -> None:
    task, board = collector.task, collector.project.board
    dependencies = board.dependencies(task)
    for each in dependencies:
        own = each.id in task.depends_on
        _add(collector, each, task.id if own else "its parent", "depends on")
    if parked := board.parked(task):
        collector.warn(f"Not ready: its tracker holds it back ({parked}).")
    if task.fetched is not None:
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(task.fetched))
        collector.warn(f"The task is as it was fetched at {when}; `satchel fetch` refreshes it.")
    for problem in board.doubts(task)[:3]:
        collector.warn(f"{problem.where}: {problem.message}.")
    for name in () if task.finished else board.waits_for(task):
        if not (blocker := board.get(name)):
            collector.warn(f"Not ready: it depends on {name}, which is not a known task.")
        elif name not in collector.candidates:
            reason = f"comes first and is {blocker.status}: {blocker.title}"
            chain = (f"{blocker.where} stands before {task.id}",)
            collector.add(Candidate(name, "blocker", "required", Tier.OUTCOMES, reason, chain))
    for each in _followed(collector):
        _add(collector, each, task.id, "follows")
    if more := _stale(collector)[STALE_IN_FULL:]:
        collector.warn(f"Stale too: {listed(more, 12)}. `satchel check` says since when.")
    for each in dependencies:
        plans = (part for part in each.parts if part.role == "plan")
        for ref, parts in parts_by_ref(each, plans).items():
            chain = (f"{task.id} depends on {each.id}",)
            plan = Candidate(ref, "plan", "declared", Tier.NOTES, "a dependency's plan", chain)
            collector.add_text(plan, "\n\n".join(part.text for part in parts))

    for cycle in board.cycles if task.depends_on or task.parent else ():
        if task.id in cycle:
            collector.warn(f"Cycle: {' -> '.join(cycle)}.")
    if any(part.role == "history" for each in dependencies for part in each.parts):
        collector.unconsidered.append("dependencies' history")
    if any(each.id not in collector.candidates for each in board.tasks):
        collector.unconsidered.append("other tasks")


def gather_twins(collector: Collector) -> None:
    """Where two records disagree on the task's id, or a dependency's, show the other as well."""
    board = collector.project.board
    for task in (collector.task, *board.dependencies(collector.task)):
        for twin in board.twins(task):
            if (twin.title, twin.status) != (task.title, task.status):
                collector.warn_of_conflict(f"{task.where} and {twin.where} both claim {task.id}.")
                reason = f"also {twin.id}, {twin.status}: {twin.title}"
                other = Candidate(twin.where, "related", "required", Tier.REQUIRED, reason)
                collector.add_text(replace(other, flags=("conflict",)), twin.description)


def gather_related(collector: Collector) -> None:
    """Loosely linked tasks, and those that the text mentions, compete with inferred code."""
    task, board = collector.task, collector.project.board
    # A task has no score of its own, so it takes that of the median guess.
    scores = [
        unit.score
        for each in collector.candidates.values()
        if each.origin == "inferred" and each.tier == Tier.INFERRED
        for unit in each.units[:1]
    ]
    score = sorted(scores)[len(scores) // 2] if scores else 1.0
    words = dict.fromkeys(ID_LIKE.findall(collector.brief))
    mentioned = [other for word in words if (other := board.get(word) or board.get(word.upper()))]
    linked = list(filter(None, map(board.get, task.related)))
    for other in (*linked[: 2 * MENTIONS], *mentioned[:MENTIONS]):
        how = "related" if other.id in task.related else "mentioned"
        candidate = Candidate(
            other.id,
            "related",
            "declared" if how == "related" else "inferred",
            Tier.INFERRED,
            f"{how}, {other.status}: {other.title}",
            (f"{other.id} is {how} on {task.id} ({task.where})",),
            most="excerpt",
        )
        text = (other.finished and other.text("outcome")) or other.description or other.title
        collector.add_text(
            candidate,
            text,
            cut=lambda *text: [replace(p, score=score) for p in prose.in_order(*text)[:2]],
        )


def _stale(collector: Collector) -> list[str]:
    found = collector.candidates.values()
    return [each.ref for each in found if each.kind == "outcome" and "stale" in each.flags]


def _followed(collector: Collector) -> list[Task]:
    """Return the nearest finished siblings that the task's format puts before it."""
    board, task = collector.project.board, collector.task
    found = list(filter(None, map(board.get, task.follows)))
    for each in found:
        if len(found) < SIBLINGS:
            found += [up for name in each.follows if (up := board.get(name)) and up not in found]
    done = [each for each in found if each.status == "done" and each.parent == task.parent]
    return done[-SIBLINGS:]


def _add(collector: Collector, other: Task, subject: str, relation: str) -> None:
    """Add a task's outcome; where it has none, its description, labelled as planned."""
    from satchel.evidence.outcomes import outcome_of, read_outcome_file

    link = f"{subject} {relation} {other.id}"
    chain = (f"{link} ({collector.task.where})",)
    if "/" in other.id:  # Such ids are long, and the heading has already said it.
        link = f"{'the task' if subject == collector.task.id else subject} {relation} it"
    candidate = Candidate(other.id, "outcome", "declared", Tier.OUTCOMES, link, chain)
    planned = other.description
    # `satchel done` cannot close another tracker's card, so that may lag behind.
    unclosed = not other.finished and other.tracker != "satchel"
    if other.status == "done" or (unclosed and read_outcome_file(collector.project, other)):
        outcome = outcome_of(collector.project, other)
        stale = outcome.freshness.stale  # The heading and the footer say so, and why.
        text = outcome.account if stale else str(outcome)
        if unclosed:
            link += ", whose outcome is recorded though its card is still open"
        reason = f"{link}: {other.title}"
        if outcome.source in ("commits", "none") and planned:
            text += f"\n\nThe task as planned:\n{planned}"
        elif outcome.source == "none" and not (outcome.reason or outcome.command):
            text, reason = "", f"{link}; done, with no outcome recorded: {other.title}"
        if stale:
            if len(_stale(collector)) < STALE_IN_FULL:
                collector.warn(f"{other.id}'s outcome is {outcome.freshness}.")
            candidate = replace(candidate, flags=("stale",))
        candidate = replace(candidate, reason=reason, chain=(*chain, str(outcome.freshness)))
    else:
        text, reason = planned, f"{link}, which is {other.status}; as planned: {other.title}"
        candidate = replace(candidate, reason=reason)
    if not other.finished and not collector.task.finished:
        candidate = replace(candidate, kind="blocker", origin="required")
    collector.add_text(candidate, text)
