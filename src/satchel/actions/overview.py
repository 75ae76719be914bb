"""A project's tasks as the workbench shows them: by state, around one task, or in layers."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from satchel.actions.packages import packages_hint, packages_of
from satchel.actions.project import Project
from satchel.actions.tasks import TaskRow, as_markdown, find_task, list_tasks
from satchel.actions.trackers import TrackerCopy
from satchel.evidence.outcome_paths import outcome_path
from satchel.graph.layout import Branch, Layers, Node, layers, neighbourhood
from satchel.graph.refs import PASTED, task_named
from satchel.packet.render.meter import estimate_tokens
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet, Tier
from satchel.records.tasks import Problem, Task
from satchel.sources.secrets import redact

__all__ = ["Branch", "Layers", "Node", "TaskRow"]

STATES = ("doing", "ready", "blocked", "done", "cancelled")
WIDEST_SCOPE = 200  # Files whose imports are followed for the graph.
MOST_LINKS_OF_OWNER = 3  # A finished task that links more files is taken to own none.
LONGEST_CARD = 20_000  # Characters of a card that are shown.


class Overview(Struct, frozen=True):
    """Every task, those that can be worked on first."""

    listed: tuple[TaskRow, ...]
    rows: dict[str, TaskRow]  # By id; of two records with one id, the first.
    problems: tuple[Problem, ...] = ()
    elsewhere: str = ""  # For a project with no tasks: which of its packages have some.
    copies: tuple[TrackerCopy, ...] = ()  # Of the trackers whose tasks were fetched.


def overview(project: Project, standalone: Sequence[Task] = ()) -> Overview:
    """List the project's tasks by state. The open `standalone` ones come first."""
    listing = list_tasks(project)
    untracked = standalone_rows(project, standalone)
    first = [row for row in untracked if row.ready]
    rest = [row for row in untracked if not row.ready] + list(listing.tasks)
    listed = (*first, *sorted(rest, key=lambda row: STATES.index(row.state)))
    rows: dict[str, TaskRow] = {}
    for row in listed:
        rows.setdefault(row.id, row)
    elsewhere = "" if listed else packages_hint(packages_of(project))
    return Overview(listed, rows, listing.problems, elsewhere, listing.copies)


def standalone_rows(project: Project, tasks: Sequence[Task]) -> tuple[TaskRow, ...]:
    """Return rows for tasks that no tracker holds.

    No tracker can close a task that was given as text, so it is done once it has an outcome file.
    """
    rows = []
    for task in tasks:
        finished = task.tracker == "text" and project.tree.is_file(outcome_path(task))
        row = TaskRow(
            id=task.id,
            title=redact(task.title),
            status="done" if finished else task.status,
            ready=not (finished or task.finished),
            parent=None,
            depends_on=(),
            follows=(),
            criteria=(),
            waits_for=(),
            tracker=task.tracker,
            where=task.where,
        )
        rows.append(row)
    return tuple(rows)


def card_text(task: Task) -> str:
    """Return what a task's card says, redacted, as Markdown."""
    parts = (part for part in task.parts if part.role not in ("field", "history"))
    return redact(as_markdown(parts))[:LONGEST_CARD]


def tokens_in(packet: Packet) -> int:
    """Estimate a packet's tokens, on the high side."""
    return estimate_tokens(packet.text)


def is_standalone(project: Project, task: Task) -> bool:
    """Tell whether no tracker holds a task: it was pasted, or is a text file."""
    return project.board.get(task.id) is None


def task_again(project: Project, task: Task) -> Task:
    """Return a task as a newer snapshot of the project has it, or raise if its card is gone."""
    if task.id.startswith(PASTED):
        current = task_named(project, task.id)
    else:
        current = project.board.get(task.id)
    if current:
        return current
    if task.id == task.path:  # It is a text file.
        return find_task(project, str(project.root / task.path))
    if not task.path:
        return project.board.with_links(task)
    cause = f"It was in {task.path}"
    for problem in list_tasks(project).problems:
        if problem.where.startswith(task.path):
            cause = f"{problem.where}: {problem.message}"
            break
    raise SatchelError(
        f"{task.id} can no longer be read.\n{cause}", remedy="Correct it, or pick another task."
    )


def neighbours(project: Project, packet: Packet, *, imports: bool = False) -> list[Branch]:
    """List the tasks linked to a packet's task, and then those that inference brought in.

    With `imports`, which needs the index, add the tasks whose files this one's scope imports.
    """
    guesses = {item.ref: "similar" for item in packet.items if item.candidate.origin == "inferred"}
    if imports:
        guesses |= dict.fromkeys(_providers(project, packet), "imports")
    return neighbourhood(project.board, packet.task, guesses)


def _providers(project: Project, packet: Packet) -> list[str]:
    """List the tasks that own a file which the packet's scope imports.

    A task owns a file if no other task links it. A finished task that links many files only
    touched them, and owns none.
    """
    linked_by: dict[str, set[str]] = {path: set() for path in _imported_by_scope(project, packet)}
    for task in project.board.tasks:
        for link in task.links:
            path = link.ref.partition("::")[0]
            if path in linked_by:
                linked_by[path].add(task.id)
    owners = []
    for names in linked_by.values():
        if len(names) != 1:
            continue
        owner = project.board.get(names.pop())
        if owner and not (owner.finished and len(owner.links) > MOST_LINKS_OF_OWNER):
            owners.append(owner.id)
    return owners


def _imported_by_scope(project: Project, packet: Packet) -> list[str]:
    scope = [item.candidate.path for item in packet.items if item.candidate.tier == Tier.SCOPE]
    edges = (edge for path in scope[:WIDEST_SCOPE] for edge in project.index.imports(path))
    return [edge.target for edge in edges if edge.target not in scope]


def project_graph(project: Project, names: Iterable[str]) -> Layers:
    """Arrange some tasks in layers by their links, in the given order where there is a choice."""
    return layers(project.board, names)
