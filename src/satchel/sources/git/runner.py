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
        faults = [line for line in lines if line.startswith(("fatal: ", "error: "))]
        causes = dict.fromkeys(line.partition(": ")[2] for line in faults) or lines
        self.cause = shortened("; ".join(list(causes)[:3]).rstrip("."), 400)
        # Where git knows the cure, as for `safe.directory`, it prints the command.
        if cures := [line for line in lines if line.startswith("git ")]:
            remedy = f"If you trust it, run: {cures[0]}"
        elif hints := [hint for words, hint in INCOMPLETE_CLONES.items() if words in message]:
            remedy = hints[0]
        else:
            remedy = f"Repair the repository at {top}: `git status` or `git fsck` says more."
        super().__init__(f"git {command} failed: {self.cause}.", remedy=remedy)


def split_names(output: bytes | None) -> list[str] | None:
    return None if output is None else os.fsdecode(output).split("\0")[:-1]


class GitRunner:
    """Git in one folder. Paths, given and returned, are relative to that folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, command: str, *args: str, stdin: bytes = b"") -> bytes | None:
        """Return git's output, or None where it has none to give. Raise GitError if it fails."""
        return self.begin(command, *args)(stdin)

    def begin(self, command: str, *args: str) -> Callable[[bytes], bytes | None]:
        """Start git, and return the function that gives it its input and ends as `run` does.

        Only that function raises GitError, and it may be called more than once.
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
            if process.returncode == 1 and command in MAY_SAY_NO and b"error: " not in errors:
                return None
            if command == "blame" and b"fatal: no such path" in errors:  # It is not committed.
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
        found = self.run(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        if not found and revision == "HEAD":
            # `rev-parse` is as silent about a damaged branch as about a new one. This is not.
            self.run("rev-list", "--max-count=1", "HEAD", "--")
        return found.decode().strip() if found else None

    @property
    def absence(self) -> str:
        """Say why git has nothing to tell about this project; empty where it has."""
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
        """Tell whether a command failed only because the branch is still to be born."""
        if failed == "symbolic-ref":
            return False
        branch = self.run("symbolic-ref", "-q", "HEAD")
        return branch is not None and not self.run(
            "rev-parse", "-q", "--verify", os.fsdecode(branch).strip()
        )


def _raising(error: GitError) -> Callable[[bytes], bytes | None]:
    def finish(_: bytes) -> bytes | None:
        raise error

    return finish


def _is_empty_folder(path: Path) -> bool:
    try:
        return not os.listdir(path)
    except OSError:
        return False
