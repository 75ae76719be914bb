"""For a new feature, suggest an existing example and the place where it is registered.

A new command or plugin is usually written like a sibling, and then added to a list such as
`COMMANDS = [add, remove, show]`. That list is the registration, and its other entries are peers.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.index.terms import spaced
from satchel.packet.rank.mentions import folder_of
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion, short_name
from satchel.records.code import Symbol, Unit
from satchel.records.packet import Tier

MOST_TRIED = 8  # How many of the likeliest units are tried as the sibling.
MOST_IMPORTERS = 8
LEAST_PEERS = 2
LINES_PER_ENTRY = 6  # A unit with this many lines for each name, or more, is not just a list.
LONGEST = 3_000  # Characters of a sibling, or of a registration.
LIKELIHOOD = 0.04


class _Registration(Struct, frozen=True):
    path: str
    unit: Unit
    peers: list[str]


def sibling(reader: Reader, likely: Sequence[Suggestion]) -> list[Suggestion]:
    """Find the likeliest top-level definition that is registered, and suggest both."""
    for example in likely[:MOST_TRIED]:
        symbol = _symbol_at(reader, example.path, example.unit)
        if not symbol or example.size > LONGEST or "." in symbol.name:
            continue
        if registration := next(_registrations(reader, example.path, symbol), None):
            return _suggest_both(reader, example, registration)
    return []


def _symbol_at(reader: Reader, path: str, unit: Unit) -> Symbol | None:
    for symbol in reader.symbols(path):
        if (symbol.start, symbol.end) == unit.span:
            return symbol
    return None


def _suggest_both(
    reader: Reader, example: Suggestion, registration: _Registration
) -> list[Suggestion]:
    path, unit, peers = registration.path, registration.unit, registration.peers
    name = short_name(example.unit)
    listing = Suggestion(
        path,
        unit,
        size=reader.size(path, unit.span),
        likelihood=LIKELIHOOD,
        reason=f"lists {name} and {len(peers)} others of its kind",
        chain=(f"{path}:{unit.start}-{unit.end} lists {name} beside {', '.join(peers[:4])}",),
        tier=Tier.INFERRED,
    )
    reason = f"an example, listed in {short_name(unit) or path}"
    listed = replace(
        listing, path=example.path, unit=example.unit, size=example.size, reason=reason
    )
    return [listing, listed]


def _registrations(reader: Reader, path: str, symbol: Symbol) -> Iterator[_Registration]:
    """Yield the units that list a symbol with its peers, in its own file and then in importers.

    In its own file, a peer is a symbol of the same kind. In an importer, it is any name that is
    imported from the symbol's folder.
    """
    same_kind = {other.name for other in reader.symbols(path) if other.kind == symbol.kind}
    for file in (path, *_importers(reader, path, symbol)):
        if file == path:
            possible_peers = same_kind
        else:
            possible_peers = _imported_from(reader, file, folder_of(path))
        for line in reader.lines_with(file, symbol.name):
            for unit in reader.units_in(file, (line, line)):
                if unit.kind == "imports" or unit.name == symbol.name:
                    continue
                text = reader.text(file, unit.span)
                if peers := _listed_in(unit, text, possible_peers - {symbol.name}):
                    yield _Registration(file, unit, peers)


def _listed_in(unit: Unit, text: str, names: set[str]) -> list[str]:
    """Return those of some names that a unit lists; none if it is not mainly a list of them."""
    listed = sorted(names.intersection(spaced(text).split()) - {unit.name})
    is_list = unit.end - unit.start < LINES_PER_ENTRY * (len(listed) + 1)
    if is_list and len(listed) >= LEAST_PEERS and len(text) <= LONGEST:
        return listed
    return []


def _importers(reader: Reader, path: str, symbol: Symbol) -> list[str]:
    """Return the first few files, other than tests, that import a symbol by its name."""
    project = reader.project
    sources = (edge.source for edge in project.index.importers(path) if symbol.name in edge.names)
    importers = [source for source in dict.fromkeys(sources) if source not in project.tests]
    return importers[:MOST_IMPORTERS]


def _imported_from(reader: Reader, path: str, folder: str) -> set[str]:
    """Return the names that a file imports from the files of one folder."""
    names: set[str] = set()
    for edge in reader.imports(path):
        if folder_of(edge.target) == folder:
            names.update(edge.names)
    return names
