"""The test runners of JavaScript and TypeScript.

They are all started in much the same way, so each is a row of `TOOLS`, from which `_runner` makes
its `Runner`.
"""

import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from satchel.graph.runners.runner import Runner, TestFile


class Tool(Struct, frozen=True):
    """How one runner is recognised and started."""

    name: str
    module: str  # What its tests may import.
    program: str  # A pattern for how a script starts it.
    start: tuple[str, ...]  # The command that starts it directly.
    options: tuple[str, ...] = ()  # These come before the files.


NPX = ("npx", "--no-install")
TOOLS = (
    Tool("vitest", "vitest", r"vitest(?: run)?", (*NPX, "vitest"), ("--run",)),
    Tool("jest", "@jest/globals", r"jest(?:\.js)?", (*NPX, "jest"), ("--runTestsByPath",)),
    Tool("bun", "bun:test", r"bun test", ("bun", "test")),
    Tool("node", "node:test", r"(?:node|tsx) (?:\S+ )*--test", ("node", "--test")),
    Tool("playwright", "@playwright/test", r"playwright test", (*NPX, "playwright", "test")),
)
# What may follow the program in a `test` script that files can be added to: options alone.
ONLY_OPTIONS = r"(?: (?:-c|--config|--preload) \S+| (?!--watch|--coverage)-\S+)*"
CONFIG_SUFFIXES = ("js", "ts", "mjs", "mts")


class Package(msgspec.Struct, rename="camel"):
    """The parts of a package.json that say which runner it uses."""

    scripts: dict[str, str] = {}
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}


def _package(test: TestFile, folder: str) -> Package:
    try:
        return msgspec.json.decode(test.read(f"{folder}package.json") or "{}", type=Package)
    except msgspec.DecodeError:
        return Package()


def _tools_in(test: TestFile, folder: str) -> list[Tool]:
    """List the runners that a package seems to use, the surest first.

    The evidence is its `test` script, then its other scripts, and then a dependency or a config.
    """
    package = _package(test, folder)
    tools = []
    for script in (package.scripts.get("test", ""), " ".join(package.scripts.values())):
        tools += [tool for tool in TOOLS if re.search(rf"\b{tool.program}\b", script)]
    dependencies = package.dev_dependencies | package.dependencies
    for tool in TOOLS:
        if tool.name in ("vitest", "jest"):
            configs = (f"{folder}{tool.name}.config.{suffix}" for suffix in CONFIG_SUFFIXES)
            if tool.name in dependencies or any(map(test.has, configs)):
                tools.append(tool)
    return tools


def _tool_of(test: TestFile) -> tuple[Tool, str] | None:
    """Return a test's runner, and the folder to start it in.

    If the test imports a runner, that decides. Otherwise it is the first that the nearest package
    uses, except Playwright, which only takes the tests that import it.
    """
    if not _holds_tests(test):
        return None
    imported = _imported_tool(test)
    for folder in test.folders:
        for tool in _tools_in(test, folder):
            if tool is imported or (not imported and tool.name != "playwright"):
                return tool, folder
    if imported:
        return imported, test.nearest("package.json") or ""
    return None


def _imported_tool(test: TestFile) -> Tool | None:
    for tool in TOOLS:
        if test.matches(rf"""(?:from |\()["']{tool.module}["']"""):
            return tool
    return None


def _holds_tests(test: TestFile) -> bool:
    """Tell a file of tests from a helper that lies among them."""
    if "__tests__/" in test.path:
        return test.matches(r"\b(?:it|test|describe)\b[.(]")
    if re.search(r"[._-](?:test|spec)\.\w+$", test.name):
        return True
    return test.matches(r"^\s*(?:it|test|describe)\b[.(]")


def _runner(tool: Tool) -> Runner:
    def folder_of(test: TestFile) -> str | None:
        choice = _tool_of(test)
        if not choice:
            return None
        chosen, folder = choice
        return folder if chosen is tool else None

    def command(folder: str, tests: Sequence[TestFile]) -> list[str]:
        script = _package(tests[0], folder).scripts.get("test", "")
        paths = [f"./{test.path.removeprefix(folder)}" for test in tests]
        return [*_start(tool, script), *paths]

    return Runner(tool.name, folder_of, command)


def _start(tool: Tool, script: str) -> list[str]:
    """Return the words of a command that come before the files.

    The package's `test` script is used if files can be appended to it, and it adds something to
    the bare program, such as a variable or an option.
    """
    takes_files = re.fullmatch(rf"([^&|;]*\b){tool.program}({ONLY_OPTIONS})", script)
    if not takes_files or not any(takes_files.groups()):
        return [*tool.start, *tool.options]
    run_script = ["bun", "run", "test"] if tool.name == "bun" else ["npm", "test", "--"]
    return run_script + [option for option in tool.options if option not in script]


RUNNERS = tuple(map(_runner, TOOLS))
