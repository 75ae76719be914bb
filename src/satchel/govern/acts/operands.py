"""What a program does to the files that its words name."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from satchel.govern.acts import tables
from satchel.govern.acts.options import Arguments, row_for
from satchel.govern.acts.patches import patch_acts
from satchel.govern.acts.shell import find_patterns
from satchel.govern.paths import expand_path
from satchel.records.calls import Act, ActKind

MASS_DELETE = 20  # Files in one command.
MOST_PATCH = 1_000_000  # Characters that are read of a patch file.


def file_acts(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Yield a program's reads, writes and deletes. Most programs are a row in the tables."""
    if program in ("apply_patch", "patch"):
        yield from _patch(args, cwd, stdin)
    elif program == "git":
        yield from _git(args, cwd, stdin)
    elif program == "find":
        if "-delete" in args and "-empty" not in args:
            yield from acts_on("bulk_delete", find_patterns(args), cwd, "find -delete")
    elif program == "sqlite3":
        yield from _sqlite(args, cwd, stdin)
    elif program == "dd":
        yield from acts_on("read", [arg[3:] for arg in args if arg.startswith("if=")], cwd)
        yield from acts_on("write", [arg[3:] for arg in args if arg.startswith("of=")], cwd)
    elif program == "tar" and args and _extracts(args[0]):
        yield from acts_on("write", Arguments(args, "-C").values("-C"), cwd, program)
    else:
        if outputs := row_for(tables.OUTPUT_OPTIONS, program):
            yield from acts_on("write", Arguments(args, outputs).values(outputs), cwd, program)
        roles = row_for(tables.FILES, program) or ("use", "use", "use", "")
        yield from _operands(program, roles, args, cwd)


def _sqlite(args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Yield sqlite3's act on its file. With no SQL it is interactive, and may change anything."""
    file, *queries = [arg for arg in args if not arg.startswith("-")] or [""]
    sql = " ".join([*queries, stdin]).strip()
    writes = "-readonly" not in args and (not sql or re.search(tables.SQL_CHANGES, sql))
    return acts_on("write" if writes else "use", [file], cwd, "sqlite3")


def acts_on(kind: ActKind, paths: Sequence[str], cwd: str, what: str = "") -> Iterator[Act]:
    """Yield an act of one kind for each file that the paths and globs name."""
    for path in paths:
        if path not in ("", "-"):
            yield from (Act(kind, file, what) for file in expand_path(path, cwd))


def _extracts(mode: str) -> bool:
    return mode == "--extract" or ("x" in mode and not mode.startswith("--"))


def _operands(program: str, roles: tables.Roles, args: Sequence[str], cwd: str) -> Iterator[Act]:
    """Apply a program's row in the tables to its operands."""
    first, between, last, valued = roles
    given = Arguments(args, valued)
    paths = [path for path in given.operands if path]
    if program in tables.IN_PLACE and given.has("-i --in-place --inplace"):
        between = last = "write"
    if first is None and not given.has("-e -f --regexp --expression"):
        # The first operand is a pattern, a script or a mode. Each of jq's --arg takes two more.
        variables = args.count("--arg") + args.count("--argjson")
        paths = paths[2 * variables + 1 :]
    if what := _bulk_delete_label(program, given, paths, cwd):
        yield from acts_on("bulk_delete", paths, cwd, what)
        return
    if last == "write" and between != last:  # A copy or a move, perhaps into a folder.
        paths += given.values("-t")
        if len(paths) > 1 and _is_folder(paths[-1], cwd):
            folder, last = paths.pop(), between
            inside = [os.path.join(folder, os.path.basename(path)) for path in paths]
            yield from acts_on("write", inside, cwd, program)
    if between:
        yield from acts_on(between, paths[:-1], cwd, program)
    if last:
        yield from acts_on(last, paths[-1:], cwd, program)


def _is_folder(path: str, cwd: str) -> bool:
    return path.endswith("/") or os.path.isdir(os.path.join(cwd, path))


def _bulk_delete_label(program: str, given: Arguments, paths: Sequence[str], cwd: str) -> str:
    """Name a delete that takes more than the few files that it lists; empty for any other."""
    if program not in ("rm", "rimraf") and not (program == "git rm" and given.has("-f --force")):
        return ""
    everything = any(os.path.basename(path) == "*" for path in paths)
    if everything or sum(len(expand_path(path, cwd)) for path in paths) > MASS_DELETE:
        return "a mass delete"
    return "rm -r" if program == "rimraf" or given.has("-r -R --recursive") else ""


def _git(args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    before = Arguments(args, tables.GLOBAL_OPTIONS["git"], leading=True)
    cwd = os.path.join(cwd, *before.values("-C"))
    verb, *rest = before.operands or [""]
    if verb == "apply":
        yield from _patch(rest, cwd, stdin)
    if not (roles := row_for(tables.GIT_FILES, verb)):
        return
    *_, valued = roles
    given = Arguments(rest, valued)
    if verb in ("add", "commit"):
        yield from _staging_acts(verb, given, cwd)
    index_only = given.has("--cached --staged -S") and not given.has("--worktree -W")
    if index_only and verb in ("rm", "restore"):
        return
    if verb == "checkout" and rest and _is_branch(rest[0], cwd):
        rest = rest[1:]
    paths = [_pathspec(verb, word) for word in rest if not word.startswith((":!", ":^", ":(exc"))]
    yield from _operands(f"git {verb}", roles, paths, cwd)


def _staging_acts(verb: str, given: Arguments, cwd: str) -> Iterator[Act]:
    """Yield what `git add` or `git commit` does beyond staging the files that it names."""
    if given.has("-A -a -u --all --update") and not given.operands:
        yield Act("stage" if verb == "add" and given.has("-A --all") else "stage_tracked")
    if verb == "add" and given.has("-f --force"):  # It is ignored, perhaps as a secret.
        yield from acts_on("read", given.operands, cwd)


def _pathspec(verb: str, word: str) -> str:
    if verb == "show":
        return word.partition(":")[2] or word
    # Git matches a pattern at any depth.
    return "." if word == ":/" or (verb in ("checkout", "restore") and word[:1] == "*") else word


def _is_branch(name: str, cwd: str) -> bool:
    """Tell whether a folder's name is also a branch's, which git then takes it for."""
    if name.startswith(".") or not os.path.isdir(os.path.join(cwd, name)):
        return False
    from satchel.sources.git import Git

    return bool(Git(Path(cwd)).commit(name))


def _patch(args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    if "--check" in args or "--stat" in args:
        return
    yield from patch_acts([stdin, *args], cwd)
    for file in (os.path.join(cwd, arg) for arg in args):
        with suppress(OSError, ValueError):
            if os.path.isfile(file):
                with open(file, encoding="utf-8-sig", errors="replace") as text:
                    yield from patch_acts([text.read(MOST_PATCH)], cwd)
