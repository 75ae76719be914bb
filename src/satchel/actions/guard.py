"""Answer a tool call before it runs: stay silent, ask the user, or deny it.

This runs before every tool call, so usually it reads only the claims and the cached access
catalogs. The project is opened only when there is an objection, and a claim or a grant is in doubt.
"""

import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from satchel.govern.acts import acts_of
from satchel.govern.claims import all_claims, card_changed, current_claim, rival_claims
from satchel.govern.guard import Guard, Objection
from satchel.govern.paths import root_of
from satchel.govern.policy import Policy
from satchel.records.calls import Event, GuardAnswer
from satchel.records.errors import SatchelError
from satchel.records.govern import BoundaryVerdict, Claim, Refusal
from satchel.records.text import one_line
from satchel.sources.places import state_folder
from satchel.sources.secrets import redact
from satchel.store.journal import Journal

MOST_EXPLAINED = 3  # Objections in one answer. The rest are counted.
LONGEST_QUOTE = 500  # Characters.


def check_call(event: Event) -> GuardAnswer | None:
    """Return the objection to a call, or None to leave it to the host.

    Where the journal cannot be read, local work goes on and no grant counts.
    """
    if not (acts := acts_of(event)):
        return None
    root = root_of(event.cwd)
    journal = Journal(state_folder(root))
    guard = _guard(root, journal)
    objections = list(guard.objections(acts))
    # A tracker may have closed one of the tasks, which ends its claim and its grants.
    if objections and any(map(card_changed, guard.claims)):
        from satchel.govern.work import end_closed_claims
        from satchel.graph.project import Project

        with suppress(SatchelError):
            end_closed_claims(Project(root))
        guard = _guard(root, journal)
        objections = list(guard.objections(acts))
    objections = _not_granted(guard, list(dict.fromkeys(objections)))
    return _answer(objections, guard.claim, journal, event) if objections else None


def _guard(root: Path, journal: Journal) -> Guard:
    claims = []
    try:
        claims = all_claims(journal)
    except SatchelError as error:
        print(error, file=sys.stderr)
    return Guard(root, journal.folder, Policy(root), claims, current_claim(claims, root))


def _not_granted(guard: Guard, objections: list[Objection]) -> list[Objection]:
    """Keep the objections that no grant lifts. One whose grant is suspended also says why."""
    claim = guard.claim
    if not (objections and claim and (claim.grants or claim.remotes)):
        return objections
    from satchel.govern.grants import is_granted, why_suspended

    @cache
    def verdict() -> tuple[BoundaryVerdict, str]:
        from satchel.actions.bearing import verdict_at

        # Unowned changes hold back only a remote act, and `git status` doubles a hook's time.
        remote = any(objection.right == "remote" for objection in objections)
        return verdict_at(guard.root, with_changes=remote and _may_be_unowned(guard, claim))

    standing = []
    for objection in objections:
        if not is_granted(claim, objection, time.time()):
            standing.append(objection)
        elif reason := why_suspended(objection, verdict):
            why, remedy = f"{objection.why} {reason}", "Put that right first."
            standing.append(Objection(why, objection.right, remedy=remedy))
    return standing


def _may_be_unowned(guard: Guard, claim: Claim) -> bool:
    """Tell whether any change could be unowned: none can, with no scope and a clean start."""
    if claim.scope.names or rival_claims(claim, guard.claims):
        return True
    from satchel.govern.work import began_clean

    return not began_clean(Journal(guard.state), claim.task)


def _answer(
    objections: list[Objection], claim: Claim | None, journal: Journal, event: Event
) -> GuardAnswer:
    """Word the objections as one answer, and note the refusal for the fleet.

    If there are any that no grant could lift, the call is denied and only those are explained.
    """
    final = [objection for objection in objections if not objection.right]
    objections = final or objections
    explained = objections[:MOST_EXPLAINED]
    why = " ".join(_safe_to_show(objection.why) for objection in explained)
    if len(objections) > MOST_EXPLAINED:
        why += f" and {len(objections) - MOST_EXPLAINED:,} more"
    why = one_line(why)
    remedies = dict.fromkeys(_remedy(objection, claim) for objection in explained)
    if claim:
        from satchel.govern.activity import add_refusal

        first = objections[0]
        right = first.right if first.target else None
        refusal = Refusal(time.time(), why, right, _safe_to_show(first.target), event.call)
        with suppress(SatchelError):  # The answer must go out even if it cannot be noted.
            add_refusal(journal, claim.task, refusal)
    return GuardAnswer("deny" if final else "ask", why, one_line(redact(" ".join(remedies))))


def _remedy(objection: Objection, claim: Claim | None) -> str:
    """Say what a person can do about an objection, with the `authorize` command if one helps."""
    if not (objection.right and objection.target):
        return objection.remedy
    from shlex import join

    grant = ["satchel", "authorize", objection.right, _safe_to_show(objection.target)]
    if claim:
        return f"Ask the user, who can allow it with `{join([*grant, '--task', claim.task])}`."
    return f"Ask the user, who can do it, or start a task and allow it with `{join(grant)}`."


def _safe_to_show(text: str) -> str:
    """Redact, then shorten: a secret that has been cut in two is no longer recognised."""
    return redact(text)[:LONGEST_QUOTE]
