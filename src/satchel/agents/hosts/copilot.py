"""Copilot CLI: it sends Claude Code's events, and runs that host's hooks as well as its own."""

import json
import re
from collections.abc import Mapping
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, permission, text
from satchel.agents.hosts.headless import Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, Order, inline_or
from satchel.records.calls import GuardAnswer, Moment
from satchel.records.delivery import Limit

ENDING = r"\n?<shellId: \S+ completed with exit code (\d+)>\Z"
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
    routes = inline_or(TOOL_OUTPUT)
    client = "copilot"
    result_limit = TOOL_OUTPUT

    def result(self, payload: Json) -> tuple[str, str]:
        if self.failed(payload):
            return "failed", text(payload, "error")
        result = payload.get("tool_result")
        output = text(result, "text_result_for_llm") if isinstance(result, dict) else ""
        if not (ending := re.search(ENDING, output)):
            return "unknown", ""
        return "ok" if ending[1] == "0" else f"exit {ending[1]}", output[: ending.start()]

    def refusal(self, answer: GuardAnswer) -> Json:
        return permission(answer.verdict, answer)

    def context(self, event: str, told: str) -> Json:
        return {"additionalContext": told}

    def command(self, order: Order) -> HostCommand:
        # A plugin's hooks run in a folder that is not trusted, too. An event counts only once.
        plugin = order.private / "copilot"
        files = {
            plugin / "plugin.json": json.dumps({"name": "satchel", "hooks": "hooks.json"}),
            plugin / "hooks.json": json.dumps(order.hooks),
        }
        words = [word for word in order.words if word not in ("-p", "--prompt")]
        flag = "--interactive" if len(words) == len(order.words) else "--prompt"
        # Not the journal's folder: it would run the main worktree's hooks as if it worked there.
        reach = [f"--add-dir={folder}" for folder in order.reads]
        arguments = [*words, f"--plugin-dir={plugin}", *reach, f"{flag}={order.prompt}"]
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
            *flags.named("--model", question.model),
        ]
        own = question.folder / ".github/copilot/settings.json"
        files = {own: json.dumps({"disableAllHooks": True})}
        return Call(arguments, question.prompt, {}, files, '"type":"model.call_failure"')

    def reply(self, output: str) -> Reply:
        reply = Reply()
        for event in json_lines(output):
            data = event.get("data") or {}
            if event.get("type") == "assistant.message":
                reply = Reply(text(data, "content"))
            elif event.get("type") in ("model.call_failure", "session.error"):
                reply = Reply(
                    error=text(data, "errorMessage") or text(data, "message") or "no reason"
                )
        return reply


HOST = Copilot()
