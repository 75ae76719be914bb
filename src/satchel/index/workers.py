"""Run work in other processes: spread over all cores, or apart, where it can be killed.

The workers are plain subprocesses. `multiprocessing` would fork a process that has threads, or
else run the caller's main script again, and it needs the real standard streams.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from itertools import chain, islice
from threading import Timer
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
FEW = 4  # Fewer batches than this are done before a worker would have started.
MOST_WORKERS = 16
MOST_MEMORY = 512 << 20  # Bytes, for one worker. Parsing the largest file takes a third of that.
START = "import sys; sys.path[:] = sys.argv[1:]; from satchel.index.workers import serve; serve()"


class WorkerProcess:
    """One process, which answers jobs until it is closed. One that has died answers None."""

    def __init__(self) -> None:
        # -P keeps the current folder, which is someone's repository, off the import path.
        argv = [sys.executable, "-P", "-c", START, *map(str, sys.path)]
        pipe, self._process = subprocess.PIPE, None
        with suppress(OSError, TypeError):
            self._process = subprocess.Popen(
                argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )

    def ask(self, job: Callable[[A], B], argument: A) -> B | None:
        process = self._process
        if not process or not process.stdin or not process.stdout:
            return None
        try:
            pickle.dump((job, argument), process.stdin)
            process.stdin.flush()
            answer: B = pickle.load(process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            self.kill()
            return None
        return answer

    def kill(self) -> None:
        """End the process, and with it any wait for an answer."""
        if self._process:
            self._process.kill()

    def close(self) -> None:
        self.kill()
        if self._process:
            with suppress(OSError), self._process:  # Closes its pipes and waits.
                pass


def run_isolated(job: Callable[[A], B], argument: A, seconds: float) -> B | None:
    """Return `job(argument)`, or None if that takes too long or too much memory."""
    worker = WorkerProcess()
    timer = Timer(seconds, worker.kill)
    timer.start()
    try:
        return worker.ask(job, argument)
    finally:
        timer.cancel()
        worker.close()


def run_in_parallel(job: Callable[[A], B], batches: Iterator[A]) -> Generator[B, None, None]:
    """Yield `job(batch)` for each batch, in order. Only a few batches are held at once."""
    first = list(islice(batches, FEW))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(cores or 1, MOST_WORKERS)
    if len(first) < FEW or count == 1:
        yield from map(job, chain(first, batches))
        return

    from concurrent.futures import Future, ThreadPoolExecutor
    from queue import SimpleQueue

    idle: SimpleQueue[WorkerProcess] = SimpleQueue()
    waiting: deque[tuple[A, Future[B | None]]] = deque()

    def ask(batch: A) -> B | None:
        worker = idle.get()
        try:
            return worker.ask(job, batch)
        finally:
            idle.put(worker)

    def oldest() -> B:
        batch, answer = waiting.popleft()
        result = answer.result()
        return job(batch) if result is None else result  # A worker that died loses nothing.

    workers, threads = [WorkerProcess() for _ in range(count)], ThreadPoolExecutor(count)
    try:
        for worker in workers:
            idle.put(worker)
        for batch in chain(first, batches):
            waiting.append((batch, threads.submit(ask, batch)))
            if len(waiting) > 4 * count:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


def serve() -> None:
    """Answer jobs until the parent closes the pipe, or dies."""
    import gc

    gc.set_threshold(100_000)  # Parsing makes many objects and few cycles.
    with suppress(ImportError, OSError, ValueError):  # Not every system has these limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Or running out would leave a dump.
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    with suppress(EOFError):
        while True:
            job, argument = pickle.load(sys.stdin.buffer)
            pickle.dump(job(argument), sys.stdout.buffer)
            sys.stdout.buffer.flush()
