"""Codex.

A hook cannot make it ask the user, so the guard denies where it would ask. Its events do not say
whether a command failed.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, text_field
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, inline_route
from satchel.records.delivery import Limit

SERVER_VARIABLES = ("SATCHEL_TASK", "SATCHEL_PROJECT", "SATCHEL_STATE")
WRITABLE_ROOTS = "sandbox_workspace_write.writable_roots"
# Codex passes these models all of `result_limit`, and any other model about a quarter as much.
LARGE_RESULT_MODELS = r"gpt-(5\.[5-9]|[6-9]|daybreak)"
SMALL_RESULT_LIMIT = Limit(bytes=11_500)
# No single switch takes Codex's tools away. They come from features, from settings and from the
# model's entry in its catalog, so a question to the model overrides all three.
TOOL_FEATURES = """
    apps artifact browser_use code_mode code_mode_only computer_use config_tools goals hooks
    image_generation js_repl memories multi_agent multi_agent_v2 plugins request_permissions_tool
    send_message_to_user_async shell_snapshot shell_tool sleep_tool standalone_web_search
    token_budget tool_suggest unbounded_connection_retries unified_exec view_image
"""
BARE_SETTINGS = (
    "web_search=disabled",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "skills.include_instructions=false",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "notify=[]",
)
BARE_MODEL: Json = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


class Codex(Host):
    name = "codex"
    title = "Codex"
    login = "codex login"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    after_setup = (
        "Codex runs no hook until you trust it. Start `codex` here once, trust the project, and"
        " accept the hooks under “Hooks need review”; until then `codex exec` skips them."
    )
    moving_flags = ("--worktree", "--cd", "-C", "--cloud", "--remote")
    usage_mark = b'"token_count"'
    servers_key = "mcp_servers"
    skills_folder = ".codex/skills"
    routes = inline_route(Limit(bytes=38_000))
    client = "codex"
    result_limit = Limit(bytes=38_000)

    def tokens(self, record: Json) -> int:
        return int(record["payload"]["info"]["last_token_usage"]["input_tokens"])

    def server(self, program: str) -> Json:
        return {"command": program, "args": ["mcp"], "env_vars": list(SERVER_VARIABLES)}

    def limit_for(self, meta: Mapping[str, Any]) -> Limit:
        turn = meta.get("x-codex-turn-metadata")
        model = text_field(turn, "model") if isinstance(turn, dict) else ""
        return self.result_limit if re.match(LARGE_RESULT_MODELS, model) else SMALL_RESULT_LIMIT

    def may_skip_rules(self, words: Sequence[str]) -> bool:
        overrides, _ = flags.take(words, "--config", "-c")
        by_setting = any(override.lstrip().startswith("project") for override in overrides)
        return by_setting or bool(flags.given(words, ("--profile", "-p")))

    def command(self, request: LaunchRequest) -> HostCommand:
        arguments = list(request.user_args)
        if not flags.given(request.user_args, ("exec", "e", "--no-daemon")):
            # A shared server would show later sessions' hooks this launch's environment.
            arguments.insert(0, "--no-daemon")
        if request.write_folders:
            # It reads anywhere. With --add-dir it would refuse to start in a read-only sandbox.
            roots = [*_user_writable_roots(request), *request.write_folders]
            arguments.append(f"--config={WRITABLE_ROOTS}={json.dumps(roots, ensure_ascii=False)}")
        arguments += ["--", request.prompt]
        disabled, _ = flags.take(request.user_args, "--disable")
        hooks_off = "hooks" in disabled or _setting(request, "features.hooks") is False
        return HostCommand(arguments, guarded=request.is_set_up and not hooks_off)

    def call(self, question: Question) -> Call:
        # It refuses to disable a feature that it does not know.
        known = {line.partition(" ")[0] for line in question.query("features", "list").split("\n")}
        disabled = [f"--disable={name}" for name in TOOL_FEATURES.split() if name in known]
        try:
            servers = json.loads(question.query(*disabled, "mcp", "list", "--json"))
            settings = [f"mcp_servers.{server['name']}.enabled=false" for server in servers]
            models = json.loads(question.query("debug", "models"))["models"]
            catalog = {"models": [model | BARE_MODEL for model in models]}
        except (ValueError, LookupError, TypeError) as error:
            raise self.unknown_version() from error
        catalog_file = question.folder / "models.json"
        role_file = question.folder / "role.md"
        files = {catalog_file: json.dumps(catalog), role_file: ROLE}
        settings += [f"model_catalog_json={catalog_file}", f"model_instructions_file={role_file}"]
        arguments = [
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
            *disabled,
            *(f"--config={setting}" for setting in (*BARE_SETTINGS, *settings)),
            *flags.optional("--model", question.model),
            "-",
        ]
        return Call(arguments, question.prompt, files=files)

    def reply(self, output: str) -> Reply:
        reply = Reply()
        for event in json_lines(output):
            item = event.get("item") or {}
            if item.get("type") == "agent_message":
                reply = Reply(text_field(item, "text"))
            elif event.get("type") in ("error", "turn.failed"):
                reply = Reply(error=text_field(event.get("error") or event, "message"))
        return reply


def _user_writable_roots(request: LaunchRequest) -> list[str]:
    """Return the folders that the person lets Codex write in, which --config would replace."""
    roots = _setting(request, WRITABLE_ROOTS)
    return roots if isinstance(roots, list) else []


def _setting(request: LaunchRequest, key: str) -> object:
    """Return the value that Codex would use for a dotted key, or None."""
    for layer in reversed(_setting_layers(request)):
        with suppress(LookupError, TypeError):
            for part in key.split("."):
                layer = layer[part]
            return layer
    return None


def _setting_layers(request: LaunchRequest) -> list[Json]:
    """Read each layer of Codex's settings. A later layer overrides an earlier one.

    They are the user's file, the named profiles, the project's file if the user trusts the project,
    and the `--config` flags.
    """
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    profiles, _ = flags.take(request.user_args, "--profile", "-p")
    names = ["config.toml", *(f"{profile}.config.toml" for profile in profiles)]
    layers = [_parsed(home / name) for name in names]
    with suppress(LookupError, TypeError):
        if layers[0]["projects"][str(request.root)]["trust_level"] == "trusted":
            layers.append(_parsed(request.root / Codex.server_file))
    overrides, _ = flags.take(request.user_args, "--config", "-c")
    return [*layers, *map(_parsed, overrides)]


def _parsed(source: Path | str) -> Json:
    """Parse a TOML file or a `key=value` override. What cannot be read gives no settings."""
    import tomllib

    try:
        return tomllib.loads(source.read_text("utf-8-sig") if isinstance(source, Path) else source)
    except (OSError, ValueError):
        return {}


HOST = Codex()
