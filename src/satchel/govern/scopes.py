"""Turn the refs that a person types into a set of paths that may be written."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.govern.paths import compile_patterns, resolve_links
from satchel.records.errors import SatchelError
from satchel.records.govern import PathSet
from satchel.sources.globs import is_glob, is_valid
from satchel.sources.paths import relative

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.records.tasks import Task

ANY_RELATIVE_PATH = r"(?!/|\w:)"


def resolve_scope(project: Project, refs: Sequence[str], *, outside_too: bool = False) -> PathSet:
    """Return the paths that some refs name: files, folders, globs, symbols or tasks.

    A path need not exist yet. One outside the project is an error, unless `outside_too`.
    """
    names: list[str] = []
    for ref in refs:
        names += _names(project, ref.strip(), outside_too)
    rules = [rule for name in names for rule in _rules(project, name)]
    return PathSet(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(rules)))


def _rules(project: Project, name: str) -> list[tuple[str, bool]]:
    """Return the rules of a `PathSet` that take in a path or a glob."""
    if name == ".":
        return [(ANY_RELATIVE_PATH, True)]
    if is_glob(name) and not os.path.lexists(project.root / name):
        # It may also be the plain name of a file to come, such as pages/[id].tsx.
        return [*compile_patterns([name]).rules, (f"{re.escape(name)}$", True)]
    return [(rf"{re.escape(name)}(?:[/\\]|$)", True)]


def _names(project: Project, ref: str, outside_too: bool) -> list[str]:
    """Return the paths or globs that one ref stands for."""
    from satchel.graph.refs import WITHIN, resolve, task_named

    if not ref or not ref.isprintable() or (is_glob(ref) and not is_valid(ref)):
        raise SatchelError(f"{ref!r} is not a path.", remedy="Name a file, a folder or a glob.")
    if task := task_named(project, ref):
        return _files_of_task(project, task)
    spellings = _spellings(project, ref)
    existing = next(filter(os.path.lexists, spellings), None)
    if not existing and WITHIN.fullmatch(ref):  # A symbol or lines, which stand for their file.
        return [target.path for target in resolve(project, ref) if target.path]
    full = resolve_links(str(existing or spellings[0]))
    name = relative(full, project.root)
    if name is not None:
        return [name or "."]
    if outside_too:
        return [full]
    raise SatchelError(
        f"{ref} is outside the project.",
        remedy="Name a path inside it, or grant that one with `satchel authorize write`.",
    )


def _files_of_task(project: Project, task: Task) -> list[str]:
    from satchel.graph.scope import scope_of

    scope = scope_of(project, task)
    files = [linked.group or linked.path for linked in scope if linked.role == "file"]
    if not files:
        raise SatchelError(f"{task.id} names no files.", remedy="Name paths instead.")
    return [name.rstrip("/") for name in files]


def _spellings(project: Project, ref: str) -> list[Path]:
    """Return where a typed path may lead: from the current folder, or else from the root."""
    typed = os.path.expanduser(ref.replace("\\", "/"))
    paths = [project.here / typed, project.root / typed, project.root / typed.lstrip("/")]
    return [Path(project.tree.stored(path.as_posix())) for path in paths]


def missing_paths(project: Project, scope: PathSet) -> list[str]:
    """List the plain paths of a scope that do not exist, which may be typing errors."""
    return [
        name
        for name in scope.names
        if not is_glob(name) and not os.path.lexists(project.root / name)
    ]
