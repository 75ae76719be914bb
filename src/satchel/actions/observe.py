"""Record an agent's session from its hook events: its start, its tool calls, its compactions.

At the start the agent is given the bearing. After an edit it is told which evidence went stale and
which tests to run. Before a compaction a checkpoint is taken. The event before a tool call is the
guard's: see `actions.guard`.
"""

import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from satchel.govern import activity
from satchel.govern.claims import all_claims, current_claim
from satchel.govern.paths import UNKNOWN, resolve_links, root_of
from satchel.records.calls import CHANGES_FILES, Act, CallStatus, Event
from satchel.records.errors import SatchelError
from satchel.records.evidence import REPORTS_FAILURE
from satchel.records.govern import Activity, AgentSession, CheckCall
from satchel.records.text import listed, one_line
from satchel.sources.paths import relative
from satchel.sources.places import find_root, state_folder
from satchel.sources.secrets import redact
from satchel.store.journal import Journal

DUPLICATE_WITHIN = 3.0  # Seconds within which the same event again is a second copy of the hook.
MOST_PATHS = 200  # That one call is recorded to have read, or written.
MOST_TOLD = 200  # Pieces of advice that a session remembers, so as not to repeat them.
MOST_ADVISED_ON = 10  # Edited files of one call that are checked for stale evidence.
LONGEST_COMMAND, LONGEST_EXCERPT = 300, 400  # Characters that are recorded.


def observe(event: Event) -> str:
    """Record an event, and return what the agent should be told; usually nothing."""
    root = root_of(event.cwd)
    journal = Journal(state_folder(root))
    if event.moment == "start":
        return _greet(event, root, journal) if find_root(root) else ""
    if not (claim := current_claim(all_claims(journal), root)):
        return ""
    if event.moment == "after":
        return _after(event, root, journal, claim.task)
    _before_compaction(event, root, journal, claim.task)
    return ""


def _before_compaction(event: Event, root: Path, journal: Journal, task: str) -> None:
    """Count a compaction, and take a checkpoint before the agent loses its context.

    Some hosts announce compactions that never happen. For those, a checkpoint is taken only if
    there is new work since the last one.
    """
    with journal.transaction():
        session = _session(event, journal, task)
        if not session:
            return
        if session.compactions is not None:
            session = replace(session, compactions=session.compactions + 1, tokens=None)
        activity.save_session(journal, task, replace(session, unsaved=False))
    if event.compacts or session.unsaved or not activity.last_checkpoint(journal, task):
        from satchel.actions.checkpoint import checkpoint
        from satchel.graph.project import Project

        checkpoint(Project(root), task, automatic=True)


def _session(event: Event, journal: Journal, task: str) -> AgentSession | None:
    """Return the task's session, updated by this event; None if the event is a duplicate."""
    now, last = time.time(), activity.session_of(journal, task)
    session = last or AgentSession(event.host, event.session)
    if (session.host, session.id) != (event.host, event.session):
        session = AgentSession(event.host, event.session, edited=session.edited)
    if session.last_event == event.checksum and 0 <= now - session.seen < DUPLICATE_WITHIN:
        return None
    compactions = None  # A host that announces false ones cannot be counted.
    if event.compacts:
        compactions = session.compactions or 0
    return replace(
        session,
        seen=now,
        last_event=event.checksum,
        tokens=event.tokens or session.tokens,
        compactions=compactions,
    )


def _greet(event: Event, root: Path, journal: Journal) -> str:
    """Return the bearing for a session that starts, once even if the hook is registered twice."""
    from satchel.actions.bearing import bearing_at, bearing_text

    bearing = replace(bearing_at(root), pressure="unknown")
    task = bearing.task or ""
    if not (task or os.path.exists(journal.path)):
        return bearing_text(bearing)  # A project where no task was ever started gets no journal.
    # A start with another bearing is no duplicate, so the bearing goes into the checksum.
    checksum = zlib.crc32(bearing_text(bearing).encode(), event.checksum)
    # The transcript still holds the count of tokens from before a compaction.
    event = replace(event, checksum=checksum, tokens=None)
    with suppress(SatchelError), journal.transaction():  # A read-only journal stops no bearing.
        session = _session(event, journal, task)
        if not session:
            return ""
        activity.save_session(journal, task, replace(session, told=()))
        bearing = replace(bearing, pressure=session.pressure)
    return bearing_text(bearing)


def _after(event: Event, root: Path, journal: Journal, task: str) -> str:
    """Record a finished tool call, and return any advice on what it changed."""
    from satchel.govern.acts import acts_of

    # An edit that failed has changed nothing, but a shell command that failed may have.
    did_nothing = event.status is CallStatus.FAILED and not event.command
    acts = [] if did_nothing else acts_of(event)
    kinds = {act.kind for act in acts}
    is_recorded = "recorded" in kinds  # `satchel run` has made its own, better record.
    is_check = "check" in kinds and not is_recorded
    if is_check:
        event = _corrected_by_output(event)
    call = _activity(event, acts, root, is_check=is_check)
    with journal.transaction():
        session = _session(event, journal, task)
        if not session:
            return ""
        if is_check:
            _record_check(event, root, journal, task, call)
        else:
            journal.append("routine", task, call)
        _note_approvals(journal, task, event.call, call.time)
        advice = ""
        if call.wrote:
            named, advice = _advice(root, journal, task, call.wrote, session.told)
            told = (*session.told, *named)[-MOST_TOLD:]
            session = replace(session, told=told, edited=call.time)
        if call.wrote or is_recorded:
            session = replace(session, unsaved=True)
        activity.save_session(journal, task, session)
    return advice


def _activity(event: Event, acts: Sequence[Act], root: Path, *, is_check: bool) -> Activity:
    """Return the record of a tool call. Only a check keeps any of its output."""
    keeps_output = is_check and event.status is not CallStatus.SUCCEEDED
    return Activity(
        time=time.time(),
        tool=event.tool,
        command=one_line(redact(event.command), LONGEST_COMMAND),
        read=_paths(acts, ("read",), root),
        wrote=_paths(acts, CHANGES_FILES, root),
        result=event.result,
        excerpt=_excerpt(event.output) if keeps_output else "",
    )


def _record_check(event: Event, root: Path, journal: Journal, task: str, call: Activity) -> None:
    """Record a test or a build. A failure then stands, and a pass ends those of the same tests."""
    from satchel.govern.check_calls import check_calls, end_failures

    cwd = os.path.join(event.cwd, event.folder)
    if event.status is CallStatus.SUCCEEDED:
        if activity.failing_calls(journal, task) and not _hides_result(event):
            end_failures(journal, task, check_calls(event.command, cwd, root), before=call.time)
    elif event.status is CallStatus.FAILED:
        checks = check_calls(event.command, cwd, root)
        if _is_failure_of(checks, event):
            call = replace(call, failing=checks)
    journal.append("decision", task, call)


def _hides_result(event: Event) -> bool:
    """Tell whether a command would have succeeded, with this output, had its tests failed."""
    from satchel.evidence.reported import hides_result

    return hides_result(_as_shell_call(event), [event.output.encode(errors="replace")])


def _is_failure_of(checks: Sequence[CheckCall], event: Event) -> bool:
    """Tell whether a command that failed did so because of the checks in it.

    It did not if it was mistyped, or if the status is another program's: `pytest | grep FAILED`
    exits 1 when every test passes.
    """
    from satchel.evidence.reported import reported_failure
    from satchel.evidence.scripts import discards_status
    from satchel.evidence.usage_errors import is_usage_error

    if is_usage_error(event.output):
        return False
    if len(checks) == 1 and discards_status(_as_shell_call(event)):
        return bool(reported_failure(event.command, [event.output.encode(errors="replace")]))
    return True


def _as_shell_call(event: Event) -> str:
    """Spell a tool call's script as `sh -c SCRIPT`, the form in which evidence records one."""
    import shlex

    return shlex.join(["sh", "-c", event.command])


def _note_approvals(journal: Journal, task: str, call: str, when: float) -> None:
    """Record that a person approved a call: the guard had asked about it, and yet it ran."""
    if call:
        for refusal in activity.remove_refusals(journal, task, lambda asked: asked.call == call):
            activity.record_approval(journal, task, refusal.why, when)


def _paths(acts: Sequence[Act], kinds: Sequence[str], root: Path) -> tuple[str, ...]:
    """List the project's files that the acts of some kinds name, where their names are known."""
    names = (relative(resolve_links(act.target), root) for act in acts if act.kind in kinds)
    plain = (name for name in names if name and name.isprintable() and UNKNOWN not in name)
    return tuple(dict.fromkeys(plain))[:MOST_PATHS]


def _corrected_by_output(event: Event) -> Event:
    """Mark a check as failed if it exited 0 but its output reports a failure."""
    if event.status is CallStatus.SUCCEEDED and event.output:
        from satchel.evidence.reported import reported_failure

        if reported_failure(event.command, [event.output.encode(errors="replace")]):
            return replace(event, result=REPORTS_FAILURE)
    return event


def _excerpt(output: str) -> str:
    if not output:
        return ""
    from satchel.evidence.logs import filter_log

    return filter_log([output.encode(errors="replace")], failed=True, budget=LONGEST_EXCERPT).text


def _advice(
    root: Path, journal: Journal, task: str, wrote: Sequence[str], told: Sequence[str]
) -> tuple[Sequence[str], str]:
    """Name the evidence that an edit made stale and the tests to run, unless already `told`.

    Return the refs and tests that are named for the first time, and the text for the agent.
    """
    from satchel.evidence.ledger import Ledger
    from satchel.govern.nearest_tests import nearest_tests

    ledger = Ledger(journal)
    stale = {}
    for path in wrote[:MOST_ADVISED_ON]:
        for run in ledger.covering(task, path):
            if run.ref not in told:
                stale[run.ref] = run.command
    nearest = nearest_tests(root, journal, task, wrote)
    tests = [test for test in nearest if test not in told]
    lines = []
    if stale:
        names = [f"{ref} (`{one_line(command, 80)}`)" for ref, command in stale.items()]
        lines.append(f"satchel: changing {listed(wrote)} made {listed(names)} stale.")
    if tests:
        lines.append(f"satchel: tests to run, through `satchel run --`: {listed(nearest, 4)}.")
    return [*stale, *tests], "\n".join(lines)
