"""Commands that move about: between panes, into a row and back out."""

from textual.widgets import Input

from satchel.records.tasks import Task
from satchel.tui.panes.pane import ListPane
from satchel.tui.presenter import Presenter


def to_pane(presenter: Presenter, number: int) -> None:
    if number <= len(presenter.panes):
        presenter.focus_pane(presenter.panes[number - 1])
    else:
        presenter.say("Nothing has run yet. r runs a check.")


def scroll_card(presenter: Presenter, pages: int) -> None:
    presenter.card.text.action_move(pages * max(presenter.card.size.height // 2, 1))


def fold(presenter: Presenter, *, more: bool) -> None:
    presenter.items.fold(more=more)
    presenter.sync_preview()


def next_pane(presenter: Presenter, step: int) -> None:
    panes = presenter.panes
    presenter.focus_pane(panes[(panes.index(presenter.pane) + step) % len(panes)])


async def zoom(presenter: Presenter) -> None:
    """Let the current pane fill the screen, or end that. In Graph, open the project's graph."""
    if presenter.pane is presenter.graph and not presenter.zoomed:
        from satchel.tui.dialogs.project_graph import GraphDialog

        session = presenter.session
        dialog = GraphDialog(session, presenter.graph.ref)
        await presenter.ask(dialog, lambda name: open_task(presenter, session.task_named(name)))
    else:
        presenter.main_pane, presenter.zoomed = presenter.pane, not presenter.zoomed
        presenter.place_panes()


def start_filter(presenter: Presenter) -> None:
    if isinstance(pane := presenter.pane, ListPane):
        pane.start_filter()
    else:
        pane.take_focus()


def back(presenter: Presenter) -> None:
    """Undo one step of moving: a filter, then a zoom, then back to Items, then to Tasks."""
    pane = presenter.pane
    if isinstance(pane, ListPane) and pane.field.display:
        pane.clear_filter()
    elif presenter.zoomed and not isinstance(presenter.focused, Input):
        presenter.zoomed = False
        presenter.place_panes()
    else:
        presenter.clear_selection()
        to_tasks = pane in (presenter.tasks, presenter.items)
        presenter.focus_pane(presenter.tasks if to_tasks else presenter.items)


def select_task(presenter: Presenter, task: Task | None) -> None:
    """Make a task the current one, and leave the focus where it is."""
    if task:
        presenter.session.open(task)
        presenter.tasks.clear_filter()
        presenter.show_tasks()


def open_task(presenter: Presenter, task: Task | None) -> None:
    """Make a task the current one, and go to its items."""
    if task:
        select_task(presenter, task)
        presenter.focus_pane(presenter.items)


async def open_row(presenter: Presenter) -> None:
    """Open the row under the cursor: a task's packet, an item's text, or else a ref's impact."""
    pane = presenter.pane
    if pane is presenter.tasks:
        presenter.follow_cursor()
        presenter.focus_pane(presenter.items)
    elif pane is presenter.items and (item := presenter.items.item):
        from satchel.tui.dialogs.source import SourceDialog

        if item.candidate.lines:
            await presenter.app.push_screen(SourceDialog(presenter.session, item))
        else:
            presenter.say(f"There is no text to read: {item.why_out or 'it is empty'}.")
    elif pane.ref in presenter.session.overview.rows:
        open_task(presenter, presenter.session.task_named(pane.ref))
    elif pane.ref:
        impact_of_row(presenter)


def impact_of_row(presenter: Presenter) -> None:
    """Ask Impact about the row under the cursor.

    For an item that is not code, the question is about its whole file or task.
    """
    item = presenter.items.item if presenter.pane is presenter.items else None
    ref = presenter.pane.ref
    if item and item.section != "source":
        ref = item.candidate.path or ref.partition("#")[0]
    presenter.impact.ask(ref)
    presenter.focus_pane(presenter.impact)
    presenter.impact.to_rows()


def to_section(presenter: Presenter, section: str) -> None:
    """Go to the first item of a section that was clicked in the budget bar.

    The section "frame" is the packet's own text around the items, and leads to the footer.
    """
    items = [item for item in presenter.preview.text.items if item.section == section]
    if items:
        first = items[0]
        presenter.items.clear_filter()
        presenter.items.reveal(first.ref)
        presenter.focus_pane(presenter.items)
        presenter.preview.point_at(first)
    elif section == "frame":
        presenter.focus_pane(presenter.preview)
        presenter.preview.text.scroll_end(animate=False)
