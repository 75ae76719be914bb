"""Reads satchel's own cards, `.satchel/tasks/*.md`, and marks one as done.

Unlike in other trackers' cards, a key that is unknown or has the wrong type is reported.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Problem, Task
from satchel.sources.files import Tree
from satchel.sources.front_matter import FRONT, FrontMatter, split_front
from satchel.sources.saved import BOM, plain, saved_like
from satchel.sources.secrets import shortened
from satchel.sources.text_files import line_end
from satchel.sources.trackers.cards import Card, cards_in
from satchel.sources.trackers.fields import (
    other_fields,
    parked_by,
    priority_of,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.parts import criteria_of, split_parts, take_title

HOW_TO_CLOSE = "Set `status: done` in {path}."
# The key, the space and the quote before a status, and then the status itself.
STATUS = lazy_pattern(r"""(?im)^(["']?status["']?[ \t]*:)([ \t]*)(["']?)(?:[ \t]*[^\s"'#])*""")
SINGLE_KEYS = ("id", "title", "status", "priority", "type", "kind", "parent")
LIST_KEYS = ("depends_on", "related", "files", "notes", "labels")  # Or one line with commas.
KEYS = SINGLE_KEYS + LIST_KEYS
# What other trackers call `depends_on`. Each is warned about, and still counts.
OTHER_SPELLINGS = ("depends-on", "dependson", "depends", "dependencies", "deps", "blocked_by")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    return cards_in(tree, ".satchel/tasks")


def read(tree: Tree, files: Sequence[str]) -> Batch:
    card = Card(tree, files[0])
    problems = card.problems()
    problems += [Problem(card.where(key), message) for key, message in _key_problems(card.front)]
    task = task_of(card.front, PurePosixPath(card.path).stem, card.path)
    task = replace(task, parked=task.parked + card.parked("status", "depends_on"))
    return Batch((task,), tuple(problems))


def task_of(front: FrontMatter, id: str, path: str) -> Task:
    """Build a task from a card, as far as it makes sense. `id` stands in for a missing one."""
    id = front.text("id") or id
    heading, body = take_title(front.body)
    title = front.text("title") or heading or id
    parts = split_parts(body if heading == title else front.body)
    depends_on: list[str] = []
    for key in ("depends_on", *OTHER_SPELLINGS):
        depends_on += front.texts(key)
    return Task(
        id=id,
        title=unwrapped(title),
        status=status_of(front.text("status")) or "todo",
        tracker="satchel",
        path=path,
        parts=parts + other_fields(front.fields, KEYS),
        criteria=criteria_of(parts),
        parent=front.text("parent") or None,
        depends_on=tuple(depends_on),
        related=front.texts("related"),
        links=tuple(_links(front)),
        labels=front.texts("labels"),
        kind=(front.text("type") or front.text("kind")).lower(),
        priority=priority_of(front.text("priority")),
        parked=parked_by(front.text("status")),
    )


def _links(front: FrontMatter) -> Iterator[Link]:
    for ref in front.texts("files"):
        yield Link("file", ref)
    for ref in front.texts("notes"):
        yield Link("note", ref)


def marked_done(card: str) -> str | None:
    """Return a card's exact text with only its status changed, or None if that cannot be done.

    The text is edited in place, to keep its comments and layout. The result is parsed again to make
    sure that no other field has changed.
    """
    if line_end(card) == "\r":  # The patterns do not take a lone CR for a line end.
        edited = marked_done(plain(card))
        return edited and saved_like(edited, card)
    edited = _with_done_status(card)
    if _fields_of(edited) != {**_fields_of(card), "status": "done"}:
        return None
    return edited


def _with_done_status(card: str) -> str:
    """Replace the status, or add it, or add front matter that holds it."""
    front = FRONT.match(card)
    if not front:
        return saved_like("---\nstatus: done\n---\n", card) + card.removeprefix(BOM)
    fields, replaced = STATUS.subn(lambda old: f"{old[1]}{old[2] or ' '}{old[3]}done", front[1])
    if not replaced:
        fields += f"status: done{line_end(card)}"
    return card[: front.start(1)] + fields + card[front.end(1) :]


def _fields_of(card: str) -> dict[str, object]:
    return split_front(plain(card).replace("\r", "\n")).fields


def _key_problems(front: FrontMatter) -> Iterator[tuple[str, str]]:
    """Yield each key that a card should not have or has got wrong, and what to say of it."""
    for key, value in front.fields.items():
        if key not in KEYS and key not in front.faults:
            yield key, f"unknown key `{shortened(key, 40)}`; a card has {', '.join(KEYS)}"
        elif expected := _expected_instead(key, value):
            yield key, f"`{key}` must be {expected}"
    status = front.text("status")
    if status and not (status_of(status) or parked_by(status)):
        known = "todo, doing, done, cancelled, deferred, blocked or draft"
        yield "status", f"`{shortened(status, 40)}` is read as todo; use {known}"


def _expected_instead(key: str, value: object) -> str:
    """Say what a key must hold if its value has the wrong type; empty if the type is right."""
    if isinstance(value, str):
        return ""
    if key not in LIST_KEYS:
        return "one value"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ""
    return "a list of names"
