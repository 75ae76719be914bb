"""The coding agents that satchel knows. A new one is a file here and a name in HOSTS."""

from importlib import import_module

from satchel.agents.hosts.common import Host

HOSTS = ("claude", "codex", "gemini")


def host_named(name: str) -> Host | None:
    if name not in HOSTS:
        return None
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host
