"""Work that is done off the keys' path, and whose results come back on it."""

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


class Job(Struct, frozen=True, eq=False):
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[SatchelError], object]
    due: float


class Worker:
    """One thread that does named jobs in turn. A newer job replaces its namesake.

    The result of a replaced job is dropped, so an old answer never lands last. The thread is a
    daemon, unlike Textual's workers, so that quitting does not wait for an index to be built.
    """

    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._loop = asyncio.get_running_loop()
        self._wanted: dict[str, Job] = {}
        self._waiting: dict[str, Job] = {}
        self._turn = threading.Condition()
        self._working = False

    @property
    def idle(self) -> bool:
        """Tell whether every result has been handed over."""
        return not self._wanted

    def is_due(self, name: str) -> bool:
        """Tell whether a job's result is still to come."""
        return name in self._wanted

    def run(
        self,
        name: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[SatchelError], object],
        *,
        after: float = 0,
    ) -> None:
        """Queue a job. One that may soon be replaced can wait `after` seconds before it starts."""
        job = Job(work, done, failed, time.monotonic() + after)
        with self._turn:
            self._waiting.pop(name, None)
            self._wanted[name] = self._waiting[name] = job
            self._turn.notify_all()
            if not self._working:
                self._working = True
                threading.Thread(target=self._serve, daemon=True).start()

    def cancel(self, name: str) -> None:
        """Drop a job's result. One that has started still runs to its end."""
        with self._turn:
            self._wanted.pop(name, None)
            self._waiting.pop(name, None)

    def finish(self, seconds: float) -> None:
        """Block until no job is left to do."""
        with self._turn:
            self._turn.wait_for(lambda: not self._working, seconds)

    def tell(self, callback: Callable[..., object], *args: object) -> None:
        """Call back on the screen's thread, from any other."""
        with suppress(RuntimeError):  # The workbench has closed.
            self._loop.call_soon_threadsafe(self._owner.call_later, callback, *args)

    def _serve(self) -> None:
        while True:
            with self._turn:
                if not self._waiting:
                    self._working = False
                    self._turn.notify_all()
                    return
                name, job = next(iter(self._waiting.items()))
                if (early := job.due - time.monotonic()) > 0:
                    self._turn.wait(early)
                    continue
                del self._waiting[name]
            try:
                self.tell(self._deliver, name, job, job.done, job.work())
            except SatchelError as error:
                self.tell(self._deliver, name, job, job.failed, error)
            except Exception as error:  # One bad file must not take the whole screen down.
                if os.environ.get("SATCHEL_DEBUG"):
                    self.tell(_raise, error)
                fault = Failed(f"Unexpected {error!r}.", remedy="SATCHEL_DEBUG=1 shows where.")
                self.tell(self._deliver, name, job, job.failed, fault)

    def _deliver(self, name: str, job: Job, callback: Callable[[Any], object], value: Any) -> None:
        if self._wanted.get(name) is job:
            del self._wanted[name]
            callback(value)


def _raise(error: Exception) -> None:
    raise error
