"""The fleet, review and launch screens, driven by keys."""

import os
from contextlib import nullcontext

import pytest

from agent_support import begin
from satchel.actions.fleet import fleet
from satchel.actions.review import handed_text
from support import Repo
from workbench.driving import NARROW, WIDE, using


@pytest.mark.parametrize("size", [WIDE, NARROW])
async def test_the_fleet_grants_opens_and_stops(shop, agent, size):
    begin(shop, "ENG-1", owner="[b]a", scope=["docs"])
    begin(shop, "ENG-2", owner="b", scope=["src"])
    agent.before(agent.write("tests/[/x].py"))
    async with using(shop, "ENG-1", size) as user:
        await user.press("f")
        assert user.find("▶ENG-2")[1] < user.find("ENG-1  [b]a")[1]
        assert "refused: tests/[/x].py is outside" in user.screen
        await user.press("a", "enter")
        assert "refused" not in user.screen and agent.before(agent.write("tests/[/x].py")) == ""
        await user.press("s", "escape", "enter")
        assert user.packet.task.id == "ENG-2"
        await user.press("f", "s", "enter")
        assert [each.task for each in fleet(shop.project())] == ["ENG-2"]


async def test_one_key_declares_the_link_that_a_review_found_missing(shop, agent):
    begin(shop)
    agent.after(agent.read(".gitignore"))
    async with using(shop, "ENG-1", NARROW) as user:
        await user.press("v")
        assert "Read; not in the packet" in user.screen
        await user.press("p")
        assert "Linked ENG-1 → .gitignore" in user.screen
        await user.press("escape")
        assert user.item(".gitignore").origin == "declared"


async def test_launch_sends_the_packet_that_it_showed(shop, tmp_path, monkeypatch):
    programs = Repo(tmp_path / "bin").write({"codex": "#!/bin/sh\npwd > ../ran\n"}).root
    (programs / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")
    async with using(shop, "ENG-1") as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # A test has no terminal to give.
        await user.press("L", "enter")
        shown = user.app.screen.launch.packet.text
        assert "codex --no-daemon" in user.dialog_text
        assert "run `satchel setup codex`" in user.dialog_text
        assert fleet(shop.project()) == []
        await user.press("w", "s")
        await user.type("src, docs")
        await user.press("enter")
        assert "(a new worktree)" in user.dialog_text and "src, docs" in user.dialog_text
        await user.press("enter")
        assert "codex has finished" in user.status
    [flight] = fleet(shop.project())
    assert (tmp_path / "ran").read_text().strip() == flight.worktree != str(shop.root)
    assert flight.bearing.scope == "src, docs"
    assert handed_text(shop.project(), shop.project().board.get("ENG-1")) == shown


async def test_a_cancelled_launch_changes_no_later_packet(shop, tmp_path, monkeypatch):
    programs = Repo(tmp_path / "bin").write({"claude": "#!/bin/sh\n"}).root
    (programs / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")
    shop.write({"CLAUDE.md": "Never use tabs.\n"})
    async with using(shop, "ENG-1") as user:
        await user.press("L", "enter")
        assert "Never use tabs." not in user.app.screen.launch.packet.text
        await user.press("escape")
        assert "Never use tabs." in user.packet.text
    assert "Never use tabs." in shop.run("pack", "ENG-1").stdout
