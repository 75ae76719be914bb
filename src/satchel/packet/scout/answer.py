"""Read a model's answer. It is data: what is not understood is passed over, never obeyed.

The menu asks for lines of `edit|read REF reason`. Small models also write lists under headings,
tables, JSON and YAML, with prose around them. Each form becomes fields, which `Line` validates.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError, field_validator

from satchel.records.text import one_line
from satchel.sources.secrets import redact, shortened

Fields = dict[str, object]

LONGEST_ANSWER = 200_000  # Characters that are read, not counting the model's thinking.
LONGEST_LINE = 2_000
LONGEST_REASON = 100
MOST_JSON_VALUES = 200  # That are tried. Each failure may cost a pass over the answer.
SYNONYMS = {"modify": "edit", "change": "edit", "update": "edit", "view": "read", "open": "read"}
WIDE_SIGNS = str.maketrans("：，（）", ":,()")

END_OF_THINKING = re.compile(r"</(?:think|thinking|reasoning)>|\.\.\.done thinking\.")
JSON_START = re.compile(r'\[\s*+[{"]|\{\s*+"')
YAML_KEY = (
    "ref|path|file|symbol|lines|range|(?:start|end)(?:_line)?|verb|action|role|kind|type|reason|why"
)
YAML_FIELD = re.compile(rf"({YAML_KEY}): +(.*)")
YAML_ENTRY = re.compile(rf"(?m)^ *- +(?:{YAML_KEY}): .*(?:\n +(?:{YAML_KEY}): .*)*")
# Bullets, numbers, check boxes and the like. A path may start with `+`, `-` or `[` too.
BULLET = re.compile(r"(?:[\s>#•|]|[-+*]\s|\d{1,3}[.)|]\s|\[[ x]\])*+")
LINK = re.compile(r"\[([^\[\]]++)\]\([^()\s]*+\)")
# A verb stands alone: `search.py` and `edit/form.py` are paths.
VERB = re.compile(
    rf"[`_\[(]*+(edit|read|more|search|{'|'.join(SYNONYMS)})s?[`_\])]*+(?:[\s:|–—]++(?:->? )?|$)",
    re.IGNORECASE,
)
# A line such as "Files to edit:", which gives its verb to the lines below it.
HEADING = re.compile(r"(?:\w+ ){0,4}(edit|read)s?(?: [\w()]+){0,3}:?", re.I)
RANGE = r"L?\d{1,7}(?: ?(?:[-–—]|\.\.| to ) ?L?\d{1,7})?"
REF = re.compile(
    rf"""
    (?: ["'`] (?P<quoted> [^"'`:\#]++ )     # A path in quotes may have spaces.
      | (?P<path> [^\s"'`:\#,|]++ ) )
    ["'`]?
    (?: (?: :: | [:\#](?!L?\d) ) (?P<symbol> [\w.$:-]* [A-Za-z_$] \w* ) (?:\(\))? ["'`]? )?
    (?: (?: [:\#]\ ?                        # a.py:10-20
          | [,|(\s]++ [Ll]ines?:?\ ?        # a.py, lines 10-20
          | [,|(`\s]++ (?=L?\d+\ ?[-–—]\ ?L?\d) )  # a.py (10-20)
        (?P<ranges> (?-x:{RANGE}(?:, ?{RANGE})*+) ) )?
    (?P<reason> .* )
    """,
    re.VERBOSE,
)


class Line(BaseModel, frozen=True):
    """One thing that the model asks for: a pick, more outlines, or a search."""

    verb: Literal["edit", "read", "more", "search"]
    ref: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]
    reason: str = ""

    @field_validator("verb", mode="before")
    @classmethod
    def _in_the_menus_words(cls, verb: object) -> str:
        word = str(verb).lower()
        return SYNONYMS.get(word, word)

    @field_validator("reason", mode="before")
    @classmethod
    def _safe_to_quote(cls, reason: object) -> str:
        """Make one short, redacted line. Packets put it in double quotes, which it cannot close."""
        words = " ".join(redact(str(reason or ""))[:LONGEST_LINE].split())
        visible = "".join(filter(str.isprintable, words)).replace('"', "'")
        return one_line(redact(visible).lstrip(" :,|–—->#)`'").rstrip(" |`"), LONGEST_REASON)


def read_answer(answer: str) -> list[Line]:
    """Return what an answer asks for, each thing once.

    Two looser readings are tried in turn, but only if the ones before them find nothing.
    """
    text = shortened(END_OF_THINKING.split(answer)[-1], LONGEST_ANSWER).translate(WIDE_SIGNS)
    text = YAML_ENTRY.sub(_as_one_line, text)
    lines = _valid([*_from_json(text), *_from_text(text)])
    lines = lines or _valid(_from_json(text.replace("'", '"')))  # As Python prints a dict.
    return lines or _valid(_from_text(text, heading="edit"))  # A bare list of refs.


def _as_one_line(yaml_entry: re.Match[str]) -> str:
    """Rewrite an entry of a YAML list as `VERB REF reason`, if it names a file."""
    pairs = YAML_FIELD.findall(yaml_entry[0])
    fields = _entry({key: value.strip("\"' \r") for key, value in pairs}, "")
    if not fields["ref"]:
        return yaml_entry[0]
    return "{verb} {ref} {reason}".format_map(fields)


def _valid(entries: Iterable[Fields]) -> list[Line]:
    """Return the entries that make a valid `Line`, without repeats."""
    lines = []
    for fields in entries:
        with suppress(ValidationError):
            lines.append(Line.model_validate(fields))
    return list(dict.fromkeys(lines))


def _from_text(text: str, heading: str = "") -> Iterator[Fields]:
    """Read each line by its own verb, or else by that of the heading above it."""
    for line in map(_without_markup, text.split("\n")):
        verb, rest = _split_verb(line)
        title = HEADING.fullmatch(line)
        if title and (not verb or line.endswith(":")):
            heading = title[1]
        elif verb and not rest:
            heading = verb
        elif verb or heading:
            yield from _asked(verb or heading, rest, has_own_verb=bool(verb))


def _without_markup(line: str) -> str:
    line = LINK.sub(r"\1", shortened(line, LONGEST_LINE).replace("**", ""))
    return BULLET.sub("", line, count=1).strip().strip("*")


def _split_verb(line: str) -> tuple[str, str]:
    """Return a line's verb, if any, and the rest. In a table, the verb may be in any column."""
    if verb := VERB.match(line):
        return verb[1], line[verb.end() :]
    cells = [cell.strip() for cell in line.split("|")]
    for column, cell in enumerate(cells):
        if verb := VERB.fullmatch(cell):
            others = cells[:column] + cells[column + 1 :]
            without_row_number = [other for other in others if not other.isdigit()]
            return verb[1], " | ".join(without_row_number)
    return "", line


def _asked(verb: str, text: str, *, has_own_verb: bool = True) -> Iterator[Fields]:
    """Read what follows a verb. A sentence that merely starts with "Read" names no file."""
    if verb.lower() == "search":
        yield {"verb": verb, "ref": text.strip("\"'` ")}
        return
    match = REF.match(shortened(text, LONGEST_LINE))
    if not match:
        return
    for ref in _refs_in(match, text, has_own_verb=has_own_verb):
        yield {"verb": verb, "ref": ref, "reason": match["reason"]}


def _refs_in(match: re.Match[str], text: str, *, has_own_verb: bool) -> list[str]:
    """Spell a match of `REF` as refs: one for each range, or else for its symbol or its file.

    A word with no dot or slash is taken for a file only if it is all of the `text` after a line's
    own verb, as in `edit Makefile`.
    """
    path = (match["quoted"] or match["path"]).rstrip(".;")
    if match["ranges"]:
        return [f"{path}:{_range(lines)}" for lines in match["ranges"].split(",")]
    if match["symbol"]:
        return [f"{path}::{match['symbol']}"]
    stands_alone = has_own_verb and path == text and path != "[]"
    if "." in path or "/" in path or stands_alone:
        return [path]
    return []


def _range(text: str) -> str:
    """Spell `L10..L20` or `[10, 20]` as `10-20`."""
    return "-".join(re.findall(r"\d+", text)[:2])


def _from_json(text: str) -> Iterator[Fields]:
    """Read every JSON value in a text. Of one that was cut short, the whole parts are read."""
    position = 0
    for _ in range(MOST_JSON_VALUES):
        start = JSON_START.search(text, position)
        if not start:
            return
        position = start.start() + 1
        with suppress(ValueError, RecursionError):
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            yield from _entries(value, "")


def _entries(value: object, verb: str) -> Iterator[Fields]:
    """Walk `{"edit": [...]}`, `[{"action": "edit", "ref": ...}]` and their like."""
    if isinstance(value, str):
        if verb:
            yield from _asked(verb, value)
        else:
            yield from _from_text(value)
    elif isinstance(value, list):
        for element in value:
            yield from _entries(element, verb)
    elif isinstance(value, dict):
        yield from _entries_of_object(value, verb)


def _entries_of_object(fields: Fields, verb: str) -> Iterator[Fields]:
    """Read an object that names a file, or else look for entries under each of its keys."""
    if _first(fields, "ref", "path", "file"):
        yield _entry(fields, verb)
        return
    for key, inner in fields.items():
        if key_as_verb := VERB.fullmatch(key):
            yield from _entries(inner, key_as_verb[1])
        elif not isinstance(inner, str):  # A string under any other key is only a remark.
            yield from _entries(inner, verb)


def _entry(entry: Fields, verb: str) -> Fields:
    """Read an object that names a file, under any of the keys that models choose."""
    ref = _first(entry, "ref", "path", "file")
    ends = f"{_first(entry, 'start', 'start_line')} {_first(entry, 'end', 'end_line')}"
    if lines := _range(_first(entry, "lines", "range") or ends):
        ref = f"{ref}:{lines}"
    elif symbol := _first(entry, "symbol"):
        ref = f"{ref}::{symbol}"
    return {
        "verb": verb or _first(entry, "verb", "action", "role", "kind", "type"),
        "ref": ref,
        "reason": _first(entry, "reason", "why"),
    }


def _first(entry: Fields, *keys: str) -> str:
    """Return, as text, the first value under these keys that is not empty, if there is one."""
    return next((str(entry[key]) for key in keys if entry.get(key)), "")
