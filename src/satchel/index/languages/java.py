"""Java. A class is found by the package that its file declares, wherever that file lies."""

from __future__ import annotations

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
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

NAMES = ("scoped_identifier", "identifier")


def grammar(suffix: str) -> object:
    import tree_sitter_java

    return tree_sitter_java.language()


def constant(node: Node) -> DefinitionNode | None:
    """Define a field if it is static, as every field of an interface is."""
    declarator = node.child_by_field_name("declarator")
    is_static = node.type == "constant_declaration" or child(child(node, "modifiers"), "static")
    if not declarator or not is_static:
        return None
    return DefinitionNode(field(declarator, "name"), "constant")


def _package(source: SourceFile) -> str:
    return text_of(child(child(source.root, "package_declaration"), *NAMES))


def imports(source: SourceFile) -> Iterator[Import]:
    for node in source.statements(rb"import", "import_declaration"):
        name = text_of(child(node, *NAMES))
        alias = "*" if child(node, "asterisk") else name.rpartition(".")[2]
        yield Import(name, line_of(node), bound_to(alias))
    yield scope_import(_package(source))
    yield from unstated_imports(source)


def unstated_imports(source: SourceFile) -> Iterator[Import]:
    """Yield the classes that are spelled with their package, and the calls that load one."""
    for name, line in source.matches(r"(?<![\w.])(?:[a-z]\w*+\.){2,}+[A-Z]\w*").items():
        if not source.code[line - 1].startswith("import"):
            yield Import(name, line, bound_to(name.rpartition(".")[2]), "guess")
    yield from source.dynamic_imports(r"\bClass\.forName|\bServiceLoader\.load|\.loadClass\b")


def offers(source: SourceFile) -> list[tuple[str, str]]:
    return [(_package(source), name) for name in source.outermost]


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    """Resolve an import of a whole package, of a class, or of a member of a class."""
    is_wildcard = ("", "*") in imported.names
    if imported.kind == "scope" or (is_wildcard and file.offered(imported.module)):
        return file.edges_by_name(imported.module)
    # The longest prefix that is a known package is followed by the class, and then by a member.
    parts = imported.module.split(".")
    for length in range(len(parts) - 1, 0, -1):
        offered = file.offered(".".join(parts[:length]))
        if not offered:
            continue
        class_name = parts[length]
        if definers := file.nearest(offered.get(class_name, ())):
            alias = "*" if is_wildcard else parts[-1]
            return file.edges_to(definers[0], imported, [(".".join(parts[length:]), alias)])
        # A name in lower case is a subpackage, which may well be a library's.
        return None if class_name[:1].isupper() else []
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
