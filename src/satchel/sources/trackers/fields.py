"""A card's fields: its status and priority, its links, and those that no format maps."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import (
    FINISHED,
    MEDIUM,
    Link,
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
        return Priority(f"P{word}" if word.isdecimal() else word, RANKS.get(letters(word), rank))
    return Priority(word, RANKS.get(letters(word), MEDIUM))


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
    """Turn comments into history. On a finished task, the last one is taken as its outcome."""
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
    return not_read(f"{error.path}:{error.line}", error.cause, whole_file=True)
