"""Commands that bring in a task that no tracker holds yet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.tasks import find_task, new_task
from satchel.records.tasks import Task
from satchel.tui.moving import open_task

if TYPE_CHECKING:
    from textual.widget import AwaitMount

    from satchel.tui.bench import Bench
    from satchel.tui.new_task import Typed

SAMPLE = "sample"  # What the workbench returns when the user asks to see a sample instead.


def invite(bench: Bench) -> AwaitMount:
    """Ask for a task. It is written to a card only if the user says so."""
    from satchel.tui.new_task import NewTaskDialog

    session = bench.session

    def made(task: Task) -> None:
        session.open(task)
        open_task(bench, task.id)

    def saved(task: Task) -> None:
        session.task = task
        session.reload()
        bench.go(bench.items)

    def typed(answer: Typed | None) -> None:
        if not answer:
            return
        project, (title, _, body) = session.project, answer.text.strip().partition("\n")
        if answer.use == "sample":
            bench.app.exit(SAMPLE)
        elif answer.use == "save":
            title = title.lstrip("# ")
            session.quick.run("new", lambda: new_task(project, title, body), saved, bench.fail)
        else:
            session.quick.run("new", lambda: find_task(project, text=answer.text), made, bench.fail)

    return bench.app.push_screen(NewTaskDialog(first=not session.overview.rows), typed)
