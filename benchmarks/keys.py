"""Time the workbench from a key press to the frame that shows it, through a real terminal.

    python benchmarks/keys.py [--tasks 10000] [--items 2000] [--presses 40]

It makes a project in which one task has `--items` files in scope. It runs on Linux and macOS.
"""

import argparse
import fcntl
import os
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from satchel.actions.edit import item_of, toggled
from satchel.actions.pack import draft, find_task
from satchel.actions.project import open_project
from satchel.records.packet import Request

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")
FOLDER = 50  # Files in each.


def make_project(root: Path, tasks: int, items: int) -> None:
    (cards := root / ".satchel" / "tasks").mkdir(parents=True)
    paths = [f"src/part{number // FOLDER}/unit{number}.py" for number in range(items)]
    for number, path in enumerate(paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        steps = (f"def step{number}_{n}(value):\n    return value + {n}\n" for n in range(8))
        (root / path).write_text("\n\n".join(steps))
    for number in range(1, tasks + 1):
        files = ", ".join(paths) if number == 1 else paths[number % items]
        needs = f"T-{number - 1}" if number % 4 == 0 else ""
        front = f"id: T-{number}\ntitle: Job {number}\nfiles: [{files}]\ndepends_on: [{needs}]"
        (cards / f"T-{number}.md").write_text(f"---\n{front}\n---\nMake each step quicker.\n")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


class Terminal:
    def __init__(self, master: int) -> None:
        self.master = master

    def until(self, text: str, keys: str = "") -> float:
        """Press keys, and return the milliseconds until `text` is drawn."""
        seen, start = b"", time.perf_counter()
        os.write(self.master, keys.encode())
        while text.encode() not in ESCAPES.sub(b"", seen):
            if not select.select([self.master], [], [], 120)[0]:
                sys.exit(f"{text!r} was never drawn")
            seen += os.read(self.master, 1 << 16)
        return (time.perf_counter() - start) * 1000

    def rest(self, seconds: float) -> None:
        """Wait until nothing has been drawn for so long."""
        while select.select([self.master], [], [], seconds)[0]:
            os.read(self.master, 1 << 16)


@contextmanager
def workbench(root: Path, *args: str) -> Iterator[Terminal]:
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 36, 120, 0, 0))
    argv = [str(Path(sys.executable).with_name("satchel")), *args]
    env = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    child = subprocess.Popen(argv, cwd=root, env=env, preexec_fn=partial(os.login_tty, slave))
    os.close(slave)
    try:
        yield Terminal(master)
    finally:
        child.kill()
        child.wait()
        os.close(master)


def report(name: str, times: list[float]) -> None:
    worst = sorted(times)[round(0.95 * (len(times) - 1))]
    print(f"{name:<44} median {statistics.median(times):6.1f} ms   95th {worst:6.1f} ms")


def time_refits(root: Path, presses: int) -> None:
    project = open_project(root)
    now = draft(project, find_task(project, "T-1"), Request())
    ref = next(item.ref for item in now.packet.items if item.section == "source" and item.text)
    times = []
    for _ in range(presses):
        start = time.process_time()
        item = item_of(now.packet, ref)
        assert item
        now = toggled(now, item)
        times.append((time.process_time() - start) * 1000)
    report(f"refit, {len(now.packet.items):,} candidates (CPU)", times)


def time_keys(root: Path, tasks: int, presses: int) -> None:
    def series(name: str, steps: list[tuple[str, str]], pause: float) -> None:
        times = []
        for keys, text in steps:
            times.append(terminal.until(text, keys))
            terminal.rest(pause)
        report(name, times)

    with workbench(root, "open", "T-1") as terminal:
        terminal.until(" out ")
        terminal.rest(5)
        terminal.until("▶", "jj")
        toggles = [(" ", "→ omitted"), (" ", "omitted →")]
        series("toggle, key to frame", toggles * (presses // 2), 0.15)
        series("budget, key to frame", [("]", "Budget"), ("[", "Budget")] * (presses // 2), 0.15)
        series("next item, key to frame", [("j", "▶")] * presses, 0.05)
        terminal.until("▶", "1")
        terminal.rest(1)
        steps = [("j", f"{number + 2} of {tasks:,}") for number in range(presses)]
        series(f"next of {tasks:,} tasks, key to frame", steps, 0.01)

    times = []
    for _ in range(5):
        with workbench(root) as terminal:
            times.append(terminal.until("Job 1"))
    report(f"first frame, {tasks:,} tasks", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--items", type=int, default=2_000)
    parser.add_argument("--presses", type=int, default=40)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_project(root, args.tasks, args.items)
        time_refits(root, args.presses)
        time_keys(root, args.tasks, args.presses)


if __name__ == "__main__":
    main()
