"""What passes between `agents.launch` and a host, when it is started on a packet."""

import os
import zlib
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from satchel.records.delivery import Limit


class Route(Enum):
    """How a packet reaches the model."""

    ATTACHED = auto()  # The prompt mentions its file, which the host adds to the first request.
    INLINE = auto()  # It is part of the prompt.
    POINTER = auto()  # The prompt names its file, and the agent spends a step on reading it.


def inline_or(pointer: Limit) -> dict[Route, Limit]:
    """Give the route of a prompt that is one argument. On Windows that holds only one line."""
    if os.name == "nt":
        return {Route.POINTER: pointer}
    # Linux allows 131,071 bytes, and the prompt has words of its own.
    return {Route.INLINE: Limit(bytes=129_000)}


class Order(Struct, frozen=True):
    """What a launch asks of a host."""

    route: Route
    prompt: str
    packet: str  # Its text, wherever that travels.
    words: Sequence[str]  # The person's own arguments for the host.
    here: Path  # Where those were typed.
    root: Path  # The project as it is now. A new worktree is made only later.
    reads: Sequence[str]  # Folders outside the worktree that the agent must be able to read.
    writes: Sequence[str]  # And those that it must be able to write in.
    hooks: Mapping[str, Any]  # satchel's hooks, as settings.
    set_up: bool  # Whether the host's own files hold them already.
    private: Path  # A folder for files of this launch, where the guard lets no agent write.

    def file_for(self, name: str, content: str) -> Path:
        """Name such a file after its content, so that two launches at once do not collide."""
        return self.private / f"{zlib.crc32(content.encode()):08x}-{name}"


class HostCommand(Struct, frozen=True):
    """How a host carries out an order."""

    arguments: Sequence[str]
    guarded: bool = False  # Whether satchel's hooks are registered for this run.
    files: Mapping[Path, str] = field(default_factory=dict)  # To be written before it starts.
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None  # One of the files, in place of the terminal.
