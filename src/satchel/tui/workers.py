"""Background threads, so that slow work never holds up a key.

A job's work runs on a worker's thread, and must not touch a widget. Its callbacks run on the
screen's thread, and may.
"""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from msgspec import Struct
from textual.message_pump import MessagePump

from satchel.records.errors import Failed, SatchelError

T = TypeVar("T")
AFTER_FIRST_FRAME = 0.05  # Seconds that a dialog's job waits, to let the dialog be drawn first.


def ignore(result: object) -> None:
    """The callback of a job whose result is of no use."""


class Job(Struct, frozen=True, eq=False):
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[SatchelError], object]
    start_at: float  # By the monotonic clock.


class Worker:
    """One thread that does named jobs in turn. A new job replaces an older one of the same name.

    The result of a replaced job is dropped, so an old answer never lands last. The thread is a
    daemon, unlike Textual's workers, so that quitting does not wait for an index to be built.
    """

    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._loop = asyncio.get_running_loop()
        self._pending: dict[str, Job] = {}  # Those whose result is still to be delivered.
        self._queue: dict[str, Job] = {}  # Those that have not started.
        self._condition = threading.Condition()
        self._working = False

    @property
    def idle(self) -> bool:
        """Tell whether every result has been handed over."""
        return not self._pending

    def is_pending(self, name: str) -> bool:
        """Tell whether a job's result is still to come."""
        return name in self._pending

    def run(
        self,
        name: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[SatchelError], object],
        *,
        delay: float = 0,
    ) -> None:
        """Queue `work`. Afterwards `done` gets its result, or `failed` gets its error.

        A job that may soon be replaced can wait `delay` seconds before it starts.
        """
        job = Job(work, done, failed, time.monotonic() + delay)
        with self._condition:
            self._queue.pop(name, None)
            self._pending[name] = self._queue[name] = job
            self._condition.notify_all()
            if not self._working:
                self._working = True
                threading.Thread(target=self._serve, daemon=True).start()

    def cancel(self, name: str) -> None:
        """Drop a job's result. One that has started still runs to its end."""
        with self._condition:
            self._pending.pop(name, None)
            self._queue.pop(name, None)

    def wait(self, seconds: float) -> None:
        """Block until no job is left to do, but for at most so many seconds."""
        with self._condition:
            self._condition.wait_for(lambda: not self._working, seconds)

    def call_on_screen(self, callback: Callable[..., object], *args: object) -> None:
        """Call back on the screen's thread, from any other."""
        with suppress(RuntimeError):  # The workbench has closed.
            self._loop.call_soon_threadsafe(self._owner.call_later, callback, *args)

    def _serve(self) -> None:
        while next_job := self._take_job():
            name, job = next_job
            try:
                callback, value = job.done, job.work()
            except SatchelError as error:
                callback, value = job.failed, error
            except Exception as error:  # One bad file must not take the whole screen down.
                if os.environ.get("SATCHEL_DEBUG"):
                    self.call_on_screen(_raise, error)
                fault = Failed(f"Unexpected {error!r}.", remedy="SATCHEL_DEBUG=1 shows where.")
                callback, value = job.failed, fault
            self.call_on_screen(self._deliver, name, job, callback, value)

    def _take_job(self) -> tuple[str, Job] | None:
        """Wait until the next job may start. With none left, mark the thread as ended."""
        with self._condition:
            while self._queue:
                name, job = next(iter(self._queue.items()))
                delay = job.start_at - time.monotonic()
                if delay <= 0:
                    return name, self._queue.pop(name)
                self._condition.wait(delay)
            self._working = False
            self._condition.notify_all()
            return None

    def _deliver(self, name: str, job: Job, callback: Callable[[Any], object], value: Any) -> None:
        """Call a job's callback, unless the job has been replaced or cancelled meanwhile."""
        if self._pending.get(name) is job:
            del self._pending[name]
            callback(value)


def _raise(error: Exception) -> None:
    raise error
