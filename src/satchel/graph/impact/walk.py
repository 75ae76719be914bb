"""The state of one search through the code: what is left to follow, and what has been found.

The search is a priority queue of `ChangedName`s, nearest first. `follow` and `uses` take each name
that a `Walk` yields, `record` the places that use it, and `push` the names that those places
define.
"""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.impact.changes import FileChange
from satchel.index.strings import StringReference
from satchel.index.usage import Usage
from satchel.records.chains import extended
from satchel.records.code import Edge, Span
from satchel.records.impact import FAR, ReachedPlace

if TYPE_CHECKING:
    from satchel.graph.project import Project

ENOUGH_FILES = 20  # Once this many files are found, a test among them, the rest are only counted.
MOST_STEPS = 50_000  # Names that are followed to find the direct users.
MORE_STEPS = 1000  # Names that are followed after that.
UNCERTAIN = 2  # How much further off a file counts when it is not seen to use what changed.


class ChangedName(Struct, frozen=True, order=True, kw_only=True):
    """A name in one file whose behaviour may have changed, and how the search got there.

    If the method `Cart.total` changes, `name` is `Cart` and `member` is `total`. In a file that has
    `import cart`, that becomes the name `cart` with the attribute `Cart` and the same member.
    """

    distance: int  # Of the code that uses it.
    # Whether the file is already known to be affected, and only has to be read to go further.
    deferred: bool = False
    path: str
    name: str = ""  # Empty for all of the file.
    attribute: str = ""  # Set where `name` is a module, and only this in it changed.
    member: str = ""  # Set where only this method of it, or of what it leads to, changed.
    imported: bool = False  # Whether the file gets the name by an import.
    chain: tuple[str, ...] = ()
    source: str = ""  # The changed file that the chain starts from.

    def but(self, **changes: Any) -> ChangedName:
        """Return a copy with some fields replaced."""
        return replace(self, **changes)

    def further(self, steps: int) -> ChangedName:
        """Return a copy that is `steps` further from the change."""
        return replace(self, distance=self.distance + steps)

    @property
    def key(self) -> tuple[object, ...]:
        """What identifies the name, whichever chain led to it."""
        return self.deferred, self.path, self.name, self.attribute, self.member


class Walk:
    """A search through the code, nearest first. Iterating it yields the names to follow next.

    It stops once enough files are found, and reads no file twice.
    """

    def __init__(self, project: Project, changes: Sequence[FileChange]) -> None:
        self.tree, self.index, self.tests = project.tree, project.index, project.tests

        # Lookups, each of which is made only once.
        self.usage = cache(self._read)
        self.importers = cache(self._edges_into)
        self.dependents = cache(lambda path: self.index.dependents([path]))
        self.mentions = cache(lambda path: self.index.strings.mentions(path))
        self.import_lines = cache(self._lines_of_imports)
        self.may_be_in_strings = cache(lambda name: self.index.strings.may_name(name))

        # What has been found. `CodeReach` describes the dead ends and the doctests.
        self.distances: dict[str, int] = {}  # By path.
        self.dead_ends: set[str] = set()
        self.doctests: set[str] = set()
        self._hits: list[ReachedPlace] = []

        # What has been followed, and what is left.
        self.sought: set[str] = set()  # The methods that have been sought by name.
        self.followed_strings: set[tuple[str, StringReference]] = set()  # With the file each names.
        self._done: set[tuple[object, ...]] = set()
        # A heap, ordered by distance, then by `deferred`, then by the length of the chain.
        self._pending: list[tuple[int, bool, int, ChangedName]] = []
        self._set_aside: list[ChangedName] = []

        # The index has no edges to deleted files and names, so those are worked out here.
        self._former = {change.path: change.former for change in changes if change.former}
        self._former_edges: dict[str, list[Edge]] = {}
        if self._former:
            for edge in self.index.former_importers(self._former):
                self._former_edges.setdefault(edge.target, []).append(edge)

    def __iter__(self) -> Iterator[ChangedName]:
        """Yield the names to follow, until enough files are found or the steps are used up.

        A stage is all the names with the same distance and `deferred`. Whether there are enough
        files is checked only between stages, so that it does not split equally near ones.
        """
        distance, deferred = 1, False
        step_limit = MOST_STEPS
        while self._pending and len(self._done) < step_limit:
            changed = self._pending[0][-1]
            if (changed.distance, changed.deferred) != (distance, deferred):
                if self._has_enough_within(distance):
                    break
                distance, deferred = changed.distance, changed.deferred
                step_limit = min(step_limit, len(self._done) + MORE_STEPS)
            heapq.heappop(self._pending)
            if self._is_new(changed):
                self._done.add(changed.key)
                yield changed

    def _has_enough_within(self, distance: int) -> bool:
        near = [path for path, reached_at in self.distances.items() if reached_at <= distance]
        return len(near) >= ENOUGH_FILES and any(path in self.tests for path in near)

    def finish(self, *, everything: bool) -> tuple[list[ReachedPlace], set[str]]:
        """Return the places that were reached, and the further files, which are only counted.

        With `everything`, those files are returned as places too.
        """
        frontier = [changed for *_, changed in sorted(self._pending) if self._is_new(changed)]
        for changed in frontier:
            if changed.deferred and not changed.attribute:
                self.record(changed)  # Which of its lines are affected is left open.
        frontier += self._set_aside
        if everything:
            return self._hits + list(self._beyond(frontier)), set()
        return self._hits, self.index.dependents({changed.path for changed in frontier})

    def push(self, changed: ChangedName) -> None:
        """Queue a name to be followed, unless it has been already."""
        if self._is_new(changed):
            heapq.heappush(
                self._pending, (changed.distance, changed.deferred, len(changed.chain), changed)
            )

    def count_users(self, changed: ChangedName) -> None:
        """Have a file's users counted, and not followed one by one."""
        self._set_aside.append(changed)

    def record(self, changed: ChangedName, span: Span | None = None, weight: int = 0) -> None:
        """Note that the change reaches a file, at `span` if that is known.

        Of two places at the same distance, the one with the greater `weight` is listed first.
        """
        distance = changed.distance
        if changed.member:  # The class is used here, but the method that changed may not be.
            distance += UNCERTAIN
            weight -= UNCERTAIN  # Of two as far off, a use that is seen goes first.
        self._hits.append(
            ReachedPlace(changed.path, distance, changed.chain, span, weight, changed.source)
        )
        if changed.member:
            distance += 1  # The file is still worth reading for a use of that method.
        self.distances[changed.path] = min(distance, self.distances.get(changed.path, distance))

    def record_uncertain(self, changed: ChangedName, path: str, chain: tuple[str, ...]) -> None:
        """Note a file that is tied to a change in some way that no line of it shows."""
        distance = changed.distance + UNCERTAIN
        uncertain = ChangedName(distance=distance, path=path, chain=chain, source=changed.source)
        self.record(uncertain)
        self.push(uncertain.further(1))

    def is_use(self, path: str, line: int) -> bool:
        """Tell whether a line does more with a name than import it."""
        symbol = self.usage(path).symbol_at(line)
        return bool(symbol and symbol.kind != "class") or line not in self.import_lines(path)

    def _beyond(self, frontier: Sequence[ChangedName]) -> Iterator[ReachedPlace]:
        """Go on from where the search stopped, to every importer, without reading any file."""
        queue = deque(
            ReachedPlace(changed.path, FAR, changed.chain, source=changed.source)
            for changed in frontier
        )
        seen = set()
        while queue:
            hit = queue.popleft()
            if hit.path in seen:
                continue
            seen.add(hit.path)
            yield hit
            for edge in self.importers(hit.path):
                chain = extended(hit.chain, str(edge))
                queue.append(ReachedPlace(edge.source, hit.distance + 1, chain, source=hit.source))

    def _is_new(self, changed: ChangedName) -> bool:
        """Tell whether a name has yet to be followed, alone or with its class or module."""
        whole_of_it = (changed.deferred, changed.path, changed.name, "", "")
        return changed.key not in self._done and whole_of_it not in self._done

    def _lines_of_imports(self, path: str) -> set[int]:
        starts = self.index.statements(path)
        return {line for start in starts for line in self.usage(path).statement(start)}

    def _edges_into(self, path: str) -> list[Edge]:
        return list(dict.fromkeys(self.index.importers(path) + self._former_edges.get(path, [])))

    def _read(self, path: str) -> Usage:
        text = self.tree.read_or_empty(path)
        former = self._former[path].symbols if path in self._former else ()
        return Usage(path, text, lambda: self.index.symbols(path) or former)
