"""Add the task's own card, and those of its parents.

The parts that state the task become one required item. Each other part of the card, such as a plan,
becomes an item of its own, so that it is either quoted or reported as missing.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.gather.collector import Collector, within
from satchel.packet.gather.repeats import TaskText
from satchel.records import limits
from satchel.records.code import Span, Unit
from satchel.records.packet import Candidate, Tier
from satchel.records.tasks import Part, Task
from satchel.sources.markdown import slug

BINDING = ("criteria", "constraints")  # The roles of the parts that are never cut.


def spelled(parts: Iterable[Part]) -> str:
    """Write parts as Markdown, each under its heading."""
    texts = (f"## {part.heading}\n{part.text}" if part.heading else part.text for part in parts)
    return "\n\n".join(text.strip("\n") for text in texts)


def parts_by_ref(task: Task, parts: Iterable[Part]) -> dict[str, list[Part]]:
    """Group a card's parts by the ref that names them, such as `ENG-2#plan`."""
    by_ref: dict[str, list[Part]] = {}
    for part in parts:
        by_ref.setdefault(f"{task.id}#{slug(part.heading) or part.role}", []).append(part)
    return by_ref


def gather_card(collector: Collector) -> None:
    """Add the task, whose criteria and constraints are never cut, and its card's other parts."""
    task = collector.task
    brief = _brief_parts(task, collector.request.note.strip())
    collector.add(_task_candidate(collector, brief))
    added = next(iter(collector.candidates.values()))  # The task is the first candidate.
    collector.task_text = TaskText(added, task.title)
    others = [
        part for part in task.parts if part.role not in task.brief_roles and not part.borrowed
    ]
    for ref, parts in parts_by_ref(task, others).items():
        field = Candidate(ref, "field", "declared", Tier.NOTES, "on the task's card")
        collector.add_text(field, "\n\n".join(part.text for part in parts))


def _brief_parts(task: Task, note: str) -> list[Part]:
    """Return the parts that state the task, and then the note of the person who asks.

    The packet's heading gives the title. So the opening part loses a line that repeats it, and
    a "Description" heading.
    """
    parts: list[Part] = []
    for part in task.parts:
        if part.role not in task.brief_roles:
            continue
        is_opening = not parts and part.role == "body"
        if is_opening and (not part.heading or slug(part.heading) == "description"):
            if text := _without_title(part.text, task):
                parts.append(replace(part, heading="", text=text))
        else:
            parts.append(part)
    if note:
        parts.append(Part("constraints", "Note from the person who asks", note))
    return parts


def _task_candidate(collector: Collector, parts: Sequence[Part]) -> Candidate:
    """Lay the parts out as lines. Binding parts form the core; the rest may be cut by paragraph."""
    task = collector.task
    lines: list[str] = []
    core, body_spans = [], []
    for part in parts:
        first = len(lines) + 1
        lines += collector.sentences(spelled([part]) + "\n\n")
        if part.role in BINDING:
            core.append(Unit(first, len(lines)))
        else:
            body_spans.append((first, len(lines)))
    span = (1, max(0, len(lines) - 1))  # Without the last blank line.
    paragraphs = [unit for body_span in body_spans for unit in prose.paragraphs(lines, body_span)]
    reason = _task_reason(task)
    if not lines:
        reason += "; the title is all of it"
    return Candidate(
        task.id,
        kind="task",
        origin="required",
        tier=Tier.REQUIRED,
        reason=reason,
        chain=(f"the task, from {task.where}" if task.path else "the task, as pasted",),
        lines=tuple(lines),
        span=span,
        units=within(prose.prose_first(lines, paragraphs), span),
        core=within(core, span),
    )


def _task_reason(task: Task) -> str:
    status = "" if task.tracker == "text" else task.status
    facts = ", ".join(dict.fromkeys(filter(None, (status, task.kind, *task.labels))))
    return f"the task: {facts}" if facts else "the task"


def _without_title(text: str, task: Task) -> str:
    """Take off a first line that only repeats the title, unless its sentence runs on."""
    first, _, rest = text.lstrip("\n").partition("\n")
    titles = (task.title, f"{task.id}: {task.title}", f"{task.id} - {task.title}")
    repeats_title = _bare(first) in map(_bare, titles)
    runs_on = rest[:1].islower()
    if repeats_title and not runs_on:
        return rest.lstrip("\n")
    return text


def _bare(title: str) -> str:
    return title.strip("#*. ").casefold()


def gather_parents(collector: Collector) -> None:
    """Add the text and criteria of the task's ancestors. A closed parent is a conflict."""
    child, ancestors = collector.task, collector.project.board.ancestors(collector.task)
    for parent in ancestors:
        _add_parent(collector, parent, child)
        child = parent
    if len(ancestors) == limits.NESTING and child.parent:
        collector.warn(f"Parents above {child.id} were not read: the limit is {limits.NESTING}.")


def _add_parent(collector: Collector, parent: Task, child: Task) -> None:
    """Add one ancestor, unless it has no text, no title of its own and no conflict to show."""
    has_own_title = parent.title not in (parent.id, collector.task.title)
    reason = f"parent: {parent.title}" if has_own_title else "parent"
    chain = (f"{child.id} has the parent {parent.id} ({child.where})",)
    candidate = Candidate(parent.id, "parent", "declared", Tier.OUTCOMES, reason, chain)
    if child is collector.task and collector.project.board.outlives_parent(child):
        collector.warn_of_conflict(
            f"{child.id} is open, but its parent {parent.id} is {parent.status}."
        )
        candidate = replace(candidate, origin="required", flags=("conflict",))
    parts = [part for part in parent.parts if part.role in parent.brief_roles]
    if parts or candidate.flags or has_own_title:
        collector.add_text(candidate, spelled(parts), cut=partial(_inherited, collector))


def _inherited(collector: Collector, lines: Sequence[str], span: Span) -> list[Unit]:
    """Order a parent's text: its opening, its constraints, then what is relevant to the task."""
    units = prose.by_relevance(lines, span, collector.words)
    constraints, others = [], []
    for unit in units[1:]:
        if "constraint" in lines[unit.start - 1].lower():
            constraints.append(unit)
        else:
            others.append(unit)
    return units[:1] + constraints + others
