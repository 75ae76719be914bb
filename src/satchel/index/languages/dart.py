"""Dart. An import names a file, by a relative path or by its package's `pubspec.yaml`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index import language
from satchel.index.language import (
    EVERY_NAME,
    DefinitionNode,
    Language,
    SourceFile,
    bound_to,
    child,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

SIGNATURES = (
    *("function_signature", "getter_signature", "setter_signature", "operator_signature"),
    *("constructor_signature", "constant_constructor_signature", "factory_constructor_signature"),
    "redirecting_factory_constructor_signature",
)
VARIABLES = ("static_final_declaration_list", "initialized_identifier_list")
# The namespaces in which files offer the names of their extensions and of their libraries.
EXTENSIONS, LIBRARIES = "extensions", "libraries"


def grammar(suffix: str) -> object:
    import tree_sitter_dart

    return tree_sitter_dart.language()


def _string_pattern(quote: str) -> str:
    """Return a pattern for the long, raw and ordinary strings that use one kind of quote."""
    long = rf"{quote * 3}[\s\S]*?(?:{quote * 3}|\Z)"
    raw = rf"(?<=\br){quote}[^{quote}\n]*+{quote}?"
    return rf"{long}|{raw}|{quote}(?:[^{quote}\\\n$]++|\\.|\${language.BRACED}|\$)*+{quote}?"


def container(node: Node) -> DefinitionNode:
    """Define a class, mixin, enum or extension.

    An extension's name is left out of its members' names, since their callers never write it.
    """
    name = "" if node.type == "extension_declaration" else text_of(child(node, "identifier"))
    body = child(node, "class_body", "enum_body", "extension_body")
    return DefinitionNode(name, "class", body, members=True)


def function(node: Node) -> DefinitionNode | None:
    """Define a function by its signature. This grammar makes the body the signature's sibling."""
    signature = node if node.type in SIGNATURES else child(node, *SIGNATURES)
    if not signature:
        return None
    name = "operator"
    for part in signature.children:
        if part.type == "formal_parameter_list":
            break
        if part.type == "identifier":
            name = text_of(part)  # The last one, as in `Money.zero()`.
    body = node.next_named_sibling
    if body and body.type == "function_body":
        return DefinitionNode(name, "function", body, through=body)
    return DefinitionNode(name, "function")


def variables(node: Node) -> DefinitionNode | None:
    names = (text_of(child(declarator, "identifier")) for declarator in node.named_children)
    return language.constants(list(filter(None, names)))


def member(node: Node) -> DefinitionNode | None:
    declared = child(node, *VARIABLES)
    return variables(declared) if declared else function(node)


def alias(node: Node) -> DefinitionNode | None:
    name = re.search(r"(\w+)\s*+(?:<[^=(]*>)?\s*+[=(]", text_of(node)[:500])
    return DefinitionNode(name[1], "type") if name else None


def imports(source: SourceFile) -> Iterator[Import]:
    for node in _directives(source):
        names = _names(node)
        # A conditional import has a file for each platform.
        for uri in re.findall(r"""(?<!== )['"]([^'"\s]+\.dart)['"]""", text_of(node)):
            yield Import(uri, line_of(node), names)
        if library := child(node, "dotted_identifier_list"):
            yield Import(text_of(library), line_of(node), names)


def _directives(source: SourceFile) -> Iterator[Node]:
    for node in source.root.named_children:
        if node.type in ("part_directive", "part_of_directive"):
            yield node
    yield from source.statements(rb"import|export", "import_specification", "library_export")


def _names(directive: Node) -> tuple[tuple[str, str], ...]:
    """Return what a directive binds: a prefix with `as`, some names with `show`, or else all."""
    if prefix := child(directive, "identifier"):
        return bound_to(text_of(prefix))
    shown: list[str] = []
    for clause in directive.children:
        if child(clause, "show"):
            shown += map(text_of, clause.named_children)
    return tuple((name, name) for name in shown if name.isidentifier()) or EVERY_NAME


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    for node in source.root.named_children:
        if node.type == "extension_declaration":
            yield EXTENSIONS, field(node, "name")
        elif node.type == "library_name":
            yield LIBRARIES, text_of(child(node, "dotted_identifier_list"))


def withholds(text: str, name: str) -> bool:
    """Assume that a file passes on nothing that it imports, unless it has `export` or `part`."""
    return not re.search(r"(?m)^(?:export|part)\b", text)


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.module.startswith("package:"):
        package, _, inner = imported.module.removeprefix("package:").partition("/")
        folders = file.nearest(file.layout.once(_packages).get(package, ()))
        if not folders:
            return []
        target = file.layout.find(posixpath.join(folders[0], "lib", inner))
    elif imported.module.endswith(".dart"):
        target = file.find_relative(imported.module)
    else:  # `part of` may give the name of a library.
        libraries = file.nearest(file.offered(LIBRARIES).get(imported.module, ()))
        target = libraries[0] if libraries else None
    if not target:
        return None
    if any(name and name in file.offered(EXTENSIONS) for name, _ in imported.names):
        # Showing an extension brings in its members, which are used by their own names.
        imported = replace(imported, names=EVERY_NAME)
    return file.edges_to(target, imported)


def _packages(layout: Layout) -> dict[str, list[str]]:
    """Map the name of each package in the project to its folders."""
    folders: dict[str, list[str]] = {}
    for path in layout.files_named("pubspec.yaml"):
        if name := re.search(r"""(?m)^name:[ \t]*['"]?(\w+)""", layout.read(path)):
            folders.setdefault(name[1], []).append(posixpath.dirname(path))
    return folders


LANGUAGE = Language(
    grammar,
    {
        "class_definition": container,
        "mixin_declaration": container,
        "enum_declaration": container,
        "extension_declaration": container,
        "extension_type_declaration": container,
        "type_alias": alias,
        "declaration": member,
        **dict.fromkeys(("method_signature", *SIGNATURES), function),
        **dict.fromkeys(VARIABLES, variables),
    },
    imports,
    resolve,
    preamble={"comment", "documentation_comment", "annotation"},
    literals="|".join([language.SLASH_COMMENTS, _string_pattern('"'), _string_pattern("'")]),
    interpolation=language.DOLLAR_INTERPOLATION,
    constructors=("operator", "call"),
    implicit_self=True,
    offers=offers,
    withholds=withholds,
)
