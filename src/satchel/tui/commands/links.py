"""The command that turns an inferred link into a declared one."""

from satchel.records.tasks import Task
from satchel.tui.dialogs.base import ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import task_phrase


async def link_row(presenter: Presenter) -> None:
    """Show the edit that would declare the link under the cursor, and make it if asked to."""
    from satchel.actions.link import plan_link

    task, ref = _link_at_cursor(presenter)
    if not task or not ref:
        presenter.say("There is nothing to link here. A guess or a pin can be linked.")
        return
    edit = plan_link(presenter.session.project, task, ref)

    def linked() -> None:
        presenter.say(f"Linked {task_phrase(task.id)} → {edit.ref} in {edit.file}.", "good")

    added = "".join(f"+ {line}\n" for line in str(edit).split("\n"))
    lines = [*lines_of(edit.file, "source"), *lines_of(f"\n{added}", "good")]
    await presenter.ask(
        ReadDialog("Link it to the task, for everyone", lines, yes="write it"),
        lambda _: presenter.session.link(task, ref, linked, presenter.show_error),
    )


def _link_at_cursor(presenter: Presenter) -> tuple[Task | None, str]:
    """Return the task that would declare the link under the cursor, and the ref to link to.

    If there is nothing to link, one of the two is empty.
    """
    session, pane = presenter.session, presenter.pane
    if pane is presenter.impact:
        row = presenter.impact.rows.current
        if row:
            return session.task_named(row.affected.ref), row.affected.link
    elif pane is presenter.graph:
        branch = presenter.graph.rows.current
        if branch and branch.inferred:
            return session.task, branch.id
    elif pane is presenter.items:
        item = presenter.items.item
        if item and item.candidate.origin in ("inferred", "scouted", "manual"):
            return session.task, presenter.items.ref
    return None, ""
