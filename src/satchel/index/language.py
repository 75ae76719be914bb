"""What a language has to tell the index, and the tools that languages share."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.records.code import Edge, Import, Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

# Every pattern also ends where its line or the text does, so an unclosed one costs one pass.
SLASH_COMMENTS = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\[\s\S])*+"?'
SINGLE_QUOTED = r"'(?:[^'\\\n]++|\\[\s\S])*+'?"
CHARACTER = r"'(?:[^'\\\n]|\\.\w{0,8})'"
C_LITERALS = f"{SLASH_COMMENTS}|{DOUBLE_QUOTED}|{CHARACTER}"
BRACED = r"\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}"
DOLLAR_INTERPOLATION = rf"(?<=\$)(?<!\\\$)(?:\w+|{BRACED})"  # As in "$total" and "${cart.total}".


class DefinitionNode(Struct, frozen=True):
    """A definition. One with no name is only searched for the definitions inside it."""

    name: str
    kind: str
    body: Node | None = None  # The signature ends before it.
    members: bool = False  # Whether the body holds definitions too.
    also: tuple[str, ...] = ()  # The other names that it binds, as in `a, b = 1, 2`.
    through: Node | None = None  # Its last node, where the grammar puts its parts side by side.


DefinitionRule = Callable[["Node"], DefinitionNode | None]


class SourceFile(Struct, frozen=True, dict=True):
    """One file while it is being parsed."""

    path: str
    text: str
    data: bytes  # What `root` was parsed from, which may have been skimmed.
    root: Node
    symbols: tuple[Symbol, ...]
    language: Language
    deadline: float  # In this thread's CPU time.

    @cached_property
    def code(self) -> list[str]:
        return self.language.code_lines(self.text)

    def tokens(self, pattern: bytes) -> Iterator[Node]:
        """Yield the smallest node around each match: far quicker than visiting every node."""
        for match in re.finditer(pattern, self.data):
            if time.thread_time() > self.deadline:
                raise TimeoutError
            if node := self.root.descendant_for_byte_range(*match.span()):
                yield node

    def statements(self, keyword: bytes, *types: str) -> Iterator[Node]:
        """Yield the nodes of `types` that hold a keyword, however deep they lie."""
        for token in self.tokens(keyword):
            if not token.is_named and (parent := token.parent) and parent.type in types:
                yield parent

    def matches(self, pattern: str) -> dict[str, int]:
        """Return each match outside comments and strings, with the first line that has it."""
        find = re.compile(pattern).findall
        lines = reversed(list(enumerate(self.code, 1)))
        return {word: number for number, line in lines for word in find(line)}

    def before_name(self, symbol: Symbol) -> str:
        """Return the code of a definition's signature up to its name: modifiers and keywords."""
        first, last = symbol.signature
        name = re.escape(symbol.name.rpartition(".")[2])
        return re.split(rf"\b{name}\b", " ".join(self.code[first - 1 : last]), maxsplit=1)[0]

    @property
    def types(self) -> dict[str, int]:
        """The types defined here, each as `Name.`: how a file that extends a type refers to it."""
        return {f"{each.name}.": each.signature[0] for each in self.symbols if each.kind == "type"}

    @property
    def outermost(self) -> set[str]:
        """The names of the top-level symbols."""
        return {symbol.name.partition(".")[0] for symbol in self.symbols}


class Language(Struct, frozen=True):
    """How one language's files are read, and how their imports find other files."""

    grammar: Callable[[str], object]  # Loads the tree-sitter grammar for a suffix.
    rules: Mapping[str, DefinitionRule]  # By node type.
    imports: Callable[[SourceFile], Iterable[Import]]
    # None for an import that should be in the project and is not; nothing for a library's.
    resolve: Callable[[Importer, Import], Iterable[Edge] | None]
    containers: Collection[str] = ()  # Node types whose children may be definitions.
    wrappers: Collection[str] = ()  # The same, but part of the definition: `export`, a decorator.
    preamble: Collection[str] = ("comment",)  # Node types that belong to the definition below.
    literals: str = C_LITERALS  # Matches comments and strings.
    interpolated: str = ""  # Matches the start of a string that may hold code.
    interpolation: str = ""  # Or, where any string may: matches the code inside one.
    extract: Callable[[str], str] | None = None  # Takes the code out of markup, line for line.
    outside: Callable[[str], Iterable[Symbol]] | None = None  # Symbols that the grammar never sees.
    constructors: Collection[str] = ()  # Members that run where only their class is named.
    # For languages that reach a file by its namespace: each namespace and name that a file
    # defines, and each name that it uses with the first line that does.
    offers: Callable[[SourceFile], Iterable[tuple[str, str]]] | None = None
    mentions: Callable[[SourceFile], Mapping[str, int]] | None = None
    # The files that load before all that lies below their folder, and whether it sees their names.
    enclosing: Mapping[str, bool] | None = None
    # Whether a text keeps one of the names that it imports from those who take `*` from it.
    withholds: Callable[[str, str], bool] | None = None
    implicit_self: bool = False  # Whether a member can be named with nothing before it.
    namespaces: bool = False  # Whether a class with no methods only groups names, in any file.
    # Whether other languages reach a file's functions through a class that it does not define.
    has_file_class: bool = False
    export_list: str = ""  # Matches a statement that does nothing but export some names.
    own_tests: str = ""  # The name of the symbol in which a file holds its own tests.
    prepare: Callable[[bytes], bytes] | None = None  # Hides what would mislead the grammar.
    # Drops code that holds no definition or import, and keeps the lines' numbers. It may guess:
    # if what is left does not parse, the whole text is parsed.
    skim: Callable[[str], str] | None = None

    def code_lines(self, text: str) -> list[str]:
        """Return a file's lines with comments and plain strings taken out."""
        holds_code = re.compile(self.interpolated or "(?!)").match
        text = self.extract(text) if self.extract else text

        def blank(match: re.Match[str]) -> str:
            literal = match[0]
            if "{" in literal and holds_code(text, match.start()):
                return literal
            if self.interpolation and literal[0] != "/":
                return " ".join(["", *re.findall(rf"{self.interpolation}|\n", literal), ""])
            return " " + "\n" * literal.count("\n")

        return re.sub(self.literals, blank, text).split("\n")


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def constants(names: Sequence[str]) -> DefinitionNode | None:
    """Return the definition that binds these names at once, if there are any."""
    return DefinitionNode(names[0], "constant", also=tuple(names[1:])) if names else None


def field(node: Node | None, name: str) -> str:
    """Return the text of one of a node's fields; empty if it has none."""
    return text_of(node and node.child_by_field_name(name))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def child(node: Node | None, *types: str) -> Node | None:
    """Return a node's first child of one of `types`."""
    return next((each for each in node.children if each.type in types), None) if node else None


def named(kind: str, *, members: bool = False) -> DefinitionRule:
    """Make the rule for a node that has a `name` field, and maybe a `body`."""

    def rule(node: Node) -> DefinitionNode | None:
        name = field(node, "name")
        return (
            DefinitionNode(name, kind, node.child_by_field_name("body"), members) if name else None
        )

    return rule


FUNCTION = named("function")
CLASS = named("class", members=True)
TYPE = named("type")
CONSTANT = named("constant")
