"""Suggest the definitions that the likeliest edits use: their types, constants and callees.

Each edit passes a part of its likelihood on to each thing that it uses, so a type that several
edits use ranks high.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from satchel.index.languages import language_of
from satchel.packet.rank.mentions import short_path
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import Definition, EditSite, references_of
from satchel.packet.rank.suggestion import Place, Suggestion
from satchel.records.code import Edge, Span, Symbol, Unit

# Characters. A definition up to this long is quoted whole.
SHORT = {"function": 900, "constant": 900, "class": 1_200, "type": 2_500}
# Of a unit's likelihood, how much goes to each thing that it uses.
NEEDED = {"function": 0.05, "constant": 0.04, "class": 0.1, "type": 0.2}
FEW_NEEDS = 6  # Where a unit uses more things, each of them matters less.


class _SiteUse(Struct, frozen=True):
    """One edit site's use of a definition."""

    site: EditSite
    likelihood: float  # What the site passes on to the definition.
    edge: Edge | None  # The import, if the definition is in another file.


def needs_of(reader: Reader, sites: Sequence[EditSite]) -> Iterator[Suggestion]:
    """Yield each definition that the sites refer to: a short one whole, else its signature."""
    uses_of = _uses_by_definition(reader, sites)
    types = {(path, symbol.name) for path, symbol in uses_of if symbol.kind == "type"}
    for (path, symbol), uses in uses_of.items():
        if symbol.kind == "class" and (path, symbol.name) in types:
            continue  # A Rust `impl`. The methods that are called are suggested separately.
        site, edge = uses[0].site, uses[0].edge
        first, last = site.span
        chain = [f"{site.path}:{first}-{last} uses {symbol.name}"]
        if edge:
            chain.append(f"{edge.source}:{edge.line} {edge.verb} {path}")
        reason = f"used by `{site.name}`" if site.name else f"used in {short_path(site.path)}"
        likelihood = sum(use.likelihood for use in uses)
        serves = tuple((use.site.path, use.site.span) for use in uses)
        yield interface(reader, path, symbol, likelihood, reason=reason, chain=chain, serves=serves)


def _uses_by_definition(
    reader: Reader, sites: Sequence[EditSite]
) -> dict[tuple[str, Symbol], list[_SiteUse]]:
    uses = defaultdict(list)
    for site in sites:
        definitions = dict.fromkeys(filter(_is_informative, references_of(reader, site)))
        dilution = min(1, (FEW_NEEDS / max(len(definitions), 1)) ** 0.5)
        for definition in definitions:
            likelihood = site.likelihood * NEEDED[definition.symbol.kind] * dilution
            uses[definition.path, definition.symbol].append(
                _SiteUse(site, likelihood, definition.edge)
            )
    return uses


def interface(
    reader: Reader,
    path: str,
    symbol: Symbol,
    likelihood: float,
    *,
    reason: str,
    chain: Sequence[str],
    serves: tuple[Place, ...] = (),
) -> Suggestion:
    """Suggest a symbol for what it offers to others: whole if it is short, else its signatures."""
    unit = Unit(symbol.start, symbol.end, name=symbol.name, kind=symbol.kind)
    size = reader.size(path, unit.span)
    outline = _signatures(reader, path, symbol) if size > SHORT[symbol.kind] else ()
    if outline:
        size = sum(reader.size(path, span) for span in outline)
        likelihood /= 3  # A signature says less than the whole would.
    return Suggestion(
        path,
        unit,
        size=size,
        likelihood=likelihood,
        reason=reason,
        chain=tuple(chain),
        kind="interface",
        outline=outline,
        serves=serves,
    )


def _signatures(reader: Reader, path: str, symbol: Symbol) -> tuple[Span, ...]:
    """Return the signature of a function, or those of a class and its constructors.

    The first line of any other definition would tell nothing, so it has no signatures.
    """
    constructors = []
    if language := language_of(path):
        names = {f"{symbol.name}.{name}" for name in language.constructors}
        for member in reader.symbols(path):
            if member.name in names and symbol.start < member.start <= symbol.end:
                constructors.append(member.signature)
    if symbol.kind == "function" or constructors:
        return (symbol.signature, *constructors)
    return ()


def _is_informative(definition: Definition) -> bool:
    """Tell whether a definition is worth reading. A lower-case variable such as `logger` is not."""
    name = definition.symbol.name.rpartition(".")[2]
    return definition.symbol.kind != "constant" or not name.islower()
