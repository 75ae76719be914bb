"""Hand a packet to an agent: its file, its record, and perhaps a worktree of its own."""

import hashlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from satchel.govern.claims import claim_of
from satchel.govern.trail import last_handout
from satchel.graph.project import Project
from satchel.records.errors import Failed
from satchel.records.govern import Handed, Handout
from satchel.records.packet import DETAILS, Packet
from satchel.records.tasks import Task
from satchel.store.folders import write_atomically


def packet_file(project: Project, packet: Packet) -> Path:
    """Name a packet's file. It lies outside the project: Gemini CLI reads no ignored file.

    A project keeps one folder, so that a host asks only once whether to trust it.
    """
    from platformdirs import user_cache_path

    home, digest = (
        hashlib.sha256(data).hexdigest()[:8]
        for data in (bytes(project.journal.folder), packet.text.encode())
    )
    name = f"{_plain(packet.task)}-{digest}.{'xml' if packet.text.startswith('<') else 'md'}"
    return user_cache_path("satchel", appauthor=False) / "packets" / home / name


def handout_of(packet: Packet, agent: str, time: float, file: str = "") -> Handout:
    """Note what a packet did with each file. Of several items from one, the fullest counts."""
    files = {}
    for item in sorted(packet.items, key=lambda each: -DETAILS.index(each.detail)):
        of = item.candidate
        quoted = item.detail in ("whole", "excerpt") or (of.kind, of.most) == ("rule", "pointer")
        files[of.path] = Handed(of.path, item.why_out or item.detail, quoted)
    return Handout(time, agent, packet.text, tuple(x for x in files.values() if x.path), file)


def write_packet(project: Project, packet: Packet) -> Path:
    file = packet_file(project, packet)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, packet.text)
    except OSError as error:
        raise Failed(
            f"Cannot write the packet to {file}: {error.strerror}.",
            remedy="Free space or fix the folder's permissions. No agent was started.",
        ) from error
    return file


def write_own(project: Project, name: str, text: str) -> None:
    write_atomically(project.journal.folder / name, text)


def record_handout(project: Project, packet: Packet, agent: str, file: str = "") -> None:
    """Keep the packet for the review. One that an agent fetched counts only as its first."""
    journal, task = project.journal, packet.task.id
    claim, last = claim_of(journal, task), last_handout(journal, task)
    if claim and (file or not last or last.time < claim.started):
        journal.append("handout", task, handout_of(packet, agent, project.now, file))


def workplace(project: Project, task: Task, *, new_worktree: bool) -> Path:
    """Return the root that an agent will work in: where the task is held, here, or a new one."""
    claim = claim_of(project.journal, task.id)
    if claim and Path(claim.root).is_dir():
        if new_worktree and claim.root == str(project.root):
            raise Failed(
                f"{task.id} is already started in this worktree.",
                remedy=f"Launch it here, or first run `satchel stop {task.id}`.",
            )
        return Path(claim.root)
    if not new_worktree:
        return project.root
    if not (top := project.tree.git.top) or not project.tree.git.commit():
        raise Failed("A worktree needs a git repository with a commit.", remedy="Launch it here.")
    return top.with_name(f"{top.name}-{_plain(task)}") / project.root.relative_to(top)


def open_workplace(project: Project, task: Task, root: Path) -> Project:
    """Open the project at `root`, making the worktree and its branch if they are not there."""
    from satchel.sources.places import state_folder

    git = project.tree.git
    if root == project.root:
        return project
    if not root.exists() and git.top:
        top, branch = git.top.with_name(f"{git.top.name}-{_plain(task)}"), f"satchel/{_plain(task)}"
        where = (str(top), branch) if git.commit(branch) else ("-b", branch, str(top))
        git.run("worktree", "add", *where)
    if not root.is_dir() or state_folder(root) != state_folder(project.root):
        raise Failed(
            f"Cannot make a worktree at {root}.",
            remedy=f"Check that the folder is free, and that satchel/{_plain(task)} is not in"
            " `git worktree list`.",
        )
    return Project(root, sources=project.sources, now=project.now)


def run_in_terminal(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> int:
    """Run a program to its end, passing signals on, and return its status as a shell would."""
    from satchel.evidence.process import signals_passed_on

    children: list[subprocess.Popen[bytes]] = []
    with signals_passed_on(children):
        children.append(subprocess.Popen(argv, cwd=folder, env=env))
        status = children[0].wait()
    return status if status >= 0 else 128 - status


def _plain(task: Task) -> str:
    return re.sub(r"[^\w-]+", "-", task.id).strip("-")[:80] or "task"
