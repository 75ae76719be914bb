"""What the likeliest edits need: their types, their callees, and the imports that they use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from satchel.index.languages import language_of
from satchel.index.terms import words_of
from satchel.packet.rank.mentions import short_path
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import Place, Suggestion
from satchel.records.code import Edge, Span, Symbol, Unit
from satchel.records.patterns import lazy_pattern

MOST_IMPORTS = 60  # Of one file, that are followed.
SHORT = {"function": 900, "constant": 900, "class": 1_200, "type": 2_500}  # Characters.
# Of a unit's likelihood, how much goes to each thing that it uses.
NEEDED = {"function": 0.05, "constant": 0.04, "class": 0.1, "type": 0.2}
FEW_NEEDS = 6  # Where a unit uses more things, each of them matters less.
IMPORTS = 0.1
REFERENCE = lazy_pattern(r"(\.|::|->)?([A-Za-z_$][\w$]*+)")
LOCAL = lazy_pattern(r"(?m)^[ \t]++(?:let |const |var )?([a-z_]\w*+) *+:?=(?![=>])|\bfor (\w++)")
PARAMETERS = lazy_pattern(r"\b(?:def|function|fn|func) \w++(\([^)]{0,600})")
PARAMETER = lazy_pattern(r"[(,]\s*+([a-z_]\w*+)")


class User(Struct, frozen=True):
    """Lines that will probably be edited."""

    path: str
    span: Span
    name: str
    likelihood: float


class Definition(Struct, frozen=True):
    """A symbol that one file can use."""

    path: str
    symbol: Symbol
    edge: Edge | None = None  # How it gets there from another file.


def needs_of(reader: Reader, users: Sequence[User]) -> Iterator[Suggestion]:
    """Yield each definition that the users refer to: a short one whole, else its signature."""
    used_by: dict[tuple[str, Symbol], list[tuple[User, float, Edge | None]]] = defaultdict(list)
    for user in users:
        found = list(dict.fromkeys(filter(_tells, _references(reader, user))))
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


def imports_of(reader: Reader, path: str, users: Sequence[User]) -> Iterator[Suggestion]:
    """Yield just those lines of a file's imports that name something which the users use."""
    used = {name for user in users for _, name in _names(reader, user)}
    lines = reader.lines(path)
    for unit in (each for each in reader.units(path) if each.kind == "imports"):
        kept = _used_imports(lines, unit, used)
        size = sum(len(reader.text(path, span)) + 5 for span in kept)
        if kept:
            yield Suggestion(
                path,
                unit,
                size,
                IMPORTS * sum(user.likelihood for user in users),
                "the imports that the quoted code uses",
                (f"{path}:{users[0].span[0]}-{users[0].span[1]} uses what these lines import",),
                kind="interface",
                outline=tuple(kept),
                serves=tuple((path, user.span) for user in users),
            )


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


def _references(reader: Reader, user: User) -> Iterator[Definition]:
    """Yield the definitions that some lines refer to, other than those in or around them."""
    names = _names(reader, user)
    bare = {name for is_member, name in names if not is_member}
    members = {name for is_member, name in names if is_member}
    for each in _own(reader, user, bare, members):
        if each.symbol.end < user.span[0] or user.span[1] < each.symbol.start:
            yield each
    tests = reader.project.tests
    edges = (edge for edge in reader.imports(user.path) if edge.target not in tests)
    for edge in islice(edges, MOST_IMPORTS):
        if not edge.names:  # The whole module, whose names are reached as its members.
            is_open = "*" in edge.aliases or not edge.aliases
            if is_open or bare.intersection(edge.aliases):
                wanted = bare | members if is_open else members
                top_level = (each for each in reader.symbols(edge.target) if each.name in wanted)
                yield from (Definition(edge.target, each, edge) for each in top_level)
            continue
        called = dict(zip(edge.names, edge.aliases, strict=False))
        for path, symbol in reader.origins(edge):
            name = called.get(symbol.name, symbol.name)
            if (
                name in bare
                or (name in members and edge.verb != "imports")
                or symbol.name in members
            ):
                yield Definition(path, symbol, edge)
            if symbol.kind in ("class", "type"):
                yield from _methods(reader, path, symbol, members, edge)


def _own(reader: Reader, user: User, bare: set[str], members: set[str]) -> Iterator[Definition]:
    """Yield the symbols of the user's own file that it names. Its own class's members go first."""
    symbols = reader.symbols(user.path)
    owners = {each.name for each in symbols if each.start <= user.span[0] <= each.end}
    owners |= {name.rpartition(".")[0] for name in owners}
    language = language_of(user.path)
    is_class = {each.name for each in symbols if each.kind in ("class", "type")}
    for symbol in symbols:
        owner, _, name = symbol.name.rpartition(".")
        needs_receiver = owner in is_class and not (language and language.implicit_self)
        is_used = name in members if needs_receiver else name in bare or (owner and name in members)
        if is_used and (not owner or owner in owners or len(words_of(name)) > 1):
            yield Definition(user.path, symbol)


def _methods(
    reader: Reader, path: str, owner: Symbol, members: set[str], edge: Edge
) -> Iterator[Definition]:
    """Yield the methods of an imported class that are called. A one-word name could be anyone's."""
    for symbol in reader.symbols(path):
        outer, _, name = symbol.name.rpartition(".")
        if outer == owner.name and name in members and len(words_of(name)) > 1:
            yield Definition(path, symbol, edge)


def _names(reader: Reader, user: User) -> set[tuple[bool, str]]:
    """Return the names in some code, outside comments and strings, and which are members.

    Its own variables are left out, since they hide whatever else has their names.
    """
    text, language = reader.text(user.path, user.span), language_of(user.path)
    code = "\n".join(language.code_lines(text)) if language else ""
    local = {"".join(found) for found in LOCAL.findall(code)}
    for parameters in PARAMETERS.findall(code):
        local.update(PARAMETER.findall(parameters))
    found = REFERENCE.findall(code)
    return {(bool(access), name) for access, name in found if access or name not in local}


def _used_imports(lines: Sequence[str], unit: Unit, used: set[str]) -> list[Span]:
    """Pick the lines of imports that bind a used name, with the first and last of a long list."""
    kept: set[int] = set()
    opening, wanted = 0, False
    for number in range(unit.start, unit.end + 1):
        line = lines[number - 1].strip()
        if line.endswith(("(", "{")):
            opening, wanted = number, False
        elif opening and line.startswith((")", "}")):
            kept |= {opening, number} if wanted else set()
            opening = 0
        elif used.intersection(_bound_by(line)):
            kept.add(number)
            wanted = True
    return [(number, number) for number in sorted(kept)]


def _bound_by(line: str) -> list[str]:
    """Return the names that a line of an import may bind."""
    if line.startswith(("#", "//")):
        return []
    taken = (
        line.partition(" import ")[2] if line.startswith("from ") else line.partition(" from ")[0]
    )
    names = [name for _, name in REFERENCE.findall(taken) if name not in KEYWORDS]
    return names[-1:] if '"' in taken else names


KEYWORDS = frozenset(
    ("import", "as", "type", "use", "const", "self", "crate", "super", "std", "pub")
)
