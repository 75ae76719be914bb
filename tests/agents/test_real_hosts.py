"""The real agent CLIs, against a scripted model on loopback. Opt in with an npm folder:

npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli
AGENT_CLIS=DIR pytest tests/agents/test_real_hosts.py

Each run gets an empty environment, a fresh home and a dummy key. They need Node 22 on PATH.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support import SATCHEL

CLIS = os.environ.get("AGENT_CLIS")
pytestmark = pytest.mark.skipif(not CLIS, reason="set AGENT_CLIS to run the real agent CLIs")
PACKET = "<the file that the prompt names>"


def events(*items):
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


class Claude:
    name = "claude"
    headless = ("-p", "--permission-mode", "default", "--allowedTools=Bash,Write,mcp__satchel")
    failure = "exit 1"

    def configure(self, home, url, root):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            **dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1"),
        }

    def reply(self, step, number, root, tokens):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
        if step:
            name, given = {
                "read": ("Read", {"file_path": step[1]}),
                "write": ("Write", {"file_path": str(root / step[1]), "content": "x = 1\n"}),
                "shell": ("Bash", {"command": step[1]}),
                "mcp": (f"mcp__satchel__{step[1]}", {}),
            }[step[0]]
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        usage = {"input_tokens": tokens, "output_tokens": 1}
        message = {"id": f"msg_{number}", "role": "assistant", "content": [], "usage": usage}
        stop = {"stop_reason": "tool_use" if step else "end_turn"}
        return events(
            {"type": "message_start", "message": {**message, "type": "message", "model": "mock"}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        )


class Codex:
    name = "codex"
    # The last flag stands in for the review in which a person trusts these hooks.
    headless = ("exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust")
    failure = "unknown"

    def configure(self, home, url, root):
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(f"""
model = "gpt-5.5"
model_provider = "mock"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false
analytics.enabled = false
features = {{plugins = false, apps = false}}
sandbox_workspace_write = {{exclude_slash_tmp = true, exclude_tmpdir_env_var = true}}
projects."{root}".trust_level = "trusted"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
""")
        return {"MOCK_KEY": "dummy"}

    def reply(self, step, number, root, tokens):
        said = [{"type": "output_text", "text": "Finished."}]
        item = {"type": "message", "role": "assistant", "content": said}
        if step:
            call = {"type": "function_call", "name": "exec_command"}
            patch = f"*** Begin Patch\n*** Add File: {step[1]}\n+x = 1\n*** End Patch\n"
            server = {"name": step[1], "namespace": "mcp__satchel", "arguments": "{}"}
            item = {
                "read": {**call, "arguments": json.dumps({"cmd": f"cat {step[1]}"})},
                "write": {"type": "custom_tool_call", "name": "apply_patch", "input": patch},
                "shell": {**call, "arguments": json.dumps({"cmd": step[1]})},
                "mcp": {**call, **server},
            }[step[0]] | {"call_id": f"call_{number}"}
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        return events(
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
        )


class Gemini:
    name = "gemini"
    headless = ("-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p")
    failure = "exit 1"

    def configure(self, home, url, root):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def reply(self, step, number, root, tokens):
        part = {"text": "Finished."}
        if step:
            name, given = {
                "read": ("read_file", {"file_path": step[1]}),
                "write": ("write_file", {"file_path": step[1], "content": "x = 1\n"}),
                "shell": ("run_shell_command", {"command": step[1]}),
                "mcp": (f"mcp_satchel_{step[1]}", {}),
            }[step[0]]
            part = {"functionCall": {"name": name, "args": given}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": tokens, "totalTokenCount": tokens + 1}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


class Model(BaseHTTPRequestHandler):
    """Answers each request that offers tools with the next scripted call, and then with text."""

    def do_POST(self):
        stage = self.server.stage
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        stage.requests.append(body)
        step = stage.script.pop(0) if stage.script and json.loads(body).get("tools") else None
        if step and step[1] == PACKET:
            step = ("read", re.search(r"Read (\S+) first", body)[1])
        stage.served += 1
        tokens = stage.tokens.pop(0) if stage.tokens else 1234
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(stage.host.reply(step, stage.served, stage.root, tokens).encode())

    def log_message(self, *_):
        pass


class Stage:
    def __init__(self, host, repo, scratch, port):
        self.host, self.repo, self.root, self.served = host, repo, repo.root, 0
        for name in ("home", "tmp"):
            (scratch / name).mkdir()
        folders = [Path(SATCHEL).parent, Path(shutil.which("node")).parent]
        self.env = {
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "PATH": os.pathsep.join(map(str, [f"{CLIS}/node_modules/.bin", *folders, os.defpath])),
            **host.configure(scratch / "home", f"http://127.0.0.1:{port}", repo.root),
        }

    def play(self, argv, *script, cwd=None, tokens=()):
        """Run a command to its end, and return all that the model was sent."""
        self.script, self.requests, self.tokens = list(script), [], list(tokens)
        options = {"env": self.env, "stdin": subprocess.DEVNULL, "timeout": 300}
        done = subprocess.run(argv, cwd=cwd or self.root, capture_output=True, **options)
        assert (done.returncode, self.script) == (0, []), done.stderr.decode()[-3000:]
        return "\n".join(self.requests)

    def launch(self, *flags):
        agent = ("--agent", self.host.name)
        return [SATCHEL, "launch", "ENG-1", *agent, *flags, "--", *self.host.headless]


@pytest.fixture
def stage(request, repo, tmp_path):
    check = "import unittest, src.money\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    repo.write({"src/money.py": "CENTS = 100\n", "test_money.py": check})
    repo.write({".gitignore": "__pycache__\n"})
    repo.card("ENG-1", "Round halves up, as the ledger does.", files=["src/money.py"]).commit()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.stage = Stage(request.param(), repo, tmp_path, server.server_port)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server.stage
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("stage", [Claude, Codex, Gemini], indirect=True)
def test_an_agent_is_launched_guarded_and_recovered(stage):
    repo, host = stage.repo, stage.host
    repo.run("setup", host.name, "--yes", env=stage.env)
    previewed = repo.run("pack", "ENG-1", "--agent", host.name).stdout
    stage.root = repo.root.with_name("project-ENG-1")
    satchel = SATCHEL if host.name == "codex" else "satchel"  # Its login shell resets PATH.
    sent = stage.play(
        stage.launch("--scope", "src", "--worktree"),
        ("read", PACKET),
        ("write", "docs/outside.py"),
        ("shell", f"{satchel} run -- {sys.executable} -m unittest test_money"),
        ("write", "src/inside.py"),
        ("shell", "python3 -m unittest no_such_test"),
        ("shell", f"{satchel} checkpoint --next 'Handle negative amounts'"),
        ("shell", "satchel authorize write docs"),
        ("mcp", "tasks"),
        ("mcp", "checkpoint"),
        cwd=repo.root,
    )
    assert "Round halves up, as the ledger does." in sent
    assert repo.run("review", "ENG-1", "--packet").stdout == previewed
    assert "boundary_verdict: safe" in stage.requests[0] + stage.requests[1]
    assert f"it is {SATCHEL}" in sent
    assert re.search("satchel/SKILL.md|when satchel refuses a tool call", sent), (
        "it lists the skill"
    )
    assert "docs/outside.py is outside the write scope of ENG-1" in sent
    assert not (stage.root / "docs/outside.py").exists()
    assert (stage.root / "src/inside.py").exists()
    assert "may not change its own limits" in sent
    assert "ENG-1 ready: " in sent
    assert "Checkpoint of ENG-1" in sent.rpartition("ENG-1 ready: ")[2]
    review = repo.json("review", "ENG-1")
    assert [gap["path"] for gap in review["gaps"]] == ["src/inside.py"]
    assert f"no_such_test`: {host.failure}" in review["checks"][0]
    assert "1,234 tokens" in repo.json("fleet")["tasks"][0]["pressure"]

    # A second run, with no launcher and no memory of the first.
    sent = stage.play([host.name, *host.headless, "go"])
    assert "next_safe_task: Handle negative amounts" in sent
    assert "dirty_status: owned (src/inside.py)" in sent
    assert "(evidence:1) passed" in sent


@pytest.mark.parametrize("stage", [Claude], indirect=True)
def test_claude_code_is_guarded_with_no_setup(stage):
    sent = stage.play(stage.launch("--scope", "src"), ("write", "outside.py"))
    assert "outside.py is outside the write scope" in sent
    assert stage.repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("stage", [Claude, Codex], indirect=True)
def test_a_compaction_is_counted_and_followed_by_a_bearing(stage):
    stage.repo.run("setup", stage.host.name, "--yes", env=stage.env)
    sent = stage.play(stage.launch(), ("write", "src/new.py"), tokens=[60_000])
    if stage.host.name == "claude":
        stage.play(["claude", "-c", "-p", "/compact"])
        sent = stage.play(["claude", "-c", "-p", "go"])
    assert "pressure: 1 compaction" in sent
    assert "last checkpoint: 2" in sent
