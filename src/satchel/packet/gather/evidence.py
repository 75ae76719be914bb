"""What really happened: current failures, the latest passes, and whether each still holds."""

from msgspec.structs import replace

from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger
from satchel.evidence.problems import conflict
from satchel.evidence.receipts import evidence_numbered, report
from satchel.packet.gather.collector import Collector
from satchel.records.code import Unit
from satchel.records.evidence import Evidence
from satchel.records.packet import Candidate, Origin, Tier
from satchel.records.tasks import Task
from satchel.records.text import one_line

QUOTED_FAILURES = 3  # The newest keep their cause at any budget; the others, their command.
OWN_PASSES = 3


def gather_evidence(collector: Collector) -> None:
    """Add the evidence of the task and its dependencies. Call it after their outcomes are in."""
    project, own = collector.project, collector.task
    ledger = Ledger(project.journal)
    tasks = (own, *project.board.dependencies(own))
    standing = [(task, ledger.standing(task.id)[::-1]) for task in tasks]
    failures = [(task, each) for task, runs in standing for each in runs if each.is_failure]
    for order, (task, failure) in enumerate(failures):
        flags: tuple[str, ...] = ()
        if task.status == "done":
            _show_other_side(collector, task, failure)
            flags = ("conflict",)
        _add(collector, failure, "required", Tier.REQUIRED, flags, order < QUOTED_FAILURES)
    for task, runs in standing:
        passes = [each for each in runs if not each.is_failure]
        most = OWN_PASSES if task is own else 1
        for each in passes[:most]:
            _add(collector, each, "declared", Tier.OUTCOMES)


def add_evidence(collector: Collector, number: int) -> None:
    """Add any run, routine or replaced, that a person asks for."""
    _add(collector, evidence_numbered(collector.project, number), "manual", Tier.PINNED)


def _show_other_side(collector: Collector, task: Task, failure: Evidence) -> None:
    outcome = collector.candidates.get(task.id)
    if outcome and "conflict" in outcome.flags:
        return
    collector.warn_of_conflict(conflict(task, failure))
    if outcome and outcome.kind == "outcome":
        core = (Unit(1, 1),) if outcome.lines else ()
        outcome = replace(outcome, origin="required", core=core)
    if outcome:
        collector.candidates[task.id] = replace(outcome, flags=(*outcome.flags, "conflict"))


def _add(
    collector: Collector,
    evidence: Evidence,
    origin: Origin,
    tier: Tier,
    flags: tuple[str, ...] = (),
    keeps_cause: bool = False,
) -> None:
    fresh = freshness(collector.project, evidence)
    whose = f" for {evidence.task}" if evidence.task else ""
    if evidence.is_failure:
        flags += (evidence.result,)
    if fresh.stale:
        collector.warn(f"{evidence.ref}{whose} is {fresh}.")
        flags += ("stale",)
    if evidence.excerpt.filtered:
        flags += ("filtered",)
    # The report is two lines of command and status, the excerpt, and a line with the receipt.
    text = report(evidence)
    last = text.count("\n") + 1
    gist = [Unit(line + 3, line + 3) for line in evidence.excerpt.gist]
    core = (Unit(1, 2), *gist[:1], Unit(last, last))
    units = (*core, *gist[1:], *(Unit(line, line) for line in range(3, last)))
    reason = f"{evidence.result}{whose}"
    if evidence.is_failure and not keeps_cause:
        reason += f": {one_line(evidence.command, 80)}"
    chain = (f"{evidence.command} {evidence.status}{whose}", str(fresh))
    candidate = Candidate(evidence.ref, "evidence", origin, tier, reason, chain, flags)
    collector.add_text(candidate, text, cut=lambda *_: units)
    if keeps_cause:
        collector.candidates[evidence.ref] = replace(collector.candidates[evidence.ref], core=core)
