"""Apply the access catalogs in a hook.

Loading settings is too slow to do on every tool call. So each catalog is compiled to regexes and
cached, and is loaded again only when a settings file has changed.
"""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from satchel.govern.claims import folder_identity
from satchel.govern.paths import compile_patterns, with_folder_slash
from satchel.records.errors import SatchelError
from satchel.records.govern import PathSet
from satchel.sources.paths import folders_above, relative
from satchel.sources.places import SETTINGS_FILE, find_root, top_of
from satchel.store.cache import CACHE_FOLDER, UNSETTLED, Cache, stamp


class Catalog(Struct, frozen=True):
    """The paths below one folder that no task may read or write.

    It is cached in the project, so it holds no rights: a forged one could not grant any.
    """

    no_read: PathSet = PathSet()
    no_write: PathSet = PathSet()
    personal: str = ""  # The folder of the personal settings.
    inputs: str = UNSETTLED  # The `_cache_key` that it was made for.


class Policy:
    """The catalogs that bind an agent: its project's, and those of the folders around and in it.

    A path is tested against each catalog above it, so none can lift what another closes.
    """

    def __init__(self, root: Path) -> None:
        self._root, self._top = root, top_of(root)
        self._catalogs = {folder: _catalog_of(folder, root) for folder in {root, self._top}}
        self.personal = self._catalogs[root].personal

    def forbids_reading(self, path: str) -> bool:
        return any(catalog.no_read.matches(name) for catalog, name in self._catalogs_over(path))

    def forbids_writing(self, path: str) -> bool:
        return any(catalog.no_write.matches(name) for catalog, name in self._catalogs_over(path))

    def limited_folders(self, path: str) -> list[str]:
        """List the folders above a path whose settings close something."""
        return [
            str(folder)
            for folder, catalog, _ in self._walk(path)
            if catalog.no_read.names or catalog.no_write.names
        ]

    def _catalogs_over(self, path: str) -> Iterator[tuple[Catalog, str]]:
        """Yield each catalog above a path, with the name that its patterns are tested against."""
        for _, catalog, name in self._walk(path):
            yield catalog, with_folder_slash(name, path)

    def _walk(self, path: str) -> Iterator[tuple[Path, Catalog, str]]:
        """Yield each folder with a catalog above an absolute path, and the path as seen from it."""
        from_top = relative(path, self._top)
        if not from_top:
            return
        for above in ("", *folders_above(from_top)):
            folder = self._top / above
            if folder not in self._catalogs and os.path.exists(folder / SETTINGS_FILE):
                self._catalogs[folder] = _catalog_of(folder, self._root)
            if folder in self._catalogs:
                yield folder, self._catalogs[folder], from_top[len(above) :].lstrip("/")


def _catalog_of(folder: Path, root: Path) -> Catalog:
    """Return a folder's stored catalog, resolving it again if a settings file has changed.

    While a settings file cannot be read, the last good catalog stays in force.
    """
    cache = Cache(root / CACHE_FOLDER)
    cache_name = "policy" if folder == root else f"policy-{zlib.crc32(bytes(folder)):08x}"
    stored = cache.load(cache_name, Catalog)
    if stored and stored.inputs and stored.inputs == _cache_key(folder, stored.personal):
        return stored
    from satchel.sources.places import personal_folder
    from satchel.sources.settings import load_settings

    personal = os.path.realpath(personal_folder())
    inputs = _cache_key(folder, personal)
    try:
        access = load_settings(root, folder).settings.access
    except SatchelError:
        return stored or Catalog(personal=personal)
    catalog = Catalog(
        compile_patterns(access.no_read), compile_patterns(access.no_write), personal, inputs
    )
    if find_root(root):  # An agent that passes through some other folder leaves nothing there.
        cache.save(cache_name, catalog)
    return catalog


def _cache_key(folder: Path, personal: str) -> str:
    """Return a key that changes with a folder's settings, the personal ones, or where those are."""
    stamps = [stamp(os.path.join(personal, "config.toml")), stamp(folder / SETTINGS_FILE)]
    if UNSETTLED in stamps:
        return UNSETTLED
    homes = [os.environ.get(name, "") for name in ("HOME", "XDG_CONFIG_HOME")]
    return "|".join([folder_identity(folder), *stamps, *homes])
