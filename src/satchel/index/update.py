"""Bring the index's tables up to date, doing as little work as the changes allow.

A file with the same stamp is not read. One with a new stamp but the same text is not parsed. Only
imports that have changed are resolved again, unless the change could affect where any import leads.
"""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec.structs import replace

from satchel.index import tables
from satchel.index.kinds import LARGEST, is_generated
from satchel.index.manifest import FileState, IndexManifest
from satchel.index.testing import Tests
from satchel.index.workers import run_in_parallel
from satchel.records.code import Progress
from satchel.records.errors import Unreadable
from satchel.sources.files import Tree
from satchel.sources.tracker_registry import is_card
from satchel.store.cache import UNSETTLED, checksum

BATCH = 250_000  # Characters sent to a worker at a time.
FILE_OVERHEAD = 1000  # Characters that each file counts for in a batch, on top of its text.
UNSEEN = FileState()  # The state of a file that a manifest does not list.


def _report_nothing(done: int, total: int) -> None:
    pass


class Update:
    """One update of the index, from the manifest `before` to the work tree as it is now.

    `draft` opens a writable copy of the database. It is called at the first write, so `db` stays
    None if nothing needs writing, as after a `touch`.
    """

    def __init__(
        self, tree: Tree, before: IndexManifest, draft: Callable[[], sqlite3.Connection]
    ) -> None:
        self.db: sqlite3.Connection | None = None
        # Whether no file has come or gone, and the index holds the same ones as before.
        self.only_edits = False
        self._tree, self._before, self._draft = tree, before, draft
        self._same_paths = tree.listing_key == before.listing
        self._entries: dict[str, FileState] = {}
        self._tests = Tests(tree.paths)
        self._exports_changed = False  # Whether a namespace has gained or lost a name.
        self._unlinked: list[str] = []  # The files whose imports are new or have changed.

    def run(self, stamps: dict[str, str], progress: Progress | None) -> IndexManifest:
        """Update the tables to match the files that `stamps` lists, and return the new manifest."""
        to_read = {}
        for path, stamp in stamps.items():
            if self._is_unchanged(path, stamp):
                self._entries[path] = self._before.entries[path]
            else:
                to_read[path] = stamp
        report = progress if progress and to_read else _report_nothing
        report(0, len(to_read))
        self._store(to_read, report)
        self.only_edits = (
            self._same_paths
            and stamps.keys() == self._before.entries.keys()
            and all(map(self._stays_indexed, to_read))
        )
        self._remove_missing()
        manifest = self._relink({path for path in to_read if self._has_changed(path)})
        if self.db:
            self.db.execute("COMMIT")
        report(len(to_read), len(to_read))
        return replace(manifest, entries=self._entries)

    def _store(self, stamps: dict[str, str], report: Progress) -> None:
        """Read some files, and parse and store those whose text is new."""
        unchanged, total = len(self._entries), len(stamps)
        with closing(run_in_parallel(tables.rows_of, self._batches(stamps))) as answers:
            for batch in answers:
                db = self._writing()
                for rows in batch:
                    if tables.unlink_if_imports_differ(db, rows):
                        self._unlinked.append(rows.path)
                self._exports_changed |= tables.store(db, batch, ())
                read = len(self._entries) - unchanged
                report(min(read, total - 1), total)  # `run` reports the end, after linking.

    def _remove_missing(self) -> None:
        """Delete the rows of the files that were indexed before and no longer are."""
        gone = [
            path
            for path, was in self._before.entries.items()
            if was.indexed and not self._entries.get(path, UNSEEN).indexed
        ]
        if gone:
            self._exports_changed |= tables.store(self._writing(), (), gone)

    def _is_unchanged(self, path: str, stamp: str) -> bool:
        """Tell, without reading it, whether a file's entry is still right.

        Adding or removing another file can change whether this one counts as a test.
        """
        was = self._before.entries.get(path, UNSEEN)
        if stamp == UNSETTLED or stamp != was.stamp:
            return False
        return self._same_paths or was.test == (path in self._tests)

    def _stays_indexed(self, path: str) -> bool:
        return self._before.entries[path].indexed and self._entries[path].indexed

    def _batches(self, stamps: dict[str, str]) -> Iterator[list[tables.FileToParse]]:
        """Read each file and record its new state. Yield those that need parsing, in batches."""
        batch, size = [], 0
        for path, stamp in stamps.items():
            text = self._read(path)
            digest = "" if text is None else hashlib.sha256(text.encode()).hexdigest()[:20]
            indexed = text is not None and not is_generated(path, text)
            # The stamp is older than the text, so an edit in between is seen next time.
            now = self._entries[path] = FileState(stamp, digest, indexed, path in self._tests)
            if text is not None and indexed and self._has_changed(path):
                batch.append((path, text, now.test))
                size += len(text) + FILE_OVERHEAD
            if size > BATCH:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _has_changed(self, path: str) -> bool:
        """Tell whether a file that was just read differs in its text, or in being a test."""
        was, now = self._before.entries.get(path, UNSEEN), self._entries[path]
        return bool(now.digest or was.digest) and (now.digest, now.test) != (was.digest, was.test)

    def _read(self, path: str) -> str | None:
        if os.path.islink(os.path.join(self._tree.root, path)):
            return None  # What it points at is indexed under its own name.
        try:
            return self._tree.read(path, limit=LARGEST)
        except Unreadable:
            return None

    def _relink(self, changed: set[str]) -> IndexManifest:
        """Resolve the imports that have changed, and return the manifest with the new layout.

        Every file's imports are resolved if a path has come or gone, a build file is among the
        `changed` files, or a namespace has other names.
        """
        before = self._before
        everything = self._exports_changed or not changed.isdisjoint(before.consulted)
        if self.only_edits and not everything and not self._unlinked:
            return before
        paths = self._importable_paths()
        key = checksum(paths)
        everything = everything or key != before.layout
        if not everything and not self._unlinked:
            return before

        from satchel.index import edges

        db = self._writing()
        layout = edges.layout_of(db, self._tree, paths)
        if everything:
            edges.relink(db, layout, None)
            consulted = layout.consulted
        else:
            edges.relink(db, layout, sorted(self._unlinked))
            consulted = layout.consulted.union(before.consulted)
        return replace(before, layout=key, consulted=tuple(sorted(consulted)))

    def _importable_paths(self) -> list[str]:
        """List what an import can lead to. That includes data files, which are not indexed."""
        unread = (path for path, now in self._entries.items() if not now.digest)
        unseen = (path for path in self._tree.paths if path not in self._entries)
        left_out = {*filter(self._is_absent, unread), *filter(is_card, unseen)}
        return [path for path in self._tree.paths if path not in left_out]

    def _is_absent(self, path: str) -> bool:
        return not self._tree.is_file(path) or bool(self._tree.refusal(path))

    def _writing(self) -> sqlite3.Connection:
        """Return the database to write to. The first call opens it and begins the transaction."""
        if not self.db:
            self.db = self._draft()
            self.db.execute("BEGIN")
            tables.store(self.db, (), ())  # An empty project gets every table too.
        return self.db
