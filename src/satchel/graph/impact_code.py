"""Follow a change through the code: from each name to the lines that use it, and on from there.

An import only gives a changed thing a new name, so it adds no distance and re-exports need no
rule of their own. Types are not known, so a method is followed by way of its class: whatever
uses the class may hold an instance, and is nearer if it also names the method.
"""

from __future__ import annotations

import heapq
import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from satchel.graph.impact_change import Change
from satchel.index.kinds import is_test
from satchel.index.languages import family_of, language_of
from satchel.index.query import Index
from satchel.index.usage import Usage
from satchel.records.code import Edge, Symbol
from satchel.records.errors import Unreadable
from satchel.records.impact import FAR, Hit
from satchel.sources.files import Tree

ENOUGH = 20  # Once this many files are found, a test among them, the rest are only counted.
MOST_STEPS = 50_000  # To find the direct users.
MORE_STEPS = 1000  # After that.
PRECISE = 3  # Past this distance, a changed method stands for all of its class.
DOUBT = 2  # How much further off a file counts when it is not seen to use what changed.
BY_NAME = 2  # Up to this distance, a method is also sought by its name alone,
TELLING = re.compile(r"[a-z\d](?:_[a-z]|[A-Z])|\w{9}")  # if that is long or has several words,
MOST_NAMESAKES = 3  # and few others have it.
CONSTRUCTORS = ("constructor", "initialize", "__construct", "this")


class Reach(NamedTuple):
    """A name that, in one file, stands for something that may now behave differently."""

    distance: int  # Of the code that uses it.
    later: bool  # The file is known to be affected; what remains is to read it, to go further.
    path: str
    name: str = ""  # Empty for all of the file.
    attribute: str = ""  # Set where `name` is a module, and only this in it changed.
    member: str = ""  # Set where only this method of it, or of what it leads to, changed.
    imported: bool = False
    chain: tuple[str, ...] = ()
    source: str = ""  # The changed file that the chain starts from.


class Walk:
    """One search outward from a change, nearest first."""

    def __init__(self, tree: Tree, index: Index, changes: Sequence[Change]) -> None:
        self._tree, self._index, self._changes = tree, index, changes
        self._usage = cache(self._read)
        self._importers = cache(self._edges_into)
        self._import_lines = cache(self._lines_of_imports)
        self._dependents = cache(lambda path: index.dependents([path]))
        self._sought: set[str] = set()
        self._former: dict[str, list[Edge]] = {}
        if former := {change.path: change.former for change in changes if change.former}:
            for edge in index.former_importers(former):
                self._former.setdefault(edge.target, []).append(edge)
        self._pending: list[tuple[int, bool, int, Reach]] = []
        self._done: set[tuple[object, ...]] = set()
        self._hits: list[Hit] = []
        self._distances: dict[str, int] = {}

    def run(self, *, everything: bool = False) -> list[Hit]:
        """Return the places reached. Far files have no chain, unless `everything` is asked for."""
        for change in self._changes:
            self._start(change)
        stage, steps = (1, False), MOST_STEPS
        while self._pending and len(self._done) < steps:
            if self._pending[0][:2] != stage:
                near = [path for path, each in self._distances.items() if each <= stage[0]]
                if len(near) >= ENOUGH and any(map(is_test, near)):
                    break
                stage, steps = self._pending[0][:2], min(steps, len(self._done) + MORE_STEPS)
            reach = heapq.heappop(self._pending)[-1]
            if self._is_new(reach):
                self._done.add(reach[1:6])
                self._expand(reach)
        frontier = [reach for *_, reach in sorted(self._pending) if self._is_new(reach)]
        # Which lines of these files are affected is left open.
        for reach in frontier:
            if reach.later and not reach.attribute:
                self._hit(reach)
        if everything:
            return self._hits + list(self._beyond(frontier))
        far = self._index.dependents({reach.path for reach in frontier})
        return self._hits + [Hit(path, FAR) for path in sorted(far)]

    def _start(self, change: Change) -> None:
        whole = Reach(1, False, change.path, chain=change.chain, source=change.path)
        if change.names is None:
            self._push(whole)
        for name in change.names or ():
            self._push(self._narrowed(whole, name))
        language = language_of(change.path)
        folder, file = posixpath.split(change.path)
        if not language or not language.enclosing or file not in language.enclosing:
            return
        shares_names = language.enclosing[file]
        for path in self._index.paths:
            if path.startswith(folder and f"{folder}/") and language_of(path) is language:
                chain = (*change.chain, f"{path} loads after {change.path}")
                for name in change.names or () if shares_names else ():
                    self._push(whole._replace(path=path, name=name, imported=True, chain=chain))
                if change.names is None or (shares_names and change.names):
                    self._suspect(whole, path, chain)

    def _expand(self, reach: Reach) -> None:
        if reach.later:
            self._find_uses(reach)
        elif not reach.name:
            self._cross_whole(reach)
        else:
            if self._distances.get(reach.path, FAR) <= reach.distance and reach.imported:
                self._push(reach._replace(later=True))
            else:
                self._find_uses(reach)
            if reach.member and not reach.imported and reach.distance <= BY_NAME:
                self._find_by_name(reach)
            for edge in self._importers(reach.path):
                self._cross(reach, edge)

    def _cross_whole(self, reach: Reach) -> None:
        """All of a file changed, so each importer is reached without being read."""
        edges = self._importers(reach.path)
        for edge in edges:
            there = reach._replace(path=edge.source, imported=True, chain=(*reach.chain, str(edge)))
            self._hit(there, weight=len(edge.names))
            for alias in edge.aliases or ("",):
                if alias == "":
                    self._push(there._replace(distance=reach.distance + 1))
                elif alias != "*":
                    self._push(there._replace(name=alias))
        if any("*" in edge.aliases for edge in edges):  # What `*` takes is known name by name.
            defined = [each.name for each in self._usage(reach.path).symbols]
            taken = [alias for edge in self._index.imports(reach.path) for alias in edge.aliases]
            for name in {*defined, *taken}:
                if "." not in name and name != "*":
                    self._push(reach._replace(name=name))
            for edge in edges if "*" in taken or not defined else ():
                self._suspect(reach, edge.source, (*reach.chain, str(edge)))

    def _cross(self, reach: Reach, edge: Edge) -> None:
        """One name changed: find what an importer calls it, if it takes it at all."""
        parts = reach.name.split(".")
        for name, alias in zip(edge.names, edge.aliases, strict=False):
            last = name.rpartition(".")[2]
            holder = last in parts or name.startswith(f"{reach.name}.")
            if holder or last == reach.member:
                step = f"{edge.source}:{edge.line} {edge.verb} {edge.target}::{name}"
                there = reach._replace(
                    path=edge.source,
                    name=alias,
                    member=reach.member if holder else "",
                    imported=True,
                    chain=(*reach.chain, step),
                )
                if not there.attribute:
                    self._hit(there, span=(edge.line, edge.line))
                self._push(there)
        if edge.names:
            return
        there = reach._replace(path=edge.source, imported=True, chain=(*reach.chain, str(edge)))
        for alias in edge.aliases or ("",):
            if alias in ("", "*"):
                if reach.imported and self._usage(reach.path).withholds(reach.name):
                    continue
                self._push(there._replace(name=parts[-1]))
                if not alias and not reach.imported:  # It is loaded for its effects.
                    self._suspect(reach, edge.source, there.chain)
            elif not reach.imported or self._may_take(edge.source, alias, parts[0]):
                member = reach.member or reach.attribute
                self._push(there._replace(name=alias, attribute=parts[0], member=member))

    def _may_take(self, path: str, module: str, name: str) -> bool:
        """Tell quickly whether a file may use a name of a module, or hand that module on."""
        spellings = (f"{module}.{name}", f"{module}::{name}", f"{module}::{{", f"}} = {module}")
        usage = self._usage(path)
        if module == name or (usage.may_name(name) and usage.may_name(*spellings)):
            return True
        return any(module in each.names or "*" in each.aliases for each in self._importers(path))

    def _find_uses(self, reach: Reach) -> None:
        usage, word = self._usage(reach.path), reach.name.rpartition(".")[2]
        if reach.attribute in ("", word, "default"):  # A module may be its one export.
            lines = usage.lines_with(word)
        else:
            accesses = [each for each in usage.accesses(word) if self._is_use(reach.path, each[0])]
            wanted = {reach.attribute, reach.member or reach.attribute}
            lines = [line for line, after in accesses if after in wanted]
            if alone := [line for line, after in accesses if not after]:
                # The module itself is called, unpacked or passed on.
                if not reach.member:
                    self._reach_users(reach._replace(member=reach.attribute), alone, word)
                if set(alone) & set(unpacked := usage.lines_with(reach.attribute)):
                    lines += unpacked
            word = reach.attribute
        if self._reach_users(reach, lines, word) or not reach.imported:
            named = usage.lines_with_member(reach.member)
            self._reach_users(reach._replace(member=""), named, reach.member)

    def _find_by_name(self, reach: Reach) -> None:
        """Find the callers of a method that never name its class, where its own name is telling."""
        name, family = reach.member, family_of(reach.path)
        if name in self._sought or not TELLING.search(name):
            return
        self._sought.add(name)
        if sum(not is_test(path) for path, _ in self._index.definitions(name)) > MOST_NAMESAKES:
            return
        step = f"{reach.path} defines {reach.name}.{name}, matched by name"
        for path in self._index.may_use(name):
            if family_of(path) == family and path != reach.path:
                apart = path not in self._dependents(reach.path)  # No chain of imports joins them.
                there = reach._replace(
                    distance=reach.distance + apart,
                    path=path,
                    member="",
                    chain=(*reach.chain, step),
                )
                self._reach_users(there, self._usage(path).lines_with_member(name), name, weight=-1)

    def _reach_users(self, reach: Reach, lines: Iterable[int], word: str, weight: int = 0) -> bool:
        """Go on from each line to the symbol that holds it. Tell whether any line was a use."""
        holders: dict[Symbol | None, int] = {}
        for line in lines:
            if self._is_use(reach.path, line):
                holders.setdefault(self._usage(reach.path).symbol_at(line), line)
        for symbol, line in holders.items():
            step = f"{reach.path}:{line} uses {word}" + (f" in {symbol.name}" if symbol else "")
            chain = (*reach.chain, step)
            self._hit(reach._replace(chain=chain), (line, line), weight)
            onward = Reach(
                reach.distance + 1,
                False,
                reach.path,
                member=reach.member,
                chain=chain,
                source=reach.source,
            )
            if not symbol:  # It runs as the file loads, which importers may or may not notice.
                self._push(onward._replace(distance=onward.distance + DOUBT))
            elif not reach.member:
                self._push(self._narrowed(onward, symbol.name))
            else:
                owner = symbol.name.rpartition(".")[0] if symbol.kind != "class" else ""
                self._push(onward._replace(name=owner or symbol.name))
        return bool(holders)

    def _narrowed(self, reach: Reach, name: str) -> Reach:
        """Name a changed symbol as other code reaches it: a method, through its class."""
        owner, _, member = name.rpartition(".")
        kinds = self._usage(reach.path).kinds
        if not owner or kinds.get(name) == "class":
            return reach._replace(name=name)
        unnamed = member in (*CONSTRUCTORS, owner.rpartition(".")[2]) or member.endswith("__")
        inner = kinds.get(owner) == "function" and self._usage(reach.path).holds(owner, name)
        if unnamed or inner:
            return reach._replace(name=owner)
        if reach.distance > PRECISE:
            return reach._replace(name=owner, distance=reach.distance + DOUBT)
        return reach._replace(name=owner, member=member)

    def _suspect(self, reach: Reach, path: str, chain: tuple[str, ...]) -> None:
        doubted = Reach(reach.distance + DOUBT, False, path, chain=chain, source=reach.source)
        self._hit(doubted)
        self._push(doubted._replace(distance=doubted.distance + 1))

    def _beyond(self, frontier: Sequence[Reach]) -> Iterator[Hit]:
        """Go on from where the search stopped, by whole files."""
        queue, seen = deque(Hit(r.path, FAR, r.chain, source=r.source) for r in frontier), set()
        while queue:
            if (hit := queue.popleft()).path not in seen:
                seen.add(hit.path)
                yield hit
                for edge in self._importers(hit.path):
                    chain = (*hit.chain, str(edge))
                    queue.append(Hit(edge.source, hit.distance + 1, chain, source=hit.source))

    def _hit(self, reach: Reach, span: tuple[int, int] | None = None, weight: int = 0) -> None:
        distance = self._rank(reach)
        self._hits.append(Hit(reach.path, distance, reach.chain, span, weight, reach.source))
        self._distances[reach.path] = min(distance, self._distances.get(reach.path, distance))

    def _rank(self, reach: Reach) -> int:
        return reach.distance + DOUBT * bool(reach.member)

    def _push(self, reach: Reach) -> None:
        if self._is_new(reach):
            heapq.heappush(self._pending, (reach.distance, reach.later, len(reach.chain), reach))

    def _is_new(self, reach: Reach) -> bool:
        """Tell whether a name has yet to be followed, itself or as part of more."""
        whole_of_it = (reach.later, reach.path, reach.name, "", "")
        return reach[1:6] not in self._done and whole_of_it not in self._done

    def _is_use(self, path: str, line: int) -> bool:
        return bool(self._usage(path).symbol_at(line)) or line not in self._import_lines(path)

    def _lines_of_imports(self, path: str) -> set[int]:
        starts = self._index.statements(path)
        return {line for start in starts for line in self._usage(path).statement(start)}

    def _edges_into(self, path: str) -> list[Edge]:
        return list(dict.fromkeys(self._index.importers(path) + self._former.get(path, [])))

    def _read(self, path: str) -> Usage:
        try:
            text = self._tree.read(path)
        except Unreadable:
            text = ""
        former = (each.former for each in self._changes if each.path == path and each.former)
        return Usage(
            path, text, lambda: self._index.symbols(path) or next((f.symbols for f in former), ())
        )
