"""What the workbench finds out by itself: problems, neighbours, impact and a task's bearing.

Slow actions are imported inside their jobs, so that the first frame does not wait for them.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from satchel.actions.overview import Branch, around
from satchel.records.errors import SatchelError
from satchel.records.impact import Impact
from satchel.records.tasks import Problem

if TYPE_CHECKING:
    from satchel.records.govern import Bearing
    from satchel.tui.bench import Bench


def survey_project(bench: Bench) -> None:
    """Bring up to date all that depends on a new look at the project."""
    session, project = bench.session, bench.session.project

    def problems() -> tuple[Problem, ...]:
        from satchel.actions.check import check

        return check(project)

    def found(problems: tuple[Problem, ...]) -> None:
        bench.problems, bench.tasks.problems = problems, len(problems)
        bench.tasks.describe()

    session.side.run("watch", lambda: session.watcher.follow(project), lambda _: None, bench.fail)
    survey_task(bench)
    session.side.run("problems", problems, found, lambda _: found(session.overview.problems))
    survey_impact(bench)


def survey_task(bench: Bench) -> None:
    project, task = bench.session.project, bench.session.task

    def work() -> Bearing | None:
        from satchel.actions.bearing import bearing, is_started

        return bearing(project, task) if task and is_started(project, task) else None

    bench.session.side.run("bearing", work, bench.header.show_bearing, bench.fail)


def survey_graph(bench: Bench) -> None:
    """Add the inferred neighbours, once the draft is finished and so the index is open."""
    session, draft = bench.session, bench.session.current

    def found(branches: list[Branch]) -> None:
        if session.task and session.task.id == branches[0].id:
            bench.graph.show(branches, session.overview)

    if draft:
        work = partial(around, draft.project, draft.packet, imports=not draft.request.declared_only)
        session.slow.run("graph", work, found, bench.fail)


def survey_impact(bench: Bench) -> None:
    project, query = bench.session.project, bench.impact.asked

    def work() -> Impact:
        from satchel.actions.impact import impact

        # Refs are shown from the root, wherever the workbench was started.
        one = not query or (project.root / query).exists()
        return impact(project, [query] * bool(query) if one else query.split())

    def found(impact: Impact) -> None:
        bench.impact.show(impact, bench.session.overview)
        bench.place_panes()

    def failed(error: SatchelError) -> None:
        bench.impact.fail(error)
        bench.place_panes()

    bench.session.slow.run("impact", work, found, failed)
