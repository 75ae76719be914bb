"""Interprets the fields that all trackers have: status, priority, links and comments.

Trackers and teams use their own words for these, in many languages, and the tables below map them
to satchel's. A field that no reader knows is kept as text, by `other_fields`.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import (
    FINISHED,
    MEDIUM,
    Link,
    LinkRole,
    Parked,
    Part,
    Priority,
    Problem,
    Status,
    Task,
    not_read,
)
from satchel.sources.secrets import shortened
from satchel.sources.trackers.parts import part

# Statuses that hold a task back. They count as todo, and are never ready.
PARKED_WORDS = (
    "blocked deferred draft pinned onhold hold paused parked postponed suspended snoozed icebox"
    " someday later waiting impeded bloqueado bloqueada bloqué blockiert zurückgestellt"
    " отложено заблокировано 保留 보류 阻塞 已阻塞 暂停 搁置"
)
PARKED = frozenset(PARKED_WORDS.split())
STATUS_WORDS: dict[Status, str] = {
    "todo": f"todo open new pending ready backlog triage reopened {PARKED_WORDS}",
    "doing": "doing inprogress review inreview started wip hooked"
    " encurso inarbeit encours emandamento вработе 进行中 進行中 진행중",
    "done": "done closed completed complete resolved finished fixed merged"
    " listo finalizada fertig erledigt terminé terminée concluído itensconcluídos"
    " готово выполнено 完成 已完成 完了 완료",
    "cancelled": "cancelled canceled wontfix wontdo duplicate notplanned rejected"
    " declined cannotreproduce",
}
STATUSES = {word: status for status, words in STATUS_WORDS.items() for word in words.split()}
PRIORITY_WORDS = (  # By rank.
    "critical urgent highest blocker crítica höchste",
    "high major alta hoch haute élevée высокий 高 높음",
    "medium normal media média mittel moyenne средний 中 보통",
    "low minor baja baixa niedrig basse faible низкий 低 낮음",
    "lowest trivial backlog niedrigste",
)
RANKS = {word: rank for rank, words in enumerate(PRIORITY_WORDS) for word in words.split()}
NUMBERED_PRIORITY = lazy_pattern(r"[pP]?([0-9])(?!\w)")
# Who and when: of use to a tracker's board, and of none to whoever does the work.
BOOKKEEPING = lazy_pattern(
    r"(created|updated|closed|completed|started|modified|due|deleted|compacted|defer)"
    r"(_?(at|by|date|until|at_commit|by_session))?"
    r"|assignees?|reporter|owner|author|priority|ordinal|milestone|date|estimate(d_minutes)?"
)
LINE = "satchel:line"  # The key under which a JSON record is given its line.
# A URL, `gh:12` or `owner/repo#12`.
ELSEWHERE = lazy_pattern(r"^[\w+-]{2,20}:(?![:\d])|/[\w.-]{1,100}#\d+$")
LINE_ANCHOR = lazy_pattern(r"#L\d+(-L?\d+)?$")
MARKDOWN = lazy_pattern(r"\.(md|mdx|markdown)($|[#:])", re.IGNORECASE)


def status_of(written: str) -> Status | None:
    """Read a status however it is spelled (`In Progress`, `won't fix`); None if it is unknown."""
    return STATUSES.get(letters(written))


def letters(written: str) -> str:
    """Reduce a status or a priority to its letters, in lower case."""
    return "".join(filter(str.isalpha, written[:100].casefold()))


def parked_by(status: str) -> tuple[Parked, ...]:
    """Return the hold that a status such as `On Hold` or `Blocked by vendor` puts on a task."""
    first_word = letters(status.strip().partition(" ")[0])
    if PARKED.isdisjoint((letters(status), first_word)):
        return ()
    return (Parked(shortened(unwrapped(status), 60).lower()),)


def parked_unless_known(status: str) -> tuple[Parked, ...]:
    """Like `parked_by`, for a tracker in which a custom status is never ready."""
    if status and not status_of(status):
        return (Parked(shortened(unwrapped(status), 60).lower()),)
    return parked_by(status)


def priority_of(written: str) -> Priority | None:
    """Read a priority such as `High`, `P1` or `1`. A word that is not known ranks as medium."""
    word = shortened(unwrapped(written), 60)
    if not word or letters(word) in ("none", "nopriority"):
        return None
    if numbered := NUMBERED_PRIORITY.match(word):
        rank = min(int(numbered[1]), len(PRIORITY_WORDS) - 1)
        label = f"P{word}" if word.isdecimal() else word
        return Priority(label, RANKS.get(letters(word), rank))
    return Priority(word, RANKS.get(letters(word), MEDIUM))


def is_deleted(status: str) -> bool:
    return status.lower().startswith("tombstone")


def as_text(value: object) -> str:
    """Write any JSON or YAML value as plain text."""
    if isinstance(value, dict):
        pairs = ((key, as_text(item)) for key, item in value.items() if key != LINE)
        return ", ".join(f"{key}: {text}" for key, text in pairs if text)
    if isinstance(value, list):
        return "\n".join(f"- {text}" for text in map(as_text, value) if text)
    if value is None or value is False:
        return ""
    text = str(value).replace("\r\n", "\n").strip()
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def unwrapped(text: str) -> str:
    """Put text on one line, with single spaces."""
    return " ".join(text.split())


def other_fields(fields: Mapping[str, object], mapped: Collection[str]) -> tuple[Part, ...]:
    """Return a part for each field that is neither `mapped` by its reader nor bookkeeping."""
    parts: list[Part] = []
    for key, value in fields.items():
        if key != LINE and key not in mapped and not BOOKKEEPING.fullmatch(key.lower()):
            parts += part("field", as_text(key), as_text(value))
    return tuple(parts)


def is_path(written: str) -> bool:
    """Tell a path from a URL or a remark, in a field that may hold any of them."""
    if ELSEWHERE.search(written):
        return False
    if MARKDOWN.search(written):
        return True
    return " " not in written and ("." in written or "/" in written)


def links_to(paths: Iterable[str]) -> tuple[Link, ...]:
    """Link Markdown as notes, and all else as files."""
    links = []
    for path in paths:
        ref = LINE_ANCHOR.sub("", path)
        role: LinkRole = "note" if MARKDOWN.search(ref) else "file"
        links.append(Link(role, ref))
    return tuple(links)


def comment_parts(comments: Sequence[str], status: Status) -> tuple[Part, ...]:
    """Turn comments into history. On a finished task, the last one is taken as its outcome."""
    parts: list[Part] = []
    for comment in comments:
        parts += part("history", "Comment", comment)
    if parts and status in FINISHED:
        parts[-1] = replace(parts[-1], role="outcome", heading="Last comment")
    return tuple(parts)


def with_blocked(tasks: Iterable[Task], blocks: Iterable[tuple[str, str]]) -> tuple[Task, ...]:
    """Add the edges that are stated from the blocker's side, as (blocker, blocked)."""
    blockers: dict[str, list[str]] = {}
    for blocker, blocked in blocks:
        blockers.setdefault(blocked, []).append(blocker)
    updated = []
    for task in tasks:
        if task.id in blockers:
            depends_on = dict.fromkeys([*task.depends_on, *blockers[task.id]])
            task = replace(task, depends_on=tuple(depends_on))
        updated.append(task)
    return tuple(updated)


def problem_of(error: Unreadable) -> Problem:
    """Turn the failure to read a file into a problem that can be reported with the tasks."""
    return not_read(f"{error.path}:{error.line}", error.cause, whole_file=True)
