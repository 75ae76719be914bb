"""The records that pass between `agents.launch` and a host, to start it on a packet.

The host turns a `LaunchRequest` into a `HostCommand`, which `agents.launch` runs.
"""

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


def inline_route(pointer: Limit) -> dict[Route, Limit]:
    """Return the routes of a host that takes its prompt as one argument.

    The packet goes in that argument. On Windows an argument holds only one line, so the prompt
    names the packet's file instead, and `pointer` is how much of a file the host reads.
    """
    if os.name == "nt":
        return {Route.POINTER: pointer}
    # Linux allows 131,071 bytes, and the prompt has words of its own.
    return {Route.INLINE: Limit(bytes=129_000)}


class LaunchRequest(Struct, frozen=True):
    """What a host needs to know to build the command that starts it."""

    route: Route
    prompt: str
    packet: str  # Its text, wherever that travels.
    user_args: Sequence[str]  # The person's own arguments for the host.
    here: Path  # Where those were typed.
    root: Path  # The project as it is now. A new worktree is made only later.
    read_folders: Sequence[str]  # Those outside the worktree that the agent must be able to read.
    write_folders: Sequence[str]  # And those that it must be able to write in.
    hooks: Mapping[str, Any]  # satchel's hooks, as settings.
    is_set_up: bool  # Whether the host's own files hold them already.
    private_folder: Path  # For the files of this launch. The guard lets no agent write there.

    def file_for(self, name: str, content: str) -> Path:
        """Return a path in the private folder for a file with this content.

        The path depends on the content, so that two launches at once do not overwrite each other.
        """
        return self.private_folder / f"{zlib.crc32(content.encode()):08x}-{name}"


class HostCommand(Struct, frozen=True):
    """The arguments, files and environment with which a host is started."""

    arguments: Sequence[str]
    guarded: bool = False  # Whether satchel's hooks are registered for this run.
    files: Mapping[Path, str] = field(default_factory=dict)  # To be written before it starts.
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None  # One of the files, in place of the terminal.
