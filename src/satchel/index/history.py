"""Recent commits: which belong to a task, which are like it, and what changes together."""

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

MOST_COMMITS = 5_000  # Commits. Older ones are not read.
MESSAGE_LENGTH = (
    2_000  # Characters of a message that are kept, and the part of it that is searched.
)
SEARCHED_LENGTH = 500
MOST_COMPARED = 3_000  # Commits that a task is compared with.
SWEEP = 40  # A commit to more files than this says nothing about any one of them.
CLOSING_WORD = (
    r"^\W*(?:(?:clos|fix|resolv|implement|complet|finish|ref|task|issue|bead|part of)\w*\W+)?"
)


class Commit(Struct, frozen=True, array_like=True, gc=False):
    """A commit that is not a merge. Its files are relative to the project."""

    id: str
    time: int
    message: str  # Not yet redacted.
    files: tuple[str, ...]
    terms: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class CommitHunk(Struct, frozen=True):
    """One place in a file as a commit left it. Lines are stripped, to be found again by text."""

    commit: str
    path: str
    lines: tuple[str, ...]


class CommitHistory:
    """The newest commits that HEAD holds. Without git there are none."""

    def __init__(self, tree: Tree, window: int | None = None) -> None:
        """A smaller `window` of commits is quicker to read, and is cached apart."""
        self._tree, self._window = tree, window or MOST_COMMITS
        self._head = tree.git.begin("rev-parse", "HEAD", "--git-path", "shallow")

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first. Git lists them anew whenever HEAD moves, so a rebase leaves no trace."""
        git, cache = self._tree.git, self._tree.cache
        found = self._head(b"")
        if not found:
            return []
        head, shallow = os.fsdecode(found).splitlines()
        # Deepening a shallow clone changes what its oldest commit seems to have touched.
        version = f"{code_stamp('index')} {stamp(self._tree.root / shallow)}"
        name = "history" if self._window == MOST_COMMITS else f"history-{self._window}"
        saved = cache.load(name, tuple[str, str, list[Commit]])
        if saved and saved[:2] == (version, head):
            return saved[2]
        known = {each.id: each for each in saved[2]} if saved and saved[0] == version else {}
        listed = (
            git.run("rev-list", "--no-merges", f"--max-count={self._window}", head, "--") or b""
        )
        ids = listed.decode().split()
        known |= self._read([each for each in ids if each not in known])
        commits = [known[each] for each in ids if each in known]
        if commits:
            cache.save(name, (version, head, commits))
        return commits

    def commits_of(self, task: Task) -> list[Commit]:
        """Return the commits that name a task as their own, newest first.

        The id must stand in the subject, or open a line of the body (after a word such as
        "Closes", if any). A mention in passing is not a claim.
        """
        names = [name.lower() for name in (task.id, *task.aliases) if name]
        # A bare number could be anything, so it needs a word or sign in front.
        spelled = "|".join(
            rf"(?:task[ -]?#?|#){re.escape(name)}" if name[0].isdigit() else re.escape(name)
            for name in names
        )
        named = rf"(?<![\w.-])(?:{spelled})(?!\w|\.\d)"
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
        return [commit for commit in self.commits if 0 < len(commit.files) <= SWEEP]

    def similar(self, wanted: Mapping[str, float], count: int) -> list[tuple[float, Commit]]:
        """Return the commits whose messages best match weighted terms, with their scores."""
        commits = self.focused[:MOST_COMPARED]
        shared = [[term for term in each.terms.split() if term in wanted] for each in commits]
        uses = Counter(term for each in shared for term in each)
        weight = {term: wanted[term] * log(1 + len(shared) / n) for term, n in uses.items()}
        scored = [
            (sum(map(weight.__getitem__, each)) / (80 + len(commit.terms)) ** 0.5, commit)
            for each, commit in zip(shared, commits, strict=True)
            if each
        ]
        return sorted(scored, key=lambda pair: -pair[0])[:count]

    @cached_property
    def _lowered(self) -> list[str]:
        return [commit.message.lower() for commit in self.commits]

    def _read(self, ids: list[str]) -> dict[str, Commit]:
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
                name, time, message = head.split(" ", 2)
                files = tuple(filter(None, listing.removeprefix("\n").split("\0")))
                message = message.strip()[:MESSAGE_LENGTH]
                words = " ".join(dict.fromkeys(terms(message[:SEARCHED_LENGTH])))
                commits[name] = Commit(name, int(time or 0), message, files, words)
        return commits


def _hunks_in(patch: str, paths: Set[str]) -> Iterator[CommitHunk]:
    """Read one commit's patch, whose first line is its id."""
    rows = patch.split("\n")
    for file in parse_patch(rows):
        if file.path not in paths:
            continue
        for hunk in file.hunks:
            body = rows[hunk.rows[0] : hunk.rows[1]]
            kept = (row[1:].strip() for row in body if row.startswith(("+", " ")))
            yield CommitHunk(rows[0], file.path, tuple(kept))
