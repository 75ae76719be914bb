"""Say why something is in a packet or out of it, and what would bring it in.

A ref need not match one item: a file or a class may be spread over many. So the answer adds up the
lines that all of them show. A pin or a larger budget is offered as a remedy by fitting the packet
again with it.
"""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.pack import Draft, draft
from satchel.actions.show import existing
from satchel.graph.refs import Target
from satchel.packet.lines import between, is_blank, runs_of
from satchel.records import limits
from satchel.records.code import Span
from satchel.records.errors import Cause
from satchel.records.packet import Choice, Detail, Item, Out, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Task
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_ANSWERS = 50  # For a folder or a glob.
BUDGET_STEP = 500  # A budget that is offered is a multiple of this.
LARGEST_TRIED = limits.BUDGET // 20  # A larger budget would be of no use to any agent.


class Answer(Struct, frozen=True):
    """What a packet holds of one ref, and why."""

    ref: str
    detail: Detail
    origin: str = ""  # Empty where it is no candidate.
    reason: str = ""
    chain: tuple[str, ...] = ()
    why_out: str = ""
    remedy: str = ""
    lines: tuple[Span, ...] = ()  # Those of its lines that are quoted.
    nearby: tuple[Span, ...] = ()  # Those that Nearby lists.


def why(project: Project, task: Task, ref: str, request: Request) -> list[Answer]:
    """Return the answer for a ref, or for the first files of a folder or glob.

    Files that are in the packet come first.
    """
    fitted = _Fitted(draft(project, task, request))
    known = fitted.by_ref.get(ref)  # Looked up first, since a linked file may not exist.
    targets = [_target_of(known)] if known else existing(project, ref)
    targets.sort(key=lambda target: fitted.coverage(target).detail == "omitted")
    return [_answer(fitted, target) for target in targets[:MOST_ANSWERS]]


class _Coverage(Struct, frozen=True):
    """How much of a target a packet shows, and the item that best answers for it."""

    item: Item | None
    detail: Detail
    lines: int = 0  # A set of lines, one bit for each: see `packet.lines`.


class _Fitted:
    """A draft whose items can be looked up, and which can be tried with a pin or more room."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.by_ref = {item.ref: item for item in draft.packet.items}
        self._by_path: dict[str, list[Item]] = defaultdict(list)
        for item in draft.packet.items:
            if item.candidate.path:
                self._by_path[item.candidate.path].append(item)

    def coverage(self, target: Target) -> _Coverage:
        """Add up what all items show of a target: a file or a class may be spread over many."""
        same_file = self._by_path[target.path]
        same_lines = (item for item in same_file if item.candidate.span == target.span)
        exact = self.by_ref.get(target.ref) or next(same_lines, None)
        for item in same_file:
            if lines := item.candidate.lines:
                return _coverage_of_lines(_lines_of(target, len(lines)), lines, same_file, exact)
        unread = exact or next(iter(same_file), None)
        return _Coverage(unread, unread.detail if unread else "omitted")

    def listed(self, target: Target) -> tuple[Span, ...]:
        """Return the ranges under Nearby that overlap a target."""
        spans = []
        for item in self.draft.packet.nearby:
            candidate = item.candidate
            wanted = _lines_of(target, len(candidate.lines))
            if candidate.path == target.path and between(*candidate.span) & wanted:
                spans.append(candidate.span)
        return tuple(sorted(spans))

    def with_pin(self, target: Target) -> _Fitted:
        choices = (*self.draft.request.choices, Choice(target.ref))
        return _Fitted(self.draft.with_request(replace(self.draft.request, choices=choices)))

    def budget_for(self, target: Target, details: tuple[Detail, ...]) -> Budget | None:
        """Find a budget at which a target has one of these details."""
        fitted = self.larger
        while fitted and fitted.coverage(target).detail not in details:
            fitted = fitted.larger
        return fitted.draft.packet.budget if fitted else None

    @cached_property
    def larger(self) -> _Fitted | None:
        """The same draft at a budget that is a quarter larger; None once that is very large."""
        budget = self.draft.packet.budget
        steps = budget.limit * 5 // 4 // BUDGET_STEP + 1
        budget = replace(budget, limit=steps * BUDGET_STEP)
        if budget.limit > LARGEST_TRIED:
            return None
        return _Fitted(self.draft.with_request(replace(self.draft.request, budget=budget)))


def _coverage_of_lines(
    wanted: int, lines: Sequence[str], items: Sequence[Item], exact: Item | None
) -> _Coverage:
    """Work out how much of the `wanted` set of a file's `lines` its items show.

    `exact` is the item for exactly those lines, if the packet has one.
    """
    overlapping = [item for item in items if between(*item.candidate.span) & wanted]
    overlapping.sort(key=lambda item: (item is not exact, -item.candidate.likelihood))
    showing = [item for item in overlapping if _shown([item]) & wanted]
    is_printed = bool(exact and exact.text)
    if not showing:
        item = exact or next(iter(overlapping), None)
        return _Coverage(item, "pointer" if is_printed else "omitted")

    item = exact if is_printed else showing[0]
    quoted = _shown(item for item in showing if item.detail != "outline") & wanted
    if not quoted:
        return _Coverage(item, "outline", _shown(showing) & wanted)
    lacks_only_blanks = all(is_blank(lines, *run) for run in runs_of(wanted & ~quoted))
    if lacks_only_blanks or (exact and exact.detail == "whole"):
        return _Coverage(item, "whole", quoted)
    return _Coverage(item, "excerpt", quoted)


def _target_of(item: Item) -> Target:
    candidate = item.candidate
    if candidate.lines and candidate.path:
        return Target(item.ref, candidate.path, candidate.span)
    return Target(item.ref, candidate.path, None)


def _lines_of(target: Target, length: int) -> int:
    """Return the set of lines that a target names, in a file of this length."""
    return between(*(target.span or (1, length)))


def _shown(items: Iterable[Item]) -> int:
    """Return the set of lines that some items of one file show."""
    lines = 0
    for item in items:
        lines |= sum(between(*run) for run in item.runs)
    return lines


def _answer(fitted: _Fitted, target: Target) -> Answer:
    coverage = fitted.coverage(target)
    ref = redact(target.ref)
    add = f"--add {shlex.quote(ref)}"
    if not coverage.item:
        cause, remedy = _no_candidate(fitted.draft, target, _pin_flags(fitted, target, add))
        return Answer(ref, "omitted", why_out=cause, remedy=remedy)
    item, why_out, remedy = coverage.item, "", ""
    if coverage.detail == "omitted":
        why_out = item.why_out or "not among the lines picked"
    if coverage.detail != "whole" and (ways := _ways_in(fitted, target, coverage, add)):
        what = "it" if why_out else "more"
        remedy = f"{' or '.join(ways)} brings {what} in."
    return Answer(
        ref=ref,
        detail=coverage.detail,
        origin=item.origin,
        reason=item.candidate.reason,
        chain=item.candidate.chain,
        why_out=why_out,
        remedy=remedy,
        lines=tuple(runs_of(coverage.lines)),
        nearby=fitted.listed(target),
    )


def _ways_in(fitted: _Fitted, target: Target, coverage: _Coverage, add: str) -> list[str]:
    """Return the flags that bring in more of a target. Each is tried before it is offered."""
    item = coverage.item
    if not item or (item.candidate.left_out and item.candidate.left_out != Cause.IGNORED):
        return []
    enough: tuple[Detail, ...] = ("whole",)
    if coverage.detail == "omitted":
        enough = ("whole", "excerpt", "outline")
    ways = []
    pinned = fitted.with_pin(target)
    with_pin = pinned.coverage(target)
    if with_pin.detail in enough or with_pin.lines & ~coverage.lines:
        ways.append(add)
    if _waits_for_room(item) and (budget := fitted.budget_for(target, enough)):
        ways.append(f"--budget {budget}")
    if not ways and (budget := pinned.budget_for(target, enough)):
        ways.append(f"{add} --budget {budget}")
    return ways


def _pin_flags(fitted: _Fitted, target: Target, add: str) -> str:
    """Return the flag that pins a target, with a larger budget if it would not be quoted."""
    pinned = fitted.with_pin(target)
    if pinned.coverage(target).detail not in ("pointer", "outline"):
        return add
    budget = pinned.budget_for(target, ("whole", "excerpt"))
    return f"{add} --budget {budget}" if budget else add


def _waits_for_room(item: Item) -> bool:
    """Tell whether a larger budget, with no pin, could show more of an item."""
    if item.why_out:
        return item.why_out == Out.FOR_SIZE
    return bool(item.choice) or item.candidate.max_detail == "whole" or item.candidate.named


def _no_candidate(draft: Draft, target: Target, add: str) -> tuple[str, str]:
    """Return why something was never gathered, and the remedy."""
    by_hand = f"{add} brings it in."
    if target.path and (cause := draft.project.tree.refusal(target.path)):
        return cause, by_hand if cause == Cause.IGNORED else ""
    if target.task and target.ref != target.task.id:
        return "of another card, only the outcome, plan or description is gathered", by_hand
    if target.ref.startswith("evidence:"):
        return "it is routine, another task's, or replaced by a later run", by_hand
    if not (target.path or target.task):
        return Out.UNASKED, by_hand
    is_inferable = target.path and not draft.request.declared_only
    if is_inferable and (answer := _passed_over(draft.project, target.path, by_hand)):
        return answer
    inference = "inference is off" if draft.request.declared_only else "nothing inferred it"
    link = shlex.join(["satchel", "link", draft.task.id, redact(target.ref)])
    return f"nothing links it to the task, and {inference}", f"{add}, or for good: {link}"


def _passed_over(project: Project, path: str, remedy: str) -> tuple[str, str] | None:
    """Return why inference never looked at a file, with `remedy` if it helps; None if it looked."""
    if ignore_file := project.tree.hidden_by(path):
        return f"{ignore_file} hides it from agents, so it is not inferred", remedy
    for skipped in project.index.unsearched():
        if skipped.holds(path):
            is_readable = bool(project.tree.read_or_empty(path))
            return f"it was not searched: {skipped.cause}", remedy if is_readable else ""
    return None
