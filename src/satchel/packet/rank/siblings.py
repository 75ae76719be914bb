"""For a new feature: something like it that is really wired in, and the place that does so."""

from collections.abc import Iterator, Sequence
from itertools import islice

from satchel.index.terms import spaced
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Suggestion, short_name
from satchel.records.code import Symbol, Unit
from satchel.records.packet import Tier

TRIED = 8  # Of the likeliest units, as the sibling.
MOST_IMPORTERS = 8
PEERS = 2  # A registration names at least so many others of the sibling's kind,
LINES_A_PEER = 6  # and is little else than such a list.
LONGEST = 3_000  # Characters of either.
LIKELIHOOD = 0.04


def sibling(reader: Reader, likely: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Yield the likeliest definition that is registered somewhere, and that registration."""
    for each in likely[:TRIED]:
        symbols = reader.symbols(each.path)
        symbol = next((s for s in symbols if (s.start, s.end) == each.unit.span), None)
        if not symbol or each.size > LONGEST or "." in symbol.name:
            continue
        for path, unit, peers in islice(_registrations(reader, each.path, symbol), 1):
            name = short_name(each.unit)
            hop = f"{path}:{unit.start}-{unit.end} lists {name} beside {', '.join(peers[:4])}"
            size = len(reader.text(path, unit.span))
            reason = f"lists {name} and {len(peers)} others of its kind"
            yield Suggestion(path, unit, size, LIKELIHOOD, reason, (hop,), tier=Tier.INFERRED)
            reason = f"an example, listed in {short_name(unit) or path}"
            yield Suggestion(
                each.path, each.unit, each.size, LIKELIHOOD, reason, (hop,), tier=Tier.INFERRED
            )
            return


def _registrations(
    reader: Reader, path: str, symbol: Symbol
) -> Iterator[tuple[str, Unit, list[str]]]:
    """Yield the units that name a symbol among several others from its file or its folder."""
    project, folder = reader.project, path.rpartition("/")[0]
    same_file = {each.name for each in reader.symbols(path) if each.kind == symbol.kind}
    importers = (edge.source for edge in project.index.importers(path) if symbol.name in edge.names)
    others = dict.fromkeys(each for each in importers if each not in project.tests)
    for user in (path, *islice(others, MOST_IMPORTERS)):
        edges = (each for each in reader.imports(user) if each.target.rpartition("/")[0] == folder)
        kin = same_file if user == path else {name for edge in edges for name in edge.names}
        for _, line in reader.lines_with(user, symbol.name):
            for unit in reader.units_in(user, (line, line)):
                text = reader.text(user, unit.span)
                peers = sorted(kin.intersection(spaced(text).split()) - {symbol.name, unit.name})
                is_list = unit.end - unit.start < LINES_A_PEER * (len(peers) + 1)
                is_other = unit.kind != "imports" and unit.name != symbol.name
                if is_other and is_list and len(peers) >= PEERS and len(text) <= LONGEST:
                    yield user, unit, peers
