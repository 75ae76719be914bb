"""Commands that send the packet somewhere. None sends one that is unfinished, old or too large."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App

from satchel.actions.edit import rewritten
from satchel.records.errors import SatchelError
from satchel.tui.dialogs import Ask, Read
from satchel.tui.edits import set_budget, switch_format
from satchel.tui.pager import lines_of
from satchel.tui.words import listed, size

if TYPE_CHECKING:
    from satchel.actions.copy import Delivery
    from satchel.actions.pack import Draft
    from satchel.tui.bench import Bench

OUTCOME_ROLES = {"copied": "good", "sent": "warning", "failed": "error"}


def when_sendable(bench: Bench, then: Callable[[Draft], object]) -> None:
    """Make the packet again from the files as they are now, and hand it to `then`.

    If it differs from the preview, the preview is updated instead. If it is over its budget, the
    user is offered one that fits.
    """
    session, task, shown = bench.session, bench.session.task, bench.session.current
    if not task:
        return bench.say("There is no task yet. Press n to type or paste one.")

    def work() -> Draft:
        return session.drafted(session.project.again(), task, shown.request if shown else None)

    def arrived(new: Draft) -> None:
        now = session.current
        if now and now.task.id == task.id and now.request == new.request:
            session.adopt(new)
        if shown and shown.infer and shown.packet.text != new.packet.text:
            what = listed(rewritten(shown.packet, new.packet)) or "the footer"
            bench.say(f"Not sent: {what} changed. Look it over, and send it again.", "warning")
        elif new.packet.needs:
            _offer_budget(bench, new, then)
        else:
            then(new)

    bench.say("Waiting for the finished packet…" * (not shown or not shown.infer))
    return session.slow.run("send", work, arrived, bench.fail)


def copy_packet(bench: Bench) -> None:
    when_sendable(bench, lambda new: copy_text(bench, new.packet.text, size(new.packet)))


def copy_text(bench: Bench, text: str, what: str) -> None:
    from satchel.actions.copy import copy

    session, project = bench.session, bench.session.project

    def terminal(_: str) -> None:  # Textual writes the same sequence, in step with the screen.
        session.quick.tell(App.copy_to_clipboard, bench.app, text)

    def told(delivery: Delivery) -> None:
        bench.say(f"{delivery.sentence} {what}.", OUTCOME_ROLES[delivery.outcome])

    session.slow.run("copy", lambda: copy(project, text, terminal=terminal), told, bench.fail)


async def export_packet(bench: Bench) -> None:
    from satchel.actions.pack import export

    session = bench.session
    if not (shown := session.current):
        return

    def parse(typed: str) -> Path:
        if not typed.strip():
            raise SatchelError("The file needs a name.", remedy="End it in .md, .xml or .json.")
        return session.project.here / os.path.expanduser(typed.strip())

    def write(file: Path, new: Draft) -> None:
        def wrote(_: None) -> None:
            bench.say(f"Wrote {file.name}. {size(new.packet)}.", "good")

        as_json = file.suffix.lower() == ".json"
        work = partial(export, new.packet, file, as_json=as_json)
        session.quick.run("export", work, wrote, bench.fail)

    def send(file: Path, agreed: bool | None = True) -> None:
        spelling = file.suffix.lower()[1:]
        if agreed and (now := session.current):
            if spelling in ("md", "xml") and spelling != now.request.format:
                switch_format(bench)  # What is written is always what the preview shows.
            when_sendable(bench, partial(write, file))

    def named(file: Path | None) -> None:
        if file and os.path.isfile(file):
            question = Read("Replace this file?", lines_of(str(file)), yes="replace")
            bench.app.push_screen(question, partial(send, file))
        elif file:
            send(file)

    name = re.sub(r"[^\w.-]+", "-", shown.task.id) + f".packet.{shown.request.format}"
    advice = "End the name in .md for Markdown, .xml for XML, or .json for the manifest."
    await bench.app.push_screen(Ask("Export", advice, parse, value=name, yes="write"), named)


def _offer_budget(bench: Bench, over: Draft, then: Callable[[Draft], object]) -> None:
    packet, current = over.packet, bench.session.current
    if not packet.needs or not current or current.task.id != packet.task.id:
        return bench.say(f"Not sent: {packet.task.id} is over its budget.", "error")

    def agreed(yes: bool | None) -> None:
        if yes:
            set_budget(bench, packet.needs)
            when_sendable(bench, then)

    text = (
        f"The required and pinned items do not fit in {packet.budget.limit:,} {packet.unit}.\n"
        f"They fit in {packet.needs.limit:,}."
    )
    bench.app.push_screen(Read("Over budget", lines_of(text), yes="raise it and go on"), agreed)
    return None
