"""Start an agent on a packet."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.checkpoint import checkpoint_if_changed
from satchel.actions.deliver import deliverable
from satchel.actions.handout import packet_file, record_handout, write_own, write_packet
from satchel.actions.pack import Draft
from satchel.actions.project import Project
from satchel.actions.setup import apply_changes
from satchel.actions.start import Started, Terms, scope_in_words, start
from satchel.actions.workplace import has_same_rules, open_workplace, run_in_terminal, workplace
from satchel.agents.hosts import agent_hosts, flags, host_named, program_for
from satchel.agents.hosts.common import Host
from satchel.agents.hosts.launching import HostCommand, Order, Route
from satchel.agents.prompts import prompt_for
from satchel.agents.setup import (
    has_server,
    hook_settings,
    hooks_switch,
    is_set_up,
    own_program,
    plan_setup,
)
from satchel.records.errors import Failed, SatchelError, unknown
from satchel.records.packet import Packet


class Launch(Struct, frozen=True):
    """What launching would do. Nothing has happened yet."""

    project: Project
    packet: Packet
    agent: str
    program: tuple[str, ...]
    command: HostCommand
    root: Path
    terms: Terms
    scope: str
    warnings: tuple[str, ...]
    argv: tuple[str, ...]  # The command to show, where `<the packet>` stands for its text.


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
    """Work out the command for the agent that a draft was made for.

    Raises OverBudget, or WouldBeCut if the packet would not reach the agent's model whole.
    """
    project, agent, terms = draft.project, draft.request.agent or "", terms or Terms()
    if agent not in agents_of(project):
        remedy = f"Use {', '.join(agent_hosts())}, or add it under [agents] in personal settings."
        raise unknown("agent", agent, agents_of(project), otherwise=remedy)
    host = _host_of(project, agent)
    program, own_words = program_for(project.settings, agent)
    words = [*own_words, *extra]
    scope = scope_in_words(project, draft.task, terms, agent)
    root = workplace(project, draft.task, new_worktree=new_worktree)
    if (host and host.may_skip_rules(words)) or not has_same_rules(project, agent, root):
        draft = draft.with_request(replace(draft.request, quote_rules=True))
    if host:
        packet = deliverable(draft, list(host.routes.values()), host.title)
        order = _order(project, host, root, packet, words)
        command = host.command(order)
        warnings = _guard_warnings(host, order, command)
    else:
        packet, warnings = draft.sendable(), []
        first, *rest = _own_command(project, agent, packet, extra)
        program, command = (first,), HostCommand(rest)
    if not root.exists() and project.tree.git.dirty():
        warnings.append("The new worktree will lack your uncommitted changes; the packet has them.")
    argv = _shown([*program, *command.arguments], packet)
    return Launch(project, packet, agent, program, command, root, terms, scope, (*warnings,), argv)


def _shown(argv: Sequence[str], packet: Packet) -> tuple[str, ...]:
    opening, _, text = argv[-1].partition("\n\n")
    return (*argv[:-1], f"{opening} <the packet>" if len(text) >= len(packet.text) else argv[-1])


def _host_of(project: Project, agent: str) -> Host | None:
    """Return an agent's host, unless the person's own command says where the packet goes."""
    command = " ".join(project.settings.agents.get(agent, ()))
    is_own = "{packet}" in command or "{prompt}" in command or agent not in agent_hosts()
    return None if is_own else host_named(agent)


def _own_command(project: Project, agent: str, packet: Packet, extra: Sequence[str]) -> list[str]:
    """Fill in a command from the personal settings. Its prompt is always a pointer."""
    file = packet_file(project, packet)
    prompt = prompt_for(Route.POINTER, file, packet.text)
    words = list(project.settings.agents[agent] or (agent,))
    filled = [word.replace("{packet}", str(file)).replace("{prompt}", prompt) for word in words]
    return [*words, *extra, prompt] if filled == words else [*filled, *extra]


def _order(project: Project, host: Host, root: Path, packet: Packet, words: Sequence[str]) -> Order:
    if moving := flags.given(words, host.moving_flags):
        raise SatchelError(
            f"With {moving[0]}, {host.title} would work where satchel cannot guard or review it.",
            remedy="Leave it out. For a worktree, give satchel's own --worktree, before the --.",
        )
    file, state = packet_file(project, packet), project.journal.folder
    route = next(route for route, limit in host.routes.items() if not limit.excess(packet.text))
    return Order(
        route,
        prompt_for(route, file, packet.text, host.mention(file)),
        packet.text,
        words,
        project.here,
        project.root,
        reads=[str(file.parent)],
        writes=[] if state.is_relative_to(root) else [str(state)],
        hooks=hook_settings(host, own_program()),
        set_up=is_set_up(project.root, host) or is_set_up(root, host),
        private=state,
    )


def _guard_warnings(host: Host, order: Order, command: HostCommand) -> list[str]:
    if not host.hooks_file:
        return [f"No guard or bearing: {host.title} has no hooks."]
    if hookless := flags.given(order.words, host.hookless_flags):
        return [f"No guard or bearing: {hookless[0]} turns {host.title}'s hooks off."]
    if switch := hooks_switch(order.root, host):
        return [f"No guard or bearing while {switch} sets disableAllHooks."]
    if command.guarded:
        return []
    if order.set_up or command.files:
        return [f"No guard or bearing: your settings turn {host.title}'s hooks off."]
    return [f"No guard or bearing: run `satchel setup {host.name}` to add them."]


def check_installed(launch: Launch) -> None:
    if not shutil.which(launch.program[0]):
        raise Failed(
            f"{launch.program[0]} is not on PATH, so nothing was started.",
            remedy="Install it, or hand the packet over yourself: `satchel pack --copy`.",
        )


def begin(launch: Launch) -> Started:
    """Start the task and record its packet. If the agent is not installed, change nothing."""
    task, host = launch.packet.task, host_named(launch.agent)
    check_installed(launch)
    file = write_packet(launch.project, launch.packet)
    project = open_workplace(launch.project, task, launch.root)
    if host and _is_installed(launch.project.root, host) and not _is_installed(project.root, host):
        apply_changes(project, plan_setup(project, host), remove=False)
    started = start(project, task, launch.terms, agent=launch.agent)
    for path, text in launch.command.files.items():
        write_own(path, text)
    record_handout(project, launch.packet, launch.agent, str(file))
    return started


def _is_installed(root: Path, host: Host) -> bool:
    return is_set_up(root, host) if host.hooks_file else has_server(root, host)


def run_agent(launch: Launch) -> int:
    """Run the agent in this terminal until it ends, and return its exit status."""
    task = launch.packet.task.id
    env = os.environ | {
        "SATCHEL_TASK": task,
        "SATCHEL_PROJECT": str(launch.root),
        "SATCHEL_AGENT": launch.agent,
        "PWD": str(launch.root),
        **launch.command.env,
    }
    if "SATCHEL_STATE" in env:
        env["SATCHEL_STATE"] = str(launch.project.journal.folder)
    if not shutil.which("satchel") and (folder := os.path.dirname(own_program())):
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), folder])
    program = os.path.abspath(shutil.which(launch.argv[0]) or launch.argv[0])
    try:
        argv = [program, *launch.program[1:], *launch.command.arguments]
        status = run_in_terminal(argv, launch.root, env, launch.command.stdin)
    except OSError as error:
        raise Failed(
            f"Cannot start {launch.argv[0]}: {error.strerror}.",
            remedy=f"{task} stays started; launch again, or run `satchel stop {task}`.",
        ) from error
    with suppress(SatchelError):  # The agent may have finished the task.
        checkpoint_if_changed(launch.project.again(), task)
    return status
