"""What an index was built from, which is all that is read to know whether it is current."""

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

    version: str = ""
    file: str = ""
    file_stamp: str = ""
    listing: str = ""  # A checksum of the project's paths.
    layout: str = ""  # The same, of the paths that an import could name.
    catalogs: str = ""  # The access catalogs of the packages in the project.
    consulted: tuple[str, ...] = ()  # The build files that imports were resolved by.
    entries: dict[str, FileState] = field(default_factory=dict)
    own: tuple[str, ...] = ()  # The folders with names such as `vendor` that are the project's.
    probed: dict[str, str] = field(default_factory=dict)  # The stamps of the files that said so.
    causes: dict[str, Skip | None] = field(default_factory=dict)  # Of the entries not indexed.
    unsearched: tuple[Unsearched, ...] = ()
    links: tuple[str, ...] = ()  # The symbolic links that lead to the project's own files.

    @cached_property
    def stamps(self) -> dict[str, str]:
        """The stamp of each file that the index depends on."""
        return {path: entry.stamp for path, entry in self.entries.items()} | self.probed
