"""Launch, guard and recover the real agent CLIs."""

import re
import sys

import pytest

from real_hosts import PACKET, Claude, Codex, Gemini, needs_clis, staged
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
