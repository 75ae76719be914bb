"""The board: every task of a project, how they relate, which are ready, and what is wrong.

`load_board` reads the trackers. `task_links` then resolves the ids that the tasks name, so every
relation of a task on the board leads to another task on it.
"""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from satchel.graph.cycles import find_cycles
from satchel.graph.task_links import LinkResolver, group_tasks
from satchel.records import limits
from satchel.records.errors import Ambiguous, SatchelError
from satchel.records.tasks import Parked, Problem, Task, not_read
from satchel.sources import links
from satchel.sources.files import Tree
from satchel.sources.trackers import read_tasks
from satchel.store.cache import Cache


def load_board(
    tree: Tree, configured: Sequence[str], given: Sequence[Path], now: float | None = None
) -> "Board":
    """Read every tracker, the exports `configured` in the settings, and those `given` as flags."""
    exports, problems = [], []
    for name in configured:
        if cause := tree.refusal(name, ignored_too=True):
            problems.append(not_read(f"{name}:1", cause))
        else:
            exports.append(tree.root / name)
    batch = read_tasks(tree, list(dict.fromkeys([*exports, *given])))
    for file in given:
        _check_was_read(tree, file, batch.problems)
    declared = links.load_links(tree)
    problems += [*batch.problems, *declared.problems]
    tasks = batch.tasks
    if any(problem.whole_file for problem in declared.problems):  # Any task may wait for another.
        hold = Parked(f"{links.FILE} cannot be read")
        tasks = tuple(replace(task, parked=(*task.parked, hold)) for task in tasks)
    return Board(tasks, declared.tasks, problems, tree.cache, now)


def _check_was_read(tree: Tree, file: Path, problems: Iterable[Problem]) -> None:
    """Raise if a `--source` file could not be read: an answer without it would mislead."""
    remedy = "Name a CSV or JSON export or a Markdown checklist, saved as UTF-8."
    if not file.exists():
        raise SatchelError(f"--source {file}: no such file.", remedy=remedy)
    for problem in problems:
        if problem.whole_file and tree.root / problem.path == file:
            raise SatchelError(f"--source {problem.where}: {problem.message}.", remedy=remedy)


class Board:
    """A project's tasks, in their trackers' order.

    Two records may claim one id. They are called twins, and both are kept and reported. `faults`
    holds what was wrong in reading the tasks and resolving their ids. `problems` adds twins and
    cycles to that.
    """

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
        self._resolver = LinkResolver(written, declared, self.faults)
        self.tasks = tuple(map(self._resolver.resolve, written))
        self._records = group_tasks(self.tasks, lambda task: [task.id])
        self._inherited: dict[str, list[Task]] = {}

    def get(self, task_id: str) -> Task | None:
        """Return the task with exactly this id; of two, the unfinished one."""
        return self._by_id.get(task_id)

    def find(self, typed: str) -> Task | None:
        """Return the task that a person means, in any letter case or short form."""
        ids = self._resolver.ids(typed)
        if len(ids) > 1:
            raise Ambiguous(typed, ids)
        return self.get(ids[0]) if ids else None

    def twins(self, task: Task) -> list[Task]:
        """Return the other records that claim this task's id."""
        return [other for other in self._records.get(task.id, ()) if other.where != task.where]

    def twin_at(self, where: str) -> Task | None:
        """Return the record at `path:line`, if it shares its id and so has no other name."""
        twins = self._twins_by_place.get(where)
        return twins[0] if twins else None

    @cached_property
    def _twins_by_place(self) -> dict[str, list[Task]]:
        twins = (task for records in self._records.values() if len(records) > 1 for task in records)
        return group_tasks(twins, lambda task: [task.where])

    def answers_to(self, name: str) -> bool:
        """Tell whether a name means any task, even ambiguously."""
        return bool(self._resolver.ids(name))

    def children(self, task_id: str) -> list[Task]:
        return self._children.get(task_id, [])

    def dependents(self, task_id: str) -> list[Task]:
        return self._dependents.get(task_id, [])

    def ancestors(self, task: Task) -> list[Task]:
        """Return the parent, its parent and so on, nearest first."""
        if not task.parent:
            return []
        lineage = {task.id: task}
        while task.parent and task.parent not in lineage and len(lineage) <= limits.NESTING:
            task = self._records[task.parent][0]
            lineage[task.id] = task
        return list(lineage.values())[1:]

    def dependencies(self, task: Task) -> list[Task]:
        """Return what a task depends on, then what it inherits from its ancestors."""
        by_id = {dependency.id: dependency for dependency in self._own_dependencies(task)}
        for ancestor in self.ancestors(task):
            for dependency in self._passed_on_by(ancestor):
                by_id.setdefault(dependency.id, dependency)
        return list(by_id.values())

    def _own_dependencies(self, task: Task) -> Iterable[Task]:
        return filter(None, map(self.get, task.depends_on))

    def _passed_on_by(self, ancestor: Task) -> list[Task]:
        """List the dependencies that a task's descendants inherit from it.

        A parent may depend on its own children. Those are left out, or they would wait for
        themselves and for each other.
        """
        if ancestor.id not in self._inherited:
            self._inherited[ancestor.id] = [
                dependency
                for dependency in self._own_dependencies(ancestor)
                if not self._is_within(dependency, ancestor)
            ]
        return self._inherited[ancestor.id]

    def _is_within(self, task: Task, ancestor: Task) -> bool:
        return any(member.id == ancestor.id for member in (task, *self.ancestors(task)))

    def unknown(self, task: Task) -> tuple[str, ...]:
        """Return the dependencies, as written, that resolve to no task."""
        return self._resolver.unknown.get(task.id, ())

    def waits_for(self, task: Task) -> tuple[str, ...]:
        """Return the ids that keep a task from being ready.

        They are its unfinished dependencies, those that resolve to no task, and an unfinished task
        that its tracker orders before it. What its ancestors wait for counts too.
        """
        has_links = task.depends_on or task.parent or task.follows
        if not has_links and task.id not in self._resolver.unknown:
            return ()  # A shortcut for the usual case, since a listing asks this of every task.
        family = [task, *self.ancestors(task)]
        waits = self._blocking_dependencies(task, family)
        for member in family:
            waits += self.unknown(member)
            if member.id in self._unfinished_predecessor:
                waits.append(self._unfinished_predecessor[member.id])
        return tuple(dict.fromkeys(waits))

    def _blocking_dependencies(self, task: Task, family: Sequence[Task]) -> list[str]:
        """List a task's unfinished dependencies, except those that its tracker calls satisfied.

        `family` is the task and its ancestors. A dependency blocks if it does for any of them.
        """
        unfinished = [other.id for other in self.dependencies(task) if not other.finished]
        if not unfinished:
            return []
        blocking: set[str] = set()
        for member in family:
            blocking |= set(member.depends_on).difference(member.satisfied)
        return [name for name in unfinished if name in blocking]

    def parked(self, task: Task) -> str:
        """Return the reason why its tracker holds an unfinished task back, such as "deferred".

        The hold may be inherited from an ancestor. The result is empty if there is none, or it has
        expired.
        """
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

    def faults_of(self, task: Task) -> list[Problem]:
        """Return the faults that may make what is known of this task wrong.

        Those are the faults of its own card or record, and of its file as a whole.
        """
        has_own_file = sum(other.path == task.path for other in self.tasks) == 1
        return [
            problem
            for problem in self.faults
            if problem.where == task.where
            or (problem.path == task.path and (has_own_file or problem.whole_file))
        ]

    def outlives_parent(self, task: Task) -> bool:
        """Tell whether a task is still open, and not optional, though its parent is closed."""
        parent = self.get(task.parent or "")
        return bool(parent and parent.finished and not task.finished and not task.optional)

    def with_links(self, task: Task) -> Task:
        """Give a task that no tracker holds its declared links, and resolve the ids that it names.

        The task is not added to the board. An id that cannot be resolved is added to `faults`.
        """
        return self._resolver.resolve(task)

    @cached_property
    def cycles(self) -> list[list[str]]:
        """Name one cycle, as `[A, B, A]`, in each circular group of dependencies or of parents."""
        dependencies = [(task.id, name) for task in self.tasks for name in task.depends_on]
        parents = [(task.id, task.parent) for task in self.tasks if task.parent]
        return find_cycles([dependencies, parents], self._cache)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """The `faults`, and then a problem for each twin and each cycle."""
        problems = list(self.faults)
        for first, *twins in self._records.values():
            for twin in twins:
                message = f"the id {first.id} is also used at {first.where}"
                problems.append(Problem(twin.where, message))
        for cycle in self.cycles:
            first = self._records[cycle[0]][0]
            problems.append(Problem(first.where, f"cycle: {' -> '.join(cycle)}"))
        return tuple(problems)

    @cached_property
    def _by_id(self) -> dict[str, Task]:
        by_id = {}
        for task_id, records in self._records.items():
            if len(records) == 1:
                by_id[task_id] = records[0]
            else:
                by_id[task_id] = min(records, key=lambda task: task.finished)
        return by_id

    @cached_property
    def _children(self) -> dict[str, list[Task]]:
        return group_tasks(self.tasks, lambda task: filter(None, [task.parent]))

    @cached_property
    def _dependents(self) -> dict[str, list[Task]]:
        return group_tasks(self.tasks, lambda task: task.depends_on)

    @cached_property
    def _unfinished_predecessor(self) -> dict[str, str]:
        """Map each task to the nearest unfinished one that its tracker orders before it.

        The search spreads from every unfinished task that is not optional to those that follow it,
        and goes on through finished ones.
        """
        followers = group_tasks(self.tasks, lambda task: task.follows)
        queue = deque(
            (task.id, task.id) for task in self.tasks if not task.finished and not task.optional
        )
        held: dict[str, str] = {}
        while queue:
            name, blocker = queue.popleft()
            for follower in followers.pop(name, ()):
                if follower.id not in held and follower.id != blocker:
                    held[follower.id] = blocker
                    queue.append((follower.id, blocker))
        return held
