"""Python. An import is looked for in the folders that are likely to be on `sys.path`.

Those are guessed from the project's layout, since no file states them. To save time, the bodies of
most functions are removed before the file is parsed.
"""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index import language
from satchel.index.kinds import is_test_folder
from satchel.index.language import (
    EVERY_NAME,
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

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")  # Their folder gets installed.
LITERAL_ALL = lazy_pattern(r"""\n__all__ = [(\[][\w\s,"']*+[)\]]\n""")
# Functions that load a module at run time. Those of the first group take its dotted name.
BY_MODULE_NAME = ("import_module", "__import__", "importorskip", "run_module")
BY_LOCATION = ("spec_from_file_location", "load_module")
LOADERS = (*BY_MODULE_NAME, "import_string", "run_path", *BY_LOCATION)
# Every import statement, and the name of each of the LOADERS, contains one of these.
IMPORT_WORDS = ("import", "run_module", "run_path", *BY_LOCATION)
LITERALS = "|".join(
    [
        "#.*+",
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:""")?',
        r"'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:''')?",
        language.DOUBLE_QUOTED,
        language.SINGLE_QUOTED,
    ]
)
# The patterns from here to BODY are the parts of a function, for `skim`.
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


def _emptied(match: re.Match[str]) -> str:
    """Replace a function's body with blank lines and a `0`, if nothing in it is needed.

    A match with no body is a string or a comment. Those are matched only so that a `def` inside one
    is passed over.
    """
    body = match["body"]
    if not body or any(map(body.__contains__, IMPORT_WORDS)):
        return match[0]
    if f"\n{match['indent']}def " in body:  # Quotes within an f-string may have hidden its end.
        return match[0]
    blank_lines = "\n" * (body.count("\n") - 1)
    return f"{match['header']}{blank_lines}{match['margin']}0"


def assignment(statement: Node) -> DefinitionNode | None:
    """Define the names that a statement assigns to, unless it is in a class."""
    node = statement.child(0)
    if not node or node.type != "assignment" or _is_in_class(statement):
        return None
    left = node.child_by_field_name("left")
    targets = left.named_children if left and left.type == "pattern_list" else [left]
    return constants(
        [text_of(target) for target in targets if target and target.type == "identifier"]
    )


def _is_in_class(statement: Node) -> bool:
    is_indented = statement.start_point[1] > 0
    above = statement.parent if is_indented else None
    while above:
        if above.type == "class_definition":
            return True
        above = above.parent
    return False


def imports(source: SourceFile) -> Iterator[Import]:
    for token in source.tokens("|".join(IMPORT_WORDS).encode()):
        if token.type == "import" and (statement := token.parent):
            yield from _statement(statement)
        elif token.type == "identifier" and text_of(token) in LOADERS:
            yield from _loaded(token)


def _statement(node: Node) -> Iterator[Import]:
    """Yield the imports of one `import` or `from ... import` statement."""
    line = line_of(node)
    names = list(map(_name_and_alias, node.children_by_field_name("name")))
    if node.type == "import_statement":
        for name, alias in names:
            yield Import(name, line, (("", alias or name.rpartition(".")[2]),))
    elif module := "".join(field(node, "module_name").split()):
        pairs = tuple((name, alias or name) for name, alias in names)
        yield Import(module, line, pairs or EVERY_NAME)


def _name_and_alias(node: Node) -> tuple[str, str]:
    if node.type == "aliased_import":
        return field(node, "name") or text_of(node), field(node, "alias")
    return text_of(node), ""


def _loaded(name: Node) -> Iterator[Import]:
    """Yield the import that a use of one of the `LOADERS` makes.

    It can be followed only if it is a call with the module's name as a literal string.
    """
    call = name.parent
    if call and call.type in ("attribute", "dotted_name"):
        call = call.parent
    if call and call.type == "aliased_import":  # Its calls go by another name.
        yield Import(text_of(name), line_of(call), kind="dynamic")
    elif call and call.type == "call" and (arguments := call.child_by_field_name("arguments")):
        yield _import_by_call(text_of(name), arguments, line_of(call))


def _import_by_call(loader: str, arguments: Node, line: int) -> Import:
    """Return the import that a call such as `import_module("shop.cart")` makes."""
    first = text_of(arguments.named_child(0)) if arguments.named_child_count else ""
    literal = re.fullmatch(r"""["'](\w[\w.]*)["']""", first)
    if literal and loader in BY_MODULE_NAME:
        return Import(literal[1], line, kind="guess")
    return Import(first, line, kind="dynamic")


def withholds(text: str, name: str) -> bool:
    """Tell whether a module has a literal `__all__` that leaves out a name.

    If the code mentions `__all__` a second time, it may add to it, so the answer is no.
    """
    quoted = text.count('"__all__"') + text.count("'__all__'")
    if text.count("__all__") - quoted != 1:
        return False
    literal = LITERAL_ALL.search(text)
    return literal is not None and name not in re.findall(r"\w+", literal[0])


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    dotted = imported.module.lstrip(".")
    top = dotted.partition(".")[0]
    dots = len(imported.module) - len(dotted)
    if dots:  # One dot is the file's own folder, and each further dot goes up one.
        steps_up = [".."] * (dots - 1)
        roots = [posixpath.join(file.folder, *steps_up)]
    else:
        roots = _roots(file, top)
    for root in roots:
        if edges := _edges_from(file, imported, root, dotted):
            return edges
    # A folder with no `__init__.py` proves nothing: it may just share its name with a library.
    is_ours = dots or any(_package(file.layout, posixpath.join(root, top)) for root in roots)
    return None if is_ours or _may_be_on_path(file, top) else []


def _may_be_on_path(file: Importer, top: str) -> bool:
    """Tell whether the project has a module of this name in a folder that `sys.path` may hold.

    Tests and scripts put a plain folder on the path in many ways. A folder that is a package counts
    only if the importing file mentions `sys.path`.
    """
    if top in sys.stdlib_module_names:
        return False
    modules = [path for path in file.layout.files_named(f"{top}.py") if path != file.path]
    if any(not _package(file.layout, posixpath.dirname(path)) for path in modules):
        return True
    return bool(modules) and "sys.path" in file.layout.read_importer(file)


def _edges_from(file: Importer, imported: Import, root: str, dotted: str) -> list[Edge]:
    """Resolve an import from one folder. Each name that it takes may be a submodule."""
    base = posixpath.join(root, dotted.replace(".", "/"))
    find_module = _module if dotted else _package  # `from . import x` can only mean a package.
    module = file.layout.once(find_module, base)
    edges, members = [], []
    for name, alias in imported.names:
        if name and (submodule := file.layout.once(_submodule, base, name)):
            edges += file.edges_to(submodule, imported, [("", alias)])
        else:
            members.append((name, alias))
    if module and (members or not edges):
        edges += file.edges_to(module, imported, members)
    return edges


def _package(layout: Layout, base: str) -> str | None:
    """Return the `__init__` file of the folder `base`, if it has one."""
    return layout.find(posixpath.join(base, "__init__"), ".py", ".pyi")


def _module(layout: Layout, base: str) -> str | None:
    return _package(layout, base) or layout.find(base, ".py", ".pyi")


def _submodule(layout: Layout, base: str, name: str) -> str | None:
    return _module(layout, posixpath.join(base, name))


def _roots(file: Importer, top: str) -> list[str]:
    """List the folders that could be on `sys.path` and hold `top`, the likeliest first."""
    holders = file.layout.once(_holders).get(top, {})
    above = [folder for folder in file.folders if folder in holders]
    if top in sys.stdlib_module_names:  # Only a script's own folder comes before the library.
        return [folder for folder in above if folder == file.folder]
    elsewhere = [folder for folder, public in holders.items() if public and folder not in above]
    if not elsewhere:
        return above
    return above + file.nearest(elsewhere)


def _holders(layout: Layout) -> dict[str, dict[str, bool]]:
    """Map each name that can start an absolute import to the folders that hold it.

    For `src/shop/cart.py`, that maps `shop` to `src`. Each folder comes with a flag that says
    whether files outside it can import the name too, as they can from an installed `src`.
    """
    files = [path for path in layout.paths if path.endswith((".py", ".pyi"))]
    packages = {path.rpartition("/")[0] for path in files if "/__init__.py" in f"/{path}"}
    projects = set(map(posixpath.dirname, layout.files_named(*PROJECT_FILES)))
    holders: dict[str, dict[str, bool]] = {}
    for module in _modules_and_folders(files):
        folder, _, name = module.rpartition("/")
        if folder and folder in packages:
            continue  # An import of it starts with the package's name.
        is_installed = posixpath.basename(folder) in ("src", "lib") or folder in projects
        is_public = is_installed or (module in packages and not is_test_folder(f"{folder}/"))
        holders.setdefault(composed(name), {})[folder] = is_public
    return holders


def _modules_and_folders(files: list[str]) -> list[str]:
    """List each file without its suffix, and each folder above one, once."""
    modules: dict[str, None] = {}
    for path in files:
        module = path.rpartition(".")[0]
        while module and module not in modules:
            modules[module] = None
            module = module.rpartition("/")[0]
    return list(modules)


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
