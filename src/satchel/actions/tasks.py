"""List tasks, find the one that a person means, and write a new one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec import Struct

from satchel.actions.trackers import TrackerCopy, copies
from satchel.evidence.outcome_paths import FOLDER as OUTCOMES
from satchel.evidence.outcome_paths import outcome_path
from satchel.records import limits
from satchel.records.errors import Cause, SatchelError, Unreadable, unknown
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import FINISHED, MEDIUM, Part, Problem, Status, Task
from satchel.records.text import one_line
from satchel.sources.secrets import is_private, redact
from satchel.sources.text_files import plain_line_ends, read_stream, read_text

if TYPE_CHECKING:
    from satchel.graph.project import Project

DIGITS = lazy_pattern(r"\d{1,12}")


class TaskRow(Struct, frozen=True):
    """A task as a list shows it: redacted, and with its readiness."""

    id: str
    title: str
    status: Status
    ready: bool
    parent: str | None
    depends_on: tuple[str, ...]
    follows: tuple[str, ...]
    criteria: tuple[str, ...]
    waits_for: tuple[str, ...]
    tracker: str
    where: str
    parked: str | None = None  # Why its tracker holds it back.
    priority: str | None = None  # In its tracker's own word.
    priority_rank: int = MEDIUM  # From 0, the most urgent, to 4.
    type: str | None = None
    labels: tuple[str, ...] = ()
    unblocks: tuple[str, ...] = ()  # The tasks that wait for this one, and for nothing else.
    awaits_closing: bool = False  # Its outcome is recorded, but its tracker still has it open.

    @property
    def state(self) -> str:
        """One word: ready, blocked (waiting or parked), doing, done or cancelled."""
        if self.status != "todo":
            return self.status
        return "ready" if self.ready else "blocked"


class TaskList(Struct, frozen=True):
    tasks: tuple[TaskRow, ...]
    problems: tuple[Problem, ...]
    copies: tuple[TrackerCopy, ...] = ()  # Of live trackers, each with its age.
    packages: tuple[str, ...] = ()  # Folders with their own tasks, where those were looked for.


def list_tasks(project: Project) -> TaskList:
    """List every task, finished ones too: by priority, and then in the natural order of ids."""
    board = project.board
    tasks = sorted(board.tasks, key=_place_in_list)
    # What holds a task back is worked out once, since a board may have 200,000 tasks.
    obstacles = []
    unblocks = defaultdict(list)
    for task in tasks:
        waits = () if task.finished else board.waits_for(task)
        parked = board.parked(task)
        obstacles.append((waits, parked))
        if len(waits) == 1 and not parked:
            unblocks[waits[0]].append(task.id)

    outcomes = set(project.tree.listing(OUTCOMES))
    rows = []
    for task, (waits, parked) in zip(tasks, obstacles, strict=True):
        awaits_closing = bool(outcomes) and not task.finished and outcome_path(task) in outcomes
        row = TaskRow(
            id=task.id,
            title=task.title,
            status=task.status,
            ready=not (task.finished or waits or parked),
            parent=task.parent,
            depends_on=task.depends_on,
            follows=task.follows,
            criteria=task.criteria,
            waits_for=tuple(name if board.get(name) else redact(name) for name in waits),
            tracker=task.tracker,
            where=task.where,
            parked=parked or None,
            priority=task.priority.word if task.priority else None,
            priority_rank=task.rank,
            type=task.kind or None,
            labels=task.labels,
            unblocks=tuple(unblocks.get(task.id, ())),
            awaits_closing=awaits_closing,
        )
        rows.append(row)
    problems = shown_problems([*project.setting_problems, *board.problems])
    return TaskList(tuple(rows), problems, copies(project))


def unblocked_by(project: Project, task: Task) -> list[TaskRow]:
    """List the open tasks that come after a task, and that wait for no other.

    The answer is the same whether or not the snapshot has that task as finished yet.
    """
    unblocked = []
    for row in list_tasks(project).tasks:
        if row.status in FINISHED or row.parked:
            continue
        comes_after = task.id in (*row.depends_on, *row.follows)
        if row.waits_for == (task.id,) or (row.ready and comes_after):
            unblocked.append(row)
    return unblocked


def as_markdown(parts: Iterable[Part]) -> str:
    """Join some parts of a card, each under its heading if it has one."""
    texts = [f"## {part.heading}\n{part.text}" if part.heading else part.text for part in parts]
    return "\n\n".join(texts)


def _place_in_list(task: Task) -> tuple[int, str]:
    """Return a task's sort key. Numbers are padded, so that ENG-9 comes before ENG-10."""
    return task.rank, DIGITS.sub(lambda number: number[0].zfill(12), task.id.casefold())


def shown_problems(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """Redact problems, and give each once."""
    distinct = dict.fromkeys(problems)
    return tuple(Problem(problem.where, redact(problem.message)) for problem in distinct)


def find_task(project: Project, name: str | None = None, *, text: str | None = None) -> Task:
    """Return the task that a person means, or raise SatchelError with the nearest ids.

    `name` is tried as a task's id, then as a text file, then as a GitHub issue. With no name, the
    task is made from `text`.
    """
    from satchel.graph.refs import PASTED, remember, task_named

    if name is None:
        return _from_text(project, text or "")
    if not name.strip():
        raise SatchelError("No task was given.", remedy="`satchel tasks` lists them.")
    task = task_named(project, name)
    if task and (task.path or task.id.startswith(PASTED)):  # An issue is fetched anew.
        return task
    if files := project.files_named(name):
        return _from_file(project, files[0], name)
    from satchel.sources.live.github import fetch_issue

    if task := fetch_issue(project.root, name, project.board.answers_to):
        return remember(project, task)
    from satchel.actions.packages import check_not_elsewhere

    check_not_elsewhere(project, name)
    raise _no_such_task(project, name)


def _no_such_task(project: Project, name: str) -> SatchelError:
    """Build the error for an unknown task, naming unreadable files that it may be in."""
    remedy = 'Run `satchel tasks` to list them, name a text file, or use --text "...".'
    error = unknown("task", name, (task.id for task in project.board.tasks), otherwise=remedy)
    unread = [fault for fault in project.board.faults if fault.hides_tasks]
    hints = [f"It may be in {fault.where}, which was {fault.message}." for fault in unread[:3]]
    return SatchelError("\n".join([error.problem, *hints]), remedy=error.remedy)


def piped_task(project: Project, stream: BinaryIO, name: str = "standard input") -> Task:
    """Return the task that a stream states."""
    return _from_text(project, read_stream(stream, name))


def new_task(project: Project, title: str, body: str = "") -> Task:
    """Write a card under `.satchel/tasks`, with an id that no task has had, and return it."""
    import yaml

    from satchel.sources.card_ids import CARDS
    from satchel.store.folders import locked, write_atomically

    title = " ".join(title.split())
    if not title:
        raise SatchelError("A task needs a title.", remedy='Try: satchel new "Fix the login page"')
    with locked(project.root):
        id = _take_id(project.again())
        fields = {"id": id, "title": one_line(title, 100_000), "status": "todo"}
        front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1_000_000)
        text = f"---\n{front}---\n{body.strip() or '## Acceptance criteria'}\n"
        write_atomically(project.root / CARDS / f"{id}.md", text)
    return find_task(project.again(), id)


def _take_id(project: Project) -> str:
    """Choose an id that no card, link or journal row names, and note it in the journal."""
    from satchel.sources.card_ids import CARDS, next_id, usual_prefix
    from satchel.sources.links import load_links

    board, journal = project.board, project.journal
    # File names count too: a card that cannot be read still owns its number.
    files = [path.rpartition("/")[2] for path in project.tree.listing(CARDS, deep=True)]
    card_ids = [task.id for task in board.tasks if task.tracker == "satchel"]
    prefix = usual_prefix([*card_ids, *files])
    known = list(board.mentioned())
    for name, declared in load_links(project.tree).tasks.items():
        known += [name, *declared.depends_on]
    with journal.transaction():  # Linked worktrees share the journal, and so take turns here.
        last = journal.get(f"last-id/{prefix.lower()}", str) or ""
        id = next_id(project.tree, prefix, [*known, *journal.names(), last])
        journal.put(f"last-id/{prefix.lower()}", id)
    return id


def _from_file(project: Project, file: Path, name: str) -> Task:
    """Return the one task on a card, or else make a task of a file's whole text."""
    from satchel.graph.refs import task_in_file

    real = file.resolve()
    if real.is_relative_to(project.root):
        path = real.relative_to(project.root).as_posix()
        cards = [task for task in project.board.tasks if task.path == path]
        if len(cards) == 1:
            return cards[0]
        _check_size(project.tree.read(path, ignored_too=True))
        return task_in_file(project, path)
    if is_private(real.as_posix()):
        raise Unreadable(name, Cause.PRIVATE)
    if real.is_file():
        return _from_text(project, read_text(real, name))
    with file.open("rb") as pipe:  # Such as the shell's <(...).
        return piped_task(project, pipe, name)


def _from_text(project: Project, text: str) -> Task:
    """Make a task of some text. Its id comes from the redacted text, so it is always the same."""
    import hashlib

    from satchel.graph.refs import PASTED, remember
    from satchel.sources.trackers.text import text_task

    _check_size(text)
    text = redact(plain_line_ends(text.encode(errors="replace").decode()).strip())
    digest = hashlib.sha256(text.encode()).hexdigest()
    return remember(project, text_task(text, PASTED + digest[:8]))


def _check_size(text: str) -> None:
    if not text.strip():
        raise SatchelError("The task is empty.", remedy="Say what is to be done.")
    if len(text) > limits.FILE_BYTES:
        raise SatchelError(
            f"The task is longer than the limit of {limits.FILE_BYTES:,} characters.",
            remedy="Save the long part to a file, and add that with --add.",
        )
