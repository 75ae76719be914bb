"""One search box over names and text, with the code of the current hit and what it would cost."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from satchel.actions.pack import Draft
from satchel.actions.search import Hit, Price, catalog, is_exact, nearby, price, search
from satchel.actions.stage import quoted_lines
from satchel.records.errors import SatchelError
from satchel.records.text import listed
from satchel.tui.dialogs.base import PickDialog
from satchel.tui.widgets.code import Code
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import TINY, Line, path_cell, spread
from satchel.tui.words import detail_name, short
from satchel.tui.workers import Worker

AROUND = 300  # Lines that are shown on either side of a hit, within its unit.
PAUSE = 0.04  # Seconds. A hit is priced only if the cursor stays on it for so long.


class AddDialog(PickDialog[Hit]):
    """Files can be searched at once. Symbols and text join them when the index is open."""

    def __init__(self, draft: Draft, indexed: Worker) -> None:
        super().__init__("Add", nearby(draft.packet), self._draw, yes="add", classes="large")
        self.field.placeholder = "Text from the code, a name, a folder/, a glob or path:10-40"
        self.draft, self.indexed = draft, indexed
        self.searching, self.pricing = Worker(self), Worker(self)
        self.code, self.detail = Code(can_focus=False), DetailBox().add_class("steady")
        self.rows.empty = "Type to search."
        self._catalog: list[Hit] = []
        self._is_complete = False  # The catalog has its symbols.
        self._submitted = False

    def body(self) -> ComposeResult:
        yield self.field
        yield Container(self.rows, self.code, classes="split")
        yield self.detail

    def on_mount(self) -> None:
        for worker, symbols in ((self.searching, False), (self.indexed, True)):
            work = partial(catalog, self.draft.project, symbols=symbols)
            worker.run("catalog", work, partial(self._stocked, symbols), self._failed)
        self.call_after_refresh(self.on_rows_moved)

    def on_unmount(self) -> None:
        self.indexed.cancel("catalog")
        self.pricing.cancel("price")

    def search(self, query: str) -> None:
        if query.strip():
            text = self._is_complete or self.draft.infer
            work = partial(search, self.draft.project, self._catalog, query, text=text)
            self.searching.run("search", work, self._found, self._failed)
        else:
            self.searching.cancel("search")
            self._found(list(self.values))

    def submit(self) -> None:
        """Enter can come before the hits for what was typed, and then waits for them."""
        hit = self.rows.current
        may_improve = bool(self.field.value) and not self._is_complete and not self.rows.cursor
        is_sure = not may_improve or bool(
            hit and (hit.kind == "text" or is_exact(hit, self.field.value))
        )
        self._submitted = not (self.searching.idle and is_sure)
        if not self._submitted:
            super().submit()

    def on_rows_moved(self) -> None:
        if hit := self.rows.current:
            self.detail.show(lines_of(hit.ref, "source"))
            work = partial(price, self.draft, hit.ref)
            self.pricing.run("price", work, partial(self._priced, hit), self._failed, after=PAUSE)
        else:
            self.pricing.cancel("price")
            self.detail.show([[]])
            self.code.show_item(None)

    def _stocked(self, symbols: bool, hits: list[Hit]) -> None:
        if not self._is_complete:
            self._catalog, self._is_complete = hits, symbols
            if self.field.value:
                self.search(self.field.value)

    def _found(self, hits: list[Hit]) -> None:
        self.rows.empty = "Nothing matches." if self.field.value else "Type to search."
        self.rows.show(hits)
        self.rows.go(0)
        self.on_rows_moved()
        if self._submitted:
            self.submit()

    def _failed(self, error: SatchelError) -> None:
        self._submitted = False
        self.detail.show(error_lines(error))

    def _priced(self, hit: Hit, known: Price) -> None:
        self.detail.show([[(hit.ref, "source")], self._effect(hit, known)])
        if not (item := known.item):
            self.code.show_item(None)
            return
        first, last = item.candidate.span
        line = hit.line or first
        self.code.show_item(item, max(first, line - AROUND), min(last, line + AROUND))
        path = item.candidate.path
        self.code.quoted = quoted_lines(self.draft.packet, path) if path else ()
        self.code.lit = (hit.line,)
        self.code.scroll_to_line(line, self.code.size.height * 2 // 3)

    def _effect(self, hit: Hit, known: Price) -> Line:
        if known.why_out:
            return [(f"It would stay out: {known.why_out}.", "")]
        if any(item.ref == hit.ref and item.detail == "whole" for item in self.draft.packet.items):
            return [("It is already in. Enter pins it.", "muted")]
        size = f"{known.cost:,} {self.draft.packet.unit}, {detail_name(known.detail)}"
        effects = [
            f"{verb} {listed([short(ref) for ref in refs], 3)}"
            for verb, refs in (("pushes out", known.pushes_out), ("shortens", known.shortens))
            if refs
        ]
        return [(size, ""), (f" · {' · '.join(effects) or 'fits'}", "muted")]

    def _draw(self, hit: Hit, width: int) -> Line:
        if width < TINY:
            return [(path_cell(hit.ref, width), "")]
        room = width - 9
        if hit.about and (hit.kind == "task" or width > 64):
            room = min(room * 3 // 5, len(hit.ref)) if hit.kind == "task" else room * 3 // 5
        role = {"note": "notes", "task": "task"}.get(hit.kind, "source")
        line = [(f"{hit.kind:<9}", role), (path_cell(hit.ref, room), "")]
        return spread([*line, (f" {hit.about}", "muted")], (), width)
