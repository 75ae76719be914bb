"""Signatures that the work will call: what its code imports, and what its dependencies added."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.history import SWEEP
from satchel.index.kinds import is_parsed
from satchel.index.terms import spaced
from satchel.packet.rank.lead import Lead
from satchel.packet.rank.places import short_name
from satchel.records.code import Edge, Piece, Symbol
from satchel.records.tasks import Task
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_IMPORTS = 60  # Of one file, that are followed.
LONG_TYPE = 30  # Lines. Too long to quote in passing, and its first line alone tells nothing.
SMALL_HELPER = 3  # Lines.
MOST_MEMBERS = 5
MOST_DEPENDENCIES = 6
MOST_COMMITS = 8
CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")
CALL = re.compile(r"\b(\w++)\(")
HEART = 80  # Lines of a file, the likeliest, whose needs are looked up.

Offer = tuple[str, Edge, Symbol]


def heart_of(best: Sequence[Piece]) -> Sequence[Piece]:
    depths = list(accumulate(each.end - each.start + 1 for each in best))
    return best[: bisect_right(depths, HEART) + 1]


def imported(project: Project, path: str, text: str, worths: Sequence[float]) -> Iterator[Lead]:
    """Yield the signatures that `text`, a part of a file, uses: one for each of `worths`."""
    names = dict.fromkeys(spaced(text.replace("-", " ")).split())
    used = {name: at for at, name in enumerate(names)}
    found = {
        (symbol.kind == "constant", used[name]): (edge, symbol)
        for name, edge, symbol in (_offered(project, path, used) if worths else ())
        if name in used and not _is_long_type(symbol)
    }
    for worth, place in zip(worths, sorted(found), strict=False):
        edge, symbol = found[place]
        members = project.index.symbols(edge.target) if symbol.kind in ("class", "type") else ()
        wanted = {f"{symbol.name}.{name}" for name in (*CONSTRUCTORS, *used)} if members else ()
        shown = [symbol, *[each for each in members if each.name in wanted][:MOST_MEMBERS]]
        yield Lead(
            edge.target,
            "interface",
            f"{'imported' if edge.verb == 'imports' else 'used'} by {short_name(path)}",
            (f"{path}:{edge.line} {edge.verb} {edge.target}::{symbol.name}",),
            outline=tuple(_signature(each, worth) for each in shown),
        )


def helpers(project: Project, lead: Lead, text: str, worths: Sequence[float]) -> Lead:
    """Add to a lead the signatures of its file's own functions and classes that `text` calls."""
    calls = dict.fromkeys(CALL.findall(text))
    by_name = {each.name.rpartition(".")[2]: each for each in project.index.symbols(lead.path)}
    shown = heart_of(lead.pieces)
    called = [
        symbol
        for symbol in filter(None, map(by_name.get, calls))
        if not any(piece.start <= symbol.signature[0] <= piece.end for piece in shown)
    ]
    pairs = zip(called, worths, strict=False)
    return replace(lead, outline=tuple(_signature(each, worth) for each, worth in pairs))


def _signature(symbol: Symbol, worth: float) -> Piece:
    """A type's fields are its interface, so it is shown whole, and so is a small helper."""
    small = symbol.kind == "function" and symbol.end - symbol.signature[0] < SMALL_HELPER
    whole = small or (symbol.kind == "type" and not _is_long_type(symbol))
    return Piece(symbol.signature[0], symbol.end if whole else symbol.signature[1], worth)


def _is_long_type(symbol: Symbol) -> bool:
    return symbol.kind == "type" and symbol.end - symbol.signature[0] >= LONG_TYPE


def _offered(project: Project, path: str, used: Mapping[str, int]) -> Iterator[Offer]:
    """Yield what a file's imports define, each with the name that the file knows it by."""
    index = project.index
    edges = (
        edge
        for edge in index.imports(path)
        if edge.target not in project.tests
        if not edge.names or "*" in edge.aliases or used.keys() & {*edge.names, *edge.aliases}
    )
    for edge in islice(edges, MOST_IMPORTS):
        called = dict(zip(edge.names, edge.aliases, strict=False))
        origins = index.origins(edge) or [
            (edge.target, each) for each in index.symbols(edge.target) if "." not in each.name
        ]
        for target, symbol in origins:
            if target != path:
                yield called.get(symbol.name, symbol.name), replace(edge, target=target), symbol


def produced(
    project: Project, task: Task, texts: Mapping[str, str], worths: Sequence[float]
) -> Iterator[Lead]:
    """Yield the public signatures that finished dependencies' commits added, as they are now."""
    done = [each for each in project.board.dependencies(task) if each.status == "done"]
    for other in done[:MOST_DEPENDENCIES]:
        added = _added(project, other, texts)
        ordered = sorted(added, key=lambda each: (each[1].kind == "constant", "." in each[1].name))
        for worth, (path, symbol) in zip(worths, ordered, strict=False):
            chain = (
                f"{task.id} depends on {other.id}",
                f"its commit {added[path, symbol][:7]} added {path}::{symbol.name}",
            )
            outline = (_signature(symbol, worth),)
            yield Lead(path, "interface", f"added by {other.id}", chain, outline=outline)


def _added(project: Project, task: Task, texts: Mapping[str, str]) -> dict[tuple[str, Symbol], str]:
    """Map each public symbol whose first line a task's commits wrote to that commit."""
    history = project.history
    commits = [each for each in history.commits_of(task) if len(each.files) <= SWEEP][:MOST_COMMITS]
    touched = {path for commit in commits for path in commit.files if path in project.index}
    written: dict[str, dict[str, str]] = {}
    code = (path for path in touched if is_parsed(path) and path not in project.tests)
    for hunk in history.hunks(commits, code, 0):
        written.setdefault(hunk.path, {}).update(dict.fromkeys(hunk.lines, hunk.commit))
    found = {}
    for path, by_line in written.items():
        lines, symbols = split_lines(texts[path]), project.index.symbols(path)
        functions = {each.name for each in symbols if each.kind == "function"}
        for symbol in symbols:
            outer, _, name = symbol.name.rpartition(".")
            first = "".join(lines[symbol.signature[0] - 1 : symbol.signature[0]]).strip()
            if first in by_line and outer not in functions and not name.startswith(("_", "#")):
                found[path, symbol] = by_line[first]
    return found
