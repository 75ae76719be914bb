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
    bound_to,
    child,
    field,
    line_of,
    scope_import,
    text_of,
)
from satchel.index.language_registry import BY_SUFFIX
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")
FAMILY = BY_SUFFIX["cs"].family
# Two made-up namespaces, in which the offered names are themselves the names of namespaces.
GLOBAL = "global using"  # Those that a `global using` opens in every file.
EVERY = "every namespace"  # All that are declared. They resolve names such as `Billing.Invoice`.


def grammar(suffix: str) -> object:
    import tree_sitter_c_sharp

    return tree_sitter_c_sharp.language()


def prepare(data: bytes) -> bytes:
    """Blank the preprocessor lines, and all but the first branch of each `#if`.

    If two branches each open a brace, the grammar sees one too many.
    """
    lines = data.split(b"\n")
    skipping = [False]  # A stack, with one more entry for each `#if` that is open.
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
    """Define a field if it is `const` or `static`."""
    declarator = child(child(node, "variable_declaration"), "variable_declarator")
    is_shared = any(text_of(modifier) in ("const", "static") for modifier in node.children)
    if not declarator or not is_shared:
        return None
    return DefinitionNode(field(declarator, "name"), "constant")


def accessor(node: Node) -> DefinitionNode:
    """Define a property or an indexer. An indexer has no name, so it is called `this`."""
    body = node.child_by_field_name("accessors") or node.child_by_field_name("value")
    return DefinitionNode(field(node, "name") or "this", "function", body)


def _namespaces(source: SourceFile) -> list[str]:
    names = []
    for node in source.statements(rb"namespace", *NAMESPACES):
        outer = node.parent.parent if node.parent else None
        prefix = f"{field(outer, 'name')}." if outer and outer.type in NAMESPACES else ""
        names.append(prefix + field(node, "name"))
    return names or [""]


def _usings(source: SourceFile) -> Iterator[tuple[Node, str]]:
    """Yield each `using` directive with the name that it imports."""
    for node in source.statements(rb"using", "using_directive"):
        if node.named_children:
            yield node, text_of(node.named_children[-1]).removeprefix("global::").partition("<")[0]


def imports(source: SourceFile) -> Iterator[Import]:
    scopes = _enclosing_namespaces(source)
    first_namespace = child(source.root, *NAMESPACES)
    for node, name in _usings(source):
        names: tuple[tuple[str, str], ...] = ()
        if alias := field(node, "name"):
            names = bound_to(alias)
        elif child(node, "static"):
            names = bound_to("*")
        # Inside a namespace, a `using` may be relative to it or to any namespace around it.
        is_inside = first_namespace and first_namespace.start_byte < node.start_byte
        bases = scopes if is_inside else [""]
        for base in bases:
            yield Import(f"{base}.{name}".lstrip("."), line_of(node), names)
    yield from map(scope_import, (*scopes, GLOBAL, EVERY))
    yield from source.dynamic_imports(r"\bType\.GetType(?=\()|\bAssembly\.Load\w*")


def _enclosing_namespaces(source: SourceFile) -> list[str]:
    """List the namespaces that a file is in, innermost first: `A.B`, `A` and the global one."""
    scopes = []
    for namespace in _namespaces(source):
        parts = namespace.split(".")
        scopes += [".".join(parts[:length]) for length in range(len(parts), -1, -1)]
    return scopes


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer the top-level types and the extension methods, and fill `GLOBAL` and `EVERY`.

    The class `RequiredAttribute` is also offered as `Required`, which is how it is used.
    """
    names = source.outermost
    names |= {name.removesuffix("Attribute") for name in names}
    extensions = re.findall(r"\b(\w++)(?:<[\w, ]*+>)?\(\s*+this\s", "\n".join(source.code))
    for namespace in _namespaces(source):
        yield EVERY, namespace
        for name in names:
            yield namespace, name
        for name in extensions:
            yield namespace, f".{name}"
    for node, name in _usings(source):
        if child(node, "global"):
            yield GLOBAL, name


def mentions(source: SourceFile) -> dict[str, int]:
    """List the capitalised names in use, as `Name`, as `.Member` and as `Name.Member`."""
    pairs = source.matches(r"\b(?=([A-Z]\w*+\.[A-Z]\w*+))")
    return source.matches(r"\.[A-Z]\w*|\b[A-Z]\w*") | pairs


def resolve(file: Importer, imported: Import) -> list[Edge]:
    if imported.module == GLOBAL:
        namespaces = file.layout.once(_open_everywhere)
        return [edge for namespace in namespaces for edge in file.edges_by_name(namespace)]
    if imported.module == EVERY:
        return _qualified_uses(file)
    if not imported.names:
        return file.edges_by_name(imported.module)
    # An alias stands for a type if there is one with that name, and otherwise for a namespace.
    _, alias = imported.names[0]
    namespace, _, name = imported.module.rpartition(".")
    if definers := file.offered(namespace).get(name):
        taken = [(name, alias)]
        return [edge for path in definers for edge in file.edges_to(path, imported, taken)]
    return file.edges_by_name(imported.module, f"{alias}.")


def _qualified_uses(file: Importer) -> list[Edge]:
    """Return the edges for names that are written with their namespace, as `Billing.Invoice` is."""
    by_last_part = file.layout.once(_by_last_part)
    edges = []
    for qualifier in sorted(file.qualifiers & by_last_part.keys()):
        for namespace in by_last_part[qualifier]:
            edges += file.edges_by_name(namespace, f"{qualifier}.")
    return edges


def _open_everywhere(layout: Layout) -> list[str]:
    """List the namespaces that a `global using` or a project file opens."""
    builds = (layout.read(path) for path in layout.paths if path.endswith((".csproj", ".props")))
    listed = re.findall(r'<Using\s++Include="([\w.]++)"', "".join(builds))
    return sorted({*layout.offered(FAMILY, GLOBAL), *listed})


def _by_last_part(layout: Layout) -> dict[str, list[str]]:
    """Group the project's namespaces by the last part of their names."""
    namespaces: dict[str, list[str]] = {}
    for namespace in filter(None, layout.offered(FAMILY, EVERY)):
        namespaces.setdefault(namespace.rpartition(".")[2], []).append(namespace)
    return namespaces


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
