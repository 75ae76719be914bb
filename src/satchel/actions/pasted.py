"""Keep the tasks that were typed or pasted, which no tracker holds: list, edit, save or forget."""

from contextlib import suppress

from msgspec import Struct

from satchel.actions.project import Project
from satchel.actions.tasks import as_markdown, find_task, new_task
from satchel.graph.refs import PASTED, task_named
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.sources.secrets import redact

PREFIX = "pasted:"  # Of the journal's keys.
SAVED_PREFIXES = ("request:", "picks:")  # Of the keys of a task's choices and picks.


class Pasted(Struct, frozen=True):
    text: str  # Redacted.
    time: float


def is_pasted(task_id: str) -> bool:
    return task_id.startswith(PASTED)


def pasted_tasks(project: Project) -> list[Task]:
    """List the pasted tasks that are kept, the newest first."""
    kept = project.journal.values(PREFIX, Pasted)
    newest_first = sorted(kept, key=lambda key: -kept[key].time)
    tasks = (task_named(project, key.removeprefix(PREFIX)) for key in newest_first)
    return [task for task in tasks if task]


def paste(project: Project, text: str, *, replacing: Task | None = None) -> Task:
    """Make a task of some text, and list it. It takes over the choices of one that it replaces.

    Where the journal cannot be written, the task is still returned.
    """
    task = find_task(project, text=text)
    with suppress(SatchelError):
        keep(project, task, text)
        if replacing and replacing.id != task.id:
            _hand_over(project, replacing, task)
    return task


def keep(project: Project, task: Task, text: str = "") -> None:
    """List a pasted task from now on."""
    pasted = Pasted(redact(text) or text_of(project, task), project.now)
    with project.journal.transaction():
        project.journal.put(f"task:{task.id}", task)
        project.journal.put(PREFIX + task.id, pasted)


def text_of(project: Project, task: Task) -> str:
    """Return a pasted task as it was typed, or else put together again from its parts."""
    if kept := project.journal.get(PREFIX + task.id, Pasted):
        return kept.text
    body = as_markdown(task.parts)
    return body if body.startswith(task.title.removesuffix("…")) else f"{task.title}\n{body}"


def save_as_card(project: Project, text: str, *, replacing: Task | None = None) -> Task:
    """Write some text as a card. It takes over the choices of a pasted task that it replaces."""
    title = find_task(project, text=text).title
    first, _, rest = text.strip().partition("\n")
    starts_with_title = first.lstrip("# ").strip() == title
    card = new_task(project, title, rest if starts_with_title else text)
    if replacing:
        _hand_over(project, replacing, card)
    return card


def forget(project: Project, task: Task) -> None:
    """Take a pasted task off the list. Its id still opens it, with its choices."""
    if not is_pasted(task.id):
        raise SatchelError(
            f"{task.id} belongs to its tracker.", remedy="Only a pasted task can be removed."
        )
    project.journal.put(PREFIX + task.id, None)


def _hand_over(project: Project, old: Task, new: Task) -> None:
    """Copy a pasted task's choices and picks to the task that replaces it, and unlist it."""
    with project.journal.transaction():
        for prefix in SAVED_PREFIXES:
            if saved := project.journal.get(prefix + old.id, dict[str, object]):
                project.journal.put(prefix + new.id, saved)
        forget(project, old)
