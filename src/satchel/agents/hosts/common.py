"""What the hosts have in common. Each host's own file overrides where it differs."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from satchel.agents.hosts import flags
from satchel.agents.hosts.headless import Call, Question, Reply
from satchel.agents.hosts.launching import HostCommand, Order, Route
from satchel.records.calls import Event, GuardAnswer, Moment
from satchel.records.delivery import Limit
from satchel.records.errors import Failed

Json = dict[str, Any]  # A host's payload is loose by contract: unknown fields come and go.
SHELLS = ("Bash", "Monitor", "PowerShell", "run_shell_command")
WRITERS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "replace", "write_file")
READERS = ("Read", "Grep", "read_file", "read_many_files", "grep_search", "search_file_content")
PATH_KEYS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path", "paths", "include")
PATCH_START = "*** Begin Patch"
TRANSCRIPT_TAIL = 65_536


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
    timeout: ClassVar[int] = 20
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
        """Return the host that really sent a payload: some run another's hooks."""
        return self

    def event(self, payload: Json, checksum: int = 0) -> Event | None:
        """Read a payload; None for an event that satchel has no use for."""
        if not (moment := self.events.get(text(payload, "hook_event_name"))):
            return None
        tool, given = text(payload, "tool_name"), payload.get("tool_input")
        patch = _patch(tool, given)
        given = given if isinstance(given, dict) else {}
        paths = tuple(path for key in PATH_KEYS for path in _texts(given.get(key)))
        shell = tool in SHELLS
        if moment == "before":
            _check_call(tool, given.get("command"), names_files=bool(paths or patch))
        result, output = "failed" if self.failed(payload) else "unknown", ""
        if moment == "after" and shell:
            result, output = self.result(payload)
        return Event(
            moment,
            self.name,
            text(payload, "session_id"),
            text(payload, "cwd") or os.getcwd(),
            checksum,
            tool,
            call=text(payload, "tool_use_id"),
            command=text(given, "command") if shell else "",
            folder=text(given, "dir_path") if shell else "",
            patch=patch,
            reads=paths if tool in READERS else (),
            writes=paths if tool in WRITERS else (),
            phase=text(given, "phase") if "satchel" in tool else "",
            result=result,
            output=output,
            tokens=None if moment == "before" else self._tokens(text(payload, "transcript_path")),
            compacts=self.compacts,
        )

    def result(self, payload: Json) -> tuple[str, str]:
        """Return a shell command's result, as `Activity.result` words it, and its output."""
        return "unknown", ""

    def failed(self, payload: Json) -> bool:
        """Tell whether the host says that a tool failed."""
        return text(payload, "hook_event_name") == "PostToolUseFailure"

    def tokens(self, record: Json) -> int:
        """Return the size of the context that one line of the transcript reports."""
        raise NotImplementedError

    def refusal(self, answer: GuardAnswer) -> Json:
        """Block a call. A host that cannot ask the user would run it, so "ask" becomes "deny"."""
        return permission("deny", answer)

    def context(self, event: str, told: str) -> Json:
        """Answer an event with words for the model."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": told}}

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

    def command(self, order: Order) -> HostCommand:
        """Work out how to start the host. This changes nothing."""
        raise NotImplementedError

    def call(self, question: Question) -> Call:
        """Work out the headless run that puts a question to the host's model."""
        raise NotImplementedError

    def reply(self, output: str) -> Reply:
        """Read what that run printed."""
        return Reply(output)

    def unknown_version(self) -> Failed:
        return Failed(
            f"Cannot take the tools away from this version of {self.title}, so nothing was sent.",
            remedy="Update it and satchel, or name another --agent.",
        )

    def _tokens(self, transcript: str) -> int | None:
        for line in _lines_from_end(transcript):
            if self.usage_mark and self.usage_mark in line:
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    return int(self.tokens(msgspec.json.decode(line))) or None
        return None


def text(payload: Json, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def permission(decision: str, answer: GuardAnswer) -> Json:
    fields = {"permissionDecision": decision, "permissionDecisionReason": str(answer)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _check_call(tool: str, command: object, *, names_files: bool) -> None:
    """Raise ValueError for a tool call that says too little for the guard to judge it."""
    if tool in ("Bash", "run_shell_command") and not isinstance(command, str):
        raise ValueError("the command is not text")
    if not tool or (tool in WRITERS and not names_files):
        raise ValueError("the call does not say what it would change")


def _patch(tool: str, given: object) -> str:
    """Return the patch that an edit consists of, be it the whole input or its `command`."""
    if isinstance(given, dict):
        given = given.get("command")
    return given if tool in WRITERS and isinstance(given, str) and PATCH_START in given else ""


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if each and isinstance(each, str)]


def _lines_from_end(path: str) -> Iterator[bytes]:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                file.seek(max(os.path.getsize(path) - TRANSCRIPT_TAIL, 0))
                yield from reversed(file.read().splitlines())
