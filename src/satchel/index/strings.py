"""Strings that name code: `mock.patch("shop.money.cents")`, `"python tools/sync.py"`, or an entry
point in a settings file. No import shows such a use, so the index keeps these strings.
"""

import posixpath
import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from satchel.index.kinds import is_document, is_parsed
from satchel.records.code import Parsed
from satchel.records.patterns import lazy_pattern

# In code, a string counts if it is a single word, a command or an import. Any other is prose.
QUOTED = lazy_pattern(
    r"""["'`]((?:python|node|npx|tsx|bun|deno|ruby|php|go run|uv run|from|import)"""
    r"""[\d.]* [^"'`\n]*+|[^\s"'`.:]*+[.:][^\s"'`]++)(?=["'`])"""
)
NAME = lazy_pattern(r"(?<![\w./:-])(?:-m \w++(?![.:])|[\w/-]*+[.:][\w./:-]++)")
STANDS_FOR_FOLDER = ("/__init__.py", "/__main__.py", "/index.js", "/index.ts")


class Mention(NamedTuple):
    """A string in the file `source` that names another file."""

    source: str
    text: str
    name: str = ""  # The name in that file which it goes on to; empty for the file itself.


def names_in(path: str, text: str, parsed: Parsed) -> str:
    """Return the dotted names and paths that a file spells in strings, one to a line."""
    if is_document(path):  # Of prose, only MDX runs code.
        imports = re.findall(r"(?m)^import .*", text) if path.endswith(".mdx") else []
        text = "\n".join(imports)
    found = set(NAME.findall(" ".join(QUOTED.findall(text)) if is_parsed(path) else text))
    found -= {each.module for each in parsed.imports}
    return "".join(f"{name.rstrip('.:')}\n" for name in sorted(found))


class Strings:
    """What `names_in` found in the whole project, searched as one text."""

    def __init__(self, db: sqlite3.Connection, paths: Sequence[str]) -> None:
        rows = db.execute("SELECT path, names FROM strings ORDER BY path").fetchall()
        self._paths = [path for path, _ in rows]
        self._listing = "".join(f"/{path}\n" for path in paths)
        self._ends = list(accumulate(len(names) for _, names in rows))
        self._text = "".join(names for _, names in rows)

    def mentions(self, path: str) -> list[Mention]:
        """List the strings that name a file, or something in it.

        If another file has the same name, that name alone counts only in the same folder.
        """
        module = posixpath.splitext(path)[0].split("/")
        if path.endswith(STANDS_FOR_FOLDER):
            module.pop()
        has_namesake = self._listing.count(f"/{posixpath.basename(path)}\n") > 1
        found = []
        for source, text in self._containing(module[-1]):
            if source == path:
                continue
            if _is_path_to(path, text, source, has_namesake):
                found.append(Mention(source, text))
            elif is_parsed(path) and (name := _name_after(module, text)) is not None:
                found.append(Mention(source, text, name))
        return found

    def _containing(self, word: str) -> Iterator[tuple[str, str]]:
        text, end = self._text, 0
        while word and (at := text.find(word, end)) >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.index("\n", at)
            yield self._paths[bisect_right(self._ends, at)], text[start:end]


def _is_path_to(path: str, text: str, source: str, has_namesake: bool) -> bool:
    text = text.partition(":")[0]
    if text.startswith(".") or "/" not in text:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), text))
        if beside == path or ("/" in text and beside == posixpath.splitext(path)[0]):
            return True
    tail = re.sub(r"^(?:\.{0,2}/)+", "", text)
    if tail == path:
        return "/" in tail or not has_namesake
    if "/" in path and tail.endswith(f"/{path}"):
        return True
    return path.endswith(f"/{tail}") and ("/" in tail or not has_namesake)


def _name_after(module: list[str], text: str) -> str | None:
    """Return what follows a module in a dotted name, which may be nothing; None if it is not there.

    The name may start at any folder above the module.
    """
    words = re.split(r"[.:]+", text.removeprefix("-m "))
    for count in range(min(len(words), len(module)), 0, -1):
        if words[:count] == module[-count:]:
            return words[count] if count < len(words) else ""
    return None
