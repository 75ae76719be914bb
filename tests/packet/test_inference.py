"""Guesses: which units are quoted, which are listed, and what is said of them."""

import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference_support import (
    NOUNS,
    VERBS,
    function,
    holder,
    inferred,
    item,
    module,
    quoted,
    stocked,
)
from satchel.actions.pack import find_task, pack
from support import details


@pytest.fixture
def shop(repo):
    return stocked(repo)


def test_words_of_the_task_find_a_whole_function_and_say_why(shop):
    apply = function("apply", "    dry_run = refund\n")
    shop.write({"shop/wallet.py": module("wallet", apply)})
    found = item(
        inferred(shop, "A dry run still sends refunds", budget=1800), "shop/wallet.py::apply"
    )
    assert apply.strip() in found.text
    assert (found.origin, found.detail, found.runs) == ("inferred", "whole", ((81, 95),))
    assert "lines 81-95" in found.text.partition("\n")[0]
    assert found.candidate.reason.startswith("matches ")
    assert "dry run" in found.candidate.chain[0]


@pytest.mark.parametrize("budget", range(1000, 9000, 1100))
def test_no_short_function_is_ever_quoted_in_part(shop, budget):
    packet = inferred(shop, "Audit, merge or archive a wallet, coupon or basket", budget=budget)
    for name in (f"{verb}_{noun}" for verb in VERBS for noun in NOUNS):
        assert (f"'{name}'" in packet.text) == (function(name).strip() in packet.text)


def test_a_larger_budget_is_not_filled_with_weak_guesses(shop):
    title = "Audit, merge or archive a wallet, coupon or basket"
    usual, huge = (inferred(shop, title, budget=budget) for budget in (32_000, 200_000))
    assert quoted(usual) == quoted(huge)
    assert len(quoted(usual)) < 40


def test_nearby_lists_unquoted_units_with_their_true_lines(shop):
    packet = inferred(shop, "Audit, merge or archive a wallet, coupon or basket", budget=3000)
    section = packet.text.partition("## Nearby\n")[2].partition("## Gaps")[0]
    assert len(packet.nearby) > 5
    for each in packet.nearby:
        path, _, name = each.ref.partition("::")
        first, last = each.candidate.span
        assert f"{name} {first}-{last}" in section
        lines = (shop.root / path).read_text().splitlines()[first - 1 : last]
        assert "\n".join(lines) == function(name).strip()
        assert not each.text


def test_a_block_of_a_long_function_brings_its_head(shop):
    checks = [f"    if order.field_{n}:\n        fill(order, {n})\n" for n in range(90)]
    checks[60] = "    if order.refund_window_expired:\n        reject_refund(order)\n"
    shop.write({"shop/till.py": f"def settle(\n    order,\n):\n{''.join(checks)}"})
    packet = inferred(shop, "Reject a refund once its window expired", budget=2800)
    block = holder(packet, checks[60])
    assert "in settle" in block.text.partition("\n")[0]
    assert item(packet, "shop/till.py:1-3").detail == "whole"
    assert "field_0:" not in packet.text


def test_small_neighbours_share_one_item(shop):
    small = "".join(f"def refund_{n}(window):\n    return window + {n}\n\n\n" for n in range(3))
    shop.write({"shop/wallet.py": module("wallet", small)})
    found = holder(inferred(shop, "Shorten the refund window"), small.strip())
    assert found.ref == "shop/wallet.py:81-90"


def test_a_similar_commit_leads_to_the_unit_that_it_changed(shop):
    changed = module("courier").replace("'audit_courier', 2)", "'audit_courier', 2, tz=None)")
    shop.write({"shop/courier.py": changed}).commit("Handle daylight saving")
    packet = inferred(shop, "Daylight saving breaks again", budget=1800)
    found = item(packet, "shop/courier.py::audit_courier")
    assert (found.detail, found.candidate.reason) == ("whole", "changed by a related commit")
    assert found.candidate.chain[0].endswith("Handle daylight saving")


def test_a_settings_file_competes_with_code(shop):
    jobs = "".join(
        f"{noun}:\n  image: a\n  retries: 1\n  steps: [{'x, ' * 40}]\n" for noun in NOUNS
    )
    nightly = "nightly:\n  cron: daily\n  timezone: utc\n  retries: 2\n"
    shop.write({"deploy/jobs.yaml": jobs + nightly})
    assert nightly in inferred(shop, "Run the nightly cron in the local timezone").text


def test_a_file_is_found_by_its_name_alone(shop):
    shop.write({"shop/refund_window.py": function("apply")})
    assert quoted(inferred(shop, "Shorten the refund window")) == ["shop/refund_window.py"]


def test_a_template_that_the_title_names_is_found(shop):
    shop.write({"web/receipt.html": "<p>Thanks</p>\n", "web/home.html": "<p>Hello</p>\n"})
    assert quoted(inferred(shop, "Show a logo on the receipt")) == ["web/receipt.html"]


def test_only_notes_that_bear_on_the_task_come_in(shop):
    text = "# Expiry\nAn expired coupon is archived, and never merged.\n"
    shop.write(
        {
            ".satchel/notes/expiry.md": f"---\nkind: decision\n---\n{text}",
            ".satchel/notes/old.md": f"---\nstatus: superseded\n---\n{text}So we thought.\n",
            ".satchel/notes/naming.md": "# Naming\nCall a coupon a coupon.\n",
            "CHANGELOG.md": f"{text}Released.\n",
            "copy.md": "# Archive expired coupons\n",
        }
    )
    packet = inferred(shop, "Archive expired coupons")
    assert [ref for ref in details(packet) if ".md" in ref] == [".satchel/notes/expiry.md"]


def test_what_a_project_hides_from_agents_is_not_inferred_and_the_footer_says_so(shop):
    shop.write({"shop/vault.py": function("zebra_quartz", "    LEAK = 1\n")})
    shop.write(
        {
            "shop/pay.py": "from shop.vault import zebra_quartz\n"
            + function("pay", "    zebra_quartz()\n")
        }
    )
    packet = inferred(shop.write({".cursorignore": "vault.py\n"}), "Fix zebra_quartz in pay()")
    assert "def pay(" in packet.text
    assert "LEAK" not in packet.text
    assert "vault.py" not in packet.text
    assert "files that .cursorignore hides" in packet.text


def test_a_linked_file_that_is_too_large_opens_with_its_best_unit(shop):
    apply = function("apply", "    refund()\n")
    shop.write({"shop/wallet.py": "import os\n\n\n" + module("wallet", apply)})
    found = item(
        inferred(shop, "Refunds are sent twice", budget=3200, files=["shop/wallet.py"]),
        "shop/wallet.py",
    )
    assert found.detail == "excerpt"
    assert apply.strip() in found.text


def test_a_long_test_file_in_scope_is_quoted_where_it_matches(shop):
    wanted = function("test_it", "    refund_window()\n")
    shop.write({"tests/test_wallet.py": module("wallet", wanted)})
    packet = inferred(
        shop, "Shorten the refund window", budget=2400, files=["tests/test_wallet.py"]
    )
    assert wanted.strip() in packet.text


def test_an_item_is_flagged_as_redacted_only_where_it_quotes_a_secret(shop):
    key = "ghp" + "_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    text = module("wallet", function("apply", "    dry_run = refund\n")) + f"TOKEN = '{key}'\n"
    shop.write({"shop/wallet.py": text}).card("T-1", title="A dry run still sends refunds")
    guess = item(shop.pack(infer=True), "shop/wallet.py::apply")
    pin = item(shop.pack(add=["shop/wallet.py"]), "shop/wallet.py")
    assert (guess.flags, "redacted" in guess.text) == ((), False)
    assert (pin.flags, "redacted" in pin.text.partition("\n")[0]) == (("redacted",), True)


def test_a_guess_brings_the_nested_rules_that_govern_it(shop):
    shop.write({"till/AGENTS.md": "Never round down.\n", "till/a.py": function("zebra_quartz")})
    assert "Never round down" in inferred(shop, "Fix zebra_quartz").text
    assert "Never round down" not in inferred(shop, "Fix merge_coupon").text


@pytest.mark.parametrize("title", ["Review these files", "Fix the bug", "Zebra quartz", "?"])
def test_a_task_that_points_nowhere_gets_no_guesses(shop, title):
    shop.write({"shop/files.py": function("review_file")})
    assert quoted(inferred(shop, title)) == []


def test_declared_only_infers_nothing(shop):
    assert quoted(shop.card("T-1", title="Fix merge_coupon").pack()) == []


def test_a_cited_line_comes_first_in_its_file(shop):
    packet = inferred(shop, "Tariffs load wrongly", "See shop/tariff.py, at line 132.", 1600)
    assert "def rank_tariff" in packet.text


def test_private_ignored_and_closed_files_are_never_inferred(shop):
    secret = function("zebra_quartz", "    LEAK = 1\n")
    shop.write({"closed/a.py": secret}).commit("Add zebra quartz")
    inferred(shop, "Fix zebra_quartz")
    shop.write({".gitignore": "local.py\n", "local.py": secret, ".env": secret})
    shop.write({".satchel/config.toml": '[access]\nno_read = ["closed/"]'})
    assert "LEAK" not in inferred(shop, "Fix zebra_quartz").text


def test_an_updated_index_ranks_exactly_as_a_fresh_one(shop):
    title = "Audit and export each wallet, parcel and invoice"
    inferred(shop, title)
    shop.write({"shop/wallet.py": module("purse"), "a.py": module("invoice", function("x"))})
    (shop.root / "shop/parcel.py").unlink()
    updated = inferred(shop, title, budget=5000).text
    shutil.rmtree(shop.root / ".satchel/cache")
    for seed in "12":
        env = {"PYTHONHASHSEED": seed, "PATH": os.environ["PATH"]}
        assert shop.run("pack", "T-1", "--budget", 5000, env=env).stdout == updated


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*NOUNS, *VERBS, "`", "```\n", "\n", "shop/tariff.py:999", "退款"]))
)
def test_any_task_gives_a_packet_within_its_budget_with_a_chain_for_each_guess(shop, words):
    packet = inferred(shop, "Work", " ".join(words), budget=2500)
    assert len(packet.text) <= 2500
    assert all(each.candidate.chain for each in packet.items if each.origin == "inferred")


def test_many_stale_outcomes_share_one_warning(shop):
    names = [f"D-{n}" for n in range(6)]
    for name in names:
        shop.card(name, status="done")
        shop.write({"shop/wallet.py": module(f"wallet{name[-1]}")}).commit(f"{name}: Change it")
    shop.card("T-1", depends_on=names).write({"shop/wallet.py": "gone = True\n"})
    warnings = shop.pack().warnings
    assert [line.partition(" ")[0] for line in warnings] == ["D-0's", "D-1's", "D-2's", "Stale"]
    assert "D-3, D-4" in warnings[-1]


def test_a_file_that_shrinks_after_the_index_looked_gives_a_packet(shop):
    project = shop.card("T-1", title="Audit the wallet and the coupon").project()
    assert "shop/wallet.py" in project.index
    shop.write({f"shop/{noun}.py": "" for noun in NOUNS})
    assert "def " not in pack(project, find_task(project, "T-1")).text


def test_a_wide_commit_brings_in_no_file_that_shares_no_word_with_the_task(repo):
    repo.write({f"{noun}.py": function(noun, lines=2) for noun in NOUNS}).commit("Wallet totals")
    assert quoted(inferred(repo, "Round the wallet totals")) == ["wallet.py"]


def test_a_short_match_in_an_unlikely_file_is_listed_and_not_quoted(shop):
    scrap = function("show_menu", "    # Lists each tariff, its zone and surcharge.\n", lines=1)
    tariff = module("tariff", function("add_surcharge", "    # By zone.\n"))
    shop.write({"shop/menu.py": scrap + function("draw", lines=30), "shop/tariff.py": tariff})
    packet = inferred(shop, "shop/tariff.py:70: the surcharge of a tariff is wrong in one zone")
    assert {ref.partition(":")[0] for ref in quoted(packet)} == {"shop/tariff.py"}
    assert "shop/menu.py::show_menu" in [each.ref for each in packet.nearby]
