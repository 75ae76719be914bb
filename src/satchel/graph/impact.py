"""What a change may affect: tasks, files and tests, nearest first, each with its chain."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph import impact_gaps as gaps
from satchel.graph import impact_tasks as tasks
from satchel.graph.impact_change import Change, change_at, changes_since
from satchel.graph.refs import resolve
from satchel.graph.scope import scope_of
from satchel.index.kinds import is_parsed, is_test, is_test_file
from satchel.index.languages import language_of
from satchel.records.errors import SatchelError
from satchel.records.impact import FAR, Affected, Hit, Impact, Origin

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.graph.project import Project

MOST_DIRECT = 100  # How many direct users a list names.
MOST_INDIRECT = 12  # Those further off only fill a list up to this length.


def assess(
    project: Project,
    refs: Sequence[str],
    diff: str | None,
    *,
    declared_only: bool,
    everything: bool,
) -> Impact:
    """Work out the impact of `refs`, and of all that differs from the revision `diff`."""
    changes, subjects = _changes(project, refs)
    changes += changes_since(project.tree, diff) if diff else []
    if not changes and not subjects:
        return Impact((), (), (), (), ())
    board = project.board
    scopes = {task.id: scope_of(project, board.get(task.id) or task) for task in board.tasks}
    at_change = [
        Hit(change.path, 0, change.chain, span)
        for change in changes
        for span in change.spans or (None,)
    ]
    starts = [tasks.Reached(0, name, ()) for name in subjects]
    declared = tasks.spread(board, [*starts, *tasks.holding(scopes, at_change)])
    linked = list(tasks.files_of(board, scopes, declared.values()))

    hits: list[Hit] = []
    spots = []
    unseen = ["only declared links were followed, not imports"]
    if not declared_only:
        from satchel.graph.impact_code import follow

        hits = follow(project.tree, project.index, changes, everything=everything)
        spots = gaps.blind_spots(project.index, changes)
        unseen = list(gaps.code_gaps(project.index, changes, spots))
    reached = tasks.spread(board, tasks.holding(scopes, hits)) | declared
    unseen += [f"{name} has no files" for name, placed in subjects.items() if not placed]
    unseen += gaps.task_gaps(board, scopes, reached)

    changed = [change.path for change in changes]
    present = {change.path for change in changes if not change.deleted}
    files, tests = _files(changed, hits, linked)
    if not declared_only:
        tests = _with_own_tests(project, changed, files, tests)
    found = [
        Affected(each.id, "declared", each.chain, "", each.distance)
        if each.id in declared
        else Affected(
            each.id, "inferred", each.chain, each.link * (each.link in present), each.distance
        )
        for each in sorted(reached.values())
        if each.id not in subjects
    ]
    # Work that is still to do matters most, so finished tasks are the first to be only counted.
    unfinished = {task.id for task in board.tasks if not task.finished}
    found.sort(key=lambda each: (each.distance, each.ref not in unfinished))
    by_need = [replace(t, distance=t.distance + 3 * (t.ref not in unfinished)) for t in found]
    by_need.sort(key=lambda each: each.distance)
    near_tasks, near_files, near_tests = (
        each if everything else _nearest(each) for each in (by_need, files, tests)
    )
    kept = {each.ref for each in near_tasks}
    return Impact(
        changed=tuple(dict.fromkeys([*subjects, *(ref for each in changes for ref in each.refs)])),
        tasks=tuple(_described(board, each) for each in found if each.ref in kept),
        files=tuple(near_files),
        tests=tuple(near_tests),
        gaps=tuple(unseen),
        further_tasks=len(found) - len(kept),
        further_files=len(files) - len(near_files),
        further_tests=len(tests) - len(near_tests),
        blind_spots=tuple(spots),
    )


def _described(board: Board, found: Affected) -> Affected:
    task = board.get(found.ref)
    return replace(found, about=f"{task.status}: {task.title}") if task else found


def _changes(project: Project, refs: Sequence[str]) -> tuple[list[Change], dict[str, bool]]:
    """Read refs as changes, and return each task among them with whether it has any files."""
    changes, subjects = [], {}
    for ref in refs:
        for target in resolve(project, ref):
            if target.task:
                scope = [s for s in scope_of(project, target.task) if s.role == "file"]
                scope = [each for each in scope if not each.left_out]
                subjects[target.task.id] = bool(scope)
                for each in scope:
                    change = change_at(project.tree, each.ref, each.path, each.span)
                    changes.append(replace(change, chain=(tasks.claim(each),)))
            elif not target.path or os.path.isabs(target.path):
                raise SatchelError(
                    f"{ref} is not a task or a file of this project.",
                    remedy="Name a task, a path, a folder or path::symbol, or use --diff.",
                )
            else:
                changes.append(change_at(project.tree, target.ref, target.path, target.span))
    return changes, subjects


def _files(
    changed: Sequence[str], hits: Iterable[Hit], linked: Sequence[Hit]
) -> tuple[list[Affected], list[Affected]]:
    """Return the files and the tests, each once and by its nearest chain."""
    declared = {hit.path: hit.chain for hit in sorted(linked, key=lambda hit: -hit.distance)}
    nearest: dict[str, Hit] = {}
    for hit in sorted([*hits, *linked], key=lambda hit: (hit.distance, -hit.weight, hit.path)):
        nearest.setdefault(hit.path, hit)
    files: list[Affected] = []
    tests = [
        Affected(path, "declared", (f"{path} is part of the change",))
        for path in dict.fromkeys(changed)
        if is_test(path) and is_parsed(path)
    ]
    for path in changed:
        nearest.pop(path, None)
    for path, hit in nearest.items():
        chain = tuple(dict.fromkeys([*declared.get(path, ()), *hit.chain]))
        origin: Origin = "declared" if path in declared else "inferred"
        found = Affected(path, origin, chain, "", hit.distance)
        (tests if is_test(path) else files).append(found)
    # A test that can be run goes before a file that only supports tests.
    return files, sorted(tests, key=lambda each: (each.distance, not is_test_file(each.ref)))


def _with_own_tests(
    project: Project, changed: Sequence[str], files: Sequence[Affected], tests: list[Affected]
) -> list[Affected]:
    """Add the source files that hold their own tests, as Rust's do."""
    own = []
    for each in [*(Affected(path, "inferred", ()) for path in dict.fromkeys(changed)), *files]:
        if each.distance < FAR and (language := language_of(each.ref)) and language.own_tests:
            for symbol in project.index.symbols(each.ref):
                if symbol.name == language.own_tests and not is_test(each.ref):
                    step = f"{each.ref}:{symbol.signature[0]} holds its own tests"
                    own.append(replace(each, origin="inferred", chain=(*each.chain, step)))
                    break
    return sorted(tests + own, key=lambda each: each.distance)


def _nearest(found: Sequence[Affected]) -> list[Affected]:
    return [
        each
        for place, each in enumerate(found[:MOST_DIRECT])
        if each.distance <= 1 or (each.distance < FAR and place < MOST_INDIRECT)
    ]
