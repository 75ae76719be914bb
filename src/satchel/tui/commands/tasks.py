"""Commands about the list of tasks: paste one, fetch a tracker's, show the finished ones."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.widget import AwaitMount

from satchel.actions import pasted, trackers
from satchel.actions.project import Project
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.tui.commands.moving import open_task
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import lines_of

if TYPE_CHECKING:
    from satchel.tui.dialogs.writing import Typed

SAMPLE = "sample"  # What the workbench returns when the user asks to see a sample instead.
WELCOME = "No tasks were found here, and satchel needs no tracker."
ADVICE = (
    "Give the task a title on its first line, and name the files, functions or errors it is about."
)
PACK, SAVE = Hint("enter", "pack"), Hint("ctrl+n", "save as card", "^n")
FETCH, SEE_SAMPLE = Hint("ctrl+g", "fetch", "^g"), Hint("ctrl+t", "see a sample", "^t")


def list_pasted(presenter: Presenter) -> None:
    """Add the tasks that were pasted earlier to the list. With nothing open, ask for a task."""
    session = presenter.session
    project, task = session.project, session.task

    def work() -> list[Task]:
        with suppress(SatchelError):  # The journal's trouble is told when it is first needed.
            if task and pasted.is_pasted(task.id):
                pasted.keep(project, task)
            return pasted.pasted_tasks(project)
        return []

    def show(kept: list[Task]) -> None:
        if kept:
            session.list_standalone([*session.standalone, *kept])
        if not session.task and presenter.is_active:
            ask_for_task(presenter)

    session.quick.run("pasted", work, show, presenter.show_error)


def ask_for_task(presenter: Presenter, text: str = "", editing: Task | None = None) -> AwaitMount:
    """Ask for a task, or for a pasted one's new text. It becomes a card only if the user says so.

    New text that does not become a task, after esc or a failed save, is offered again next time.
    """
    from satchel.tui.dialogs.writing import WriteDialog

    project = presenter.session.project
    advice, hints = [ADVICE], [PACK, SAVE]
    if not presenter.session.overview.rows:
        advice, hints = _first_run(project)
    if editing:
        title = "Edit the task"
        text = pasted.text_of(project, editing)
    else:
        title = "Type or paste a task"
        text = text or presenter.unused_text.get("task", "")
    lines = lines_of("\n".join(advice), "muted")
    dialog = WriteDialog(title, lines, text, *hints, needs_text=(PACK.key, SAVE.key))
    return presenter.ask(dialog, partial(_take_text, presenter, editing))


def _first_run(project: Project) -> tuple[list[str], list[Hint]]:
    """Return the advice and the keys for a project in which no task was found."""
    offer = next(iter(trackers.offers(project)), None)
    if not offer:
        return [WELCOME, ADVICE], [PACK, SAVE, SEE_SAMPLE]
    if not offer.installed:
        return [WELCOME, str(offer), ADVICE], [PACK, SAVE, SEE_SAMPLE]
    how = f"ctrl+g fetches the tasks in {offer.title}, with {offer.program}."
    return [WELCOME, how, ADVICE], [PACK, SAVE, FETCH, SEE_SAMPLE]


def _take_text(presenter: Presenter, editing: Task | None, typed: Typed) -> None:
    """Do what the key that closed the task dialog asks for."""
    if not editing:
        presenter.unused_text["task"] = typed.text
    if typed.key == SEE_SAMPLE.key:
        presenter.app.exit(SAMPLE)
    elif typed.key == FETCH.key:
        fetch(presenter)
    elif typed.key != "escape":
        make = pasted.paste if typed.key == PACK.key else pasted.save_as_card
        work = partial(make, presenter.session.project, typed.text, replacing=editing)
        done = partial(_open_new, presenter, editing)
        presenter.session.quick.run("new", work, done, presenter.show_error)


def _open_new(presenter: Presenter, replaced: Task | None, task: Task) -> None:
    """List and open a task that was just pasted or saved, in place of the one it `replaced`."""
    session = presenter.session
    presenter.unused_text.pop("task", None)
    session.task = task
    others = [other for other in session.standalone if not replaced or other.id != replaced.id]
    session.list_standalone([task, *others])
    open_task(presenter, task)
    if task.path:  # It is a card now, which the project has yet to read.
        session.reload(expected=True)


def forget_pasted(presenter: Presenter) -> None:
    session, task = presenter.session, presenter.session.require_task()
    pasted.forget(session.project, task)
    session.task = None
    session.list_standalone([other for other in session.standalone if other.id != task.id])
    presenter.show_packet()
    presenter.say(f"Removed from the list. `satchel open {task.id}` brings it back.")


def switch_finished(presenter: Presenter) -> None:
    presenter.tasks.shows_finished = not presenter.tasks.shows_finished
    presenter.show_tasks()
    presenter.place_panes()
    presenter.follow_cursor()
    presenter.say(f"Finished tasks are {'shown' if presenter.tasks.shows_finished else 'hidden'}.")


def fetch(presenter: Presenter) -> None:
    """Refresh the local copy of a tracker's tasks, through its own program."""
    session, project = presenter.session, presenter.session.project
    names = trackers.to_fetch(project)

    def work() -> None:
        for name in names:
            trackers.fetch(project, name)

    def fetched(_: None) -> None:
        session.reload(expected=True)
        presenter.say("The tasks are up to date.", "good")

    presenter.say("Fetching the tasks…")
    if not session.trackers.is_pending("fetch"):
        session.trackers.run("fetch", work, fetched, presenter.show_error)
