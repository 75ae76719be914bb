"""Match a check that passed with the failures that a host reported earlier.

An agent seldom types the same command twice: `pytest tests/a.py -x` fails, and later
`python -m pytest -q | tail` passes. So each command is reduced to the `CheckCall`s in it, and a
failure ends when a passing call is known to have run the same tests.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from satchel.govern.activity import failing_calls
from satchel.govern.acts import tables
from satchel.govern.acts.options import Arguments, row_for
from satchel.govern.acts.shell import ShellCommand
from satchel.govern.acts.wrappers import programs_run
from satchel.records.govern import CheckCall
from satchel.records.text import printable
from satchel.sources.paths import relative
from satchel.sources.secrets import redact
from satchel.store.journal import Journal

# Options that change how a runner reports or how soon it stops, and not what it has to pass.
DISPLAY_FLAGS = "-q -v -x -s --quiet --verbose --silent --no-header --exitfirst --failfast --bail"
DISPLAY_OPTIONS = "--tb --color --maxfail --durations --reporter"  # These take a value.
NAME_FILTERS = "-k -t --run --grep --testNamePattern"
# Tools that run every test when they are given none. A bare `make` or `go test` does not.
RUN_ALL_BY_DEFAULT = (
    *("pytest", "py.test", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit"),
    *("cargo test", "manage.py test", "npm test", "pnpm test", "yarn test", "bun test"),
)


def check_calls(script: str, cwd: str, root: Path) -> tuple[CheckCall, ...]:
    """Return the known tests and builds in a shell script; none if it is too big to read."""
    with suppress(ValueError, RecursionError):
        calls = [_check_call(command, cwd, root) for command in programs_run(script, cwd)]
        return tuple(dict.fromkeys(filter(None, calls)))
    return ()


def end_failures(
    journal: Journal, task: str, passed: Sequence[CheckCall] | None, *, before: float
) -> None:
    """End the failures, reported `before` some time, whose checks have all passed now.

    `passed` is None for a pass of the project's own check, which ends every failure.
    """
    with journal.transaction():
        for number, call in failing_calls(journal, task).items():
            left = tuple(check for check in call.failing if not _has_passed(check, passed))
            if call.time <= before and left != call.failing:
                journal.amend(
                    "decision", number, task, replace(call, failing=left, passed_since=not left)
                )


def _check_call(command: ShellCommand, cwd: str, root: Path) -> CheckCall | None:
    program, *args = [printable(redact(word)) for word in command.words] or [""]
    given = Arguments(args, row_for(tables.GLOBAL_OPTIONS, program) or "")
    subcommand = given.match(row_for(tables.FORMS["check"], program))
    if subcommand is None:
        return None
    if program == "go":  # Its long options have a single dash.
        args = ["--run" if arg == "-run" else arg for arg in args]
    tool = " ".join([program, *subcommand])
    name_filters = NAME_FILTERS if tool in (*RUN_ALL_BY_DEFAULT, "go test") else ""
    given = Arguments(args, f"{DISPLAY_OPTIONS} {name_filters}")
    ignored = f"{DISPLAY_FLAGS} {DISPLAY_OPTIONS} {name_filters}".split()
    options = []
    for name, values in sorted(given.options.items()):
        if name not in ignored:
            options.append("=".join([name, *filter(None, values)]))
    # After `cd src && make`, a host may already report `src` as the current folder.
    folder = os.path.realpath(command.cwd if os.path.isdir(command.cwd) else cwd)
    inside = relative(folder, root)
    operands = [word for word in given.operands if word not in subcommand]
    return CheckCall(
        tool=tool,
        folder=printable(redact(folder if inside is None else inside)),
        operands=tuple(word.removeprefix("./").rstrip("/") for word in operands),
        options=tuple(options),
        filters=tuple(given.values(name_filters)),
    )


def _has_passed(failed: CheckCall, passed: Sequence[CheckCall] | None) -> bool:
    return passed is None or any(_includes(call, failed) for call in passed)


def _includes(wide: CheckCall, narrow: CheckCall) -> bool:
    """Tell whether the `wide` call is sure to run all that the `narrow` one does."""
    if (wide.tool, wide.folder, wide.options) != (narrow.tool, narrow.folder, narrow.options):
        return False
    if wide.filters and wide.filters != narrow.filters:
        return False
    if wide.operands == narrow.operands:
        return True
    if wide.tool == "go test":
        return wide.operands == ("...",)
    if wide.tool not in RUN_ALL_BY_DEFAULT:
        return False
    if not wide.operands:
        return True
    return bool(narrow.operands) and all(_lies_in(name, wide.operands) for name in narrow.operands)


def _lies_in(name: str, groups: Sequence[str]) -> bool:
    """Tell whether a test, such as `tests/a.py::test_b`, lies in a folder, a file or a module."""
    return any(
        name == group or name.startswith((f"{group}/", f"{group}::", f"{group}."))
        for group in groups
    )
