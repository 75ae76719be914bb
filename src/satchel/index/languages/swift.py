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
    bound_to,
    child,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import, Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

# The three namespaces in which files offer names.
EVERY_MODULE = ""  # The names of all modules together. `resolve` keeps those that a file can see.
EXPORTED = "@_exported"  # The modules that another module re-exports.
INITIALIZERS = "init "  # The types to which an extension adds an `init`.
# The brackets of an interpolation, `\(total)`, which may hold two more levels of brackets.
BRACKETED = r"\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)"
STRING = (
    rf'"""[\s\S]*?(?:"""|\Z)|#+"(?!"").*?(?:"#+|(?=\n)|\Z)|"(?:[^"\\\n]++|\\{BRACKETED}|\\.)*+"?'
)


def grammar(suffix: str) -> object:
    import tree_sitter_swift

    return tree_sitter_swift.language()


def container(node: Node) -> DefinitionNode:
    """Define a class, struct, enum, actor or protocol. An extension takes the name of its type."""
    name = field(node, "name").partition("<")[0]
    return DefinitionNode(name, "class", node.child_by_field_name("body"), members=True)


def function(node: Node) -> DefinitionNode:
    name = text_of(child(node, "init", "deinit", "subscript")) or field(node, "name").strip("`")
    return DefinitionNode(name, "function", child(node, "function_body", "computed_property"))


def property_(node: Node) -> DefinitionNode | None:
    """Define a property: as a function if it is computed, and else as one or more constants."""
    names = []
    for pattern in node.children_by_field_name("name"):
        if name := field(pattern, "bound_identifier"):
            names.append(name.strip("`"))
    if names and (body := node.child_by_field_name("computed_value")):
        return DefinitionNode(names[0], "function", body)
    return language.constants(names)


def _modules(source: SourceFile) -> Iterator[tuple[Node, str]]:
    """Yield each import statement with the name of its module."""
    for node in source.statements(rb"import", "import_declaration"):
        yield node, text_of(child(node, "identifier")).partition(".")[0]


def imports(source: SourceFile) -> Iterator[Import]:
    """Yield one scope that lists all the imported modules, and then each statement.

    An import takes no names of its own, so only the scope resolves to edges. The statements are
    there to record their lines.
    """
    yield Import(" ".join(name for _, name in _modules(source)), 1, kind="scope")
    for node, name in _modules(source):
        yield Import(name, line_of(node), bound_to(""))
    yield from source.dynamic_imports(r"\bNSClassFromString\b")


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer what is not private, and what extensions add to types that are defined elsewhere."""
    for node, name in _modules(source):
        if EXPORTED in text_of(node):
            yield EXPORTED, name
    extension = None  # The latest extension, unless that is private.
    for symbol in source.symbols:
        is_private = re.search(r"private\b(?!\()", source.before_name(symbol))
        if _is_extension(source, symbol):
            extension = None if is_private else symbol
            if extension:
                yield EVERY_MODULE, f"{symbol.name}."
        elif is_private:
            continue
        elif "." not in symbol.name:
            yield EVERY_MODULE, symbol.name
        elif extension and symbol.end <= extension.end:
            yield from _offers_of_member(extension, symbol)


def _offers_of_member(extension: Symbol, symbol: Symbol) -> Iterator[tuple[str, str]]:
    """Offer an extension's own member: an initializer by its type, and any other as `.name`."""
    owner, _, member = symbol.name.rpartition(".")
    if owner != extension.name:
        return
    if member == "init":
        yield INITIALIZERS, owner
    else:
        yield EVERY_MODULE, f".{member}"


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names and members in use, and the types whose extensions belong to this file."""
    # A name before a colon is an argument's label, unless it is a type's.
    lines = source.matches(r"(?<![\w.])(?:[A-Z]\w*|[^\W\d]\w*+(?!:))|\.[^\W\d]\w*")
    calls = source.matches(r"(?<![\w.])(?<!func )[^\W\d]\w*+(?= ?[({])")  # Of `self`, perhaps.
    defined = {
        symbol.name: symbol for symbol in source.symbols if not _is_extension(source, symbol)
    }
    hidden = {name.rpartition(".")[2] for name in defined}
    for name, line in calls.items():
        if name not in hidden:
            lines[f".{name}"] = line
        if name[0].isupper():
            lines[INITIALIZERS + name] = line
    for name, symbol in defined.items():
        if symbol.kind == "class":
            lines[f"{name}."] = symbol.signature[0]
    return {
        name: line
        for name, line in lines.items()
        if name not in hidden and "import " not in source.code[line - 1]
    }


def _is_extension(source: SourceFile, symbol: Symbol) -> bool:
    return "extension" in source.before_name(symbol).split()


def resolve(file: Importer, imported: Import) -> list[Edge]:
    """Match a file's names with those of all modules, and keep the edges that it can really have.

    The target must be in a module that the file sees.
    """
    if imported.kind != "scope":
        return []
    layout = file.layout
    own_module = layout.once(_module_of, file.path)
    visible = {"", own_module, *imported.module.split(), *file.offered(EXPORTED)}
    edges = file.edges_by_name(EVERY_MODULE)
    edges += file.edges_by_name(INITIALIZERS, qualifier=INITIALIZERS)
    return [
        edge
        for edge in edges
        if layout.once(_module_of, edge.target) in visible and _may_depend(file.path, edge.target)
    ]


def _may_depend(source: str, target: str) -> bool:
    """Tell whether one file can use another. Only a test uses a test, and none uses a manifest."""
    return (is_test(source) or not is_test(target)) and not target.endswith("Package.swift")


def _module_of(layout: Layout, path: str) -> str:
    """Name the package target that holds a file; empty if unknown, as in an Xcode project."""
    match = re.match(r"(.*/)?(?:Sources|Tests)/([^/]+)/", path)
    if not match:
        return ""
    package_folder, target = match.groups("")
    return target if f'"{target}"' in layout.once(_manifest, package_folder) else ""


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
    interpolation=rf"(?<=\\){BRACKETED}",
    constructors=("init", "deinit", "subscript", "callAsFunction"),
    implicit_self=True,
    offers=offers,
    mentions=mentions,
)
