"""One look at a project. Each part is read, and its code imported, on first use."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.records.once import once
from satchel.sources.files import Tree
from satchel.sources.git import Git
from satchel.sources.places import state_folder
from satchel.sources.settings import load_settings

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.index.build import Survey
    from satchel.index.history import History
    from satchel.index.query import Index
    from satchel.index.testing import Tests
    from satchel.records.code import Progress
    from satchel.sources.notes import Notes
    from satchel.sources.rules import Rules
    from satchel.store.journal import Journal


class Project:
    """A snapshot: what it has read stays as read, so take a new one to see later changes."""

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
        self.tree = Tree(root, self.settings.access, git)

    def again(self) -> Project:
        """Take a new look at the same project."""
        return Project(self.root, here=self.here, sources=self.sources, progress=self.progress)

    def look_ahead(self) -> None:
        """Begin the work that opening the index starts with, for a caller that is sure to."""
        _ = self._survey

    @once
    def board(self) -> Board:
        from satchel.graph.board import load_board

        return load_board(self.tree, self.settings.sources, self.sources, self.now)

    @once
    def notes(self) -> Notes:
        from satchel.sources.notes import Notes

        return Notes(self.tree)

    @once
    def rules(self) -> Rules:
        from satchel.sources.rules import Rules

        return Rules(self.tree)

    @once
    def index(self) -> Index:
        from satchel.index.build import open_index

        return open_index(self.tree, self._survey, self.progress)

    @once
    def _survey(self) -> Survey:
        from satchel.index.build import survey

        return survey(self.tree)

    @once
    def tests(self) -> Tests:
        from satchel.index.testing import Tests

        return Tests(self.tree.paths)

    @once
    def history(self) -> History:
        from satchel.index.history import History

        return History(self.tree)

    @once
    def journal(self) -> Journal:
        from satchel.store.journal import Journal

        folder = state_folder(self.root)
        in_project = folder.parent.name == ".satchel" and os.path.isdir(folder)
        tracked = Git(folder).names("ls-files") if in_project else None
        return Journal(folder, committed=bool(set(tracked or ()) - {".gitignore"}))
