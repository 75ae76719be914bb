"""A copy is read back from real clipboards, and is never claimed without proof."""

import os
import shutil
import subprocess
import sys

import pytest

from satchel.actions import copy as copying

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's clipboard tools")
TEXT = "£5 ├── 日本\n\ttabs and a last line end\n"


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xclip")):
        pytest.skip("needs Xvfb and xclip")
    argv = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Put a script of the test's own first on PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


def pasted():
    argv = ["xclip", "-selection", "clipboard", "-o"]
    return subprocess.run(argv, capture_output=True, timeout=20).stdout.decode()


def test_a_desktop_copy_is_still_there_after_satchel_exits(checkout, display):
    checkout.write({"src/checkout.py": TEXT})
    assert "Copied" in checkout.run("pack", "ENG-2", "--copy").stderr
    assert pasted() == checkout.run("pack", "ENG-2").stdout
    assert TEXT in pasted()


def test_wayland_uses_wl_copy(folder, tool, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "test")
    tool("wl-copy", f"cat > {tmp_path}/held")
    tool("wl-paste", f"cat {tmp_path}/held")
    assert copying.copy(folder.project(), TEXT).outcome == "copied"
    assert (tmp_path / "held").read_text() == TEXT


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "No clipboard tool"), ("exit 1", "tool failed"), ("exec sleep 600", "did not answer")],
)
def test_a_missing_failing_or_hung_tool_is_never_called_a_copy(
    folder, tool, monkeypatch, script, cause
):
    if script:
        monkeypatch.setenv("DISPLAY", "unused")
        tool("xclip", script)
    if cause == "did not answer":
        monkeypatch.setattr(copying, "TOOL_TIMEOUT", 0.5)
    delivery = copying.copy(folder.project(), TEXT)
    assert delivery.outcome == "failed"
    assert cause in delivery.sentence
    assert "copied" not in delivery.sentence.lower()
    assert ".satchel/cache/packet.txt" in delivery.sentence
    assert (folder.root / ".satchel/cache/packet.txt").read_text() == TEXT


def test_over_ssh_the_text_goes_to_the_terminal_and_not_the_far_desktop(folder, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "set")
    written = []
    delivery = copying.copy(folder.project(), "£5", terminal=written.append)
    assert (delivery.outcome, written) == ("sent", ["\x1b]52;c;wqM1\a"])


def test_under_wsl_the_same_characters_reach_windows(folder, tool, tmp_path, monkeypatch):
    # pyperclip knows WSL by /proc/version, which a test cannot change.
    choose = "import pyperclip as p; p.determine_clipboard = p.init_wsl_clipboard"
    (tmp_path / "sitecustomize.py").write_text(choose)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    tool("clip.exe", f"cat > {tmp_path}/held")
    tool("powershell.exe", f"iconv -f UTF-16LE -t UTF-8 {tmp_path}/held | base64 -w0")
    assert copying.copy(folder.project(), TEXT).outcome == "copied"
    assert (tmp_path / "held").read_bytes().decode("utf-16-le") == TEXT
