"""Decide which files a run covers: those whose changes make its result stale.

Coverage is a list of names. One that ends in a slash is a folder, and `EVERYTHING`, `INPUTS` and
`OUTSIDE_PROJECT` are special folders. It starts from the task's files and the paths in the command,
and grows along imports. Where nothing can be ruled out, it is the whole work tree.
"""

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
from satchel.store.cache import UNSETTLED, code_stamp, joint_stamp

if TYPE_CHECKING:
    from satchel.graph.project import Project

WORD_BREAK = r"""[\s=;&|()<>,"']+"""
MOST_WORDS = 20_000  # Of a command, that are tried as paths.
LONGEST_PATH = 1000  # Characters. A longer word is not tried.
# In `make test` or `npm run build`, the word is a verb even where a folder has that name.
TAKE_SUBCOMMANDS = frozenset(
    {"make", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mvn", "mvnw", "gradle"}
    | {"gradlew", "dotnet", "just", "rake", "mix", "swift", "manage.py", "run", "-e", "-s"}
)


def files_of_task(project: Project, task: Task | None, changed: Iterable[str] = ()) -> list[str]:
    """Return a task's files: the `changed` ones, and those that its card or links name.

    A linked folder stays a folder, and a linked file counts even if it does not exist yet, so that
    files which are added later are covered too.
    """
    names = set(changed)
    scope = scope_of(project, task) if task else ()
    for linked in scope:
        if linked.role != "file" or not is_inside(linked.path):
            continue
        is_unwritten = linked.left_out == Cause.MISSING and not is_glob(linked.path)
        if linked.group.endswith("/") and linked.path in project.tree.known:
            names.add(linked.group)
        elif is_unwritten or project.tree.lists(linked.path):
            names.add(linked.path)
    return work_tree(project).without_trackers(sorted(names))


def coverage(project: Project, task_files: Sequence[str], argv: Sequence[str] = ()) -> list[str]:
    """Return the default coverage of a command that is run for a task.

    That is `task_files`, the paths that the command names, and all that those import or may read.
    It is everything if there are no such files, or if one of them has a dynamic import.
    """
    worktree = work_tree(project)
    named = worktree.without_trackers(_paths_in_command(project, argv[1:]))
    # A script or a settings file can run anything, as in `sh test.sh`, so alone it narrows nothing.
    narrowing = [path for path in named if path.endswith("/") or not is_input(path)]
    if EVERYTHING in named or not worktree.has_any([*task_files, *narrowing]):
        return [EVERYTHING, *_ignored_inputs(project)]

    covers = {*task_files, *named, *_paths_in_command(project, argv[:1])}
    files = covered(list(covers), worktree.paths)
    if _has_dynamic_import(project, files):
        return [EVERYTHING, *_ignored_inputs(project)]
    tests: set[str] = set()
    if argv and not narrowing:
        tests = _tests_of(project, files)
    needed = _needed_by(project, {*files, *_loaded_with(project, tests)})
    covers |= tests | needed.difference(files)
    if worktree.outside:  # Imports are not followed out of the project.
        covers.add(OUTSIDE_PROJECT)
    return sorted({*covers, INPUTS, *_repositories(project), *_ignored_inputs(project)})


def explicit_coverage(project: Project, refs: Iterable[str]) -> list[str]:
    """Return the files and folders that the refs of `--covers` name, without what they import."""
    names = set()
    for ref in refs:
        for target in resolve(project, ref):
            if target.task:
                names.update(files_of_task(project, target.task))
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
    new, step = paths, 0
    while new:
        new = project.index.dependencies(new) - reached
        reached |= new
        names = _file_names_in(project, new, f"file-names-{step}")
        new = (_loaded_with(project, new) | _files_named(project, names)) - reached
        step += 1
    return reached


def _has_dynamic_import(project: Project, paths: Sequence[str]) -> bool:
    """Tell whether one of `paths` has a dynamic import, which may load any file."""
    dynamic = {spot.path for spot in project.index.blind_spots() if spot.kind == "dynamic"}
    return not dynamic.isdisjoint(paths)


def _loaded_with(project: Project, paths: Collection[str]) -> set[str]:
    """Return the files that load with `paths` without being imported."""
    return (_python_setup_files(paths) & project.tree.known) | _go_package_files(project, paths)


def _python_setup_files(paths: Collection[str]) -> set[str]:
    """Return the path of each `__init__.py` and `conftest.py` that could load with `paths`.

    They need not exist. A `conftest.py` counts only above a test.
    """
    setup_files: set[str] = set()
    for path in paths:
        if not path.endswith(".py"):
            continue
        folders = list(folders_above(path))
        setup_files.update(f"{folder}/__init__.py" for folder in folders)
        if is_test_file(path):
            setup_files.update(posixpath.join(folder, "conftest.py") for folder in ("", *folders))
    return setup_files


def _go_package_files(project: Project, paths: Collection[str]) -> set[str]:
    """Return the Go files, tests aside, that share a folder with a Go file among `paths`."""
    packages = {posixpath.dirname(path) for path in paths if path.endswith(".go")}
    if not packages:
        return set()
    code = (path for path in project.tree.paths if path.endswith(".go") and not is_test_file(path))
    return {path for path in code if posixpath.dirname(path) in packages}


def _tests_of(project: Project, paths: Sequence[str]) -> set[str]:
    """Return the tests that import `paths`, which a bare `pytest` finds by itself."""
    importers = {edge.source for path in paths for edge in project.index.importers(path)}
    return set(filter(is_test_file, importers))


def _file_names_in(project: Project, paths: Collection[str], cache_name: str) -> set[str]:
    """Return the `file_names` of some source files, reading only those that have changed.

    A cache keeps only the files that it was last asked about, so each caller names its own.
    """
    tree, version = project.tree, code_stamp("evidence")
    stamps = {path: joint_stamp([tree.stamp(path), version]) for path in filter(is_parsed, paths)}
    # Whether a link may be read depends on its target's name, which no stamp shows.
    stamps |= {path: UNSETTLED for path in stamps if os.path.islink(f"{tree.root}/{path}")}
    by_path = tree.cache.get_or_compute_many(
        cache_name, stamps, set[str], lambda path: file_names(tree.read_or_empty(path))
    )
    return set().union(*by_path.values())


def _files_named(project: Project, names: set[str]) -> set[str]:
    """Return the documents and scripts that match `names`, the globs made from strings in code.

    The code may read or run them. A name that is put together, as in `f"prompts/{name}.md"`, stands
    for every file that it could be. Inputs are left out, since they are covered in any case.
    """
    if not names:
        return set()
    is_named = matcher(*sorted(names))
    # Comparing the end of each path first is far quicker than matching every glob against it.
    endings = tuple({name.rpartition("*")[2].removeprefix("/") for name in names})
    likely = [path for path in work_tree(project).paths if path.endswith(endings)]
    return {path for path in likely if not is_input(path) and is_named(path)}


def _repositories(project: Project) -> list[str]:
    """Return the submodules and nested repositories, whose names may be anything."""
    nested = [folder.rstrip("/") for folder in project.tree.git.nested()]
    return [*project.tree.submodules(), *nested]


def _ignored_inputs(project: Project) -> list[str]:
    """Return the git-ignored settings and lock files in the root and in the current folder."""
    ignored = set()
    for folder in {project.root, project.here}:
        with suppress(OSError):
            for name in filter(LOCAL_INPUT.fullmatch, os.listdir(folder)):
                path = relative(str(folder / name), project.root)
                if path and project.tree.is_file(path) and not project.tree.lists(path):
                    ignored.add(path)
    return sorted(ignored)


def _paths_in_command(project: Project, argv: Sequence[str]) -> Iterator[str]:
    """Yield the files and folders that a command names, including inside a `sh -c` script."""
    for previous, word in pairwise(["", *_words_in(argv)]):
        is_subcommand = word.isalpha() and os.path.basename(previous) in TAKE_SUBCOMMANDS
        if is_subcommand:
            continue
        for spelling in _spellings(word):
            if paths := _paths_at(project, spelling):
                yield from paths
                break


def _words_in(argv: Sequence[str]) -> list[str]:
    """List each argument followed by the words in it, with no word twice in a row."""
    words = []
    for argument in argv:
        words += [argument, *re.split(WORD_BREAK, argument)]
    return [word for word, _ in groupby(filter(None, words))][:MOST_WORDS]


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
    if "*" in path and "/" in path:
        return list(filter(matcher(path), project.tree.paths))
    return []


def _spellings(word: str) -> Iterator[str]:
    """Yield the paths that a word may stand for, the most literal first.

    `tests/a.py::test` may mean `tests/a.py`, `./pkg/...` may mean `./pkg`, and the dotted name
    `tests.a.Case` may mean `tests/a.py`.
    """
    if len(word) > LONGEST_PATH or not is_plain(word):
        return
    yield word
    if path := re.split(r"::|:\d|/\.\.\.$", word)[0]:
        yield path
    if re.fullmatch(r"\w+(?:\.\w+){0,9}", word):
        parts = word.split(".")
        for end in range(len(parts), 0, -1):
            yield "/".join(parts[:end]) + ".py"
        yield "/".join(parts)
