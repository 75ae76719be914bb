"""Reads ticket (`tk`), which keeps one Markdown file for each ticket in `.tickets/`."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from satchel.records.tasks import Batch, Role, Task
from satchel.sources.files import Tree
from satchel.sources.trackers.cards import Card, cards_in
from satchel.sources.trackers.fields import (
    is_deleted,
    other_fields,
    parked_unless_known,
    priority_of,
    status_of,
)
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts, take_title

SECTIONS: dict[str, Role] = {**BINDING, "notes": "outcome"}
MAPPED_KEYS = ("id", "title", "status", "deps", "parent", "links", "type", "tags")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    return cards_in(tree, ".tickets", deep=False)


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path = files[0]
    card = Card(tree, path)
    front = card.front
    if is_deleted(front.text("status")):
        return Batch()
    id = front.text("id") or PurePosixPath(path).stem
    title, body = take_title(front.body)
    parts = split_parts(body, SECTIONS)

    def names(key: str) -> tuple[str, ...]:
        return tuple(filter(None, (name.strip("[] ") for name in front.texts(key))))

    task = Task(
        id=id,
        title=title or front.text("title") or id,
        status=status_of(front.text("status")) or "todo",
        tracker="ticket",
        path=path,
        parts=parts + other_fields(front.fields, MAPPED_KEYS),
        criteria=criteria_of(parts),
        parent=front.text("parent") or None,
        depends_on=names("deps"),
        related=names("links"),
        labels=names("tags"),
        kind=front.text("type").lower(),
        priority=priority_of(front.text("priority")),
        parked=parked_unless_known(front.text("status")) + card.parked(),
        aliases=(id.rpartition("-")[2],),
    )
    # The tool neither quotes its values nor parses them as YAML, so no value is a fault.
    return Batch((task,), tuple(card.problems(forgiven=lambda key: True)))
