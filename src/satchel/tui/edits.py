"""Commands that change the packet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.actions.edit import choose, next_budget, stepped, toggled
from satchel.records.packet import Choice, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Task
from satchel.tui.dialogs import Ask, Read
from satchel.tui.pager import lines_of
from satchel.tui.panes.items import why_lines
from satchel.tui.words import short

if TYPE_CHECKING:
    from satchel.actions.search import Hit
    from satchel.tui.bench import Bench


async def toggle(bench: Bench) -> None:
    if not (item := bench.items.rows.current):
        return

    def flip(agreed: bool | None = True) -> None:
        if agreed:
            bench.session.edit(lambda draft: toggled(draft, item), at=item.ref)

    if item.required and item.text:
        warning = "If you drop it, the packet's footer says that you did."
        lines = [*why_lines(item), *lines_of(f"\n{warning}")]
        await bench.app.push_screen(Read("This item is required", lines, yes="drop it"), flip)
    else:
        flip()


def step(bench: Bench, *, more: bool) -> None:
    if not (item := bench.items.rows.current) or not (draft := bench.session.current):
        return
    if after := stepped(draft, item, more=more):
        bench.session.edit(lambda _: after, at=item.ref)
    elif item.required and not more:
        bench.say(f"{short(item.ref)} is required, and can be no shorter. Space drops it.")
    else:
        bench.say(f"{short(item.ref)} has no {'more' if more else 'less'} to show.")


def step_budget(bench: Bench, *, more: bool) -> None:
    if draft := bench.session.current:
        set_budget(bench, next_budget(draft.packet, more=more))


def set_budget(bench: Bench, budget: Budget | None) -> None:
    if budget and (draft := bench.session.current):
        words = f"Budget {budget.limit:,} {budget.unit}"
        bench.session.change(replace(draft.request, budget=budget), words)


async def ask_budget(bench: Bench) -> None:
    if draft := bench.session.current:
        advice = "Characters (6000, 32k) or tokens (8000t)."
        dialog = Ask("Budget", advice, Budget.parse, value=str(draft.packet.budget), yes="set")
        await bench.app.push_screen(dialog, lambda budget: set_budget(bench, budget))


def switch_inference(bench: Bench) -> None:
    if draft := bench.session.current:
        only = not draft.request.declared_only
        words = "Declared links only" if only else "Inferred items too"
        bench.session.change(replace(draft.request, declared_only=only), words)


def switch_format(bench: Bench) -> None:
    if draft := bench.session.current:
        xml = draft.request.format == "md"
        request = replace(draft.request, format="xml" if xml else "md")
        bench.session.change(request, "XML" if xml else "Markdown")


def reset(bench: Bench) -> None:
    bench.session.change(Request(), "Reset")


async def add(bench: Bench) -> None:
    from satchel.tui.adding import AddDialog

    def pin(hit: Hit | None) -> None:
        if hit:
            choice = Choice(hit.ref)
            bench.go(bench.items)
            bench.session.edit(
                lambda now: now.with_request(choose(now.request, choice)), at=hit.ref
            )

    if draft := bench.session.current:
        await bench.app.push_screen(AddDialog(draft, bench.session.slow), pin)


async def declare(bench: Bench) -> None:
    """Declare the link that the cursor is on: an inferred item, neighbour or affected task."""
    task, ref = bench.session.task, ""
    if bench.pane is bench.impact and (hit := bench.impact.rows.current):
        task, ref = bench.session.task_named(hit.affected.ref), hit.affected.link
    elif bench.pane is bench.graph and (branch := bench.graph.rows.current):
        ref = branch.id if branch.inferred else ""
    elif bench.pane is bench.items and (item := bench.items.rows.current):
        ref = item.ref if item.candidate.origin in ("inferred", "manual") else ""
    if task and ref:
        await declare_link(bench, task, ref)
    else:
        bench.say("There is no link to declare here. Inferred ones are marked ┄.")


async def declare_link(bench: Bench, task: Task, ref: str) -> None:
    """Show the edit that would link a task to a ref, and make it if the user agrees."""
    from satchel.actions.link import link, plan_link

    session = bench.session
    edit = plan_link(session.project, task, ref)

    def linked(_: object) -> None:
        bench.say(f"Declared {task.id} → {edit.ref} in {edit.file}.", "good")
        session.reload()

    def agreed(yes: bool | None) -> None:
        if yes:
            project = session.project
            session.quick.run(f"link {ref}", lambda: link(project, task, ref), linked, bench.fail)

    added = "".join(f"+ {line}\n" for line in str(edit).split("\n"))
    lines = [*lines_of(edit.file, "source"), *lines_of(f"\n{added}", "good")]
    await bench.app.push_screen(Read("Declare this link", lines, yes="declare"), agreed)
