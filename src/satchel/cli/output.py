"""Printing for the command line.

`emit` prints a result on stdout, and `say` prints anything else on stderr. Both show control
characters as visible signs, so that text from a project cannot steer the terminal.
"""

import io
import sys

from satchel.records.text import printable

PROGRESS_WIDTH = 24  # Cells.
QUICK_TO_INDEX = 100  # Files. For so few, a progress bar would only flicker.


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def emit(text: str) -> None:
    """Print a result, ending in one line end."""
    if text:
        sys.stdout.write(printable(text).removesuffix("\n") + "\n")


def emit_json(value: object) -> None:
    """Print plain data or records as JSON."""
    import msgspec

    emit(msgspec.json.format(msgspec.json.encode(value), indent=1).decode())


def say(text: str) -> None:
    """Tell the person something that is not the result."""
    from satchel.actions.project import redact

    sys.stdout.flush()  # So that the two streams keep their order in one pipe.
    print(printable(redact(text)), file=sys.stderr, flush=True)


def agreed(question: str) -> bool:
    """Ask a person at the terminal. With nobody there, the answer is no."""
    if not sys.stdin.isatty():
        return False
    sys.stdout.flush()
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_progress(done: int, total: int) -> None:
    """Draw the index's progress on a terminal, and wipe it at the end."""
    if total <= QUICK_TO_INDEX or not sys.stderr.isatty():
        return
    filled = PROGRESS_WIDTH * done // total
    line = f"indexing {'█' * filled}{'·' * (PROGRESS_WIDTH - filled)} {done:,}/{total:,}"
    if done >= total:
        line = " " * len(line)
    print(f"\r{line}\r", end="", file=sys.stderr, flush=True)
