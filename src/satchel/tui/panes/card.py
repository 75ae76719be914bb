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
        """Leave the keys with the list beside it."""

    def show(self, row: TaskRow | None, task: Task | None) -> None:
        if (row, task) == self._shown:
            return
        if not row or not self._shown[0] or row.id != self._shown[0].id:
            self.text.scroll_home(animate=False)
        self._shown = (row, task)
        body = [_styled(plain(line)) for line in lines_of(card_text(task))] if task else []
        self.text.show([*_heading(row), [], *body] if row else [])
        self.set_note([(task.path, "muted")] if task and task.path else ())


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
        [(row.state, STATE_ROLES[row.state]), *((f" · {each}", "muted") for each in facts if each)],
    ]


def _styled(text: str) -> Line:
    if text.startswith("#") and text.lstrip("#").startswith(" "):
        return [(text.lstrip("# "), "bold")]
    bullet = next(filter(text.startswith, BULLETS), "")
    return [(Indent(bullet), "muted"), (text[len(bullet) :], "")]
