"""Which of a packet's items the Items pane lists, and under which file."""

from collections import defaultdict
from enum import IntEnum

from msgspec import Struct

from satchel.actions.edit import likeliest
from satchel.records.packet import Item, Packet, Tier


class Fold(IntEnum):
    """How many of a file's units are listed below its row."""

    CLOSED = 0
    OPEN = 1  # It shows what is or was in the packet, and the likeliest nearby units.
    ALL = 2


class FileRow(Struct, frozen=True, eq=False):
    """The row of a file whose units are items."""

    path: str
    items: tuple[Item, ...]
    fold: Fold
    hidden: int  # How many of them have no row.

    @property
    def quoted(self) -> list[Item]:
        return [item for item in self.items if item.text]


Entry = Item | FileRow


class ItemTree:
    """Remembers what it has listed for one task, so that an edit takes no row away.

    Of the weak guesses, only those that the packet names as nearby are listed. A file that has
    nothing else starts closed, at the end.
    """

    def __init__(self) -> None:
        self.nested: set[str] = set()  # The refs that stand below a file's row.
        self._shown: set[str] = set()  # The refs that have a row while their file is open.
        self._nearby: set[str] = set()  # Those that have one only when it shows all.
        self._folds: dict[str, Fold] = {}
        # The files that stand above those with only nearby units.
        self._main_files: set[str] = set()

    def entries(self, packet: Packet) -> list[Entry]:
        """Return the rows for a packet, in order: each file, with the units that it shows."""
        main: list[Entry] = []
        nearby: list[Entry] = []
        self.nested = set()
        for path, items in self._by_file(packet).items():
            if path not in self._folds and any(item.ref in self._shown for item in items):
                self._main_files.add(path)
                self._folds[path] = Fold.OPEN
            rows = main if path in self._main_files else nearby
            is_whole_file = len(items) == 1 and items[0].ref in (path, f"./{path}")
            rows += items if is_whole_file else self._rows_of_file(path, items)
        return main + nearby

    def _by_file(self, packet: Packet) -> dict[str, list[Item]]:
        """Group the items that are listed. One that stands under no file has its ref as its key."""
        self._nearby.update(item.ref for item in packet.nearby)
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in packet.items:
            ref = item.ref
            if item.text or item.candidate.tier < Tier.INFERRED or _is_chosen(item):
                self._shown.add(ref)
            if ref in self._shown or ref in self._nearby:
                groups[item.candidate.path if _may_nest(item) else ref].append(item)
        return groups

    def fold(self, file: FileRow, *, more: bool) -> None:
        """Show more of a file's units, or none."""
        if not more:
            self._folds[file.path] = Fold.CLOSED
        else:
            self._folds[file.path] = Fold.OPEN if file.fold == Fold.CLOSED else Fold.ALL

    def give_row(self, file: FileRow, ref: str) -> None:
        """Make sure that one of a file's units is listed, opening the file if need be."""
        self._shown.add(ref)
        self._folds[file.path] = max(file.fold, Fold.OPEN)

    def _rows_of_file(self, path: str, items: list[Item]) -> list[Entry]:
        """Return a file's own row, and those of the units that its fold shows."""
        self.nested.update(item.ref for item in items)
        fold = self._folds.get(path, Fold.CLOSED)
        if fold == Fold.ALL:
            units = items
        elif fold == Fold.OPEN:
            self._shown.update(item.ref for item in likeliest(items))
            units = [item for item in items if item.ref in self._shown]
        else:
            units = []
        return [FileRow(path, tuple(items), fold, hidden=len(items) - len(units)), *units]


def _is_chosen(item: Item) -> bool:
    """Tell whether an item has a choice of its own. A file's drop reaches all of its units."""
    if not item.choice:
        return False
    return item.choice.ref == item.ref or item.choice.ref != item.candidate.path


def _may_nest(item: Item) -> bool:
    return bool(item.candidate.path) and item.section in ("source", "notes")
