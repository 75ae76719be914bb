"""Go. An import names a package; the names that a file uses say which of its files it needs."""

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
    child,
    constants,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

# As gofmt writes it: a header on one line, indented lines, and a brace at the margin.
FUNCTION = lazy_pattern(r"(?P<header>\nfunc .*+(?<=\{))(?P<body>(?:\n(?:\t.*+|(?=\n)))++)(?=\n\})")


def grammar(suffix: str) -> object:
    import tree_sitter_go

    return tree_sitter_go.language()


def skim(text: str) -> str:
    """Empty each function, which spares the grammar most of a file."""
    return FUNCTION.sub(_emptied, text)


def _emptied(found: re.Match[str]) -> str:
    body = found["body"]
    if body.count("`") % 2 or body.count("/*") != body.count("*/"):
        return found[0]  # The brace may lie in a string or a comment.
    if "\n\tfunc " in body:
        return found[0]  # It is not as gofmt writes it, and the brace ends another function.
    return found["header"] + "\n" * body.count("\n")


def method(node: Node) -> DefinitionNode:
    receiver = child(node.child_by_field_name("receiver"), "parameter_declaration")
    owner = field(receiver, "type").partition("[")[0].strip("*() ") if receiver else ""
    name = f"{owner}.{field(node, 'name')}".lstrip(".")
    return DefinitionNode(name, "function", node.child_by_field_name("body"))


def value(node: Node) -> DefinitionNode | None:
    name = field(node, "name")
    if function := child(node.child_by_field_name("value"), "func_literal"):
        return DefinitionNode(name, "function", function.child_by_field_name("body"))
    every = map(text_of, node.children_by_field_name("name"))
    names = [each for each in every if each not in ("_", ",")]
    return constants(names)


def _namespace(source: SourceFile) -> str:
    """A package is its folder. Test files add to it, in a namespace that importers don't see."""
    folder = posixpath.dirname(source.path)
    name = text_of(child(child(source.root, "package_clause"), "package_identifier"))
    if name.endswith("_test"):
        return f"{folder}\nexternal tests"
    return f"{folder}\ntests" if source.path.endswith("_test.go") else folder


def imports(source: SourceFile) -> Iterator[Import]:
    own = _namespace(source)
    yield Import(own, 1, kind="scope")
    if own.endswith("\ntests"):
        yield Import(posixpath.dirname(source.path), 1, kind="scope")
    for statement in source.statements(rb"import", "import_declaration"):
        for spec in (child(statement, "import_spec_list") or statement).named_children:
            if path := field(spec, "path")[1:-1]:
                yield Import(path, line_of(spec), (("", field(spec, "name")),))


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    namespace = _namespace(source)
    yield namespace, ""
    name = text_of(child(child(source.root, "package_clause"), "package_identifier"))
    yield f"{namespace}\nname", name
    for symbol in source.symbols:
        owner, dot, member = symbol.name.partition(".")
        if dot:
            yield namespace, f".{member}"
            if not source.path.endswith("_test.go"):  # A suite's tests do not need each other.
                yield namespace, f"{owner}."
        elif owner not in ("init", "main"):
            yield namespace, owner


def mentions(source: SourceFile) -> dict[str, int]:
    """Split each `a.B.c` into what it may need: `a`, `a.B`, and the methods `.B` and `.c`."""
    found = source.types
    packages = {
        each.names[0][1] or each.module.split("/")[-1] for each in imports(source) if each.names
    }
    for chain, line in sorted(source.matches(r"[\w.]+").items(), key=lambda each: -each[1]):
        first, *rest = chain.removeprefix("...").split(".")
        words = rest[1:] if first in packages else rest
        found |= dict.fromkeys([f".{name}" for name in words if name], line)
        if first and first not in packages:
            found[first] = line
        if first and rest and rest[0][:1].isupper():
            found[f"{first}.{rest[0]}"] = line
    own = {symbol.name for symbol in source.symbols}
    return {word: line for word, line in found.items() if word not in own}


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    if wanted.kind == "scope":
        return file.uses(wanted.module)
    for module, home in file.layout.once(_modules):
        if f"{wanted.module}/".startswith(f"{module}/"):
            folder = posixpath.join(home, wanted.module[len(module) + 1 :]).rstrip("/")
            break
    else:
        return []
    files = file.offered(folder).get("")
    if not files:
        return [] if folder in file.layout.folders else None  # It may hold only generated code.
    alias = wanted.names[0][1]
    # A package that is imported for its side effects is needed whole.
    if alias == "_":
        return [edge for target in files for edge in file.edges(target, wanted, [])]
    # A generator that the build ignores gives its folder a second name, such as `main`.
    names = [alias] if alias else file.offered(f"{folder}\nname")
    return [edge for name in names for edge in file.uses(folder, "" if name == "." else f"{name}.")]


def _modules(layout: Layout) -> list[tuple[str, str]]:
    """List each module's path and folder, the longest path first."""
    found = [
        (match[1], posixpath.dirname(path))
        for path in layout.named("go.mod")
        if (match := re.search(r'^module[ \t]+"?([^\s"]+)', layout.read(path), re.MULTILINE))
    ]
    return sorted(found, key=lambda each: -len(each[0]))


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
