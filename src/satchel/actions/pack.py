"""Make a task's packet."""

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
    """Gather and fit. Without `infer` the index stays shut, for a quick first look."""
    resolver = ChoiceResolver(gather(project, task, request, infer=infer))
    return _fitted(project, task, request, infer, resolver, None)


def for_agent(draft: Draft, agent: str) -> Draft:
    """Leave to an agent the rules that it loads by itself. Their room goes to nothing new."""
    quoted = (item for item in draft.packet.items if item.text)
    reviewed = tuple(Reviewed(item.ref, item.detail, item.runs) for item in quoted)
    return draft.with_request(replace(draft.request, agent=agent, reviewed=reviewed))


def draft_as_reviewed(project: Project, task: Task, request: Request) -> Draft:
    """Make a draft. Where a person has saved choices, naming an agent brings in nothing new."""
    if request.agent and (saved := saved_request(project, task)) not in (Request(), request):
        return for_agent(draft(project, task, replace(request, agent=saved.agent)), request.agent)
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
    dangling = {choice.ref for choice in request.choices}
    if task and drop:
        dangling.update(each.ref for each in scope_of(project, task) if each.left_out)
    pins = [Choice(_checked(project, ref)) for ref in add]
    drops = [Choice(ref if ref in dangling else _checked(project, ref), "omitted") for ref in drop]
    added = (anchored(project.tree, choice) for choice in (*pins, *drops))
    return replace(request, choices=(*request.choices, *added))


def saved_request(project: Project, task: Task) -> Request:
    """Return what was last reviewed for a task."""
    return project.journal.get(f"request:{task.id}", Request) or Request()


def save_request(project: Project, task: Task, request: Request) -> None:
    with project.journal.transaction():
        request = replace(request, reviewed=())  # It holds only for the files as they are now.
        project.journal.put(f"request:{task.id}", None if request == Request() else request)
        keep_task(project, task)


def keep_task(project: Project, task: Task) -> None:
    """Save a pasted task beside what is saved for it: no file holds it, and the cache may go."""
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
            changed["choices"] = (
                *theirs,
                *(choice for choice in after.choices if choice.ref in touched),
            )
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
    text, file = manifest_json(packet) if as_json else packet.text, Path(path).expanduser()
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
    budget = request.budget or Budget.parse(project.settings.budget)
    meter = meter_for(budget, project.settings.tokenizer, project.root)
    if not printer or (printer.format, printer.meter) != (request.format, meter):
        printer = Printer(request.format, meter)
    packet = fit(*resolver.apply(request.choices), budget, printer)
    return Draft(project, task, request, packet, infer, resolver, printer)
