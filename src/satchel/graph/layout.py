"""Arrange tasks for drawing.

`neighbourhood` gives a tree of the tasks around one task. `layers` gives every task a column and a
row, for a picture of the whole project. Neither draws anything.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.board import Board
from satchel.records.tasks import Task

if TYPE_CHECKING:
    import networkx as nx

NEAR = 3  # Steps from a task that its neighbourhood reaches.
CROWD = 40  # Tasks in a neighbourhood, past which only direct neighbours are added.
PARENT = "parent"  # The one relation that a neighbourhood follows after any other.


class Branch(Struct, frozen=True):
    """One row of a task's neighbourhood, which is a tree in reading order."""

    id: str
    relation: str  # To the row that it hangs from: "needs", "needed by", "parent"...
    last: tuple[bool, ...]  # For each step down to it: was that the last of its siblings?
    inferred: bool


class Node(Struct, frozen=True):
    """A task in the project graph. All that it waits for lies in an earlier layer."""

    id: str
    layer: int  # Its column, from 0.
    row: int  # Within its group.
    hangs_from: str | None  # Its deepest predecessor: the one edge that is drawn.
    before: tuple[str, ...]  # What it needs or follows, and its parent.
    after: tuple[str, ...]
    undrawn: int  # How many of its edges, in or out, are not drawn.


class Layers(Struct, frozen=True):
    """The layout of the whole project."""

    nodes: dict[str, Node]
    groups: tuple[tuple[str, ...], ...]  # Tasks that links connect, top row first.
    unlinked: tuple[str, ...]


def neighbourhood(board: Board, task: Task, inferred: Mapping[str, str]) -> list[Branch]:
    """List the rows of a tree of the tasks around one, starting with that task itself.

    Each task appears once, by its shortest path. `inferred` maps more refs to their relations.
    Those that are tasks, and not in the tree already, come last.
    """
    branches, linked = _explore(board, task)
    for other in filter(None, map(board.get, inferred)):
        if other.id not in linked:
            branches[task.id].append((inferred[other.id], other))

    def rows(relation: str, current: Task, last: tuple[bool, ...]) -> Iterator[Branch]:
        yield Branch(current.id, relation, last, inferred=current.id not in linked)
        below = branches[current.id]
        for number, (next_relation, other) in enumerate(below, 1):
            yield from rows(next_relation, other, (*last, number == len(below)))

    return list(rows("", task, ()))


def _explore(board: Board, start: Task) -> tuple[dict[str, list[tuple[str, Task]]], set[str]]:
    """Search breadth first. Return the relations and tasks below each id, and all the ids seen.

    After the first step, a path only goes on by the same relation or to a parent. So it shows a
    dependency's own dependencies, but not the other tasks that need it.
    """
    seen = {start.id}
    branches: dict[str, list[tuple[str, Task]]] = defaultdict(list)
    frontier = [("", start)]
    for step in range(NEAR):
        reached = []
        for came_by, task in frontier:
            for relation, other in _neighbours(board, task):
                goes_on = relation in (came_by, PARENT) and len(seen) < CROWD
                if other.id not in seen and (step == 0 or goes_on):
                    seen.add(other.id)
                    branches[task.id].append((relation, other))
                    reached.append((relation, other))
        frontier = reached
    return branches, seen


def layers(board: Board, order: Iterable[str]) -> Layers:
    """Lay out the tasks whose ids are in `order`, keeping to that order where their links allow.

    Tasks that links connect form a group, and the rows of each group are numbered from 0.
    """
    import networkx as nx

    tasks = {task.id: task for task in filter(None, map(board.get, order))}
    position = {name: number for number, name in enumerate(tasks)}
    graph = _graph_of(tasks)
    forest = _Forest(graph, tasks, position)
    connected = nx.weakly_connected_components(graph)
    components = [sorted(names, key=position.__getitem__) for names in connected]
    nodes: dict[str, Node] = {}
    groups = []
    for names in sorted(components, key=lambda names: position[names[0]]):
        nodes |= {node.id: node for node in forest.nodes(names)}
        groups.append(tuple(sorted(names, key=lambda name: (nodes[name].row, nodes[name].layer))))
    unlinked = tuple(name for name in tasks if name not in graph)
    return Layers(nodes, tuple(groups), unlinked)


def _graph_of(tasks: Mapping[str, Task]) -> "nx.DiGraph[str]":
    """Return the edges to each task from those of `tasks` that it needs, follows or is part of."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    for task in tasks.values():
        for earlier in (*task.depends_on, *task.follows, task.parent):
            if earlier and earlier in tasks and earlier != task.id:
                graph.add_edge(earlier, task.id)
    return graph


class _Forest:
    """The edges that are drawn: each task hangs from its deepest predecessor."""

    def __init__(
        self, graph: "nx.DiGraph[str]", tasks: Mapping[str, Task], position: Mapping[str, int]
    ) -> None:
        import networkx as nx

        self._graph = graph
        self._layer: dict[str, int] = {}
        self._hangs_from: dict[str, str | None] = {}
        # The condensation has one node for each cycle. Inside one, the given order decides.
        condensed = nx.condensation(graph)
        for component in nx.topological_sort(condensed):
            for name in sorted(condensed.nodes[component]["members"], key=position.__getitem__):
                self._add(tasks[name])
        self._branches: dict[str | None, list[str]] = defaultdict(list)
        for name in sorted(self._hangs_from, key=position.__getitem__):
            self._branches[self._hangs_from[name]].append(name)

    def _add(self, task: Task) -> None:
        """Hang a task from its deepest predecessor, preferring its parent in a tie."""
        layer = self._layer
        placed = [name for name in self._graph.predecessors(task.id) if name in layer]
        deepest = max(placed, key=lambda name: (layer[name], name == task.parent), default=None)
        self._hangs_from[task.id] = deepest
        layer[task.id] = 0 if deepest is None else layer[deepest] + 1

    def nodes(self, group: Sequence[str]) -> Iterator[Node]:
        """Give each task of one connected group its row, depth first."""
        row = 0
        stack = [name for name in reversed(group) if self._hangs_from[name] is None]
        while stack:
            name = stack.pop()
            hangs_from, branches = self._hangs_from[name], self._branches[name]
            before = tuple(self._graph.predecessors(name))
            after = tuple(self._graph.successors(name))
            undrawn = len(before) + len(after) - len(branches) - bool(hangs_from)
            yield Node(name, self._layer[name], row, hangs_from, before, after, undrawn)
            stack += reversed(branches)
            if not branches:  # Otherwise its first branch goes on in the same row.
                row += 1


def _neighbours(board: Board, task: Task) -> Iterator[tuple[str, Task]]:
    """Yield each task that is directly related to one, after the name of the relation."""
    related: dict[str, Iterable[Task | None]] = {
        "needs": map(board.get, task.depends_on),
        "follows": map(board.get, task.follows),
        PARENT: [board.get(task.parent)] if task.parent else [],
        "needed by": board.dependents(task.id),
        "child": board.children(task.id),
        "related": map(board.get, task.related),
    }
    for relation, others in related.items():
        for other in others:
            if other:
                yield relation, other
