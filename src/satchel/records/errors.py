"""Problems that a user can fix. None of them is shown with a traceback."""

from collections.abc import Iterable
from enum import StrEnum

from satchel.records.text import listed


class SatchelError(Exception):
    """Bad usage or an unknown ref: says what is wrong and what to do next."""

    exit_code = 2

    def __init__(self, problem: str, *, remedy: str) -> None:
        super().__init__(f"{problem}\n{remedy}")
        self.problem = problem
        self.remedy = remedy


class Failed(SatchelError):
    """The request was understood, but a check, a write or a delivery did not succeed."""

    exit_code = 1


class OverBudget(SatchelError):
    """The required minimum does not fit. `needs` is a budget, as typed, that works."""

    exit_code = 3

    def __init__(self, limit: str, needs: str) -> None:
        super().__init__(
            f"The required items do not fit in a budget of {limit}.",
            remedy=f"Use --budget {needs}.",
        )
        self.needs = needs


class WouldBeCut(SatchelError):
    """A host would cut the packet. `needs` is a budget, as typed, that works; or else empty."""

    exit_code = 3

    def __init__(self, problem: str, needs: str) -> None:
        otherwise = "No budget makes it small enough. Shorten the task, or drop a pinned item."
        super().__init__(problem, remedy=f"Use --budget {needs}." if needs else otherwise)
        self.needs = needs


class Cause(StrEnum):
    """The reasons for not reading a file that code tells apart. Each value is what users see."""

    OUTSIDE = "outside the project"
    PRIVATE = "private file"
    CLOSED = "closed by the access catalog"
    HIDDEN = "hidden from agents"
    IGNORED = "ignored by git"
    MISNAMED = "its name is not plain UTF-8 text"
    MISSING = "no such file"
    NOT_REGULAR = "not a regular file"
    NOT_UTF8 = "not UTF-8 text"
    NOT_A_NOTEBOOK = "not a valid Jupyter notebook"
    LFS_POINTER = "a Git LFS pointer, not the file itself"
    EARLIER_PACKET = "an earlier packet"


REMEDIES: dict[str, str] = {
    Cause.CLOSED: "A person can change [access] in satchel's settings.",
    Cause.HIDDEN: "A person can pin it in the task's packet.",
    Cause.NOT_A_NOTEBOOK: "Resolve any merge conflict in it, and save it again from Jupyter.",
    Cause.LFS_POINTER: "Fetch it with `git lfs pull`.",
}


class Unreadable(SatchelError):
    """A file that cannot or may not be read.

    `cause` is a few words, fit for a footer: a `Cause`, or those of the system or of a parser.
    """

    def __init__(self, path: str, cause: str, line: int = 1, *, remedy: str = "") -> None:
        remedy = remedy or REMEDIES.get(cause, "Name a UTF-8 text file in this project.")
        super().__init__(f"Cannot read {path}: {cause}.", remedy=remedy)
        self.path = path
        self.cause = cause
        self.line = line


def unknown(what: str, wanted: str, known: Iterable[str], *, otherwise: str) -> SatchelError:
    """Build the error for a name that matches nothing, such as "No task is named ENG-9."

    Its remedy offers the nearest of the `known` names, or is `otherwise` if none is near.
    """
    from difflib import get_close_matches

    spelled = {name.casefold(): name for name in known}
    near = [spelled[name] for name in get_close_matches(wanted.casefold()[:200], spelled)]
    remedy = f"Did you mean {', '.join(near)}?" if near else otherwise
    return SatchelError(f"No {what} is named {wanted}.", remedy=remedy)


class Ambiguous(SatchelError):
    """A name that matches several things."""

    def __init__(self, wanted: str, matches: Iterable[str]) -> None:
        self.matches = sorted(matches)
        super().__init__(
            f"{wanted} is ambiguous.", remedy=f"Name one of: {listed(self.matches, 12)}"
        )
