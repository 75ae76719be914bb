"""The room in a packet as it fills: what each item holds, and the most it could within a limit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from satchel.packet.fit.excerpts import MOST_MISSES, excerpt, has_text
from satchel.packet.lines import between, covered_by, runs_of
from satchel.packet.render.printer import Block, Printer
from satchel.records.code import Unit
from satchel.records.packet import Detail, Item, Section

SMALL = 800  # Characters. An item this small is never cut to leave room for a lower one.
LEAST_BLOCK = 24  # Characters. With less room than this, nothing more is tried.
RULES_SHARE = 1 / 3  # Of the budget. Rule files are whole while together they stay within it.
BROUGHT_SHARE = 1 / 12  # Of the budget. What an item brings may take this much in any case.


class Allocator:
    """Gives items room, and never gives one line of a file to two of them.

    Sets of lines are the bits of an int (see `packet.lines`). Costs are in the meter's unit.
    """

    def __init__(self, printer: Printer, items: Sequence[Item], budget: int, left: int) -> None:
        self.printer, self.budget, self.left = printer, budget, left
        self.small = SMALL // printer.meter.chars
        self.items = {item.ref: item for item in items}
        self.blocks: dict[str, Block] = {}
        self.minimums: dict[str, int] = {}  # What `force` gave each item.
        self.nearby: list[Item] = []
        self._quoted: dict[str, int] = defaultdict(int)  # By path.
        self._barred: dict[str, int] = defaultdict(int)  # By path: the lines dropped by hand.
        self._sections: set[Section] = set()  # Those whose titles have been paid for.
        self._spent: dict[Section, int] = defaultdict(int)
        self._misses = 0

    @property
    def full(self) -> bool:
        """Tell whether it is no use trying more: no room is left, or a gap that nothing fits."""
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
        repeats = 0 if item.choice else covered_by(candidate.repeats)
        return (
            between(*candidate.span)
            & ~self._elsewhere(item)
            & ~self._barred[candidate.path]
            & ~repeats
        )

    def has_nothing_new(self, item: Item) -> bool:
        """Tell whether other items already say all that this one would."""
        candidate = item.candidate
        if not (self._quoted[candidate.path] or self._barred[candidate.path] or candidate.repeats):
            return False
        offered = self.free(item)
        if candidate.most == "excerpt" and not item.choice:
            offered &= covered_by(candidate.units)
        elif candidate.most == "outline" and not item.choice:
            offered &= covered_by(candidate.outline)
        return not has_text(candidate, offered)

    def is_quoted(self, item: Item) -> bool:
        """Tell whether some item or other quotes all of this one's lines."""
        candidate = item.candidate
        return bool(candidate.path) and not has_text(
            candidate, between(*candidate.span) & ~self._quoted[candidate.path]
        )

    def is_of_use(self, item: Item) -> bool:
        """Tell whether the code that an item serves is quoted, if it serves any."""
        served = [self.items[ref] for ref in item.candidate.serves if ref in self.items]
        return not served or any(map(self.is_quoted, served))

    def size(self, item: Item, lines: int) -> int:
        """Count some of an item's lines, without heading or marks."""
        return sum(self.printer.size(item.candidate, *run) for run in runs_of(lines))

    def force(self, item: Item, detail: Detail, units: Iterable[Unit] = ()) -> None:
        """Give an item this much, whether or not there is room."""
        lines = self.free(item)
        if detail != "whole":
            lines &= covered_by(units)
        if not lines and item.candidate.lines:
            detail = "pointer"
        self._put(item, self._print(item, detail, lines))
        self.minimums[item.ref] = item.cost

    def grow(
        self, item: Item, extra: int, most: Detail, units: Sequence[Unit] | None = None
    ) -> None:
        """Give an item its richest form, up to `most`, that takes at most `extra` more room.

        With `units`, it gains only from those, and does not step down to an outline or pointer.
        """
        if self.full or item.detail == "whole":
            return
        brought = self._brought(item)
        overhead = sum(block.cost for _, block in brought)
        for section in {item.section, *(other.section for other, _ in brought)}:
            overhead += self._opening(section)
        block = self._best(item, item.cost + min(extra, self.left - overhead), most, units)
        if block is None or block is self.blocks.get(item.ref):
            self._misses += 1
            return
        self._misses = 0
        for each in (*brought, (item, block)):
            self._put(*each)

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
                if has_text(item.candidate, kept):
                    self._put(item, self._print(item, detail, kept))

    def _best(
        self, item: Item, limit: int, most: Detail, only: Sequence[Unit] | None
    ) -> Block | None:
        """Step down through the details until one costs at most `limit`."""
        candidate = item.candidate
        if most == "omitted" or limit * self.printer.meter.chars < len(candidate.ref) + len(
            candidate.reason
        ):
            return None
        if self.has_nothing_new(item):
            return None
        # A line-by-line count runs high, so it only rules out what is plainly too large.
        if most == "whole" and self.size(item, self.free(item)) <= 2 * limit:
            block = self._print(item, "whole", self.free(item))
            if block.cost <= limit:
                return block
        if only is not None:
            return self._excerpt(item, "outline" if most == "outline" else "excerpt", only, limit)
        if self._best_unit_is_too_large(item, limit):
            most = "pointer"
        found = None
        if most in ("whole", "excerpt"):
            found = self._excerpt(item, "excerpt", candidate.units, limit)
        if (
            not found
            and most != "pointer"
            and item.detail != "excerpt"
            and candidate.kind != "rule"
        ):
            found = self._excerpt(item, "outline", candidate.outline, limit)
        if not found and item.detail == "omitted":
            found = self._print(item, "pointer", 0)
        return found if found and found.cost <= limit else None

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
        free, elsewhere = self.free(item), self._elsewhere(item)
        return excerpt(self.printer, item.candidate, detail, units, limit, held, free, elsewhere)

    def _print(self, item: Item, detail: Detail, lines: int) -> Block:
        return self.printer.block(item.candidate, detail, lines, self._elsewhere(item))

    def _elsewhere(self, item: Item) -> int:
        """Return those of an item's lines that other items quote."""
        candidate = item.candidate
        own = 0 if item.detail == "outline" else self.held(item)
        return self._quoted[candidate.path] & between(*candidate.span) & ~own

    def _brought(self, item: Item) -> list[tuple[Item, Block]]:
        """Return what would come in with an item: nested rules, and a long function's head."""
        found = []
        least = max(self.small, int(self.budget * BROUGHT_SHARE))
        for_rules = int(self.budget * RULES_SHARE) - self._spent["rules"]
        for ref in item.candidate.brings if item.detail == "omitted" else ():
            other = self.items[ref]
            if other.detail != "omitted" or other.choice or other.why_out:
                continue
            limit = max(least, for_rules) if other.section == "rules" else least
            if block := self._best(other, limit, other.candidate.most, None):
                found.append((other, block))
                for_rules -= block.cost
        return found

    def _put(self, item: Item, block: Block) -> None:
        self.left -= block.cost - item.cost + self._opening(item.section)
        self._sections.add(item.section)
        self._spent[item.section] += block.cost - item.cost
        # An outline repeats little, and must not punch holes in another item's code.
        if item.candidate.path and block.detail != "outline":
            self._quoted[item.candidate.path] |= block.lines
        self.blocks[item.ref] = block
        item.detail, item.cost, item.text = block.detail, block.cost, block.text

    def _opening(self, section: Section) -> int:
        """Return what a section's title costs, if it has not been paid for yet."""
        if section in self._sections:
            return 0
        return sum(map(self.printer.meter.count, self.printer.spelling.section(section)))
