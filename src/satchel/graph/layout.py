"""Where tasks stand when they are drawn: around one task, or all of them in layers."""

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


class Branch(Struct, frozen=True):
    """One row of a task's neighbourhood, which is a tree in reading order."""

    id: str
    relation: str  # To the row that it hangs from: "needs", "needed by", "parent"...
    last: tuple[bool, ...]  # For each step down to it: was that the last of its siblings?
    inferred: bool


class Node(Struct, frozen=True):
    """A task in the project graph. All that it waits for lies in an earlier layer."""

    id: str
    layer: int
    row: int  # Within its group.
    hangs_from: str | None  # Its deepest predecessor: the one edge that is drawn.
    before: tuple[str, ...]  # What it needs or follows, and its parent.
    after: tuple[str, ...]
    undrawn: int  # How many of its edges, in or out, are not drawn.


class Layers(Struct, frozen=True):
    nodes: dict[str, Node]
    groups: tuple[tuple[str, ...], ...]  # Tasks that links connect, top row first.
    unlinked: tuple[str, ...]


def neighbourhood(board: Board, task: Task, inferred: Mapping[str, str]) -> list[Branch]:
    """List the tasks around one. Each appears once, by its shortest way.

    Last come those of the `inferred` refs that are tasks, each with its relation.
    """
    seen = {task.id}
    below: dict[str, list[tuple[str, Task]]] = defaultdict(list)
    frontier = [("", task)]
    for step in range(NEAR):
        reached = []
        for came_by, each in frontier:
            for relation, other in _neighbours(board, each):
                # Far out, only chains are followed: a dependency's other users are just noise.
                onward = relation in (came_by, "parent") and len(seen) < CROWD
                if other.id not in seen and (step == 0 or onward):
                    seen.add(other.id)
                    below[each.id].append((relation, other))
                    reached.append((relation, other))
        frontier = reached
    guesses = filter(None, map(board.get, inferred))
    below[task.id] += [(inferred[other.id], other) for other in guesses if other.id not in seen]

    def rows(relation: str, each: Task, last: tuple[bool, ...]) -> Iterator[Branch]:
        yield Branch(each.id, relation, last, inferred=each.id not in seen)
        for number, pair in enumerate(below[each.id], 1):
            yield from rows(*pair, (*last, number == len(below[each.id])))

    return list(rows("", task, ()))


def layers(board: Board, order: Iterable[str]) -> Layers:
    """Lay out each connected group of tasks below the last, in `order` where links allow."""
    import networkx as nx

    tasks = {task.id: task for task in filter(None, map(board.get, order))}
    position = {name: number for number, name in enumerate(tasks)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    for task in tasks.values():
        for earlier in (*task.depends_on, *task.follows, task.parent):
            if earlier and earlier in tasks and earlier != task.id:
                graph.add_edge(earlier, task.id)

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
    def named(relation: str, names: tuple[str | None, ...]) -> Iterator[tuple[str, Task]]:
        return ((relation, other) for name in names if name and (other := board.get(name)))

    yield from named("needs", task.depends_on)
    yield from named("follows", task.follows)
    yield from named("parent", (task.parent,))
    yield from (("needed by", other) for other in board.dependents(task.id))
    yield from (("child", other) for other in board.children(task.id))
    yield from named("related", task.related)
