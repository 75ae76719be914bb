"""Commands about the list of tasks: paste one, fetch a tracker's, show the finished ones."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.widget import AwaitMount

from satchel.actions import pasted, trackers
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
ADVICE = "Name the files, functions or errors that it is about. The first line is its title."
PACK, SAVE = Hint("enter", "pack"), Hint("ctrl+n", "save as card", "^n")
FETCH, SEE_SAMPLE = Hint("ctrl+g", "fetch", "^g"), Hint("ctrl+t", "see a sample", "^t")


def list_pasted(presenter: Presenter) -> None:
    """Add the tasks that were pasted earlier to the list. With nothing open, ask for a task."""
    session, project, task = presenter.session, presenter.session.project, presenter.session.task

    def work() -> list[Task]:
        with suppress(SatchelError):  # The journal's trouble is told when it is first needed.
            if task and pasted.is_pasted(task.id):
                pasted.keep(project, task)
            return pasted.pasted_tasks(project)
        return []

    def found(kept: list[Task]) -> None:
        if kept:
            session.list_loose([*session.loose, *kept])
        if not session.task and presenter.is_active:
            invite(presenter)

    session.quick.run("pasted", work, found, presenter.fail)


def invite(presenter: Presenter, text: str = "", editing: Task | None = None) -> AwaitMount:
    """Ask for a task, or for a pasted one's new text. It becomes a card only if the user says so.

    New text that does not become a task, after esc or a failed save, is offered again next time.
    """
    from satchel.tui.dialogs.writing import WriteDialog

    session, project = presenter.session, presenter.session.project

    def made(task: Task) -> None:
        presenter.unsent.pop("task", None)
        session.task = task
        others = [each for each in session.loose if not editing or each.id != editing.id]
        session.list_loose([task, *others])
        open_task(presenter, task)
        if task.path:
            session.reload(explained=True)

    def typed(answer: Typed) -> None:
        if not editing:
            presenter.unsent["task"] = answer.text
        if answer.key == SEE_SAMPLE.key:
            presenter.app.exit(SAMPLE)
        elif answer.key == FETCH.key:
            fetch(presenter)
        elif answer.key != "escape":
            make = pasted.paste if answer.key == PACK.key else pasted.save_as_card
            work = partial(make, project, answer.text, replacing=editing)
            session.quick.run("new", work, made, presenter.fail)

    advice, hints = [ADVICE], [PACK, SAVE]
    if not session.overview.rows:
        offers = trackers.offers(project)[:1]
        can_fetch = [offer for offer in offers if offer.installed]
        offered = [f"ctrl+g fetches the tasks in {x.title}, with {x.program}." for x in can_fetch]
        advice = [WELCOME, *(offered or map(str, offers)), ADVICE]
        hints += [FETCH, SEE_SAMPLE] if can_fetch else [SEE_SAMPLE]
    text = pasted.text_of(project, editing) if editing else text or presenter.unsent.get("task", "")
    title = "Edit the task" if editing else "Type or paste a task"
    lines = lines_of("\n".join(advice), "muted")
    return presenter.ask(
        WriteDialog(title, lines, text, *hints, needs_text=(PACK.key, SAVE.key)), typed
    )


def forget_pasted(presenter: Presenter) -> None:
    session, task = presenter.session, presenter.session.chosen()
    if not pasted.is_pasted(task.id):
        raise SatchelError(f"{task.id} belongs to its tracker.", remedy="X removes pasted tasks.")
    pasted.forget(session.project, task)
    session.task = None
    session.list_loose([each for each in session.loose if each.id != task.id])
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
        session.reload(explained=True)
        presenter.say("The tasks are up to date.", "good")

    presenter.say(f"Fetching the tasks in {' and '.join(names)}…")
    if not session.trackers.is_due("fetch"):
        session.trackers.run("fetch", work, fetched, presenter.fail)
