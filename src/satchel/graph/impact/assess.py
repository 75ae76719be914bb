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
    from satchel.records.tasks import Task


NOT_FOLLOWED = "only declared links were followed, not imports"


def assess(
    project: Project,
    refs: Sequence[str],
    diff: str | None,
    *,
    declared_only: bool,
    everything: bool,
) -> Impact:
    """Work out the impact of `refs`, and of all that differs from the revision `diff`.

    A ref to a task stands for the files in its scope. With `declared_only`, the code is not
    searched, and only the tasks' links are followed. With `everything`, the far results are listed
    and not just counted.
    """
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
    spots: list[BlindSpot]
    if declared_only:
        code, spots, code_gaps = CodeReach(), [], [NOT_FOLLOWED]
    else:
        code, spots, code_gaps = _follow_code(project, changes, everything)

    hits = _places_reached(code, scopes)
    reached = tasks.follow_links(board, tasks.tasks_at(scopes, hits)) | declared
    others = [task for task in reached.values() if task.id not in subjects]
    files, tests = _files_and_tests(
        project, changes, hits, scopes, declared, declared_only=declared_only
    )
    to_run = [test.ref for test in listing.likeliest(tests)]
    task_gaps = (*_without_files(subjects), *gaps.task_gaps(board, scopes, reached))
    impact = Impact(
        changed=_changed_refs(subjects, changes),
        tasks=tuple(listing.of_tasks(board, others, declared, changes)),
        files=tuple(files),
        tests=tuple(tests),
        gaps=(*outside, *code_gaps, *task_gaps),
        blind_spots=tuple(spots),
        commands=tuple(commands_for(project, to_run)),
    )
    if everything:
        return impact
    return listing.truncated(impact, code.far - {change.path for change in changes}, project.tests)


def _changed_refs(subjects: Iterable[str], changes: Sequence[FileChange]) -> tuple[str, ...]:
    """List what an answer is about, each once: the tasks that were named, then the changed code."""
    refs = list(subjects)
    for change in changes:
        refs += change.refs
    return tuple(dict.fromkeys(refs))


def _without_files(subjects: dict[str, bool]) -> list[str]:
    """Describe, as a gap, each task that was named but has no files in scope."""
    return [f"{name} has no files" for name, has_files in subjects.items() if not has_files]


def _follow_code(
    project: Project, changes: Sequence[FileChange], everything: bool
) -> tuple[CodeReach, list[BlindSpot], list[str]]:
    """Return the code that uses the changes, the imports that may hide more, and all such gaps."""
    code = follow(project, changes, everything=everything)
    spots = gaps.blind_spots(project.index, changes)
    code_gaps = list(gaps.code_gaps(project, changes, code, spots))
    if not code_gaps:  # This search is slow, so it only checks an answer that looks complete.
        code_gaps = list(gaps.unfollowed_strings(project.index, changes, code))
    return code, spots, code_gaps


def _places_reached(code: CodeReach, scopes: tasks.Scopes) -> list[ReachedPlace]:
    """Return the near code, and the far files that some task has in scope.

    Far files are otherwise only counted, but such a task needs a chain.
    """
    in_scope = {scoped.path for scope in scopes.values() for scoped in scope}
    return [*code.hits, *(ReachedPlace(path, FAR) for path in sorted(code.far & in_scope))]


def _files_and_tests(
    project: Project,
    changes: Sequence[FileChange],
    hits: Sequence[ReachedPlace],
    scopes: tasks.Scopes,
    declared: dict[str, tasks.ReachedTask],
    *,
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
    """Return the tasks that are reached without searching the code.

    Those are the `subjects`, the tasks with a changed place in scope, and all that is linked to
    them.
    """
    changed_places = []
    for change in changes:
        whole_file = ReachedPlace(change.path, distance=0, chain=change.chain)
        if change.spans:
            changed_places += [replace(whole_file, span=span) for span in change.spans]
        else:
            changed_places.append(whole_file)
    starts = [tasks.ReachedTask(distance=0, id=name, chain=()) for name in subjects]
    return tasks.follow_links(board, [*starts, *tasks.tasks_at(scopes, changed_places)])


def _changes(project: Project, refs: Sequence[str]) -> tuple[list[FileChange], dict[str, bool]]:
    """Read refs as changes. Also return the subjects, which are the tasks among the refs.

    Each subject's id is mapped to whether it has any files in scope.
    """
    changes, subjects = [], {}
    for ref in refs:
        for target in resolve(project, ref):
            if target.task:
                in_scope = _changes_in_scope(project, target.task)
                subjects[target.task.id] = bool(in_scope)
                changes += in_scope
            elif not target.path or os.path.isabs(target.path):
                raise SatchelError(
                    f"{ref} is not a task or a file of this project.",
                    remedy="Name a task, a path, a folder or path::symbol, or use --diff.",
                )
            else:
                changes.append(change_at(project.tree, target.ref, target.path, target.span))
    return changes, subjects


def _changes_in_scope(project: Project, task: Task) -> list[FileChange]:
    """Treat each file in a task's scope as changed."""
    changes = []
    for scoped in scope_of(project, task):
        if scoped.role == "file" and not scoped.left_out:
            change = change_at(project.tree, scoped.ref, scoped.path, scoped.span)
            changes.append(replace(change, chain=(tasks.scope_step(scoped),)))
    return changes
