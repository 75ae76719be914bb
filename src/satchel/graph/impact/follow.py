"""Follow a change through the code, from file to file.

Each changed name is looked for in strings, in its own file and in the files that import it. A
symbol that uses the name then counts as changed too, one step further away. An import only gives
the changed thing a new name, so it adds no distance, and re-exports need no rule of their own.
"""

import posixpath
import re
from collections.abc import Sequence, Set
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.impact.changes import FileChange
from satchel.graph.impact.uses import as_seen_outside, find_by_name, find_uses
from satchel.graph.impact.walk import UNCERTAIN, ChangedName, Walk
from satchel.graph.project import Project
from satchel.index.kinds import is_document, is_parsed, is_source
from satchel.index.languages import language_of
from satchel.index.strings import StringReference
from satchel.records.code import Edge
from satchel.records.impact import FAR, ReachedPlace
from satchel.sources.paths import paths_below

MOST_SOUGHT = 20  # Changed files whose names are looked for in the code.


class CodeReach(Struct, frozen=True):
    """What following a change through the code found."""

    hits: Sequence[ReachedPlace] = ()
    far: Set[str] = frozenset()  # The files beyond those, which are only counted.
    dead_ends: Sequence[str] = ()  # Files that name affected code, and whose own users are unknown.
    doctests: Sequence[str] = ()  # Documents whose `>>>` examples import affected code.


def follow(project: Project, changes: Sequence[FileChange], *, everything: bool) -> CodeReach:
    """Find the places in the code that changes reach."""
    walk = Walk(project, changes)
    for change in changes:
        _start(walk, change)
    unparsed = (change for change in changes if _is_found_by_path(change.path))
    for change in islice(unparsed, MOST_SOUGHT):
        _find_by_path(walk, change)
    for changed in walk:
        _expand(walk, changed)
    hits, far = walk.finish(everything=everything)
    return CodeReach(hits, far, sorted(walk.dead_ends), sorted(walk.doctests))


def _is_found_by_path(path: str) -> bool:
    return not is_parsed(path) and not is_document(path)


def _start(walk: Walk, change: FileChange) -> None:
    """Queue the changed names of one file, or all of it."""
    whole = ChangedName(distance=1, path=change.path, chain=change.chain, source=change.path)
    if change.names is None:
        walk.push(whole)
    for name in change.names or ():
        walk.push(as_seen_outside(walk, whole, name))
    _reach_enclosed(walk, change, whole)


def _reach_enclosed(walk: Walk, change: FileChange, whole: ChangedName) -> None:
    """Reach the files below an `__init__.py` or a `conftest.py`, which loads before them.

    The second kind also shares its names with them, as fixtures.
    """
    language = language_of(change.path)
    folder, file = posixpath.split(change.path)
    if not language or not language.enclosing or file not in language.enclosing:
        return
    shares_names = language.enclosing[file]
    if change.names is None:
        shared_names: tuple[str, ...] = ()
    elif change.names and shares_names:
        shared_names = change.names
    else:
        return  # The files below cannot see what changed, unless they import it.
    prefix = f"{folder}/" if folder else ""
    for path in paths_below(walk.index.paths, prefix):
        if language_of(path) is language:
            chain = (*change.chain, f"{path} loads after {change.path}")
            for name in shared_names:
                walk.push(whole.but(path=path, name=name, imported=True, chain=chain))
            walk.record_uncertain(whole, path, chain)


def _find_by_path(walk: Walk, change: FileChange) -> None:
    """Search the code for the name of a template, a data file or a file that is not parsed.

    If another file has the same name, the code must give the folder too.
    """
    folder, file = posixpath.split(change.path)
    has_namesake = any(
        other.endswith(f"/{file}") and other != change.path for other in walk.tree.paths
    )
    tail = posixpath.join(posixpath.basename(folder), file) if has_namesake else file
    written = re.compile(rf"(?<![\w.-]){re.escape(tail)}(?![\w-]|\.\w)")
    for path in walk.index.may_use(file.lstrip(".").partition(".")[0]):
        if path != change.path and (line := walk.usage(path).first_line_matching(written)):
            chain = (*change.chain, f"{path}:{line} names {tail}")
            reached = ChangedName(distance=1, path=path, chain=chain, source=change.path)
            _reach_line(walk, reached, line)


def _reach_line(walk: Walk, reached: ChangedName, line: int) -> None:
    """Record a line that names what changed, and go on from the symbol that holds it."""
    walk.record(reached, (line, line))
    onward = reached.further(1)
    if symbol := walk.usage(reached.path).symbol_at(line):
        walk.push(as_seen_outside(walk, onward, symbol.name))
    else:
        walk.push(onward.further(UNCERTAIN))


def _find_in_strings(walk: Walk, changed: ChangedName) -> None:
    """Reach the files that spell a changed name, or its file, in a string."""
    # Many files import one name. A search for that name spares a search for each of those files.
    top_name = changed.name.partition(".")[0]
    if changed.imported and top_name and not walk.may_be_in_strings(top_name):
        return
    for mention in walk.mentions(changed.path):
        if (changed.path, mention) in walk.followed_strings:
            continue
        if not _string_names_change(walk, mention, changed):
            continue
        walk.followed_strings.add((changed.path, mention))
        if is_document(mention.source) and changed.path.endswith(".py"):
            walk.doctests.add(mention.source)
        else:
            _follow_string(walk, changed, mention)


def _follow_string(walk: Walk, changed: ChangedName, mention: StringReference) -> None:
    """Record the line of a string that names changed code.

    If the string names exactly what changed, the search goes on from there. If it names something
    larger, such as the class of a changed method, the line is less certain and its own users are
    only counted.
    """
    written = re.compile(rf"(?<![\w./-]){re.escape(mention.text)}(?![\w-]|\.\w)")
    line = walk.usage(mention.source).first_line_matching(written) or 1
    if mention.name:
        is_exact = not changed.member
    else:  # A script that names a file runs it. A list of files may not.
        is_exact = not changed.name and is_source(mention.source)
    chain = (*changed.chain, f"{mention.source}:{line} names {mention.text}")
    reached = ChangedName(
        distance=changed.distance, path=mention.source, chain=chain, source=changed.source
    )
    if is_exact:
        _reach_line(walk, reached, line)
    else:
        reached = reached.further(UNCERTAIN)
        walk.record(reached, (line, line))
        walk.count_users(reached)
    if not is_parsed(mention.source):
        walk.dead_ends.add(mention.source)


def _string_names_change(walk: Walk, mention: StringReference, changed: ChangedName) -> bool:
    """Tell whether a string that names a file takes in the part of it that changed."""
    if not mention.name:
        return not (changed.imported and changed.name)
    if changed.name:
        return mention.name == changed.name.partition(".")[0]
    # `"user.name"` need not be about user.py, and `"shop.cart"` is not about shop/__init__.py.
    is_defined = mention.name in walk.usage(changed.path).kinds
    return is_defined or any(
        mention.name in edge.aliases for edge in walk.index.imports(changed.path)
    )


def _expand(walk: Walk, changed: ChangedName) -> None:
    """Find the users of one changed name: in strings, in its own file and in its importers."""
    if changed.deferred:
        find_uses(walk, changed)
        return
    _find_in_strings(walk, changed)
    if not changed.name:
        _follow_whole_file(walk, changed)
        return
    if changed.imported and walk.distances.get(changed.path, FAR) <= changed.distance:
        walk.push(changed.but(deferred=True))  # The file is found already, so reading it can wait.
    else:
        find_uses(walk, changed)
    if changed.member and not changed.imported:
        find_by_name(walk, changed)
    for edge in walk.importers(changed.path):
        if edge.names:
            _follow_named_import(walk, changed, edge)
        else:
            _follow_module_import(walk, changed, edge)


def _follow_whole_file(walk: Walk, changed: ChangedName) -> None:
    """Reach each importer of a file that changed as a whole. None of them needs to be read."""
    edges = walk.importers(changed.path)
    for edge in edges:
        reached = changed.but(path=edge.source, imported=True, chain=(*changed.chain, str(edge)))
        walk.record(reached, weight=len(edge.names))
        # Even code that uses none of its names fails if it no longer loads.
        doubt = UNCERTAIN if edge.aliases else 0
        walk.push(reached.further(1 + doubt))
        for alias in set(edge.aliases) - {"", "*"}:
            walk.push(reached.but(name=alias))
    if any("*" in edge.aliases for edge in edges):  # What `*` takes is known name by name.
        for name in _top_level_names(walk, changed.path):
            walk.push(changed.but(name=name))


def _top_level_names(walk: Walk, path: str) -> list[str]:
    """List the names that a file defines or imports, which `import *` may take from it."""
    names = {symbol.name for symbol in walk.usage(path).symbols}
    for edge in walk.index.imports(path):
        names.update(edge.aliases)
    return [name for name in names if "." not in name and name != "*"]


def _follow_named_import(walk: Walk, changed: ChangedName, edge: Edge) -> None:
    """Follow `from module import name as alias`, if that is the changed name or holds it."""
    parts = changed.name.split(".")
    for name, alias in zip(edge.names, edge.aliases, strict=False):
        last = name.rpartition(".")[2]
        holds_change = last in parts or name.startswith(f"{changed.name}.")
        if holds_change or last == changed.member:
            member = changed.member if holds_change else ""
            _reach_import(walk, changed.but(member=member), edge, name, alias)
        elif _is_file_class(walk, edge.target, name):
            _follow_module_import(walk, changed, replace(edge, names=(), aliases=(alias,)))


def _reach_import(walk: Walk, changed: ChangedName, edge: Edge, name: str, alias: str) -> None:
    """Go on in the file that imports the changed `name`, under the `alias` that it has there."""
    step = f"{edge.source}:{edge.line} {edge.verb} {edge.target}::{name}"
    reached = changed.but(path=edge.source, name=alias, imported=True, chain=(*changed.chain, step))
    if alias == "*":  # All the members of a class are taken, each by its own name.
        reached = reached.but(name=reached.member, member="")
    # The import line counts as a use, unless only a part of what it takes has changed.
    is_partly_changed = reached.attribute or (alias == "*" and reached.name)
    if not is_partly_changed:
        walk.record(reached, span=(edge.line, edge.line))
    walk.push(reached)


def _is_file_class(walk: Walk, path: str, name: str) -> bool:
    """Tell whether a name stands for a whole file, as `MoneyKt` does for `Money.kt` in Java."""
    language = language_of(path)
    if not language or not language.has_file_class:
        return False
    return "." not in name and name not in walk.usage(path).kinds


def _follow_module_import(walk: Walk, changed: ChangedName, edge: Edge) -> None:
    """Follow an import of the whole module: under an alias, with `*`, or for its effects."""
    parts = changed.name.split(".")
    reached = changed.but(path=edge.source, imported=True, chain=(*changed.chain, str(edge)))
    for alias in edge.aliases or ("",):
        if alias in ("", "*"):
            if changed.imported and walk.usage(changed.path).withholds(changed.name):
                continue
            walk.push(reached.but(name=parts[-1]))
            if not alias and not changed.imported:  # It is loaded for its effects.
                walk.record_uncertain(changed, edge.source, reached.chain)
        elif _may_reach_through(walk, changed, edge.source, alias):
            member = changed.member or changed.attribute
            walk.push(reached.but(name=alias, attribute=parts[0], member=member))


def _may_reach_through(walk: Walk, changed: ChangedName, path: str, module: str) -> bool:
    """Tell whether a file may reach a changed name through a module that it imports.

    Few files reach a name through a module that itself only imports it, so only then is the
    file's text checked.
    """
    if not changed.imported or changed.name == "default":
        return True
    return _may_use(walk, path, module, changed.name.partition(".")[0])


def _may_use(walk: Walk, path: str, module: str, name: str) -> bool:
    """Tell, without parsing it, whether a file may use `module.name` or re-export the module."""
    spellings = (f"{module}.{name}", f"{module}::{name}", f"{module}::{{", f"}} = {module}")
    if module == name:
        return True
    has_name = not walk.index.is_test_without(path, name) and walk.usage(path).may_name(name)
    if has_name and walk.usage(path).may_name(*spellings):
        return True
    return any(module in edge.names or "*" in edge.aliases for edge in walk.importers(path))
