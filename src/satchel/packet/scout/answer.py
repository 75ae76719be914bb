"""Read a model's answer. It is data: what is not understood is passed over, never obeyed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from satchel.records.text import one_line
from satchel.sources.secrets import redact

LONGEST_ANSWER = 200_000  # Characters that are read.
LONGEST_REASON = 100
THINKING = re.compile(r"<(think|thinking|reasoning)>.*?</\1>", re.DOTALL)
MARKUP = r"[\s>*_`|#+•\[\]-]*+(?:\d{1,3}[.)]\s++)?[*_`\[]*+"
VERB = re.compile(rf"{MARKUP}(edit|read|more|search)s?\b[*_`\]]*+[\s:|–—-]*+(.*)", re.IGNORECASE)
RANGE = r"L?\d{1,7}(?:\s?(?:[-–—]|\.\.)\s?L?\d{1,7})?"
# A path, then maybe its symbol or its ranges, in the ways that models write them.
REF = re.compile(
    rf"{MARKUP}(?:[\"'`](?P<quoted>[^\"'`:]{{1,300}})|(?P<path>[^\s\"'`:#*,|]{{1,300}}))[\"'`*]*+"
    rf"(?:(?:::|#(?!L\d)|:(?=[A-Za-z_](?!\d)))(?P<symbol>[\w.$:-]*[\w$])(?:\(\))?)?[\"'`*]*+"
    rf"(?:(?:[:#]\s?|,?\s++\(?(?:lines?\s++)?(?=L?\d+\s?[-–—]\s?L?\d)|,?\s++\(?lines?\s++)"
    rf"(?P<ranges>{RANGE}(?:,\s?{RANGE})*+)\)?)?[\"'`*]*+(?P<reason>.*)"
)


def _reason(value: object) -> str:
    text = str(value or "").strip(" \t:|–—-#[]()")
    return one_line(redact(text[: 10 * LONGEST_REASON]), LONGEST_REASON)


class Line(BaseModel, frozen=True):
    """One thing that the model asks for: a pick, more outlines, or a search."""

    verb: Annotated[
        Literal["edit", "read", "more", "search"],
        BeforeValidator(lambda value: str(value).lower()),
        Field(validation_alias=AliasChoices("verb", "action", "role", "kind", "type")),
    ]
    ref: Annotated[str, Field(min_length=1, max_length=400)]
    reason: Annotated[str, BeforeValidator(_reason)] = ""


def read_answer(answer: str) -> list[Line]:
    """Return the lines of an answer in plain form or in JSON, whatever stands around them."""
    text = THINKING.sub("", answer[:LONGEST_ANSWER])
    found = []
    for fields in list(_from_json(text)) or _from_plain(text):
        with suppress(ValidationError):
            found.append(Line.model_validate(fields))
    return list(dict.fromkeys(found))


def _from_plain(text: str) -> Iterator[dict[str, object]]:
    """Read `edit REF reason` lines, and lists of refs under a heading such as `Edit:`."""
    heading = ""
    for line in text.splitlines():
        found = VERB.match(line[:2000])
        if found and not found[2].strip("*_`: "):
            heading = found[1]
        elif found and found[1].lower() == "search":
            yield {"verb": "search", "ref": found[2].strip("\"'` ")}
        elif found or heading:
            yield from _picks(found[1] if found else heading, found[2] if found else line[:2000])


def _picks(verb: str, text: str) -> Iterator[dict[str, object]]:
    """Read a ref and its reason. A sentence that merely starts with "Read" names no file."""
    found = REF.match(text)
    path = (found["quoted"] or found["path"]).rstrip(".;") if found else ""
    if not found or not (found["ranges"] or found["symbol"] or "." in path or "/" in path):
        return
    refs = [f"{path}::{found['symbol']}" if found["symbol"] else path]
    if found["ranges"]:
        numbers = (re.findall(r"\d+", each) for each in found["ranges"].split(","))
        refs = [f"{path}:{each[0]}-{each[-1]}" for each in numbers]
    for ref in refs:
        yield {"verb": verb, "ref": ref, "reason": found["reason"]}


def _from_json(text: str) -> Iterator[dict[str, object]]:
    start = re.search(r'\[\s*\{|\{\s*"', text)
    if start:
        with suppress(ValueError, RecursionError):
            yield from _entries(json.JSONDecoder().raw_decode(text, start.start())[0], "")


def _entries(value: object, verb: str) -> Iterator[dict[str, object]]:
    """Walk `{"edit": [...]}`, `[{"action": "edit", "ref": ...}]` and their like."""
    if isinstance(value, str):
        yield from _picks(verb, value) if verb else _from_plain(value)
    elif isinstance(value, list):
        for each in value:
            yield from _entries(each, verb)
    elif isinstance(value, dict):
        path = value.get("ref") or value.get("path") or value.get("file")
        if path:
            lines = "-".join(re.findall(r"\d+", str(value.get("lines", "")))[:2])
            known = {"verb": verb} if verb else {}
            yield value | known | {"ref": f"{path}:{lines}" if lines else path}
        for key, inner in () if path else value.items():
            yield from _entries(inner, key if VERB.match(key) else verb)
