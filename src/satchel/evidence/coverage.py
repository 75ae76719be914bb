"""Which files a result speaks for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.evidence.ledger import covered
from satchel.evidence.worktree import work_tree
from satchel.graph.refs import resolve
from satchel.graph.scope import scope_of
from satchel.records.errors import SatchelError
from satchel.records.evidence import EVERYTHING
from satchel.records.tasks import Task
from satchel.records.text import is_plain
from satchel.sources.globs import is_glob, matcher

if TYPE_CHECKING:
    from satchel.graph.project import Project

# In `make test` or `npm run build`, the word is a verb even where a folder has that name.
VERB_TAKERS = frozenset(
    {"make", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mvn", "mvnw", "gradle"}
    | {"gradlew", "dotnet", "just", "rake", "mix", "swift", "manage.py", "run", "-e", "-s"}
)


def own_files(project: Project, task: Task | None, changed: Iterable[str] = ()) -> list[str]:
    """Return a task's scope, files yet to be written too, with those changed for it."""
    names = set(changed)
    for each in scope_of(project, task) if task else ():
        if each.role != "file" or not is_inside(each.path):
            continue
        unwritten = each.left_out == "no such file" and not is_glob(each.path)
        if each.group.endswith("/") and each.path in project.tree.known:
            names.add(each.group)
        elif unwritten or project.tree.lists(each.path):
            names.add(each.path)
    return work_tree(project).without_trackers(sorted(names))


def coverage(project: Project, own: Sequence[str], argv: Sequence[str] = ()) -> list[str]:
    """Return `own`, the paths that a command names and all that they import; else everything."""
    look = work_tree(project)
    named = look.without_trackers(_named(project, argv[1:]))
    # A script such as ./gradlew can run anything, so alone it narrows nothing.
    if EVERYTHING in named or not look.under([*own, *named]):
        return [EVERYTHING]
    covers = {*own, *named, *_named(project, argv[:1])}
    waiting = covered(list(covers), look.paths)
    inside = set(waiting)
    reached = set(inside)
    while waiting:
        targets = {edge.target for edge in project.index.imports(waiting.pop())} - reached
        reached |= targets
        waiting += targets
    return sorted(covers | (reached - inside))


def chosen(project: Project, refs: Iterable[str]) -> list[str]:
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


def is_inside(path: str) -> bool:
    return bool(path) and not os.path.isabs(path) and ".." not in re.split(r"[/\\]", path)


def _named(project: Project, argv: Sequence[str]) -> Iterator[str]:
    words = [word for each in argv for word in (each, *re.split(r"""[\s=;&|()<>,"']+""", each))]
    words = [word for at, word in enumerate(words) if word and (not at or word != words[at - 1])]
    for before, word in list(zip(["", *words], words, strict=False))[:20_000]:
        if word.isalpha() and os.path.basename(before) in VERB_TAKERS:
            continue
        for spelling in _spellings(word):
            full = os.path.normpath(os.path.join(project.here, spelling))
            path = os.path.relpath(full, project.root) if full.startswith(str(project.root)) else ""
            path = path.replace(os.sep, "/")
            if not is_inside(path):
                continue
            if path in project.tree.known:
                yield path
            elif os.path.isdir(full):
                yield f"{path}/"
            elif "*" in path and "/" in path:
                yield from filter(matcher(path), project.tree.paths)
            else:
                continue
            break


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
