"""One search box over files, symbols, notes and tasks, with what each would cost."""

from functools import partial

from textual.app import ComposeResult

from satchel.actions.pack import Draft
from satchel.actions.search import Hit, Price, catalog, price, search
from satchel.records.errors import SatchelError
from satchel.records.text import listed
from satchel.tui.dialogs.base import Pick
from satchel.tui.widgets.pager import Detail, Indent, error_lines, lines_of
from satchel.tui.widgets.paint import TINY, Line, cell, path_cell, spread
from satchel.tui.words import short, short_list
from satchel.tui.workers import Worker


class AddDialog(Pick[Hit]):
    """Files can be searched at once. Symbols join them when `indexed` has the index open."""

    def __init__(self, draft: Draft, indexed: Worker) -> None:
        super().__init__("Add", [], self._draw, yes="add", classes="large")
        self.field.placeholder = "A file, symbol, note or task; or a folder/, a glob, path:10-40"
        self.draft, self.indexed = draft, indexed
        self.searching, self.pricing = Worker(self), Worker(self)
        self.detail = Detail()
        self.rows.empty = "Reading…"
        self._catalog: list[Hit] = []
        self._prices: dict[str, Price | None] = {}
        self._inside = {item.ref for item in draft.packet.items if item.detail == "whole"}
        self._submitted = False

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self.detail

    def on_mount(self) -> None:
        for worker, symbols in ((self.searching, False), (self.indexed, True)):
            work = partial(catalog, self.draft.project, symbols=symbols)
            worker.run("catalog", work, self._stocked, self._failed)

    def on_unmount(self) -> None:
        self.indexed.cancel("catalog")
        self._forget_prices()

    def search(self, query: str) -> None:
        self._forget_prices()
        work = partial(search, self.draft.project, self._catalog, query)
        self.searching.run("search", work, self._found, self._failed)

    def submit(self) -> None:
        # Enter can come before the hits for the last letters typed.
        self._submitted = not self.searching.idle
        if not self._submitted:
            super().submit()

    def on_rows_moved(self) -> None:
        hit = self.rows.current
        lines = lines_of(f"{hit.ref} {hit.about}", "source") if hit else []
        if hit and (known := self._prices.get(hit.ref)):
            for verb, refs in (("Pushes out", known.pushes_out), ("Shortens", known.shortens)):
                if refs:
                    names = listed([short(ref) for ref in refs], 5)
                    lines.append([(Indent(f"{verb} "), "muted"), (names, "")])
        self.detail.show(lines)

    def _stocked(self, hits: list[Hit]) -> None:
        if len(hits) >= len(self._catalog):
            self._catalog, self.rows.empty = hits, "Nothing matches."
            self.search(self.field.value)

    def _found(self, hits: list[Hit]) -> None:
        self.rows.show(hits)
        self.rows.go(0)
        self.on_rows_moved()
        if self._submitted:
            self.submit()

    def _failed(self, error: SatchelError) -> None:
        self.detail.show(error_lines(error))

    def _price(self, ref: str) -> Price | None:
        """Return a price if it is known, and otherwise have it worked out."""

        def priced(found: Price) -> None:
            self._prices[ref] = found
            self.rows.refresh()
            self.on_rows_moved()

        if ref not in self._prices:
            self._prices[ref] = None
            self.pricing.run(ref, lambda: price(self.draft, ref), priced, self._failed)
        return self._prices[ref]

    def _forget_prices(self) -> None:
        for ref in [ref for ref, known in self._prices.items() if not known]:
            self.pricing.cancel(ref)
            del self._prices[ref]

    def _draw(self, hit: Hit, width: int) -> Line:
        if width < TINY:
            return [(path_cell(hit.ref, width), "")]
        left, wide = width // 2, width > 100
        name = cell(f"{hit.ref} {hit.about}", left) if hit.about else path_cell(hit.ref, left)
        role = {"note": "notes", "task": "task"}.get(hit.kind, "source")
        line = [(f"{hit.kind:<9}", role), (name, "")]
        if not (known := self._price(hit.ref)):
            return line
        if known.why_out:
            return spread([*line, (f" {known.why_out}", "warning")], [], width)
        effect = "already in" if hit.ref in self._inside else "fits"
        if known.pushes_out or known.shortens:
            verb = "pushes out" if known.pushes_out else "shortens"
            refs = known.pushes_out or known.shortens
            effect = f"↓ {verb} {short_list(refs) if wide else len(refs)}"
        if wide:
            line.append((f" {known.detail:<7}", "muted"))
        return spread([*line, (f"{known.cost:>7,} ", ""), (effect, "muted")], [], width)
