import json
import os
import subprocess
import tomllib

import pytest

from satchel.actions.setup import apply_changes
from satchel.agents.hosts import host_named
from satchel.agents.setup import plan_setup
from satchel.records.errors import SatchelError
from support import SATCHEL

THEIRS = {"hooks": [{"type": "command", "command": "./lint.sh é"}], "matcher": "Edit"}


def set_up(repo, host, remove=False):
    changes = plan_setup(repo.project(), host_named(host), remove=remove)
    apply_changes(repo.project(), changes, remove=remove)
    return changes


def files(repo):
    found = {path.relative_to(repo.root).as_posix(): path for path in repo.root.rglob("*")}
    return {
        name: path.is_file() and path.read_bytes()
        for name, path in found.items()
        if name == ".git/info/exclude" or not name.startswith((".git/", ".satchel"))
    }


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_setup_stays_out_of_git_runs_twice_and_is_undone(shop, host):
    before = files(shop)
    assert len(set_up(shop, host)) >= 3
    assert (shop.root / f".{host}/skills/satchel/SKILL.md").read_text().startswith("---\nname:")
    assert shop.git("status", "--porcelain") == ""
    assert set_up(shop, host) == []
    set_up(shop, host, remove=True)
    assert files(shop) == before
    assert set_up(shop, host, remove=True) == []


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"model": "x", "hooks": {"BeforeTool": [THEIRS], "enabled": True}}),
        "\ufeff" + json.dumps({"mcpServers": {"db": {}}}, indent="\t").replace("\n", "\r\n"),
        '{"hooks": {}}',
        "{}\n",
    ],
)
def test_other_settings_are_kept_and_removal_restores_every_byte(shop, text):
    file = shop.write({".gemini/settings.json": text}).root / ".gemini/settings.json"
    set_up(shop, "gemini")
    old, new = (json.loads(each) for each in (text.encode(), file.read_bytes()))
    assert new["hooks"]["BeforeTool"][:-1] == old.get("hooks", {}).get("BeforeTool", [])
    assert new["mcpServers"].keys() == {"satchel", *old.get("mcpServers", ())}
    assert (b"\r\n\t" in file.read_bytes()) == ("\r\n" in text)
    set_up(shop, "gemini", remove=True)
    assert file.read_bytes() == text.encode()


def test_what_the_user_added_after_setup_survives_removal(shop):
    set_up(shop, "claude")
    file = shop.root / ".claude/settings.local.json"
    data = json.loads(file.read_text())
    data["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps(data))
    set_up(shop, "claude", remove=True)
    assert json.loads(file.read_text()) == {"hooks": {"PreToolUse": [{"hooks": THEIRS["hooks"]}]}}


@pytest.mark.parametrize(
    "text",
    [
        '# Mine\nmodel = "x"\n',
        '[mcp_servers.db]\r\ncommand = "db" # Ours\r\n\r\n[tui]\r\na = 1',
        'mcp_servers = {db = {command = "db"}}\n',
    ],
)
def test_codex_settings_keep_their_comments(shop, text):
    file = shop.write({".codex/config.toml": text}).root / ".codex/config.toml"
    set_up(shop, "codex")
    assert "SATCHEL_TASK" in tomllib.loads(file.read_text())["mcp_servers"]["satchel"]["env_vars"]
    assert file.read_text().count("#") == text.count("#")
    assert set_up(shop, "codex") == []
    set_up(shop, "codex", remove=True)
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": []}', "// mine\n{}", b"\xff\xfe{\0"])
def test_a_file_that_cannot_be_understood_leaves_everything_alone(shop, text):
    before = files(shop.write({".claude/settings.local.json": text}))
    with pytest.raises(SatchelError, match=r"settings\.local\.json"):
        set_up(shop, "claude")
    assert files(shop) == before


def test_a_linked_skills_folder_stays_out_of_git_too(shop):
    shop.write({".claude/README.md": "", "skills/other/SKILL.md": ""})
    (shop.root / ".claude/skills").symlink_to("../skills")
    shop.commit()
    set_up(shop, "claude")
    assert (shop.root / "skills/satchel/SKILL.md").exists()
    assert shop.git("status", "--porcelain") == ""


def test_a_repository_cannot_steer_setup_through_a_link(shop, own_home):
    (shop.root / ".gemini").symlink_to(own_home)
    with pytest.raises(SatchelError, match="leads out of the project"):
        set_up(shop, "gemini")


def test_the_hook_works_here_and_does_nothing_for_a_teammate_without_satchel(
    shop, agent, monkeypatch
):
    monkeypatch.setenv("PATH", f"{os.path.dirname(SATCHEL)}{os.pathsep}{os.defpath}")
    shop.write({".gemini/settings.json": "{}"}).commit()
    set_up(shop, "gemini")
    text = (shop.root / ".gemini/settings.json").read_text()
    assert SATCHEL not in text
    hook = json.loads(text)["hooks"]["BeforeTool"][0]["hooks"][0]
    payload = json.dumps(agent.payload("BeforeTool", **agent.shell("git push")))
    options = {"shell": True, "input": payload, "capture_output": True, "text": True}
    assert json.loads(subprocess.run(hook["command"], **options).stdout)["decision"] == "deny"
    bare = subprocess.run(hook["command"], env={"PATH": os.defpath}, **options)
    assert (bare.returncode, bare.stdout, bare.stderr) == (0, "", "")


def test_the_change_is_shown_and_not_made_without_a_yes(shop):
    before = files(shop)
    assert "+++ .codex/hooks.json" in shop.run("setup", "codex", code=1).stdout
    assert files(shop) == before
    assert "until you trust it" in shop.run("setup", "codex", "--yes").stderr


def test_a_hook_that_a_user_built_around_satchel_is_theirs(shop):
    theirs = {"type": "command", "command": "tee -a audit.log | satchel hook claude"}
    text = json.dumps({"hooks": {"Stop": [{"hooks": [theirs]}]}, "half": "\ud83d"})
    file = shop.write({".claude/settings.local.json": text}).root / ".claude/settings.local.json"
    shop.run("setup", "claude", "--yes")
    assert json.loads(file.read_text())["hooks"]["Stop"] == [{"hooks": [theirs]}]
    shop.run("setup", "claude", "--remove", "--yes")
    assert file.read_text() == text
