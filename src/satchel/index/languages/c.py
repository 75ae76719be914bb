"""C. A file needs the headers that it includes, and the files that define what it calls."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.language import DefinitionNode, Language, SourceFile, field, text_of
from satchel.records.code import Edge, Import, ImportKind, Symbol
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tpp", ".tcc")
# In angle brackets these are the system's, though many a project has a namesake.
SYSTEM = lazy_pattern(
    r"\w+|(?:std\w+|assert|ctype|errno|float|limits|locale|math|signal|string|time|threads|endian"
    r"|unistd|fcntl|getopt|glob|regex|poll|memory|malloc|error|err|io|process|search|pthread)\.h"
)
KEYWORDS = ("if", "for", "while", "switch")  # What a lost grammar takes for a function.
INCLUDE = lazy_pattern(r'[ \t]*#[ \t]*include[ \t]*(?:"([^"]+)"|<([^>]+)>|(\w+))')
# A macro that stands for an attribute or for nothing: `MY_API int f() NEEDS_LOCK(m);`.
MACRO = rb"[A-Z][A-Z0-9]*+_[A-Z0-9_]*+"
DECORATION = lazy_pattern(
    rb"^[ \t]*+%b(?=[ \t]*+\n(?!\s*+[,})=(])|[ \t]++(?!const\b)[a-z_][\w:]*+[ \t*&<]++[\w~])"
    rb"|(?<=class )%b(?= \w)|(?<=struct )%b(?= \w++\s*+[:{])"
    rb"|(?:(?<=[)_])|(?<=const))\s{0,40} %b\([^()\n]*+\)(?=\s*+[;{])" % ((MACRO,) * 4),
    re.MULTILINE,
)


def grammar(suffix: str) -> object:
    import tree_sitter_c

    return tree_sitter_c.language()


def prepare(data: bytes) -> bytes:
    return DECORATION.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]), data)


def _declared(node: Node) -> tuple[str, Node | None]:
    """Return the name at the heart of a declarator, and its parameters if it is a function."""
    parameters = None
    inner = node.child_by_field_name("declarator")
    while inner and inner.type.endswith("declarator"):
        if inner.type != "parenthesized_declarator":
            parameters = inner.child_by_field_name("parameters")
        inner = inner.child_by_field_name("declarator") or next(
            (each for each in reversed(inner.named_children) if each.type != "comment"), None
        )
    name = text_of(inner).partition("(")[0] if inner and inner.type == "operator_cast" else None
    name = name or re.sub(r"<[^<>]*>", "", re.sub(r"<[^<>]*>", "", text_of(inner)))
    return name.replace("::", ".").strip("."), parameters


def function(node: Node) -> DefinitionNode | None:
    name, parameters = _declared(node)
    if parameters and name.isupper() and not node.child_by_field_name("type"):
        # `TEST(Suite, Case) {...}` is known by its arguments.
        name = ".".join(re.findall(r"\w+", text_of(parameters))[:2]) or name
    body = node.child_by_field_name("body")
    if field(node, "type") in ("namespace", "class"):  # The grammar lost its way.
        return DefinitionNode("", "class", body, True)
    return DefinitionNode(name, "function", body) if name and name not in KEYWORDS else None


def declaration(node: Node) -> DefinitionNode | None:
    name, parameters = _declared(node)
    if parameters:
        return DefinitionNode(name, "function")
    inner = node.child_by_field_name("type")
    if inner and inner.child_by_field_name("body"):
        return None  # The type that it defines is found inside it.
    return DefinitionNode(name, "constant") if name and node.type == "declaration" else None


def record(node: Node) -> DefinitionNode | None:
    return language.TYPE(node) if node.child_by_field_name("body") else None


def macro(node: Node) -> DefinitionNode | None:
    return language.CONSTANT(node) if node.child_by_field_name("value") else None


def imports(source: SourceFile) -> Iterator[Import]:
    yield Import("", 1, kind="scope")
    if "extern" in source.text:  # Elsewhere, a variable's name is most likely a local's.
        yield Import("extern", 1, kind="scope")
    for number, line in enumerate(source.text.split("\n"), 1):
        if (match := INCLUDE.match(line)) and "include" in source.code[number - 1]:
            kind: ImportKind = "static" if match[1] else "guess" if match[2] else "dynamic"
            yield Import(match[1] or match[2] or match[3], number, (("*", "*"),), kind)


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer the linker what is defined here and is not `static`."""
    if source.path.endswith(HEADERS):
        return
    for symbol in source.symbols:
        head = " ".join(source.code[symbol.signature[0] - 1 : symbol.signature[1]])
        defined = symbol.kind == "function" and not _is_prototype(source, symbol)
        owner = symbol.name.split(".")[-2:][0]
        # A method offers its class, but only where it is defined outside that class.
        apart = "." not in symbol.name or f"{owner}::" in head or f"{owner}<" in head
        if defined and apart and owner != "main" and not re.search(r"\bstatic\b|#", head):
            yield "", owner
        elif symbol.kind == "constant" and re.match(r"(?!static|extern)\w", head):
            yield "extern", symbol.name


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names that the file uses and does not define; a prototype defines nothing."""
    own = {each.name for each in source.symbols if not _is_prototype(source, each)}
    words = source.matches(r"(?<![\w.])(?<!->)(?:[A-Z]\w\w+|[a-z_]\w++(?= ?[(\[:<,;)}]))")
    return {word: line for word, line in words.items() if word not in own}


def _is_prototype(source: SourceFile, symbol: Symbol) -> bool:
    last = source.code[symbol.end - 1].strip()
    return last.endswith(";") and (symbol.kind == "function" or last.startswith("extern "))


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    if wanted.kind == "scope":
        return file.uses(wanted.module)
    beside = file.layout.first(posixpath.join(file.folder, wanted.module), "")
    # Only the build knows the include path, so the nearest file with this ending is taken.
    # A system header's name counts only in a folder called `include`.
    is_system = wanted.kind == "guess" and SYSTEM.fullmatch(wanted.module)
    tail = f"include/{wanted.module}" if is_system else wanted.module
    found = beside or file.nearest_ending(tail)
    if found and (not is_system or f"/{found}".endswith(f"/{tail}")):
        return file.edges(found, wanted)
    top, slash, _ = wanted.module.partition("/")
    library = slash and top != ".." and top not in file.layout.once(_folder_names)
    return [] if library else None


def _folder_names(layout: Layout) -> set[str]:
    return {name for folder in layout.folders for name in folder.split("/")}


LANGUAGE = Language(
    grammar,
    {
        "function_definition": function,
        "declaration": declaration,
        "type_definition": lambda node: DefinitionNode(_declared(node)[0], "type"),
        "struct_specifier": record,
        "union_specifier": record,
        "enum_specifier": record,
        "preproc_def": macro,
        "preproc_function_def": lambda node: DefinitionNode(
            field(node, "name"), "function", node.child_by_field_name("value")
        ),
    },
    imports,
    resolve,
    containers={
        *("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"),
        *("declaration_list", "compound_statement"),
    },
    wrappers={"declaration", "linkage_specification"},
    offers=offers,
    mentions=mentions,
    prepare=prepare,
)
