"""C#. `using` opens a namespace; the names that a file uses say which of its files it needs."""

from __future__ import annotations

import re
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
from satchel.index.language_registry import BY_SUFFIX
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")
FAMILY = BY_SUFFIX["cs"].family
GLOBAL = "global using"  # Not a namespace: it holds the namespaces that are open everywhere.
EVERY = "every namespace"  # Nor is this: it holds them all, for names that are spelled with theirs.


def grammar(suffix: str) -> object:
    import tree_sitter_c_sharp

    return tree_sitter_c_sharp.language()


def prepare(data: bytes) -> bytes:
    """Keep the first branch of each `#if`: two that each open a brace derail the grammar."""
    lines, skipping = data.split(b"\n"), [False]
    for number, line in enumerate(lines):
        word = line.lstrip()[:4]
        if word.startswith(b"#if"):
            skipping.append(skipping[-1])
        elif word in (b"#els", b"#eli") and len(skipping) > 1:
            skipping[-1] = True
        elif word == b"#end" and b"#endif" in line and len(skipping) > 1:
            skipping.pop()
        if skipping[-1] or word.startswith(b"#"):
            lines[number] = b" " * len(line)
    return b"\n".join(lines)


def constant(node: Node) -> DefinitionNode | None:
    declarator = child(child(node, "variable_declaration"), "variable_declarator")
    shared = any(text_of(each) in ("const", "static") for each in node.children)
    return DefinitionNode(field(declarator, "name"), "constant") if declarator and shared else None


def accessor(node: Node) -> DefinitionNode:
    body = node.child_by_field_name("accessors") or node.child_by_field_name("value")
    return DefinitionNode(field(node, "name") or "this", "function", body)


def _namespaces(source: SourceFile) -> list[str]:
    found = []
    for node in source.statements(rb"namespace", *NAMESPACES):
        outer = node.parent.parent if node.parent else None
        prefix = f"{field(outer, 'name')}." if outer and outer.type in NAMESPACES else ""
        found.append(prefix + field(node, "name"))
    return found or [""]


def _usings(source: SourceFile) -> Iterator[tuple[Node, str]]:
    for node in source.statements(rb"using", "using_directive"):
        if node.named_children:
            yield node, text_of(node.named_children[-1]).removeprefix("global::").partition("<")[0]


def imports(source: SourceFile) -> Iterator[Import]:
    split = [namespace.split(".") for namespace in _namespaces(source)]
    scopes = [".".join(parts[:length]) for parts in split for length in range(len(parts), -1, -1)]
    opening = child(source.root, *NAMESPACES)
    for node, name in _usings(source):
        alias = field(node, "name") or ("*" if child(node, "static") else "")
        inside = opening and opening.start_byte < node.start_byte
        for scope in scopes if inside else [""]:
            whole = f"{scope}.{name}".lstrip(".")
            yield Import(whole, line_of(node), (("", alias),) if alias else ())
    yield from (Import(scope, 1, kind="scope") for scope in (*scopes, GLOBAL, EVERY))
    loaders = r"\bType\.GetType(?=\()|\bAssembly\.Load\w*"
    for call, line in source.matches(loaders).items():
        yield Import(call, line, kind="dynamic")


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    names = source.outermost
    names |= {name.removesuffix("Attribute") for name in names}
    extensions = re.findall(r"\b(\w++)(?:<[\w, ]*+>)?\(\s*+this\s", "\n".join(source.code))
    for namespace in _namespaces(source):
        yield EVERY, namespace
        yield from ((namespace, name) for name in names)
        yield from ((namespace, f".{name}") for name in extensions)
    yield from ((GLOBAL, name) for node, name in _usings(source) if child(node, "global"))


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names and members, and each two that are joined by a dot."""
    pairs = source.matches(r"\b(?=([A-Z]\w*+\.[A-Z]\w*+))")
    return source.matches(r"\.[A-Z]\w*|\b[A-Z]\w*") | pairs


def resolve(file: Importer, wanted: Import) -> list[Edge]:
    if wanted.module == GLOBAL:
        return [edge for name in file.layout.once(_open_everywhere) for edge in file.uses(name)]
    if wanted.module == EVERY:
        ending = file.layout.once(_by_last_part)
        spelled = sorted(file.qualifiers & ending.keys())
        return [edge for last in spelled for x in ending[last] for edge in file.uses(x, f"{last}.")]
    namespace, _, name = wanted.module.rpartition(".")
    alias = wanted.names[0][1] if wanted.names else ""
    if alias and (found := file.offered(namespace).get(name)):
        return [edge for path in found for edge in file.edges(path, wanted, [(name, alias)])]
    return file.uses(wanted.module, alias and f"{alias}.")


def _open_everywhere(layout: Layout) -> list[str]:
    """List the namespaces that a `global using` or a project file opens."""
    builds = (layout.read(path) for path in layout.paths if path.endswith((".csproj", ".props")))
    listed = re.findall(r'<Using\s++Include="([\w.]++)"', "".join(builds))
    return sorted({*layout.offered(FAMILY, GLOBAL), *listed})


def _by_last_part(layout: Layout) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for namespace in filter(None, layout.offered(FAMILY, EVERY)):
        found.setdefault(namespace.rpartition(".")[2], []).append(namespace)
    return found


LANGUAGE = Language(
    grammar,
    {
        "class_declaration": language.CLASS,
        "struct_declaration": language.CLASS,
        "interface_declaration": language.CLASS,
        "record_declaration": language.CLASS,
        "enum_declaration": language.TYPE,
        "delegate_declaration": language.TYPE,
        "method_declaration": language.FUNCTION,
        "constructor_declaration": language.FUNCTION,
        "local_function_statement": language.FUNCTION,
        "operator_declaration": lambda node: DefinitionNode(
            f"operator{field(node, 'operator')}", "function", node.child_by_field_name("body")
        ),
        "property_declaration": accessor,
        "indexer_declaration": accessor,
        "field_declaration": constant,
    },
    imports,
    resolve,
    constructors=("this",),
    containers={*NAMESPACES, "declaration_list"},
    wrappers={"global_statement"},
    literals=rf'"""[\s\S]*?(?:"""|\Z)|@"(?:[^"]++|"")*+"?|{language.C_LITERALS}',
    interpolated=r"(?<=\$)",
    implicit_self=True,
    offers=offers,
    mentions=mentions,
    prepare=prepare,
)
