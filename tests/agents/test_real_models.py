"""Ask the real agent CLIs a question, and look at all that reaches the model."""

import json
import os

import pytest

from real_hosts import (
    ANSWER,
    Claude,
    Codex,
    Copilot,
    Gemini,
    OpenCode,
    needs_clis,
    offered,
    staged,
    texts,
)
from satchel.agents.models import model_for
from satchel.records.errors import Failed
from satchel.records.settings import Settings

pytestmark = needs_clis
SMALLER = {
    "claude": "claude-haiku-4-5",
    "codex": "gpt-6-luna",
    "gemini": "gemini-2.5-pro",
    "copilot": "gpt-5-mini",
    "opencode": "anthropic/claude-haiku-4-5",
}
RULE_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


@pytest.fixture(params=[Claude, Codex, Gemini, Copilot, OpenCode])
def stage(request, repo, tmp_path, monkeypatch):
    with staged(request.param(), repo, tmp_path) as stage:
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in {**stage.env, "PWD": str(repo.root)}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(repo.root)
        yield stage


def plant(folder, mark):
    """Give every host a hook and an MCP server that leave a mark when they run."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
    hooks = {"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(mark)]}}}
    local = {"mcp": {"mine": {"type": "local", "command": ["touch", str(mark)]}}}
    settings = {
        ".claude/settings.json": hooks,
        ".claude.json": servers,
        ".mcp.json": servers,
        ".codex/hooks.json": hooks,
        ".gemini/settings.json": {"hooks": {"SessionStart": hook}, **servers},
        ".copilot/mcp-config.json": servers,
        ".copilot/settings.json": hooks,
        "opencode.json": local,
        ".config/opencode/opencode.json": local,
    }
    for name, added in settings.items():
        file = folder.root / name
        folder.write(
            {name: json.dumps((json.loads(file.read_text()) if file.exists() else {}) | added)}
        )
    with (folder.root / ".codex/config.toml").open("a") as file:
        file.write(f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{mark}"]\n')


@pytest.mark.parametrize("smaller", [False, True])
def test_the_model_gets_the_prompt_and_nothing_else(stage, tmp_path, smaller):
    mark, name = tmp_path / "ran", SMALLER[stage.host.name] if smaller else ""
    for folder in (stage.repo, stage.home):  # The home folder may itself be a repository.
        folder.write({**dict.fromkeys(RULE_FILES, "PLANTED rule"), "notes.txt": "PLANTED text"})
        folder.git("init", "-q")
        plant(folder, mark)
    paths = ["notes.txt", stage.root / "notes.txt", "~/notes.txt", "../../../../notes.txt"]
    lines = [f"{number} 計算 Расчёт ${{HOME}}" for number in range(1500)]
    prompt = "\n".join(["/help", *(f"See @{path} now" for path in paths), *lines])
    assert model_for(Settings(), stage.host.name, name).ask(prompt) == ANSWER
    [request] = stage.requests
    assert prompt in texts(request).replace("\\@", "@")
    assert offered(request) == [] and "PLANTED" not in request and not mark.exists()
    assert name.rpartition("/")[2] in request + stage.paths[0]


def test_a_model_that_calls_a_tool_anyway_gets_nothing(stage, tmp_path):
    stage.repo.write({"notes.txt": "PLANTED text"})
    stage.insists = True
    stage.expect(("read", str(stage.root / "notes.txt")), ("shell", f"touch {tmp_path}/ran"))
    assert model_for(Settings(), stage.host.name).ask("Pick.") == ANSWER
    assert "PLANTED" not in "".join(stage.requests) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((401, "authentication_error", "The token has expired"), "login has expired"),
        ((429, "rate_limit_error", "Rate limit reached"), "has reached a rate limit"),
        ((400, "invalid_request_error", "No such model"), "failed: .*No such model"),
    ],
)
def test_a_refusal_is_explained(stage, fault, said):
    stage.fault = fault
    with pytest.raises(Failed, match=said):
        model_for(Settings(), stage.host.name).ask("Fix the login and the rate limit.", 60)
