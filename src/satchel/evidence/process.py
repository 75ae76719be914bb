"""Run a command, and copy its output to a receipt.

From the command line it behaves as if satchel were not there: it reads the terminal, gets the
signals that satchel gets, and keeps its exit status. With an `Observer`, as in the workbench, it
runs apart from the terminal and can be stopped from another thread.
"""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from satchel.records import limits
from satchel.records.evidence import Result

FORWARDED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
LINGER = 1.0  # Seconds to wait for the output of processes that the command left running.
TICK = 0.05  # Seconds between looks at a command that may be stopped.
GRACE = 2.0  # Seconds that a stopped command gets to end by itself.
READ_SIZE = 1 << 16  # Bytes.
CANNOT_EXECUTE = 126  # A shell's exit status for a program that it found but could not start.


class Observer(Struct, frozen=True):
    """Lets a caller that owns the terminal follow a command's output, and stop the command."""

    output: Callable[[bytes], object]  # Called on another thread, with each part as written.
    stop: threading.Event  # Set it to end the command.


class ProcessExit(Struct, frozen=True):
    """How a command ended. `exit` is its status as a shell would give it."""

    exit: int
    killed: bool = False
    lost: str = ""  # Why the receipt stops short of the end of the output.

    @property
    def result(self) -> Result:
        if self.killed:
            return "killed"
        return "failed" if self.exit else "passed"


class _OutputCopier(threading.Thread):
    """Copies a command's output to its receipt, and to the observer if there is one."""

    def __init__(self, source: IO[bytes], receipt: IO[bytes], observer: Observer | None) -> None:
        super().__init__(daemon=True)
        self._source, self._receipt, self._observer = source, receipt, observer
        self._abandoned = threading.Event()
        self.lost = ""  # Why the receipt stops short.

    def run(self) -> None:
        # Reading goes on after a failed write, or the command would block on a full pipe.
        while (data := self._source.read(READ_SIZE)) and not self._abandoned.is_set():
            if self._observer:
                self._observer.output(data)
            if not self.lost:
                self.lost = self._write(data)

    def finish(self) -> None:
        """Wait briefly for the rest. A process that the command left running may hold the pipe."""
        self.join(LINGER)
        self._abandoned.set()
        if not self.is_alive():
            self._source.close()

    def _write(self, data: bytes) -> str:
        """Write to the receipt, and return the cause if that fails."""
        try:
            if self._receipt.tell() + len(data) > limits.LOG_BYTES:
                return f"past the limit of {limits.LOG_BYTES:,} bytes"
            while data:
                data = data[self._receipt.write(data) :]
        except (OSError, ValueError) as error:
            return getattr(error, "strerror", None) or "closed"
        return ""


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def execute(
    argv: Sequence[str], folder: Path, receipt: Path, observer: Observer | None = None
) -> ProcessExit:
    """Run a command, with both its output streams going to a file that only this user can read."""
    children: list[subprocess.Popen[bytes]] = []
    with (
        open(receipt, "xb", buffering=0, opener=_open_private) as file,
        signals_passed_on(children) as received,
    ):
        try:
            # A pipe, since `> /dev/stdout` in the command would empty a file.
            child = subprocess.Popen(
                argv,
                cwd=folder,
                stdin=subprocess.DEVNULL if observer else None,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=observer is not None,
            )
        except OSError as error:
            file.write(os.fsencode(f"Cannot run {argv[0]}: {error.strerror}\n"))
            return ProcessExit(CANNOT_EXECUTE)
        children.append(child)
        if received:  # It came before there was a child to pass it to.
            child.send_signal(received[0])
        assert child.stdout
        copier = _OutputCopier(child.stdout, file, observer)
        copier.start()
        stopped = observer is not None and _wait_or_stop(child, observer.stop)
        code = child.wait()
        copier.finish()
    was_killed = code < 0 or stopped or bool(received)
    return ProcessExit(shell_status(code), was_killed, copier.lost)


def _wait_or_stop(child: "subprocess.Popen[bytes]", stop: threading.Event) -> bool:
    """Wait for a command to end or for `stop` to be set, and tell whether it was stopped.

    The command leads its own process group, so stopping it also ends what it started.
    """
    while child.poll() is None:
        if not stop.wait(TICK):
            continue
        if hasattr(os, "killpg"):
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(GRACE)
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        return True
    return False


def shell_status(code: int) -> int:
    """Turn a subprocess's return code into a shell's: 128 plus the signal, if one ended it."""
    return 128 - code if code < 0 else code


@contextmanager
def signals_passed_on(children: "list[subprocess.Popen[bytes]]") -> Iterator[list[int]]:
    """While the block runs, pass the signals that would end this process on to `children`.

    The caller adds each child to that list once it has started. The list that is yielded collects
    the signals that came. Off the main thread, where Python cannot set handlers, this does nothing.
    """
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        for child in children:
            _pass_on(child, number)

    numbers = [getattr(signal, name) for name in FORWARDED_SIGNALS if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # A signal that is ignored, as under nohup, stays ignored for the command too.
    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _pass_on(child: "subprocess.Popen[bytes]", number: int) -> None:
    if child.returncode is not None or (number == signal.SIGINT and _in_foreground()):
        return  # The terminal has sent Ctrl-C to the command itself.
    for pid in _with_descendants(child.pid):
        with suppress(OSError):
            os.kill(pid, number)


def _in_foreground() -> bool:
    """Tell whether this process is in the terminal's foreground group, which Ctrl-C reaches."""
    if not hasattr(os, "tcgetpgrp"):
        return True
    with suppress(OSError):
        return os.tcgetpgrp(2) == os.getpgrp()
    return False


def _with_descendants(pid: int) -> list[int]:
    """Return a process and its descendants, which a shell would leave running."""
    family = [pid]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="], timeout=5)
        pairs = [tuple(map(int, line.split())) for line in listing.splitlines()]
        for member in family:  # The list grows as it is walked.
            family += [child for child, parent in pairs if parent == member and child not in family]
    return family
