"""Resolve the names in some lines of code to their definitions.

There is no type information, so this goes by spelling. A name is matched against the symbols of its
own file and of the files that it imports. A member with a one-word name, such as `.get`, could
belong to any class, so it is matched only after `self` or an imported module. A member that several
classes have is matched only in the code's own class, or in one that the code names.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from satchel.index.languages import language_of
from satchel.index.terms import words_of
from satchel.packet.rank.reader import Reader
from satchel.records.code import Edge, Span, Symbol
from satchel.records.patterns import lazy_pattern

MOST_IMPORTS = 60  # Of one file, that are followed.
# A name, and the sign before it that makes it a member.
REFERENCE = lazy_pattern(r"(\.|::|->)?([A-Za-z_$][\w$]*+)")
# A receiver and its member, as in `self.total`.
MEMBER_OF = lazy_pattern(r"\b(\w++)[?!]?\s*+(?:\.|::|->)(?=(\w+))")
SELF = frozenset({"self", "Self", "cls", "this", "static"})
GO_RECEIVER = lazy_pattern(r"\nfunc \((\w+) ")
# A variable that is assigned inside a block, or that a `for` loop binds.
LOCAL = lazy_pattern(r"(?m)^[ \t]++(?:let |const |var )?([a-z_]\w*+) *+:?=(?![=>])|\bfor (\w++)")
# The key of a field or an argument, as in `Check{Message: text}` or `send(message=text)`.
KEY = lazy_pattern(r"(?m)(?:^[ \t]++|[{(,] *+)[A-Za-z_]\w*+(?::(?![:=])(?= )|=(?![=>]))")
PARAMETERS = lazy_pattern(r"\b(?:def|function|fn|func) \w++(\([^)]{0,600})")
PARAMETER = lazy_pattern(r"[(,]\s*+([a-z_]\w*+)")


class EditSite(Struct, frozen=True):
    """Lines that will probably be edited."""

    path: str
    span: Span
    name: str  # Of its unit. It is empty for a linked file or range.
    likelihood: float


class UsedNames(Struct, frozen=True):
    """The names in some code. `cart.total()` has the bare name `cart` and the member `total`."""

    bare: set[str]
    members: set[str]
    receivers: dict[str, set[str]]  # By member, what stands before it.


class Definition(Struct, frozen=True):
    """A symbol that one file can use."""

    path: str
    symbol: Symbol
    edge: Edge | None = None  # The import, if it is defined in another file.


def references_of(reader: Reader, site: EditSite) -> Iterator[Definition]:
    """Yield the definitions that some lines refer to, other than those in or around them."""
    names = names_in(reader, site)
    enclosing = _enclosing_names(reader.symbols(site.path), line=site.span[0])
    definitions = list(_spelled_alike(reader, site, names, enclosing))
    owners_of = defaultdict(set)
    for definition in definitions:
        owner, _, name = definition.symbol.name.rpartition(".")
        if owner:
            owners_of[name].add(owner)
    for definition in definitions:
        owner, _, name = definition.symbol.name.rpartition(".")
        if not owner or owner in _owners_meant(owners_of[name], enclosing, names):
            yield definition


def _owners_meant(owners: set[str], enclosing: set[str], names: UsedNames) -> set[str]:
    """Choose among the classes that have a member of one name. There may be no telling."""
    if len(owners) == 1:
        return owners
    return owners & enclosing or owners & names.bare


def _spelled_alike(
    reader: Reader, site: EditSite, names: UsedNames, enclosing: set[str]
) -> Iterator[Definition]:
    """Yield the definitions in the site's own file and its imports that its names may mean."""
    first, last = site.span
    for symbol in _in_own_file(reader, site.path, names, enclosing):
        if symbol.end < first or last < symbol.start:
            yield Definition(site.path, symbol)
    edges = (edge for edge in reader.imports(site.path) if edge.target not in reader.project.tests)
    for edge in islice(edges, MOST_IMPORTS):
        if edge.names:
            yield from _imported_by_name(reader, edge, names)
        else:
            yield from _in_module(reader, edge, names)


def _in_own_file(
    reader: Reader, path: str, names: UsedNames, enclosing: set[str]
) -> Iterator[Symbol]:
    """Yield the symbols of the code's own file that it names."""
    symbols = reader.symbols(path)
    need_a_receiver = _classes_with_explicit_self(path, symbols)
    own_receivers = SELF.union(enclosing, GO_RECEIVER.findall(reader.whole(path)))
    for symbol in symbols:
        owner, _, name = symbol.name.rpartition(".")
        is_bare = name in names.bare and owner not in need_a_receiver
        if not is_bare and not (owner and name in names.members):
            continue
        is_on_self = is_bare or not own_receivers.isdisjoint(names.receivers.get(name, ()))
        is_own = not owner or owner in enclosing
        if (is_own and is_on_self) or len(words_of(name)) > 1:
            yield symbol


def _enclosing_names(symbols: Sequence[Symbol], line: int) -> set[str]:
    """Name the symbols around a line, and their owners: a Go method stands outside its type."""
    around = {symbol.name for symbol in symbols if symbol.start <= line <= symbol.end}
    return around | {name.rpartition(".")[0] for name in around}


def _classes_with_explicit_self(path: str, symbols: Sequence[Symbol]) -> set[str]:
    """Name a file's classes whose members a bare name cannot mean, as in Python but not Java."""
    language = language_of(path)
    if language and language.implicit_self:
        return set()
    return {symbol.name for symbol in symbols if symbol.kind in ("class", "type")}


def _in_module(reader: Reader, edge: Edge, names: UsedNames) -> Iterator[Definition]:
    """Follow an import of a whole module.

    Its symbols are used as members, as in `tax.rate`. They may also be bare names if the import
    brings them all into scope, as `from tax import *` and `#include` do.
    """
    if "*" in edge.aliases or not edge.aliases:
        wanted = names.bare | names.members
    elif names.bare.intersection(edge.aliases):
        wanted = names.members
    else:
        return
    for symbol in reader.symbols(edge.target):
        if symbol.name in wanted:
            yield Definition(edge.target, symbol, edge)


def _imported_by_name(reader: Reader, edge: Edge, names: UsedNames) -> Iterator[Definition]:
    """Follow an import of some names. For a class, also yield the methods that are called."""
    aliases = dict(zip(edge.names, edge.aliases, strict=False))
    for path, symbol in reader.origins(edge):
        local_name = aliases.get(symbol.name, symbol.name)
        if local_name in names.bare or symbol.name in names.members:
            yield Definition(path, symbol, edge)
        if symbol.kind in ("class", "type"):
            yield from _methods(reader, path, symbol, names.members, edge)


def _methods(
    reader: Reader, path: str, owner: Symbol, members: set[str], edge: Edge
) -> Iterator[Definition]:
    """Yield the methods of an imported class that are called. A one-word name could be anyone's."""
    for symbol in reader.symbols(path):
        outer, _, name = symbol.name.rpartition(".")
        if outer == owner.name and name in members and len(words_of(name)) > 1:
            yield Definition(path, symbol, edge)


def names_in(reader: Reader, site: EditSite) -> UsedNames:
    """Return the names in some code, outside its comments and strings.

    Its own variables and parameters are left out, since they hide whatever else has their names.
    """
    names = UsedNames(bare=set(), members=set(), receivers={})
    language = language_of(site.path)
    if not language:
        return names
    code = "\n".join(language.code_lines(reader.text(site.path, site.span)))
    local = {"".join(groups) for groups in LOCAL.findall(code)}
    for parameters in PARAMETERS.findall(code):
        local.update(PARAMETER.findall(parameters))
    for member_sign, name in REFERENCE.findall(KEY.sub(" ", code)):
        if member_sign:
            names.members.add(name)
        elif name not in local:
            names.bare.add(name)
    for receiver, member in MEMBER_OF.findall(code):
        names.receivers.setdefault(member, set()).add(receiver)
    return names
