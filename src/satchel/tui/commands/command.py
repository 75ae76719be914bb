"""One row of the table of keys."""

from collections.abc import Callable

from msgspec import Struct

from satchel.tui.presenter import Presenter


class Command(Struct, frozen=True):
    group: str
    keys: str  # As Textual names them.
    shown: str
    help: str
    run: Callable[[Presenter], object]
    panes: str = ""  # The titles of the panes that it works in; empty for all.

    def works_in(self, pane: str) -> bool:
        return not self.panes or pane in self.panes.split()
