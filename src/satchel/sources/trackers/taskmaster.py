"""Reads Task Master, which keeps all its tasks in one `tasks.json`.

The file groups tasks under tags, each of which numbers its tasks from 1. So an id includes its tag,
as in `auth/3.1`, except under the default tag, `master`. A brief is one of the documents in
`.taskmaster/docs`, from which the tasks were generated.
"""

from collections.abc import Container, Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Part, Problem, Task, not_read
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
MAPPED_KEYS = (
    *("id", "title", "status", "description", "details", "testStrategy", "dependencies"),
    *("subtasks", "parentId", "parentTaskId", "tags", "acceptanceCriteria", "previousStatus"),
    *("type", "labels"),
    *("complexity", "complexityScore", "recommendedSubtasks", "expansionPrompt"),
)
WORD = lazy_pattern(r"[^\W_]+")
ADDED = lazy_pattern(r"<info added on [^<>\n]{0,80}>")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    if path := next(filter(tree.is_file, FILES), ""):
        docs = tree.listing(".taskmaster/docs")
        briefs = [doc for doc in docs if doc.endswith((".md", ".txt"))]
        yield [path, *briefs]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path, *briefs = files
    text = tree.read(path, ignored_too=True, limit=limits.TRACKER_BYTES)
    check_count(text.count('"id"'), path)
    data = next(documents(text, path, "id"), None)
    # A file without tags has its `tasks` at the top.
    tags = dict(_tags({"master": data})) | dict(_tags(data))
    if not tags and data != {} and path.startswith(".taskmaster/"):
        raise Unreadable(path, "it holds no `tasks` list")
    tasks: list[Task] = []
    problems = list(_unreadable_tags(data, tags, path))
    for tag, records in tags.items():
        in_tag = list(_walk(records, path, None, problems))
        # The tool's command takes no tag: among several, it could close another tag's task.
        if len(tags) == 1:
            in_tag = [_with_close_arguments(task) for task in in_tag]
        ids = {task.id for task in in_tag}
        links = tuple(Link("slice", brief, "its brief") for brief in _briefs_of(tag, briefs))
        tasks += (_tagged(task, text_of(tag), ids, links) for task in in_tag)
    return Batch(tuple(tasks), tuple(problems))


def _with_close_arguments(task: Task) -> Task:
    return replace(task, close_arguments=(f"--id={task.id}", "--status=done"))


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
    """Guess which briefs a tag's tasks came from, since nothing records it.

    They are those named after the tag, or else the one named `prd`, or else the only one.
    """
    names = {path: set(WORD.findall(PurePosixPath(path).stem.lower())) for path in briefs}
    tag_words = set(WORD.findall(tag.lower()))
    named = [path for path, words in names.items() if tag_words and tag_words <= words]
    general = [path for path, words in names.items() if words == {"prd"}]
    only = briefs if len(briefs) == 1 else ()
    return named or general or only


def _walk(
    records: Sequence[object], path: str, parent: Task | None, problems: list[Problem]
) -> Iterator[Task]:
    """Yield each task and then its subtasks. A record without an id is added to `problems`."""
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
    def with_parent(number: str) -> str:
        """Among subtasks, a number without a dot is a sibling's."""
        return f"{parent}.{number}" if parent and "." not in number else number

    id = with_parent(text_of(record, "id"))
    title = text_of(record, "title") or text_of(record, "description")
    criteria = (
        *part("criteria", "Test strategy", text_of(record, "testStrategy")),
        *part("criteria", "Acceptance criteria", text_of(record, "acceptanceCriteria")),
    )
    return Task(
        id=id,
        title=unwrapped(title) or id,
        status=status_of(text_of(record, "status")) or "todo",
        tracker="taskmaster",
        path=path,
        line=line_of(record),
        parts=tuple(_parts(record, criteria)),
        criteria=tuple(unwrapped(first.text) for first in criteria[:1]),
        parent=parent or None,
        depends_on=tuple(map(with_parent, _dependencies(record))),
        labels=tuple(map(text_of, listed(record.get("tags") or record.get("labels")))),
        kind=text_of(record, "type").lower(),
        priority=priority_of(text_of(record, "priority")),
        parked=parked_by(text_of(record, "status")),
        close_arguments=(),
    )


def _dependencies(record: JsonRecord) -> Iterator[str]:
    """Yield the ids that a task depends on.

    An entry without an id is kept as written, so that it is reported as an unknown task.
    """
    for entry in listed(record.get("dependencies")):
        if name := text_of(entry, "id") or as_text(entry):
            yield name


def _parts(record: JsonRecord, criteria: Sequence[Part]) -> Iterator[Part]:
    """Yield all the parts of a task in reading order, with its `criteria` among them."""
    description = text_of(record, "description")
    # Without a title, a description of one line serves as the title and is not repeated.
    if text_of(record, "title") or "\n" in description:
        yield from part("body", "", description)
    # The tool appends updates to the details, each between `<info added on DATE>` tags.
    details, *added = ADDED.split(text_of(record, "details").replace("</info added", "<info added"))
    yield from part("body", "Details", details)
    yield from criteria
    yield from part("plan", "Added later", "\n\n".join(filter(None, map(str.strip, added))))
    yield from other_fields(record, MAPPED_KEYS)


def _tagged(task: Task, tag: str, ids: set[str], links: tuple[Link, ...]) -> Task:
    """Put the tag before each id, unless it is `master`."""

    def with_tag(id: str) -> str:
        # A dangling id keeps even that tag, or it could be read as another tag's short id.
        return id if tag == "master" and id in ids else f"{tag}/{id}"

    return replace(
        task,
        id=with_tag(task.id),
        parent=with_tag(task.parent) if task.parent else None,
        depends_on=tuple(dict.fromkeys(map(with_tag, task.depends_on))),
        links=() if task.parent else links,
        aliases=(f"master/{task.id}" if tag == "master" else task.id,),
    )
