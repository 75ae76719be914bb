"""Turn a patch into edit sites, and choose the lines that stand for each."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from cases import Site
from mirrors import BenchmarkError, Mirror

SHORTEST_MARK = 12  # Characters. Shorter lines turn up by chance.
WANTED_MARKS = 3
FEWEST_MARKS = 2
LONGEST_GAP = 3  # Unchanged lines within one site.
REACH = 10  # Lines. How far from a site its marks may lie.
HUNK_HEADER = re.compile(r"@@ -(\d+)(,0)?")

# The gold's own idea of source. It does not follow satchel's, so that satchel cannot move it.
SOURCE_SUFFIXES = {
    ".astro", ".c", ".cc", ".cjs", ".cpp", ".cs", ".ex", ".exs", ".go", ".h", ".hpp", ".java",
    ".jq", ".js", ".jsx", ".kt", ".l", ".mjs", ".php", ".py", ".pyi", ".pyx", ".rb", ".rs", ".sh",
    ".svelte", ".swift", ".ts", ".tsx", ".vue", ".y",
}  # fmt: skip
TEST_FOLDERS = {
    "__tests__", "e2e", "fixture", "fixtures", "spec", "test", "testdata", "testing", "tests",
    "testutil", "testutils",
}  # fmt: skip
SIDE_FOLDERS = {
    "benches", "benchmark", "benchmarks", "dist", "doc", "docs", "example", "examples",
    "node_modules", "vendor",
}  # fmt: skip

OTHER_SUFFIXES = {
    ".adoc", ".cfg", ".cmake", ".conf", ".css", ".graphql", ".html", ".ini", ".json", ".md", ".mdx",
    ".mk", ".properties", ".proto", ".rst", ".scss", ".sql", ".tmpl", ".toml", ".txt", ".xml",
    ".yaml", ".yml",
}  # fmt: skip
OTHER_NAMES = frozenset(["Dockerfile", "Makefile", "go.mod", "justfile"])
BOOKKEEPING = re.compile(
    r"(^|/)(\.beads|backlog|change(s|log|set)?s?|news|history|release.?notes|whats.?new|authors"
    r"|contributors|credits|progress)(?![a-z])|[.-]lock\.|/\.?changeset/",
    re.IGNORECASE,
)


def is_test(path: str) -> bool:
    file = PurePosixPath(path)
    if TEST_FOLDERS.intersection(file.parts[:-1]) or file.name == "conftest.py":
        return True
    last_word = file.stem.replace(".", "_").replace("-", "_").split("_")[-1]
    return file.name.startswith("test_") or last_word in ("test", "tests", "spec")


def is_source(path: str) -> bool:
    """Say whether a file is the product's own code: not a test, an example or generated."""
    file = PurePosixPath(path)
    if file.suffix not in SOURCE_SUFFIXES or path.endswith((".pb.go", ".min.js")):
        return False
    return not is_test(path) and SIDE_FOLDERS.isdisjoint(file.parts[:-1])


def is_other(path: str) -> bool:
    """Say whether a file is a setting, a schema or a document, and no mere record of the work."""
    file = PurePosixPath(path)
    if file.suffix not in OTHER_SUFFIXES and file.name not in OTHER_NAMES:
        return False
    return not is_test(path) and not BOOKKEEPING.search(path)


@dataclass
class FileChange:
    """What a patch does to one file that exists both before and after it."""

    path: str
    runs: list[tuple[int, int]] = field(default_factory=list)
    removed: dict[int, str] = field(default_factory=dict)  # By line number.
    added: list[str] = field(default_factory=list)

    def touch(self, first: int, last: int) -> None:
        """Record changed lines. They join the run before them if that is close."""
        if self.runs and first - self.runs[-1][1] - 1 <= LONGEST_GAP:
            first = self.runs.pop()[0]
        self.runs.append((first, last))


def parse_patch(patch: str) -> list[FileChange]:
    """Return the changes of a git patch, less new, deleted and binary files."""
    changes = []
    for section in re.split(r"^diff --git .*\n", patch, flags=re.MULTILINE):
        names = re.search(r"^--- a/(.*?)\t?\n\+\+\+ b/.*\n", section, flags=re.MULTILINE)
        if names:
            changes.append(_parse_hunks(names[1], section[names.end() :]))
    return changes


def _parse_hunks(path: str, hunks: str) -> FileChange:
    change = FileChange(path)
    number = 0  # The next line of the old file.
    in_run = False
    for line in hunks.split("\n"):
        if header := HUNK_HEADER.match(line):
            # A hunk with no old lines gives the line that it follows.
            number = int(header[1]) + 1 if header[2] else int(header[1])
            in_run = False
        elif line.startswith("-"):
            change.touch(number, number)
            change.removed[number] = line[1:].strip()
            number += 1
            in_run = True
        elif line.startswith("+"):
            if not in_run:
                change.touch(max(number - 1, 1), number)
            change.added.append(line[1:].strip())
            in_run = True
        elif not line.startswith("\\"):  # "\ No newline at end of file" is no line.
            number += 1
            in_run = False
    return change


@functools.lru_cache(maxsize=10_000)
def _long_lines(mirror: Mirror, blob: str) -> bytes:
    """Return the only part of a file in which a mark could be found again."""
    content = mirror.read(blob)
    if b"\0" in content:
        return b""
    lines = map(bytes.strip, content.split(b"\n"))
    return b"\n".join([line for line in lines if len(line) >= SHORTEST_MARK])


class Marker:
    """Chooses marks: lines that a packet can only hold by quoting that very place."""

    def __init__(self, mirror: Mirror, commit: str, task: str) -> None:
        self.mirror = mirror
        self.commit = commit
        self.task = task
        blobs = mirror.files(commit).values()
        self.everything = b"\n".join(_long_lines(mirror, blob) for blob in blobs)

    def is_distinctive(self, line: str) -> bool:
        if len(line) < SHORTEST_MARK or line in self.task:
            return False
        encoded = line.encode()
        first = self.everything.find(encoded)
        return first >= 0 and self.everything.find(encoded, first + 1) < 0

    def sites(self, change: FileChange) -> list[Site]:
        """Return a file's sites that have enough marks."""
        lines = [line.strip() for line in self.mirror.text(self.commit, change.path).split("\n")]
        for number, line in change.removed.items():
            if lines[number - 1 : number] != [line]:
                raise BenchmarkError(f"the patch does not fit {change.path}:{number}")
        sites = []
        for first, last in change.runs:
            marks = self._marks(first, last, lines)
            if len(marks) >= FEWEST_MARKS:
                sites.append(Site(change.path, (first, last), marks))
        return sites

    def _marks(self, first: int, last: int, lines: list[str]) -> tuple[int, ...]:
        """Return every distinctive line of a run, topped up with the nearest ones outside it."""

        def distance(number: int) -> int:
            return max(first - number, number - last, 0)

        within_reach = range(max(first - REACH, 1), min(last + REACH, len(lines)) + 1)
        marks: list[int] = []
        for number in sorted(within_reach, key=distance):
            if distance(number) > 0 and len(marks) >= WANTED_MARKS:
                break
            if self.is_distinctive(lines[number - 1]):
                marks.append(number)
        return tuple(sorted(marks))
