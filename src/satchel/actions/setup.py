"""Change a host's settings files so that the change can be shown first, and undone.

Each host says how its files are to be rewritten. `plan_changes` works out the new texts without
writing anything, and `apply_changes` writes them once the person has agreed.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from satchel.graph.project import Project
from satchel.records.errors import Failed, Unreadable
from satchel.sources.saved import plain, read_as_saved, saved_like
from satchel.store.folders import write_atomically

__all__ = ["Change", "Rewrite", "plain", "read_as_saved", "saved_like"]

# From a file's text, and whether git tracks it, to its new text. Empty text is no file.
Rewrite = Callable[[str, bool], str]


EXCLUDE = ".git/info/exclude"


class Change(Struct, frozen=True):
    """One file's text before and after. An empty text means that there is no such file."""

    name: str
    file: Path
    before: str
    after: str
    shared: bool = False  # Git tracks it, so teammates would get the change.

    @property
    def diff(self) -> str:
        from difflib import unified_diff

        old, new = plain(self.before).splitlines(), plain(self.after).splitlines()
        old_name = self.name if self.before else "/dev/null"
        new_name = self.name if self.after else "/dev/null"
        return "\n".join(unified_diff(old, new, old_name, new_name, lineterm=""))


def plan_changes(
    project: Project, rewrites: Mapping[str, Rewrite], label: str, *, remove: bool
) -> list[Change]:
    """Work out every change before any is made. Files that satchel creates stay out of git."""
    tracked = project.tree.git.names("ls-files", "--", *rewrites) or []
    changes = []
    for name, rewrite in rewrites.items():
        file = Path(os.path.realpath(project.root / name))
        if not file.is_relative_to(project.root) or ".git" in file.relative_to(project.root).parts:
            raise Failed(
                f"{name} is a link that leads out of the project's files. Nothing was changed.",
                remedy="Replace the link with a file or folder, or edit its target yourself.",
            )
        before = read_as_saved(project.root / name, name)
        shared = name in tracked
        changes.append(Change(name, file, before, rewrite(before, shared), shared))
    created = [change.file for change in changes if change.after and not change.before]
    changes += _excluding(project, created, f"# {label}", remove=remove)
    return [change for change in changes if change.before != change.after]


def original_text(project: Project, name: str) -> str:
    """Return what a file held before satchel first changed it."""
    return project.journal.get(_original_text_key(project, name), str) or ""


def _original_text_key(project: Project, name: str) -> str:
    return f"setup/{project.root / name}"


def apply_changes(project: Project, changes: Sequence[Change], *, remove: bool) -> None:
    """Write the planned changes, and stop with Failed at a file that has changed since the plan.

    The journal keeps what a file first held until `remove`, so that it can be put back exactly.
    """
    for change in changes:
        try:
            if read_as_saved(change.file, change.name) != change.before:
                raise OSError("it changed while you were reading")
            key = _original_text_key(project, change.name)
            if remove:
                project.journal.put(key, None)
            elif change.before:
                project.journal.put(key, original_text(project, change.name) or change.before)
            _write(change)
        except (OSError, Unreadable) as error:
            raise Failed(
                f"Cannot change {change.name}: {getattr(error, 'strerror', None) or error}.",
                remedy="Put that right and run the command again.",
            ) from error


def _write(change: Change) -> None:
    """Write the new text. A host's file that is left empty goes, and so do its empty folders."""
    if change.after or change.name == EXCLUDE:
        write_atomically(change.file, change.after)
        return
    change.file.unlink()
    with suppress(OSError):
        for folder in change.file.parents[: change.name.count("/")]:
            folder.rmdir()


def _excluding(project: Project, files: Sequence[Path], mark: str, *, remove: bool) -> list[Change]:
    """Plan the change that lists new files in git's personal ignore file.

    Each stands under the comment `mark`. With `remove`, those comments and their lines are taken
    out.
    """
    git = project.tree.git
    exclude_file = git.own_file("info/exclude")
    if not (exclude_file and git.top):
        return []
    file = exclude_file.resolve()
    try:
        before = read_as_saved(file, EXCLUDE)
    except Unreadable:
        return []
    lines = before.split("\n")
    if remove:
        pairs = zip(["", *lines], lines, strict=False)
        lines = [line for above, line in pairs if mark not in (above, line)]
    else:
        patterns = [f"/{path.relative_to(git.top).as_posix()}" for path in files]
        lines = _with_patterns(lines, patterns, mark)
    return [Change(EXCLUDE, file, before, "\n".join(lines))]


def _with_patterns(lines: list[str], patterns: Sequence[str], mark: str) -> list[str]:
    """Append the patterns that an ignore file lacks. An empty last line is its final line break."""
    new = []
    for pattern in patterns:
        if pattern not in lines:
            new += [mark, pattern]
    if not new:
        return lines
    kept = lines if lines[-1] else lines[:-1]
    return [*kept, *new, ""]
