"""Say why something is in a packet or out of it, and what would bring it in."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from satchel.actions.pack import Draft, draft
from satchel.graph.refs import Target, resolve
from satchel.packet.fit import BY_HAND, FOR_SIZE, UNASKED
from satchel.packet.lines import between
from satchel.records import limits
from satchel.records.packet import Detail, Item, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Task

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_ANSWERS = 50  # For a folder or a glob.


@dataclass(frozen=True, slots=True)
class Answer:
    ref: str
    detail: Detail
    origin: str = ""  # Empty where it is no candidate.
    reason: str = ""
    chain: tuple[str, ...] = ()
    why_out: str = ""
    remedy: str = ""


def why(project: Project, task: Task, ref: str, request: Request) -> list[Answer]:
    """Answer for the ref, or for the first files of a folder or glob."""
    made = draft(project, task, request)
    listed = any(item.ref == ref for item in made.packet.items)  # A dangling link has a why, too.
    targets = [Target(ref)] if listed else resolve(project, ref)
    targets.sort(key=lambda target: _holder(made, target)[1] == "omitted")
    return [_answer(made, target) for target in targets[:MOST_ANSWERS]]


def _answer(made: Draft, target: Target) -> Answer:
    item, detail = _holder(made, target)
    add = f"--add {shlex.quote(target.ref)}"
    if not item:
        if cause := target.path and made.project.tree.refusal(target.path):
            remedy = f"{add} brings it in." if cause == "ignored by git" else ""
            return Answer(target.ref, "omitted", why_out=cause, remedy=remedy)
        cause = "nothing links it to the task"
        cause += (
            ", and inference is off" if made.request.declared_only else ", and nothing inferred it"
        )
        link = shlex.join(["satchel", "link", made.task.id, target.ref])
        return Answer(target.ref, "omitted", why_out=cause, remedy=f"{add}, or for good: {link}")
    why_out = item.why_out or ("not among the lines picked" if detail == "omitted" else "")
    remedy = ""
    if item.why_out in (BY_HAND, UNASKED):
        remedy = f"{add} brings it in."
    elif detail != "whole" and item.why_out in ("", FOR_SIZE):
        ways = [add] * (not item.choice and item.candidate.kind != "task")
        if budget := _budget_for(made, target, whole=detail != "omitted"):
            ways.append(f"--budget {budget}")
        if ways:
            remedy = f"{' or '.join(ways)} brings {'it' if detail == 'omitted' else 'more'} in."
    of = item.candidate
    return Answer(target.ref, detail, item.origin, of.reason, of.chain, why_out, remedy)


def _holder(made: Draft, target: Target) -> tuple[Item | None, Detail]:
    """Find the item that answers for a target, and how much of the target it shows."""
    items = made.packet.items
    same = [item for item in items if item.ref == target.ref]
    if same and (same[0].text or same[0].choice):
        return same[0], same[0].detail
    same += [item for item in items if target.path and item.candidate.path == target.path]
    for item in same:
        wanted = between(*(target.span or (1, len(item.candidate.lines))))
        shown = sum(between(*run) for run in item.runs) & wanted
        if shown:
            return (
                item,
                "whole"
                if shown == wanted
                else "outline"
                if item.detail == "outline"
                else "excerpt",
            )
    return (same[0] if same else None), "omitted"


def _budget_for(made: Draft, target: Target, *, whole: bool) -> Budget | None:
    """Find a budget that brings a target in, or makes it whole."""
    budget = made.packet.budget
    while budget.limit < limits.BUDGET // 20:
        budget = replace(budget, limit=(budget.limit * 5 // 4 // 500 + 1) * 500)
        detail = _holder(made.with_request(replace(made.request, budget=budget)), target)[1]
        if detail == "whole" or (not whole and detail not in ("omitted", "pointer")):
            return budget
    return None
