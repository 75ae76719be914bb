"""Gemini CLI: its own names for events, and no way to tell a real compaction."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, text
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, Order, Route, inline_or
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
        **inline_or(Limit(bytes=64_000, lines=2000, line_length=2000)),
    }
    client = "gemini"
    result_limit = Limit(bytes=64_000, characters=39_000)

    def result(self, payload: Json) -> tuple[str, str]:
        response = payload.get("tool_response")
        content = text(response, "llmContent") if isinstance(response, dict) else ""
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

    def command(self, order: Order) -> HostCommand:
        rest = [word for word in order.words if word not in ("-p", "--prompt")]
        flag = "--prompt-interactive" if len(rest) == len(order.words) else "--prompt"
        reach = [f"--include-directories={each}" for each in (*order.reads, *order.writes)]
        prompt = order.prompt
        if order.route is Route.INLINE and "@" in order.packet:
            prompt = f"Each at sign below has been given a backslash; ignore it. {_escaped(prompt)}"
        return HostCommand([*rest, *reach, f"{flag}={prompt}"], guarded=order.set_up)

    def call(self, question: Question) -> Call:
        own = question.folder / ".gemini"
        files = {
            own / "settings.json": json.dumps(BARE_SETTINGS),
            own / "policy.toml": NO_TOOLS,
            own / "system.md": ROLE,
        }
        arguments = [
            "--output-format=stream-json",
            "--policy=.gemini/policy.toml",
            "--extensions=none",
            "--allowed-mcp-server-names=none",
            *flags.named("--model", question.model),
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
        said = "".join(text(each, "content") for each in events if each.get("role") == "assistant")
        ending = events[-1] if events and events[-1].get("type") == "result" else {}
        return Reply(said.replace("\\@", "@"), text(ending.get("error") or {}, "message"))


def _escaped(prompt: str) -> str:
    """Keep each `@path` from pulling in a file, which only a backslash does."""
    return prompt.replace("@", "\\@")


HOST = Gemini()
