"""Commands that change the packet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.actions.edit import choose, next_budget, stepped, toggled
from satchel.records.packet import Choice, Request
from satchel.records.settings import Budget
from satchel.tui.bench import Bench
from satchel.tui.dialogs.base import Ask, Read
from satchel.tui.panes.items import why_lines
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import short

if TYPE_CHECKING:
    from satchel.actions.search import Hit


async def toggle(bench: Bench) -> None:
    if not (item := bench.items.rows.current):
        return

    def flip(_agreed: bool = True) -> None:
        bench.session.edit(toggled(bench.session.editable(), item), at=item.ref)

    if item.required and item.text:
        warning = "If you drop it, the packet's footer says that you did."
        lines = [*why_lines(item), *lines_of(f"\n{warning}")]
        await bench.ask(Read("This item is required", lines, yes="drop it"), flip)
    else:
        flip()


def step(bench: Bench, *, more: bool) -> None:
    if not (item := bench.items.rows.current):
        return
    if after := stepped(bench.session.editable(), item, more=more):
        bench.session.edit(after, at=item.ref)
    elif not item.text and not more:
        bench.say(f"{short(item.ref)} is already out.")
    elif item.required and not more:
        bench.say(f"{short(item.ref)} is required, and can be no shorter. Space drops it.")
    else:
        bench.say(f"{short(item.ref)} has no {'more' if more else 'less'} to show.")


async def add(bench: Bench) -> None:
    from satchel.tui.dialogs.adding import AddDialog

    session = bench.session

    def pin(hit: Hit) -> None:
        bench.items.clear_filter()
        bench.go(bench.items)
        session.change(choose(session.editable().request, Choice(hit.ref)), at=hit.ref)

    await bench.ask(AddDialog(session.editable(), session.slow), pin)


def step_budget(bench: Bench, *, more: bool) -> None:
    set_budget(bench, next_budget(bench.session.editable().packet, more=more))


async def ask_budget(bench: Bench) -> None:
    advice = "Characters (6000, 32k) or tokens (8000t)."
    now = str(bench.session.editable().packet.budget)
    dialog = Ask("Budget", advice, Budget.parse, value=now, yes="set")
    await bench.ask(dialog, lambda budget: set_budget(bench, budget))


def set_budget(bench: Bench, budget: Budget) -> None:
    request = replace(bench.session.editable().request, budget=budget)
    bench.session.change(request, f"Budget {budget.limit:,} {budget.unit}")


def switch_inference(bench: Bench) -> None:
    request = bench.session.editable().request
    only = not request.declared_only
    words = "Declared links only" if only else "Inferred items too"
    bench.session.change(replace(request, declared_only=only), words)


def switch_format(bench: Bench) -> None:
    request = bench.session.editable().request
    if request.format == "md":
        bench.session.change(replace(request, format="xml"), "XML")
    else:
        bench.session.change(replace(request, format="md"), "Markdown")


def reset(bench: Bench) -> None:
    bench.session.change(Request(), "Reset")
