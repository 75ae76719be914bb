"""`satchel hook HOST`: answer one event from standard input.

Before a tool call, the guard may refuse it. Every other event is recorded, and may be answered with
some context for the model.

A host lets a call through when its hook crashes, and one host blocks every call if the hook exits
with an unexpected status. So this prints at most one JSON object, and always exits 0.
"""

import json
import re
import sys
import zlib
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from threading import Thread

from satchel.agents.hosts import host_named
from satchel.agents.hosts.common import Host, Json
from satchel.records.calls import GuardAnswer

USAGE = "usage: satchel hook HOST < EVENT"
MAX_EVENT_BYTES = 64_000_000
TIME_LIMIT = 8.0  # Seconds. A host would give up on the hook later, and let the call through.
MAX_CONTEXT_BYTES = 8_000  # Past about 10,000, hosts cut what a hook adds.
MAX_CAUSE_LENGTH = 300  # Characters of an exception's message that go into a reply.


def main(argv: Sequence[str]) -> int:
    """Answer the event on standard input, for the host that `argv` names."""
    host = host_named(argv[0]) if argv else None
    if not host or sys.stdin.isatty():
        print(USAGE, file=sys.stderr)
        return 0
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES)
    stdout = sys.stdout
    # A stray print would corrupt the reply, and the host may have stopped listening.
    with redirect_stdout(sys.stderr), suppress(OSError):
        if reply := _respond_in_time(host, data):
            print(json.dumps(reply), file=stdout)
    return 0


def _respond_in_time(host: Host, data: bytes) -> Json | None:
    """Return the reply to a payload, or the fallback reply once TIME_LIMIT has passed.

    The work is done in a thread, because no signal interrupts a wait for a locked journal.
    """
    replies: list[Json | None] = []
    thread = Thread(target=lambda: replies.append(respond(host, data)), daemon=True)
    thread.start()
    thread.join(TIME_LIMIT)
    if replies:
        return replies[0]
    return _fallback_reply(host, data, "it took too long to find out")


def respond(host: Host, data: bytes) -> Json | None:
    """Return the reply to one payload, or None if there is nothing to say."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise ValueError("the event is not a JSON object")
        host = host.sender(payload)
        return _reply(host, payload, zlib.crc32(data))
    except Exception as error:  # A crash would let the call through unchecked.
        from satchel.actions.project import redact

        cause = redact(str(error)).partition("\n")[0][:MAX_CAUSE_LENGTH]
        return _fallback_reply(host, data, cause or type(error).__name__)


def _fallback_reply(host: Host, data: bytes, cause: str) -> Json | None:
    """Answer an event that could not be handled, or not in time.

    A tool call is treated as one that the user must be asked about. The event's name is found with
    a pattern, because the payload may not be valid JSON.
    """
    print(f"satchel hook: {cause}", file=sys.stderr)
    match = re.search(rb'"hook_event_name"\s*:\s*"(\w+)', data)
    name = match[1].decode() if match else ""
    if host.events.get(name) == "before":
        remedy = "Try it in smaller steps, or ask the user to do it."
        return host.refusal(GuardAnswer("ask", f"What this call does is unknown: {cause}.", remedy))
    if host.events.get(name) == "start":
        return _context_reply(host, name, f"satchel bearing\nboundary_verdict: unknown ({cause})")
    return None


def _reply(host: Host, payload: Json, checksum: int) -> Json | None:
    if not (event := host.event(payload, checksum)):
        return None
    if event.moment == "before":
        from satchel.actions.guard import check_call

        answer = check_call(event)
        return host.refusal(answer) if answer else None
    from satchel.actions.observe import observe

    context = observe(event)
    return _context_reply(host, payload["hook_event_name"], context) if context else None


def _context_reply(host: Host, name: str, context: str) -> Json:
    """Build the reply that gives the model some context, cut to a size that hosts pass on."""
    context = context.encode(errors="replace")[:MAX_CONTEXT_BYTES].decode(errors="ignore")
    return host.context(name, context)
