"""Turn an answer's refs into picks of whole units, and find saved picks again."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.graph.anchors import anchor_of, find_anchor
from satchel.graph.refs import WITHIN, lines_ref, unique_name
from satchel.index.kinds import is_document
from satchel.index.terms import key_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Span, Unit
from satchel.records.errors import Cause
from satchel.records.packet import Tier
from satchel.records.patterns import lazy_pattern
from satchel.records.scouting import Pick, Purpose, Scouting
from satchel.records.tasks import Task
from satchel.records.text import listed

LONGEST = 9_000  # Characters for one ref. Of more, the likeliest units are taken.
SLIP = 2  # Lines by which a range may stray into the next unit without meaning it.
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
    spans = (unit.span for unit in units)
    return [
        Pick(purpose, path, span, unique_name(symbols, span), anchor_of(lines, span), reason)
        for span in spans
    ]


def _completed(ranking: Ranking, ref: str, reason: str) -> str:
    """Spell out a symbol that came without its file, or that came after its file as a word."""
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
    name = (within[1] if within else ref).replace("\\", "/")
    name = posixpath.normpath(name).removeprefix(f"{tree.root.as_posix()}/")
    if name.startswith(("/", "../", "~")):
        raise NoPickError(Cause.OUTSIDE)
    paths = _files_named(ranking, name)
    if len(paths) > 1 and within and within[2]:  # The symbol may tell which one is meant.
        defining = {path for path, _ in reader.project.index.definitions(within[2])}
        paths = [path for path in paths if path in defining] or paths
    if len(paths) != 1:
        raise NoPickError("several files have that name" if paths else "no such file")
    (path,) = paths
    if cause := tree.refusal(path):
        raise NoPickError(cause)
    if not reader.is_open(path):
        raise NoPickError(Cause.HIDDEN)
    if not reader.lines(path):
        raise NoPickError("it is empty, or not text")
    return path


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
        suggestions = [replace(each, flags=("stale",)) for each in suggestions]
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
        len(reader.text(pick.path, unit.span)),
        LIKELIHOOD[pick.purpose] / (1 + place / 4),  # A model names the surest first.
        reason,
        tuple(chain),
        "note" if is_document(pick.path) else "code",
        Tier.SCOUTED,
    )


def _files_named(ranking: Ranking, name: str) -> list[str]:
    """List the files that a name could mean, with folders missing or wrong. The menu's win."""
    tree, on_menu = ranking.reader.project.tree, ranking.table.rows
    if tree.is_file(name):
        return [name]
    if paths := tree.ending_in(name):
        return [path for path in paths if path in on_menu] or paths
    return [path for path in on_menu if posixpath.basename(path) == posixpath.basename(name)]


def _units_meant(reader: Reader, path: str, ref: str) -> list[Unit]:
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
    same_name = [each for each in reader.symbols(pick.path) if each.name == pick.symbol]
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
    for spell in (str, _without_class, key_of):
        matches = [each for each in spans if each and spell(each) == spell(name)]
        if len(matches) > 1:
            raise NoPickError("several symbols have that name")
        if matches:
            return spans[matches[0]]
    raise NoPickError("no such symbol")


def _without_class(name: str) -> str:
    return name.rpartition(".")[2]


def _widened(reader: Reader, path: str, span: Span) -> list[Unit]:
    """Return the units that a range means: those that it touches, unless only by a slip."""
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
        room -= len(ranking.reader.text(path, unit.span))
        if room >= 0 or not kept:
            kept.append(unit)
    return sorted(kept, key=lambda unit: unit.start)
