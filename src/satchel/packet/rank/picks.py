"""Turn an answer's refs into picks of whole units, and find saved picks again."""

import hashlib
import posixpath
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec.structs import replace

from satchel.graph.anchors import anchor_of, find_anchor
from satchel.graph.refs import WITHIN, lines_ref
from satchel.index.kinds import is_document
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Span, Unit
from satchel.records.errors import Cause
from satchel.records.packet import Tier
from satchel.records.scouting import Pick, Purpose, Scouting
from satchel.records.tasks import Task

MOST_PICKS = 60
LONGEST = 9_000  # Characters for one ref. Of more, the likeliest units are taken.
SLIP = 2  # Lines by which a range may stray into the next unit without meaning it.
LIKELIHOOD: dict[Purpose, float] = {"edit": 0.12, "read": 0.03}


class Wanted(Protocol):
    """A line of an answer."""

    @property
    def ref(self) -> str: ...
    @property
    def reason(self) -> str: ...


class NoPickError(Exception):
    """A ref leads to nothing that may be picked. The message is the cause."""


def task_digest(task: Task) -> str:
    text = f"{task.title}\n{task.text(*task.brief_roles)}"
    # Ticking a criterion off changes nothing of what is asked for.
    plain = " ".join(text.lower().replace("[x]", "[ ]").split())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def picks_for(ranking: Ranking, purpose: Purpose, wanted: Wanted) -> list[Pick]:
    """Return a pick for each unit that a ref means. Raises NoPickError."""
    reader = ranking.reader
    within = WITHIN.fullmatch(wanted.ref)
    path = path_meant(ranking, within[1] if within else wanted.ref)
    lines = reader.lines(path)
    span = (1, len(lines))
    if within and within[3]:
        first, last = sorted((int(within[3]), int(within[4] or within[3])))
        span = (first, min(last, len(lines)))
    elif within:
        span = _span_named(reader, path, within[2] or within[5])
    units = _likeliest(ranking, path, _widened(reader, path, span))
    if not units:
        raise NoPickError("it has no such lines")
    symbols = {(each.start, each.end): each.name for each in reader.symbols(path)}
    return [
        Pick(
            purpose,
            path,
            unit.span,
            symbols.get(unit.span, ""),
            anchor_of(lines, unit.span),
            wanted.reason,
        )
        for unit in units
    ]


def path_meant(ranking: Ranking, name: str) -> str:
    """Find the file of the project that a name means, though its folders are missing or wrong."""
    tree = ranking.reader.project.tree
    name = posixpath.normpath(name.replace("\\", "/")).removeprefix(f"{tree.root.as_posix()}/")
    if name.startswith(("/", "../", "~")):
        raise NoPickError(Cause.OUTSIDE)
    paths = [name] if tree.is_file(name) else tree.ending_in(name)
    on_menu = [path for path in paths if path in ranking.table.rows]
    if not paths:
        on_menu = [
            p for p in ranking.table.rows if posixpath.basename(p) == posixpath.basename(name)
        ]
    paths = on_menu or paths
    if len(paths) != 1:
        raise NoPickError("several files have that name" if paths else "no such file")
    if cause := tree.refusal(paths[0]):
        raise NoPickError(cause)
    if not ranking.reader.is_open(paths[0]):
        raise NoPickError(Cause.HIDDEN)
    if not ranking.reader.lines(paths[0]):
        raise NoPickError("it is empty, or not text")
    return paths[0]


def scouted(reader: Reader, task: Task, saved: Scouting) -> tuple[list[Suggestion], list[str]]:
    """Return saved picks as suggestions, where their code is now; and warnings for the footer."""
    is_stale = saved.task_digest != task_digest(task)
    warnings = []
    if is_stale:
        warnings.append("Stale: the task's text has changed since its code was scouted.")
    suggestions, gone = [], []
    for place, pick in enumerate(saved.picks):
        span = _span_now(reader, pick)
        units = _widened(reader, pick.path, span) if span else []
        if not units:
            gone.append(
                f"{pick.path}::{pick.symbol}" if pick.symbol else lines_ref(pick.path, pick.span)
            )
        for unit in units:
            found = _suggestion(reader, pick, unit, saved.model or "a model", place)
            suggestions.append(replace(found, flags=("stale",)) if is_stale else found)
    if gone:
        warnings.append(f"Stale: scouted code that can no longer be found: {', '.join(gone)}.")
    return suggestions, warnings


def _suggestion(reader: Reader, pick: Pick, unit: Unit, model: str, place: int) -> Suggestion:
    reason = f"picked to {pick.purpose}"
    chain = [f"{model} picked it to {pick.purpose}, having seen only outlines"]
    if pick.reason:
        reason += f'; the model says "{pick.reason}"'
        chain.append(f"the model's reason, which satchel has not checked: {pick.reason}")
    return Suggestion(
        pick.path,
        unit,
        len(reader.text(pick.path, unit.span)),
        LIKELIHOOD[pick.purpose] / (1 + place / 20),  # A model names the surest first.
        reason,
        tuple(chain),
        "note" if is_document(pick.path) else "code",
        Tier.SCOUTED,
    )


def _span_now(reader: Reader, pick: Pick) -> Span | None:
    same_name = [each for each in reader.symbols(pick.path) if each.name == pick.symbol]
    if len(same_name) == 1:
        return same_name[0].start, same_name[0].end
    return find_anchor(reader.lines(pick.path), pick.anchor, pick.span[0])


def _span_named(reader: Reader, path: str, name: str) -> Span:
    """Return the lines of a symbol or section. A wrong or missing class before it is let pass."""
    name = name.replace("::", ".").casefold()
    named = [(each.name, each.start, each.end) for each in reader.symbols(path)]
    named += [(each.name, each.start, each.end) for each in reader.units(path)]
    for tail in (name, name.rpartition(".")[2], name.replace("-", " ")):
        found = [each for each in named if f".{each[0].casefold()}".endswith(f".{tail}")]
        if found:
            same = [each for each in found if each[0] == found[0][0]]
            return min(each[1] for each in same), max(each[2] for each in same)
    raise NoPickError("no such symbol")


def _widened(reader: Reader, path: str, span: Span) -> list[Unit]:
    """Return the units that a range means: those that it touches, unless only by a slip."""
    touched = reader.units_in(path, span) if span[0] <= span[1] else []

    def is_meant(unit: Unit) -> bool:
        shared = min(unit.end, span[1]) - max(unit.start, span[0]) + 1
        return shared > SLIP or 2 * shared > unit.end - unit.start + 1

    return list(filter(is_meant, touched)) or touched


def _likeliest(ranking: Ranking, path: str, units: Sequence[Unit]) -> list[Unit]:
    """Keep as many of some units as one ref may bring, the likeliest first."""
    kept: list[Unit] = []
    room = LONGEST
    for unit in _by_share(ranking, path, units):
        room -= len(ranking.reader.text(path, unit.span))
        if room >= 0 or not kept:
            kept.append(unit)
    return sorted(kept, key=lambda unit: unit.start)


def _by_share(ranking: Ranking, path: str, units: Iterable[Unit]) -> list[Unit]:
    return sorted(units, key=lambda unit: -ranking.share_of(path, unit.span))
