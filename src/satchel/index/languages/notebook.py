"""Jupyter notebooks, read as the Python text that `sources.notebooks` makes of them.

That text may also hold IPython's `%` and `!` lines, and cells in other languages.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.language import EVERY_NAME, SourceFile
from satchel.index.languages import python
from satchel.records.code import Edge, Import

if TYPE_CHECKING:
    from satchel.index.imports import Importer

FOREIGN_CELL = r"^# %% cell \d+ \[(?!markdown\]|raw\])(.*)\]\n(?:(?!# %% cell \d).*\n)*+"
MAGIC = rb"(?m)^([ \t]*+(?:\w+ = )?)[%!]++[A-Za-z./].*"
RUN = r"""%run(?: -\w)* ["']?([^\s"']+\.(?:py|ipynb))"""


def prepare(data: bytes) -> bytes:
    """Blank the cells in other languages, and make a plain statement of each `%` and `!` line."""
    data = re.sub(f"(?m){FOREIGN_CELL}".encode(), lambda cell: re.sub(rb".", b" ", cell[0]), data)
    return re.sub(MAGIC, lambda line: (line[1] + b"0").ljust(len(line[0])), data)


def imports(source: SourceFile) -> Iterator[Import]:
    yield from python.imports(source)
    for number, line in enumerate(source.text.split("\n"), 1):
        if run := re.match(RUN, line):
            yield Import(f"%run {run[1]}", number, EVERY_NAME)


def resolve(file: Importer, imported: Import) -> list[Edge] | None:
    if not imported.module.startswith("%run "):
        return python.resolve(file, imported)
    target = file.find_relative(imported.module.removeprefix("%run "))
    return file.edges_to(target, imported) if target else None


LANGUAGE = replace(python.LANGUAGE, prepare=prepare, skim=None, imports=imports, resolve=resolve)
