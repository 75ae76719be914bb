"""Finish a task: check the evidence, record the outcome, and close the card."""

import re

from msgspec import Struct

from satchel.actions.run import worked_on
from satchel.evidence.coverage import coverage
from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger, differences
from satchel.evidence.outcomes import Recorded, hashes_of, outcome_file, path_of, recorded
from satchel.evidence.worktree import combined, work_tree
from satchel.govern.trail import last_checkpoint
from satchel.govern.work import release
from satchel.graph.project import Project
from satchel.records.errors import Failed
from satchel.records.evidence import EVERYTHING, Evidence, Freshness
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.sources.files import decode
from satchel.sources.markdown import split_front
from satchel.sources.trackers import how_to_close
from satchel.store.folders import locked, write_atomically

FRONT = re.compile(
    r"\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE
)
STATUS = re.compile(r"""(?im)^(["']?status["']?[ \t]*:)([ \t]*)(["']?)(?:[ \t]*[^\s"'#])*""")


class Finished(Struct, frozen=True):
    outcome: str  # The file that was written.
    passed: Evidence | None  # None where a reason stood in for a pass.
    closed: bool  # Whether the card now says so.
    to_close: str  # What is left to do in another tracker.
    blockers: tuple[str, ...]  # Those of the last checkpoint, which nobody has cleared.


def done(project: Project, task: Task, *, outcome: str = "", reason: str = "") -> Finished:
    """Record a task's outcome. Without a reason, raise Failed unless the work tree has passed."""
    ledger, reason = Ledger(project.journal), reason.strip()
    passes, objection = _verdict(project, task)
    if objection and not reason:
        raise Failed(
            f"{task.id} is not done: {objection}",
            remedy=f"Get a pass with `satchel run --task {task.id} -- COMMAND`, "
            f'or say why there is none: satchel done {task.id} --reason "..."',
        )
    passes = [] if objection else passes
    own = worked_on(project, task)
    covers = {path for each in passes for path in ledger.covers(each.state)}
    if not any(each.task for each in passes):
        covers.update(coverage(project, own))
    earlier = recorded(project, task) or Recorded()
    record = Recorded(
        text=outcome.strip() or earlier.text,
        commit=project.tree.git.commit() or "",
        command=passes[-1].command if passes else "",
        reason=reason,
        expires=min((each.expires for each in passes if each.expires), default=None),
        files=tuple(sorted({*own, *earlier.files})),
        hashes=hashes_of(project, sorted(covers)),
    )
    with locked(project.root):
        write_atomically(project.root / path_of(task), outcome_file(project, task, record))
        closed = task.status == "done" or (task.tracker == "satchel" and _close(project, task))
    release(project, task.id)
    to_close = "" if closed else how_to_close(task)
    checkpoint = last_checkpoint(project.journal, task.id)
    blockers = checkpoint.blockers if checkpoint else ()
    return Finished(path_of(task), passes[-1] if passes else None, closed, to_close, blockers)


def _verdict(project: Project, task: Task) -> tuple[list[Evidence], str]:
    """Return the passes on the work tree as it is now, and what stands against being done."""
    ledger, look = Ledger(project.journal), work_tree(project)
    now = look.digests(look.paths)
    tree = combined(now)
    runs = [each for id in (task.id, "") for each in ledger.history(id) if not each.routine]
    runs = sorted((each for each in runs if each.result != "running"), key=lambda each: each.number)
    here = {each.check: each for each in runs if each.state.tree == tree}.values()
    unchanged = [each for each in ledger.standing(task.id) if each.adverse]
    unchanged = [each for each in unchanged if not freshness(project, each).changed]
    if failures := [each for each in (*here, *unchanged) if each.adverse]:
        return [], f"{_named(failures[0])} {failures[0].result} on the code as it is now."
    passes = [each for each in here if not freshness(project, each).stale]
    if passes:
        return sorted(passes, key=lambda each: each.number), ""
    last = next((each for each in reversed(runs) if not each.adverse), None)
    if not last:
        return [], "no check has passed."
    changed = differences([EVERYTHING], ledger.digests(last.state), now)
    stale = freshness(project, last)
    stale = stale if stale.stale else Freshness("stale", last.state.commit, changed)
    return [], f"the last pass, {_named(last)}, is {stale}."


def _named(evidence: Evidence) -> str:
    return f"`{one_line(evidence.command, 120)}` ({evidence.ref})"


def _close(project: Project, task: Task) -> bool:
    """Change a card's status and no other byte. Leave alone a card where that does not work."""
    file = (project.root / task.path).resolve()
    text = file.read_bytes().decode(errors="surrogateescape")
    end = "\r\n" if "\r\n" in text else "\n"
    front = FRONT.match(text)
    if front and STATUS.search(front[1]):
        fields = STATUS.sub(lambda old: f"{old[1]}{old[2] or ' '}{old[3]}done", front[1])
        text = text[: front.start(1)] + fields + text[front.end(1) :]
    elif front:
        text = f"{text[: front.end(1)]}status: done{end}{text[front.end(1) :]}"
    else:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        text = f"{mark}---{end}status: done{end}---{end}{text.removeprefix(mark)}"
    edited = decode(text.encode(errors="surrogateescape"), task.path)
    if split_front(edited).text("status") != "done":
        return False
    write_atomically(file, text)
    return True
