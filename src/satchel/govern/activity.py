"""Store and look up what the journal keeps of an agent's work on a task.

That is its tool calls, the calls that the guard refused, its checkpoints, the packets that it was
given and its latest session.
"""

import time
from collections.abc import Callable
from typing import Literal, TypeVar

from msgspec.structs import replace

from satchel.records.govern import (
    APPROVAL,
    Activity,
    AgentSession,
    CheckCall,
    Checkpoint,
    Handout,
    Refusal,
    ReportedFailure,
)
from satchel.store.journal import Journal

T = TypeVar("T")
ActivityKind = Literal["decision", "routine"]  # Tests, builds and approvals; and all the rest.
MOST_REFUSALS = 10  # For each task.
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
    """Return a task's recorded calls of one kind, oldest first; `last` keeps only the newest."""
    return list(journal.entries(kind, Activity, task, last=last).values())


def record_approval(journal: Journal, task: str, what: str, when: float) -> None:
    """Record that a person approved a tool call, or changed a grant."""
    journal.append("decision", task, Activity(when, APPROVAL, what, result="ok"))


def reported_checks(journal: Journal, task: str, most: int = 3) -> list[str]:
    """Describe the tests and builds that a task's host reported, each command once.

    Failures that still stand come first, and then the others from the newest back.
    """
    session = session_of(journal, task)
    newest_first = activities(journal, "decision", task)[::-1]
    latest: dict[str, Activity] = {}
    for call in sorted(newest_first, key=lambda call: not call.failing):
        if call.tool != APPROVAL:
            latest.setdefault(call.command, call)
    last_edit = session.edited if session else 0.0
    return [_describe_check(call, last_edit) for call in list(latest.values())[:most]]


def _describe_check(call: Activity, last_edit: float) -> str:
    """Give a check's command and result, and its excerpt unless the failure has ended."""
    line = f"`{call.command}`: {call.result}"
    if call.passed_since:
        return f"{line}, but has passed since"
    if call.dismissed:
        return f"{line}, dismissed: {call.dismissed}"
    if last_edit > call.time:
        line += ", before the last edit"
    return f"{line}\n{call.excerpt}".rstrip()


def reported_failures(journal: Journal, task: str) -> list[ReportedFailure]:
    """Return the reported failures that still stand against a task, oldest first.

    Of several calls that failed in the same checks, only the newest is listed.
    """
    newest: dict[tuple[CheckCall, ...], ReportedFailure] = {}
    for call in failing_calls(journal, task).values():
        checks = _checks_of(call)
        newest.pop(checks, None)
        newest[checks] = ReportedFailure(task, call.command, call.failing)
    return list(newest.values())


def _checks_of(call: Activity) -> tuple[CheckCall, ...]:
    """Return a call's failing checks in a form that is equal however they were typed."""
    return tuple(replace(check, rerun="") for check in call.failing)


def failing_calls(journal: Journal, task: str) -> dict[int, Activity]:
    """Return the tool calls whose failure still stands, by their numbers in the journal."""
    calls = journal.entries("decision", Activity, task)
    return {number: call for number, call in calls.items() if call.failing}


def dismiss_reported(journal: Journal, task: str, reason: str) -> ReportedFailure | None:
    """Dismiss a task's newest reported failure and return it; None if none stands."""
    with journal.transaction():
        calls = failing_calls(journal, task)
        if not calls:
            return None
        newest = calls[max(calls)]
        for number, call in calls.items():
            if _checks_of(call) == _checks_of(newest):
                journal.amend("decision", number, task, replace(call, failing=(), dismissed=reason))
    return ReportedFailure(task, newest.command, newest.failing)


def session_of(journal: Journal, task: str) -> AgentSession | None:
    return journal.get(f"session/{task}", AgentSession)


def save_session(journal: Journal, task: str, session: AgentSession) -> None:
    journal.put(f"session/{task}", session)


def refusals(journal: Journal, task: str) -> list[Refusal]:
    """Return the refusals that no person has dealt with yet, oldest first."""
    return journal.get(f"refusals/{task}", list[Refusal]) or []


def add_refusal(journal: Journal, task: str, refusal: Refusal) -> None:
    """Note a refusal, in place of an earlier one for the same reason. Only the newest are kept."""
    with journal.transaction():
        others = [old for old in refusals(journal, task) if old.why != refusal.why]
        journal.put(f"refusals/{task}", [*others, refusal][-MOST_REFUSALS:])


def remove_refusals(
    journal: Journal, task: str, settled: Callable[[Refusal], bool]
) -> list[Refusal]:
    """Take the refusals for which `settled` is true off a task's list, and return them."""
    with journal.transaction():
        standing = refusals(journal, task)
        if gone := list(filter(settled, standing)):
            journal.put(f"refusals/{task}", [old for old in standing if old not in gone])
    return gone
