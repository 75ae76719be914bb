"""Commands that move about: between panes, into a row and back out."""

from textual.widgets import Input

from satchel.records.tasks import Task
from satchel.tui.bench import Bench
from satchel.tui.panes.pane import ListPane


def next_pane(bench: Bench, step: int) -> None:
    bench.go(bench.panes[(bench.panes.index(bench.pane) + step) % len(bench.panes)])


async def zoom(bench: Bench) -> None:
    if bench.pane is bench.graph and not bench.zoomed:
        from satchel.tui.dialogs.project_graph import GraphDialog

        session = bench.session
        dialog = GraphDialog(session, bench.graph.ref)
        await bench.ask(dialog, lambda name: open_task(bench, session.task_named(name)))
    else:
        bench.lead, bench.zoomed = bench.pane, not bench.zoomed
        bench.place_panes()


def start_filter(bench: Bench) -> None:
    if isinstance(pane := bench.pane, ListPane):
        pane.start_filter()
    else:
        pane.take_keys()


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


def open_task(bench: Bench, task: Task | None) -> None:
    if task:
        bench.session.open(task)
        bench.tasks.clear_filter()
        bench.show_tasks()
        bench.go(bench.items)


async def open_row(bench: Bench) -> None:
    pane = bench.pane
    if pane is bench.tasks:
        bench.follow_cursor()
        bench.go(bench.items)
    elif pane is bench.items and (item := bench.items.rows.current):
        from satchel.tui.dialogs.source import SourceDialog

        await bench.app.push_screen(SourceDialog(item))
    elif pane.ref in bench.session.overview.rows:
        open_task(bench, bench.session.task_named(pane.ref))
    elif pane.ref:
        impact_of_row(bench)


def impact_of_row(bench: Bench) -> None:
    item = bench.items.rows.current if bench.pane is bench.items else None
    ref = bench.pane.ref
    if item and item.section != "source":
        ref = item.candidate.path or ref.partition("#")[0]
    bench.impact.ask(ref)
    bench.go(bench.impact)
    bench.impact.to_rows()


def to_section(bench: Bench, section: str) -> None:
    """Go to the first item of a section; the frame's part of the meter leads to the footer."""
    if first := next((i for i in bench.preview.text.items if i.section == section), None):
        bench.items.clear_filter()
        bench.items.fill(bench.items.all, at=first.ref)
        bench.go(bench.items)
        bench.preview.point_at(first)
    elif section == "frame":
        bench.preview.text.scroll_end(animate=False)
