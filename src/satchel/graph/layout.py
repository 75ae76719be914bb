"""Where tasks stand when they are drawn: around one task, or all of them in layers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from satchel.graph.board import Board
from satchel.records.tasks import Task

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
    edge = [("", task)]
    for step in range(NEAR):
        reached = []
        for came_by, each in edge:
            for relation, other in _neighbours(board, each):
                # Far out, only chains are followed: a dependency's other users are just noise.
                onward = relation in (came_by, "parent") and len(seen) < CROWD
                if other.id not in seen and (step == 0 or onward):
                    seen.add(other.id)
                    below[each.id].append((relation, other))
                    reached.append((relation, other))
        edge = reached
    guesses = filter(None, map(board.get, inferred))
    below[task.id] += [(inferred[other.id], other) for other in guesses if other.id not in seen]

    def rows(relation: str, each: Task, last: tuple[bool, ...]) -> Iterator[Branch]:
        yield Branch(each.id, relation, last, inferred=each.id not in seen)
        for number, pair in enumerate(below[each.id], 1):
            yield from rows(*pair, (*last, number == len(below[each.id])))

    return list(rows("", task, ()))


def layers(board: Board, order: Iterable[str]) -> Layers:
    """Lay out the tasks group under group, in `order` wherever their links leave a choice."""
    import networkx as nx

    tasks = {task.id: task for task in map(board.get, order) if task}
    place = {name: number for number, name in enumerate(tasks)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    for task in tasks.values():
        earlier = (*task.depends_on, *task.follows, task.parent)
        others = (name for name in earlier if name and name in tasks and name != task.id)
        graph.add_edges_from((name, task.id) for name in others)

    # Inside a cycle, the order decides which task is drawn first.
    knots = nx.condensation(graph)
    layer: dict[str, int] = {}
    trunk: dict[str, str | None] = {}
    for knot in nx.topological_sort(knots):
        for name in sorted(knots.nodes[knot]["members"], key=place.__getitem__):
            drawn = [each for each in graph.predecessors(name) if each in layer]
            parent = tasks[name].parent
            trunk[name] = max(drawn, key=lambda each: (layer[each], each == parent), default=None)
            layer[name] = 1 + max(map(layer.__getitem__, drawn), default=-1)

    hanging = defaultdict(list)
    for name in sorted(trunk, key=place.__getitem__):
        hanging[trunk[name]].append(name)
    groups = [sorted(each, key=place.__getitem__) for each in nx.weakly_connected_components(graph)]
    groups.sort(key=lambda group: place[group[0]])
    nodes: dict[str, Node] = {}
    for group in groups:
        row = 0
        stack = [name for name in reversed(group) if trunk[name] is None]
        while stack:
            name = stack.pop()
            before, after = tuple(graph.predecessors(name)), tuple(graph.successors(name))
            lines = len(hanging[name]) + (1 if trunk[name] else 0)
            undrawn = len(before) + len(after) - lines
            nodes[name] = Node(name, layer[name], row, trunk[name], before, after, undrawn)
            stack += reversed(hanging[name])
            if not hanging[name]:  # Otherwise its first branch goes on in the same row.
                row += 1
        group.sort(key=lambda name: (nodes[name].row, nodes[name].layer))
    return Layers(
        nodes, tuple(map(tuple, groups)), tuple(name for name in tasks if name not in graph)
    )


def _neighbours(board: Board, task: Task) -> Iterator[tuple[str, Task]]:
    def named(relation: str, names: tuple[str | None, ...]) -> Iterator[tuple[str, Task]]:
        return ((relation, other) for name in names if name and (other := board.get(name)))

    yield from named("needs", task.depends_on)
    yield from named("follows", task.follows)
    yield from named("parent", (task.parent,))
    yield from (("needed by", other) for other in board.dependents(task.id))
    yield from (("child", other) for other in board.children(task.id))
    yield from named("related", task.related)
