"""What evidence does to a packet."""

import re

from satchel.actions.pack import manifest_json, pack
from satchel.records.errors import OverBudget
from satchel.records.packet import MINIMIZE, Choice, Request
from satchel.records.settings import Budget

HUGE_FAILURE = """\
for n in range(20000): print('retrying step', n, flush=True)
import deep
"""
DEEP = "def even(n): return odd(n + 1)\ndef odd(n): return even(n + 1)\neven(0)\n"


def packed(shop, task="T-1", budget=6000, **request):
    project = shop.project()
    return pack(project, project.board.get(task), Request(Budget(budget), **request))


def item(packet, ref):
    return next(each for each in packet.items if each.ref == ref)


def smallest(shop, task):
    try:
        return packed(shop, task, 1)
    except OverBudget as error:
        return packed(shop, task, int(error.needs))


def test_one_requirement_in_a_large_project_brings_only_what_bears_on_it(shop):
    topics = [f"topic{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    requirements = "".join(
        f"### Requirement {n}\n\n**User Story:** As a clerk I want {topic}.\n\n"
        f"#### Acceptance Criteria\n\n1. WHEN asked THEN the shop SHALL offer {topic}\n\n"
        for n, topic in enumerate(["refunds", *topics], 1)
    )
    design = "".join(
        f"## Handling {topic}\n\n{f'All about {topic}. ' * 40}\n\n" for topic in topics
    )
    design += "## Refunds\n\nRefunds go through the ledger in reverse.\n"
    tasks = (
        "- [ ] 1. Offer refunds\n  - Change `money.py` and `other.py`\n  - _Requirements: 1.1_\n"
    )
    tasks += "".join(f"- [ ] {n}. Build {topic}\n" for n, topic in enumerate(topics, 2))
    shop.write(
        {
            ".kiro/specs/shop/requirements.md": f"# Requirements\n\n{requirements}",
            ".kiro/specs/shop/design.md": f"# Design\n\n{design}",
            ".kiro/specs/shop/tasks.md": tasks,
            "AGENTS.md": "Money is whole cents.\n",
            "notes/chat-transcript.md": "User: shall we offer refunds?\nAssistant: surely.\n" * 300,
        }
    )
    shop.check(
        "[print('compiling unit', n) for n in range(9000)]; print(42, 'passed')", task="shop/1"
    )
    packet = packed(shop, "shop/1")
    wanted = ["SHALL offer refunds", "ledger in reverse", "Money is whole cents", "import CENT"]
    wanted += ["x = 1", "42 passed", "satchel show evidence:1"]
    assert [each for each in wanted if each not in packet.text] == []
    assert not re.search(r"topic\w|surely|compiling unit \d", packet.text)
    assert item(packet, "evidence:1").cost < 400
    assert MINIMIZE in manifest_json(packet)


def test_one_short_interface_is_whole_and_the_principle_is_not_named(repo):
    repo.write({"api.py": "def cents(value: float) -> int: ...\n"}).card("T-1", files=["api.py"])
    packet = packed(repo)
    assert item(packet, "api.py").detail == "whole"
    assert MINIMIZE not in packet.text + manifest_json(packet)


def test_a_huge_failure_gives_its_cause_and_none_of_its_repeats(shop):
    shop.write({"deep.py": DEEP}).check(HUGE_FAILURE)
    text = item(packed(shop), "evidence:1").text
    wanted = ["import deep", "failed (exit 1)", "RecursionError", "satchel show evidence:1"]
    assert [each for each in wanted if each not in text] == []
    assert (text.count(", in even"), text.count(", in odd")) == (1, 1)
    assert not re.search(r"retrying step [1-9]", text)


def test_the_smallest_packet_still_holds_a_dependencys_failure_even_when_stale(shop):
    shop.write({"deep.py": DEEP}).check(HUGE_FAILURE)
    packet = smallest(shop.write({"units.py": "CENT = 1\n"}), "T-2")
    failure = item(packet, "evidence:1")
    assert failure.origin == "required"
    assert {"failed", "stale"} <= set(failure.candidate.flags)
    assert "RecursionError" in failure.text


def test_stale_items_stay_and_the_footer_names_the_commit_and_the_file(shop):
    shop.check()
    shop.finish(outcome="Money is cents.")
    assert "stale" not in packed(shop, "T-2").text
    packet = packed(shop.write({"units.py": "CENT = 1\n"}), "T-2")
    since = f"stale: recorded at {shop.git('rev-parse', 'HEAD')[:7]}, and units.py has changed"
    for ref in ("T-1", "evidence:1"):
        assert "stale" in item(packet, ref).text
        assert any(ref in line and since in line for line in packet.text.split("\n")[-12:])


def test_a_finished_task_that_fails_is_a_conflict_with_both_sides(shop):
    shop.check()
    shop.finish(outcome="Money is cents.")
    shop.check("1 / 0")
    text = smallest(shop, "T-2").text
    assert "Money is cents." in text
    assert "ZeroDivisionError" in text
    assert "decision record" in packed(shop, "T-2").text
    assert "conflict: T-1 is done, but" in shop.run("check", code=1).stdout


def test_routine_evidence_and_logs_go_in_only_by_hand(shop):
    shop.check("print('look' + 'ed')", routine=True)
    shop.write({"ci.log": "ok 1 - fine\n" * 50_000 + "error: the linker is missing\n"})
    assert "evidence:1" not in packed(shop).text
    text = packed(shop, choices=(Choice("evidence:1"), Choice("ci.log"))).text
    assert "looked" in text
    assert "error: the linker is missing" in text
    assert "ok 1" not in text
