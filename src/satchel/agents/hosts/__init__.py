"""The coding agents that satchel knows. A new one is a file here and a name in HOSTS.

`common.Host` is the interface that each implements. A host's module is imported only when it is
asked for, because the hook runs on every tool call and needs just one.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from satchel.agents.hosts.common import Host

if TYPE_CHECKING:
    from satchel.records.settings import Settings

HOSTS = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")


def host_named(name: str) -> Host | None:
    if name not in HOSTS:
        return None
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host


def agent_hosts() -> list[str]:
    """Name the hosts that satchel can start: all but the editors."""
    return [name for name in HOSTS if (host := host_named(name)) and host.login]


def host_of_client(client: str) -> Host:
    """Return the host behind an MCP client's name. An unknown client gets the default limits."""
    for name in HOSTS:
        host = host_named(name)
        if host and client.lower().startswith(host.client):
            return host
    return Host()


def program_for(settings: Settings, agent: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Split an agent's command into the words that start it and the person's arguments for it.

    The program ends at the first word that holds the agent's name, so `npx -y @openai/codex
    --search` is split before `--search`. If there is no such word, the program is the first word.
    """
    words = settings.agents.get(agent) or (agent,)
    last = next((index for index, word in enumerate(words) if agent in word), 0)
    if last and words[last - 1].startswith("--"):  # A flag's value: `--model claude-opus`.
        last = 0
    return words[: last + 1], words[last + 1 :]
