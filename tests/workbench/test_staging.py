"""Steering a packet: by file, unit and line; drops that stay put; instructions; scouts."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from satchel.actions.edit import choice_of, choose
from satchel.actions.pack import draft, for_agent
from satchel.actions.stage import is_staged, quoted_lines, source_of, staged
from satchel.records.packet import Request
from satchel.records.settings import Budget
from satchel.sources.places import personal_folder
from workbench.driving import declared_only, using

FRUITS = ("apple", "banana", "cherry", "damson", "elder", "fig", "grape", "guava")


def module(topic):
    return "\n\n".join(
        f'def {topic}_{fruit}(crate):\n    """Work out the {topic} of a {fruit} crate."""\n'
        + "".join(f"    crate.{topic}_{fruit}_{step} = {step}\n" for step in range(6))
        + f'    raise ValueError("no {fruit} to {topic}")\n'
        for fruit in FRUITS
    )


@pytest.fixture
def orchard(repo):
    repo.write({f"{topic}.py": module(topic) for topic in ("price", "weigh", "ship", "paint")})
    repo.write({".satchel/config.toml": "budget = 4000"})
    repo.card("A-1", "The price, weigh and ship steps of a crate are wrong.", title="Fix crates")
    repo.card("A-2", title="Tidy", files=["paint.py"]).commit()
    return repo


def quoted(packet):
    return {item.ref for item in packet.items if item.text and item.section == "source"}


async def test_a_function_is_added_by_a_string_inside_it_and_two_keys(orchard):
    async with using(orchard, "A-1") as user:
        await user.press("a")
        assert "▶nearby" in user.screen
        await user.type("no grape to paint")
        await user.press("enter")
        assert user.item("paint.py::paint_grape").origin == "manual"
        assert "▶  + paint_grape" in user.screen
    assert "no grape to paint" in orchard.run("pack", "A-1").stdout


async def test_dropping_a_file_brings_in_nothing_until_a_refill(orchard):
    async with using(orchard, "A-1") as user:
        before, path = user.packet, user.inferred[0].candidate.path
        await user.point_at(path)
        await user.press("space")
        assert f"Dropped {path}" in user.status
        assert quoted(user.packet) == {x for x in quoted(before) if not x.startswith(path)}
        await user.press("space")
        assert user.packet.text == before.text
        await user.press("space", "F")
        assert quoted(user.packet) - quoted(before)
        assert (
            user.packet.text
            == orchard.run("pack", "A-1", "--reset", "--drop", path, "--refill").stdout
        )


async def test_a_file_opens_as_it_was_and_then_shows_all_of_its_parts(library):
    async with using(library, "LIB-14") as user:
        await user.point_at("lending/loans.py")
        items = user.presenter.items
        hidden = items.file.hidden
        assert 0 < hidden < len(items.file.items)
        for key, expected in (("left", len(items.file.items)), ("right", hidden), ("right", 0)):
            await user.press(key)
            assert items.file.hidden == expected


async def test_only_the_marked_rows_are_kept(orchard):
    async with using(orchard, "A-1") as user:
        assert len(quoted(user.packet)) > 1
        kept = min(quoted(user.packet))
        await user.point_at(kept)
        await user.press("asterisk", "K")
        assert quoted(user.packet) == {kept}
        assert user.packet.text == orchard.run("pack", "A-1", "--reset", "--only", kept).stdout


def test_a_pin_takes_the_room_that_drops_have_freed(orchard):
    project = orchard.project()
    now = draft(project, project.board.get("A-1"), Request())
    for ref in sorted(quoted(now.packet))[:2]:
        now = now.with_request(choose(now.request, choice_of(now, ref, "omitted")))
    pinned = now.with_request(choose(now.request, choice_of(now, "paint.py::paint_fig")))
    assert quoted(pinned.packet) == {*quoted(now.packet), "paint.py::paint_fig"}


def test_the_room_of_rules_that_an_agent_loads_goes_to_nothing_unreviewed(orchard):
    rules = "".join(f"- Keep rule number {n} in mind at all times.\n" for n in range(28))
    project = orchard.write({"CLAUDE.md": rules}).project()
    reviewed = draft(project, project.board.get("A-1"), Request())
    unheld = draft(project, reviewed.task, Request(agent="claude"))
    assert quoted(unheld.packet) - quoted(reviewed.packet)
    launched = for_agent(reviewed, "claude").packet
    assert quoted(launched) == quoted(reviewed.packet)
    assert "rule number" not in launched.text


async def test_units_and_ranges_are_staged_in_the_file(orchard):
    async with using(declared_only(orchard, "A-2"), "A-2") as user:
        await user.point_at("paint.py")
        await user.press("enter", "slash")
        await user.type("no cherry")
        await user.press("enter")
        assert "paint_cherry 23-31" in user.screen
        await user.press("space")
        assert "Took out lines 23-31 · packet -" in user.screen
        assert f"{user.packet.used:,} / 4,000" in user.lines[1]
        assert "cherry crate" not in user.packet.text
        assert "banana crate" in user.packet.text
        await user.press("k", "v", "j", "space")
        assert "no cherry to paint" in user.packet.text
        assert "cherry crate" not in user.packet.text
        await user.click("29     crate")
        assert "cherry crate" in user.packet.text
        assert user.packet.text == orchard.run("pack", "A-2").stdout


async def test_taking_out_lines_names_what_took_their_room(orchard):
    sections = (f"## {fruit}\n\n{f'Keep each {fruit} dry. ' * 8}\n\n" for fruit in FRUITS * 3)
    orchard.write({"care.md": "".join(sections)}).card("A-3", files=["paint.py", "care.md"])
    async with using(declared_only(orchard, "A-3"), "A-3") as user:
        await user.point_at("paint.py")
        before = user.item("care.md").cost
        await user.press("enter", "g", "v", "G", "space")
        assert user.item("care.md").cost > before
        assert "grew care.md" in user.dialog_text


@settings(suppress_health_check=list(HealthCheck), max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 8), st.integers(0, 14)), max_size=5))
def test_staging_changes_just_the_lines_that_were_chosen(orchard, steps):
    project = orchard.project()
    request = Request(declared_only=True, budget=Budget(30_000))
    now = draft(project, project.board.get("A-2"), request)
    source = source_of("paint.py", module("paint").splitlines(keepends=True))
    written = {number for number, line in enumerate(source.lines, 1) if line.strip()}
    for unit, offset, length in steps:
        start = 11 * unit + 1 + offset
        span = (start, min(start + length, len(source.lines)))
        before, lines = quoted_lines(now.packet, "paint.py"), set(range(start, span[1] + 1))
        expected = before - lines if is_staged(now.packet, source, span) else before | lines
        now = staged(now, source, span)
        assert quoted_lines(now.packet, "paint.py") & written == expected & written


async def test_a_key_typed_ahead_of_an_opening_file_lands_in_it(orchard):
    async with using(declared_only(orchard, "A-2"), "A-2") as user:
        await user.point_at("paint.py")
        user.app.simulate_key("enter")
        await user.press("space")
        assert "apple crate" not in user.packet.text
        assert "banana crate" in user.packet.text


async def test_an_instruction_is_saved_with_the_task_and_can_be_undone(checkout):
    async with using(checkout, "ENG-2") as user:
        before = user.packet.text
        await user.press("c")
        await user.type("Touch no test.")
        await user.press("escape")
        assert user.packet.text == before
        await user.press("c")
        await user.type("Keep the signature.")
        await user.press("enter", "y")
        assert "Keep the signature." in user.app.clipboard
        assert user.app.clipboard == checkout.run("pack", "ENG-2").stdout
        await user.press("u")
        assert user.packet.text == before


def scout_is(script):
    personal_folder().mkdir(parents=True, exist_ok=True)
    command = json.dumps([sys.executable, "-c", script])
    text = f'scout_agent = "mine"\n[scouts]\nmine = {command}\n'
    (personal_folder() / "config.toml").write_text(text)


async def test_a_scout_says_what_came_and_went_and_can_be_forgotten(orchard):
    scout_is("print('edit paint.py:56-64 the figs')")
    async with using(orchard, "A-1") as user:
        before = user.packet.text
        await user.press("s")
        assert "▶your command" in user.screen
        await user.press("enter")
        assert "mine made 1 pick" in user.status
        assert "brought in paint_fig" in user.status
        await user.press("s")
        await user.type("forget")
        await user.press("enter")
        assert user.packet.text == before


async def test_keys_work_while_a_scout_is_out_and_one_cancels_it(orchard):
    scout_is("import time; time.sleep(60)")
    async with using(orchard, "A-1") as user:
        await user.press("s", "enter", "right_square_bracket", wait=False)
        assert "scouting" in user.screen
        assert user.packet.budget.limit == 4500
        await user.press("s")
        assert "Stopped waiting" in user.status
        assert "scouting" not in user.screen
