"""Kiro: `.kiro/specs/<name>/`, with requirements, a design and numbered tasks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from satchel.records.tasks import Batch, Link, Task
from satchel.sources.files import Tree
from satchel.sources.trackers import specs
from satchel.sources.trackers.boxes import Box
from satchel.sources.trackers.requirements import Requirements, cited
from satchel.sources.trackers.specs import Spec, folders_in, in_file_order, sections

HOW_TO_CLOSE = specs.HOW_TO_CLOSE
NUMBER = r"\d{1,6}(?:\.\d{1,6}){0,20}[a-z]?"
NAMED = re.compile(
    rf"(\*\*)?(?:Task )?({NUMBER})(?:[.:)]?(\*\*|\\?\*)?(?:\s+|$)|\.(?=[^\d\s]))(.*)"
)
DEPENDS = re.compile(r"(?im)(?:^[-*_ ]{0,20}|\b_)Depends:[*_ ]*([\d., ]+)")
WAVE = re.compile(r"\[([^\[\]{}]*)\]")
REQUIREMENTS = ("requirements.md", "bugfix.md")
SUMMARIES = ("introduction", "overview", "概要", "はじめに", "简介", "概述", "개요", "소개")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    for folder in folders_in(tree, ".kiro/specs"):
        if files := tree.listing(folder, ".md"):
            yield files


def read(tree: Tree, files: Sequence[str]) -> Batch:
    spec = Spec(tree, "kiro", files[0].rpartition("/")[0], files)
    source = next((name for name in REQUIREMENTS if name in spec.paths), "")
    text = spec.text(source)
    requirements = Requirements(spec.paths.get(source, ""), text)
    checklist = spec.checklist(_name)
    ids = {box.id for box in checklist.boxes}
    quoted: dict[str, set[str]] = {}  # By task: what it and its ancestors quote.
    children = []
    for box in checklist.boxes:
        parent = box.id.rpartition(".")[0]
        while parent and parent not in ids:
            parent = parent.rpartition(".")[0]
        keys, missing = requirements.resolve(cited(box.text))
        if missing and text:
            spec.complain(box.start, f"{box.id} cites {', '.join(missing)}, not found in {source}")
        inherited = quoted.get(parent, set())
        quoted[box.id] = inherited | set(keys)
        parts, links = requirements.quote([key for key in keys if key not in inherited])
        task = _child(spec, box, parent)
        setting = () if parent else checklist.setting(box)
        parts = (*task.parts, *setting, *parts)
        children.append(replace(task, parts=parts, links=links, criteria=requirements.texts(keys)))

    parallel = {spec.full(box.id) for box in checklist.boxes if "(P)" in box.head}
    plan = "\n".join(checklist.lines[checklist.boxes[-1].end :] if children else checklist.lines)
    notes = sections(plan, lambda key: key == "notes")
    whole = Task(
        spec.id,
        spec.id,
        parts=(
            *list(sections(text, SUMMARIES.__contains__))[:1],
            *(replace(each, role="field") for each in notes),
        ),
        links=tuple(_links(spec, source)),
    )
    return spec.batch(
        whole, _in_waves(spec, in_file_order(children, parallel), "\n".join(checklist.lines))
    )


def _name(text: str) -> tuple[str, str] | None:
    if not (found := NAMED.match(text)):
        return None
    title = found[4].removeprefix("(P) ")
    title = title.replace("**", "", 1) if found[1] and found[3] != "**" else title
    return found[2], title


def _child(spec: Spec, box: Box, parent: str) -> Task:
    task = spec.child(box, parent)
    stated = re.findall(NUMBER, " ".join(DEPENDS.findall(box.text)))
    return replace(
        task,
        status="doing" if box.mark == "-" else task.status,
        depends_on=tuple(dict.fromkeys(map(spec.full, stated))),
        optional=box.starred or f"{box.id}*" in box.head.replace("\\", "").replace(".*", "*"),
    )


def _links(spec: Spec, source: str) -> Iterator[Link]:
    for name in (source, "design.md"):
        if name in spec.paths:
            yield Link("note", spec.paths[name], "its spec", inherited=False)
    for name in ("design.md", "research.md"):
        if name in spec.paths:
            yield Link("slice", spec.paths[name], f"its {name.removesuffix('.md')}")


def _in_waves(spec: Spec, tasks: list[Task], text: str) -> list[Task]:
    """Where the file ends in `waves`, each wave follows the one before, in place of file order."""
    block = text.partition('"waves"')[2].partition("```")[0]
    block = re.sub(r'"(?!tasks")\w+"\s*:\s*\[[^\[\]{}]*\]', "", block)
    by_id = {task.id: task for task in tasks}
    waves: dict[str, tuple[str, ...]] = {}  # By task, earliest first: the wave before its own.
    before: tuple[str, ...] = ()
    for listed in WAVE.findall(block):
        names = dict.fromkeys(map(spec.full, re.findall(NUMBER, listed)))
        wave = tuple(name for name in names if name in by_id and name not in waves)
        for name in wave:
            # A parent can start as soon as its first child can.
            family = name
            while family in by_id and family not in waves:
                waves[family] = before
                family = by_id[family].parent or ""
        before = wave or before
    return [
        replace(task, follows=tuple(name for name in waves[task.id] if name != task.parent))
        if task.id in waves
        else task
        for task in tasks
    ]
