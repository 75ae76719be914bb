"""Run a program with no terminal, until it ends or is stopped, and leave nothing of it running."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec import Struct

MAX_OUTPUT = 16 << 20  # Bytes.
MAX_ATTEMPTS = 3  # Failed ones, after which a program that would retry for ever is stopped.
POLL_INTERVAL = 0.03  # Seconds between looks at the program.


class Stop(Enum):
    """Why a program was stopped."""

    CANCELLED = auto()
    TIMED_OUT = auto()
    TOO_MUCH_OUTPUT = auto()
    KEEPS_FAILING = auto()


class Finished(Struct, frozen=True):
    """How a run ended, and what the program printed."""

    status: int
    output: str  # Standard output.
    errors: str  # Standard error.
    stop: Stop | None  # None if the program ended by itself.


class WaitLimits(Struct, frozen=True):
    """How long to wait for a program."""

    deadline: float  # A `time.monotonic`.
    cancel: Event
    failure_mark: str = ""  # What it prints on each failed attempt, if it would try for ever.

    def reason_to_stop(self, outputs: Sequence[Path]) -> Stop | None:
        """Say why the program should be stopped now; None if it may go on."""
        if self.cancel.is_set():
            return Stop.CANCELLED
        if time.monotonic() > self.deadline:
            return Stop.TIMED_OUT
        if any(file.stat().st_size > MAX_OUTPUT for file in outputs):
            return Stop.TOO_MUCH_OUTPUT
        mark = self.failure_mark.encode()
        if mark and sum(file.read_bytes().count(mark) for file in outputs) >= MAX_ATTEMPTS:
            return Stop.KEEPS_FAILING
        return None


def run_unattended(
    argv: Sequence[str], folder: Path, env: Mapping[str, str], stdin: str, limits: WaitLimits
) -> Finished:
    """Run a program on some input, until it ends or reaches one of the limits.

    Its three streams are temporary files and not pipes, so none of them can fill up and block it.
    """
    if stop := limits.reason_to_stop(()):
        return Finished(0, "", "", stop)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        input_file, output, errors = (Path(scratch, name) for name in ("in", "out", "err"))
        input_file.write_bytes(stdin.encode(errors="replace"))
        with input_file.open("rb") as source, output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                argv,
                cwd=folder,
                env=env,
                stdin=source,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            while process.poll() is None:
                stop = limits.reason_to_stop((output, errors))
                if stop:
                    break
                time.sleep(POLL_INTERVAL)
        finally:
            _kill_with_children(process)
        return Finished(process.returncode, _read_output(output), _read_output(errors), stop)


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """Kill a program with its children: most hosts are a launcher around the real one."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()


def _read_output(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as content:
        return content.read(MAX_OUTPUT)
