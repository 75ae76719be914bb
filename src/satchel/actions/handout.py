"""Write the packet that an agent is launched with to a file, and record it for the review."""

from hashlib import sha256
from pathlib import Path

from satchel.actions.workplace import plain_name
from satchel.govern.activity import last_handout
from satchel.govern.claims import claim_of
from satchel.graph.project import Project
from satchel.records.errors import Failed
from satchel.records.govern import Handout, HandoutItem
from satchel.records.packet import DETAILS, Packet
from satchel.records.tasks import Task
from satchel.store.folders import replacing, write_atomically


def user_cache_folder() -> Path:
    """Return satchel's folder in the user's cache, which lies outside every project."""
    from platformdirs import user_cache_path

    return user_cache_path("satchel", appauthor=False)


def packet_file(project: Project, packet: Packet) -> Path:
    """Return the path for a packet's file, in the user's cache.

    It lies outside the project, since Gemini CLI reads no git-ignored file. All of a project's
    packets share one folder, so that a host asks only once whether to trust it.
    """
    folder = sha256(bytes(project.journal.folder)).hexdigest()[:8]
    digest = sha256(packet.text.encode()).hexdigest()[:8]
    suffix = "xml" if packet.text.startswith("<") else "md"
    return user_cache_folder() / "packets" / folder / f"{plain_name(packet.task)}-{digest}.{suffix}"


def handout_of(packet: Packet, agent: str, time: float, file: str = "") -> Handout:
    """Return the record of a packet: its text, and what it did with each file.

    Of several items from one file, the one that shows most counts.
    """
    files = {}
    fullest_last = sorted(packet.items, key=lambda item: -DETAILS.index(item.detail))
    for item in fullest_last:
        candidate = item.candidate
        if candidate.path:
            loaded_by_agent = candidate.kind == "rule" and candidate.max_detail == "pointer"
            quoted = item.detail in ("whole", "excerpt") or loaded_by_agent
            files[candidate.path] = HandoutItem(candidate.path, item.why_out or item.detail, quoted)
    return Handout(time, agent, packet.text, tuple(files.values()), file)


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


def write_private(file: Path, text: str) -> None:
    """Write a file that only this user can read: it may hold their personal settings."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(file) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(text.encode())


def usual_agent(project: Project, task: Task) -> str | None:
    """Name the agent that a task was last launched with, or else the one in the settings."""
    last = last_handout(project.journal, task.id)
    return last.agent if last and last.file else project.settings.agent


def record_handout(project: Project, packet: Packet, agent: str, file: str = "") -> None:
    """Keep a started task's packet for the review.

    A packet that is launched, and so has a `file`, is always kept. One that an agent fetched by
    itself is kept only if it is the first since the task was started.
    """
    journal, task = project.journal, packet.task.id
    claim, last = claim_of(journal, task), last_handout(journal, task)
    if claim and (file or not last or last.time < claim.started):
        journal.append("handout", task, handout_of(packet, agent, project.now, file))
