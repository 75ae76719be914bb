"""A project's tasks as the workbench shows them: by state, around one task, or in layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from satchel.actions.project import Project
from satchel.actions.tasks import Row, find_task, list_tasks
from satchel.graph.layout import Branch, Layers, Node, layers, neighbourhood
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet
from satchel.records.tasks import Problem, Task
from satchel.sources.secrets import redact

__all__ = ["Branch", "Layers", "Node", "Row"]

STATES = ("doing", "ready", "blocked", "done", "cancelled")


@dataclass(frozen=True, slots=True)
class Overview:
    """Every task by its id, those that can be worked on first."""

    rows: dict[str, Row]
    problems: tuple[Problem, ...] = ()


def overview(project: Project, loose: Sequence[Task] = ()) -> Overview:
    """List the project's tasks below the `loose` ones, which no tracker holds."""
    listing = list_tasks(project)
    rows = {task.id: _row(task) for task in loose}
    for row in sorted(listing.tasks, key=lambda row: STATES.index(row.state)):
        rows.setdefault(row.id, row)
    return Overview(rows, listing.problems)


def is_loose(project: Project, task: Task) -> bool:
    return project.board.get(task.id) is None


def task_again(project: Project, task: Task) -> Task:
    """Return a task as a newer look at the project has it."""
    if found := project.board.get(task.id):
        return found
    if task.id == task.path:
        return find_task(project, str(project.root / task.path))
    if not task.path:
        return project.board.adopt(task)
    faults = [each for each in list_tasks(project).problems if each.where.startswith(task.path)]
    cause = f"{faults[0].where}: {faults[0].message}" if faults else f"It was in {task.path}"
    raise SatchelError(f"{task.id} can no longer be read.\n{cause}", remedy="Press e to edit it.")


def around(project: Project, packet: Packet) -> list[Branch]:
    """List the tasks linked to a packet's task, and then those that inference brought in."""
    inferred = (item.ref for item in packet.items if item.candidate.origin == "inferred")
    return neighbourhood(project.board, packet.task, inferred)


def project_graph(project: Project, listed: Overview) -> Layers:
    return layers(project.board, listed.rows)


def _row(task: Task) -> Row:
    title = redact(task.title)
    return Row(task.id, title, task.status, True, None, (), (), (), (), task.tracker, task.where)
