"""Commands that move about: between panes, into a row and back out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.widgets import Input

from satchel.records.packet import Item
from satchel.records.tasks import Problem
from satchel.tui.dialogs import Read
from satchel.tui.outside import edit_at
from satchel.tui.pager import lines_of
from satchel.tui.paint import Line
from satchel.tui.panes.impact import ImpactPane
from satchel.tui.panes.items import why_lines
from satchel.tui.panes.pane import ListPane
from satchel.tui.syntax import coloured, suffix_of

if TYPE_CHECKING:
    from satchel.tui.bench import Bench


def next_pane(bench: Bench, step: int) -> None:
    bench.go(bench.panes[(bench.panes.index(bench.pane) + step) % len(bench.panes)])


async def zoom(bench: Bench) -> None:
    if bench.pane is bench.graph and not bench.zoomed:
        from satchel.tui.project_graph import GraphDialog

        await bench.app.push_screen(GraphDialog(bench), lambda name: open_task(bench, name))
    else:
        bench.zoomed = not bench.zoomed
        bench.go(bench.pane)


def start_filter(bench: Bench) -> None:
    if isinstance(pane := bench.pane, ListPane | ImpactPane):
        pane.start_filter()


def back(bench: Bench) -> None:
    pane = bench.pane
    if isinstance(pane, ListPane) and pane.field.display:
        pane.clear_filter()
    elif bench.zoomed and not isinstance(bench.focused, Input):
        bench.zoomed = False
        bench.place_panes()
    else:
        bench.clear_selection()
        bench.go(bench.tasks if pane in (bench.tasks, bench.items) else bench.items)


def open_task(bench: Bench, task_id: str | None) -> None:
    if task := bench.session.task_named(task_id or ""):
        bench.session.open(task)
        bench.tasks.clear_filter()
        bench.tasks.show(bench.session.overview, task.id)
        bench.go(bench.items)


async def open_row(bench: Bench) -> None:
    pane = bench.pane
    if pane is bench.tasks:
        bench.follow_cursor()
        bench.go(bench.items)
    elif pane is bench.items and (item := bench.items.rows.current):
        await bench.app.push_screen(Read(item.ref, _all_of(item), classes="large"))
    elif pane.ref in bench.session.overview.rows:
        open_task(bench, pane.ref)
    elif pane.ref:
        impact_of_row(bench)


def impact_of_row(bench: Bench) -> None:
    item = bench.items.rows.current if bench.pane is bench.items else None
    ref = bench.pane.ref
    if item and item.section != "source":
        ref = item.candidate.path or ref.partition("#")[0]
    bench.impact.ask(ref)
    bench.go(bench.impact)
    bench.set_focus(bench.impact.rows, scroll_visible=False)


def to_section(bench: Bench, section: str) -> None:
    """Go to the first item of a section; the frame's part of the meter leads to the footer."""
    if first := next((i for i in bench.preview.text.items if i.section == section), None):
        bench.items.clear_filter()
        bench.items.fill(bench.items.all, at=first.ref)
        bench.go(bench.items)
        bench.preview.text.point_at(first)
    elif section == "frame":
        bench.preview.text.scroll_end(animate=False)


async def list_problems(bench: Bench) -> None:
    from satchel.tui.problems import ProblemsDialog

    def chosen(problem: Problem | None) -> None:
        if problem:
            edit_at(bench, problem.where)

    await bench.app.push_screen(ProblemsDialog([*bench.theme_problems, *bench.problems]), chosen)


def _all_of(item: Item) -> list[Line]:
    """Give a candidate's whole text, with the lines that the packet quotes marked."""
    first, last = item.candidate.span
    texts = [line.rstrip("\n").expandtabs(4) for line in item.candidate.lines[first - 1 : last]]
    quoted = {number for start, end in item.runs for number in range(start, end + 1)}
    lines = [*why_lines(item), *lines_of("")]
    for number, line in enumerate(coloured(texts, suffix_of(item)), first):
        bar = "▌" if number in quoted else " "
        lines.append([(bar, item.section), (f"{number:>{len(str(last))}} ", "frame"), *line])
    return lines
