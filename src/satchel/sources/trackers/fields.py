"""A card's fields: its status, its links, and those that no format maps."""

import re
from collections.abc import Collection, Iterable, Mapping

from satchel.records.tasks import Link, Part, Problem, Status
from satchel.sources.markdown import Front
from satchel.sources.trackers.parts import part

STATUS_WORDS: dict[Status, str] = {
    "todo": "todo open new pending ready backlog triage blocked deferred draft",
    "doing": "doing inprogress review inreview started wip hooked",
    "done": "done closed completed complete resolved finished fixed",
    "cancelled": "cancelled canceled wontfix wontdo duplicate notplanned rejected",
}
STATUSES = {word: status for status, words in STATUS_WORDS.items() for word in words.split()}
# Who and when: of use to a tracker's board, and of none to whoever does the work.
BOOKKEEPING = re.compile(
    r"(created|updated|closed|completed|started|modified|due|deleted|compacted|defer)"
    r"(_?(at|by|date|until|at_commit|by_session))?"
    r"|assignees?|reporter|owner|author|priority|ordinal|milestone|date|estimate(d_minutes)?"
)
URL = re.compile(r"[a-zA-Z][\w+.-]{0,20}://")
MARKDOWN = re.compile(r"\.(md|mdx|markdown)($|[#:])", re.IGNORECASE)


def status_of(written: str) -> Status | None:
    """Read a status however it is spelled (`In Progress`, `won't fix`); None if it is unknown."""
    return STATUSES.get("".join(filter(str.isalpha, written[:100].casefold())))


def as_text(value: object) -> str:
    """Write any JSON or YAML value as plain text."""
    if isinstance(value, dict):
        pairs = ((key, as_text(each)) for key, each in value.items())
        return ", ".join(f"{key}: {text}" for key, text in pairs if text)
    if isinstance(value, list):
        return "\n".join(f"- {text}" for text in map(as_text, value) if text)
    return "" if value is None or value is False else str(value).strip()


def other_fields(fields: Mapping[str, object], mapped: Collection[str]) -> tuple[Part, ...]:
    """Keep the fields that a format does not map, bookkeeping aside."""
    return tuple(
        made
        for key, value in fields.items()
        if key not in mapped and not BOOKKEEPING.fullmatch(key.lower())
        for made in part("field", key, as_text(value))
    )


def is_path(written: str) -> bool:
    """Tell a path from a URL or a remark, in a field that may hold any of them."""
    if URL.match(written):
        return False
    return bool(MARKDOWN.search(written)) or (" " not in written and bool({*"./"} & {*written}))


def links_to(paths: Iterable[str]) -> tuple[Link, ...]:
    """Link Markdown as notes, and all else as files."""
    return tuple(Link("note" if MARKDOWN.search(path) else "file", path) for path in paths)


def front_problems(
    path: str, text: str, front: Front, tolerated: Collection[str] = ()
) -> list[Problem]:
    """Name what is wrong in a card's front matter, but for the keys that its own tool forgives."""
    if not front.fields and re.match(r"\s*---[ \t]*\n\w+:", text):
        return [Problem(f"{path}:1", "the front matter has no closing `---`")]
    return [
        Problem(f"{path}:{line}", f"`{key[:40]}` is not valid YAML: {cause}")
        for key, (line, cause) in front.faults.items()
        if key not in tolerated
    ]
