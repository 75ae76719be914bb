"""Tell a folder of other people's code from one of the project's own that has such a name.

`src/vendor/` may hold a library, or the code that pays suppliers. A library comes with a licence
or a package manager's records, and never imports the project that it was copied into.

`undecided` finds the folders whose names leave the question open, `to_probe` picks some of their
files, and `own_folders` decides by what those files import.
"""

from __future__ import annotations

import posixpath
import sqlite3
from collections.abc import Collection, Mapping

from satchel.index import kinds
from satchel.records.code import Parsed
from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.sources.files import Tree
from satchel.sources.paths import folders_above
from satchel.store.cache import code_stamp

# Files that come with a library, or that a package manager leaves beside those it installs.
LIBRARY_MARK = lazy_pattern(
    r"(?i)(?:.*[-_.])?(?:(?:un)?licen[cs]e|copying|copyright)(?:[-_.].*)?|modules\.txt|vendor\.txt"
    r"|autoload\.php|\.cargo-checksum\.json|readme\.chromium"
)
MOST_PROBED = 60  # Source files of one folder whose imports are read, the shallowest first.
Probed = dict[str, tuple[str, Parsed]]  # Each file's stamp and imports.


def undecided(paths: Collection[str]) -> dict[str, list[str]]:
    """Return the folders that have a name such as `vendor`, yet may hold the project's own code.

    Each is mapped to its files, without those of the libraries that can be recognised in it.
    """
    inside: dict[str, list[str]] = {}
    for path in sorted(filter(kinds.vendored_folder, paths)):
        inside.setdefault(kinds.vendored_folder(path), []).append(path)
    folders = {}
    for folder, files in inside.items():
        parent, name = posixpath.split(folder)
        is_built = name == "dist" and posixpath.join(parent, "package.json") in paths
        if name not in kinds.ALWAYS_VENDORED and not is_built:
            folders[folder] = _outside_libraries(folder, files)
    return folders


def to_probe(folders: Mapping[str, list[str]]) -> list[str]:
    """Pick the source files whose imports decide each of the `undecided` folders."""
    picked = []
    for files in folders.values():
        source = sorted(filter(kinds.is_parsed, files), key=lambda path: path.count("/"))
        picked += source[:MOST_PROBED]
    return picked


def own_folders(tree: Tree, db: sqlite3.Connection, stamps: Mapping[str, str]) -> tuple[str, ...]:
    """Return the folders in which a probed file imports the project's own code.

    `stamps` holds the stamp of each file that `to_probe` picked.
    """
    from satchel.index import edges

    if not stamps:
        return ()
    layout = edges.layout_of(db, tree, tree.paths)
    folders = set()
    for path, (_, parsed) in _imports(tree, stamps).items():
        imports, _ = edges.link(layout, path, parsed)
        targets = [edge.target for edge in imports]
        if any(kinds.is_parsed(target) and not kinds.is_excluded(target) for target in targets):
            folders.add(kinds.vendored_folder(path))
    return tuple(sorted(folders))


def _outside_libraries(folder: str, files: list[str]) -> list[str]:
    """Return a folder's files, without its libraries and without what is excluded in any folder."""
    libraries = set()
    for path in files:
        parent, name = posixpath.split(path)
        if LIBRARY_MARK.fullmatch(name) and (name == "autoload.php" or not kinds.is_source(name)):
            libraries.add(parent)
    return [
        path
        for path in files
        if libraries.isdisjoint(folders_above(path))
        and not kinds.is_excluded(path.removeprefix(f"{folder}/"))
    ]


def _imports(tree: Tree, stamps: Mapping[str, str]) -> Probed:
    """Return the imports of the probed files. They are cached, so only changed files are parsed."""
    from satchel.index.parse import parse

    version = f"{code_stamp('index')} {tree.stamp()} {tree.inner_catalogs}"
    saved_version, known = tree.cache.load("vendored", tuple[str, Probed]) or ("", {})
    if saved_version != version:
        known = {}
    probed: Probed = {}
    for path, stamp in stamps.items():
        if stamp and path in known and known[path][0] == stamp:
            probed[path] = known[path]
            continue
        try:
            text = tree.read(path, limit=kinds.LARGEST)
        except Unreadable:
            text = ""
        parsed = Parsed() if kinds.is_generated(path, text) else parse(path, text)
        probed[path] = (stamp, Parsed(imports=parsed.imports, mentions=parsed.mentions))
    if probed != known:
        tree.cache.save("vendored", (version, probed))
    return probed
