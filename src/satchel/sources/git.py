"""The user's own git, run so that a repository's configuration cannot start a command."""

import os
import subprocess
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE

from satchel.records.once import once
from satchel.sources.places import installed, worktree_of

SAFE = (
    "--no-optional-locks",
    "--no-pager",
    *("-c", "core.fsmonitor=false"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "log.showSignature=false"),
    *("-c", "protocol.allow=never"),  # A partial clone would fetch what it lacks.
)
READS_WORK_TREE = ("status", "diff", "blame", "worktree")
PRINTS_DIFFS = ("diff", "log", "show")


def split_names(output: bytes | None) -> list[str] | None:
    return None if output is None else os.fsdecode(output).split("\0")[:-1]


class Git:
    """Git in the project's root. Paths, given and returned, are relative to that root."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, command: str, *args: str, stdin: bytes = b"") -> bytes | None:
        """Return git's output, or None if it failed, is not installed or has no repository."""
        return self.begin(command, *args)(stdin)

    def begin(self, command: str, *args: str) -> Callable[[bytes], bytes | None]:
        """Start git, and return the function that gives it its input and waits for its output."""
        if not self.top or not (program := installed("git")):
            return lambda _: None
        options = [*SAFE, *(self._no_filters if command in READS_WORK_TREE else ())]
        if command != "check-ignore":  # It alone refuses the flag.
            options.append("--literal-pathspecs")
        if command in PRINTS_DIFFS:
            args = ("--no-ext-diff", "--no-textconv", "--no-color", *args)
        if command in ("status", "diff"):  # A submodule has its own filters.
            args = ("--ignore-submodules=dirty", *args)
        argv = [program, *options, command, *args]
        try:
            process = subprocess.Popen(argv, cwd=self.root, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        except (OSError, ValueError):
            return lambda _: None

        def finish(stdin: bytes) -> bytes | None:
            with process:
                output = process.communicate(stdin)[0]
            return None if process.returncode else output

        return finish

    def names(self, command: str, *args: str) -> list[str] | None:
        """Run a command that lists paths."""
        return split_names(self.run(command, "-z", *args))

    def commit(self, revision: str = "HEAD") -> str | None:
        """Return the full id of the commit that `revision` names."""
        found = self.run(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        return found.decode().strip() if found else None

    def files(self) -> list[str] | None:
        """List the files that are not ignored, as they were when first asked for."""
        return split_names(self._listing(b""))

    def look_ahead(self) -> None:
        """Start on `files` now, so that git works while the caller does."""
        _ = self._listing

    def changed(self, revision: str, *paths: str) -> list[str] | None:
        """List the tracked files that differ from a revision, or with `--cached` are staged."""
        return self.names(
            "diff", "--name-only", "--no-renames", "--relative", revision, "--", *paths
        )

    def untracked(self) -> list[str]:
        """List the files that git neither tracks nor ignores."""
        return self.names("ls-files", "-o", "--exclude-standard") or []

    def own_file(self, name: str) -> Path | None:
        """Return where git keeps one of its own files, such as `info/exclude`."""
        found = self.run("rev-parse", "--git-path", name)
        return self.root / os.fsdecode(found).removesuffix("\n") if found else None

    def dirty(self) -> list[str] | None:
        """List the files that differ from HEAD, new ones too; None where git cannot say."""
        return self.begin_dirty()()

    def begin_dirty(self) -> Callable[[], list[str] | None]:
        """Set git to work now, and return the function that waits for what `dirty` gives."""
        options = ("-z", "--porcelain", "--no-renames", "--untracked-files=all")
        finish = self.begin("status", *options, ".")

        @cache
        def dirty() -> list[str] | None:
            rows = split_names(finish(b""))
            if rows is None or self.top is None:
                return None
            prefix = "".join(f"{part}/" for part in self.root.relative_to(self.top).parts)
            return sorted({row[3:].removeprefix(prefix) for row in rows})

        return dirty

    @cached_property
    def top(self) -> Path | None:
        return worktree_of(self.root)

    @once
    def _listing(self) -> Callable[[bytes], bytes | None]:
        return cache(self.begin("ls-files", "-zco", "--exclude-standard"))

    @cached_property
    def _no_filters(self) -> list[str]:
        keys = self.names("config", "--name-only", "--get-regexp", r"^filter\.") or []
        return [
            word
            for name in sorted({key.rpartition(".")[0] for key in keys})
            for setting in ("clean=", "smudge=", "process=", "required=false")
            for word in ("-c", f"{name}.{setting}")
        ]
