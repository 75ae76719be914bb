"""Codex: it cannot ask, and does not say whether a command failed."""

import json
import os
from contextlib import suppress
from pathlib import Path

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Command, Host, Json, Order

VARIABLES = ("SATCHEL_TASK", "SATCHEL_PROJECT", "SATCHEL_STATE")
ROOTS = "sandbox_workspace_write.writable_roots"


class Codex(Host):
    name = "codex"
    title = "Codex"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    after_setup = (
        "Codex runs no hook until you trust it. Start `codex` here once, trust the project, and"
        " accept the hooks under “Hooks need review”; until then `codex exec` skips them."
    )
    moving_flags = ("--worktree", "--cd", "-C", "--cloud", "--remote")
    usage_mark = b'"token_count"'

    def tokens(self, record: Json) -> int:
        return int(record["payload"]["info"]["last_token_usage"]["input_tokens"])

    def server(self, program: str) -> Json:
        entry = {"command": program, "args": ["mcp"], "env_vars": list(VARIABLES)}
        return {"mcp_servers": {"satchel": entry}}

    def command(self, order: Order) -> Command:
        # A shared server would show later sessions' hooks this launch's environment.
        alone = [] if flags.given(order.words, ("exec", "e", "--no-daemon")) else ["--no-daemon"]
        reach = []
        if order.writes:
            # It reads anywhere. With --add-dir it would refuse to start in a read-only sandbox.
            roots = json.dumps([*_own_roots(order), *order.writes], ensure_ascii=False)
            reach = [f"--config={ROOTS}={roots}"]
        disabled, _ = flags.take(order.words, "--disable")
        hooks_off = "hooks" in disabled or _setting(order, "features.hooks") is False
        arguments = [*alone, *order.words, *reach, "--", order.prompt]
        return Command(arguments, guarded=order.set_up and not hooks_off)


def _own_roots(order: Order) -> list[str]:
    """Return the folders that the person lets Codex write in, which --config would replace."""
    roots = _setting(order, ROOTS)
    return roots if isinstance(roots, list) else []


def _setting(order: Order, key: str) -> object:
    """Return the value that Codex would use for a dotted key, or None."""
    for layer in reversed(_layers(order)):
        with suppress(LookupError, TypeError):
            for part in key.split("."):
                layer = layer[part]
            return layer
    return None


def _layers(order: Order) -> list[Json]:
    """Read Codex's settings, weakest first. A project's count only if the person trusts it."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    profiles, _ = flags.take(order.words, "--profile", "-p")
    names = ["config.toml", *(f"{profile}.config.toml" for profile in profiles)]
    layers = [_parsed(home / name) for name in names]
    with suppress(LookupError, TypeError):
        if layers[0]["projects"][str(order.root)]["trust_level"] == "trusted":
            layers.append(_parsed(order.root / Codex.server_file))
    overrides, _ = flags.take(order.words, "--config", "-c")
    return [*layers, *map(_parsed, overrides)]


def _parsed(source: Path | str) -> Json:
    import tomllib

    try:
        return tomllib.loads(source.read_text("utf-8-sig") if isinstance(source, Path) else source)
    except (OSError, ValueError):
        return {}


HOST = Codex()
