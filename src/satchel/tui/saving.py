"""Hand choices on their way to the journal."""

from collections import defaultdict, deque

from satchel.actions.project import Project
from satchel.records.packet import Request
from satchel.records.tasks import Task


class UnsavedEdits:
    """Each task's edits that the journal lacks. They stay here while it cannot be written."""

    def __init__(self) -> None:
        self._edits: dict[str, deque[tuple[Request, Request]]] = defaultdict(deque)

    def add(self, task: Task, before: Request, after: Request) -> None:
        self._edits[task.id].append((before, after))

    def latest(self, task: Task) -> Request | None:
        """Return the request that the last unsaved edit led to, from any thread."""
        edits = self._edits[task.id].copy()
        return edits[-1][1] if edits else None

    def save(self, project: Project, task: Task) -> bool:
        """Write a task's edits in order. Tell whether another workbench had edited it too."""
        from satchel.actions.pack import save_edit

        edits, was_merged = self._edits[task.id], False
        while edits:
            before, after = edits[0]
            was_merged |= save_edit(project, task, before, after) != after
            edits.popleft()
        return was_merged
