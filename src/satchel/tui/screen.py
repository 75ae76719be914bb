"""The workbench's screen: it turns keys, clicks and pastes into commands."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import isawaitable
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from satchel.tui import keys
from satchel.tui.commands import checking, choices, moving, tasks
from satchel.tui.keys import COMMANDS
from satchel.tui.panes.budget_bar import BudgetBar
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.rows import Rows
from satchel.tui.workers import ignore


def _resume_garbage_collection() -> None:
    """Turn the collector back on, which `satchel open` turned off to start up faster.

    In a large project a full collection takes 100 ms, which is felt as a slow key. These settings
    make full collections rare.
    """
    gc.freeze()  # What is loaded by now stays, and need not be walked at all.
    gc.set_threshold(10_000, 10, 50)
    gc.enable()


def _import_dialogs() -> None:
    """Load the dialogs of the usual round of work, so that their keys do not wait for that."""
    for name in ("source", "adding", "writing", "running", "review"):
        import_module(f"satchel.tui.dialogs.{name}")


class MainScreen(Presenter):
    """The presenter, with a binding for each row of COMMANDS and handlers for its messages."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        Binding(command.keys, f"run({number})", priority=True)
        for number, command in enumerate(COMMANDS)
    ]

    _has_dialog_styles = False

    def on_mount(self) -> None:
        self.show_tasks()
        self.focus_pane(self.main_pane)
        self.call_after_refresh(self._start_work)

    def _start_work(self) -> None:
        """Start all that can wait until the tasks are on screen."""
        if not self.app.is_headless:
            _resume_garbage_collection()
            self.session.background.run("imports", _import_dialogs, ignore, self.show_error)
        self._read_dialog_styles()
        self.is_drawn = True
        self.show_card()
        if task := self.session.task or self.session.task_named(self.tasks.ref):
            self.session.open(task)
        tasks.list_pasted(self)
        self.query_project()

    def _read_dialog_styles(self) -> None:
        """Add the styles that the first frame does without, unless that has been done."""
        if not self._has_dialog_styles:
            self._has_dialog_styles = True
            self.app.stylesheet.read(Path(__file__).with_name("dialogs.tcss"))

    def on_unmount(self) -> None:
        self.session.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Tell Textual whether a binding applies now. If not, its key goes to the next taker."""
        if action != "run" or not isinstance(parameters[0], int):
            return True
        command = COMMANDS[parameters[0]]
        if isinstance(self.focused, Input):  # Textual would still take `/` or `-` from it.
            return command.keys in keys.WHILE_TYPING
        return command.works_in(self.pane.TITLE)

    async def action_run(self, number: int) -> None:
        await self._run(COMMANDS[number].run)

    async def _run(self, command: Callable[[Presenter], object]) -> None:
        self._read_dialog_styles()  # A key that was typed ahead can come before `_start_work`.
        if self.pane is self.tasks:  # A key can overtake the message that the cursor moved.
            self.follow_cursor()
        with self.showing_errors():
            result = command(self)
            # A dialog is awaited until it is mounted, so that keys typed ahead land in it.
            if isawaitable(result):
                await result

    def on_resize(self) -> None:
        self.place_panes()

    def on_descendant_focus(self) -> None:
        self._show_keys()
        self.show_card()

    def on_impact_pane_answered(self) -> None:
        self._show_keys()

    def _show_keys(self) -> None:
        if isinstance(self.focused, Input):
            self.keys.offer(keys.ASKING if self.pane is self.impact else keys.FILTERING, ())
        elif self.pane is self.items and self.impact.has_changes:
            self.keys.offer(keys.ITEMS_AFTER_CHANGES, keys.ALWAYS)
        else:
            self.keys.offer(keys.HINTS[self.pane.TITLE], keys.ALWAYS)

    def on_click(self) -> None:
        # Only a folded pane takes the room on a click: others would move under the pointer.
        if self.pane.folded:
            self.focus_pane(self.pane)

    async def on_paste(self, event: events.Paste) -> None:
        if self.is_active:
            await self._run(partial(tasks.ask_for_task, text=event.text))

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.tasks.rows:
            self.follow_cursor()
        elif event.rows is self.items.rows:
            self.sync_preview()
        elif event.rows is self.graph.rows:
            self.show_card()

    async def on_rows_opened(self) -> None:
        await self._run(checking.open_or_run)

    async def on_rows_marked(self, event: Rows.Marked) -> None:
        if event.rows is not self.items.rows:
            return
        if file := self.items.file:
            self.items.fold(more=not file.fold)
        else:
            await self._run(choices.toggle)

    def on_budget_bar_picked(self, event: BudgetBar.Picked) -> None:
        moving.to_section(self, event.section)

    def on_impact_pane_asked(self) -> None:
        self.query_impact()
