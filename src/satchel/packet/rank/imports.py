"""The lines of a file's imports that its quoted code uses."""

from collections.abc import Iterator, Sequence

from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import REFERENCE, User, names_in
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Span, Unit

KEYWORDS = frozenset(
    ("import", "as", "type", "use", "const", "self", "crate", "super", "std", "pub")
)
IMPORTS = 0.1  # Their likelihood, as a part of that of the code which uses them.


def imports_of(reader: Reader, path: str, users: Sequence[User]) -> Iterator[Suggestion]:
    """Yield just those lines of a file's imports that name something which the users use."""
    used = {name for user in users for _, name in names_in(reader, user)}
    lines = reader.lines(path)
    for unit in (each for each in reader.units(path) if each.kind == "imports"):
        kept = _used_imports(lines, unit, used)
        size = sum(len(reader.text(path, span)) + 5 for span in kept)
        if kept:
            yield Suggestion(
                path,
                unit,
                size,
                IMPORTS * sum(user.likelihood for user in users),
                "the imports that its likeliest code uses",
                (f"{path}:{users[0].span[0]}-{users[0].span[1]} uses what these lines import",),
                kind="interface",
                outline=tuple(kept),
                serves=tuple((path, user.span) for user in users),
            )


def _used_imports(lines: Sequence[str], unit: Unit, used: set[str]) -> list[Span]:
    """Pick the lines of imports that bind a used name, with the first and last of a long list."""
    kept: set[int] = set()
    opening, wanted = 0, False
    for number in range(unit.start, unit.end + 1):
        line = lines[number - 1].strip()
        if line.endswith(("(", "{")):
            opening, wanted = number, False
        elif opening and line.startswith((")", "}")):
            if wanted:
                kept |= {opening, number}
            opening = 0
        elif used.intersection(_bound_by(line)):
            kept.add(number)
            wanted = True
    return [(number, number) for number in sorted(kept)]


def _bound_by(line: str) -> list[str]:
    """Return the names that a line of an import may bind."""
    if line.startswith(("#", "//")):
        return []
    taken = line.partition(" from ")[0]
    if line.startswith("from "):
        taken = line.partition(" import ")[2]
    names = [name for _, name in REFERENCE.findall(taken) if name not in KEYWORDS]
    # Go names a package by the last part of its quoted path.
    return names[-1:] if '"' in taken else names
