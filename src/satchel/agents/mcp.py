"""The MCP server: seven tools over the same actions as the command line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator

from satchel.actions import serve
from satchel.actions.bearing import bearing as take_bearing
from satchel.actions.bearing import bearing_text
from satchel.actions.checkpoint import checkpoint as take_checkpoint
from satchel.actions.checkpoint import confirmation
from satchel.actions.handout import record_handout
from satchel.actions.packages import packages_hint, packages_of
from satchel.actions.project import Project
from satchel.actions.tasks import list_tasks
from satchel.agents.hosts import host_of_client
from satchel.records.errors import Failed, SatchelError
from satchel.records.govern import Phase
from satchel.records.text import one_line

READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
MORE = "Call again with offset={offset}."


def _in_a_list(value: object) -> object:
    return [value] if value and isinstance(value, str) else value or []


# A list of strings. Models often give one string alone, which is taken for a list of one.
Strings = Annotated[tuple[str, ...], BeforeValidator(_in_a_list)]


def build_server(folder: str = ".", sources: Sequence[str] = ()) -> MCPServer:
    server = MCPServer("satchel", log_level="WARNING")
    # Plain text: a structured result reaches some models as escaped JSON.
    reading = server.tool(structured_output=False, annotations=READS)
    snapshots = serve.Snapshots(folder, sources)

    @contextmanager
    def opened(*, reads_code: bool = False) -> Iterator[Project]:
        try:
            yield snapshots.take(reads_code=reads_code)
        except (SatchelError, OSError, ValueError) as error:
            raise ToolError(serve.safe(str(error))[:2000]) from error

    @reading
    def tasks(call: Context, finished: bool = False, offset: int = 0) -> str:
        """List the project's open tasks, ready ones first; or finished ones too."""
        with opened() as project:
            listing = list_tasks(project)
            rows = [x for x in listing.tasks if finished or x.status in ("todo", "doing")]
            lines = [f"Problem: {x.where}: {x.message}" for x in listing.problems[:3]]
            lines += map(str, listing.copies)
            if packages := packages_of(project):
                lines.append(packages_hint(packages))
            for row in sorted(rows, key=lambda row: not row.ready):
                waits = f" (waits for {', '.join(row.waits_for)})" if row.waits_for else ""
                parked = f" (parked: {row.parked})" if row.parked else ""
                lines.append(f"{row.id} {row.state}: {row.title}{parked}{waits}")
            text = "\n".join(map(one_line, lines)) or "There are no such tasks."
            return serve.capped(project, [text], _client(call), offset, rest=MORE)

    @reading
    def pack(
        call: Context,
        task: str,
        budget: int | str | None = None,
        scope: Strings = (),
        job: str = "",
    ) -> str:
        """Get a task's packet: its text, rules and code, within a budget in characters.

        For a sub-agent, give the files in its scope and its job: that makes a light packet."""
        with opened(reads_code=True) as project:
            packet = serve.served_packet(
                project, serve.served_task(project, task), budget, scope, job, _client(call)
            )
            if not scope:
                with suppress(Failed):  # The journal may be read-only.
                    record_handout(project, packet, "an MCP client")
            return packet.text

    @reading
    def show(call: Context, refs: Strings = (), ref: str = "", offset: int = 0) -> str:
        """Show refs: task ids, paths, path::symbol, path:10-40, path#heading, evidence:N."""
        with opened() as project:
            texts = serve.served_texts(project, (ref, *refs) if ref else refs)
            return serve.capped(project, texts, _client(call), offset, rest=MORE)

    @reading
    def find(call: Context, query: str) -> str:
        """Search the code by name, string or words. Each hit is a ref for `show`."""
        with opened(reads_code=True) as project:
            hits = serve.served_hits(project, query)
            return serve.capped(project, [hits], _client(call), rest="Narrow the query.")

    @reading
    def impact(call: Context, refs: Strings = ()) -> str:
        """List the tasks, files and tests that refs may affect; with none, uncommitted changes."""
        with opened(reads_code=True) as project:
            found = serve.served_impact(project, refs)
            groups = {
                "task": (found.tasks, found.further_tasks),
                "test": (found.tests, found.further_tests),
                "file": (found.files, found.further_files),
            }
            lines = [found.coverage]
            for kind, (affected, further) in groups.items():
                lines += [f"{kind} {x.ref} ({x.origin}): {'; '.join(x.chain)}" for x in affected]
                if further:
                    lines.append(f"and {further} more, further away")
            text = serve.safe("\n".join(lines))
            return serve.capped(project, [text], _client(call), rest="Name fewer refs.")

    @reading
    def bearing(call: Context, task: str = "") -> str:
        """Say where the started task stands: phase, next step, verdict, changes, blockers."""
        with opened() as project:
            found = take_bearing(project, serve.served_task(project, task) if task else None)
            return serve.capped(
                project, [bearing_text(found)], _client(call), rest="Run `satchel bearing`."
            )

    @server.tool(structured_output=False, annotations=ADDS)
    def checkpoint(
        next_step: str = "",
        blockers: Strings = (),
        risks: Strings = (),
        facts: Strings = (),
        resolved: Strings = (),
        clear: bool = False,
        phase: Phase | None = None,
        task: str = "",
    ) -> str:
        """Save progress for the next session. `resolved` drops a blocker or risk, `clear` all."""
        with opened() as project:
            taken = take_checkpoint(
                project,
                task or None,
                next_step=next_step,
                blockers=blockers,
                risks=risks,
                facts=facts,
                resolved=resolved,
                clear=clear,
                phase=phase,
                by_agent=True,
            )
            return confirmation(*taken)

    return server


def _client(call: Context) -> serve.Client:
    """Work out who is asking, and so how much of a result will reach its model."""
    greeting = call.session.client_params
    host = host_of_client(greeting.client_info.name if greeting else "")
    return serve.Client(host.name, host.title, host.limit_for(call.request_context.meta or {}))
