"""Ruby. Files are required by path, or loaded when one of their constants is named."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import DefinitionNode, Language, SourceFile, field, line_of, text_of
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer


def grammar(suffix: str) -> object:
    import tree_sitter_ruby

    return tree_sitter_ruby.language()


def scope(node: Node) -> DefinitionNode:
    name = field(node, "name").replace("::", ".").strip(".")
    return DefinitionNode(name, "class", node.child_by_field_name("body"), True)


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
        word, arguments = text_of(token), call.child_by_field_name("arguments")
        if word in ("const_get", "constantize", "safe_constantize"):
            yield Import(word, line_of(call), kind="dynamic")
        elif word in ("require", "require_relative", "autoload") and not field(call, "receiver"):
            given = (
                text_of(arguments.named_children[-1])
                if arguments and arguments.named_children
                else ""
            )
            if literal := re.fullmatch(r"""["']([^"'#]+)["']""", given):
                prefix = "./" if word == "require_relative" else ""
                yield Import(prefix + literal[1], line_of(call), (("*", "*"),))
            elif not given.startswith(":"):
                yield Import(given, line_of(call), kind="dynamic")
    # A constant is looked up in each enclosing module, the innermost first.
    scopes = {""}
    for symbol in source.symbols:
        if symbol.kind == "class":
            scopes |= {symbol.name, symbol.name.rpartition(".")[0]}
    yield from (Import(name, 1, kind="scope") for name in sorted(scopes, reverse=True))


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer each class and module, but not one that is only reopened to hold another."""
    owners = {s.name.rpartition(".")[0] for s in source.symbols if s.kind == "function"}
    holders = {s.name.rpartition(".")[0] for s in source.symbols}
    for symbol in source.symbols:
        if symbol.kind != "function" and (symbol.name in owners or symbol.name not in holders):
            parts = symbol.name.split(".")
            yield from ((".".join(parts[:n]), "::".join(parts[n:])) for n in range(len(parts)))


def mentions(source: SourceFile) -> dict[str, int]:
    """List each constant, and the modules that it is reached through."""
    found = source.matches(r"\b[A-Z]\w*+(?:::[A-Z]\w*+){0,20}+")
    for name, line in list(found.items()):
        while name := name.rpartition("::")[0]:
            found[name] = min(line, found.get(name, line))
    return found


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    if wanted.kind == "scope":
        return file.uses(wanted.module)
    name = f"{wanted.module.removesuffix('.rb')}.rb"
    if name.startswith("."):
        target = file.layout.first(posixpath.join(file.folder, name), "")
        return file.edges(target, wanted) if target else None
    on_load_path = (
        path
        for path in file.layout.ending(name)
        if posixpath.basename(path.removesuffix(name).rstrip("/")) in ("", "lib", "test", "spec")
    )
    found = file.nearest(on_load_path)
    return file.edges(found[0], wanted) if found else []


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
