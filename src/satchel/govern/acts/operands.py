"""Work out what a program does to the files that its words name.

Most programs are a row of `tables.FILES`. The few whose arguments follow no common pattern, such as
`git`, `find` and `dd`, are handled here.
"""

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
from satchel.records.calls import RECURSIVE_DELETE, Act, ActKind

MASS_DELETE = 20  # Files in one command.
LONGEST_PATCH = 1_000_000  # Characters that are read of a patch file.
EXCLUDING_PATHSPECS = (":!", ":^", ":(exc")


def file_acts(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Yield a program's reads, writes and deletes. One that is not known `use`s its operands."""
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
        yield from acts_on("read", _values_after("if=", args), cwd)
        yield from acts_on("write", _values_after("of=", args), cwd)
    elif program == "tar" and args and _extracts(args[0]):
        yield from acts_on("write", Arguments(args, "-C").values("-C"), cwd, program)
    else:
        if outputs := row_for(tables.OUTPUT_OPTIONS, program):
            yield from acts_on("write", Arguments(args, outputs).values(outputs), cwd, program)
        use = row_for(tables.FILES, program) or tables.FileUse("use")
        yield from _operand_acts(program, use, args, cwd)


def _values_after(prefix: str, args: Sequence[str]) -> list[str]:
    return [arg.removeprefix(prefix) for arg in args if arg.startswith(prefix)]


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
    """Tell whether tar's first argument, such as `xzf` or `-cf`, asks it to extract."""
    return mode == "--extract" or ("x" in mode and not mode.startswith("--"))


def _operand_acts(
    program: str, use: tables.FileUse, args: Sequence[str], cwd: str
) -> Iterator[Act]:
    """Yield an act for each file among a program's operands, as its row in the tables says."""
    if not use.act:
        return
    given = Arguments(args, use.valued)
    paths = [path for path in given.operands if path]
    if use.skips_first and not given.has("-e -f --regexp --expression"):
        variables = args.count("--arg") + args.count("--argjson")  # In jq, each takes two words.
        paths = paths[2 * variables + 1 :]

    if what := _bulk_delete_label(program, given, paths, cwd):
        yield from acts_on("bulk_delete", paths, cwd, what)
    elif program in tables.IN_PLACE and given.has("-i --in-place --inplace"):
        yield from acts_on("write", paths, cwd, program)
    elif use.has_destination:
        yield from _copy_acts(program, use.act, [*paths, *given.values("-t")], cwd)
    else:
        yield from acts_on(use.act, paths, cwd, program)


def _copy_acts(program: str, on_source: ActKind, paths: Sequence[str], cwd: str) -> Iterator[Act]:
    """Yield the acts of a copy, a move or a link. The last path is a file or a folder to write."""
    sources, destination = paths[:-1], paths[-1:]
    if sources and _is_folder(paths[-1], cwd):
        inside = [os.path.join(paths[-1], os.path.basename(source)) for source in sources]
        yield from acts_on("write", inside, cwd, program)
        yield from acts_on(on_source, sources, cwd, program)
    else:
        yield from acts_on(on_source, sources, cwd, program)
        yield from acts_on("write", destination, cwd, program)


def _is_folder(path: str, cwd: str) -> bool:
    return path.endswith("/") or os.path.isdir(os.path.join(cwd, path))


def _bulk_delete_label(program: str, given: Arguments, paths: Sequence[str], cwd: str) -> str:
    """Name a delete that takes more than the few files that it lists; empty for any other."""
    if program not in ("rm", "rimraf") and not (program == "git rm" and given.has("-f --force")):
        return ""
    everything = any(os.path.basename(path) == "*" for path in paths)
    if everything or sum(len(expand_path(path, cwd)) for path in paths) > MASS_DELETE:
        return "a mass delete"
    if program == "rimraf" or given.has("-r -R --recursive"):
        return RECURSIVE_DELETE
    return ""


def _git(args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Yield what a git command does to files in the work tree, and what it stages."""
    before = Arguments(args, tables.GLOBAL_OPTIONS["git"], leading=True)
    cwd = os.path.join(cwd, *before.values("-C"))
    verb, *rest = before.operands or [""]
    if verb == "apply":
        yield from _patch(rest, cwd, stdin)
    use = row_for(tables.GIT_FILES, verb)
    if not use:
        return
    given = Arguments(rest, use.valued)
    if verb in ("add", "commit"):
        yield from _staging_acts(verb, given, cwd)
    index_only = given.has("--cached --staged -S") and not given.has("--worktree -W")
    if index_only and verb in ("rm", "restore"):
        return
    if verb == "checkout" and rest and _is_branch(rest[0], cwd):
        rest = rest[1:]
    paths = [_pathspec(verb, word) for word in rest if not word.startswith(EXCLUDING_PATHSPECS)]
    yield from _operand_acts(f"git {verb}", use, paths, cwd)


def _staging_acts(verb: str, given: Arguments, cwd: str) -> Iterator[Act]:
    """Yield what `git add` or `git commit` does beyond staging the files that it names."""
    if given.has("-A -a -u --all --update") and not given.operands:
        adds_new_files = verb == "add" and given.has("-A --all")
        yield Act("stage" if adds_new_files else "stage_tracked")
    if verb == "add" and given.has("-f --force"):  # It is ignored, perhaps as a secret.
        yield from acts_on("read", given.operands, cwd)


def _pathspec(verb: str, word: str) -> str:
    """Return the path that a git operand reaches: `a.py` for `HEAD:a.py`, `.` for everything."""
    if verb == "show":
        return word.partition(":")[2] or word
    # Git matches a pattern such as `*.py` at any depth.
    reverts_by_pattern = verb in ("checkout", "restore") and word.startswith("*")
    return "." if word == ":/" or reverts_by_pattern else word


def _is_branch(name: str, cwd: str) -> bool:
    """Tell whether a folder's name is also a branch's, which git then takes it for."""
    if name.startswith(".") or not os.path.isdir(os.path.join(cwd, name)):
        return False
    from satchel.sources.git import Git

    return bool(Git(Path(cwd)).commit(name))


def _patch(args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Yield the writes of a patch that is on standard input, in an argument or in a named file."""
    if "--check" in args or "--stat" in args:
        return
    yield from patch_acts([stdin, *args], cwd)
    for file in (os.path.join(cwd, arg) for arg in args):
        with suppress(OSError, ValueError):
            if os.path.isfile(file):
                with open(file, encoding="utf-8-sig", errors="replace") as text:
                    yield from patch_acts([text.read(LONGEST_PATCH)], cwd)
