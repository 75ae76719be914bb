"""Launch an agent: pick it, look at its command and its packet, and hand it the terminal."""

from __future__ import annotations

import shlex
import shutil
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.pack import Draft
from satchel.actions.start import Terms, check_terms
from satchel.agents.launch import Launch, agents_of, begin, plan_launch, program_of, run_agent
from satchel.records.errors import SatchelError
from satchel.tui.bars import Hint
from satchel.tui.dialogs import Ask, Dialog, Pick, error_lines
from satchel.tui.outside import hand_over
from satchel.tui.pager import Pager
from satchel.tui.paint import Line, cell
from satchel.tui.sending import when_sendable
from satchel.tui.words import size

if TYPE_CHECKING:
    from satchel.tui.bench import Bench

AT_ONCE = 10  # Seconds. An agent that fails this soon has said why, and that must be readable.


async def open_launch(bench: Bench) -> None:
    if not (shown := bench.session.current):
        return bench.say("There is no packet to launch yet.")
    project = shown.project
    found = {name: shutil.which(program_of(project, name)) for name in agents_of(project)}

    def draw(name: str, width: int) -> Line:
        return [
            (cell(name, 12), "" if found[name] else "muted"),
            (found[name] or "not installed", "muted"),
        ]

    def picked(agent: str | None) -> None:
        if agent and not found[agent]:
            bench.say(f"{agent} is not on PATH. Press y to copy the packet instead.", "error")
        elif agent and (now := bench.session.current):
            if now.request.agent != agent:
                bench.session.change(replace(now.request, agent=agent), f"For {agent}")
            when_sendable(bench, confirm)

    def confirm(draft: Draft) -> None:
        try:
            bench.app.push_screen(LaunchDialog(draft), partial(_launch, bench))
        except SatchelError as error:
            bench.fail(error)

    names = sorted(found, key=lambda name: not found[name])
    await bench.app.push_screen(Pick("Launch with", names, draw, at=shown.request.agent), picked)
    return None


def _launch(bench: Bench, launch: Launch | None) -> None:
    if not launch:
        return

    def work() -> None:
        started, since = begin(launch), time.monotonic()
        status = run_agent(launch)
        if status and time.monotonic() - since < AT_ONCE:
            with suppress(EOFError, KeyboardInterrupt):
                input("Press enter to return to satchel. ")
        ending = f"exited with status {status}" if status else "has finished"
        words = f"{started.claim.owner} {ending}. Press v to review {started.claim.task}."
        bench.say(words, "warning" if status else "good")

    hand_over(bench, work)


class LaunchDialog(Dialog[Launch]):
    BINDINGS: ClassVar = [
        Binding("enter", "launch", priority=True),
        Binding("w", "worktree", priority=True),
        Binding("s", "scope", priority=True),
    ]

    def __init__(self, draft: Draft) -> None:
        hints = (Hint("enter", "launch"), Hint("s", "scope"), Hint("w", "worktree"))
        title = f"Launch {draft.request.agent} on {draft.task.id}"
        super().__init__(title, *hints, Hint("down", "scroll", "↑↓"), classes="large")
        self.draft, self.new_worktree = draft, False
        self.launch = plan_launch(draft)
        self.pager = Pager(self._lines())

    def body(self) -> ComposeResult:
        yield self.pager

    def action_launch(self) -> None:
        self.action_answer(self.launch)

    def action_worktree(self) -> None:
        self._plan(self.launch.terms, not self.new_worktree)

    def action_scope(self) -> None:
        def parse(typed: str) -> Terms:
            terms = Terms(scope=[ref.strip() for ref in typed.split(",") if ref.strip()])
            check_terms(self.draft.project, self.draft.task, terms)
            return terms

        advice = "Files, folders or globs, with commas between. The task's id means its own files."
        value = ", ".join(self.launch.terms.scope)
        self.app.push_screen(
            Ask("Write scope", advice, parse, value=value, yes="set"),
            lambda terms: self._plan(terms or self.launch.terms, self.new_worktree),
        )

    def _plan(self, terms: Terms, new_worktree: bool) -> None:
        try:
            self.launch = plan_launch(self.draft, terms=terms, new_worktree=new_worktree)
        except SatchelError as error:
            self.pager.show([*error_lines(error), *self._lines()])
        else:
            self.new_worktree = new_worktree
            self.pager.show(self._lines())
        self.pager.scroll_home(animate=False)

    def _lines(self) -> list[Line]:
        launch = self.launch
        packet = launch.packet.text.expandtabs(4).removesuffix("\n").split("\n")
        facts = {
            "in": str(launch.root) if launch.root.exists() else f"{launch.root} (a new worktree)",
            "scope": launch.scope,
            "packet": size(launch.packet),
            "command": shlex.join(launch.argv),
        }
        return [
            *([(warning, "warning")] for warning in launch.warnings),
            *([(cell(name, 9), "muted"), (value, "")] for name, value in facts.items()),
            [],
            *([(line, "bold" if line.startswith("#") else "muted")] for line in packet),
        ]
