"""The interfaces that a task's finished dependencies added."""

from collections.abc import Iterator

from satchel.index.history import SWEEP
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


def produced(reader: Reader, task: Task) -> Iterator[Suggestion]:
    """Yield the public symbols that finished dependencies' commits added, as they are now."""
    done = [each for each in reader.project.board.dependencies(task) if each.status == "done"]
    for other in done[:MOST_DEPENDENCIES]:
        added = _added(reader, other)
        ordered = sorted(added, key=lambda each: (each[1].kind == "constant", "." in each[1].name))
        for place, (path, symbol) in enumerate(ordered[:MOST_SYMBOLS]):
            chain = (
                f"{task.id} depends on {other.id}",
                f"its commit {added[path, symbol][:7]} added {path}::{symbol.name}",
            )
            likelihood = LIKELIHOOD / (1 + place / 2)
            yield interface(reader, path, symbol, likelihood, f"added by {other.id}", chain)


def _added(reader: Reader, task: Task) -> dict[tuple[str, Symbol], str]:
    """Map each public symbol whose first line a task's commits wrote to that commit."""
    project = reader.project
    focused = (each for each in project.history.commits_of(task) if len(each.files) <= SWEEP)
    commits = list(focused)[:MOST_COMMITS]
    touched = {path for commit in commits for path in commit.files if path in project.index}
    code = (path for path in touched if is_parsed(path) and path not in project.tests)
    written: dict[str, dict[str, str]] = {}
    for hunk in project.history.hunks(commits, code, 0):
        written.setdefault(hunk.path, {}).update(dict.fromkeys(hunk.lines, hunk.commit))
    found = {}
    for path, commit_of in written.items():
        symbols = reader.symbols(path)
        functions = {each.name for each in symbols if each.kind == "function"}
        for symbol in symbols:
            outer, _, name = symbol.name.rpartition(".")
            first = reader.text(path, (symbol.signature[0], symbol.signature[0])).strip()
            if first in commit_of and outer not in functions and not name.startswith(("_", "#")):
                found[path, symbol] = commit_of[first]
    return found
