"""Time whole hook processes against a bare interpreter, with a full journal.

One check covers the whole work tree, which makes a bearing as dear as it gets.

    python benchmarks/hooks.py PATH_TO_DJANGO

The repository is cloned to a temporary folder. Each figure is a median; runs are interleaved.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from satchel.actions.project import open_project
from satchel.records.govern import Activity

SATCHEL = shutil.which("satchel", path=Path(sys.executable).parent) or "satchel"
EDITED = "django/utils/text.py"
CARD = f"---\nid: B-1\ntitle: Truncate by words\nfiles: [{EDITED}]\n---\n"
CONFIG = '[access]\nno_read = ["secrets/", "*.dump"]\nno_write = ["docs/releases/"]\n'


def prepare(source: Path, root: Path, entries: int) -> None:
    subprocess.run(["git", "clone", "-q", source, root], check=True)
    (root / ".satchel/tasks").mkdir(parents=True)
    (root / ".satchel/tasks/B-1.md").write_text(CARD)
    (root / ".satchel/config.toml").write_text(CONFIG)
    time.sleep(2)  # Git reads again any file that is as new as its index.
    subprocess.run(["git", "status"], cwd=root, capture_output=True, check=True)
    for words in (
        ["start", "B-1", "--scope", "django/utils", "--scope", "tests/utils_tests"],
        ["run", "--", sys.executable, "-c", "pass"],
        ["run", "--covers", ".", "--", sys.executable, "-c", "whole = 1"],
        ["checkpoint", "--next", "Cover the empty string"],
        ["authorize", "remote", "fork"],
        ["authorize", "destructive"],
    ):
        subprocess.run([SATCHEL, *words], cwd=root, capture_output=True, check=True)
    journal = open_project(root).journal
    with journal.transaction():
        for number in range(entries):
            step = Activity(time.time(), "Bash", f"pytest -k case{number}", (EDITED,))
            journal.append("routine" if number % 10 else "decision", "B-1", step)
    with (root / EDITED).open("a") as file:
        file.write("# Edited.\n")


def events(root: Path) -> dict[str, dict[str, object]]:
    def call(event: str, tool: str, **given: str) -> dict[str, object]:
        return {"hook_event_name": event, "tool_name": tool, "tool_input": given}

    edited, chain = str(root / EDITED), "cd tests && python runtests.py utils_tests 2>&1 | tail"
    failure = {"error": "Exit code 1\n" + "test ok\n" * 200 + "AssertionError: 1 != 2"}
    return {
        "before a read": call("PreToolUse", "Read", file_path=edited),
        "before an edit": call("PreToolUse", "Edit", file_path=edited),
        "before a refused edit": call("PreToolUse", "Edit", file_path=str(root / "setup.py")),
        "before a shell chain": call("PreToolUse", "Bash", command=chain),
        "before a refused push": call("PreToolUse", "Bash", command="git push origin main"),
        "before a granted push": call("PreToolUse", "Bash", command="git push fork main"),
        "before a granted reset": call("PreToolUse", "Bash", command="git reset --hard"),
        "before a commit": call("PreToolUse", "Bash", command="git commit -am 'Truncate'"),
        "after a read": call("PostToolUse", "Read", file_path=edited),
        "after an edit": call("PostToolUse", "Edit", file_path=edited),
        "after an edit by sed": call("PostToolUse", "Bash", command=f"sed -i s/a/b/ {EDITED}"),
        "after a passing test": call("PostToolUse", "Bash", command=chain),
        "after a failing test": call("PostToolUseFailure", "Bash", command=chain) | failure,
        "session start": {"hook_event_name": "SessionStart", "source": "startup"},
    }


def timed(argv: list[str], root: Path, stdin: str) -> tuple[float, float]:
    """Return one run's wall and CPU time, in milliseconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(argv, cwd=root, input=stdin, capture_output=True, text=True, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert not done.stderr, done.stderr
    return 1000 * wall, 1000 * (sum(after[:2]) - sum(before[:2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=21)
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "django"
        prepare(args.django, root, args.entries)
        jobs: dict[str, tuple[list[str], dict[str, Any]]] = {}
        jobs["python -c pass"] = ([sys.executable, "-c", "pass"], {})
        jobs |= {name: ([SATCHEL, "hook", "claude"], x) for name, x in events(root).items()}
        jobs["satchel bearing"] = ([SATCHEL, "bearing"], {})
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
        for run in range(args.runs + 1):
            for name, (argv, event) in jobs.items():
                # A new session each time, so that nothing is skipped as already said.
                payload = {**event, "cwd": str(root), "session_id": f"{run} {name}"}
                times[name].append(timed(argv, root, json.dumps(payload)))
    medians = {
        name: [statistics.median(each) for each in zip(*runs[1:], strict=True)]
        for name, runs in times.items()
    }
    bare_wall, bare_cpu = medians["python -c pass"]
    print(f"{'':24}{'wall ms':>8}{'x bare':>8}{'CPU ms':>8}{'x bare':>8}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:24}{wall:8.1f}{wall / bare_wall:8.1f}{cpu:8.1f}{cpu / bare_cpu:8.1f}")


if __name__ == "__main__":
    main()
