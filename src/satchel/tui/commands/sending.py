"""Commands that copy or export the packet, and the one that quits.

Every packet that leaves the workbench, for a launch too, goes through `when_sendable`. So none is
sent that is unfinished, out of date or over its budget.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App

from satchel.actions.edit import rewritten
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet
from satchel.records.settings import Budget
from satchel.tui.commands.choices import set_budget, switch_format
from satchel.tui.dialogs.base import AskDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import packet_size, short_list
from satchel.tui.workers import ignore

if TYPE_CHECKING:
    from satchel.actions.copy import Delivery
    from satchel.actions.pack import Draft

OUTCOME_ROLES = {"copied": "good", "sent": "warning", "failed": "error"}
STILL_SENDING = "The packet is still on its way. Press q again to quit without it."
STILL_RUNNING = "Something that you started is still running. Press q again to quit all the same."


def when_sendable(presenter: Presenter, then: Callable[[Draft], object]) -> None:
    """Make the packet again from the files as they are now, and hand it to `then`.

    If it differs from the preview, the preview is updated instead. If it is over its budget, the
    user is offered one that fits.
    """
    session = presenter.session
    task, shown = session.require_task(), session.current

    def work() -> Draft:
        request = shown.request if shown else None
        return session.make_draft(session.project.again(), task, request)

    def check_and_send(new: Draft) -> None:
        current = session.current
        still_shown = current and current.task.id == task.id and current.request == new.request
        if still_shown:
            session.show_draft(new)
        needs = new.packet.needs
        if shown and shown.infer and shown.packet.text != new.packet.text:
            what = short_list(rewritten(shown.packet, new.packet)) or "the footer"
            presenter.say(f"Not sent: {what} changed. Look it over, and send it again.", "warning")
        elif not needs:
            with presenter.showing_errors():
                then(new)
        elif still_shown:
            _offer_budget(presenter, new.packet, needs, then)
        else:
            presenter.say(f"Not sent: {task.id} is over its budget.", "error")

    presenter.say("" if shown and shown.infer else "Waiting for the finished packet…")
    session.slow.run("send", work, check_and_send, presenter.show_error)


def copy_packet(presenter: Presenter) -> None:
    def send(new: Draft) -> None:
        copy_text(presenter, new.packet.text, packet_size(new.packet))
        _keep_for_review(presenter, new)

    when_sendable(presenter, send)


def _keep_for_review(presenter: Presenter, sent: Draft) -> None:
    """Remember a packet that was copied or exported, to set the later diff beside it."""

    def work() -> None:
        from satchel.actions.changes import note_sent

        note_sent(sent.project, sent.packet)

    presenter.session.quick.run("sent", work, ignore, presenter.show_error)


def copy_text(presenter: Presenter, text: str, what: str) -> None:
    """Copy text to the clipboard in a worker. `what` describes it on the status line."""
    from satchel.actions.copy import copy

    session, project = presenter.session, presenter.session.project

    def terminal(_: str) -> None:  # Textual writes the same sequence, in step with the screen.
        session.quick.call_on_screen(App.copy_to_clipboard, presenter.app, text)

    def report(delivery: Delivery) -> None:
        presenter.say(f"{delivery.sentence} {what}.", OUTCOME_ROLES[delivery.outcome])

    session.slow.run(
        "copy", lambda: copy(project, text, terminal=terminal), report, presenter.show_error
    )


async def export_packet(presenter: Presenter) -> None:
    """Ask for a file's name, and write the packet in the format that its suffix names."""
    from satchel.actions.workplace import plain_name

    session, shown = presenter.session, presenter.session.require_draft()

    def parse(typed: str) -> Path:
        if not typed.strip():
            raise SatchelError("The file needs a name.", remedy="End it in .md, .xml or .json.")
        return session.project.here / os.path.expanduser(typed.strip())

    def confirm(file: Path) -> None:
        if os.path.isfile(file):
            question = ReadDialog("Replace this file?", lines_of(str(file)), yes="replace")
            presenter.ask(question, lambda _: _export(presenter, file))
        else:
            _export(presenter, file)

    name = f"{plain_name(shown.task)}.packet.{shown.request.format}"
    advice = "End the name in .md, .xml, or .json for the manifest."
    await presenter.ask(AskDialog("Export", advice, parse, value=name, yes="write"), confirm)


def _export(presenter: Presenter, file: Path) -> None:
    from satchel.actions.pack import export

    session, suffix = presenter.session, file.suffix.lower().removeprefix(".")

    def write(new: Draft) -> None:
        work = partial(export, new.packet, file, as_json=suffix == "json")
        session.quick.run("export", work, lambda _: report(new), presenter.show_error)

    def report(sent: Draft) -> None:
        presenter.say(f"Wrote {file.name}. {packet_size(sent.packet)}.", "good")
        _keep_for_review(presenter, sent)

    if suffix in ("md", "xml") and suffix != session.require_draft().request.format:
        switch_format(presenter)  # What is written is always what the preview shows.
    when_sendable(presenter, write)


def quit_workbench(presenter: Presenter) -> None:
    """Quit. While a packet is on its way or another program runs, that takes a second press."""
    session = presenter.session
    warning = ""
    if session.slow.is_pending("send") or session.slow.is_pending("copy"):
        warning = STILL_SENDING
    elif session.stoppers or session.slow.is_pending("done") or not session.trackers.idle:
        warning = STILL_RUNNING
    if warning and presenter.status.text != warning:
        presenter.say(warning, "warning")
    else:
        presenter.app.exit()


def _offer_budget(
    presenter: Presenter, over: Packet, needs: Budget, then: Callable[[Draft], object]
) -> None:
    """Offer the budget that an oversized packet needs, and on agreement try sending again."""

    def agreed(_: bool) -> None:
        set_budget(presenter, needs)
        when_sendable(presenter, then)

    text = (
        f"The required and pinned items do not fit in {over.budget.limit:,} {over.unit}.\n"
        f"They fit in {needs.limit:,}."
    )
    presenter.ask(ReadDialog("Over budget", lines_of(text), yes="raise it and go on"), agreed)
