"""What a change may affect: tasks, files and tests, nearest first, each with its chain."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.impact import gaps, listing, tasks
from satchel.graph.impact.changes import FileChange, change_at, changes_since
from satchel.graph.impact.follow import CodeReach, follow
from satchel.graph.impact.ranking import ranked
from satchel.graph.refs import resolve
from satchel.graph.runners import commands_for
from satchel.graph.scope import scope_of
from satchel.records.code import BlindSpot
from satchel.records.errors import SatchelError
from satchel.records.impact import FAR, Affected, Impact, ReachedPlace

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.graph.project import Project


NOT_FOLLOWED = "only declared links were followed, not imports"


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
    outside: tuple[str, ...] = ()
    if diff:
        changes += changes_since(project.tree, diff)
        outside = tuple(gaps.changes_outside(project.tree, diff))
    if not changes and not subjects:
        return Impact((), (), (), (), outside)
    board = project.board
    scopes = {task.id: scope_of(project, board.get(task.id) or task) for task in board.tasks}
    declared = _declared(board, scopes, changes, subjects)
    code, spots, code_gaps = CodeReach(), list[BlindSpot](), [NOT_FOLLOWED]
    if not declared_only:
        code, spots, code_gaps = _follow_code(project, changes, everything)

    hits = _places_reached(code, scopes)
    reached = tasks.follow_links(board, tasks.tasks_at(scopes, hits)) | declared
    others = [each for each in reached.values() if each.id not in subjects]
    unplaced = [f"{name} has no files" for name, placed in subjects.items() if not placed]
    files, tests = _files_and_tests(project, changes, hits, scopes, declared, declared_only)
    found = Impact(
        changed=tuple(dict.fromkeys([*subjects, *(ref for each in changes for ref in each.refs)])),
        tasks=tuple(listing.of_tasks(board, others, declared, changes)),
        files=tuple(files),
        tests=tuple(tests),
        gaps=(*outside, *code_gaps, *unplaced, *gaps.task_gaps(board, scopes, reached)),
        blind_spots=tuple(spots),
        commands=tuple(commands_for(project, [each.ref for each in listing.likeliest(tests)])),
    )
    if everything:
        return found
    return listing.truncated(found, code.far - {each.path for each in changes}, project.tests)


def _follow_code(
    project: Project, changes: Sequence[FileChange], everything: bool
) -> tuple[CodeReach, list[BlindSpot], list[str]]:
    """Return the code that uses the changes, the imports that may hide more, and all such gaps."""
    code = follow(project, changes, everything=everything)
    spots = gaps.blind_spots(project.index, changes)
    found = list(gaps.code_gaps(project, changes, code, spots))
    return code, spots, found or list(gaps.unfollowed_strings(project.index, changes, code))


def _places_reached(code: CodeReach, scopes: tasks.Scopes) -> list[ReachedPlace]:
    """Return the near code, and the far files that some task has in scope.

    Far files are otherwise only counted, but such a task needs a chain.
    """
    in_scope = {each.path for scope in scopes.values() for each in scope}
    return [*code.hits, *(ReachedPlace(path, FAR) for path in sorted(code.far & in_scope))]


def _files_and_tests(
    project: Project,
    changes: Sequence[FileChange],
    hits: Sequence[ReachedPlace],
    scopes: tasks.Scopes,
    declared: dict[str, tasks.ReachedTask],
    declared_only: bool,
) -> tuple[list[Affected], list[Affected]]:
    """List the files and the tests that code or the `declared` tasks' links lead to."""
    changed = list(dict.fromkeys(change.path for change in changes))
    used = None if declared_only else {hit.path for hit in hits if hit.distance < FAR}
    linked = list(tasks.files_of(project.board, scopes, declared.values(), project.tests, used))
    files, tests = listing.of_files(changed, hits, linked, project.tests)
    if not declared_only:
        tests = ranked(project, changes, listing.with_own_tests(project, changed, files, tests))
    return files, tests


def _declared(
    board: Board, scopes: tasks.Scopes, changes: Sequence[FileChange], subjects: Iterable[str]
) -> dict[str, tasks.ReachedTask]:
    """Return the tasks that declared links alone lead to."""
    at_change = [
        ReachedPlace(change.path, 0, change.chain, span)
        for change in changes
        for span in change.spans or (None,)
    ]
    starts = [tasks.ReachedTask(0, name, ()) for name in subjects]
    return tasks.follow_links(board, [*starts, *tasks.tasks_at(scopes, at_change)])


def _changes(project: Project, refs: Sequence[str]) -> tuple[list[FileChange], dict[str, bool]]:
    """Read refs as changes, and return each task among them with whether it has any files."""
    changes, subjects = [], {}
    for ref in refs:
        for target in resolve(project, ref):
            if target.task:
                scope = scope_of(project, target.task)
                scope = [each for each in scope if each.role == "file" and not each.left_out]
                subjects[target.task.id] = bool(scope)
                for each in scope:
                    change = change_at(project.tree, each.ref, each.path, each.span)
                    changes.append(replace(change, chain=(tasks.scope_step(each),)))
            elif not target.path or os.path.isabs(target.path):
                raise SatchelError(
                    f"{ref} is not a task or a file of this project.",
                    remedy="Name a task, a path, a folder or path::symbol, or use --diff.",
                )
            else:
                changes.append(change_at(project.tree, target.ref, target.path, target.span))
    return changes, subjects
