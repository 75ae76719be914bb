"""The MCP server: seven tools over the same actions as the command line.

A tool's docstring and signature are what the model is told about it, so a change to either changes
the server's output.
"""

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
from satchel.records.impact import Impact
from satchel.records.text import one_line

READ_ONLY = ToolAnnotations(read_only_hint=True)
APPEND_ONLY = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
NEXT_PAGE = "Call again with offset={offset}."
MAX_ERROR_LENGTH = 2000  # Characters.
PROBLEMS_LISTED = 3  # `satchel check` lists them all.


def _in_a_list(value: object) -> object:
    if not value:
        return []
    return [value] if isinstance(value, str) else value


# A list of strings. Models often give one string alone, which is taken for a list of one.
Strings = Annotated[tuple[str, ...], BeforeValidator(_in_a_list)]


def build_server(folder: str = ".", sources: Sequence[str] = ()) -> MCPServer:
    """Build the server for the project at `folder`, with `sources` as further task files."""
    server = MCPServer("satchel", log_level="WARNING")
    # Plain text: a structured result reaches some models as escaped JSON.
    read_only_tool = server.tool(structured_output=False, annotations=READ_ONLY)
    snapshots = serve.Snapshots(folder, sources)

    @contextmanager
    def opened(*, reads_code: bool = False) -> Iterator[Project]:
        """Give a tool the project, and turn an expected failure into a message for the model."""
        try:
            yield snapshots.take(reads_code=reads_code)
        except (SatchelError, OSError, ValueError) as error:
            raise ToolError(serve.safe_to_show(str(error))[:MAX_ERROR_LENGTH]) from error

    @read_only_tool
    def tasks(call: Context, finished: bool = False, offset: int = 0) -> str:
        """List the project's open tasks, ready ones first; or finished ones too."""
        with opened() as project:
            text = _tasks_text(project, finished=finished)
            return serve.capped(project, [text], _client(call), offset, rest=NEXT_PAGE)

    @read_only_tool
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
            named = serve.served_task(project, task)
            packet = serve.served_packet(project, named, budget, scope, job, _client(call))
            if not scope:
                with suppress(Failed):  # The journal may be read-only.
                    record_handout(project, packet, "an MCP client")
            return packet.text

    @read_only_tool
    def show(call: Context, refs: Strings = (), ref: str = "", offset: int = 0) -> str:
        """Show refs: task ids, paths, path::symbol, path:10-40, path#heading, evidence:N."""
        with opened() as project:
            if ref:
                refs = (ref, *refs)
            texts = serve.served_texts(project, refs)
            return serve.capped(project, texts, _client(call), offset, rest=NEXT_PAGE)

    @read_only_tool
    def find(call: Context, query: str) -> str:
        """Search the code by name, string or words. Each hit is a ref for `show`."""
        with opened(reads_code=True) as project:
            hits = serve.served_hits(project, query)
            return serve.capped(project, [hits], _client(call), rest="Narrow the query.")

    @read_only_tool
    def impact(call: Context, refs: Strings = ()) -> str:
        """List the tasks, files and tests that refs may affect; with none, uncommitted changes."""
        with opened(reads_code=True) as project:
            text = serve.safe_to_show(_impact_text(serve.served_impact(project, refs)))
            return serve.capped(project, [text], _client(call), rest="Name fewer refs.")

    @read_only_tool
    def bearing(call: Context, task: str = "") -> str:
        """Say where the started task stands: phase, next step, verdict, changes, blockers."""
        with opened() as project:
            named = serve.served_task(project, task) if task else None
            text = bearing_text(take_bearing(project, named))
            return serve.capped(project, [text], _client(call), rest="Run `satchel bearing`.")

    @server.tool(structured_output=False, annotations=APPEND_ONLY)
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


def _tasks_text(project: Project, *, finished: bool) -> str:
    """List the open tasks, or with `finished` all of them, below any notices about the list."""
    listing = list_tasks(project)
    problems = listing.problems[:PROBLEMS_LISTED]
    lines = [f"Problem: {problem.where}: {problem.message}" for problem in problems]
    lines += map(str, listing.copies)
    if packages := packages_of(project):
        lines.append(packages_hint(packages))
    rows = [row for row in listing.tasks if finished or row.status in ("todo", "doing")]
    for row in sorted(rows, key=lambda row: not row.ready):
        line = f"{row.id} {row.state}: {row.title}"
        if row.parked:
            line += f" (parked: {row.parked})"
        if row.waits_for:
            line += f" (waits for {', '.join(row.waits_for)})"
        lines.append(line)
    return "\n".join(map(one_line, lines)) or "There are no such tasks."


def _impact_text(impact: Impact) -> str:
    """List each affected task, test and file, with the chain that leads to it."""
    groups = (
        ("task", impact.tasks, impact.further_tasks),
        ("test", impact.tests, impact.further_tests),
        ("file", impact.files, impact.further_files),
    )
    lines = [impact.coverage]
    for kind, listed, further in groups:
        for affected in listed:
            lines.append(f"{kind} {affected.ref} ({affected.origin}): {'; '.join(affected.chain)}")
        if further:
            lines.append(f"and {further} more, further away")
    return "\n".join(lines)


def _client(call: Context) -> serve.Client:
    """Work out who is asking, and so how much of a result will reach its model."""
    greeting = call.session.client_params
    host = host_of_client(greeting.client_info.name if greeting else "")
    return serve.Client(host.name, host.title, host.limit_for(call.request_context.meta or {}))
