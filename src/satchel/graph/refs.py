"""Resolve refs, which are the names that a person types for a task, a file, or a part of either.

Examples are `ENG-1`, `ENG-1#plan`, `src/`, `src/*.py`, `cart.py::Cart.total`, `cart.py:10-40` and
`README.md#install`. `resolve` turns any of them into `Target`s, and `resolve_path` only those that
name files. `unit_ref` and `lines_ref` go the other way.
"""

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
# The id of a task that no file holds: pasted text, or an issue that was fetched by number or URL.
FILELESS = lazy_pattern(rf"{PASTED}[0-9a-f]+|[0-9]+|https://\S+")
MOST_COMPARED = 3000  # Paths that a mistyped ref is compared with.
# The parts that a packet adds to a task, which a ref can name although the task's file lacks them.
ADDED_PARTS = ("checkpoint", "blocked", "verify", "reported", "limits")
# A ref to a part of a file.
WITHIN = lazy_pattern(
    r"(?P<path>.+?)(?:::(?P<symbol>.+)"  # path::symbol
    r"|(?::|#L)(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9})|:\d+)?"  # :10-40, :10:3 or #L10-L40
    r"|#(?![^#/]*:[:\d])(?P<heading>[^#/]+))"  # path#heading, unless the # is in the file's name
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

    A task wins over a path, and a path over a symbol's bare name. A relative path is tried from
    the folder `base`, by default the user's, then from the root.
    """
    ref = ref.strip()
    if GENERATED.fullmatch(ref):
        return [Target(ref)]
    if target := _task_target(project, ref):
        return [target]
    if base is None:
        base = os.path.relpath(project.here, project.root).replace(os.sep, "/")
    if targets := _file_targets(project, ref, base):
        return targets
    if is_glob(ref) or _locate(project, ref, base):
        remedy = "Ignored files count only when named one by one; see `git ls-files`."
        raise SatchelError(f"No file matches {ref}.", remedy=remedy)
    if definition := _definition_of(project, ref):
        return resolve_path(project, definition)
    raise _unknown_ref(project, ref)


def _task_target(project: Project, ref: str) -> Target | None:
    """Read a ref as `ENG-1`, as `ENG-1#plan`, or as the `path:line` of a duplicated id."""
    if task := task_named(project, ref):
        return Target(task.id, task=task)
    name, _, part = ref.rpartition("#")
    if name and (task := task_named(project, name)):
        return Target(f"{task.id}#{slug(part)}", task=task)
    if twin := project.board.twin_at(ref):
        return Target(ref, task=twin)
    return None


def _file_targets(project: Project, ref: str, base: str) -> list[Target]:
    """Read a ref as a path, or else as a part of the task that a text file holds."""
    try:
        return resolve_path(project, ref, base)
    except SatchelError:
        name, _, part = ref.rpartition("#")
        if target := _part_of_file_task(project, _locate(project, name, base), slug(part)):
            return [target]
        raise


def _definition_of(project: Project, name: str) -> str:
    """Return the `path::symbol` ref of the one definition with a name; empty if there is none."""
    if not name.replace(".", "_").isidentifier():
        return ""
    definitions = project.index.definitions(name)
    if not definitions:
        return ""
    refs = {
        f"{path}::{symbol.name}" for path, symbol in definitions if not project.tree.refusal(path)
    }
    if not refs:  # The index holds no file that is refused for another cause.
        raise Unreadable(name, Cause.HIDDEN)
    if len(refs) > 1:
        raise Ambiguous(name, refs)
    return refs.pop()


def _unknown_ref(project: Project, ref: str) -> SatchelError:
    """Make the error for a ref that names nothing, with suggestions of similar names."""
    start = posixpath.basename(ref)[:2].casefold()
    paths = [path for path in project.tree.paths if f"/{start}" in f"/{path.casefold()}"]
    ids = [task.id for task in project.board.tasks]
    notes = [note.name for note in project.notes.all]
    remedy = "Name a task, a note, a path, path::symbol, path:10-40 or path#heading."
    known = [*paths[:MOST_COMPARED], *ids, *notes]
    return unknown("task, note or file", ref, known, otherwise=remedy)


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
    name = unique_name(symbols, span)
    if PLAIN_SYMBOL.fullmatch(name):
        return f"{path}::{name}"
    return lines_ref(path, span)


def unique_name(symbols: Sequence[Symbol], span: Span) -> str:
    """Return the name of the symbol on just these lines, unless another symbol has it too.

    Overloads and `impl` blocks share a name, so only their lines tell them apart.
    """
    name = next((symbol.name for symbol in symbols if (symbol.start, symbol.end) == span), "")
    return name if sum(symbol.name == name for symbol in symbols) == 1 else ""


def lines_ref(path: str, span: Span) -> str:
    first, last = span
    return f"{path}:{first}-{last}" if first < last else f"{path}:{first}"


def task_named(project: Project, name: str) -> Task | None:
    """Find a task on the board, or a pasted or fetched one that satchel has seen before."""
    if name.startswith("./"):
        return None
    if task := project.board.find(name):
        return task
    if not FILELESS.fullmatch(name):
        return None
    cached = project.tree.cache.load(_cache_name(name), Task)
    task = cached or project.journal.get(f"task:{name}", Task)
    return project.board.with_links(task) if task and task.id == name else None


def remember(project: Project, task: Task) -> Task:
    """Cache a task that no file holds, and return it with its declared links.

    A packet prints the task's id, so `task_named` must be able to find it by that id later.
    """
    if project.tree.cache.load(_cache_name(task.id), Task) != task:
        project.tree.cache.save(_cache_name(task.id), task)
    return project.board.with_links(task)


def task_in_file(project: Project, path: str) -> Task:
    """Read one of the project's text files as a task, whose id is its path."""
    tree = project.tree
    stamp = tree.stamp(path)
    text = tree.read(path, ignored_too=True)

    def parse() -> Task:
        from satchel.sources.trackers.text import text_task

        return text_task(text, path, path)

    task = tree.cache.get_or_compute("file-task", stamp and f"{path} {stamp}", Task, parse)
    return project.board.with_links(task)


def resolve_path(project: Project, ref: str, base: str = ".") -> list[Target]:
    """Return the files, or the part of a file, that a ref names; an empty list if there are none.

    The ref is tried as a literal path, then as a part of a file, a note's name or the end of a
    path, and last as a glob. So `app/[id].tsx` means that file, if it exists.
    """
    if path := _locate(project, ref, base):
        return _file_or_folder(project, path)
    within = WITHIN.fullmatch(ref)
    name = within["path"] if within else ref
    if path := _locate(project, name, base) or _by_name(project, name):
        if within:
            return [_part(project, path, within)]
        return [_whole(project, path)]
    if is_glob(ref):
        for pattern in dict.fromkeys([_relative(project, ref, base), ref]):
            if paths := list(filter(matcher(pattern), project.tree.paths)):
                return [_whole(project, path, group=pattern) for path in paths]
    return []


def _file_or_folder(project: Project, path: str) -> list[Target]:
    if os.path.isabs(path) or not os.path.isdir(f"{project.root}/{path}"):
        return [_whole(project, path)]
    prefix = "" if path == "." else f"{path}/"
    return [_whole(project, file, group=prefix or ".") for file in project.tree.under(prefix)]


def _cache_name(task_id: str) -> str:
    return f"task-{zlib.crc32(task_id.encode(errors='replace')):08x}"


def _part_of_file_task(project: Project, path: str, part: str) -> Target | None:
    """Find what a packet calls `issue.md#verify`, which is no heading of that file."""
    if not path or not project.tree.is_file(path):
        return None
    task = task_in_file(project, path)
    known = (*ADDED_PARTS, *(slug(section.heading) for section in task.parts if section.heading))
    return Target(f"{path}#{part}", task=task) if part in known else None


def _relative(project: Project, name: str, base: str) -> str:
    """Make a typed path relative to the root. One outside the project stays absolute.

    An inherited rule file is the exception: it is named as `../AGENTS.md`.
    """
    path = os.path.normpath(os.path.join(project.root, base, os.path.expanduser(name)))
    folder, file = os.path.split(path)
    for spelling in (path, os.path.join(os.path.realpath(folder), file)):
        if (inside := relative(spelling, project.root)) is not None:
            return inside or "."
    if relative(path, project.tree.top):
        above = os.path.relpath(path, project.root).replace(os.sep, "/")
        if os.path.isfile(path) and project.rules.is_rule(above):
            return above
    return path


def _locate(project: Project, name: str, base: str) -> str:
    """Return the existing file or folder that a typed path means; empty if there is none.

    The result is relative to the root if it is in the project, and such a result is preferred.
    """
    if not name or not is_plain(name):
        return ""
    if base == "." and PLAIN_PATH.fullmatch(name) and project.tree.is_file(name):
        return name
    # A leading slash may anchor at the root, as in a .gitignore.
    spellings = [(name, base), (name, "."), (name.replace("\\", "/").lstrip("/"), ".")]
    if project.tree.top != project.root:  # In a package, people also write paths from the top.
        spellings.append((name, str(project.tree.top)))
    paths = [project.tree.stored(_relative(project, *spelling)) for spelling in spellings]
    existing = [path for path in paths if os.path.lexists(project.root / path)]
    return min(existing, key=os.path.isabs, default="")


def _by_name(project: Project, name: str) -> str:
    """Return the one file that a note's name, or the tail of a path, means."""
    if note := project.notes.named(name):
        return note.path
    paths = project.tree.ending_in(name)
    if len(paths) > 1:
        raise Ambiguous(name, paths)
    return paths[0] if paths else ""


def _whole(project: Project, path: str, group: str = "") -> Target:
    """Return the target for a whole file. Its ref gets `./` if it could also mean a task."""
    return Target(f"./{path}" if project.board.answers_to(path) else path, path, group=group)


def _part(project: Project, path: str, within: re.Match[str]) -> Target:
    """Resolve what follows the path in a ref: lines, a heading or a symbol."""
    text = project.tree.read(path, ignored_too=True)
    if first := within["first"]:
        span = (int(first), int(within["last"] or first))
        return _line_range(path, text, span, typed=within.string)
    if within["heading"]:
        return _section(path, text, within["heading"])
    return _symbol(project, path, text, within["symbol"], typed=within.string)


def _line_range(path: str, text: str, wanted: Span, typed: str) -> Target:
    length = len(split_lines(text))
    start, end = wanted[0], min(wanted[1], length)
    if not 1 <= start <= end:
        raise SatchelError(f"{typed} names no lines.", remedy=f"{path} has lines 1 to {length}.")
    return Target(lines_ref(path, (start, end)), path, (start, end))


def _section(path: str, text: str, heading: str) -> Target:
    sections = {slug(section.title): section for section in reversed(headings(split_lines(text)))}
    by_letters = {name.replace("-", ""): name for name in sections}  # GitHub drops punctuation.
    name = by_letters.get(slug(heading).replace("-", ""))
    if not name:
        known = [f"{path}#{name}" for name in sections]
        raise unknown("section", f"{path}#{heading}", known, otherwise=f"Name {path} itself.")
    return Target(f"{path}#{name}", path, (sections[name].start, sections[name].end))


def _symbol(project: Project, path: str, text: str, name: str, typed: str) -> Target:
    """Return the lines of the one symbol that a name means, or raise an error that lists others."""
    from satchel.index.parse import symbols_in

    wanted = name.replace("::", ".").removesuffix("()")
    symbols = symbols_in(project.tree.cache, path, text)
    matches = _symbols_called(wanted, symbols)
    refs = {f"{path}::{symbol.name}" for symbol in matches}
    if not refs:
        known = [f"{path}::{symbol.name}" for symbol in symbols]
        raise unknown("symbol", f"{path}::{wanted}", known, otherwise=f"Name {path} itself.")
    if len(refs) > 1:
        raise Ambiguous(typed, refs)
    # Overloads and accessors share a name, and belong together.
    span = (min(symbol.start for symbol in matches), max(symbol.end for symbol in matches))
    return Target(refs.pop(), path, span)


def _symbols_called(name: str, symbols: Sequence[Symbol]) -> list[Symbol]:
    """Return the symbols with exactly this name, or else members: `total` finds `Cart.total`."""
    exact = [symbol for symbol in symbols if symbol.name == name]
    return exact or [symbol for symbol in symbols if symbol.name.endswith(f".{name}")]
