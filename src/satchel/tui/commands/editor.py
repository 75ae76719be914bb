"""Commands that lead to the user's editor."""

from satchel.actions.editor import location_in
from satchel.actions.pasted import is_pasted
from satchel.actions.trackers import fetched_from
from satchel.tui.commands.tasks import ask_for_task
from satchel.tui.presenter import Presenter


async def edit_row(presenter: Presenter) -> None:
    """Open the editor on whatever the user most likely means.

    That is the file that the session's error names or, without an error, the row under the cursor.
    Failing that, it is the task's card. A pasted task has no file, and is edited in a dialog.
    """
    session, task = presenter.session, presenter.session.task
    error = session.error
    where = location_in(session.project, error) if error else presenter.pane.where
    if not where and task and task.path:
        where = task.where
    if tracker := fetched_from(session.project, where):
        presenter.say(f"This task is kept in {tracker}. Edit it there, and S fetches it again.")
    elif where:
        presenter.open_editor(where)
    elif task and is_pasted(task.id):
        await ask_for_task(presenter, editing=task)
    else:
        presenter.say("This is in no file.")


async def list_problems(presenter: Presenter) -> None:
    from satchel.tui.dialogs.problems import ProblemsDialog

    dialog = ProblemsDialog([*presenter.theme_problems, *presenter.problems])
    await presenter.ask(dialog, lambda problem: presenter.open_editor(problem.where))
