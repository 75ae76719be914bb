"""Add recorded runs of checks: the failures that still stand, and the latest passes.

A failure is required, so an agent hears of it at any budget. A run whose files have changed since
is flagged as stale.
"""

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
OWN_PASSES = 3  # Of the task itself. A dependency gets only its latest.


def gather_evidence(collector: Collector) -> None:
    """Add the evidence of the task and its dependencies. Call it after their outcomes are in."""
    project = collector.project
    ledger = Ledger(project.journal)
    failures: list[tuple[Task, Evidence]] = []
    passes: list[Evidence] = []
    for task in (collector.task, *project.board.dependencies(collector.task)):
        newest_first = ledger.standing(task.id)[::-1]
        failures += [(task, run) for run in newest_first if run.is_failure]
        most = OWN_PASSES if task is collector.task else 1
        passes += [run for run in newest_first if not run.is_failure][:most]

    for place, (task, failure) in enumerate(failures):
        flags: tuple[str, ...] = ()
        if task.status == "done":
            _mark_conflict(collector, task, failure)
            flags = ("conflict",)
        keeps_cause = place < QUOTED_FAILURES
        _add(collector, failure, "required", Tier.REQUIRED, flags=flags, keeps_cause=keeps_cause)
    for run in passes:
        _add(collector, run, "declared", Tier.OUTCOMES)


def add_evidence(collector: Collector, number: int) -> None:
    """Add any run, routine or replaced, that a person asks for."""
    _add(collector, evidence_numbered(collector.project, number), "manual", Tier.PINNED)


def _mark_conflict(collector: Collector, task: Task, failure: Evidence) -> None:
    """Warn, once, that a task is done though its check fails, and flag the task's own item.

    An outcome also becomes required, so that the packet shows both sides.
    """
    candidate = collector.candidates.get(task.id)
    if candidate and "conflict" in candidate.flags:
        return
    collector.warn_of_conflict(conflict(task, failure))
    if not candidate:
        return
    if candidate.kind == "outcome":
        core = (Unit(1, 1),) if candidate.lines else ()
        candidate = replace(candidate, origin="required", core=core)
    collector.candidates[task.id] = replace(candidate, flags=(*candidate.flags, "conflict"))


def _add(
    collector: Collector,
    evidence: Evidence,
    origin: Origin,
    tier: Tier,
    *,
    flags: tuple[str, ...] = (),
    keeps_cause: bool = False,
) -> None:
    """Add one run. With `keeps_cause`, its command, cause and receipt are quoted at any budget."""
    fresh = freshness(collector.project, evidence)
    whose = f" for {evidence.task}" if evidence.task else ""
    if evidence.is_failure:
        flags += (evidence.result,)
    if fresh.stale:
        collector.warn(f"{evidence.ref}{whose} is {fresh}.")
        flags += ("stale",)
    if evidence.excerpt.filtered:
        flags += ("filtered",)

    text = report(evidence)
    last = text.count("\n") + 1
    # The report is two lines of command and status, the excerpt, and a line with the receipt.
    header, receipt = Unit(1, 2), Unit(last, last)
    excerpt_start = header.end + 1
    excerpt = [Unit(line, line) for line in range(excerpt_start, last)]
    gist = [Unit(excerpt_start + index, excerpt_start + index) for index in evidence.excerpt.gist]
    core = (header, *gist[:1], receipt)
    units = (*core, *gist[1:], *excerpt)
    reason = f"{evidence.result}{whose}"
    if evidence.is_failure and not keeps_cause:
        reason += f": {one_line(evidence.command, 80)}"
    chain = (f"{evidence.command} {evidence.status}{whose}", str(fresh))
    candidate = Candidate(evidence.ref, "evidence", origin, tier, reason, chain, flags)
    collector.add_text(candidate, text, cut=lambda *_: units)
    if keeps_cause:
        collector.candidates[evidence.ref] = replace(collector.candidates[evidence.ref], core=core)
