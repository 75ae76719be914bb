"""The project's own check: `check` in the settings. satchel quotes it, and never runs it."""

import os
import shlex

from satchel.records.evidence import Evidence
from satchel.sources.secrets import redact

SHELLS = ("sh", "bash", "dash", "zsh")
OPERATORS = "|&;<>()"
EXPANSIONS = "*?$`~#\n"


def runnable(check: str) -> str:
    """Spell the check as it must follow `satchel run --`, which starts no shell by itself."""
    check = check.strip()
    if any(sign in check for sign in OPERATORS + EXPANSIONS) or "=" in check.partition(" ")[0]:
        return shlex.join(["sh", "-c", check])
    return check


def is_check(run: Evidence, check: str) -> bool:
    """Tell whether a run was of the whole check, in the project's root, however it was quoted."""
    wanted = _words(redact(check))
    if not wanted or run.folder:
        return False
    if run.command == redact(shlex.join(["sh", "-c", check.strip()])):
        return True
    ran = _words(run.command)
    if len(ran) == 3 and os.path.basename(ran[0]) in SHELLS and ran[1] == "-c":
        return _words(ran[2]) == wanted
    # With no shell, the `&&` of `lint && test` is only an argument to `lint`.
    is_chain = "\n" in check.strip() or any(not word.strip(OPERATORS) for word in wanted if word)
    return ran in (wanted, ["env", *wanted]) and not is_chain


def _words(command: str) -> list[str]:
    """Split a command as a shell does, with each operator as a word of its own."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=OPERATORS)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:  # A quote is left open.
        return command.split()
