"""Rust. A path such as `crate::cart::Cart` is followed from a crate's root, one module at a time.

The tree of modules is inferred from the files' paths, and crates are found by their Cargo.toml.
Macros and `impl` blocks need no `use`, so they are matched by name. A crate's `impl` blocks are
offered in the namespace of its folder, and its macros in that namespace with `!` added.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import (
    DefinitionNode,
    Language,
    SourceFile,
    bound_to,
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

ROOT_FOLDERS = ("tests", "examples", "benches", "bin")  # Each file in one is a crate.
WORD = lazy_pattern(r"(?:r#)?(\w+|\*)")


def grammar(suffix: str) -> object:
    import tree_sitter_rust

    return tree_sitter_rust.language()


def implementation(node: Node) -> DefinitionNode:
    """Define an `impl` block as a class with the name of its type."""
    name = re.findall(r"\w+", field(node, "type").partition("<")[0]) or ["impl"]
    return DefinitionNode(name[-1], "class", node.child_by_field_name("body"), members=True)


def module(node: Node) -> DefinitionNode | None:
    return language.CLASS(node) if node.child_by_field_name("body") else None


def imports(source: SourceFile) -> Iterator[Import]:
    use_lines: set[int] = set()
    for statement in source.statements(rb"use\b", "use_declaration"):
        use_lines.update(range(line_of(statement), statement.end_point[0] + 2))
        yield from _use_statement(statement)
    for item in source.statements(rb"mod\b", "mod_item"):
        if not item.child_by_field_name("body"):
            name = field(item, "name").removeprefix("r#")
            path = _path_attribute(item) or "::".join(["self", *_enclosing(item), name])
            yield Import(path, line_of(item), bound_to(name))
    for item in source.statements(rb"extern", "extern_crate_declaration"):
        name = field(item, "name")
        yield Import(name, line_of(item), bound_to(field(item, "alias") or name))
    yield scope_import(_crate_folder(source.path))
    # Code may also write a path in full, with no `use`.
    for path, line in sorted(source.matches(r"(?<![\w:])(?:::)?([a-z_]\w*+(?:::\w+)+)").items()):
        if line not in use_lines:
            yield Import(path, line, bound_to(path.rpartition(":")[2]), "guess")


def _use_statement(statement: Node) -> Iterator[Import]:
    """Yield an import for each path of a `use`.

    Inside an inline module such as `mod tests { ... }`, `super` does not leave the file. Those
    steps are replaced with `self`.
    """
    depth = len(_enclosing(statement))
    for path, alias in _paths(statement.child_by_field_name("argument"), ()):
        steps = 0
        while steps < depth and steps < len(path) and path[steps] == "super":
            steps += 1
        if steps:
            path = ("self", *path[steps:])
        yield Import("::".join(path), line_of(statement), bound_to(alias))


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer each `impl` of a type that another file defines, and each macro."""
    crate = _crate_folder(source.path)
    blocks = {f"{symbol.name}." for symbol in source.symbols if symbol.kind == "class"}
    for name in blocks - source.types.keys():
        yield crate, name
    for name in re.findall(r"\nmacro_rules! *+(\w+)", "\n".join(["", *source.code])):
        yield f"{crate}!", name


def mentions(source: SourceFile) -> dict[str, int]:
    """List the macros that other files define, and the types whose `impl` blocks they may hold."""
    macros = source.matches(r"\b\w++(?=! ?[(\[{])")
    return source.types | {name: macros[name] for name in macros.keys() - source.outermost}


def _crate_folder(path: str) -> str:
    """Return the folder above a file's nearest `src`, or the file's own folder if it is in none."""
    above, src, _ = f"/{path}".rpartition("/src/")
    return above[1:] if src else posixpath.dirname(path)


def _path_attribute(item: Node) -> str:
    """Return the file that a `#[path]` among a module's attributes gives it, if one does."""
    above = item.prev_named_sibling
    while above and above.type in ("attribute_item", "line_comment"):
        if match := re.match(r'#\[path\s*+=\s*+"([^"]++)"', text_of(above)):
            return f"./{match[1]}"
        above = above.prev_named_sibling
    return ""


def _enclosing(node: Node) -> list[str]:
    """Name the inline modules around a node, outermost first."""
    names: list[str] = []
    above = node.parent
    while above:
        if above.type == "mod_item":
            names.insert(0, field(above, "name"))
        above = above.parent
    return names


def _paths(node: Node | None, prefix: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Flatten a `use` tree to paths, each with the name that it binds."""
    pending = [(node, prefix)]
    while pending:
        node, prefix = pending.pop()
        if not node or node.type.endswith("comment"):
            continue
        if node.type == "use_list":
            pending += [(item, prefix) for item in reversed(node.named_children)]
        elif node.type == "scoped_use_list":
            inner = (*prefix, *WORD.findall(field(node, "path")))
            pending.append((node.child_by_field_name("list"), inner))
        elif path := _path_of(node, prefix):
            yield path, field(node, "alias") or path[-1]


def _path_of(leaf: Node, prefix: tuple[str, ...]) -> tuple[str, ...]:
    """Return the full path of one item of a `use`. In `a::{self, b}`, that of `self` is `a`."""
    written = field(leaf, "path") if field(leaf, "alias") else text_of(leaf)
    words = WORD.findall(written)
    return prefix if words == ["self"] else (*prefix, *words)


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.kind == "scope":
        macros = (edge for folder in file.folders for edge in file.edges_by_name(f"{folder}!"))
        return [*file.edges_by_name(imported.module), *macros]
    if imported.module.startswith("./"):
        target = file.find_relative(imported.module)
        return file.edges_to(target, imported) if target else None
    origin = _origin(file, imported.module.split("::"))
    if not origin:
        return []
    target, rest = _follow_modules(file.layout, *origin)
    return _item_edges(file, imported, target, rest) if target else None


def _origin(file: Importer, parts: list[str]) -> tuple[str | None, list[str]] | None:
    """Return the file that a path starts from, and the rest of the path.

    The result is None for a library. The file is None if the crate's root cannot be found.
    """
    first, *rest = parts
    if first == "crate":
        return file.layout.once(_root, file.path), rest
    if first == "self":
        return file.path, rest
    if first == "super" or _child(file.layout, file.path, first):
        return file.path, parts
    crates = file.nearest(file.layout.once(_crates).get(first, ()))
    return (crates[0], rest) if crates else None


def _follow_modules(
    layout: Layout, file: str | None, parts: list[str]
) -> tuple[str | None, list[str]]:
    """Follow a path as far as it names files. Return the last of them, and what is left."""
    while file and parts and parts[0] == "super":
        file, parts = _parent(layout, file), parts[1:]
    while file and parts and (inner := _child(layout, file, parts[0])):
        file, parts = inner, parts[1:]
    return file, parts


def _item_edges(file: Importer, imported: Import, target: str, parts: list[str]) -> list[Edge]:
    """Return the edges to the item that `parts` name inside the file `target`."""
    _, alias = imported.names[0]
    if len(parts) < 2:
        name = parts[0] if parts else ""
        # An exported macro is named from its crate's root, whichever file defines it.
        if file.layout.once(_is_root, target):
            target = file.offered(f"{_crate_folder(target)}!").get(name, [target])[0]
        return file.edges_to(target, imported, [(name, alias)])
    # Of `Type::method`, the type is what is imported. An inline module hands on what follows it.
    names = [(parts[0], parts[0])]
    if parts[0].islower():
        names.append((parts[1], alias if len(parts) == 2 else parts[1]))
    return file.edges_to(target, imported, names)


def _is_root(layout: Layout, path: str) -> bool:
    """Tell whether a file is the root of a crate, by Cargo.toml or by Cargo's conventions."""
    folder, name = posixpath.split(path)
    if name in ("lib.rs", "main.rs"):
        return True
    if any(path in roots for roots in layout.once(_crates).values()):
        return True
    package, folder_name = posixpath.split(folder)
    if folder_name == "bin":
        package = package.removesuffix("src")
    return folder_name in ROOT_FOLDERS and bool(layout.find(posixpath.join(package, "Cargo.toml")))


def _child(layout: Layout, path: str, name: str) -> str | None:
    """Return the file of the submodule `name` of the module in `path`, if there is one."""
    owns_folder = path.endswith("/mod.rs") or layout.once(_is_root, path)
    folder = posixpath.dirname(path) if owns_folder else path.removesuffix(".rs")
    file = layout.find(posixpath.join(folder, name), ".rs", "/mod.rs")
    return file if file != path else None


def _parent(layout: Layout, path: str) -> str | None:
    """Return the file of the module that `super` means in `path`, if there is one."""
    folder = posixpath.dirname(path.removesuffix("/mod.rs"))
    if parent := layout.find(posixpath.join(folder, ""), "mod.rs", "lib.rs", "main.rs"):
        return parent
    if parent := layout.find(folder, ".rs", "/tests.rs"):
        return parent
    for roots in layout.once(_crates).values():
        for root in roots:
            if posixpath.dirname(root) == folder:
                return root
    return None


def _root(layout: Layout, path: str) -> str | None:
    """Return the root of the crate that a file belongs to, by going up through its parents."""
    file: str | None = path
    seen = set()
    while file and file not in seen and not layout.once(_is_root, file):
        seen.add(file)
        file = _parent(layout, file)
    return file


def _crates(layout: Layout) -> dict[str, list[str]]:
    """Map the name of each library in the project to its root files.

    The roots of programs and build scripts are listed under the empty name. A library that a
    Cargo.toml depends on under another name is listed under both.
    """
    import tomllib

    crates: dict[str, list[str]] = {}
    renamed: dict[str, str] = {}
    for path in layout.files_named("Cargo.toml"):
        # A workspace has no package, and cargo would refuse a file that fails otherwise.
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            cargo = tomllib.loads(layout.read(path))
            for alias, dependency in cargo.get("workspace", cargo).get("dependencies", {}).items():
                if "path" in dependency and "package" in dependency:
                    renamed[alias.replace("-", "_")] = dependency["package"].replace("-", "_")
            library = cargo.get("lib", {})
            name = library.get("name", cargo["package"]["name"]).replace("-", "_")
            roots = [(name, library.get("path", "src/lib.rs")), ("", "build.rs")]
            roots += [("", program.get("path", "")) for program in cargo.get("bin", ())]
            for name, root in roots:
                if file := layout.find(posixpath.join(posixpath.dirname(path), root)):
                    crates.setdefault(name, []).append(file)
    return {alias: crates[name] for alias, name in renamed.items() if name in crates} | crates


LANGUAGE = Language(
    grammar,
    {
        "function_item": language.FUNCTION,
        "function_signature_item": language.FUNCTION,
        "macro_definition": lambda node: DefinitionNode(
            field(node, "name"), "function", node.child(2)
        ),
        "impl_item": implementation,
        "trait_item": language.CLASS,
        "mod_item": module,
        "struct_item": language.TYPE,
        "enum_item": language.TYPE,
        "union_item": language.TYPE,
        "type_item": language.TYPE,
        "const_item": language.CONSTANT,
        "static_item": language.CONSTANT,
    },
    imports,
    resolve,
    preamble={"line_comment", "block_comment", "attribute_item"},
    containers={"foreign_mod_item", "declaration_list"},
    literals=rf'{language.SLASH_COMMENTS}|\br(#{{0,8}})"[\s\S]*?(?:"\1|\Z)|{language.CHARACTER}'
    r'|"(?:[^"\\]++|\\[\s\S])*+"?',
    interpolated='"',
    offers=offers,
    mentions=mentions,
    own_tests="tests",
)
