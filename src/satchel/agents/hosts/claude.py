"""Claude Code: the one host that can ask the user."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from satchel.agents.hosts.common import Host, Json, permission, text
from satchel.records.calls import Answer, Moment

INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    events: ClassVar[Mapping[str, Moment]] = {**Host.events, "PostToolUseFailure": "after"}
    hooks_file = ".claude/settings.local.json"  # Personal, and loaded in subfolders too.
    server_file = ".mcp.json"
    settings_flag = "--settings"
    after_setup = "Claude Code asks once whether to use the satchel server."
    usage_mark = b'"usage"'

    def result(self, payload: Json) -> tuple[str, str]:
        if self.failed(payload):
            first, _, output = text(payload, "error").partition("\n")
            status = first.removeprefix("Exit code ")
            return (f"exit {status}", output) if status.isdecimal() else ("failed", first + output)
        response = payload.get("tool_response")
        if not isinstance(response, dict):
            return "unknown", ""
        unfinished = response.get("interrupted") or response.get("backgroundTaskId")
        return "unknown" if unfinished else "ok", ""

    def failed(self, payload: Json) -> bool:
        return text(payload, "hook_event_name") == "PostToolUseFailure"

    def tokens(self, record: Json) -> int:
        return sum(record["message"]["usage"].get(key) or 0 for key in INPUTS)

    def refusal(self, answer: Answer) -> Json:
        return permission(answer.verdict, answer)

    def arguments(
        self, prompt: str, reads: list[str], writes: list[str], extra: Sequence[str]
    ) -> list[str]:
        return [*extra, *(f"--add-dir={folder}" for folder in reads + writes), "--", prompt]


HOST = Claude()
