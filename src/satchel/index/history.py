"""Read the repository's recent commits, and find those that belong to a task or resemble it.

Each commit's message, files and search terms are cached, so only new commits are read from git.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from math import log

from msgspec import Struct

from satchel.records.tasks import Task
from satchel.sources.files import Tree
from satchel.sources.git.patch import FORM, parse_patch
from satchel.store.cache import code_stamp, stamp

MOST_COMMITS = 5_000  # Older ones are not read.
MESSAGE_LENGTH = 2_000  # Characters of a message that are kept.
SEARCHED_LENGTH = 500  # Characters of a message that its search terms are taken from.
LENGTH_PADDING = 80  # Added to the length of a commit's terms, so that a terse one gains little.
MOST_COMPARED = 3_000  # Commits that a task is compared with.
LARGE_COMMIT = 40  # A commit to more files than this says nothing about any one of them.
# The start of a line, with an optional word such as "Closes" or "Part of".
CLOSING_WORD = (
    r"^\W*(?:(?:clos|fix|resolv|implement|complet|finish|ref|task|issue|bead|part of)\w*\W+)?"
)


class Commit(Struct, frozen=True, array_like=True, gc=False):
    """A commit that is not a merge. Its files are relative to the project."""

    id: str
    time: int
    message: str  # Not yet redacted.
    files: tuple[str, ...]
    terms: str  # The distinct search terms of the message, with spaces between them.

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class CommitHunk(Struct, frozen=True):
    """The lines of one hunk, as a commit left them.

    Line numbers go stale, so only the text is kept. It is stripped, so that it can still be found
    after it has been indented.
    """

    commit: str
    path: str
    lines: tuple[str, ...]


class CommitHistory:
    """The newest commits that HEAD reaches, other than merges. Without git there are none."""

    def __init__(self, tree: Tree, window: int | None = None) -> None:
        """Start asking git for HEAD, in the background.

        `window` limits how many commits are read. A smaller one is quicker, and has a cache of its
        own.
        """
        self._tree, self._window = tree, window or MOST_COMMITS
        self._head = tree.git.begin("rev-parse", "HEAD", "--git-path", "shallow")

    @cached_property
    def commits(self) -> list[Commit]:
        """The commits, newest first.

        Whenever HEAD moves, git lists their ids again, so those that a rebase dropped disappear.
        """
        cache = self._tree.cache
        answer = self._head(b"")
        if not answer:
            return []
        head, shallow = os.fsdecode(answer).splitlines()
        # Deepening a shallow clone changes what its oldest commit seems to have touched.
        version = f"{code_stamp('index')} {stamp(self._tree.root / shallow)}"
        name = "history" if self._window == MOST_COMMITS else f"history-{self._window}"

        known: dict[str, Commit] = {}
        if saved := cache.load(name, tuple[str, str, list[Commit]]):
            saved_version, saved_head, saved_commits = saved
            if saved_version == version:
                if saved_head == head:
                    return saved_commits
                known = {commit.id: commit for commit in saved_commits}

        commits = self._reached_from(head, known)
        if commits:
            cache.save(name, (version, head, commits))
        return commits

    def _reached_from(self, head: str, known: dict[str, Commit]) -> list[Commit]:
        """List the newest commits up to `head`. Only those that are not `known` are read."""
        limit = f"--max-count={self._window}"
        listed = self._tree.git.run("rev-list", "--no-merges", limit, head, "--")
        ids = (listed or b"").decode().split()
        by_id = known | self._read([sha for sha in ids if sha not in known])
        return [by_id[sha] for sha in ids if sha in by_id]

    def commits_of(self, task: Task) -> list[Commit]:
        """Return the commits whose messages say that they are work on a task, newest first.

        The id must stand in the subject, or open a line of the body (after a word such as
        "Closes", if any). A mention in the middle of a sentence does not count.
        """
        names = [name.lower() for name in (task.id, *task.aliases) if name]
        any_name = "|".join(map(_id_pattern, names))
        named = rf"(?<![\w.-])(?:{any_name})(?!\w|\.\d)"
        claim = re.compile(rf"\A.*{named}|{CLOSING_WORD}(?:[\w.#-]+, ?)*{named}", re.MULTILINE)
        return [
            commit
            for commit, message in zip(self.commits, self._lowered, strict=True)
            if any(name in message for name in names) and claim.search(message)
        ]

    def hunks(
        self, commits: Sequence[Commit], paths: Iterable[str], context: int
    ) -> list[CommitHunk]:
        """Return what some commits wrote in some files, with lines of context around it."""
        wanted = set(paths).intersection(path for commit in commits for path in commit.files)
        ids = [commit.id for commit in commits if wanted.intersection(commit.files)]
        if not ids:
            return []
        options = (f"-U{context}", "--root", "--text", "--format=%x00%x00%H", *FORM)
        output = self._tree.git.run("show", *options, *ids, "--", *sorted(wanted)) or b""
        patches = output.decode(errors="replace").split("\0\0")[1:]
        return [hunk for patch in patches for hunk in _hunks_in(patch, wanted)]

    @cached_property
    def focused(self) -> list[Commit]:
        """The commits small enough to say something about their files, newest first."""
        return [commit for commit in self.commits if 0 < len(commit.files) <= LARGE_COMMIT]

    def similar(self, wanted: Mapping[str, float], count: int) -> list[tuple[float, Commit]]:
        """Return the score and commit of the `count` messages that best match some terms.

        `wanted` gives each term a weight. A term counts for more if few commits have it, and a
        long message counts for less.
        """
        commits = self.focused[:MOST_COMPARED]
        matches = []
        for commit in commits:
            if shared := [term for term in commit.terms.split() if term in wanted]:
                matches.append((commit, shared))
        uses = Counter(term for _, shared in matches for term in shared)
        weight = {term: wanted[term] * log(1 + len(commits) / n) for term, n in uses.items()}
        scored = []
        for commit, shared in matches:
            total = sum(map(weight.__getitem__, shared))
            scored.append((total / (LENGTH_PADDING + len(commit.terms)) ** 0.5, commit))
        return sorted(scored, key=lambda pair: -pair[0])[:count]

    @cached_property
    def _lowered(self) -> list[str]:
        return [commit.message.lower() for commit in self.commits]

    def _read(self, ids: list[str]) -> dict[str, Commit]:
        """Ask git for the messages and files of some commits, and return the commits by id."""
        if not ids:
            return {}
        from satchel.index.terms import terms

        output = self._tree.git.run(
            "log",
            *("--stdin", "--no-walk=unsorted", "--root", "--no-renames", "--no-notes"),
            *("--relative", "--name-only", "-z", "--encoding=UTF-8", "--format=%x00%x00%H %ct %B"),
            stdin="\n".join(ids).encode(),
        )
        commits = {}
        for record in re.split("\0{2,}(?=[0-9a-f]{40})", (output or b"").decode(errors="replace")):
            head, _, listing = record.partition("\0")
            if head:
                sha, time, message = head.split(" ", 2)
                files = tuple(filter(None, listing.removeprefix("\n").split("\0")))
                message = message.strip()[:MESSAGE_LENGTH]
                words = " ".join(dict.fromkeys(terms(message[:SEARCHED_LENGTH])))
                commits[sha] = Commit(sha, int(time or 0), message, files, words)
        return commits


def _id_pattern(task_id: str) -> str:
    """Return a pattern for an id. A number could be anything, so it needs `#` or "task" first."""
    if task_id[0].isdigit():
        return rf"(?:task[ -]?#?|#){re.escape(task_id)}"
    return re.escape(task_id)


def _hunks_in(patch: str, paths: Set[str]) -> Iterator[CommitHunk]:
    """Yield the hunks that one commit made in `paths`. The first line of `patch` is its id."""
    rows = patch.split("\n")
    for file in parse_patch(rows):
        if file.path not in paths:
            continue
        for hunk in file.hunks:
            start, end = hunk.rows
            body = rows[start:end]
            kept = (row[1:].strip() for row in body if row.startswith(("+", " ")))
            yield CommitHunk(rows[0], file.path, tuple(kept))
