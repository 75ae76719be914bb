"""A card's fields: its status, its links, and those that no format maps."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import FINISHED, Link, Part, Problem, Status, Task
from satchel.sources.trackers.parts import part

STATUS_WORDS: dict[Status, str] = {
    "todo": "todo open new pending ready backlog triage blocked deferred draft",
    "doing": "doing inprogress review inreview started wip hooked"
    " encurso inarbeit encours emandamento",
    "done": "done closed completed complete resolved finished fixed"
    " listo finalizada fertig erledigt terminé terminée concluído itensconcluídos",
    "cancelled": "cancelled canceled wontfix wontdo duplicate notplanned rejected"
    " declined cannotreproduce",
}
STATUSES = {word: status for status, words in STATUS_WORDS.items() for word in words.split()}
# Who and when: of use to a tracker's board, and of none to whoever does the work.
BOOKKEEPING = lazy_pattern(
    r"(created|updated|closed|completed|started|modified|due|deleted|compacted|defer)"
    r"(_?(at|by|date|until|at_commit|by_session))?"
    r"|assignees?|reporter|owner|author|priority|ordinal|milestone|date|estimate(d_minutes)?"
)
LINE = "satchel:line"  # The key under which a JSON record is given its line.
ELSEWHERE = lazy_pattern(
    r"^[\w+-]{2,20}:(?![:\d])|/[\w.-]{1,100}#\d+$"
)  # A URL, `gh:12`, `a/b#12`.
LINE_ANCHOR = lazy_pattern(r"#L\d+(-L?\d+)?$")
MARKDOWN = lazy_pattern(r"\.(md|mdx|markdown)($|[#:])", re.IGNORECASE)


def status_of(written: str) -> Status | None:
    """Read a status however it is spelled (`In Progress`, `won't fix`); None if it is unknown."""
    return STATUSES.get("".join(filter(str.isalpha, written[:100].casefold())))


def is_deleted(status: str) -> bool:
    return status.lower().startswith("tombstone")


def as_text(value: object) -> str:
    """Write any JSON or YAML value as plain text."""
    if isinstance(value, dict):
        pairs = ((key, as_text(each)) for key, each in value.items() if key != LINE)
        return ", ".join(f"{key}: {text}" for key, text in pairs if text)
    if isinstance(value, list):
        return "\n".join(f"- {text}" for text in map(as_text, value) if text)
    text = "" if value is None or value is False else str(value).replace("\r\n", "\n").strip()
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def other_fields(fields: Mapping[str, object], mapped: Collection[str]) -> tuple[Part, ...]:
    """Keep the fields that a format does not map, bookkeeping aside."""
    return tuple(
        made
        for key, value in fields.items()
        if key not in (*mapped, LINE) and not BOOKKEEPING.fullmatch(key.lower())
        for made in part("field", as_text(key), as_text(value))
    )


def is_path(written: str) -> bool:
    """Tell a path from a URL or a remark, in a field that may hold any of them."""
    if ELSEWHERE.search(written):
        return False
    return bool(MARKDOWN.search(written)) or (" " not in written and bool({*"./"} & {*written}))


def links_to(paths: Iterable[str]) -> tuple[Link, ...]:
    """Link Markdown as notes, and all else as files."""
    refs = (LINE_ANCHOR.sub("", path) for path in paths)
    return tuple(Link("note" if MARKDOWN.search(ref) else "file", ref) for ref in refs)


def comment_parts(comments: Sequence[str], status: Status) -> tuple[Part, ...]:
    """Comments are history, but the last word on a finished task stands for its outcome."""
    said = [each for comment in comments for each in part("history", "Comment", comment)]
    if said and status in FINISHED:
        said[-1] = replace(said[-1], role="outcome", heading="Last comment")
    return tuple(said)


def with_blocked(tasks: Iterable[Task], blocks: Iterable[tuple[str, str]]) -> tuple[Task, ...]:
    """Add the edges that are stated from the blocker's side, as (blocker, blocked)."""
    blockers: dict[str, list[str]] = {}
    for blocker, blocked in blocks:
        blockers.setdefault(blocked, []).append(blocker)
    return tuple(
        replace(task, depends_on=tuple(dict.fromkeys([*task.depends_on, *blockers[task.id]])))
        if task.id in blockers
        else task
        for task in tasks
    )


def problem_of(error: Unreadable) -> Problem:
    return Problem(f"{error.path}:{error.line}", f"not read: {error.cause}")
