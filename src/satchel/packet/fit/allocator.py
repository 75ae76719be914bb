"""Keep account of a packet as it fills: the room that is left, and what each item holds.

The allocator has no priorities of its own. `rounds` and `sharing` say which item may grow and by
how much, and the allocator finds the fullest form of that item that fits.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from satchel.packet.fit.excerpts import MOST_MISSES, excerpt
from satchel.packet.lines import between, covered_by, has_text, runs_of
from satchel.packet.render.printer import Block, Printer
from satchel.records.code import Unit
from satchel.records.packet import Detail, Item, Section

SMALL = 800  # Characters. An item this small is never cut to leave room for a lower one.
LEAST_BLOCK = 24  # Characters. With less room than this, nothing more is tried.
RULES_SHARE = 1 / 3  # Of the budget. Rule files are whole while together they stay within it.
BROUGHT_SHARE = 1 / 12  # Of the budget. What an item brings may take this much in any case.


class Allocator:
    """Gives items room, and never lets two of them quote the same line of a file.

    An item starts as omitted. `force` gives it its minimum and `grow` gives it more, in steps
    through pointer, outline, excerpt and whole. Both update the item's `detail`, `cost` and `text`.

    `left` is the room that remains, and is negative if the minimums are over the budget. Costs are
    in the meter's unit. Sets of lines are the bits of an int: see `packet.lines`.
    """

    def __init__(self, printer: Printer, items: Sequence[Item], budget: int, left: int) -> None:
        self.printer, self.budget, self.left = printer, budget, left
        self.small = SMALL // printer.meter.chars
        self.items = {item.ref: item for item in items}
        self.blocks: dict[str, Block] = {}
        self.minimums: dict[str, int] = {}  # What `force` gave each item.
        self.nearby: list[Item] = []  # What the Nearby section lists.
        self._quoted: dict[str, int] = defaultdict(int)  # By path: the lines that items quote.
        self._barred: dict[str, int] = defaultdict(int)  # By path: the lines dropped by hand.
        self._sections: set[Section] = set()  # Those whose titles have been paid for.
        self._spent: dict[Section, int] = defaultdict(int)
        self._misses = 0  # How many calls of `grow` in a row have gained nothing.

    @property
    def full(self) -> bool:
        """Whether to stop: next to no room is left, or a little that many tries could not use."""
        if self.left < self.small and self._misses > MOST_MISSES:
            return True
        return self.left * self.printer.meter.chars < LEAST_BLOCK

    def held(self, item: Item) -> int:
        """Return the lines that an item shows."""
        block = self.blocks.get(item.ref)
        return block.lines if block else 0

    def free(self, item: Item) -> int:
        """Return the lines that an item shows or may still take."""
        candidate = item.candidate
        taken = self._elsewhere(item) | self._barred[candidate.path]
        if not item.choice:  # A pin is quoted even where it repeats another item.
            taken |= covered_by(candidate.repeats)
        return between(*candidate.span) & ~taken

    def has_nothing_new(self, item: Item) -> bool:
        """Tell whether other items already say all that this one would."""
        candidate = item.candidate
        if not (self._quoted[candidate.path] or self._barred[candidate.path] or candidate.repeats):
            return False
        offered = self.free(item)
        if candidate.max_detail == "excerpt" and not item.choice:
            offered &= covered_by(candidate.units)
        elif candidate.max_detail == "outline" and not item.choice:
            offered &= covered_by(candidate.outline)
        return not has_text(candidate.lines, offered)

    def is_quoted(self, item: Item) -> bool:
        """Tell whether some item or other quotes all of this one's lines."""
        candidate = item.candidate
        if not candidate.path:
            return False
        unquoted = between(*candidate.span) & ~self._quoted[candidate.path]
        return not has_text(candidate.lines, unquoted)

    def is_of_use(self, item: Item) -> bool:
        """Tell whether an item is wanted by itself, or supports some code that is quoted."""
        served = [self.items[ref] for ref in item.candidate.serves if ref in self.items]
        return not served or any(map(self.is_quoted, served))

    def size(self, item: Item, lines: int) -> int:
        """Count some of an item's lines, without heading or marks."""
        return sum(self.printer.size(item.candidate, *run) for run in runs_of(lines))

    def force(self, item: Item, detail: Detail, units: Iterable[Unit] = ()) -> None:
        """Give an item a detail, whether or not there is room. `units` are for a partial one."""
        lines = self.free(item)
        if detail != "whole":
            lines &= covered_by(units)
        if not lines and item.candidate.lines:
            detail = "pointer"
        self._put(item, self._print(item, detail, lines))
        self.minimums[item.ref] = item.cost

    def grow(
        self, item: Item, extra: int, max_detail: Detail, units: Sequence[Unit] | None = None
    ) -> None:
        """Give an item its fullest detail, up to `max_detail`, that fits in `extra` more room.

        If `units` is given, the item may gain only those, and does not fall back to an outline or a
        pointer. So `max_detail="whole"` with `units=()` means all or nothing. What the item
        brings with it is paid for from the room that is left, and not from `extra`.
        """
        if self.full or item.detail == "whole":
            return
        brought = self._brought(item)
        overhead = sum(block.cost for _, block in brought)
        for section in {item.section, *(other.section for other, _ in brought)}:
            overhead += self._title_cost(section)
        limit = item.cost + min(extra, self.left - overhead)
        block = self._best(item, limit, max_detail, units)
        if block is None or block is self.blocks.get(item.ref):
            self._misses += 1
            return
        self._misses = 0
        for other, other_block in brought:
            self._put(other, other_block)
        self._put(item, block)

    def release(self, item: Item) -> None:
        """Take an item out again."""
        if block := self.blocks.pop(item.ref, None):
            self.left += block.cost
            self._spent[item.section] -= block.cost
            self._misses = 0
            if block.detail != "outline":
                self._quoted[item.candidate.path] &= ~block.lines
            item.detail, item.cost, item.text = "omitted", 0, ""

    def bar(self, path: str, lines: int) -> None:
        """Take some lines of a file out of every item, and keep them out."""
        self._barred[path] |= lines
        for item in self.items.values():
            if item.candidate.path == path and self.held(item) & lines:
                kept = self.held(item) & ~lines
                detail: Detail = "outline" if item.detail == "outline" else "excerpt"
                self.release(item)
                if has_text(item.candidate.lines, kept):
                    self._put(item, self._print(item, detail, kept))

    def _best(
        self, item: Item, limit: int, max_detail: Detail, only: Sequence[Unit] | None
    ) -> Block | None:
        """Return the fullest block for an item that costs at most `limit`, without placing it."""
        candidate = item.candidate
        least_heading = len(candidate.ref) + len(candidate.reason)
        if max_detail == "omitted" or limit * self.printer.meter.chars < least_heading:
            return None
        if self.has_nothing_new(item):
            return None
        # A line-by-line count runs high, so it only rules out what is plainly too large.
        if max_detail == "whole" and self.size(item, self.free(item)) <= 2 * limit:
            block = self._print(item, "whole", self.free(item))
            if block.cost <= limit:
                return block
        if only is None:
            return self._best_partial(item, limit, max_detail)
        detail: Detail = "outline" if max_detail == "outline" else "excerpt"
        return self._excerpt(item, detail, only, limit)

    def _best_partial(self, item: Item, limit: int, max_detail: Detail) -> Block | None:
        """Try an excerpt, an outline and a pointer in turn, but none below what the item has."""
        candidate = item.candidate
        if self._best_unit_is_too_large(item, limit):
            max_detail = "pointer"
        block = None
        if max_detail in ("whole", "excerpt"):
            block = self._excerpt(item, "excerpt", candidate.units, limit)
        may_outline = (
            max_detail != "pointer" and item.detail != "excerpt" and candidate.kind != "rule"
        )
        if not block and may_outline:
            block = self._excerpt(item, "outline", candidate.outline, limit)
        if not block and item.detail == "omitted":
            block = self._print(item, "pointer", 0)
        if block and block.cost <= limit:
            return block
        return None

    def _best_unit_is_too_large(self, item: Item, limit: int) -> bool:
        """Tell whether ranked code has no room for its best unit. Then no lesser one is quoted."""
        best = item.candidate.units[:1]
        if item.section != "source" or not best or not best[0].score:
            return False
        missing = covered_by(best) & self.free(item) & ~self.held(item)
        return bool(missing) and not self._excerpt(item, "excerpt", best, limit)

    def _excerpt(
        self, item: Item, detail: Detail, units: Sequence[Unit], limit: int
    ) -> Block | None:
        held = self.blocks.get(item.ref) if item.detail == detail else None
        return excerpt(
            self.printer,
            item.candidate,
            detail,
            units,
            limit=limit,
            held=held,
            free=self.free(item),
            elsewhere=self._elsewhere(item),
        )

    def _print(self, item: Item, detail: Detail, lines: int) -> Block:
        return self.printer.block(item.candidate, detail, lines, self._elsewhere(item))

    def _elsewhere(self, item: Item) -> int:
        """Return those of an item's lines that other items quote."""
        candidate = item.candidate
        held = 0 if item.detail == "outline" else self.held(item)
        return self._quoted[candidate.path] & between(*candidate.span) & ~held

    def _brought(self, item: Item) -> list[tuple[Item, Block]]:
        """Return what would come in with an item: nested rules, and a long function's head."""
        if item.detail != "omitted":
            return []  # They come when the item first gets room.
        brought = []
        least = max(self.small, int(self.budget * BROUGHT_SHARE))
        for_rules = int(self.budget * RULES_SHARE) - self._spent["rules"]
        for ref in item.candidate.brings:
            other = self.items[ref]
            if other.detail != "omitted" or other.choice or other.why_out:
                continue
            limit = max(least, for_rules) if other.section == "rules" else least
            if block := self._best(other, limit, other.candidate.max_detail, None):
                brought.append((other, block))
                for_rules -= block.cost
        return brought

    def _put(self, item: Item, block: Block) -> None:
        """Make a block the item's text, and pay for the difference."""
        self.left -= block.cost - item.cost + self._title_cost(item.section)
        self._sections.add(item.section)
        self._spent[item.section] += block.cost - item.cost
        # An outline repeats little, and must not punch holes in another item's code.
        if item.candidate.path and block.detail != "outline":
            self._quoted[item.candidate.path] |= block.lines
        self.blocks[item.ref] = block
        item.detail, item.cost, item.text = block.detail, block.cost, block.text

    def _title_cost(self, section: Section) -> int:
        """Return what a section's title costs, if it has not been paid for yet."""
        if section in self._sections:
            return 0
        return sum(map(self.printer.meter.count, self.printer.spelling.section(section)))
