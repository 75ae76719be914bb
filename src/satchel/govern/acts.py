"""What a tool call would do, told from its words alone."""

import os
import re
from collections.abc import Iterator, Sequence

from satchel.govern.paths import spelled_out
from satchel.records.calls import Act, Event

PATCHED = r"(?m)^[ \t]*(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/)([^\t\r\n]+)"


def acts_of(event: Event) -> list[Act]:
    """List a call's acts. ValueError or RecursionError if its command is too big to check."""
    cwd = os.path.join(event.cwd, event.folder)
    acts = [Act("read", file) for path in event.reads for file in spelled_out(path, cwd)]
    acts += [Act("write", os.path.join(cwd, os.path.expanduser(path))) for path in event.writes]
    acts += patched([event.patch], cwd)
    if event.phase:
        acts.append(Act("phase", event.phase, event.phase))
    if event.command:
        from satchel.govern.programs import script_acts

        acts += script_acts(event.command, cwd)
    return list(dict.fromkeys(acts))


def patched(patches: Sequence[str], cwd: str) -> Iterator[Act]:
    """Yield a write for each file of a unified diff or of Codex's patch format."""
    for patch in filter(None, patches):
        for path in re.findall(PATCHED, patch):
            yield Act("write", os.path.join(cwd, path.strip()))
