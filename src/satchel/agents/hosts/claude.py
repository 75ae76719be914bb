"""Claude Code.

A hook can make it ask the user about a tool call. It also accepts hooks on the command line, so a
launch is guarded even without `satchel setup`.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, permission, text_field
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, Route
from satchel.records.calls import GuardAnswer, Moment
from satchel.records.delivery import Limit
from satchel.records.errors import SatchelError

INPUT_TOKEN_KEYS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
SKIP_SETTINGS_FILES = ("--setting-sources", "--restricted")
READ_LIMIT = "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"
DEFAULT_READ_LIMIT = 25_000  # Tokens.


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    login = "claude auth login"
    events: ClassVar[Mapping[str, Moment]] = {**Host.events, "PostToolUseFailure": "after"}
    hooks_file = ".claude/settings.local.json"  # Personal, and loaded in subfolders too.
    switch_files = (".claude/settings.json", hooks_file)
    server_file = ".mcp.json"
    moving_flags = ("--worktree", "-w", "--cloud")
    hookless_flags = ("--bare", "--safe-mode")
    ruleless_flags = (*hookless_flags, *SKIP_SETTINGS_FILES)
    after_setup = "Claude Code asks once whether to use the satchel server."
    usage_mark = b'"usage"'
    skills_folder = ".claude/skills"
    # In the prompt itself, each `@path` of the packet would pull in a file.
    routes: ClassVar[Mapping[Route, Limit]] = {Route.ATTACHED: Limit(bytes=250_000)}
    client = "claude-code"

    def sender(self, payload: Json) -> Host:
        if "timestamp" in payload and "COPILOT_CLI" in os.environ:
            from satchel.agents.hosts import copilot

            return copilot.HOST
        return self

    def result(self, payload: Json) -> tuple[str, str]:
        if self.failed(payload):
            first, _, output = text_field(payload, "error").partition("\n")
            status = first.removeprefix("Exit code ")
            if status.isdecimal():
                return f"exit {status}", output
            return "failed", first + output
        response = payload.get("tool_response")
        if not isinstance(response, dict):
            return "unknown", ""
        unfinished = response.get("interrupted") or response.get("backgroundTaskId")
        output = f"{text_field(response, 'stdout')}\n{text_field(response, 'stderr')}".strip()
        return "unknown" if unfinished else "ok", output

    def tokens(self, record: Json) -> int:
        return sum(record["message"]["usage"].get(key) or 0 for key in INPUT_TOKEN_KEYS)

    def refusal(self, answer: GuardAnswer) -> Json:
        return permission(answer.verdict, answer)

    def command(self, request: LaunchRequest) -> HostCommand:
        folders = (*request.read_folders, *request.write_folders)
        folder_flags = [f"--add-dir={folder}" for folder in folders]
        ending = [*folder_flags, "--", request.prompt]
        env = _read_limit_env(request.packet)
        user_settings, other_args = flags.take(request.user_args, "--settings")
        # It obeys only the last --settings, so the person's and satchel's must become one.
        settings = _read_settings(user_settings[-1], request.here) if user_settings else {}
        guarded = not settings.get("disableAllHooks")
        if request.is_set_up and not flags.given(other_args, SKIP_SETTINGS_FILES):
            return HostCommand([*request.user_args, *ending], guarded, env=env)
        hooks = settings.setdefault("hooks", {})
        for event, groups in request.hooks["hooks"].items():
            hooks[event] = [*hooks.get(event, ()), *groups]
        content = json.dumps(settings)
        file = request.file_for("claude.json", content)
        arguments = [f"--settings={file}", *other_args, *ending]
        return HostCommand(arguments, guarded, files={file: content}, env=env)

    def call(self, question: Question) -> Call:
        arguments = [
            "--print",
            "--output-format=stream-json",  # Plain JSON changes shape with the `verbose` setting.
            "--verbose",
            "--no-session-persistence",
            "--safe-mode",  # No hook, rule, plugin or server. --bare would drop the login too.
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--tools=",
            f"--system-prompt={ROLE}",
            *flags.optional("--model", question.model),
        ]
        # It would attach the file of each `@path` in the prompt, and retry for minutes.
        env = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "2"}
        return Call(arguments, question.prompt, env)

    def reply(self, output: str) -> Reply:
        for record in json_lines(output):
            if record.get("type") == "result":
                result = text_field(record, "result")
                if record.get("is_error"):
                    return Reply(error=result or "no result")
                return Reply(result)
        return Reply()


def _read_limit_env(packet: str) -> dict[str, str]:
    """Return the variable that lets Claude Code attach all of a packet, if one is needed.

    It attaches only so many tokens of a file. No token is shorter than a byte, so the packet's
    size in bytes is always enough.
    """
    needed = len(packet.encode())
    configured = os.environ.get(READ_LIMIT, "")
    limit = int(configured) if configured.isdecimal() else DEFAULT_READ_LIMIT
    return {READ_LIMIT: str(needed)} if needed > limit else {}


def _read_settings(value: str, here: Path) -> Json:
    """Read the value of --settings, which is JSON or names a file of it."""
    file = None if value.lstrip().startswith("{") else here / Path(value).expanduser()
    try:
        settings: Json = json.loads(file.read_text("utf-8-sig") if file else value)
        if not all(isinstance(groups, list) for groups in settings.get("hooks", {}).values()):
            raise TypeError
        _anchor_rules(settings.get("permissions", {}), file.parent if file else here)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        cause = error if isinstance(error, OSError | ValueError) else "it is laid out wrongly"
        raise SatchelError(
            f"Cannot add satchel's hooks to your --settings: {cause}.",
            remedy="Give a JSON object of Claude Code's settings, or a file that holds one.",
        ) from error
    return settings


def _anchor_rules(permissions: Json, folder: Path) -> None:
    """Make the paths in permission rules absolute, in place.

    In `Read(/src)`, one slash means the folder of the settings file, and two mean the root.
    satchel copies the settings to another folder, which would change what such a rule covers.
    """
    # On Windows, `C:/work` is spelled `/c/work`.
    anchor = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    for kind in ("allow", "ask", "deny"):
        for index, rule in enumerate(permissions.get(kind, ())):
            if match := re.fullmatch(r"(Read|Edit|Write)\((/(?!/).*)\)", rule):
                tool, path = match.groups()
                permissions[kind][index] = f"{tool}(/{anchor}{path})"


HOST = Claude()
