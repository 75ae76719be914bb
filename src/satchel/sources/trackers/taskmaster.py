"""Task Master: one `tasks.json`, in which each tag numbers its tasks afresh."""

from collections.abc import Container, Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Problem, Task, not_read
from satchel.sources.files import Tree
from satchel.sources.secrets import shortened
from satchel.sources.trackers import check_count
from satchel.sources.trackers.fields import (
    as_text,
    other_fields,
    parked_by,
    priority_of,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.objects import JsonRecord, documents, line_of, listed, text_of
from satchel.sources.trackers.parts import part

HOW_TO_CLOSE = "Run `task-master set-status --id={own_id} --status=done`, in the task's own tag."
FILES = (".taskmaster/tasks/tasks.json", ".taskmaster/tasks.json", "tasks/tasks.json")
MAPPED = (
    *("id", "title", "status", "description", "details", "testStrategy", "dependencies"),
    *("subtasks", "parentId", "parentTaskId", "tags", "acceptanceCriteria", "previousStatus"),
    *("type", "labels"),
    *("complexity", "complexityScore", "recommendedSubtasks", "expansionPrompt"),
)
WORD = lazy_pattern(r"[^\W_]+")
ADDED = lazy_pattern(r"<info added on [^<>\n]{0,80}>")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    if path := next(filter(tree.is_file, FILES), ""):
        yield [path, *(p for p in tree.listing(".taskmaster/docs") if p.endswith((".md", ".txt")))]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path, *briefs = files
    text = tree.read(path, ignored_too=True, limit=limits.TRACKER_BYTES)
    check_count(text.count('"id"'), path)
    data = next(documents(text, path, "id"), None)
    tags = dict(_tags({"master": data})) | dict(_tags(data))
    if not tags and data != {} and path.startswith(".taskmaster/"):
        raise Unreadable(path, "it holds no `tasks` list")
    tasks: list[Task] = []
    problems = list(_unreadable_tags(data, tags, path))
    for tag, records in tags.items():
        own = list(_walk(records, path, None, problems))
        # The tool's command takes no tag: among several, it could close another tag's task.
        if len(tags) == 1:
            own = [replace(x, close_arguments=(f"--id={x.id}", "--status=done")) for x in own]
        ids = {task.id for task in own}
        links = tuple(Link("slice", brief, "its brief") for brief in _briefs_of(tag, briefs))
        tasks += (_tagged(task, text_of(tag), ids, links) for task in own)
    return Batch(tuple(tasks), tuple(problems))


def _unreadable_tags(data: object, readable: Container[str], path: str) -> Iterator[Problem]:
    for tag, value in _objects_in(data):
        if value.get("tasks") and tag not in readable:
            shown = shortened(text_of(tag), 60)
            yield not_read(f"{path}:1", f"the tag {shown} has `tasks` that cannot be listed")


def _tags(data: object) -> Iterator[tuple[str, list[object]]]:
    for tag, value in _objects_in(data):
        if isinstance(value.get("tasks"), list):
            yield tag, value["tasks"]


def _objects_in(data: object) -> list[tuple[str, JsonRecord]]:
    """List the members of a JSON object that are objects themselves."""
    if not isinstance(data, dict):
        return []
    return [(key, value) for key, value in data.items() if isinstance(value, dict)]


def _briefs_of(tag: str, briefs: Sequence[str]) -> Sequence[str]:
    """Nothing records which brief a tag came from: take the one named after it, else `prd`."""
    names = {path: set(WORD.findall(PurePosixPath(path).stem.lower())) for path in briefs}
    own = set(WORD.findall(tag.lower()))
    named = [path for path, words in names.items() if own and own <= words]
    general = [path for path, words in names.items() if words == {"prd"}]
    return named or general or (briefs if len(briefs) == 1 else ())


def _walk(
    records: Sequence[object], path: str, parent: Task | None, problems: list[Problem]
) -> Iterator[Task]:
    line = parent.line if parent else 1
    for record in records:
        line = line_of(record, line)
        if isinstance(record, dict) and text_of(record, "id"):
            task = _task(record, path, parent.id if parent else "")
            if parent and not task.priority:
                task = replace(task, priority=parent.priority)
            yield task
            yield from _walk(listed(record.get("subtasks")), path, task, problems)
        else:
            name = shortened(unwrapped(text_of(record, "title", "description")), 60) or "a task"
            problems.append(not_read(f"{path}:{line}", f"{name} has no `id`"))


def _task(record: JsonRecord, path: str, parent: str) -> Task:
    def full(own: str) -> str:
        """Among subtasks, a number without a dot is a sibling's."""
        return f"{parent}.{own}" if parent and "." not in own else own

    id = full(text_of(record, "id"))
    # An entry without an id is kept as written, so that it is reported as an unknown task.
    named = [text_of(each, "id") or as_text(each) for each in listed(record.get("dependencies"))]
    title, description = text_of(record, "title"), text_of(record, "description")
    details, *added = ADDED.split(text_of(record, "details").replace("</info added", "<info added"))
    criteria = (
        *part("criteria", "Test strategy", text_of(record, "testStrategy")),
        *part("criteria", "Acceptance criteria", text_of(record, "acceptanceCriteria")),
    )
    return Task(
        id=id,
        title=unwrapped(title or description) or id,
        status=status_of(text_of(record, "status")) or "todo",
        tracker="taskmaster",
        path=path,
        line=line_of(record),
        parts=(
            *part("body", "", description if title or "\n" in description else ""),
            *part("body", "Details", details),
            *criteria,
            *part("plan", "Added later", "\n\n".join(filter(None, map(str.strip, added)))),
            *other_fields(record, MAPPED),
        ),
        criteria=tuple(unwrapped(each.text) for each in criteria[:1]),
        parent=parent or None,
        depends_on=tuple(full(name) for name in named if name),
        labels=tuple(map(text_of, listed(record.get("tags") or record.get("labels")))),
        kind=text_of(record, "type").lower(),
        priority=priority_of(text_of(record, "priority")),
        parked=parked_by(text_of(record, "status")),
        close_arguments=(),
    )


def _tagged(task: Task, tag: str, ids: set[str], links: tuple[Link, ...]) -> Task:
    """Put the tag before each id, unless it is `master`."""

    def full(own: str) -> str:
        # A dangling id keeps even that tag, or it could be read as another tag's short id.
        return own if tag == "master" and own in ids else f"{tag}/{own}"

    return replace(
        task,
        id=full(task.id),
        parent=full(task.parent) if task.parent else None,
        depends_on=tuple(dict.fromkeys(map(full, task.depends_on))),
        links=() if task.parent else links,
        aliases=(f"master/{task.id}" if tag == "master" else task.id,),
    )
