"""JavaScript, with ES modules and CommonJS.

Most definitions are values that are bound to a name, so most rules end in `define`. Imports are
resolved by `node_modules`, and the names that need no import by `auto_imports`.
"""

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
    constants,
    field,
    line_of,
    text_of,
)
from satchel.index.languages import auto_imports, language_of, node_modules
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
LOADERS = ("import", "require")
DYNAMIC_LOADERS = (
    rb"import\.meta\.glob|require\.context",  # A bundler loads every file that matches.
    rb"Vue\.(?:filter|mixin)\b",  # Any template may use what this registers.
)
MOST_WRAPPERS = 4  # Casts, brackets and calls around a value that are looked through.
# The parts of an assignment's target that are no part of the name that it defines.
IMPLIED_PARTS = ("module", "exports", "prototype", "this")
TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")
COMMENTS = r"//(?<!://).*|/\*[\s\S]*?(?:\*/|\Z)"  # An address in JSX text opens none.
# A regular expression, told from a division by what comes before it. It has to be matched, because
# it may hold a quote or the opening of a comment.
REGEX = (
    r"/(?:(?<=[(\[=,:!]/)|(?<=[=,:&|] /)|(?<=return /))(?![ >])"
    r"(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,99}+\]){1,300}+/"
)


def grammar(suffix: str) -> object:
    import tree_sitter_javascript

    return tree_sitter_javascript.language()


def define(name: str, value: Node | None, default_kind: str = "") -> DefinitionNode | None:
    """Define `name` as a function or a class if its value is one.

    Any other value gives a definition of `default_kind`, or none if that is empty. The members of
    an object are searched if it gets a definition, or if it has no name, as with `module.exports =
    {...}`.
    """
    value = _unwrapped(value, through_calls=bool(default_kind))
    if value and value.type in (*FUNCTIONS, "class"):
        kind = "class" if value.type == "class" else "function"
        body = value.child_by_field_name("body")
        return DefinitionNode(name or field(value, "name"), kind, body, members=True)
    if value and value.type == "object" and (default_kind or not name):
        return DefinitionNode(name, "constant", value, members=True)
    return DefinitionNode(name, default_kind) if default_kind and name else None


def _unwrapped(value: Node | None, *, through_calls: bool) -> Node | None:
    """Return the value inside its wrappers, as in `memo(forwardRef(() => ...)) as Button`."""
    for _ in range(MOST_WRAPPERS):
        if not value:
            break
        if value.type in TRANSPARENT:
            value = value.named_child(0)
        elif value.type == "assignment_expression":
            value = value.child_by_field_name("right")
        elif value.type == "call_expression" and through_calls and (inner := _wrapped_by(value)):
            value = inner
        else:
            break
    return value


def _wrapped_by(call: Node) -> Node | None:
    """Return a call's first argument that is a function or a call, if that spans several lines."""
    callee = call.child_by_field_name("function")
    if callee and callee.type == "member_expression" and "(" in text_of(callee):
        return None  # The end of a chain, such as `.map(...)`, gives data.
    inner = child(call.child_by_field_name("arguments"), *FUNCTIONS, "call_expression")
    return inner if inner and inner.start_point[0] != inner.end_point[0] else None


def variable(node: Node) -> DefinitionNode | None:
    """Define a variable, unless it only holds the result of `require`.

    Destructured names count only if they are exported.
    """
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if not name or (value and _is_require(value)):
        return None
    if name.type == "identifier":
        return define(text_of(name), value, "constant")
    above = node.parent.parent if node.parent else None
    if not above or above.type != "export_statement":
        return None
    return constants(_destructured(name))


def _destructured(pattern: Node) -> list[str]:
    """List the variables that a pattern such as `{ a, b: c }` binds, but not nested ones."""
    parts = (field(part, "value") or text_of(part) for part in pattern.named_children)
    return [part for part in parts if part.isidentifier()]


def _is_require(value: Node) -> bool:
    call = value.child_by_field_name("object") or value
    callee = call.child_by_field_name("function")
    return bool(callee and callee.type == "identifier" and text_of(callee) == "require")


def assignment(node: Node) -> DefinitionNode | None:
    """Define what is assigned, as in `Money.prototype.cents = ...` or `exports.cents = ...`.

    A value that is not a function or a class counts only if it is exported or is an object.
    """
    left = field(node, "left")
    if not re.fullmatch(r"[\w$.]+", left):
        return None
    name = ".".join([part for part in left.split(".") if part not in IMPLIED_PARTS])
    value = node.child_by_field_name("right")
    if left.startswith(("exports.", "module.exports.")) or (value and value.type == "object"):
        return define(name, value, "constant")
    return define(name, value)


def member(node: Node) -> DefinitionNode | None:
    name = field(node, "key") or field(node, "name") or field(node, "property")
    return define(name.strip("'\""), node.child_by_field_name("value")) if name else None


def default_export(node: Node) -> DefinitionNode | None:
    value = node.child_by_field_name("value")
    if not value or value.type == "identifier":
        return None
    return define(field(value, "name") or "default", value, "constant")


def callback(node: Node) -> DefinitionNode:
    """Search an anonymous function, such as a module wrapper, for the functions defined in it."""
    return DefinitionNode("", "function", node.child_by_field_name("body"), members=True)


def imports(source: SourceFile) -> Iterator[Import]:
    yield from _written_imports(source)
    for pattern in DYNAMIC_LOADERS:
        for call in source.tokens(pattern):
            if call.type == "member_expression":
                yield Import(text_of(call), line_of(call), kind="dynamic")
    yield auto_imports.SCOPE


def _written_imports(source: SourceFile) -> Iterator[Import]:
    """Yield the `import` and `export ... from` statements, and the calls that load a module."""
    for token in source.tokens(rb"import|require|from"):
        if token.type not in ("import", "from", "identifier", "require"):
            continue
        parent = token.parent
        if parent and parent.type == "import":  # The callee of `import(...)`.
            parent = parent.parent
        if not parent:
            continue
        if module := field(parent, "source"):
            # An import statement was already yielded at its first keyword.
            if token.type != "from" or parent.type == "export_statement":
                yield Import(module[1:-1], line_of(parent), tuple(_names(parent)))
        elif parent.type == "call_expression" and field(parent, "function") in LOADERS:
            yield _call(parent)


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if imported == auto_imports.SCOPE:
        return auto_imports.resolve(file, language_of(file.path) or LANGUAGE)
    return node_modules.resolve(file, imported)


def _names(node: Node) -> Iterator[tuple[str, str]]:
    """Yield each name that an import or export statement takes, with its alias.

    The default export is treated as the module itself, whose name is empty.
    """
    if node.type == "export_statement" and child(node, "*"):
        yield "*", "*"
    for part in node.named_children:
        if part.type in ("import_clause", "named_imports", "export_clause"):
            yield from _names(part)
        elif part.type in ("import_specifier", "export_specifier"):
            name = field(part, "name")
            alias = field(part, "alias") or name
            if name == "default":
                name = ""
            yield name, alias
        elif part.type in ("namespace_import", "namespace_export"):
            alias = text_of(part.named_children[-1]) if part.named_children else "default"
            yield "", alias
        elif part.type == "identifier":
            yield "", text_of(part)


def _call(call: Node) -> Import:
    """Read `require(...)` or `import(...)`. Only a literal argument can be followed."""
    arguments = call.child_by_field_name("arguments")
    children = arguments.named_children if arguments else []
    first = next((node for node in children if node.type != "comment"), None)
    module = text_of(first)
    if not first or first.type not in ("string", "template_string") or "${" in module:
        return Import(module, line_of(call), kind="dynamic")
    return Import(module[1:-1], line_of(call), _names_bound_to(call))


def _names_bound_to(call: Node) -> tuple[tuple[str, str], ...]:
    """Return the names in `const a = require(...).b`, or in `const { a, b } = require(...)`."""
    above, member = call.parent, ""
    if above and above.type in ("member_expression", "await_expression"):
        above, member = above.parent, field(above, "property")
    if not above or above.type != "variable_declarator":
        return ()
    names = _declared_names(above.child_by_field_name("name"), member)
    are_plain = all(re.fullmatch(r"[\w$]*", word) for pair in names for word in pair)
    return tuple(names) if are_plain else ()


def _declared_names(target: Node | None, member: str) -> list[tuple[str, str]]:
    """Return the pairs of name and alias that a variable or a destructuring pattern binds.

    `member` is the `b` of `require(...).b`, if there is one.
    """
    if not target:
        return []
    if target.type == "identifier":
        return [("" if member == "default" else member, text_of(target))]
    if target.type != "object_pattern" or member:
        return []
    return [_key_and_variable(part) for part in target.named_children if part.type != "comment"]


def _key_and_variable(part: Node) -> tuple[str, str]:
    """Read one part of a destructuring pattern: `a: b` gives both names, and `a` gives it twice."""
    return field(part, "key") or text_of(part), field(part, "value") or text_of(part)


LANGUAGE = Language(
    grammar,
    {
        "function_declaration": language.named("function", members=True),
        "generator_function_declaration": language.FUNCTION,
        "class_declaration": language.CLASS,
        "method_definition": language.FUNCTION,
        "variable_declarator": variable,
        "assignment_expression": assignment,
        "field_definition": member,
        "pair": member,
        "export_statement": default_export,
        "arrow_function": callback,
        "function_expression": callback,
    },
    imports,
    resolve,
    preamble={"comment", "decorator"},
    constructors=("constructor",),
    offers=auto_imports.offers,
    containers={
        *("call_expression", "arguments", "parenthesized_expression", "unary_expression"),
        *("statement_block", "if_statement", "else_clause", "try_statement", "return_statement"),
        "object",
    },
    wrappers={
        *("export_statement", "lexical_declaration", "variable_declaration"),
        "expression_statement",
    },
    literals=f"{COMMENTS}|{REGEX}|{language.DOUBLE_QUOTED}|{language.SINGLE_QUOTED}"
    r"|`(?:[^`\\]++|\\[\s\S])*+`?|\\.",
    # An apostrophe in JSX text opens no string, so what follows it may be code too.
    interpolated=r"`|(?<=\w)'",
    export_list=r"(?:export(?: type)?|module\.exports ?=)\s*+\{([\w$,\s]*+)\}(?!\s*+from\b)",
)
