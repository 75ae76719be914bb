import os
import shutil
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satchel.actions.pack import find_task, pack
from satchel.packet.rank.mentions import mentions_in
from satchel.packet.rank.query import query_of
from satchel.sources.trackers.text import text_task
from support import details

NOUNS = ["parcel", "wallet", "invoice", "coupon", "ledger", "basket", "courier", "tariff"]
VERBS = ["load", "store", "merge", "render", "audit", "archive", "export", "notify", "rank", "scan"]


def function(name, body="", lines=6):
    steps = "".join(f"    value = step(value, '{name}', {n})\n" for n in range(lines))
    return f"def {name}(value):\n{body}{steps}    return value\n\n\n"


def module(noun, extra=""):
    found = [function(f"{verb}_{noun}") for verb in VERBS]
    return "".join((*found[:5], extra, *found[5:]))


@pytest.fixture
def shop(repo):
    repo.write({f"shop/{noun}.py": module(noun) for noun in NOUNS}).commit("Start")
    return repo


def inferred(repo, title, body="", budget=32_000, **fields):
    return repo.card("T-1", body, title=title, **fields).pack(budget=budget, infer=True)


def item(packet, ref):
    return next(each for each in packet.items if each.ref == ref)


def source(packet):
    return [each.ref for each in packet.items if each.section == "source" and each.text]


def test_words_of_the_task_find_a_function_and_say_why(shop):
    shop.write({"shop/wallet.py": module("wallet", function("apply", "    dry_run = refund\n"))})
    packet = inferred(shop, "A dry run still sends refunds", budget=1500)
    found = item(packet, "shop/wallet.py")
    assert "def apply(value)" in found.text
    assert (found.origin, found.detail) == ("inferred", "excerpt")
    assert found.candidate.reason.startswith('matches "')
    assert "has the task's words" in found.candidate.chain[0]


@pytest.mark.parametrize("title", ["Fix `merge_coupon` for empty input", "merge_coupon() is slow"])
def test_a_task_that_names_one_function_gets_it_and_little_else(shop, title):
    packet = inferred(
        shop, title, "It should return early when a coupon, basket or parcel is gone."
    )
    assert function("merge_coupon").strip() in packet.text
    assert item(packet, "shop/coupon.py").candidate.reason == "defines merge_coupon"
    assert packet.used < 3500


@pytest.mark.parametrize("title", ["Review these files", "Fix the bug", "Zebra quartz", "?"])
def test_a_task_that_points_nowhere_gets_no_guesses(shop, title):
    shop.write({"shop/files.py": function("review_file")})
    assert source(inferred(shop, title)) == []


def test_declared_only_infers_nothing(shop):
    assert source(shop.card("T-1", title="Fix merge_coupon").pack()) == []


def test_a_cited_line_comes_first_in_its_file(shop):
    packet = inferred(shop, "Tariffs load wrongly", "See shop/tariff.py, at line 83.", 1300)
    assert "def rank_tariff" in packet.text


def test_a_quoted_message_finds_the_line_that_raises_it(shop):
    for noun, words in (("ledger", "seal was not broken"), ("basket", "broken seal was not")):
        shop.write({f"shop/{noun}.py": module(noun, function("go", f"    fail('{words}')\n"))})
    assert (
        source(inferred(shop, "It stops", 'It says "seal was not broken".'))[0] == "shop/ledger.py"
    )


def test_a_similar_commit_leads_to_the_lines_that_it_wrote(shop):
    changed = module("courier").replace("'audit_courier', 2)", "'audit_courier', 2, tz=None)")
    shop.write({"shop/courier.py": changed}).commit("Handle daylight saving")
    found = item(inferred(shop, "Daylight saving breaks again", budget=1200), "shop/courier.py")
    assert "def audit_courier" in found.text
    assert found.candidate.chain[-1].endswith("changed it: Handle daylight saving")


def test_the_interfaces_that_the_scope_imports_come_as_signatures(shop):
    caller = "from shop.ledger import scan_ledger\n\ndef pay():\n    return scan_ledger(1)\n"
    shop.write({"shop/pay.py": caller})
    found = item(inferred(shop, "Tidy up", files=["shop/pay.py"]), "shop/ledger.py")
    assert (found.detail, found.candidate.reason) == ("outline", "imported by pay.py")
    assert "def scan_ledger(value):" in found.text
    assert "load_ledger" not in found.text
    assert found.candidate.chain == ("shop/pay.py:1 imports shop/ledger.py::scan_ledger",)


def test_a_finished_dependency_gives_the_interfaces_that_it_added(shop):
    added = function("convert") + function("_helper")
    shop.card("T-0", status="done").write({"shop/tariff.py": module("tariff", added)})
    shop.commit("T-0: rates")
    found = item(inferred(shop, "Tidy up", depends_on=["T-0"]), "shop/tariff.py")
    assert found.candidate.reason == "added by T-0"
    assert "def convert(value):" in found.text
    assert "_helper" not in found.text
    assert "load_tariff" not in found.text


def test_the_test_to_extend_is_named_at_a_small_budget_and_quoted_at_a_large_one(shop):
    for noun in ("coupon", "wallet"):
        tests = "".join(function(f"test_{verb}_{noun}") for verb in VERBS)
        shop.write({f"tests/test_{noun}.py": f"import shop.{noun}\n\n\n{tests}"})
    title = "Merging and storing a coupon loses its basket or parcel"
    small, large = (inferred(shop, title, budget=budget) for budget in (3500, 32_000))
    assert details(small)["tests/test_coupon.py"] == "outline"
    assert item(large, "tests/test_coupon.py").candidate.reason == "tests coupon.py"
    assert details(large)["tests/test_coupon.py"] == "excerpt"
    assert "tests/test_wallet.py" not in details(large)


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
    assert [ref for ref in details(packet) if ref.endswith(".md")] == [".satchel/notes/expiry.md"]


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


def test_a_cut_mark_uses_a_bare_name_only_where_it_means_one_file(shop):
    shop.write({"old/wallet.py": "x = 1\n"})
    text = inferred(
        shop, "merge_coupon and merge_wallet and merge_parcel disagree", budget=2200
    ).text
    assert "[cut: coupon.py:" in text
    assert "[cut: shop/wallet.py:" in text
    ref = text.partition("[cut: coupon.py:")[2].partition("]")[0].partition(";")[0]
    assert "_coupon(value)" in shop.run("show", f"coupon.py:{ref}").stdout


@pytest.mark.parametrize(
    ("text", "path", "spans", "frames"),
    [
        ("See pkg/io/read.py:10-20.", "pkg/io/read.py", ((10, 20),), ()),
        ("In `read.py` (lines 7-9)", "pkg/io/read.py", ((7, 9),), ()),
        ("https://host.invalid/o/r/blob/main/pkg/io/read.py#L5", "pkg/io/read.py", ((5, 5),), ()),
        ('File "C:\\env\\pkg\\io\\read.py", line 3, in f', "pkg/io/read.py", (), ((3, 3),)),
        ("```\n  at f (/app/web/util.ts:8:2)\n```", "web/util.ts", (), ((8, 8),)),
        ("pkg.io.open_all fails", "pkg/io/__init__.py", (), ()),
    ],
)
def test_places_are_read_from_paths_links_frames_and_modules(text, path, spans, frames):
    paths = ["pkg/io/read.py", "pkg/io/__init__.py", "web/util.ts", "cli/util.ts"]
    assert [(p.path, p.spans, p.frames) for p in mentions_in(text, paths)] == [
        (path, spans, frames)
    ]


def test_a_bug_forms_headings_and_set_up_are_not_searched():
    form = "Slow tariff\n### Steps to reproduce\nScan.\n### OS\nUbuntu\n## Also\nsix 1.2.3"
    assert query_of(text_task(form, "T")).topics == {"slow", "tariff", "scan"}


@pytest.mark.parametrize(
    "unit", ["a", "a_", "a.", "a/", "-", "`", '"', "<!--", "1.", " ", "#", "aB"]
)
def test_a_task_of_one_very_long_line_is_read(unit):
    query = query_of(text_task(f"Tariff\n\n{unit * 200_000}", "T"))
    assert "tariff" in query.topics
    assert mentions_in(query.text, ["b.py"]) == []


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*NOUNS, *VERBS, "`", "```\n", "\n", "shop/tariff.py:999", "退款"]))
)
def test_any_task_gives_a_packet_within_its_budget_with_a_chain_for_each_guess(shop, words):
    packet = inferred(shop, "Work", " ".join(words), budget=2500)
    assert len(packet.text) <= 2500
    assert all(each.candidate.chain for each in packet.items if each.origin == "inferred")


def test_a_task_that_names_several_definitions_gets_them_all(shop):
    packet = inferred(shop, "merge_coupon, scan_wallet, load_tariff and rank_parcel need a flag")
    for name in ("merge_coupon", "scan_wallet", "load_tariff", "rank_parcel"):
        assert function(name).strip() in packet.text


def test_a_named_function_brings_the_signatures_of_its_own_files_helpers(shop):
    shop.write({"shop/wallet.py": module("wallet", function("top_up", "    scan_wallet(1)\n"))})
    assert "def scan_wallet(value):" in inferred(shop, "`top_up` must refuse zero").text


def test_a_template_that_the_title_names_is_found(shop):
    shop.write({"web/receipt.html": "<p>Thanks</p>\n", "web/home.html": "<p>Hello</p>\n"})
    assert source(inferred(shop, "Show a logo on the receipt")) == ["web/receipt.html"]


def test_a_test_that_is_a_call_is_quoted_from_its_first_line(shop):
    body = "    expect(steps.next()).toBe(true);\n\n" * 9
    cases = (f'  it("handles {noun}", () => {{\n{body}    use({noun});\n  }});\n' for noun in NOUNS)
    shop.write({"cart.ts": "export function totalOf(tariff) {\n  return tariff;\n}\n"})
    shop.write({"cart.test.ts": f'describe("cart", () => {{\n{"".join(cases)}}});\n'})
    found = item(inferred(shop, "`totalOf` ignores the tariff"), "cart.test.ts")
    assert found.text.split("\n")[2] == '  it("handles tariff", () => {'


def test_a_files_imports_never_come_before_its_code(shop):
    imports = "".join(f"from lib.{noun} import refund_{noun}, zebra_{noun}\n" for noun in NOUNS)
    shop.write({"shop/wallet.py": imports + module("wallet")})
    pieces = item(inferred(shop, "Zebra refunds fail"), "shop/wallet.py").candidate.pieces
    assert [piece.start for piece in pieces].index(1) > 0


def test_a_long_note_leaves_room_for_inferred_code(shop):
    shop.write({"plan.md": "".join(f"## Step {n}\n{'Do it well. ' * 15}\n" for n in range(40))})
    got = details(inferred(shop, "Fix `merge_coupon`", budget=2400, notes=["plan.md"]))
    assert (got["plan.md"], got["shop/coupon.py"]) == ("excerpt", "excerpt")


def long_function(name, special):
    """Sixty checks of two lines each, of which the thirtieth is `special`."""
    checks = [
        f"    if order.field_{n} is None:\n        fill(order, {n}, 'field')\n" for n in range(60)
    ]
    checks[30] = special
    return f"def {name}(order):\n{''.join(checks)}    return order\n\n\n"


REFUND = (
    "    if order.refund_window_expired:\n        reject_refund(\n            order,\n        )\n"
)


def test_a_small_budget_takes_the_matching_statements_of_a_long_function(shop):
    shop.write({"shop/wallet.py": module("wallet", long_function("settle", REFUND))})
    found = item(
        inferred(shop, "Reject a refund once its window expired", budget=1100), "shop/wallet.py"
    )
    assert REFUND in found.text
    assert "in settle)" in found.text
    assert "field_0 " not in found.text


@pytest.mark.parametrize("budget", range(1000, 5000, 450))
def test_an_excerpt_holds_whole_statements_and_small_functions_and_no_small_holes(shop, budget):
    text = module("wallet", long_function("settle", REFUND))
    shop.write({"shop/wallet.py": text})
    title = "Reject a refund once its window expired, and audit or archive the wallet"
    runs, lines = (
        item(inferred(shop, title, budget=budget), "shop/wallet.py").runs,
        text.split("\n"),
    )
    for first, last in runs:
        assert lines[first - 1].startswith(("def ", "    if order", "    return order"))
        assert not lines[last - 1].endswith((":", "(", ",")) and "step(" not in lines[last - 1]
    for (_, before), (after, _) in pairwise(runs):
        assert len("\n".join(lines[before : after - 1])) > 100


def test_a_cut_names_the_function_that_follows_only_if_it_hides_its_start(shop):
    steps = long_function("settle", REFUND).replace("fill(order, 55,", "refund_window(order,")
    shop.write({"shop/wallet.py": steps})
    found = item(
        inferred(shop, "Reject a refund once its window expired", budget=1300), "shop/wallet.py"
    )
    assert len(found.runs) > 1
    assert found.text.count("in settle") == (found.runs[0][0] > 1)


def test_the_one_function_that_a_task_names_has_no_holes(shop):
    repeated = "    value = step(value)\n    check(value)\n\n" * 60
    whole = function("merge_voucher", repeated)
    shop.write({"shop/wallet.py": module("wallet", whole)})
    assert whole.strip() in inferred(shop, "Fix `merge_voucher` for an empty coupon basket").text


def test_a_long_test_file_in_scope_is_quoted_where_it_matches_and_not_from_its_imports(shop):
    imports = "".join(f"from shop.{noun} import load_{noun}\n" for noun in NOUNS)
    tests = {
        f"tests/test_{noun}.py": imports
        + module(noun, function("test_it", "    refund_window()\n"))
        for noun in ("wallet", "coupon")
    }
    packet = inferred(
        shop.write(tests), "Shorten the refund window", budget=2400, files=list(tests)
    )
    assert all("refund_window()" in item(packet, path).text for path in tests)


def test_an_item_is_flagged_as_redacted_only_where_it_quotes_a_secret(shop):
    key = "ghp" + "_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    text = module("wallet", function("apply", "    dry_run = refund\n")) + f"TOKEN = '{key}'\n"
    shop.write({"shop/wallet.py": text}).card("T-1", title="A dry run still sends refunds")
    guess = item(shop.pack(budget=1100, infer=True), "shop/wallet.py")
    pin = item(shop.pack(add=["shop/wallet.py"]), "shop/wallet.py")
    assert (guess.flags, "redacted" in guess.text) == ((), False)
    assert (pin.flags, "(redacted)" in pin.text) == (("redacted",), True)


def test_many_stale_outcomes_share_one_warning(shop):
    names = [f"D-{n}" for n in range(6)]
    for name in names:
        shop.card(name, status="done")
        shop.write({"shop/wallet.py": module(f"wallet{name[-1]}")}).commit(f"{name}: Change it")
    shop.card("T-1", depends_on=names).write({"shop/wallet.py": "gone = True\n"})
    warnings = shop.pack().warnings
    assert [line.partition(" ")[0] for line in warnings] == ["D-0's", "D-1's", "D-2's", "Stale"]
    assert "D-3, D-4" in warnings[-1]


def test_a_link_is_searched_only_for_the_path_of_its_file():
    text = "Wrong\n\nSee https://forge.example/acme/shop/blob/3f2a9c1/tariff.py and https://x.example/faq"
    topics = query_of(text_task(f"{text}\n\n_No response_", "T-1")).topics
    assert topics == {"wrong", "see", "tariff", "py"}


def test_a_ruby_predicate_counts_as_the_one_named_function(shop):
    names = [f"{verb}_{noun}?" for verb in VERBS for noun in NOUNS]
    methods = [f"def {name}(ip)\n  filter(ip, :{name})\nend\n\n" for name in names]
    packet = inferred(
        shop.write({"lib/proxy.rb": "".join(methods)}), "Fix merge_tariff?() for IPv6"
    )
    assert "def merge_tariff?(ip)\n  filter" in packet.text
    assert packet.used < 4000


def test_a_plain_word_names_a_method_when_the_title_is_about_it(shop):
    method = "class Till:\n    def store(self, value):\n        return step(value)\n"
    shop.write({"shop/till.py": method})
    packet = inferred(shop, "store is slow for a large wallet, basket or parcel")
    assert method in packet.text
    assert packet.used < 4000


def test_a_class_named_beside_a_method_does_not_stand_for_its_constructor(shop):
    steps = "        total += weigh(item, total);\n" * 12
    method = f"    int addItem(int item) {{\n{steps}        return total;\n    }}\n"
    made = "    CashTill(int total) {\n        this.total = total;\n    }\n"
    rest = "".join(f"    int {verb}All() {{\n{steps}    }}\n" for verb in VERBS)
    shop.write({"src/CashTill.java": f"class CashTill {{\n{made}{rest}{method}}}\n"})
    assert method in inferred(shop, "Log each call of addItem in src/CashTill.java").text


def test_a_named_function_is_its_definition_and_not_its_declaration(shop):
    steps = "".join(f"    total += weigh(files, {n});\n" for n in range(30))
    body = f"int find_file(int files) {{\n{steps}    return total;\n}}\n"
    rest = "".join(body.replace("find_file", f"{verb}_all") for verb in VERBS)
    shop.write({"set.h": "/* Find a file. */\nint find_file(int files);\n", "set.c": rest + body})
    assert body in inferred(shop, "Fix the off-by-one in find_file()").text


def test_a_plain_word_names_a_function_of_the_file_that_the_task_names(shop):
    shop.write({"shop/wallet.py": module("wallet", function("store"))})
    packet = inferred(shop, "Log the basket, coupon and parcel in store in shop/wallet.py")
    assert function("store").strip() in packet.text
    assert packet.used < 4000


def test_a_name_with_two_definitions_brings_both(shop):
    twins = {noun: function("round_up", f"    {noun} = 1\n", 30) for noun in NOUNS[:2]}
    shop.write({f"shop/{noun}.py": module(noun, twin) for noun, twin in twins.items()})
    packet = inferred(shop, "Fix the off-by-one in round_up()")
    assert all(twin.strip() in packet.text for twin in twins.values())


@pytest.mark.parametrize("budget", range(1000, 2200, 200))
def test_a_linked_file_opens_with_its_best_code_or_is_only_named(shop, budget):
    files = {
        f"shop/{noun}.py": "import os\n\n\n" + module(noun, function("apply", "    refund()\n", 9))
        for noun in NOUNS[:4]
    }
    packet = inferred(shop.write(files), "Refunds are sent twice", budget=budget, files=list(files))
    quoted = [each.text for each in packet.items if each.section == "source" and each.runs]
    assert all("refund()" in text for text in quoted)
    assert quoted or budget < 1400


def test_a_named_function_comes_with_the_functions_inside_it(shop):
    inner = {
        verb: f"  function {verb}Item(x) {{\n" + f"    x = {verb}(x, order.lines);\n" * 9 + "  }\n"
        for verb in VERBS[:5]
    }
    outer = f"function settleOrder(order) {{\n{''.join(inner.values())}}}\n"
    shop.write({"order.js": outer})
    assert outer in inferred(shop, "Fix the off-by-one in settleOrder()").text
    assert inner["audit"] in inferred(shop, "Speed up `settleOrder.auditItem`", budget=1100).text


def test_a_named_function_keeps_a_head_that_shares_its_piece(shop):
    long_step = f"    value = step(value, '{'x' * 170}')\n"
    whole = f"def settle_up(value):\n{long_step}\n{long_step * 3}    return value\n"
    constants = "".join(f"A{n} = 1\n" for n in range(16))
    shop.write({"shop/till.py": f"{module('till')}{constants}{whole}"})
    assert whole in inferred(shop, "Fix the off-by-one in settle_up()").text


def test_a_name_written_as_code_beats_a_plain_word_that_is_a_name_too(shop):
    wanted = function("to_level", lines=30)
    shop.write({"shop/wallet.py": module("wallet", function("debug") + function("log") + wanted)})
    assert wanted.strip() in inferred(shop, "Add a debug log to to_level in shop/wallet.py").text


def test_a_narrow_task_gets_only_whole_functions_beside_its_own(shop):
    shop.write({"shop/wallet.py": module("wallet", long_function("settle", REFUND))})
    packet = inferred(shop, "Fix `merge_wallet` for a refund window")
    assert function("merge_wallet").strip() in packet.text
    assert "order.field" not in packet.text


def test_a_licence_and_a_lone_brace_start_no_excerpt(shop):
    licence = "// Copyright 2020 The Shop Authors. Refund windows are not warranted.\n" * 4
    steps = "".join(
        f"    if ($order->field{n})\n    {{\n        fill($order, {n});\n    }}\n"
        for n in range(40)
    )
    body = f"<?php\n{licence}\nfunction refundWindow($order)\n{{\n{steps}}}\n"
    shop.write({"shop/refund.php": body})
    for budget in (1000, 1400, 32_000):
        found = item(inferred(shop, "Shorten the refund window", budget=budget), "shop/refund.php")
        assert "Copyright" not in found.text
        assert all(body.split("\n")[first - 1].strip() != "{" for first, _ in found.runs)


def test_a_file_that_shrinks_after_the_index_looked_gives_a_packet(shop):
    project = shop.card("T-1", title="Audit the wallet and the coupon").project()
    assert "shop/wallet.py" in project.index
    shop.write({f"shop/{noun}.py": "" for noun in NOUNS})
    assert "def " not in pack(project, find_task(project, "T-1")).text


def test_a_guess_is_costed_with_the_nested_rules_that_it_brings(shop):
    rules = "".join(
        f"# Rule {n}\nNever edit generated page {n} of the manual.\n\n" for n in range(9)
    )
    apply = function("apply", "    dry_run = refund\n")
    shop.write(
        {"manual/AGENTS.md": rules, "manual/dry_run.md": "# Dry run\nIt sends no refunds.\n"}
    )
    shop.write({f"shop/{noun}.py": module(noun, apply) for noun in NOUNS})
    tight, roomy = (
        inferred(shop, "A dry run still sends refunds", budget=n) for n in (6000, 32_000)
    )
    assert details(tight)["manual/dry_run.md"] == details(tight)["manual/AGENTS.md"] == "omitted"
    assert "Never edit" in roomy.text and "It sends no refunds" in roomy.text
