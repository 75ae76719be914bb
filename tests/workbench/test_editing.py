"""Changing a packet by keys and by mouse."""

import re

from satchel.actions.search import Searcher
from workbench.driving import NARROW, declared_only, using


async def test_a_toggle_is_shown_saved_and_undone(checkout):
    before = checkout.run("pack", "ENG-2").stdout
    async with using(checkout, "ENG-2") as user:
        assert user.packet.text == before
        order = [item.ref for item in user.packet.items]
        await user.point_at("src/checkout.py")
        await user.press("space")
        assert "Dropped checkout.py" in user.status
        assert "- src/checkout.py" in user.screen
        assert "checkout.py is not in it" in user.screen
        assert [item.ref for item in user.packet.items] == order
        assert checkout.run("pack", "ENG-2").stdout == user.packet.text != before
        await user.press("u")
        assert user.packet.text == before
        await user.press("U")
        assert user.item("src/checkout.py").detail == "omitted"
        await user.press("space")
        assert user.presenter.session.draft.request.choices == ()


async def test_more_detail_names_what_it_pushed_out_and_reset_can_be_undone(repo):
    def note(name):
        return "".join(f"# {name} {n}\n\n{f'{name} rule {n}. ' * 20}\n\n" for n in range(8))

    repo.write(
        {"a.md": note("Apple"), "b.md": note("Birch"), ".satchel/config.toml": "budget = 3500"}
    )
    repo.card("A-1", notes=["a.md", "b.md"])
    async with using(declared_only(repo, "A-1"), "A-1") as user:
        await user.point_at("b.md")
        await user.press("plus")
        assert user.item("b.md").detail == "whole"
        assert re.search(r"b.md \w+ → whole \+.* · (shortened|took out) a.md -", user.status)
        assert "↓" in user.lines[user.find(" a.md ")[1]]
        await user.press("plus")
        assert "no more to show" in user.status
        await user.press("minus", "minus")
        assert user.item("b.md").detail == "outline"
        await user.press("R")
        assert user.item("b.md").choice is None
        await user.press("u")
        assert user.item("b.md").detail == "outline"
        repo.write({"b.md": "Short now."})
        await user.sees("Updated")
        assert "↓" not in user.screen  # Those marks were about a packet that is gone.


async def test_a_required_item_goes_only_after_a_confirmation(checkout):
    async with using(checkout, "ENG-2") as user:
        await user.point_at("AGENTS.md")
        await user.press("space")
        assert "This item is required" in user.screen
        await user.press("escape", "minus", "minus", "minus", "minus")
        assert user.item("AGENTS.md").text
        await user.press("space", "enter")
        assert "dropped by hand: AGENTS.md" in user.packet.text


async def test_the_budget_steps_is_typed_and_refuses_nonsense(checkout):
    async with using(checkout, "ENG-2", NARROW) as user:
        await user.press("right_square_bracket")
        assert "/ 6,500 chars" in user.screen
        await user.press("left_square_bracket", "b")
        await user.type("lots")
        await user.press("enter")
        assert "lots is not a budget" in user.screen
        await user.press("ctrl+u")
        await user.type("300")
        await user.press("enter")
        assert "OVER" in user.screen
        assert "STOP" in user.screen
        await user.press("right_square_bracket")
        assert user.packet.needs is None
        assert "Required and pinned" not in user.screen


async def test_anything_is_added_by_fuzzy_search_at_the_price_shown(library):
    async with using(declared_only(library, "LIB-14"), "LIB-14") as user:
        await user.press("a")
        await user.type("clnisbn")
        assert "▶function" in user.screen
        assert "def clean_isbn" in user.screen
        row = next(line for line in user.lines if "chars, whole" in line)
        await user.press("enter")
        added = user.item("lending/catalog.py::clean_isbn")
        assert added.origin == "manual"
        assert f" {added.cost:,} " in row
        assert "def clean_isbn" in user.screen


async def test_an_inferred_item_is_declared_after_the_edit_is_shown(checkout):
    links = checkout.root / ".satchel/links.toml"
    async with using(checkout, "ENG-3") as user:
        assert "imports ENG-1" in user.screen
        ref = next(item.ref for item in user.inferred if item.section == "source")
        await user.point_at(ref)
        await user.press("p")
        assert f'+ tasks."ENG-3".files = ["{ref}"]' in user.screen
        assert not links.exists()
        await user.press("enter")
        assert ref in links.read_text()
        assert user.item(ref).origin == "declared"
        assert user.status.startswith(f"Linked ENG-3 → {ref}")


async def test_impact_finds_the_undeclared_task_and_declares_it(checkout):
    async with using(checkout, "ENG-2") as user:
        await user.press("5")
        await user.type("src/money.py")
        await user.press("enter")
        assert "task ENG-3 ┄" in user.screen
        assert "tests/test_export.py" in user.screen
        await user.sees("Coverage is")
        assert user.presenter.impact.rows.values[-1].affected.ref == "ENG-1"  # It is finished.
        await user.click("task ENG-3", shift=6)
        await user.press("p", "enter")
        assert "task ENG-3 ─" in user.screen
        await user.press("slash", "ctrl+u")
        await user.type("src/mony.py")
        await user.press("enter")
        assert "Did you mean src/money.py" in user.screen


async def test_a_path_typed_into_impact_runs_no_command_while_it_follows_changes(checkout):
    checkout.write({"src/money.py": "def cents(value):\n    return 0\n"})
    async with using(checkout, "ENG-2") as user:
        assert "your changes: 2 tests" in user.screen
        await user.press("5")
        assert "your changes to cents" in user.screen
        await user.type("src/export.py")
        await user.press("enter")
        assert user.presenter.impact.asked == "src/export.py"
        assert "task ENG-3 ─" in user.screen


async def test_the_mouse_selects_toggles_jumps_and_opens(checkout):
    async with using(checkout) as user:
        await user.click("ENG-3 Add")
        assert user.packet.task.id == "ENG-3"
        await user.click("3 Items")
        await user.click("● src/export.py")
        assert user.item("src/export.py").detail == "omitted"
        await user.click("space in/out")
        assert user.item("src/export.py").detail == "whole"
        await user.pilot.click(
            user.presenter.meter, offset=(user.presenter.meter._cells.index("rules") + 1, 0)
        )
        await user.sees("▶■ AGENTS.md")
        await user.click("● src/export.py", shift=5, times=2)
        assert re.search(r"▌ 1.from src.money import cents", user.screen)


async def test_a_drag_selects_the_packet_without_its_gutter(checkout):
    async with using(checkout, "ENG-3") as user:
        await user.point_at("src/export.py")
        x, y = user.find("from src.money")
        await user.pilot.mouse_down(offset=(x, y))
        await user.pilot.hover(offset=(x + 13, y + 3))
        await user.pilot.mouse_up(offset=(x + 13, y + 3))
        selected = user.presenter.get_selected_text()
        assert selected.startswith("from src.money import cents\n\n\ndef export_ro")
        assert selected in user.packet.text


async def test_a_fuzzy_name_takes_a_line_range(library):
    async with using(declared_only(library, "LIB-14"), "LIB-14") as user:
        await user.press("a")
        await user.type("lendcatlg:2-5")
        await user.press("enter")
        assert user.item("lending/catalog.py:2-5").origin == "manual"


def test_typing_on_finds_what_a_fresh_search_finds(library):
    project = library.project()
    typing = Searcher(project, symbols=True)
    typing.read_ahead()
    queries = ["c", "Co", "Count", "Count the open", "co", "count", "cl", "clnisbn", "fines:2-4"]
    for query in queries:
        fresh = Searcher(project, symbols=True).search(query, text=True)
        assert typing.search(query, text=True) == fresh != []


def test_the_command_line_sets_an_items_detail_as_plus_and_minus_do(checkout):
    checkout.run("pack", "ENG-2", "--detail", "src/checkout.py=pointer", "--save")
    details = {item["ref"]: item["detail"] for item in checkout.json("pack", "ENG-2")["items"]}
    assert details["src/checkout.py"] == "pointer"
    assert "whole, excerpt" in checkout.run("pack", "ENG-2", "--detail", "a=b", code=2).stderr


async def test_the_key_line_turns_to_checking_once_files_have_changed(checkout):
    async with using(checkout, "ENG-2", NARROW) as user:
        assert "D done" not in user.lines[-1]
        checkout.write({"src/money.py": "def cents(value):\n    return 0\n"})
        await user.sees("r run  v diff  D done")
        await user.press("5", "ctrl+r")
        assert "Run a check for ENG-2" in user.screen


def test_an_evidence_ref_is_not_taken_for_a_line_of_a_file(folder):
    project = folder.write({"evidence.py": "a = 1\n"}).project()
    found = Searcher(project, symbols=False).search("evidence:1")
    assert found[0].ref == "evidence:1"
