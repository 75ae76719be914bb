"""Where each tracker keeps its files. Its reader is the module of that name in `trackers`.

This table stands apart from the readers because every command and hook consults it to find the
project's root, and must not pay for importing them.
"""

import re
from collections.abc import Callable
from functools import cache

from msgspec import Struct


class TrackerEntry(Struct, frozen=True):
    """One tracker's paths, relative to a project's root, and its own command."""

    homes: tuple[str, ...] = ()  # Its reader is imported only where one of these exists.
    markers: tuple[str, ...] = ()  # A folder that holds one of these is a project's root.
    # Globs for its cards and bookkeeping, which are neither code nor a change to code. `*` also
    # crosses folders. They match in any package of the project, unless they start with `/`.
    cards: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()  # Rule files that govern each of its tasks.
    moved_by: str = ""  # A settings file that can put another folder in place of its first home.
    exported: bool = False  # It is read from a file that the user names, tried in this order.
    close: tuple[str, ...] = ()  # The command that closes a task, up to the task's own arguments.
    # What `satchel fetch` runs to load its tasks, through the module of its name in `live`.
    program: str = ""
    title: str = ""  # Its name in messages about that.


TRACKERS = {
    "satchel": TrackerEntry(
        homes=(".satchel/tasks",),
        markers=tuple(
            f".satchel/{name}" for name in ("config.toml", "tasks", "notes", "links.toml", "local")
        ),
        cards=(".satchel/*",),
    ),
    "backlog": TrackerEntry(
        homes=("backlog", ".backlog"),
        markers=("backlog/config.yml", "backlog/tasks", "backlog.config.yml", ".backlog"),
        cards=(
            ".backlog/*",
            *(
                f"backlog/{name}/*.md"
                for name in ("tasks", "completed", "archive", "drafts", "milestones")
            ),
        ),
        moved_by="backlog.config.yml",
        close=("backlog", "task", "edit"),
    ),
    "beads": TrackerEntry(
        homes=(".beads",),
        markers=(".beads",),
        cards=(".beads/*",),
        close=("bd", "close"),
        program="bd",
        title="Beads",
    ),
    "taskmaster": TrackerEntry(
        homes=(".taskmaster", "tasks/tasks.json"),
        markers=(".taskmaster", "tasks/tasks.json"),
        cards=(".taskmaster/*", "/tasks/tasks.json", "/tasks/task_*.txt"),
        close=("task-master", "set-status"),
    ),
    "kiro": TrackerEntry(homes=(".kiro/specs",), markers=(".kiro/specs",), cards=(".kiro/*",)),
    "speckit": TrackerEntry(
        homes=("specs", ".specify/specs"),
        markers=(".specify",),
        cards=(".specify/*", "/specs/*/tasks.md"),
        rules=(".specify/memory/constitution.md", "memory/constitution.md"),
    ),
    "openspec": TrackerEntry(
        homes=("openspec/changes",),
        markers=("openspec/changes",),
        cards=("openspec/changes/*",),
        rules=("openspec/project.md", "openspec/config.yaml", "openspec/config.yml"),
    ),
    "ticket": TrackerEntry(
        homes=(".tickets",), markers=(".tickets",), cards=(".tickets/*",), close=("tk", "close")
    ),
    "checklist": TrackerEntry(exported=True),
    "github": TrackerEntry(
        exported=True,
        close=("gh", "issue", "close"),
        program="gh",
        title="GitHub",
    ),
    "jira": TrackerEntry(exported=True),
    "linear": TrackerEntry(exported=True),
}
LIVE = {name: tracker for name, tracker in TRACKERS.items() if tracker.program}
TRACKER_MARKERS = tuple(marker for tracker in TRACKERS.values() for marker in tracker.markers)


def is_card(path: str) -> bool:
    """Tell whether a file is a card or a tracker's bookkeeping, where those usually lie."""
    return card_matcher()(path)


@cache
def card_matcher(*more: str) -> Callable[[str], bool]:
    """Return a test for the paths that match any tracker's `cards`, or one of the `more` globs."""
    globs = [*(glob for tracker in TRACKERS.values() for glob in tracker.cards), *more]
    patterns = []
    for glob in globs:
        at_root = "(?<=^/)" if glob.startswith("/") else ""
        patterns.append(at_root + re.escape(glob.removeprefix("/")).replace(r"\*", ".*"))
    # With the slash in front of them all, a search skips from one folder's name to the next.
    pattern = re.compile(f"/(?:{'|'.join(patterns)})$")
    return lambda path: pattern.search(f"/{path}") is not None
