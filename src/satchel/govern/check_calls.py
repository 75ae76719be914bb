"""Match a check that passed with the failures that a host reported earlier.

An agent seldom types the same command twice: `pytest tests/a.py -x` fails, and later
`python -m pytest -q | tail` passes. So each command is reduced to the `CheckCall`s in it, and a
failure ends when a passing call is known to have run the same tests.
"""

import os
import posixpath
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from satchel.govern.activity import failing_calls
from satchel.govern.acts import tables
from satchel.govern.acts.options import Arguments, row_for
from satchel.govern.acts.shell import ShellCommand, commands
from satchel.govern.acts.wrappers import programs_in
from satchel.govern.paths import is_scratch
from satchel.records.govern import CheckCall
from satchel.records.text import one_line, printable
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
# pytest's own. Other tools give some of these letters another meaning.
PYTEST = ("pytest", "py.test")
PYTEST_DISPLAY_FLAGS = (
    "-l --showlocals --full-trace --no-summary --disable-warnings --ff --failed-first --cache-clear"
)
PYTEST_DISPLAY_OPTIONS = (
    "-r -n --numprocesses --dist --capture --show-capture --log-level --log-cli-level --junitxml"
)
PYTEST_OTHER_OPTIONS = "-m -p -c -o -W --ignore --deselect --timeout"  # These take a value.
PYTEST_NARROWING_FLAGS = "--lf --last-failed --sw --stepwise --co --collect-only"
PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
LONGEST_RERUN = 2000  # Characters.


def check_calls(script: str, cwd: str, root: Path) -> tuple[CheckCall, ...]:
    """Return the known tests and builds in a shell script; none if it is too big to read."""
    calls: dict[CheckCall, CheckCall] = {}
    try:
        for command in commands(script, cwd):
            for program in programs_in(command):
                if call := _check_call(program, cwd, root):
                    calls.setdefault(call, replace(call, rerun=_rerun(command, cwd, root)))
    except (ValueError, RecursionError):
        return ()
    return tuple(calls.values())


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


def is_part_of_suite(call: CheckCall) -> bool:
    """Tell whether a call picks some of the tests that its tool runs by default."""
    return call.tool in RUN_ALL_BY_DEFAULT and bool(call.operands or call.filters)


def _check_call(command: ShellCommand, cwd: str, root: Path) -> CheckCall | None:
    """Reduce one program's words to a CheckCall; None if it is no check of this project."""
    program, *args = [printable(redact(word)) for word in command.words] or [""]
    given = Arguments(args, row_for(tables.GLOBAL_OPTIONS, program) or "")
    subcommand = given.match(row_for(tables.FORMS["check"], program))
    if subcommand is None:
        return None
    folder = _folder_of(command, cwd)
    if relative(folder, root) is None and is_scratch(folder, root):
        return None

    tool = " ".join([program, *subcommand])
    words, options, filters = _split_arguments(tool, args)
    operands = [_operand(tool, word, folder) for word in words if word not in subcommand]
    if tool in PYTEST:
        folder, operands = _from_pytest_root(folder, operands, root)
    if tool in RUN_ALL_BY_DEFAULT and operands == ["."]:
        operands = []
    return CheckCall(tool, _folder_name(folder, root), tuple(operands), options, filters)


def _rerun(command: ShellCommand, cwd: str, root: Path) -> str:
    """Return a script that repeats one simple command, when it is run in the project's root."""
    text = one_line(redact(command.text), LONGEST_RERUN)
    folder = _folder_name(_folder_of(command, cwd), root)
    return f"cd {shlex.quote(folder)} && {text}" if folder and text else text


def _folder_of(command: ShellCommand, cwd: str) -> str:
    # After `cd src && make`, a host may already report `src` as the current folder.
    return os.path.realpath(command.cwd if os.path.isdir(command.cwd) else cwd)


def _folder_name(folder: str, root: Path) -> str:
    """Spell a folder for the journal: from the project's root, or in full if it lies outside."""
    inside = relative(folder, root)
    return printable(redact(folder if inside is None else inside))


def _split_arguments(
    tool: str, args: Sequence[str]
) -> tuple[list[str], tuple[str, ...], tuple[str, ...]]:
    """Return a check's operands, the options that can change its result, and its filters."""
    if tool.startswith("go "):  # Its long options have a single dash.
        args = ["--run" if arg == "-run" else arg for arg in args]
    name_filters = NAME_FILTERS if tool in (*RUN_ALL_BY_DEFAULT, "go test") else ""
    valued = f"{DISPLAY_OPTIONS} {name_filters}"
    ignored = f"{DISPLAY_FLAGS} {valued}"
    narrowing = ""
    if tool in PYTEST:
        valued += f" {PYTEST_DISPLAY_OPTIONS} {PYTEST_OTHER_OPTIONS}"
        ignored += f" {PYTEST_DISPLAY_FLAGS} {PYTEST_DISPLAY_OPTIONS}"
        narrowing = PYTEST_NARROWING_FLAGS

    given = Arguments(args, valued)
    options, filters = [], given.values(name_filters)
    for name, values in sorted(given.options.items()):
        option = "=".join([name, *filter(None, values)])
        if name in narrowing.split():
            filters.append(name)
        elif name not in ignored.split() and option != "-p=no:cacheprovider":
            options.append(option)
    operands = given.operands
    if tool == "unittest" and operands[:1] == ["discover"]:  # It does that by default.
        operands = operands[1:]
    return operands, tuple(options), tuple(filters)


def _operand(tool: str, word: str, folder: str) -> str:
    """Give the spellings of one path or test module a single form."""
    if os.path.isabs(word) and (inside := relative(os.path.realpath(word), folder)) is not None:
        word = inside
    word = word.removeprefix("./").rstrip("/") or "."
    if tool == "unittest":
        return word.removesuffix(".py").replace("/", ".")
    return word


def _from_pytest_root(folder: str, operands: list[str], root: Path) -> tuple[str, list[str]]:
    """Restate a run in a subfolder as one from above: `cd tests; pytest` is `pytest tests`.

    A folder with settings of its own may be a separate package, which a run from above leaves out.
    """
    while relative(folder, root) and not _has_pytest_settings(folder):
        folder, name = os.path.split(folder)
        name = printable(redact(name))
        operands = [posixpath.normpath(posixpath.join(name, word)) for word in operands or ["."]]
    return folder, operands


def _has_pytest_settings(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in PYTEST_SETTINGS)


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
    # `tests.a` holds `tests.a.Case`, but to pytest the folder `tests/a` does not hold `tests/a.py`.
    separators = ("/", "::", "[") if wide.tool in PYTEST else ("/", "::", ".")
    prefixes = tuple(group + separator for group in wide.operands for separator in separators)
    return bool(narrow.operands) and all(
        name in wide.operands or name.startswith(prefixes) for name in narrow.operands
    )
