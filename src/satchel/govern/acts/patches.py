"""The files that a patch would change."""

import os
import re
from collections.abc import Iterator, Sequence

from satchel.records.calls import Act

PATCHED = r"(?m)^[ \t]*(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/)([^\t\r\n]+)"


def patch_acts(patches: Sequence[str], cwd: str) -> Iterator[Act]:
    """Yield a write for each file of a unified diff or of Codex's patch format."""
    for patch in filter(None, patches):
        for path in re.findall(PATCHED, patch):
            yield Act("write", os.path.join(cwd, path.strip()))
