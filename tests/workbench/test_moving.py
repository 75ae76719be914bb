"""Finding one's way: tasks, panes, the graph, help and themes."""

import threading

from satchel.index import build
from workbench.driving import NARROW, WIDE, User, declared_only, settle, using, workbench


async def test_the_cursor_previews_each_task_and_the_filter_narrows_them(library):
    async with using(library) as user:
        await user.press("j")
        assert "Members should pay only" in user.screen
        assert user.packet.task.id == "LIB-11"
        await user.press("slash")
        await user.type("isbn")
        assert user.packet.task.id == "LIB-26"
        await user.press("enter", "escape")
        assert "▶ready   urgent LIB-26" in user.screen
        assert "10 finished · 3 of 18" in user.screen
        await user.press("enter")
        assert "┏━ 3 Items" in user.screen


async def test_the_filter_keeps_open_tasks_first_unless_an_id_is_typed(repo):
    repo.card("A-1", title="List", status="done").card("A-10", title="Shorten the long list")
    repo.card("A-2", title="Let us stand by")
    async with using(repo) as user:
        for query, found in {"list": "A-10 A-1", "a-1": "A-1 A-10", "stndby": "A-2"}.items():
            await user.press("slash")
            await user.type(query)
            assert [row.id for row in user.presenter.tasks.rows.values] == found.split()
            await user.press("escape")


async def test_an_items_text_opens_with_a_key_to_its_packed_lines(repo):
    repo.write({"long.py": "".join(f"step_{n} = {n}\n" for n in range(1, 200))})
    repo.card("A-1", files=["long.py:120-122"])
    async with using(declared_only(repo, "A-1"), "A-1", NARROW) as user:
        await user.press("G", "enter", "g", "tab")
        assert "▌120▶step_120" in user.screen
        assert "3 of 199 lines are in the packet" in user.screen


async def test_two_records_with_one_id_both_show(repo):
    repo.card("A-1", title="First").write(
        {".satchel/tasks/b.md": "---\nid: A-1\ntitle: Other\n---\n"}
    )
    async with using(repo) as user:
        assert "A-1 First" in user.screen
        assert "A-1 Other" in user.screen


async def test_every_pane_opens_on_a_narrow_screen_with_the_meter_in_view(checkout):
    async with using(checkout, "ENG-2", NARROW) as user:
        for title in ("4 Preview", "5 Impact", "1 Tasks", "2 Graph", "3 Items"):
            await user.press("tab")
            assert f"┏━ {title}" in user.screen
            assert "/ 6,000 chars" in user.lines[1]
        await user.click("2 Graph")
        assert "needs ENG-1" in user.screen
        await user.press("j", "enter")
        assert user.packet.task.id == "ENG-1"
        await user.press("4", "z")
        assert "3 Items" not in user.screen


async def test_a_list_that_was_folded_has_its_scrollbar_where_it_is(library):
    async with using(library, "LIB-14") as user:
        await user.press("G", "k", "k", "1", "3")
        rows = user.presenter.items.rows
        assert rows.show_vertical_scrollbar
        assert rows.vertical_scrollbar.position == rows.scroll_y


async def test_the_project_graph_is_walked_with_the_arrows(library):
    async with using(library, "LIB-14") as user:
        await user.press("2", "z")
        assert "needs LIB-3, LIB-7" in user.screen
        await user.press("right")
        assert user.app.screen.detail.texts[0].startswith("LIB-15 Add a grace period ")
        assert "✓ LIB-7" not in user.screen
        await user.press("full_stop", "slash")
        await user.type("fines by the day")
        await user.press("enter", "enter")
        assert user.packet.task.id == "LIB-7"


async def test_the_palette_runs_a_command_and_help_names_every_key(checkout):
    async with using(checkout, "ENG-2") as user:
        await user.press("colon")
        await user.type("switch xml")
        await user.press("enter")
        assert user.packet.text.startswith("<packet")
        await user.press("colon")
        await user.type("type budget")
        await user.press("enter")
        assert "tokens (8000t)" in user.screen
        await user.press("escape", "question_mark")
        assert "Link a guess to the task" in user.screen
        await user.press("G")
        assert "dropped by hand" in user.screen


async def test_an_empty_fleet_says_how_to_fill_it(checkout):
    async with using(checkout) as user:
        await user.press("f")
        assert "No task is in flight" in user.screen


async def test_a_theme_is_previewed_then_kept_for_next_time(checkout):
    async with using(checkout) as user:
        await user.press("t", "down")
        assert user.app.theme == "high-contrast"
        await user.press("escape")
        assert user.app.theme == "dark"
        await user.press("t")
        await user.type("light")
        await user.press("enter")
    assert workbench(checkout.project()).theme == "light"


async def test_with_no_tracker_a_typed_task_works_and_leaves_git_clean(repo):
    repo.write({"pay.py": "def refund(order):\n    return -order\n"}).commit()
    async with using(repo) as user:
        assert "Type or paste a task" in user.screen
        await user.type("Round the refund in pay.py")
        await user.press("enter")
        assert user.item("pay.py").text
        assert repo.git("status", "--porcelain") == ""
        await user.press("n")
        await user.type("Log refunds")
        await user.press("ctrl+n")
        assert user.packet.task.id == "SAT-1"
        assert "2 ready" in user.screen
    assert "Log refunds" in repo.run("tasks").stdout


async def test_keys_work_while_the_index_is_built_and_a_copy_waits(checkout, monkeypatch):
    finish, open_index = threading.Event(), build.open_index

    def slowly(tree, survey, progress):
        if not finish.is_set():
            progress(412, 1900)
            finish.wait(30)
        return open_index(tree, survey, progress)

    monkeypatch.setattr(build, "open_index", slowly)
    async with workbench(checkout.project(), "ENG-3").run_test(size=WIDE) as pilot:
        user = User(pilot)
        await user.sees("indexing 412/1,900", then_settle=False)
        await user.sees("● src/export.py", then_settle=False)
        await pilot.press("G", "space", "y")
        assert "- src/export.py" in user.screen
        assert "Waiting" in user.status
        finish.set()
        await settle(pilot)
        assert user.inferred
        assert user.app.clipboard == user.packet.text == checkout.run("pack", "ENG-3").stdout


async def test_help_and_a_files_cursor_survive_a_smaller_terminal(repo):
    repo.write({"steps.py": "".join(f"step_{n} = {n}\n" for n in range(1, 26))})
    async with using(repo.card("A-1", files=["steps.py"]), "A-1") as user:
        await user.point_at("steps.py")
        await user.press("enter", "G")
        await user.resize(NARROW)
        assert "25▶step_25" in user.screen
        await user.press("escape")
        await user.resize(WIDE)
        await user.press("question_mark")
        assert user.find("Choose a task")[1] == user.find("Check and finish")[1]
        await user.resize(NARROW)
        assert "Choose a task" in user.screen and "Check and finish" not in user.screen


async def test_the_cursor_follows_pinned_lines_that_an_edit_has_moved(repo):
    steps = "".join(f"step_{n} = {n}\n" for n in range(1, 61))
    repo.write({"steps.py": steps}).card("A-1").commit()
    repo.run("pack", "A-1", "--add", "steps.py:20-30", "--save")
    async with using(repo, "A-1") as user:
        await user.point_at("steps.py:20-30")
        repo.write({"steps.py": f"first = 0\n{steps}"})
        await user.sees("21-31")
        assert user.presenter.items.ref == "steps.py:21-31"
