"""Past a limit, on a full disk, or when interrupted: a clear message, and nothing lost."""

import os
import signal
import subprocess
import sys

import pytest

from satchel.actions.run import run
from satchel.records import limits
from support import SATCHEL, capped

pytest.importorskip("resource")


def sparse(file, size):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as content:
        content.truncate(size)


def contents(repo):
    return {path: (repo.root / path).read_bytes() for path in repo.project().tree.paths}


def test_a_file_tracker_or_log_past_its_limit_is_refused_unread(folder):
    folder.card("T-1", files=["big.txt", "big.log"])
    sparse(folder.root / "big.txt", limits.FILE_BYTES + 1)
    sparse(folder.root / "big.log", limits.LOG_BYTES + 1)
    sparse(folder.root / ".beads/issues.jsonl", limits.TRACKER_BYTES + 1)
    cap = capped(seconds=5, megabytes=150)
    packet = folder.run("pack", "T-1", "--declared-only", **cap).stdout
    assert "big.txt (larger than the limit of 8 MB)" in packet
    assert "big.log (larger than the limit of 4,000 MB)" in packet
    assert "limit of 200 MB" in folder.run("check", code=1, **cap).stdout
    assert "limit of 8 MB" in folder.run("pack", "big.txt", code=2, **cap).stderr
    assert "limit of 4,000 MB" in folder.run("log", "big.log", code=2, **cap).stderr


def test_a_task_on_standard_input_is_refused_and_not_cut_short(folder):
    wide = "é" * (limits.FILE_BYTES // 2 + 1)
    assert "limit of 8 MB" in folder.run("pack", "-", input=wide, code=2, **capped(5)).stderr
    assert "not UTF-8" in folder.run("pack", "-", input="a\0b\0", code=2).stderr


def test_too_many_files_are_refused(repo):
    blob = repo.write({"a": ""}).git("hash-object", "-w", "a")
    rows = "".join(f"100644 {blob}\tf{number:07}\n" for number in range(limits.FILES + 1))
    argv = ["git", "update-index", "--index-info"]
    subprocess.run(argv, cwd=repo.root, input=rows, text=True, check=True)
    assert (
        "more than 500,000 files"
        in repo.run("pack", "--text", "Fix rounding", code=2, **capped(5)).stderr
    )


def test_too_many_tasks_are_refused(folder):
    rows = (f'{{"id": "b-{number}", "title": "t"}}\n' for number in range(limits.TASKS + 1))
    folder.write({".beads/issues.jsonl": "".join(rows)})
    assert "more than 200,000 tasks" in folder.run("tasks", code=2, **capped(3, 200)).stderr


def test_deep_nesting_and_costly_globs_are_named(folder):
    deep = "[" * 100_000 + "]" * 100_000
    folder.card("T-1", files=["*a" * (limits.WILDCARDS + 9) + "b"]).write(
        {
            "a" * 200: "",
            ".satchel/tasks/T-2.md": f"---\nid: T-2\nfiles: {deep}\n---\n",
            ".satchel/links.toml": f"a = {deep}",
            ".beads/issues.jsonl": deep,
        }
    )
    problems = folder.json("check", code=1, **capped(10, 300))["problems"]
    places = {each["where"].split(":")[0].rpartition("/")[2] for each in problems}
    assert places == {"T-1.md", "T-2.md", "links.toml", "issues.jsonl"}
    said = folder.run("pack", "T-1", "--budget", limits.BUDGET + 1, code=2, **capped(5)).stderr
    assert "20,000,000" in said


def test_parents_and_folders_past_the_nesting_limit_are_named(repo):
    deep = "d/" * (limits.NESTING + 1) + "a.py"
    for n in range(2, limits.NESTING + 3):
        repo.card(f"T-{n}", parent=f"T-{n + 1}")
    repo.card("T-1", parent="T-2", files=[deep]).write({deep: "x = 1\n"})
    text = repo.run("pack", "T-1", **capped(10)).stdout
    assert f"Parents above T-{limits.NESTING + 1} were not read" in text
    assert f"more than {limits.NESTING} folders deep were not read" in text


def test_without_git_folders_past_the_nesting_limit_are_refused(folder):
    folder.card("T-1").write({"d/" * (limits.NESTING + 1) + "a.py": ""})
    said = folder.run("pack", "T-1", code=2, **capped(10)).stderr
    assert f"d/ has folders more than {limits.NESTING} deep" in said


def test_long_lines_take_time_in_proportion(folder):
    units = ["`", "# ", "[", "a.", "a/", "#a", "a:", "-", " ", "**a", "a-", "\t", "1.", "<!--", "|"]
    text = "\n\n".join(f"x{unit * 50_000}\n\n{unit * 50_000}x" for unit in units)
    folder.card("T-1", text, notes=["n"]).write({".satchel/notes/n.md": text})
    folder.write({"AGENTS.md": text, "CONTEXT.md": text, "docs/repo-index.md": text})
    assert len(folder.run("pack", "T-1", "--declared-only", **capped(30)).stdout) <= 32_000


def test_a_receipt_stops_at_the_limit_and_the_command_does_not(repo, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 100_000)
    evidence = run(repo.project(), [sys.executable, "-c", "print('ok\\n' * 200_000)"])
    assert evidence.result == "passed" and "past the limit" in evidence.excerpt.text


@pytest.mark.parametrize("room", [0, 40])
def test_a_full_disk_loses_nothing_and_reading_goes_on(repo, room):
    repo.sample("checkout").write(
        {".satchel/links.toml": "# Kept.\n", "out.md": "Kept.\n"}
    ).commit()
    before, full = contents(repo), capped(file_bytes=room)
    packet = repo.run("pack", "ENG-2", **full).stdout
    for args in (
        ["new", "A title that is long enough"],
        ["link", "ENG-3", "ENG-1"],
        ["done", "ENG-2", "--reason", "none"],
        ["run", "--task", "ENG-2", "--", "git", "--version"],
        ["pack", "ENG-2", "-o", "out.md"],
    ):
        assert "Cannot " in repo.run(*args, code=1, **full).stderr
    assert contents(repo) == before and repo.run("pack", "ENG-2").stdout == packet
    repo.run("run", "--task", "ENG-2", "--", "git", "--version")
    assert not repo.git("status", "--porcelain")


def test_a_run_that_wipes_the_journal_is_still_recorded(repo):
    repo.card("T-1").commit()
    repo.run("run", "--", "git", "--version")
    repo.run("run", "--task", "T-1", "--", "sh", "-c", "git clean -fdxq; exit 1", code=1)
    assert "failed" in repo.run("show", "evidence:2").stdout
    assert "evidence:3" in repo.run("run", "--", "git", "--version").stdout


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "| true", "2>&1 | true"])
@pytest.mark.parametrize("command", ["tasks", "pack -", "pack ENG-9"])
def test_a_closed_stream_shows_no_traceback(folder, command, closed):
    folder.sample("checkout")
    argv = ["sh", "-c", f'"$0" {command} {closed}', SATCHEL]
    done = subprocess.run(argv, cwd=folder.root, input="", capture_output=True, text=True)
    assert "Traceback" not in done.stderr and "unexpected" not in done.stderr
    assert "satchel:" not in done.stdout


def test_ctrl_c_while_waiting_for_input_ends_quietly(folder):
    os.mkfifo(pipe := folder.root.with_name("pipe"))
    argv = [SATCHEL, "pack", str(pipe)]
    with subprocess.Popen(argv, cwd=folder.root, stderr=subprocess.PIPE) as process:
        with pipe.open("w"):  # This returns once satchel has opened the other end.
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


INTERRUPT = """
import signal, sys
from satchel.cli.main import script
wanted, sys.argv = sys.argv[1], ["satchel", "pack", "ENG-2"]
def on(event, args):
    if event == "import" and args[0] == wanted:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(on)
script()
"""


@pytest.mark.parametrize("module", ["argparse", "_datetime", "pydantic_core", "tree_sitter"])
def test_ctrl_c_inside_an_import_ends_quietly(folder, module):
    argv = [sys.executable, "-c", INTERRUPT, module]
    done = subprocess.run(argv, cwd=folder.sample("checkout").root, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_arguments_that_are_not_utf8_are_written_with_a_mark(folder):
    folder.run("new", "caf\udce9", "--body", "\udce9")
    folder.run("done", "SAT-1", "--reason", "\udce9", "--outcome", "\udce9")
    assert folder.json("tasks")["tasks"][0]["title"] == "caf\ufffd"


def test_obvious_spellings_of_flags_work(folder):
    folder.card("T-1").write({"CLAUDE.md": "Be brief.\n", "a.log": "error: no\n"})
    packet = folder.run("pack", "T-1", "--agent", "Claude", "--output", "-").stdout
    assert "claude loads it by itself" in packet
    assert "error: no" in folder.run("log", "a.log", "--budget", "2k").stdout
