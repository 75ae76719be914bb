"""Java. A class is found by the package that its file declares, wherever that file lies."""

from __future__ import annotations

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

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

NAMES = ("scoped_identifier", "identifier")


def grammar(suffix: str) -> object:
    import tree_sitter_java

    return tree_sitter_java.language()


def constant(node: Node) -> DefinitionNode | None:
    declarator = node.child_by_field_name("declarator")
    shared = node.type == "constant_declaration" or child(child(node, "modifiers"), "static")
    return DefinitionNode(field(declarator, "name"), "constant") if declarator and shared else None


def _package(source: SourceFile) -> str:
    return text_of(child(child(source.root, "package_declaration"), *NAMES))


def imports(source: SourceFile) -> Iterator[Import]:
    for node in source.statements(rb"import", "import_declaration"):
        name = text_of(child(node, *NAMES))
        alias = "*" if child(node, "asterisk") else name.rpartition(".")[2]
        yield Import(name, line_of(node), (("", alias),))
    yield Import(_package(source), 1, kind="scope")
    yield from unstated_imports(source)


def unstated_imports(source: SourceFile) -> Iterator[Import]:
    """Yield the classes that are spelled with their package, and the calls that load one."""
    for name, line in source.matches(r"(?<![\w.])(?:[a-z]\w*+\.){2,}+[A-Z]\w*").items():
        if not source.code[line - 1].startswith("import"):
            yield Import(name, line, (("", name.rpartition(".")[2]),), "guess")
    loaders = r"\bClass\.forName|\bServiceLoader\.load|\.loadClass\b"
    for call, line in source.matches(loaders).items():
        yield Import(call, line, kind="dynamic")


def offers(source: SourceFile) -> list[tuple[str, str]]:
    return [(_package(source), name) for name in source.outermost]


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    everything = ("", "*") in wanted.names
    if wanted.kind == "scope" or (everything and file.offered(wanted.module)):
        return file.uses(wanted.module)
    parts = wanted.module.split(".")
    for cut in range(len(parts) - 1, 0, -1):  # What follows the class is one of its members.
        if offered := file.offered(".".join(parts[:cut])):
            if found := file.nearest(offered.get(parts[cut], ())):
                taken = (".".join(parts[cut:]), "*" if everything else parts[-1])
                return file.edges(found[0], wanted, [taken])
            return None if parts[cut][:1].isupper() else []
    return []


LANGUAGE = Language(
    grammar,
    {
        "class_declaration": language.CLASS,
        "interface_declaration": language.CLASS,
        "enum_declaration": language.CLASS,
        "record_declaration": language.CLASS,
        "annotation_type_declaration": language.TYPE,
        "method_declaration": language.FUNCTION,
        "constructor_declaration": language.FUNCTION,
        "compact_constructor_declaration": language.FUNCTION,
        "field_declaration": constant,
        "constant_declaration": constant,
    },
    imports,
    resolve,
    containers={"enum_body_declarations"},
    preamble={"line_comment", "block_comment"},
    literals=rf'"""[\s\S]*?(?:"""|\Z)|{language.C_LITERALS}',
    implicit_self=True,
    offers=offers,
    mentions=lambda source: source.matches(r"(?<![\w.])[A-Z]\w*"),
)
