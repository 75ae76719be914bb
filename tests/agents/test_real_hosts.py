"""Launch, guard and recover the real agent CLIs."""

import json
import re

import pytest

from real_hosts import PACKET, Claude, Codex, Copilot, Gemini, OpenCode, needs_clis, staged
from support import SATCHEL

pytestmark = needs_clis


@pytest.fixture
def stage(request, repo, tmp_path):
    check = "import unittest, src.money\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    repo.write({"src/money.py": "CENTS = 100\n", "test_money.py": check})
    repo.write({".gitignore": "__pycache__\n"})
    repo.card("ENG-1", "Round halves up, as the ledger does.", files=["src/money.py"]).commit()
    with staged(request.param(), repo, tmp_path) as stage:
        yield stage


@pytest.mark.parametrize("stage", [Claude, Codex, Gemini, Copilot], indirect=True)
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
        ("write", "src/inside.py"),
        ("shell", f"{satchel} run -- python3 -m unittest test_money"),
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
    assert ("1,234 tokens" in repo.json("fleet")["tasks"][0]["pressure"]) == (
        host.name != "copilot"
    )

    # A second run, with no launcher and no memory of the first.
    sent = stage.play([host.name, *host.headless, "go"])
    assert "next_safe_task: Handle negative amounts" in sent
    assert "dirty_status: owned (src/inside.py)" in sent
    assert "(evidence:1) passed" in sent


@pytest.mark.parametrize("stage", [Claude, Copilot], indirect=True)
def test_an_agent_is_guarded_with_no_setup(stage):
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


@pytest.mark.parametrize("stage", [Claude], indirect=True)
def test_claude_code_obeys_both_its_own_settings_and_the_guard(stage):
    own = {"env": {"MINE": "kept"}, "permissions": {"deny": ["Read(/test_money.py)"]}}
    stage.repo.write({"own.json": json.dumps(own)}).commit()
    sent = stage.play(
        [*stage.launch("--scope", "src"), "--settings", "own.json"],
        ("write", "outside.py"),
        ("shell", "echo was-$MINE"),
        ("read", str(stage.root / "test_money.py")),
    )
    assert "outside.py is outside the write scope" in sent and "was-kept" in sent
    assert "denied by your permission settings" in sent


@pytest.mark.parametrize("stage", [Copilot], indirect=True)
def test_copilot_works_under_the_hooks_of_claude_code(stage):
    stage.repo.run("setup", "claude", "--yes", env=stage.env)
    start = ["copilot", *stage.host.headless, "go"]
    stage.play(start, ("write", "free.py"))
    stage.repo.run("start", "ENG-1", "--scope", "src")
    sent = stage.play(start, ("write", "src/inside.py"), ("write", "outside.py"))
    assert "satchel bearing: ENG-1" in sent and not (stage.root / "outside.py").exists()
    assert (stage.root / "free.py").exists() and (stage.root / "src/inside.py").exists()

    stage.repo.run("setup", "copilot", "--yes", env=stage.env)
    stage.play(stage.launch(), ("shell", "python3 -m unittest no_such_test"))
    assert stage.turns[0].count("satchel bearing: ENG-1") == 1, "with three sets of hooks"
    assert len(stage.repo.json("review", "ENG-1")["checks"]) == 1


@pytest.mark.parametrize("stage", [OpenCode], indirect=True)
def test_opencode_is_launched_with_its_server_and_reviewed(stage):
    repo = stage.repo
    repo.run("setup", "opencode", "--yes", env=stage.env)
    stage.root = repo.root.with_name("project-ENG-1")
    script = (("write", "src/inside.py"), ("mcp", "bearing"))
    sent = stage.play(stage.launch("--worktree"), *script, cwd=repo.root)
    assert "dirty_status: owned (src/inside.py)" in sent and "satchel/SKILL.md" in sent
    assert [gap["path"] for gap in repo.json("review", "ENG-1")["gaps"]] == ["src/inside.py"]
    stage.play(["opencode", "run", "go"], cwd=repo.root)
    repo.run("setup", "opencode", "--remove", "--yes", env=stage.env)
    assert repo.git("status", "--porcelain") == ""
