"""Resolve imports to files. Each language has its own rules, and looks things up here."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from satchel.index.kinds import is_excluded
from satchel.records.code import Edge, Import, Parsed
from satchel.sources.files import Tree
from satchel.sources.paths import PathSuffixes, composed, folders_above, shared_folders

T = TypeVar("T")
Offered = Mapping[str, Sequence[str]]  # Each name in one namespace, and the files that define it.
MOST_DEFINERS = 8  # A name that more files define says nothing about which one is meant.


class _Use(NamedTuple):
    """One name that a file uses. Uses sort with methods last, and then by line."""

    is_method: bool
    line: int
    name: str


class Layout:
    """The project as a resolver sees it: its paths, its build files and its namespaces."""

    def __init__(
        self, tree: Tree, paths: Sequence[str], offered: Callable[[str, str], Offered]
    ) -> None:
        self.paths = paths
        self.consulted: set[str] = set()  # When one of these changes, any import may move.
        self._tree, self._offered = tree, offered
        self._known = frozenset(paths)
        self._answers: dict[tuple[object, ...], Any] = {}

    def once(self, compute: Callable[..., T], *args: str) -> T:
        """Return `compute(self, *args)`, working it out only the first time."""
        key = (compute, *args)
        if key not in self._answers:
            self._answers[key] = compute(self, *args)
        answer: T = self._answers[key]
        return answer

    def first(self, base: str, *endings: str) -> str | None:
        """Return the first file whose path is `base` followed by one of `endings`."""
        for ending in endings:
            path = base + ending
            if "./" in path or "/." in path:
                path = posixpath.normpath(path)
            if path in self._known:
                return path
            if not path.isascii() and (stored := self._by_composed.get(composed(path))):
                return stored
        return None

    def named(self, *names: str) -> list[str]:
        """List the project's own files that have one of these names."""
        return [path for name in names for path in self.ending(name) if not is_excluded(path)]

    def ending(self, tail: str) -> list[str]:
        return self._tails.ending_in(tail)

    def read(self, path: str) -> str:
        """Return a build file's text; empty if it cannot be read."""
        if path not in self._known or is_excluded(path):
            return ""
        self.consulted.add(path)
        return self._tree.read_or_empty(path)

    def read_own(self, file: Importer) -> str:
        """Return an importer's text. When that changes, only its own imports can move."""
        return self._tree.read_or_empty(file.path)

    def offered(self, family: str, namespace: str) -> Offered:
        """Return each name that a namespace defines, with the files that define it."""
        return self._offered(family, namespace)

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(path.rpartition("/")[0] for path in self.paths)

    @cached_property
    def _by_composed(self) -> dict[str, str]:
        """The paths that have accents, by how those are typed."""
        return {composed(path): path for path in self.paths if not path.isascii()}

    @cached_property
    def _tails(self) -> PathSuffixes:
        return PathSuffixes(self.paths)


class Importer:
    """One file whose imports are being resolved."""

    def __init__(self, layout: Layout, path: str, family: str, parsed: Parsed) -> None:
        self.layout, self.path, self._family, self.parsed = layout, path, family, parsed
        parts = path.split("/")
        self.folders = ["/".join(parts[:n]) for n in range(len(parts) - 1, -1, -1)]  # Inside out.
        self.folder = self.folders[0]
        # A name that an import binds, or that a nearer namespace has, hides the others.
        bound = {alias for each in parsed.imports for _, alias in each.names}
        self._free = {name: line for name, line in parsed.mentions if name not in bound}

    @property
    def qualifiers(self) -> set[str]:
        """What stands before the dot in the names that this file uses."""
        return {name.partition(".")[0] for name in self._free if "." in name}

    def nearest(self, paths: Iterable[str]) -> list[str]:
        """Sort paths by how much of this file's own path they share."""

        def distance(path: str) -> tuple[int, int, str]:
            shared = shared_folders(self.path, f"{path}/")
            return -shared, path.count("/"), path

        return sorted(paths, key=distance)

    def nearest_ending(self, tail: str) -> str | None:
        """Return the nearest file whose path ends in `tail`, however many others do."""
        shallowest = self.layout.once(_shallowest_by_folder, tail)
        return next((shallowest[folder] for folder in self.folders if folder in shallowest), None)

    def offered(self, namespace: str) -> Offered:
        return self.layout.offered(self._family, namespace)

    def edges(
        self, target: str, wanted: Import, names: Sequence[tuple[str, str]] | None = None
    ) -> list[Edge]:
        """Return the edges for an import that leads to `target`, taking `names` if given."""
        names = wanted.names if names is None else names
        whole = tuple(alias for name, alias in names if name in ("", "*"))
        found = [Edge(self.path, target, wanted.line, (), whole)] if whole or not names else []
        if taken := [pair for pair in names if pair[0] not in ("", "*")]:
            there, here = zip(*taken, strict=True)
            found.append(Edge(self.path, target, wanted.line, there, here))
        return found

    def uses(self, namespace: str, qualifier: str = "") -> list[Edge]:
        """Return an edge to each file of a namespace that defines a name that this file uses.

        `qualifier` is what this file writes before those names, such as `money.` in Go.
        """
        edges = []
        for path, uses in sorted(self._uses_by_file(self.offered(namespace), qualifier).items()):
            uses.sort()
            taken = tuple(dict.fromkeys(use.name.replace("::", ".") for use in uses))
            aliases = tuple(name.rpartition(".")[2] for name in taken)
            edges.append(Edge(self.path, path, uses[0].line, taken, aliases, "uses"))
        return edges

    def _uses_by_file(self, offered: Offered, qualifier: str) -> dict[str, list[_Use]]:
        """Match this file's unresolved names with those that a namespace defines.

        A name that starts with a dot is a method. Its receiver's type is not known, so it counts
        only where its file is needed anyway, or is the only one beside this file to define it.
        A name that ends with a dot adds members to a type, which any number of files may do.
        """
        if qualifier:
            names = {word.removeprefix(qualifier) for word in self._free} & offered.keys()
        else:
            names = self._free.keys() & offered.keys()
        needed: dict[str, list[_Use]] = {}
        for name in sorted(names, key=lambda name: (name[0] == ".", name)):
            is_method, definers = name[0] == ".", offered[name]
            line = self._free.get(name) if is_method else self._free.pop(qualifier + name, None)
            if not line or (len(definers) > MOST_DEFINERS and name[-1] != "."):
                continue
            is_certain = not is_method or (len(definers) == 1 and not qualifier)
            for path in definers:
                if is_certain or path in needed:
                    needed.setdefault(path, []).append(_Use(is_method, line, name.strip(".")))
        return needed


def _shallowest_by_folder(layout: Layout, tail: str) -> dict[str, str]:
    """Map each folder to the shallowest file below it whose path ends in `tail`."""
    shallowest: dict[str, str] = {}
    for path in sorted(layout.ending(tail), key=lambda path: (path.count("/"), path)):
        for folder in ("", *folders_above(path)):
            shallowest.setdefault(folder, path)
    return shallowest
