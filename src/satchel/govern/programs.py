"""Apply the tables to a shell script: from its commands to their acts."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from satchel.govern import tables
from satchel.govern.acts import patched
from satchel.govern.options import Arguments, row
from satchel.govern.paths import ANY_DEPTH, UNKNOWN, spelled_out
from satchel.govern.shell import commands, found_by
from satchel.records.calls import Act, Deed

MASS_DELETE = 20  # Files in one command.
OWN_WORDS = (".satchel/local", ".satchel/config", "satchel authorize", "satchel.actions.authorize")
LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")


def script_acts(script: str, cwd: str) -> Iterator[Act]:
    for command in commands(script, cwd):
        yield from _on("read", command.inputs, command.cwd)
        yield from _on("write", command.outputs, command.cwd, ">")
        yield from _acts(command.words, command.cwd, command.stdin)


def _acts(words: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    """Take off one wrapper and look again, or else look the program up."""
    while words and words[0].partition("=")[0].isidentifier() and "=" in words[0]:
        words = words[1:]
    if not words:
        return
    program, args = _program(words[0]), words[1:]
    if wrapper := row(tables.WRAPPERS, program):
        given = Arguments(args, wrapper[0], leading=True)
        inner = given.operands[wrapper[1] :]
        if program in ("xargs", "parallel"):
            fed = stdin.replace(UNKNOWN, f"{ANY_DEPTH}/{UNKNOWN}").split()
            inner, stdin = _filled(inner, [*given.values("-I"), "{}"][0], fed), ""
        if inner and " " in inner[0]:
            yield from script_acts(" ".join(inner), cwd)
        elif not (program == "command" and given.has("-v -V")):
            yield from _acts(inner, os.path.join(cwd, *given.values("-C --chdir")), stdin)
    elif inner := _run_by(program, args):
        yield from [Act("recorded")] * (program == "satchel")
        yield from _acts(inner, cwd, stdin)
    elif program in ("eval", "trap"):
        yield from script_acts(" ".join(args[:1] if program == "trap" else args), cwd)
    elif program in tables.SHELLS:
        yield from _shell(program, args, cwd, stdin)
    elif program == "find":
        yield from _find(args, cwd)
    elif program in tables.INTERPRETERS and not (program == "perl" and Arguments(args).has("-i")):
        given = Arguments(args, "-c -e -m -W -X -r --eval", leading=True)
        code = " ".join([*given.values("-c -e --eval"), stdin])
        yield from (Act("policy", what=f"code that names {x}") for x in OWN_WORDS if x in code)
        yield from _known(program, args, cwd, stdin)
        if "-m" in args:
            yield from _acts(args[args.index("-m") + 1 :], cwd, stdin)
        elif not given.has("-c -e --eval"):
            yield from _acts(given.operands, cwd, stdin)
    else:
        yield from _known(program, args, cwd, stdin)


def _program(word: str) -> str:
    """Reduce `/usr/bin/python3.12`, `mkfs.ext4` or `vercel@latest` to the name in the tables."""
    name = os.path.basename(word).lower().removesuffix(".exe").partition("@")[0]
    if name.startswith(("python", "mkfs.", "satchel-workbench")):
        return re.split(r"[-.\d]", name)[0]
    return name


def _run_by(program: str, args: Sequence[str]) -> list[str]:
    """Return the command that `uv run` or the like is given."""
    if not (verbs := row(tables.RUNNERS, program)):
        return []
    verb, *rest = Arguments(args, tables.RUNNER_OPTIONS, leading=True).operands or [""]
    if verb not in verbs.split("|"):
        return []
    return Arguments(rest, tables.RUNNER_OPTIONS, leading=True).operands


def _shell(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    given = Arguments(args, "-o -O", leading=program != "su")
    if given.operands and not given.has("-c -s") and given.operands[0] not in ("-", UNKNOWN):
        yield from _acts(given.operands, cwd, stdin)
        return
    script = given.operands[-(program == "su")] if given.operands and given.has("-c") else stdin
    if script == UNKNOWN or given.operands == [UNKNOWN]:
        yield Act("destructive", what=f"unseen code in {program}")
    yield from script_acts(script, cwd)


def _find(args: Sequence[str], cwd: str) -> Iterator[Act]:
    if "-delete" in args:
        yield from _on("sweep", found_by(args), cwd, "find -delete")
    for at, arg in enumerate(args):
        if arg in ("-exec", "-execdir", "-ok"):
            end = next((to for to in range(at, len(args)) if args[to] in (";", "+")), len(args))
            yield from _acts(_filled(args[at + 1 : end], "{}", found_by(args[:at])), cwd, "")


def _filled(words: Sequence[str], mark: str, values: Sequence[str]) -> list[str]:
    if not any(mark in word for word in words):
        return [*words, *values] if words else []
    joined = " ".join(values)
    return [x for word in words for x in (values if word == mark else [word.replace(mark, joined)])]


def _known(program: str, args: Sequence[str], cwd: str, stdin: str) -> Iterator[Act]:
    given = Arguments(args, row(tables.GLOBAL_OPTIONS, program) or "")
    name = " ".join([program, *given.operands[:1]])
    dry = given.has("-n") and (name in tables.DRY_WITH_N or program in tables.DRY_WITH_N)
    if dry or any(option in given.options for option in tables.HARMLESS):
        return
    for deed, table in tables.FORMS.items():
        forms = row(table, program)
        if forms is not None and (words := given.match(forms)) is not None:
            what = f"{program} {words}".strip()
            yield Act(deed, _target(deed, what, given), what)
    yield from _sends(program, given, cwd)
    if program == "satchel":
        yield from (Act("phase", phase, f"--phase {phase}") for phase in given.values("--phase"))
    if any(word in tables.DATABASES for word in (program, *args)):
        drops = (re.search(tables.DROPS, text) for text in (*args, stdin))
        yield from (Act("destructive", what=" ".join(x[0].split()[:2])) for x in drops if x)
    if program in ("apply_patch", "patch") or name == "git apply":
        if not given.has("--check --stat"):
            yield from patched([stdin, *args, *(_start_of(cwd, arg) for arg in args)], cwd)
    elif program == "dd":
        for key, _, path in (arg.partition("=") for arg in args):
            yield from _on("write" if key == "of" else "read", [path] * (key in ("if", "of")), cwd)
    elif program == "git":
        yield from _git(args, cwd)
    else:
        outputs = given.values(row(tables.OUTPUT_OPTIONS, program) or "")
        yield from _on("write", outputs, cwd, program)
        yield from _files(program, row(tables.FILES, program), args, cwd)


def _target(deed: Deed, what: str, given: Arguments) -> str:
    """Name the remote that an act reaches, or the task that it starts, where the words say."""
    if deed == "claim" or what == "git push":
        return "".join(given.operands[1:2])
    if what in ("ssh", "sftp", "mosh"):
        return _host("".join(given.operands[:1]))
    return "".join(given.values("--context --kube-context --profile --project --registry")[-1:])


def _sends(program: str, given: Arguments, cwd: str) -> Iterator[Act]:
    """Find uploads. Fetching is everyday work, and so is anything sent to this machine."""
    hosts = []
    if program in ("scp", "rsync"):
        hosts = [_host(word) for word in given.operands[-1:] if ":" in word.partition("/")[0][2:]]
    elif program in ("curl", "wget", "http", "https", "xh") or (
        program == "gh" and given.operands[:1] == ["api"]
    ):
        words = {word.upper() for word in (*given.values("-X --request --method"), *given.operands)}
        uploads = tables.UPLOADS if program == "gh" else tables.UPLOADS.partition(" -f ")[0]
        sent = given.values(uploads)
        files = [value.partition("@")[2] for value in sent] + given.values("-T --upload-file")
        yield from _on("read", files, cwd)
        changes = words & {"POST", "PUT", "PATCH", "DELETE"} or "-XPOST" in words
        if changes or (given.has(uploads) and "GET" not in words and not given.has("-G --get")):
            urls = [word for word in given.operands if "." in word or ":" in word]
            urls = [url for url in urls if "://" in url] or urls[:1]
            hosts = ["gh api"] if program == "gh" or not urls else [_host(url) for url in urls]
    yield from (Act("remote", host, program) for host in hosts if host not in ("", *LOOPBACK))


def _host(address: str) -> str:
    name = address.split("://", 1)[-1].partition("/")[0].rpartition("@")[2]
    return (name[: name.find("]") + 1] or name.partition(":")[0]).lower()


def _git(args: Sequence[str], cwd: str) -> Iterator[Act]:
    before = Arguments(args, tables.GLOBAL_OPTIONS["git"], leading=True)
    cwd = os.path.join(cwd, *before.values("-C"))
    verb, *rest = before.operands or [""]
    roles = row(tables.GIT_FILES, verb)
    given = Arguments(rest, roles[3] if roles else "")
    if verb == "push" and (
        given.has("-f -d --force --force-with-lease --delete --mirror")
        or any(word.startswith(("+", ":")) for word in given.operands)
    ):
        yield Act("destructive", what="git push --force")
    if verb in ("add", "commit") and given.has("-A -a -u --all --update") and not given.operands:
        yield Act("stage", what="all" if verb == "add" and given.has("-A --all") else "tracked")
    index_only = given.has("--cached --staged -S") and not given.has("--worktree -W")
    if roles and not (index_only and verb in ("rm", "restore")):
        paths = [word.partition(":")[2] or word if verb == "show" else word for word in rest]
        yield from _files(f"git {verb}", roles, paths, cwd)


def _files(
    program: str, roles: tables.Roles | None, args: Sequence[str], cwd: str
) -> Iterator[Act]:
    first, between, last, valued = roles or ("use", "use", "use", "")
    given = Arguments(args, valued)
    paths = [path for path in given.operands if path]
    if program in tables.IN_PLACE and given.has("-i --in-place --inplace"):
        between = last = "write"
    if first is None and not given.has("-e -f --regexp --expression"):
        paths = paths[1:]  # The pattern, the script or the mode.
    if program == "sqlite3":
        paths = [] if "-readonly" in args else [arg for arg in args if arg[:1] != "-"][:1]
    if last == "write" and between != last:
        paths += given.values("-t")
        if len(paths) > 1 and (paths[-1][-1] == "/" or os.path.isdir(os.path.join(cwd, paths[-1]))):
            folder, last = paths.pop(), between
            inside = [os.path.join(folder, os.path.basename(path)) for path in paths]
            yield from _on("write", inside, cwd, program)
    if program in ("rm", "rimraf"):
        many = sum(len(spelled_out(path, cwd)) for path in paths) > MASS_DELETE or "*" in paths
        if many or program == "rimraf" or given.has("-r -R --recursive"):
            what = "a mass delete" if many else "rm -r"
            yield from _on("sweep", paths, cwd, what)
            return
    if between:
        yield from _on(between, paths[:-1], cwd, program)
    if last:
        yield from _on(last, paths[-1:], cwd, program)


def _on(deed: Deed, paths: Sequence[str], cwd: str, what: str = "") -> Iterator[Act]:
    for path in paths:
        if path not in ("", "-"):
            yield from (Act(deed, file, what) for file in spelled_out(path, cwd))


def _start_of(cwd: str, path: str) -> str:
    file = os.path.join(cwd, path)
    with suppress(OSError, ValueError):
        if os.path.isfile(file):
            with open(file, encoding="utf-8-sig", errors="replace") as text:
                return text.read(1_000_000)
    return ""
