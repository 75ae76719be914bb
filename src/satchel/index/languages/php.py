"""PHP. A class is found by the namespace that its file declares, as an autoloader would."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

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
    scope_import,
    text_of,
)
from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from satchel.index.imports import Importer

INCLUDES = (
    "require_expression",
    "require_once_expression",
    "include_expression",
    "include_once_expression",
)
LITERAL_PATH = lazy_pattern(
    r"""\(?\s*+(?:(?:__DIR__|dirname\(__\w++\))\s*+\.\s*+)?["']([^"'$]+)["']\s*+\)?"""
)

LITERALS = "|".join(
    [
        r"(?:\?>|\A(?!<\?))[\s\S]*?(?=<\?|\Z)",  # What lies outside the tags is only printed.
        r"(?://|#(?!\[))(?:[^?\n]++|\?(?!>))*+|/\*[\s\S]*?(?:\*/|\Z)",
        r"""<<<[ '"]*+(\w++)[\s\S]*?(?:\n[ \t]*+\1\b|\Z)""",
        r'"(?:[^"\\]++|\\[\s\S])*+"?',
        r"'(?:[^'\\]++|\\[\s\S])*+'?",
    ]
)


def grammar(suffix: str) -> object:
    import tree_sitter_php

    return tree_sitter_php.language_php()


def _namespaces(source: SourceFile) -> list[str]:
    nodes = source.statements(rb"namespace", "namespace_definition")
    return [field(node, "name") for node in nodes] or [""]


def imports(source: SourceFile) -> Iterator[Import]:
    namespaces = _namespaces(source)
    yield from _use_statements(source)
    yield from _included_files(source)
    yield from source.dynamic_imports(r"\bnew \$\w+")
    yield from _qualified_names(source, namespaces[0])
    yield from map(scope_import, (*namespaces, ""))


def _use_statements(source: SourceFile) -> Iterator[Import]:
    r"""Yield each name of a `use`, which may be a group such as `use Shop\{Cart, Money}`."""
    for node in source.statements(rb"use\b", "namespace_use_declaration"):
        group = child(node, "namespace_use_group")
        prefix = text_of(child(node, "namespace_name")) + "\\" if group else ""
        for clause in (group or node).named_children:
            if name := text_of(child(clause, "qualified_name", "name")):
                alias = field(clause, "alias") or name.rpartition("\\")[2]
                yield Import((prefix + name).lstrip("\\"), line_of(node), bound_to(alias))


def _included_files(source: SourceFile) -> Iterator[Import]:
    """Yield each `require` and `include`. A literal path gets `./`, to tell it from a class."""
    for node in source.statements(rb"require|include", *INCLUDES):
        argument = text_of(node.named_children[-1]) if node.named_children else ""
        if literal := LITERAL_PATH.fullmatch(argument):
            yield Import(f"./{literal[1].lstrip('/')}", line_of(node), EVERY_NAME)
        else:
            yield Import(argument, line_of(node), kind="dynamic")


def _qualified_names(source: SourceFile, namespace: str) -> Iterator[Import]:
    r"""Yield the names that code writes with a namespace, such as `\Shop\Cart`.

    One that does not start with a backslash is taken to be relative to `namespace`.
    """
    for name, line in source.matches(r"(?<![\w\\])\\?\w++(?:\\\w++)++").items():
        if not source.code[line - 1].lstrip().startswith(("use ", "namespace ")):
            whole = name if name.startswith("\\") else f"{namespace}\\{name}"
            yield Import(whole.lstrip("\\"), line, bound_to(name.rpartition("\\")[2]), "guess")


def offers(source: SourceFile) -> list[tuple[str, str]]:
    return [(namespace, name) for namespace in _namespaces(source) for name in source.outermost]


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.kind == "scope":
        return file.edges_by_name(imported.module)
    if imported.module.startswith("./"):
        for folder in file.folders:
            if target := file.layout.find(posixpath.join(folder, imported.module)):
                return file.edges_to(target, imported)
        return [] if "/vendor/" in imported.module else None
    namespace, _, name = imported.module.rpartition("\\")
    _, alias = imported.names[0]
    if definers := file.nearest(file.offered(namespace).get(name, ())):
        return file.edges_to(definers[0], imported, [(name, alias)])
    return file.edges_by_name(imported.module, qualifier=f"{alias}\\")  # It may name a namespace.


LANGUAGE = Language(
    grammar,
    {
        "class_declaration": language.CLASS,
        "interface_declaration": language.CLASS,
        "trait_declaration": language.CLASS,
        "enum_declaration": language.CLASS,
        "function_definition": language.FUNCTION,
        "method_declaration": language.FUNCTION,
        "const_element": lambda node: DefinitionNode(text_of(child(node, "name")), "constant"),
    },
    imports,
    resolve,
    constructors=("__construct",),
    containers={"namespace_definition", "compound_statement", "if_statement", "else_clause"},
    wrappers={"const_declaration"},
    literals=LITERALS,
    interpolated='"|<<<',
    offers=offers,
    mentions=lambda source: source.matches(
        r"(?<![\w$])(?<!->)(?<!::)(?<!function )(?<!\w\\)[A-Za-z_]\w*+(?:\\\w++)?"
    ),
)
