"""Flatten a shell script to the simple commands that it could run. Nothing is executed.

Every branch counts as taken. Variables, `cd`, loops and pipes are followed as far as their values
can be told from the text, so `d=build; rm -r "$d"` gives the words `rm -r build`. Whatever only the
running shell could know becomes the placeholder `UNKNOWN`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from satchel.govern.acts.options import is_word
from satchel.govern.acts.tables import SECRET_VARIABLE
from satchel.govern.paths import ANY_DEPTH, SECRET, UNKNOWN

MOST_BYTES = 2_000_000
MOST_NODES = 100_000  # Counting each turn of a loop.
LONGEST_VALUE = 10_000  # Characters of a variable, which a script could double on each line.
MOST_SPELLINGS = 64  # Of one loop or one pair of braces.
LONGEST_BRACES = 2000  # Characters of a word whose braces are spelled out.
STATEMENTS = ("command", "redirected_statement", "pipeline", "list", "subshell")
FETCHED = UNKNOWN * 2  # Stands for what a download prints.
ON_SCREEN = ("1", "2", "/dev/stdout", "/dev/stderr", "/dev/tty")  # After `>` or `>&`.
GIT_BASH = os.name == "nt"  # It spells C:/ as /c/.
Variables = dict[str, str]


class ShellCommand(Struct):
    """A program's words, with quotes removed and variables filled in where they are known."""

    words: list[str]
    cwd: str
    stdin: str = ""
    inputs: tuple[str, ...] = ()  # Files that are redirected to it, and from it.
    outputs: tuple[str, ...] = ()
    shows_secret: bool = False  # It prints one, and no file, pipe or substitution takes that.
    contained: bool = False  # It runs in a container, so its paths are not this machine's.
    text: str = ""  # As it was typed, without the pipe or the redirects after it.


def commands(script: str, cwd: str) -> list[ShellCommand]:
    """List a script's commands, in every branch and substitution. ValueError if it is too big."""
    source = script.replace("\\\n", "").replace("\r\n", "\n").encode(errors="replace")
    if len(source) > MOST_BYTES:
        raise ValueError("the command is too long to check")
    tree = Parser(Language(tree_sitter_bash.language())).parse(source)
    reader = _Reader()
    variables = {"PWD": cwd, "HOME": os.path.expanduser("~"), "TMPDIR": os.getenv("TMPDIR", "/tmp")}
    reader.walk(tree.root_node, variables)
    return reader.commands


def known_output(command: ShellCommand) -> str:
    """Return what a command prints, as far as that can be told without running it."""
    name, *args = command.words or [""]
    if name in ("echo", "printf"):
        return " ".join(arg for arg in args if not arg.startswith("-")).replace("\\n", "\n")
    if name == "cat" and not args:
        return command.stdin or UNKNOWN
    if name == "find":
        return "\n".join(find_patterns(args))
    if name == "which" or command.words[:2] == ["command", "-v"]:
        return command.words[-1]
    fixed = {"pwd": command.cwd, "mktemp": "/tmp/mktemp", "curl": FETCHED, "wget": FETCHED}
    return fixed.get(name, UNKNOWN)


def find_patterns(args: Sequence[str]) -> list[str]:
    """Return patterns for the paths that `find` reaches with these arguments.

    `src -name '*.py'` gives `src/**/*.py`. Other tests are ignored, so it may match too much.
    """
    folders = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args))
    names = []
    for index in range(len(folders), len(args) - 1):
        is_negated = args[index - 1] in ("!", "-not")
        if args[index] in ("-name", "-iname") and not is_negated:
            names.append(args[index + 1])
    return [f"{top}/{ANY_DEPTH}/{name}" for top in folders or ["."] for name in names or ["*"]]


class _Reader:
    """Walks a script's syntax tree and collects its commands.

    Each method takes the `variables` as they stand at its node, with the current folder as `PWD`,
    and changes them as the shell would. A subshell gets a copy. `stdin` is the text that would be
    piped in.
    """

    def __init__(self) -> None:
        self.commands: list[ShellCommand] = []
        self._nodes = 0

    def walk(self, node: Node, variables: Variables, stdin: str = "") -> ShellCommand | None:
        """Note the commands under a node, and return the last one to run."""
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise ValueError("the command has too many parts to check")
        if node.type == "command":
            return self._command(node, variables, stdin)
        if node.type == "redirected_statement":
            return self._redirected(node, variables, stdin)
        if node.type == "pipeline":
            return self._pipeline(node, variables, stdin)
        if node.type == "for_statement":
            return self._loop(node, variables)
        if node.type == "variable_assignment":
            self._assign(node, variables)
            return None
        return self._children(node, variables, stdin)

    def _assign(self, node: Node, variables: Variables) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        text = self._value(value, variables) if value else ""
        variables[_text(name)] = text if len(text) < LONGEST_VALUE else UNKNOWN

    def _redirected(self, node: Node, variables: Variables, stdin: str) -> ShellCommand:
        first, body = len(self.commands), node.child_by_field_name("body")
        last = self.walk(body, variables, stdin) if body else None
        if not last:  # A bare `> file` still writes.
            last = self._add([], variables, stdin)
        for child in node.named_children:
            if child.type.endswith("_redirect"):
                self._redirect(child, last, variables)
        if any(map(_diverts, node.named_children)):
            is_list = body and body.type == "list"  # In `a && b > file`, only b's output goes.
            _mark_captured([last] if is_list else self.commands[first:])
        return last

    def _pipeline(self, node: Node, variables: Variables, stdin: str) -> ShellCommand | None:
        last, first = None, len(self.commands)
        for stage in node.named_children:
            _mark_captured(self.commands[first:])  # The previous stage prints into this one.
            first = len(self.commands)
            last = self.walk(stage, dict(variables), stdin)
            stdin = known_output(last) if last else UNKNOWN
        return last

    def _loop(self, node: Node, variables: Variables) -> ShellCommand | None:
        """Walk the body of a `for` loop once for each value of its variable."""
        last, values = None, self._words(node.children_by_field_name("value"), variables)
        for value in values[:MOST_SPELLINGS] or [UNKNOWN]:
            variables[_text(node.child_by_field_name("variable"))] = value
            last = self.walk(node.named_children[-1], variables)
        return last

    def _children(self, node: Node, variables: Variables, stdin: str) -> ShellCommand | None:
        inner = dict(variables) if node.type.endswith(("subshell", "substitution")) else variables
        if node.type == "ERROR":  # The parser failed here, but the shell may still run these words.
            words = [child for child in node.children if child.type in ("word", "command_name")]
            self._add(self._words(words, variables), variables, stdin)
        last = None
        for child in node.named_children:
            last = self.walk(child, inner, stdin) or last
        return last

    def _command(self, node: Node, variables: Variables, stdin: str) -> ShellCommand:
        """Note a simple command, and apply what it does to the shell itself, as `cd` does."""
        parts, redirects = [], []
        for child in node.named_children:
            if child.type.endswith("_redirect"):
                redirects.append(child)
            elif child.type in ("variable_assignment", "subshell"):
                self.walk(child, dict(variables))
            else:
                parts += child.children if child.type == "command_name" else [child]
        command = self._add(self._words(parts, variables), variables, stdin)
        command.text = _text(node)
        for redirect in redirects:
            self._redirect(redirect, command, variables)
        name, *args = command.words or [""]
        if name in ("echo", "printf") and args[:1] != ["-v"] and not any(map(_diverts, redirects)):
            command.shows_secret = SECRET in "".join(args)
        elif name == "read":
            variables.update(dict.fromkeys(args, UNKNOWN))
        elif name in ("cd", "pushd", "popd"):
            _change_folder(name, args, variables)
        return command

    def _add(self, words: list[str], variables: Variables, stdin: str) -> ShellCommand:
        self.commands.append(ShellCommand(words, variables["PWD"], stdin))
        return self.commands[-1]

    def _redirect(self, node: Node, command: ShellCommand, variables: Variables) -> None:
        """Add a redirect to its command, as standard input or as a file that is read or written."""
        if node.type == "herestring_redirect":
            command.stdin = self._value(node.named_children[-1], variables)
        elif node.type == "heredoc_redirect":
            self._here_document(node, command, variables)
        elif words := self._words(node.children_by_field_name("destination"), variables):
            operator = next(child.type for child in node.children if not child.is_named)
            file, *arguments = words  # In `echo > file more`, the grammar puts `more` here too.
            command.words += arguments
            is_descriptor = operator.endswith("&") and file.strip("-").isdigit()  # As in `2>&1`.
            if operator == "<":
                command.inputs += (file,)
            elif ">" in operator and not is_descriptor:
                command.outputs += (file,)

    def _here_document(self, node: Node, command: ShellCommand, variables: Variables) -> None:
        """Read a here-document, and the rest of its opening line, which the grammar puts in it."""
        for child in node.children:
            if child.type == "heredoc_body":
                command.stdin = _text(child)
                self.walk(child, dict(variables))
        for child in node.named_children:
            if child.type.endswith("_redirect"):
                self._redirect(child, command, variables)
            elif child.type == "pipeline":
                self.walk(child, variables, known_output(command))
            elif child.type in STATEMENTS:
                self.walk(child, variables)
        command.words += self._words(node.children_by_field_name("argument"), variables)

    def _words(self, nodes: Sequence[Node], variables: Variables) -> list[str]:
        """Return the words that some nodes expand to. An unquoted variable may give several."""
        words: list[str] = []
        for node in nodes:
            value = self._value(node, variables)
            if GIT_BASH:
                value = re.sub(r"^/([A-Za-z])/", r"\1:/", value)
            if node.type in ("simple_expansion", "expansion", "command_substitution"):
                words += value.split()
            elif _has_braces(node) and len(value) < LONGEST_BRACES:
                words += islice(_braces(value), MOST_SPELLINGS)
            else:
                words.append(value)
        return words

    def _value(self, node: Node, variables: Variables) -> str:
        """Return the text that a word stands for, with UNKNOWN for what only the shell knows."""
        text = _text(node)
        if node.type in ("word", "number"):
            if text == "~" or text.startswith("~/"):
                return variables["HOME"] + text[1:]
            return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
        if node.type in ("raw_string", "ansi_c_string"):
            return text[text.find("'") + 1 : -1]
        if node.type == "string":
            return self._double_quoted(node, variables)
        if node.type == "concatenation":
            return "".join(self._value(child, variables) for child in node.children)
        return self._expansion(node, variables)

    def _double_quoted(self, node: Node, variables: Variables) -> str:
        """Return the text of a double-quoted string, with its expansions filled in."""
        source = node.text or b""
        parts = []
        done = 1  # The bytes of `source` that are dealt with, starting with the opening quote.
        for child in node.named_children:
            if child.type != "string_content":
                end = child.end_byte - node.start_byte
                # The grammar may count the spaces before an expansion as part of it.
                start = end - len((child.text or b"").lstrip())
                parts += [_unescaped(source[done:start]), self._value(child, variables)]
                done = end
        return "".join(parts) + _unescaped(source[done:-1])

    def _expansion(self, node: Node, variables: Variables) -> str:
        """Return the value of a variable or a substitution, and note the commands in it."""
        first = len(self.commands)
        last = self.walk(node, variables)
        _mark_captured(self.commands[first:])
        if node.type == "command_substitution" and last:
            return known_output(last)
        if node.type == "process_substitution" and last and known_output(last) == FETCHED:
            return FETCHED
        # `$NAME` and `${NAME:-default}` both give NAME.
        name = re.split(":?[-=?]", _text(node).strip().strip("${}"), maxsplit=1)[0]
        return variables.get(name, SECRET if is_word(SECRET_VARIABLE, name) else UNKNOWN)


def _change_folder(builtin: str, args: Sequence[str], variables: Variables) -> None:
    target = args[-1] if args else variables["HOME"]
    if builtin == "popd" or target == "-":
        target = variables.get("OLDPWD", UNKNOWN)
    variables["OLDPWD"], variables["PWD"] = variables["PWD"], os.path.join(variables["PWD"], target)


def _mark_captured(captured: Sequence[ShellCommand]) -> None:
    """Note that what these commands print goes elsewhere, and not to the agent."""
    for command in captured:
        command.shows_secret = False


def _diverts(node: Node) -> bool:
    """Tell whether a node is a redirect that sends standard output to a file."""
    return (
        node.type == "file_redirect"
        and _text(node).startswith((">", "1>", "&>"))
        and _text(node.child_by_field_name("destination")) not in ON_SCREEN
    )


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _unescaped(quoted: bytes) -> str:
    text = quoted.decode(errors="replace")
    return re.sub(r'\\([$`"\\])', r"\1", text) if "\\" in text else text


def _has_braces(node: Node) -> bool:
    return node.type == "concatenation" and "{" in map(_text, node.children)


def _braces(word: str) -> Iterator[str]:
    """Yield each word that braces stand for: `src/{a,b}.py` gives `src/a.py` and `src/b.py`."""
    head, _, rest = word.partition("{")
    choices, closed, tail = rest.partition("}")
    if not closed or "," not in choices:
        yield word
        return
    for choice in choices.split(","):
        yield from _braces(head + choice + tail)
