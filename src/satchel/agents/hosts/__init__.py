"""The coding agents that satchel knows. A new one is a file here and a name in HOSTS."""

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
    """Return the host that gives an MCP server this name; else one with the defaults."""
    hosts = filter(None, map(host_named, HOSTS))
    return next((host for host in hosts if client.lower().startswith(host.client)), Host())


def program_for(settings: Settings, agent: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Split an agent's command into the words that start it and the person's arguments for it.

    The first may be several, as in `npx -y @openai/codex`.
    """
    words = settings.agents.get(agent) or (agent,)
    end = next((at for at, word in enumerate(words) if agent in word), 0) + 1
    if end > 1 and words[end - 2].startswith("--"):  # A flag's value: `--model claude-opus`.
        end = 1
    return words[:end], words[end:]
