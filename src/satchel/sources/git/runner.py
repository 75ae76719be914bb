"""Run the user's own git. A call ends in one of three ways.

- It returns git's output.
- It returns None: there is no repository, no git or no commit yet, or git's answer is "no".
- It raises `GitError`, with git's own cause. A failure never passes for an empty answer.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from subprocess import PIPE
from threading import Lock

from satchel.records.errors import Failed
from satchel.sources.git import settings
from satchel.sources.places import installed, worktree_of

# A git process that has been started. Call it with git's input to wait for the output.
Pending = Callable[[bytes], bytes | None]

# These commands would run a repository's content filters, so those are turned off for them.
READS_WORK_TREE = ("status", "diff", "blame", "worktree", "hash-object")
# These exit with 1 to say "no": not ignored, not set, no match, no such commit.
MAY_SAY_NO = ("check-ignore", "config", "grep", "merge-base", "rev-parse", "symbolic-ref")
# What git says of a clone that is sound but not whole, and what to do then.
INCOMPLETE_CLONES = {
    "promisor remote": "This partial clone lacks content. Run `git diff REV` once to fetch it.",
    "no merge base": "If the clone is shallow, run `git fetch --unshallow`.",
}


class GitError(Failed):
    """Git could not answer. `cause` is git's own message, on one line."""

    def __init__(self, command: str, top: Path, message: str) -> None:
        from satchel.sources.secrets import shortened

        lines = [line.strip() for line in message.splitlines() if line.strip()]
        self.cause = shortened(_cause(lines), 400)
        super().__init__(f"git {command} failed: {self.cause}.", remedy=_remedy(lines, top))


def _cause(lines: list[str]) -> str:
    """Join git's first three distinct errors, or its first three lines if it marks none."""
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    causes = list(dict.fromkeys(errors)) or lines
    return "; ".join(causes[:3]).rstrip(".")


def _remedy(lines: list[str], top: Path) -> str:
    for line in lines:
        if line.startswith("git "):  # Git prints the command that helps, as for `safe.directory`.
            return f"If you trust it, run: {line}"
    for words, remedy in INCOMPLETE_CLONES.items():
        if any(words in line for line in lines):
            return remedy
    return f"Repair the repository at {top}: `git status` or `git fsck` says more."


def split_names(output: bytes | None) -> list[str] | None:
    """Split the output of a command that was run with `-z`. None stays None."""
    return None if output is None else os.fsdecode(output).split("\0")[:-1]


class GitRunner:
    """Git in one folder. Paths, given and returned, are relative to that folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, command: str, *args: str, stdin: bytes = b"") -> bytes | None:
        """Return git's output, or None where it has none to give. Raise GitError if it fails."""
        return self.begin(command, *args)(stdin)

    def begin(self, command: str, *args: str) -> Pending:
        """Start git without waiting for it, so that several commands can run at once.

        Call the result with git's input to get what `run` would return. Only that call raises
        GitError. It may be repeated, from any thread, and git still runs only once.
        """
        top, program = self.top, installed("git")
        if not (top and program and os.path.isdir(self.root)):
            return lambda _: None
        try:
            filters = self.filters if command in READS_WORK_TREE else []
            argv = [program, *settings.arguments(command, filters), *args]
            env = settings.environment(top)
            process = subprocess.Popen(
                argv, cwd=self.root, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE
            )
        except GitError as error:
            return _raising(error)
        except (OSError, ValueError) as error:
            return _raising(GitError(command, top, str(error)))

        waiting = Lock()

        @cache
        def wait(stdin: bytes) -> tuple[bytes, bytes]:
            with process:
                return process.communicate(stdin)

        def finish(stdin: bytes) -> bytes | None:
            with waiting:  # Several threads may ask for the same listing.
                output, errors = wait(stdin)
            if process.returncode == 0:
                return output
            if _means_no(command, process.returncode, errors):
                return None
            if ("HEAD" in args or command == "blame") and self._has_no_commit(command):
                return None
            message = errors.decode(errors="replace").strip()
            raise GitError(command, top, message or f"it exited with {process.returncode}")

        return finish

    def names(self, command: str, *args: str) -> list[str] | None:
        """Run a command that lists paths."""
        return split_names(self.run(command, "-z", *args))

    def commit(self, revision: str = "HEAD") -> str | None:
        """Return the full id of the commit that `revision` names; None if it names none."""
        output = self.run(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        if not output and revision == "HEAD":
            # `rev-parse` is as silent about a damaged branch as about a new one. This is not.
            self.run("rev-list", "--max-count=1", "HEAD", "--")
        return output.decode().strip() if output else None

    @property
    def absence(self) -> str:
        """Why git cannot be asked about this project, or an empty string if it can."""
        if not self.top:
            return "it is not in a git repository"
        return "" if installed("git") else "git is not installed"

    @cached_property
    def top(self) -> Path | None:
        """The top of the work tree. An empty `.git` folder, as sandboxes leave, is none."""
        top = worktree_of(self.root)
        while top and _is_empty_folder(top / ".git"):
            top = worktree_of(top.parent) if top != top.parent else None
        return top

    @cached_property
    def prefix(self) -> str:
        """The project's folder in its repository, with its `/`; empty at the top."""
        parts = self.root.relative_to(self.top).parts if self.top else ()
        return "".join(f"{part}/" for part in parts)

    @cached_property
    def filters(self) -> list[str]:
        """The content filters that are set up, such as `filter.lfs`. None of them is ever run."""
        keys = self.names("config", "--name-only", "--get-regexp", r"^filter\.") or []
        names = sorted({key.rpartition(".")[0] for key in keys})
        for name in names:
            if "=" in name:  # `git -c` would cut the name there, and leave the filter on.
                raise GitError("config", self.root, f"{name} cannot be turned off; rename it")
        return names

    def _has_no_commit(self, failed: str) -> bool:
        """Tell whether the branch has no commit yet. `failed` is the command that just failed."""
        if failed == "symbolic-ref":
            return False  # Asking again would recurse for ever.
        branch = self.run("symbolic-ref", "-q", "HEAD")
        if branch is None:
            return False
        return not self.run("rev-parse", "-q", "--verify", os.fsdecode(branch).strip())


def _means_no(command: str, exit_code: int, errors: bytes) -> bool:
    """Tell whether a non-zero exit is git's answer, and not a failure."""
    if command == "blame":
        return b"fatal: no such path" in errors  # The file is not committed.
    return exit_code == 1 and command in MAY_SAY_NO and b"error: " not in errors


def _raising(error: GitError) -> Pending:
    """Put off an error in starting git until the caller asks for the output."""

    def finish(_: bytes) -> bytes | None:
        raise error

    return finish


def _is_empty_folder(path: Path) -> bool:
    try:
        return not os.listdir(path)
    except OSError:
        return False
