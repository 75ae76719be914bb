"""Signatures that the work will call: what its code imports, and what its dependencies added."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.index.history import SWEEP
from satchel.index.kinds import is_parsed, is_test
from satchel.index.terms import spaced
from satchel.packet.rank.lead import Lead
from satchel.records.code import Piece, Symbol
from satchel.records.tasks import Task
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.packet.rank.texts import Texts

MOST_IMPORTS = 60  # Of one file, that are followed.
MOST_SIGNATURES = 12  # For one file's imports, or one dependency.
MOST_DEPENDENCIES = 6
MOST_COMMITS = 8


def imported(project: Project, path: str, text: str, worths: Sequence[float]) -> Iterator[Lead]:
    """Yield the signatures that `text`, a part of a file, uses: one for each of `worths`."""
    index = project.index
    names = dict.fromkeys(spaced(text.replace("-", " ")).split())
    place = {name: at for at, name in enumerate(names)}
    found = []
    edges = (
        edge
        for edge in index.imports(path)
        if not is_test(edge.target)
        if not edge.names or "*" in edge.aliases or place.keys() & {*edge.names, *edge.aliases}
    )
    for _, edge in zip(range(MOST_IMPORTS), edges, strict=False):
        called = dict(zip(edge.names, edge.aliases, strict=False))
        offered = index.origins(edge) or [
            (edge.target, each) for each in index.symbols(edge.target) if "." not in each.name
        ]
        for target, symbol in offered:
            at = place.get(called.get(symbol.name, symbol.name))
            if at is not None and target != path:
                hop = f"{path}:{edge.line} {edge.verb} {target}::{symbol.name}"
                found.append((symbol.kind == "constant", at, target, hop, symbol))
    reason = f"used by {path.rpartition('/')[2]}"
    ordered = sorted(found, key=lambda each: each[:4])
    for worth, (*_, target, hop, symbol) in zip(worths, ordered, strict=False):
        yield Lead(target, "interface", reason, (hop,), (_signature(symbol, worth),), "outline")


def produced(project: Project, task: Task, texts: Texts, worths: Sequence[float]) -> Iterator[Lead]:
    """Yield the public signatures that finished dependencies' commits added, as they are now."""
    done = [each for each in project.board.dependencies(task) if each.status == "done"]
    for other in done[:MOST_DEPENDENCIES]:
        found: dict[tuple[str, Symbol], str] = {}
        commits = [each for each in project.history.commits_of(other) if len(each.files) <= SWEEP]
        for commit in commits[:MOST_COMMITS]:
            paths = [p for p in commit.files if is_parsed(p) and not is_test(p) and texts[p]]
            for path, added in project.history.added(commit, paths).items():
                lines = split_lines(texts[path])
                for symbol in filter(_is_public, project.index.symbols(path)):
                    if "".join(lines[symbol.signature[0] - 1 :][:1]).strip() in added:
                        found.setdefault((path, symbol), commit.id)
        ordered = sorted(found, key=lambda each: (each[1].kind == "constant", "." in each[1].name))
        for worth, (path, symbol) in zip(worths, ordered, strict=False):
            chain = (
                f"{task.id} depends on {other.id}",
                f"its commit {found[path, symbol][:7]} added {path}::{symbol.name}",
            )
            pieces = (_signature(symbol, worth),)
            yield Lead(path, "interface", f"added by {other.id}", chain, pieces, "outline")


def _is_public(symbol: Symbol) -> bool:
    return not any(part.startswith(("_", "#")) for part in symbol.name.split("."))


def _signature(symbol: Symbol, worth: float) -> Piece:
    return Piece(*symbol.signature, worth)
