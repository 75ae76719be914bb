"""What the workbench finds out by itself: problems, neighbours, impact and a task's bearing.

Slow actions are imported inside their jobs, so that the first frame does not wait for them.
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


def find_problems(session: Session, found: Callable[[tuple[Problem, ...]], None]) -> None:
    project = session.project

    def work() -> tuple[Problem, ...]:
        from satchel.actions.check import check

        return check(project)

    session.background.run("problems", work, found, lambda _: found(session.overview.problems))


def find_bearing(session: Session, found: Callable[[Bearing | None], None]) -> None:
    project, task = session.project, session.task

    def work() -> Bearing | None:
        from satchel.actions.bearing import bearing, is_started

        return bearing(project, task) if task and is_started(project, task) else None

    session.background.run("bearing", work, found, session.view.show_error)


def find_neighbours(session: Session, draft: Draft, found: Callable[[list[Branch]], None]) -> None:
    """Find the inferred neighbours too. The draft is finished, so the index is open."""

    def arrived(branches: list[Branch]) -> None:
        if session.task and session.task.id == draft.task.id:
            found(branches)

    work = partial(neighbours, draft.project, draft.packet, imports=not draft.request.declared_only)
    session.slow.run("graph", work, arrived, session.view.show_error)


def find_impact(
    session: Session,
    query: str,
    found: Callable[[Impact], None],
    failed: Callable[[SatchelError], None],
) -> None:
    project = session.project

    def work() -> Impact:
        from satchel.actions.impact import impact

        refs = query.split()
        if len(refs) > 1 and os.path.exists(project.root / query):  # One path, with spaces in it.
            refs = [query]
        return impact(project, refs)

    session.slow.run("impact", work, found, failed)
