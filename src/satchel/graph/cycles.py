"""Find the cycles in a graph of tasks.

networkx does the work, but it is slow to import. So cheap checks come first, and the answer is
cached.
"""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from satchel.store.cache import Cache

Edges = list[tuple[str, str]]


def find_cycles(graphs: Sequence[Edges], cache: Cache) -> list[list[str]]:
    """Name one cycle, as `[A, B, A]`, in each strongly connected component of each graph."""
    inner = list(map(_inner_edges, graphs))
    if not any(inner):
        return []

    def compute() -> list[list[str]]:
        # Most projects have no cycle, and need not wait for networkx to load.
        return [cycle for edges in filter(_has_cycle, inner) for cycle in _cycles(edges)]

    return cache.get_or_compute("cycles", repr(inner), list[list[str]], compute)


def _inner_edges(edges: Edges) -> Edges:
    """Keep the edges that could be in a cycle: both their nodes have edges in and out."""
    inner = {start for start, _ in edges} & {end for _, end in edges}
    return [edge for edge in edges if inner.issuperset(edge)]


def _has_cycle(edges: Edges) -> bool:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for start, end in edges:
        sorter.add(start, end)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def _cycles(edges: Edges) -> list[list[str]]:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph(edges)
    component_of: dict[str, str] = {}  # A component is known by its first name.
    for names in nx.strongly_connected_components(graph):
        component_of |= dict.fromkeys(names, min(names))
    for start, end in set(edges):
        if component_of[start] != component_of[end]:  # A search must not leave its component.
            graph.remove_edge(start, end)
    cycles = []
    for first in sorted({component_of[start] for start, _ in graph.edges}):
        path = [edge[0] for edge in nx.find_cycle(graph, first)]
        cycles.append([*path, path[0]])
    return cycles
