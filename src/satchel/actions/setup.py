"""Change a host's settings files so that the change can be shown first, and undone."""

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
    name: str
    file: Path
    before: str
    after: str
    shared: bool = False  # Git tracks it, so teammates would get the change.

    @property
    def diff(self) -> str:
        from difflib import unified_diff

        old, new = (plain(text).splitlines() for text in (self.before, self.after))
        was, now = (self.name if text else "/dev/null" for text in (self.before, self.after))
        return "\n".join(unified_diff(old, new, was, now, lineterm=""))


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
        changes.append(
            Change(name, file, before, rewrite(before, name in tracked), name in tracked)
        )
    created = [each.file for each in changes if each.after and not each.before]
    changes += _excluding(project, created, f"# {label}", remove=remove)
    return [each for each in changes if each.before != each.after]


def first_text(project: Project, name: str) -> str:
    """Return what a file held before satchel first changed it."""
    return project.journal.get(f"setup/{project.root / name}", str) or ""


def apply_changes(project: Project, changes: Sequence[Change], *, remove: bool) -> None:
    for change in changes:
        try:
            if read_as_saved(change.file, change.name) != change.before:
                raise OSError("it changed while you were reading")
            if remove or change.before:
                first = None if remove else first_text(project, change.name) or change.before
                project.journal.put(f"setup/{project.root / change.name}", first)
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
    """List new files in git's personal ignore file, each under a comment that marks it."""
    git = project.tree.git
    found = git.own_file("info/exclude")
    if not (found and git.top):
        return []
    file = found.resolve()
    try:
        before = read_as_saved(file, EXCLUDE)
    except Unreadable:
        return []
    lines = before.split("\n")
    if remove:
        pairs = zip(["", *lines], lines, strict=False)
        lines = [line for above, line in pairs if mark not in (above, line)]
    else:
        patterns = [f"/{each.relative_to(git.top).as_posix()}" for each in files]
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
