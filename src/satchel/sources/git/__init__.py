"""The questions that satchel asks git about a project.

`Git` is what the rest of satchel uses. `runner` starts the process, with the options in `settings`.
`changes` works out which files differ, and `patch` parses a diff.

Without a repository, a method returns None or an empty list. Where git fails, it raises `GitError`.
"""

import os
from collections.abc import Callable
from pathlib import Path

from satchel.records.once import once
from satchel.records.text import printable
from satchel.sources.git import changes
from satchel.sources.git.runner import GitError, GitRunner, Pending, split_names

__all__ = ["Git", "GitError"]


class Git(GitRunner):
    """Git in the project's root. Paths, given and returned, are relative to that root."""

    def files(self) -> list[str] | None:
        """List the files that are not ignored, as they were when first asked for."""
        return split_names(self._listing(b""))

    def lists(self, path: str) -> bool:
        """Tell whether `files` would list one file. In a large project, this is far quicker."""
        return path in (self.names("ls-files", "-co", "--exclude-standard", "--", path) or ())

    def nested(self) -> list[str]:
        """List the repositories inside this one that are not submodules, each with its `/`."""
        if b"/\0" not in (self._listing(b"") or b""):
            return []
        return [printable(name) for name in self.files() or () if name.endswith("/")]

    def not_checked_out(self) -> list[str]:
        """List the tracked files that a sparse checkout leaves out of the work tree."""
        rows = self.names("ls-files", "-t") or []
        return [row[2:] for row in rows if row.startswith("S ")]

    def begin_listing(self) -> None:
        """Start the listing for `files` now, so that git runs while the caller does other work."""
        _ = self._listing

    @property
    def is_listing_begun(self) -> bool:
        """Whether the listing for `files` was started earlier, and so may be out of date."""
        return "_listing" in vars(self)

    def changed(self, revision: str, *paths: str) -> list[str] | None:
        """List the tracked files that differ from a revision, or with `--cached` are staged.

        A file in a submodule is listed under its own path, such as `lib/pay.py`.
        """
        differences = changes.differences(self, revision, paths)
        return None if differences is None else [difference.path for difference in differences]

    def untracked(self) -> list[str]:
        """List the files that git neither tracks nor ignores, those in submodules too."""
        return changes.untracked(self)

    def changed_outside(self, revision: str) -> list[str]:
        """List what differs in the rest of the repository, by paths from its top."""
        if not (self.top and self.prefix and self.commit()):
            return []
        differences = changes.with_new_files(GitRunner(self.top), revision)
        return [change.path for change in differences if not change.path.startswith(self.prefix)]

    def files_outside(self) -> list[str]:
        """List the files in the rest of the repository, by paths from its top."""
        if not (self.top and self.prefix and self.files()):
            return []
        return [path for path in Git(self.top).files() or () if not path.startswith(self.prefix)]

    def own_file(self, name: str) -> Path | None:
        """Return where git keeps one of its own files, such as `info/exclude`."""
        output = self.run("rev-parse", "--git-path", name)
        return self.root / os.fsdecode(output).removesuffix("\n") if output else None

    def dirty(self) -> list[str] | None:
        """List the files that differ from HEAD, new ones and those in submodules too.

        None means that there is no repository, or no git.
        """
        return self.begin_dirty()()

    def begin_dirty(self, *, from_listing: bool = False) -> Callable[[], list[str] | None]:
        """Start git, and return a function that waits for it and returns what `dirty` would.

        With `from_listing`, new files are taken from `files`. That is quicker if the caller needs
        the listing anyway.
        """
        return changes.begin_dirty(self, self.files if from_listing else None)

    @once
    def _listing(self) -> Pending:
        return self.begin("ls-files", "-zco", "--exclude-standard")
