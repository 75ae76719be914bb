"""What leaves the workbench is what `satchel pack` prints, or nothing."""

import json
import threading

from workbench.driving import settle, using


async def export(user, name):
    await user.press("x", "ctrl+u")
    await user.type(name)
    await user.press("enter")


async def test_each_format_is_exported_and_no_file_is_replaced_unasked(checkout, tmp_path):
    async with using(checkout, "ENG-2") as user:
        await export(user, "../p.md")
        assert (tmp_path / "p.md").read_text() == checkout.run("pack", "ENG-2").stdout
        await export(user, "../p.json")
        assert json.loads((tmp_path / "p.json").read_text()) == checkout.json("pack", "ENG-2")
        await export(user, "../p.xml")
        assert (tmp_path / "p.xml").read_text() == user.packet.text
        assert user.packet.text.startswith("<packet")
        await export(user, "AGENTS.md")
        assert "Replace this file?" in user.screen
        await user.press("escape")
        assert checkout.git("status", "--porcelain") == ""
        await export(user, "AGENTS.md/p.md")
        assert "Cannot write" in user.status


async def test_an_unconfirmed_copy_is_called_sent_and_kept_in_a_file(checkout):
    async with using(checkout, "ENG-2") as user:
        await user.press("y")
        assert "copied" not in user.status.lower()
        assert "Sent to the terminal" in user.screen
        assert f"{user.packet.used:,} chars" in user.status
        spare = checkout.root / ".satchel/cache/packet.txt"
        assert spare.read_text() == user.app.clipboard == user.packet.text


async def test_a_packet_over_its_cap_is_never_sent_and_a_budget_is_offered(checkout):
    checkout.write({".satchel/config.toml": "budget = 300"})
    async with using(checkout, "ENG-2") as user:
        await user.press("y")
        assert f"They fit in {user.packet.needs.limit:,}" in user.screen
        await user.press("escape")
        assert user.app.clipboard == ""
        await user.press("y", "enter")
        assert user.app.clipboard == checkout.run("pack", "ENG-2").stdout


async def test_quitting_does_not_silently_lose_a_copy(checkout):
    async with using(checkout, "ENG-2") as user:
        finish = threading.Event()
        user.presenter.session.slow.run("busy", lambda: finish.wait(30), bool, print)
        await user.pilot.press("y", "q")
        assert "still on its way" in user.status
        finish.set()
        await settle(user.pilot)
        assert user.app.clipboard == user.packet.text


async def test_a_change_that_the_preview_missed_is_shown_before_sending(checkout):
    async with using(checkout, "ENG-2") as user:
        user.presenter.session.watcher.close()
        checkout.write({"src/checkout.py": "RATE = 7\n"})
        await user.press("y")
        assert "Not sent: checkout.py" in user.status
        assert user.app.clipboard == ""
        await user.press("y")
        assert "RATE = 7" in user.app.clipboard
