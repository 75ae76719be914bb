"""Turn what the searches reached into the lists of an impact answer.

Each task and file is listed once, by its shortest chain. `truncated` then cuts the lists down to
the nearest entries, and counts the rest.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence, Set
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.kinds import is_parsed, is_test_file
from satchel.index.languages import language_of
from satchel.records.impact import FAR, Affected, Impact, ImpactOrigin, ReachedPlace

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.graph.impact.changes import FileChange
    from satchel.graph.impact.tasks import ReachedTask
    from satchel.graph.project import Project
    from satchel.index.testing import Tests

MOST_DIRECT = 100  # How many direct users a list names.
MOST_INDIRECT = 12  # Those further off only fill a list up to this length.


def of_tasks(
    board: Board,
    reached: Iterable[ReachedTask],
    declared: Container[str],
    changes: Sequence[FileChange],
) -> list[Affected]:
    """Return the entries for the reached tasks: nearest first, and then open ones first.

    An inferred task carries the changed file that led to it, which the user can then declare as a
    link.
    """
    linkable = {change.path for change in changes if not change.deleted}
    entries = []
    for hit in reached:
        origin: ImpactOrigin = "declared" if hit.id in declared else "inferred"
        link = hit.link if origin == "inferred" and hit.link in linkable else ""
        entry = Affected(hit.id, origin, hit.chain, link=link, distance=hit.distance)
        if task := board.get(hit.id):
            entry = replace(entry, about=f"{task.status}: {task.title}", finished=task.finished)
        entries.append(entry)
    return sorted(entries, key=lambda entry: (entry.distance, entry.finished, entry.ref))


def of_files(
    changed: Sequence[str],
    hits: Iterable[ReachedPlace],
    linked: Sequence[ReachedPlace],
    test_files: Tests,
) -> tuple[list[Affected], list[Affected]]:
    """Return the entries for the files and those for the tests, each once and by its nearest chain.

    `hits` come from searching the code, and `linked` from tasks' links. A changed file is listed
    only if it is a test.
    """
    declared = {hit.path: hit.chain for hit in sorted(linked, key=lambda hit: -hit.distance)}
    nearest_hit: dict[str, ReachedPlace] = {}
    for hit in sorted([*hits, *linked], key=lambda hit: (hit.distance, -hit.weight, hit.path)):
        nearest_hit.setdefault(hit.path, hit)
    files: list[Affected] = []
    tests = [
        Affected(path, "declared", (f"{path} is part of the change",))
        for path in changed
        if path in test_files and is_parsed(path)
    ]
    for path in changed:
        nearest_hit.pop(path, None)
    for path, hit in nearest_hit.items():
        chain = tuple(dict.fromkeys([*declared.get(path, ()), *hit.chain]))
        origin: ImpactOrigin = "declared" if path in declared else "inferred"
        entry = Affected(path, origin, chain, distance=hit.distance)
        if path in test_files:
            tests.append(entry)
        else:
            files.append(entry)
    # A test that can be run goes before a file that only supports tests.
    return files, sorted(tests, key=lambda test: (test.distance, not is_test_file(test.ref)))


def with_own_tests(
    project: Project, changed: Sequence[str], files: Sequence[Affected], tests: list[Affected]
) -> list[Affected]:
    """Add to `tests` the changed and near source files that hold their own tests, as Rust's do."""
    sources = [Affected(path, "inferred", chain=()) for path in changed]
    sources += [file for file in files if file.distance < FAR]
    self_testing = []
    for source in sources:
        if line := _line_of_own_tests(project, source.ref):
            chain = (*source.chain, f"{source.ref}:{line} holds its own tests")
            self_testing.append(replace(source, origin="inferred", chain=chain))
    return sorted(tests + self_testing, key=lambda test: test.distance)


def _line_of_own_tests(project: Project, path: str) -> int | None:
    """Return the line where a source file's own tests start, if it has any."""
    language = language_of(path)
    if not language or not language.own_tests or path in project.tests:
        return None
    for symbol in project.index.symbols(path):
        if symbol.name == language.own_tests:
            return symbol.signature[0]
    return None


def truncated(impact: Impact, far: Set[str], test_files: Tests) -> Impact:
    """Cut an answer's lists down to the nearest entries, and count the rest and the `far` files."""
    tasks = nearest_tasks(impact.tasks)
    files = nearest(impact.files)
    tests = likeliest(impact.tests)
    unlisted = far - {entry.ref for entry in (*impact.files, *impact.tests)}
    far_tests = sum(path in test_files for path in unlisted)
    return replace(
        impact,
        tasks=tuple(tasks),
        files=tuple(files),
        tests=tuple(tests),
        further_tasks=len(impact.tasks) - len(tasks),
        further_files=len(impact.files) - len(files) + len(unlisted) - far_tests,
        further_tests=len(impact.tests) - len(tests) + far_tests,
    )


def nearest(entries: Sequence[Affected]) -> list[Affected]:
    """Return the entries that are near enough to list, from a list that is sorted by distance."""
    return [
        entry
        for position, entry in enumerate(entries[:MOST_DIRECT])
        if entry.distance <= 1 or (entry.distance < FAR and position < MOST_INDIRECT)
    ]


def likeliest(tests: Sequence[Affected]) -> list[Affected]:
    """Return the tests to list: the first few by likelihood, and any later direct user."""
    near = [test for test in tests if test.distance < FAR]
    direct = [test for test in near[MOST_INDIRECT:] if test.distance <= 1]
    return [*near[:MOST_INDIRECT], *direct][:MOST_DIRECT]


def nearest_tasks(tasks: Sequence[Affected]) -> list[Affected]:
    """Return the tasks to list, in their given order.

    Open tasks, finished declared ones and finished inferred ones are each limited apart, so that
    finished tasks cannot crowd out an open one.
    """
    open_tasks = nearest([task for task in tasks if not task.finished])
    declared = [task for task in tasks if task.finished and not task.is_only_counted]
    inferred = [task for task in tasks if task.is_only_counted]
    kept = {task.ref for task in (*open_tasks, *nearest(declared), *nearest(inferred))}
    return [task for task in tasks if task.ref in kept]
