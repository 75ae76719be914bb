"""Give the terminal to another program, and take it back."""

from collections.abc import Callable

from textual.app import SuspendNotSupported

from satchel.actions.editor import edit_file, place_named
from satchel.actions.pasted import is_pasted
from satchel.tui.commands.tasks import invite
from satchel.tui.presenter import Presenter


def hand_over(presenter: Presenter, work: Callable[[], object]) -> None:
    """Run `work` with the workbench off the screen, then look at the project again."""
    try:
        # In this order: an error that left `suspend` would leave the screen suspended.
        with presenter.app.suspend(), presenter.reporting():
            work()
    except SuspendNotSupported:
        presenter.say("This terminal cannot be handed to another program.", "error")
    presenter.session.reload()


def edit_at(presenter: Presenter, where: str) -> None:
    hand_over(presenter, lambda: edit_file(presenter.session.project, where))


async def edit_row(presenter: Presenter) -> None:
    """Edit the file that is in trouble, what the cursor is on, or else the task's own card."""
    task, trouble = presenter.session.task, presenter.session.trouble
    where = place_named(presenter.session.project, trouble) if trouble else presenter.pane.where
    if where := where or (task.where if task and task.path else ""):
        edit_at(presenter, where)
    elif task and is_pasted(task.id):
        await invite(presenter, editing=task)
    else:
        presenter.say("This is in no file.")


async def list_problems(presenter: Presenter) -> None:
    from satchel.tui.dialogs.problems import ProblemsDialog

    dialog = ProblemsDialog([*presenter.theme_problems, *presenter.problems])
    await presenter.ask(dialog, lambda problem: edit_at(presenter, problem.where))
