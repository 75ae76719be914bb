"""What a task names comes first: symbols, quoted strings and documents."""

import pytest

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


@pytest.fixture
def shop(repo):
    return stocked(repo)


@pytest.mark.parametrize("title", ["Fix `merge_coupon` for empty input", "merge_coupon() is slow"])
def test_a_task_that_names_one_function_gets_it_and_little_else(shop, title):
    packet = inferred(
        shop, title, "It should return early when a coupon, basket or parcel is gone."
    )
    found = item(packet, "shop/coupon.py::merge_coupon")
    assert (found.detail, found.candidate.reason) == ("whole", "the task names merge_coupon")
    assert len(quoted(packet)) <= 5


def test_a_named_function_is_whole_even_past_120_lines(shop):
    whole = function("merge_voucher", "    value = step(value)\n    check(value)\n\n" * 60)
    shop.write({"shop/wallet.py": module("wallet", whole)})
    assert whole.strip() in inferred(shop, "Fix `merge_voucher` for an empty coupon basket").text


def test_a_named_function_that_does_not_fit_is_listed_and_not_cut(shop):
    shop.write({"shop/wallet.py": module("wallet", function("merge_voucher", lines=100))})
    packet = inferred(shop, "Fix `merge_voucher`", budget=1500)
    assert "'merge_voucher'" not in packet.text
    assert "merge_voucher 81-182" in packet.text
    assert "`merge_voucher` (shop/wallet.py:81)" in packet.text


def test_a_quoted_message_brings_the_unit_that_holds_it(shop):
    for noun, words in (("ledger", "seal was not broken"), ("basket", "broken seal was not")):
        shop.write({f"shop/{noun}.py": module(noun, function("go", f"    fail('{words}')\n"))})
    packet = inferred(shop, "It stops", 'It says "seal was not broken".', budget=1700)
    assert quoted(packet) == ["shop/ledger.py::go"]
    assert item(packet, "shop/ledger.py::go").candidate.reason == 'has "seal was not broken"'


@pytest.mark.parametrize(
    ("said", "fixed"),
    [
        ('It says "12 seals were not broken in 3 days".', "seals were not broken in"),
        ('It says "Lost 30 seals."', "Lost {self.count} seals."),
        ("ValueError: 'a b' seals were not broken in /tmp/x.csv", "seals were not broken in"),
        ('It says "Wax seals (last 7 days)".', "Wax seals (last %d days)"),
        (r"Remove the `#\[allow(seals)\]` mark.", "#[allow(seals)]"),
    ],
)
def test_a_string_is_found_without_its_values_or_markdown_escapes(shop, said, fixed):
    body = "    #[allow(seals)]\n    fail(f'{count} seals were not broken in {place}')\n"
    body += (
        "    show('\\nWax seals (last %d days)' % days)\n    show(f'Lost {self.count} seals.')\n"
    )
    shop.write({"shop/ledger.py": module("ledger", function("go", body))})
    packet = inferred(shop, "It stops", said)
    assert item(packet, "shop/ledger.py::go").candidate.reason == f'has "{fixed}"'
    assert "found in no searched file" not in packet.text


@pytest.mark.parametrize("said", ["", "12 "])
@pytest.mark.parametrize("wrap", [' "\n        "', '"\n        f" ', ' " +\n        "', " \\\n"])
def test_a_message_is_found_where_the_code_wraps_it(shop, wrap, said):
    body = f'    fail("wax seals were not broken{wrap}by the courier")\n'
    shop.write({"shop/ledger.py": module("ledger", function("go", body))})
    packet = inferred(
        shop, "It stops", f'It says "{said}wax seals were not broken by the courier".'
    )
    assert item(packet, "shop/ledger.py::go").candidate.reason == 'has "wax seals were not broken"'
    assert "found in no searched file" not in packet.text


def test_the_footer_names_a_missing_message_as_written_but_no_version(shop):
    packet = inferred(shop, "It stops", 'Since `2022.06.0` it says "3 wax seals are lost".')
    assert "found in no searched file: `3 wax seals are lost`\n" in packet.text


def test_a_string_in_many_units_is_listed_by_line(shop):
    for noun in NOUNS:
        shop.write({f"shop/{noun}.py": module(noun, function("go", "    fail('no seal')\n", 90))})
    text = inferred(shop, 'Reword "no seal"', budget=12_000).text
    for noun in NOUNS:
        assert f"shop/{noun}.py:82" in text or f"### shop/{noun}.py::go" in text


def test_the_footer_names_what_is_nowhere_but_not_a_products_name(shop):
    shop.write({"shop/a.py": "# On GitHub.\n"})
    footer = inferred(shop, "Add `split_wallet`, as on GitHub").text.partition("## Gaps")[2]
    assert "found in no searched file: `split_wallet`" in footer
    assert "GitHub" not in footer


def test_the_footer_does_not_call_missing_what_a_rule_or_a_changelog_has(shop):
    shop.write({"CHANGELOG.md": "Removed split_wallet.\n"})
    assert "found in no searched file" not in inferred(shop, "Add `split_wallet`").text


SPEC = "# Retry and backoff rules\n" + "".join(
    f"## Part {n}\n{'Wait. ' * 90}{n}\n" for n in range(9)
)


@pytest.mark.parametrize(
    "words",
    ["docs/specs/0007-retry.md", "0007-retry.md", "Retry and backoff rules", "the 0007-retry spec"],
)
def test_a_named_spec_is_whole_up_to_half_the_budget(shop, words):
    shop.write({"docs/specs/0007-retry.md": SPEC})
    assert SPEC in inferred(shop, "Notify each courier", f"Follow {words}, please.").text
    assert SPEC not in inferred(shop, "Notify each courier", f"Follow {words}.", budget=9000).text


def test_a_command_that_shares_a_manual_pages_name_does_not_name_it(shop):
    shop.write({"docs/shop-sync.md": SPEC})
    assert SPEC not in inferred(shop, "Notify each courier", "I ran shop-sync.").text


def test_a_long_source_file_that_is_merely_named_gives_its_likeliest_units(shop):
    packet = inferred(shop, "Archiving in shop/ledger.py is slow")
    found = item(packet, "shop/ledger.py")
    assert (found.origin, found.detail) == ("declared", "pointer")
    assert "shop/ledger.py::archive_ledger" in quoted(packet)


def test_a_task_that_names_several_definitions_gets_them_all(shop):
    packet = inferred(shop, "merge_coupon, scan_wallet, load_tariff and rank_parcel need a flag")
    for name in ("merge_coupon", "scan_wallet", "load_tariff", "rank_parcel"):
        assert function(name).strip() in packet.text


def test_a_ruby_predicate_counts_as_the_one_named_function(shop):
    names = [f"{verb}_{noun}?" for verb in VERBS for noun in NOUNS]
    methods = [f"def {name}(ip)\n  filter(ip, :{name})\nend\n\n" for name in names]
    packet = inferred(
        shop.write({"lib/proxy.rb": "".join(methods)}), "Fix merge_tariff?() for IPv6"
    )
    assert "def merge_tariff?(ip)\n  filter" in packet.text
    assert packet.used < 5500


def test_a_plain_word_names_a_method_when_the_title_is_about_it(shop):
    method = "class Till:\n    def store(self, value):\n        return step(value)\n"
    shop.write({"shop/till.py": method})
    packet = inferred(shop, "store is slow for a large wallet, basket or parcel")
    assert method in packet.text
    assert packet.used < 5500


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
    assert packet.used < 5500


def test_a_name_with_two_definitions_brings_both(shop):
    twins = {noun: function("round_up", f"    {noun} = 1\n", 30) for noun in NOUNS[:2]}
    shop.write({f"shop/{noun}.py": module(noun, twin) for noun, twin in twins.items()})
    packet = inferred(shop, "Fix the off-by-one in round_up()")
    assert all(twin.strip() in packet.text for twin in twins.values())


def test_a_name_written_as_code_beats_a_plain_word_that_is_a_name_too(shop):
    wanted = function("to_level", lines=30)
    shop.write({"shop/wallet.py": module("wallet", function("debug") + function("log") + wanted)})
    assert wanted.strip() in inferred(shop, "Add a debug log to to_level in shop/wallet.py").text


def test_the_few_callers_of_a_named_function_are_found_through_its_imports(shop):
    call = function("close_day", "    merge_coupon(1)\n")
    shop.write({"shop/till.py": "from shop.coupon import merge_coupon\n" + module("till", call)})
    shop.write({"shop/other.py": module("other", function("namesake", "    x.merge_coupon()\n"))})
    packet = inferred(shop, "Give `merge_coupon` a second argument")
    assert item(packet, "shop/till.py::close_day").candidate.reason == "uses merge_coupon"
    assert [each.ref for each in packet.items if each.candidate.reason.startswith("uses ")] == [
        "shop/till.py::close_day"
    ]


def test_a_command_as_typed_names_its_code(shop):
    steps = "    run(options);\n" * 30
    commands = {
        name: f'program\n  .command("{name} [id]")\n  .action((options) => {{\n{steps}  }});\n'
        for name in ("doctor", *VERBS)
    }
    shop.write({"cli.ts": "".join(commands.values())})
    packet = inferred(shop, "Report clashes", "So does `shop doctor --fix`.", budget=1800)
    assert holder(packet, commands["doctor"]).candidate.reason == "the task names doctor"


def test_another_librarys_function_is_not_said_to_be_defined_here(shop):
    shop.write({"shop/text.py": module("text", function("join"))})
    packet = inferred(shop, "Audit each wallet", "It calls `os.path.join`.")
    assert "names os.path.join" not in packet.text


def test_a_cited_line_comes_before_likelier_guesses(shop):
    shop.write({"shop/wallet.py": module("wallet", function("go", lines=40))})
    body = "To merge a coupon or store a coupon fails. See shop/wallet.py:90."
    packet = inferred(shop, "Coupons are merged twice", body, budget=4000)
    assert item(packet, "shop/wallet.py::go").candidate.reason == "the task points at line 90"
    assert item(packet, "shop/wallet.py::go").detail == "whole"


def test_a_string_in_the_head_of_a_long_function_brings_its_body(shop):
    body = "    value = step(value)\n    check(value)\n\n" * 45
    whole = "# Builds the seal-form schema.\n" + function("go", body)
    shop.write({"shop/wallet.py": module("wallet", whole)})
    packet = inferred(shop, "Coupons need a type", 'Add it to the "seal-form schema".')
    assert whole.strip() in packet.text


def test_a_name_from_a_library_brings_nothing_from_an_unlikely_file(shop):
    shop.write({"shop/wallet.py": module("wallet", function("go", "    functools.wraps(go)\n"))})
    body = "`merge_coupon` and `store_coupon` in shop/coupon.py lose a coupon that is decorated."
    packet = inferred(shop, "A coupon is merged twice", f"{body} I use `functools.wraps`.")
    assert "shop/wallet.py::go" not in quoted(packet)
    assert "`functools.wraps` (shop/wallet.py:82)" in packet.text


def test_a_name_of_the_language_is_not_taken_for_a_symbol(shop):
    names = "".join(f"    'name_{n}',\n" for n in range(5))
    shop.write({"shop/wallet.py": f"__all__ = [\n{names}]\n\n\n{module('wallet')}"})
    packet = inferred(shop, "To merge a coupon ignores an empty `__all__`", "See shop/coupon.py.")
    assert "the task names __all__" not in packet.text


def test_a_method_that_other_classes_have_too_does_not_shut_out_the_guesses(shop):
    method = function("tally", "    keep_seal(value)\n", 30).replace("\n ", "\n     ")
    shop.write({"shop/till.py": f"class Till:\n    {method}class Drawer:\n    {method}"})
    refs = quoted(inferred(shop, "`Till.tally` does not keep the seal"))
    assert {"shop/till.py::Till.tally", "shop/till.py::Drawer.tally"} <= set(refs)


def test_a_named_file_that_its_units_quote_in_full_is_not_called_cut(shop):
    names = ("seal_letter", "seal_crate", "seal_vault")
    shop.write({"shop/seal.py": "".join(function(name, lines=20) for name in names)})
    packet = inferred(shop, "Log in shop/seal.py", ", ".join(f"`{name}`" for name in names))
    assert item(packet, "shop/seal.py").detail == "pointer"
    assert "- Cut:" not in packet.text
