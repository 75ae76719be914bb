"""Recognise shell scripts that exit 0 whatever their tests did.

`pytest | tail` exits with the status of `tail`, and `jest; ls` with that of `ls`. The script is
parsed, the tests and builds in it are found, and the exit status of each is followed outward.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

LONGEST_SCRIPT = 100_000  # Characters.
# A command that tests, builds or lints: by its program, a script's name, or a subcommand.
CHECK = re.compile(
    r"(?<![\w.-])(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|mypy|tsc|eslint)"
    r"(?![\w./-])|\w (?:--)?(?:test|build|lint)(?![\w./-])|^\S*/\S*tests?(?:\.\w+)?(?: |$)"
    r"|^(?:(?:ba)?sh|python[\d.]*|node) \S*test\S*\.\w+(?: |$)"
)
# These may have such a word among their arguments, and run nothing.
MERELY_NAMES = re.compile(r"(?:echo|printf|cat|[ef]?grep|rg|ls|cd|rm|mkdir|which|command -v|tee) ")
# A script that has one of these looks at a status itself, and passes a failure on.
EXITS_WITH_FAILURE = re.compile(r"\b(?:exit|return) +[^0\s]|\bfalse\b|\bwait +\S")
KEEPS_PIPE_STATUS = re.compile(r"pipefail|(?i:pipestatus)")
STOPS_AT_FAILURE = re.compile(r"(?:\bset|sh)(?: -\w+| pipefail)* -\w*e|errexit")
SEQUENCES = ("program", "subshell", "compound_statement", "do_group", "command_substitution")


def discards_status(command: str) -> bool:
    """Tell whether a `sh -c SCRIPT` command could exit 0 though a test or build in it fails."""
    source = _script_of(command)[:LONGEST_SCRIPT].encode(errors="replace")
    script = Parser(Language(tree_sitter_bash.language())).parse(source).root_node
    return any(_is_discarded(check, command) for check in _checks(script))


def _script_of(command: str) -> str:
    """Return the SCRIPT of `sh -c SCRIPT`; empty if the command has none."""
    try:
        words = shlex.split(command)
    except ValueError:  # Redaction took a quote away.
        return command.partition("c ")[2].strip("'")
    for flag, script in pairwise(words):
        if re.fullmatch(r"-\w*c", flag):
            return script
    return ""


def _checks(script: Node) -> Iterator[Node]:
    """Yield the commands in a parsed script that run a test, a build or a linter."""
    pending = [script]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type == "command":
            words = [child for child in node.children if child.type != "variable_assignment"]
            text = b" ".join(word.text or b"" for word in words).decode(errors="replace")
            if CHECK.search(text) and not MERELY_NAMES.match(text):
                yield node


def _is_discarded(check: Node, command: str) -> bool:
    """Tell whether a script could exit with 0 though this check in it fails.

    The check's exit status is followed outward, through each construct around it.
    """
    is_handled = bool(EXITS_WITH_FAILURE.search(command))
    would_stop = bool(STOPS_AT_FAILURE.search(command))
    node = check
    while parent := node.parent:
        following = node.next_sibling.type if node.next_sibling else ""
        if following in ("|", "|&") and not KEEPS_PIPE_STATUS.search(command):
            return True
        if following == "&&":
            would_stop = False  # `set -e` passes over a failure to the left of `&&`.
        is_condition = node in parent.children_by_field_name("condition")
        if following in ("||", "&") or is_condition or parent.type == "negated_command":
            return not is_handled
        if parent.type in SEQUENCES and _has_later_statement(node) and not would_stop:
            return not is_handled
        if parent.type == "command":  # As in `echo "$(pytest)"`.
            return True
        node = parent
    return False


def _has_later_statement(node: Node) -> bool:
    later = node.next_named_sibling
    while later and later.type == "comment":
        later = later.next_named_sibling
    return later is not None
