"""Beads' database, read through the person's own `bd`."""

import json
from collections.abc import Collection
from pathlib import Path

from satchel.records.errors import Failed
from satchel.sources.live.programs import LONG_TIMEOUT, run_program
from satchel.sources.trackers.copies import Fetched

REMEDY = "Check that `bd export` works in this folder."


def is_used(root: Path) -> bool:
    return (root / ".beads").is_dir()


def fetch(root: Path, named: Collection[str]) -> Fetched:
    """Load every issue with `bd export`, which gives all their links and text in one call."""
    answer = run_program(root, ("bd", "export"), LONG_TIMEOUT)
    if not answer.succeeded:
        raise Failed(f"bd could not export the issues: {answer.cause}.", remedy=REMEDY)
    try:
        records = [json.loads(line) for line in answer.output.split(b"\n") if line.strip()]
        # Some versions also print what agents have asked Beads to remember.
        return Fetched([record for record in records if record.get("_type", "issue") == "issue"])
    except (ValueError, AttributeError, RecursionError) as error:
        raise Failed("bd did not print one JSON object a line.", remedy=REMEDY) from error
