"""Reads Kiro's specs: `.kiro/specs/<name>/`, with requirements, a design and numbered tasks.

A task cites the requirements that it meets, and those become its criteria. Tasks follow each other
in the order of the file, unless the file ends with "waves": lists of tasks that can be worked on at
the same time.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Part, Task
from satchel.sources.files import Tree
from satchel.sources.markdown import headings
from satchel.sources.trackers import specs
from satchel.sources.trackers.boxes import Box, Checklist
from satchel.sources.trackers.parts import heading_key, part
from satchel.sources.trackers.requirements import Requirements, cited
from satchel.sources.trackers.specs import Spec, folders_in, in_file_order

HOW_TO_CLOSE = specs.HOW_TO_CLOSE
NUMBER = r"\d{1,6}(?:\.\d{1,6}){0,20}[a-z]?"
TASK = "(?i:task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク|작업|태스크)"
NAMED = lazy_pattern(
    rf"(\*\*)?(?:{TASK} ?)?({NUMBER})(?:[.:：)]?(\*\*|\\?\*)?(?:\s+|$)|[.：](?=[^\d\s]))(.*)"
)
DEPENDS = lazy_pattern(r"(?im)(?:^[-*_ ]{0,20}|\b_)Depends:[*_ ]*([\d., ]+)")
WAVE = lazy_pattern(r"\[([^\[\]{}]*)\]")
REQUIREMENTS = ("requirements.md", "bugfix.md")
SUMMARIES = ("introduction", "overview", "概要", "はじめに", "简介", "概述", "개요", "소개")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    for folder in folders_in(tree, ".kiro/specs"):
        if files := tree.listing(folder, ".md"):
            yield files


def read(tree: Tree, files: Sequence[str]) -> Batch:
    spec = Spec(tree, "kiro", files[0].rpartition("/")[0], files)
    requirements_file = next((name for name in REQUIREMENTS if name in spec.paths), "")
    text = spec.text(requirements_file)
    checklist = spec.checklist(_name)
    children = _children(spec, checklist, requirements_file, text)
    parallel = {spec.full_id(box.id) for box in checklist.boxes if "(P)" in box.head}
    children = in_file_order(children, parallel)
    children = _ordered_by_waves(spec, children, "\n".join(checklist.lines))
    links = tuple(_links(spec, requirements_file))
    spec_task = Task(id=spec.id, title=spec.id, parts=_summary(text), links=links)
    return spec.batch(spec_task, children)


def _children(spec: Spec, checklist: Checklist, requirements_file: str, text: str) -> list[Task]:
    """Make a task of each box, with the criteria that it cites. `text` holds the requirements.

    A criterion that an ancestor quotes is not quoted again, since the task inherits that.
    """
    requirements = Requirements(spec.paths.get(requirements_file, ""), text)
    ids = {box.id for box in checklist.boxes}
    quoted: dict[str, set[str]] = {}  # By task: what it and its ancestors quote.
    notes = tuple(_notes(spec, checklist))
    children = []
    for box in checklist.boxes:
        parent = _parent_id(box.id, ids)
        keys, missing = requirements.resolve(cited(box.text))
        if missing and text:
            message = f"{box.id} cites {', '.join(missing)}, not found in {requirements_file}"
            spec.report(box.start, message)
        inherited = quoted.get(parent, set())
        quoted[box.id] = inherited | set(keys)
        parts, links = requirements.quote([key for key in keys if key not in inherited])
        task = _child(spec, box, parent)
        if not parent:  # Its own children inherit these.
            parts, links = checklist.heading_context(box) + parts, links + notes
        criteria = requirements.texts(keys)
        children.append(replace(task, parts=task.parts + parts, links=links, criteria=criteria))
    return children


def _name(text: str) -> tuple[str, str] | None:
    """Split `2.1 Add the form` into its number and title. A box without a number is no task."""
    match = NAMED.match(text)
    if not match:
        return None
    opens_bold, number, closing, title = match.groups()
    title = title.removeprefix("(P) ")
    if opens_bold and closing != "**":
        title = title.replace("**", "", 1)
    return number, title


def _parent_id(id: str, ids: set[str]) -> str:
    """Return `2.1` for `2.1.3`, or `2` if the list has no `2.1`; empty at the top."""
    parent = id.rpartition(".")[0]
    while parent and parent not in ids:
        parent = parent.rpartition(".")[0]
    return parent


def _child(spec: Spec, box: Box, parent: str) -> Task:
    task = spec.child(box, parent)
    stated = re.findall(NUMBER, " ".join(DEPENDS.findall(box.text)))
    # The star of an optional task may also follow its number: `2*`, `2.*` or `2\*`.
    has_starred_number = f"{box.id}*" in box.head.replace("\\", "").replace(".*", "*")
    return replace(
        task,
        status="doing" if box.mark == "-" else task.status,
        depends_on=tuple(dict.fromkeys(map(spec.full_id, stated))),
        optional=box.starred or has_starred_number,
    )


def _summary(requirements: str) -> tuple[Part, ...]:
    """Quote the introduction, as far as the next heading of any rank."""
    lines = requirements.split("\n")
    outline = headings(lines)
    ends = [heading.start - 1 for heading in outline[1:]] + [len(lines)]
    for heading, end in zip(outline, ends, strict=False):
        if heading_key(heading.title) in SUMMARIES:
            return part("body", "", "\n".join(lines[heading.start : end]))
    return ()


def _notes(spec: Spec, checklist: Checklist) -> Iterator[Link]:
    """Link each section called "Notes" that follows the last task."""
    last = checklist.boxes[-1].end if checklist.boxes else len(checklist.lines)
    for heading in checklist.headings:
        if heading.start > last and heading_key(heading.title) == "notes":
            yield spec.link(
                "slice", "tasks.md", heading.start, heading.end, "notes on its task list"
            )


def _links(spec: Spec, requirements_file: str) -> Iterator[Link]:
    for name in (requirements_file, "design.md"):
        if name in spec.paths:
            yield Link("note", spec.paths[name], "its spec", inherited=False)
    for name in ("design.md", "research.md"):
        if name in spec.paths:
            yield Link("slice", spec.paths[name], f"its {name.removesuffix('.md')}")


def _wave_lists(text: str) -> list[list[str]]:
    """Read the task numbers of each wave, from the JSON block at the end of the file."""
    block = text.partition('"waves"')[2].partition("```")[0]
    without_other_lists = re.sub(r'"(?!tasks")\w+"\s*:\s*\[[^\[\]{}]*\]', "", block)
    return [re.findall(NUMBER, listed) for listed in WAVE.findall(without_other_lists)]


def _ordered_by_waves(spec: Spec, tasks: list[Task], text: str) -> list[Task]:
    """Make each task that the file lists in a wave follow the wave before, not the task above."""
    waves_before = _waves_before(spec, {task.id: task for task in tasks}, text)
    ordered = []
    for task in tasks:
        if task.id in waves_before:
            follows = tuple(name for name in waves_before[task.id] if name != task.parent)
            task = replace(task, follows=follows)
        ordered.append(task)
    return ordered


def _waves_before(spec: Spec, by_id: dict[str, Task], text: str) -> dict[str, tuple[str, ...]]:
    """Map each task in a wave to the tasks of the wave before.

    A parent counts as being in its earliest child's wave, since it can start when that does.
    """
    predecessors: dict[str, tuple[str, ...]] = {}
    previous_wave: tuple[str, ...] = ()
    for numbers in _wave_lists(text):
        names = dict.fromkeys(map(spec.full_id, numbers))
        wave = tuple(name for name in names if name in by_id and name not in predecessors)
        for name in wave:
            while name in by_id and name not in predecessors:
                predecessors[name] = previous_wave
                name = by_id[name].parent or ""
        previous_wave = wave or previous_wave
    return predecessors
