from dataclasses import dataclass, field

from lending.catalog import Title
from lending.errors import Refused
from lending.members import Member


@dataclass
class Holds:
    """The queue for each title, oldest hold first."""

    queues: dict[Title, list[Member]] = field(default_factory=dict)

    def place(self, title: Title, member: Member) -> int:
        """Join the queue, and return the member's place in it, from 1."""
        queue = self.queues.setdefault(title, [])
        if member in queue:
            raise Refused("You are already waiting for this title.")
        queue.append(member)
        return len(queue)

    def waiting(self, title: Title) -> int:
        return len(self.queues.get(title, []))

    def take_next(self, title: Title) -> Member | None:
        """Remove and return the member who has waited longest."""
        return self.queues[title].pop(0) if self.waiting(title) else None
