"""Store and look up evidence in the journal.

Each run is a numbered entry, with its full output in a receipt file beside the journal. Hooks load
this module, so it imports nothing that reads a project.
"""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from satchel.records.evidence import EVERYTHING, INPUTS, Evidence, Excerpt, TreeState
from satchel.records.text import one_line, printable
from satchel.store.journal import Journal

if TYPE_CHECKING:
    from satchel.records.govern import ReportedFailure

KIND = "evidence"
PASSES_KEPT = 10  # How many passes stand for one task. Older ones stay in its history.
CHANGES_KEPT = 32  # Changed digests that a run stores. With more, it stores the whole tree.
RECEIPT_NAME = r"([1-9][0-9]{0,14})\.(?:log|lock)"
KILLED_EXCERPT = Excerpt(
    "satchel itself was killed. The receipt holds the output up to then.", (0,)
)
ORPHAN_COMMAND = "(a run of an earlier journal)"


def describe_run(evidence: "Evidence | ReportedFailure") -> str:
    """Name a run in a sentence, by its command and its ref."""
    return f"`{one_line(evidence.command, 120)}` ({evidence.ref})"


def covered(covers: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that a coverage list takes in: by name, by folder or as an input."""
    if EVERYTHING in covers:
        return list(paths)
    names, folders = set(covers), tuple(name for name in covers if name.endswith("/"))
    paths = list(paths)
    if INPUTS in names and not names.issuperset(paths):
        from satchel.evidence.inputs import is_input

        names.update(filter(is_input, paths))
    return [path for path in paths if path in names or path.startswith(folders)]


def differences(
    covers: Sequence[str], then: Mapping[str, str], now: Mapping[str, str]
) -> tuple[str, ...]:
    """Return the covered files that were changed, added or removed between two sets of digests."""
    if then == now:
        return ()
    changed = [path for path, digest in now.items() if then.get(path) != digest]
    removed = [path for path in then if path not in now]
    return tuple(sorted(covered(covers, [*changed, *removed])))


class Ledger:
    """Every run ever made, and for each task its *standing* evidence.

    Standing evidence is what a packet shows: the latest result of each command, and the failures
    that nothing has replaced. Those runs are stored a second time, under the task's name, so that a
    hook need not read the whole history.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.receipts = journal.folder / "receipts"

    def receipt(self, number: int) -> Path:
        return self.receipts / f"{number}.log"

    def get(self, number: int) -> Evidence | None:
        """Return the run with this number, even if only its receipt is left."""
        if run := self.journal.entry(KIND, number, Evidence):
            return self._killed_if_dead(replace(run, number=number))
        return self._orphan(number)

    def orphans(self) -> list[Evidence]:
        """Return the runs of a journal that was deleted, of which only the receipts are left."""
        known = self.journal.entries(KIND, msgspec.Raw)
        runs = map(self._orphan, sorted(self._numbers_on_disk() - known.keys()))
        return [run for run in runs if run]

    def history(self, task: str | None = None) -> list[Evidence]:
        """Return every run for a task, or for all, oldest first."""
        entries = self.journal.entries(KIND, Evidence, task)
        return [
            self._killed_if_dead(replace(run, number=number)) for number, run in entries.items()
        ]

    def standing(self, task: str) -> list[Evidence]:
        """Return a task's standing evidence, oldest first."""
        rows = self.journal.values(f"standing/{task}\n", Evidence).values()
        return [run for run in map(self._killed_if_dead, rows) if run.result != "running"]

    def failures(self, task: str, root: Path) -> list[Evidence]:
        """Return the failures that stand against a task, oldest first.

        These are its own, and those of runs for no task in the worktree at `root`.
        """
        of_no_task = [run for run in self.standing("") if run.worktree == printable(str(root))]
        runs = sorted([*self.standing(task), *of_no_task], key=lambda run: run.number)
        return [run for run in runs if run.is_failure]

    def tasks(self) -> list[str]:
        """Return the ids of the tasks that have standing evidence."""
        rows = self.journal.values("standing/", Evidence).values()
        return sorted({run.task for run in rows if run.task})

    def covering(self, task: str, path: str) -> list[Evidence]:
        """Return a task's standing evidence that an edit of `path` would make stale."""
        if path.startswith(".satchel/"):
            return []
        standing = self.standing(task)
        # Most runs share one coverage list, so each list is read only once.
        states = {run.state.covers: run.state for run in standing}
        keys = {key for key, state in states.items() if covered(self.covers(state), [path])}
        return [run for run in standing if run.state.covers in keys]

    def covers(self, state: TreeState) -> list[str]:
        """Return the coverage list that was stored with a state of the work tree."""
        return self.journal.get(f"covers/{state.covers}", list[str]) or []

    def digests(self, state: TreeState) -> dict[str, str]:
        """Return the digest of every file in a stored state of the work tree."""
        digests = self.journal.get(f"digests/{state.base}", dict[str, str]) or {}
        digests |= state.changes
        for path, digest in state.changes.items():
            if not digest:  # The file had been removed.
                del digests[path]
        return digests

    def store_tree(
        self, commit: str, tree: str, covers: list[str], digests: dict[str, str]
    ) -> TreeState:
        """Store the digests of a work tree, and return the small record that a run keeps of them.

        A project may have 100,000 files, and few change between runs. So only the differences from
        the last tree that was stored whole are kept, until there are too many of them.
        """
        with self.journal.transaction():
            state = TreeState(commit, tree, self._store_by_digest("covers", covers))
            base = self.journal.get("digests-base", str) or ""
            then = self.digests(replace(state, base=base))
            changed = differences([EVERYTHING], then, digests)
            changes = {path: digests.get(path, "") for path in changed}
            if len(changes) > CHANGES_KEPT:
                base, changes = self._store_by_digest("digests", digests), {}
                self.journal.put("digests-base", base)
        return replace(state, base=base, changes=changes)

    @contextmanager
    def running(self, evidence: Evidence) -> Iterator[Evidence]:
        """Record a run as started, and number it. If this process dies, the run reads as killed.

        Other processes see that it is alive by a lock on an empty SQLite database, which every
        system releases when the process ends.
        """
        with self.journal.transaction():
            # Receipts outlive a journal that is deleted or restored, and keep their numbers.
            taken = max(self._numbers_on_disk(), default=0)
            number = self.journal.append(KIND, evidence.task, evidence, above=taken)
            evidence = replace(evidence, number=number)
            self._make_standing(evidence)
            self.receipts.mkdir(mode=0o700, exist_ok=True)
            lock = sqlite3.connect(self._lock(evidence), isolation_level=None)
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        try:
            yield evidence
        finally:
            lock.close()
            with suppress(OSError):  # On Windows, a reader may be looking at it.
                self._lock(evidence).unlink()

    def finish(self, evidence: Evidence, *, is_check: bool = False) -> None:
        """Record how a run ended, and retire the standing evidence that it replaces.

        `is_check` says that it ran the project's own check, whose pass ends any earlier failure.
        """
        with self.journal.transaction():
            self.journal.amend(KIND, evidence.number, evidence.task, evidence)
            if evidence.routine:
                return
            for run in self._retired_by(evidence, is_check=is_check):
                self.journal.put(_standing_key(run), None)
            self._make_standing(evidence)

    def dismiss(self, failure: Evidence, reason: str) -> Evidence:
        """Record why a failure does not count, and end its standing."""
        failure = replace(failure, dismissed=reason)
        with self.journal.transaction():
            self.journal.amend(KIND, failure.number, failure.task, failure)
            self.journal.put(_standing_key(failure), None)
        return failure

    def _retired_by(self, new: Evidence, *, is_check: bool) -> list[Evidence]:
        """List the standing runs that a finished run takes the place of."""
        earlier = [run for run in self.standing(new.task) if run.number < new.number]
        retired = [run for run in earlier if _replaces(new, run)]
        passes = [run for run in earlier if not run.is_failure and run not in retired]
        retired += passes[: -(PASSES_KEPT - 1)]  # The oldest make room for the new one.
        if new.result == "passed":
            failures = self._earlier_failures(new)
            retired += [run for run in failures if is_check or run.check == new.check]
        return retired

    def _earlier_failures(self, new: Evidence) -> list[Evidence]:
        """List the earlier failures of a run's task, and of any task in its worktree.

        Another task's failure in another worktree is left alone, since it had other code.
        """
        failures = []
        for stored in self.journal.values("standing/", Evidence).values():
            run = self._killed_if_dead(stored)
            is_related = run.worktree == new.worktree or (new.task and run.task == new.task)
            if is_related and run.is_failure and run.number < new.number:
                failures.append(run)
        return failures

    def _numbers_on_disk(self) -> set[int]:
        """Return the number of every run that has a receipt or a lock file."""
        try:
            names = os.listdir(self.receipts)
        except OSError:
            return set()
        matches = (re.fullmatch(RECEIPT_NAME, name) for name in names)
        return {int(match[1]) for match in matches if match}

    def _orphan(self, number: int) -> Evidence | None:
        """Make up a record for a receipt that the journal does not know; None if it is missing."""
        try:
            time = self.receipt(number).stat().st_mtime
        except OSError:
            return None
        run = Evidence("", ORPHAN_COMMAND, time, "unknown", routine=True, number=number)
        return replace(run, result="running") if self._alive(run) else run

    def _make_standing(self, evidence: Evidence) -> None:
        if not evidence.routine:
            self.journal.put(_standing_key(evidence), evidence)

    def _killed_if_dead(self, evidence: Evidence) -> Evidence:
        """Read a run that is marked as running, but whose process is gone, as killed."""
        if evidence.result != "running" or self._alive(evidence):
            return evidence
        # It may have ended between the read and the look at its lock.
        latest = self.journal.entry(KIND, evidence.number, Evidence)
        if latest and latest.result != "running":
            return latest
        return replace(evidence, result="killed", excerpt=KILLED_EXCERPT)

    def _alive(self, evidence: Evidence) -> bool:
        """Tell whether the process that started a run still holds its lock."""
        address = f"{self._lock(evidence).absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, timeout=0, uri=True)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False

    def _lock(self, evidence: Evidence) -> Path:
        return self.receipts / f"{evidence.number}.lock"

    def _store_by_digest(self, prefix: str, value: object) -> str:
        """Store a value under its own digest, so that any number of runs share one copy."""
        from hashlib import sha256

        key = sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:20]
        if self.journal.get(f"{prefix}/{key}", msgspec.Raw) is None:
            self.journal.put(f"{prefix}/{key}", value)
        return key


def _replaces(new: Evidence, old: Evidence) -> bool:
    """Tell whether a new run takes the place of an earlier one of the same task."""
    if new.result in ("killed", "unknown") and old.result == "failed":
        return False  # A run that was cut short, or hid its result, says less than a failure.
    return new.check == old.check and (old.worktree == new.worktree or bool(new.task))


def _standing_key(evidence: Evidence) -> str:
    return f"standing/{evidence.task}\n{evidence.number:012}"
