"""The manifest, which records the state of the project that an index was built from.

It is stored beside the index. Comparing it with the work tree tells whether the index is current.
"""

from functools import cached_property

from msgspec import Struct, field

from satchel.records.unsearched import Skip, Unsearched


class FileState(Struct, frozen=True, array_like=True, gc=False):
    """A file's state when it was last read for the index."""

    stamp: str = ""
    digest: str = ""  # Of its text; empty if it could not be read.
    indexed: bool = False
    test: bool = False


class IndexManifest(Struct, frozen=True, dict=True):
    """Which file holds the index, and the state of the project that it describes."""

    version: str = ""  # Identifies the indexer's code and the root's access catalog.
    file: str = ""  # The name of the SQLite file in the cache folder.
    file_stamp: str = ""
    listing: str = ""  # A checksum of the project's paths.
    layout: str = ""  # A checksum of the paths that an import could name.
    catalogs: str = ""  # The access catalogs of the packages in the project.
    consulted: tuple[str, ...] = ()  # The build files that imports were resolved by.
    entries: dict[str, FileState] = field(default_factory=dict)
    own: tuple[str, ...] = ()  # The folders with names such as `vendor` that are the project's.
    # The stamps of the files whose imports were read to decide `own`.
    probed: dict[str, str] = field(default_factory=dict)
    # Why each entry that is not indexed was left out. It is None if no code is missed by that.
    causes: dict[str, Skip | None] = field(default_factory=dict)
    unsearched: tuple[Unsearched, ...] = ()
    links: tuple[str, ...] = ()  # The symbolic links that lead to the project's own files.

    @cached_property
    def stamps(self) -> dict[str, str]:
        """The stamp of each file that the index depends on."""
        return {path: entry.stamp for path, entry in self.entries.items()} | self.probed
