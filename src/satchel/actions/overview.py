"""A project's tasks as the workbench shows them: by state, around one task, or in layers."""

from collections.abc import Sequence

from msgspec import Struct

from satchel.actions.packages import packages_hint, packages_of
from satchel.actions.project import Project
from satchel.actions.tasks import Row, find_task, list_tasks
from satchel.graph.layout import Branch, Layers, Node, layers, neighbourhood
from satchel.graph.refs import PASTED, task_named
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet, Tier
from satchel.records.tasks import Problem, Task
from satchel.sources.secrets import redact

__all__ = ["Branch", "Layers", "Node", "Row"]

STATES = ("doing", "ready", "blocked", "done", "cancelled")
WIDEST_SCOPE = 200  # Files whose imports are followed for the graph.
FOCUSED = 3  # Links.


class Overview(Struct, frozen=True):
    """Every task, those that can be worked on first."""

    listed: tuple[Row, ...]
    rows: dict[str, Row]  # By id; of two records with one id, the first.
    problems: tuple[Problem, ...] = ()
    elsewhere: str = ""  # For a project with no tasks: which of its packages have some.


def overview(project: Project, loose: Sequence[Task] = ()) -> Overview:
    """List the project's tasks below the `loose` ones, which no tracker holds."""
    listing = list_tasks(project)
    listed = (*map(_row, loose), *sorted(listing.tasks, key=lambda row: STATES.index(row.state)))
    rows: dict[str, Row] = {}
    for row in listed:
        rows.setdefault(row.id, row)
    elsewhere = "" if listed else packages_hint(packages_of(project))
    return Overview(listed, rows, listing.problems, elsewhere)


def is_loose(project: Project, task: Task) -> bool:
    return project.board.get(task.id) is None


def task_again(project: Project, task: Task) -> Task:
    """Return a task as a newer look at the project has it."""
    pasted = task.id.startswith(PASTED)
    if found := task_named(project, task.id) if pasted else project.board.get(task.id):
        return found
    if task.id == task.path:
        return find_task(project, str(project.root / task.path))
    if not task.path:
        return project.board.adopt(task)
    faults = [each for each in list_tasks(project).problems if each.where.startswith(task.path)]
    cause = f"{faults[0].where}: {faults[0].message}" if faults else f"It was in {task.path}"
    raise SatchelError(
        f"{task.id} can no longer be read.\n{cause}", remedy="Correct it, or pick another task."
    )


def around(project: Project, packet: Packet, *, imports: bool = False) -> list[Branch]:
    """List the tasks linked to a packet's task, and then those that inference brought in.

    With `imports`, which needs the index, add the tasks whose files this one's scope imports.
    """
    found = {item.ref: "similar" for item in packet.items if item.candidate.origin == "inferred"}
    if imports:
        found |= dict.fromkeys(_providers(project, packet), "imports")
    return neighbourhood(project.board, packet.task, found)


def _providers(project: Project, packet: Packet) -> list[str]:
    """List the tasks that own a file which the packet's scope imports.

    A file that several cards name is none's own, and a finished card that lists many files only
    touched them.
    """
    scope = [it.candidate.path for it in packet.items if it.candidate.tier == Tier.SCOPE]
    edges = (edge for path in scope[:WIDEST_SCOPE] for edge in project.index.imports(path))
    owners: dict[str, set[str]] = {edge.target: set() for edge in edges if edge.target not in scope}
    for task in project.board.tasks if owners else ():
        for link in task.links:
            owners.get(link.ref.partition("::")[0], set()).add(task.id)
    sole = (
        project.board.get(name) for names in owners.values() if len(names) == 1 for name in names
    )
    return [task.id for task in sole if task and not (task.finished and len(task.links) > FOCUSED)]


def project_graph(project: Project, listed: Overview) -> Layers:
    return layers(project.board, listed.rows)


def _row(task: Task) -> Row:
    title = redact(task.title)
    return Row(task.id, title, task.status, True, None, (), (), (), (), task.tracker, task.where)
