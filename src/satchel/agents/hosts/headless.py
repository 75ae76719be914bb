"""The records that pass between `agents.models` and a host, to ask its model one question.

The host turns a `Question` into a `Call`. `agents.models` runs that, and the host reads the output
into a `Reply`.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

# In place of a host's own system prompt, which is long, and about tools that are not there.
ROLE = "You are a software engineer. You have no tools. Answer from the message alone."


class Question(Struct, frozen=True):
    prompt: str
    model: str  # Empty for the host's default.
    folder: Path  # Where the host runs. It holds nothing of any project.
    query: Callable[..., str]  # Runs the host with these arguments, and returns what it prints.


class Call(Struct, frozen=True):
    """A run of a host that has no tool, hook, MCP server or rule file of a project."""

    arguments: Sequence[str]
    stdin: str
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)  # To be written before it starts.
    # What it prints on each failed attempt, if it cannot be told to give up.
    failure_mark: str = ""


class Reply(Struct, frozen=True):
    answer: str = ""
    error: str = ""  # In the host's own words. Some report one and still exit with 0.


def json_lines(output: str) -> Iterator[dict[str, Any]]:
    """Yield each line that is a JSON object. Hosts print notices between them."""
    for line in output.split("\n"):
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                yield record
