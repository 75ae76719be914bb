"""Have a model pick a task's code from a menu, and save its picks with the task.

The model gets the task and outlines of the likeliest files, and answers with lines such as `edit
PATH:10-40 why`. It may first ask, once, for more outlines or a search. Calling the model is left to
the caller.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, get_args

from msgspec import Struct

from satchel.actions.find import find
from satchel.actions.pack import keep_task
from satchel.graph.refs import lines_ref
from satchel.graph.scope import scope_of
from satchel.packet.gather.collector import clean
from satchel.packet.rank.picks import NoPickError, path_meant, pick_ref, picks_for, task_digest
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggest import rank
from satchel.packet.scout.menu import ASKED, Menu
from satchel.records.code import Span
from satchel.records.errors import Failed
from satchel.records.scouting import Pick, Purpose, Scouting, picks_key
from satchel.records.tasks import Task
from satchel.records.text import listed

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.packet.scout.answer import Line

MOST_PICKS = 60  # Units.
MOST_ASKS = 5  # For more outlines or a search.
CUT = "[the rest is cut]\n"
SEARCH_HITS = 20


class Picked(Struct, frozen=True):
    """A saved pick, as it is shown."""

    ref: str
    purpose: Purpose
    reason: str  # The model's own words.


class Report(Struct, frozen=True):
    """What became of an answer."""

    picks: tuple[Picked, ...]
    dropped: tuple[str, ...]  # Each ref that was not taken, with the cause.
    next_menu: str = ""  # Set if the answer only asked for more. Nothing was saved then.


class Scout:
    """One scouting of a task: its menu, and the answers to it."""

    def __init__(self, project: Project, task: Task) -> None:
        self._project, self._task = project, task
        scope = scope_of(project, task)
        self._ranking = rank(Reader(project), task, scope)
        self._menu = Menu(self._ranking, task, scope)

    def menu(self) -> str:
        """Return the prompt for a model."""
        return self._menu.text()

    def ask(self, model: Callable[[str], str], name: str) -> Report:
        """Send the menu to a model, and a second one if it asks for more. Save its picks."""
        report = self.take(model(self.menu()), name)
        if report.next_menu:
            report = self.take(model(report.next_menu), name, may_ask=False)
        return report

    def take(self, answer: str, name: str = "", *, may_ask: bool = True) -> Report:
        """Read a model's answer, and save its picks under the model's `name`.

        If it only asks for more and `may_ask`, nothing is saved and the report holds the next menu.
        Any other answer without picks raises Failed, and the earlier picks stay.
        """
        from satchel.packet.scout.answer import read_answer

        lines = read_answer(answer)
        picks, dropped = self._picks(lines)
        asks = [line for line in lines if line.verb in ("more", "search")][:MOST_ASKS]
        if asks and may_ask and not picks:
            room = ASKED // len(asks)
            replies = "".join(_within(self._reply(ask), room) for ask in asks)
            return Report((), dropped, self._menu.text(replies))
        if not picks:
            raise _no_picks(answer, dropped)
        saved = Scouting(tuple(picks), clean(name, 60), task_digest(self._task))
        with self._project.journal.transaction():
            self._project.journal.put(picks_key(self._task.id), saved)
            keep_task(self._project, self._task)
        picked = (Picked(clean(pick_ref(pick)), pick.purpose, pick.reason) for pick in picks)
        return Report(tuple(picked), dropped)

    def _picks(self, lines: Sequence[Line]) -> tuple[list[Pick], tuple[str, ...]]:
        """Return the picks, edits first and each unit once; and the refs that were dropped."""
        picks: dict[tuple[str, Span], Pick] = {}
        dropped = []
        for purpose in get_args(Purpose):
            for line in lines:
                if line.verb != purpose:
                    continue
                try:
                    self._add_picks(picks, purpose, line)
                except NoPickError as error:
                    dropped.append(f"{clean(line.ref)} ({error})")
        return list(picks.values()), tuple(dict.fromkeys(dropped))

    def _add_picks(self, picks: dict[tuple[str, Span], Pick], purpose: Purpose, line: Line) -> None:
        """Add the units that one line of an answer names, or raise NoPickError."""
        if len(picks) >= MOST_PICKS:
            raise NoPickError(f"past the first {MOST_PICKS} units")
        for pick in picks_for(self._ranking, purpose, line.ref, line.reason):
            if pick.path == self._task.path:
                raise NoPickError("it is the task itself")
            picks.setdefault((pick.path, pick.span), pick)

    def _reply(self, ask: Line) -> str:
        """Answer a `more` or a `search`. The model is not told which closed files exist."""
        if ask.verb == "search":
            hits = find(self._project, ask.ref, limit=SEARCH_HITS)
            rows = "".join(f"{lines_ref(hit.path, hit.lines)} | {hit.preview}\n" for hit in hits)
            return f"## search {clean(ask.ref)}\n" + (rows or "Nothing matches.\n")
        try:
            return self._menu.outline(path_meant(self._ranking, ask.ref))
        except NoPickError:
            return f"## {clean(ask.ref)} (not available)\n"


def scout(project: Project, task: Task, model: Callable[[str], str], name: str = "") -> Report:
    """Have `model`, which takes a prompt and returns an answer, pick the task's code."""
    return Scout(project, task).ask(model, name)


def clear_picks(project: Project, task: Task) -> bool:
    """Forget a task's picks, and tell whether it had any."""
    had_picks = project.journal.get(picks_key(task.id), Scouting) is not None
    if had_picks:
        project.journal.put(picks_key(task.id), None)
    return had_picks


def _within(reply: str, room: int) -> str:
    """Cut a reply at a line's end, so that one long outline leaves room for the other replies."""
    if len(reply) <= room:
        return reply
    return reply[: reply.rfind("\n", 0, room - len(CUT)) + 1] + CUT


def _no_picks(answer: str, dropped: Sequence[str]) -> Failed:
    if dropped:
        detail = f"Not taken: {listed(dropped, 5)}."
    elif answer.strip():
        detail = f'It begins: "{clean(answer.strip(), 120)}"'
    else:
        detail = "It is empty."
    return Failed(
        f"The answer picks no code, so the packet is as it was. {detail}",
        remedy="Try again, or with a larger model. Each line reads `edit PATH:10-40 why`.",
    )
