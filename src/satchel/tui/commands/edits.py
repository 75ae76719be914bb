"""Commands that change the packet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.actions.edit import choose, next_budget, stepped, toggled
from satchel.records.packet import Choice, Request
from satchel.records.settings import Budget
from satchel.tui.dialogs.base import Ask, Read
from satchel.tui.panes.items import why_lines
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import short

if TYPE_CHECKING:
    from satchel.actions.search import Hit


async def toggle(presenter: Presenter) -> None:
    if not (item := presenter.items.rows.current):
        return

    def flip(_agreed: bool = True) -> None:
        presenter.session.edit(toggled(presenter.session.editable(), item), at=item.ref)

    if item.required and item.text:
        warning = "If you drop it, the packet's footer says that you did."
        lines = [*why_lines(item), *lines_of(f"\n{warning}")]
        await presenter.ask(Read("This item is required", lines, yes="drop it"), flip)
    else:
        flip()


def step(presenter: Presenter, *, more: bool) -> None:
    if not (item := presenter.items.rows.current):
        return
    if after := stepped(presenter.session.editable(), item, more=more):
        presenter.session.edit(after, at=item.ref)
    elif not item.text and not more:
        presenter.say(f"{short(item.ref)} is already out.")
    elif item.required and not more:
        presenter.say(f"{short(item.ref)} is required, and can be no shorter. Space drops it.")
    else:
        presenter.say(f"{short(item.ref)} has no {'more' if more else 'less'} to show.")


async def add(presenter: Presenter) -> None:
    from satchel.tui.dialogs.adding import AddDialog

    session = presenter.session

    def pin(hit: Hit) -> None:
        presenter.items.clear_filter()
        presenter.go(presenter.items)
        session.change(choose(session.editable().request, Choice(hit.ref)), at=hit.ref)

    await presenter.ask(AddDialog(session.editable(), session.slow), pin)


def step_budget(presenter: Presenter, *, more: bool) -> None:
    set_budget(presenter, next_budget(presenter.session.editable().packet, more=more))


async def ask_budget(presenter: Presenter) -> None:
    advice = "Characters (6000, 32k) or tokens (8000t)."
    now = str(presenter.session.editable().packet.budget)
    dialog = Ask("Budget", advice, Budget.parse, value=now, yes="set")
    await presenter.ask(dialog, lambda budget: set_budget(presenter, budget))


def set_budget(presenter: Presenter, budget: Budget) -> None:
    request = replace(presenter.session.editable().request, budget=budget)
    presenter.session.change(request, f"Budget {budget.limit:,} {budget.unit}")


def switch_inference(presenter: Presenter) -> None:
    request = presenter.session.editable().request
    only = not request.declared_only
    words = "Declared links only" if only else "Inferred items too"
    presenter.session.change(replace(request, declared_only=only), words)


def switch_format(presenter: Presenter) -> None:
    request = presenter.session.editable().request
    if request.format == "md":
        presenter.session.change(replace(request, format="xml"), "XML")
    else:
        presenter.session.change(replace(request, format="md"), "Markdown")


def reset(presenter: Presenter) -> None:
    presenter.session.change(Request(), "Reset")
