"""What the workbench finds out by itself: problems, neighbours, impact and a task's bearing.

Each function queues a job and returns at once. Its `done` callback gets the result later, on the
screen's thread. Slow actions are imported inside their jobs, so that the first frame does not wait
for them.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from satchel.actions.overview import Branch, neighbours
from satchel.records.errors import SatchelError
from satchel.records.impact import Impact
from satchel.records.tasks import Problem
from satchel.tui.session import Session

if TYPE_CHECKING:
    from satchel.actions.pack import Draft
    from satchel.records.govern import Bearing


def find_problems(session: Session, done: Callable[[tuple[Problem, ...]], None]) -> None:
    """Check the project. If that fails, report the problems found while reading its tasks."""
    project = session.project

    def work() -> tuple[Problem, ...]:
        from satchel.actions.check import check

        return check(project)

    session.background.run("problems", work, done, lambda _: done(session.overview.problems))


def find_bearing(session: Session, done: Callable[[Bearing | None], None]) -> None:
    """Find the current task's bearing, which is None unless the task has been started."""
    project, task = session.project, session.task

    def work() -> Bearing | None:
        from satchel.actions.bearing import bearing, is_started

        return bearing(project, task) if task and is_started(project, task) else None

    session.background.run("bearing", work, done, session.view.show_error)


def find_neighbours(session: Session, draft: Draft, done: Callable[[list[Branch]], None]) -> None:
    """Find the tasks around a draft's task, including those that only imports connect to it.

    Call this with a complete draft, whose index is already open. The result is dropped if another
    task has been chosen meanwhile.
    """

    def arrived(branches: list[Branch]) -> None:
        if session.task and session.task.id == draft.task.id:
            done(branches)

    work = partial(neighbours, draft.project, draft.packet, imports=not draft.request.declared_only)
    session.slow.run("graph", work, arrived, session.view.show_error)


def find_impact(
    session: Session,
    query: str,
    done: Callable[[Impact], None],
    failed: Callable[[SatchelError], None],
) -> None:
    """Find the impact of the refs in `query` or, if it is empty, of the uncommitted changes."""
    project = session.project

    def work() -> Impact:
        from satchel.actions.impact import impact

        refs = query.split()
        if len(refs) > 1 and os.path.exists(project.root / query):  # One path, with spaces in it.
            refs = [query]
        return impact(project, refs)

    session.slow.run("impact", work, done, failed)
