"""Record where the work stands, so that the next session can start from there."""

import sys
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.actions.bearing import bearing
from satchel.actions.start import find_claim
from satchel.govern.activity import last_checkpoint
from satchel.govern.bearing import lists_files
from satchel.govern.claims import claim_of, save_claim
from satchel.govern.work import changed_since_start, project_at, running_status, task_of
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.govern import NOTES_ONLY_PHASES, Checkpoint, Claim, Phase
from satchel.records.text import counted, listed, one_line
from satchel.sources.secrets import redact


def checkpoint(
    project: Project,
    task: str | None = None,
    *,
    next_step: str = "",
    blockers: Sequence[str] = (),
    risks: Sequence[str] = (),
    facts: Sequence[str] = (),
    clear: bool = False,
    resolved: Sequence[str] = (),
    phase: Phase | None = None,
    by_agent: bool = False,
    automatic: bool = False,
) -> tuple[str, Checkpoint]:
    """Add a checkpoint to a started task, and return the task's id with it.

    The last checkpoint's next step, blockers, risks and facts carry over until someone drops them.
    `clear` drops all blockers and risks, and each of `resolved` drops the one note that holds those
    words. An `automatic` checkpoint that would say nothing new is not stored.
    """
    claim = find_claim(project, task)
    if by_agent and phase:
        _check_agent_may_enter(claim, phase)
    project = project_at(project, claim)
    with running_status(project, lists_files=lists_files(project, claim.task)) as status:
        state = bearing(project, task_of(project, claim), status)
    journal = project.journal
    failures = [f"{name} failed" for name in state.failing]
    with journal.transaction():
        # Read the claim again under the lock, so that a grant made meanwhile is not lost.
        claim = claim_of(journal, claim.task) or find_claim(project, claim.task)
        stored = last_checkpoint(journal, claim.task)
        last = _carried_over(stored or Checkpoint(0.0, claim.phase), resolved, clear=clear)
        new = Checkpoint(
            time=project.now,
            phase=phase or claim.phase,
            next_step=_clean(next_step) or last.next_step,
            blockers=_merged(last.blockers, blockers),
            risks=_merged(last.risks, risks),
            facts=_merged(last.facts, facts),
            changed=state.changed,
            evidence=(*failures, *state.facts, *state.stale),
            automatic=automatic,
        )
        says_nothing_new = stored == replace(new, time=last.time, automatic=last.automatic)
        if not (automatic and says_nothing_new):
            journal.append("checkpoint", claim.task, new)
            save_claim(journal, replace(claim, phase=new.phase))
    return claim.task, new


def _carried_over(last: Checkpoint, resolved: Sequence[str], *, clear: bool) -> Checkpoint:
    """Return the last checkpoint without the notes that are resolved or cleared."""
    for words in resolved:
        last = _without(last, words)
    return replace(last, blockers=(), risks=()) if clear else last


def _check_agent_may_enter(claim: Claim, phase: Phase) -> None:
    """Raise Failed if an agent that may write only notes would let itself write code."""
    if claim.phase in NOTES_ONLY_PHASES and phase not in NOTES_ONLY_PHASES:
        raise Failed(
            f"An agent may not move {claim.task} from {claim.phase} to {phase}.",
            remedy=f"Ask the user to run `satchel checkpoint {claim.task} --phase {phase}`.",
        )


def checkpoint_if_changed(project: Project, task: str) -> None:
    """Take an automatic checkpoint, unless the task's work has yet to begin."""
    claim = find_claim(project, task)
    if changed_since_start(project_at(project, claim), claim.task):
        checkpoint(project, claim.task, automatic=True)


def confirmation(task: str, taken: Checkpoint) -> str:
    """Say what a checkpoint holds, so that what it carried over is noticed."""
    parts = [taken.phase, counted(len(taken.changed), "changed file")]
    parts += [counted(len(taken.blockers), "blocker"), counted(len(taken.risks), "risk")]
    return f"Checkpoint of {task}: {', '.join(parts)}. Next: {taken.next_step or 'not given'}"


def _without(last: Checkpoint, words: str) -> Checkpoint:
    """Drop the blocker, risk or fact that `words` quote."""
    resolved = _quoted_note([*last.blockers, *last.risks, *last.facts], _clean(words))
    return replace(
        last,
        blockers=tuple(note for note in last.blockers if note != resolved),
        risks=tuple(note for note in last.risks if note != resolved),
        facts=tuple(note for note in last.facts if note != resolved),
    )


def _quoted_note(notes: Sequence[str], words: str) -> str:
    """Return the note that is `words`, or else the only one that holds them."""
    notes, wanted = list(dict.fromkeys(notes)), words.casefold()
    matches = [note for note in notes if note.casefold() == wanted]
    if wanted and not matches:
        matches = [note for note in notes if wanted in note.casefold()]
    if len(matches) != 1:
        choices = listed(matches or notes, 8, joint="; ") or "none"
        raise SatchelError(
            f'"{words}" matches {counted(len(matches), "note")} of the last checkpoint.',
            remedy=f"Quote words from just one: {choices}",
        )
    return matches[0]


def _clean(text: str) -> str:
    return one_line(redact(text).strip(), sys.maxsize)


def _merged(old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    """Add new notes, redacted, to the old ones. Empty notes and repeats are dropped."""
    return tuple(dict.fromkeys(filter(None, [*old, *map(_clean, new)])))
