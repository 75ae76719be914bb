"""Resolve the names that a Vue project uses without importing them.

A component or a filter may be registered for all templates. Nuxt and unplugin-auto-import also give
every file the exports of the `composables`, `utils`, `stores` and `shared/types` folders.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.index.language import scope_import
from satchel.records.code import Edge
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from satchel.index.imports import Importer, Layout
    from satchel.index.language import Language, SourceFile

SCOPE = scope_import("auto-imports")
EXPORTS, COMPONENTS, FILTERS = "exports", "components", "filters"  # The namespaces.
FILTER_FILE = lazy_pattern(r"(?:^|/)filters?[/.]")
VIRTUAL_MODULES = ("#imports", "#components")  # Nuxt's, for those who prefer to write an import.
SHARED_FOLDER = lazy_pattern(r"(?:^|/)(?:composables|utils|stores|shared/types)/")
AUTO_IMPORT_PACKAGE = lazy_pattern(r'"(?:nuxt|unplugin-auto-import)"\s*+:')
# A name that is not a member after a dot, nor a key before a colon.
FREE_NAME = lazy_pattern(r"(?<![\w$])(?<![^.]\.)[A-Za-z_$][\w$]*+(?!\??:)")
DECLARED = lazy_pattern(
    r"\b(?:function|class|interface|type|enum|const|let|var)\s++([\w$]++|[{\[][^=;]{0,500}+)"
)


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Offer a file's component, filters or shared exports, depending on where it lies."""
    if source.path.endswith(".vue"):
        for name in _component_names(source.path):
            yield COMPONENTS, name
        return
    if FILTER_FILE.search(source.path):
        exported = re.findall(r"(?m)^export (?:function |const |\{)([\w\s,]+)", source.text)
        for name in re.findall(r"\w+", " ".join(exported)):
            yield FILTERS, name
    if SHARED_FOLDER.search(source.path):
        for name in _exported_names(source):
            yield EXPORTS, name


def _exported_names(source: SourceFile) -> Iterator[str]:
    """Yield the top-level exports. The default export goes by the name of the file."""
    lines = source.text.split("\n")
    for symbol in source.symbols:
        if "." in symbol.name or not lines[symbol.signature[0] - 1].startswith("export "):
            continue
        if symbol.name == "default":
            yield _camel_case(_stem(source.path))
        else:
            yield symbol.name


def _component_names(path: str) -> set[str]:
    """Return the names by which a template may use a component.

    `components/cart/Total.vue` is `Total`. Nuxt adds the folders, and calls it `CartTotal` and
    `LazyCartTotal`.
    """
    _, separator, inner = f"/{path}".rpartition("/components/")
    if not separator:
        return set()
    folders = posixpath.dirname(inner).split("/")
    parts = [_pascal_case(part) for part in (*folders, _stem(path)) if part not in ("", "index")]
    if not parts:
        return set()
    # Folders are not repeated where the file's name starts with them.
    kept = next(n for n in range(len(parts)) if parts[-1].startswith("".join(parts[n:-1])))
    whole = "".join([*parts[:kept], parts[-1]])
    return {parts[-1], whole, f"Lazy{whole}"}


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _camel_case(name: str) -> str:
    return re.sub(r"[-_](\w)", lambda letter: letter[1].upper(), name)


def _pascal_case(name: str) -> str:
    return _camel_case(f"-{name}")


def resolve(file: Importer, language: Language) -> list[Edge]:
    """Return an edge for each offered name that a file uses and neither imports nor declares."""
    root = file.layout.once(_auto_import_root, file.folder)
    if root is None and not file.path.endswith(".vue"):
        return []
    code = language.code_lines(file.layout.read_importer(file))
    seen = set(re.findall(r"[\w$]+", " ".join(DECLARED.findall("\n".join(code)))))
    for imported in file.parsed.imports:
        if imported.module not in VIRTUAL_MODULES:
            for name_and_alias in imported.names:
                seen.update(name_and_alias)
    edges = []
    for number, line in enumerate(code, 1):
        for name in FREE_NAME.findall(line):
            if name not in seen:
                seen.add(name)
                edges += _edges(file, name, number, root)
    return edges


def _edges(file: Importer, name: str, line: int, root: str | None) -> list[Edge]:
    """Return the edges to the nearest shared export, component or filter that has a name."""
    if root is not None:
        definers = [path for path in file.offered(EXPORTS).get(name, ()) if path.startswith(root)]
        if definers:
            target = file.nearest(definers)[0]
            edges = [Edge(file.path, target, line, (name,), (name,), "uses")]
            if name == _camel_case(_stem(target)):  # It may be the default export instead.
                edges.append(Edge(file.path, target, line, ("default",), (name,), "uses"))
            return edges
    if file.path.endswith(".vue"):
        if components := file.nearest(file.offered(COMPONENTS).get(name, ())):
            return [Edge(file.path, components[0], line, (), (name,), "uses")]
        if filters := file.nearest(file.offered(FILTERS).get(name, ())):
            return [Edge(file.path, filters[0], line, (name,), (name,), "uses")]
    return []


def _auto_import_root(layout: Layout, folder: str) -> str | None:
    """Return the nearest folder, with its `/`, whose package.json turns on auto-imports."""
    if AUTO_IMPORT_PACKAGE.search(layout.read(posixpath.join(folder, "package.json"))):
        return posixpath.join(folder, "")
    return layout.once(_auto_import_root, posixpath.dirname(folder)) if folder else None
