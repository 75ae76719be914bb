"""Resolve the ids that tasks and people write to the ids of real tasks.

A card may depend on `eng-007` or just `7` and mean ENG-7. `Board` passes every task through a
`LinkResolver`, so that the rest of satchel can compare ids with `==`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Link, Problem, Task
from satchel.records.text import listed
from satchel.sources import links
from satchel.sources.paths import composed

LEADING_ZEROS = lazy_pattern(r"(?<![^\W_])0+(?=\d)")
NUMBERED = lazy_pattern(r"^\w+-(\d[\d.]*)$")


class LinkResolver:
    """Looks up ids among the tasks as their trackers wrote them.

    `declared` is what `links.toml` adds to each task. Each id that means no task, or several, is
    reported by appending to the caller's list `faults`.
    """

    def __init__(
        self,
        written: Sequence[Task],
        declared: Mapping[str, links.DeclaredLinks],
        faults: list[Problem],
    ) -> None:
        self.unknown: dict[str, tuple[str, ...]] = {}  # The unresolved dependencies, by task id.
        self._written, self._faults = written, faults
        self._exact_ids = {task.id for task in written}
        self._declared: dict[str, list[links.DeclaredLinks]] = defaultdict(list)
        for name, entry in declared.items():
            ids = self.ids(name)
            if len(ids) == 1:
                self._declared[ids[0]].append(entry)
                continue
            self._declared[name].append(entry)
            # Pasted text, a text file and a fetched issue are tasks that no board holds.
            is_off_board = name.startswith("text:") or "." in name or name.isdecimal()
            if not is_off_board:
                faults.append(Problem(f"{links.FILE}:1", f"{name} is not a known task"))

    def ids(self, name: str, tracker: str = "") -> list[str]:
        """List the ids that `name` may mean.

        An exact id wins over another spelling of one, and that over an alias or a bare number. If
        some of the matches are in `tracker`, the others are left out.
        """
        if name in self._exact_ids:
            return [name]
        key = _key(name)
        matches = self._by_key.get(key) or self._by_alias.get(key, [])
        in_tracker = [task for task in matches if task.tracker == tracker]
        return list(dict.fromkeys(task.id for task in in_tracker or matches))

    def resolve(self, task: Task) -> Task:
        """Return a task with its declared links added, and with real ids in all its relations.

        A relation that cannot be resolved is dropped.
        """
        for entry in self._declared.get(task.id, ()):
            task = _with_declared(task, entry)
        names = (*task.depends_on, *task.follows, *task.related)
        if task.parent:
            names += (task.parent,)
        if len(set(names)) == len(names) and self._exact_ids.issuperset(names):
            return task  # Most tasks need no change.
        real_ids = {}
        for name in names:
            ids = self.ids(name, task.tracker)
            if len(ids) == 1:
                real_ids[name] = ids[0]
        self._report_unresolved(task, real_ids.keys())
        return replace(
            task,
            parent=real_ids.get(task.parent or ""),
            depends_on=_resolved(task.depends_on, real_ids),
            follows=_resolved(task.follows, real_ids),
            related=_resolved(task.related, real_ids),
            satisfied=_resolved(task.satisfied, real_ids),
        )

    def _report_unresolved(self, task: Task, resolved: Set[str]) -> None:
        """Record a fault for each id that a task names and that means no task, or several."""
        excused = {*resolved, *task.satisfied}
        unknown = tuple(name for name in dict.fromkeys(task.depends_on) if name not in excused)
        if unknown:
            self.unknown[task.id] = unknown
        for name in unknown:
            self._add_fault(task, "depends on", name)
        if task.parent and task.parent not in resolved:
            self._add_fault(task, "has the parent", task.parent)
        for name in task.related:
            if name not in resolved and not task.finished:
                self._add_fault(task, "is related to", name)

    def _add_fault(self, task: Task, relation: str, name: str) -> None:
        matches = self.ids(name, task.tracker)
        cause = f"could be {listed(matches)}" if matches else "is not a known task"
        self._faults.append(Problem(task.where, f"{task.id} {relation} {name}, which {cause}"))

    @cached_property
    def _by_key(self) -> dict[str, list[Task]]:
        return group_tasks(self._written, lambda task: [_key(task.id)])

    @cached_property
    def _by_alias(self) -> dict[str, list[Task]]:
        return group_tasks(self._written, _alias_keys)


def group_tasks(
    tasks: Iterable[Task], keys: Callable[[Task], Iterable[str]]
) -> dict[str, list[Task]]:
    """List each task under every one of its `keys`, keeping the tasks' order."""
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        for key in keys(task):
            groups.setdefault(key, []).append(task)
    return groups


def _key(name: str) -> str:
    """Normalise an id for lookup: `eng-007` and `ENG-7` have the same key."""
    key = composed(name).strip().casefold()
    return LEADING_ZEROS.sub("", key) if "0" in key else key


def _alias_keys(task: Task) -> set[str]:
    """Return the keys of a task's aliases, and its bare number: `7` may mean ENG-7."""
    return {*map(_key, task.aliases), *NUMBERED.findall(_key(task.id))}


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


def _resolved(names: Iterable[str], real_ids: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(real_ids[name] for name in names if name in real_ids))
