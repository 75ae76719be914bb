"""`cargo test`, which takes targets: a crate's library, its programs, or one file of `tests/`."""

import re
from collections.abc import Sequence

from satchel.graph.runners.runner import Runner, TestFile


def folder_of(test: TestFile) -> str | None:
    """Return the folder of a file's package, if the file holds tests."""
    holds_tests = test.matches(r"#\[(?:\w+::)*\w*test\b|^\w*test!")
    return test.nearest("Cargo.toml", holding=r"\[package\]") if holds_tests else None


def command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    targets = dict.fromkeys(target for test in tests for target in _targets(folder, test))
    return ["cargo", "test", *targets]


def _targets(folder: str, test: TestFile) -> list[str]:
    """Return the options that select the narrowest targets that are sure to include a file."""
    path = test.path.removeprefix(folder)
    if path.startswith("src/") and test.has(f"{folder}src/lib.rs"):
        if path == "src/main.rs" or path.startswith("src/bin/"):
            return ["--bins"]
        # Beside a program, a module may be part of either.
        return ["--lib", "--bins"] if test.has(f"{folder}src/main.rs") else ["--lib"]
    own_target = re.fullmatch(r"tests/([\w-]+)(?:/main)?\.rs", path)
    if own_target and not re.search(r"autotests|\[\[test\]\]", test.read(f"{folder}Cargo.toml")):
        return [f"--test={own_target[1]}"]
    return ["--tests"]


RUNNERS = (Runner("cargo", folder_of, command),)
