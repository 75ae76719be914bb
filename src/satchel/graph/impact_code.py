"""Follow a change through the code, from file to file.

An import only gives a changed thing a new name, so it adds no distance, and re-exports need no
rule of their own.
"""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice

from satchel.graph.impact_change import Change
from satchel.graph.impact_uses import find_by_name, find_uses, narrowed
from satchel.graph.impact_walk import DOUBT, Reach, Walk
from satchel.graph.project import Project
from satchel.index.kinds import is_document, is_parsed
from satchel.index.languages import language_of
from satchel.records.code import Edge
from satchel.records.impact import FAR, Hit

MOST_SOUGHT = 20  # Changed files whose names are looked for in the code.


def follow(
    project: Project, changes: Sequence[Change], *, everything: bool
) -> tuple[list[Hit], set[str]]:
    """Return the places in the code that changes reach, and the far files that are only counted."""
    walk = Walk(project, changes)
    for change in changes:
        _start(walk, change)
    unparsed = (x for x in changes if not is_parsed(x.path) and not is_document(x.path))
    for change in islice(unparsed, MOST_SOUGHT):
        _find_by_path(walk, change)
    for reach in walk:
        _expand(walk, reach)
    return walk.finish(everything=everything)


def _start(walk: Walk, change: Change) -> None:
    whole = Reach(1, False, change.path, chain=change.chain, source=change.path)
    if change.names is None:
        walk.push(whole)
    for name in change.names or ():
        walk.push(narrowed(walk, whole, name))
    language = language_of(change.path)
    folder, file = posixpath.split(change.path)
    if not language or not language.enclosing or file not in language.enclosing:
        return
    shares_names = language.enclosing[file]
    for path in walk.index.paths:
        if path.startswith(folder and f"{folder}/") and language_of(path) is language:
            chain = (*change.chain, f"{path} loads after {change.path}")
            for name in change.names or () if shares_names else ():
                walk.push(whole.but(path=path, name=name, imported=True, chain=chain))
            if change.names is None or (shares_names and change.names):
                walk.suspect(whole, path, chain)


def _find_by_path(walk: Walk, change: Change) -> None:
    """No import is known to lead to a template, data or an unparsed language: seek its name."""
    folder, file = posixpath.split(change.path)
    shared = any(x.endswith(f"/{file}") and x != change.path for x in walk.tree.paths)
    tail = posixpath.join(posixpath.basename(folder), file) if shared else file
    written = re.compile(rf"(?<![\w.-]){re.escape(tail)}(?![\w-]|\.\w)")
    for path in walk.index.may_use(file.lstrip(".").partition(".")[0]):
        if path != change.path and (line := walk.usage(path).first_line_matching(written)):
            chain = (*change.chain, f"{path}:{line} names {tail}")
            there = Reach(1, False, path, chain=chain, source=change.path)
            walk.hit(there, (line, line))
            if symbol := walk.usage(path).symbol_at(line):
                walk.push(narrowed(walk, there.but(distance=2), symbol.name))
            else:
                walk.push(there.but(distance=2 + DOUBT))


def _expand(walk: Walk, reach: Reach) -> None:
    if reach.later:
        find_uses(walk, reach)
    elif not reach.name:
        _cross_whole(walk, reach)
    else:
        if walk.distances.get(reach.path, FAR) <= reach.distance and reach.imported:
            walk.push(reach.but(later=True))
        else:
            find_uses(walk, reach)
        if reach.member and not reach.imported:
            find_by_name(walk, reach)
        for edge in walk.importers(reach.path):
            _cross(walk, reach, edge)


def _cross_whole(walk: Walk, reach: Reach) -> None:
    """All of a file changed, so each importer is reached without being read."""
    edges = walk.importers(reach.path)
    for edge in edges:
        there = reach.but(path=edge.source, imported=True, chain=(*reach.chain, str(edge)))
        walk.hit(there, weight=len(edge.names))
        # Even code that uses none of its names fails if it no longer loads.
        doubt = DOUBT if edge.aliases else 0
        walk.push(there.but(distance=reach.distance + 1 + doubt))
        for alias in set(edge.aliases) - {"", "*"}:
            walk.push(there.but(name=alias))
    if any("*" in edge.aliases for edge in edges):  # What `*` takes is known name by name.
        defined = [each.name for each in walk.usage(reach.path).symbols]
        taken = [alias for edge in walk.index.imports(reach.path) for alias in edge.aliases]
        for name in {*defined, *taken}:
            if "." not in name and name != "*":
                walk.push(reach.but(name=name))


def _cross(walk: Walk, reach: Reach, edge: Edge) -> None:
    """One name changed: find what an importer calls it, if it takes it at all."""
    parts = reach.name.split(".")
    for name, alias in zip(edge.names, edge.aliases, strict=False):
        last = name.rpartition(".")[2]
        holder = last in parts or name.startswith(f"{reach.name}.")
        if holder or last == reach.member:
            step = f"{edge.source}:{edge.line} {edge.verb} {edge.target}::{name}"
            there = reach.but(
                path=edge.source,
                name=alias,
                member=reach.member if holder else "",
                imported=True,
                chain=(*reach.chain, step),
            )
            if alias == "*":  # All the members of a class are taken, each by its own name.
                there = there.but(name=there.member, member="")
            if not there.attribute and not (alias == "*" and there.name):
                walk.hit(there, span=(edge.line, edge.line))
            walk.push(there)
    if edge.names:
        return
    there = reach.but(path=edge.source, imported=True, chain=(*reach.chain, str(edge)))
    for alias in edge.aliases or ("",):
        if alias in ("", "*"):
            if reach.imported and walk.usage(reach.path).withholds(reach.name):
                continue
            walk.push(there.but(name=parts[-1]))
            if not alias and not reach.imported:  # It is loaded for its effects.
                walk.suspect(reach, edge.source, there.chain)
        elif (
            not reach.imported
            or parts == ["default"]
            or _may_take(walk, edge.source, alias, parts[0])
        ):
            member = reach.member or reach.attribute
            walk.push(there.but(name=alias, attribute=parts[0], member=member))


def _may_take(walk: Walk, path: str, module: str, name: str) -> bool:
    """Tell quickly whether a file may use a name of a module, or hand that module on."""
    spellings = (f"{module}.{name}", f"{module}::{name}", f"{module}::{{", f"}} = {module}")
    usage = walk.usage(path)
    if module == name or (usage.may_name(name) and usage.may_name(*spellings)):
        return True
    return any(module in each.names or "*" in each.aliases for each in walk.importers(path))
