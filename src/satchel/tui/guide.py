"""Help, the command palette and the theme picker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.themes import save_theme
from satchel.tui.commands import COMMANDS, Command
from satchel.tui.dialogs import Pick, Read
from satchel.tui.paint import Line, Palette, cell
from satchel.tui.panes.items import MARKS

if TYPE_CHECKING:
    from satchel.tui.bench import Bench

LEGEND = {**MARKS, "┄": "inferred", "↓": "lost room", "↑": "gained room"}


async def show_help(bench: Bench) -> None:
    lines: list[Line] = []
    for group in dict.fromkeys(command.group for command in COMMANDS):
        lines.append([(group, "bold")])
        lines += [_draw(each, 70) for each in COMMANDS if each.group == group and each.help]
        lines.append([])
    lines.append([("Marks", "bold")])
    lines += [[(f"{mark:<8}", "accent bold"), (meaning, "")] for mark, meaning in LEGEND.items()]
    await bench.app.push_screen(Read("Keys", lines))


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
        Pick("Theme", list(themes), draw, yes="keep", at=before, moved=wear), chosen
    )


def _draw(command: Command, width: int) -> Line:
    return [(cell(command.shown, 8), "accent bold"), (cell(command.help, width - 8).rstrip(), "")]
