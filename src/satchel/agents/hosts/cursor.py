"""Cursor: an editor, which gets the MCP server and the skill. Written from its manual."""

from satchel.agents.hosts.common import Host, Json


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    server_file = ".cursor/mcp.json"
    skills_folder = ".cursor/skills"
    after_setup = "Turn the satchel server on in Cursor's MCP settings. Cursor gets no guard."
    client = "cursor"

    def server(self, program: str) -> Json:
        # It does not promise to start a server in the project.
        return {"type": "stdio", "command": program, "args": ["-C", "${workspaceFolder}", "mcp"]}


HOST = Cursor()
