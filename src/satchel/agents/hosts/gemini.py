"""Gemini CLI.

It has its own names for hook events, and it announces compactions that never happen.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, text_field
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, Route, inline_route
from satchel.records.calls import GuardAnswer, Moment
from satchel.records.delivery import Limit

BARE_SETTINGS: Json = {
    "tools": {"core": [], "discoveryCommand": ""},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "context": {"fileName": "none.md", "includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "general": {"maxAttempts": 2},
    "ide": {"enabled": False},
}
NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    login = "gemini"
    events: ClassVar[Mapping[str, Moment]] = {
        "SessionStart": "start",
        "BeforeTool": "before",
        "AfterTool": "after",
        "PreCompress": "compact",
    }
    hooks_file = server_file = ".gemini/settings.json"
    timeout = 20_000  # Milliseconds.
    after_setup = "Gemini CLI runs hooks only when started in the root of a folder that you trust."
    moving_flags = ("--worktree", "-w")
    compacts = False  # It announces one before every request to the model.
    usage_mark = b'"tokens"'
    skills_folder = ".gemini/skills"
    routes: ClassVar[Mapping[Route, Limit]] = {
        Route.ATTACHED: Limit(lines=2000, line_length=2000),
        **inline_route(Limit(bytes=64_000, lines=2000, line_length=2000)),
    }
    client = "gemini"
    result_limit = Limit(bytes=64_000, characters=39_000)

    def result(self, payload: Json) -> tuple[str, str]:
        """Read a command's result from the text that Gemini CLI gives its model.

        That text is `Output: ` and the output. Then come an `Exit Code` or a `Signal` line if the
        command failed, any `Background PIDs` lines, and a `Process Group PGID` line.
        """
        response = payload.get("tool_response")
        content = text_field(response, "llmContent") if isinstance(response, dict) else ""
        lines = content.removesuffix("\n</untrusted_context>").split("\n")
        # The host's own lines come last, after whatever the command printed.
        if not lines.pop().startswith("Process Group PGID: "):
            return "failed" if self.failed(payload) else "unknown", ""
        while lines and lines[-1].startswith("Background PIDs: "):
            lines.pop()
        label, _, value = "".join(lines[-1:]).partition(": ")
        output = "\n".join(lines[:-1]).partition("Output: ")[2]
        if label == "Exit Code" and value.isdecimal():
            return f"exit {value}", output
        if label == "Signal":
            return "failed", output
        return "ok", "\n".join(lines).partition("Output: ")[2]

    def failed(self, payload: Json) -> bool:
        response = payload.get("tool_response")
        return isinstance(response, dict) and bool(response.get("error"))

    def tokens(self, record: Json) -> int:
        return int(record["tokens"]["input"])

    def refusal(self, answer: GuardAnswer) -> Json:
        return {"decision": "deny", "reason": str(answer)}

    def mention(self, file: Path) -> str:
        if os.name == "nt":
            return super().mention(file)
        return "@" + re.sub(r"[^\w/.-]", r"\\\g<0>", str(file))

    def command(self, request: LaunchRequest) -> HostCommand:
        flag, words = flags.prompt_flag(request.user_args, interactive="--prompt-interactive")
        folders = (*request.read_folders, *request.write_folders)
        folder_flags = [f"--include-directories={folder}" for folder in folders]
        prompt = request.prompt
        if request.route is Route.INLINE and "@" in request.packet:
            prompt = f"Each at sign below has been given a backslash; ignore it. {_escaped(prompt)}"
        return HostCommand([*words, *folder_flags, f"{flag}={prompt}"], guarded=request.is_set_up)

    def call(self, question: Question) -> Call:
        folder = question.folder / ".gemini"
        files = {
            folder / "settings.json": json.dumps(BARE_SETTINGS),
            folder / "policy.toml": NO_TOOLS,
            folder / "system.md": ROLE,
        }
        arguments = [
            "--output-format=stream-json",
            "--policy=.gemini/policy.toml",
            "--extensions=none",
            "--allowed-mcp-server-names=none",
            *flags.optional("--model", question.model),
        ]
        # The trust is for this run and for satchel's folder, whose settings would not load without.
        env = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": "true",
            "NO_BROWSER": "true",
        }
        return Call(arguments, _escaped(question.prompt), env, files)

    def reply(self, output: str) -> Reply:
        events = list(json_lines(output))
        messages = [event for event in events if event.get("role") == "assistant"]
        answer = "".join(text_field(message, "content") for message in messages)
        error = ""
        if events and events[-1].get("type") == "result":
            error = text_field(events[-1].get("error") or {}, "message")
        return Reply(answer.replace("\\@", "@"), error)


def _escaped(prompt: str) -> str:
    """Put a backslash before each `@`. Nothing else keeps `@path` from pulling in a file."""
    return prompt.replace("@", "\\@")


HOST = Gemini()
