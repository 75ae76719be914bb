"""An item's whole file, with a cursor that puts units or lines in or takes them out."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events, on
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
from satchel.tui.widgets.code import Code, first_line
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import DetailBox
from satchel.tui.widgets.paint import Line, border_label
from satchel.tui.words import describe_edit, ref_name
from satchel.tui.workers import AFTER_FIRST_FRAME

READING = (Hint("slash", "search", "/"), Hint("n", "next hit"), Hint("tab", "next packed part"))
STAGING = (Hint("space", "in/out"), Hint("v", "select lines"), Hint("e", "edit"), *READING)
SELECTING = (Hint("space", "in/out"), Hint("down", "extend", "↑↓"), Hint("v", "cancel"))


class CursorCode(Code):
    """Code with a cursor on one line, which can be dragged over a range."""

    @dataclass
    class Moved(Message):
        on_mark: bool = False  # By a click in the gutter.

    cursor = 1
    range_start: int | None = None  # The other end of the selection.

    def go(self, line: int) -> None:
        """Put the cursor on a line, counted from 1, and scroll to keep it in view."""
        self.cursor = max(1, min(line, len(self.texts)))
        start, end = sorted((self.range_start or self.cursor, self.cursor))
        self.lit = range(start, end + 1)
        row = self.row_of(self.cursor - 1)
        top, height = self.scroll_offset.y, self.size.height
        margin = min(2, height // 4)  # Rows that stay between the cursor and the edge.
        if not top - 1 <= row <= top + height:  # A jump, and not a step.
            self.scroll_to_line(self.cursor, height // 4)
        elif row < top + margin:
            self.scroll_to_line(self.cursor, margin)
        elif row >= top + height - margin:
            self.scroll_to_line(self.cursor, height - margin - 1)
        self.refresh()
        self.post_message(self.Moved().set_sender(self))

    def action_move(self, rows: int) -> None:
        self.go(self.cursor + rows)

    @on(events.Resize)
    def _keep_cursor_in_view(self) -> None:
        self.call_after_refresh(self.action_move, 0)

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
    """Shows an item's text, with the lines that the packet quotes marked.

    Space stages the selected lines or the unit under the cursor, which puts them in the packet or
    takes them out. Text that does not come from a file, such as a task's, can only be read.
    """

    BINDINGS: ClassVar = [
        Binding("space", "stage", priority=True),
        Binding("v", "select", priority=True),
        Binding("slash", "search", priority=True),
        Binding("n", "find(1)", priority=True),
        Binding("N", "find(-1)", priority=True),
        Binding("tab", "next_part", priority=True),
        Binding("u", "undo", priority=True),
        Binding("e", "edit", priority=True),
        Binding("q,enter", "back"),
    ]

    def __init__(self, session: Session, item: Item) -> None:
        candidate = item.candidate
        super().__init__(candidate.path or ref_name(candidate.ref), classes="large")
        self.session = session
        self.item = item
        self.source = Source(candidate.path, candidate.lines)  # It gets its units from a worker.
        self.code, self.detail = CursorCode(), DetailBox().add_class("steady")
        self.field = LineInput(placeholder="Search this text")
        self.field.display = False
        self._news: Line = ()
        self._has_units = False
        self._stage_when_ready = False  # Space was pressed before the units had come.
        self._search_from = 1

    def body(self) -> ComposeResult:
        yield from (self.code, self.field, self.detail)

    def on_mount(self) -> None:
        candidate = self.item.candidate
        self.session.listeners.append(self._follow_packet)
        self._load(self.item)
        self._follow_packet()
        if candidate.units and candidate.units[0].score:
            self.code.cursor = candidate.units[0].start  # The best match for the task.
        else:
            self.code.cursor = first_line(self.item)

    def on_unmount(self) -> None:
        self.session.listeners.remove(self._follow_packet)
        self.session.quick.cancel("units")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the search field has the focus, leave it every key but esc."""
        return action == "back" or not self.field.has_focus

    def action_back(self) -> None:
        if self.field.has_focus:
            self._end_search()
        elif self.code.range_start:
            self.action_select()
        else:
            super().action_back()

    def action_select(self) -> None:
        if self.source.path:
            self.code.range_start = None if self.code.range_start else self.code.cursor
            self.code.action_move(0)

    def action_stage(self) -> None:
        """Stage the lines at the cursor. If that needs the file's units, wait until they come."""
        self._stage_when_ready = not (self._has_units or self.code.range_start)
        if not self.source.path or self._stage_when_ready:
            return
        try:
            self._news = [(self._stage(self._span()), "accent")]
        except SatchelError as error:
            self._news = [(f"{error.problem} {error.remedy}", "warning")]
        self.code.range_start = None
        self.code.action_move(0)

    def _stage(self, span: Span) -> str:
        """Put some lines in or take them out, and return words for what that did."""
        before = self.session.require_draft()
        was_in = is_staged(before.packet, self.source, span)
        after = staged(before, self.source, span)
        self.session.edit(after)
        first, last = span
        lines = f"lines {first}-{last}"
        if was_in:
            news = f"Took out {lines}"
        elif is_staged(after.packet, self.source, span):
            news = f"Put in {lines}"
        else:
            news = f"Pinned {lines}, but they do not all fit. ] in Items raises the budget"
        news += f" · packet {after.packet.used - before.packet.used:+,}"
        # Name the other files that got the freed room, or the items that had to give room up.
        if was_in:
            others = [
                move for move in self.session.moves if not move.ref.startswith(self.source.path)
            ]
        else:
            others = [move for move in self.session.moves if move.cost < 0]
        return describe_edit(news, others) if others else news

    def action_edit(self) -> None:
        if self.source.path:
            self.session.view.open_editor(f"{self.source.path}:{self.code.cursor}")

    def action_undo(self) -> None:
        self.session.undo()
        self._news = ()
        self._update_details()

    def action_next_part(self) -> None:
        """Go to the start of the next run of quoted lines, or back to the first."""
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
        self._update_details()

    def _end_search(self) -> None:
        self.set_focus(self.code)
        self.field.display = False

    def _find(self, start: int, step: int) -> None:
        """Go to the first line from `start` that holds the query, wrapping around at the end.

        `step` is 1 to search down and -1 to search up. A query in lower case matches any case.
        """
        query, texts = self.field.value, self.code.texts
        self._news = ()
        if query:
            for offset in range(len(texts)):
                index = (start - 1 + offset * step) % len(texts)
                text = texts[index].lower() if query.islower() else texts[index]
                if query in text:
                    self.code.go(index + 1)
                    return
            self._news = [(f"No line holds {query}", "muted")]
        self._update_details()

    def _load(self, item: Item) -> None:
        """Show an item's text at once, and have a worker find the units of its file."""

        def use_units(source: Source) -> None:
            self.source, self._has_units = source, True
            if self._stage_when_ready:
                self.action_stage()
            self._update_details()

        candidate = item.candidate
        self.source, self._has_units = Source(candidate.path, candidate.lines), False
        self.code.show_item(item)
        if candidate.path:
            work = partial(source_of, candidate.path, candidate.lines)
            failed = self.session.view.show_error
            self.session.quick.run("units", work, use_units, failed, delay=AFTER_FIRST_FRAME)

    def _follow_packet(self) -> None:
        """Mark the lines that are quoted now. If the file has changed, show it as it is."""
        if not (draft := self.session.current):
            return
        path = self.source.path
        item = next(filter(self._is_of_this_text, draft.packet.items), None)
        if item and item.candidate.lines and item.candidate.lines != self.source.lines:
            self._load(item)
            self.code.range_start = None
            self.code.action_move(0)
        if path:
            self.code.quoted = quoted_lines(draft.packet, path)
        else:
            runs = item.runs if item else ()
            self.code.quoted = {line for start, end in runs for line in range(start, end + 1)}
        self.code.refresh()
        packed = f" {len(self.code.quoted):,} of {len(self.code.texts):,} lines are in the packet"
        self.box.border_subtitle = border_label([("▌", self.item.section), (packed, "muted")])
        self._update_details()

    def _is_of_this_text(self, item: Item) -> bool:
        path = self.source.path
        return item.candidate.path == path if path else item.ref == self.item.ref

    def _span(self) -> Span:
        """Return the selected lines, or else those of the unit under the cursor."""
        if anchor := self.code.range_start:
            return min(anchor, self.code.cursor), max(anchor, self.code.cursor)
        return self.source.unit_at(self.code.cursor).span

    def _update_details(self) -> None:
        hints = STAGING if self.source.path else READING
        self.keys.offer(SELECTING if self.code.range_start else hints, self.keys.kept)
        self.detail.show([self._describe_cursor(), self._news])

    def _describe_cursor(self) -> Line:
        """Say what space would do here. If nothing can be staged, give the item's reason."""
        draft, source = self.session.current, self.source
        can_stage = source.path and self._has_units and self.code.cursor <= len(source.lines)
        if not (draft and can_stage):
            return [(self.item.candidate.reason, "muted")]
        start, end = self._span()
        name = "" if self.code.range_start else source.unit_at(start).name
        size = sum(map(len, source.lines[start - 1 : end]))
        verb = "takes it out" if is_staged(draft.packet, source, (start, end)) else "puts it in"
        return [
            (f"{name or 'lines'} {start}-{end}", "source"),
            (f" · {size:,} chars · space {verb}", "muted"),
        ]
