"""Start an agent on a packet."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.checkpoint import checkpoint_if_changed
from satchel.actions.handout import packet_file, record_handout, write_own, write_packet
from satchel.actions.pack import Draft
from satchel.actions.project import Project
from satchel.actions.setup import apply_changes
from satchel.actions.start import Started, Terms, scope_in_words, start
from satchel.actions.workplace import has_same_rules, open_workplace, run_in_terminal, workplace
from satchel.agents.hosts import agent_hosts, flags, host_named, program_for
from satchel.agents.hosts.common import Command, Host, Order
from satchel.agents.setup import hook_settings, is_set_up, own_program, plan_setup, where_to_find
from satchel.records.errors import Failed, SatchelError, unknown
from satchel.records.packet import Packet

# The packet itself is no prompt: it can outgrow an argument, and hosts expand any @path in it.
PROMPT = (
    "Read {file} first, all of it. It is your packet: the task, the rules and the context that"
    " were chosen for it. Then do the task. {program}"
)


class Launch(Struct, frozen=True):
    """What launching would do. Nothing has happened yet."""

    project: Project
    packet: Packet
    agent: str
    argv: tuple[str, ...]
    root: Path
    terms: Terms
    scope: str
    warnings: tuple[str, ...]
    files: Mapping[Path, str]  # What the command needs, besides the packet.


def agents_of(project: Project) -> list[str]:
    return list(dict.fromkeys([*agent_hosts(), *project.settings.agents]))


def program_of(project: Project, agent: str) -> str:
    return (project.settings.agents.get(agent) or (agent,))[0]


def plan_launch(
    draft: Draft,
    *,
    extra: Sequence[str] = (),
    terms: Terms | None = None,
    new_worktree: bool = False,
) -> Launch:
    """Work out the command for the agent that a draft was made for. Raises OverBudget."""
    project, agent = draft.project, draft.request.agent or ""
    if agent not in agents_of(project):
        remedy = f"Use {', '.join(agent_hosts())}, or add it under [agents] in personal settings."
        raise unknown("agent", agent, agents_of(project), otherwise=remedy)
    host, terms = host_named(agent), terms or Terms()
    program, words = program_for(project.settings, agent)
    scope = scope_in_words(project, draft.task, terms, agent)
    root = workplace(project, draft.task, new_worktree=new_worktree)
    ruleless = host and flags.given([*words, *extra], host.ruleless_flags)
    if ruleless or not has_same_rules(project, agent, root):
        draft = draft.with_request(replace(draft.request, quote_rules=True))
    packet = draft.sendable()
    file = packet_file(project, packet)
    prompt, warnings = PROMPT.format(file=file, program=where_to_find()), []
    if host:
        order = _order(project, host, root, file, prompt, [*words, *extra])
        command = host.command(order)
        argv = (*program, *command.arguments)
        warnings += _guard_warnings(host, order, command)
    else:
        words = (*program, *words)
        filled = [x.replace("{packet}", str(file)).replace("{prompt}", prompt) for x in words]
        command = Command(
            [*words, *extra, prompt] if filled == list(words) else [*filled, *extra], False
        )
        argv = tuple(command.arguments)
    if not root.exists() and project.tree.git.dirty():
        warnings.append("The new worktree will lack your uncommitted changes; the packet has them.")
    return Launch(project, packet, agent, argv, root, terms, scope, tuple(warnings), command.files)


def _order(
    project: Project, host: Host, root: Path, file: Path, prompt: str, words: Sequence[str]
) -> Order:
    if moving := flags.given(words, host.moving_flags):
        raise SatchelError(
            f"With {moving[0]}, {host.title} would work where satchel cannot guard or review it.",
            remedy="Leave it out. For a worktree, give satchel's own --worktree, before the --.",
        )
    state = project.journal.folder
    return Order(
        prompt,
        words,
        project.here,
        project.root,
        reads=[str(file.parent)],
        writes=[] if state.is_relative_to(root) else [str(state)],
        hooks=hook_settings(host, own_program()),
        set_up=is_set_up(project.root, host) or is_set_up(root, host),
        private=state,
    )


def _guard_warnings(host: Host, order: Order, command: Command) -> list[str]:
    if hookless := flags.given(order.words, host.hookless_flags):
        return [f"No guard or bearing: {hookless[0]} turns {host.title}'s hooks off."]
    if command.guarded:
        return []
    if order.set_up or command.files:
        return [f"No guard or bearing: your settings turn {host.title}'s hooks off."]
    return [f"No guard or bearing: run `satchel setup {host.name}` to add them."]


def begin(launch: Launch) -> Started:
    """Start the task and record its packet. If the agent is not installed, change nothing."""
    task, host = launch.packet.task, host_named(launch.agent)
    if not shutil.which(launch.argv[0]):
        raise Failed(
            f"{launch.argv[0]} is not on PATH, so nothing was started.",
            remedy="Install it, or hand the packet over yourself: `satchel pack --copy`.",
        )
    file = write_packet(launch.project, launch.packet)
    project = open_workplace(launch.project, task, launch.root)
    if host and is_set_up(launch.project.root, host) and not is_set_up(project.root, host):
        apply_changes(project, plan_setup(project, host), remove=False)
    started = start(project, task, launch.terms, agent=launch.agent)
    for path, text in launch.files.items():
        write_own(path, text)
    record_handout(project, launch.packet, launch.agent, str(file))
    return started


def run_agent(launch: Launch) -> int:
    """Run the agent in this terminal until it ends, and return its exit status."""
    task = launch.packet.task.id
    env = os.environ | {
        "SATCHEL_TASK": task,
        "SATCHEL_PROJECT": str(launch.root),
        "SATCHEL_AGENT": launch.agent,
        "PWD": str(launch.root),
    }
    if "SATCHEL_STATE" in env:
        env["SATCHEL_STATE"] = str(launch.project.journal.folder)
    if not shutil.which("satchel") and (folder := os.path.dirname(own_program())):
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), folder])
    program = os.path.abspath(shutil.which(launch.argv[0]) or launch.argv[0])
    try:
        status = run_in_terminal([program, *launch.argv[1:]], launch.root, env)
    except OSError as error:
        raise Failed(
            f"Cannot start {launch.argv[0]}: {error.strerror}.",
            remedy=f"{task} stays started; launch again, or run `satchel stop {task}`.",
        ) from error
    with suppress(SatchelError):  # The agent may have finished the task.
        checkpoint_if_changed(launch.project.again(), task)
    return status
