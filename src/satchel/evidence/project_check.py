"""Spell and recognise the project's own check, the `check` in its settings.

satchel never runs it unasked. It tells people and agents how to run it, and must then recognise it
among the recorded runs, however it was quoted.
"""

import os
import shlex

from satchel.records.evidence import Evidence
from satchel.sources.secrets import redact

SHELLS = ("sh", "bash", "dash", "zsh")
OPERATORS = "|&;<>()"
EXPANSIONS = "*?$`~#\n"


def runnable(check: str) -> str:
    """Spell a shell command so that it can follow `satchel run --`, which starts no shell.

    `pytest -q` stays as it is, and `lint && test` becomes `sh -c 'lint && test'`.
    """
    check = check.strip()
    has_shell_syntax = any(sign in check for sign in OPERATORS + EXPANSIONS)
    sets_variable = "=" in check.partition(" ")[0]
    if has_shell_syntax or sets_variable:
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
    has_operator = any(word and not word.strip(OPERATORS) for word in wanted)
    is_chain = has_operator or "\n" in check.strip()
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
