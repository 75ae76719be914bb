"""Open a file in the user's editor."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from satchel.actions.project import Project
from satchel.records.errors import Failed, SatchelError


def edit_file(project: Project, where: str) -> None:
    """Run $VISUAL or $EDITOR on `path` or `path:line`, and wait for it to close."""
    path, _, line = where.rpartition(":")
    if not line.isdecimal():
        path, line = where, "1"
    default = "notepad" if os.name == "nt" else "vi"
    typed = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    try:
        program, *options = _split(typed)
        place = _arguments_to_open(Path(program).stem.lower(), str(project.root / path), line)
        status = subprocess.call([shutil.which(program) or program, *options, *place])
    except (OSError, ValueError) as error:
        raise Failed(f"Cannot start {typed}.", remedy="Set EDITOR to your editor.") from error
    if status:
        raise Failed(f"{typed} left with status {status}.", remedy="Check VISUAL and EDITOR.")


def location_in(project: Project, error: SatchelError) -> str:
    """Return the `path:line` of the first file that an error names; empty if it names none."""
    words = (word.rstrip(":.,") for word in error.problem.split())
    path = next((word for word in words if os.path.isfile(project.root / word)), "")
    line = re.search(r"\bline (\d+)", error.problem)
    return f"{path}:{line[1]}" if path and line else path


def _split(command: str) -> list[str]:
    if os.name == "nt":  # There, a backslash is part of a path and escapes nothing.
        command = command.replace("\\", "\\\\")
    return shlex.split(command)


def _arguments_to_open(editor: str, file: str, line: str) -> list[str]:
    """Return the arguments that make an editor open a file, at a line if it can."""
    if editor in ("code", "code-insiders", "codium", "cursor", "windsurf"):
        return ["--goto", f"{file}:{line}"]
    if editor in ("subl", "zed", "hx", "helix"):
        return [f"{file}:{line}"]
    if editor in ("notepad", "open"):
        return [file]
    return [f"+{line}", file]
