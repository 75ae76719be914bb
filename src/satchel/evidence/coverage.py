"""Coverage: the files whose changes make a result stale."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from satchel.evidence.inputs import LOCAL_INPUT, file_names, is_input
from satchel.evidence.ledger import covered
from satchel.evidence.worktree import work_tree
from satchel.graph.refs import resolve
from satchel.graph.scope import scope_of
from satchel.index.kinds import is_parsed, is_test_file
from satchel.records.errors import Cause, SatchelError
from satchel.records.evidence import EVERYTHING, INPUTS, OUTSIDE_PROJECT
from satchel.records.tasks import Task
from satchel.records.text import is_plain
from satchel.sources.globs import is_glob, matcher
from satchel.sources.paths import folders_above, is_inside, relative

if TYPE_CHECKING:
    from satchel.graph.project import Project

WORD_BREAK = r"""[\s=;&|()<>,"']+"""
MOST_WORDS = 20_000
# In `make test` or `npm run build`, the word is a verb even where a folder has that name.
TAKE_SUBCOMMANDS = frozenset(
    {"make", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mvn", "mvnw", "gradle"}
    | {"gradlew", "dotnet", "just", "rake", "mix", "swift", "manage.py", "run", "-e", "-s"}
)


def own_files(project: Project, task: Task | None, changed: Iterable[str] = ()) -> list[str]:
    """Return the `changed` files and a task's scope, including files that do not exist yet."""
    names = set(changed)
    scope = scope_of(project, task) if task else ()
    for each in scope:
        if each.role != "file" or not is_inside(each.path):
            continue
        unwritten = each.left_out == Cause.MISSING and not is_glob(each.path)
        if each.group.endswith("/") and each.path in project.tree.known:
            names.add(each.group)
        elif unwritten or project.tree.lists(each.path):
            names.add(each.path)
    return work_tree(project).without_trackers(sorted(names))


def coverage(project: Project, own: Sequence[str], argv: Sequence[str] = ()) -> list[str]:
    """Return `own`, the paths that a command names, and all that those import or may read.

    Where that is nothing, return everything.
    """
    worktree = work_tree(project)
    named = worktree.without_trackers(_paths_in_command(project, argv[1:]))
    # A script or a settings file can run anything, as in `sh test.sh`, so alone it narrows nothing.
    narrowing = [path for path in named if path.endswith("/") or not is_input(path)]
    if EVERYTHING in named or not worktree.has_any([*own, *narrowing]):
        return [EVERYTHING, *_ignored_inputs(project)]
    covers = {*own, *named, *_paths_in_command(project, argv[:1])}
    files = covered(list(covers), worktree.paths)
    if _imports_by_computed_name(project, files):
        return [EVERYTHING, *_ignored_inputs(project)]
    tests = _tests_of(project, files) if argv and not narrowing else set()
    covers |= tests | _needed_by(project, {*files, *_packages_of(project, tests)}).difference(files)
    if worktree.outside:  # Imports are not followed out of the project.
        covers.add(OUTSIDE_PROJECT)
    return sorted({*covers, INPUTS, *_repositories(project), *_ignored_inputs(project)})


def explicit_coverage(project: Project, refs: Iterable[str]) -> list[str]:
    """Return exactly what `--covers` names."""
    names = set()
    for ref in refs:
        for target in resolve(project, ref):
            if target.task:
                names.update(own_files(project, target.task))
            elif target.path and is_inside(target.path):
                folder = EVERYTHING if target.group == "." else target.group
                names.add(folder if folder.endswith("/") else target.path)
    if not names:
        raise SatchelError(
            "--covers names no file of this project.", remedy="Name files, folders or globs in it."
        )
    return sorted(names)


def _needed_by(project: Project, paths: set[str]) -> set[str]:
    """Return `paths` with all that they import, load or name, at any distance."""
    reached: set[str] = set()
    new = paths
    while new:
        new = project.index.dependencies(new) - reached
        reached |= new
        new = (_packages_of(project, new) | _files_named_in(project, new)) - reached
    return reached


def _imports_by_computed_name(project: Project, paths: Sequence[str]) -> bool:
    """Tell whether one of `paths` has a dynamic import, which may load any file."""
    dynamic = {spot.path for spot in project.index.blind_spots() if spot.kind == "dynamic"}
    return not dynamic.isdisjoint(paths)


def _packages_of(project: Project, paths: Collection[str]) -> set[str]:
    """Return the files that load with `paths` without being imported."""
    return (_python_setup_files(paths) & project.tree.known) | _go_package_files(project, paths)


def _python_setup_files(paths: Collection[str]) -> set[str]:
    """Name each `__init__.py` above the paths, and each `conftest.py` above the tests."""
    found: set[str] = set()
    for path in paths:
        if path.endswith(".py"):
            folders = list(folders_above(path))
            found.update(f"{folder}/__init__.py" for folder in folders)
            if is_test_file(path):
                found.update(posixpath.join(folder, "conftest.py") for folder in ("", *folders))
    return found


def _go_package_files(project: Project, paths: Collection[str]) -> set[str]:
    """Return the Go code that is compiled with the paths: all of their folders' but the tests."""
    packages = {posixpath.dirname(path) for path in paths if path.endswith(".go")}
    if not packages:
        return set()
    code = (path for path in project.tree.paths if path.endswith(".go") and not is_test_file(path))
    return {path for path in code if posixpath.dirname(path) in packages}


def _tests_of(project: Project, paths: Sequence[str]) -> set[str]:
    """Return the tests that import `paths`, which a bare `pytest` finds by itself."""
    importers = {edge.source for path in paths for edge in project.index.importers(path)}
    return set(filter(is_test_file, importers))


def _files_named_in(project: Project, paths: Collection[str]) -> set[str]:
    """Return the documents that code may read and the scripts that it may run, by its strings.

    A name that is put together, as in `f"prompts/{name}.md"`, stands for all that it could be.
    """
    names: set[str] = set()
    for path in filter(is_parsed, paths):
        names |= file_names(project.tree.read_or_empty(path))
    if not names:
        return set()
    is_named = matcher(*sorted(names))
    endings = tuple({name.rpartition("*")[2].removeprefix("/") for name in names})
    likely = [path for path in work_tree(project).paths if path.endswith(endings)]
    return {path for path in likely if not is_input(path) and is_named(path)}


def _repositories(project: Project) -> list[str]:
    """Return the submodules and nested repositories, whose names may be anything."""
    nested = [folder.rstrip("/") for folder in project.tree.git.nested()]
    return [*project.tree.submodules(), *nested]


def _ignored_inputs(project: Project) -> list[str]:
    """Return the local settings and ignored lock files in the root and the current folder."""
    found = set()
    for folder in {project.root, project.here}:
        with suppress(OSError):
            for name in filter(LOCAL_INPUT.fullmatch, os.listdir(folder)):
                path = relative(str(folder / name), project.root)
                if path and project.tree.is_file(path) and not project.tree.lists(path):
                    found.add(path)
    return sorted(found)


def _paths_in_command(project: Project, argv: Sequence[str]) -> Iterator[str]:
    """Yield the files and folders that a command names, including inside a `sh -c` script."""
    words = (word for each in argv for word in (each, *re.split(WORD_BREAK, each)) if word)
    distinct = [word for word, _ in groupby(words)][:MOST_WORDS]
    for before, word in pairwise(["", *distinct]):
        if not (word.isalpha() and os.path.basename(before) in TAKE_SUBCOMMANDS):
            meanings = (_paths_at(project, spelling) for spelling in _spellings(word))
            yield from next(filter(None, meanings), ())


def _paths_at(project: Project, spelling: str) -> list[str]:
    """Return the file, the folder or the glob's matches that a path typed by the user means."""
    full = os.path.normpath(os.path.join(project.here, spelling))
    path = relative(full, project.root)
    if path is None:
        return []
    if path in project.tree.known:
        return [path]
    if os.path.isdir(full):
        return [f"{path}/" if path else EVERYTHING]
    return list(filter(matcher(path), project.tree.paths)) if "*" in path and "/" in path else []


def _spellings(word: str) -> Iterator[str]:
    """Yield the paths that a word may mean: `tests/a.py::test`, `./pkg/...` or `tests.a.Case`."""
    if len(word) > 1000 or not is_plain(word):
        return
    yield word
    if path := re.split(r"::|:\d|/\.\.\.$", word)[0]:
        yield path
    if re.fullmatch(r"\w+(?:\.\w+){0,9}", word):
        parts = word.split(".")
        for end in range(len(parts), 0, -1):
            yield "/".join(parts[:end]) + ".py"
        yield "/".join(parts)
