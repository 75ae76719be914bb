"""Expand git's aliases, so that the guard sees `git p` as whatever `alias.p` says."""

import os
from collections.abc import Sequence
from pathlib import Path

from satchel.govern.acts import tables
from satchel.govern.acts.options import Arguments


def expand_alias(args: Sequence[str], cwd: str) -> str:
    """Return the shell script that git's arguments stand for; empty if they name no alias."""
    given = Arguments(args, tables.GLOBAL_OPTIONS["git"], leading=True)
    verb, *rest = given.operands or [""]
    if not verb or verb in tables.GIT_COMMANDS.split():
        return ""
    import shlex

    from satchel.sources.git import Git

    git = Git(Path(os.path.realpath(os.path.join(cwd, *given.values("-C")))))
    key, meaning = f"alias.{verb}".lower(), ""
    settings = []
    for setting in given.values("-c"):  # The command itself may define the alias.
        settings += ["-c", setting]
        name, _, value = setting.partition("=")
        if name.lower() == key:
            meaning = value
    meaning = meaning or os.fsdecode(git.run("config", "--get", key) or b"").strip()
    if not meaning:
        return ""
    if meaning.startswith("!"):  # Git runs it in a shell, at the top of the work tree.
        return f"cd {shlex.quote(str(git.top or git.root))}; {meaning[1:]} {shlex.join(rest)}"
    return shlex.join(["git", "-C", str(git.root), *settings, *shlex.split(meaning), *rest])
