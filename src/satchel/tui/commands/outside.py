"""Give the terminal to another program, and take it back."""

from collections.abc import Callable

from textual.app import SuspendNotSupported

from satchel.actions.editor import edit_file, place_named
from satchel.tui.bench import Bench


def hand_over(bench: Bench, work: Callable[[], object]) -> None:
    """Run `work` with the workbench off the screen, then look at the project again."""
    try:
        # In this order: an error that left `suspend` would leave the screen suspended.
        with bench.app.suspend(), bench.reporting():
            work()
    except SuspendNotSupported:
        bench.say("This terminal cannot be handed to another program.", "error")
    bench.session.reload()


def edit_at(bench: Bench, where: str) -> None:
    hand_over(bench, lambda: edit_file(bench.session.project, where))


def edit_row(bench: Bench) -> None:
    """Edit the file that is in trouble, what the cursor is on, or else the task's own card."""
    task, trouble = bench.session.task, bench.session.trouble
    where = place_named(bench.session.project, trouble) if trouble else bench.pane.where
    if where := where or (task.where if task and task.path else ""):
        edit_at(bench, where)
    else:
        bench.say("This is in no file.")


async def list_problems(bench: Bench) -> None:
    from satchel.tui.dialogs.problems import ProblemsDialog

    dialog = ProblemsDialog([*bench.theme_problems, *bench.problems])
    await bench.ask(dialog, lambda problem: edit_at(bench, problem.where))
