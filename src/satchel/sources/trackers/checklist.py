"""Reads a plain Markdown checklist, such as `TODO.md` or a plan, with a task for each checkbox.

A task's id is the file's path without its suffix, a slash, and the box's own id, as in `TODO/T001`.
A box that has no id of its own is named after its title.
"""

import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Parked, Status, Task
from satchel.sources.markdown import slug
from satchel.sources.secrets import redact
from satchel.sources.trackers import check_count
from satchel.sources.trackers.boxes import Box, Checklist, count_boxes
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts

HOW_TO_CLOSE = "Tick its box in {path}."
SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
CODE = r"T\d{1,6}|[A-Z]{2,10}-\d{1,9}"
NUMBER = r"\d{1,4}(?:\.\d{1,4}){0,5}"
# An id must be set off from the title, or be unmistakable: "3 tests fail" starts with none.
NAMED = lazy_pattern(
    rf"(?:\*\*)?(?:Task )?(T\d{{3}}|(?:{CODE}|{NUMBER})(?=[.:)]\**\s)|(?:{CODE})(?=\*\*))"
    r"\S*\s+(.*)"
)
CITED = rf"{CODE}|#?{NUMBER}"
WAITS = lazy_pattern(
    rf"(?i:depends on|blocked by)[*_: ]*((?:(?:{CITED})\b(?:[, ]|and){{0,9}}){{1,50}})"
)
STRUCK = lazy_pattern(r"~~.+~~")
MARKS: dict[str, Status] = {"": "todo", "x": "done", "✓": "done", "✔": "done", "/": "doing"}
WORDS_IN_ID = 4
LONGEST_ID = 40  # Characters, before its checksum.


def read_export(text: str, path: str) -> Batch | None:
    if not path.lower().endswith(SUFFIXES) or text.lstrip().startswith(("{", "[{", "[\n")):
        return None
    check_count(count_boxes(text), path)
    checklist = Checklist(redact(text), _name)  # Before an id is made of a title.
    boxes = [box for box in checklist.boxes if box.title]
    if not boxes:
        return None
    is_outside = posixpath.isabs(path) or ":" in path
    prefix = posixpath.splitext(posixpath.basename(path) if is_outside else path)[0]
    return Batch(tuple(_nested_tasks(checklist, boxes, prefix, path)))


def _nested_tasks(checklist: Checklist, boxes: list[Box], prefix: str, path: str) -> list[Task]:
    """Make a task of each box. An indented one is the child of the box that it stands under."""
    is_numbered = any(box.id[:1].isdecimal() for box in boxes)
    tasks = []
    enclosing: list[Box] = []
    for box in _with_ids(boxes):
        enclosing = [outer for outer in enclosing if outer.encloses(box)]
        awaited = tuple(dict.fromkeys(_awaited(box, prefix, is_numbered)))
        task = replace(_task(box, prefix, path), depends_on=awaited)
        if enclosing:
            tasks.append(replace(task, parent=f"{prefix}/{enclosing[-1].id}"))
        else:
            tasks.append(replace(task, parts=task.parts + checklist.heading_context(box)))
        enclosing.append(box)
    return tasks


def _name(text: str) -> tuple[str, str]:
    """Split a box's text into its id, if it has one, and its title."""
    match = NAMED.fullmatch(text)
    if not match:
        return "", text
    id, title = match.groups()
    if text.startswith("**") and title.count("**") % 2:  # Bold that opened before the id.
        title = title.replace("**", "", 1)
    return id, title


def _with_ids(boxes: Sequence[Box]) -> Iterator[Box]:
    """Name each box that has no id of its own after its title.

    Its place in the list would not do: after a new line above it, it would get the links and the
    evidence of another task.
    """
    shared_ids = {id for id, count in Counter(box.id for box in boxes).items() if count > 1}
    seen: Counter[str] = Counter()
    for box in boxes:
        name = box.id
        if not name or name in shared_ids:  # Numbers may start afresh in each section.
            name = _id_from_title(box.title)
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name}.{seen[name]}"
        yield replace(box, id=name)


def _id_from_title(title: str) -> str:
    """Make an id of a title's first words. A checksum tells apart titles that start alike."""
    whole = slug(title)
    short = "-".join(whole.split("-")[:WORDS_IN_ID])[:LONGEST_ID]
    if short and short == whole:
        return short
    checksum = f"{zlib.crc32((whole or title).encode()):08x}"[:4]
    return f"{short}-{checksum}".lstrip("-")


def _awaited(box: Box, prefix: str, is_numbered: bool) -> Iterator[str]:
    """Yield the ids after "depends on".

    In a list without numbered tasks, a number that a word follows is a count or a version, as in
    "depends on 2 things".
    """
    for phrase in WAITS.finditer(box.text):
        word_follows = phrase[1][-1] == " " and box.text[phrase.end() :][:1].isalpha()
        for name in re.findall(CITED, phrase[1]):
            if "-" in name or name.startswith("#"):  # It may be a task of any tracker.
                yield name
            elif is_numbered or not name[0].isdecimal() or not word_follows:
                yield f"{prefix}/{name}"


def _task(box: Box, prefix: str, path: str) -> Task:
    status = MARKS.get(box.mark, "todo")
    if status != "done" and STRUCK.fullmatch(box.title):
        status = "cancelled"
    parts = split_parts(box.body, BINDING)
    return Task(
        id=f"{prefix}/{box.id}",
        title=box.title,
        status=status,
        tracker="checklist",
        path=path,
        line=box.start,
        parts=parts,
        criteria=criteria_of(parts),
        labels=tuple(heading.title for heading in box.under[-1:]),
        # Tools disagree on marks such as `[-]`: it is in progress in one, and cancelled in another.
        parked=() if box.mark in MARKS else (Parked(f"marked [{box.mark}]"),),
        aliases=(box.id,),
    )
