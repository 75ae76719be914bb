"""Reads Backlog.md, which keeps one Markdown card for each task in `tasks/` and `completed/`.

A project can define its own statuses and priorities, so each card is read together with the
project's settings file.
"""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import FINISHED, Batch, Link, Priority, Problem, Role, Status, Task
from satchel.sources.files import Tree
from satchel.sources.front_matter import FrontMatter, split_front
from satchel.sources.trackers.cards import Card, cards_in
from satchel.sources.trackers.fields import (
    is_path,
    letters,
    links_to,
    other_fields,
    parked_by,
    priority_of,
    problem_of,
    status_of,
    unwrapped,
)
from satchel.sources.trackers.parts import (
    ROLES,
    criteria_of,
    split_parts,
    take_title,
    with_one_outcome,
)

SECTIONS: dict[str, Role] = {**ROLES, "notes": "outcome", "notes comments": "outcome"}
MAPPED_KEYS = (
    "id",
    "title",
    "status",
    "type",
    "labels",
    "dependencies",
    "parent_task_id",
    "subtasks",
)
QUOTED_BY_TOOL = ("assignee", "reporter")  # `@name` is not YAML, but the tool reads it.
ID = lazy_pattern(r"([^\W\d_]+)-(\d+(?:\.\d+)*)")
NO_SETTINGS = FrontMatter({}, "")
ROOT_SETTINGS = "backlog.config.yml"
FOLDER_SETTING = lazy_pattern(r"""(?m)^backlog_?[dD]irectory:[ \t]*["']?([^"'#\n]+)""")


def moved_to(tree: Tree, settings: str) -> str:
    """Return the backlog folder that a settings file names, if it is inside the project."""
    try:
        setting = FOLDER_SETTING.search(tree.read(settings, ignored_too=True))
    except Unreadable:
        return ""
    if not setting:
        return ""
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(settings), setting[1].strip()))
    return "" if folder.startswith(("/", "..")) else folder


def folders(tree: Tree) -> list[str]:
    """Return the project's backlog folders: the one that its settings name, and the usual two."""
    candidates = (moved_to(tree, ROOT_SETTINGS), "backlog", ".backlog")
    return list(dict.fromkeys(filter(None, candidates)))


def find(tree: Tree) -> Iterator[Sequence[str]]:
    """Yield each card with the settings file, if there is one, that says what its status means."""
    for folder in folders(tree):
        places = (ROOT_SETTINGS, f"{folder}/config.yml", f"{folder}/config.yaml")
        settings = [path for path in places if tree.is_file(path)][:1]
        for card in (*cards_in(tree, f"{folder}/tasks"), *cards_in(tree, f"{folder}/completed")):
            yield [*card, *settings]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    path = files[0]
    settings = NO_SETTINGS
    problems: tuple[Problem, ...] = ()
    if len(files) > 1:
        settings, problems = _settings(tree, files[1], tree.stamp(files[1]))
    statuses = settings.texts("statuses")
    card = Card(tree, path)
    front = card.front
    id_in_name, title_in_name = _split_file_name(path)
    id = front.text("id") or id_in_name
    title, body = front.text("title"), front.body
    if not title:
        title, body = take_title(body)
    status = _card_status(card, statuses)
    parts = split_parts(body, SECTIONS, run_on=True)
    if status in FINISHED:
        parts = with_one_outcome(parts, "final summary")

    related, cited, remarks = _references(front, id)
    modified = [Link("file", ref) for ref in front.texts("modified_files")]
    fields = {**front.fields, "references": remarks}
    task = Task(
        id=id,
        title=unwrapped(title or title_in_name or id),
        status=status,
        tracker="backlog",
        path=path,
        parts=parts + other_fields(fields, (*MAPPED_KEYS, "documentation", "modified_files")),
        criteria=criteria_of(parts),
        parent=front.text("parent_task_id") or None,
        depends_on=front.texts("dependencies"),
        related=tuple(related),
        links=(*modified, *cited),
        labels=front.texts("labels"),
        kind=front.text("type").lower(),
        priority=_priority(front.text("priority"), settings.texts("priorities")),
        parked=parked_by(front.text("status")) + card.parked("status", "dependencies"),
        close_arguments=(id, "-s", _done_status(statuses)),
        # A change of prefix renames the cards, and leaves `task-7` in those that point at them.
        aliases=(f"task-{id.partition('-')[2] or id}",),
    )
    card_problems = card.problems(forgiven=lambda key: key in QUOTED_BY_TOOL)
    return Batch((task,), (*problems, *card_problems))


def _split_file_name(path: str) -> tuple[str, str]:
    """Return the id and the title in a name such as `task-7 - Fix-the-login.md`."""
    stem = posixpath.basename(path)[: -len(".md")]
    prefix, _, title = stem.partition(" - ")
    numbered = ID.match(prefix)
    id = numbered[0] if numbered else prefix
    return id, title.replace("-", " ")


@lru_cache(maxsize=1)
def _settings(tree: Tree, path: str, stamp: str) -> tuple[FrontMatter, tuple[Problem, ...]]:
    """Read the project's settings, and say so if its statuses cannot be known from them.

    Every card needs them, so they are kept while their `stamp` holds. They are parsed as front
    matter, key by key, which forgives what the tool itself does.
    """
    try:
        text = tree.read(path, ignored_too=True)
    except Unreadable as error:
        return NO_SETTINGS, (problem_of(error),)
    settings = split_front(f"---\n{text.lstrip().removeprefix('---')}\n---\n")
    if fault := settings.faults.get("statuses"):
        line, cause = fault
        return NO_SETTINGS, (Problem(f"{path}:{line - 1}", f"`statuses` was not read: {cause}"),)
    return settings, ()


@lru_cache(maxsize=4)
def _done_status(statuses: tuple[str, ...]) -> str:
    """Return the status that finishes a task: the last of the project's list.

    Projects also append columns for work that is set aside, such as Blocked or Won't Do. The tool
    takes those for finished; here they keep their meaning, and the status before them finishes.
    """
    for name in reversed(statuses):
        if status_of(name) == "cancelled" or parked_by(name):
            continue
        if name == statuses[-1] or status_of(name) in (None, "done"):
            return name
        break  # A status such as In Progress cannot be the one that finishes.
    return "Done"


def _card_status(card: Card, statuses: tuple[str, ...]) -> Status:
    """Read a card's status. One in `completed/` is finished, whatever it says."""
    status = _status(card.front.text("status"), statuses)
    if status not in FINISHED and posixpath.dirname(card.path).endswith("/completed"):
        return "done"
    return status


def _status(written: str, statuses: tuple[str, ...]) -> Status:
    """Read a status by its place in the project's own list, and else by its word."""
    status = status_of(written) or "todo"
    if written.casefold() not in map(str.casefold, statuses):
        return status
    finishing = _done_status(statuses)
    if written.casefold() == finishing.casefold():
        return "done"
    if status == "done" and not letters(finishing).startswith("archiv"):
        return "doing"  # Such as Fixed, where Verified is still to come.
    return status


def _priority(written: str, priorities: Sequence[str]) -> Priority | None:
    """Rank a priority by its place in the project's own list, which starts with the highest."""
    priority = priority_of(written)
    listed = [name.casefold() for name in priorities]
    if not priority or len(listed) < 2 or written.casefold() not in listed:
        return priority
    # Up to three priorities are spread from high to low, and more over all five ranks.
    highest, steps = (1, 2) if len(listed) <= 3 else (0, 4)
    place = listed.index(written.casefold()) / (len(listed) - 1)
    return Priority(priority.word, highest + round(steps * place))


def _references(front: FrontMatter, id: str) -> tuple[list[str], list[Link], list[str]]:
    """Sort what a card cites into other tasks, links to notes and files, and mere remarks."""
    own_prefix = id.partition("-")[0].lower()
    tasks, notes, paths, remarks = [], [], [], []
    for entry in (*front.texts("references"), *front.texts("documentation")):
        numbered = ID.fullmatch(entry)
        prefix = numbered[1].lower() if numbered else None
        if prefix in ("task", own_prefix):
            tasks.append(entry)
        elif prefix in ("doc", "decision"):
            notes.append(entry)
        elif not numbered and is_path(entry):
            paths.append(entry)
        else:
            remarks.append(entry)
    note_links = [Link("note", ref) for ref in dict.fromkeys(notes)]
    return list(dict.fromkeys(tasks)), [*note_links, *links_to(paths)], remarks
