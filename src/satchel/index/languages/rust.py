"""Rust. Modules follow the files, and crates are found by their Cargo.toml."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import DefinitionNode, Language, SourceFile, field, line_of, text_of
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
    name = re.findall(r"\w+", field(node, "type").partition("<")[0]) or ["impl"]
    return DefinitionNode(name[-1], "class", node.child_by_field_name("body"), True)


def module(node: Node) -> DefinitionNode | None:
    return language.CLASS(node) if node.child_by_field_name("body") else None


def imports(source: SourceFile) -> Iterator[Import]:
    used: set[int] = set()
    for statement in source.statements(rb"use\b", "use_declaration"):
        used.update(range(line_of(statement), statement.end_point[0] + 2))
        depth = len(_enclosing(statement))
        for path, alias in _paths(statement.child_by_field_name("argument"), ()):
            climbed = min(depth, next((n for n, p in enumerate(path) if p != "super"), len(path)))
            path = ("self", *path[climbed:]) if climbed else path
            yield Import("::".join(path), line_of(statement), (("", alias),))
    for item in source.statements(rb"mod\b", "mod_item"):
        if not item.child_by_field_name("body"):
            name = field(item, "name").removeprefix("r#")
            where = _moved(item) or "::".join(["self", *_enclosing(item), name])
            yield Import(where, line_of(item), (("", name),))
    for item in source.statements(rb"extern", "extern_crate_declaration"):
        name = field(item, "name")
        yield Import(name, line_of(item), (("", field(item, "alias") or name),))
    yield Import(_crate_folder(source.path), 1, kind="scope")
    for inline, line in sorted(source.matches(r"(?<![\w:])(?:::)?([a-z_]\w*+(?:::\w+)+)").items()):
        if line not in used:
            yield Import(inline, line, (("", inline.rpartition(":")[2]),), "guess")


def offers(source: SourceFile) -> list[tuple[str, str]]:
    """Offer each `impl` of a type that another file defines, and each macro."""
    blocks = {f"{each.name}." for each in source.symbols if each.kind == "class"}
    crate = _crate_folder(source.path)
    macros = re.findall(r"\nmacro_rules! *+(\w+)", "\n".join(["", *source.code]))
    return [(crate, x) for x in blocks - source.types.keys()] + [(f"{crate}!", x) for x in macros]


def mentions(source: SourceFile) -> dict[str, int]:
    macros = source.matches(r"\b\w++(?=! ?[(\[{])")
    return source.types | {name: macros[name] for name in macros.keys() - source.outermost}


def _crate_folder(path: str) -> str:
    above, src, _ = f"/{path}".rpartition("/src/")
    return above[1:] if src else posixpath.dirname(path)


def _moved(item: Node) -> str:
    """Return the file that a `#[path]` among a module's attributes gives it, if one does."""
    above = item.prev_named_sibling
    while above and above.type in ("attribute_item", "line_comment"):
        if found := re.match(r'#\[path\s*+=\s*+"([^"]++)"', text_of(above)):
            return f"./{found[1]}"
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
            pending += [(each, prefix) for each in reversed(node.named_children)]
        elif node.type == "scoped_use_list":
            inner = (*prefix, *WORD.findall(field(node, "path")))
            pending.append((node.child_by_field_name("list"), inner))
        else:
            alias = field(node, "alias")
            words = WORD.findall(field(node, "path") if alias else text_of(node))
            if path := prefix if words == ["self"] else (*prefix, *words):
                yield path, alias or path[-1]


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    if wanted.kind == "scope":
        macros = (edge for folder in file.folders for edge in file.uses(f"{folder}!"))
        return [*file.uses(wanted.module), *macros]
    if wanted.module.startswith("./"):
        moved = file.layout.first(posixpath.join(file.folder, wanted.module), "")
        return file.edges(moved, wanted) if moved else None
    origin = _origin(file, wanted.module.split("::"))
    if not origin:
        return []
    target, rest = _follow_modules(file.layout, *origin)
    return _item_edges(file, wanted, target, rest) if target else None


def _origin(file: Importer, parts: list[str]) -> tuple[str | None, list[str]] | None:
    """Return the file that a path starts from, and the rest of the path; None for a library."""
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
    layout: Layout, here: str | None, parts: list[str]
) -> tuple[str | None, list[str]]:
    """Follow a path as far as it names files. Return the last of them, and what is left."""
    while here and parts and parts[0] == "super":
        here, parts = _parent(layout, here), parts[1:]
    while here and parts and (inner := _child(layout, here, parts[0])):
        here, parts = inner, parts[1:]
    return here, parts


def _item_edges(file: Importer, wanted: Import, target: str, parts: list[str]) -> list[Edge]:
    """Return the edges to the item that `parts` name inside the file `target`."""
    alias = wanted.names[0][1]
    if len(parts) < 2:
        name = parts[0] if parts else ""
        # An exported macro is named from its crate's root, whichever file defines it.
        if file.layout.once(_is_root, target):
            target = file.offered(f"{_crate_folder(target)}!").get(name, [target])[0]
        return file.edges(target, wanted, [(name, alias)])
    # Of `Type::method`, the type is what is imported. An inline module hands on what follows it.
    names = [(parts[0], parts[0])]
    if parts[0].islower():
        names.append((parts[1], alias if len(parts) == 2 else parts[1]))
    return file.edges(target, wanted, names)


def _is_root(layout: Layout, path: str) -> bool:
    folder, name = posixpath.split(path)
    if name in ("lib.rs", "main.rs") or any(path in c for c in layout.once(_crates).values()):
        return True
    above, kind = posixpath.split(folder)
    cargo = posixpath.join(above.removesuffix("src") if kind == "bin" else above, "Cargo")
    return kind in ROOT_FOLDERS and bool(layout.first(cargo, ".toml"))


def _child(layout: Layout, path: str, name: str) -> str | None:
    owns_folder = path.endswith("/mod.rs") or layout.once(_is_root, path)
    folder = posixpath.dirname(path) if owns_folder else path.removesuffix(".rs")
    found = layout.first(posixpath.join(folder, name), ".rs", "/mod.rs")
    return found if found != path else None


def _parent(layout: Layout, path: str) -> str | None:
    folder = posixpath.dirname(path.removesuffix("/mod.rs"))
    beside = layout.first(posixpath.join(folder, "_")[:-1], "mod.rs", "lib.rs", "main.rs")
    roots = (root for each in layout.once(_crates).values() for root in each)
    found = beside or layout.first(folder, ".rs", "/tests.rs")
    return found or next((root for root in roots if posixpath.dirname(root) == folder), None)


def _root(layout: Layout, path: str) -> str | None:
    here: str | None = path
    seen = set()
    while here and here not in seen and not layout.once(_is_root, here):
        seen.add(here)
        here = _parent(layout, here)
    return here


def _crates(layout: Layout) -> dict[str, list[str]]:
    """Map each name of a library in the project to its root file. Programs have no name."""
    import tomllib

    crates: dict[str, list[str]] = {}
    renamed: dict[str, str] = {}
    for path in layout.named("Cargo.toml"):
        # A workspace has no package, and cargo would refuse a file that fails otherwise.
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            cargo = tomllib.loads(layout.read(path))
            for alias, needed in cargo.get("workspace", cargo).get("dependencies", {}).items():
                if "path" in needed and "package" in needed:
                    renamed[alias.replace("-", "_")] = needed["package"].replace("-", "_")
            library = cargo.get("lib", {})
            name = library.get("name", cargo["package"]["name"]).replace("-", "_")
            roots = [(name, library.get("path", "src/lib.rs")), ("", "build.rs")]
            roots += [("", program.get("path", "")) for program in cargo.get("bin", ())]
            for name, root in roots:
                if found := layout.first(posixpath.join(posixpath.dirname(path), root), ""):
                    crates.setdefault(name, []).append(found)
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
