"""Pins and drops, with inference on."""

import random
import re

import pytest
from msgspec.structs import replace

from inference_support import NOUNS, VERBS, function, module, quoted, stocked
from satchel.actions.edit import refilled
from satchel.actions.pack import amend, draft, find_task, pack, save_request
from satchel.actions.show import show
from satchel.actions.why import why
from satchel.records.packet import Out, Request
from satchel.records.settings import Budget

TITLE = "Merge and audit each parcel, wallet and invoice before the export"
BODY = "We load, store, render and archive a coupon or ledger, then notify the courier."


@pytest.fixture
def shop(repo):
    return stocked(repo).card("T-1", BODY, title=TITLE)


def drafted(repo, budget=4000, **request):
    project = repo.project()
    return draft(project, find_task(project, "T-1"), Request(Budget(budget), **request))


def changed(made, **choices):
    return made.with_request(amend(made.project, made.request, **choices))


def guessed(packet):
    return {item.ref for item in packet.items if item.text and item.origin == "inferred"}


def listed(packet):
    return {item.ref for item in packet.nearby}


def printed_under_nearby(packet):
    """Return each range under Nearby as an agent would write it."""
    rows = re.findall(r"^- (\S+): (.*)", packet.text.split("## Nearby")[1].split("## ")[0], re.M)
    return [f"{path}:{lines}" for path, rest in rows for lines in re.findall(r"\d+-\d+", rest)]


@pytest.mark.parametrize("seed", range(6))
def test_no_drop_brings_in_a_guess_or_a_nearby_entry_or_breaks_the_cap(shop, seed):
    dice = random.Random(seed)
    shop.write({"shop/AGENTS.md": "Keep the shop tidy.\n", "AGENTS.md": "Use tabs.\n" * 30})
    shop.card("T-1", BODY, title=TITLE, files=[f"shop/{noun}.py" for noun in NOUNS[:seed]])
    first = drafted(shop)
    refs = [item.ref for item in first.packet.items if item.ref != "T-1"]
    ranges = [f"shop/{noun}.py:{n}-{n + 20}" for noun in NOUNS for n in (1, 40)]
    for _ in range(30):
        size = dice.randint(1500, 9000)
        budget = dice.choice([Budget(size), Budget(size // 3, "tokens")])
        before = first.with_request(Request(budget, format=dice.choice(["md", "xml"])))
        before = changed(before, drop=dice.sample(refs, dice.choice([0, 0, 1])))
        before = changed(before, add=dice.sample(refs, dice.choice([0, 0, 1])))
        pinned = {choice.ref for choice in before.request.choices}
        drops = dice.sample([*refs, *ranges, *(f"shop/{noun}.py" for noun in NOUNS)], 3)
        after = changed(before, drop=[ref for ref in drops if ref not in pinned])
        assert guessed(after.packet) <= guessed(before.packet)
        assert listed(after.packet) <= listed(before.packet)
        assert after.packet.used <= budget.limit
        assert after.with_request(refilled(after.request)).packet.used <= budget.limit


def test_a_refill_gives_the_room_of_a_drop_to_the_next_guess(shop):
    before = drafted(shop, 3000)
    refs = quoted(before.packet)[:2]
    after = changed(before, drop=refs)
    again = after.with_request(refilled(after.request)).packet
    assert guessed(after.packet) < guessed(before.packet)
    assert guessed(again) - guessed(before.packet) and guessed(again).isdisjoint(refs)
    flags = [f"--drop={ref}" for ref in refs]
    assert shop.run("pack", "T-1", "--budget", 3000, *flags, "--refill").stdout == again.text


def test_a_drop_gives_its_room_to_a_link_that_was_cut(folder):
    folder.write({"a.py": module("parcel"), "b.py": module("wallet")})
    folder.card("T-1", files=["a.py", "b.py"])
    assert "def scan_wallet" not in folder.pack(budget=7000).text
    assert "def scan_wallet" in folder.pack(budget=7000, drop=["a.py"]).text


def test_a_files_ref_drops_all_its_units_and_is_named_once(shop):
    before = drafted(shop)
    path = quoted(before.packet)[0].partition(":")[0]
    text = changed(before, drop=[path]).packet.text
    assert text.count(path) == 1 and f"- Dropped by hand: {path}\n" in text


def test_a_pinned_unit_stays_when_its_file_is_dropped(shop):
    made = changed(drafted(shop), add=["shop/parcel.py::scan_parcel"], drop=["shop/parcel.py"])
    assert [ref for ref in quoted(made.packet) if "parcel.py" in ref] == [
        "shop/parcel.py::scan_parcel"
    ]


def test_a_dropped_range_takes_out_the_units_in_it(shop):
    packet = changed(drafted(shop), drop=["shop/parcel.py:1-158"]).packet
    own = [item for item in packet.items if item.candidate.path == "shop/parcel.py"]
    assert len(own) > 2 and {item.why_out for item in own} == {Out.BY_HAND}
    assert "- Dropped by hand: shop/parcel.py:1-158\n" in packet.text


def test_what_only_served_a_dropped_unit_leaves_with_it(repo):
    imports = "".join(f"import library_{n}\n" for n in range(90))
    stocked(repo).write(
        {"pay.py": f"{imports}\n\n{function('settle', '    library_7.go()' + chr(10))}"}
    )
    before = drafted(repo.card("T-1", title="Fix `settle`"), 32_000)
    assert "import library_7" in before.packet.text
    assert "import library_7" not in changed(before, drop=["pay.py::settle"]).packet.text


def test_each_range_under_nearby_works_in_show_why_add_and_drop(shop):
    made = drafted(shop, 3000)
    refs = printed_under_nearby(made.packet)
    assert len(refs) == len(made.packet.nearby) > 3
    for ref in refs[:4]:
        text = "".join(show(made.project, ref))
        (answer,) = why(made.project, made.task, ref, made.request)
        assert answer.detail == "omitted" and answer.nearby and "--add" in answer.remedy
        added = changed(made, add=[ref]).packet
        assert text in added.text and ref not in printed_under_nearby(added)
        assert set(refs) - set(printed_under_nearby(changed(made, drop=[ref]).packet)) == {ref}


def test_why_a_file_is_in_gives_the_lines_of_all_its_units(shop):
    made = drafted(shop, 8000)
    path = quoted(made.packet)[0].partition(":")[0]
    runs = [run for item in made.packet.items if item.candidate.path == path for run in item.runs]
    (answer,) = why(made.project, made.task, path, made.request)
    assert (answer.detail, answer.lines) == ("excerpt", tuple(sorted(runs)))
    assert f"Quoted: lines {runs[0][0]}-" in shop.run("why", "T-1", path, "--budget", 8000).stdout


@pytest.mark.parametrize(
    ("path", "cause"),
    [("hid/a.py", ".cursorignore hides it"), ("big.py", "it was not searched: larger than")],
)
def test_why_a_hidden_or_unsearched_file_is_out(shop, path, cause):
    shop.write({".cursorignore": "hid/\n", "hid/a.py": "a = 1\n", "big.py": "b = 1\n" * 200_000})
    made = drafted(shop, 8000)
    (answer,) = why(made.project, made.task, path, made.request)
    assert cause in answer.why_out and answer.remedy == f"--add {path} brings it in."
    assert path in {item.ref for item in changed(made, add=[path]).packet.items if item.text}


def test_saved_lines_follow_their_code_or_are_marked_stale(folder):
    project = folder.write({"a.py": module("parcel")}).card("T-1").project()
    task = find_task(project, "T-1")
    request = amend(project, Request(), add=["a.py:17-30"])
    save_request(project, task, replace(request, declared_only=True))
    folder.write({"a.py": "import os\n\n\n" + module("parcel")})
    assert (
        f"### a.py:20-33 — added by hand\n```py\ndef {VERBS[1]}_"
        in pack(folder.project(), task).text
    )
    folder.write({"a.py": module("wallet")})
    text = pack(folder.project(), task).text
    assert "Stale: the lines that were pinned as a.py:17-30" in text and "def " not in text


def test_why_asks_for_a_larger_budget_where_a_pin_alone_would_only_be_named(shop):
    shop.write({"long.py": function("weigh", lines=100) + function("other")})
    shop.card("T-1", BODY, title=TITLE, files=["long.py::other"])
    arguments = ["--budget", 2000, "--declared-only"]
    said = shop.run("pack", "T-1", "--add", "long.py::weigh", *arguments).stderr
    assert "long.py::weigh has no room" in said
    answer = shop.run("why", "T-1", "long.py::weigh", *arguments).stdout
    flags = re.search(r"--add \S+ --budget \d+", answer)[0].split()
    assert "'weigh', 99" in shop.run("pack", "T-1", "--declared-only", *flags).stdout
