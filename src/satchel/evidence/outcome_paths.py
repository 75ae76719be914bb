"""Where a task's outcome is recorded. A list of tasks needs this, and no more of the evidence."""

from urllib.parse import quote

from satchel.records.tasks import Task

FOLDER = ".satchel/outcomes"
LONGEST_NAME = 200  # File systems allow 255 bytes, and one quoted letter can take nine.


def outcome_path(task: Task) -> str:
    name = quote(task.id, safe="")
    if len(name) > LONGEST_NAME:
        name = f"{name[:LONGEST_NAME]}-{digest_of(name)}"
    return f"{FOLDER}/{name}.md"


def digest_of(name: str) -> str:
    from satchel.evidence.worktree import combined_digest

    return combined_digest({name: ""})
