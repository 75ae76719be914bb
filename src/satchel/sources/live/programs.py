"""Run a tracker's own program, as the person would in the project's root."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from satchel.records.errors import Failed, SatchelError
from satchel.sources.places import installed
from satchel.sources.secrets import redact

TIMEOUT = 60  # Seconds, for one task.
LONG_TIMEOUT = 1800  # For all of them.
FORCES_COLOUR = ("CLICOLOR_FORCE", "FORCE_COLOR", "GH_FORCE_TTY")  # They would spoil JSON.


class ProgramResult(Struct, frozen=True):
    """How a program ended."""

    succeeded: bool
    output: bytes
    errors: str

    @property
    def cause(self) -> str:
        """What the program said was wrong, on one line."""
        said = self.errors.strip() or self.output.decode(errors="replace")
        return " ".join(redact(said).split())[:400].rstrip(".") or "it gave no reason"


def run_program(root: Path, argv: Sequence[str], timeout: float = TIMEOUT) -> ProgramResult:
    """Run a program from the PATH, with no shell and no input. Raise if it cannot run or end."""
    if not (program := installed(argv[0])):
        raise SatchelError(f"{argv[0]} is not installed.", remedy="Install it, and try again.")
    env = {name: value for name, value in os.environ.items() if name not in FORCES_COLOUR}
    try:
        done = subprocess.run(
            [program, *argv[1:]],
            cwd=root,
            env=env,
            input=b"",
            capture_output=True,
            timeout=timeout,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        timed_out = isinstance(error, subprocess.TimeoutExpired)
        cause = f"no answer in {timeout:.0f} seconds" if timed_out else error
        raise Failed(f"{argv[0]} failed: {cause}.", remedy="Try again.") from error
    return ProgramResult(done.returncode == 0, done.stdout, done.stderr.decode(errors="replace"))
