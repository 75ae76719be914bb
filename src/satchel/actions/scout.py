"""Have a model pick a task's code from a menu, and save its picks with the task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.actions.find import find
from satchel.actions.pack import keep_task
from satchel.graph.refs import lines_ref
from satchel.graph.scope import scope_of
from satchel.packet.gather.collector import clean
from satchel.packet.rank.picks import MOST_PICKS, NoPickError, path_meant, picks_for, task_digest
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggest import rank
from satchel.packet.scout.menu import Menu
from satchel.records.errors import Failed
from satchel.records.scouting import Pick, Purpose, Scouting, picks_key
from satchel.records.tasks import Task

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.packet.scout.answer import Line

MOST_ASKS = 5
SEARCH_HITS = 20


class Picked(Struct, frozen=True):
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
        """Save the picks of an answer. If it has none, raise Failed and keep the earlier ones."""
        from satchel.packet.scout.answer import read_answer

        lines = read_answer(answer)
        picks, dropped = self._picks(lines)
        asks = [line for line in lines if line.verb in ("more", "search")][:MOST_ASKS]
        if asks and may_ask and not picks:
            return Report((), dropped, self._menu.text("".join(self._replies(asks))))
        if not picks:
            said = f"Not taken: {', '.join(dropped[:5])}." if dropped else ""
            said = said or f'It begins: "{clean(answer[:1000], 120)}"'
            raise Failed(
                f"The answer picks no code, so the packet is as it was. {said}",
                remedy="Try again, or with a larger model. Each line reads `edit PATH:10-40 why`.",
            )
        saved = Scouting(tuple(picks), clean(name, 60), task_digest(self._task))
        with self._project.journal.transaction():
            self._project.journal.put(picks_key(self._task.id), saved)
            keep_task(self._project, self._task)
        return Report(
            tuple(Picked(_ref(each), each.purpose, each.reason) for each in picks), dropped
        )

    def _picks(self, lines: Sequence[Line]) -> tuple[list[Pick], tuple[str, ...]]:
        picks: dict[str, Pick] = {}
        dropped = []
        purposes: tuple[Purpose, ...] = ("edit", "read")
        for purpose in purposes:
            for line in (each for each in lines if each.verb == purpose):
                try:
                    if len(picks) >= MOST_PICKS:
                        raise NoPickError(f"past the first {MOST_PICKS} units")
                    for pick in picks_for(self._ranking, purpose, line):
                        picks.setdefault(_ref(pick), pick)
                except NoPickError as error:
                    dropped.append(clean(f"{line.ref} ({error})"))
        return list(picks.values()), tuple(dropped)

    def _replies(self, asks: Sequence[Line]) -> Iterator[str]:
        for line in asks:
            if line.verb == "search":
                hits = find(self._project, line.ref, limit=SEARCH_HITS)
                yield f"## search {clean(line.ref)}\n"
                yield from (f"{lines_ref(hit.path, hit.lines)} | {hit.preview}\n" for hit in hits)
                continue
            try:
                yield self._menu.outline(path_meant(self._ranking, line.ref.partition(":")[0]))
            except NoPickError as error:
                yield f"## {clean(line.ref)} ({error})\n"


def scout(project: Project, task: Task, model: Callable[[str], str], name: str = "") -> Report:
    """Have `model`, which takes a prompt and returns an answer, pick the task's code."""
    return Scout(project, task).ask(model, name)


def clear_picks(project: Project, task: Task) -> bool:
    """Forget a task's picks, and tell whether it had any."""
    had_picks = project.journal.get(picks_key(task.id), Scouting) is not None
    if had_picks:
        project.journal.put(picks_key(task.id), None)
    return had_picks


def _ref(pick: Pick) -> str:
    return clean(f"{pick.path}::{pick.symbol}" if pick.symbol else lines_ref(pick.path, pick.span))
