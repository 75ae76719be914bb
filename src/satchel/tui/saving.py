"""Edits that wait to be written to the journal."""

from collections import defaultdict, deque

from satchel.actions.project import Project
from satchel.records.packet import Request
from satchel.records.tasks import Task


class UnsavedEdits:
    """Each task's edits that the journal lacks, as pairs of the request before and after.

    The screen's thread adds an edit, and a worker saves it. While the journal cannot be written,
    the edits stay here, so they still last for the session.
    """

    def __init__(self) -> None:
        self._edits: dict[str, deque[tuple[Request, Request]]] = defaultdict(deque)

    def add(self, task: Task, before: Request, after: Request) -> None:
        self._edits[task.id].append((before, after))

    def latest(self, task: Task) -> Request | None:
        """Return the request that the last unsaved edit led to, from any thread."""
        edits = self._edits[task.id].copy()
        if not edits:
            return None
        _, after = edits[-1]
        return after

    def save(self, project: Project, task: Task) -> bool:
        """Write a task's edits in order. Tell whether another workbench had edited it too."""
        from satchel.actions.pack import save_edit

        edits = self._edits[task.id]
        was_merged = False
        while edits:
            before, after = edits[0]
            if save_edit(project, task, before, after) != after:
                was_merged = True
            edits.popleft()
        return was_merged
