"""The command that turns an inferred link into a declared one."""

from satchel.records.tasks import Task
from satchel.tui.bench import Bench
from satchel.tui.dialogs.base import Read
from satchel.tui.widgets.pager import lines_of


async def declare(bench: Bench) -> None:
    """Show the edit that would declare the link under the cursor, and make it if asked to."""
    from satchel.actions.link import plan_link

    task, ref = _link_at_cursor(bench)
    if not task or not ref:
        bench.say("There is no link to declare here. Inferred ones are marked ┄.")
        return
    edit = plan_link(bench.session.project, task, ref)

    def linked() -> None:
        bench.say(f"Declared {task.id} → {edit.ref} in {edit.file}.", "good")

    added = "".join(f"+ {line}\n" for line in str(edit).split("\n"))
    lines = [*lines_of(edit.file, "source"), *lines_of(f"\n{added}", "good")]
    await bench.ask(
        Read("Declare this link", lines, yes="declare"),
        lambda _: bench.session.declare(task, ref, linked, bench.fail),
    )


def _link_at_cursor(bench: Bench) -> tuple[Task | None, str]:
    session, pane = bench.session, bench.pane
    if pane is bench.impact and (row := bench.impact.rows.current):
        return session.task_named(row.affected.ref), row.affected.link
    if pane is bench.graph and (branch := bench.graph.rows.current) and branch.inferred:
        return session.task, branch.id
    item = bench.items.rows.current
    if pane is bench.items and item and item.candidate.origin in ("inferred", "manual"):
        return session.task, item.ref
    return None, ""
