"""Say why something is in a packet or out of it, and what would bring it in."""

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
    """Answer for the ref, or for the first files of a folder or glob."""
    fitted = _Fitted(draft(project, task, request))
    known = fitted.by_ref.get(ref)  # Looked up first, since a linked file may not exist.
    targets = [_target_of(known)] if known else existing(project, ref)
    targets.sort(key=lambda target: fitted.holding(target).detail == "omitted")
    return [_answer(fitted, target) for target in targets[:MOST_ANSWERS]]


class _Holding(Struct, frozen=True):
    """How much of a target a packet shows, and the item that best answers for it."""

    item: Item | None
    detail: Detail
    lines: int = 0  # A set of lines, one bit for each: see `packet.lines`.


class _Fitted:
    """A draft whose items can be looked up, and the same at the next larger budget."""

    def __init__(self, made: Draft) -> None:
        self.made = made
        self.by_ref = {item.ref: item for item in made.packet.items}
        self._by_path: dict[str, list[Item]] = defaultdict(list)
        for item in made.packet.items:
            if item.candidate.path:
                self._by_path[item.candidate.path].append(item)

    def holding(self, target: Target) -> _Holding:
        """Add up what all items show of a target: a file or a class may be spread over many."""
        same_file = self._by_path[target.path]
        same_lines = (item for item in same_file if item.candidate.span == target.span)
        own = self.by_ref.get(target.ref) or next(same_lines, None)
        for item in same_file:
            if lines := item.candidate.lines:
                return _holding_of_lines(_lines_of(target, len(lines)), lines, same_file, own)
        unread = own or next(iter(same_file), None)
        return _Holding(unread, unread.detail if unread else "omitted")

    def listed(self, target: Target) -> tuple[Span, ...]:
        """Return the ranges under Nearby that overlap a target."""
        found = []
        for item in self.made.packet.nearby:
            candidate = item.candidate
            wanted = _lines_of(target, len(candidate.lines))
            if candidate.path == target.path and between(*candidate.span) & wanted:
                found.append(candidate.span)
        return tuple(sorted(found))

    def with_pin(self, target: Target) -> _Fitted:
        choices = (*self.made.request.choices, Choice(target.ref))
        return _Fitted(self.made.with_request(replace(self.made.request, choices=choices)))

    def budget_for(self, target: Target, details: tuple[Detail, ...]) -> Budget | None:
        """Find a budget at which a target has one of these details."""
        fitted = self.larger
        while fitted and fitted.holding(target).detail not in details:
            fitted = fitted.larger
        return fitted.made.packet.budget if fitted else None

    @cached_property
    def larger(self) -> _Fitted | None:
        """The same draft at a budget that is a quarter larger; None once that is very large."""
        packet = self.made.packet
        budget = replace(packet.budget, limit=(packet.budget.limit * 5 // 4 // 500 + 1) * 500)
        if budget.limit > limits.BUDGET // 20:
            return None
        return _Fitted(self.made.with_request(replace(self.made.request, budget=budget)))


def _holding_of_lines(
    wanted: int, lines: Sequence[str], items: Sequence[Item], own: Item | None
) -> _Holding:
    """Work out how much of the `wanted` set of a file's `lines` its items show.

    `own` is the item for exactly those lines, if the packet has one.
    """
    overlapping = [item for item in items if between(*item.candidate.span) & wanted]
    overlapping.sort(key=lambda item: (item is not own, -item.candidate.likelihood))
    showing = [item for item in overlapping if _shown([item]) & wanted]
    is_printed = bool(own and own.text)
    if not showing:
        item = own or next(iter(overlapping), None)
        return _Holding(item, "pointer" if is_printed else "omitted")

    item = own if is_printed else showing[0]
    quoted = _shown(each for each in showing if each.detail != "outline") & wanted
    if not quoted:
        return _Holding(item, "outline", _shown(showing) & wanted)
    lacks_only_blanks = all(is_blank(lines, *run) for run in runs_of(wanted & ~quoted))
    if lacks_only_blanks or (own and own.detail == "whole"):
        return _Holding(item, "whole", quoted)
    return _Holding(item, "excerpt", quoted)


def _target_of(item: Item) -> Target:
    candidate = item.candidate
    return Target(
        item.ref, candidate.path, candidate.span if candidate.lines and candidate.path else None
    )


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
    held = fitted.holding(target)
    ref = redact(target.ref)
    add = f"--add {shlex.quote(ref)}"
    if not held.item:
        cause, remedy = _no_candidate(fitted.made, target, _pin_flags(fitted, target, add))
        return Answer(ref, "omitted", why_out=cause, remedy=remedy)
    item, why_out, remedy = held.item, "", ""
    if held.detail == "omitted":
        why_out = item.why_out or "not among the lines picked"
    if held.detail != "whole" and (ways := _ways_in(fitted, target, held, add)):
        remedy = f"{' or '.join(ways)} brings {'it' if why_out else 'more'} in."
    return Answer(
        ref,
        held.detail,
        item.origin,
        item.candidate.reason,
        item.candidate.chain,
        why_out,
        remedy,
        tuple(runs_of(held.lines)),
        fitted.listed(target),
    )


def _ways_in(fitted: _Fitted, target: Target, held: _Holding, add: str) -> list[str]:
    """Return the flags that bring in more of a target. Each is tried before it is offered."""
    item = held.item
    if not item or (item.candidate.left_out and item.candidate.left_out != Cause.IGNORED):
        return []
    enough: tuple[Detail, ...] = ("whole",)
    if held.detail == "omitted":
        enough = ("whole", "excerpt", "outline")
    ways = []
    pinned = fitted.with_pin(target)
    then = pinned.holding(target)
    if then.detail in enough or then.lines & ~held.lines:
        ways.append(add)
    if _waits_for_room(item) and (budget := fitted.budget_for(target, enough)):
        ways.append(f"--budget {budget}")
    if not ways and (budget := pinned.budget_for(target, enough)):
        ways.append(f"{add} --budget {budget}")
    return ways


def _pin_flags(fitted: _Fitted, target: Target, add: str) -> str:
    """Return the flag that pins a target, with a larger budget if it would not be quoted."""
    pinned = fitted.with_pin(target)
    if pinned.holding(target).detail not in ("pointer", "outline"):
        return add
    budget = pinned.budget_for(target, ("whole", "excerpt"))
    return f"{add} --budget {budget}" if budget else add


def _waits_for_room(item: Item) -> bool:
    """Tell whether a larger budget alone could give an item more."""
    if item.why_out:
        return item.why_out == Out.FOR_SIZE
    return bool(item.choice) or item.candidate.most == "whole" or item.candidate.named


def _no_candidate(made: Draft, target: Target, add: str) -> tuple[str, str]:
    """Return why something was never gathered, and the remedy."""
    by_hand = f"{add} brings it in."
    if target.path and (cause := made.project.tree.refusal(target.path)):
        return cause, by_hand if cause == Cause.IGNORED else ""
    if target.task and target.ref != target.task.id:
        return "of another card, only the outcome, plan or description is gathered", by_hand
    if target.ref.startswith("evidence:"):
        return "it is routine, another task's, or replaced by a later run", by_hand
    if not (target.path or target.task):
        return Out.UNASKED, by_hand
    is_inferable = target.path and not made.request.declared_only
    if is_inferable and (answer := _passed_over(made.project, target.path, by_hand)):
        return answer
    inference = "inference is off" if made.request.declared_only else "nothing inferred it"
    link = shlex.join(["satchel", "link", made.task.id, redact(target.ref)])
    return f"nothing links it to the task, and {inference}", f"{add}, or for good: {link}"


def _passed_over(project: Project, path: str, remedy: str) -> tuple[str, str] | None:
    """Return why inference never looked at a file, with `remedy` if it helps; None if it looked."""
    if hider := project.tree.hidden_by(path):
        return f"{hider} hides it from agents, so it is not inferred", remedy
    for skipped in project.index.unsearched():
        if skipped.holds(path):
            is_readable = bool(project.tree.read_or_empty(path))
            return f"it was not searched: {skipped.cause}", remedy if is_readable else ""
    return None
