"""Each row of the table that shares out room, on made-up candidates of known sizes.

Most cases add a crowd of guesses, which takes all the room that the row under test leaves.
"""

import pytest

from satchel.packet.fit import fit
from satchel.packet.render.meter import CHARS
from satchel.packet.render.printer import Printer
from satchel.records.code import Unit
from satchel.records.packet import Candidate, Choice, Gathered, Tier
from satchel.records.settings import Budget
from satchel.records.tasks import Task

BUDGET = 12_000
LINE = "x" * 49 + "\n"
KINDS = {
    "task": ("task", "required", Tier.REQUIRED),
    "failure": ("evidence", "required", Tier.REQUIRED),
    "rule": ("rule", "required", Tier.REQUIRED),
    "outcome": ("outcome", "declared", Tier.OUTCOMES),
    "parent": ("parent", "declared", Tier.OUTCOMES),
    "note": ("note", "declared", Tier.NOTES),
    "file": ("code", "declared", Tier.SCOPE),
    "pick": ("code", "scouted", Tier.SCOUTED),
    "guess": ("code", "inferred", Tier.INFERRED),
}


def made(what, size, ref="", score=0.0, **fields):
    """Return a candidate of `size` characters that can be cut after every second line."""
    count, ref = size // len(LINE), ref or what
    units = tuple(Unit(n, min(n + 1, count), score) for n in range(1, count + 1, 2))
    fields = {"path": ref, "lines": (LINE,) * count, "span": (1, count), "units": units, **fields}
    return Candidate(ref, *KINDS[what], "why", **fields)


def many(what, count, size):
    return [made(what, size, f"{what}{n}") for n in range(count)]


def guesses(name="guess", count=100, score=1.0, what="guess", **fields):
    unit = Unit(1, 6, score, "name")
    fields = {"units": (unit,), "likelihood": score, "max_detail": "excerpt", **fields}
    return [made(what, 300, f"{name}{n}.py", **fields) for n in range(count)]


def fitted(*candidates, budget=BUDGET, crowd=True, pins=(), detail=None):
    everything = (*candidates, *(guesses() if crowd else ()))
    gathered = Gathered(Task("T-1", "Title", "todo", "satchel"), everything)
    choices = {each.ref: Choice(each.ref, detail) for each in pins}
    packet = fit(gathered, choices, Budget(budget), Printer("md", CHARS))
    assert packet.used <= budget
    return packet


def items(packet, name):
    return [item for item in packet.items if item.ref.startswith(name)]


def share(packet, name):
    """Return the part of the budget that the items with this name take."""
    return sum(len(item.text) for item in items(packet, name)) / packet.budget.limit


def details(packet, name):
    return {item.detail for item in items(packet, name)}


def test_a_long_failure_takes_a_quarter_of_the_budget():
    assert 0.2 < share(fitted(made("failure", 30_000)), "failure") < 0.27


def test_a_long_failure_leaves_half_of_what_the_criteria_leave():
    task = made("task", 8000, core=(Unit(1, 160),))
    assert 0.1 < share(fitted(task, made("failure", 30_000)), "failure") < 0.17


def test_a_short_body_is_whole_even_past_half_the_budget():
    assert details(fitted(made("task", 3900), budget=6000), "task") == {"whole"}


def test_a_long_body_takes_half_the_budget():
    assert 0.45 < share(fitted(made("task", 30_000)), "task") < 0.52


def test_rules_are_whole_up_to_a_third_of_the_budget():
    # Taken by score, these sections would need cut marks on the way, for which there is no room.
    sections = tuple(Unit(n, n, score=1 + n % 2) for n in range(1, 81))
    assert details(fitted(made("rule", 4000, units=sections)), "rule") == {"whole"}


def test_longer_rules_are_cut_to_a_third_of_the_budget():
    assert 0.3 < share(fitted(made("rule", 6000, score=1)), "rule") < 0.35


@pytest.mark.parametrize("size", range(1000, 1500, 50))
def test_every_pin_is_named_before_any_is_whole(size):
    pins = many("file", 30, size)
    assert "omitted" not in details(fitted(*pins, pins=pins), "file")


def test_the_names_of_very_many_pins_leave_room_for_some_whole_ones():
    pins = many("file", 500, 900)
    assert "whole" in details(fitted(*pins, pins=pins), "file")


def test_a_pin_that_fits_is_whole():
    pin = made("file", 10_000)
    assert details(fitted(pin, pins=[pin]), "file") == {"whole"}


def test_an_excerpt_set_by_hand_is_half_of_its_item():
    pin = made("file", 6000)
    assert 0.2 < share(fitted(pin, pins=[pin], detail="excerpt"), "file") <= 0.25


def test_a_pin_that_is_too_large_leaves_half_of_the_room():
    pin = made("file", 30_000)
    assert 0.4 < share(fitted(pin, pins=[pin]), "file") < 0.52


def test_a_small_outcome_is_whole_before_a_long_one_grows():
    packet = fitted(made("outcome", 700, "short", units=()), made("outcome", 30_000), budget=1500)
    assert details(packet, "short") == {"whole"}


def test_a_long_outcome_takes_half_of_the_room_before_small_notes():
    packet = fitted(made("outcome", 30_000), *many("note", 20, 700))
    assert 0.4 < share(packet, "outcome") < 0.6


def test_long_parents_take_a_fifth_of_the_room_between_them():
    assert 0.15 < share(fitted(*many("parent", 2, 4000)), "parent") < 0.23


def test_a_long_parent_is_whole_where_no_code_wants_the_room():
    assert details(fitted(made("parent", 8000), crowd=False), "parent") == {"whole"}


def test_small_links_are_whole_before_any_guess():
    assert details(fitted(*many("file", 15, 700)), "file") == {"whole"}


def test_every_link_is_named_before_any_guess():
    assert "omitted" not in details(fitted(*many("file", 60, 3000)), "file")


@pytest.mark.parametrize(("size", "detail"), [(6500, "whole"), (10_500, "excerpt")])
def test_a_linked_file_is_whole_if_that_leaves_room_for_guesses(size, detail):
    assert details(fitted(made("file", size)), "file") == {detail}


@pytest.mark.parametrize(("size", "is_whole"), [(5900, True), (6500, False)])
def test_a_named_spec_is_whole_up_to_half_the_budget_beside_full_rules(size, is_whole):
    spec = made("note", size, named=True, max_detail="excerpt")
    packet = fitted(made("rule", 3900, score=1), spec)
    assert (details(packet, "note") == {"whole"}) == is_whole


def test_a_named_spec_that_is_dropped_shows_what_it_would_cost_whole():
    spec = made("note", 5000, named=True, max_detail="excerpt", units=(Unit(1, 4, 1.0),))
    (item,) = items(fitted(spec, pins=[spec], detail="omitted"), "note")
    assert item.cost > 5000


def test_a_long_link_opens_and_leaves_most_of_the_room_to_guesses():
    assert 0.15 < share(fitted(made("file", 30_000)), "file") < 0.5


def test_picks_go_before_likelier_guesses():
    assert details(fitted(*guesses("pick", 10, 0.1, "pick")), "pick") == {"whole"}


@pytest.mark.parametrize("budget", range(12_000, 12_400, 100))
def test_picks_that_do_not_fit_are_listed_with_their_lines(budget):
    packet = fitted(*guesses("pick", 40, 0.1, "pick"), budget=budget, crowd=False)
    assert share(packet, "pick") > 0.85
    assert len(packet.nearby) > 5


def test_what_the_task_names_goes_before_likelier_guesses():
    assert details(fitted(*guesses("named", 10, 0.1, named=True)), "named") == {"whole"}


def test_many_named_units_leave_room_to_list_the_rest():
    assert len(fitted(*guesses("named", named=True), crowd=False).nearby) > 10


def test_a_small_budget_holds_both_a_list_and_some_guesses():
    packet = fitted(budget=3000)
    assert len(packet.nearby) > 15 and share(packet, "guess") > 0.3


def test_nearby_lists_no_unit_that_is_quoted():
    packet = fitted()
    assert packet.nearby and not any(item.text for item in packet.nearby)


def test_room_that_no_guess_wants_goes_back_to_what_was_cut():
    assert share(fitted(made("file", 30_000), crowd=False), "file") > 0.9
