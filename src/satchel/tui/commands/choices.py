"""Commands that change the packet: hand choices, the instruction, the budget and the format."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.actions.edit import (
    choice_of,
    choose,
    file_toggled,
    item_of,
    kept_only,
    next_budget,
    refilled,
    stepped,
    toggled,
)
from satchel.actions.project import redact
from satchel.records.packet import Request
from satchel.records.settings import Budget
from satchel.tui.dialogs.base import AskDialog, ReadDialog
from satchel.tui.panes.items import why_lines
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import ref_name, short

if TYPE_CHECKING:
    from satchel.actions.search import Hit
    from satchel.tui.dialogs.writing import Typed


async def toggle(presenter: Presenter) -> None:
    session, file, item = presenter.session, presenter.items.file, presenter.items.item
    if not item:
        return

    def flip(_agreed: bool = True) -> None:
        if file:
            session.edit(file_toggled(session.require_draft(), file.path), at=file.path)
        else:
            session.edit(toggled(session.require_draft(), item), at=item.ref)

    required = [each for each in (file.items if file else [item]) if each.required and each.text]
    if required:
        warning = "If you drop it, the packet's footer says that you did."
        lines = [*lines_of(ref_name(required[0].ref), "bold"), *why_lines(required[0])]
        question = ReadDialog(
            "This item is required", [*lines, *lines_of(f"\n{warning}")], yes="drop it"
        )
        await presenter.ask(question, flip)
    else:
        flip()


def step(presenter: Presenter, *, more: bool) -> None:
    if not (item := presenter.items.item):
        return
    if presenter.items.file:
        presenter.say("Move to one of its parts for that, or press enter to pick lines.")
    elif after := stepped(presenter.session.require_draft(), item, more=more):
        presenter.session.edit(after, at=item.ref)
    elif not item.text and not more:
        presenter.say(f"{short(item.ref)} is already out.")
    elif item.required and not more:
        presenter.say(f"{short(item.ref)} is required, and can be no shorter. Space drops it.")
    else:
        presenter.say(f"{short(item.ref)} has no {'more' if more else 'less'} to show.")


def mark(presenter: Presenter) -> None:
    items = presenter.items
    if items.ref:
        items.marked ^= {items.ref}
        items.rows.action_move(1)
        items.rows.refresh()
        presenter.say(f"{len(items.marked):,} marked. K drops the rest." if items.marked else "")


def keep_marked(presenter: Presenter) -> None:
    marked, presenter.items.marked = presenter.items.marked, set()
    words = "Kept what is marked, pinned or required"
    presenter.session.edit(kept_only(presenter.session.require_draft(), marked), words)


def refill(presenter: Presenter) -> None:
    request = presenter.session.require_draft().request
    if refilled(request) == request:
        presenter.say("No drop has left room to refill.")
    else:
        presenter.session.change(refilled(request), "Refilled")


async def add(presenter: Presenter) -> None:
    from satchel.tui.dialogs.adding import AddDialog

    session = presenter.session

    def pin(hit: Hit) -> None:
        presenter.items.clear_filter()
        presenter.focus_pane(presenter.items)
        draft = session.require_draft()
        session.change(choose(draft.request, choice_of(draft, hit.ref)), at=hit.ref)
        before = item_of(draft.packet, hit.ref)
        if before and before.detail == "whole":
            presenter.say(f"Pinned {short(hit.ref)}, which was already in.")

    await presenter.ask(AddDialog(session.require_draft(), session.slow), pin)


async def instruct(presenter: Presenter) -> None:
    from satchel.tui.dialogs.writing import WriteDialog

    session = presenter.session

    def save(typed: Typed) -> None:
        if typed.key == "enter":
            note = redact(typed.text.strip())
            words = "Instruction saved" if note else "Instruction removed"
            session.change(replace(session.require_draft().request, note=note), words)

    advice = "It goes in the packet with the task, and is saved with it. Leave it empty for none."
    note = session.require_draft().request.note
    dialog = WriteDialog("Your instruction", lines_of(advice, "muted"), note, Hint("enter", "save"))
    await presenter.ask(dialog, save)


def raise_budget(presenter: Presenter) -> None:
    set_budget(presenter, next_budget(presenter.session.require_draft().packet, more=True))


def lower_budget(presenter: Presenter) -> None:
    set_budget(presenter, next_budget(presenter.session.require_draft().packet, more=False))


async def ask_budget(presenter: Presenter) -> None:
    advice = "Characters (6000, 32k) or tokens (8000t)."
    now = str(presenter.session.require_draft().packet.budget)
    dialog = AskDialog("Budget", advice, Budget.parse, value=now, yes="set")
    await presenter.ask(dialog, lambda budget: set_budget(presenter, budget))


def set_budget(presenter: Presenter, budget: Budget) -> None:
    request = replace(presenter.session.require_draft().request, budget=budget)
    presenter.session.change(request, f"Budget {budget.limit:,} {budget.unit}")


def switch_inference(presenter: Presenter) -> None:
    request = presenter.session.require_draft().request
    only = not request.declared_only
    words = "Only what is linked" if only else "Guesses too"
    presenter.session.change(replace(request, declared_only=only), words)


def switch_format(presenter: Presenter) -> None:
    request = presenter.session.require_draft().request
    if request.format == "md":
        presenter.session.change(replace(request, format="xml"), "XML")
    else:
        presenter.session.change(replace(request, format="md"), "Markdown")


def undo(presenter: Presenter) -> None:
    presenter.session.undo()


def redo(presenter: Presenter) -> None:
    presenter.session.redo()


def reset(presenter: Presenter) -> None:
    presenter.session.change(Request(), "Reset")
