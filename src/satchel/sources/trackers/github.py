"""GitHub issues, as `gh issue list --json` and `gh issue view --json` print them."""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from satchel.records import limits
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Problem, Status, Task
from satchel.sources.markdown import prose
from satchel.sources.trackers import check_count
from satchel.sources.trackers.fields import comment_parts, status_of, unwrapped, with_blocked
from satchel.sources.trackers.objects import Record, documents, line_of, listed, text_of
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts

HOW_TO_CLOSE = "Run `gh issue close {id}`."
WAITS = lazy_pattern(r"\b(?:depends on|blocked by)\b[*_: ]*((?:#\d+\b(?:[,& ]|and)*)*)", re.I)
BULLET = lazy_pattern(r"\s*[-*+] +(?:\[.\] +)?(#\d+)\b")


def read_export(text: str, path: str) -> Batch | None:
    if not re.match(r"\s*[\[{]", text):
        return None
    check_count(_most_issues(text), path)
    records = []
    for value in documents(text, path, "number"):
        records += listed(value.get("issues", value) if isinstance(value, dict) else value)
    issues = [each for each in records if isinstance(each, dict) and _number(each)]
    if records and not issues:
        return None
    problems, line = [], 1
    for place, record in enumerate(records, 1):
        line = line_of(record, line)
        if not isinstance(record, dict) or not _number(record):
            problems.append(Problem(f"{path}:{line}", f"not read: issue {place} has no `number`"))
    blocks = [
        (f"#{_number(each)}", blocked[1:])
        for each in issues
        for blocked in _numbers(each.get("blocking"))
    ]
    return Batch(with_blocked([_task(each, path) for each in issues], blocks), tuple(problems))


class _Skipped(msgspec.Struct, gc=False):
    """A JSON object, of which nothing is kept."""


def _most_issues(text: str) -> int:
    """Count without parsing. Milestones, parents and blockers have a `number` too."""
    if (numbers := text.count('"number"')) > limits.TASKS:
        with suppress(ValueError, RecursionError):  # It is not the one list that `gh` prints.
            return len(msgspec.json.decode(text, type=list[_Skipped]))
    return numbers


def _task(record: Record, path: str) -> Task:
    id, body = _number(record), text_of(record, "body")
    status: Status = status_of(text_of(record, "state")) or "todo"
    if (
        status == "done"
        and status_of(text_of(record, "stateReason", "state_reason")) == "cancelled"
    ):
        status = "cancelled"
    parts = split_parts(body, BINDING)
    # Where `comments` is not a list, it is their number.
    comments = found if isinstance(found := record.get("comments"), list) else []
    return Task(
        id=id,
        title=unwrapped(text_of(record, "title")) or f"#{id}",
        status=status,
        tracker="github",
        path=path,
        line=line_of(record),
        parts=parts + comment_parts([text_of(each, "body") for each in comments], status),
        criteria=criteria_of(parts),
        parent=next(iter(_numbers(record.get("parent"))), None),
        depends_on=tuple(dict.fromkeys([*_numbers(record.get("blockedBy")), *_waits(body)])),
        labels=tuple(text_of(label, "name") for label in listed(record.get("labels"))),
        kind=text_of(record.get("issueType") or record.get("type"), "name").lower(),
        aliases=tuple(filter(None, (f"#{id}", text_of(record, "html_url", "url")))),
    )


def _number(issue: object) -> str:
    number = text_of(issue, "number").removeprefix("#").removesuffix(".0")
    return number if number.isdecimal() else ""


def _numbers(value: object) -> list[str]:
    """Read other issues, given as one, as a list or as `{nodes: [...]}`."""
    nodes = listed(value.get("nodes", value) if isinstance(value, dict) else value)
    return [f"#{number}" for node in nodes if (number := _number(node))]


def _waits(body: str) -> Iterator[str]:
    """Find the issues after "Depends on" or "Blocked by", on that line or in a list below it."""
    in_list = False
    for _, line in prose(body.split("\n")):
        if in_list and (bullet := BULLET.match(line)):
            yield bullet[1]
        elif line.strip():
            in_list = False
            for found in WAITS.finditer(line):
                yield from re.findall(r"#\d+", found[1])
                in_list = not found[1] and found.end() >= len(line.rstrip())
