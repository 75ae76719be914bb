"""One row of the table of keys."""

from collections.abc import Callable

from msgspec import Struct

from satchel.tui.presenter import Presenter


class Command(Struct, frozen=True):
    """A key, with its help and the function that it runs."""

    group: str  # The heading under which help lists it.
    keys: str  # As Textual names them.
    shown: str  # The keys as help spells them.
    help: str  # Empty to leave it out of help and the palette.
    run: Callable[[Presenter], object]
    panes: str = ""  # The titles of the panes that it works in; empty for all.

    def works_in(self, pane: str) -> bool:
        return not self.panes or pane in self.panes.split()
