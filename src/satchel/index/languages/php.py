"""PHP. A class is found by the namespace that its file declares, as an autoloader would."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import (
    DefinitionNode,
    Language,
    SourceFile,
    child,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from satchel.index.imports import Importer

INCLUDES = [f"{word}{once}_expression" for word in ("require", "include") for once in ("", "_once")]
LITERAL_PATH = lazy_pattern(
    r"""\(?\s*+(?:(?:__DIR__|dirname\(__\w++\))\s*+\.\s*+)?["']([^"'$]+)["']\s*+\)?"""
)

PROSE = "|".join(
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
    for node in source.statements(rb"use\b", "namespace_use_declaration"):
        group = child(node, "namespace_use_group")
        prefix = text_of(child(node, "namespace_name")) + "\\" if group else ""
        for clause in (group or node).named_children:
            if name := text_of(child(clause, "qualified_name", "name")):
                alias = field(clause, "alias") or name.rpartition("\\")[2]
                yield Import((prefix + name).lstrip("\\"), line_of(node), (("", alias),))
    for node in source.statements(rb"require|include", *INCLUDES):
        given = text_of(node.named_children[-1]) if node.named_children else ""
        if literal := LITERAL_PATH.fullmatch(given):
            yield Import(f"./{literal[1].lstrip('/')}", line_of(node), (("*", "*"),))
        else:
            yield Import(given, line_of(node), kind="dynamic")
    for made, line in source.matches(r"\bnew \$\w+").items():
        yield Import(made, line, kind="dynamic")
    namespaces = _namespaces(source)
    for name, line in source.matches(r"(?<![\w\\])\\?\w++(?:\\\w++)++").items():
        if not source.code[line - 1].lstrip().startswith(("use ", "namespace ")):
            whole = name if name.startswith("\\") else f"{namespaces[0]}\\{name}"
            yield Import(whole.lstrip("\\"), line, (("", name.rpartition("\\")[2]),), "guess")
    yield from (Import(name, 1, kind="scope") for name in (*namespaces, ""))


def offers(source: SourceFile) -> list[tuple[str, str]]:
    return [(namespace, name) for namespace in _namespaces(source) for name in source.outermost]


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    if wanted.kind == "scope":
        return file.uses(wanted.module)
    if wanted.module.startswith("./"):
        for folder in file.folders:
            if target := file.layout.first(posixpath.join(folder, wanted.module), ""):
                return file.edges(target, wanted)
        return [] if "/vendor/" in wanted.module else None
    namespace, _, name = wanted.module.rpartition("\\")
    alias = wanted.names[0][1]
    if found := file.nearest(file.offered(namespace).get(name, ())):
        return file.edges(found[0], wanted, [(name, alias)])
    return file.uses(wanted.module, qualifier=f"{alias}\\")  # It may name a namespace.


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
    literals=PROSE,
    interpolated='"|<<<',
    offers=offers,
    mentions=lambda source: source.matches(
        r"(?<![\w$])(?<!->)(?<!::)(?<!function )(?<!\w\\)[A-Za-z_]\w*+(?:\\\w++)?"
    ),
)
