"""The Textual application, and the functions that start it.

The application only registers the themes and shows `MainScreen`, where all the work is done.
"""

import os
import sys
from pathlib import Path
from typing import ClassVar

from textual.app import App
from textual.binding import Binding

from satchel.actions.demo import DEFAULT, SAMPLES, sample_copy
from satchel.actions.preferences import load_themes
from satchel.actions.project import Project, open_project
from satchel.records.tasks import Problem, Task
from satchel.records.text import counted
from satchel.tui.commands.sending import copy_text
from satchel.tui.commands.tasks import SAMPLE
from satchel.tui.paste import guard_pastes
from satchel.tui.screen import MainScreen
from satchel.tui.widgets.paint import Palette


class Workbench(App[str]):
    """The application. It exits with SAMPLE if the user asks to see the sample project."""

    TITLE = "satchel"
    CSS_PATH = Path(__file__).with_name("workbench.tcss")
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar = [Binding("ctrl+c", "quit")]
    presenter: MainScreen
    bug: Exception | None = None  # The first unexpected exception, raised again after the exit.

    def __init__(self, project: Project, task: Task | None = None, greeting: str = "") -> None:
        super().__init__()
        self.animation_level = "none"
        themes, problems = load_themes()
        for colors in themes.values():
            self.register_theme(Palette(colors))
        name = project.settings.theme
        if name not in themes:
            choices = ", ".join(themes)
            problems.append(Problem("config.toml:1", f"no theme is named {name}; use {choices}"))
            name = "dark"
        # Plain assignment would have Textual parse and apply all CSS again before the first frame.
        self.set_reactive(App.theme, name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._screen_arguments = (project, task, problems, greeting)

    def get_default_screen(self) -> MainScreen:
        self.presenter = MainScreen(*self._screen_arguments)
        return self.presenter

    def copy_to_clipboard(self, text: str) -> None:
        """Copy a selection in the same way as a packet."""
        copy_text(self.presenter, text, f"The selection, {counted(len(text), 'character')}")

    def _handle_exception(self, error: Exception) -> None:
        """Leave a bug for the command line to report.

        Textual would print it with its local variables, which can hold secrets, and it has no
        public hook for this.
        """
        if self.is_headless or os.environ.get("SATCHEL_DEBUG"):
            super()._handle_exception(error)
        else:
            self.bug = self.bug or error
            self.exit()


def run_workbench(project: Project, task: Task | None, greeting: str = "") -> int:
    """Run until the user quits, and return the exit code."""
    # A key's handler gives up the GIL at every system call, and by default would then wait 5 ms
    # for a busy worker to hand it back.
    sys.setswitchinterval(0.0005)
    project.board  # noqa: B018  # A project that cannot be read is refused before the screen opens.
    guard_pastes()
    app = Workbench(project, task, greeting)
    try:
        result = app.run()
    finally:  # After a hang-up too, a check or a scout must not run on.
        if hasattr(app, "presenter"):
            app.presenter.session.close()
    if app.bug:
        raise app.bug
    if result == SAMPLE:
        return run_demo(DEFAULT)
    return app.return_code or 0


def run_demo(name: str) -> int:
    """Run the workbench on a temporary copy of a sample project, and return the exit code."""
    with sample_copy(name) as root:
        project = open_project(root)
        greeting = f"A throw-away copy, so try any key. It is in {root}"
        return run_workbench(project, project.board.get(SAMPLES[name]), greeting)
