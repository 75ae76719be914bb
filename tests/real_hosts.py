"""The real agent CLIs, against a scripted model on loopback. See docs/architecture.md to opt in.

Each run gets an empty environment, a fresh home and a dummy key. The mock is its proxy as well,
and refuses to reach anything else.
"""

import json
import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support import SATCHEL, Repo

CLIS = os.environ.get("AGENT_CLIS")
needs_clis = pytest.mark.skipif(not CLIS, reason="set AGENT_CLIS to run the real agent CLIs")
PACKET = "<the file that the prompt names>"
ANSWER = "Finished: 完了."


def events(*items):
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


def anthropic_reply(call, number, tokens):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "role": "assistant", "content": [], "usage": usage}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return events(
        {"type": "message_start", "message": {**message, "type": "message", "model": "mock"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    )


def openai_reply(call, number, tokens):
    said = [{"type": "output_text", "text": ANSWER, "annotations": []}]
    item = {"type": "message", "role": "assistant", "content": said}
    if call and isinstance(call[1], str):
        item = {"type": "custom_tool_call", "name": call[0], "input": call[1]}
    elif call:
        namespace, _, name = call[0].rpartition("/")
        item = {"type": "function_call", "name": name, "arguments": json.dumps(call[1])}
        item |= {"namespace": namespace} if namespace else {}
    item |= {"id": f"item_{number}", "call_id": f"call_{number}", "status": "completed"}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    response = {"id": f"r{number}", "object": "response", "model": "gpt-5.5", "output": []}
    done = {**response, "status": "completed", "output": [item], "usage": usage}
    return events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": done},
    )


def gemini_reply(call, number, tokens):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ANSWER}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "totalTokenCount": tokens + 1}
    return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


def patch(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch\n"


class Claude:
    name = "claude"
    headless = ("-p", "--permission-mode", "default", "--allowedTools=Bash,Write,mcp__satchel")
    failure = "exit 1"
    reply = staticmethod(anthropic_reply)

    def configure(self, home, url, root):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            **dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1"),
        }

    def calls(self, root, target, arguments):
        return {
            "read": ("Read", {"file_path": target}),
            "write": ("Write", {"file_path": str(root / target), "content": "x = 1\n"}),
            "shell": ("Bash", {"command": target}),
            "mcp": (f"mcp__satchel__{target}", arguments),
        }


class Codex:
    name = "codex"
    # The last flag stands in for the review in which a person trusts these hooks.
    headless = ("exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust")
    failure = "unknown"
    reply = staticmethod(openai_reply)

    def configure(self, home, url, root):
        settings = f"""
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
"""
        Repo(home).write({".codex/config.toml": settings})
        return {"MOCK_KEY": "dummy"}

    def calls(self, root, target, arguments):
        return {
            "read": ("exec_command", {"cmd": f"cat {target}"}),
            "write": ("apply_patch", patch(target)),
            "shell": ("exec_command", {"cmd": target}),
            "mcp": (f"mcp__satchel/{target}", arguments),
        }


class Gemini:
    name = "gemini"
    headless = ("--approval-mode", "yolo", "-p")
    failure = "exit 1"
    reply = staticmethod(gemini_reply)

    def configure(self, home, url, root):
        settings = {
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        trusted = {str(root.parent): "TRUST_FOLDER"}
        Repo(home).write({".gemini/settings.json": json.dumps(settings)})
        Repo(home).write({".gemini/trustedFolders.json": json.dumps(trusted)})
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}

    def calls(self, root, target, arguments):
        return {
            "read": ("read_file", {"file_path": target}),
            "write": ("write_file", {"file_path": target, "content": "x = 1\n"}),
            "shell": ("run_shell_command", {"command": target}),
            "mcp": (f"mcp_satchel_{target}", arguments),
        }


class Copilot:
    name = "copilot"
    headless = ("--allow-all-tools", "--trust-folder", "-p")
    failure = "exit 1"
    reply = staticmethod(openai_reply)

    def configure(self, home, url, root):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "gpt-5.5",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_WIRE_API": "responses",
        }

    def calls(self, root, target, arguments):
        return {
            "read": ("view", {"path": str(root / target)}),
            "write": ("apply_patch", patch(target)),
            "shell": ("bash", {"command": target, "description": "Run it"}),
            "mcp": (f"satchel-{target}", arguments),
        }


class OpenCode:
    name = "opencode"
    headless = ("run",)
    reply = staticmethod(anthropic_reply)

    def configure(self, home, url, root):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}}
        settings = {"model": "anthropic/claude-sonnet-4-5", "provider": provider}
        Repo(home).write({".config/opencode/opencode.json": json.dumps(settings)})
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in quiet}

    def calls(self, root, target, arguments):
        return {
            "read": ("read", {"filePath": str(root / target)}),
            "write": ("write", {"filePath": str(root / target), "content": "x = 1\n"}),
            "shell": ("bash", {"command": target, "description": "Run it"}),
            "mcp": (f"satchel_{target}", arguments),
        }


class Model(BaseHTTPRequestHandler):
    """Answers each request that offers tools with the next scripted call, and then with text."""

    def do_POST(self):
        stage = self.server.stage
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        stage.requests.append(body)
        stage.paths.append(self.path)
        if stage.fault:
            status, kind, message = stage.fault
            error = {"code": status, "type": kind, "message": message}
            self.answer(status, "application/json", json.dumps({"type": "error", "error": error}))
            return
        if "count_tokens" in self.path or "countTokens" in self.path:
            self.answer(200, "application/json", '{"input_tokens": 1, "totalTokens": 1}')
            return
        call = None
        if stage.script and (stage.insists or offered(body)):
            kind, target, *arguments = stage.script.pop(0)
            if target == PACKET:
                target = re.search(r"/[\w/.-]+/packets/\w+/[\w.-]+md", body)[0]
            call = stage.host.calls(stage.root, target, dict(*arguments))[kind]
        stage.served += 1
        tokens = stage.tokens.pop(0) if stage.tokens else 1234
        self.answer(200, "text/event-stream", stage.host.reply(call, stage.served, tokens))

    def answer(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Stage:
    """One host in one project. A step of a script is (read|write|shell|mcp, target, arguments)."""

    def __init__(self, host, repo, scratch, port):
        self.host, self.repo, self.root, self.served = host, repo, repo.root, 0
        self.home, url = Repo(scratch / "home"), f"http://127.0.0.1:{port}"
        self.fault = None  # The status, kind and message of an error that answers every request.
        self.insists = False  # Whether the model calls tools that it was not offered.
        self.expect()
        folders = [Path(SATCHEL).parent, Path(shutil.which("node")).parent]
        self.env = {
            "HOME": str(self.home.root),
            "TMPDIR": str(Repo(scratch / "tmp").root),
            "PATH": os.pathsep.join(map(str, [f"{CLIS}/node_modules/.bin", *folders, os.defpath])),
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1,localhost",
            **host.configure(self.home.root, url, repo.root),
        }

    def expect(self, *script, tokens=()):
        self.script, self.tokens, self.requests, self.paths = list(script), list(tokens), [], []

    def play(self, argv, *script, cwd=None, tokens=()):
        """Run a command to its end, and return all that the model was sent."""
        self.expect(*script, tokens=tokens)
        options = {"env": self.env, "stdin": subprocess.DEVNULL, "timeout": 300}
        done = subprocess.run(argv, cwd=cwd or self.root, capture_output=True, **options)
        assert (done.returncode, self.script) == (0, []), done.stderr.decode()[-3000:]
        return "\n".join(self.requests)

    @property
    def turns(self):
        """The requests of the conversation itself, and not those for a title or a count."""
        return [request for request in self.requests if offered(request)]

    def launch(self, *flags):
        agent = ("--agent", self.host.name)
        return [SATCHEL, "launch", "ENG-1", *agent, *flags, "--", *self.host.headless]


def offered(request):
    """Return the tools that a request offers. For newer models, Codex lists them in the input."""
    body = json.loads(request)
    holders = [body, *(each for each in body.get("input", ()) if isinstance(each, dict))]
    tools = [tool for each in holders for tool in each.get("tools") or ()]
    return [each for tool in tools for each in tool.get("functionDeclarations", [tool]) if each]


def texts(request):
    """Return every string in a request's body, as the model would read it."""
    found = []
    waiting = [json.loads(request)]
    for value in waiting:
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return "\n".join(found)


@contextmanager
def staged(host, repo, scratch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.stage = Stage(host, repo, scratch, server.server_port)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server.stage
    finally:
        server.shutdown()
        server.server_close()
