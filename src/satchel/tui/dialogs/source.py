"""An item's whole file, with a cursor that puts units or lines in or takes them out."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message

from satchel.actions.stage import Source, is_staged, quoted_lines, source_of, staged
from satchel.records.code import Span
from satchel.records.errors import SatchelError
from satchel.records.packet import Item
from satchel.tui.dialogs.base import Dialog
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.code import Code
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import DetailBox
from satchel.tui.widgets.paint import Line, label
from satchel.tui.words import edited, ref_name

READING = (Hint("slash", "search", "/"), Hint("n", "next hit"), Hint("tab", "next packed part"))
STAGING = (Hint("space", "in/out"), Hint("v", "select lines"), *READING)
SELECTING = (Hint("space", "in/out"), Hint("down", "extend", "↑↓"), Hint("v", "cancel"))


class CursorCode(Code):
    """Code with a cursor on one line, which can be dragged over a range."""

    @dataclass
    class Moved(Message):
        on_mark: bool = False  # By a click in the gutter.

    cursor = 1
    held: int | None = None  # The other end of the selection.

    def go(self, line: int) -> None:
        self.cursor = max(1, min(line, len(self.texts)))
        start, end = sorted((self.held or self.cursor, self.cursor))
        self.lit = range(start, end + 1)
        row, top, height = self.row_of(self.cursor - 1), self.scroll_offset.y, self.size.height
        margin = min(2, height // 4)
        if not top - 1 <= row <= top + height:
            self.scroll_to_line(self.cursor, height // 4)
        elif row < top + margin:
            self.scroll_to_line(self.cursor, margin)
        elif row >= top + height - margin:
            self.scroll_to_line(self.cursor, height - margin - 1)
        self.refresh()
        self.post_message(self.Moved().set_sender(self))

    def action_move(self, rows: int) -> None:
        self.go(self.cursor + rows)

    def margin(self, number: int, *, wrapped: bool) -> Line:
        mark, (text, role) = super().margin(number, wrapped=wrapped)
        if number + 1 in self.lit and not wrapped:
            text = text[:-1] + ("▶" if number + 1 == self.cursor else "│")
        return [mark, (text, role)]

    def on_click(self, event: events.Click) -> None:
        self.go(self.line_at(event.y) + 1)
        if event.x < self.gutter_width:
            self.post_message(self.Moved(on_mark=True))


class SourceDialog(Dialog[None]):
    """Text that is no file's, such as a task's, can only be read."""

    BINDINGS: ClassVar = [
        Binding("space", "stage", priority=True),
        Binding("v", "select", priority=True),
        Binding("slash", "search", priority=True),
        Binding("n", "find(1)", priority=True),
        Binding("N", "find(-1)", priority=True),
        Binding("tab", "next_part", priority=True),
        Binding("u", "undo", priority=True),
        Binding("q,enter", "back"),
    ]

    def __init__(self, session: Session, item: Item) -> None:
        of = item.candidate
        super().__init__(of.path or ref_name(of.ref), classes="large")
        self.session, self.item = session, item
        self.source = Source(of.path, of.lines)  # It gets its units from a worker.
        self.code, self.detail = CursorCode(), DetailBox().add_class("steady")
        self.field = LineInput(placeholder="Search this text")
        self.field.display = False
        self._news: Line = ()
        self._is_cut = False
        self._stage_when_cut = False
        self._search_from = 1

    def body(self) -> ComposeResult:
        yield from (self.code, self.field, self.detail)

    def on_mount(self) -> None:
        of = self.item.candidate
        self.session.listeners.append(self._follow_packet)
        self._load(self.item)
        self._follow_packet()
        best = of.units[0].start if of.units and of.units[0].score else 0
        self.code.cursor = best or (self.item.runs[0] if self.item.runs else of.span)[0]
        self.call_after_refresh(self.code.action_move, 0)

    def on_unmount(self) -> None:
        self.session.listeners.remove(self._follow_packet)
        self.session.quick.cancel("units")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "back" or not self.field.has_focus

    def action_back(self) -> None:
        if self.field.has_focus:
            self._end_search()
        elif self.code.held:
            self.action_select()
        else:
            super().action_back()

    def action_select(self) -> None:
        if self.source.path:
            self.code.held = None if self.code.held else self.code.cursor
            self.code.action_move(0)

    def action_stage(self) -> None:
        self._stage_when_cut = not (self._is_cut or self.code.held)
        if not self.source.path or self._stage_when_cut:
            return
        try:
            self.session.edit(staged(self.session.editable(), self.source, self._span()))
        except SatchelError as error:
            self._news = [(f"{error.problem} {error.remedy}", "warning")]
        else:
            self._news = [(edited("", self.session.moves, None), "accent")]
        self.code.held = None
        self.code.action_move(0)

    def action_undo(self) -> None:
        self.session.travel(back=True)
        self._news = ()
        self._describe()

    def action_next_part(self) -> None:
        quoted = self.code.quoted
        starts = sorted(line for line in quoted if line - 1 not in quoted)
        if starts:
            self.code.go(next((line for line in starts if line > self.code.cursor), starts[0]))

    def action_search(self) -> None:
        self.field.display, self.field.value, self._search_from = True, "", self.code.cursor
        self.set_focus(self.field)

    def action_find(self, step: int) -> None:
        self._find(self.code.cursor + step, step)

    def on_input_changed(self) -> None:
        self._find(self._search_from, 1)

    def on_input_submitted(self) -> None:
        self._end_search()

    def on_cursor_code_moved(self, event: CursorCode.Moved) -> None:
        if event.on_mark:
            self.action_stage()
        self._describe()

    def _end_search(self) -> None:
        self.set_focus(self.code)
        self.field.display = False

    def _find(self, start: int, step: int) -> None:
        """Go to the next line that holds the query, around the end. Lower case matches any case."""
        query, texts = self.field.value, self.code.texts
        self._news = ()
        for offset in range(len(texts) if query else 0):
            at = (start - 1 + offset * step) % len(texts)
            if query in (texts[at].lower() if query.islower() else texts[at]):
                self.code.go(at + 1)
                return
        self._news = [(f"No line holds {query}" if query else "", "muted")]
        self._describe()

    def _load(self, item: Item) -> None:
        def cut(source: Source) -> None:
            self.source, self._is_cut = source, True
            if self._stage_when_cut:
                self.action_stage()
            self._describe()

        of = item.candidate
        self.source, self._is_cut = Source(of.path, of.lines), False
        self.code.show_item(item)
        if of.path:
            work = partial(source_of, of.path, of.lines)
            self.session.quick.run("units", work, cut, self.session.view.fail)

    def _follow_packet(self) -> None:
        """Mark the lines that are quoted now. If the file has changed, show it as it is."""
        if not (draft := self.session.current):
            return
        path, items = self.source.path, draft.packet.items
        own = [x for x in items if (x.candidate.path == path if path else x.ref == self.item.ref)]
        if own and own[0].candidate.lines and own[0].candidate.lines != self.source.lines:
            self._load(own[0])
            self.code.held = None
            self.code.action_move(0)
        runs = own[0].runs if own else ()
        alone = {line for start, end in runs for line in range(start, end + 1)}
        self.code.quoted = quoted_lines(draft.packet, path) if path else alone
        self.code.refresh()
        packed = f" {len(self.code.quoted):,} of {len(self.code.texts):,} lines are in the packet"
        self.box.border_subtitle = label([("▌", self.item.section), (packed, "muted")])
        self._describe()

    def _span(self) -> Span:
        if held := self.code.held:
            return min(held, self.code.cursor), max(held, self.code.cursor)
        return self.source.unit_at(self.code.cursor).span

    def _describe(self) -> None:
        draft, source = self.session.current, self.source
        hints = SELECTING if self.code.held else STAGING if source.path else READING
        self.keys.offer(hints, self.keys.kept)
        here: Line = [(self.item.candidate.reason, "muted")]
        if draft and source.path and self._is_cut and self.code.cursor <= len(source.lines):
            start, end = span = self._span()
            name = "" if self.code.held else source.unit_at(start).name
            size = sum(map(len, source.lines[start - 1 : end]))
            verb = "takes it out" if is_staged(draft.packet, source, span) else "puts it in"
            here = [(f"{name or 'lines'} {start}-{end}", "source")]
            here = [*here, (f" · {size:,} chars · space {verb}", "muted")]
        self.detail.show([here, self._news])
