"""Choosing a task: the list, its filter, the card, and tasks that were pasted."""

import os

from textual import events

from support import Repo
from workbench.driving import settle, using


def listed(user):
    return [row.id for row in user.presenter.tasks.rows.values]


async def test_open_work_comes_by_priority_and_says_what_it_unblocks(repo):
    repo.card("A-1", title="Sweep", priority="low").card("A-2", title="Old", status="done")
    repo.card("A-3", "Water gets in.", title="Mend", priority="high", type="bug", labels=["roof"])
    repo.card("A-4", depends_on=["A-3"]).card("A-5", depends_on=["A-3", "A-1"])
    async with using(repo) as user:
        assert listed(user) == ["A-3", "A-1", "A-4", "A-5"]
        assert "bug roof unblocks 1" in user.lines[user.find("▶ready")[1]]
        assert "Water gets in." in user.screen
        await user.press("full_stop")
        assert listed(user)[-1] == "A-2"
        await user.press("slash")
        await user.type("high bug roof")
        assert listed(user) == ["A-3"]
    assert "Mend  [roof]  (unblocks 1)" in repo.run("tasks").stdout


async def test_a_trackers_tasks_are_fetched_from_the_first_screen(repo, tmp_path, monkeypatch):
    issue = '{"id": "b-1", "title": "Dig the bed", "status": "open"}'
    programs = Repo(tmp_path / "bin").write({"bd": f"#!/bin/sh\necho '{issue}'\n"}).root
    (programs / "bd").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    async with using(repo.write({".beads/config.yaml": ""})) as user:
        assert "ctrl+g fetches the tasks in Beads" in user.screen
        assert "No tasks. Press n" in user.screen
        await user.press("ctrl+g")
        assert user.packet.task.title == "Dig the bed"
        assert "fetched " in user.screen
        await user.press("e")
        assert "This task is kept in Beads" in user.status


async def test_a_long_card_scrolls_while_the_cursor_stays(repo):
    repo.card("A-1", "".join(f"Step {number}.\n" for number in range(40))).card("A-2")
    async with using(repo) as user:
        assert "Step 39." not in user.screen
        await user.press("J", "J")
        assert "Step 39." in user.screen
        await user.press("K", "K")
        assert "Step 0." in user.screen
        assert user.packet.task.id == "A-1"


async def test_the_card_follows_the_cursor_in_the_graph(library):
    async with using(library, "LIB-14") as user:
        await user.press("2", "G")
        name = user.presenter.graph.ref
        assert user.presenter.card.text.texts[0].startswith(f"{name} ")
        assert name != user.packet.task.id == "LIB-14"


async def test_a_pasted_task_stays_and_keeps_its_choices_when_edited_and_saved(checkout):
    async with using(checkout) as user:
        user.app.post_message(events.Paste("Floor the cents\nSee src/money.py."))
        await settle(user.pilot)
        await user.press("enter")
        await user.point_at("src/money.py")
        await user.press("space")
        assert "text:" not in user.lines[0]
    async with using(checkout) as user:
        await user.press("g")
        assert user.packet.task.title == "Floor the cents"
        await user.press("e")
        await user.type(" Soon.")
        await user.press("enter")
        assert "See src/money.py. Soon." in user.packet.text
        assert not user.item("src/money.py").text
        assert len(checkout.json("tasks", "--pasted")["tasks"]) == 1
        await user.press("1", "e", "ctrl+n")
        assert user.packet.task.path == ".satchel/tasks/ENG-5.md"
        assert not user.item("src/money.py").text
        assert listed(user).count("ENG-5") == 1
        assert not any(name.startswith("text:") for name in listed(user))


async def test_a_pasted_task_is_removed_and_a_card_is_not(checkout):
    async with using(checkout) as user:
        await user.press("X")
        assert "belongs to its tracker" in user.status
        await user.press("n")
        await user.type("Sweep")
        await user.press("enter", "1", "X")
        assert user.packet.task.id == listed(user)[0] == "ENG-2"
    assert checkout.json("tasks", "--pasted")["tasks"] == []


async def test_the_command_line_removes_a_pasted_task_and_no_card(checkout):
    async with using(checkout) as user:
        await user.press("n")
        await user.type("Sweep")
        await user.press("enter")
        pasted = user.packet.task.id
    assert "belongs to its tracker" in checkout.run("tasks", "--forget", "ENG-2", code=2).stderr
    checkout.run("tasks", "--forget", pasted)
    assert checkout.json("tasks", "--pasted")["tasks"] == []


def test_the_command_line_saves_a_pasted_task_as_a_card_with_its_choices(checkout):
    text = ("--text", "Floor the cents\nSee src/money.py.")
    pasted = checkout.json("pack", *text, "--note", "No floats.", "--save")["task"]
    card = checkout.run("new", "--from", pasted).stdout.strip()
    packet = checkout.run("pack", card).stdout
    assert "No floats." in packet
    assert "See src/money.py." in packet
    assert "pasted task" in checkout.run("new", "--from", "ENG-1", code=2).stderr
