"""Start an agent on a packet.

There are three steps, so that a person can look before anything happens. `plan_launch` works out
the command, `begin` starts the task and writes the files that the command needs, and `run_agent`
gives the terminal to the agent.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.checkpoint import checkpoint_if_changed
from satchel.actions.deliver import deliverable
from satchel.actions.handout import packet_file, record_handout, write_packet, write_private
from satchel.actions.pack import Draft
from satchel.actions.project import Project
from satchel.actions.setup import apply_changes
from satchel.actions.start import Started, Terms, scope_in_words, start
from satchel.actions.workplace import has_same_rules, open_workplace, run_in_terminal, workplace
from satchel.agents.hosts import agent_hosts, flags, host_named, program_for
from satchel.agents.hosts.common import Host
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, Route
from satchel.agents.prompts import prompt_for
from satchel.agents.setup import (
    has_server,
    hook_settings,
    hooks_switch,
    is_set_up,
    plan_setup,
    satchel_program,
)
from satchel.records.errors import Failed, SatchelError, unknown
from satchel.records.packet import Packet


class Launch(Struct, frozen=True):
    """What launching would do. Nothing has happened yet."""

    project: Project
    packet: Packet
    agent: str
    program: tuple[str, ...]  # The words that start the agent, such as `npx -y @openai/codex`.
    command: HostCommand
    root: Path  # Where the agent will work. A new worktree does not exist yet.
    terms: Terms
    scope: str  # The write scope, in words.
    warnings: tuple[str, ...]
    argv: tuple[str, ...]  # The command to show, where `<the packet>` stands for its text.


def agents_of(project: Project) -> list[str]:
    """List the agents that can be launched: the built-in ones, then those in the settings."""
    return list(dict.fromkeys([*agent_hosts(), *project.settings.agents]))


def program_of(project: Project, agent: str) -> str:
    """Return the executable that starts an agent."""
    command = project.settings.agents.get(agent)
    return command[0] if command else agent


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
    project = draft.project
    agent = draft.request.agent or ""
    terms = terms or Terms()
    if agent not in agents_of(project):
        remedy = f"Use {', '.join(agent_hosts())}, or add it under [agents] in personal settings."
        raise unknown("agent", agent, agents_of(project), otherwise=remedy)
    host = _host_of(project, agent)
    program, configured_args = program_for(project.settings, agent)
    user_args = [*configured_args, *extra]
    scope = scope_in_words(project, draft.task, terms, agent)
    root = workplace(project, draft.task, new_worktree=new_worktree)
    if (host and host.may_skip_rules(user_args)) or not has_same_rules(project, agent, root):
        draft = draft.with_request(replace(draft.request, quote_rules=True))
    if host:
        packet = deliverable(draft, list(host.routes.values()), host.title)
        request = _launch_request(project, host, root, packet, user_args)
        command = host.command(request)
        warnings = _guard_warnings(host, request, command)
    else:
        packet, warnings = draft.sendable(), []
        first, *rest = _custom_command(project, agent, packet, extra)
        program, command = (first,), HostCommand(rest)
    if not root.exists() and project.tree.git.dirty():
        warnings.append("The new worktree will lack your uncommitted changes; the packet has them.")
    argv = _argv_to_show([*program, *command.arguments], packet)
    return Launch(
        project=project,
        packet=packet,
        agent=agent,
        program=program,
        command=command,
        root=root,
        terms=terms,
        scope=scope,
        warnings=tuple(warnings),
        argv=argv,
    )


def _argv_to_show(argv: Sequence[str], packet: Packet) -> tuple[str, ...]:
    """If the last argument holds the packet's text, put `<the packet>` in place of that text."""
    *others, last = argv
    instruction, _, text = last.partition("\n\n")
    if len(text) >= len(packet.text):
        last = f"{instruction} <the packet>"
    return (*others, last)


def _host_of(project: Project, agent: str) -> Host | None:
    """Return the host that builds an agent's command, or None for a custom command.

    A command from the settings is custom if its agent is not built in, or if it says where the
    packet goes, with `{packet}` or `{prompt}`.
    """
    command = " ".join(project.settings.agents.get(agent, ()))
    if "{packet}" in command or "{prompt}" in command or agent not in agent_hosts():
        return None
    return host_named(agent)


def _custom_command(
    project: Project, agent: str, packet: Packet, extra: Sequence[str]
) -> list[str]:
    """Fill in the placeholders of a command from the personal settings.

    `{packet}` becomes the packet's file, and `{prompt}` a prompt that says to read that file. A
    command with neither gets the prompt as its last argument.
    """
    file = packet_file(project, packet)
    prompt = prompt_for(Route.POINTER, file, packet.text)
    words = list(project.settings.agents[agent] or (agent,))
    filled = [word.replace("{packet}", str(file)).replace("{prompt}", prompt) for word in words]
    if filled == words:
        return [*words, *extra, prompt]
    return [*filled, *extra]


def _launch_request(
    project: Project, host: Host, root: Path, packet: Packet, user_args: Sequence[str]
) -> LaunchRequest:
    """Collect what a host needs to build its command.

    The packet must already be known to fit one of the host's routes.
    """
    if moving := flags.given(user_args, host.moving_flags):
        raise SatchelError(
            f"With {moving[0]}, {host.title} would work where satchel cannot guard or review it.",
            remedy="Leave it out. For a worktree, give satchel's own --worktree, before the --.",
        )
    file = packet_file(project, packet)
    state = project.journal.folder
    route = next(route for route, limit in host.routes.items() if not limit.excess(packet.text))
    return LaunchRequest(
        route=route,
        prompt=prompt_for(route, file, packet.text, host.mention(file)),
        packet=packet.text,
        user_args=user_args,
        here=project.here,
        root=project.root,
        read_folders=[str(file.parent)],
        write_folders=[] if state.is_relative_to(root) else [str(state)],
        hooks=hook_settings(host, satchel_program()),
        is_set_up=is_set_up(project.root, host) or is_set_up(root, host),
        private_folder=state,
    )


def _guard_warnings(host: Host, request: LaunchRequest, command: HostCommand) -> list[str]:
    """Say why satchel's hooks will not run in this launch. The list is empty if they will."""
    if not host.hooks_file:
        return [f"No guard or bearing: {host.title} has no hooks."]
    if hookless := flags.given(request.user_args, host.hookless_flags):
        return [f"No guard or bearing: {hookless[0]} turns {host.title}'s hooks off."]
    if switch := hooks_switch(request.root, host):
        return [f"No guard or bearing while {switch} sets disableAllHooks."]
    if command.guarded:
        return []
    if request.is_set_up or command.files:
        return [f"No guard or bearing: your settings turn {host.title}'s hooks off."]
    return [f"No guard or bearing: run `satchel setup {host.name}` to add them."]


def check_installed(launch: Launch) -> None:
    """Raise Failed if the agent's program is not on PATH."""
    if not shutil.which(launch.program[0]):
        raise Failed(
            f"{launch.program[0]} is not on PATH, so nothing was started.",
            remedy="Install it, or hand the packet over yourself: `satchel pack --copy`.",
        )


def begin(launch: Launch) -> Started:
    """Start the task, record its packet and write the files that the agent's command needs.

    If the agent is not installed, nothing is changed. A worktree that lacks the project's setup for
    the host gets it too.
    """
    task = launch.packet.task
    host = host_named(launch.agent)
    check_installed(launch)
    file = write_packet(launch.project, launch.packet)
    project = open_workplace(launch.project, task, launch.root)
    if host and _has_setup(launch.project.root, host) and not _has_setup(project.root, host):
        apply_changes(project, plan_setup(project, host), remove=False)
    started = start(project, task, launch.terms, agent=launch.agent)
    for path, text in launch.command.files.items():
        write_private(path, text)
    record_handout(project, launch.packet, launch.agent, str(file))
    return started


def _has_setup(root: Path, host: Host) -> bool:
    """Tell whether a folder has satchel's hooks or, for a host without hooks, its MCP server."""
    return is_set_up(root, host) if host.hooks_file else has_server(root, host)


def run_agent(launch: Launch) -> int:
    """Run the agent in this terminal until it ends, and return its exit status."""
    task = launch.packet.task.id
    env = _environment(launch)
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


def _environment(launch: Launch) -> dict[str, str]:
    """Return an environment in which the agent's `satchel` commands find this task and project."""
    env = os.environ | {
        "SATCHEL_TASK": launch.packet.task.id,
        "SATCHEL_PROJECT": str(launch.root),
        "SATCHEL_AGENT": launch.agent,
        "PWD": str(launch.root),
        **launch.command.env,
    }
    if "SATCHEL_STATE" in env:
        env["SATCHEL_STATE"] = str(launch.project.journal.folder)
    if not shutil.which("satchel") and (folder := os.path.dirname(satchel_program())):
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), folder])
    return env
