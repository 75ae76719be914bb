"""Say why something is in a packet or out of it, and what would bring it in."""

from __future__ import annotations

import shlex
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.pack import Draft, draft
from satchel.actions.show import existing
from satchel.graph.refs import Target
from satchel.packet.lines import between
from satchel.records import limits
from satchel.records.code import Span
from satchel.records.packet import Detail, Item, Out, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Task
from satchel.sources.files import IGNORED
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_ANSWERS = 50  # For a folder or a glob.


class Answer(Struct, frozen=True):
    ref: str
    detail: Detail
    origin: str = ""  # Empty where it is no candidate.
    reason: str = ""
    chain: tuple[str, ...] = ()
    why_out: str = ""
    remedy: str = ""


def why(project: Project, task: Task, ref: str, request: Request) -> list[Answer]:
    """Answer for the ref, or for the first files of a folder or glob."""
    fitted = _Fitted(draft(project, task, request))
    # A dangling link has a why, too.
    targets = [Target(ref)] if ref in fitted.by_ref else existing(project, ref)
    targets.sort(key=lambda target: fitted.holder(target)[1] == "omitted")
    return [_answer(fitted, target) for target in targets[:MOST_ANSWERS]]


class _Fitted:
    """A draft whose items can be looked up, and the same at the next larger budget."""

    def __init__(self, made: Draft) -> None:
        self.made = made
        self.by_ref = {item.ref: item for item in made.packet.items}
        self._by_path: dict[str, list[Item]] = defaultdict(list)
        for item in made.packet.items:
            if item.candidate.path:
                self._by_path[item.candidate.path].append(item)

    def holder(self, target: Target) -> tuple[Item | None, Detail]:
        """Find the item that answers for a target, and how much of the target it shows."""
        own = self.by_ref.get(target.ref)
        if own and (own.text or own.choice):
            return own, own.detail
        same_file = self._by_path[target.path or (own.candidate.path if own else "")]
        overlapping = [item for item in same_file if _wanted(target, own, item)]
        for item in sorted(overlapping, key=lambda each: -each.candidate.likelihood):
            shown = sum(between(*run) for run in item.runs) & _wanted(target, own, item)
            if shown and item.detail == "outline":
                return item, "outline"
            if shown:
                wanted = _span(target, own, item)
                return item, "whole" if shown == between(*wanted) else "excerpt"
        likeliest = max(overlapping, key=lambda each: each.candidate.likelihood, default=None)
        return own or likeliest or next(
            (i for i in same_file if i.candidate.left_out), None
        ), "omitted"

    def budget_for(self, target: Target, details: tuple[Detail, ...]) -> Budget | None:
        """Find a budget at which a target has one of these details."""
        fitted = self.larger
        while fitted and fitted.holder(target)[1] not in details:
            fitted = fitted.larger
        return fitted.made.packet.budget if fitted else None

    @cached_property
    def larger(self) -> _Fitted | None:
        packet = self.made.packet
        budget = replace(packet.budget, limit=(packet.budget.limit * 5 // 4 // 500 + 1) * 500)
        if budget.limit > limits.BUDGET // 20:
            return None
        return _Fitted(self.made.with_request(replace(self.made.request, budget=budget)))


def _span(target: Target, own: Item | None, item: Item) -> Span:
    """Return the lines that a target names, in the file of `item`."""
    if own and own.candidate.lines:
        return own.candidate.span
    return target.span or (1, len(item.candidate.lines))


def _wanted(target: Target, own: Item | None, item: Item) -> int:
    """Return those of an item's lines that a target names."""
    return between(*_span(target, own, item)) & between(*item.candidate.span)


def _answer(fitted: _Fitted, target: Target) -> Answer:
    item, detail = fitted.holder(target)
    ref = redact(target.ref)
    add = f"--add {shlex.quote(ref)}"
    if not item:
        cause, remedy = _no_candidate(fitted.made, target, add)
        return Answer(ref, "omitted", why_out=cause, remedy=remedy)
    of, is_out = item.candidate, detail == "omitted"
    ways = []
    if item.why_out in (Out.BY_HAND, Out.UNASKED, Out.UNLIKELY, Out.UNNEEDED, IGNORED):
        ways.append(add)
    elif detail != "whole" and item.why_out in ("", Out.FOR_SIZE):
        if not item.choice and of.kind != "task":
            ways.append(add)
        enough: tuple[Detail, ...] = ("whole", "excerpt", "outline") if is_out else ("whole",)
        can_grow = item.choice or of.most in enough or (of.likelihood and not of.outline)
        if can_grow and (budget := fitted.budget_for(target, enough)):
            ways.append(f"--budget {budget}")
    remedy = f"{' or '.join(ways)} brings {'it' if is_out else 'more'} in." if ways else ""
    why_out = item.why_out or ("not among the lines picked" if is_out else "")
    return Answer(ref, detail, item.origin, of.reason, of.chain, why_out, remedy)


def _reads(made: Draft, target: Target) -> bool:
    return bool(made.project.tree.read_or_empty(target.path))


def _no_candidate(made: Draft, target: Target, add: str) -> tuple[str, str]:
    """Return why something was never gathered, and the remedy."""
    by_hand = f"{add} brings it in."
    if target.path and (cause := made.project.tree.refusal(target.path)):
        return cause, by_hand if cause == IGNORED else ""
    if target.task and target.ref != target.task.id:
        return "of another card, only the outcome, plan or description is gathered", by_hand
    if target.ref.startswith("evidence:"):
        return "it is routine, another task's, or replaced by a later run", by_hand
    if not (target.path or target.task):
        return Out.UNASKED, by_hand
    if target.path and not made.request.declared_only:
        if hider := made.project.tree.hidden_by(target.path):
            return f"{hider} hides it from agents, so it is not inferred", by_hand
        for skipped in made.project.index.unsearched():
            if skipped.holds(target.path):
                return f"it was not searched: {skipped.cause}", by_hand if _reads(
                    made, target
                ) else ""
    inference = "inference is off" if made.request.declared_only else "nothing inferred it"
    link = shlex.join(["satchel", "link", made.task.id, redact(target.ref)])
    return f"nothing links it to the task, and {inference}", f"{add}, or for good: {link}"
