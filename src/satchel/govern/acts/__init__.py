"""What a tool call would do, told from its words alone.

A shell command passes through three steps. `shell` flattens the script to simple commands,
`wrappers` finds the programs that those run in the end, and `programs` and `operands` look each
one up in `tables`.
"""

import os

from satchel.govern.acts.patches import patch_acts
from satchel.govern.paths import expand_path
from satchel.records.calls import Act, Event


def acts_of(event: Event) -> list[Act]:
    """List a call's acts. ValueError or RecursionError if its command is too big to check."""
    cwd = os.path.join(event.cwd, event.folder)
    acts = [Act("read", file) for path in event.reads for file in expand_path(path, cwd)]
    acts += [Act("write", os.path.join(cwd, os.path.expanduser(path))) for path in event.writes]
    acts += patch_acts([event.patch], cwd)
    if event.phase:
        acts.append(Act("phase", event.phase, event.phase))
    if event.command:
        from satchel.govern.acts.programs import script_acts

        acts += script_acts(event.command, cwd)
    return list(dict.fromkeys(acts))
