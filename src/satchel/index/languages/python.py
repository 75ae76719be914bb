"""Python."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.kinds import is_test_folder
from satchel.index.language import (
    DefinitionNode,
    Language,
    SourceFile,
    constants,
    field,
    line_of,
    text_of,
)
from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern
from satchel.sources.paths import composed

if TYPE_CHECKING:
    from tree_sitter import Node

    from satchel.index.imports import Importer, Layout

LITERAL_ALL = lazy_pattern(r"""\n__all__ = [(\[][\w\s,"']*+[)\]]\n""")
BY_MODULE_NAME = ("import_module", "__import__", "importorskip", "run_module")
BY_SEARCH = ("spec_from_file_location", "load_module")
LOADERS = (*BY_MODULE_NAME, "import_string", "run_path", *BY_SEARCH)
LOADING = ("import", "run_module", "run_path", *BY_SEARCH)  # Part of each of those.
LITERALS = "|".join(
    [
        "#.*+",
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:""")?',
        r"'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:''')?",
        language.DOUBLE_QUOTED,
        language.SINGLE_QUOTED,
    ]
)
# A `def` on one line, or with its parameters on deeper lines between its brackets.
HEADER = (
    r"\n(?P<indent>[ \t]*+)(?:async )?def "
    r"(?:\w++\(\n(?:(?P=indent)[ \t].*+\n)*+(?P=indent)\))?[^\n#]*+(?<=:)"
)
NO_CODE = r"(?:\n[ \t]*+(?:#.*+)?(?=\n))*+"  # Blank lines and comments, however they are indented.
DEEPER = r"\n(?P=indent)[ \t]++(?=[^#\n\f])"
CODE = rf"""(?:[^\n"'#\\]++|{LITERALS}|\\[\s\S])++"""  # Up to a line end that no string holds.
BODY = rf"(?={NO_CODE}(?P<margin>{DEEPER}))(?:{NO_CODE}{DEEPER}{CODE})++"


def grammar(suffix: str) -> object:
    import tree_sitter_python

    return tree_sitter_python.language()


def skim(text: str) -> str:
    """Empty each function that imports nothing, which spares the grammar most of a file."""
    return re.sub(f"(?P<header>{HEADER})(?P<body>{BODY})|{LITERALS}", _emptied, text)


def _emptied(found: re.Match[str]) -> str:
    body = found["body"]
    if not body or any(map(body.__contains__, LOADING)):
        return found[0]
    if f"\n{found['indent']}def " in body:  # Quotes within an f-string may have hidden its end.
        return found[0]
    blank_lines = "\n" * (body.count("\n") - 1)
    return f"{found['header']}{blank_lines}{found['margin']}0"


def assignment(statement: Node) -> DefinitionNode | None:
    """A name bound at the left margin, or under an `if` or `try` outside any class."""
    node = statement.child(0)
    if not node or node.type != "assignment" or _is_in_class(statement):
        return None
    left = node.child_by_field_name("left")
    targets = left.named_children if left and left.type == "pattern_list" else [left]
    return constants([text_of(each) for each in targets if each and each.type == "identifier"])


def _is_in_class(statement: Node) -> bool:
    is_indented = statement.start_point[1] > 0
    above = statement.parent if is_indented else None
    while above:
        if above.type == "class_definition":
            return True
        above = above.parent
    return False


def imports(source: SourceFile) -> Iterator[Import]:
    for token in source.tokens("|".join(LOADING).encode()):
        if token.type == "import" and (statement := token.parent):
            yield from _statement(statement)
        elif token.type == "identifier" and text_of(token) in LOADERS:
            yield from _loaded(token)


def _statement(node: Node) -> Iterator[Import]:
    line = line_of(node)
    names = list(map(_name_and_alias, node.children_by_field_name("name")))
    if node.type == "import_statement":
        for name, alias in names:
            yield Import(name, line, (("", alias or name.rpartition(".")[2]),))
    elif module := "".join(field(node, "module_name").split()):
        taken = tuple((name, alias or name) for name, alias in names)
        yield Import(module, line, taken or (("*", "*"),))


def _name_and_alias(node: Node) -> tuple[str, str]:
    if node.type == "aliased_import":
        return field(node, "name") or text_of(node), field(node, "alias")
    return text_of(node), ""


def _loaded(name: Node) -> Iterator[Import]:
    call = name.parent
    if call and call.type in ("attribute", "dotted_name"):
        call = call.parent
    if call and call.type == "aliased_import":  # Its calls go by another name.
        yield Import(text_of(name), line_of(call), kind="dynamic")
    elif call and call.type == "call" and (arguments := call.child_by_field_name("arguments")):
        first = text_of(arguments.named_child(0)) if arguments.named_child_count else ""
        literal = re.fullmatch(r"""["'](\w[\w.]*)["']""", first)
        if literal and text_of(name) in BY_MODULE_NAME:
            yield Import(literal[1], line_of(call), kind="guess")
        else:
            yield Import(first, line_of(call), kind="dynamic")


def withholds(text: str, name: str) -> bool:
    """A literal `__all__` says what `*` takes, unless other code could add to it."""
    quoted = text.count('"__all__"') + text.count("'__all__'")
    literal = LITERAL_ALL.search(text) if text.count("__all__") - quoted == 1 else None
    return literal is not None and name not in re.findall(r"\w+", literal[0])


def resolve(file: Importer, wanted: Import) -> list[Edge] | None:
    dotted = wanted.module.lstrip(".")
    top = dotted.partition(".")[0]
    dots = len(wanted.module) - len(dotted)
    roots = [posixpath.join(file.folder, *[".."] * (dots - 1))] if dots else _roots(file, top)
    for root in roots:
        if edges := _edges_from(file, wanted, root, dotted):
            return edges
    # A plain folder may only share its name with a library.
    is_ours = dots or any(_package(file.layout, posixpath.join(root, top)) for root in roots)
    return None if is_ours or _may_be_on_path(file, top) else []


def _may_be_on_path(file: Importer, top: str) -> bool:
    """Tell whether a module of the project has this name, in a folder that `sys.path` may hold.

    Tests and scripts put a plain folder there in many ways. A package gets there only by hand.
    """
    if top in sys.stdlib_module_names:
        return False
    modules = [path for path in file.layout.named(f"{top}.py") if path != file.path]
    if any(not _package(file.layout, posixpath.dirname(path)) for path in modules):
        return True
    return bool(modules) and "sys.path" in file.layout.read_own(file)


def _edges_from(file: Importer, wanted: Import, root: str, dotted: str) -> list[Edge]:
    """Resolve an import from one folder. Each name that it takes may be a submodule."""
    base = posixpath.join(root, dotted.replace(".", "/"))
    module = file.layout.once(_module if dotted else _package, base)
    edges, members = [], []
    for name, alias in wanted.names:
        if name and (submodule := file.layout.once(_submodule, base, name)):
            edges += file.edges(submodule, wanted, [("", alias)])
        else:
            members.append((name, alias))
    if module and (members or not edges):
        edges += file.edges(module, wanted, members)
    return edges


def _package(layout: Layout, base: str) -> str | None:
    return layout.first(posixpath.join(base, "__init__"), ".py", ".pyi")


def _module(layout: Layout, base: str) -> str | None:
    return _package(layout, base) or layout.first(base, ".py", ".pyi")


def _submodule(layout: Layout, base: str, name: str) -> str | None:
    return _module(layout, posixpath.join(base, name))


def _roots(file: Importer, top: str) -> list[str]:
    """List the folders that could be on `sys.path` and hold `top`, the likeliest first."""
    holders = file.layout.once(_holders).get(top, {})
    above = [folder for folder in file.folders if folder in holders]
    if top in sys.stdlib_module_names:  # Only a script's own folder comes before the library.
        return [folder for folder in above if folder == file.folder]
    afar = [folder for folder, installed in holders.items() if installed and folder not in above]
    return above + file.nearest(afar) if afar else above


def _holders(layout: Layout) -> dict[str, dict[str, bool]]:
    """Map each top-level name to the folders that hold it.

    A folder's value says whether files elsewhere can import from it, as from an installed `src`.
    """
    files = [path for path in layout.paths if path.endswith((".py", ".pyi"))]
    packages = {path.rpartition("/")[0] for path in files if "/__init__.py" in f"/{path}"}
    projects = {
        posixpath.dirname(path) for path in layout.named("pyproject.toml", "setup.py", "setup.cfg")
    }
    holders: dict[str, dict[str, bool]] = {}
    seen = set()
    for path in files:
        here = path.rpartition(".")[0]
        while here and here not in seen:
            seen.add(here)
            folder, _, name = here.rpartition("/")
            if folder not in packages or not folder:
                installed = posixpath.basename(folder) in ("src", "lib") or folder in projects
                afar = installed or (here in packages and not is_test_folder(f"{folder}/"))
                holders.setdefault(composed(name), {})[folder] = afar
            here = folder
    return holders


LANGUAGE = Language(
    grammar,
    {
        "function_definition": language.FUNCTION,
        "class_definition": language.CLASS,
        "expression_statement": assignment,
        "type_alias_statement": lambda node: DefinitionNode(
            field(node, "left").partition("[")[0], "type"
        ),
    },
    imports,
    resolve,
    preamble={"comment", "decorator"},
    constructors=("__init__",),
    containers={
        *("block", "if_statement", "elif_clause", "else_clause", "with_statement"),
        *("try_statement", "except_clause", "finally_clause", "match_statement", "case_clause"),
    },
    wrappers={"decorated_definition"},
    withholds=withholds,
    enclosing={"__init__.py": False, "conftest.py": True},
    literals=LITERALS,
    skim=skim,
    interpolated=r"(?i)(?<=[ft])|(?<=[ft]r)",
)
