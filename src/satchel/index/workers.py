"""Spread work over all cores.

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
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
FEW = 4  # Fewer batches than this are done before a worker would have started.
MOST_WORKERS = 16
START = "import sys; sys.path[:] = sys.argv[1:]; from satchel.index.workers import serve; serve()"


def spread(job: Callable[[A], B], batches: Iterator[A]) -> Generator[B, None, None]:
    """Yield `job(batch)` for each batch, in order. Only a few batches are held at once."""
    first = list(islice(batches, FEW))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(cores or 1, MOST_WORKERS)
    if len(first) < FEW or count == 1:
        yield from map(job, chain(first, batches))
        return

    from concurrent.futures import Future, ThreadPoolExecutor
    from queue import SimpleQueue

    workers = [_start() for _ in range(count)]
    idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def ask(batch: A) -> B | None:
        worker = idle.get()
        try:
            if worker and worker.stdin and worker.stdout:
                pickle.dump((job, batch), worker.stdin)
                worker.stdin.flush()
                result: B = pickle.load(worker.stdout)
                return result
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            worker = None
        finally:
            idle.put(worker)
        return None

    def oldest() -> B:
        batch, answer = waiting.popleft()
        result = answer.result()
        return job(batch) if result is None else result  # A worker that died loses nothing.

    threads = ThreadPoolExecutor(count)
    waiting: deque[tuple[A, Future[B | None]]] = deque()
    try:
        for batch in chain(first, batches):
            waiting.append((batch, threads.submit(ask, batch)))
            if len(waiting) > 4 * count:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for worker in filter(None, workers):
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in filter(None, workers):
            with suppress(OSError), worker:  # Closes its pipes and waits.
                pass


def _start() -> subprocess.Popen[bytes] | None:
    # -P keeps the current folder, which is someone's repository, off the import path.
    argv = [sys.executable, "-P", "-c", START, *map(str, sys.path)]
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    except (OSError, TypeError):
        return None


def serve() -> None:
    """Answer jobs until the parent closes the pipe, or dies."""
    import gc

    gc.set_threshold(100_000)  # Parsing makes many objects and few cycles.
    with suppress(EOFError):
        while True:
            job, batch = pickle.load(sys.stdin.buffer)
            pickle.dump(job(batch), sys.stdout.buffer)
            sys.stdout.buffer.flush()
