"""Time each command and MCP tool on a sample, on Django, and on ten Djangos with 10,000 tasks.

    python benchmarks/scale.py PATH_TO_DJANGO

It works on copies in a temporary folder, and prints a Markdown table of median wall times.
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from peers import TARGET, TASK_BODY, TASK_TITLE, commit_all

SATCHEL = shutil.which("satchel", path=Path(sys.executable).parent) or "satchel"
SAMPLE = Path(__file__).parents[1] / "sample_projects" / "checkout"
RUNS = 5
QUERY = "where totals are rounded"  # No file has it as typed.
ABSENT_WORD = "florins"  # It could be part of a longer name, so `find` must read every file.
Sample = tuple[float, float]  # Seconds, and peak MiB.
Row = tuple[str, list[Sample]]


def djangos(source: Path, root: Path, copies: int) -> tuple[str, str]:
    """Make a project of several Djangos with 1,000 cards each. Return a task and a file."""
    skip = shutil.ignore_patterns(".git", ".satchel")
    shutil.copytree(source, root, ignore=skip)
    for copy in range(1, copies):
        shutil.copytree(source, root / f"copy{copy}", ignore=skip)
    files = sorted(path.relative_to(source) for path in (source / "django").rglob("*.py"))
    cards = root / ".satchel" / "tasks"
    cards.mkdir(parents=True)
    (cards / "T-1.md").write_text(f"---\nid: T-1\ntitle: {TASK_TITLE}\n---\n{TASK_BODY}\n")
    for number in range(2, 1000 * copies + 1):
        folder = f"copy{number % copies}/" if number % copies else ""
        (cards / f"T-{number}.md").write_text(
            f"---\nid: T-{number}\ntitle: Tidy part {number}\ndepends_on: [T-{number // 2}]\n"
            f"files: [{folder}{files[number % len(files)]}]\n---\nMake it simpler.\n"
        )
    return "T-1", TARGET


def command(root: Path, *args: str) -> Sample:
    """Return one run's seconds and the peak MiB of its largest process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([SATCHEL, *args], cwd=root, stdin=quiet, stdout=quiet, stderr=quiet)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"satchel {' '.join(args)} failed in {root}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def commands(root: Path, task: str, file: str) -> Iterator[Row]:
    def edited() -> Sample:
        with (root / file).open("a") as source:
            source.write(f"EDITED_{time.time_ns()} = True\n")
        return command(root, "pack", task)

    def started() -> Sample:
        subprocess.run([SATCHEL, "stop", task], cwd=root, capture_output=True)
        return command(root, "start", task)

    def repeated(*args: str) -> Callable[[], Sample]:
        return lambda: command(root, *args)

    yield "`pack`, no cache", [command(root, "pack", task)]
    jobs = {
        "`check`": repeated("check"),
        "`pack`": repeated("pack", task),
        "`pack`, after an edit": edited,
        "`tasks`": repeated("tasks"),
        "`show`": repeated("show", file),
        "`find` a phrase": repeated("find", QUERY),
        "`find` a word that no file has": repeated("find", ABSENT_WORD),
        "`scout --menu`": repeated("scout", task, "--menu"),
        "`why`": repeated("why", task, file),
        "`impact`": repeated("impact", file),
        "`link`": repeated("link", task, file),
        "`new`": repeated("new", "One more"),
        "`start`": started,
        "`run`": repeated("run", "--", sys.executable, "-c", "pass"),
        "`checkpoint`": repeated("checkpoint", "--next", "Go on"),
        "`bearing`": repeated("bearing"),
        "`fleet`": repeated("fleet"),
        "`review`": repeated("review", task),
        "`done`": repeated("done", task, "--reason", "Timed"),
    }
    for name, job in jobs.items():
        job()
        yield name, [job() for _ in range(RUNS)]


async def tools(root: Path, task: str, file: str) -> list[Row]:
    """Time each tool in turns with its command, since recorded checks have changed the project."""
    from mcp import Client, StdioServerParameters

    command(root, "start", other := "T-2" if task == "T-1" else "ENG-3")
    calls: dict[str, tuple[dict[str, object], list[str]]] = {
        "tasks": ({}, []),
        "pack": ({"task": task}, [task]),
        "show": ({"ref": file}, [file]),
        "find": ({"query": QUERY}, [QUERY]),
        "impact": ({"refs": [file]}, [file]),
        "bearing": ({"task": other}, [other]),
        "checkpoint": ({"next_step": "Go on", "task": other}, [other, "--next", "Go on"]),
    }
    rows = []
    async with Client(StdioServerParameters(command=SATCHEL, args=["mcp"], cwd=root)) as client:
        for name, (arguments, words) in calls.items():
            served, typed = [], []
            for _ in range(RUNS + 1):
                start = time.perf_counter()
                assert not (await client.call_tool(name, arguments)).is_error, name
                served.append((time.perf_counter() - start, 0.0))
                typed.append((command(root, name, *words)[0], 0.0))
            rows += [(f"MCP `{name}`", served[1:]), (f"`{name}`, in turns with that", typed[1:])]
    return rows


def main(django: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    table: dict[str, list[str]] = {}
    projects = []

    def record(rows: Iterable[Row]) -> None:
        for name, samples in rows:
            seconds, memory = (statistics.median(each) for each in zip(*samples, strict=True))
            cell = f"{seconds:.2f}" + (f" ({memory:.0f})" if memory else "")
            table.setdefault(name, []).append(cell)

    with tempfile.TemporaryDirectory() as scratch:
        for copies in (0, 1, 10):
            root = Path(scratch, str(copies))
            if copies:
                subject = djangos(django, root, copies)
            else:
                shutil.copytree(SAMPLE, root)
                subject = "ENG-2", "src/money.py"
            commit_all(root)
            record(commands(root, *subject))
            projects.append((root, *subject))
        # Last, since a child's peak memory reads no lower than this process's, and mcp is large.
        for project in projects:
            record(asyncio.run(tools(*project)))
    print("| Seconds (MiB) | Sample | Django, 1,000 tasks | Ten Djangos, 10,000 tasks |")
    print("|---|--:|--:|--:|")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
