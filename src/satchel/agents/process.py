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
from tempfile import TemporaryFile
from threading import Event
from typing import IO

from msgspec import Struct

MOST_OUTPUT = 16 << 20  # Bytes.
TICK = 0.02  # Seconds between looks at the program.


class Stop(Enum):
    """Why a program was stopped."""

    CANCELLED = auto()
    LATE = auto()
    ENDLESS = auto()


class Finished(Struct, frozen=True):
    status: int
    output: str
    errors: str
    stop: Stop | None


def run_unattended(
    argv: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    stdin: str,
    deadline: float,
    cancel: Event,
) -> Finished:
    """Run until `deadline`, a `time.monotonic`. Its streams are files, so that none can block."""
    if cancel.is_set():
        return Finished(0, "", "", Stop.CANCELLED)
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            stop = _wait(process, deadline, cancel, (output, errors))
        finally:
            _kill_family(process)
        return Finished(process.returncode, _text(output), _text(errors), stop)


def _wait(
    process: "subprocess.Popen[bytes]", deadline: float, cancel: Event, files: Sequence[IO[bytes]]
) -> Stop | None:
    while process.poll() is None:
        if cancel.wait(TICK):
            return Stop.CANCELLED
        if time.monotonic() > deadline:
            return Stop.LATE
        if any(os.fstat(file.fileno()).st_size > MOST_OUTPUT for file in files):
            return Stop.ENDLESS
    return None


def _kill_family(process: "subprocess.Popen[bytes]") -> None:
    """Kill a program with its children: most hosts are a launcher around the real one."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MOST_OUTPUT).decode("utf-8-sig", "replace").replace("\r\n", "\n")
