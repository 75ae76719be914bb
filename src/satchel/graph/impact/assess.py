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
from satchel.records.errors import SatchelError
from satchel.records.impact import FAR, Impact, ReachedPlace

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
    changes += changes_since(project.tree, diff) if diff else []
    outside = tuple(gaps.changes_outside(project.tree, diff)) if diff else ()
    if not changes and not subjects:
        return Impact((), (), (), (), outside)
    board = project.board
    scopes = {task.id: scope_of(project, board.get(task.id) or task) for task in board.tasks}
    declared = _declared(board, scopes, changes, subjects)
    code, spots, code_gaps = CodeReach(), [], [NOT_FOLLOWED]
    if not declared_only:
        code = follow(project, changes, everything=everything)
        spots = gaps.blind_spots(project.index, changes)
        code_gaps = list(gaps.code_gaps(project, changes, code, spots))
        code_gaps = code_gaps or list(gaps.unfollowed_strings(project.index, changes, code))

    # A far file is only counted, but a task that has it in scope still needs a chain.
    in_scope = {each.path for scope in scopes.values() for each in scope}
    hits = [*code.hits, *(ReachedPlace(path, FAR) for path in sorted(code.far & in_scope))]
    reached = tasks.follow_links(board, tasks.tasks_at(scopes, hits)) | declared
    others = [each for each in reached.values() if each.id not in subjects]
    unplaced = [f"{name} has no files" for name, placed in subjects.items() if not placed]

    changed = list(dict.fromkeys(change.path for change in changes))
    used = None if declared_only else {hit.path for hit in hits if hit.distance < FAR}
    linked = list(tasks.files_of(board, scopes, declared.values(), project.tests, used))
    files, tests = listing.of_files(changed, hits, linked, project.tests)
    if not declared_only:
        tests = ranked(project, changes, listing.with_own_tests(project, changed, files, tests))
    found = Impact(
        changed=tuple(dict.fromkeys([*subjects, *(ref for each in changes for ref in each.refs)])),
        tasks=tuple(listing.of_tasks(board, others, declared, changes)),
        files=tuple(files),
        tests=tuple(tests),
        gaps=(*outside, *code_gaps, *unplaced, *gaps.task_gaps(board, scopes, reached)),
        blind_spots=tuple(spots),
        commands=tuple(commands_for(project, [each.ref for each in listing.likeliest(tests)])),
    )
    return found if everything else listing.truncated(found, code.far - set(changed), project.tests)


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
                scope = [s for s in scope_of(project, target.task) if s.role == "file"]
                scope = [each for each in scope if not each.left_out]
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
