"""The access catalog, resolved ahead of time so that a hook need not load the settings."""

import os
from pathlib import Path

from msgspec import Struct

from satchel.govern.claims import seal
from satchel.govern.paths import compiled
from satchel.records.errors import SatchelError
from satchel.records.govern import Paths
from satchel.store.cache import UNSETTLED, Cache, stamp


class Policy(Struct, frozen=True):
    """What no task may read or write. It holds limits only, never rights."""

    no_read: Paths = Paths()
    no_write: Paths = Paths()
    personal: str = ""  # The folder of the personal settings.
    inputs: str = UNSETTLED


def policy_of(root: Path) -> Policy:
    """Return the stored policy, resolving it again if a settings file has changed.

    While a settings file cannot be read, the last good catalog stays in force.
    """
    cache = Cache(root / ".satchel" / "cache")
    stored = cache.load("policy", Policy)
    if stored and stored.inputs and stored.inputs == _inputs(root, stored.personal):
        return stored
    from satchel.sources.places import find_root, personal_folder
    from satchel.sources.settings import load_settings

    personal = os.path.realpath(personal_folder())
    inputs = _inputs(root, personal)
    try:
        access = load_settings(root).settings.access
    except SatchelError:
        return stored or Policy(personal=personal)
    policy = Policy(compiled(access.no_read), compiled(access.no_write), personal, inputs)
    if find_root(root):  # An agent that passes through some other folder leaves nothing there.
        cache.save("policy", policy)
    return policy


def _inputs(root: Path, personal: str) -> str:
    stamps = [
        stamp(os.path.join(folder, "config.toml")) for folder in (personal, root / ".satchel")
    ]
    homes = [os.environ.get(name, "") for name in ("HOME", "XDG_CONFIG_HOME")]
    return UNSETTLED if UNSETTLED in stamps else "|".join([seal(root), *stamps, *homes])
