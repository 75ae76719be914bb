"""The interface that each module under `languages` implements, and the helpers that they share.

A `Language` does three jobs. Its `rules` turn nodes of the syntax tree into definitions. Its
`imports` lists what a `SourceFile` imports. Later, when all files are known, its `resolve` finds
the files that each import leads to.
"""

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

# Patterns for `Language.literals`. A comment or string that is never closed still matches, up to
# the end of its line or of the text. Otherwise it would be scanned again from each later opening.
SLASH_COMMENTS = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\[\s\S])*+"?'
SINGLE_QUOTED = r"'(?:[^'\\\n]++|\\[\s\S])*+'?"
CHARACTER = r"'(?:[^'\\\n]|\\.\w{0,8})'"
C_LITERALS = f"{SLASH_COMMENTS}|{DOUBLE_QUOTED}|{CHARACTER}"
BRACED = r"\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}"
DOLLAR_INTERPOLATION = rf"(?<=\$)(?<!\\\$)(?:\w+|{BRACED})"  # As in "$total" and "${cart.total}".

EVERY_NAME = (("*", "*"),)  # The `names` of an import that takes all that a module offers.


class DefinitionNode(Struct, frozen=True):
    """What a rule found at one node of the syntax tree. `parse` turns it into a `Symbol`.

    One with an empty name gives no symbol, and is only searched for the definitions inside it.
    """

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
    data: bytes  # The encoded text, or what `Language.skim` left of it. Nodes' offsets are in this.
    root: Node
    symbols: tuple[Symbol, ...]
    language: Language
    deadline: float  # In this thread's CPU time.

    @cached_property
    def code(self) -> list[str]:
        """The file's lines, without comments and plain strings."""
        return self.language.code_lines(self.text)

    def tokens(self, pattern: bytes) -> Iterator[Node]:
        """Yield the smallest node around each match of a pattern.

        This is far quicker than visiting every node. It raises `TimeoutError` once the deadline is
        past.
        """
        for match in re.finditer(pattern, self.data):
            if time.thread_time() > self.deadline:
                raise TimeoutError
            if node := self.root.descendant_for_byte_range(*match.span()):
                yield node

    def statements(self, keyword: bytes, *types: str) -> Iterator[Node]:
        """Yield each node of one of `types` that has a keyword as its direct child, at any depth.

        For example, `statements(rb"import", "import_declaration")` finds Java's imports.
        """
        for token in self.tokens(keyword):
            if not token.is_named and (parent := token.parent) and parent.type in types:
                yield parent

    def matches(self, pattern: str) -> dict[str, int]:
        """Map each match of a pattern, outside comments and strings, to its first line."""
        find = re.compile(pattern).findall
        lines = reversed(list(enumerate(self.code, 1)))  # An earlier line overwrites a later one.
        return {word: number for number, line in lines for word in find(line)}

    def dynamic_imports(self, pattern: str) -> Iterator[Import]:
        """Yield a dynamic import for each distinct match of a pattern, such as `Class.forName`."""
        for call, line in self.matches(pattern).items():
            yield Import(call, line, kind="dynamic")

    def before_name(self, symbol: Symbol) -> str:
        """Return the code of a definition's signature up to its name: modifiers and keywords."""
        first, last = symbol.signature
        name = re.escape(symbol.name.rpartition(".")[2])
        return re.split(rf"\b{name}\b", " ".join(self.code[first - 1 : last]), maxsplit=1)[0]

    @property
    def types(self) -> dict[str, int]:
        """Map each type that is defined here, spelled `Name.`, to its line.

        A file that adds methods to the type offers the same spelling. Listing these among the
        mentions therefore makes the type's file depend on that one.
        """
        return {
            f"{symbol.name}.": symbol.signature[0]
            for symbol in self.symbols
            if symbol.kind == "type"
        }

    @property
    def outermost(self) -> set[str]:
        """The names of the top-level symbols."""
        return {symbol.name.partition(".")[0] for symbol in self.symbols}


class Language(Struct, frozen=True):
    """How one language's files are read, and how their imports find other files.

    Only the first four fields are required.
    """

    grammar: Callable[[str], object]  # Loads the tree-sitter grammar for a suffix.
    rules: Mapping[str, DefinitionRule]  # The rule for each type of node that may be a definition.
    imports: Callable[[SourceFile], Iterable[Import]]
    # Returns an import's edges. There are none for a library. The result is None if the import
    # should lead to a file of the project, and that file was not found.
    resolve: Callable[[Importer, Import], Iterable[Edge] | None]

    # Types of node that are not definitions, but matter for finding them.
    containers: Collection[str] = ()  # Their children may be definitions, as those of an `if` may.
    wrappers: Collection[str] = ()  # Containers whose start belongs to the definition: `export`.
    preamble: Collection[str] = ("comment",)  # They belong to the definition just below them.

    # Patterns with which `code_lines` tells code from comments and strings.
    literals: str = C_LITERALS  # Matches comments and strings.
    interpolated: str = ""  # Matches at the start of a string that may hold code in braces.
    interpolation: str = ""  # Matches the code inside a string, if any string may hold some.

    # Hooks that change the text before it is read. None of them may move a line.
    prepare: Callable[[bytes], bytes] | None = None  # Blanks what would mislead the grammar.
    # Drops code that holds no definition or import, to save time. It may guess: if what is left
    # does not parse, the whole text is parsed.
    skim: Callable[[str], str] | None = None
    extract: Callable[[str], str] | None = None  # Takes the code out of markup, for `code_lines`.
    outside: Callable[[str], Iterable[Symbol]] | None = None  # Finds symbols without the grammar.

    # For languages that reach a file by its namespace. `offers` lists each namespace and name that
    # a file defines. `mentions` maps each name that it uses to the first line that does.
    offers: Callable[[SourceFile], Iterable[tuple[str, str]]] | None = None
    mentions: Callable[[SourceFile], Mapping[str, int]] | None = None

    # The rest is for following the impact of a change.
    constructors: Collection[str] = ()  # Members that run where only their class is named.
    # The names of files that load before every file below their folder. The value says whether
    # those files can also use their names, as they can with `conftest.py`.
    enclosing: Mapping[str, bool] | None = None
    # Given a file's text and a name that it imports, tells whether importing `*` from that file
    # leaves the name out.
    withholds: Callable[[str, str], bool] | None = None
    implicit_self: bool = False  # Whether a member can be named with nothing before it.
    namespaces: bool = False  # Whether a class with no methods only groups names, in any file.
    # Whether other languages reach a file's functions through a class that it does not define.
    has_file_class: bool = False
    export_list: str = ""  # Matches a statement that does nothing but export some names.
    own_tests: str = ""  # The name of the symbol in which a file holds its own tests.

    def code_lines(self, text: str) -> list[str]:
        """Return a file's lines with comments and plain strings taken out.

        Every line keeps its number. Code that is interpolated into a string stays.
        """
        holds_code = re.compile(self.interpolated or "(?!)").match  # `(?!)` never matches.
        if self.extract:
            text = self.extract(text)

        def blank(match: re.Match[str]) -> str:
            literal = match[0]
            if "{" in literal and holds_code(text, match.start()):
                return literal
            if self.interpolation and literal[0] != "/":  # With a slash, it is a comment.
                return " ".join(["", *re.findall(rf"{self.interpolation}|\n", literal), ""])
            return " " + "\n" * literal.count("\n")

        return re.sub(self.literals, blank, text).split("\n")


def scope_import(namespace: str) -> Import:
    """Return an import for a namespace that a file sees without asking, such as its own package."""
    return Import(namespace, 1, kind="scope")


def bound_to(alias: str) -> tuple[tuple[str, str], ...]:
    """Return the `names` of an import that binds the imported thing itself to `alias`."""
    return (("", alias),)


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
    """Return a node's first child of one of `types`. It takes None, so that calls can be nested."""
    if node:
        for candidate in node.children:
            if candidate.type in types:
                return candidate
    return None


def named(kind: str, *, members: bool = False) -> DefinitionRule:
    """Make the rule for a node that has a `name` field, and maybe a `body`."""

    def rule(node: Node) -> DefinitionNode | None:
        name = field(node, "name")
        if not name:
            return None
        return DefinitionNode(name, kind, node.child_by_field_name("body"), members)

    return rule


FUNCTION = named("function")
CLASS = named("class", members=True)
TYPE = named("type")
CONSTANT = named("constant")
