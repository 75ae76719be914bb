"""Suggest the symbols that a task's finished dependencies added, since it may build on them."""

from collections.abc import Iterator

from satchel.index.history import LARGE_COMMIT
from satchel.index.kinds import is_parsed
from satchel.packet.rank.needs import interface
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Symbol
from satchel.records.tasks import Task

MOST_DEPENDENCIES = 6
MOST_COMMITS = 8
MOST_SYMBOLS = 10  # Of one dependency.
LIKELIHOOD = 0.04  # Of its first symbol. Each further one has less.


def added_by_dependencies(reader: Reader, task: Task) -> Iterator[Suggestion]:
    """Yield the public symbols that finished dependencies' commits added, as they are now."""
    dependencies = reader.project.board.dependencies(task)
    done = [dependency for dependency in dependencies if dependency.status == "done"]
    for dependency in done[:MOST_DEPENDENCIES]:
        commit_of = _added_symbols(reader, dependency)
        ordered = sorted(commit_of, key=_top_level_first)
        for place, (path, symbol) in enumerate(ordered[:MOST_SYMBOLS]):
            chain = (
                f"{task.id} depends on {dependency.id}",
                f"its commit {commit_of[path, symbol][:7]} added {path}::{symbol.name}",
            )
            likelihood = LIKELIHOOD / (1 + place / 2)
            reason = f"added by {dependency.id}"
            yield interface(reader, path, symbol, likelihood, reason=reason, chain=chain)


def _top_level_first(definition: tuple[str, Symbol]) -> tuple[bool, bool]:
    """Return the key that sorts top-level symbols before members, and all constants last."""
    _, symbol = definition
    return symbol.kind == "constant", "." in symbol.name


def _added_symbols(reader: Reader, task: Task) -> dict[tuple[str, Symbol], str]:
    """Map each public symbol whose first line a task's commits wrote to that commit's id."""
    added = {}
    for path, commit_of in _written_lines(reader, task).items():
        symbols = reader.symbols(path)
        functions = {symbol.name for symbol in symbols if symbol.kind == "function"}
        for symbol in symbols:
            outer, _, name = symbol.name.rpartition(".")
            is_public = outer not in functions and not name.startswith(("_", "#"))
            number, _ = symbol.signature
            first_line = reader.text(path, (number, number)).strip()
            if is_public and first_line in commit_of:
                added[path, symbol] = commit_of[first_line]
    return added


def _written_lines(reader: Reader, task: Task) -> dict[str, dict[str, str]]:
    """For each source file that a task changed, map each line that it wrote to the commit's id.

    Tests are left out, and so are sweeping commits, such as a reformatting.
    """
    project = reader.project
    focused = [
        commit for commit in project.history.commits_of(task) if len(commit.files) <= LARGE_COMMIT
    ]
    commits = focused[:MOST_COMMITS]
    touched = {path for commit in commits for path in commit.files if path in project.index}
    code = (path for path in touched if is_parsed(path) and path not in project.tests)
    written: dict[str, dict[str, str]] = {}
    for hunk in project.history.hunks(commits, code, context=0):
        written.setdefault(hunk.path, {}).update(dict.fromkeys(hunk.lines, hunk.commit))
    return written
