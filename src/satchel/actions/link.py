"""Declare or remove a link, in `.satchel/links.toml`."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.refs import canonical, resolve
from satchel.graph.scope import is_trackers_own
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.sources.links import FILE, KEYS, load_links
from satchel.sources.links.edit import edit_links, spelled
from satchel.sources.paths import is_markdown

if TYPE_CHECKING:
    from satchel.graph.project import Project


class LinkEdit(Struct, frozen=True):
    """One ref under one key of a task's table."""

    task: str
    key: str  # depends_on, files or notes.
    ref: str
    file: str = FILE

    def __str__(self) -> str:
        return spelled(("tasks", self.task, self.key), [self.ref]).rstrip()


def plan_link(project: Project, task: Task, ref: str) -> LinkEdit:
    """Return what `link` would add. A link that would lead nowhere is refused."""
    target = resolve(project, ref)[0]
    if target.task and target.ref == target.task.id and project.board.get(target.ref):
        if target.task.id == task.id:
            raise SatchelError(f"{task.id} cannot depend on itself.", remedy="Name another task.")
        return LinkEdit(task.id, "depends_on", target.ref)
    if not target.path:
        raise SatchelError(f"{ref} cannot be linked.", remedy="Link a task, a note or a file.")
    own = is_trackers_own(project, task, target.path)
    if not target.group and (cause := project.tree.refusal(target.path, ignored_too=own)):
        raise SatchelError(
            f"A packet would never hold {target.ref}: {cause}.", remedy="Link another file."
        )
    is_note = is_markdown(target.group or target.path)
    return LinkEdit(task.id, "notes" if is_note else "files", target.group or target.ref)


def link(project: Project, task: Task, ref: str) -> LinkEdit:
    """Declare that a task depends on another, or has a note or files in its scope."""
    edit = plan_link(project, task, ref)
    _write(project, task, edit, wanted=True)
    return edit


def unlink(project: Project, task: Task, ref: str) -> LinkEdit:
    """Remove a declared link, even one that no longer leads anywhere."""
    wanted = _spellings(project, ref)
    found = [
        LinkEdit(task.id, key, written)
        for name, entry in load_links(project.tree).tasks.items()
        if _is_task(project, task, name)
        for key in KEYS
        for written in getattr(entry, key)
        if wanted & _spellings(project, written)
    ]
    if not found:
        on_card = (*task.depends_on, *project.board.unknown(task), *(it.ref for it in task.links))
        if any(wanted & _spellings(project, written) for written in on_card):
            remedy = f"It stands on the card itself: edit {task.where}."
        else:
            remedy = f"`satchel show {task.id}` lists its links."
        raise SatchelError(f"{FILE} does not link {task.id} to {ref}.", remedy=remedy)
    for edit in found:
        _write(project, task, edit, wanted=False)
    return found[0]


def _write(project: Project, task: Task, edit: LinkEdit, *, wanted: bool) -> None:
    edit_links(
        project.tree,
        lambda name: _is_task(project, task, name),
        task.id,
        edit.key,
        edit.ref,
        wanted=wanted,
    )


def _is_task(project: Project, task: Task, name: str) -> bool:
    with suppress(SatchelError):
        if found := project.board.find(name):
            return found.id == task.id
    return name == task.id


def _spellings(project: Project, ref: str) -> set[str]:
    with suppress(SatchelError):
        return {ref, canonical(project, ref)}
    return {ref}
