"""The lookups that each language's `resolve` function uses to turn an import into edges.

`Layout` answers questions about the whole project, such as whether a path exists. `Importer` is one
file in it, and builds that file's edges.

There are two ways to reach another file. In Python or JavaScript, an import gives its path. In Go
or Java, it gives a namespace. Each file then *offers* names to a namespace and *mentions* the names
that it uses, and `Importer.edges_by_name` matches the two.
"""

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
        # The build files that were read. If one changes, any import may resolve differently.
        self.consulted: set[str] = set()
        self._tree, self._offered = tree, offered
        self._known = frozenset(paths)
        self._answers: dict[tuple[object, ...], Any] = {}

    def once(self, compute: Callable[..., T], *args: str) -> T:
        """Return `compute(self, *args)`, calling it only the first time.

        A language uses this for tables such as "all the packages", which last as long as this
        layout.
        """
        key = (compute, *args)
        if key not in self._answers:
            self._answers[key] = compute(self, *args)
        answer: T = self._answers[key]
        return answer

    def find(self, base: str, *endings: str) -> str | None:
        """Return the first file whose path is `base` plus one of `endings`, or None.

        With no endings, only `base` itself is tried. It may contain `.` and `..`.
        """
        for ending in endings or ("",):
            path = base + ending
            if "./" in path or "/." in path:
                path = posixpath.normpath(path)
            if path in self._known:
                return path
            if not path.isascii() and (stored := self._by_composed.get(composed(path))):
                return stored
        return None

    def files_named(self, *names: str) -> list[str]:
        """List the files that have one of these names, except vendored and generated ones."""
        return [path for name in names for path in self.ending_in(name) if not is_excluded(path)]

    def ending_in(self, tail: str) -> list[str]:
        return self._tails.ending_in(tail)

    def read(self, path: str) -> str:
        """Return a build file's text, and note it in `consulted`. An unreadable one is empty."""
        if path not in self._known or is_excluded(path):
            return ""
        self.consulted.add(path)
        return self._tree.read_or_empty(path)

    def read_importer(self, file: Importer) -> str:
        """Return the text of the file whose imports are being resolved.

        It is not added to `consulted`, since an edit to it affects only its own imports.
        """
        return self._tree.read_or_empty(file.path)

    def offered(self, family: str, namespace: str) -> Offered:
        """Return each name that a namespace defines, with the files that define it."""
        return self._offered(family, namespace)

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(path.rpartition("/")[0] for path in self.paths)

    @cached_property
    def _by_composed(self) -> dict[str, str]:
        """The paths that are not ASCII, keyed by the Unicode form in which an import is typed."""
        return {composed(path): path for path in self.paths if not path.isascii()}

    @cached_property
    def _tails(self) -> PathSuffixes:
        return PathSuffixes(self.paths)


class Importer:
    """One file whose imports are being resolved."""

    def __init__(self, layout: Layout, path: str, family: str, parsed: Parsed) -> None:
        self.layout, self.path, self._family, self.parsed = layout, path, family, parsed
        parts = path.split("/")
        # The folders that hold the file, from its own up to the root, which is "".
        self.folders = ["/".join(parts[:n]) for n in range(len(parts) - 1, -1, -1)]
        self.folder = self.folders[0]
        # The names that are yet to be matched with a definition, each with its first line.
        bound = {alias for imported in parsed.imports for _, alias in imported.names}
        self._unmatched = {name: line for name, line in parsed.mentions if name not in bound}

    @property
    def qualifiers(self) -> set[str]:
        """The first parts of the dotted names that are still unmatched: `Shop` for `Shop.Cart`."""
        return {name.partition(".")[0] for name in self._unmatched if "." in name}

    def find_relative(self, path: str) -> str | None:
        """Return the file at a path that is relative to this file's folder, if there is one."""
        return self.layout.find(posixpath.join(self.folder, path))

    def nearest(self, paths: Iterable[str]) -> list[str]:
        """Sort paths so that those that share the most folders with this file come first."""

        def distance(path: str) -> tuple[int, int, str]:
            shared = shared_folders(self.path, f"{path}/")
            return -shared, path.count("/"), path

        return sorted(paths, key=distance)

    def nearest_ending(self, tail: str) -> str | None:
        """Return the nearest file whose path ends in `tail`, or None if there is none."""
        shallowest = self.layout.once(_shallowest_by_folder, tail)
        for folder in self.folders:
            if folder in shallowest:
                return shallowest[folder]
        return None

    def offered(self, namespace: str) -> Offered:
        return self.layout.offered(self._family, namespace)

    def edges_to(
        self, target: str, imported: Import, names: Sequence[tuple[str, str]] | None = None
    ) -> list[Edge]:
        """Return the edges for an import that was resolved to the file `target`.

        There are at most two: one for the module as a whole, and one for the names that are taken
        from it. `names`, if given, replaces the import's own pairs of name and alias.
        """
        if names is None:
            names = imported.names
        module_aliases, member_names, member_aliases = [], [], []
        for name, alias in names:
            if name in ("", "*"):
                module_aliases.append(alias)
            else:
                member_names.append(name)
                member_aliases.append(alias)
        edges = []
        line = imported.line
        if module_aliases or not names:
            edges.append(Edge(self.path, target, line, (), tuple(module_aliases)))
        if member_names:
            edges.append(Edge(self.path, target, line, tuple(member_names), tuple(member_aliases)))
        return edges

    def edges_by_name(self, namespace: str, qualifier: str = "") -> list[Edge]:
        """Return an edge to each file of a namespace that defines a name that this file uses.

        `qualifier` is what this file writes before those names, such as `money.` in Go. A name
        other than a method's is matched only once, so call this for the innermost namespace first.
        """
        edges = []
        for path, uses in sorted(self._uses_by_file(self.offered(namespace), qualifier).items()):
            uses.sort()
            taken = tuple(dict.fromkeys(use.name.replace("::", ".") for use in uses))
            aliases = tuple(name.rpartition(".")[2] for name in taken)
            edges.append(Edge(self.path, path, uses[0].line, taken, aliases, "uses"))
        return edges

    def _uses_by_file(self, offered: Offered, qualifier: str) -> dict[str, list[_Use]]:
        """Match this file's names with a namespace's, and group them by the file that defines them.

        `.name` is a method. Its receiver's type is not known, so it counts only if its file is
        needed anyway, or if there is no qualifier and no other file defines it.

        `Name.` stands for members that are added to a type, which any number of files may do.
        """
        needed: dict[str, list[_Use]] = {}
        for name in self._names_in_common(offered, qualifier):
            is_method, definers = name[0] == ".", offered[name]
            if is_method:
                line = self._unmatched.get(name)
            else:
                line = self._unmatched.pop(qualifier + name, None)
            if not line or (len(definers) > MOST_DEFINERS and name[-1] != "."):
                continue
            is_certain = not is_method or (len(definers) == 1 and not qualifier)
            for path in definers:
                if is_certain or path in needed:
                    needed.setdefault(path, []).append(_Use(is_method, line, name.strip(".")))
        return needed

    def _names_in_common(self, offered: Offered, qualifier: str) -> list[str]:
        """List the offered names that may match one of this file's, in the order to try them.

        Methods go last, since they depend on which files the other names need.
        """
        if qualifier:
            names = {word.removeprefix(qualifier) for word in self._unmatched} & offered.keys()
        else:
            names = self._unmatched.keys() & offered.keys()
        return sorted(names, key=lambda name: (name[0] == ".", name))


def _shallowest_by_folder(layout: Layout, tail: str) -> dict[str, str]:
    """Map each folder to the shallowest file below it whose path ends in `tail`."""
    shallowest: dict[str, str] = {}
    for path in sorted(layout.ending_in(tail), key=lambda path: (path.count("/"), path)):
        for folder in ("", *folders_above(path)):
            shallowest.setdefault(folder, path)
    return shallowest
