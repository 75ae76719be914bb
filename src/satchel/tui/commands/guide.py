"""Help, the command palette and the theme picker."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from satchel.actions.preferences import save_theme
from satchel.tui.commands.command import Command
from satchel.tui.dialogs.base import PickDialog, ReadDialog
from satchel.tui.panes.item_labels import MARKS
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import Indent
from satchel.tui.widgets.paint import Line, Palette, fit_text, justify

COLUMN = 56  # The width of one column of help.
MOVING = "Move about"  # The group of keys that are no use in the palette.
LIST_KEYS = {  # Each list binds these itself.
    "↑↓ j k": "Move; g and G go to the top and the end",
}


class HelpDialog(ReadDialog):
    """Shows blocks of lines, in two columns for as long as the screen has room for them."""

    def __init__(self, blocks: Sequence[list[Line]], width: int) -> None:
        self.blocks = blocks
        super().__init__("Keys", self._lines(width), classes="large")

    def on_resize(self) -> None:
        self.pager.show(self._lines(self.size.width))

    def _lines(self, width: int) -> list[Line]:
        if width <= 2 * COLUMN + 4:
            return list(chain(*self.blocks))
        half = len(self.blocks) // 2
        left_column = chain(*self.blocks[:half])
        right_column = chain(*self.blocks[half:])
        rows = zip_longest(left_column, right_column, fillvalue=())
        return [[*justify(left, (), COLUMN), *right] for left, right in rows]


async def show_help(presenter: Presenter, commands: Sequence[Command]) -> None:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for command in commands:
        if command.help:
            groups[command.group][command.shown] = command.help
    groups[MOVING] = LIST_KEYS | groups[MOVING]
    groups["Marks"] = MARKS
    blocks = [_block(name, entries) for name, entries in groups.items()]
    await presenter.app.push_screen(HelpDialog(blocks, presenter.size.width))


async def show_palette(presenter: Presenter, commands: Sequence[Command]) -> None:
    """Search the commands that work in the current pane, and run the one that is picked."""

    def draw(command: Command, width: int) -> Line:
        return _entry(command.shown, command.help)

    def run(command: Command) -> None:
        presenter.call_next(presenter.run_action, f"run({commands.index(command)})")

    offered = [
        command
        for command in commands
        if command.help and command.group != MOVING and command.works_in(presenter.pane.TITLE)
    ]
    dialog = PickDialog("Commands", offered, draw, words=lambda command: command.help, yes="run")
    await presenter.ask(dialog, run)


async def pick_theme(presenter: Presenter) -> None:
    """Try each theme as the cursor reaches it. Enter saves it, and esc restores the old one."""
    app, before = presenter.app, presenter.app.theme
    names = [name for name, theme in app.available_themes.items() if isinstance(theme, Palette)]

    def preview(name: str) -> None:
        app.theme = name

    def saved(_: None) -> None:
        presenter.say(f"{app.theme} is now your theme.")

    def keep(name: str | None) -> None:
        preview(name or before)
        if name:
            presenter.session.quick.run(
                "theme", lambda: save_theme(name), saved, presenter.show_error
            )

    def draw(name: str, width: int) -> Line:
        return [(name, "")]

    dialog = PickDialog(
        "Theme", names, draw, yes="keep", select=before, moved=preview, classes="peek"
    )
    await app.push_screen(dialog, keep)


def _block(name: str, entries: dict[str, str]) -> list[Line]:
    rows = [_entry(key, meaning) for key, meaning in entries.items()]
    return [[(name, "bold")], *rows, []]


def _entry(key: str, meaning: str) -> Line:
    return [(Indent(fit_text(key, 8)), "accent bold"), (meaning, "")]
