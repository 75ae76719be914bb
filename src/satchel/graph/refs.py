"""Refs: the ways in which a person names a task, a file, or a part of either."""

from __future__ import annotations

import os
import posixpath
import re
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.records.code import Span, Symbol
from satchel.records.errors import Ambiguous, Cause, SatchelError, Unreadable, unknown
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.records.text import is_plain
from satchel.sources.globs import is_glob, matcher
from satchel.sources.markdown import headings, slug
from satchel.sources.paths import relative
from satchel.sources.text_files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

GENERATED = lazy_pattern(r"evidence:[0-9]{1,18}|diff:\S+")
PLAIN_PATH = lazy_pattern(r"\w[\w.-]*(?:/\w[\w.-]*)*")  # Already as satchel would print it.
PLAIN_SYMBOL = lazy_pattern(r"[\w.$]+[?!]?")
PASTED = "text:"
PASSING = lazy_pattern(rf"{PASTED}[0-9a-f]+|[0-9]+|https://\S+")  # Ids of tasks that no file holds.
ADDED_PARTS = ("checkpoint", "blocked", "verify", "reported", "limits")  # By a packet, to a task.
WITHIN = lazy_pattern(
    r"(.+?)(?:::(.+)"  # path::symbol
    r"|(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?"  # path:10-40, path:10:3 or path#L10-L40
    r"|#(?![^#/]*:[:\d])([^#/]+))"  # path#heading, unless the # is part of the file's name
)


class Target(Struct, frozen=True):
    """What a ref names. With neither path nor task, it is evidence or a diff."""

    ref: str  # As satchel prints it.
    path: str = ""
    span: Span | None = None
    task: Task | None = None
    group: str = ""  # The folder or glob that it was found by.


def resolve(project: Project, ref: str, *, base: str | None = None) -> list[Target]:
    """Return what a ref names, or raise an error that gives the nearest matches.

    A relative path is tried from the folder `base`, by default the user's, then from the root.
    """
    ref = ref.strip()
    if GENERATED.fullmatch(ref):
        return [Target(ref)]
    name, _, part = ref.rpartition("#")
    if task := task_named(project, ref):
        return [Target(task.id, task=task)]
    if name and (task := task_named(project, name)):
        return [Target(f"{task.id}#{slug(part)}", task=task)]
    if twin := project.board.twin_at(ref):
        return [Target(ref, task=twin)]
    if base is None:
        base = os.path.relpath(project.here, project.root).replace(os.sep, "/")
    try:
        if targets := resolve_path(project, ref, base):
            return targets
    except SatchelError:
        if target := _part_of_file_task(project, _locate(project, name, base), slug(part)):
            return [target]
        raise
    if is_glob(ref) or _locate(project, ref, base):
        remedy = "Ignored files count only when named one by one; see `git ls-files`."
        raise SatchelError(f"No file matches {ref}.", remedy=remedy)
    if ref.replace(".", "_").isidentifier() and (found := project.index.definitions(ref)):
        if not (readable := [each for each in found if not project.tree.refusal(each[0])]):
            raise Unreadable(
                ref, Cause.HIDDEN
            )  # The index holds no file that is refused otherwise.
        refs = {f"{path}::{symbol.name}" for path, symbol in readable}
        if len(refs) > 1:
            raise Ambiguous(ref, refs)
        return resolve_path(project, refs.pop())
    last = posixpath.basename(ref)[:2].casefold()
    known = [path for path in project.tree.paths if f"/{last}" in f"/{path.casefold()}"][:3000]
    known += [task.id for task in project.board.tasks] + [note.name for note in project.notes.all]
    remedy = "Name a task, a note, a path, path::symbol, path:10-40 or path#heading."
    raise unknown("task, note or file", ref, known, otherwise=remedy)


def canonical(project: Project, ref: str) -> str:
    """Return a ref as satchel prints it, so that it means the same from any folder."""
    first = resolve(project, ref)[0]
    return first.group or first.ref


def unit_ref(
    project: Project, path: str, span: Span, symbols: Sequence[Symbol], length: int
) -> str:
    """Return the plainest ref that means just these lines of a file that has `length` lines."""
    if span == (1, length):
        return _whole(project, path).ref
    names = [each.name for each in symbols if (each.start, each.end) == span]
    name = names[0] if names else ""
    if PLAIN_SYMBOL.fullmatch(name) and sum(each.name == name for each in symbols) == 1:
        return f"{path}::{name}"
    return lines_ref(path, span)


def lines_ref(path: str, span: Span) -> str:
    return f"{path}:{span[0]}-{span[1]}" if span[0] < span[1] else f"{path}:{span[0]}"


def task_named(project: Project, name: str) -> Task | None:
    """Find a task on the board, or a pasted or fetched one that satchel has seen before."""
    if name.startswith("./"):
        return None
    if (task := project.board.find(name)) or not PASSING.fullmatch(name):
        return task
    task = project.tree.cache.load(_shelf(name), Task) or project.journal.get(f"task:{name}", Task)
    return project.board.adopt(task) if task and task.id == name else None


def remember(project: Project, task: Task) -> Task:
    """Keep a task that no file holds, since packets print its id, and give it its links."""
    if project.tree.cache.load(_shelf(task.id), Task) != task:
        project.tree.cache.save(_shelf(task.id), task)
    return project.board.adopt(task)


def task_in_file(project: Project, path: str) -> Task:
    """Read one of the project's text files as a task, whose id is its path."""
    from satchel.sources.trackers.text import text_task

    return project.board.adopt(text_task(project.tree.read(path, ignored_too=True), path, path))


def resolve_path(project: Project, ref: str, base: str = ".") -> list[Target]:
    """Return the files that a ref names; none if there are none. A path wins over a pattern."""
    if found := _locate(project, ref, base):
        if os.path.isabs(found) or not os.path.isdir(project.root / found):
            return [_whole(project, found)]
        prefix = "" if found == "." else f"{found}/"
        return [_whole(project, path, prefix or ".") for path in project.tree.under(prefix)]
    within = WITHIN.fullmatch(ref)
    name = within[1] if within else ref
    if path := _locate(project, name, base) or _by_name(project, name):
        return [_part(project, path, within) if within else _whole(project, path)]
    if is_glob(ref):
        for pattern in dict.fromkeys([_relative(project, ref, base), ref]):
            if paths := list(filter(matcher(pattern), project.tree.paths)):
                return [_whole(project, path, pattern) for path in paths]
    return []


def _shelf(task_id: str) -> str:
    return f"task-{zlib.crc32(task_id.encode(errors='replace')):08x}"


def _part_of_file_task(project: Project, path: str, part: str) -> Target | None:
    """Find what a packet calls `issue.md#verify`, which is no heading of that file."""
    if not path or not project.tree.is_file(path):
        return None
    task = task_in_file(project, path)
    known = (*ADDED_PARTS, *(slug(each.heading) for each in task.parts if each.heading))
    return Target(f"{path}#{part}", task=task) if part in known else None


def _relative(project: Project, name: str, base: str) -> str:
    path = os.path.normpath(os.path.join(project.root, base, os.path.expanduser(name)))
    folder, file = os.path.split(path)
    for spelling in (path, os.path.join(os.path.realpath(folder), file)):
        if (inside := relative(spelling, project.root)) is not None:
            return inside or "."
    if relative(path, project.tree.top):
        above = os.path.relpath(path, project.root).replace(os.sep, "/")
        if os.path.isfile(path) and project.rules.holds(above):
            return above
    return path


def _locate(project: Project, name: str, base: str) -> str:
    """Return the path that exists, relative if it is in the project; empty if there is none."""
    if not name or not is_plain(name):
        return ""
    if base == "." and PLAIN_PATH.fullmatch(name) and project.tree.is_file(name):
        return name
    # A leading slash may anchor at the root, as in a .gitignore.
    spellings = [(name, base), (name, "."), (name.replace("\\", "/").lstrip("/"), ".")]
    if project.tree.top != project.root:  # In a package, people also write paths from the top.
        spellings.append((name, str(project.tree.top)))
    paths = [project.tree.stored(_relative(project, *spelling)) for spelling in spellings]
    found = [path for path in paths if os.path.lexists(project.root / path)]
    return min(found, key=os.path.isabs, default="")


def _by_name(project: Project, name: str) -> str:
    """Return the one file that a note's name, or the tail of a path, means."""
    if note := project.notes.named(name):
        return note.path
    paths = project.tree.ending_in(name)
    if len(paths) > 1:
        raise Ambiguous(name, paths)
    return paths[0] if paths else ""


def _whole(project: Project, path: str, group: str = "") -> Target:
    return Target(f"./{path}" if project.board.answers_to(path) else path, path, group=group)


def _part(project: Project, path: str, within: re.Match[str]) -> Target:
    text = project.tree.read(path, ignored_too=True)
    lines = split_lines(text)
    _, symbol, first, last, anchor = within.groups()
    if first:
        start, end = int(first), min(int(last or first), len(lines))
        if not 1 <= start <= end:
            raise SatchelError(
                f"{within[0]} names no lines.", remedy=f"{path} has lines 1 to {len(lines)}."
            )
        return Target(lines_ref(path, (start, end)), path, (start, end))
    if anchor:
        sections = {slug(each.title): each for each in reversed(headings(lines))}
        bare = {name.replace("-", ""): name for name in sections}  # GitHub drops punctuation.
        if not (name := bare.get(slug(anchor).replace("-", ""))):
            known = [f"{path}#{name}" for name in sections]
            raise unknown("section", f"{path}#{anchor}", known, otherwise=f"Name {path} itself.")
        return Target(f"{path}#{name}", path, (sections[name].start, sections[name].end))

    from satchel.index.parse import symbols_in

    wanted = symbol.replace("::", ".").removesuffix("()")
    symbols = symbols_in(project.tree.cache, path, text)
    hits = [each for each in symbols if each.name == wanted]
    hits = hits or [each for each in symbols if each.name.endswith(f".{wanted}")]
    if not hits:
        known = [f"{path}::{each.name}" for each in symbols]
        raise unknown("symbol", f"{path}::{wanted}", known, otherwise=f"Name {path} itself.")
    if len(refs := {f"{path}::{each.name}" for each in hits}) > 1:
        raise Ambiguous(within[0], refs)
    # Overloads and accessors share a name, and belong together.
    span = (min(each.start for each in hits), max(each.end for each in hits))
    return Target(refs.pop(), path, span)
