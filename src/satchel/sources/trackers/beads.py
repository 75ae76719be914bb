"""Beads: `.beads/issues.jsonl`, one issue a line."""

from collections.abc import Collection, Iterator, Sequence

from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.tasks import FINISHED, Batch, Part, Problem, Task
from satchel.sources.files import Tree
from satchel.sources.trackers import check_count
from satchel.sources.trackers.fields import (
    is_deleted,
    is_path,
    links_to,
    other_fields,
    problem_of,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.objects import Record, documents, line_of, listed, text_of
from satchel.sources.trackers.parts import (
    BINDING,
    criteria_of,
    heading_key,
    part,
    split_parts,
    with_one_outcome,
)

HOW_TO_CLOSE = "Run `bd close {id}`."
EXPORTS = (".beads/issues.jsonl", ".beads/beads.jsonl")
DATABASES = (".beads/dolt", ".beads/embeddeddolt", ".beads/beads.db", ".beads/metadata.json")
WAITS = ("blocks", "conditional-blocks", "waits-for", "")
SAYS_NOTHING = ("closed", "done", "completed", "complete")
MAPPED = (
    *("id", "title", "status", "issue_type", "labels", "dependencies", "description", "design"),
    *("acceptance_criteria", "close_reason", "notes", "comments", "parent", "_type"),
    *("content_hash", "source_repo", "source_repo_path", "compaction_level", "original_size"),
    *("dependents", "dependency_count", "dependent_count", "comment_count", "ephemeral"),
    *("pinned", "last_activity"),
)


def find(tree: Tree) -> Iterator[Sequence[str]]:
    if export := next(filter(tree.is_file, EXPORTS), ""):
        yield [export]
    elif any((tree.root / name).exists() for name in DATABASES):
        yield EXPORTS[:1]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path = files[0]
    if not tree.is_file(path):
        raise Unreadable(path, f"Beads has not exported its issues; run `bd export -o {path}`")
    text = tree.read(path, ignored_too=True, limit=limits.TRACKER_BYTES)
    check_count(text.count("\n{") + 1, path)
    records, problems = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            for record in documents(line, path, "id", number):
                if isinstance(record, dict) and record.get("_type", "issue") != "issue":
                    continue
                if isinstance(record, dict) and text_of(record, "id"):
                    records.append(record)
                else:
                    problems.append(Problem(f"{path}:{number}", "not read: an issue needs an `id`"))
        except Unreadable as error:
            problems.append(problem_of(error))
    living = [record for record in records if not is_deleted(text_of(record, "status"))]
    ids = {text_of(record, "id") for record in living}
    deleted = {text_of(record, "id") for record in records} - ids
    return Batch(tuple(_task(record, path, ids, deleted) for record in living), tuple(problems))


def _task(record: Record, path: str, ids: Collection[str], deleted: Collection[str]) -> Task:
    id = text_of(record, "id")
    edges = [
        (target, text_of(each, "type", "dependency_type") if isinstance(each, dict) else "")
        for each in listed(record.get("dependencies"))
        if (target := text_of(each, "depends_on_id", "id")) and target not in deleted
    ]
    parents = [target for target, kind in edges if kind == "parent-child"]
    if (prefix := text_of(record, "parent") or id.rpartition(".")[0]) in ids:
        parents.append(prefix)
    waits = dict.fromkeys(target for target, kind in edges if kind in WAITS)
    loose = dict.fromkeys(target for target, _ in edges if target not in (*waits, *parents[:1]))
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
        parent=parents[0] if parents else None,
        depends_on=tuple(waits),
        related=tuple(loose),
        links=links_to(paths.values()),
        labels=tuple(text_of(label, "name") for label in listed(record.get("labels"))),
        kind=text_of(record, "issue_type").lower(),
        aliases=(id.rpartition("-")[2],),
    )


def _parts(record: Record) -> Iterator[Part]:
    yield from split_parts(text_of(record, "description"), BINDING)
    yield from part("body", "Design", text_of(record, "design"))
    yield from part("criteria", "Acceptance criteria", text_of(record, "acceptance_criteria"))
    reason = text_of(record, "close_reason")
    if heading_key(reason) not in SAYS_NOTHING or len(reason) > 12:  # As in "Closed (a1b2c3d)".
        yield from part("outcome", "Close reason", reason)
    yield from part("outcome", "Notes", text_of(record, "notes"))
    for comment in listed(record.get("comments")):
        yield from part("history", "Comment", text_of(comment, "text", "body"))
