"""The runners of JavaScript and TypeScript, one row each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from satchel.graph.runners.runner import Runner, TestFile


class Tool(NamedTuple):
    """How one runner is recognised and started."""

    name: str
    module: str  # What its tests may import.
    program: str  # A pattern for how a script starts it.
    start: tuple[str, ...]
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


class Package(msgspec.Struct, rename="camel"):
    scripts: dict[str, str] = {}
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}


def _package(test: TestFile, folder: str) -> Package:
    try:
        return msgspec.json.decode(test.read(f"{folder}package.json") or "{}", type=Package)
    except msgspec.DecodeError:
        return Package()


def _tools_in(test: TestFile, folder: str) -> list[Tool]:
    """List the runners that a package names, the surest first."""
    package = _package(test, folder)
    scripts = (package.scripts.get("test", ""), " ".join(package.scripts.values()))
    found = [tool for text in scripts for tool in TOOLS if re.search(rf"\b{tool.program}\b", text)]
    for tool in TOOLS:
        configs = (f"{folder}{tool.name}.config.{suffix}" for suffix in ("js", "ts", "mjs", "mts"))
        is_needed = tool.name in package.dev_dependencies | package.dependencies
        if tool.name in ("vitest", "jest") and (is_needed or any(map(test.has, configs))):
            found.append(tool)
    return found


def _tool_of(test: TestFile) -> tuple[Tool, str] | None:
    """Return a test's runner and folder: by its imports, else by the nearest package with one."""
    if not _holds_tests(test):
        return None
    quoted = (tool for tool in TOOLS if test.matches(rf"""(?:from |\()["']{tool.module}["']"""))
    imported = next(quoted, None)
    for folder in test.folders:
        for tool in _tools_in(test, folder):
            if tool is imported or (not imported and tool.name != "playwright"):
                return tool, folder
    return (imported, test.nearest("package.json") or "") if imported else None


def _holds_tests(test: TestFile) -> bool:
    """Tell a file of tests from a helper that lies among them."""
    if "__tests__/" in test.path:
        return test.matches(r"\b(?:it|test|describe)\b[.(]")
    if re.search(r"[._-](?:test|spec)\.\w+$", test.name):
        return True
    return test.matches(r"^\s*(?:it|test|describe)\b[.(]")


def _runner(tool: Tool) -> Runner:
    def folder_of(test: TestFile) -> str | None:
        found = _tool_of(test)
        return found[1] if found and found[0] is tool else None

    def command(folder: str, tests: Sequence[TestFile]) -> list[str]:
        """Go through the `test` script where that adds settings, and takes files."""
        script = _package(tests[0], folder).scripts.get("test", "")
        takes_files = re.fullmatch(rf"([^&|;]*\b){tool.program}({ONLY_OPTIONS})", script)
        start = tool.start
        if takes_files and any(takes_files.groups()):
            start = ("bun", "run", "test") if tool.name == "bun" else ("npm", "test", "--")
        options = [each for each in tool.options if start == tool.start or each not in script]
        paths = [f"./{test.path.removeprefix(folder)}" for test in tests]
        return [*start, *options, *paths]

    return Runner(tool.name, folder_of, command)


RUNNERS = tuple(map(_runner, TOOLS))
