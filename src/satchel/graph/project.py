"""`Project`, through which the layers above read tasks, files, rules, the index and the journal.

Each of those is read on first use, and its code is imported only then, so that a command does not
pay for what it never touches.
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.records.once import once, view_of
from satchel.sources.access.catalogs import closed_paths, with_inherited
from satchel.sources.files import Tree
from satchel.sources.git import Git
from satchel.sources.places import state_folder
from satchel.sources.settings import load_settings

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.index.build import LastIndex
    from satchel.index.history import CommitHistory
    from satchel.index.query import Index
    from satchel.index.testing import Tests
    from satchel.records.code import Progress
    from satchel.records.settings import Access
    from satchel.sources.notes import Notes
    from satchel.sources.rules import Rules
    from satchel.store.journal import Journal


class Project:
    """A snapshot of a project. What it has read stays as read: use `again` to see later changes."""

    def __init__(
        self,
        root: Path,
        *,
        here: Path | None = None,
        sources: Sequence[Path] = (),
        progress: Progress | None = None,
        now: float | None = None,
        git: Git | None = None,
    ) -> None:
        self.root = root
        self.here = here or root  # Where the user stands: relative refs are tried from here first.
        self.sources = tuple(sources)
        self.progress = progress
        self.now = time.time() if now is None else now
        loaded = load_settings(root)
        self.settings, self.setting_problems = loaded.settings, loaded.problems
        closed = closed_paths(root, self.settings.access)
        self.tree = Tree(root, closed, git, inherits=lambda path: self.rules.is_rule(path))
        # A view for an agent replaces `tree`. What is cached is built from this one, so that it
        # does not depend on who asks.
        self._all_files = self.tree

    def again(self) -> Project:
        """Take a new snapshot of the same project."""
        later = Project(self.root, here=self.here, sources=self.sources, progress=self.progress)
        later.tree.cache = self.tree.cache  # It keeps what it has loaded, while that is current.
        return later

    def without_hidden(self, pinned: Set[str], in_part: Set[str]) -> Project:
        """Return a view for an agent: of the files hidden from it, only pinned ones are read."""
        view = view_of(self)
        view.tree = self.tree.without_hidden(pinned, in_part)
        return view

    @once
    def access(self) -> Access:
        """The catalog that holds here: the settings' own, and what the project inherits."""
        return with_inherited(self.root, self.settings.access)

    def files_named(self, typed: str) -> list[Path]:
        """List the files that a typed path may mean: from where the user stands, then the root."""
        spellings = (self.here / os.path.expanduser(typed), self.root / typed)
        files = (Path(self.tree.stored(spelling.as_posix())) for spelling in spellings)
        return [file for file in files if os.path.exists(file) and not os.path.isdir(file)]

    def prefetch_index(self) -> None:
        """Check the last index now, while git lists the files. Call it if the index is needed."""
        _ = self._last_index

    def stamps_taken(self) -> Mapping[str, str]:
        """Return the stamps that were already taken for the index, to spare taking them twice."""
        return self._last_index.stamps if "_last_index" in vars(self) else {}

    @once
    def board(self) -> Board:
        from satchel.graph.board import load_board

        return load_board(self._all_files, self.settings.sources, self.sources, self.now)

    @once
    def notes(self) -> Notes:
        from satchel.sources.notes import Notes

        return Notes(self._all_files)

    @once
    def rules(self) -> Rules:
        from satchel.sources.rules import Rules

        return Rules(self._all_files)

    @once
    def index(self) -> Index:
        from satchel.index.build import open_index

        return open_index(self._all_files, self._last_index, self.progress)

    @once
    def _last_index(self) -> LastIndex:
        from satchel.index.build import check_last_index

        return check_last_index(self._all_files)

    @once
    def tests(self) -> Tests:
        from satchel.index.testing import Tests

        return Tests(self.tree.paths)

    @once
    def history(self) -> CommitHistory:
        from satchel.index.history import CommitHistory

        return CommitHistory(self._all_files)

    @once
    def journal(self) -> Journal:
        from satchel.store.journal import Journal

        folder = state_folder(self.root)
        in_project = folder.parent.name == ".satchel" and os.path.isdir(folder)
        tracked: set[str] = set()
        if in_project:
            tracked.update(Git(folder).names("ls-files") or ())
        return Journal(folder, committed=bool(tracked - {".gitignore"}))
