"""Codex: it cannot ask, and does not say whether a command failed."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from satchel.agents.hosts.common import Host, Json

VARIABLES = ("SATCHEL_TASK", "SATCHEL_PROJECT", "SATCHEL_STATE")


class Codex(Host):
    name = "codex"
    title = "Codex"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    after_setup = (
        "Codex runs no hook until you trust it. Start `codex` here once, trust the project, and"
        " accept the hooks under “Hooks need review”; until then `codex exec` skips them."
    )
    usage_mark = b'"token_count"'

    def tokens(self, record: Json) -> int:
        return int(record["payload"]["info"]["last_token_usage"]["input_tokens"])

    def server(self, program: str) -> Json:
        entry = {"command": program, "args": ["mcp"], "env_vars": list(VARIABLES)}
        return {"mcp_servers": {"satchel": entry}}

    def arguments(
        self, prompt: str, reads: list[str], writes: list[str], extra: Sequence[str]
    ) -> list[str]:
        # A shared server would show later sessions' hooks this launch's environment.
        alone = [] if {"exec", "e"} & set(extra) else ["--no-daemon"]
        # It reads anywhere. With --add-dir it would refuse to start in a read-only sandbox.
        roots = json.dumps([*_own_roots(), *writes], ensure_ascii=False)
        reach = [f"--config=sandbox_workspace_write.writable_roots={roots}"] if writes else []
        return [*alone, *extra, *reach, "--", prompt]


def _own_roots() -> list[str]:
    """Return the folders that the user lets Codex write in, which --config would replace."""
    import tomllib

    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    try:
        settings = tomllib.loads((home / "config.toml").read_text("utf-8-sig"))
        return list(settings["sandbox_workspace_write"]["writable_roots"])
    except (OSError, ValueError, LookupError, TypeError):
        return []


HOST = Codex()
