"""The `Host` base class: what satchel needs to know about a coding agent.

A host has up to five jobs: being set up, sending hook events, being launched on a packet, calling
the MCP server and answering one question. Each host's module overrides only what differs from the
defaults here.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from satchel.agents.hosts import flags
from satchel.agents.hosts.headless import Call, Question, Reply
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, Route
from satchel.records.calls import Event, GuardAnswer, Moment
from satchel.records.delivery import Limit
from satchel.records.errors import Failed

Json = dict[str, Any]  # A host's payload is loose by contract: unknown fields come and go.
SHELL_TOOLS = ("Bash", "Monitor", "PowerShell", "run_shell_command")
WRITE_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "replace", "write_file")
READ_TOOLS = ("Read", "Grep", "read_file", "read_many_files", "grep_search", "search_file_content")
PATH_KEYS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path", "paths", "include")
PATCH_START = "*** Begin Patch"
TRANSCRIPT_TAIL = 65_536  # Bytes at a transcript's end in which its token count is looked for.


class Host:
    """One coding agent or editor. An attribute left empty means that it lacks that feature."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = "Your host"
    login: ClassVar[str] = ""  # The command that logs in. An editor, which has no CLI, has none.

    # Setting up.
    hooks_file: ClassVar[str] = ""
    server_file: ClassVar[str]
    servers_key: ClassVar[str] = "mcpServers"
    skills_folder: ClassVar[str]
    after_setup: ClassVar[str] = ""  # What the user has yet to do.

    # Hooks.
    events: ClassVar[Mapping[str, Moment]] = {
        "SessionStart": "start",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PreCompact": "compact",
    }
    switch_files: ClassVar[tuple[str, ...]] = ()  # May set `disableAllHooks`, here or at home.
    timeout: ClassVar[int] = 20  # Of a hook, in the host's own unit: seconds for most.
    compacts: ClassVar[bool] = True  # Whether a compaction that it announces really happens.
    usage_mark: ClassVar[bytes] = b""  # Marks the lines of a transcript that report tokens.

    # Launching.
    routes: ClassVar[Mapping[Route, Limit]]  # A packet takes the first that carries it whole.
    moving_flags: ClassVar[tuple[str, ...]] = ()  # Make it work in another folder.
    hookless_flags: ClassVar[tuple[str, ...]] = ()  # Turn every hook off.
    ruleless_flags: ClassVar[tuple[str, ...]] = ()  # May keep it from loading its rule files.

    # MCP.
    client: ClassVar[str]  # How the name that it gives a server begins.
    result_limit: ClassVar[Limit] = Limit(characters=45_000)

    def sender(self, payload: Json) -> "Host":
        """Return the host that really sent a payload. Some hosts also run another's hooks."""
        return self

    def event(self, payload: Json, checksum: int = 0) -> Event | None:
        """Turn a hook's payload into an Event, or None if satchel has no use for it.

        Raises ValueError for a tool call that says too little for the guard to judge it.
        """
        moment = self.events.get(text_field(payload, "hook_event_name"))
        if not moment:
            return None
        tool = text_field(payload, "tool_name")
        tool_input = payload.get("tool_input")
        patch = _patch(tool, tool_input)
        if not isinstance(tool_input, dict):
            tool_input = {}
        paths = _paths_in(tool_input)
        is_shell = tool in SHELL_TOOLS

        tokens = None
        if moment == "before":
            _check_call(tool, tool_input.get("command"), names_files=bool(paths or patch))
        else:
            tokens = self._context_size(text_field(payload, "transcript_path"))
        result, output = self._outcome(payload, has_run_a_command=moment == "after" and is_shell)

        return Event(
            moment=moment,
            host=self.name,
            session=text_field(payload, "session_id"),
            cwd=text_field(payload, "cwd") or os.getcwd(),
            checksum=checksum,
            tool=tool,
            call=text_field(payload, "tool_use_id"),
            command=text_field(tool_input, "command") if is_shell else "",
            folder=text_field(tool_input, "dir_path") if is_shell else "",
            patch=patch,
            reads=paths if tool in READ_TOOLS else (),
            writes=paths if tool in WRITE_TOOLS else (),
            phase=text_field(tool_input, "phase") if "satchel" in tool else "",
            result=result,
            output=output,
            tokens=tokens,
            compacts=self.compacts,
        )

    def result(self, payload: Json) -> tuple[str, str]:
        """Return how a shell command ended, and its output.

        The first is "ok", "failed", "unknown" or an exit status such as "exit 3".
        """
        return "unknown", ""

    def failed(self, payload: Json) -> bool:
        """Tell whether the host says that a tool failed."""
        return text_field(payload, "hook_event_name") == "PostToolUseFailure"

    def tokens(self, record: Json) -> int:
        """Return the size of the context that one line of the transcript reports."""
        raise NotImplementedError

    def refusal(self, answer: GuardAnswer) -> Json:
        """Return the reply that blocks a tool call.

        A host that cannot ask the user would simply run the call, so by default "ask" becomes
        "deny".
        """
        return permission("deny", answer)

    def context(self, event: str, text: str) -> Json:
        """Return the reply to an event that adds `text` to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def server(self, program: str) -> Json:
        """Return the entry that registers the MCP server."""
        return {"command": program, "args": ["mcp"]}

    def limit_for(self, meta: Mapping[str, Any]) -> Limit:
        """Return how much of an MCP result it passes on, given the `_meta` of the call."""
        return self.result_limit

    def mention(self, file: Path) -> str:
        """Spell a path so that the host attaches the file to the prompt that holds it."""
        return f"@{file}" if re.fullmatch(r"[\w/.-]+", str(file), re.ASCII) else f'@"{file}"'

    def may_skip_rules(self, words: Sequence[str]) -> bool:
        """Tell whether the person's arguments may keep it from loading its rule files."""
        return bool(flags.given(words, self.ruleless_flags))

    def command(self, request: LaunchRequest) -> HostCommand:
        """Work out how to start the host. This changes nothing."""
        raise NotImplementedError

    def call(self, question: Question) -> Call:
        """Work out how to run the host, without tools, so that its model answers a question."""
        raise NotImplementedError

    def reply(self, output: str) -> Reply:
        """Read the answer, or the error, from the output of a `call`."""
        return Reply(output)

    def unknown_version(self) -> Failed:
        """Return the error for a version of the host whose settings satchel cannot read."""
        return Failed(
            f"Cannot take the tools away from this version of {self.title}, so nothing was sent.",
            remedy="Update it and satchel, or name another --agent.",
        )

    def _outcome(self, payload: Json, *, has_run_a_command: bool) -> tuple[str, str]:
        """Return how a tool call ended, and its output. Only a shell command has any."""
        if has_run_a_command:
            return self.result(payload)
        if self.failed(payload):
            return "failed", ""
        return "unknown", ""

    def _context_size(self, transcript: str) -> int | None:
        """Return the latest count of context tokens in a transcript file, if it has one."""
        for line in _lines_from_end(transcript):
            if self.usage_mark and self.usage_mark in line:
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    return int(self.tokens(msgspec.json.decode(line))) or None
        return None


def text_field(payload: Json, key: str) -> str:
    """Return a field of a payload if it is a string, and otherwise the empty string."""
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def permission(decision: str, answer: GuardAnswer) -> Json:
    """Return a decision on a tool call in Claude Code's format, which other hosts share."""
    fields = {"permissionDecision": decision, "permissionDecisionReason": str(answer)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _check_call(tool: str, command: object, *, names_files: bool) -> None:
    """Raise ValueError for a tool call that says too little for the guard to judge it."""
    if tool in ("Bash", "run_shell_command") and not isinstance(command, str):
        raise ValueError("the command is not text")
    if not tool or (tool in WRITE_TOOLS and not names_files):
        raise ValueError("the call does not say what it would change")


def _patch(tool: str, tool_input: object) -> str:
    """Return the patch that an edit consists of, be it the whole input or its `command`."""
    text = tool_input.get("command") if isinstance(tool_input, dict) else tool_input
    if tool in WRITE_TOOLS and isinstance(text, str) and PATCH_START in text:
        return text
    return ""


def _paths_in(tool_input: Json) -> tuple[str, ...]:
    """Collect the paths that a tool's input names. A field holds one path or a list of them."""
    paths = []
    for key in PATH_KEYS:
        value = tool_input.get(key)
        values = value if isinstance(value, list) else [value]
        paths += [path for path in values if path and isinstance(path, str)]
    return tuple(paths)


def _lines_from_end(path: str) -> Iterator[bytes]:
    """Yield the last lines of a file, last first. An unreadable file has none."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                file.seek(max(os.path.getsize(path) - TRANSCRIPT_TAIL, 0))
                yield from reversed(file.read().splitlines())
