"""Turn test files into the commands that run them. satchel prints these, and never runs them.

Each module here has the `RUNNERS` of one language. A test goes to the first runner that takes it,
and tests with the same runner and folder share a command.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.runners.runner import Runner, TestFile
from satchel.index.kinds import is_test_file, suffix_of
from satchel.records.impact import TestCommand

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_TESTS = 10
# Each module here, and the suffixes of the tests that its `RUNNERS` may take.
MODULES = {
    "python": ("py",),
    "node": ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"),
    "go": ("go",),
    "cargo": ("rs",),
    "jvm": ("java", "kt"),
}


def commands_for(project: Project, paths: Iterable[str]) -> list[TestCommand]:
    """Return a command for each runner and package, which together run the first ten tests.

    A file that only supports tests is passed over. The project's `check` command is added if no
    command was found, or if a test is in a language that has no runner here.
    """
    groups, lacks_runner = _grouped(project, paths)
    commands = [_command(runner, folder, tests) for (runner, folder), tests in groups.items()]
    check = project.settings.check.strip()
    if check and (lacks_runner or not commands):
        commands.append(TestCommand("check", ("sh", "-c", check), line=check))
    return [replace(command, line=_line(project, command)) for command in commands]


def _grouped(
    project: Project, paths: Iterable[str]
) -> tuple[dict[tuple[Runner, str], list[TestFile]], bool]:
    """Group the first `MOST_TESTS` tests that can be run by their runner and its folder.

    Also tell whether a test that was passed over is in a language that has no runner here.
    """
    groups: dict[tuple[Runner, str], list[TestFile]] = {}
    count, lacks_runner = 0, False
    for path in paths:
        test = TestFile(project, path)
        if runner_and_folder := _runner_of(test):
            groups.setdefault(runner_and_folder, []).append(test)
            count += 1
        elif is_test_file(path) and not _module_for(path):
            lacks_runner = True
        if count == MOST_TESTS:
            break
    return groups, lacks_runner


def _command(runner: Runner, folder: str, tests: list[TestFile]) -> TestCommand:
    argv = tuple(runner.command(folder, tests))
    return TestCommand(runner.name, argv, folder, tests=tuple(test.path for test in tests))


def _line(project: Project, command: TestCommand) -> str:
    """Spell a command for a shell in the user's folder. Any `cd` is done in a subshell."""
    folder = os.path.relpath(project.root / command.folder, project.here).replace(os.sep, "/")
    if folder == ".":
        return command.line or shlex.join(command.argv)
    if not folder.startswith(".."):
        folder = f"./{folder}"
    return f"(cd {shlex.quote(folder)} && {shlex.join(command.argv)})"


def _module_for(path: str) -> str | None:
    return next((name for name, suffixes in MODULES.items() if suffix_of(path) in suffixes), None)


def _runner_of(test: TestFile) -> tuple[Runner, str] | None:
    """Return the first runner that takes a test, and the folder to start it in."""
    if (module := _module_for(test.path)) and test.text:
        for runner in import_module(f"{__name__}.{module}").RUNNERS:
            if (folder := runner.folder(test)) is not None:
                return runner, folder
    return None
