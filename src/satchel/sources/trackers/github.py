"""Reads GitHub issues from JSON, as `gh issue list`, `gh issue view` or the REST API gives it.

An issue's blockers come from its `blockedBy` field, from other issues' `blocking`, and from phrases
such as "Depends on #12" in its body. Its priority, and whether it is parked, are read from its
labels.
"""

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
    records = _records(text, path)
    issues = [record for record in records if isinstance(record, dict) and _number(record)]
    if records and not issues:
        return None
    by_number = {_number(issue): issue for issue in issues}
    tasks, blocks = [], []
    for issue in issues:
        tasks.append(_task(issue, path, by_number))
        for node in _nodes(issue.get("blocking")):
            blocked_id = _linked_name(node, issue, by_number).removeprefix("#")
            blocks.append((f"#{_number(issue)}", blocked_id))
    return Batch(with_blocked(tasks, blocks), tuple(_unnumbered(records, path)))


def _records(text: str, path: str) -> list[object]:
    """List the entries of each JSON document: a list, one issue, or an object with `issues`."""
    records: list[object] = []
    for value in documents(text, path, "number"):
        if isinstance(value, dict):
            value = value.get("issues", value)
        records += listed(value)
    return records


def _unnumbered(records: Sequence[object], path: str) -> Iterator[Problem]:
    line = 1
    for place, record in enumerate(records, 1):
        line = line_of(record, line)
        if not isinstance(record, dict) or not _number(record):
            yield not_read(f"{path}:{line}", f"issue {place} has no `number`")


class _Skipped(msgspec.Struct, gc=False):
    """A JSON object, of which nothing is kept."""


def _most_issues(text: str) -> int:
    """Return an upper bound on the number of issues, without building them.

    Counting the `number` keys overestimates, since milestones, parents and blockers have one too.
    So if that count is over the limit, the list's entries are counted exactly.
    """
    numbers = text.count('"number"')
    if numbers > limits.TASKS:
        with suppress(ValueError, RecursionError):  # It is not the one list that `gh` prints.
            return len(msgspec.json.decode(text, type=list[_Skipped]))
    return numbers


def _task(record: JsonRecord, path: str, issues: Mapping[str, JsonRecord]) -> Task:
    id, status = _number(record), _status(record)
    parts = split_parts(text_of(record, "body"), BINDING)
    labels = tuple(text_of(label, "name") for label in listed(record.get("labels")))
    depends_on, closed = _blockers(record, issues)
    parents = [_linked_name(node, record, issues) for node in _nodes(record.get("parent"))]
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
        close_arguments=(_name_for_closing(id, url),),
    )


def _name_for_closing(number: str, url: str) -> str:
    """Return what `gh issue close` is given: the issue's web address, or else its number.

    The export may be of another repository than the project's, so the address is safer.
    """
    is_web_url = ISSUE_URL.fullmatch(url) and "/repos/" not in url
    return url if is_web_url else number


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
        name = _linked_name(node, record, issues)
        names.append(name)
        if name[1:] not in issues and status_of(text_of(node, "state")) in FINISHED:
            closed.append(name)
    for cited in _blockers_in_text(text_of(record, "body")):
        name = re.sub(r"(?i)^GH-(?=\d+$)", "#", cited)
        names.append(_linked_name({"url": _url(name, record)}, record, {}) or name)
    names += _unlisted_blockers(record)
    return tuple(filter(None, dict.fromkeys(names))), tuple(dict.fromkeys(closed))


def _number(issue: object) -> str:
    number = text_of(issue, "number").removeprefix("#").removesuffix(".0")
    return number if number.isdecimal() else ""


def _nodes(value: object) -> list[object]:
    """List other issues, given as one, as a list or as `{nodes: [...]}`."""
    if isinstance(value, dict) and ("nodes" in value or "totalCount" in value):
        value = value.get("nodes")
    return list(filter(None, listed(value)))


def _linked_name(node: object, source: JsonRecord, issues: Mapping[str, JsonRecord]) -> str:
    """Name an issue that `source` links: `#12` in its own repository, and by its URL elsewhere."""
    url = _issue_url(node)
    if not url:
        if number := _number(node):
            return f"#{number}"
        return unwrapped(text_of(node, "title", "id"))
    _, repository, number = url.groups()
    if source_url := _issue_url(source):
        is_local = source_url[2].lower() == repository.lower()
    else:
        # The export does not say which repository it is from.
        is_local = _looks_the_same(node, issues.get(number, {}))
    return f"#{number}" if is_local else url[0]


def _issue_url(issue: object) -> re.Match[str] | None:
    """Parse an issue's URL into its host, its repository and its number."""
    return ISSUE_URL.match(text_of(issue, "html_url", "url"))


def _looks_the_same(node: object, issue: JsonRecord) -> bool:
    """Tell whether a link and an issue share some identifying fields, and agree on them all."""
    shared = [key for key in ("id", "title", "state") if issue.get(key) and text_of(node, key)]
    return bool(shared) and all(text_of(issue, key) == text_of(node, key) for key in shared)


def _url(cited: str, source: JsonRecord) -> str:
    """Spell out `owner/name#12`, on the host of the issue that cites it."""
    if cited.startswith(("#", "https://")):
        return cited
    source_url = _issue_url(source)
    host = source_url[1] if source_url else "https://github.com"
    return f"{host}/{cited.replace('#', '/issues/')}"


def _unlisted_blockers(record: JsonRecord) -> list[str]:
    """Describe the blockers that GitHub counts but the export does not list.

    The description takes the place of an id. It matches no task, so the issue is not ready.
    """
    blocked_by = record.get("blockedBy")
    total = text_of(blocked_by, "totalCount")[:9]
    missing = int(total) - len(_nodes(blocked_by)) if total.isdecimal() else 0
    if missing > 0:
        return [f"{counted(missing, 'issue')} that the export does not list"]
    if text_of(record.get("issue_dependencies_summary"), "blocked_by") not in ("", "0"):
        return ["an open issue that the export does not list"]
    return []


def _labelled(labels: Sequence[str], *scopes: str) -> str:
    """Return the value of a label such as `priority: high` or `kind/bug`."""
    for label in labels:
        scoped = SCOPED_LABEL.fullmatch(label)
        if scoped and scoped[1].lower() in scopes:
            return scoped[2]
    return ""


def _priority(labels: Sequence[str]) -> Priority | None:
    """Read labels such as `P1` and `priority: high`, since GitHub has no field for priority."""
    for label in labels:
        if match := re.fullmatch(r"(?i)(p[0-4])\b.*|(\w+)[ -]priority", label):
            return priority_of(match[1] or match[2])
    return priority_of(_labelled(labels, "priority", "prio"))


def _parked(labels: Sequence[str]) -> tuple[Parked, ...]:
    """Read labels such as `blocked` and `status: on hold`, since GitHub has no such status."""
    for label in labels:
        word = _labelled([label], "status") or label
        if word.lower().replace("-", " ") in ("blocked", "on hold", "deferred"):
            return parked_by(word)
    return ()


def _blockers_in_text(body: str) -> Iterator[str]:
    """Find the issues after "Depends on" or "Blocked by", on that line or in a list below it."""
    in_list = False
    for _, written in prose(body.split("\n")):
        line = STRUCK_OUT.sub("", written)
        if in_list and (bullet := BULLET.match(line)):
            yield bullet[1]
        elif line.strip(" -*+"):
            in_list = False
            for phrase in WAITS.finditer(line):
                yield from re.findall(CITED, phrase[1])
                in_list = not phrase[1] and phrase.end() >= len(line.rstrip())
