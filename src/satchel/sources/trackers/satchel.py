"""satchel's own cards: `.satchel/tasks/*.md`."""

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
    problems += [Problem(card.where(key), message) for key, message in _complaints(card.front)]
    task = task_of(card.front, PurePosixPath(card.path).stem, card.path)
    task = replace(task, parked=task.parked + card.parked("status", "depends_on"))
    return Batch((task,), tuple(problems))


def task_of(front: FrontMatter, id: str, path: str) -> Task:
    """Build a task from a card, as far as it makes sense. `id` stands in for a missing one."""
    id = front.text("id") or id
    heading, body = take_title(front.body)
    title = front.text("title") or heading or id
    parts = split_parts(body if heading == title else front.body)
    return Task(
        id=id,
        title=unwrapped(title),
        status=status_of(front.text("status")) or "todo",
        tracker="satchel",
        path=path,
        parts=parts + other_fields(front.fields, KEYS),
        criteria=criteria_of(parts),
        parent=front.text("parent") or None,
        depends_on=tuple(
            name for key in ("depends_on", *OTHER_SPELLINGS) for name in front.texts(key)
        ),
        related=front.texts("related"),
        links=(
            *(Link("file", ref) for ref in front.texts("files")),
            *(Link("note", ref) for ref in front.texts("notes")),
        ),
        labels=front.texts("labels"),
        kind=(front.text("type") or front.text("kind")).lower(),
        priority=priority_of(front.text("priority")),
        parked=parked_by(front.text("status")),
    )


def marked_done(card: str) -> str | None:
    """Return a card's exact text with only its status changed; None if that cannot be done."""
    if (end := line_end(card)) == "\r":
        edited = marked_done(plain(card))
        return edited and saved_like(edited, card)
    if not (front := FRONT.match(card)):
        edited = saved_like("---\nstatus: done\n---\n", card) + card.removeprefix(BOM)
    else:
        lines, count = STATUS.subn(lambda old: f"{old[1]}{old[2] or ' '}{old[3]}done", front[1])
        lines = lines if count else f"{lines}status: done{end}"
        edited = card[: front.start(1)] + lines + card[front.end(1) :]
    old, new = (split_front(plain(text).replace("\r", "\n")) for text in (card, edited))
    return edited if new.fields == {**old.fields, "status": "done"} else None


def _complaints(front: FrontMatter) -> Iterator[tuple[str, str]]:
    """Yield each key that a card should not have or has got wrong, and what to say of it."""
    for key, value in front.fields.items():
        values = value if key in LIST_KEYS and isinstance(value, list) else [value]
        if key not in KEYS and key not in front.faults:
            yield key, f"unknown key `{shortened(key, 40)}`; a card has {', '.join(KEYS)}"
        elif not all(isinstance(each, str) for each in values):
            yield key, f"`{key}` must be {'a list of names' if key in LIST_KEYS else 'one value'}"
    if (status := front.text("status")) and not (status_of(status) or parked_by(status)):
        known = "todo, doing, done, cancelled, deferred, blocked or draft"
        yield "status", f"`{shortened(status, 40)}` is read as todo; use {known}"
