"""Go. An import names a package; the names that a file uses say which of its files it needs.

A package's namespace is its folder. Related namespaces are made by adding one of the suffixes
below, which start with a line break so that they are not mistaken for a folder.
"""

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
    constants,
    field,
    line_of,
    scope_import,
    text_of,
)
from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

TESTS = "\ntests"  # What test files add to a package, which its importers do not see.
EXTERNAL_TESTS = "\nexternal tests"  # The package `name_test` in the same folder.
PACKAGE_NAME = "\nname"  # This one holds the name that the files' `package` clauses give.
# A function as gofmt writes it: a one-line header, indented lines, and a brace at the margin.
FUNCTION = lazy_pattern(r"(?P<header>\nfunc .*+(?<=\{))(?P<body>(?:\n(?:\t.*+|(?=\n)))++)(?=\n\})")


def grammar(suffix: str) -> object:
    import tree_sitter_go

    return tree_sitter_go.language()


def skim(text: str) -> str:
    """Empty each function, which spares the grammar most of a file."""
    return FUNCTION.sub(_emptied, text)


def _emptied(match: re.Match[str]) -> str:
    """Replace a function's body with blank lines, unless the match may end at the wrong brace."""
    body = match["body"]
    if body.count("`") % 2 or body.count("/*") != body.count("*/"):
        return match[0]  # The brace may lie in a string or a comment.
    if "\n\tfunc " in body:
        return match[0]  # It is not as gofmt writes it, and the brace ends another function.
    return match["header"] + "\n" * body.count("\n")


def method(node: Node) -> DefinitionNode:
    """Define a method, named after its receiver's type: `Cart.Add` for `func (c *Cart) Add`."""
    receiver = child(node.child_by_field_name("receiver"), "parameter_declaration")
    owner = field(receiver, "type").partition("[")[0].strip("*() ") if receiver else ""
    name = f"{owner}.{field(node, 'name')}".lstrip(".")
    return DefinitionNode(name, "function", node.child_by_field_name("body"))


def value(node: Node) -> DefinitionNode | None:
    """Define the names of a `const` or `var`. One that holds a function literal is a function."""
    name = field(node, "name")
    if function := child(node.child_by_field_name("value"), "func_literal"):
        return DefinitionNode(name, "function", function.child_by_field_name("body"))
    words = map(text_of, node.children_by_field_name("name"))
    return constants([word for word in words if word not in ("_", ",")])


def _package_name(source: SourceFile) -> str:
    return text_of(child(child(source.root, "package_clause"), "package_identifier"))


def _namespace(source: SourceFile) -> str:
    """Return the namespace to which a file offers its names."""
    folder = posixpath.dirname(source.path)
    if _package_name(source).endswith("_test"):
        return folder + EXTERNAL_TESTS
    if source.path.endswith("_test.go"):
        return folder + TESTS
    return folder


def imports(source: SourceFile) -> Iterator[Import]:
    namespace = _namespace(source)
    yield scope_import(namespace)
    if namespace.endswith(TESTS):
        yield scope_import(posixpath.dirname(source.path))
    for statement in source.statements(rb"import", "import_declaration"):
        for spec in (child(statement, "import_spec_list") or statement).named_children:
            if path := field(spec, "path")[1:-1]:
                yield Import(path, line_of(spec), bound_to(field(spec, "name")))


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    namespace = _namespace(source)
    yield namespace, ""  # Every file offers the empty name, so that it lists the package's files.
    yield namespace + PACKAGE_NAME, _package_name(source)
    for symbol in source.symbols:
        owner, dot, member = symbol.name.partition(".")
        if dot:
            yield namespace, f".{member}"
            if not source.path.endswith("_test.go"):  # A suite's tests do not need each other.
                yield namespace, f"{owner}."
        elif owner not in ("init", "main"):
            yield namespace, owner


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names that a file uses and does not define.

    A chain `a.B.c` may need `a`, `a.B`, and the methods `.B` and `.c`. If `a` is an imported
    package, it only needs `a.B` and `.c`. The loop runs for every distinct name of every file, so
    it calls no helper.
    """
    lines = source.types
    packages = _imported_packages(source)
    # The last line goes first, so that each name ends up with the first line that has it.
    chains = sorted(source.matches(r"[\w.]+").items(), key=lambda pair: -pair[1])
    for chain, line in chains:
        first, *rest = chain.removeprefix("...").split(".")
        methods = rest[1:] if first in packages else rest
        for name in methods:
            if name:
                lines[f".{name}"] = line
        if first and first not in packages:
            lines[first] = line
        if first and rest and rest[0][:1].isupper():
            lines[f"{first}.{rest[0]}"] = line
    defined = {symbol.name for symbol in source.symbols}
    return {word: line for word, line in lines.items() if word not in defined}


def _imported_packages(source: SourceFile) -> set[str]:
    """Return what a file calls each package that it imports: the alias, or the end of the path."""
    packages = set()
    for imported in imports(source):
        for _, alias in imported.names:
            packages.add(alias or imported.module.rpartition("/")[2])
    return packages


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.kind == "scope":
        return file.edges_by_name(imported.module)
    folder = _folder_of(file.layout, imported.module)
    if folder is None:
        return []
    files = file.offered(folder).get("")
    if not files:
        return [] if folder in file.layout.folders else None  # It may hold only generated code.
    _, alias = imported.names[0]
    if alias == "_":  # A package that is imported for its side effects is needed whole.
        return [edge for target in files for edge in file.edges_to(target, imported, [])]
    return _edges_into_package(file, folder, alias)


def _edges_into_package(file: Importer, folder: str, alias: str) -> list[Edge]:
    """Return edges for the names that a file takes from a package, under its alias or own name."""
    # A generator that the build ignores gives its folder a second name, such as `main`.
    names = [alias] if alias else file.offered(folder + PACKAGE_NAME)
    edges = []
    for name in names:
        qualifier = "" if name == "." else f"{name}."
        edges += file.edges_by_name(folder, qualifier)
    return edges


def _folder_of(layout: Layout, package: str) -> str | None:
    """Return the folder for an import path, or None if it is in none of the project's modules."""
    for module, folder in layout.once(_modules):
        if f"{package}/".startswith(f"{module}/"):
            return posixpath.join(folder, package[len(module) + 1 :]).rstrip("/")
    return None


def _modules(layout: Layout) -> list[tuple[str, str]]:
    """List each module's path and folder, the longest path first."""
    modules = []
    for path in layout.files_named("go.mod"):
        if match := re.search(r'^module[ \t]+"?([^\s"]+)', layout.read(path), re.MULTILINE):
            modules.append((match[1], posixpath.dirname(path)))
    return sorted(modules, key=lambda pair: -len(pair[0]))


LANGUAGE = Language(
    grammar,
    {
        "function_declaration": language.FUNCTION,
        "method_declaration": method,
        "type_spec": language.TYPE,
        "type_alias": language.TYPE,
        "const_spec": value,
        "var_spec": value,
    },
    imports,
    resolve,
    containers={"var_spec_list"},
    wrappers={"type_declaration", "const_declaration", "var_declaration"},
    literals=f"{language.C_LITERALS}|`[^`]*`?",
    skim=skim,
    offers=offers,
    mentions=mentions,
)
