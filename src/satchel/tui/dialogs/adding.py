"""One search box over names and text, with the code of the current hit and what it would cost."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from satchel.actions.pack import Draft
from satchel.actions.search import Hit, Price, Searcher, is_exact, nearby, price
from satchel.actions.stage import quoted_lines
from satchel.records.errors import SatchelError
from satchel.tui.dialogs.base import PickDialog
from satchel.tui.widgets.code import Code
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import TINY, Line, fit_ref, justify
from satchel.tui.words import detail_name, short_list
from satchel.tui.workers import AFTER_FIRST_FRAME, Worker, ignore

CONTEXT_LINES = 300  # Lines that are shown on either side of a hit, within its unit.
PRICE_DELAY = 0.04  # Seconds. A hit is priced only if the cursor stays on it for so long.
KIND_WIDTH = 9  # The column that says what kind of thing a hit is.
KIND_ROLES = {"note": "notes", "task": "task"}
ROOM_FOR_ABOUT = 64  # Cells. A row no wider than this describes a hit only if it is a task.


class AddDialog(PickDialog[Hit]):
    """Searches for something to add to the packet.

    Files can be searched at once. Symbols and text need the index, so a second searcher is built on
    the `indexed` worker, and replaces the first when it is ready.
    """

    def __init__(self, draft: Draft, indexed: Worker) -> None:
        super().__init__("Add", nearby(draft.packet), self._draw, yes="add", classes="large")
        self.field.placeholder = "Text from the code, a name, a folder/, a glob or path:10-40"
        self.draft = draft
        self.indexed = indexed
        self.searching = Worker(self)
        self.pricing = Worker(self)
        self.reading = Worker(self)
        self.code = Code(can_focus=False)
        self.detail = DetailBox().add_class("steady")
        self.rows.empty = "Type to search."
        self._searcher: Searcher | None = None
        self._has_symbols = False
        self._submitted = False  # Enter was pressed, and waits for the hits.

    def body(self) -> ComposeResult:
        yield self.field
        yield Container(self.rows, self.code, classes="split")
        yield self.detail

    def on_mount(self) -> None:
        for worker, symbols in ((self.searching, False), (self.indexed, True)):
            work = partial(Searcher, self.draft.project, symbols=symbols)
            done = partial(self._use_searcher, symbols)
            worker.run("catalog", work, done, self._failed, delay=AFTER_FIRST_FRAME)
        self.call_after_refresh(self.on_rows_moved)

    def on_unmount(self) -> None:
        self.indexed.cancel("catalog")
        self.pricing.cancel("price")
        self._searcher = None  # It holds many files, and a closed dialog is freed only late.

    def search(self, query: str) -> None:
        if not query.strip():
            self.searching.cancel("search")
            self._show_hits(list(self.values))
        elif self._searcher:
            work = partial(self._searcher.search, query, text=self._has_symbols or self.draft.infer)
            self.searching.run("search", work, self._show_hits, self._failed)

    def submit(self) -> None:
        """Enter can come before the hits for what was typed, and then waits for them."""
        self._submitted = not self.searching.idle or self._better_hit_may_come()
        if not self._submitted:
            super().submit()

    def _better_hit_may_come(self) -> bool:
        """Until symbols are listed, a first hit that only matches loosely may yet be beaten."""
        query, hit = self.field.value, self.rows.current
        if not query or self._has_symbols or self.rows.cursor:
            return False
        return not hit or not (hit.kind == "text" or is_exact(hit, query))

    def on_rows_moved(self) -> None:
        if hit := self.rows.current:
            self.detail.show(lines_of(hit.ref, "source"))
            work = partial(price, self.draft, hit.ref)
            self.pricing.run(
                "price", work, partial(self._show_price, hit), self._failed, delay=PRICE_DELAY
            )
        else:
            self.pricing.cancel("price")
            self.detail.show([[]])
            self.code.show_item(None)

    def _use_searcher(self, symbols: bool, searcher: Searcher) -> None:
        if not self._has_symbols:
            self._searcher, self._has_symbols = searcher, symbols
            self.reading.run("files", searcher.read_ahead, ignore, self._failed)
            if self.field.value:
                self.search(self.field.value)

    def _show_hits(self, hits: list[Hit]) -> None:
        self.rows.empty = "Nothing matches." if self.field.value else "Type to search."
        self.rows.show(hits)
        self.rows.go(0)
        self.on_rows_moved()
        if self._submitted:
            self.submit()

    def _failed(self, error: SatchelError) -> None:
        self._submitted = False
        self.detail.show(error_lines(error))

    def _show_price(self, hit: Hit, cost: Price) -> None:
        """Say what adding a hit would cost, and show its code with the hit's line lit."""
        self.detail.show([[(hit.ref, "source")], self._effect(hit, cost)])
        if not (item := cost.item):
            self.code.show_item(None)
            return
        first, last = item.candidate.span
        line = hit.line or first
        self.code.show_item(item, max(first, line - CONTEXT_LINES), min(last, line + CONTEXT_LINES))
        path = item.candidate.path
        self.code.quoted = quoted_lines(self.draft.packet, path) if path else ()
        self.code.lit = (hit.line,)
        self.code.scroll_to_line(line, self.code.size.height * 2 // 3)

    def _effect(self, hit: Hit, cost: Price) -> Line:
        """Say in one line what adding a hit would do to the packet."""
        if cost.why_out:
            return [(f"It would stay out: {cost.why_out}.", "")]
        if any(item.ref == hit.ref and item.detail == "whole" for item in self.draft.packet.items):
            return [("It is already in. Enter pins it.", "muted")]
        size = f"{cost.cost:,} {self.draft.packet.unit}, {detail_name(cost.detail)}"
        groups = {"brings": cost.brings, "pushes out": cost.pushes_out, "shortens": cost.shortens}
        effects = [f"{verb} {short_list(refs)}" for verb, refs in groups.items() if refs]
        return [(size, ""), (f" · {' · '.join(effects) or 'fits'}", "muted")]

    def _draw(self, hit: Hit, width: int) -> Line:
        if width < TINY:
            return [(fit_ref(hit.ref, width), "")]
        ref_width = width - KIND_WIDTH
        if hit.about and hit.kind == "task":
            ref_width = min(ref_width * 3 // 5, len(hit.ref))
        elif hit.about and width > ROOM_FOR_ABOUT:
            ref_width = ref_width * 3 // 5
        line = [
            (hit.kind.ljust(KIND_WIDTH), KIND_ROLES.get(hit.kind, "source")),
            (fit_ref(hit.ref, ref_width), ""),
            (f" {hit.about}", "muted"),
        ]
        return justify(line, (), width)
