"""Time the workbench from a key press to the frame that shows it, through a real terminal.

    python benchmarks/keys.py [--tasks 10000] [--items 2000] [--lines 10000] [--presses 40]

It makes a project in which one task has `--items` files in scope, and another a file of `--lines`
lines. It runs on Linux and macOS. On Linux it also gives the processor time that all of the
workbench's threads took, which means more than the clock while the machine is busy.
"""

import argparse
import ctypes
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
from typing import NamedTuple

from satchel.actions.edit import item_of, toggled
from satchel.actions.pack import draft, find_task
from satchel.actions.project import open_project
from satchel.records.packet import Request

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")
ERASE = "\x7f"
NOISY_CHECK = "while seq 200; do sleep 0.02; done"
FOLDER = 50  # Files in each.
Step = tuple[str, str]  # Keys, and text that is drawn once they have taken effect.
ESCAPE: Step = ("\x1b[27u", "Items")  # A bare escape is held back, as it may start a sequence.
SCREENS: tuple[tuple[str, Step, Step], ...] = (
    ("go to Tasks", ("1", "Card"), ("3", "in/out")),
    ("go to Impact", ("5", "to the list"), ESCAPE),
    ("open Add", ("a", "Add"), ESCAPE),
    ("open the instruction", ("c", "Your instruction"), ESCAPE),
    ("open Run", ("r", "Run a check"), ESCAPE),
    ("open Review", ("v", "Review of"), ESCAPE),
    ("open Finish", ("D", "Finish T-2"), ESCAPE),
    ("open help", ("?", "Choose a task"), ESCAPE),
)


def make_project(root: Path, tasks: int, items: int, lines: int) -> None:
    (cards := root / ".satchel" / "tasks").mkdir(parents=True)
    paths = [f"src/part{number // FOLDER}/unit{number}.py" for number in range(items)]
    for number, path in enumerate(paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        steps = (f"def step{number}_{n}(value):\n    return value + {n}\n" for n in range(8))
        (root / path).write_text("\n\n".join(steps))
    body = "".join(f"    total += value * {n}\n" for n in range(16))
    stages = (
        f"def stage{n}(value, total):\n{body}    return 'mark{n}.'\n" for n in range(lines // 20)
    )
    (root / "src" / "long.py").write_text("\n\n".join(stages))
    for number in range(1, tasks + 1):
        files = ", ".join(paths) if number == 1 else paths[number % items]
        files = "src/long.py" if number == 2 else files
        needs = f"T-{number - 1}" if number % 4 == 0 else ""
        front = f"id: T-{number}\ntitle: Job {number}\nfiles: [{files}]\ndepends_on: [{needs}]"
        (cards / f"T-{number}.md").write_text(f"---\n{front}\n---\nMake each step quicker.\n")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


class Taken(NamedTuple):
    """Milliseconds."""

    clock: float
    processor: float


class Terminal:
    def __init__(self, master: int, pid: int) -> None:
        self.master, self.pid = master, pid

    def until(self, text: str, keys: str = "") -> Taken:
        """Press keys, and return the time until `text` is drawn."""
        seen, start, worked = b"", time.perf_counter(), self._worked()
        os.write(self.master, keys.encode())
        while text.encode() not in ESCAPES.sub(b"", seen):
            if not select.select([self.master], [], [], 120)[0]:
                sys.exit(f"{text!r} was never drawn")
            seen += os.read(self.master, 1 << 16)
        return Taken((time.perf_counter() - start) * 1000, self._worked() - worked)

    def _worked(self) -> float:
        """Return the milliseconds that the process has run; 0 where the system does not say."""
        if sys.platform != "linux":
            return 0
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value) * 1000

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
        yield Terminal(master, child.pid)
    finally:
        child.kill()
        child.wait()
        os.close(master)


def report(name: str, times: list[Taken]) -> None:
    columns = []
    for values in zip(*times, strict=True):
        worst = sorted(values)[round(0.95 * (len(values) - 1))]
        columns.append(f"{statistics.median(values):8.1f}{worst:8.1f}")
    print(f"{name:<40}{''.join(columns)}", flush=True)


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
        spent = (time.process_time() - start) * 1000
        times.append(Taken(spent, spent))
    report(f"refit, {len(now.packet.items):,} candidates", times)


def typing(text: str) -> list[Step]:
    """Type some text and erase it, each step with what the box then shows."""
    typed = [(letter, text[: at + 1]) for at, letter in enumerate(text)]
    return typed + [(ERASE, text[:at] or " ") for at in reversed(range(len(text)))]


def time_series(
    terminal: Terminal, name: str, steps: list[Step], pause: float, every: int = 1
) -> None:
    """Take the steps with a pause between them, and report every first, second or third."""
    times = []
    for keys, text in steps:
        times.append(terminal.until(text, keys))
        terminal.rest(pause)
    report(name, times[::every])


def time_main_screen(root: Path, tasks: int, presses: int) -> None:
    pairs = presses // 2
    with workbench(root, "open", "T-1") as terminal:
        series = partial(time_series, terminal)
        terminal.until(" nearby")
        terminal.rest(5)
        terminal.until("▶", "jj")
        series("toggle", [(" ", "Dropped"), (" ", "Added")] * pairs, 0.15)
        series("budget", [("]", "Budget"), ("[", "Budget")] * pairs, 0.15)
        series("next item", [("j", "▶")] * presses, 0.05)
        terminal.until("Card", "1")
        terminal.rest(1)
        steps = [("j", f"{number + 2} of {tasks:,}") for number in range(presses)]
        series(f"next of {tasks:,} tasks", steps, 0.01)
        terminal.until("Filter", "/")
        series("a letter in their filter", typing("job 1234") * 2, 0.15)


def time_screens(root: Path) -> None:
    """Time the keys that open another pane or a dialog. The key that goes back is not counted."""
    with workbench(root, "open", "T-2") as terminal:
        series = partial(time_series, terminal)
        terminal.until(" nearby")
        terminal.rest(5)
        for name, there, back in SCREENS:
            series(name, [there, back] * 5, 0.3, every=2)
        terminal.until("whole project", "2")
        leave = ("q", "whole project")
        series("open the project graph", [("z", "Project graph"), leave] * 5, 0.5, every=2)
        series("its tasks, laid out", [("z", "▶◇"), leave] * 5, 0.5, every=2)
        terminal.until("▶◇", "z")
        terminal.rest(1)
        series("next task in it", [("k", "▶")] * 20, 0.05)
        terminal.until("words of a title", "/")
        series("a letter in the graph's search", typing("job 1234"), 0.15)


def time_long_file(root: Path, presses: int) -> None:
    with workbench(root, "open", "T-2") as terminal:
        series = partial(time_series, terminal)
        terminal.until(" nearby")
        terminal.rest(5)
        terminal.until("long.py", "/long.py\r")
        terminal.rest(1)
        series("open the long file", [("\r", "next hit"), ("q", "Items")] * 10, 0.7, every=2)
        terminal.until("next hit", "\r")
        terminal.rest(1)
        series("next line in it", [("j", "▶")] * presses, 0.05)
        terminal.until("Search", "/")
        series("a letter in its search", typing("mark321."), 0.15)
        terminal.until("stage321", "mark321.\r")
        terminal.rest(1)
        series("stage a new unit", [(" ", "Put in"), ("j" * 20, "▶")] * 10, 0.5, every=2)


def time_add(root: Path) -> None:
    with workbench(root, "open", "T-2") as terminal:
        series = partial(time_series, terminal)
        terminal.until(" nearby")
        terminal.rest(5)
        terminal.until("Add", "a")
        terminal.rest(2)
        series("a letter in Add", typing("mark123."), 0.3)
        terminal.until("mark", "mark4")
        terminal.rest(1)
        # Each digit changes the first hit, whose ref is then written below the list.
        hits = [(str(digit), f"src/long.py::stage4{digit}") for digit in range(1, 10)]
        series("its hits in text", [x for hit in hits for x in (hit, (ERASE, "mark4"))], 0.5, 2)


def time_keys_during_a_check(root: Path, presses: int) -> None:
    with workbench(root, "open", "T-2") as terminal:
        terminal.until(" nearby")
        terminal.rest(5)
        terminal.until("Run a check", "r")
        terminal.until("running for", f"{NOISY_CHECK}\r")
        terminal.until("space", "3")
        times = []
        for keys in "][" * (presses // 2):
            times.append(terminal.until("Budget", keys))
            terminal.rest(0.1)
        report("budget, while a check and Impact run", times)
        terminal.until("Stop this check", "r")
        terminal.until("The check of", "\r")


def time_first_frame(root: Path, tasks: int) -> None:
    times = []
    for _ in range(5):
        with workbench(root) as terminal:
            times.append(terminal.until("Job 1"))
    report(f"first frame, {tasks:,} tasks", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--items", type=int, default=2_000)
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--presses", type=int, default=40)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_project(root, args.tasks, args.items, args.lines)
        print(f"{'ms':<40}{'clock':>8}{'95th':>8}{'CPU':>8}{'95th':>8}")
        time_refits(root, args.presses)
        time_main_screen(root, args.tasks, args.presses)
        time_screens(root)
        time_long_file(root, args.presses)
        time_add(root)
        time_keys_during_a_check(root, args.presses)
        time_first_frame(root, args.tasks)


if __name__ == "__main__":
    main()
