"""Turn the programs that a shell script runs into acts, by looking each up in the tables.

What the tables' forms cannot express is handled here: dry runs, uploads, forced pushes, SQL and
code that is given to an interpreter.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from satchel.govern.acts import tables
from satchel.govern.acts.operands import acts_on, file_acts
from satchel.govern.acts.options import Arguments, is_word, row_for
from satchel.govern.acts.shell import ShellCommand
from satchel.govern.acts.wrappers import UNSEEN, programs_run
from satchel.records.calls import Act, ActKind

# Inline code that names one of these, and matches WRITING_CODE, may be lifting its own limits.
PROTECTED_NAMES = (
    ".satchel/local",
    ".satchel/config",
    "satchel authorize",
    "satchel.actions.authorize",
)
WRITING_CODE = (
    r"""authorize|(?i:write|remove|unlink|rename|replace|dump|sqlite|rm)|['"][wa]b?\+?['"]"""
)
LOOPBACK = r"|(.*\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]"  # An empty host counts too.


def script_acts(script: str, cwd: str) -> Iterator[Act]:
    """Yield what a script would do. ValueError or RecursionError if it is too big to read."""
    for command in programs_run(script, cwd):
        if not command.contained:
            yield from acts_on("read", command.inputs, command.cwd)
            yield from acts_on("write", command.outputs, command.cwd, ">")
        if command.shows_secret:
            yield Act("secret", what="echo")
        if command.words:
            yield from _acts(command)


def runs_known_check(script: str, cwd: str) -> bool:
    """Tell whether a script runs a program that the tables list as a test or a build."""
    with suppress(ValueError, RecursionError):  # It is too big to read.
        return any(act.kind == "check" for act in script_acts(script, cwd))
    return False


def _acts(command: ShellCommand) -> Iterator[Act]:
    """Yield the acts of one program, which has no wrapper around it any more."""
    program, *args = command.words
    if program == UNSEEN:
        yield Act("destructive", what=f"{UNSEEN} in {args[0]}")
        return
    if program == "cargo" and args and args[0].startswith("+"):  # A toolchain.
        args = args[1:]
    given = Arguments(args, row_for(tables.GLOBAL_OPTIONS, program) or "")
    if _changes_nothing(program, args, given):
        return
    for kind, table in tables.FORMS.items():
        if (words := given.match(row_for(table, program))) is not None:
            what = " ".join([program, *words])
            yield Act(kind, _target(kind, what, given), what)
    if what := _deploys_by_name(program, args, command.cwd):
        yield Act("remote", what=what)
    yield from _uploads(program, given, command.cwd)
    yield from _special_cases(program, given, [*args, command.stdin])
    if command.contained:
        return
    if program in tables.INTERPRETERS:
        yield from _inline_code_acts(args, command)
    yield from file_acts(program, args, command.cwd, command.stdin)


def _special_cases(program: str, given: Arguments, texts: Sequence[str]) -> Iterator[Act]:
    """Yield the acts that the tables' forms cannot express."""
    if program == "satchel":
        yield from (Act("phase", phase, f"--phase {phase}") for phase in given.values("--phase"))
    elif program in tables.DATABASES:
        for text in texts:
            if statement := re.search(tables.SQL_DROPS, text):
                yield Act("destructive", what=" ".join(statement[0].split()[:2]))
    elif program == "git" and given.operands[:1] == ["push"] and _is_forced(given):
        yield Act("destructive", what="git push --force")


def _changes_nothing(program: str, args: Sequence[str], given: Arguments) -> bool:
    """Tell whether a command is a dry run, a request for help, or another harmless form."""
    for name, _, value in (arg.partition("=") for arg in args):
        # After `--`, such an option is an operand, except to a package's script.
        is_option = name in given.options or program in ("npm", "pnpm", "yarn")
        if name in tables.DRY_OPTIONS and is_option and value not in ("false", "none"):
            return True
    is_secret = given.match(row_for(tables.FORMS["secret"], program)) is not None
    return not is_secret and given.match(row_for(tables.HARMLESS, program)) is not None


def _deploys_by_name(program: str, args: Sequence[str], cwd: str) -> str:
    """Return the words that suggest a deployment, for a program that the tables do not know."""
    known = (tables.FORMS["remote"], tables.FILES, tables.FORMS["check"])
    if any(row_for(table, program) is not None for table in known):
        return ""
    if is_word(tables.RELEASE_NAME, program):
        return program
    verb = args[0] if args else ""
    if is_word(tables.SENDING_VERBS, verb) and not os.path.exists(os.path.join(cwd, verb)):
        return f"{program} {verb}"
    return ""


def _is_forced(push: Arguments) -> bool:
    """Tell whether a push may overwrite or delete a branch, by a flag or by its refspec."""
    if push.has("-f -d --force --force-with-lease --delete --mirror"):
        return True
    return any(word.startswith(("+", ":")) for word in push.operands)


def _target(kind: ActKind, what: str, given: Arguments) -> str:
    """Name the remote that an act reaches, or the task that it starts, where the words say."""
    if kind == "claim" or what == "git push":
        return "".join(given.operands[1:2])
    if what in ("ssh", "sftp", "mosh"):
        return _host("".join(given.operands[:1]))
    return "".join(given.values("--context --kube-context --profile --project --registry")[-1:])


def _uploads(program: str, given: Arguments, cwd: str) -> Iterator[Act]:
    """Yield the acts of a request or a copy that sends data to another machine.

    Downloads pass, and so does anything that is sent to this machine.
    """
    hosts = []
    if given.match(row_for(tables.COPIES, program)) is not None:
        hosts = _copy_hosts(given)
    elif (options := row_for(tables.UPLOADS, program)) and (program != "gh" or given.match("api")):
        sent = given.values(options)
        files = [value.partition("@")[2] for value in sent] + given.values("-T --upload-file")
        yield from acts_on("read", files, cwd)
        if _is_write_request(given, sent):
            hosts = _request_hosts(program, given)
    for host in hosts:
        if not is_word(LOOPBACK, host):
            yield Act("remote", host, program)


def _copy_hosts(copy: Arguments) -> list[str]:
    """Return the host of a destination such as `user@host:path`; nothing for a local one."""
    destination = "".join(copy.operands[-1:])
    # A colon in second place belongs to a Windows drive.
    return [_host(destination)] if ":" in destination.partition("/")[0][2:] else []


def _request_hosts(program: str, request: Arguments) -> list[str]:
    """Return the hosts that a request goes to. Where none is named, the program stands for it."""
    urls = [word for word in request.operands if "://" in word]
    urls = urls or [word for word in request.operands if "." in word or ":" in word][:1]
    if program == "gh" or not urls:
        return [program]
    return [_host(url) for url in urls]


def _is_write_request(request: Arguments, body: Sequence[str]) -> bool:
    """Tell whether an HTTP request may change something on the server."""
    words = {word.upper() for word in (*request.values("-X --request --method"), *request.operands)}
    if "GRAPHQL" in words:
        return any("mutation" in value or "@" in value for value in body) or request.has("--input")
    if words & {"POST", "PUT", "PATCH", "DELETE"}:
        return True
    return bool(body) and "GET" not in words and not request.has("-G --get")


def _host(address: str) -> str:
    """Return the host of a URL or of `user@host:path`, in lower case and without its port."""
    authority = address.split("://", 1)[-1].partition("/")[0]
    host = authority.rpartition("@")[2].lower()
    if "]" in host:  # An IPv6 address, which has colons of its own.
        return host[: host.index("]") + 1]
    return host.partition(":")[0]


def _inline_code_acts(args: Sequence[str], command: ShellCommand) -> Iterator[Act]:
    """Yield the acts of code that is given to an interpreter.

    File calls are looked for only after `-c` or `-e`: a longer program on standard input often
    just quotes them.
    """
    line = " ".join(Arguments(args, "-c -e --eval", leading=True).values("-c -e --eval"))
    if line:
        for kind, call in tables.FILE_CALLS:
            yield from acts_on(kind, re.findall(call, line), command.cwd, "code")
    code = f"{line} {command.stdin}"
    for word in PROTECTED_NAMES:
        if word in code and re.search(WRITING_CODE, code):
            yield Act("policy", what=f"code that names {word}")
