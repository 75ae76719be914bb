"""The fleet, review and launch screens. After a change: `pytest --snapshot-update`, and look."""

import os
import re
from importlib import import_module
from pathlib import Path

import pytest
from msgspec.structs import replace

from agent_support import Agent
from satchel.actions.checkpoint import checkpoint
from satchel.actions.fleet import fleet
from satchel.actions.handout import record_handout
from satchel.actions.pack import save_request
from satchel.actions.start import Terms, start
from satchel.agents.launch import plan_launch
from satchel.graph.project import Project
from satchel.records.packet import Request
from support import SATCHEL, Repo
from workbench.driving import NARROW, WIDE, workbench
from workbench.test_screens import pressing

NOON = 1_750_075_200.0
SCREENS = {"fleet": "f", "review": "v", "launch": "L enter"}


@pytest.fixture
def busy(repo):
    """Two agents at work, one of them astray."""
    repo.sample("checkout").commit()
    claims = [("ENG-3", "codex", "src/export.py"), ("ENG-2", "claude", "src")]
    for later, (name, owner, scope) in enumerate(claims):
        project = Project(repo.root, now=NOON + later)
        task = project.board.get(name)
        save_request(project, task, Request(declared_only=True, agent="codex"))
        start(project, task, Terms(owner, [scope]))
    record_handout(project, repo.pack("ENG-2"), "claude")
    checkpoint(project, "ENG-2", next_step="Cover negative amounts")
    agent = Agent(repo)
    agent.before(agent.write("tests/test_export.py"))
    agent.after(agent.read("tests/test_export.py"))
    agent.after(agent.write("src/export.py"))
    agent.after(agent.shell("pytest -q"), "PostToolUseFailure", error="Exit code 1")
    return repo


@pytest.fixture
def anywhere(repo, own_home, tmp_path, monkeypatch):
    """Take this machine's paths out of what the screens are given."""
    programs = Repo(tmp_path / "bin").write({"codex": ""}).root
    (programs / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")
    monkeypatch.chdir(repo.root.parent)

    def flights(project):
        return [replace(each, worktree="project") for each in fleet(project)]

    def plan(draft):
        launch = plan_launch(draft)
        argv = [re.sub(r"\S*/packets/\S*", "PACKET", word) for word in launch.argv]
        argv = [word.replace(SATCHEL, "SATCHEL") for word in argv]
        return replace(launch, argv=tuple(argv), root=Path("project"))

    monkeypatch.setattr("satchel.tui.dialogs.fleet.fleet", flights)
    # Imported under the patch, the dialog would keep `plan` for all later tests.
    import_module("satchel.tui.dialogs.launch")
    monkeypatch.setattr("satchel.agents.launch.plan_launch", plan)


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["120x36", "80x24"])
@pytest.mark.parametrize("screen", SCREENS)
def test_screen(busy, anywhere, snap_compare, screen, size):
    app = workbench(busy.project(), "ENG-2")
    assert snap_compare(app, terminal_size=size, run_before=pressing(SCREENS[screen]))
