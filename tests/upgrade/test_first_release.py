"""A project that commit e778c17 wrote opens whole.

The data in `e778c17/` is that release's own output, and must never be written again by a later
one. The commit that it names is not in the test's repository, as after a squashed merge.
"""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from satchel.actions.bearing import bearing
from satchel.actions.check import check
from satchel.actions.checkpoint import checkpoint
from satchel.actions.pack import find_task, pack, save_request, saved_request
from satchel.actions.receipts import list_receipts
from satchel.actions.show import show
from satchel.govern.claims import folder_identity

DATA = Path(__file__).with_name("e778c17")
PINNED = ["BANNER_BODY", "TAX_RATE_BODY", "SHIPPING_FEE_BODY"]  # A file, a symbol and a range.
DROPPED = ["LEGACY_BODY", "COUPON_DROPPED_BODY"]  # A file and a range, both in the task's scope.


@pytest.fixture
def old(repo):
    shutil.copytree(DATA / "project", repo.root, dirs_exist_ok=True)
    repo.commit("Open the shop")
    local = repo.root / ".satchel/local"
    shutil.copytree(DATA / "receipts", local / "receipts")
    (local / ".gitignore").write_text("*\n")
    dump = (DATA / "journal.sql").read_text()
    dump = dump.replace("@SEAL@", folder_identity(repo.root)).replace("@ROOT@", str(repo.root))
    with closing(sqlite3.connect(local / "journal.sqlite")) as journal:
        journal.executescript(dump)
    return repo


def assert_choices_hold(text):
    assert [body for body in PINNED if body not in text] == []
    assert [body for body in DROPPED if body in text] == []
    assert "COUPON_KEPT_BODY" in text


def test_cards_and_their_links(old):
    listing = old.json("tasks")
    found = {task["id"]: (task["status"], task["depends_on"]) for task in listing["tasks"]}
    assert found == {
        "SHOP-1": ("done", []),
        "SHOP-2": ("todo", ["SHOP-1"]),
        "SHOP-3": ("todo", ["SHOP-2"]),
    }
    assert listing["problems"] == []
    text = old.run("pack", "SHOP-2", "--declared-only").stdout
    assert "An empty cart totals zero" in text
    assert "def total(prices)" in text
    assert "Round each price, never the sum." in text


def test_hand_choices_budget_and_note(old):
    manifest = old.json("pack", "SHOP-2")
    assert_choices_hold(manifest["text"])
    assert manifest["budget"]["limit"] == 12_000
    assert "Keep it small." in manifest["text"]
    declared = old.run("pack", "SHOP-2", "--declared-only").stdout
    assert "TAX_EXEMPT_BODY" not in declared
    assert "SHIPPING_ZONE_BODY" not in declared


def test_hand_choices_survive_being_saved_again(old):
    project = old.project()
    task = find_task(project, "SHOP-2")
    request = saved_request(project, task)
    assert {choice.ref: choice.detail for choice in request.choices} == {
        "src/banner.py": None,
        "src/tax.py::rate": None,
        "src/shipping.py:5-6": None,
        "src/legacy.py": "omitted",
        "src/coupons.py:5-6": "omitted",
    }
    save_request(project, task, request)
    assert_choices_hold(pack(old.project(), task).text)


def test_the_outcome_holds_until_its_code_changes(old):
    text = old.run("pack", "SHOP-2").stdout
    assert "cents() rounds to the nearest cent." in text
    assert "python -m unittest tests.check_money" in text
    assert not check(old.project())
    old.write({"src/money.py": "def cents(value):\n    return 0\n"})
    (problem,) = check(old.project())
    assert "SHOP-1" in problem.message
    assert "src/money.py" in problem.message


def test_the_claim_and_its_checkpoint(old):
    expected = {
        "task": "SHOP-2",
        "owner": "cart-agent",
        "phase": "verification",
        "scope": "src/cart.py",
        "next_safe_task": "Handle refunds",
        "boundary_verdict": "unsafe",
        "blockers": ["The price list is missing"],
        "risks": ["Old carts hold floats"],
        "notes": ["Prices arrive as strings"],
    }
    printed = old.json("bearing")
    assert {key: printed[key] for key in expected} == expected
    text = old.run("pack", "SHOP-2").stdout
    assert "The price list is missing" in text
    assert "Handle refunds" in text
    _, taken = checkpoint(old.project(), blockers=["The till is off"])
    assert taken.blockers == ("The price list is missing", "The till is off")


def test_evidence_and_its_receipts(old):
    runs = [(run["ref"], run["task"], run["result"]) for run in old.json("receipts")["receipts"]]
    assert runs == [
        ("evidence:1", "SHOP-1", "passed"),
        ("evidence:2", "SHOP-2", "passed"),
        ("evidence:3", "SHOP-2", "failed"),
    ]
    assert all(receipt.size for receipt in list_receipts(old.project()))
    assert "Ran 1 test" in old.run("show", "evidence:1").stdout
    assert "The total is off by one cent." in "".join(show(old.project(), "evidence:3"))
    assert "The total is off by one cent." in old.run("pack", "SHOP-2").stdout
    found = bearing(old.project())
    assert ["evidence:2" in fact for fact in found.facts] == [True]
    assert ["evidence:3" in failure for failure in found.failing] == [True]
    assert "evidence:3" in old.run("done", "SHOP-2", code=1).stderr


def test_new_evidence_follows_the_old(old):
    assert old.json("bearing")["stale"] == []
    assert "evidence:4" in old.run("run", "--", sys.executable, "-c", "pass").stdout
    assert "The total is off by one cent." in old.run("show", "evidence:3").stdout
