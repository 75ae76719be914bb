"""Choose a new card's id, so that it inherits nothing from another task."""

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
USUAL_TRUNKS = ("main", "master", "trunk")
SUFFIX_LETTERS = "bcdfghjkmnpqrstvwxz"  # Without vowels, they spell no word.


def usual_prefix(names: Iterable[str]) -> str:
    """Return the prefix that most of these ids and file names have."""
    prefixes = Counter(found[1] for name in names if (found := NUMBERED.match(name)))
    return prefixes.most_common(1)[0][0] if prefixes else "SAT"


def next_id(tree: Tree, prefix: str, known: Iterable[str]) -> str:
    """Return an id past every number that `known` or the repository has seen with this prefix.

    On a side branch of a repository with a remote, it also ends in three random letters: someone
    else may be taking the same number at this moment, in a clone that git cannot see from here.
    """
    numbered = re.compile(rf"(?i)(?<![\w-]){re.escape(prefix)}-(\d{{1,9}})(?!\d)")
    names = "\n".join([*known, *_in_work_trees(tree), *_in_history(tree.git)])
    id = f"{prefix}-{max(map(int, numbered.findall(names)), default=0) + 1}"
    if _is_shared_side_branch(tree.git):
        return f"{id}-{''.join(secrets.choice(SUFFIX_LETTERS) for _ in range(3))}"
    return id


def _in_work_trees(tree: Tree) -> Iterator[str]:
    """Yield the file names of cards and outcomes, here and in each linked worktree."""
    listed = _lines(tree.git.run("worktree", "list", "--porcelain"))
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    for root in (tree.root, *(Path(top, tree.git.prefix) for top in tops)):
        for folder in (CARDS, OUTCOMES):
            for _, _, names in os.walk(root / folder):
                yield from names


def _in_history(git: Git) -> Iterator[str]:
    """Yield the cards that any branch, fetched branch or stash holds, or has held."""
    commits = ("--all", "--reflog", "--full-history", "--no-renames", "--format=")
    yield from _lines(git.run("log", *commits, "--name-only", "--", CARDS, OUTCOMES))
    with suppress(GitError):  # A partial clone has the names of old files, and not their text.
        patches = git.run("log", *commits, "--patch", "--unified=0", "--", CARDS, LINKS)
        yield from ID_LINE.findall(os.fsdecode(patches or b""))


def _is_shared_side_branch(git: Git) -> bool:
    if not _lines(git.run("remote")):
        return False
    heads = _lines(git.run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"))
    branch = _lines(git.run("symbolic-ref", "-q", "--short", "HEAD"))
    return set(branch).isdisjoint(heads or USUAL_TRUNKS)


def _lines(output: bytes | None) -> Sequence[str]:
    return [line for line in os.fsdecode(output or b"").split("\n") if line]
