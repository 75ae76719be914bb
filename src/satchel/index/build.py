"""Open the index, bringing it up to date first.

A finished index file is never written again. An update changes a copy, and then one atomic write of
the manifest points at that copy. So a reader always has one whole version, and a killed update
leaves only a stray file. The manifest holds the index file's stamp, and a file with another stamp
is taken to be damaged.
"""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from satchel.index.kinds import is_excluded
from satchel.index.manifest import IndexManifest
from satchel.index.query import Index
from satchel.records.code import Progress
from satchel.sources.files import Tree
from satchel.store.cache import UNSETTLED, code_stamp, identity, stamps_in
from satchel.store.uri import file_uri

LOCK_TIMEOUT = 300  # Seconds to wait for another run's update, before working in memory.


class LastIndex(Struct, frozen=True):
    """The index of the last run, if it is intact, and the current stamps of its files."""

    manifest: IndexManifest
    db: sqlite3.Connection | None
    stamps: dict[str, str]


def check_last_index(tree: Tree) -> LastIndex:
    """Open the last run's index and stamp its files, to learn which of them have changed.

    This is the part of `open_index` that needs no list of the project's files, so it runs while git
    makes that list in the background.
    """
    tree.git.begin_listing()
    manifest, db = _published(tree)
    return LastIndex(manifest, db, stamps_in(tree.root, manifest.stamps))


def open_index(tree: Tree, last: LastIndex, progress: Progress | None = None) -> Index:
    """Return an index of the work tree as it is now, updating the `last` one if it is out of date.

    If the cache cannot be written or its lock cannot be had, the update is made in memory.
    """
    manifest, db, stamps = last.manifest, last.db, last.stamps
    is_current = stamps == manifest.stamps and UNSETTLED not in stamps.values()
    if db and is_current and tree.listing_key == manifest.listing:
        return Index(tree, db, manifest)
    if db:
        db.close()
    with _write_lock(tree) as may_write:
        if may_write:
            with suppress(OSError, sqlite3.Error):  # A full disk, most likely.
                return _update_until_stable(tree, last, progress, on_disk=True)
    return _update_until_stable(tree, last, progress, on_disk=False)


def _update_until_stable(
    tree: Tree, last: LastIndex, progress: Progress | None, *, on_disk: bool
) -> Index:
    """Update the index, and do so a second time if that changes which files belong in it.

    Whether a folder such as `vendor/` is the project's own depends on what it imports, which is
    only known once the rest is indexed.
    """
    index = _update(tree, last, last.manifest.own, progress, on_disk=on_disk)
    if index.manifest.own == last.manifest.own:
        return index
    index.db.close()
    return _update(tree, last, index.manifest.own, progress, on_disk=on_disk)


def _current_stamps(
    tree: Tree, last: LastIndex, own_folders: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the stamps of the files to index, and those of the vendored files to probe.

    A probed file is read only for its imports, which tell whether its folder should be indexed.
    """
    manifest, stamps = last.manifest, last.stamps
    if tree.listing_key == manifest.listing and own_folders == manifest.own:
        paths, probed = list(manifest.entries), list(manifest.probed)
    else:
        paths, probed = _select_files(tree, own_folders)
        unstamped = {path: UNSETTLED for path in (*paths, *probed) if path not in stamps}
        stamps = stamps | stamps_in(tree.root, unstamped)
    return {path: stamps[path] for path in paths}, {path: stamps[path] for path in probed}


def _select_files(tree: Tree, own_folders: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the paths to index, and the vendored files to probe.

    `own_folders` are named like vendored ones but hold the project's code, so they are indexed.
    """
    from satchel.index import vendored
    from satchel.sources.trackers import card_matcher_for

    undecided = vendored.undecided(tree.known)
    own_files = {path for folder in own_folders for path in undecided.get(folder, ())}
    is_card = card_matcher_for(tree)
    paths = [
        path for path in tree.paths if path in own_files or not (is_excluded(path) or is_card(path))
    ]
    return paths, vendored.to_probe(undecided)


def _update(
    tree: Tree,
    last: LastIndex,
    own_folders: Sequence[str],
    progress: Progress | None,
    *,
    on_disk: bool,
) -> Index:
    """Apply the changed files to a copy of the current index, and return the result.

    With `on_disk`, the copy is a new file that replaces the current one for later runs. If no
    table needs to change, no copy is made and only the manifest is new.
    """
    from satchel.index import vendored
    from satchel.index.unsearched import with_gaps
    from satchel.index.update import Update

    stamps, probed = _current_stamps(tree, last, own_folders)
    manifest, base = _starting_point(tree)
    file = tree.cache.folder / f"index-{os.urandom(6).hex()}.sqlite"
    draft_file = file if on_disk else None
    update = Update(tree, manifest, lambda: _draft(tree, manifest, base, draft_file))
    try:
        updated = update.run(stamps, progress)
        if not update.only_edits:
            updated = with_gaps(tree, updated, manifest)
        db = update.db or base
        assert db
        own_now = vendored.own_folders(tree, db, probed)
        # An index that was built for other folders is not current, should this run end here.
        listing = tree.listing_key if own_now == own_folders else ""
        updated = replace(
            updated,
            version=_version(tree),
            catalogs=tree.inner_catalogs,
            listing=listing,
            own=own_now,
            probed=probed,
        )
        if on_disk:
            if update.db:
                update.db.close()
                updated = replace(updated, file=file.name, file_stamp=identity(file.stat()))
                db = _read_only(file)
            tree.cache.save("index", updated)
            _remove_old_files(tree, keep=updated.file)
        return Index(tree, db, updated)
    except BaseException:
        if update.db:
            update.db.close()
        with suppress(OSError):
            file.unlink()
        raise
    finally:
        if base and update.db:
            base.close()


def _starting_point(tree: Tree) -> tuple[IndexManifest, sqlite3.Connection | None]:
    """Return the manifest and the database that an update starts from.

    They are opened again here, since another run may have replaced them while this one waited for
    the lock.
    """
    from satchel.index.search import is_mostly_obsolete

    manifest, db = _published(tree)
    # If a package's access catalog has changed, any file may have been closed or opened by that.
    if db and manifest.catalogs == tree.inner_catalogs and not is_mostly_obsolete(db):
        return manifest, db
    if db:
        db.close()
    return IndexManifest(), None


def _published(tree: Tree) -> tuple[IndexManifest, sqlite3.Connection | None]:
    """Open the index that the saved manifest points at.

    If it is missing, damaged or of another version, return an empty manifest and no database.
    """
    manifest = tree.cache.load("index", IndexManifest)
    if manifest and manifest.version == _version(tree):
        file = tree.cache.folder / os.path.basename(manifest.file)
        with suppress(OSError, sqlite3.Error):
            if identity(file.stat()) == manifest.file_stamp:
                return manifest, _read_only(file)
    return IndexManifest(), None


def _version(tree: Tree) -> str:
    """Return a key that changes with the indexer's own code and with the root's access catalog."""
    return f"{code_stamp('index')} {tree.stamp()}"


def _read_only(file: Path) -> sqlite3.Connection:
    address = f"{file_uri(file)}?mode=ro&immutable=1"
    # Since Python 3.12, threads that share a connection can collide in its statement cache.
    db = sqlite3.connect(address, uri=True, check_same_thread=False, cached_statements=0)
    db.execute("SELECT count(*) FROM blind")  # This raises if the file is not an index.
    return db


def _draft(
    tree: Tree, manifest: IndexManifest, base: sqlite3.Connection | None, file: Path | None
) -> sqlite3.Connection:
    """Return a writable copy of the index `base`, or an empty index if there is none.

    The copy is made in `file`, or in memory if that is None. It needs no journal, because a copy
    that is not finished is never published.
    """
    import shutil

    from satchel.index.tables import SCHEMA

    if file:
        _remove_old_files(tree, keep=manifest.file)
        if base:
            shutil.copyfile(tree.cache.folder / manifest.file, file)
    db = sqlite3.connect(file or ":memory:", check_same_thread=False, isolation_level=None)
    if base and not file:
        base.backup(db)
    db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-48000")
    if not base:
        db.executescript(SCHEMA)
    return db


def _remove_old_files(tree: Tree, keep: str) -> None:
    for file in tree.cache.folder.glob("index-*.sqlite"):
        if file.name != keep:
            with suppress(OSError):  # On Windows, a reader still has it open.
                file.unlink()


@contextmanager
def _write_lock(tree: Tree) -> Iterator[bool]:
    """Wait until no other run is updating the index, and tell whether this one may write it.

    The lock is an empty database: SQLite's locks are portable, hold between threads, and end
    with their process, and `filelock` alone takes longer to import than a small update.
    """
    file = tree.cache.folder / "index.lock"
    lock = None
    with suppress(OSError, sqlite3.Error):
        if tree.cache.writable():
            if file.is_symlink() or (file.exists() and file.stat().st_size):
                file.unlink()
            lock = sqlite3.connect(file, timeout=0.1, isolation_level=None)
    if not lock:
        yield False
        return
    with closing(lock):
        yield _acquire(lock)


def _acquire(lock: sqlite3.Connection) -> bool:
    """Take the lock. Return False after `LOCK_TIMEOUT`, or if the lock file is unusable."""
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:  # Short waits, so that Ctrl-C is heard.
        try:
            lock.executescript("PRAGMA journal_mode=MEMORY; BEGIN EXCLUSIVE")
            return True
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                break
    return False
