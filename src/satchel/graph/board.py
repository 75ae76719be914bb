"""Every task of a project, with ids resolved: who waits for whom, and what is wrong."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import Ambiguous, SatchelError
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Link, Parked, Problem, Task
from satchel.records.text import listed
from satchel.sources import links
from satchel.sources.files import Tree
from satchel.sources.paths import composed
from satchel.sources.trackers import read_tasks
from satchel.store.cache import Cache

PADDING = lazy_pattern(r"(?<![^\W_])0+(?=\d)")


def load_board(
    tree: Tree, settled: Sequence[str], given: Sequence[Path], now: float | None = None
) -> "Board":
    """Read every tracker, the exports that the settings name, and those given for this run.

    One that was given and cannot be read is an error: an answer without it would mislead.
    """
    refused = {name: cause for name in settled if (cause := tree.refusal(name, ignored_too=True))}
    exports = [tree.root / name for name in settled if name not in refused]
    batch = read_tasks(tree, list(dict.fromkeys([*exports, *given])))
    for file in given:
        remedy = "Name a CSV or JSON export or a Markdown checklist, saved as UTF-8."
        if not file.exists():
            raise SatchelError(f"--source {file}: no such file.", remedy=remedy)
        for problem in batch.problems:
            if problem.whole_file and tree.root / problem.path == file:
                raise SatchelError(f"--source {problem.where}: {problem.message}.", remedy=remedy)
    declared = links.load_links(tree)
    problems = [Problem(f"{name}:1", f"not read: {cause}") for name, cause in refused.items()]
    problems += [*batch.problems, *declared.problems]
    tasks = batch.tasks
    if any(problem.whole_file for problem in declared.problems):  # Any task may wait for another.
        hold = Parked(f"{links.FILE} cannot be read")
        tasks = tuple(replace(task, parked=(*task.parked, hold)) for task in tasks)
    return Board(tasks, declared.tasks, problems, tree.cache, now)


def _key(name: str) -> str:
    return PADDING.sub("", composed(name).strip().casefold())


class Board:
    """Tasks in their trackers' order. Two records with one id both count."""

    def __init__(
        self,
        written: Sequence[Task],
        declared: dict[str, links.DeclaredLinks],
        problems: Iterable[Problem],
        cache: Cache,
        now: float | None = None,
    ) -> None:
        self._now = time.time() if now is None else now
        self._written, self._cache = written, cache
        self.faults = list(dict.fromkeys(problems))
        self._unknown: dict[str, tuple[str, ...]] = {}
        self._records = _grouped(written, lambda task: [task.id])
        self._declared: dict[str, list[links.DeclaredLinks]] = defaultdict(list)
        for name, entry in declared.items():
            ids = self._ids(name)
            self._declared[ids[0] if len(ids) == 1 else name].append(entry)
            # Pasted text, a text file and a fetched issue are tasks that no board holds.
            elsewhere = name.startswith("text:") or "." in name or name.isdecimal()
            if len(ids) != 1 and not elsewhere:
                self.faults.append(Problem(f"{links.FILE}:1", f"{name} is not a known task"))
        self.tasks = tuple(map(self.adopt, written))
        self._records = _grouped(self.tasks, lambda task: [task.id])

    def get(self, task_id: str) -> Task | None:
        """Return the task with exactly this id; of two, the unfinished one."""
        records = self._records.get(task_id)
        return min(records, key=lambda task: task.finished) if records else None

    def find(self, typed: str) -> Task | None:
        """Return the task that a person means, in any letter case or short form."""
        ids = self._ids(typed)
        if len(ids) > 1:
            raise Ambiguous(typed, ids)
        return self.get(ids[0]) if ids else None

    def twins(self, task: Task) -> list[Task]:
        """Return the other records that claim this task's id."""
        return [other for other in self._records.get(task.id, ()) if other.where != task.where]

    def twin_at(self, where: str) -> Task | None:
        """Return the record at `path:line`, if it shares its id and so has no other name."""
        shared = (task for twins in self._records.values() if len(twins) > 1 for task in twins)
        return next((task for task in shared if task.where == where), None)

    def answers_to(self, name: str) -> bool:
        return bool(self._ids(name))

    def children(self, task_id: str) -> list[Task]:
        return self._children.get(task_id, [])

    def dependents(self, task_id: str) -> list[Task]:
        return self._dependents.get(task_id, [])

    def ancestors(self, task: Task) -> list[Task]:
        """Return the parent, its parent and so on, nearest first."""
        line = {task.id: task}
        while task.parent and task.parent not in line and len(line) <= limits.NESTING:
            task = self._records[task.parent][0]
            line[task.id] = task
        return list(line.values())[1:]

    def dependencies(self, task: Task) -> list[Task]:
        """Return what a task depends on, then what it inherits from outside its own family."""
        found = {name: each for name in task.depends_on if (each := self.get(name))}
        for elder in self.ancestors(task):
            for each in filter(None, map(self.get, elder.depends_on)):
                if each.id != elder.id and elder.id not in (up.id for up in self.ancestors(each)):
                    found.setdefault(each.id, each)
        return list(found.values())

    def unknown(self, task: Task) -> tuple[str, ...]:
        """Return the dependencies, as written, that resolve to no task."""
        return self._unknown.get(task.id, ())

    def waits_for(self, task: Task) -> tuple[str, ...]:
        """Return the ids that keep a task from being ready: unfinished, unknown or put first."""
        family = [task, *self.ancestors(task)]
        waits = [
            each.id
            for each in self.dependencies(task)
            if not each.finished and any(_waits_on(member, each.id) for member in family)
        ]
        for member in family:
            waits += self.unknown(member)
            if member.id in self._held:
                waits.append(self._held[member.id])
        return tuple(dict.fromkeys(waits))

    def parked(self, task: Task) -> str:
        """Say why its tracker holds an unfinished task back, such as "deferred"; else nothing."""
        if task.finished:
            return ""
        for member in (task, *self.ancestors(task)):
            for hold in member.parked:
                if member.finished or (hold.until is not None and hold.until <= self._now):
                    continue
                if member is task:
                    return hold.reason
                if hold.inherited:
                    return f"{hold.reason}, with its parent {member.id}"
        return ""

    def ready(self, task: Task) -> bool:
        return not task.finished and not self.parked(task) and not self.waits_for(task)

    def mentioned(self) -> set[str]:
        """Return every id that a card has or points at, as written, whether or not it resolves."""
        return {
            name
            for task in self._written
            for name in (task.id, task.parent, *task.depends_on, *task.related)
            if name
        }

    def doubts(self, task: Task) -> list[Problem]:
        """Return the problems that put what is known of this task in doubt.

        Those are the faults of its own card or record, and of its file as a whole.
        """
        alone = sum(each.path == task.path for each in self.tasks) == 1
        return [
            problem
            for problem in self.faults
            if problem.where == task.where
            or (problem.path == task.path and (alone or problem.whole_file))
        ]

    def outlives_parent(self, task: Task) -> bool:
        """Tell whether a task is still open, and not optional, though its parent is closed."""
        parent = self.get(task.parent or "")
        return bool(parent and parent.finished and not task.finished and not task.optional)

    def adopt(self, task: Task) -> Task:
        """Add a task's declared links, and turn the ids that it names into real ones."""
        for entry in self._declared.get(task.id, ()):
            added = [Link("file", ref, where=f"{links.FILE}:1") for ref in entry.files]
            added += [Link("note", ref, where=f"{links.FILE}:1") for ref in entry.notes]
            depends_on = task.depends_on + entry.depends_on
            satisfied = tuple(name for name in task.satisfied if name not in entry.depends_on)
            task = replace(
                task, depends_on=depends_on, satisfied=satisfied, links=(*task.links, *added)
            )
        named = (*task.depends_on, *task.follows, *task.related, *filter(None, [task.parent]))
        if len(set(named)) == len(named) and all(name in self._records for name in named):
            return task
        real = {name: ids[0] for name in named if len(ids := self._ids(name, task.tracker)) == 1}
        waited = (name for name in task.depends_on if name not in task.satisfied)
        if unknown := tuple(dict.fromkeys(name for name in waited if name not in real)):
            self._unknown[task.id] = unknown
        missing = [("depends on", name) for name in unknown]
        if task.parent and task.parent not in real:
            missing.append(("has the parent", task.parent))
        if not task.finished:
            missing += [("is related to", name) for name in task.related if name not in real]
        for relation, name in missing:
            matches = self._ids(name, task.tracker)
            cause = f"could be {listed(matches)}" if matches else "is not a known task"
            self.faults.append(Problem(task.where, f"{task.id} {relation} {name}, which {cause}"))

        def resolved(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(real[name] for name in names if name in real))

        return replace(
            task,
            parent=real.get(task.parent or ""),
            depends_on=resolved(task.depends_on),
            follows=resolved(task.follows),
            related=resolved(task.related),
            satisfied=resolved(task.satisfied),
        )

    @cached_property
    def cycles(self) -> list[list[str]]:
        """Name one cycle in each knot of dependencies or of parents, as `[A, B, A]`."""
        graphs = [
            [(task.id, name) for task in self.tasks for name in task.depends_on],
            [(task.id, task.parent) for task in self.tasks if task.parent],
        ]
        # Only a task that is both waited for and waiting can be in a cycle. Leaving out the
        # rest spares most projects the import of networkx.
        for edges in graphs:
            inner = {start for start, _ in edges} & {end for _, end in edges}
            edges[:] = [edge for edge in edges if inner.issuperset(edge)]
        if not any(graphs):
            return []
        return self._cache.one("cycles", repr(graphs), list[list[str]], lambda: _cycles(graphs))

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        found = list(self.faults)
        for first, *others in self._records.values():
            found += [
                Problem(other.where, f"the id {first.id} is also used at {first.where}")
                for other in others
            ]
        for cycle in self.cycles:
            found.append(Problem(self._records[cycle[0]][0].where, f"cycle: {' -> '.join(cycle)}"))
        return tuple(found)

    def _ids(self, name: str, tracker: str = "") -> list[str]:
        """List the ids that `name` may mean; a task's own tracker goes before the others."""
        if name in self._records:
            return [name]
        matches = self._by_key.get(_key(name)) or self._by_alias.get(_key(name), [])
        own = [task for task in matches if task.tracker == tracker]
        return list(dict.fromkeys(task.id for task in own or matches))

    @cached_property
    def _by_key(self) -> dict[str, list[Task]]:
        return _grouped(self._written, lambda task: [_key(task.id)])

    @cached_property
    def _by_alias(self) -> dict[str, list[Task]]:
        # The bare number serves for any prefix: a dependency typed as 7 means ENG-7.
        return _grouped(
            self._written,
            lambda task: {
                *map(_key, task.aliases),
                *re.findall(r"^\w+-(\d[\d.]*)$", _key(task.id)),
            },
        )

    @cached_property
    def _children(self) -> dict[str, list[Task]]:
        return _grouped(self.tasks, lambda task: filter(None, [task.parent]))

    @cached_property
    def _dependents(self) -> dict[str, list[Task]]:
        return _grouped(self.tasks, lambda task: task.depends_on)

    @cached_property
    def _held(self) -> dict[str, str]:
        """Map each task to the nearest unfinished one that its format puts before it."""
        followers = _grouped(self.tasks, lambda task: task.follows)
        queue = deque((t.id, t.id) for t in self.tasks if not t.finished and not t.optional)
        held: dict[str, str] = {}
        while queue:
            name, blocker = queue.popleft()
            for follower in followers.pop(name, ()):
                if follower.id not in held and follower.id != blocker:
                    held[follower.id] = blocker
                    queue.append((follower.id, blocker))
        return held


def _waits_on(task: Task, other: str) -> bool:
    return other in task.depends_on and other not in task.satisfied


def _grouped(tasks: Iterable[Task], keys: Callable[[Task], Iterable[str]]) -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        for key in keys(task):
            groups.setdefault(key, []).append(task)
    return groups


def _cycles(graphs: list[list[tuple[str, str]]]) -> list[list[str]]:
    import networkx as nx

    found = []
    for edges in graphs:
        graph: nx.DiGraph[str] = nx.DiGraph(edges)
        knots = nx.strongly_connected_components(graph)
        knot_of = {name: knot[0] for knot in map(sorted, knots) for name in knot}
        graph.remove_edges_from([(a, b) for a, b in edges if knot_of[a] != knot_of[b]])
        for first in sorted({knot_of[start] for start, _ in graph.edges}):
            names = [edge[0] for edge in nx.find_cycle(graph, first)]
            found.append([*names, names[0]])
    return found
