"""The review: a task's diff hunk by hunk, and what its agent used that the packet lacked."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from satchel.actions.changes import worktree_of
from satchel.actions.review import review
from satchel.records.errors import SatchelError
from satchel.records.govern import ChangedFile, ChangedHunk, HunkPlace, Review, ReviewGap
from satchel.records.tasks import Task
from satchel.tui.dialogs.base import Dialog
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import (
    DEEPEST_HANG,
    TAB,
    DetailBox,
    Indent,
    Pager,
    error_lines,
    lines_of,
)
from satchel.tui.widgets.paint import Line, fit_ref, justify
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import task_phrase
from satchel.tui.workers import AFTER_FIRST_FRAME

HINTS = (Hint("down", "file", "↑↓"), Hint("tab", "scroll the diff"), Hint("e", "edit"))
LINK = Hint("p", "link it to the task")
SIGN_ROLES = {"+": "string", "-": "number"}
LONGEST_DIFF = 3_000  # Rows that are shown of one file.
MOST_CHECKS = 3  # Of those that the host reported.


class ReviewedFile(Struct, frozen=True):
    """A file that was changed or read."""

    path: str
    gap: ReviewGap | None
    change: ChangedFile | None

    @property
    def hunks(self) -> Sequence[ChangedHunk]:
        return self.change.hunks if self.change else ()

    @property
    def can_link(self) -> bool:
        return bool(self.gap and self.gap.linkable)

    @property
    def role(self) -> str:
        """The colour of what is said about it: a warning if it lies outside the write scope."""
        return "warning" if self.gap and self.gap.outside_scope else "muted"

    @property
    def finding(self) -> str:
        """A few words for its row, such as how many hunks lie outside what the packet quoted."""
        if self.change and self.change.is_new:
            return "new"
        if hunks := self.hunks:
            outside = sum(hunk.place != HunkPlace.INSIDE for hunk in hunks)
            return f"{outside} of {len(hunks)} outside" if outside else "all inside"
        return self.gap.use if self.gap else "changed"


class ReviewDialog(Dialog[None]):
    """Lists the files that a task's agent changed or read, beside the current one's diff."""

    BINDINGS: ClassVar = [
        Binding("p", "link", priority=True),
        Binding("e", "edit", priority=True),
        Binding("v,q", "back"),
    ]

    def __init__(self, session: Session, task: Task) -> None:
        super().__init__(f"Review of {task_phrase(task.id)}", classes="large")
        self.session = session
        self.reviewed = task  # Textual has its own use for `task`.
        self.rows: Rows[ReviewedFile] = Rows(self._draw, lambda file: file.path, empty="Reading…")
        self.diff, self.detail = Pager(), DetailBox()
        self._news: list[Line] = []
        self._worktree = session.project.root  # Where the task's files were changed.

    def body(self) -> ComposeResult:
        yield Container(self.rows, self.diff, classes="split")
        yield self.detail

    def on_mount(self) -> None:
        self._load()

    def on_rows_moved(self) -> None:
        file = self.rows.current
        self.diff.show(_diff_lines(file) if file else [])
        self.diff.scroll_home(animate=False)
        hints: Sequence[Hint] = ()
        if file:
            hints = (*HINTS, LINK) if file.can_link else HINTS
        self.keys.offer(hints, self.keys.kept)

    def action_link(self) -> None:
        file = self.rows.current
        if not file or not file.can_link:
            return

        def linked() -> None:
            news = f"Linked {task_phrase(self.reviewed.id)} → {file.path}. Its next packet has it."
            self._news = lines_of(news, "good")
            self.rows.action_move(1)
            self._load()

        self.session.link(self.reviewed, f"./{file.path}", linked, self._failed)

    def action_edit(self) -> None:
        if file := self.rows.current:
            line = file.hunks[0].line if file.hunks else 1
            self.session.view.open_editor(f"{self._worktree / file.path}:{line}")
            self._load()

    def _load(self) -> None:
        def work() -> tuple[Review, Path]:
            project = self.session.project.again()
            # Its card may exist only in the agent's worktree.
            task = project.board.get(self.reviewed.id) or project.board.with_links(self.reviewed)
            return review(project, task), worktree_of(project, task).root

        self.session.slow.run("review", work, self._show, self._failed, delay=AFTER_FIRST_FRAME)

    def _show(self, result: tuple[Review, Path]) -> None:
        report, self._worktree = result
        gaps = {gap.path: gap for gap in report.gaps}
        changes = {file.path: file for file in report.changes}
        self.rows.empty = "Nothing has changed yet."
        self.rows.show(
            [ReviewedFile(path, gaps.get(path), changes.get(path)) for path in changes | gaps]
        )
        self.on_rows_moved()
        checks = [[("reported ", "muted"), (check, "")] for check in report.checks[:MOST_CHECKS]]
        self.detail.show([*self._news, *lines_of(report.summary, "muted"), *checks])

    def _failed(self, error: SatchelError) -> None:
        self.rows.empty = ""
        self.detail.show(error_lines(error))

    def _draw(self, file: ReviewedFile, width: int) -> Line:
        name = fit_ref(file.path, width - len(file.finding) - 1)
        return justify([(name, "source")], [(file.finding, file.role)], width)


def _diff_lines(file: ReviewedFile) -> list[Line]:
    """Return what the review found about a file, and then its hunks."""
    gap, change = file.gap, file.change
    lines = lines_of(file.path, "source bold")
    if gap:
        lines += lines_of(f"{gap.use.capitalize()}; {gap.finding}.", file.role)
    if change and change.remark and not change.is_new:
        lines += lines_of(change.remark, "muted")
    for hunk in file.hunks:
        role = "muted" if hunk.place == HunkPlace.INSIDE else "accent bold"
        lines += [[], [(f"── line {hunk.line:,} · {hunk.place}", role)]]
        lines += map(_diff_line, hunk.rows[1:])  # The first row is the `@@` header.
    if len(lines) > LONGEST_DIFF:
        lines[LONGEST_DIFF:] = lines_of("`satchel review --diff` prints the rest.", "muted")
    return lines


def _diff_line(row: str) -> Line:
    """Colour one row of a hunk by its sign. If it wraps, it hangs at the code's own indent."""
    sign, code = row[:1], row[1:].expandtabs(TAB)
    role = SIGN_ROLES.get(sign, "muted")
    depth = min(len(code) - len(code.lstrip()), DEEPEST_HANG)
    return [(Indent(f"{sign} {code[:depth]}"), role), (code[depth:], role)]
