"""What the workbench is working on: the project, one task, its request and its draft."""

from __future__ import annotations

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace
from textual.message_pump import MessagePump

from satchel.actions.edit import History, Move, moves, rewritten
from satchel.actions.overview import Overview, is_loose, overview, task_again
from satchel.actions.project import Project
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet, Request, is_refit
from satchel.records.tasks import Task
from satchel.tui.saving import Unsaved
from satchel.tui.watcher import Watcher
from satchel.tui.words import edited, short_list
from satchel.tui.workers import Worker

if TYPE_CHECKING:
    from satchel.actions.pack import Draft

LINGER = 0.12  # Seconds; longer than a held key takes to repeat.


def _for_request(draft: Draft, request: Request) -> Draft:
    """Refit a draft. If it must be gathered again, keep its packet, as an unfinished one."""
    if is_refit(draft.request, request):
        return draft.with_request(request)
    return replace(draft, request=request, infer=False)


class View(Protocol):
    """What a session needs of the screen."""

    def show_project(self) -> None: ...
    def show_packet(self, at: str | None = None) -> None: ...
    def show_finished(self, draft: Draft) -> None: ...
    def show_activity(self, words: str) -> None: ...
    def say(self, text: str, role: str = "") -> None: ...
    def fail(self, error: SatchelError) -> None: ...


class Session:
    """Lives on the screen's thread, and leaves all that reads files to its workers.

    `quick` never waits for the index, `slow` may, and `side` finds what nobody asked for. Other
    programs can take minutes, so checks, scouts and trackers have a worker each.
    """

    def __init__(self, view: View, owner: MessagePump, project: Project, task: Task | None) -> None:
        self.view, self.project, self.task = view, project, task
        self.loose = [task] if task and is_loose(project, task) else []
        self.overview = overview(project, self.loose)
        self.draft: Draft | None = None  # The last good one, which may be of the task before.
        self.trouble: SatchelError | None = None
        self.moves: Sequence[Move] = ()  # What the last edit did.
        self.quick, self.slow, self.side = Worker(owner), Worker(owner), Worker(owner)
        self.checks, self.scouts, self.trackers = Worker(owner), Worker(owner), Worker(owner)
        self.stops: dict[Worker, Callable[[], None]] = {}  # What ends each one's running program.
        self.listeners: list[Callable[[], None]] = []  # Dialogs that show a part of the packet.
        self.watcher = Watcher(lambda: self.quick.tell(self.reload))
        self._histories: dict[str, History] = defaultdict(History)
        self._unsaved = Unsaved()
        self._cannot_save = False
        self._edits = 0  # How many there have been, to tell that one overtook a worker.
        self._explained = False  # The user knows why the packet is about to change.
        self._news: tuple[str, Packet] | None = None  # What changed, and the packet before that.
        self._told = 0.0
        project.progress = self._progress

    @property
    def current(self) -> Draft | None:
        """The draft, if it is of the chosen task."""
        mine = self.draft and self.task and self.draft.task.id == self.task.id
        return self.draft if mine else None

    def chosen(self) -> Task:
        """Return the task, or refuse a command that needs one."""
        if not self.task:
            raise SatchelError("There is no task yet.", remedy="Press n to type or paste one.")
        return self.task

    def editable(self) -> Draft:
        """Return the current draft, or refuse a command that needs one."""
        task = self.chosen()
        if not self.current:
            remedy = "Preview says why." if self.trouble else "Try again in a moment."
            raise SatchelError(f"{task.id} has no packet yet.", remedy=remedy)
        return self.current

    def task_named(self, task_id: str) -> Task | None:
        loose = (task for task in self.loose if task.id == task_id)
        return self.project.board.get(task_id) or next(loose, None)

    def open(self, task: Task, *, passing: bool = False) -> None:
        """Turn to a task. Its declared items show first, and the inferred ones when found.

        Where the cursor may be just `passing`, inference waits a moment to see if it stays.
        """
        project, self.task, self.trouble = self.project, task, None
        if task.id not in self.overview.rows:
            self.list_loose([task, *self.loose])

        def arrived(first: Draft) -> None:
            self.adopt(first)
            self._finish(task, LINGER if passing else 0)

        self.slow.cancel("draft")
        self.view.show_activity("reading")
        self.quick.run(
            "draft", lambda: self.drafted(project, task, infer=False), arrived, self._broken
        )

    def list_loose(self, tasks: Sequence[Task]) -> None:
        """Replace the listed tasks that no tracker holds."""
        self.loose = list({task.id: task for task in tasks}.values())
        self.overview = overview(self.project, self.loose)
        self.view.show_project()

    def reload(self, *, explained: bool = False) -> None:
        """Look at the project again. Say what changed in the packet, unless that is `explained`."""
        old, loose = self.project, tuple(self.loose)
        self._explained |= explained

        def look() -> tuple[Project, Overview]:
            gc.collect()  # Only that closes the index files of earlier looks.
            project = old.again()
            return project, overview(project, [t for t in loose if is_loose(project, t)])

        def arrived(found: tuple[Project, Overview]) -> None:
            if loose != tuple(self.loose):
                self.reload()
                return
            self.project, self.overview = found
            if self.task:
                self._finish(self.task)
            self.view.show_project()

        self.quick.run("reload", look, arrived, self._broken)

    def watch(self) -> None:
        """Have a change to the project's files cause a reload."""
        follow = partial(self.watcher.follow, self.project)
        self.side.run("watch", follow, lambda _: None, self.view.fail)

    def declare(
        self, task: Task, ref: str, done: Callable[[], None], failed: Callable[[SatchelError], None]
    ) -> None:
        """Write a link, and then look at the project again."""
        from satchel.actions.link import link

        def linked(_: object) -> None:
            done()
            self.reload(explained=True)

        self.quick.run(f"link {ref}", partial(link, self.project, task, ref), linked, failed)

    def drafted(
        self, project: Project, task: Task, request: Request | None = None, *, infer: bool = True
    ) -> Draft:
        """Make a draft, in a worker. The engine is imported here, after the first frame."""
        from satchel.actions.pack import draft, saved_request

        request = request or self._unsaved.latest(task) or saved_request(project, task)
        return draft(project, task_again(project, task), request, infer=infer)

    def change(self, request: Request, words: str = "", at: str | None = None) -> None:
        """Make the draft for another request."""
        self.edit(_for_request(self.editable(), request), words, at)

    def redraft(self, words: str) -> None:
        """Gather the packet again, and then say `words` with what came and went."""
        if draft := self.current:
            self._news = (words, draft.packet)
            self._finish(draft.task)

    def edit(self, after: Draft, words: str = "", at: str | None = None) -> None:
        """Make an edit that can be undone, and save it. `at` is the ref that it is about."""
        before = self.editable()
        if after.request != before.request:
            self._histories[after.task.id].record(before.request, after.request)
        self._edited(before, after, words, at)

    def travel(self, *, back: bool) -> None:
        """Undo or redo."""
        now = self.current
        if now and (request := self._histories[now.task.id].travel(now.request, back=back)):
            self._edited(now, _for_request(now, request), "Undone" if back else "Redone", None)
        else:
            self.view.say(f"Nothing to {'undo' if back else 'redo'}.")

    def adopt(self, new: Draft) -> None:
        """Show a draft that was made from the files, and not by an edit."""
        if not self.draft or self.draft.packet.text != new.packet.text:
            self.moves = ()
        self.draft, self.task, self.trouble = new, new.task, None
        self._show()

    def close(self) -> None:
        """End the programs that the workbench has started, and wait for what must be saved."""
        for worker, stop in self.stops.items():
            stop()
            worker.finish(10)
        self.quick.finish(10)  # Hand choices may still be on their way to the journal.
        self.watcher.close()

    def _show(self, at: str | None = None) -> None:
        self.view.show_packet(at)
        for listener in self.listeners:
            listener()

    def _edited(self, before: Draft, after: Draft, words: str, at: str | None) -> None:
        self.draft, self.moves = after, moves(before.packet, after.packet)
        self._edits += 1
        self._show(at)
        self._unsaved.add(after.task, before.request, after.request)
        self._save(after.project, after.task)
        if is_refit(before.request, after.request):
            self._announce(edited(words, self.moves, at))
        else:
            self._announce(f"{words}…")
            self.redraft(words)

    def _announce(self, news: str) -> None:
        self.view.say(f"Not saved · {news}" if self._cannot_save else news)

    def _save(self, project: Project, task: Task) -> None:
        def work() -> None:
            with self.watcher.own_write():
                if self._unsaved.save(project, task):
                    self.quick.tell(self.reload)

        def saved(_: None) -> None:
            self._cannot_save = False

        def failed(error: SatchelError) -> None:
            if not self._cannot_save:  # The long form once; after that each edit says it briefly.
                self.view.say(
                    f"Not saved, so this lasts until you quit. {error.problem}", "warning"
                )
            self._cannot_save = True

        self.quick.run(f"save {task.id}", work, saved, failed)

    def _finish(self, task: Task, after: float = 0) -> None:
        project, edits = self.project, self._edits

        def arrived(new: Draft) -> None:
            shown = self.current
            if shown and self._edits != edits:
                new = new.with_request(shown.request)
            self.quick.cancel("draft")
            self.view.show_activity("")
            self.adopt(new)
            self.view.show_finished(new)
            refs = rewritten(shown.packet, new.packet) if shown and shown.infer else []
            news, self._news = self._news, None
            if news and news[1].task.id == new.task.id:
                self.moves = moves(news[1], new.packet)
                self._show()
                self._announce(edited(news[0], self.moves, None))
            elif refs and not self._explained:
                self.view.say(f"Updated: {short_list(refs)}")
            self._explained = False

        self.slow.run(
            "draft", lambda: self.drafted(project, task), arrived, self._broken, after=after
        )

    def _broken(self, error: SatchelError) -> None:
        self.trouble = error
        self.view.show_activity("")
        self.view.show_packet()

    def _progress(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._told > 0.1:
            self._told = time.monotonic()
            words = f"indexing {done:,}/{total:,}" if done < total else ""
            self.slow.tell(self.view.show_activity, words)
