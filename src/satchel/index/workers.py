"""Run work in other processes, either to use all cores or so that it can be killed.

The workers are plain subprocesses that exchange pickles with their parent. `multiprocessing` would
fork a process that has threads, or else run the caller's main script again, and it needs the real
standard streams.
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
QUEUED_PER_WORKER = 4  # Batches. A longer queue would only hold more text in memory.
MOST_MEMORY = 512 << 20  # Bytes, for one worker. Parsing the largest file takes a third of that.
START = "import sys; sys.path[:] = sys.argv[1:]; from satchel.index.workers import serve; serve()"


class WorkerProcess:
    """A subprocess that runs one job at a time until it is closed."""

    def __init__(self) -> None:
        # -P keeps the current folder, which is someone's repository, off the import path.
        argv = [sys.executable, "-P", "-c", START, *map(str, sys.path)]
        self._process = None
        with suppress(OSError, TypeError):
            self._process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )

    def ask(self, job: Callable[[A], B], argument: A) -> B | None:
        """Have the process compute `job(argument)`. Return None if it died or never started."""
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
    """Yield `job(batch)` for each batch, in order, using all cores if there is enough work.

    Only a few batches are held at once. If a worker dies, its batches are done in this process.
    """
    first = list(islice(batches, FEW))
    count = min(_usable_cores(), MOST_WORKERS)
    if len(first) < FEW or count == 1:
        yield from map(job, chain(first, batches))
    else:
        yield from _run_on_workers(job, chain(first, batches), count)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _run_on_workers(job: Callable[[A], B], batches: Iterator[A], count: int) -> Iterator[B]:
    """Yield `job(batch)` in order from `count` new processes, with a thread to wait on each."""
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

    def oldest_result() -> B:
        batch, answer = waiting.popleft()
        result = answer.result()
        return job(batch) if result is None else result  # None means that the worker died.

    workers, threads = [WorkerProcess() for _ in range(count)], ThreadPoolExecutor(count)
    try:
        for worker in workers:
            idle.put(worker)
        for batch in batches:
            waiting.append((batch, threads.submit(ask, batch)))
            if len(waiting) > QUEUED_PER_WORKER * count:
                yield oldest_result()
        while waiting:
            yield oldest_result()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


def serve() -> None:
    """Be a worker: answer jobs from standard input until the parent closes the pipe, or dies."""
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
