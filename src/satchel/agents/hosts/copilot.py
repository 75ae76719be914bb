"""Copilot CLI: it sends Claude Code's events, and runs that host's hooks as well as its own."""

import json
import re
from collections.abc import Mapping
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, permission, text_field
from satchel.agents.hosts.headless import Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, inline_route
from satchel.records.calls import GuardAnswer, Moment
from satchel.records.delivery import Limit

EXIT_LINE = r"\n?<shellId: \S+ completed with exit code (\d+)>\Z"
TOOL_OUTPUT = Limit(bytes=20_000)


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    login = "copilot login"
    events: ClassVar[Mapping[str, Moment]] = {**Host.events, "PostToolUseFailure": "after"}
    hooks_file = ".github/hooks/satchel.json"
    switch_files = (
        ".copilot/settings.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    )
    server_file = ".github/mcp.json"
    skills_folder = ".github/skills"
    after_setup = "Copilot CLI loads these only in a folder that you trust."
    moving_flags = ("--worktree", "-w", "-C", "--connect")
    ruleless_flags = ("--no-custom-instructions",)
    routes = inline_route(TOOL_OUTPUT)
    client = "copilot"
    result_limit = TOOL_OUTPUT

    def result(self, payload: Json) -> tuple[str, str]:
        if self.failed(payload):
            return "failed", text_field(payload, "error")
        result = payload.get("tool_result")
        output = text_field(result, "text_result_for_llm") if isinstance(result, dict) else ""
        exit_line = re.search(EXIT_LINE, output)
        if not exit_line:
            return "unknown", ""
        status = exit_line[1]
        output = output[: exit_line.start()]
        if status == "0":
            return "ok", output
        return f"exit {status}", output

    def refusal(self, answer: GuardAnswer) -> Json:
        return permission(answer.verdict, answer)

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text}

    def command(self, request: LaunchRequest) -> HostCommand:
        # The hooks go in a plugin, because those run even in a folder that is not trusted. If the
        # project has them too, an event that arrives twice is counted once.
        plugin = request.private_folder / "copilot"
        files = {
            plugin / "plugin.json": json.dumps({"name": "satchel", "hooks": "hooks.json"}),
            plugin / "hooks.json": json.dumps(request.hooks),
        }
        flag, words = flags.prompt_flag(request.user_args, interactive="--interactive")
        # Not the journal's folder: it would run the main worktree's hooks as if it worked there.
        folder_flags = [f"--add-dir={folder}" for folder in request.read_folders]
        arguments = [*words, f"--plugin-dir={plugin}", *folder_flags, f"{flag}={request.prompt}"]
        return HostCommand(arguments, guarded=True, files=files)

    def call(self, question: Question) -> Call:
        try:
            servers = json.loads(question.query("mcp", "list", "--json"))["mcpServers"]
        except (ValueError, LookupError, TypeError) as error:
            raise self.unknown_version() from error
        arguments = [
            "--output-format=json",
            "--available-tools=none",  # An empty list would mean all of them.
            "--no-custom-instructions",
            "--trust-folder",  # For this run and satchel's folder, whose settings turn hooks off.
            "--no-ask-user",
            "--no-remote-export",
            "--disable-builtin-mcps",
            *(f"--disable-mcp-server={name}" for name in servers),
            *flags.optional("--model", question.model),
        ]
        settings_file = question.folder / ".github/copilot/settings.json"
        files = {settings_file: json.dumps({"disableAllHooks": True})}
        failure_mark = '"type":"model.call_failure"'
        return Call(arguments, question.prompt, files=files, failure_mark=failure_mark)

    def reply(self, output: str) -> Reply:
        reply = Reply()
        for event in json_lines(output):
            data = event.get("data") or {}
            if event.get("type") == "assistant.message":
                reply = Reply(text_field(data, "content"))
            elif event.get("type") in ("model.call_failure", "session.error"):
                message = text_field(data, "errorMessage") or text_field(data, "message")
                reply = Reply(error=message or "no reason")
        return reply


HOST = Copilot()
