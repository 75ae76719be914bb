"""The room in a packet as it fills: what each item holds, and the most it could within a limit."""

from collections.abc import Iterable, Sequence

from satchel.packet.lines import between, covered_by, runs_of
from satchel.packet.render.printer import Block, Printer
from satchel.records.code import Piece
from satchel.records.packet import Detail, Item, Section

ENDLESS = 1 << 60
LEAST_BLOCK = 24  # Characters. With less room than this, nothing more is tried.
GAP, PATIENCE = 800, 100  # Nor with less than so many, after so many tries in a row have failed.
HOLE = 100  # Characters. A cut in code that saves less costs its reader more.
MARK = 30  # About what a cut mark takes.


class Room:
    """Items only ever grow here, and no line of a file is given to two of them."""

    def __init__(self, printer: Printer, items: Sequence[Item], left: int, rule_share: int) -> None:
        self.printer, self.left = printer, left
        self.blocks: dict[str, Block] = {}
        self._rules = {item.ref: item for item in items if item.candidate.kind == "rule"}
        self._rule_share = rule_share
        self._taken: dict[str, int] = {}
        self._sections: set[Section] = set()
        self._misses = 0

    @property
    def full(self) -> bool:
        """Tell whether it is no use trying more: no room is left, or a gap that nothing fits."""
        left = self.left * self.printer.meter.chars
        return left < LEAST_BLOCK or (left < GAP and self._misses > PATIENCE)

    def reserve(self, item: Item) -> None:
        """Keep an item's lines out of every other item."""
        if path := item.candidate.path:
            self._taken[path] = self._taken.get(path, 0) | between(*item.candidate.span)

    def free(self, item: Item) -> int:
        """Return the lines that an item holds or may still take."""
        of = item.candidate
        others = self._taken.get(of.path, 0) & ~self._held(item)
        repeats = 0 if item.choice else covered_by(of.repeats)
        return between(*of.span) & ~others & ~repeats

    def has_nothing_new(self, item: Item) -> bool:
        """Tell whether other items already say all that this one would."""
        of = item.candidate
        if of.path not in self._taken and not of.repeats:
            return False
        offered = covered_by(of.pieces) if of.most == "excerpt" and not item.choice else -1
        return not _says_something(item, self.free(item) & offered)

    def holds(self, item: Item, piece: Piece) -> bool:
        """Tell whether an item has all of a piece that it could have."""
        return not between(piece.start, piece.end) & self.free(item) & ~self._held(item)

    def size(self, item: Item, lines: int) -> int:
        """Count some of an item's lines, without heading or marks."""
        return sum(self.printer.size(item.candidate, *run) for run in runs_of(lines))

    def rule_costs(self, items: Iterable[Item]) -> dict[str, int]:
        """Return what each nested rule would take that some of these items would bring in."""
        by_rules = {item.candidate.rules: item for item in items if item.detail == "omitted"}
        brought = (each for item in by_rules.values() for each in self._rules_for(item))
        return {rule.ref: block.cost for rule, block in brought}

    def force(self, item: Item, detail: Detail, pieces: Iterable[Piece] = ()) -> None:
        """Give an item this much, whether or not there is room."""
        lines = self.free(item) & (-1 if detail == "whole" else covered_by(pieces))
        shown = detail if lines or not item.candidate.lines else "pointer"
        self._put(item, self.printer.block(item.candidate, shown, lines))

    def grow(
        self, item: Item, limit: int, most: Detail, pieces: Sequence[Piece] | None = None
    ) -> bool:
        """Give an item its richest form, up to `most`, that costs at most `limit` and fits.

        With `pieces`, only those are added, and the item does not step down to less.
        """
        if self.full or item.detail == "whole":
            return False
        rules = self._rules_for(item)
        extra = sum(block.cost for _, block in rules)
        extra += sum(map(self._opening, {item.section, *(rule.section for rule, _ in rules)}))
        block = self._best(item, min(limit, item.cost + self.left - extra), most, pieces)
        if block is None or block is self.blocks.get(item.ref):
            self._misses += 1
            return False
        self._misses = 0
        for each in (*rules, (item, block)):
            self._put(*each)
        return True

    def _best(
        self, item: Item, limit: int, most: Detail, only: Sequence[Piece] | None
    ) -> Block | None:
        of, printer = item.candidate, self.printer
        if most == "omitted" or limit * printer.meter.chars < len(of.ref) + len(of.reason):
            return None
        if self.has_nothing_new(item):
            return None
        free = self.free(item)
        # A line-by-line count runs high, so it only rules out what is plainly too large.
        if most == "whole" and self.size(item, free) <= 2 * limit:
            block = printer.block(of, "whole", free)
            if block.cost <= limit:
                return block
        if only is not None:
            return self._fill(
                item, "outline" if most == "outline" else "excerpt", only, limit, free
            )
        found = None
        if self._only_scraps_fit(item, limit, free):
            most = "pointer"
        if most in ("whole", "excerpt"):
            found = self._fill(item, "excerpt", of.pieces, limit, free)
        if not found and most != "pointer" and item.detail != "excerpt" and of.kind != "rule":
            found = self._fill(item, "outline", of.outline, limit, free)
        if not found and item.detail == "omitted":
            found = printer.block(of, "pointer", 0)
        return found if found and found.cost <= limit else None

    def _only_scraps_fit(self, item: Item, limit: int, free: int) -> bool:
        """Where ranked code has no room for its best piece, what would fit is beside the point."""
        best = item.candidate.pieces[:1]
        if item.section != "source" or not best or not best[0].worth or self.holds(item, best[0]):
            return False
        return not self._fill(item, "excerpt", best, limit, free)

    def _fill(
        self, item: Item, detail: Detail, pieces: Sequence[Piece], limit: int, free: int
    ) -> Block | None:
        """Add each piece that fits, in order. Sizes guide the choice; the printed cost decides."""
        of, printer = item.candidate, self.printer
        # Signatures that were picked for their worth stay when an outline becomes an excerpt.
        kept = -1 if item.detail == detail else covered_by(p for p in of.outline if p.worth)
        lines = self._held(item) & kept
        spent = item.cost if lines else printer.block(of, "pointer", 0).cost
        mark = (6 if detail == "outline" else MARK) // printer.meter.chars
        steps = []
        for piece in pieces:
            new = between(piece.start, piece.end) & free & ~lines
            joins = bool(new & (lines << 1)) + bool(new & (lines >> 1))
            size = printer.size(of, piece.start, piece.end) + mark * (1 - joins)
            if new and spent + size <= limit:
                spent, lines = spent + size, lines | new
                steps.append((lines, size))
        over, bridges = 0, detail == "excerpt" and item.section not in ("map", "terms")
        for lines, size in reversed(steps):
            if over <= 0:
                shown = self._bridged(item, lines, free) if bridges else lines
                block = printer.block(of, detail, shown)
                if (over := block.cost - limit) <= 0:
                    return block if _says_something(item, lines) else None
            over -= size
        return None

    def _bridged(self, item: Item, lines: int, free: int) -> int:
        """Fill each gap that is shorter than its mark, or that would be a small hole in code."""
        of, printer = item.candidate, self.printer
        mark = len(of.short or of.ref) + 12
        for start, end in runs_of(between(*of.span) & ~lines):
            inner = item.section == "source" and of.span[0] < start and end < of.span[1]
            most = (mark + HOLE if inner else mark) // printer.meter.chars
            if end - start < most and printer.size(of, start, end) <= most:
                lines |= between(start, end) & free
        return lines

    def _rules_for(self, item: Item) -> list[tuple[Item, Block]]:
        """Return the nested rules that would come in with an item."""
        if item.detail != "omitted":
            return []
        rules = (self._rules[ref] for ref in item.candidate.rules)
        return [
            (rule, block)
            for rule in rules
            if rule.detail == "omitted" and not rule.choice
            if (block := self._best(rule, self._rule_share, rule.candidate.most, None))
        ]

    def _put(self, item: Item, block: Block) -> None:
        self.left -= block.cost - item.cost + self._opening(item.section)
        self._sections.add(item.section)
        if path := item.candidate.path:
            # An outline repeats little, and must not punch holes in another item's code.
            quoted = 0 if block.detail == "outline" else block.lines
            self._taken[path] = self._taken.get(path, 0) | quoted
        self.blocks[item.ref] = block
        item.detail, item.cost, item.text = block.detail, block.cost, block.text

    def _opening(self, section: Section) -> int:
        if section in self._sections:
            return 0
        return sum(map(self.printer.meter.count, self.printer.spelling.section(section)))

    def _held(self, item: Item) -> int:
        return block.lines if (block := self.blocks.get(item.ref)) else 0


def _says_something(item: Item, lines: int) -> bool:
    text = item.candidate.lines
    return any(line.strip() for start, end in runs_of(lines) for line in text[start - 1 : end])
