"""What the journal keeps of an agent's work: calls, refusals, checkpoints, packets, sessions."""

import time
from collections.abc import Callable
from typing import Literal, TypeVar

from satchel.records.govern import Activity, AgentSession, Checkpoint, Handout, Refusal
from satchel.store.journal import Journal

T = TypeVar("T")
ActivityKind = Literal["decision", "routine"]  # Tests, builds and approvals; and all the rest.
MOST_REFUSALS = 10
CLOCK_SLACK = 300  # Seconds that a recorded time may lie ahead before it counts as undatable.


def format_time(moment: float, now: float) -> str:
    """Spell a recorded time; `unknown` if it is missing, or lies in the future."""
    if not 0 < moment <= now + CLOCK_SLACK:
        return "unknown"
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))


def _last(journal: Journal, kind: str, shape: type[T], task: str) -> T | None:
    return next(iter(journal.entries(kind, shape, task, last=1).values()), None)


def last_checkpoint(journal: Journal, task: str) -> Checkpoint | None:
    return _last(journal, "checkpoint", Checkpoint, task)


def last_handout(journal: Journal, task: str) -> Handout | None:
    return _last(journal, "handout", Handout, task)


def activities(
    journal: Journal, kind: ActivityKind, task: str, *, last: int = -1
) -> list[Activity]:
    return list(journal.entries(kind, Activity, task, last=last).values())


def reported_checks(journal: Journal, task: str, most: int = 3) -> list[str]:
    """Describe the latest tests and builds that a host told of, each command once."""
    session = session_of(journal, task)
    recent = reversed(activities(journal, "decision", task, last=20))
    latest: dict[str, Activity] = {}
    for step in recent:
        if step.tool != "approval":
            latest.setdefault(step.command, step)
    checks = []
    for step in list(latest.values())[:most]:
        when = ", before the last edit" if session and session.edited > step.time else ""
        checks.append(f"`{step.command}`: {step.result}{when}\n{step.excerpt}".rstrip())
    return checks


def session_of(journal: Journal, task: str) -> AgentSession | None:
    return journal.get(f"session/{task}", AgentSession)


def save_session(journal: Journal, task: str, session: AgentSession) -> None:
    journal.put(f"session/{task}", session)


def refusals(journal: Journal, task: str) -> list[Refusal]:
    """Return the refusals that no person has dealt with yet, oldest first."""
    return journal.get(f"refusals/{task}", list[Refusal]) or []


def add_refusal(journal: Journal, task: str, refusal: Refusal) -> None:
    with journal.transaction():
        others = [each for each in refusals(journal, task) if each.why != refusal.why]
        journal.put(f"refusals/{task}", [*others, refusal][-MOST_REFUSALS:])


def remove_refusals(
    journal: Journal, task: str, settled: Callable[[Refusal], bool]
) -> list[Refusal]:
    """Take refusals off the list, and return them."""
    with journal.transaction():
        standing = refusals(journal, task)
        if gone := list(filter(settled, standing)):
            journal.put(f"refusals/{task}", [each for each in standing if each not in gone])
    return gone
