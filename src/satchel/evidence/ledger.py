"""Evidence in the journal. Hooks load this, so it imports nothing that reads a project."""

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
PASSES_KEPT = 10  # Standing, for each task. Every run stays in the journal.
CHANGES_KEPT = 32  # In an entry. Past that, the whole work tree becomes a new base.
KILLED_EXCERPT = Excerpt(
    "satchel itself was killed. The receipt holds the output up to then.", (0,)
)
ORPHAN_COMMAND = "(a run of an earlier journal)"


def describe_run(evidence: "Evidence | ReportedFailure") -> str:
    """Name a run in a sentence, by its command and its ref."""
    return f"`{one_line(evidence.command, 120)}` ({evidence.ref})"


def covered(covers: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that `covers` names, or that lie in one of its folders."""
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
    return tuple(sorted(covered(covers, [*changed, *(path for path in then if path not in now)])))


class Ledger:
    """Every run ever made, and for each task its *standing* evidence.

    Standing evidence is what a packet or a bearing shows: the latest result of each check, and
    the failures that nothing has replaced. It is stored twice, so that a hook reads few rows.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.receipts = journal.folder / "receipts"

    def receipt(self, number: int) -> Path:
        return self.receipts / f"{number}.log"

    def get(self, number: int) -> Evidence | None:
        found = self.journal.entry(KIND, number, Evidence)
        return (
            self._killed_if_dead(replace(found, number=number)) if found else self._orphan(number)
        )

    def orphans(self) -> list[Evidence]:
        """Return the runs of a journal that was deleted, of which only the receipts are left."""
        known = self.journal.entries(KIND, msgspec.Raw)
        runs = map(self._orphan, sorted(self._numbers_on_disk() - known.keys()))
        return [run for run in runs if run]

    def history(self, task: str | None = None) -> list[Evidence]:
        """Return every run for a task, or for all, oldest first."""
        entries = self.journal.entries(KIND, Evidence, task)
        return [
            self._killed_if_dead(replace(each, number=number)) for number, each in entries.items()
        ]

    def standing(self, task: str) -> list[Evidence]:
        """Return a task's standing evidence, oldest first."""
        rows = self.journal.values(f"standing/{task}\n", Evidence).values()
        return [each for each in map(self._killed_if_dead, rows) if each.result != "running"]

    def failures(self, task: str, root: Path) -> list[Evidence]:
        """Return the failures that stand against a task: its own, and its worktree's of no task."""
        here = [each for each in self.standing("") if each.worktree == printable(str(root))]
        runs = sorted([*self.standing(task), *here], key=lambda run: run.number)
        return [each for each in runs if each.is_failure]

    def tasks(self) -> list[str]:
        """Return the ids of the tasks that have standing evidence."""
        rows = self.journal.values("standing/", Evidence).values()
        return sorted({each.task for each in rows if each.task})

    def covering(self, task: str, path: str) -> list[Evidence]:
        """Return the standing evidence that an edit of `path` bears on."""
        if path.startswith(".satchel/"):
            return []
        standing = self.standing(task)
        states = {each.state.covers: each.state for each in standing}
        hit = {key for key, state in states.items() if covered(self.covers(state), [path])}
        return [each for each in standing if each.state.covers in hit]

    def covers(self, state: TreeState) -> list[str]:
        return self.journal.get(f"covers/{state.covers}", list[str]) or []

    def digests(self, state: TreeState) -> dict[str, str]:
        """Return the digest of every file as it was."""
        digests = self.journal.get(f"digests/{state.base}", dict[str, str]) or {}
        digests |= state.changes
        for path, digest in state.changes.items():
            if not digest:
                del digests[path]
        return digests

    def store_tree(
        self, commit: str, tree: str, covers: list[str], digests: dict[str, str]
    ) -> TreeState:
        """Store a work tree as its differences from the last one that was stored whole."""
        with self.journal.transaction():
            state = TreeState(commit, tree, self._store_by_digest("covers", covers))
            base = self.journal.get("digests-base", str) or ""
            then = self.digests(replace(state, base=base))
            changes = {
                path: digests.get(path, "") for path in differences([EVERYTHING], then, digests)
            }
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
        """Record how a run ended, and retire the evidence that it replaces.

        `is_check` says that it ran the project's own check, whose pass ends any earlier failure.
        """
        with self.journal.transaction():
            self.journal.amend(KIND, evidence.number, evidence.task, evidence)
            if evidence.routine:
                return
            earlier = [
                each for each in self.standing(evidence.task) if each.number < evidence.number
            ]
            retired = [each for each in earlier if _replaces(evidence, each)]
            passes = [each for each in earlier if not each.is_failure and each not in retired]
            if evidence.result == "passed":
                retired += [
                    each
                    for each in self._earlier_failures(evidence)
                    if is_check or each.check == evidence.check
                ]
            retired += passes[: -(PASSES_KEPT - 1)]  # The oldest make room for this one.
            for each in retired:
                self.journal.put(_standing_key(each), None)
            self._make_standing(evidence)

    def dismiss(self, failure: Evidence, reason: str) -> Evidence:
        """Record why a failure does not count, and end its standing."""
        failure = replace(failure, dismissed=reason)
        with self.journal.transaction():
            self.journal.amend(KIND, failure.number, failure.task, failure)
            self.journal.put(_standing_key(failure), None)
        return failure

    def _earlier_failures(self, new: Evidence) -> list[Evidence]:
        """List the earlier failures of a run's task, and of any task in its worktree.

        Another task's failure in another worktree had other code.
        """
        standing = map(self._killed_if_dead, self.journal.values("standing/", Evidence).values())
        return [
            each
            for each in standing
            if each.is_failure and each.number < new.number
            if each.worktree == new.worktree or (new.task and each.task == new.task)
        ]

    def _numbers_on_disk(self) -> set[int]:
        try:
            names = os.listdir(self.receipts)
        except OSError:
            return set()
        found = (re.fullmatch(r"([1-9][0-9]{0,14})\.(?:log|lock)", name) for name in names)
        return {int(each[1]) for each in found if each}

    def _orphan(self, number: int) -> Evidence | None:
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
