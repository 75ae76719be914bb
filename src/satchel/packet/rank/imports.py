"""Suggest the import lines that a file's likeliest edits use.

They show an agent where each name comes from, for much less than the whole block of imports.
"""

from collections.abc import Iterator, Sequence

from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import REFERENCE, EditSite, names_in
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Span, Unit

KEYWORDS = frozenset(
    ("import", "as", "type", "use", "const", "self", "crate", "super", "std", "pub")
)
IMPORTS = 0.1  # Their likelihood, as a part of that of the code which uses them.
LINE_NUMBER = 5  # Characters: about what an outline prints before each line.


def imports_of(reader: Reader, path: str, sites: Sequence[EditSite]) -> Iterator[Suggestion]:
    """For each block of imports in a file, yield an outline of the lines that the sites use."""
    used: set[str] = set()
    for site in sites:
        names = names_in(reader, site)
        used |= names.bare | names.members
    first, last = sites[0].span
    for unit in reader.units(path):
        if unit.kind != "imports":
            continue
        if kept := _used_imports(reader.lines(path), unit, used):
            yield Suggestion(
                path,
                unit,
                size=sum(reader.size(path, span) + LINE_NUMBER for span in kept),
                likelihood=IMPORTS * sum(site.likelihood for site in sites),
                reason="the imports that its likeliest code uses",
                chain=(f"{path}:{first}-{last} uses what these lines import",),
                kind="interface",
                outline=tuple(kept),
                serves=tuple((path, site.span) for site in sites),
            )


def _used_imports(lines: Sequence[str], unit: Unit, used: set[str]) -> list[Span]:
    """Return each line of a block of imports that binds a used name, as a span of its own.

    If the name is in a bracketed list of several lines, the lines that open and close the list are
    kept too, since one of them names the module.
    """
    kept: set[int] = set()
    list_start, list_is_used = 0, False
    for number in range(unit.start, unit.end + 1):
        line = lines[number - 1].strip()
        if line.endswith(("(", "{")):
            list_start, list_is_used = number, False
        elif list_start and line.startswith((")", "}")):
            if list_is_used:
                kept |= {list_start, number}
            list_start = 0
        elif used.intersection(_bound_by(line)):
            kept.add(number)
            list_is_used = True
    return [(number, number) for number in sorted(kept)]


def _bound_by(line: str) -> list[str]:
    """Return the names that a line of an import may bind."""
    if line.startswith(("#", "//")):
        return []
    binding = line.partition(" from ")[0]
    if line.startswith("from "):
        binding = line.partition(" import ")[2]
    names = [name for _, name in REFERENCE.findall(binding) if name not in KEYWORDS]
    # Go names a package by the last part of its quoted path.
    return names[-1:] if '"' in binding else names
