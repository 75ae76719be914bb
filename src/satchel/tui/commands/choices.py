"""Commands that change the packet: pins and drops, the instruction, the budget and the format."""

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
from satchel.tui.panes.item_labels import why_lines
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import ref_name, short_ref

if TYPE_CHECKING:
    from satchel.actions.search import Hit
    from satchel.tui.dialogs.writing import Typed


async def toggle(presenter: Presenter) -> None:
    """Put the item or file under the cursor in, or take it out. Ask first if it is required."""
    session = presenter.session
    file, item = presenter.items.file, presenter.items.item
    if not item:
        return

    def flip() -> None:
        if file:
            session.edit(file_toggled(session.require_draft(), file.path), subject=file.path)
        else:
            session.edit(toggled(session.require_draft(), item), subject=item.ref)

    parts = file.items if file else [item]
    required = [part for part in parts if part.required and part.text]
    if not required:
        flip()
        return
    lines = [
        *lines_of(ref_name(required[0].ref), "bold"),
        *why_lines(required[0]),
        *lines_of("\nIf you drop it, the packet's footer says that you did."),
    ]
    await presenter.ask(ReadDialog("This item is required", lines, yes="drop it"), lambda _: flip())


def step(presenter: Presenter, *, more: bool) -> None:
    """Show the item under the cursor in more or less detail, or say why that cannot be done."""
    if not (item := presenter.items.item):
        return
    if presenter.items.file:
        presenter.say("Move to one of its parts for that, or press enter to pick lines.")
    elif after := stepped(presenter.session.require_draft(), item, more=more):
        presenter.session.edit(after, subject=item.ref)
    elif not item.text and not more:
        presenter.say(f"{short_ref(item.ref)} is already out.")
    elif item.required and not more:
        presenter.say(f"{short_ref(item.ref)} is required, and can be no shorter. Space drops it.")
    else:
        presenter.say(f"{short_ref(item.ref)} has no {'more' if more else 'less'} to show.")


def mark(presenter: Presenter) -> None:
    """Mark or unmark the row under the cursor for `keep_marked`, and move down."""
    items = presenter.items
    if items.ref:
        items.marked ^= {items.ref}
        items.rows.action_move(1)
        items.rows.refresh()
        presenter.say(f"{len(items.marked):,} marked. K drops the rest." if items.marked else "")


def keep_marked(presenter: Presenter) -> None:
    """Drop every item that is not marked, pinned or required, and clear the marks."""
    marked, presenter.items.marked = presenter.items.marked, set()
    words = "Kept what is marked, pinned or required"
    presenter.session.edit(kept_only(presenter.session.require_draft(), marked), words)


def refill(presenter: Presenter) -> None:
    """Let the next best guesses use the room that drops have freed."""
    request = presenter.session.require_draft().request
    if refilled(request) == request:
        presenter.say("No drop has left room to refill.")
    else:
        presenter.session.change(refilled(request), "Refilled")


async def add(presenter: Presenter) -> None:
    """Open the search dialog, and pin the hit that is chosen."""
    from satchel.tui.dialogs.adding import AddDialog

    session = presenter.session

    def pin(hit: Hit) -> None:
        presenter.items.clear_filter()
        presenter.focus_pane(presenter.items)
        draft = session.require_draft()
        session.change(choose(draft.request, choice_of(draft, hit.ref)), subject=hit.ref)
        before = item_of(draft.packet, hit.ref)
        if before and before.detail == "whole":
            presenter.say(f"Pinned {short_ref(hit.ref)}, which was already in.")

    await presenter.ask(AddDialog(session.require_draft(), session.slow), pin)


async def instruct(presenter: Presenter) -> None:
    """Ask for the person's own instruction, which the packet quotes with the task."""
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
    current = str(presenter.session.require_draft().packet.budget)
    dialog = AskDialog("Budget", advice, Budget.parse, value=current, yes="set")
    await presenter.ask(dialog, lambda budget: set_budget(presenter, budget))


def set_budget(presenter: Presenter, budget: Budget) -> None:
    request = replace(presenter.session.require_draft().request, budget=budget)
    presenter.session.change(request, f"Budget {budget.limit:,} {budget.unit}")


def switch_inference(presenter: Presenter) -> None:
    request = presenter.session.require_draft().request
    declared_only = not request.declared_only
    words = "Only what is linked" if declared_only else "Guesses too"
    presenter.session.change(replace(request, declared_only=declared_only), words)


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
