"""Name the file in which a task's outcome is recorded.

This is apart from `outcomes` so that listing tasks does not import the rest of this package.
"""

from urllib.parse import quote

from satchel.records.tasks import Task

FOLDER = ".satchel/outcomes"
LONGEST_NAME = 200  # File systems allow 255 bytes, and one quoted letter can take nine.


def outcome_path(task: Task) -> str:
    """Return the path of a task's outcome file, with its id escaped to be safe as a name."""
    name = quote(task.id, safe="")
    if len(name) > LONGEST_NAME:
        name = f"{name[:LONGEST_NAME]}-{digest_of(name)}"
    return f"{FOLDER}/{name}.md"


def digest_of(name: str) -> str:
    """Return a short hash of a name."""
    from satchel.evidence.worktree import combined_digest

    return combined_digest({name: ""})
