"""What the likeliest edits need: their types, constants and callees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from satchel.index.languages import language_of
from satchel.packet.rank.mentions import short_path
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import Definition, User, references_of
from satchel.packet.rank.suggestion import Place, Suggestion
from satchel.records.code import Edge, Span, Symbol, Unit

SHORT = {"function": 900, "constant": 900, "class": 1_200, "type": 2_500}  # Characters.
# Of a unit's likelihood, how much goes to each thing that it uses.
NEEDED = {"function": 0.05, "constant": 0.04, "class": 0.1, "type": 0.2}
FEW_NEEDS = 6  # Where a unit uses more things, each of them matters less.


def needs_of(reader: Reader, users: Sequence[User]) -> Iterator[Suggestion]:
    """Yield each definition that the users refer to: a short one whole, else its signature."""
    used_by: dict[tuple[str, Symbol], list[tuple[User, float, Edge | None]]] = defaultdict(list)
    for user in users:
        found = list(dict.fromkeys(filter(_tells, references_of(reader, user))))
        thinning = min(1, (FEW_NEEDS / max(len(found), 1)) ** 0.5)
        for each in found:
            share = user.likelihood * NEEDED[each.symbol.kind] * thinning
            used_by[each.path, each.symbol].append((user, share, each.edge))
    types = {(path, symbol.name) for path, symbol in used_by if symbol.kind == "type"}
    for (path, symbol), uses in used_by.items():
        if symbol.kind == "class" and (path, symbol.name) in types:
            continue  # A Rust `impl`, of which the methods that are called come by themselves.
        user, _, edge = uses[0]
        chain = [f"{user.path}:{user.span[0]}-{user.span[1]} uses {symbol.name}"]
        if edge:
            chain.append(f"{edge.source}:{edge.line} {edge.verb} {path}")
        reason = f"used by `{user.name}`" if user.name else f"used in {short_path(user.path)}"
        likelihood = sum(share for _, share, _ in uses)
        serves = tuple((each.path, each.span) for each, _, _ in uses)
        yield interface(reader, path, symbol, likelihood, reason, chain, serves)


def interface(
    reader: Reader,
    path: str,
    symbol: Symbol,
    likelihood: float,
    reason: str,
    chain: Sequence[str],
    serves: tuple[Place, ...] = (),
) -> Suggestion:
    """Suggest a symbol for what it offers to others: whole if it is short, else its signatures."""
    unit = Unit(symbol.start, symbol.end, name=symbol.name, kind=symbol.kind)
    outline: tuple[Span, ...] = ()
    if len(reader.text(path, unit.span)) > SHORT[symbol.kind]:
        language = language_of(path)
        made_by = {f"{symbol.name}.{name}" for name in (language.constructors if language else ())}
        members = (each for each in reader.symbols(path) if symbol.start < each.start <= symbol.end)
        constructors = (each.signature for each in members if each.name in made_by)
        outline = (symbol.signature, *constructors)
        if symbol.kind != "function" and len(outline) == 1:
            outline = ()  # Its first line alone would tell nothing.
    size = sum(len(reader.text(path, span)) for span in outline or (unit.span,))
    if outline:  # A signature says less than the whole would.
        likelihood /= 3
    return Suggestion(
        path,
        unit,
        size,
        likelihood,
        reason,
        tuple(chain),
        "interface",
        outline=outline,
        serves=serves,
    )


def _tells(definition: Definition) -> bool:
    """Tell a constant from a variable such as `logger`, whose definition nobody needs."""
    name = definition.symbol.name.rpartition(".")[2]
    return definition.symbol.kind != "constant" or not name.islower()
