"""Reads a task that has no tracker: a file, standard input or something pasted."""

import textwrap

from msgspec.structs import replace

from satchel.records.tasks import Task
from satchel.sources.front_matter import split_front
from satchel.sources.markdown import FENCE, HEADING, ITEM
from satchel.sources.secrets import redact, redacted
from satchel.sources.text_files import plain_line_ends
from satchel.sources.trackers.parts import BINDING, ROLES, criteria_of, heading_key, split_parts
from satchel.sources.trackers.satchel import task_of

TITLE_LENGTH = 120


def text_task(text: str, id: str, path: str = "") -> Task:
    """Read text as a task called `id`. Front matter means what it does on satchel's own cards."""
    front = split_front(plain_line_ends(text.removeprefix("\ufeff")))
    title, body = front.text("title"), redact(front.body)  # Before a title is cut from it.
    if not title:
        title, body = _title(body)
    task = task_of(replace(front, fields={**front.fields, "title": title}, body=body), id, path)
    if not front.fields:  # Outside a card, a section called History is part of the brief.
        parts = split_parts(body, BINDING)
        task = replace(task, parts=parts, criteria=criteria_of(parts))
    return redacted(replace(task, id=id, tracker="text"))


def _title(text: str) -> tuple[str, str]:
    """Split text into a title and a body.

    The first line is taken out of the body only if it can stand alone. It stays there too if it is
    long, runs on into the next line, or starts a list, a code block or a known section.
    """
    first, _, rest = text.strip().partition("\n")
    second, _, after = rest.partition("\n")
    heading = HEADING.match(first)
    title = heading[2].strip() if heading else first.strip()
    if heading_key(title) in ROLES or FENCE.match(first) or ITEM.match(first):
        title = _first_words(text) or title
    elif _is_underline(second.strip()):
        return title, after
    elif len(title) <= TITLE_LENGTH and (heading or not second[:1].islower()):
        return title, rest
    return _shortened(title), text


def _is_underline(line: str) -> bool:
    return len(line) > 2 and set(line) in ({"="}, {"-"})


def _first_words(text: str) -> str:
    """Return the first line that says something: no fence, and no heading such as `Description`."""
    for line in text.split("\n"):
        words = line.strip("-*+> \t")
        if not FENCE.match(line) and heading_key(words) not in ("", *ROLES):
            return words
    return ""


def _shortened(title: str) -> str:
    """Cut a title between words; or anywhere, in a script that has no spaces."""
    opening = title[: TITLE_LENGTH + 1].lstrip("# ")
    short = textwrap.shorten(opening, TITLE_LENGTH, placeholder="…")
    return short if len(short) > 20 else opening[:TITLE_LENGTH]
