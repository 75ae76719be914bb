"""Find anything that a packet could hold, and what adding it would cost."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.edit import choose, moves
from satchel.actions.pack import Draft
from satchel.actions.project import Project
from satchel.actions.tasks import list_tasks
from satchel.graph.refs import canonical
from satchel.records.errors import SatchelError
from satchel.records.fuzzy import best_matches
from satchel.records.packet import Choice, Detail
from satchel.sources.secrets import is_private

MOST_HITS = 200
LINES = re.compile(r":\d{1,9}(?:-\d{1,9})?$")


class Hit(Struct, frozen=True):
    ref: str
    kind: str  # file, note, task, or a symbol's kind.
    about: str = ""  # A title, which is searched too.


class Price(Struct, frozen=True):
    """What pinning a ref would do to a packet."""

    cost: int
    detail: Detail
    pushes_out: tuple[str, ...]
    shortens: tuple[str, ...]
    why_out: str = ""  # Where it would not get in at all.


def catalog(project: Project, *, symbols: bool) -> list[Hit]:
    """List notes, files and tasks. With `symbols`, list those too, which needs the index."""
    notes = {note.path: Hit(note.path, "note") for note in project.notes.all}
    paths = (path for path in project.tree.paths if path not in notes and not is_private(path))
    cards = {task.path for task in project.board.tasks}
    hits = [*notes.values(), *(Hit(path, "file") for path in paths if path not in cards)]
    hits += [Hit(row.id, "task", row.title) for row in list_tasks(project).tasks]
    found = project.index.all_symbols() if symbols else ()
    return hits + list({Hit(f"{path}::{each.name}", each.kind): None for path, each in found})


def search(project: Project, hits: Sequence[Hit], query: str) -> list[Hit]:
    """Return the best matches. A folder, a glob or a part of a file is offered as typed."""
    names = [f"{hit.ref} {hit.about}" if hit.about else hit.ref for hit in hits]
    best = [hits[at] for at in best_matches(query, names)[:MOST_HITS]]
    if query.rstrip().endswith("/") or any(sign in query for sign in "*:#"):
        with suppress(SatchelError):
            ref = canonical(project, query)
            same = [hit for hit in best if hit.ref == ref] or [Hit(ref, "ref")]
            return same + [hit for hit in best if hit.ref != ref]
    if lines := LINES.search(query):  # No ref as typed, so the lines of each file that matches.
        files = [hit for hit in hits if hit.kind in ("file", "note")]
        found = search(project, files, query[: lines.start()])
        return [replace(hit, ref=hit.ref + lines[0]) for hit in found]
    return best


def price(draft: Draft, ref: str) -> Price:
    choice = Choice(ref)
    after = draft.with_request(choose(draft.request, choice)).packet
    pinned = [item for item in after.items if item.choice == choice]
    kept = [item for item in pinned if item.text]
    if not kept:
        return Price(0, "omitted", (), (), pinned[0].why_out if pinned else "nothing to add")
    own = {item.ref for item in pinned}
    lost = [move for move in moves(draft.packet, after) if move.cost < 0 and move.ref not in own]
    return Price(
        cost=sum(item.cost for item in kept),
        detail=kept[0].detail,
        pushes_out=tuple(move.ref for move in lost if move.after == "omitted"),
        shortens=tuple(move.ref for move in lost if move.after != "omitted"),
    )
