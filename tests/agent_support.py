"""A project with tasks, and the payloads that each host sends to its hooks."""

import json
import sys
from itertools import count

from satchel.actions.bearing import bearing
from satchel.actions.run import run
from satchel.actions.start import Terms, start
from satchel.agents.hook import respond
from satchel.agents.hosts import host_named

FILES = {
    "src/money.py": "def cents(value):\n    return round(value * 100)\n",
    "src/export.py": "from src.money import cents\n\nROW = cents(1)\n",
    "tests/test_export.py": "from src.export import ROW\n\nassert ROW == 100\n",
    "docs/guide.md": "# Guide\n",
    ".gitignore": ".env\n__pycache__\n",
}
CHECK = [sys.executable, "-m", "tests.test_export"]
NUMBERS = count()


def shop(repo):
    repo.write(FILES).card("ENG-1", "Round.", files=["src/money.py"]).card("ENG-2", "Export.")
    repo.commit()
    return repo


def begin(repo, name="ENG-1", **terms):
    project = repo.project()
    return start(project, project.board.find(name), Terms(**terms))


def check(repo, argv=CHECK):
    return run(repo.project(), [*argv, "src/money.py"])


def stand(repo):
    return bearing(repo.project())


class Agent:
    """Sends a host's payloads, and reads the replies as that host does."""

    def __init__(self, repo, host="claude"):
        self.root, self.host, self.gemini = repo.root, host, host == "gemini"

    def payload(self, event, **fields):
        common = {"session_id": "s1", "transcript_path": None, "cwd": str(self.root)}
        return {**common, "hook_event_name": event, "tool_use_id": f"t{next(NUMBERS)}", **fields}

    def send(self, payload):
        return respond(host_named(self.host), json.dumps(payload).encode())

    def shell(self, command):
        tool = "run_shell_command" if self.gemini else "Bash"
        return {"tool_name": tool, "tool_input": {"command": command}}

    def write(self, path):
        if self.host == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
            return {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        tool, path = ("replace", path) if self.gemini else ("Edit", str(self.root / path))
        return {"tool_name": tool, "tool_input": {"file_path": path}}

    def read(self, path):
        if self.host == "codex":
            return self.shell(f"sed -n 1,200p {path}")
        return {
            "tool_name": "read_file" if self.gemini else "Read",
            "tool_input": {"file_path": path},
        }

    def before(self, call, **fields):
        """Return "" for silence, else "ask: ..." or "deny: ..."."""
        event = "BeforeTool" if self.gemini else "PreToolUse"
        reply = self.send(self.payload(event, **call, **fields))
        if reply is None:
            return ""
        if self.gemini:
            assert reply.keys() == {"decision", "reason"}
            return f"{reply['decision']}: {reply['reason']}"
        assert reply.keys() == {"hookSpecificOutput"}
        inner = reply["hookSpecificOutput"]
        return f"{inner['permissionDecision']}: {inner['permissionDecisionReason']}"

    def after(self, call, event=None, **fields):
        event = event or ("AfterTool" if self.gemini else "PostToolUse")
        return self.context(self.payload(event, **call, **fields))

    def greet(self, **fields):
        return self.context(self.payload("SessionStart", source="startup", **fields))

    def compact(self):
        assert self.send(self.payload("PreCompress" if self.gemini else "PreCompact")) is None

    def context(self, payload):
        if (reply := self.send(payload)) is None:
            return ""
        assert reply["hookSpecificOutput"]["hookEventName"] == payload["hook_event_name"]
        return reply["hookSpecificOutput"]["additionalContext"]
