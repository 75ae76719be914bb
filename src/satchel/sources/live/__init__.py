"""Fetches tasks from trackers that only their own program can read, such as GitHub's `gh`.

The program runs only when a person asks for it. `satchel fetch` saves the result as a local copy,
which `trackers.copies` describes, and other commands read that copy.
"""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from satchel.sources.trackers.copies import Fetched


class LiveTracker(Protocol):
    """What the module of a tracker that is registered with a `program` provides."""

    def is_used(self, root: Path) -> bool:
        """Tell whether the project seems to keep tasks there, without running the program."""

    def fetch(self, root: Path, named: Collection[str]) -> Fetched:
        """Load the open tasks, those that they wait for, and any of the `named` ids that exist."""


def live_tracker(name: str) -> LiveTracker:
    return cast(LiveTracker, import_module(f"{__name__}.{name}"))
