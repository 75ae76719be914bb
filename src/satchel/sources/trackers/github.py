"""GitHub issues, as `gh issue list --json` and `gh issue view --json` print them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec

from satchel.records import limits
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import FINISHED, Batch, Parked, Priority, Problem, Status, Task, not_read
from satchel.records.text import counted
from satchel.sources.markdown import prose
from satchel.sources.trackers import check_count
from satchel.sources.trackers.fields import (
    comment_parts,
    parked_by,
    priority_of,
    status_of,
    unwrapped,
    with_blocked,
)
from satchel.sources.trackers.objects import JsonRecord, documents, line_of, listed, text_of
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts

# An issue in prose: `#12`, `GH-12`, `owner/name#12` or its URL.
CITED = (
    r"https://[\w.-]+/[\w.-]+/[\w.-]+/(?:issues|pull)/\d+"
    r"|(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d+\b|(?i:GH)-\d+\b"
)
CITED_LIST = rf"(?:\[?(?:{CITED})(?:\]?\([^()]*\)|[,& ]|and)*)*"
# "Dependencies" and "Requires" are common words, so they count only at the start of a line.
OPENING = r"\b(?:depends (?:up)?on|blocked (?:by|on))|^[#*_ -]*(?:dependencies|blockers|requires)"
WAITS = lazy_pattern(rf"(?i)(?<!no longer )(?:{OPENING})\b[*_: ]*({CITED_LIST})")
STRUCK_OUT = lazy_pattern(r"~~[^~]+~~")
BULLET = lazy_pattern(rf"\s*[-*+] +(?:\[.\] +)?[\[*]*({CITED})")
ISSUE_URL = lazy_pattern(r"(https?://[^/]+)/(?:repos/)?([^/]+/[^/]+)/(?:issues|pull)/(\d+)")
SCOPED_LABEL = lazy_pattern(r"(?i)(status|priority|prio|type|kind) ?[:/-]+ ?(.+)")


def read_export(text: str, path: str) -> Batch | None:
    """Read issues as `gh` or GitHub's API gives them. None if the text is no such export."""
    if not re.match(r"\s*[\[{]", text):
        return None
    check_count(_most_issues(text), path)
    records = []
    for value in documents(text, path, "number"):
        records += listed(value.get("issues", value) if isinstance(value, dict) else value)
    issues = [each for each in records if isinstance(each, dict) and _number(each)]
    if records and not issues:
        return None
    by_number = {_number(each): each for each in issues}
    tasks, blocks = [], []
    for issue in issues:
        tasks.append(_task(issue, path, by_number))
        for node in _nodes(issue.get("blocking")):
            blocks.append((f"#{_number(issue)}", _name(node, issue, by_number).removeprefix("#")))
    return Batch(with_blocked(tasks, blocks), tuple(_unnumbered(records, path)))


def _unnumbered(records: Sequence[object], path: str) -> Iterator[Problem]:
    line = 1
    for place, record in enumerate(records, 1):
        line = line_of(record, line)
        if not isinstance(record, dict) or not _number(record):
            yield not_read(f"{path}:{line}", f"issue {place} has no `number`")


class _Skipped(msgspec.Struct, gc=False):
    """A JSON object, of which nothing is kept."""


def _most_issues(text: str) -> int:
    """Count without parsing. Milestones, parents and blockers have a `number` too."""
    if (numbers := text.count('"number"')) > limits.TASKS:
        with suppress(ValueError, RecursionError):  # It is not the one list that `gh` prints.
            return len(msgspec.json.decode(text, type=list[_Skipped]))
    return numbers


def _task(record: JsonRecord, path: str, issues: Mapping[str, JsonRecord]) -> Task:
    id, status = _number(record), _status(record)
    parts = split_parts(text_of(record, "body"), BINDING)
    labels = tuple(text_of(label, "name") for label in listed(record.get("labels")))
    depends_on, closed = _blockers(record, issues)
    parents = [_name(node, record, issues) for node in _nodes(record.get("parent"))]
    kind = text_of(record.get("issueType") or record.get("type"), "name")
    url = text_of(record, "html_url", "url")
    return Task(
        id=id,
        title=unwrapped(text_of(record, "title")) or f"#{id}",
        status=status,
        tracker="github",
        path=path,
        line=line_of(record),
        parts=parts + comment_parts(_comments(record), status),
        criteria=criteria_of(parts),
        parent=parents[0] if parents else None,
        depends_on=depends_on,
        # What a closed issue waited for holds nothing back, and is often not in the export.
        satisfied=depends_on if status in FINISHED else closed,
        labels=labels,
        kind=(kind or _labelled(labels, "type", "kind")).lower(),
        priority=_priority(labels),
        parked=(Parked("a pull request"),) if "/pull/" in url else _parked(labels),
        aliases=tuple(filter(None, (f"#{id}", url))),
        # The export may be of another repository than the one that the project is in.
        close_arguments=(url if ISSUE_URL.fullmatch(url) and "/repos/" not in url else id,),
    )


def _status(record: JsonRecord) -> Status:
    status = status_of(text_of(record, "state")) or "todo"
    reason = status_of(text_of(record, "stateReason", "state_reason"))
    return "cancelled" if status == "done" and reason == "cancelled" else status


def _comments(record: JsonRecord) -> list[str]:
    comments = record.get("comments")
    if not isinstance(comments, list):  # It is only their number.
        return []
    return [text_of(comment, "body") for comment in comments]


def _blockers(
    record: JsonRecord, issues: Mapping[str, JsonRecord]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return all the issues that one waits for, and those of them that are known to be closed.

    The second list holds only issues that the export lacks. The others have their own status.
    """
    names, closed = [], []
    for node in _nodes(record.get("blockedBy")):
        name = _name(node, record, issues)
        names.append(name)
        if name[1:] not in issues and status_of(text_of(node, "state")) in FINISHED:
            closed.append(name)
    for cited in _waits(text_of(record, "body")):
        name = re.sub(r"(?i)^GH-(?=\d+$)", "#", cited)
        names.append(_name({"url": _url(name, record)}, record, {}) or name)
    names += _unlisted(record)
    return tuple(filter(None, dict.fromkeys(names))), tuple(dict.fromkeys(closed))


def _number(issue: object) -> str:
    number = text_of(issue, "number").removeprefix("#").removesuffix(".0")
    return number if number.isdecimal() else ""


def _nodes(value: object) -> list[object]:
    """List other issues, given as one, as a list or as `{nodes: [...]}`."""
    if isinstance(value, dict) and ("nodes" in value or "totalCount" in value):
        value = value.get("nodes")
    return list(filter(None, listed(value)))


def _name(node: object, source: JsonRecord, issues: Mapping[str, JsonRecord]) -> str:
    """Name an issue that `source` links: `#12` in its own repository, and by its URL elsewhere."""
    url = ISSUE_URL.match(text_of(node, "html_url", "url"))
    if not url:
        return f"#{_number(node)}" if _number(node) else unwrapped(text_of(node, "title", "id"))
    if home := ISSUE_URL.match(text_of(source, "html_url", "url")):
        is_local = home[2].lower() == url[2].lower()
    else:
        # The export does not say where it is from. An issue of that number must look the same.
        twin = issues.get(url[3], {})
        shared = [key for key in ("id", "title", "state") if twin.get(key) and text_of(node, key)]
        is_local = bool(shared) and all(text_of(twin, key) == text_of(node, key) for key in shared)
    return f"#{url[3]}" if is_local else url[0]


def _url(cited: str, source: JsonRecord) -> str:
    """Spell out `owner/name#12`, on the host of the issue that cites it."""
    if cited.startswith(("#", "https://")):
        return cited
    home = ISSUE_URL.match(text_of(source, "html_url", "url"))
    return f"{home[1] if home else 'https://github.com'}/{cited.replace('#', '/issues/')}"


def _unlisted(record: JsonRecord) -> list[str]:
    """Stand in for the blockers that GitHub counts but the export does not list."""
    blocked_by = record.get("blockedBy")
    total = text_of(blocked_by, "totalCount")[:9]
    if total.isdecimal() and (missing := int(total) - len(_nodes(blocked_by))) > 0:
        return [f"{counted(missing, 'issue')} that the export does not list"]
    if text_of(record.get("issue_dependencies_summary"), "blocked_by") not in ("", "0"):
        return ["an open issue that the export does not list"]
    return []


def _labelled(labels: Sequence[str], *scopes: str) -> str:
    """Return the value of a label such as `priority: high` or `kind/bug`."""
    scoped = filter(None, map(SCOPED_LABEL.fullmatch, labels))
    return next((found[2] for found in scoped if found[1].lower() in scopes), "")


def _priority(labels: Sequence[str]) -> Priority | None:
    """Read labels such as `P1` and `priority: high`, since GitHub has no field for priority."""
    for label in labels:
        if found := re.fullmatch(r"(?i)(p[0-4])\b.*|(\w+)[ -]priority", label):
            return priority_of(found[1] or found[2])
    return priority_of(_labelled(labels, "priority", "prio"))


def _parked(labels: Sequence[str]) -> tuple[Parked, ...]:
    """Read labels such as `blocked` and `status: on hold`, since GitHub has no such status."""
    for label in labels:
        word = _labelled([label], "status") or label
        if word.lower().replace("-", " ") in ("blocked", "on hold", "deferred"):
            return parked_by(word)
    return ()


def _waits(body: str) -> Iterator[str]:
    """Find the issues after "Depends on" or "Blocked by", on that line or in a list below it."""
    in_list = False
    for _, written in prose(body.split("\n")):
        line = STRUCK_OUT.sub("", written)
        if in_list and (bullet := BULLET.match(line)):
            yield bullet[1]
        elif line.strip(" -*+"):
            in_list = False
            for found in WAITS.finditer(line):
                yield from re.findall(CITED, found[1])
                in_list = not found[1] and found.end() >= len(line.rstrip())
