"""C. A file needs the headers that it includes, and the files that define what it calls.

The second kind of edge stands in for the linker. Functions are offered in the namespace "", and
global variables in the namespace "extern".
"""

from __future__ import annotations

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
    scope_import,
    text_of,
)
from satchel.records.code import Edge, Import, Symbol
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tpp", ".tcc")
# In angle brackets these are system headers, even if the project has a file of the same name.
SYSTEM = lazy_pattern(
    r"\w+|(?:std\w+|assert|ctype|errno|float|limits|locale|math|signal|string|time|threads|endian"
    r"|unistd|fcntl|getopt|glob|regex|poll|memory|malloc|error|err|io|process|search|pthread)\.h"
)
KEYWORDS = ("if", "for", "while", "switch")  # A confused grammar takes these for functions.
INCLUDE = lazy_pattern(r'[ \t]*#[ \t]*include[ \t]*(?:"([^"]+)"|<([^>]+)>|(\w+))')
# A macro that stands for an attribute or for nothing: `MY_API int f() NEEDS_LOCK(m);`.
MACRO = rb"[A-Z][A-Z0-9]*+_[A-Z0-9_]*+"
DECORATION = lazy_pattern(
    rb"^[ \t]*+%b(?=[ \t]*+\n(?!\s*+[,})=(])|[ \t]++(?!const\b)[a-z_][\w:]*+[ \t*&<]++[\w~])"
    rb"|(?<=class )%b(?= \w)|(?<=struct )%b(?= \w++\s*+[:{])"
    rb"|(?:(?<=[)_])|(?<=const))\s{0,40} %b\([^()\n]*+\)(?=\s*+[;{])" % ((MACRO,) * 4),
    re.MULTILINE,
)
# After a macro in lower case, as in `my_inline Result<T> Cart::add()`, the grammar takes the return
# type for the start of the name.
MISREAD_TYPE = lazy_pattern(r"^(?:[\w.]++(?<!operator)(?<!\.)[\s*&]++)+(?=[\w~])")


def grammar(suffix: str) -> object:
    import tree_sitter_c

    return tree_sitter_c.language()


def prepare(data: bytes) -> bytes:
    """Blank the macros that decorate a declaration, since the grammar cannot parse them."""
    return DECORATION.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]), data)


def _declared(node: Node) -> tuple[str, Node | None]:
    """Return the name that a node declares, and its parameters if it is a function.

    Declarators nest, as in `*name(int)`, and the name is the innermost. `Cart<T>::add` gives
    `Cart.add`.
    """
    parameters = None
    inner = node.child_by_field_name("declarator")
    while inner and inner.type.endswith("declarator"):
        if inner.type != "parenthesized_declarator":
            parameters = inner.child_by_field_name("parameters")
        inner = inner.child_by_field_name("declarator") or _last_child(inner)
    name = text_of(inner)
    if inner and inner.type == "operator_cast":
        name = name.partition("(")[0]
    else:  # Template arguments are removed, to a depth of two.
        name = re.sub(r"<[^<>]*>", "", re.sub(r"<[^<>]*>", "", name))
    return MISREAD_TYPE.sub("", name.replace("::", ".").strip(".")), parameters


def _last_child(node: Node) -> Node | None:
    for candidate in reversed(node.named_children):
        if candidate.type != "comment":
            return candidate
    return None


def function(node: Node) -> DefinitionNode | None:
    name, parameters = _declared(node)
    if parameters and name.isupper() and not node.child_by_field_name("type"):
        # `TEST(Suite, Case) {...}` is known by its arguments.
        name = ".".join(re.findall(r"\w+", text_of(parameters))[:2]) or name
    body = node.child_by_field_name("body")
    if field(node, "type") in ("namespace", "class"):  # It was misread as a function.
        return DefinitionNode("", "class", body, members=True)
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
    """Define a struct, union or enum. Without a body, the node only refers to one."""
    return language.TYPE(node) if node.child_by_field_name("body") else None


def macro(node: Node) -> DefinitionNode | None:
    """Define a macro that has a value, which leaves out include guards."""
    return language.CONSTANT(node) if node.child_by_field_name("value") else None


def imports(source: SourceFile) -> Iterator[Import]:
    yield scope_import("")
    if "extern" in source.text:  # Elsewhere, a variable's name is most likely a local's.
        yield scope_import("extern")
    for number, line in enumerate(source.text.split("\n"), 1):
        match = INCLUDE.match(line)
        if not match or "include" not in source.code[number - 1]:  # It may be in a comment.
            continue
        quoted, bracketed, macro_name = match.groups()
        if quoted:
            yield Import(quoted, number, EVERY_NAME)
        elif bracketed:
            yield Import(bracketed, number, EVERY_NAME, "guess")
        else:
            yield Import(macro_name, number, EVERY_NAME, "dynamic")


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer the functions and variables that the linker sees: those that are not `static`."""
    if source.path.endswith(HEADERS):
        return
    for symbol in source.symbols:
        first, last = symbol.signature
        head = " ".join(source.code[first - 1 : last])
        if symbol.kind == "function" and not _is_prototype(source, symbol):
            if name := _linked_name(symbol, head):
                yield "", name
        elif symbol.kind == "constant" and re.match(r"(?!static|extern)\w", head):
            yield "extern", symbol.name


def _linked_name(function: Symbol, head: str) -> str:
    """Return the name by which other files reach a function; empty if they cannot.

    `head` is its signature. A method is reached by its class's name, but only where it is defined
    outside that class.
    """
    name = function.name
    if "." in name:
        name = name.split(".")[-2]
        if f"{name}::" not in head and f"{name}<" not in head:
            return ""
    if name == "main" or re.search(r"\bstatic\b|#", head):
        return ""
    return name


def mentions(source: SourceFile) -> dict[str, int]:
    """List the names that the file uses and does not define; a prototype defines nothing."""
    defined = {symbol.name for symbol in source.symbols if not _is_prototype(source, symbol)}
    words = source.matches(r"(?<![\w.])(?<!->)(?:[A-Z]\w\w+|[a-z_]\w++(?= ?[(\[:<,;)}]))")
    return {word: line for word, line in words.items() if word not in defined}


def _is_prototype(source: SourceFile, symbol: Symbol) -> bool:
    last = source.code[symbol.end - 1].strip()
    return last.endswith(";") and (symbol.kind == "function" or last.startswith("extern "))


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported.kind == "scope":
        return file.edges_by_name(imported.module)
    beside = file.find_relative(imported.module)
    # Only the build knows the include path, so the nearest file with this ending is taken.
    # A system header's name counts only in a folder called `include`.
    is_system = imported.kind == "guess" and SYSTEM.fullmatch(imported.module)
    tail = f"include/{imported.module}" if is_system else imported.module
    header = beside or file.nearest_ending(tail)
    if header and (not is_system or f"/{header}".endswith(f"/{tail}")):
        return file.edges_to(header, imported)
    return [] if _is_library_header(file, imported.module) else None


def _is_library_header(file: Importer, path: str) -> bool:
    """Tell whether a path such as `openssl/ssl.h` starts with a folder that the project lacks."""
    top, slash, _ = path.partition("/")
    return bool(slash) and top != ".." and top not in file.layout.once(_folder_names)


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
