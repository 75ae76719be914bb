"""Turn the refs that a scouting model answers with into picks, and saved picks into suggestions.

`picks_for` runs once, when the answer arrives. Models are careless with refs, so it accepts a path
without its folders, a symbol without its file, and a range that is a little off. `scouted` runs for
every later packet, and finds each pick again in code that may have moved.
"""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.graph.anchors import anchor_of, find_anchor
from satchel.graph.refs import WITHIN, lines_ref, unique_name
from satchel.index.terms import key_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion, kind_of
from satchel.records.code import Span, Unit
from satchel.records.errors import Cause
from satchel.records.packet import Tier
from satchel.records.patterns import lazy_pattern
from satchel.records.scouting import Pick, Purpose, Scouting
from satchel.records.tasks import Task
from satchel.records.text import listed

LONGEST = 9_000  # Characters that one ref may bring. Beyond that, its likeliest units are taken.
SLIP = 2  # Lines by which a range may overlap a neighbouring unit without selecting it.
LIKELIHOOD: dict[Purpose, float] = {"edit": 0.12, "read": 0.03}
# A first word that cannot be plain English: `load_all`, `loadAll`, `Cart.total` or `total()`.
IDENTIFIER = lazy_pattern(r"(?=\w+[_.A-Z`(])\w+(?:\.\w+)*")


class NoPickError(Exception):
    """A ref leads to nothing that may be picked. The message is the cause."""


def task_digest(task: Task) -> str:
    """Return a hash of what a task asks for, by which its picks are known to be stale."""
    text = f"{task.title}\n{task.text(*task.brief_roles)}"
    # Ticking a criterion off changes nothing of what is asked for.
    plain = " ".join(text.lower().replace("[x]", "[ ]").split())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def picks_for(ranking: Ranking, purpose: Purpose, ref: str, reason: str) -> list[Pick]:
    """Return a pick for each unit that a ref means. Raises NoPickError."""
    reader = ranking.reader
    ref = _completed(ranking, ref, reason)
    path = path_meant(ranking, ref)
    units = _likeliest(ranking, path, _units_meant(reader, path, ref))
    if not units:
        raise NoPickError("it has no such lines")
    lines = reader.lines(path)
    symbols = reader.symbols(path)
    picks = []
    for unit in units:
        symbol, anchor = unique_name(symbols, unit.span), anchor_of(lines, unit.span)
        picks.append(Pick(purpose, path, unit.span, symbol, anchor, reason))
    return picks


def _completed(ranking: Ranking, ref: str, reason: str) -> str:
    """Rewrite a loose ref as `path::symbol`, where it is clear which symbol is meant.

    The ref may be a symbol that only one file defines. Or it may be a file whose symbol was read as
    the first word of the reason, as in `edit cart.py add_item must round`.
    """
    if WITHIN.fullmatch(ref):
        return ref
    reader = ranking.reader
    definitions = reader.project.index.definitions
    files = _files_named(ranking, ref)
    if not files:
        paths = {path for path, _ in definitions(ref) if reader.is_open(path)}
        return f"{paths.pop()}::{ref}" if len(paths) == 1 else ref
    name = IDENTIFIER.match(reason)
    if name and any(path in files for path, _ in definitions(name[0])):
        return f"{ref}::{name[0]}"
    return ref


def pick_ref(pick: Pick) -> str:
    return f"{pick.path}::{pick.symbol}" if pick.symbol else lines_ref(pick.path, pick.span)


def path_meant(ranking: Ranking, ref: str) -> str:
    """Return the file that a ref means, if a packet may hold it. Raises NoPickError."""
    reader, tree = ranking.reader, ranking.reader.project.tree
    within = WITHIN.fullmatch(ref)
    name, symbol = within.group(1, 2) if within else (ref, None)
    name = posixpath.normpath(name.replace("\\", "/")).removeprefix(f"{tree.root.as_posix()}/")
    if name.startswith(("/", "../", "~")):
        raise NoPickError(Cause.OUTSIDE)
    path = _only_file_named(ranking, name, symbol)
    if cause := tree.refusal(path):
        raise NoPickError(cause)
    if not reader.is_open(path):
        raise NoPickError(Cause.HIDDEN)
    if not reader.lines(path):
        raise NoPickError("it is empty, or not text")
    return path


def _only_file_named(ranking: Ranking, name: str, symbol: str | None) -> str:
    """Return the one file that a name means, or raise NoPickError.

    Where several files have the name, the one that defines the `symbol` is meant.
    """
    paths = _files_named(ranking, name)
    if not paths:
        raise NoPickError("no such file")
    if len(paths) > 1 and symbol:
        defining = {path for path, _ in ranking.reader.project.index.definitions(symbol)}
        paths = [path for path in paths if path in defining]
    if len(paths) != 1:
        raise NoPickError("several files have that name")
    return paths[0]


def scouted(reader: Reader, task: Task, saved: Scouting) -> tuple[list[Suggestion], list[str]]:
    """Return saved picks as suggestions, where their code is now; and warnings for the footer."""
    suggestions: list[Suggestion] = []
    lost = []
    for place, pick in enumerate(saved.picks):
        if not reader.is_open(pick.path) or reader.project.tree.closes(pick.path):
            lost.append("a file that agents may no longer read")
            continue
        span = _span_now(reader, pick)
        units = _widened(reader, pick.path, span) if span else []
        suggestions += (_suggestion(reader, pick, unit, saved.model, place) for unit in units)
        if not units:
            lost.append(pick_ref(pick))

    warnings = []
    if saved.task_digest != task_digest(task):
        warnings.append("Stale: the task's text has changed since its code was scouted.")
        suggestions = [replace(suggestion, flags=("stale",)) for suggestion in suggestions]
    if lost:
        names = listed(list(dict.fromkeys(lost)))
        warnings.append(f"Stale: scouted code that can no longer be found: {names}.")
    return suggestions, warnings


def _suggestion(reader: Reader, pick: Pick, unit: Unit, model: str, place: int) -> Suggestion:
    reason = f"picked to {pick.purpose}"
    chain = [f"{model or 'a model'} picked it to {pick.purpose}"]
    if pick.reason:
        reason += f'; the model says "{pick.reason}"'
        chain.append(f"the model's reason, which satchel has not checked: {pick.reason}")
    return Suggestion(
        pick.path,
        unit,
        size=reader.size(pick.path, unit.span),
        likelihood=LIKELIHOOD[pick.purpose] / (1 + place / 4),  # A model names the surest first.
        reason=reason,
        chain=tuple(chain),
        kind=kind_of(pick.path),
        tier=Tier.SCOUTED,
    )


def _files_named(ranking: Ranking, name: str) -> list[str]:
    """List the files that a name could mean, even if its folders are missing or wrong.

    Files that were on the menu are preferred, and only they are matched when the folders are wrong.
    """
    tree, on_menu = ranking.reader.project.tree, ranking.table.rows
    if tree.is_file(name):
        return [name]
    if paths := tree.ending_in(name):
        return [path for path in paths if path in on_menu] or paths
    return [path for path in on_menu if posixpath.basename(path) == posixpath.basename(name)]


def _units_meant(reader: Reader, path: str, ref: str) -> list[Unit]:
    """Return the units that a ref selects: a whole file's, or a range's, symbol's or section's."""
    within = WITHIN.fullmatch(ref)
    if not within:
        return reader.units(path)
    _, symbol, first, last, heading = within.groups()
    if first:
        start, end = sorted((int(first), int(last or first)))
        return _widened(reader, path, (start, end))
    spans = _spans_named(reader, path, symbol or heading)
    units = {unit.span: unit for span in spans for unit in reader.units_in(path, span)}
    return list(units.values())


def _span_now(reader: Reader, pick: Pick) -> Span | None:
    """Find a saved pick by its symbol, or else by its lines."""
    same_name = [symbol for symbol in reader.symbols(pick.path) if symbol.name == pick.symbol]
    if len(same_name) == 1:
        return same_name[0].start, same_name[0].end
    return find_anchor(reader.lines(pick.path), pick.anchor, pick.span[0])


def _spans_named(reader: Reader, path: str, name: str) -> list[Span]:
    """Return the lines of a symbol or section, trying ever looser spellings of its name."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for symbol in reader.symbols(path):
        spans[symbol.name].append((symbol.start, symbol.end))
    for unit in reader.units(path):
        spans[unit.name].append(unit.span)
    name = name.replace("::", ".")
    for normalise in (str, _without_class, key_of):
        matches = [known for known in spans if known and normalise(known) == normalise(name)]
        if len(matches) > 1:
            raise NoPickError("several symbols have that name")
        if matches:
            return spans[matches[0]]
    raise NoPickError("no such symbol")


def _without_class(name: str) -> str:
    return name.rpartition(".")[2]


def _widened(reader: Reader, path: str, span: Span) -> list[Unit]:
    """Return the whole units that a range touches, without those that it only grazes.

    A unit is grazed if the range has at most `SLIP` of its lines, and no more than half. If that is
    true of all of them, all are returned.
    """
    touched = reader.units_in(path, span)

    def is_meant(unit: Unit) -> bool:
        shared = min(unit.end, span[1]) - max(unit.start, span[0]) + 1
        return shared > SLIP or 2 * shared > unit.end - unit.start + 1

    return list(filter(is_meant, touched)) or touched


def _likeliest(ranking: Ranking, path: str, units: Sequence[Unit]) -> list[Unit]:
    """Keep as many of some units as one ref may bring, the likeliest first."""
    kept: list[Unit] = []
    room = LONGEST
    for unit in sorted(units, key=lambda unit: -ranking.share_of(path, unit.span)):
        room -= ranking.reader.size(path, unit.span)
        if room >= 0 or not kept:
            kept.append(unit)
    return sorted(kept, key=lambda unit: unit.start)
