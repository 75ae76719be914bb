"""The command that brings in a task that no tracker holds yet."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.widget import AwaitMount

from satchel.actions.tasks import find_task, new_task
from satchel.actions.trackers import offers
from satchel.records.tasks import Task
from satchel.tui.commands.moving import open_task
from satchel.tui.presenter import Presenter

if TYPE_CHECKING:
    from satchel.tui.dialogs.new_task import Typed

SAMPLE = "sample"  # What the workbench returns when the user asks to see a sample instead.


def invite(presenter: Presenter, text: str = "") -> AwaitMount:
    """Ask for a task. It is written to a card only if the user says so.

    Text that does not become a task, after esc or a failed save, is offered again next time.
    """
    from satchel.tui.dialogs.new_task import NewTaskDialog

    session = presenter.session

    def made(task: Task) -> None:
        presenter.unsent = ""
        open_task(presenter, task)

    def saved(task: Task) -> None:
        presenter.unsent, session.task = "", task
        session.reload()
        presenter.tasks.clear_filter()
        presenter.go(presenter.items)

    def typed(answer: Typed) -> None:
        presenter.unsent = answer.text
        if answer.use == "sample":
            presenter.app.exit(SAMPLE)
        elif answer.use == "save":
            title, _, body = answer.text.strip().partition("\n")
            work = partial(new_task, session.project, title.lstrip("# "), body)
            session.quick.run("new", work, saved, presenter.fail)
        elif answer.use == "pack":
            work = partial(find_task, session.project, text=answer.text)
            session.quick.run("new", work, made, presenter.fail)

    first = not session.overview.rows
    offer = "\n".join(map(str, offers(session.project))) if first else ""
    return presenter.ask(NewTaskDialog(text or presenter.unsent, first=first, offer=offer), typed)
