"""Reads Beads from its export, `.beads/issues.jsonl`, which has one issue on each line.

Beads keeps its issues in a database that only `bd` can read, and the export can lag behind it. So
the times of the database's files are checked, and a stale export is reported. Which issues count as
ready follows `bd ready`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from satchel.records import limits
from satchel.records.durations import spelled_roughly
from satchel.records.errors import Unreadable
from satchel.records.tasks import FINISHED, Batch, Parked, Part, Problem, Task, not_read
from satchel.sources.files import Tree
from satchel.sources.secrets import shortened
from satchel.sources.trackers import check_count
from satchel.sources.trackers.fields import (
    as_text,
    is_deleted,
    is_path,
    links_to,
    other_fields,
    parked_unless_known,
    priority_of,
    problem_of,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.objects import JsonRecord, documents, line_of, listed, text_of
from satchel.sources.trackers.parts import (
    BINDING,
    criteria_of,
    heading_key,
    part,
    split_parts,
    with_one_outcome,
)

EXPORTS = (".beads/issues.jsonl", ".beads/beads.jsonl")
# Each shows that Beads is in use, even in a clone that has no database yet.
SIGNS = ("dolt", "embeddeddolt", "beads.db", "metadata.json", "config.yaml")
# The files that a write to the database changes: Dolt's, embedded or served, and SQLite's.
DATABASE_FILES = ("*dolt/*/.dolt/noms/*", "dolt/.dolt/noms/*", "*.db", "*.db-wal")
VOLATILE_FILES = ("LOCK", "journal.idx", "ephemeral")  # These change though no exported issue has.
GRACE = 10  # Seconds. Beads still writes to its database as it finishes an export.
BLOCKING_TYPES = ("blocks", "conditional-blocks", "waits-for", "")
NOT_WORK = ("gate", "molecule", "message", "merge-request", "agent", "role", "rig")  # Issue types.
GENERIC_REASONS = ("closed", "done", "completed", "complete")
MAPPED_KEYS = (
    *("id", "title", "status", "issue_type", "labels", "dependencies", "description", "design"),
    *("acceptance_criteria", "close_reason", "notes", "comments", "parent", "_type"),
    *("content_hash", "source_repo", "source_repo_path", "compaction_level", "original_size"),
    *("dependents", "dependency_count", "dependent_count", "comment_count", "ephemeral"),
    *("pinned", "last_activity"),
)


class Dependency(Struct, frozen=True):
    """One entry of an issue's `dependencies`."""

    target: str
    type: str
    any_child: bool = False  # For `waits-for`: one closed child is enough.


def find(tree: Tree) -> Iterator[Sequence[str]]:
    """Yield the export, and then a second group that holds the database's files and the export.

    The second group only checks whether the export is stale. It is cached separately so that a
    write to the database does not cause the export to be parsed again.
    """
    if export := next(filter(tree.is_file, EXPORTS), ""):
        yield [export]
        if database := _database_files(tree):
            yield [*database, export]
    elif any((tree.root / ".beads" / name).exists() for name in SIGNS):
        yield EXPORTS[:1]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    *database, path = files
    if database:
        return Batch(problems=tuple(_staleness(tree, path, database)))
    if not tree.is_file(path):
        remedy = f"run `satchel fetch`, or `bd export -o {path}`"
        raise Unreadable(path, f"Beads has not exported its issues; {remedy}")
    return read_export(tree.read(path, ignored_too=True, limit=limits.TRACKER_BYTES), path)


def read_export(text: str, path: str) -> Batch:
    """Read the issues of an export. Deleted ones are dropped, with every edge to them."""
    check_count(text.count("\n{") + 1, path)
    records, problems = _issues(text, path)
    live = [record for record in records if not is_deleted(text_of(record, "status"))]
    ids = {text_of(record, "id") for record in live}
    deleted = {text_of(record, "id") for record in records} - ids
    tasks, edges_by_task = [], []
    for record in live:
        edges = [edge for edge in _edges(record) if edge.target not in deleted]
        tasks.append(_task(record, path, ids, edges))
        edges_by_task.append(edges)
    pinned = {text_of(record, "id") for record in live if text_of(record, "status") == "pinned"}
    return Batch(tuple(_with_waits(tasks, edges_by_task, pinned)), tuple(problems))


def _issues(text: str, path: str) -> tuple[list[JsonRecord], list[Problem]]:
    """Parse each line by itself, so that a broken one costs only its own issue."""
    records: list[JsonRecord] = []
    problems = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            for record in documents(line, path, "id", number):
                if isinstance(record, dict) and record.get("_type", "issue") != "issue":
                    continue
                if isinstance(record, dict) and text_of(record, "id"):
                    records.append(record)
                else:
                    problems.append(not_read(f"{path}:{number}", "an issue needs an `id`"))
        except Unreadable as error:
            problems.append(problem_of(error))
    return records, problems


def _database_files(tree: Tree) -> list[str]:
    """List the files whose times show when an issue was last changed."""
    paths = []
    for glob in DATABASE_FILES:
        for file in (tree.root / ".beads").glob(glob):
            if not file.name.startswith(VOLATILE_FILES) and file.is_file():
                paths.append(file.relative_to(tree.root).as_posix())
    return sorted(paths)


def last_changed(tree: Tree) -> float:
    """Return when the database or its export was last written, less the time that a read takes."""
    return _last_written(tree, [*_database_files(tree), *EXPORTS]) - GRACE


def _last_written(tree: Tree, paths: Sequence[str]) -> float:
    times = [0.0]
    for path in paths:
        with suppress(OSError):  # Beads may remove one of its files at any moment.
            status = os.stat(tree.root / path)
            if status.st_size or path in EXPORTS:  # A mere reader leaves an empty SQLite log.
                times.append(status.st_mtime)
    return max(times)


def _staleness(tree: Tree, export: str, database: Sequence[str]) -> Iterator[Problem]:
    """Report an export that was written before the database last was."""
    lag = _last_written(tree, database) - _last_written(tree, [export])
    if lag > GRACE:
        yield Problem(
            f"{export}:1",
            f"the export is {spelled_roughly(lag)} older than Beads' database, so its tasks may be"
            f" out of date; run `satchel fetch`, or `bd export -o {export}`",
            whole_file=True,
        )


def _edges(record: JsonRecord) -> Iterator[Dependency]:
    """Read an issue's edges. One that names no issue is kept as written, and so is reported."""
    for entry in listed(record.get("dependencies")):
        target = text_of(entry, "depends_on_id", "id") or shortened(unwrapped(as_text(entry)), 100)
        if target and isinstance(entry, dict):
            kind = text_of(entry, "type", "dependency_type").lower()
            kind = re.sub(r"^blocked.by$", "blocks", kind.replace("_", "-"))
            yield Dependency(target, kind, "any-children" in text_of(entry, "metadata"))
        elif target:
            yield Dependency(target, "")


def _with_waits(
    tasks: Sequence[Task], edges_by_task: Sequence[Sequence[Dependency]], pinned: Collection[str]
) -> Iterator[Task]:
    """Apply Beads' exceptions to waiting for a dependency.

    A pinned issue is never closed, so it blocks nothing. `waits-for` waits for its target's
    children, in place of the target.
    """
    ids = {task.id for task in tasks}
    children: dict[str | None, list[Task]] = defaultdict(list)
    for task in tasks:
        children[task.parent].append(task)
    for task, edges in zip(tasks, edges_by_task, strict=True):
        blockers, awaited = set(), []
        for edge in edges:
            if edge.type == "waits-for" and edge.target in ids:
                awaited += _awaited(task, edge, children[edge.target])
            elif edge.type in BLOCKING_TYPES and edge.target not in pinned:
                blockers.add(edge.target)
        yield _waiting_for(task, blockers, [name for name in awaited if name not in pinned])


def _awaited(task: Task, edge: Dependency, children: Sequence[Task]) -> list[str]:
    """List the children of a `waits-for` edge's target that a task is still waiting for."""
    others = [child for child in children if child is not task]
    if edge.any_child and any(child.finished for child in others):
        return []
    return [child.id for child in others if not child.finished]


def _waiting_for(task: Task, blockers: Collection[str], awaited: Sequence[str]) -> Task:
    """Make a task follow the `awaited`, and satisfy each dependency that is not a blocker."""
    satisfied = tuple(name for name in task.depends_on if name not in blockers)
    return replace(task, satisfied=satisfied, follows=tuple(dict.fromkeys(awaited)))


def _parked(record: JsonRecord) -> Iterator[Parked]:
    """Yield what keeps an issue off `bd ready`. Only a deferral to a date passes to children."""
    for hold in parked_unless_known(text_of(record, "status")):
        yield replace(hold, inherited=False)
    if (kind := text_of(record, "issue_type").lower()) in NOT_WORK:
        yield Parked(kind, inherited=False)
    for flag in ("pinned", "ephemeral", "is_template"):
        if text_of(record, flag) not in ("", "0"):
            yield Parked(flag.removeprefix("is_"), inherited=False)
    if written := text_of(record, "defer_until"):
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            yield Parked(f"deferred until {shortened(unwrapped(written), 40)}, which is not a date")
        else:
            until = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            yield Parked(f"deferred until {moment.date()}", until)


def _task(record: JsonRecord, path: str, ids: Collection[str], edges: Sequence[Dependency]) -> Task:
    id = text_of(record, "id")
    parent = _parent(record, ids, edges)
    depends_on, related = _blocking_and_related(edges, parent)
    status = status_of(text_of(record, "status")) or "todo"
    parts = tuple(_parts(record))
    if status in FINISHED:
        parts = with_one_outcome(parts, "close reason")
    paths = _linked_paths(record)
    return Task(
        id=id,
        title=unwrapped(text_of(record, "title")) or id,
        status=status,
        tracker="beads",
        path=path,
        line=line_of(record),
        parts=parts + other_fields(record, (*MAPPED_KEYS, *paths)),
        criteria=criteria_of(part("criteria", "", text_of(record, "acceptance_criteria")) or parts),
        parent=parent,
        depends_on=depends_on,
        related=related,
        links=links_to(paths.values()),
        labels=tuple(text_of(label, "name") for label in listed(record.get("labels"))),
        kind=text_of(record, "issue_type").lower(),
        priority=priority_of(text_of(record, "priority")),
        parked=tuple(_parked(record)),
        aliases=(id.rpartition("-")[2],),
    )


def _blocking_and_related(
    edges: Sequence[Dependency], parent: str | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Split the edges' targets into those that block the issue, and the others but its parent."""
    blocking = dict.fromkeys(edge.target for edge in edges if edge.type in BLOCKING_TYPES)
    targets = dict.fromkeys(edge.target for edge in edges)
    related = [target for target in targets if target not in blocking and target != parent]
    return tuple(blocking), tuple(related)


def _linked_paths(record: JsonRecord) -> dict[str, str]:
    """Return those of the fields `spec_id` and `external_ref` that hold a path."""
    refs = {key: text_of(record, key) for key in ("spec_id", "external_ref")}
    return {key: ref for key, ref in refs.items() if is_path(ref)}


def _parent(record: JsonRecord, ids: Collection[str], edges: Sequence[Dependency]) -> str | None:
    """Find the parent by its edge, else by the `parent` field, else by an id such as `bd-1.2`."""
    for edge in edges:
        if edge.type == "parent-child":
            return edge.target
    if stated := text_of(record, "parent"):
        return stated
    prefix = text_of(record, "id").rpartition(".")[0]
    return prefix if prefix in ids else None


def _parts(record: JsonRecord) -> Iterator[Part]:
    yield from split_parts(text_of(record, "description"), BINDING)
    yield from part("body", "Design", text_of(record, "design"))
    yield from part("criteria", "Acceptance criteria", text_of(record, "acceptance_criteria"))
    reason = text_of(record, "close_reason")
    if heading_key(reason) not in GENERIC_REASONS or len(reason) > 12:  # As in "Closed (a1b2c3d)".
        yield from part("outcome", "Close reason", reason)
    yield from part("outcome", "Notes", text_of(record, "notes"))
    for comment in listed(record.get("comments")):
        yield from part("history", "Comment", text_of(comment, "text", "body"))
