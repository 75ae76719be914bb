"""`satchel hook HOST`: answer one event from standard input.

A host lets a call through when its hook crashes, and one blocks every call on a stray exit
status. So this prints at most one JSON object, and always exits 0.
"""

import json
import sys
import zlib
from collections.abc import Sequence
from contextlib import redirect_stdout

from satchel.agents.hosts import HOSTS, host_named
from satchel.agents.hosts.common import Host, Json, text
from satchel.records.calls import Answer

USAGE = f"usage: satchel hook {'|'.join(HOSTS)} < EVENT"
MOST_BYTES = 64_000_000
MOST_CONTEXT = 8_000  # Bytes. Past about 10,000, hosts cut what a hook adds.


def main(argv: Sequence[str]) -> int:
    if not (host := host_named(argv[0] if argv else "")) or sys.stdin.isatty():
        print(USAGE, file=sys.stderr)
        return 0
    with redirect_stdout(sys.stderr):
        reply = respond(host, sys.stdin.buffer.read(MOST_BYTES))
    if reply:
        print(json.dumps(reply))
    return 0


def respond(host: Host, data: bytes) -> Json | None:
    """Return the reply to one payload. A call that cannot be checked is unknown, so it asks."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        name = text(payload, "hook_event_name")
    except (ValueError, AttributeError, RecursionError):
        payload, name = {}, next((each for each in host.events if each.encode() in data), "")
    try:
        if not payload:
            raise ValueError("the event is not a JSON object")
        return _reply(host, payload, zlib.crc32(data))
    except Exception as error:  # Any at all: see above.
        cause = str(error).partition("\n")[0][:300] or type(error).__name__
        print(f"satchel hook: {cause}", file=sys.stderr)
        if host.events.get(name) == "before":
            remedy = "Try it in smaller steps, or ask the user to do it."
            return host.refusal(Answer("ask", f"What this call does is unknown: {cause}.", remedy))
        if host.events.get(name) == "start":
            return _context(name, f"satchel bearing\nboundary_verdict: unknown ({cause})")
        return None


def _reply(host: Host, payload: Json, checksum: int) -> Json | None:
    if not (event := host.event(payload, checksum)):
        return None
    if event.moment == "before":
        from satchel.actions.guard import check_call

        answer = check_call(event)
        return host.refusal(answer) if answer else None
    from satchel.actions.observe import observe

    told = observe(event)
    return _context(payload["hook_event_name"], told) if told else None


def _context(name: str, told: str) -> Json:
    told = told.encode(errors="replace")[:MOST_CONTEXT].decode(errors="ignore")
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": told}}
