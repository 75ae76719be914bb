"""Every task of a project, with ids resolved: who waits for whom, and what is wrong."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from satchel.graph.cycles import find_cycles
from satchel.records import limits
from satchel.records.errors import Ambiguous, SatchelError
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Link, Parked, Problem, Task, not_read
from satchel.records.text import listed
from satchel.sources import links
from satchel.sources.files import Tree
from satchel.sources.paths import composed
from satchel.sources.trackers import read_tasks
from satchel.store.cache import Cache

PADDING = lazy_pattern(r"(?<![^\W_])0+(?=\d)")
NUMBERED = lazy_pattern(r"^\w+-(\d[\d.]*)$")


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


def _key(name: str) -> str:
    """Normalise an id for lookup: `eng-007` and `ENG-7` have the same key."""
    key = composed(name).strip().casefold()
    return PADDING.sub("", key) if "0" in key else key


class Board:
    """A project's tasks, in their trackers' order.

    Two records may claim one id. They are called twins, and both are kept and reported.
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
        self._inherited: dict[str, list[Task]] = {}

    def get(self, task_id: str) -> Task | None:
        """Return the task with exactly this id; of two, the unfinished one."""
        return self._by_id.get(task_id)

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
        found = self._twins_by_place.get(where)
        return found[0] if found else None

    @cached_property
    def _twins_by_place(self) -> dict[str, list[Task]]:
        twins = (task for records in self._records.values() if len(records) > 1 for task in records)
        return _grouped(twins, lambda task: [task.where])

    def answers_to(self, name: str) -> bool:
        """Tell whether a name means any task, even ambiguously."""
        return bool(self._ids(name))

    def children(self, task_id: str) -> list[Task]:
        return self._children.get(task_id, [])

    def dependents(self, task_id: str) -> list[Task]:
        return self._dependents.get(task_id, [])

    def ancestors(self, task: Task) -> list[Task]:
        """Return the parent, its parent and so on, nearest first."""
        if not task.parent:
            return []
        line = {task.id: task}
        while task.parent and task.parent not in line and len(line) <= limits.NESTING:
            task = self._records[task.parent][0]
            line[task.id] = task
        return list(line.values())[1:]

    def dependencies(self, task: Task) -> list[Task]:
        """Return what a task depends on, then what it inherits from its ancestors."""
        found = {each.id: each for each in filter(None, map(self.get, task.depends_on))}
        for ancestor in self.ancestors(task):
            for each in self._passed_on_by(ancestor):
                found.setdefault(each.id, each)
        return list(found.values())

    def _passed_on_by(self, ancestor: Task) -> list[Task]:
        """List the dependencies that a task's descendants inherit: all but those descendants."""
        if ancestor.id not in self._inherited:
            own = filter(None, map(self.get, ancestor.depends_on))
            self._inherited[ancestor.id] = [x for x in own if not self._is_within(x, ancestor)]
        return self._inherited[ancestor.id]

    def _is_within(self, task: Task, ancestor: Task) -> bool:
        return any(each.id == ancestor.id for each in (task, *self.ancestors(task)))

    def unknown(self, task: Task) -> tuple[str, ...]:
        """Return the dependencies, as written, that resolve to no task."""
        return self._unknown.get(task.id, ())

    def waits_for(self, task: Task) -> tuple[str, ...]:
        """Return the ids that keep a task from being ready: unfinished, unknown or put first."""
        if not (task.depends_on or task.parent or task.follows or task.id in self._unknown):
            return ()  # Most tasks, and a list of them asks for each.
        family = [task, *self.ancestors(task)]
        waits = [each.id for each in self.dependencies(task) if not each.finished]
        if waits:
            blocking = _blocking(family)
            waits = [name for name in waits if name in blocking]
        for member in family:
            waits += self.unknown(member)
            if member.id in self._unfinished_predecessor:
                waits.append(self._unfinished_predecessor[member.id])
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
        """Return the problems that may make what is known of this task wrong.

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
            task = _with_declared(task, entry)
        named = (*task.depends_on, *task.follows, *task.related, *filter(None, [task.parent]))
        if len(set(named)) == len(named) and all(name in self._records for name in named):
            return task
        real = {name: ids[0] for name in named if len(ids := self._ids(name, task.tracker)) == 1}
        self._report_unresolved(task, real.keys())
        return replace(
            task,
            parent=real.get(task.parent or ""),
            depends_on=_resolved(task.depends_on, real),
            follows=_resolved(task.follows, real),
            related=_resolved(task.related, real),
            satisfied=_resolved(task.satisfied, real),
        )

    def _report_unresolved(self, task: Task, resolved: Set[str]) -> None:
        """Record a fault for each id that a task names and that means no task, or several."""
        excused = {*resolved, *task.satisfied}
        unknown = tuple(name for name in dict.fromkeys(task.depends_on) if name not in excused)
        if unknown:
            self._unknown[task.id] = unknown
        for name in unknown:
            self._add_fault(task, "depends on", name)
        if task.parent and task.parent not in resolved:
            self._add_fault(task, "has the parent", task.parent)
        for name in task.related:
            if name not in resolved and not task.finished:
                self._add_fault(task, "is related to", name)

    def _add_fault(self, task: Task, relation: str, name: str) -> None:
        matches = self._ids(name, task.tracker)
        cause = f"could be {listed(matches)}" if matches else "is not a known task"
        self.faults.append(Problem(task.where, f"{task.id} {relation} {name}, which {cause}"))

    @cached_property
    def cycles(self) -> list[list[str]]:
        """Name one cycle, as `[A, B, A]`, in each circular group of dependencies or of parents."""
        dependencies = [(task.id, name) for task in self.tasks for name in task.depends_on]
        parents = [(task.id, task.parent) for task in self.tasks if task.parent]
        return find_cycles([dependencies, parents], self._cache)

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
    def _by_id(self) -> dict[str, Task]:
        return {
            name: min(records, key=lambda task: task.finished) if len(records) > 1 else records[0]
            for name, records in self._records.items()
        }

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
                *NUMBERED.findall(_key(task.id)),
            },
        )

    @cached_property
    def _children(self) -> dict[str, list[Task]]:
        return _grouped(self.tasks, lambda task: filter(None, [task.parent]))

    @cached_property
    def _dependents(self) -> dict[str, list[Task]]:
        return _grouped(self.tasks, lambda task: task.depends_on)

    @cached_property
    def _unfinished_predecessor(self) -> dict[str, str]:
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


def _blocking(tasks: Iterable[Task]) -> set[str]:
    """Return the dependencies of some tasks, but for those that their trackers call satisfied."""
    names: set[str] = set()
    for task in tasks:
        names |= set(task.depends_on).difference(task.satisfied)
    return names


def _grouped(tasks: Iterable[Task], keys: Callable[[Task], Iterable[str]]) -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        for key in keys(task):
            groups.setdefault(key, []).append(task)
    return groups


def _with_declared(task: Task, declared: links.DeclaredLinks) -> Task:
    """Add the links of `links.toml`. A dependency that is declared there always blocks."""
    where = f"{links.FILE}:1"
    files = [Link("file", ref, where=where) for ref in declared.files]
    notes = [Link("note", ref, where=where) for ref in declared.notes]
    return replace(
        task,
        depends_on=task.depends_on + declared.depends_on,
        satisfied=tuple(name for name in task.satisfied if name not in declared.depends_on),
        links=(*task.links, *files, *notes),
    )


def _resolved(names: Iterable[str], real: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(real[name] for name in names if name in real))
