"""Make a task's packet, and save the request that it was made for.

`pack` returns a finished packet. `draft` returns one that can still be changed: it keeps the
gathered candidates, so that a new budget or choice takes only a refit. A task's saved request is
what a person last reviewed, and `pack` and `launch` start from it.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from satchel.actions.show import existing
from satchel.actions.tasks import find_task
from satchel.graph.anchors import anchored
from satchel.graph.refs import PASTED
from satchel.graph.scope import scope_of
from satchel.packet.fit import fit
from satchel.packet.gather import gather
from satchel.packet.gather.choices import ChoiceResolver
from satchel.packet.render.meter import meter_for
from satchel.packet.render.printer import Printer
from satchel.records.errors import Failed, OverBudget
from satchel.records.packet import Choice, Packet, Request, Reviewed, is_refit
from satchel.records.settings import Budget
from satchel.records.tasks import Task

if TYPE_CHECKING:
    from satchel.graph.project import Project

__all__ = [
    "Draft",
    "amend",
    "draft",
    "export",
    "find_task",
    "manifest_json",
    "manifest_schema",
    "pack",
    "save_edit",
    "save_request",
    "saved_request",
]


class Draft(Struct, frozen=True):
    """A packet that can still be changed cheaply. It may be over budget: see `packet.needs`."""

    project: Project
    task: Task
    request: Request
    packet: Packet
    infer: bool
    _resolver: ChoiceResolver
    _printer: Printer

    def with_request(self, request: Request) -> Draft:
        """Return the draft for another request. A new budget, format or choice is only a refit."""
        if not is_refit(self.request, request):
            return draft(self.project, self.task, request, infer=self.infer)
        return _fitted(self.project, self.task, request, self.infer, self._resolver, self._printer)

    def sendable(self) -> Packet:
        """Return the packet, or raise OverBudget."""
        return _sendable(self.packet)


def draft(project: Project, task: Task, request: Request, *, infer: bool = True) -> Draft:
    """Gather a task's candidates and fit them to the request.

    Without `infer` the index is not opened, which gives a quick first packet of declared items.
    """
    resolver = ChoiceResolver(gather(project, task, request, infer=infer))
    return _fitted(project, task, request, infer, resolver, None)


def for_agent(draft: Draft, agent: str) -> Draft:
    """Return a draft for one agent, which only names the rule files that it loads by itself.

    The room that this frees goes to nothing new, so the agent gets no more than a person has seen.
    """
    quoted = (item for item in draft.packet.items if item.text)
    reviewed = tuple(Reviewed(item.ref, item.detail, item.runs) for item in quoted)
    return draft.with_request(replace(draft.request, agent=agent, reviewed=reviewed))


def draft_as_reviewed(project: Project, task: Task, request: Request) -> Draft:
    """Make a draft. Where a person has saved choices, naming an agent brings in nothing new."""
    if request.agent:
        saved = saved_request(project, task)
        if saved not in (Request(), request):
            as_reviewed = draft(project, task, replace(request, agent=saved.agent))
            return for_agent(as_reviewed, request.agent)
    return draft(project, task, request)


def pack(project: Project, task: Task, request: Request | None = None) -> Packet:
    """Return the packet for a request, by default the saved one. Raises OverBudget."""
    return draft(project, task, request or saved_request(project, task)).sendable()


def amend(
    project: Project,
    request: Request,
    *,
    add: Iterable[str] = (),
    drop: Iterable[str] = (),
    task: Task | None = None,
) -> Request:
    """Add pins and drops, as a person typed them.

    A ref that names nothing is an error, unless it drops an earlier pin or a link of `task`.
    """
    may_dangle = {choice.ref for choice in request.choices}
    if task and drop:
        may_dangle.update(linked.ref for linked in scope_of(project, task) if linked.left_out)
    choices = [Choice(_checked(project, ref)) for ref in add]
    for typed in drop:
        ref = typed if typed in may_dangle else _checked(project, typed)
        choices.append(Choice(ref, "omitted"))
    added = [anchored(project.tree, choice) for choice in choices]
    return replace(request, choices=(*request.choices, *added))


def saved_request(project: Project, task: Task) -> Request:
    """Return what was last reviewed for a task."""
    return project.journal.get(f"request:{task.id}", Request) or Request()


def save_request(project: Project, task: Task, request: Request) -> None:
    """Save a task's request as the reviewed one. Saving the default request removes it."""
    with project.journal.transaction():
        request = replace(request, reviewed=())  # It holds only for the files as they are now.
        project.journal.put(f"request:{task.id}", None if request == Request() else request)
        keep_task(project, task)


def keep_task(project: Project, task: Task) -> None:
    """Store a pasted task in the journal, so that it lasts as long as what is saved for it.

    No file holds such a task, and the cache may be deleted. Any other task is left alone.
    """
    if task.id.startswith(PASTED):
        project.journal.put(f"task:{task.id}", task)


def save_edit(project: Project, task: Task, before: Request, after: Request) -> Request:
    """Save what one edit changed on top of whatever is saved now, and return the result.

    So two workbenches that edit one task keep each other's choices.
    """
    old, new = asdict(before), asdict(after)
    changed = {name: value for name, value in new.items() if value != old[name]}
    with project.journal.transaction():
        saved = saved_request(project, task)
        if saved != before:
            touched = {choice.ref for choice in set(before.choices) ^ set(after.choices)}
            theirs = [choice for choice in saved.choices if choice.ref not in touched]
            ours = [choice for choice in after.choices if choice.ref in touched]
            changed["choices"] = (*theirs, *ours)
        merged = replace(saved, **changed)
        save_request(project, task, merged)
    return merged


def manifest_json(packet: Packet) -> str:
    from satchel.packet.render.manifest import manifest

    return msgspec.json.format(msgspec.json.encode(manifest(packet)), indent=1).decode() + "\n"


def manifest_schema() -> dict[str, object]:
    """Return the JSON Schema of `manifest_json`."""
    from pydantic import TypeAdapter

    from satchel.packet.render.manifest import Manifest

    return TypeAdapter(Manifest).json_schema()


def export(packet: Packet, path: str | Path, *, as_json: bool = False) -> None:
    """Write a packet, or its manifest, to a file."""
    from satchel.store.folders import write_atomically

    _sendable(packet)
    text = manifest_json(packet) if as_json else packet.text
    file = Path(path).expanduser()
    try:
        if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
            file.write_bytes(text.encode())
        else:
            write_atomically(file.resolve(), text)
    except OSError as error:
        raise Failed(
            f"Cannot write {path}: {error.strerror}.", remedy="Name a file that you may write."
        ) from error


def _sendable(packet: Packet) -> Packet:
    if packet.needs:
        raise OverBudget(str(packet.budget), str(packet.needs))
    return packet


def _checked(project: Project, ref: str) -> str:
    """Return a ref as satchel spells it, or raise SatchelError if it names nothing."""
    first = existing(project, ref)[0]
    return first.group or first.ref


def _fitted(
    project: Project,
    task: Task,
    request: Request,
    infer: bool,
    resolver: ChoiceResolver,
    printer: Printer | None,
) -> Draft:
    """Fit gathered candidates to a request. An earlier `printer` is reused if it still suits."""
    budget = request.budget or Budget.parse(project.settings.budget)
    meter = meter_for(budget, project.settings.tokenizer, project.root)
    if not printer or (printer.format, printer.meter) != (request.format, meter):
        printer = Printer(request.format, meter)
    packet = fit(*resolver.apply(request.choices), budget, printer)
    return Draft(project, task, request, packet, infer, resolver, printer)
