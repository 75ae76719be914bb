"""A task's scope: the files and notes that it links, and the paths that its text names."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.named_files import URL, files_in_text
from satchel.graph.refs import WITHIN, Target, resolve_path
from satchel.records.code import Span
from satchel.records.errors import Ambiguous, Cause, SatchelError, Unreadable
from satchel.records.tasks import Link, LinkRole, Task
from satchel.sources.globs import is_glob
from satchel.sources.paths import is_markdown
from satchel.sources.trackers import folders_of

if TYPE_CHECKING:
    from satchel.graph.project import Project


class Scoped(Struct, frozen=True):
    """One file, or part of one, that a task points at."""

    ref: str
    path: str
    span: Span | None
    role: LinkRole
    reason: str
    owner: str = ""  # The task that says so: this one, or an ancestor.
    named: bool = False  # Whether it was found in the task's text, and not among its links.
    group: str = ""  # The folder or glob that it was found by.
    left_out: str = ""  # Why the link leads nowhere.


def scope_of(project: Project, task: Task) -> list[Scoped]:
    """List the task's links and the paths that it names, then those that it inherits.

    A ref appears once, by its most exact link. The exception is a document that is linked both as a
    file and as a note, which is listed as both.
    """
    by_key: dict[tuple[str, bool], Scoped] = {}
    for owner in (task, *project.board.ancestors(task)):
        inherited = owner is not task
        for scoped in _linked(project, owner, inherited=inherited):
            other = by_key.get(_key(scoped))
            if not other or (_is_vague(other) and not _is_vague(scoped)):
                by_key[_key(scoped)] = scoped
        linked_paths = {scoped.path for scoped in by_key.values() if not scoped.group}
        for scoped in _named(project, owner, inherited=inherited):
            if scoped.path not in linked_paths:
                by_key[_key(scoped)] = scoped
    return list(by_key.values())


def is_trackers_own(project: Project, task: Task, path: str) -> bool:
    """Tell whether a card may bring in a document even though git ignores it.

    That is one of satchel's notes, or a document of a tracker whose cards are ignored too.
    """
    tree = project.tree
    if not is_markdown(path) and not path.lower().endswith(".txt"):
        return False
    if path.startswith(".satchel/notes/"):
        return True
    return path.startswith(folders_of(tree, task.tracker)) and not tree.lists(task.path)


def follow(project: Project, owner: Task, link: Link, *, inherited: bool = False) -> list[Scoped]:
    """Return what one link leads to. A link that leads nowhere is kept, with the cause."""
    if URL.match(link.ref):
        return []
    reason = link.why or ("in scope" if link.role == "file" else "linked")
    if inherited and not link.why:
        reason += f", from {owner.id}"
    targets, cause = _targets(project, owner, link.ref)
    if cause:
        within = WITHIN.fullmatch(link.ref)
        path = within["path"] if within else link.ref
        return [Scoped(link.ref, path, None, link.role, reason, owner.id, left_out=cause)]
    return [
        Scoped(
            target.ref, target.path, target.span, link.role, reason, owner.id, group=target.group
        )
        for target in targets
    ]


def _targets(project: Project, owner: Task, ref: str) -> tuple[list[Target], str]:
    """Return the files that a link names, and the cause if it names none.

    A link that is really a task's id gives no files and no cause.
    """
    try:
        card_folder = posixpath.dirname(owner.path)
        targets = resolve_path(project, ref) or resolve_path(project, ref, card_folder)
        if targets or project.board.find(ref):
            return targets, ""
    except Unreadable as error:
        return [], error.cause
    except Ambiguous as error:
        return [], f"ambiguous, {len(error.matches)} matches"
    except SatchelError:
        return [], "no such symbol, section or line"
    return [], "matches no file" if is_glob(ref) else Cause.MISSING.value


def _key(link: Scoped) -> tuple[str, bool]:
    return link.ref, link.role == "file"


def _is_vague(link: Scoped) -> bool:
    """Tell whether a more exact link to the same file should replace this one."""
    return bool(link.group) or link.role == "slice"


def _linked(project: Project, task: Task, *, inherited: bool) -> Iterator[Scoped]:
    for link in task.links:
        if link.inherited or not inherited:
            yield from follow(project, task, link, inherited=inherited)


def _named(project: Project, task: Task, *, inherited: bool) -> Iterator[Scoped]:
    """Yield the files that a task's text names.

    A document that a parent merely names is about the whole, so a child does not inherit it.
    """
    reason = f"named in {task.id}" if inherited else "named in the task"
    for target in files_in_text(project, task, f"{task.title}\n{task.text(*task.brief_roles)}"):
        role: LinkRole = "note" if is_markdown(target.path) else "file"
        if target.path != task.path and not (inherited and role == "note"):
            yield Scoped(target.ref, target.path, target.span, role, reason, task.id, named=True)
