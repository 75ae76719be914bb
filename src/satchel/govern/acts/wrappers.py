"""Find the programs that a script runs in the end, through shells, wrappers and interpreters.

`sudo env CI=1 sh -c 'uv run python -m pytest'` runs `pytest`. Each layer is taken off in turn, and
a script that is given as an argument is parsed like the outer one.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from satchel.govern.acts import tables
from satchel.govern.acts.aliases import expand_alias
from satchel.govern.acts.options import Arguments, is_word, row_for
from satchel.govern.acts.shell import FETCHED, ShellCommand, commands, find_patterns
from satchel.govern.paths import ANY_DEPTH, SECRET, UNKNOWN

UNSEEN = "unseen code"  # Stands for a program that is made or downloaded as the script runs.
MOST_CARRIED = 50  # Words that may come before the command that a program carries.


def programs_run(script: str, cwd: str) -> Iterator[ShellCommand]:
    """Yield the programs that a script runs, with wrappers such as `sudo` and `sh -c` removed."""
    for command in commands(script, cwd):
        yield replace(command, words=[])  # For its redirects, and for what it shows.
        yield from programs_in(command)


def programs_in(command: ShellCommand) -> Iterator[ShellCommand]:
    """Yield the programs that one of a script's simple commands runs."""
    return _unwrapped(command.words, command.cwd, command.stdin)


def program_name(word: str) -> str:
    """Reduce `/usr/bin/python3.12`, `mkfs.ext4` or `vercel@latest` to the name in the tables."""
    name = os.path.basename(word).lower().removesuffix(".exe").partition("@")[0]
    if name.startswith(("python", "mkfs.", "satchel-workbench")):
        return re.split(r"[-.\d]", name)[0]
    return name


def _unwrapped(words: Sequence[str], cwd: str, stdin: str) -> Iterator[ShellCommand]:
    """Yield the programs that one simple command runs, itself included unless it only wraps."""
    words = list(dropwhile(_is_assignment, words))
    if not words:
        return
    program, args = program_name(words[0]), words[1:]
    if program in ("eval", "source", ".") and args[:1] == [FETCHED]:
        yield ShellCommand([UNSEEN, program], cwd)
    elif program in ("eval", "trap"):
        yield from programs_run(" ".join(args[:1] if program == "trap" else args), cwd)
    elif program in tables.SHELLS:
        yield from _shell(program, args, cwd, stdin)
    elif wrapper := row_for(tables.WRAPPERS, program):
        yield from _wrapped(program, wrapper, args, cwd, stdin)
    elif inner := _run_by(program, args):
        yield ShellCommand([program, "run"], cwd)
        yield from _unwrapped(inner, cwd, stdin)
    else:
        yield ShellCommand([program, *args], cwd, stdin)
        yield from _also_run(program, args, cwd, stdin)


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _also_run(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[ShellCommand]:
    """Yield what a program runs besides doing work of its own, as `find -exec` does."""
    if program in tables.INTERPRETERS:
        yield from _interpreted(program, args, cwd, stdin)
    elif program == "find":
        yield from _find(args, cwd)
    elif program == "git" and (script := expand_alias(args, cwd)):
        yield from programs_run(script, cwd)
    elif (form := Arguments(args).match(row_for(tables.CARRIERS, program))) is not None:
        after = [word for word in args if word not in form]
        for command in _carried(after, cwd, stdin):
            yield replace(command, contained=program in tables.CONTAINERS)


def _wrapped(
    program: str, wrapper: tuple[str, int], args: Sequence[str], cwd: str, stdin: str
) -> Iterator[ShellCommand]:
    """Find the command after `sudo`, `xargs` or the like."""
    valued, own_operands = wrapper
    given = Arguments(args, valued, leading=True)
    inner = given.operands[own_operands:]
    if program in ("xargs", "parallel"):
        # Input that is not known may name any number of files, at any depth.
        piped_words = stdin.replace(UNKNOWN, f"{ANY_DEPTH}/{UNKNOWN}").split()
        mark = next(iter(given.values("-I")), "{}")
        inner, stdin = _filled(inner, mark, piped_words), ""
    if inner and " " in inner[0]:
        yield from programs_run(" ".join(inner), cwd)
    elif not (program == "command" and given.has("-v -V")):
        yield from _unwrapped(inner, os.path.join(cwd, *given.values("-C --chdir")), stdin)


def _run_by(program: str, args: Sequence[str]) -> list[str]:
    """Return the command that `uv run` or the like is given; empty for any other command."""
    if not (verbs := row_for(tables.RUNNERS, program)):
        return []
    verb, *rest = Arguments(args, tables.RUNNER_OPTIONS, leading=True).operands or [""]
    if not is_word(verbs, verb):
        return []
    return Arguments(rest, tables.RUNNER_OPTIONS, leading=True).operands


def _carried(words: Sequence[str], cwd: str, stdin: str) -> Iterator[ShellCommand]:
    """Find the command among the words of a program such as `docker run` or `strace`.

    Their options are not in the tables. So a word with a space in it is taken as a script, and the
    first known program as the start of the command.
    """
    known = {*tables.SHELLS, *tables.INTERPRETERS, *tables.DATABASES, "rm", "cat", "npx"}
    for table in tables.FORMS.values():
        for programs in table:
            known.update(programs.split())
    for index, word in enumerate(words[:MOST_CARRIED]):
        is_image = words[index + 1 : index + 2] == [word]  # As in `docker run node node a.js`.
        if " " in word:
            yield from programs_run(word, cwd)
        elif word in known and not is_image:
            yield from _unwrapped(words[index:], cwd, stdin)
            return


def _shell(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[ShellCommand]:
    """Yield what a shell runs: the script after `-c`, a script file, or its standard input."""
    given = Arguments(args, "-o -O", leading=program != "su")
    if given.has("-n"):  # It only checks the syntax.
        return
    script = stdin
    if given.operands and given.has("-c"):
        script = given.operands[-1 if program == "su" else 0]
    elif given.operands and given.operands[0] != "-" and not given.has("-s"):
        script = given.operands[0]
        if script not in (UNKNOWN, SECRET, FETCHED):
            yield from _unwrapped(given.operands, cwd, stdin)
            return
    if script in (UNKNOWN, SECRET, FETCHED):
        yield ShellCommand([UNSEEN, program], cwd)
    else:
        yield from programs_run(script, cwd)


def _interpreted(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[ShellCommand]:
    """Yield what an interpreter runs: shell calls in inline code, a module, or a script file."""
    given = Arguments(args, "-c -e -m -W -X -r --eval", leading=True)
    if code := " ".join(given.values("-c -e --eval")):
        for script in re.findall(tables.SHELL_CALL, code):
            yield from programs_run(script, cwd)
    elif given.has("-m") and "-m" in args:
        yield from _unwrapped(args[args.index("-m") + 1 :], cwd, stdin)
    elif stdin == FETCHED and given.operands[:1] in ([], ["-"]):
        yield ShellCommand([UNSEEN, program], cwd)
    elif not given.has("-i"):
        yield from _unwrapped(given.operands, cwd, stdin)


def _find(args: Sequence[str], cwd: str) -> Iterator[ShellCommand]:
    """Yield the commands of `find -exec`, with `{}` standing for all that the search may reach."""
    for index, arg in enumerate(args):
        if arg in ("-exec", "-execdir", "-ok"):
            words = list(takewhile(lambda word: word not in (";", "+"), args[index + 1 :]))
            yield from _unwrapped(_filled(words, "{}", find_patterns(args[:index])), cwd, "")


def _filled(words: Sequence[str], mark: str, values: Sequence[str]) -> list[str]:
    """Put the values in place of the mark, or else at the end, as `xargs` does."""
    if not words:
        return []
    if not any(mark in word for word in words):
        return [*words, *values]
    filled: list[str] = []
    for word in words:
        if word == mark:
            filled += values
        else:
            filled.append(word.replace(mark, " ".join(values)))
    return filled
