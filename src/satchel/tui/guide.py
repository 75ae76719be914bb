"""Help, the command palette and the theme picker."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from satchel.actions.themes import save_theme
from satchel.tui.commands import COMMANDS, Command
from satchel.tui.dialogs import Pick, Read
from satchel.tui.paint import Line, Palette, cell
from satchel.tui.panes.items import MARKS

if TYPE_CHECKING:
    from satchel.tui.bench import Bench

LEGEND = {**MARKS, "┄": "inferred", "↓": "lost room", "↑": "gained room"}
COLUMN = 56
BLANK = [(" " * COLUMN, "")]


async def show_help(bench: Bench) -> None:
    groups: dict[str, list[Line]] = defaultdict(list)
    for command in filter(lambda command: command.help, COMMANDS):
        groups[command.group].append(_draw(command, COLUMN))
    groups["Marks"] = [_entry(mark, meaning, COLUMN) for mark, meaning in LEGEND.items()]
    blocks = [[[(cell(name, COLUMN), "bold")], *lines, BLANK] for name, lines in groups.items()]
    half = (len(blocks) + 1) // 2 if bench.size.width > 2 * COLUMN + 4 else len(blocks)
    left, right = (list(chain(*part)) for part in (blocks[:half], blocks[half:]))
    lines = [
        [*one, *other] for one, other in zip_longest(left, right, fillvalue=BLANK * bool(right))
    ]
    await bench.app.push_screen(Read("Keys", lines, classes="large"))


async def show_palette(bench: Bench) -> None:
    async def chosen(command: Command | None) -> None:
        if command:
            await bench.action_run(COMMANDS.index(command))

    offered = [each for each in COMMANDS if each.help and each.works_in(bench.pane.TITLE)]
    dialog = Pick("Commands", offered, _draw, words=lambda command: command.help, yes="run")
    await bench.app.push_screen(dialog, chosen)


async def pick_theme(bench: Bench) -> None:
    app, before = bench.app, bench.app.theme
    themes = {
        name: each for name, each in app.available_themes.items() if isinstance(each, Palette)
    }

    def wear(name: str) -> None:
        app.theme = name

    def saved(_: None) -> None:
        bench.say(f"{app.theme} is now your theme.")

    def chosen(name: str | None) -> None:
        wear(name or before)
        if name:
            bench.session.quick.run("theme", lambda: save_theme(name), saved, bench.fail)

    def draw(name: str, width: int) -> Line:
        return [(name, "")]

    await app.push_screen(
        Pick("Theme", list(themes), draw, yes="keep", at=before, moved=wear, classes="peek"), chosen
    )


def _draw(command: Command, width: int) -> Line:
    return _entry(command.shown, command.help, width)


def _entry(key: str, meaning: str, width: int) -> Line:
    return [(cell(key, 7), "accent bold"), (cell(meaning, width - 7), "")]
