"""Find which files have really changed, and put only those through the parser."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec.structs import replace

from satchel.index import edges, tables
from satchel.index.kinds import LARGEST, is_machine_made
from satchel.index.manifest import FileState, IndexManifest, checksum
from satchel.index.testing import Tests
from satchel.index.workers import run_in_parallel
from satchel.records.code import Progress
from satchel.records.errors import Unreadable
from satchel.sources.files import Tree
from satchel.sources.tracker_registry import is_card

BATCH = 250_000  # Characters sent to a worker at a time.
UNSEEN = FileState()


class Update:
    """One update. `db` stays None if no file's content differs, as after a `touch`."""

    def __init__(
        self, tree: Tree, before: IndexManifest, draft: Callable[[], sqlite3.Connection]
    ) -> None:
        self.db: sqlite3.Connection | None = None
        self._tree, self._before, self._draft = tree, before, draft
        self._entries: dict[str, FileState] = {}
        self._tests = Tests(tree.paths)

    def run(self, stamps: dict[str, str], progress: Progress | None) -> IndexManifest:
        """Bring the tables in line with the files that `stamps` lists."""
        old, new = self._before.entries, self._entries
        new |= {path: old[path] for path, now in stamps.items() if self._is_settled(path, now)}
        doubtful = {path: now for path, now in stamps.items() if path not in new}
        settled, moved = len(new), False
        report = progress if progress and doubtful else lambda done, total: None
        report(0, len(doubtful))
        with closing(run_in_parallel(tables.rows_of, self._batches(doubtful))) as answers:
            for rows in answers:
                moved |= tables.store(self._writing(), rows, ())
                report(min(len(new) - settled, len(doubtful) - 1), len(doubtful))
        if gone := [p for p, was in old.items() if was.indexed and not new.get(p, UNSEEN).indexed]:
            moved |= tables.store(self._writing(), (), gone)
        manifest = self._relink(moved)
        if self.db:
            self.db.execute("COMMIT")
        report(len(doubtful), len(doubtful))
        return replace(manifest, entries=new)

    def _is_settled(self, path: str, stamp: str) -> bool:
        """Tell whether a file is as it was. Another file can make it a test, or no longer one."""
        was = self._before.entries.get(path, UNSEEN)
        return bool(stamp) and stamp == was.stamp and was.test == (path in self._tests)

    def _batches(self, stamps: dict[str, str]) -> Iterator[list[tables.FileToParse]]:
        """Read each file, and yield those that need parsing."""
        batch, size = [], 0
        for path, stamp in stamps.items():
            text = self._read(path)
            digest = "" if text is None else hashlib.sha256(text.encode()).hexdigest()[:20]
            indexed = text is not None and not is_machine_made(path, text)
            # The stamp is older than the text, so an edit in between is seen next time.
            now = self._entries[path] = FileState(stamp, digest, indexed, path in self._tests)
            if text is not None and indexed and self._has_changed(path, now):
                batch.append((path, text, now.test))
                size += len(text) + 1000
            if size > BATCH:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _has_changed(self, path: str, now: FileState) -> bool:
        was = self._before.entries.get(path, UNSEEN)
        return bool(now.digest or was.digest) and (now.digest, now.test) != (was.digest, was.test)

    def _read(self, path: str) -> str | None:
        if os.path.islink(os.path.join(self._tree.root, path)):
            return None  # What it points at is indexed under its own name.
        try:
            return self._tree.read(path, limit=LARGEST)
        except Unreadable:
            return None

    def _relink(self, moved: bool) -> IndexManifest:
        """Resolve the imports of changed files; of all files, if their targets may have moved."""
        before, new = self._before, self._entries
        changed = {path for path, now in new.items() if self._has_changed(path, now)}
        absent = {p for p, now in new.items() if not now.digest and self._is_absent(p)}
        paths = [p for p in self._tree.paths if p not in absent and not is_card(p)]
        key = checksum(paths)
        everything = moved or key != before.layout or not changed.isdisjoint(before.consulted)
        if not everything and not self.db:
            return before
        db = self._writing()
        layout = edges.layout_of(db, self._tree, paths)
        edges.relink(db, layout, None if everything else sorted(changed))
        consulted = layout.consulted.union(() if everything else before.consulted)
        return replace(before, layout=key, consulted=tuple(sorted(consulted)))

    def _is_absent(self, path: str) -> bool:
        return not self._tree.is_file(path) or bool(self._tree.refusal(path))

    def _writing(self) -> sqlite3.Connection:
        if not self.db:
            self.db = self._draft()
            self.db.execute("BEGIN")
            tables.store(self.db, (), ())  # An empty project gets every table too.
        return self.db
