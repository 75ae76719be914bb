"""`satchel hook HOST`: answer one event from standard input.

A host lets a call through when its hook crashes, and one blocks every call on a stray exit
status. So this prints at most one JSON object, and always exits 0.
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
MOST_BYTES = 64_000_000
PATIENCE = 8.0  # Seconds. A host would give up on the hook later, and let the call through.
MOST_CONTEXT = 8_000  # Bytes. Past about 10,000, hosts cut what a hook adds.


def main(argv: Sequence[str]) -> int:
    if not (host := host_named(argv[0] if argv else "")) or sys.stdin.isatty():
        print(USAGE, file=sys.stderr)
        return 0
    data, stdout = sys.stdin.buffer.read(MOST_BYTES), sys.stdout
    replies: list[Json | None] = []
    # In a thread, because no signal interrupts a wait for a locked journal.
    work = Thread(target=lambda: replies.append(respond(host, data)), daemon=True)
    with redirect_stdout(sys.stderr), suppress(OSError):  # The host may have stopped listening.
        work.start()
        work.join(PATIENCE)
        reply = replies[0] if replies else _unknown(host, data, "it took too long to find out")
        if reply:
            print(json.dumps(reply), file=stdout)
    return 0


def respond(host: Host, data: bytes) -> Json | None:
    """Return the reply to one payload."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise ValueError("the event is not a JSON object")
        host = host.sender(payload)
        return _reply(host, payload, zlib.crc32(data))
    except Exception as error:  # Any at all: see above.
        from satchel.actions.project import redact

        cause = redact(str(error)).partition("\n")[0][:300]
        return _unknown(host, data, cause or type(error).__name__)


def _unknown(host: Host, data: bytes, cause: str) -> Json | None:
    """Answer an event that failed or was cut short. For a tool call, the answer is to ask."""
    print(f"satchel hook: {cause}", file=sys.stderr)
    found = re.search(rb'"hook_event_name"\s*:\s*"(\w+)', data)
    name = found[1].decode() if found else ""
    if host.events.get(name) == "before":
        remedy = "Try it in smaller steps, or ask the user to do it."
        return host.refusal(GuardAnswer("ask", f"What this call does is unknown: {cause}.", remedy))
    if host.events.get(name) == "start":
        return _context(host, name, f"satchel bearing\nboundary_verdict: unknown ({cause})")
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
    return _context(host, payload["hook_event_name"], told) if told else None


def _context(host: Host, name: str, told: str) -> Json:
    told = told.encode(errors="replace")[:MOST_CONTEXT].decode(errors="ignore")
    return host.context(name, told)
