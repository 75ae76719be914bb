"""Which of a packet's items are listed, and under which file."""

from collections import defaultdict
from enum import IntEnum

from msgspec import Struct

from satchel.records.packet import Item, Packet, Tier

FEW_NEARBY = 3  # So many of a file's nearby units are listed unasked.


class Fold(IntEnum):
    CLOSED = 0
    OPEN = 1  # It shows what is or was in the packet, and the likeliest nearby units.
    ALL = 2


class File(Struct, frozen=True, eq=False):
    """The row of a file whose units are items."""

    path: str
    items: tuple[Item, ...]
    fold: Fold
    hidden: int  # How many of them have no row.

    @property
    def quoted(self) -> list[Item]:
        return [item for item in self.items if item.text]


Entry = Item | File


class ItemTree:
    """Remembers what it has listed for one task, so that an edit takes no row away.

    Of the weak guesses, only those that the packet names as nearby are listed. A file that has
    nothing else starts closed, at the end.
    """

    def __init__(self) -> None:
        self.nested: set[str] = set()  # The refs that stand below a file's row.
        self._listed: set[str] = set()
        self._shown: set[str] = set()
        self._folds: dict[str, Fold] = {}
        self._main: set[str] = set()

    def entries(self, packet: Packet) -> list[Entry]:
        self._shown.update(item.ref for item in packet.items if item.text or _is_chosen(item))
        self._listed.update(item.ref for item in packet.nearby)
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in packet.items:
            is_linked = item.candidate.tier < Tier.INFERRED
            if is_linked:
                self._shown.add(item.ref)
            if item.ref in self._shown or item.ref in self._listed:
                groups[item.candidate.path if _may_nest(item) else item.ref].append(item)
        main: list[Entry] = []
        nearby: list[Entry] = []
        self.nested = set()
        for path, items in groups.items():
            if path not in self._folds and any(item.ref in self._shown for item in items):
                self._main.add(path)
                self._folds[path] = Fold.OPEN
            rows = main if path in self._main else nearby
            is_whole_file = len(items) == 1 and items[0].ref in (path, f"./{path}")
            rows += items if is_whole_file else self._file(path, items)
        return main + nearby

    def fold(self, file: File, *, more: bool) -> None:
        """Show more of a file's units, or none."""
        self._folds[file.path] = Fold.ALL if more else Fold.CLOSED

    def _file(self, path: str, items: list[Item]) -> list[Entry]:
        self.nested.update(item.ref for item in items)
        fold = self._folds.get(path, Fold.CLOSED)
        units = items if fold == Fold.ALL else []
        if fold == Fold.OPEN:
            likeliest = sorted(items, key=lambda item: -item.candidate.likelihood)
            self._shown.update(item.ref for item in likeliest[:FEW_NEARBY])
            units = [item for item in items if item.ref in self._shown]
        return [File(path, tuple(items), fold, len(items) - len(units)), *units]


def _is_chosen(item: Item) -> bool:
    """Tell whether an item has a choice of its own. A file's drop reaches all of its units."""
    if not item.choice:
        return False
    return item.choice.ref == item.ref or item.choice.ref != item.candidate.path


def _may_nest(item: Item) -> bool:
    return bool(item.candidate.path) and item.section in ("source", "notes")
