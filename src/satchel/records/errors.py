"""Problems that a user can fix. None of them is shown with a traceback."""

from collections.abc import Iterable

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


class Unreadable(SatchelError):
    """A file that cannot or may not be read. `cause` is a few words, fit for a footer."""

    def __init__(self, path: str, cause: str, line: int = 1, *, remedy: str = "") -> None:
        remedy = remedy or "Name a UTF-8 text file in this project."
        super().__init__(f"Cannot read {path}: {cause}.", remedy=remedy)
        self.path = path
        self.cause = cause
        self.line = line


def unknown(what: str, wanted: str, known: Iterable[str], *, otherwise: str) -> SatchelError:
    """Build the error for a name that matches nothing, with the nearest names."""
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
