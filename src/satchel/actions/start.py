"""Start a task, which gives it an owner and a write scope, and stop it again."""

import getpass
import os
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.govern.claims import (
    all_claims,
    claim_among,
    claim_named,
    claim_of,
    current_claim,
    describe_scope,
    folder_identity,
    overlaps,
    save_claim,
)
from satchel.govern.nearest_tests import prepare_nearest_tests
from satchel.govern.policy import Policy
from satchel.govern.scopes import missing_paths, resolve_scope
from satchel.govern.work import baseline_now, end_closed_claims, live_claims, release
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.govern import Claim, Lane, PathSet, Phase
from satchel.records.tasks import Task
from satchel.records.text import listed, one_line
from satchel.sources.secrets import redact
from satchel.store.cache import stamp

LONGEST_OWNER = 80  # Characters.


class Terms(Struct, frozen=True):
    """The options of `satchel start`. An empty one keeps its value, or takes the default."""

    owner: str = ""
    scope: Sequence[str] = ()
    phase: Phase | None = None
    lane: Lane | None = None


class Started(Struct, frozen=True):
    claim: Claim
    scope: str  # The write scope, in words.
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        claim = self.claim
        lane = "" if claim.lane == "local" else f", in the {claim.lane} lane"
        if claim.lane == "demo":
            lane += f", which reaches {', '.join(claim.remotes) or 'nothing'}"
        return (
            f"{claim.owner} holds {claim.task} for {claim.phase}{lane}. Write scope: {self.scope}."
        )


def start(project: Project, task: Task, terms: Terms | None = None, *, agent: str = "") -> Started:
    """Claim a task in this worktree, and return the claim with any warnings.

    Starting it again changes only the terms that are given. Without an owner in `terms`, the owner
    is named after `agent`, or else the user. This raises Failed for a task that is finished, or
    that is held by another owner or in another worktree.
    """
    terms = terms or Terms()
    scope = check_terms(project, task, terms)
    end_closed_claims(project)
    # A baseline is slow to take, so it is taken before the lock, and only for a new claim.
    baseline = None if claim_of(project.journal, task.id) else baseline_now(project, task)
    with project.journal.transaction():
        claims = all_claims(project.journal)
        owner = one_line(terms.owner, LONGEST_OWNER)
        claim = _claim_to_resume(project, task, owner)
        if not claim:
            claim = _new_claim(project, task, owner or _default_owner(agent, claims))
            project.journal.put(f"baseline/{task.id}", baseline or baseline_now(project, task))
        claim = _resumed(project, task, _on_terms(project, claim, terms, scope))
        save_claim(project.journal, claim)
    Policy(project.root)  # This fills its cache, so that the first hook is quick.
    prepare_nearest_tests(project, task.id)
    warnings = [f"{name} does not exist yet." for name in missing_paths(project, scope)]
    warnings += [f"Its scope overlaps {overlap}." for overlap in overlaps(claim, claims)]
    warnings += _why_not_ready(project, task)
    return Started(claim, describe_scope(claim, claims), tuple(warnings))


def _new_claim(project: Project, task: Task, owner: str) -> Claim:
    title = one_line(redact(task.title))
    return Claim(task.id, title, owner, root=str(project.root), started=project.now)


def _on_terms(project: Project, claim: Claim, terms: Terms, scope: PathSet) -> Claim:
    """Apply the terms that are given. `scope` is what their refs resolve to."""
    if terms.scope:
        claim = replace(claim, scope=scope)
    if terms.phase:
        claim = replace(claim, phase=terms.phase)
    if terms.lane:
        # An agent may start its own task again, but may not name a lane. So the catalog's remotes
        # are read only here, and an agent cannot get newer ones by itself.
        claim = replace(claim, lane=terms.lane, remotes=project.access.remotes)
    return claim


def _resumed(project: Project, task: Task, claim: Claim) -> Claim:
    """Make a claim the current one, and record the folder's identity and the card's stamp."""
    card = str(project.root / task.path) if task.path else ""
    seal = folder_identity(project.root)
    return replace(claim, card=card, card_stamp=stamp(card), seal=seal, resumed=project.now)


def _why_not_ready(project: Project, task: Task) -> Iterator[str]:
    if waits := project.board.waits_for(task):
        yield f"{task.id} waits for {listed(waits, 5)}."
    if parked := project.board.parked(task):
        yield f"{task.id} is parked: {parked}."


def check_terms(project: Project, task: Task, terms: Terms) -> PathSet:
    """Return the write scope that some terms name. Raise if it is bad, or the task is finished."""
    if task.finished:
        raise Failed(f"{task.id} is {task.status}.", remedy="Reopen it in its tracker first.")
    return resolve_scope(project, terms.scope)


def scope_in_words(project: Project, task: Task, terms: Terms, agent: str) -> str:
    """Say what `start` would let an agent write, or refuse as it would."""
    scope, claims = check_terms(project, task, terms), live_claims(project)
    owner = terms.owner or _default_owner(agent, claims)
    claim = claim_among(claims, task.id) or _new_claim(project, task, owner)
    if terms.scope:
        claim = replace(claim, scope=scope)
    return describe_scope(claim, claims)


def stop(project: Project, name: str | None = None) -> Claim:
    """End a claim and its grants. Files, evidence and checkpoints stay."""
    claim = find_claim(project, name)
    release(project, claim.task)
    return claim


def find_claim(project: Project, name: str | None = None) -> Claim:
    """Return the claim on a named task, else the one that this worktree is working on."""
    claims = live_claims(project)
    if name is None:
        claim = current_claim(claims, project.root)
    else:
        task = project.board.find(name)
        claim = claim_named(claims, task.id if task else name)
    if not claim:
        started = [other.task for other in claims]
        others = f" In flight: {listed(started, 8)}." if started else ""
        raise SatchelError(
            f"{name} is not started." if name else "No task is started in this worktree.",
            remedy=f"Start it with `satchel start {name or 'TASK'}`.{others}",
        )
    return claim


def _claim_to_resume(project: Project, task: Task, owner: str) -> Claim | None:
    """Return the claim to carry on with; refuse to take one that is someone else's."""
    claim = claim_of(project.journal, task.id)
    if not claim or not os.path.isdir(claim.root):
        return None
    if claim.root != str(project.root) or owner not in ("", claim.owner):
        raise Failed(
            f"{task.id} is already held by {claim.owner} in {claim.root}.",
            remedy=f"Work on it there, or release it with `satchel stop {task.id}`.",
        )
    return claim


def _default_owner(agent: str, claims: Sequence[Claim]) -> str:
    """Name the owner after the agent, or else the user.

    A second run of one agent is numbered, since scopes only hold between different owners.
    """
    if not agent:
        try:
            return getpass.getuser()
        except (OSError, KeyError):
            return "me"
    taken = {claim.owner for claim in claims}
    names = [agent, *(f"{agent}-{number}" for number in range(2, len(claims) + 2))]
    return next(name for name in names if name not in taken)
