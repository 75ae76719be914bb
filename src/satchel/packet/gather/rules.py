"""Add the rule files, such as AGENTS.md, that govern a task and its files.

Those of the task and its declared files are required. Those of any other file come in only if that
file does. Projects often copy their rules into a file for each agent, so a paragraph that an
earlier rule file has is not quoted again. A file that the chosen agent loads by itself is only
named.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.gather.collector import Collector
from satchel.packet.gather.rule_order import rule_sections
from satchel.packet.lines import between, covered_by, has_text, text_of
from satchel.records import limits
from satchel.records.code import Unit
from satchel.records.notes import Rule
from satchel.records.packet import Candidate, Tier
from satchel.sources.markdown import HEADING, slug

EDITORS = ("cursor", "copilot")
EDITORS_WEIGHT = 0.7  # Where rules overflow, an editor's many files must not crowd out an agent's.
SHORTEST_RULE = 16  # Characters. Two files may well share anything shorter by chance.


def gather_rules(collector: Collector) -> None:
    """Add what governs the task and its declared scope."""
    rules = collector.project.rules
    governing = {rule.path: rule for rule in rules.for_task(collector.task)}
    for path in collector.files_in_scope:
        governing |= {
            rule.path: rule for rule in rules.for_path(path) if rule.path not in governing
        }
    # What the agent has already loaded goes first, so that no other file says it again.
    for rule in sorted(governing.values(), key=lambda rule: not _is_loaded(collector, rule)):
        _add(collector, rule, Tier.REQUIRED)


def rules_of(collector: Collector, path: str) -> tuple[str, ...]:
    """Add the nested rules that would come with a file, and return their refs."""
    if path.count("/") >= limits.NESTING:
        collector.warn(f"Rule files more than {limits.NESTING} folders deep were not read.")
    refs = []
    for rule in collector.project.rules.for_path(path):
        added = _add(collector, rule, Tier.INFERRED)
        if added and added.kind == "rule" and not added.left_out:
            refs.append(added.ref)
    return tuple(refs)


def _add(collector: Collector, rule: Rule, tier: Tier) -> Candidate | None:
    """Add a rule file, and return it unless it is another agent's.

    Another agent's is not required. It gets room as a note does, and never comes with an inferred
    file.
    """
    is_new = rule.path not in collector.candidates
    if _is_for_other_agent(collector, rule):
        if is_new and tier != Tier.INFERRED:
            candidate = _candidate(rule, Tier.NOTES, f"written for {rule.written_for}")
            _read(collector, rule, candidate, remember=True)
        return None
    if is_new:
        _read(collector, rule, _candidate(rule, tier, rule.reason), remember=tier == Tier.REQUIRED)
    return collector.candidates.get(rule.path)


def _is_for_other_agent(collector: Collector, rule: Rule) -> bool:
    agent = collector.request.agent
    return bool(agent and rule.written_for not in ("", agent) and agent not in rule.loaded_by)


def _candidate(rule: Rule, tier: Tier, reason: str) -> Candidate:
    return Candidate(
        rule.path,
        kind="rule",
        origin="required" if tier == Tier.REQUIRED else "declared",
        tier=tier,
        reason=reason,
        chain=(f"{rule.path}: {rule.reason}",),
        path=rule.path,
        span=rule.lines or (1, 0),
    )


def _read(collector: Collector, rule: Rule, candidate: Candidate, *, remember: bool) -> None:
    """Add a rule file's text, and mark what it repeats.

    With `remember`, later rule files need not repeat what this one says.
    """
    is_loaded = _is_loaded(collector, rule)
    if is_loaded:
        reason = f"{collector.request.agent} loads it by itself"
        candidate = replace(candidate, max_detail="pointer", reason=reason)
    weight = EDITORS_WEIGHT if rule.written_for in EDITORS else 1.0
    collector.add_file(candidate, cut=partial(rule_sections, words=collector.words, weight=weight))
    added = collector.candidates.get(rule.path)
    if not added:
        return
    if added.left_out and added.origin == "required":
        collector.warn(f"The rule file {added.ref} was not read: {added.left_out}.")
        collector.candidates[rule.path] = replace(added, origin="declared")
    elif added.lines and (added.max_detail == "whole" or is_loaded):
        repeats = _repeats(collector, added, remember=remember)
        collector.candidates[rule.path] = _with_repeats(added, repeats)


def _with_repeats(rule: Candidate, repeats: tuple[Unit, ...]) -> Candidate:
    """Note what a rule file repeats. If that is all of it, an agent need not read it."""
    new_lines = between(*rule.span) & ~covered_by(repeats)
    if repeats and rule.max_detail == "whole" and not has_text(rule.lines, new_lines):
        holders = ", ".join(dict.fromkeys(repeat.name for repeat in repeats))
        return replace(rule, max_detail="pointer", reason=f"says nothing beyond {holders}")
    return replace(rule, repeats=repeats)


def _is_loaded(collector: Collector, rule: Rule) -> bool:
    """Tell whether the agent loads a rule file by itself, so that a pointer is enough."""
    return collector.request.agent in rule.loaded_by and not collector.request.quote_rules


def _repeats(collector: Collector, rule: Candidate, *, remember: bool) -> tuple[Unit, ...]:
    """Return the paragraphs that an earlier rule file has too, each named with that file's ref.

    They are compared without their case, spacing and punctuation.
    """
    repeats: list[Unit] = []
    for section in prose.sections(rule.lines, rule.span):
        paragraphs = prose.paragraphs(rule.lines, (section.start, section.end))
        repeated = []
        for paragraph in paragraphs:
            body = _without_headings(rule.lines, paragraph)
            key = slug(text_of(rule.lines, body.start, body.end))
            holder = collector.holders.get(key, rule.ref)
            if remember:
                collector.holders[key] = holder
            if len(key) >= SHORTEST_RULE and holder != rule.ref:
                repeated.append(replace(body, name=holder))
        if repeated and len(repeated) == len(paragraphs):  # Then its heading goes too.
            repeated[0] = replace(repeated[0], start=section.start)
        repeats += repeated
    return tuple(repeats)


def _without_headings(lines: Sequence[str], unit: Unit) -> Unit:
    """Return a paragraph without the headings above it."""
    start = unit.start
    while start < unit.end and (HEADING.match(lines[start - 1]) or not lines[start - 1].strip()):
        start += 1
    return Unit(start, unit.end)
