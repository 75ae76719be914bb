"""What the likeliest edits bring: types, callees, imports, a test, and a sibling."""

import textwrap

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


PAY = """import os
import sys

from shop.ledger import scan_ledger
from shop.types import Receipt, Unused
from shop.wallet import long_walk


def pay_out(order) -> Receipt:
    # audit_ledger is only in a comment.
    return Receipt(scan_ledger(order), long_walk(os.sep))


"""
TYPES = "".join(
    f"class {name}:\n    total: int\n    {name.lower()}_tax: int\n\n\n"
    for name in ("Receipt", "Unused")
)


@pytest.fixture
def paying(shop):
    padding = "".join(f"import filler_{n}_of_a_long_list_of_imports\n" for n in range(30))
    shop.write(
        {"shop/pay.py": padding + PAY + module("till"), "shop/types.py": TYPES + module("sum")}
    )
    shop.write({"shop/wallet.py": module("wallet", function("long_walk", lines=60))})
    return inferred(shop, "`pay_out` must refuse zero")


def test_types_and_short_callees_are_whole_and_long_ones_are_signatures(paying):
    assert item(paying, "shop/types.py::Receipt").detail == "whole"
    callee = item(paying, "shop/ledger.py::scan_ledger")
    assert (callee.detail, callee.candidate.reason) == ("whole", "used by `pay_out`")
    assert item(paying, "shop/wallet.py::long_walk").detail == "outline"
    assert "81: def long_walk(value):" in paying.text
    assert "unused_tax" not in paying.text
    assert "def audit_ledger" not in paying.text


def till(name, *members):
    """Write a class with some members, too long to be one unit."""
    methods = "".join(function(f"{verb}_{name.lower()}", lines=8) for verb in VERBS)
    return f"class {name}:\n{textwrap.indent(methods + ''.join(members), '    ')}"


def test_a_method_of_its_own_class_is_not_taken_for_a_namesake(shop):
    pay_out = function("pay_out", "    self.add_note(Drawer().count_coins())\n")
    add_note = function("add_note")
    drawer = till("Drawer", add_note, function("count_coins"))
    classes = till("Tray", add_note) + till("Till", add_note, pay_out)
    source = f"from shop.drawer import Drawer\n\n\n{classes}"
    shop.write({"shop/drawer.py": drawer, "shop/till.py": source})
    packet = inferred(shop, "`pay_out` must refuse zero")
    used = {ref for ref in quoted(packet) if item(packet, ref).candidate.reason.startswith("used")}
    assert {"shop/till.py::Till.add_note", "shop/drawer.py::Drawer.count_coins"} <= used
    assert used.isdisjoint({"shop/till.py::Tray.add_note", "shop/drawer.py::Drawer.add_note"})


def test_a_member_is_not_said_to_be_used_where_it_could_be_anyones(shop):
    pay_out = function("pay_out", "    self.lock(Bank.open(), value.add_note())\n")
    own = till("Till", function("open"), function("lock"), pay_out)
    others = till("Tray", function("add_note")) + till("Drawer", function("add_note"))
    packet = inferred(shop.write({"shop/till.py": others + own}), "`pay_out` must refuse zero")
    used = [each.ref for each in packet.items if "used by `pay_out`" in each.candidate.reason]
    assert used == ["shop/till.py::Till.lock"]


def test_of_a_long_block_of_imports_only_the_used_lines_come(paying):
    imports = holder(paying, "31: import os\n")
    assert "from shop.ledger import scan_ledger" in imports.text
    assert "import sys" not in imports.text
    assert "filler" not in imports.text


def test_a_linked_file_brings_what_it_imports(shop):
    shop.write({"shop/pay.py": "from shop.ledger import scan_ledger\n\nscan_ledger(1)\n"})
    packet = inferred(shop, "Tidy up", files=["shop/pay.py"])
    assert quoted(packet) == ["shop/pay.py", "shop/ledger.py::scan_ledger"]
    assert "shop/pay.py:1 imports shop/ledger.py" in item(packet, quoted(packet)[1]).candidate.chain


def test_a_go_package_and_a_typescript_class_are_followed(repo):
    filler = "".join(f"func Other{n}() int {{\n\treturn {n}\n}}\n\n" for n in range(40))
    members = "".join(f"  other{n}Thing() {{\n    return {n};\n  }}\n" for n in range(60))
    cents = "func Cents(v int) int {\n\treturn v * 100\n}\n"
    pay = "func payOut() int {\n\treturn money.Cents(1)\n}\n"
    save = "  saveDraft() {\n    return 77;\n  }\n"
    close = "export function onClose(core: Core) {\n  core.saveDraft();\n}\n"
    repo.write(
        {
            "go.mod": "module shop\n",
            "money/round.go": f"package money\n\n{filler}{cents}",
            "pay.go": f'package main\n\nimport "shop/money"\n\n{pay}',
            "core.ts": f"export class Core {{\n{members}{save}}}\n",
            "ui.ts": f'import {{ Core }} from "./core";\n{close}',
        }
    )
    assert "return v * 100" in inferred(repo, "Fix `payOut`").text
    assert "return 77;" in inferred(repo, "Fix `onClose`").text


def test_a_finished_dependency_gives_the_interfaces_that_it_added(shop):
    added = function("convert") + function("_helper")
    shop.card("T-0", status="done").write({"shop/tariff.py": module("tariff", added)})
    shop.commit("T-0: rates")
    packet = inferred(shop, "Tidy up", depends_on=["T-0"])
    assert quoted(packet) == ["shop/tariff.py::convert"]
    assert item(packet, "shop/tariff.py::convert").candidate.reason == "added by T-0"


def test_the_test_that_pins_the_code_comes_whole(shop):
    for noun in ("coupon", "wallet"):
        tests = (function(f"test_{verb}", f"    {verb}_{noun}()\n") for verb in VERBS)
        shop.write({f"tests/test_{noun}.py": f"import shop.{noun}\n\n\n{''.join(tests)}"})
    packet = inferred(shop, "`merge_coupon` loses the basket")
    tests = [each for each in packet.items if each.candidate.kind == "test" and each.text]
    assert [(each.ref, each.detail) for each in tests] == [
        ("tests/test_coupon.py::test_merge", "whole")
    ]
    assert tests[0].candidate.reason == "from the tests of coupon.py"


def test_a_test_that_is_a_call_comes_whole(shop):
    body = "    expect(steps.next()).toBe(true);\n\n" * 15
    cases = {
        noun: f'  it("handles {noun}", () => {{\n{body}    use({noun});\n  }});\n' for noun in NOUNS
    }
    shop.write({"cart.ts": "export function totalOf(tariff) {\n  return tariff;\n}\n"})
    shop.write({"cart.test.ts": f'describe("cart", () => {{\n{"".join(cases.values())}}});\n'})
    text = inferred(shop, "`totalOf` ignores the tariff").text
    assert [noun for noun, case in cases.items() if case in text] == ["tariff"]


def test_a_feature_gets_a_sibling_and_the_place_that_registers_it(repo):
    names = ("csv", "xml", "pdf")
    for name in names:
        repo.write({f"out/{name}.py": function(f"write_{name}", "    export_report()\n", 20)})
    imports = "".join(f"from out.{name} import write_{name}\n" for name in names)
    table = "TABLE = [\n" + "".join(f"    write_{name},\n" for name in names) + "]\n"
    repo.write({"app.py": f"{imports}\n\n{module('till')}{table}"})
    found = item(inferred(repo, "Add a yaml export of the report"), "app.py::TABLE")
    assert found.detail == "whole"
    assert found.candidate.reason.endswith("and 2 others of its kind")
    assert "app.py::TABLE" not in quoted(inferred(repo, "The export of the report is slow"))


def test_the_key_of_a_field_is_no_use_of_a_type_with_its_name(repo):
    filler = "".join(f"func Other{n}() int {{\n\treturn {n}\n}}\n\n" for n in range(40))
    types = "".join(f"type {name} struct {{\n\tsize int\n}}\n\n" for name in ("Message", "Check"))
    pay = 'func payOut() Check {\n\treturn Check{\n\t\tMessage: "paid",\n\t}\n}\n'
    repo.write({"go.mod": "module shop\n", "pay.go": f"package main\n\n{pay}"})
    packet = inferred(repo.write({"types.go": f"package main\n\n{types}{filler}"}), "Fix `payOut`")
    assert "type Check struct" in packet.text
    assert "type Message struct" not in packet.text


def test_a_small_need_of_a_long_guess_is_not_passed_over(shop):
    guess = function("go", "    Receipt(seal, broken, envelope)\n", 60)
    shop.write({"shop/types.py": TYPES + module("sum")})
    shop.write({"shop/pay.py": f"from shop.types import Receipt\n\n\n{guess}"})
    packet = inferred(shop, "The seal of an envelope is broken")
    assert item(packet, "shop/types.py::Receipt").detail == "whole"
    assert "Omitted for size" not in packet.text
