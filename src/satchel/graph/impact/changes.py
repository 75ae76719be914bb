"""Read a ref or a diff as the names that changed in each file.

Knowing the names lets the search leave out code that only uses the rest of the file. Where they
cannot be told, as when a line outside every symbol changes, the whole file counts as changed.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from satchel.index.kinds import LARGEST, is_parsed
from satchel.records.code import Parsed, Span
from satchel.records.text import one_line
from satchel.sources.files import Tree
from satchel.sources.trackers import card_matcher_for

if TYPE_CHECKING:
    from satchel.index.query import Index
    from satchel.index.usage import Usage
    from satchel.sources.edits import FileEdit

MOST_PARSED = 200  # In a larger diff, each further file counts as changed throughout.
CONTEXT_LINES = 5  # Lines on each side of a change.
NOT_READ = Parsed()  # Stands for what a deleted file held, where that is not known.


class FileChange(Struct, frozen=True):
    """One changed file."""

    path: str
    names: tuple[str, ...] | None = None  # The symbols that changed; None for all of the file.
    spans: tuple[Span, ...] = ()  # Where those are now.
    former: Parsed | None = None  # The old version, if the file or a name that it offered is gone.
    deleted: bool = False
    chain: tuple[str, ...] = ()  # The step that leads here from a task, if a task was named.
    lines: str = ""  # The text that changed, as it was and as it is. It is not redacted.
    around: str = ""  # The text just above and below that.

    @property
    def refs(self) -> list[str]:
        return [f"{self.path}::{name}" for name in self.names or ()] or [self.path]

    def is_read(self, index: Index) -> bool:
        """Tell whether the names that the file offers, or offered, are known."""
        if self.deleted:
            return self.former is not NOT_READ
        return self.path in index


def change_at(tree: Tree, ref: str, path: str, span: Span | None) -> FileChange:
    """Read a file, a symbol or a range of lines as a change."""
    if not span:
        return FileChange(path)
    text = tree.read(path, ignored_too=True)
    names: tuple[str, ...] | None = None
    if ref.startswith(f"{path}::"):
        names = (ref.removeprefix(f"{path}::"),)
    elif is_parsed(path):
        names = _symbols_touched(path, text, _parse(path, text), [span])
    return FileChange(path, names, (span,), lines=_text_of(text, [span]))


def changes_since(tree: Tree, revision: str) -> list[FileChange]:
    """Compare the work tree with a revision, or the two ends of a range such as `a..b`.

    A renamed file is a deletion and an addition: whatever needs the old name is affected.
    """
    from satchel.sources.edits import changed_files, read_edits

    remedy = "Name what changed, as in `satchel impact src/money.py`."
    is_card = card_matcher_for(tree)
    changes, to_read = {}, []
    for file in changed_files(tree, revision, remedy=remedy):
        # Cards and outcomes change as work is recorded, which affects nothing. Notes do count.
        if is_card(file.path) and not file.path.startswith(".satchel/notes/"):
            continue
        if file.state == "D":
            changes[file.path] = FileChange(one_line(file.path), former=NOT_READ, deleted=True)
        else:
            changes[file.path] = FileChange(one_line(file.path))
        if file.state != "A" and is_parsed(file.path):
            to_read.append(file)
    for edit in read_edits(tree, to_read[:MOST_PARSED], LARGEST):
        if not edit.unread:
            changes[edit.difference.path] = _change_of(edit)
    return list(changes.values())


def _change_of(edit: FileEdit) -> FileChange:
    """Parse both versions of an edited file, and name the symbols and imports that differ."""
    path, hunks = edit.difference.path, edit.hunks
    old = _parse(path, edit.before)
    if edit.difference.state == "D":
        return FileChange(path, former=old, deleted=True, lines=edit.before)
    new = _parse(path, edit.after)
    old_spans, new_spans = [hunk.old for hunk in hunks], [hunk.new for hunk in hunks]
    lost_names = set(old.offers) - set(new.offers)
    whole = FileChange(
        path,
        former=old if lost_names else None,
        lines=f"{_text_of(edit.before, old_spans)}\n{_text_of(edit.after, new_spans)}",
        around=_text_of(edit.after, new_spans, CONTEXT_LINES),
    )
    removed = _symbols_touched(path, edit.before, old, old_spans, skip_imports=True)
    added = _symbols_touched(path, edit.after, new, new_spans, skip_imports=True)
    rebound = _rebound_names(old, new)
    if removed is None or added is None or not hunks or "*" in rebound:
        return whole
    names = _outermost([*added, *removed, *sorted(rebound)])
    # Where lines were only taken out, the line above stands for the place.
    spans = [(min(first, last), last) for first, last in new_spans]
    return replace(whole, names=names, spans=tuple(spans))


def _text_of(text: str, spans: Iterable[Span], margin: int = 0) -> str:
    """Return the lines of some spans as one text, each with `margin` more lines on both sides."""
    lines = text.split("\n")
    parts = (lines[max(start - 1 - margin, 0) : end + margin] for start, end in spans)
    return "\n".join(line for part in parts for line in part)


def _rebound_names(old: Parsed, new: Parsed) -> set[str]:
    """Return the names whose import was added, removed or changed.

    An edited import changes only the names that it binds, and not the whole file.
    """
    return {alias for _, _, alias in _bindings(old) ^ _bindings(new)}


def _bindings(parsed: Parsed) -> set[tuple[str, str, str]]:
    """Return the module, name and alias of everything that a file's import statements bind."""
    bindings = set()
    for imported in parsed.imports:
        if imported.kind != "static":
            continue
        for name, alias in imported.names or [("*", "*")]:
            if alias:  # Go's imports have none, and cannot change unless their users do.
                bindings.add((imported.module, name, alias))
    return bindings


def _symbols_touched(
    path: str, text: str, parsed: Parsed, spans: Iterable[Span], *, skip_imports: bool = False
) -> tuple[str, ...] | None:
    """Name the symbols that hold the lines of some spans.

    The result is None if one of the lines is code outside every symbol. That runs as the file
    loads, and so may affect all of it. With `skip_imports`, import statements are not such code.
    """
    from satchel.index.usage import Usage

    usage = Usage(path, text, lambda: parsed.symbols)
    skipped = _import_lines(usage, parsed) if skip_imports else set()
    names = []
    for start, end in spans:
        for line in range(start, end + 1):
            symbol = usage.symbol_at(line)
            if line in usage.exported:
                names += [exported_as for _, exported_as in usage.exported[line]]
            elif symbol and (symbol.kind != "class" or not usage.is_inert(line)):
                names += usage.bound_with(symbol)
            elif not usage.is_inert(line) and line not in skipped:
                return None
    return _outermost(names)


def _import_lines(usage: Usage, parsed: Parsed) -> set[int]:
    """Return every line of a file's import statements."""
    lines: set[int] = set()
    for imported in parsed.imports:
        if imported.kind == "static":
            lines.update(usage.statement(imported.line))
    return lines


def _outermost(names: Iterable[str]) -> tuple[str, ...]:
    """Drop repeats, and each member whose class is among the names too."""
    distinct = dict.fromkeys(names)
    return tuple(name for name in distinct if name.rpartition(".")[0] not in distinct)


def _parse(path: str, text: str) -> Parsed:
    from satchel.index.parse import parse

    return parse(path, text)
