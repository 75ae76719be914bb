"""What an impact answer lists: each task and file once, and only the nearest of them."""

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
    """Return the tasks, nearest first. An inferred one offers a link to the file that changed."""
    linkable = {change.path for change in changes if not change.deleted}
    found = []
    for each in sorted(reached, key=lambda it: (it.distance, _is_finished(board, it.id), it.id)):
        origin: ImpactOrigin = "declared" if each.id in declared else "inferred"
        link = each.link if origin == "inferred" and each.link in linkable else ""
        task = board.get(each.id)
        about = f"{task.status}: {task.title}" if task else ""
        finished = bool(task and task.finished)
        found.append(Affected(each.id, origin, each.chain, link, each.distance, about, finished))
    return found


def of_files(
    changed: Sequence[str],
    hits: Iterable[ReachedPlace],
    linked: Sequence[ReachedPlace],
    testing: Tests,
) -> tuple[list[Affected], list[Affected]]:
    """Return the files and the tests, each once and by its nearest chain."""
    declared = {hit.path: hit.chain for hit in sorted(linked, key=lambda hit: -hit.distance)}
    best: dict[str, ReachedPlace] = {}
    for hit in sorted([*hits, *linked], key=lambda hit: (hit.distance, -hit.weight, hit.path)):
        best.setdefault(hit.path, hit)
    files: list[Affected] = []
    tests = [
        Affected(path, "declared", (f"{path} is part of the change",))
        for path in changed
        if path in testing and is_parsed(path)
    ]
    for path in changed:
        best.pop(path, None)
    for path, hit in best.items():
        chain = tuple(dict.fromkeys([*declared.get(path, ()), *hit.chain]))
        origin: ImpactOrigin = "declared" if path in declared else "inferred"
        found = Affected(path, origin, chain, distance=hit.distance)
        (tests if path in testing else files).append(found)
    # A test that can be run goes before a file that only supports tests.
    return files, sorted(tests, key=lambda each: (each.distance, not is_test_file(each.ref)))


def with_own_tests(
    project: Project, changed: Sequence[str], files: Sequence[Affected], tests: list[Affected]
) -> list[Affected]:
    """Add the source files that hold their own tests, as Rust's do."""
    own = []
    for each in [*(Affected(path, "inferred", ()) for path in changed), *files]:
        if each.distance < FAR and (language := language_of(each.ref)) and language.own_tests:
            for symbol in project.index.symbols(each.ref):
                if symbol.name == language.own_tests and each.ref not in project.tests:
                    step = f"{each.ref}:{symbol.signature[0]} holds its own tests"
                    own.append(replace(each, origin="inferred", chain=(*each.chain, step)))
                    break
    return sorted(tests + own, key=lambda each: each.distance)


def truncated(found: Impact, far: Set[str], testing: Tests) -> Impact:
    """Keep what is worth naming, and count the rest along with the `far` files."""
    tasks, files, tests = nearest_tasks(found.tasks), nearest(found.files), likeliest(found.tests)
    unlisted = far - {each.ref for each in (*found.files, *found.tests)}
    far_tests = sum(path in testing for path in unlisted)
    return replace(
        found,
        tasks=tuple(tasks),
        files=tuple(files),
        tests=tuple(tests),
        further_tasks=len(found.tasks) - len(tasks),
        further_files=len(found.files) - len(files) + len(unlisted) - far_tests,
        further_tests=len(found.tests) - len(tests) + far_tests,
    )


def nearest(found: Sequence[Affected]) -> list[Affected]:
    """Return the entries that are near enough to list, from a list that is sorted by distance."""
    return [
        each
        for place, each in enumerate(found[:MOST_DIRECT])
        if each.distance <= 1 or (each.distance < FAR and place < MOST_INDIRECT)
    ]


def likeliest(tests: Sequence[Affected]) -> list[Affected]:
    """Return the tests to list: the first few by likelihood, and any later direct user."""
    near = [each for each in tests if each.distance < FAR]
    direct = [each for each in near[MOST_INDIRECT:] if each.distance <= 1]
    return [*near[:MOST_INDIRECT], *direct][:MOST_DIRECT]


def nearest_tasks(found: Sequence[Affected]) -> list[Affected]:
    """Return the tasks to list. Finished ones are chosen apart, and crowd out no open one."""
    open_tasks = nearest([each for each in found if not each.finished])
    declared = [each for each in found if each.finished and not each.is_only_counted]
    inferred = [each for each in found if each.is_only_counted]
    kept = {each.ref for each in (*open_tasks, *nearest(declared), *nearest(inferred))}
    return [each for each in found if each.ref in kept]


def _is_finished(board: Board, task_id: str) -> bool:
    return bool((task := board.get(task_id)) and task.finished)
