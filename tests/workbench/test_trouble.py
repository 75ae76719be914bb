"""The project changes, breaks or holds hostile text, and the workbench carries on."""

import sys

from textual import events

from satchel.actions.edit import History
from satchel.records.packet import Choice, Request
from satchel.tui.screen import MainScreen
from workbench.driving import NARROW, WIDE, declared_only, settle, using

MARKUP = "[0] [/tmp] list[int] [/ [b"


async def test_the_reference_story_shows_up_by_itself(checkout):
    check = (sys.executable, "-m", "unittest")
    checkout.run("run", "--task", "ENG-1", "--", *check)
    async with using(checkout, "ENG-2") as user:
        money = checkout.root / "src/money.py"
        money.write_text(money.read_text().replace("round(", "int("))
        await user.sees("STALE")
        await user.sees("your changes: 2 tests")
        await user.point_at(next(i.ref for i in user.packet.items if "stale" in i.candidate.flags))
        assert "src/money.py" in " ".join(user.presenter.items.detail.texts)
        checkout.run("run", "--task", "ENG-2", "--", *check, code=1)
        await user.sees("FAILED")


async def test_conflicts_and_secrets_wear_badges(library):
    key = "AKIA" + "Q7RT2MXB5LKD9WPZ"
    library.write({"lending/fines.py": f"KEY = '{key}'\n"}).card("LIB-99", title=f"Drop {key}")
    async with using(declared_only(library, "LIB-15"), "LIB-15") as user:
        await user.press("z")
        assert user.screen.count("CONFLICT") == 2
        assert "REDACTED" in user.screen
        await user.press("1")
        assert "LIB-99" in user.screen
        assert key not in user.screen


async def test_a_new_card_in_a_new_folder_appears(folder):
    folder.write({"README.md": "Hello"})
    async with using(folder) as user:
        await user.press("escape")
        for key in "234jaypeibxduRz":  # With no task, no key has anything to work on.
            await user.press(key)
        assert "There is no task yet" in user.status
        folder.card("A-1", title="Sweep the yard")
        await user.sees("A-1 Sweep the yard")
        assert user.packet.task.id == "A-1"


async def test_broken_files_are_named_and_the_last_packet_stays(checkout):
    async with using(checkout, "ENG-2") as user:
        checkout.write({".satchel/config.toml": "budget = = 1"})
        await user.sees("config.toml is not valid TOML")
        assert "OLD" in user.screen
        assert "satchel packet: ENG-2" in user.screen
        checkout.card("ENG-9", depends_on=["ENG-77"]).write({".satchel/config.toml": ""})
        await user.sees("1 problem")
        assert "OLD" not in user.screen
        await user.press("exclamation_mark")
        assert ".satchel/tasks/ENG-9.md:1" in user.screen
        assert "ENG-77" in user.screen
        await user.press("escape")
        (checkout.root / ".satchel/tasks/ENG-2.md").unlink()
        await user.sees("ENG-2 can no longer be read")


async def test_two_workbenches_keep_each_others_choices(checkout):
    async with using(checkout, "ENG-2") as one, using(checkout, "ENG-2") as two:
        await one.point_at("src/checkout.py")
        await one.press("space")
        await two.sees("- src/checkout.py")
        await two.press("right_square_bracket")
        await one.sees("/ 6,500")
        assert one.packet.text == two.packet.text == checkout.run("pack", "ENG-2").stdout
        assert one.item("src/checkout.py").detail == "omitted"


async def test_undo_and_redo_leave_another_workbenchs_edits_alone(checkout):
    async with using(checkout, "ENG-2") as one, using(checkout, "ENG-2") as two:
        await one.point_at("src/checkout.py")
        await one.press("space")
        await two.sees("- src/checkout.py")
        await two.press("right_square_bracket")
        await one.sees("/ 6,500")
        await one.press("u")
        assert one.item("src/checkout.py").text and one.packet.budget.limit == 6500
        assert checkout.json("pack", "ENG-2")["budget"]["limit"] == 6500


def test_an_edit_that_another_workbench_has_overwritten_is_not_undone():
    history, pin, drop = History(), Choice("a"), Choice("a", "omitted")
    history.record(Request(), Request(note="mine"))
    history.record(Request(note="mine"), Request(note="mine", choices=(pin,)))
    undone = history.undo(Request(note="mine", choices=(drop,)))
    assert undone == Request(choices=(drop,))
    redone = history.redo(Request(choices=(drop,), format="xml"))
    assert redone == Request(note="mine", choices=(drop,), format="xml")


async def test_an_edit_does_not_undo_one_that_this_workbench_has_not_seen_yet(checkout):
    async with using(checkout, "ENG-2") as one, using(checkout, "ENG-2") as two:
        two.presenter.session.watcher.close()
        await one.point_at("src/checkout.py")
        await one.press("space")
        await two.press("right_square_bracket")
        await two.sees("- src/checkout.py")
        await one.sees("/ 6,500")
        assert one.packet.text == two.packet.text == checkout.run("pack", "ENG-2").stdout


async def test_where_nothing_can_be_written_choices_last_and_the_user_is_told(checkout):
    checkout.write({".satchel/cache": "", ".satchel/local": ""})  # Unlike a mode, this stops root.
    async with using(checkout, "ENG-2") as user:
        await user.point_at("src/checkout.py")
        await user.press("space")
        assert "Not saved" in user.status
        await user.press("1", "j", "k", "right_square_bracket")
        assert user.status.startswith("Not saved · Budget 6,500")
        await user.press("y")
        assert "dropped by hand: src/checkout.py" in user.app.clipboard.lower()
        (checkout.root / ".satchel/local").unlink()
        await user.press("m")
        assert checkout.run("pack", "ENG-2").stdout == user.packet.text


async def test_a_typed_task_survives_esc_and_a_failed_save(folder):
    folder.write({".satchel/tasks": ""})
    async with using(folder) as user:
        await user.type("Sweep the")
        await user.press("escape", "n")
        await user.type(" yard")
        await user.press("ctrl+n")
        assert user.presenter.status.role == "error"
        await user.press("n", "enter")
        assert user.packet.task.title == "Sweep the yard"
        await user.press("n")
        assert user.app.screen.text.text == ""


async def test_a_narrow_screen_shows_all_of_an_error(checkout):
    async with using(checkout, "ENG-2", NARROW) as user:
        checkout.write({".satchel/config.toml": "budget = = 1"})
        await user.sees("config.toml is not valid TOML")
        assert "Correct it." in user.screen
        assert "OLD · e edit" in user.screen


async def test_markup_and_escape_codes_are_shown_as_text(repo):
    repo.write({"[b]/[id].py": f"# \x1b[2J\a\r {MARKUP}\n"})
    repo.card("A-1", "\x1b]0;title\a", title=f"{MARKUP} \x1b[2J", files=["[b]/[id].py"])
    repo.card("[/b]", depends_on=["A-1", "[/x] \x1b[2J"])
    async with using(repo, "A-1") as user:
        assert f"A-1 {MARKUP} ␛[2J" in user.lines[0]
        await user.point_at("[b]/[id].py")
        assert f"# ␛[2J␇␍ {MARKUP}" in user.screen
        for keys in ("enter", "space", "i", "a", "exclamation_mark", "2 z", "x", "3 z"):
            await user.press(*keys.split())
            assert user.screen.replace("\n", "").isprintable()
            await user.press("escape")
        for opening in ("a", "n"):
            await user.press(opening)
            user.app.post_message(events.Paste(f"{MARKUP}\a\x1b[2J"))
            await settle(user.pilot)
            assert MARKUP in user.screen
            assert user.screen.replace("\n", "").isprintable()
            await user.press("escape")


async def test_a_screen_of_20_by_5_still_works_and_grows_back(library):
    async with using(library, "LIB-14") as user:
        before = user.screen
        await user.pilot.resize_terminal(20, 5)
        await user.sees("▶■ LIB-14")
        assert "6,000" in user.screen
        for keys in ("a", "question_mark", "2 z", "b", "n", "4", "5"):
            await user.press(*keys.split(), "escape")
        await user.press("n")
        await user.type("Seen")
        assert "Seen" in user.screen
        await user.press("escape", "1")
        assert "LIB-14" in user.screen
        await user.press("3")
        await user.pilot.resize_terminal(*WIDE)
        await settle(user.pilot)
        assert user.lines[:2] == before.split("\n")[:2]
        assert "┏━ 3 Items" in user.screen


async def test_a_dialog_that_opens_with_the_first_frame_has_its_box(checkout, monkeypatch):
    monkeypatch.setattr(MainScreen, "_start_work", lambda screen: None)  # The key overtakes it.
    async with using(checkout) as user:
        await user.press("n")
        assert "Type or paste a task" in user.screen
