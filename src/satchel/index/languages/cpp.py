"""C++: C, with classes, namespaces and templates. It also reads C's headers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index import language
from satchel.index.language import DefinitionNode, child, field
from satchel.index.languages import c

if TYPE_CHECKING:
    from tree_sitter import Node

METHODS = ("function_definition", "declaration", "template_declaration")


def grammar(suffix: str) -> object:
    import tree_sitter_cpp

    return tree_sitter_cpp.language()


def record(node: Node) -> DefinitionNode | None:
    """Define a class or a struct. A struct with no methods is a type, as it is in C."""
    body = node.child_by_field_name("body")
    name = field(node, "name").partition("<")[0].replace("::", ".")
    if not body or not name:
        return None
    if node.type == "class_specifier" or child(body, *METHODS):
        return DefinitionNode(name, "class", body, members=True)
    return DefinitionNode(name, "type", body, members=True)


LANGUAGE = replace(
    c.LANGUAGE,
    grammar=grammar,
    rules={
        **c.LANGUAGE.rules,
        "class_specifier": record,
        "struct_specifier": record,
        "field_declaration": c.declaration,
        "alias_declaration": language.TYPE,
        "concept_definition": language.TYPE,
    },
    containers={*c.LANGUAGE.containers, "namespace_definition"},
    wrappers={*c.LANGUAGE.wrappers, "template_declaration", "field_declaration"},
    implicit_self=True,
    literals=rf'R"(\w{{0,16}})\([\s\S]*?(?:\)\1"|\Z)|{language.C_LITERALS}',
)
