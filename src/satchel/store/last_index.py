"""Ask the index as it was last written, for a hook, which has no time to bring it up to date."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec

from satchel.store.uri import file_uri

IMPORTERS = """
    SELECT DISTINCT s.path FROM files t JOIN edges ON target = t.id JOIN files s ON s.id = source
    WHERE t.path IN (SELECT value FROM json_each(?))"""


def last_index(cache: Path) -> Path | None:
    """Return the index file in a cache folder, if there is one."""
    return next(cache.glob("index-*.sqlite"), None)


def last_importers(index: Path, paths: Iterable[str]) -> set[str]:
    """Return the files that imported one of `paths`; none if the index cannot be read now."""
    address = f"{file_uri(index)}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as db:
            rows = db.execute(IMPORTERS, (msgspec.json.encode(list(paths)).decode(),))
            return {path for (path,) in rows}
    except sqlite3.Error:
        return set()
