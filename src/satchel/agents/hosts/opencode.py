"""OpenCode: it has no hooks, so nothing guards it."""

import json

from satchel.agents.hosts import flags
from satchel.agents.hosts.common import Host, Json, text_field
from satchel.agents.hosts.headless import ROLE, Call, Question, Reply, json_lines
from satchel.agents.hosts.launching import HostCommand, LaunchRequest, inline_route
from satchel.records.delivery import Limit


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    login = "opencode auth login"
    server_file = "opencode.json"
    servers_key = "mcp"
    skills_folder = ".opencode/skills"
    after_setup = "OpenCode has no hooks, so it gets no guard, and its bearing only on request."
    moving_flags = ("--dir", "--attach")
    routes = inline_route(Limit(bytes=50_000, lines=2000, line_length=2000))
    client = "opencode"
    result_limit = Limit(bytes=50_000, lines=2000)

    def server(self, program: str) -> Json:
        return {"type": "local", "command": [program, "mcp"]}

    def command(self, request: LaunchRequest) -> HostCommand:
        if "run" not in request.user_args:
            return HostCommand([*request.user_args, f"--prompt={request.prompt}"])
        # As an argument, `run` would put the prompt in quotes and escape those inside it.
        file = request.file_for("opencode.md", request.prompt)
        return HostCommand(request.user_args, files={file: request.prompt}, stdin=file)

    def call(self, question: Question) -> Call:
        try:
            servers = json.loads(question.query("debug", "config", "--pure")).get("mcp", {})
        except (ValueError, AttributeError) as error:
            raise self.unknown_version() from error
        # An agent's own permissions outrank the person's general ones.
        scout_agent = {"mode": "primary", "prompt": ROLE, "permission": {"*": "deny"}}
        settings = {
            "agent": {"satchel-scout": scout_agent},
            "mcp": {name: {"enabled": False} for name in servers},
            "share": "disabled",
            "snapshot": False,
        }
        arguments = [
            *("run", "--pure", "--format=json", "--agent=satchel-scout", "--title=satchel scout"),
            *("--print-logs", "--log-level=ERROR"),
            *flags.optional("--model", question.model),
        ]
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        }
        return Call(arguments, question.prompt, env, failure_mark='message="stream error"')

    def reply(self, output: str) -> Reply:
        reply = Reply()
        for event in json_lines(output):
            if event.get("type") == "text":
                reply = Reply(text_field(event.get("part") or {}, "text"))
            elif event.get("type") == "error":
                data = (event.get("error") or {}).get("data") or {}
                status = data.get("statusCode", "")
                reply = Reply(error=f"{status} {text_field(data, 'message')}".strip())
        return reply


HOST = OpenCode()
