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
    """One link as `links.toml` has it. As a string, it is the TOML that declares it."""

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
    of_tracker = is_trackers_own(project, task, target.path)
    if not target.group and (cause := project.tree.refusal(target.path, ignored_too=of_tracker)):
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
    """Remove a declared link, even one that no longer leads anywhere.

    Every spelling of it in `links.toml` is removed. A link on the card itself is never touched.
    """
    spellings = _spellings(project, ref)

    def is_same_link(written: str) -> bool:
        return bool(spellings & _spellings(project, written))

    edits = [edit for edit in _declared_links(project, task) if is_same_link(edit.ref)]
    if not edits:
        on_card = [*task.depends_on, *project.board.unknown(task)]
        on_card += [link.ref for link in task.links]
        if any(map(is_same_link, on_card)):
            remedy = f"It stands on the card itself: edit {task.where}."
        else:
            remedy = f"`satchel show {task.id}` lists its links."
        raise SatchelError(f"{FILE} does not link {task.id} to {ref}.", remedy=remedy)
    for edit in edits:
        _write(project, task, edit, wanted=False)
    return edits[0]


def _declared_links(project: Project, task: Task) -> list[LinkEdit]:
    """List a task's links in `links.toml`, as they are written there."""
    links = []
    for name, table in load_links(project.tree).tasks.items():
        if _is_task(project, task, name):
            for key in KEYS:
                links += [LinkEdit(task.id, key, ref) for ref in getattr(table, key)]
    return links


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
    """Tell whether a name in `links.toml` means this task, in any letter case or by an alias."""
    with suppress(SatchelError):
        if named := project.board.find(name):
            return named.id == task.id
    return name == task.id


def _spellings(project: Project, ref: str) -> set[str]:
    """Return a ref as it is written and, if it resolves, as satchel would write it."""
    with suppress(SatchelError):
        return {ref, canonical(project, ref)}
    return {ref}
