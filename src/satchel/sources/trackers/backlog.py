"""Backlog.md: one Markdown card a task, in `tasks/` and `completed/`."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import FINISHED, Batch, Link, Role, Task
from satchel.sources.files import Tree
from satchel.sources.markdown import Front
from satchel.sources.trackers.cards import Card, cards_in
from satchel.sources.trackers.fields import (
    is_path,
    links_to,
    other_fields,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.parts import (
    ROLES,
    criteria_of,
    split_parts,
    take_title,
    with_one_outcome,
)

HOW_TO_CLOSE = "Run `backlog task edit {id} -s Done`."
SECTIONS: dict[str, Role] = {**ROLES, "notes": "outcome", "notes comments": "outcome"}
MAPPED = ("id", "title", "status", "type", "labels", "dependencies", "parent_task_id", "subtasks")
QUOTED_BY_TOOL = ("assignee", "reporter")  # `@name` is not YAML, but the tool reads it.
REFERENCES = ("references", "documentation")
ID = lazy_pattern(r"([^\W\d_]+)-(\d+(?:\.\d+)*)")
FOLDER_SETTING = lazy_pattern(r"""(?m)^backlog_?[dD]irectory:[ \t]*["']?([^"'#\n]+)""")


def folders(tree: Tree) -> list[str]:
    """Return the project's backlog folders: the one that its settings name, and the usual two."""
    named = []
    with suppress(Unreadable):
        named = FOLDER_SETTING.findall(tree.read("backlog.config.yml", ignored_too=True))
    found = (posixpath.normpath(name.strip()) for name in (*named, "backlog", ".backlog"))
    return [name for name in dict.fromkeys(found) if not name.startswith(("/", ".."))]


def find(tree: Tree) -> Iterator[Sequence[str]]:
    for folder in folders(tree):
        yield from cards_in(tree, f"{folder}/tasks")
        yield from cards_in(tree, f"{folder}/completed")


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path = files[0]
    card = Card(tree, path)
    front = card.front
    named, _, name = posixpath.basename(path)[:-3].partition(" - ")
    id = front.text("id") or (found[0] if (found := ID.match(named)) else named)
    heading, body = ("", front.body) if front.text("title") else take_title(front.body)
    status = status_of(front.text("status")) or ("done" if "/completed/" in path else "todo")
    parts = split_parts(body, SECTIONS, run_on=True)
    if status in FINISHED:
        parts = with_one_outcome(parts, "final summary")

    related, links, remarks = _references(front, id)
    fields = {**front.fields, "references": remarks}
    task = Task(
        id=id,
        title=unwrapped(front.text("title") or heading or name.replace("-", " ") or id),
        status=status,
        tracker="backlog",
        path=path,
        parts=parts + other_fields(fields, (*MAPPED, "documentation", "modified_files")),
        criteria=criteria_of(parts),
        parent=front.text("parent_task_id") or None,
        depends_on=front.texts("dependencies"),
        related=tuple(related),
        links=(*(Link("file", ref) for ref in front.texts("modified_files")), *links),
        labels=front.texts("labels"),
        kind=front.text("type").lower(),
        # A change of prefix renames the cards, and leaves `task-7` in those that point at them.
        aliases=(f"task-{id.partition('-')[2] or id}",),
    )
    return Batch((task,), tuple(card.problems(QUOTED_BY_TOOL.__contains__)))


def _references(front: Front, id: str) -> tuple[list[str], list[Link], list[str]]:
    """Sort what a card cites into other tasks, links to notes and files, and mere remarks."""
    cited = [entry for key in REFERENCES for entry in front.texts(key)]
    prefixes = {entry: found[1].lower() for entry in cited if (found := ID.fullmatch(entry))}
    own_prefix = id.partition("-")[0].lower()
    notes = [entry for entry, prefix in prefixes.items() if prefix in ("doc", "decision")]
    tasks = [entry for entry, prefix in prefixes.items() if prefix in ("task", own_prefix)]
    paths = [entry for entry in cited if is_path(entry) and entry not in prefixes]
    remarks = [entry for entry in cited if entry not in (*notes, *tasks, *paths)]
    return tasks, [*(Link("note", ref) for ref in notes), *links_to(paths)], remarks
