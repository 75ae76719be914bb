"""Beads: `.beads/issues.jsonl`, one issue a line."""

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
UNWRITTEN = ("LOCK", "journal.idx", "ephemeral")  # These change though no exported issue has.
GRACE = 10  # Seconds. Beads still writes to its database as it finishes an export.
WAITS = ("blocks", "conditional-blocks", "waits-for", "")
NOT_WORK = ("gate", "molecule", "message", "merge-request", "agent", "role", "rig")  # Issue types.
SAYS_NOTHING = ("closed", "done", "completed", "complete")
MAPPED = (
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
    """Yield the export; and apart, since its age must not cost a parse, the database with it."""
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
    check_count(text.count("\n{") + 1, path)
    records, problems = _issues(text, path)
    living = [record for record in records if not is_deleted(text_of(record, "status"))]
    ids = {text_of(record, "id") for record in living}
    deleted = {text_of(record, "id") for record in records} - ids
    edges = [[edge for edge in _edges(record) if edge.target not in deleted] for record in living]
    tasks = [_task(record, path, ids, own) for record, own in zip(living, edges, strict=True)]
    return Batch(tuple(_with_waits(tasks, edges, living)), tuple(problems))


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
    found = (file for glob in DATABASE_FILES for file in (tree.root / ".beads").glob(glob))
    written = (file for file in found if not file.name.startswith(UNWRITTEN) and file.is_file())
    return sorted(file.relative_to(tree.root).as_posix() for file in written)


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
    if (lag := _last_written(tree, database) - _last_written(tree, [export])) > GRACE:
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
    tasks: Sequence[Task], edges: Sequence[Sequence[Dependency]], records: Sequence[JsonRecord]
) -> Iterator[Task]:
    """Apply Beads' exceptions to waiting for a dependency.

    A pinned issue is never closed, so it blocks nothing. `waits-for` waits for its target's
    children, in place of the target.
    """
    pinned = {text_of(each, "id") for each in records if text_of(each, "status") == "pinned"}
    ids = {task.id for task in tasks}
    children: dict[str | None, list[Task]] = defaultdict(list)
    for task in tasks:
        children[task.parent].append(task)
    for task, own in zip(tasks, edges, strict=True):
        blockers, awaited = set(), []
        for edge in own:
            if edge.type == "waits-for" and edge.target in ids:
                others = [child for child in children[edge.target] if child is not task]
                awaited += _awaited(edge, others)
            elif edge.type in WAITS and edge.target not in pinned:
                blockers.add(edge.target)
        yield _waiting_for(task, blockers, [name for name in awaited if name not in pinned])


def _awaited(edge: Dependency, children: Sequence[Task]) -> list[str]:
    """List the children that a `waits-for` edge is still waiting for."""
    if edge.any_child and any(child.finished for child in children):
        return []
    return [child.id for child in children if not child.finished]


def _waiting_for(task: Task, blockers: Collection[str], awaited: Sequence[str]) -> Task:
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
    waits = dict.fromkeys(edge.target for edge in edges if edge.type in WAITS)
    loose = dict.fromkeys(e.target for e in edges if e.target not in waits and e.target != parent)
    status = status_of(text_of(record, "status")) or "todo"
    parts = tuple(_parts(record))
    if status in FINISHED:
        parts = with_one_outcome(parts, "close reason")
    paths = {
        key: ref for key in ("spec_id", "external_ref") if is_path(ref := text_of(record, key))
    }
    return Task(
        id=id,
        title=unwrapped(text_of(record, "title")) or id,
        status=status,
        tracker="beads",
        path=path,
        line=line_of(record),
        parts=parts + other_fields(record, (*MAPPED, *paths)),
        criteria=criteria_of(part("criteria", "", text_of(record, "acceptance_criteria")) or parts),
        parent=parent,
        depends_on=tuple(waits),
        related=tuple(loose),
        links=links_to(paths.values()),
        labels=tuple(text_of(label, "name") for label in listed(record.get("labels"))),
        kind=text_of(record, "issue_type").lower(),
        priority=priority_of(text_of(record, "priority")),
        parked=tuple(_parked(record)),
        aliases=(id.rpartition("-")[2],),
    )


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
    if heading_key(reason) not in SAYS_NOTHING or len(reason) > 12:  # As in "Closed (a1b2c3d)".
        yield from part("outcome", "Close reason", reason)
    yield from part("outcome", "Notes", text_of(record, "notes"))
    for comment in listed(record.get("comments")):
        yield from part("history", "Comment", text_of(comment, "text", "body"))
