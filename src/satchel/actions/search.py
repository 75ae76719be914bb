"""Search for something to add to a packet, and say what adding it would cost.

This serves the workbench's add dialog. It matches the names of notes, files, tasks and symbols
loosely, and uses `actions.find` for what the files say.
"""

import re
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.edit import choice_of, choose, moves
from satchel.actions.find import Finder, Found, MatchKind
from satchel.actions.pack import Draft
from satchel.actions.project import Project
from satchel.graph.refs import canonical
from satchel.records.errors import SatchelError
from satchel.records.fuzzy import best_matches
from satchel.records.packet import Detail, Item, Out, Packet
from satchel.sources.secrets import is_private

MOST_HITS = 200
MOST_TEXT_HITS = 30
FIRST_NAMES = 8  # The most hits in names that are listed above the hits in text.
LINES = re.compile(r":\d{1,9}(?:-\d{1,9})?$")


class Hit(Struct, frozen=True):
    ref: str
    kind: str  # file, note, task, ref, nearby, text, similar, or a symbol's kind.
    about: str = ""  # A task's title, or the line that matches.
    line: int = 0  # That line's number.


class Price(Struct, frozen=True):
    """What pinning a ref would do to a packet."""

    cost: int
    detail: Detail
    pushes_out: tuple[str, ...]  # The refs that would leave the packet.
    shortens: tuple[str, ...]  # The refs that would stay, with less of their text.
    brings: tuple[str, ...] = ()  # What comes in with it, such as the imports that it uses.
    why_out: str = ""  # Where it would not get in at all.
    item: Item | None = None  # The first that it would add.


def nearby(packet: Packet) -> list[Hit]:
    """List the units that a packet came nearest to quoting, the likeliest first."""

    def is_near_miss(item: Item) -> bool:
        if item.text or item.choice or item.why_out == Out.QUOTED:
            return False
        return bool(item.candidate.likelihood)

    misses = sorted(filter(is_near_miss, packet.items), key=lambda item: -item.candidate.likelihood)
    return [Hit(item.ref, "nearby", item.candidate.reason) for item in misses]


class Searcher:
    """Searches one snapshot of a project while a query is being typed.

    What a query has ruled out is not looked at again for a longer one that starts with it.
    """

    def __init__(self, project: Project, *, symbols: bool) -> None:
        """List notes, files and tasks. With `symbols`, list those too, which needs the index."""
        self._project = project
        self._names: dict[str, list[Hit]] = {"": _all_names(project, symbols)}  # By query.
        self._finder = Finder(project) if symbols else None

    def read_ahead(self) -> None:
        """Make the first search of text as quick as the later ones."""
        if self._finder:
            self._finder.read_ahead()

    def search(self, query: str, *, text: bool = False) -> list[Hit]:
        """Search names, and with `text`, which needs the index, what the files say too.

        A name that holds the query as typed comes first, then text that does, and then the rest.
        """
        query = query.strip()
        names = self._by_name(query)
        if not text or not query:
            return names
        self._finder = self._finder or Finder(self._project)
        return _merged(query, names, self._finder.find(query, limit=MOST_TEXT_HITS))

    def _by_name(self, query: str) -> list[Hit]:
        """Return the best matches. A folder, a glob or a part of a file is offered as typed."""
        best = self._fuzzy(query)[:MOST_HITS]
        if query.endswith("/") or any(sign in query for sign in "*:#"):
            with suppress(SatchelError):
                ref = canonical(self._project, query)
                same = [hit for hit in best if hit.ref == ref] or [Hit(ref, "ref")]
                return same + [hit for hit in best if hit.ref != ref]
        if lines := LINES.search(query):  # `mon:10-20` offers those lines of each matching file.
            matches = self._fuzzy(query[: lines.start()])
            files = [hit for hit in matches if hit.kind in ("file", "note")]
            return [replace(hit, ref=hit.ref + lines[0]) for hit in files[:MOST_HITS]]
        return best

    def _fuzzy(self, query: str) -> list[Hit]:
        """Rank the names that match a query, looking only among those that matched its start."""
        longest_earlier = max(filter(query.startswith, self._names), key=len)
        hits = self._names[longest_earlier]
        names = [f"{hit.ref} {hit.about}" if hit.about else hit.ref for hit in hits]
        ranked = best_matches(query, names)
        # They are kept in their first order, which settles ties.
        self._names[query] = [hits[position] for position in sorted(ranked)]
        return [hits[position] for position in ranked]


def _merged(query: str, names: list[Hit], in_text: list[Found]) -> list[Hit]:
    """Put the hits in names and those in text in one order, each ref once."""
    literal, similar = [], []
    for match in in_text:
        if match.kind == MatchKind.WORDS:
            similar.append(Hit(match.ref, "similar", match.preview, match.line))
        else:
            literal.append(Hit(match.ref, "text", match.preview, match.line))
    exact = [hit for hit in names if is_exact(hit, query)]
    ordered = [*exact[:FIRST_NAMES], *literal, *exact]
    if len(query.split()) == 1:  # One word may well be a name, but a phrase is seldom one.
        ordered += names[:FIRST_NAMES]
    unique: dict[str, Hit] = {}
    for hit in (*ordered, *similar, *names):
        unique.setdefault(hit.ref, hit)
    return list(unique.values())


def _all_names(project: Project, symbols: bool) -> list[Hit]:
    """List everything that can be found by name: notes, other files, tasks and perhaps symbols."""
    notes = {note.path: Hit(note.path, "note") for note in project.notes.all}
    listed_apart = {*notes, *(task.path for task in project.board.tasks)}
    files = [path for path in project.tree.paths if path not in listed_apart]
    hits = list(notes.values())
    hits += [Hit(path, "file") for path in files if not is_private(path)]
    hits += [Hit(task.id, "task", task.title) for task in project.board.tasks]
    if symbols:
        defined = project.index.all_symbols()
        hits += dict.fromkeys(
            [Hit(f"{path}::{symbol.name}", symbol.kind) for path, symbol in defined]
        )
    return hits


def is_exact(hit: Hit, query: str) -> bool:
    """Tell whether a hit's ref holds a query as typed, or is made of it."""
    query = query.strip().casefold()
    return hit.kind == "ref" or query in hit.ref.casefold() or bool(LINES.search(query))


def price(draft: Draft, ref: str) -> Price:
    """Try a pin, and report what it would change."""
    choice = choice_of(draft, ref)
    after = draft.with_request(choose(draft.request, choice)).packet
    pinned = [item for item in after.items if item.choice == choice]
    kept = [item for item in pinned if item.text]
    if not kept:
        why_out = pinned[0].why_out if pinned else "nothing to add"
        return Price(cost=0, detail="omitted", pushes_out=(), shortens=(), why_out=why_out)
    pinned_refs = {item.ref for item in pinned}
    others = [move for move in moves(draft.packet, after) if move.ref not in pinned_refs]
    lost = [move for move in others if move.cost < 0]
    return Price(
        cost=sum(item.cost for item in kept),
        detail=kept[0].detail,
        pushes_out=tuple(move.ref for move in lost if move.after == "omitted"),
        shortens=tuple(move.ref for move in lost if move.after != "omitted"),
        brings=tuple(move.ref for move in others if move.before == "omitted"),
        item=kept[0],
    )
