"""The card of the task under the cursor, shown while a person chooses."""

from textual.app import ComposeResult

from satchel.actions.overview import TaskRow, card_text
from satchel.records.tasks import Task
from satchel.records.text import listed
from satchel.tui.panes.pane import Pane
from satchel.tui.widgets.pager import Indent, Pager, lines_of
from satchel.tui.widgets.paint import Line, plain
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.words import task_name

BULLETS = ("- [ ] ", "- [x] ", "- ", "* ")


class CardPane(Pane):
    NUMBER, TITLE = 0, "Card"

    def __init__(self) -> None:
        super().__init__()
        self.main = self.text = Pager(can_focus=False)
        self._shown: tuple[TaskRow | None, Task | None] = (None, None)

    def compose(self) -> ComposeResult:
        yield self.text

    def take_focus(self) -> None:
        """Leave the focus with the list beside it."""

    def show(self, row: TaskRow | None, task: Task | None) -> None:
        """Show a task's card. It keeps its scroll position for as long as the task is the same."""
        if (row, task) == self._shown:
            return
        previous, _ = self._shown
        if not row or not previous or row.id != previous.id:
            self.text.scroll_home(animate=False)
        self._shown = (row, task)
        self.text.show(_card_lines(row, task) if row else [])
        self.set_note([(task.path, "muted")] if task and task.path else ())


def _card_lines(row: TaskRow, task: Task | None) -> list[Line]:
    lines = [*_heading(row), []]
    if task:
        lines += [_styled(plain(line)) for line in lines_of(card_text(task))]
    return lines


def _heading(row: TaskRow) -> list[Line]:
    facts = [row.priority, row.type, ", ".join(row.labels)]
    if row.waits_for:
        facts.append(f"waits for {listed(row.waits_for, 8)}")
    if row.unblocks:
        facts.append(f"unblocks {listed(row.unblocks, 8)}")
    if row.parked:
        facts.append(f"held back: {row.parked}")
    if row.awaits_closing:
        facts.append("outcome recorded, still open in its tracker")
    return [
        [(f"{task_name(row.id)} ", "task bold"), (row.title, "bold")],
        [(row.state, STATE_ROLES[row.state]), *((f" · {fact}", "muted") for fact in facts if fact)],
    ]


def _styled(text: str) -> Line:
    """Style one line of Markdown: a heading is bold, and a list item hangs from its bullet."""
    if text.startswith("#") and text.lstrip("#").startswith(" "):
        return [(text.lstrip("# "), "bold")]
    bullet = next(filter(text.startswith, BULLETS), "")
    return [(Indent(bullet), "muted"), (text[len(bullet) :], "")]
