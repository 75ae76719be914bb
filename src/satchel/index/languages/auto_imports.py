"""The names that a Vue project uses with no import.

A component or a filter may be registered for all templates.
Nuxt and unplugin-auto-import also hand every file what the `composables`, `utils`, `stores` and
`shared/types` folders export.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.records.code import Edge, Import
from satchel.records.patterns import lazy_pattern

if TYPE_CHECKING:
    from satchel.index.imports import Importer, Layout
    from satchel.index.language import Language, SourceFile

SCOPE = Import("auto-imports", 1, kind="scope")
EXPORTS, COMPONENTS, FILTERS = "exports", "components", "filters"  # The namespaces.
FILTER_FILE = lazy_pattern(r"(?:^|/)filters?[/.]")
LISTS_OF_OFFERS = ("#imports", "#components")  # Nuxt's, for those who prefer to write an import.
SHARED_FOLDER = lazy_pattern(r"(?:^|/)(?:composables|utils|stores|shared/types)/")
IMPORTS_FOR_YOU = lazy_pattern(r'"(?:nuxt|unplugin-auto-import)"\s*+:')
# Not a member, a key, or what a declaration names.
FREE_NAME = lazy_pattern(r"(?<![\w$])(?<![^.]\.)[A-Za-z_$][\w$]*+(?!\??:)")
DECLARED = lazy_pattern(
    r"\b(?:function|class|interface|type|enum|const|let|var)\s++([\w$]++|[{\[][^=;]{0,500}+)"
)


def offers(source: SourceFile) -> Iterator[tuple[str, str]]:
    if source.path.endswith(".vue"):
        yield from ((COMPONENTS, name) for name in _component_names(source.path))
    elif FILTER_FILE.search(source.path):
        exported = re.findall(r"(?m)^export (?:function |const |\{)([\w\s,]+)", source.text)
        yield from ((FILTERS, name) for name in re.findall(r"\w+", " ".join(exported)))
    if SHARED_FOLDER.search(source.path) and not source.path.endswith(".vue"):
        lines = source.text.split("\n")
        for symbol in source.symbols:
            if "." not in symbol.name and lines[symbol.signature[0] - 1].startswith("export "):
                own = symbol.name != "default"
                yield EXPORTS, symbol.name if own else _camel_case(_stem(source.path))


def _component_names(path: str) -> set[str]:
    """`components/cart/Total.vue` is `Total`, or with its folders, as Nuxt has it, `CartTotal`."""
    _, found, inner = f"/{path}".rpartition("/components/")
    if not found:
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
    home = file.layout.once(_home, file.folder)
    if home is None and not file.path.endswith(".vue"):
        return []
    code = language.code_lines(file.layout.read_own(file))
    declared = set(re.findall(r"[\w$]+", " ".join(DECLARED.findall("\n".join(code)))))
    stated = (each for each in file.parsed.imports if each.module not in LISTS_OF_OFFERS)
    seen = declared | {name for each in stated for pair in each.names for name in pair}
    edges = []
    for number, line in enumerate(code, 1):
        for name in FREE_NAME.findall(line):
            if name not in seen:
                seen.add(name)
                edges += _edges(file, name, number, home)
    return edges


def _edges(file: Importer, name: str, line: int, home: str | None) -> list[Edge]:
    if home is not None:
        definers = [path for path in file.offered(EXPORTS).get(name, ()) if path.startswith(home)]
        for path in file.nearest(definers)[:1]:
            as_default = name == _camel_case(_stem(path))  # It may be exported either way.
            whole = [Edge(file.path, path, line, ("default",), (name,), "uses")] * as_default
            return [Edge(file.path, path, line, (name,), (name,), "uses"), *whole]
    if file.path.endswith(".vue"):
        for path in file.nearest(file.offered(COMPONENTS).get(name, ()))[:1]:
            return [Edge(file.path, path, line, (), (name,), "uses")]
        for path in file.nearest(file.offered(FILTERS).get(name, ()))[:1]:
            return [Edge(file.path, path, line, (name,), (name,), "uses")]
    return []


def _home(layout: Layout, folder: str) -> str | None:
    """Return the nearest folder, with its `/`, whose package.json has imports made for it."""
    if IMPORTS_FOR_YOU.search(layout.read(posixpath.join(folder, "package.json"))):
        return posixpath.join(folder, "")
    return layout.once(_home, posixpath.dirname(folder)) if folder else None
