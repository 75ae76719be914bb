"""Ruby. Files are required by path, or loaded when one of their constants is named."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import (
    EVERY_NAME,
    DefinitionNode,
    Language,
    SourceFile,
    field,
    line_of,
    scope_import,
    text_of,
)
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

LOAD_PATH = ("", "lib", "test", "spec")  # The folders that `require` searches. "" is the root.


def grammar(suffix: str) -> object:
    import tree_sitter_ruby

    return tree_sitter_ruby.language()


def scope(node: Node) -> DefinitionNode:
    """Define a class or a module. `Shop::Cart` is named `Shop.Cart`."""
    name = field(node, "name").replace("::", ".").strip(".")
    return DefinitionNode(name, "class", node.child_by_field_name("body"), members=True)


def method(node: Node) -> DefinitionNode:
    # An empty method has no body, so its signature ends before `end`.
    return DefinitionNode(field(node, "name"), "function", node.child_by_field_name("body"))


def assignment(node: Node) -> DefinitionNode | None:
    left = node.child_by_field_name("left")
    return DefinitionNode(text_of(left), "constant") if left and left.type == "constant" else None


def imports(source: SourceFile) -> Iterator[Import]:
    for token in source.tokens(rb"require|autoload|const_get|constantize"):
        call = token.parent if token.type == "identifier" else None
        if not call or call.child_by_field_name("method") != token:
            continue
        word = text_of(token)
        if word in ("const_get", "constantize", "safe_constantize"):
            yield Import(word, line_of(call), kind="dynamic")
        elif word in ("require", "require_relative", "autoload") and not field(call, "receiver"):
            yield from _required(call, is_relative=word == "require_relative")
    yield from map(scope_import, _lookup_scopes(source))


def _required(call: Node, *, is_relative: bool) -> Iterator[Import]:
    """Yield the import that a `require` or an `autoload` makes. Its last argument is the path."""
    arguments = call.child_by_field_name("arguments")
    path = ""
    if arguments and arguments.named_children:
        path = text_of(arguments.named_children[-1])
    if literal := re.fullmatch(r"""["']([^"'#]+)["']""", path):
        prefix = "./" if is_relative else ""
        yield Import(prefix + literal[1], line_of(call), EVERY_NAME)
    elif not path.startswith(":"):  # `autoload :Cart` has no path, and is found as a constant.
        yield Import(path, line_of(call), kind="dynamic")


def _lookup_scopes(source: SourceFile) -> list[str]:
    """List the modules in which a file's constants are looked up, inner ones before outer ones."""
    scopes = {""}
    for symbol in source.symbols:
        if symbol.kind == "class":
            scopes |= {symbol.name, symbol.name.rpartition(".")[0]}
    return sorted(scopes, reverse=True)


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer each class, module and constant, but not a module that only wraps other definitions.

    `Shop::Cart` is offered as `Shop::Cart` at the top level, and as `Cart` within `Shop`.
    """
    with_members, with_methods = set(), set()
    for symbol in source.symbols:
        owner = symbol.name.rpartition(".")[0]
        with_members.add(owner)
        if symbol.kind == "function":
            with_methods.add(owner)
    wrappers = with_members - with_methods
    for symbol in source.symbols:
        if symbol.kind != "function" and symbol.name not in wrappers:
            parts = symbol.name.split(".")
            for length in range(len(parts)):
                yield ".".join(parts[:length]), "::".join(parts[length:])


def mentions(source: SourceFile) -> dict[str, int]:
    """List each constant, and the modules that it is reached through."""
    lines = source.matches(r"\b[A-Z]\w*+(?:::[A-Z]\w*+){0,20}+")
    for name, line in list(lines.items()):
        while name := name.rpartition("::")[0]:
            lines[name] = min(line, lines.get(name, line))
    return lines


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.kind == "scope":
        return file.edges_by_name(imported.module)
    name = f"{imported.module.removesuffix('.rb')}.rb"
    if name.startswith("."):
        target = file.find_relative(name)
        return file.edges_to(target, imported) if target else None
    candidates = []
    for path in file.layout.ending_in(name):
        folder = path.removesuffix(name).rstrip("/")
        if posixpath.basename(folder) in LOAD_PATH:
            candidates.append(path)
    if not candidates:
        return []
    return file.edges_to(file.nearest(candidates)[0], imported)


LANGUAGE = Language(
    grammar,
    {
        "class": scope,
        "module": scope,
        "singleton_class": scope,
        "method": method,
        "singleton_method": method,
        "assignment": assignment,
    },
    imports,
    resolve,
    constructors=("initialize",),
    containers={"body_statement", "if", "unless", "then", "else", "elsif", "begin", "do_block"},
    wrappers={"call", "argument_list"},
    literals=rf"#(?!\{{).*|(?m:^=begin)[\s\S]*?(?:\n=end|\Z)|{language.DOUBLE_QUOTED}"
    f"|{language.SINGLE_QUOTED}",
    interpolated='"',
    implicit_self=True,
    namespaces=True,
    offers=offers,
    mentions=mentions,
)
