"""Find the strings that name a file or something in it, which are uses that no import shows.

Examples are `mock.patch("shop.money.cents")`, `"python tools/sync.py"` and an entry point in a
settings file. `names_in` collects such strings when a file is indexed, and `Strings` later finds
those that name a given file.
"""

import posixpath
import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from satchel.index.kinds import is_document, is_parsed
from satchel.records.code import Parsed
from satchel.records.patterns import lazy_pattern
from satchel.sources.listing import Listing

# In code, a string counts if it is a single word, a command or an import. Any other is prose.
QUOTED = lazy_pattern(
    r"""["'`]((?:python|node|npx|tsx|bun|deno|ruby|php|go run|uv run|from|import)"""
    r"""[\d.]* [^"'`\n]*+|[^\s"'`.:]*+[.:][^\s"'`]++)(?=["'`])"""
)
# A path or a dotted name, or the `-m module` of a Python command.
NAME = lazy_pattern(r"(?<![\w./:-])(?:-m \w++(?![.:])|[\w/-]*+[.:][\w./:-]++)")
NUMBER = lazy_pattern(r"[\d.:-]*+$")
DOCTEST_IMPORT = lazy_pattern(
    r"\n[ \t]*+(?:>>>|\.\.\.) +(?:from ([\w.]+) +)?import +(\([^()]*\)|[^;\n]+)"
)
STANDS_FOR_FOLDER = ("/__init__.py", "/__main__.py", "/index.js", "/index.ts")


class StringReference(Struct, frozen=True):
    """A string in the file `source` that names another file."""

    source: str
    text: str
    name: str = ""  # The name in that file which it goes on to; empty for the file itself.


def names_in(path: str, text: str, parsed: Parsed) -> str:
    """Return the dotted names and paths in a file, one to a line.

    In parsed code, only those inside strings count, and not those that are already known as
    imports.
    """
    if is_document(path):  # Prose runs no code, but for its doctests and the imports of MDX.
        imports = re.findall(r"(?m)^import .*", text) if path.endswith(".mdx") else []
        text = "\n".join([*imports, *_imported_by_doctests(text)])
    if is_parsed(path):
        text = " ".join(QUOTED.findall(text))
    names = set(NAME.findall(text)) - {imported.module for imported in parsed.imports}
    # Data files are full of numbers, which would only slow each search down.
    kept = sorted(name for name in names if not NUMBER.match(name))
    return "".join(f"{name.rstrip('.:')}\n" for name in kept)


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


def _module_prefixes(module: list[str]) -> set[str]:
    """Return what may come before the last part of a module's name in a string.

    A dotted name may start at any folder above the module. For `src/shop/money.py`, that gives
    `src.shop.`, `shop.` and the empty string. The `-m ` of a command is allowed too.
    """
    prefixes = {"-m "}
    for start in range(len(module)):
        prefixes.add("".join(f"{folder}." for folder in module[start:-1]))
    return prefixes


class Strings:
    """What `names_in` found in the whole project.

    All files' names are joined into one text, so that a search is a plain `str.find`. `_ends` holds
    the offset at which each file's part ends.
    """

    def __init__(self, db: sqlite3.Connection, listing: Listing) -> None:
        rows = db.execute("SELECT path, names FROM strings ORDER BY path").fetchall()
        self._paths = [path for path, _ in rows]
        self._listing = listing
        self._ends = list(accumulate(len(names) for _, names in rows))
        self._text = "".join(names for _, names in rows)

    def may_name(self, name: str) -> bool:
        """Tell whether a string may go on from a module to a name, as `shop.money.cents` does."""
        return f".{name}" in self._text or f":{name}" in self._text

    def mentions(self, path: str) -> list[StringReference]:
        """List the strings in other files that name a file, or something in it.

        A string may give the file's path, as `tools/sync.py` does, or its dotted name, as
        `shop.money.cents` does for `cents` in `shop/money.py`.
        """
        module = posixpath.splitext(path)[0].split("/")
        if path.endswith(STANDS_FOR_FOLDER):
            module.pop()
        file = posixpath.basename(path)
        endings = (file, f"/{posixpath.splitext(file)[0]}")
        prefixes = _module_prefixes(module) if is_parsed(path) else set()
        references = []
        for source, before, text in self._containing(module):
            if source == path:
                continue
            if text.partition(":")[0].endswith(endings) and self._is_path_to(path, text, source):
                references.append(StringReference(source, text))
            elif before in prefixes:
                after = text[len(before) + len(module[-1]) :].replace(":", ".")
                if not after or after[0] == ".":
                    name = after.lstrip(".").partition(".")[0]
                    references.append(StringReference(source, text, name))
        return references

    def _containing(self, module: list[str]) -> Iterator[tuple[str, str, str]]:
        """Find the strings that have the last part of a module's name as a whole word.

        For each, yield the file that holds it, its text before that word, and all its text.
        """
        text, word = self._text, module[-1]
        if not word:
            return
        openings: tuple[str, ...] = ("\n", "/", "-m ")
        if len(module) > 1:
            openings += (f"{module[-2]}.",)
        offset = -1
        while (offset := text.find(word, offset + 1)) >= 0:
            if text[offset + len(word)] not in ".:\n":
                continue
            if offset == 0 or text.endswith(openings, 0, offset):
                start, end = text.rfind("\n", 0, offset) + 1, text.index("\n", offset)
                source = self._paths[bisect_right(self._ends, offset)]
                yield source, text[start:offset], text[start:end]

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
