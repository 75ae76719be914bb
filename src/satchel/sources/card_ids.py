"""Chooses the id of a new card.

Links, outcomes and evidence are stored under a task's id. A card that reused the id of a deleted
card, or of one on another branch, would inherit them. So the search for used ids covers every
worktree and all of git's history.
"""

import os
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from satchel.records.patterns import lazy_pattern
from satchel.sources.files import Tree
from satchel.sources.git import Git, GitError
from satchel.sources.links import FILE as LINKS

CARDS = ".satchel/tasks"
OUTCOMES = ".satchel/outcomes"
NUMBERED = lazy_pattern(r"([^\W\d_][\w-]*?)-(\d{1,9})(?!\d)")
# The lines of a patch that give an id: a card's `id`, and a task's name in the links.
ID_LINE = lazy_pattern(r"""(?im)^\+(?:["']?id["']? *:.*|\[?tasks\.[^=\n]*)""")
DEFAULT_PREFIX = "SAT"
USUAL_TRUNKS = ("main", "master", "trunk")
SUFFIX_LETTERS = "bcdfghjkmnpqrstvwxz"  # Without vowels, they spell no word.


def usual_prefix(names: Iterable[str]) -> str:
    """Return the commonest prefix of these ids and file names, such as `ENG` for `ENG-12`."""
    prefixes: Counter[str] = Counter()
    for name in names:
        if numbered := NUMBERED.match(name):
            prefixes[numbered[1]] += 1
    if not prefixes:
        return DEFAULT_PREFIX
    [(prefix, _)] = prefixes.most_common(1)
    return prefix


def next_id(tree: Tree, prefix: str, known: Iterable[str]) -> str:
    """Return an id past every number that `known` or the repository has seen with this prefix.

    On a side branch of a repository with a remote, it also ends in three random letters: someone
    else may be taking the same number at this moment, in a clone that git cannot see from here.
    """
    numbered = re.compile(rf"(?i)(?<![\w-]){re.escape(prefix)}-(\d{{1,9}})(?!\d)")
    names = "\n".join([*known, *_in_work_trees(tree), *_in_history(tree.git)])
    highest = max(map(int, numbered.findall(names)), default=0)
    id = f"{prefix}-{highest + 1}"
    if _is_shared_side_branch(tree.git):
        suffix = "".join(secrets.choice(SUFFIX_LETTERS) for _ in range(3))
        return f"{id}-{suffix}"
    return id


def _in_work_trees(tree: Tree) -> Iterator[str]:
    """Yield the file names of cards and outcomes, here and in each linked worktree."""
    roots = [tree.root]
    for line in _lines(tree.git.run("worktree", "list", "--porcelain")):
        if line.startswith("worktree "):
            roots.append(Path(line.removeprefix("worktree "), tree.git.prefix))
    for root in roots:
        for folder in (CARDS, OUTCOMES):
            for _, _, names in os.walk(root / folder):
                yield from names


def _in_history(git: Git) -> Iterator[str]:
    """Yield the file names and lines that give an id in any branch, fetched branch or stash.

    Cards that have since been deleted or renamed count too.
    """
    commits = ("--all", "--reflog", "--full-history", "--no-renames", "--format=")
    yield from _lines(git.run("log", *commits, "--name-only", "--", CARDS, OUTCOMES))
    with suppress(GitError):  # A partial clone has the names of old files, and not their text.
        patches = git.run("log", *commits, "--patch", "--unified=0", "--", CARDS, LINKS)
        yield from ID_LINE.findall(os.fsdecode(patches or b""))


def _is_shared_side_branch(git: Git) -> bool:
    """Tell whether the repository has a remote, and is not on that remote's default branch."""
    if not _lines(git.run("remote")):
        return False
    default_branches = _lines(
        git.run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    )
    branch = _lines(git.run("symbolic-ref", "-q", "--short", "HEAD"))
    return set(branch).isdisjoint(default_branches or USUAL_TRUNKS)


def _lines(output: bytes | None) -> Sequence[str]:
    return [line for line in os.fsdecode(output or b"").split("\n") if line]
