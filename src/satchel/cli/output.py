"""Results go to stdout, and all else to stderr. Users' text never reaches a terminal raw."""

import io
import sys

from satchel.records.text import printable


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
    if total > 100 and sys.stderr.isatty():
        filled = 24 * done // total
        bar = f"indexing {'█' * filled}{'·' * (24 - filled)} {done:,}/{total:,}"
        print(f"\r{bar if done < total else ' ' * len(bar)}\r", end="", file=sys.stderr, flush=True)
