"""Resolve the names in some lines of code to their definitions, through the file's imports."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from satchel.index.languages import language_of
from satchel.index.terms import words_of
from satchel.packet.rank.reader import Reader
from satchel.records.code import Edge, Span, Symbol
from satchel.records.patterns import lazy_pattern

MOST_IMPORTS = 60  # Of one file, that are followed.
REFERENCE = lazy_pattern(r"(\.|::|->)?([A-Za-z_$][\w$]*+)")
LOCAL = lazy_pattern(r"(?m)^[ \t]++(?:let |const |var )?([a-z_]\w*+) *+:?=(?![=>])|\bfor (\w++)")
# The key of a field or an argument, as in `Check{Message: text}` or `send(message=text)`.
KEY = lazy_pattern(r"(?m)(?:^[ \t]++|[{(,] *+)[A-Za-z_]\w*+(?::(?![:=])(?= )|=(?![=>]))")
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


def references_of(reader: Reader, user: User) -> Iterator[Definition]:
    """Yield the definitions that some lines refer to, other than those in or around them."""
    names = names_in(reader, user)
    bare = {name for is_member, name in names if not is_member}
    members = {name for is_member, name in names if is_member}
    for each in _in_own_file(reader, user, bare, members):
        if each.symbol.end < user.span[0] or user.span[1] < each.symbol.start:
            yield each
    edges = (edge for edge in reader.imports(user.path) if edge.target not in reader.project.tests)
    for edge in islice(edges, MOST_IMPORTS):
        follow = _by_name if edge.names else _in_module
        yield from follow(reader, edge, bare, members)


def _in_own_file(
    reader: Reader, user: User, bare: set[str], members: set[str]
) -> Iterator[Definition]:
    """Yield the symbols of the user's own file that it names.

    Without types, a one-word member of another class could be anyone's, so it is passed over.
    """
    symbols, language = reader.symbols(user.path), language_of(user.path)
    around = {each.name for each in symbols if each.start <= user.span[0] <= each.end}
    around |= {name.rpartition(".")[0] for name in around}
    classes = {each.name for each in symbols if each.kind in ("class", "type")}
    for symbol in symbols:
        owner, _, name = symbol.name.rpartition(".")
        needs_receiver = owner in classes and not (language and language.implicit_self)
        is_used = (owner and name in members) or (name in bare and not needs_receiver)
        if is_used and (not owner or owner in around or len(words_of(name)) > 1):
            yield Definition(user.path, symbol)


def _in_module(
    reader: Reader, edge: Edge, bare: set[str], members: set[str]
) -> Iterator[Definition]:
    """Follow an import of a whole module: its names are members, unless it opens them all."""
    is_open = "*" in edge.aliases or not edge.aliases
    if is_open or bare.intersection(edge.aliases):
        wanted = bare | members if is_open else members
        for symbol in reader.symbols(edge.target):
            if symbol.name in wanted:
                yield Definition(edge.target, symbol, edge)


def _by_name(reader: Reader, edge: Edge, bare: set[str], members: set[str]) -> Iterator[Definition]:
    """Follow an import of some names, and of a class, the methods that are called."""
    aliases = dict(zip(edge.names, edge.aliases, strict=False))
    for path, symbol in reader.origins(edge):
        if aliases.get(symbol.name, symbol.name) in bare or symbol.name in members:
            yield Definition(path, symbol, edge)
        if symbol.kind in ("class", "type"):
            yield from _methods(reader, path, symbol, members, edge)


def _methods(
    reader: Reader, path: str, owner: Symbol, members: set[str], edge: Edge
) -> Iterator[Definition]:
    """Yield the methods of an imported class that are called. A one-word name could be anyone's."""
    for symbol in reader.symbols(path):
        outer, _, name = symbol.name.rpartition(".")
        if outer == owner.name and name in members and len(words_of(name)) > 1:
            yield Definition(path, symbol, edge)


def names_in(reader: Reader, user: User) -> set[tuple[bool, str]]:
    """Return the names in some code, outside comments and strings, and which are members.

    Its own variables are left out, since they hide whatever else has their names.
    """
    text, language = reader.text(user.path, user.span), language_of(user.path)
    code = "\n".join(language.code_lines(text)) if language else ""
    local = {"".join(found) for found in LOCAL.findall(code)}
    for parameters in PARAMETERS.findall(code):
        local.update(PARAMETER.findall(parameters))
    found = REFERENCE.findall(KEY.sub(" ", code))
    return {(bool(access), name) for access, name in found if access or name not in local}
