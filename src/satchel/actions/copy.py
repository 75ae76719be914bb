"""Put text on the clipboard, and say only what is known about whether it arrived."""

import base64
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from satchel.actions import clipboard
from satchel.actions.project import Project
from satchel.store.folders import write_atomically

TOOL_TIMEOUT = 5.0  # Seconds that a clipboard tool gets to answer.
SPARE_FILE = "packet.txt"


class Delivery(Struct, frozen=True):
    """What became of a copy, and a sentence that says so.

    `copied` was read back from the desktop's clipboard or tmux's buffer. `sent` went to the
    terminal, which gives no receipt. `failed` went nowhere but, if possible, a file.
    """

    outcome: Literal["copied", "sent", "failed"]
    sentence: str


def copy(project: Project, text: str, *, terminal: Callable[[str], None] | None = None) -> Delivery:
    """Try the desktop, then tmux, then the terminal; an unconfirmed copy is also kept in a file.

    A caller that owns the screen passes `terminal`, which writes an escape sequence to it.
    """
    # Over SSH the desktop's clipboard is the far machine's, unless a display is forwarded.
    remote = "SSH_CONNECTION" in os.environ and "DISPLAY" not in os.environ
    trouble = "Over SSH" if remote else _to_desktop(text)  # Empty if the copy worked.
    if not trouble:
        return Delivery("copied", "Copied to the clipboard.")
    if "TMUX" in os.environ and _to_tmux(text):
        return Delivery("copied", "Copied to the tmux buffer, and offered to your terminal.")
    spare = _keep(project, text)
    if _to_terminal(text, terminal):
        return Delivery("sent", f"Sent to the terminal, which does not confirm. {spare}")
    return Delivery("failed", f"{trouble}, so the clipboard is unchanged. {spare}")


def _to_desktop(text: str) -> str:
    """Return what went wrong; empty if the text was read back from the clipboard.

    pyperclip runs in a process of its own. It waits on its tool without a limit, and the tool
    would write over the screen, hold our pipes open and die with our terminal.
    """
    argv = [sys.executable, "-P", "-m", "satchel.actions.clipboard"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as child:
        try:
            child.communicate(text.encode(), timeout=TOOL_TIMEOUT)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
            return "The clipboard tool did not answer"
    if child.returncode == clipboard.NO_TOOL:
        return "No clipboard tool or display was found"
    return "The clipboard tool failed" if child.returncode else ""


def _to_tmux(text: str) -> bool:
    """Put text in tmux's buffer, and tell whether it could be read back."""

    def tmux(*args: str, stdin: bytes = b"") -> bytes | None:
        with suppress(OSError, subprocess.SubprocessError):
            argv = ["tmux", *args]
            done = subprocess.run(argv, input=stdin, capture_output=True, timeout=TOOL_TIMEOUT)
            return None if done.returncode else done.stdout
        return None

    data = text.encode()
    # -w hands the text on to the outer terminal; tmux before 3.2 lacks it.
    if tmux("load-buffer", "-w", "-", stdin=data) is None:
        tmux("load-buffer", "-", stdin=data)
    return tmux("save-buffer", "-") == data


def _to_terminal(text: str, write: Callable[[str], None] | None) -> bool:
    """Ask the terminal to copy text, with an OSC 52 sequence. Return False if there is none."""
    sequence = f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
    if write:
        write(sequence)
    elif sys.stderr.isatty():
        print(sequence, end="", file=sys.stderr, flush=True)
    else:
        return False
    return True


def _keep(project: Project, text: str) -> str:
    """Save the text in a file, and return a sentence that says where, or what to do instead."""
    cache = project.tree.cache
    with suppress(OSError):
        if cache.writable():
            file = cache.folder / SPARE_FILE
            write_atomically(file, text)
            return f"It is saved in {os.path.relpath(file, project.here)}."
    return "Export it to a file instead if it does not paste."
