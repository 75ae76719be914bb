"""Checking and finishing: a run, the diff beside the packet, the outcome and the tracker."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import nullcontext

import pytest

from satchel.actions.changes import place_of
from satchel.actions.checks import split_command
from satchel.records.govern import HunkPlace
from support import SATCHEL, Repo
from workbench.driving import declared_only, using

PYTHON = shlex.quote(sys.executable)
CLOSING_BD = '#!/bin/sh\necho "$@" > ../closed\nsed -i.old 1s/open/closed/ .beads/issues.jsonl\n'


@pytest.fixture
def beads(repo, tmp_path, monkeypatch):
    needs = [{"issue_id": "b-2", "depends_on_id": "b-1", "type": "blocks"}]
    issues = [
        {"id": "b-1", "title": "Dig", "status": "open"},
        {"id": "b-2", "title": "Plant", "status": "open", "dependencies": needs},
    ]
    repo.write(
        {".beads/issues.jsonl": "".join(f"{json.dumps(each)}\n" for each in issues)}
    ).commit()
    programs = Repo(tmp_path / "bin").write({"bd": CLOSING_BD}).root
    (programs / "bd").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    return repo


async def test_a_task_goes_from_its_check_to_the_next_task(library):
    library.write(
        {".satchel/config.toml": f"check = {json.dumps(f'{PYTHON} -m unittest')}"}
    ).commit()
    async with using(library, "LIB-14") as user:
        fines = library.root / "lending/fines.py"
        fines.write_text(fines.read_text().replace("Count the days", "Count the open days"))
        await user.sees("r runs the tests")
        await user.press("r")
        assert "tests.test_fines" in user.screen.replace("/", ".")
        await user.press("escape", "D")
        assert "Not done yet: the project's check" in user.screen
        assert f"- {user.packet.task.criteria[0][:30]}" in user.dialog_text
        await user.press("ctrl+r")
        assert user.app.screen.field.value == f"{PYTHON} -m unittest"
        assert library.json("receipts") in ([], {"receipts": []})
        await user.press("enter")
        assert "passed (exit 0) · evidence:1" in user.screen
        assert "Ran " in user.screen
        await user.press("D")
        assert "passed on this code" in user.screen
        await user.type(" Closed days are free.")
        await user.press("enter")
        assert "LIB-14 unblocks" in user.screen
        await user.press("enter")
        assert user.packet.task.id == "LIB-15"
        assert "Changed lending/fines.py. Closed days are free." in user.packet.text
        assert "6 Output  LIB-14 passed" in user.screen


async def test_output_streams_redacted_while_keys_work_and_a_run_can_be_stopped(checkout):
    key = "AKIA" + "Q7RT2MXB5LKD9WPZ"
    script = f"import sys, time\nprint('got', repr(sys.stdin.read()), '{key}', flush=True)\n"
    checkout.write({"slow.py": f"{script}time.sleep(60)\n"})
    async with using(checkout, "ENG-2") as user:
        await user.press("r")
        await user.type(f"{PYTHON} slow.py")
        await user.press("enter", wait=False)
        await user.sees("got '' [REDACTED]", then_settle=False)
        await user.press("right_square_bracket", "q", wait=False)
        assert user.packet.budget.limit == 6500
        assert "still running" in user.status
        await user.press("r", wait=False)
        await user.press("enter")
        assert "killed" in user.status
        assert "slow.py" in user.packet.text
        await user.press("D")
        assert "X to dismiss it" in user.screen
        await user.press("escape", "X")
        await user.type("I stopped it")
        await user.press("enter", "X")
        assert "No failure stands" in user.status


async def test_a_command_that_cannot_run_is_no_evidence(checkout):
    async with using(checkout, "ENG-2") as user:
        await user.press("r")
        await user.type("pytets 'x")
        await user.press("enter")
        assert "Cannot read the command" in user.screen
        await user.type("'")
        await user.press("enter")
        assert "no such program" in user.status
        assert "pytets" not in user.packet.text


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("pytest -k 'a|b'", ["pytest", "-k", "a|b"]),
        ("lint && test", ["sh", "-c", "lint && test"]),
        ("CI=1 npm test", ["sh", "-c", "CI=1 npm test"]),
    ],
)
def test_only_a_command_that_needs_a_shell_gets_one(typed, words):
    assert split_command(typed) == words


@pytest.mark.parametrize("key", ["y", "escape"])
async def test_a_trackers_command_runs_only_once_it_is_agreed_to(beads, tmp_path, key):
    async with using(beads, "b-1") as user:
        await user.press("D", "enter", "enter")
        assert "It needs a reason" in user.screen
        await user.type("Nothing to test")
        await user.press("enter", "enter")
        assert "$ bd close b-1" in user.screen
        assert not (tmp_path / "closed").exists()
        await user.press(key)
        assert (tmp_path / "closed").exists() == (key == "y")
        assert ("b-1 unblocks" if key == "y" else "Closing b-1 will unblock") in user.screen
        await user.press("escape")
        assert ("outcome recorded" in user.screen) == (key != "y")
    assert ("(outcome recorded)" in beads.run("tasks").stdout) == (key != "y")


async def test_a_close_command_that_failed_is_offered_again(beads, tmp_path):
    (tmp_path / "bin/bd").write_text("#!/bin/sh\nexit 1\n")
    async with using(beads, "b-1") as user:
        for _ in range(2):
            await user.press("D", "enter")
            await user.type("Nothing to test")
            await user.press("enter")
            assert "$ bd close b-1" in user.screen
            await user.press("y")
            assert "b-1 is still open in its tracker; D offers" in user.status


def test_the_command_line_closes_a_task_only_for_a_person_at_a_terminal(beads, tmp_path):
    words = ["done", "b-1", "--reason", "Nothing to test", "--close"]
    assert "Closing it unblocks b-2" in beads.run(*words).stdout
    assert not (tmp_path / "closed").exists()
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    done = subprocess.run([SATCHEL, *words], cwd=beads.root, stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert b"Run `bd close b-1`?" in done.stderr
    assert (tmp_path / "closed").read_text() == "close b-1\n"


async def test_each_hunk_is_set_beside_the_packet_that_was_copied(repo):
    lines = [f"step_{number} = {number}\n" for number in range(1, 61)]
    repo.write({"steps.py": "".join(lines)}).card("A-1", files=["steps.py:5-15"]).commit()
    async with using(declared_only(repo, "A-1"), "A-1") as user:
        await user.press("y")
        lines[9], lines[39] = "step_10 = 0\n" * 20, "step_40 = 0\n"
        repo.write({"steps.py": "".join(lines)}).commit()
        repo.write({"tail.py": "x = 1\n"})
        await user.press("v")
        assert "1 of 2 outside" in user.screen
        assert "line 7 · inside the packet" in user.screen
        assert "- step_10 = 10" in user.screen
    printed = repo.run("review", "A-1", "--diff").stdout
    assert "steps.py:56: outside the packet" in printed
    assert "tail.py:1: a new file" in printed


async def test_the_editor_opens_at_the_cursor_of_a_file_and_at_a_hunk(repo, tmp_path, monkeypatch):
    lines = [f"step_{number} = {number}\n" for number in range(1, 61)]
    repo.write({"steps.py": "".join(lines)}).card("A-1", files=["steps.py"]).commit()
    script = f'echo "$0" >> {tmp_path}/lines; sed -i.old s/step_40/last/ "$1"; rm "$1.old"'
    monkeypatch.setenv("VISUAL", f"sh -c {shlex.quote(script)}")
    async with using(declared_only(repo, "A-1"), "A-1") as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # A test has no terminal to give.
        await user.point_at("steps.py")
        await user.press("enter", "G", "e")
        assert "last = 40" in user.screen
        await user.press("escape", "v", "e")
    assert (tmp_path / "lines").read_text().split() == ["+60", "+37"]


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([" def a():", "-    return 1", "+    return 2"], HunkPlace.INSIDE),
        ([" def a():", "+    log()", "     return 1"], HunkPlace.INSIDE),
        ([" def b():", "-    return 1", "+    return 2"], HunkPlace.OUTSIDE),
        ([" def a():", "-    return 1", " ", " def b():", "-    pass"], HunkPlace.PARTLY),
    ],
)
def test_a_line_that_could_stand_anywhere_does_not_place_a_hunk(rows, place):
    assert place_of(rows, "```py\ndef a():\n    return 1\n```\n") == place
