"""Strings that name code: `mock.patch("shop.money.cents")`, `"python tools/sync.py"`, or an entry
point in a settings file. No import shows such a use, so the index keeps these strings.
"""

import posixpath
import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from satchel.index.kinds import is_document, is_parsed
from satchel.records.code import Parsed
from satchel.records.patterns import lazy_pattern
from satchel.sources.listing import Listing

# In code, a string counts if it is a single word, a command or an import. Any other is prose.
QUOTED = lazy_pattern(
    r"""["'`]((?:python|node|npx|tsx|bun|deno|ruby|php|go run|uv run|from|import)"""
    r"""[\d.]* [^"'`\n]*+|[^\s"'`.:]*+[.:][^\s"'`]++)(?=["'`])"""
)
NAME = lazy_pattern(r"(?<![\w./:-])(?:-m \w++(?![.:])|[\w/-]*+[.:][\w./:-]++)")
DOCTEST_IMPORT = lazy_pattern(
    r"\n[ \t]*+(?:>>>|\.\.\.) +(?:from ([\w.]+) +)?import +(\([^()]*\)|[^;\n]+)"
)
STANDS_FOR_FOLDER = ("/__init__.py", "/__main__.py", "/index.js", "/index.ts")


class StringReference(NamedTuple):
    """A string in the file `source` that names another file."""

    source: str
    text: str
    name: str = ""  # The name in that file which it goes on to; empty for the file itself.


def names_in(path: str, text: str, parsed: Parsed) -> str:
    """Return the dotted names and paths that a file has in strings, one to a line."""
    if is_document(path):  # Prose runs no code, but for its doctests and the imports of MDX.
        imports = re.findall(r"(?m)^import .*", text) if path.endswith(".mdx") else []
        text = "\n".join([*imports, *_imported_by_doctests(text)])
    found = set(NAME.findall(" ".join(QUOTED.findall(text)) if is_parsed(path) else text))
    found -= {each.module for each in parsed.imports}
    return "".join(f"{name.rstrip('.:')}\n" for name in sorted(found))


def _imported_by_doctests(text: str) -> Iterator[str]:
    """Yield what a document's `>>>` examples import, as in `shop.money.cents`."""
    if ">>> " not in text:
        return
    packages = set()
    for module, names in DOCTEST_IMPORT.findall(f"\n{text}"):
        for name in re.findall(r"(\w[\w.]*|\*)(?: +as +\w+)?", re.sub(r"#.*", "", names)):
            # The dot at the end lets a name of one word pass for a dotted one.
            yield ".".join(part for part in (module, name) if part not in ("", "*")) + "."
            if not module:
                packages.add(name.partition(".")[0])
    if not packages:
        return
    # `import shop` also gives access to `shop.money.cents`.
    examples = "\n".join(re.findall(r"(?m)^[ \t]*(?:>>>|\.\.\.) .*", text))
    yield from (name for name in NAME.findall(examples) if name.partition(".")[0] in packages)


class Strings:
    """What `names_in` found in the whole project, searched as one text."""

    def __init__(self, db: sqlite3.Connection, listing: Listing) -> None:
        rows = db.execute("SELECT path, names FROM strings ORDER BY path").fetchall()
        self._paths = [path for path, _ in rows]
        self._listing = listing
        self._ends = list(accumulate(len(names) for _, names in rows))
        self._text = "".join(names for _, names in rows)

    def mentions(self, path: str) -> list[StringReference]:
        """List the strings that name a file, or something in it.

        If another file has the same name, that name alone counts only in the same folder.
        """
        module = posixpath.splitext(path)[0].split("/")
        if path.endswith(STANDS_FOR_FOLDER):
            module.pop()
        file = posixpath.basename(path)
        endings = (file, f"/{posixpath.splitext(file)[0]}")
        # A dotted name may start at any folder above the module.
        dotted = ("".join(f"{x}." for x in module[start:-1]) for start in range(len(module)))
        prefixes = {"-m ", *dotted} if is_parsed(path) else set()
        found = []
        for source, before, text in self._containing(module):
            if source == path:
                continue
            if text.partition(":")[0].endswith(endings) and self._is_path_to(path, text, source):
                found.append(StringReference(source, text))
            elif before in prefixes:
                after = text[len(before) + len(module[-1]) :].replace(":", ".")
                if not after or after[0] == ".":
                    found.append(StringReference(source, text, after.lstrip(".").partition(".")[0]))
        return found

    def _containing(self, module: list[str]) -> Iterator[tuple[str, str, str]]:
        """Yield each string that may name a module: its file, what precedes the name, itself."""
        text, word, at = self._text, module[-1], -1
        openings = ("\n", "/", "-m ", *(f"{parent}." for parent in module[-2:-1]))
        while word and (at := text.find(word, at + 1)) >= 0:
            if text[at + len(word)] in ".:\n" and (not at or text.endswith(openings, 0, at)):
                start = text.rfind("\n", 0, at) + 1
                source = self._paths[bisect_right(self._ends, at)]
                yield source, text[start:at], text[start : text.index("\n", at)]

    def _is_path_to(self, path: str, text: str, source: str) -> bool:
        """Tell whether a string in the file `source` is a path to the file `path`.

        A bare file name is not enough when another file has the same name, unless the two are in
        one folder.
        """
        text = text.partition(":")[0]
        if text.startswith(".") or "/" not in text:
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), text))
            if beside == path or ("/" in text and beside == posixpath.splitext(path)[0]):
                return True
        tail = re.sub(r"^(?:\.{0,2}/)+", "", text)
        if "/" in path and tail.endswith(f"/{path}"):
            return True
        if not f"/{path}".endswith(f"/{tail}"):
            return False
        return "/" in tail or len(self._listing.ending_in(tail)) <= 1
