"""Claude Code: it can ask the user, and takes hooks for one launch."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, permission, text
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, Order, Route
from satchel.records.calls import GuardAnswer, Moment
from satchel.records.delivery import Limit
from satchel.records.errors import SatchelError

INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
SKIP_SETTINGS_FILES = ("--setting-sources", "--restricted")
READ_LIMIT = "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"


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
            first, _, output = text(payload, "error").partition("\n")
            status = first.removeprefix("Exit code ")
            return (f"exit {status}", output) if status.isdecimal() else ("failed", first + output)
        response = payload.get("tool_response")
        if not isinstance(response, dict):
            return "unknown", ""
        unfinished = response.get("interrupted") or response.get("backgroundTaskId")
        output = f"{text(response, 'stdout')}\n{text(response, 'stderr')}".strip()
        return "unknown" if unfinished else "ok", output

    def tokens(self, record: Json) -> int:
        return sum(record["message"]["usage"].get(key) or 0 for key in INPUTS)

    def refusal(self, answer: GuardAnswer) -> Json:
        return permission(answer.verdict, answer)

    def command(self, order: Order) -> HostCommand:
        reach = [f"--add-dir={folder}" for folder in (*order.reads, *order.writes)]
        ending = [*reach, "--", order.prompt]
        theirs, words = flags.take(order.words, "--settings")
        # It obeys only the last --settings, so the person's and satchel's must become one.
        settings = _read_settings(theirs[-1], order.here) if theirs else {}
        guarded = not settings.get("disableAllHooks")
        if order.set_up and not flags.given(words, SKIP_SETTINGS_FILES):
            return HostCommand([*order.words, *ending], guarded, env=_room_for(order.packet))
        hooks = settings.setdefault("hooks", {})
        for event, groups in order.hooks["hooks"].items():
            hooks[event] = [*hooks.get(event, ()), *groups]
        content = json.dumps(settings)
        file = order.file_for("claude.json", content)
        arguments = [f"--settings={file}", *words, *ending]
        return HostCommand(arguments, guarded, {file: content}, _room_for(order.packet))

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
            *flags.named("--model", question.model),
        ]
        # An attachment is what it makes of `@path`. By default it retries for minutes.
        env = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "2"}
        return Call(arguments, question.prompt, env)

    def reply(self, output: str) -> Reply:
        for record in json_lines(output):
            if record.get("type") == "result":
                said = text(record, "result")
                return Reply(error=said or "no result") if record.get("is_error") else Reply(said)
        return Reply()


def _room_for(packet: str) -> dict[str, str]:
    """Raise the limit on a file's tokens, past which it would not attach all of the packet."""
    most = len(packet.encode())  # No token is shorter than a byte.
    given = os.environ.get(READ_LIMIT, "")
    return {READ_LIMIT: str(most)} if most > (int(given) if given.isdecimal() else 25_000) else {}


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
    """Spell out each `Read(/path)`. It starts at the folder of its settings, and those move."""
    anchor = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    for kind in ("allow", "ask", "deny"):
        for at, rule in enumerate(permissions.get(kind, ())):
            if found := re.fullmatch(r"(Read|Edit|Write)\((/(?!/).*)\)", rule):
                permissions[kind][at] = f"{found[1]}(/{anchor}{found[2]})"


HOST = Claude()
