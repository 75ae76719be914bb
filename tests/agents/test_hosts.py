"""What is particular to Copilot CLI, OpenCode and Cursor."""

import json

import pytest

from agent_support import Agent, begin
from satchel.agents.hosts import HOSTS, host_named


@pytest.mark.parametrize("name", HOSTS)
def test_setup_is_repeatable_and_leaves_nothing_behind(shop, name):
    host = host_named(name)
    shop.run("setup", name, "--yes")
    assert "satchel" in (shop.root / host.server_file).read_text()
    assert (shop.root / host.skills_folder / "satchel/SKILL.md").exists()
    assert "already set up" in shop.run("setup", name).stderr
    assert shop.git("status", "--porcelain") == ""
    shop.run("setup", name, "--remove", "--yes")
    assert shop.git("status", "--porcelain", "--ignored", "--", ":!.satchel") == ""


def test_cursor_is_told_the_project_and_cannot_be_launched(shop):
    shop.write({".cursor/mcp.json": '{"mcpServers": {"mine": {"command": "x"}}}'})
    shop.run("setup", "cursor", "--yes")
    servers = json.loads((shop.root / ".cursor/mcp.json").read_text())["mcpServers"]
    assert servers["satchel"]["args"] == ["-C", "${workspaceFolder}", "mcp"] and "mine" in servers
    assert "No agent is named" in shop.run("launch", "ENG-1", "--agent", "cursor", code=2).stderr


@pytest.mark.parametrize("registered_as", ["copilot", "claude"])
def test_copilot_is_answered_in_its_own_form(shop, monkeypatch, registered_as):
    monkeypatch.setenv("COPILOT_CLI", "1")
    begin(shop, scope=["src"])
    agent, now = Agent(shop, registered_as), {"timestamp": "2027-01-01T00:00:00Z"}
    assert "bearing: ENG-1" in agent.send(agent.payload("SessionStart", **now))["additionalContext"]
    create = {"tool_name": "Write", "tool_input": {"path": str(shop.root / "other.py")}}
    assert agent.before(create, **now).startswith("ask: satchel: other.py is outside")
    result = {"text_result_for_llm": "1 failed\n<shellId: 0 completed with exit code 3>"}
    agent.send(agent.payload("PostToolUse", **agent.shell("pytest"), tool_result=result, **now))
    assert "`pytest`: exit 3" in shop.json("review", "ENG-1")["checks"][0]
