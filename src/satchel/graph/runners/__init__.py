"""Turn test files into the commands that run them. satchel prints these, and never runs them.

A runner is one `Runner`, in the module of its language.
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

    A helper is passed over. The project's `check` stands in where no runner is known.
    """
    groups: dict[tuple[Runner, str], list[TestFile]] = {}
    count, lacks_runner = 0, False
    for path in paths:
        test = TestFile(project, path)
        if found := _runner_of(test):
            groups.setdefault(found, []).append(test)
            count += 1
        elif is_test_file(path) and not _module_for(path):
            lacks_runner = True
        if count == MOST_TESTS:
            break
    commands = [
        TestCommand(
            runner.name,
            tuple(runner.command(folder, tests)),
            folder,
            tuple(test.path for test in tests),
        )
        for (runner, folder), tests in groups.items()
    ]
    if (check := project.settings.check.strip()) and (lacks_runner or not commands):
        commands.append(TestCommand("check", ("sh", "-c", check), line=check))
    return [replace(each, line=_line(project, each)) for each in commands]


def _line(project: Project, command: TestCommand) -> str:
    """Spell a command for a shell in the user's folder, which it leaves as it was."""
    folder = os.path.relpath(project.root / command.folder, project.here).replace(os.sep, "/")
    if folder == ".":
        return command.line or shlex.join(command.argv)
    folder = folder if folder.startswith("..") else f"./{folder}"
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
