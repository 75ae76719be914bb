"""Print what a ref names, redacted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from satchel.actions.trackers import copies
from satchel.graph.refs import Target, resolve
from satchel.packet.gather.card import parts_by_ref, spelled
from satchel.records.errors import Cause, SatchelError, Unreadable, unknown
from satchel.records.packet import Request
from satchel.records.tasks import Task
from satchel.records.text import printable
from satchel.sources.secrets import redact
from satchel.sources.text_files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project


def show(project: Project, ref: str, *, by_hand: bool = True) -> Iterator[str]:
    """Yield the text of what a ref names, redacted, in chunks.

    A folder or a glob gives each of its files under a heading. An agent, which is not `by_hand`,
    may not read git-ignored files other than rule files.
    """
    from satchel.evidence.logs.files import full_text, log_chunks
    from satchel.evidence.receipts import receipt_text
    from satchel.index.kinds import is_log

    for target in _resolved(project, ref):
        if target.ref.startswith("evidence:") and not target.path:
            number = int(target.ref.removeprefix("evidence:"))
            yield from receipt_text(project, number)
        elif target.group:
            name = redact(target.ref)
            try:
                yield f"==> {name} <==\n{_text(project, target, by_hand)}\n"
            except Unreadable as error:
                yield f"==> {name} (left out: {error.cause}) <==\n\n"
        elif is_log(target.path) and not target.span:
            yield from full_text(log_chunks(project.tree, target.path, by_hand=by_hand))
        else:
            yield _text(project, target, by_hand)


def existing(project: Project, ref: str) -> list[Target]:
    """Resolve a ref, and raise SatchelError if it names nothing.

    `resolve` accepts any well-formed ref to evidence, a diff or a part of a card. So for those, the
    start of the text is read as well.
    """
    targets = resolve(project, ref)
    first = targets[0]
    is_whole_task = first.task and first.ref == first.task.id
    if not first.path and not is_whole_task:
        next(show(project, ref))
    return targets


def _resolved(project: Project, ref: str) -> list[Target]:
    """Resolve a ref. If it is a task of a neighbouring project, the error says so."""
    try:
        return resolve(project, ref)
    except Unreadable:
        raise
    except SatchelError:
        from satchel.actions.packages import check_not_elsewhere

        check_not_elsewhere(project, ref)
        raise


def _text(project: Project, target: Target, by_hand: bool) -> str:
    if target.task:
        text = _task_text(project, target.task, target.ref)
    elif target.path:
        is_ignored = not by_hand and project.tree.refusal(target.path) is Cause.IGNORED
        ignored_too = by_hand or (is_ignored and project.rules.is_rule(target.path))
        text = project.tree.read(target.path, ignored_too=ignored_too)
    else:
        from satchel.sources.diff import diff_text

        text, _ = diff_text(project.tree, target.ref.removeprefix("diff:"))
    # All of it is redacted before any is cut, since a key may begin above the span.
    path = "" if target.task else target.path
    lines = split_lines(printable(redact(text, path)))
    first, last = target.span or (1, len(lines))
    return "".join(lines[first - 1 : last])


def _task_text(project: Project, task: Task, ref: str) -> str:
    parts = parts_by_ref(task, task.parts)
    if ref in parts:
        return spelled(parts[ref])
    if ref in (task.id, task.where):
        return f"# {task.id}: {task.title}\n{_facts(project, task)}\n{spelled(task.parts)}"

    # A packet may hold more about a task than its card does, such as how to verify it.
    from satchel.packet.gather import gather

    candidates = gather(project, task, Request(shape="governed"), infer=False).candidates
    if ref not in candidates:
        known = [*parts, *(name for name in candidates if name.startswith(f"{task.id}#"))]
        raise unknown("part of a card", ref, known, otherwise=f"Name {task.id} itself.")
    return "".join(candidates[ref].lines)


def _facts(project: Project, task: Task) -> str:
    """Return the `name: value` lines that stand under a task's title. Empty ones are left out."""
    board = project.board
    facts: dict[str, Iterable[str]] = {
        "status": [task.status],
        "from": [task.where] if task.path else [],
        "fetched": (copy.age for copy in copies(project) if copy.fetched == task.fetched),
        "parked": filter(None, [board.parked(task)]),
        "priority": [task.priority.word] if task.priority else [],
        "type": filter(None, [task.kind]),
        "labels": task.labels,
        "parent": filter(None, [task.parent]),
        "children": (child.id for child in board.children(task.id)),
        "depends on": [*task.depends_on, *(f"{name} (unknown)" for name in board.unknown(task))],
        "waits for": () if task.finished else board.waits_for(task),
        "files": (link.ref for link in task.links if link.role == "file"),
        "notes": (link.ref for link in task.links if link.role != "file"),
    }
    rows = ""
    for name, values in facts.items():
        if text := ", ".join(values):
            rows += f"{name}: {text}\n"
    if task.status == "done":
        from satchel.evidence.outcomes import outcome_of

        outcome = outcome_of(project, task)
        # An outcome that stands on the card is printed with the card.
        shown = outcome.freshness if outcome.source == "card" else outcome
        rows += f"outcome: {shown}\n"
    return rows
