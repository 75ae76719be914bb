"""`go test`, which takes packages and the names of tests, not files."""

import re
from collections.abc import Sequence

from satchel.graph.runners.runner import Runner, TestFile

FUNCTION = r"^func ((?:Test|Example|Fuzz)\w*)\((?!\w+ \*testing\.M\))"
METHOD = r"^func \([^)]*\) Test"  # A suite's. The function that runs it may be in another file.
# A file that needs a tag such as `integration` is left out of a plain `go test`.
NEEDS_TAG = r"^//go:build (?!.*\|\|)(?:.*&& )?(?!cgo|go1|unix|linux|darwin|windows|amd64|arm64)\w"
LONGEST_PATTERN = 30_000  # Characters, about what Windows allows. Past this, whole packages run.


def folder_of(test: TestFile) -> str | None:
    """Return the folder of a file's module, if a plain `go test` would run the file."""
    is_run = test.name.endswith("_test.go") and "/testdata/" not in f"/{test.path}"
    if is_run and test.matches(f"{FUNCTION}|{METHOD}") and not test.matches(NEEDS_TAG):
        return test.nearest("go.mod")
    return None


def command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    """Run the tests' packages, and only the functions in these files if they can be named."""
    packages = [f"./{test.folders[0].removeprefix(folder)}".rstrip("/") for test in tests]
    names = [name for test in tests for name in re.findall(FUNCTION, test.text, re.MULTILINE)]
    pattern = f"^({'|'.join(dict.fromkeys(names))})$"
    words = ["go", "test", *dict.fromkeys(packages)]
    if len(pattern) > LONGEST_PATTERN or any(test.matches(METHOD) for test in tests):
        return words
    return [*words, "-run", pattern]


RUNNERS = (Runner("go", folder_of, command),)
