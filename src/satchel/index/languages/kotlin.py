"""Kotlin. It shares its packages with Java, and a package holds functions as well as classes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import (
    DefinitionNode,
    Language,
    SourceFile,
    bound_to,
    child,
    field,
    line_of,
    scope_import,
    text_of,
)
from satchel.index.languages import java
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

STRING = rf'"""[\s\S]*?(?:"{{3,}}|\Z)|"(?:[^"\\\n$]++|\\.|\${language.BRACED}|\$)*+"?'


def grammar(suffix: str) -> object:
    import tree_sitter_kotlin

    return tree_sitter_kotlin.language()


def container(node: Node) -> DefinitionNode:
    """Define a class, interface or object. A companion's members count as those of its class."""
    name = "" if node.type == "companion_object" else field(node, "name")
    return DefinitionNode(name, "class", child(node, "class_body", "enum_class_body"), members=True)


def function(node: Node) -> DefinitionNode:
    """Define a function or a constructor. Dots in a name in backticks become spaces."""
    name = field(node, "name").strip("`").replace(".", " ") or "constructor"
    return DefinitionNode(name, "function", child(node, "function_body", "block"))


def property_(node: Node) -> DefinitionNode | None:
    """Define a property: as a function if it has a getter or a setter, and else as a constant."""
    name = text_of(child(child(node, "variable_declaration"), "identifier"))
    if not name:
        return None
    if accessor := child(node, "getter", "setter"):
        return DefinitionNode(name, "function", accessor)
    return DefinitionNode(name, "constant")


def _package(source: SourceFile) -> str:
    return text_of(child(child(source.root, "package_header"), "qualified_identifier"))


def _extensions_of(package: str) -> str:
    """Name the namespace that holds a package's extensions, which are called after a dot."""
    return f"{package}\nextensions"


def imports(source: SourceFile) -> Iterator[Import]:
    for node in source.statements(rb"import", "import"):
        name = text_of(child(node, "qualified_identifier"))
        alias = text_of(child(node, "*", "identifier")) or name.rpartition(".")[2]
        yield Import(name, line_of(node), bound_to(alias))
    yield scope_import(_package(source))
    yield from java.unstated_imports(source)
    yield from _qualified_calls(source)


def _qualified_calls(source: SourceFile) -> Iterator[Import]:
    """Yield the functions that are called by their full name, as in `com.shop.total()`.

    Any chain of members looks like that, so it must start as the file's own package does.
    """
    top = re.escape(_package(source).partition(".")[0])
    if not top:
        return
    for name, line in source.matches(rf"(?<![\w.]){top}(?:\.[a-z]\w*+)++(?= ?[({{<])").items():
        yield Import(name, line, bound_to(name.rpartition(".")[2]), "guess")


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer the top-level names that are not private, and the class by which Java reaches them."""
    package = _package(source)
    for symbol in source.symbols:
        before = source.before_name(symbol)
        if "." in symbol.name or re.search(r"\bprivate\b", before):
            continue
        yield package, symbol.name
        if before.endswith("."):  # It has a receiver, as in `fun Money.rounded()`.
            yield _extensions_of(package), symbol.name
        if symbol.kind in ("function", "constant"):
            yield package, _class_for_java(source)


def _class_for_java(source: SourceFile) -> str:
    """Name the class in which Java finds a file's functions: `MoneyKt` for `Money.kt`."""
    if chosen := re.search(r'@file:JvmName\("(\w+)"', source.text):
        return chosen[1]
    stem = posixpath.basename(source.path).partition(".")[0]
    return f"{stem[:1].upper()}{stem[1:]}Kt"


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names in use. One that follows a dot keeps the dot.

    A bare name is left out if this file has a member or a private definition of that name.
    """
    used = source.matches(r"(?<!fun )(?<!val )(?<!var )(?<!class )(?:\.|\b(?<!\.))[^\W\d]\w*")
    offered = {name for _, name in offers(source)}
    hidden = {symbol.name.rpartition(".")[2] for symbol in source.symbols} - offered
    header = ("import ", "package ")
    return {
        name: line
        for name, line in used.items()
        if name not in hidden and not source.code[line - 1].startswith(header)
    }


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    is_wildcard = ("", "*") in imported.names
    if imported.kind == "scope" or (is_wildcard and file.offered(imported.module)):
        edges = file.edges_by_name(imported.module)
        return edges + file.edges_by_name(_extensions_of(imported.module), qualifier=".")
    package, _, name = imported.module.rpartition(".")
    # Overloads, and each platform's `actual`, define one name in several files.
    if definers := file.offered(package).get(name):
        _, alias = imported.names[0]
        taken = [(name, alias)]
        return [edge for path in definers for edge in file.edges_to(path, imported, taken)]
    return java.resolve(file, imported)


LANGUAGE = Language(
    grammar,
    {
        "class_declaration": container,
        "object_declaration": container,
        "companion_object": container,
        "function_declaration": function,
        "secondary_constructor": function,
        "property_declaration": property_,
        "type_alias": lambda node: DefinitionNode(field(node, "type"), "type"),
    },
    imports,
    resolve,
    preamble={"line_comment", "block_comment"},
    literals=rf"{language.SLASH_COMMENTS}|{STRING}|{language.CHARACTER}|`[^`\n]* [^`\n]*`",
    interpolation=language.DOLLAR_INTERPOLATION,
    constructors=("constructor", "invoke"),
    implicit_self=True,
    has_file_class=True,
    offers=offers,
    mentions=mentions,
)
