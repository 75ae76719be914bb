"""Swift. A file sees all of its module, so the names that it uses say which files it needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.kinds import is_test
from satchel.index.language import (
    DefinitionNode,
    Language,
    SourceFile,
    child,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import, Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

EVERY_MODULE = ""  # One namespace holds all names. `resolve` keeps those that a file can see.
EXPORTED = "@_exported"  # This one holds the modules that another hands on to its importers.
INITIALIZERS = "init "  # And this, the types to which an extension adds an `init`.
HOLE = r"\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)"
STRING = rf'"""[\s\S]*?(?:"""|\Z)|#+"(?!"").*?(?:"#+|(?=\n)|\Z)|"(?:[^"\\\n]++|\\{HOLE}|\\.)*+"?'


def grammar(suffix: str) -> object:
    import tree_sitter_swift

    return tree_sitter_swift.language()


def container(node: Node) -> DefinitionNode:
    """A class, struct, enum, actor or protocol. An extension goes by the name of its type."""
    name = field(node, "name").partition("<")[0]
    return DefinitionNode(name, "class", node.child_by_field_name("body"), members=True)


def function(node: Node) -> DefinitionNode:
    name = text_of(child(node, "init", "deinit", "subscript")) or field(node, "name").strip("`")
    return DefinitionNode(name, "function", child(node, "function_body", "computed_property"))


def property_(node: Node) -> DefinitionNode | None:
    patterns = node.children_by_field_name("name")
    names = [name.strip("`") for each in patterns if (name := field(each, "bound_identifier"))]
    if names and (body := node.child_by_field_name("computed_value")):
        return DefinitionNode(names[0], "function", body)
    return language.constants(names)


def _modules(source: SourceFile) -> Iterator[tuple[Node, str]]:
    for node in source.statements(rb"import", "import_declaration"):
        yield node, text_of(child(node, "identifier")).partition(".")[0]


def imports(source: SourceFile) -> Iterator[Import]:
    """One scope names every imported module, since an import takes no names of its own."""
    yield Import(" ".join(name for _, name in _modules(source)), 1, kind="scope")
    for node, name in _modules(source):
        yield Import(name, line_of(node), (("", ""),))
    for call, line in source.matches(r"\bNSClassFromString\b").items():
        yield Import(call, line, kind="dynamic")


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer what is not private, and what extensions add to types that are defined elsewhere."""
    yield from ((EXPORTED, name) for node, name in _modules(source) if EXPORTED in text_of(node))
    extended = None
    for symbol in source.symbols:
        private = re.search(r"private\b(?!\()", source.before_name(symbol))
        if _is_extension(source, symbol):
            extended = None if private else symbol
            if extended:
                yield EVERY_MODULE, f"{symbol.name}."
        elif private:
            continue
        elif "." not in symbol.name:
            yield EVERY_MODULE, symbol.name
        elif extended and symbol.end <= extended.end:
            owner, _, member = symbol.name.rpartition(".")
            if owner == extended.name and member == "init":
                yield INITIALIZERS, owner
            elif owner == extended.name:
                yield EVERY_MODULE, f".{member}"


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names and members in use, and the types whose extensions belong to this file."""
    # A name before a colon is an argument's label, unless it is a type's.
    found = source.matches(r"(?<![\w.])(?:[A-Z]\w*|[^\W\d]\w*+(?!:))|\.[^\W\d]\w*")
    calls = source.matches(r"(?<![\w.])(?<!func )[^\W\d]\w*+(?= ?[({])")  # Of `self`, perhaps.
    own = {each.name: each for each in source.symbols if not _is_extension(source, each)}
    hidden = {name.rpartition(".")[2] for name in own}
    found |= {f".{name}": line for name, line in calls.items() if name not in hidden}
    found |= {INITIALIZERS + name: line for name, line in calls.items() if name[0].isupper()}
    found |= {f"{name}.": each.signature[0] for name, each in own.items() if each.kind == "class"}
    return {
        name: line
        for name, line in found.items()
        if name not in hidden and "import " not in source.code[line - 1]
    }


def _is_extension(source: SourceFile, symbol: Symbol) -> bool:
    return "extension" in source.before_name(symbol).split()


def resolve(file: Importer, wanted: Import) -> list[Edge]:
    if wanted.kind != "scope":
        return []
    layout = file.layout
    seen = {"", layout.once(_module_of, file.path), *wanted.module.split(), *file.offered(EXPORTED)}
    return [
        edge
        for edge in file.uses(EVERY_MODULE) + file.uses(INITIALIZERS, INITIALIZERS)
        if layout.once(_module_of, edge.target) in seen
        and (is_test(file.path) or not is_test(edge.target))
        and not edge.target.endswith("Package.swift")
    ]


def _module_of(layout: Layout, path: str) -> str:
    """Name the package target that holds a file; empty if unknown, as in an Xcode project."""
    found = re.match(r"(.*/)?(?:Sources|Tests)/([^/]+)/", path)
    if found and f'"{found[2]}"' in layout.once(_manifest, found[1] or ""):
        return found[2]
    return ""


def _manifest(layout: Layout, folder: str) -> str:
    return layout.read(f"{folder}Package.swift")


LANGUAGE = Language(
    grammar,
    {
        "class_declaration": container,
        "protocol_declaration": container,
        "function_declaration": function,
        "protocol_function_declaration": function,
        "init_declaration": function,
        "deinit_declaration": function,
        "subscript_declaration": function,
        "property_declaration": property_,
        "protocol_property_declaration": property_,
        "typealias_declaration": language.TYPE,
    },
    imports,
    resolve,
    preamble={"comment", "multiline_comment"},
    literals=f"{language.SLASH_COMMENTS}|{STRING}",
    interpolation=rf"(?<=\\){HOLE}",
    constructors=("init", "deinit", "subscript", "callAsFunction"),
    implicit_self=True,
    offers=offers,
    mentions=mentions,
)
