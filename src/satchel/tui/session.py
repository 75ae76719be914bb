"""What the workbench is working on: the project, one task, its request and its draft.

The session draws nothing. It tells a `View` what has changed, and the presenter is that view.
"""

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
from satchel.actions.overview import Overview, is_standalone, overview, task_again
from satchel.actions.project import Project
from satchel.records.errors import SatchelError
from satchel.records.packet import Packet, Request, is_refit
from satchel.records.tasks import Task
from satchel.tui.saving import UnsavedEdits
from satchel.tui.watcher import Watcher
from satchel.tui.words import describe_edit, short_list
from satchel.tui.workers import Worker, ignore

if TYPE_CHECKING:
    from satchel.actions.pack import Draft

CURSOR_REST = 0.12  # Seconds; longer than a held key takes to repeat.
PROGRESS_INTERVAL = 0.1  # Seconds.
CLOSE_TIMEOUT = 10  # Seconds that quitting waits for each worker.


class View(Protocol):
    """What a session and its dialogs need of the screen."""

    def show_project(self) -> None: ...
    def show_packet(self, subject: str | None = None) -> None: ...
    def show_neighbours(self, draft: Draft) -> None: ...
    def show_activity(self, words: str) -> None: ...
    def show_error(self, error: SatchelError) -> None: ...
    def say(self, text: str, role: str = "") -> None: ...
    def open_editor(self, where: str) -> None: ...


class Session:
    """The state of the workbench. It lives on the screen's thread, and workers read the files.

    A task's draft arrives in two steps. The first has only the declared items, and comes quickly.
    The complete one adds the inferred items, and may have to wait for the index.
    """

    def __init__(self, view: View, owner: MessagePump, project: Project, task: Task | None) -> None:
        self.view = view
        self.project = project
        self.task = task
        # The listed tasks that no tracker holds, such as pasted ones.
        self.standalone = [task] if task and is_standalone(project, task) else []
        self.overview = overview(project, self.standalone)
        self.draft: Draft | None = None  # The last good one, which may be of the task before.
        self.error: SatchelError | None = None  # Why there is no newer draft.
        self.moves: Sequence[Move] = ()  # What the last edit did.
        self.listeners: list[Callable[[], None]] = []  # Dialogs that show a part of the packet.

        self.quick = Worker(owner)  # For jobs that never wait for the index.
        self.slow = Worker(owner)  # For those that may.
        self.background = Worker(owner)  # For those that no key asked for.
        # Other programs can take minutes, so each kind has a worker of its own.
        self.checks = Worker(owner)
        self.scouts = Worker(owner)
        self.trackers = Worker(owner)
        # For each worker whose program is running, the call that ends that program.
        self.stoppers: dict[Worker, Callable[[], None]] = {}
        self.watcher = Watcher(lambda: self.quick.call_on_screen(self.reload))

        self._histories: dict[str, History] = defaultdict(History)
        self._unsaved = UnsavedEdits()
        self._cannot_save = False
        self._edit_count = 0  # To tell that an edit was made while a draft was on its way.
        self._change_is_expected = False
        # What to say when a redraft arrives, and the packet to compare it with.
        self._pending_news: tuple[str, Packet] | None = None
        self._progress_shown_at = 0.0
        project.progress = self._report_progress

    @property
    def current(self) -> Draft | None:
        """The draft, if it is of the chosen task."""
        if self.draft and self.is_chosen(self.draft.task):
            return self.draft
        return None

    def is_chosen(self, task: Task) -> bool:
        return self.task is not None and self.task.id == task.id

    def require_task(self) -> Task:
        """Return the task, or refuse a command that needs one."""
        if not self.task:
            raise SatchelError("There is no task yet.", remedy="Press n to type or paste one.")
        return self.task

    def require_draft(self) -> Draft:
        """Return the current draft, or refuse a command that needs one."""
        task = self.require_task()
        if not self.current:
            remedy = "Preview says why." if self.error else "Try again in a moment."
            raise SatchelError(f"{task.id} has no packet yet.", remedy=remedy)
        return self.current

    def task_named(self, task_id: str) -> Task | None:
        standalone = (task for task in self.standalone if task.id == task_id)
        return self.project.board.get(task_id) or next(standalone, None)

    # The project and the task

    def open(self, task: Task, *, browsing: bool = False) -> None:
        """Make a task the current one, and start on its draft.

        `browsing` means that the cursor may only be passing over it, so the slow second step waits
        for a moment first.
        """
        self.task, self.error = task, None
        if task.id not in self.overview.rows:
            self.list_standalone([task, *self.standalone])

        def show_first(first: Draft) -> None:
            self.show_draft(first)
            self._complete_draft(task, delay=CURSOR_REST if browsing else 0)

        self.slow.cancel("draft")
        self.view.show_activity("reading")
        work = partial(self.make_draft, self.project, task, infer=False)
        self.quick.run("draft", work, show_first, self._show_failure)

    def list_standalone(self, tasks: Sequence[Task]) -> None:
        """Replace the listed tasks that no tracker holds."""
        self.standalone = list({task.id: task for task in tasks}.values())
        self.overview = overview(self.project, self.standalone)
        self.view.show_project()

    def reload(self, *, expected: bool = False) -> None:
        """Read the project again. Say what changed in the packet, unless that was `expected`."""
        old, standalone = self.project, list(self.standalone)
        self._change_is_expected |= expected

        def read() -> tuple[Project, Overview]:
            gc.collect()  # Only that closes the index files of earlier reads.
            project = old.again()
            still_standalone = [task for task in standalone if is_standalone(project, task)]
            return project, overview(project, still_standalone)

        def show(result: tuple[Project, Overview]) -> None:
            if standalone != self.standalone:  # A task was pasted meanwhile, and would be lost.
                self.reload()
                return
            self.project, self.overview = result
            if self.task:
                self._complete_draft(self.task)
            self.view.show_project()

        self.quick.run("reload", read, show, self._show_failure)

    def watch(self) -> None:
        """Have a change to the project's files cause a reload."""
        work = partial(self.watcher.follow, self.project)
        self.background.run("watch", work, ignore, self.view.show_error)

    def link(
        self, task: Task, ref: str, done: Callable[[], None], failed: Callable[[SatchelError], None]
    ) -> None:
        """Write a link, and then read the project again."""
        from satchel.actions.link import link

        def linked(_: object) -> None:
            done()
            self.reload(expected=True)

        self.quick.run(f"link {ref}", partial(link, self.project, task, ref), linked, failed)

    def close(self) -> None:
        """End the programs that the workbench has started, and wait for what must be saved."""
        for worker, stop in self.stoppers.items():
            stop()
            worker.wait(CLOSE_TIMEOUT)
        self.quick.wait(CLOSE_TIMEOUT)  # Edits may still be on their way to the journal.
        self.watcher.close()

    # Drafts

    def make_draft(
        self, project: Project, task: Task, request: Request | None = None, *, infer: bool = True
    ) -> Draft:
        """Build a task's draft for `request`, or else for its latest edits or saved choices.

        Call this in a worker. The engine is imported here, so that the first frame does not wait
        for it.
        """
        from satchel.actions.pack import draft, saved_request

        request = request or self._unsaved.latest(task) or saved_request(project, task)
        return draft(project, task_again(project, task), request, infer=infer)

    def show_draft(self, new: Draft) -> None:
        """Show a draft that was made from the files, and not by an edit."""
        if not self.draft or self.draft.packet.text != new.packet.text:
            self.moves = ()
        self.draft, self.task, self.error = new, new.task, None
        self._show_packet()

    def redraft(self, words: str) -> None:
        """Gather the packet again, and then say `words` with the items that came and went."""
        if draft := self.current:
            self._pending_news = (words, draft.packet)
            self._complete_draft(draft.task)

    def _complete_draft(self, task: Task, delay: float = 0) -> None:
        work = partial(self.make_draft, self.project, task)
        done = partial(self._show_complete_draft, self._edit_count)
        self.slow.run("draft", work, done, self._show_failure, delay=delay)

    def _show_complete_draft(self, edit_count: int, new: Draft) -> None:
        """Show the second step's draft, with any edits that were made while it was being built.

        `edit_count` is how many edits there had been when its job was queued.
        """
        shown = self.current
        if shown and self._edit_count != edit_count:
            new = new.with_request(shown.request)
        self.quick.cancel("draft")
        self.view.show_activity("")
        self.show_draft(new)
        self.view.show_neighbours(new)
        self._say_what_changed(shown, new)

    def _say_what_changed(self, shown: Draft | None, new: Draft) -> None:
        """Report the result of a redraft, or else the items that changed on disk unexpectedly."""
        news, self._pending_news = self._pending_news, None
        was_expected, self._change_is_expected = self._change_is_expected, False
        if news:
            words, before = news
            if before.task.id == new.task.id:
                self.moves = moves(before, new.packet)
                self._show_packet()
                # With a role, the line grows to hold all of it. Without, budget advice replaces it.
                role = "" if new.packet.needs else "text"
                self._announce(describe_edit(words, self.moves), role)
                return
        if shown and shown.infer and not was_expected:
            refs = rewritten(shown.packet, new.packet)
            if refs:
                self.view.say(f"Updated: {short_list(refs)}")

    def _show_packet(self, subject: str | None = None) -> None:
        self.view.show_packet(subject)
        for listener in self.listeners:
            listener()

    def _show_failure(self, error: SatchelError) -> None:
        self.error = error
        self.view.show_activity("")
        self.view.show_packet()

    def _report_progress(self, done: int, total: int) -> None:
        """The indexer calls this, on a worker's thread."""
        if done == total or time.monotonic() - self._progress_shown_at > PROGRESS_INTERVAL:
            self._progress_shown_at = time.monotonic()
            words = f"indexing {done:,}/{total:,}" if done < total else ""
            self.slow.call_on_screen(self.view.show_activity, words)

    # Edits

    def change(self, request: Request, words: str = "", subject: str | None = None) -> None:
        """Edit the draft by giving it another request."""
        self.edit(_with_request(self.require_draft(), request), words, subject)

    def edit(self, after: Draft, words: str = "", subject: str | None = None) -> None:
        """Replace the draft with an edited one, in a step that can be undone, and save it.

        `words` start the message on the status line. `subject` is the ref that the edit is about,
        which gets the cursor.
        """
        before = self.require_draft()
        if after.request != before.request:
            self._histories[after.task.id].record(before.request, after.request)
        self._apply(before, after, words, subject)

    def undo(self) -> None:
        draft = self.current
        if draft and (request := self._histories[draft.task.id].undo(draft.request)):
            self._apply(draft, _with_request(draft, request), "Undone")
        else:
            self.view.say("Nothing to undo.")

    def redo(self) -> None:
        draft = self.current
        if draft and (request := self._histories[draft.task.id].redo(draft.request)):
            self._apply(draft, _with_request(draft, request), "Redone")
        else:
            self.view.say("Nothing to redo.")

    def _apply(self, before: Draft, after: Draft, words: str, subject: str | None = None) -> None:
        """Show and save an edit. If it needs more than a refit, gather the packet again."""
        self.draft, self.moves = after, moves(before.packet, after.packet)
        self._edit_count += 1
        self._show_packet(subject)
        self._unsaved.add(after.task, before.request, after.request)
        self._save(after.project, after.task)
        if is_refit(before.request, after.request):
            self._announce(describe_edit(words, self.moves, subject))
        else:
            self._announce(f"{words}…")
            self.redraft(words)

    def _announce(self, news: str, role: str = "") -> None:
        self.view.say(f"Not saved · {news}" if self._cannot_save else news, role)

    def _save(self, project: Project, task: Task) -> None:
        def write() -> None:
            with self.watcher.own_write():
                if self._unsaved.save(project, task):  # Another workbench has edited it too.
                    self.quick.call_on_screen(self.reload)

        def saved(_: None) -> None:
            self._cannot_save = False

        def failed(error: SatchelError) -> None:
            if not self._cannot_save:  # The long form once; after that each edit says it briefly.
                warning = f"Not saved, so this lasts until you quit. {error.problem}"
                self.view.say(warning, "warning")
            self._cannot_save = True

        self.quick.run(f"save {task.id}", write, saved, failed)


def _with_request(draft: Draft, request: Request) -> Draft:
    """Refit a draft at once, where that is enough for the new request.

    Otherwise the old packet stays on screen, marked as incomplete, until a worker has the new one.
    """
    if is_refit(draft.request, request):
        return draft.with_request(request)
    return replace(draft, request=request, infer=False)
