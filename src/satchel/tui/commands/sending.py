"""Commands that send the packet somewhere. None sends one that is unfinished, old or too large."""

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
from satchel.tui.commands.edits import set_budget, switch_format
from satchel.tui.dialogs.base import AskDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import short_list, size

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
    task, shown = session.chosen(), session.current

    def work() -> Draft:
        return session.drafted(session.project.again(), task, shown.request if shown else None)

    def arrived(new: Draft) -> None:
        now = session.current
        still_shown = now and now.task.id == task.id and now.request == new.request
        if still_shown:
            session.adopt(new)
        if shown and shown.infer and shown.packet.text != new.packet.text:
            what = short_list(rewritten(shown.packet, new.packet)) or "the footer"
            presenter.say(f"Not sent: {what} changed. Look it over, and send it again.", "warning")
        elif not (needs := new.packet.needs):
            with presenter.reporting():
                then(new)
        elif still_shown:
            _offer_budget(presenter, new.packet, needs, then)
        else:
            presenter.say(f"Not sent: {task.id} is over its budget.", "error")

    presenter.say("" if shown and shown.infer else "Waiting for the finished packet…")
    session.slow.run("send", work, arrived, presenter.fail)


def copy_packet(presenter: Presenter) -> None:
    def send(new: Draft) -> None:
        copy_text(presenter, new.packet.text, size(new.packet))
        _remember(presenter, new)

    when_sendable(presenter, send)


def _remember(presenter: Presenter, sent: Draft) -> None:
    """Keep a packet that leaves by hand, for the review."""

    def work() -> None:
        from satchel.actions.changes import note_sent

        note_sent(sent.project, sent.packet)

    presenter.session.quick.run("sent", work, lambda _: None, presenter.fail)


def copy_text(presenter: Presenter, text: str, what: str) -> None:
    from satchel.actions.copy import copy

    session, project = presenter.session, presenter.session.project

    def terminal(_: str) -> None:  # Textual writes the same sequence, in step with the screen.
        session.quick.tell(App.copy_to_clipboard, presenter.app, text)

    def told(delivery: Delivery) -> None:
        presenter.say(f"{delivery.sentence} {what}.", OUTCOME_ROLES[delivery.outcome])

    session.slow.run("copy", lambda: copy(project, text, terminal=terminal), told, presenter.fail)


async def export_packet(presenter: Presenter) -> None:
    from satchel.actions.pack import export
    from satchel.actions.workplace import plain_name

    session, shown = presenter.session, presenter.session.editable()

    def parse(typed: str) -> Path:
        if not typed.strip():
            raise SatchelError("The file needs a name.", remedy="End it in .md, .xml or .json.")
        return session.project.here / os.path.expanduser(typed.strip())

    def named(file: Path) -> None:
        if os.path.isfile(file):
            question = ReadDialog("Replace this file?", lines_of(str(file)), yes="replace")
            presenter.ask(question, lambda _: send(file))
        else:
            send(file)

    def send(file: Path) -> None:
        spelling = file.suffix.lower()[1:]
        if spelling in ("md", "xml") and spelling != session.editable().request.format:
            switch_format(presenter)  # What is written is always what the preview shows.
        when_sendable(presenter, partial(write, file))

    def write(file: Path, new: Draft) -> None:
        def wrote(_: None) -> None:
            presenter.say(f"Wrote {file.name}. {size(new.packet)}.", "good")
            _remember(presenter, new)

        work = partial(export, new.packet, file, as_json=file.suffix.lower() == ".json")
        session.quick.run("export", work, wrote, presenter.fail)

    name = f"{plain_name(shown.task)}.packet.{shown.request.format}"
    advice = "End the name in .md, .xml, or .json for the manifest."
    await presenter.ask(AskDialog("Export", advice, parse, value=name, yes="write"), named)


def leave(presenter: Presenter) -> None:
    """Quit, but not silently while a packet is on its way or another program is at work."""
    session, warning = presenter.session, ""
    if any(map(session.slow.is_due, ("send", "copy"))):
        warning = STILL_SENDING
    elif session.stops or session.slow.is_due("done") or not session.trackers.idle:
        warning = STILL_RUNNING
    if warning and presenter.status.text != warning:
        presenter.say(warning, "warning")
    else:
        presenter.app.exit()


def _offer_budget(
    presenter: Presenter, over: Packet, needs: Budget, then: Callable[[Draft], object]
) -> None:
    def agreed(_: bool) -> None:
        set_budget(presenter, needs)
        when_sendable(presenter, then)

    text = (
        f"The required and pinned items do not fit in {over.budget.limit:,} {over.unit}.\n"
        f"They fit in {needs.limit:,}."
    )
    presenter.ask(ReadDialog("Over budget", lines_of(text), yes="raise it and go on"), agreed)
