"""What the index did not search, and why."""

from enum import StrEnum

from msgspec import Struct

from satchel.records.errors import Cause


class Skip(StrEnum):
    """Why something was not searched, in the words that users see.

    The likeliest to hide the project's own code come first, and lists follow that order.
    """

    NOT_UTF8 = Cause.NOT_UTF8.value
    UNREADABLE = "cannot be read"
    MISNAMED = Cause.MISNAMED.value
    TOO_LARGE = "larger than 1 MB"
    SPARSE = "outside the sparse checkout"
    NESTED = "a nested repository"
    SUBMODULE = "a submodule"
    LFS_POINTER = Cause.LFS_POINTER.value
    LINKED_OUT = "a link to outside the project"
    CLOSED = Cause.CLOSED.value
    PRIVATE = Cause.PRIVATE.value
    VENDORED = "vendored"
    GENERATED = "generated or minified"


class Unsearched(Struct, frozen=True):
    """A file or a whole folder that could hold the project's code, and is not in the index."""

    path: str  # A folder's ends in "/".
    cause: Skip
    files: int = 1  # How many it stands for; 0 where that is not known, as in a submodule.
    suffixes: tuple[str, ...] = ()  # Of those files.

    def holds(self, path: str) -> bool:
        """Tell whether a file or folder is this one, or lies in it."""
        return f"{path}/".startswith(f"{self.path.rstrip('/')}/")

    def __str__(self) -> str:
        return f"{self.path} ({self.cause})"
