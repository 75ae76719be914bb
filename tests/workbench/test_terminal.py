"""The installed command in a real terminal."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest

from support import SATCHEL


class Tmux:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *args):
        argv = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *map(str, args)]
        return subprocess.run(argv, capture_output=True, encoding="utf-8").stdout

    def start(self, folder, command):
        script = f"{command.replace('satchel', shlex.quote(SATCHEL))}; echo left $?; read end"
        self("new-session", "-d", "-x", 120, "-y", 36, "-c", folder, "sh", "-c", script)

    def sees(self, text):
        deadline = time.monotonic() + 30
        while text not in (screen := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)
        return screen


@pytest.fixture
def tmux():
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        server = Tmux(f"{folder}/socket")
        yield server
        server("kill-server")


def test_the_copy_in_tmux_is_byte_for_byte_what_pack_prints(checkout, tmux):
    checkout.write({"src/export.py": "from src.money import cents\n\tSIGN = '£ ├── 日本'\n"})
    tmux.start(checkout.root, "satchel")
    tmux.sees("ENG-3")
    tmux("send-keys", "j", "Enter")
    tmux.sees("imports ENG-1")
    tmux("send-keys", "/", "src/export.py", "Enter")
    tmux.sees("▶● src/export.py")
    tmux("send-keys", "Space", "]", "y")
    tmux.sees("Copied to the tmux buffer")
    tmux("send-keys", "q")
    tmux.sees("left 0")
    assert tmux("save-buffer", "-") == checkout.run("pack", "ENG-3").stdout
    assert "src/export.py" in tmux("save-buffer", "-").partition("## Gaps")[2]


def test_the_editor_gets_the_terminal_and_the_screen_comes_back(checkout, tmux, monkeypatch):
    editor = 'echo "editing $0"; read words; echo "$words" > "$1"'
    monkeypatch.setenv("VISUAL", f"sh -c {shlex.quote(editor)}")
    tmux.start(checkout.root, "echo 'Fix the rounding' | satchel open -")
    tmux.sees("AGENTS.md")
    tmux("send-keys", "j", "e")
    tmux.sees("editing +1")
    tmux("send-keys", "Always floor it.", "Enter")
    assert "Always floor it." in tmux.sees("Updated: AGENTS.md")


@pytest.mark.parametrize("leave", ["quit", "hang up"])
def test_the_demo_works_on_a_copy_with_history_and_leaves_nothing(tmux, tmp_path, leave):
    tmux.start(tmp_path, f"TMPDIR={tmp_path} satchel demo")
    tmux.sees("LIB-14 Stop fines")
    tmux.sees("no uncommitted changes")
    assert list(tmp_path.glob("*/library/.git"))
    tmux(*("send-keys", "q") if leave == "quit" else ("kill-server",))
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_closing_the_terminal_ends_the_workbench_and_its_check(checkout, tmux):
    tmux.start(checkout.root, "satchel open ENG-2")
    tmux.sees(" nearby")
    tmux("send-keys", "r")
    tmux.sees("Run a check")
    tmux("send-keys", "-l", "echo pids $$ $PPID; sleep 60")
    tmux("send-keys", "Enter")
    pids = re.search(r"pids (\d+) (\d+)", tmux.sees("┃ pids ")).groups()
    tmux("kill-server")
    deadline = time.monotonic() + 20
    listing = ["ps", "-o", "stat=", "-p", ",".join(pids)]
    while any(
        x[0] != "Z" for x in subprocess.run(listing, capture_output=True, text=True).stdout.split()
    ):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_pasted_log_with_colour_codes_arrives_whole_and_presses_no_key(checkout, tmux):
    tmux.start(checkout.root, "satchel")
    tmux.sees("2 Graph")
    # Sent as bytes, since a newer tmux would make the escapes of a pasted buffer harmless.
    pasted = "\x1b[200~Fix this\r\x1b[31mquota failed\x1b[0m\x1b[201~"
    tmux("send-keys", "-H", *(f"{byte:x}" for byte in pasted.encode()))
    assert "Type or paste a task" in tmux.sees("␛[31mquota failed␛[0m")
    tmux("send-keys", "Enter")
    assert "␛[31mquota failed" in tmux.sees("satchel packet: text:")
    tmux("send-keys", "q")
    tmux.sees("left 0")
    [pasted] = checkout.json("tasks", "--pasted")["tasks"]
    assert "quota failed" in checkout.run("pack", pasted["id"]).stdout


def test_without_a_terminal_it_says_what_to_use_instead(checkout):
    assert "satchel pack" in checkout.run(code=2).stderr
