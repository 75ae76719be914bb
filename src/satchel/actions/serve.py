"""Requests that come from an agent. They stay inside the project, and their answers are capped."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from satchel.actions import withhold
from satchel.actions.impact import impact
from satchel.actions.pack import pack, saved_request
from satchel.actions.project import open_project
from satchel.actions.show import show
from satchel.actions.tasks import find_task
from satchel.graph.project import Project
from satchel.graph.refs import resolve, task_named
from satchel.records.errors import Cause, SatchelError, Unreadable
from satchel.records.impact import Impact
from satchel.records.packet import Packet, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Link, Task
from satchel.records.text import printable
from satchel.sources.places import find_root
from satchel.sources.secrets import redact

MOST = 45_000  # Characters. Hosts cut a longer result, without regard to what it holds.
LEAST = 1_000
NO_PROJECT = (
    "Start the server in a project, or name one: `satchel -C DIR mcp`, or SATCHEL_PROJECT=DIR."
)


def served_project(folder: str, sources: Sequence[str]) -> Project:
    """Take a new look at the project. A host may start its servers just anywhere."""
    here = Path(os.environ.get("SATCHEL_PROJECT", ".") if folder == "." else folder).resolve()
    if folder == "." and (not find_root(here) or here == Path.home().resolve()):
        raise SatchelError(f"No project was found in {here}.", remedy=NO_PROJECT)
    return open_project(here, sources=sources)


def inside(project: Project, refs: Sequence[str]) -> Sequence[str]:
    """Return the refs, having refused any that leads out of the project."""
    for ref in refs:
        for target in resolve(project, ref):
            cause = target.path and not target.group and project.tree.refusal(target.path)
            if cause is Cause.OUTSIDE:
                raise Unreadable(ref, cause)
    return refs


def served_text(project: Project, ref: str) -> Iterator[str]:
    """Yield what a ref names, as `show` does, but nothing that is kept from agents."""
    return show(withhold.for_ref(project, ref), ref, by_hand=False)


def served_impact(project: Project, refs: Sequence[str]) -> Impact:
    """Return the impact of refs, or of the uncommitted changes, without the hidden files."""
    limited = withhold.for_agent(project, withhold.all_pins(project))
    withhold.check_not_hidden(limited, inside(limited, refs))
    return withhold.without_hidden_files(limited, impact(project, refs))


def served_task(project: Project, name: str) -> Task:
    """Find a task as the command line does, but in no file that a packet could not hold."""
    if task := task_named(project, name):
        return task
    for file in project.files_named(name):
        path = Path(os.path.relpath(file, project.root)).as_posix()
        if cause := withhold.for_agent(project, ()).tree.refusal(path):
            raise Unreadable(name, cause)
    return find_task(project, name)


def served_packet(
    project: Project, task: Task, budget: int | str | None, scope: Sequence[str], job: str
) -> Packet:
    """Return the reviewed packet; or with `scope`, a light one of those files, for a sub-agent."""
    request = saved_request(project, task)
    project = withhold.for_agent(project, withhold.pins_in(project, [request]))
    if scope:
        targets = [x for ref in inside(project, scope) for x in resolve(project, ref) if x.path]
        links = [Link("file", each.group or each.ref, "in your scope") for each in targets]
        task = replace(task, links=tuple(dict.fromkeys(links)))
        job = f"{job} Work only in: {', '.join(scope)}."
        request = Request(request.budget, agent=request.agent, shape="light", declared_only=True)
    request = replace(request, budget=Budget.parse(budget) if budget else request.budget)
    packet = pack(project, task, replace(request, note=f"{request.note} {job}".strip()))
    if len(packet.text) > MOST:
        raise SatchelError(
            f"This packet has {len(packet.text):,} characters, and your host would cut it.",
            remedy=f"Give a budget of {MOST} or less.",
        )
    return packet


def capped(project: Project, chunks: Iterable[str], offset: int = 0, *, rest: str) -> str:
    """Join redacted text from `offset` on, within the project's budget, and mark any cut.

    `rest` says how to get more; `{offset}` in it is where the cut fell.
    """
    budget = Budget.parse(project.settings.budget)
    limit = min(MOST, max(LEAST, budget.limit * (2 if budget.unit == "tokens" else 1)))
    text, skip = "", max(offset, 0)
    for chunk in chunks:
        text, skip = text + chunk[skip:], max(skip - len(chunk), 0)
        if len(text) > limit:
            room = limit - len(rest) - 40
            end = text.rfind("\n", room // 2, room) + 1 or room
            return f"{text[:end]}\n[Cut for size. {rest.format(offset=max(offset, 0) + end)}]"
    return text if text or not offset else "[There is no more: the text ends before this offset.]"


def safe(text: str) -> str:
    return printable(redact(text))
