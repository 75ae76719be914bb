"""Codex: it cannot ask, and does not say whether a command failed."""

from collections.abc import Sequence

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

    def arguments(self, prompt: str, folders: Sequence[str], extra: Sequence[str]) -> list[str]:
        # A shared server would show later sessions' hooks this launch's environment.
        alone = [] if {"exec", "e"} & set(extra) else ["--no-daemon"]
        return [*alone, *extra, *(f"--add-dir={folder}" for folder in folders), "--", prompt]


HOST = Codex()
