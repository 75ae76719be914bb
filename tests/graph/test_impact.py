import pytest

from satchel.actions.impact import impact

MONEY = (
    "import math\n\n\ndef cents(value):\n    return round(value)\n\n\ndef tax():\n    return 1\n"
)
SHOP = {
    "money.py": MONEY,
    "cart.py": "from money import cents\n\ndef total():\n    return cents(1)\n\ndef size(): ...\n",
    "levy.py": "import money\n\ndef due():\n    return money.tax()  # Not money.cents.\n",
    "test_total.py": "from cart import total\n",
    "test_size.py": "from cart import size\n",
}
EVERYTHING = ["cart.py", "levy.py", "test_total.py", "test_size.py"]


def refs(affected):
    return [each.ref for each in affected]


def reached(repo, *names, **options):
    found = impact(repo.project(), names, **options)
    return refs(found.files) + refs(found.tests)


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit()
    return repo


@pytest.fixture
def checkout(repo):
    repo.sample("checkout").commit()
    money = (repo.root / "src/money.py").read_text()
    return repo.write({"src/money.py": money.replace("round(", "int(")})


@pytest.mark.parametrize(
    ("more", "expected"),
    [('EVERY = "__all__"', ["cart.py"]), ('__all__ += ["cents"]', ["cart.py", "till.py"])],
)
def test_a_star_takes_only_what_a_literal_all_lists(repo, more, expected):
    cart = f'from money import cents\n__all__ = ["size"]\n{more}\n'
    till = "from cart import *\n\ndef ring():\n    return cents(1)\n"
    repo.write({"money.py": MONEY, "cart.py": cart, "till.py": till})
    assert reached(repo, "money.py::cents") == expected


def test_tools_for_testing_that_a_package_ships_are_listed_as_files(repo):
    uses = "from money import cents\n"
    repo.write({"money.py": MONEY, "shop/__init__.py": "", "shop/test/__init__.py": uses})
    assert refs(impact(repo.project(), ["money.py"]).files) == ["shop/test/__init__.py"]
    repo.write({"shop/test/test_cart.py": ""})
    assert refs(impact(repo.project(), ["money.py"]).tests) == ["shop/test/__init__.py"]


def test_declared_links_miss_the_export_and_say_so_without_opening_the_index(checkout):
    answer = checkout.json("impact", "--declared-only")
    assert [task["id"] for task in answer["tasks"]] == ["ENG-1", "ENG-2", "ENG-4"]
    assert answer["coverage"]["complete"] is False
    assert not list((checkout.root / ".satchel/cache").glob("index*"))
    assert "Run the full test suite" in checkout.run("impact", "--declared-only").stdout


def test_full_impact_finds_the_export_and_its_link_can_be_declared(checkout):
    answer = checkout.json("impact", "--diff")
    tasks = {task["id"]: task for task in answer["tasks"]}
    assert [name for name, task in tasks.items() if task["origin"] == "inferred"] == ["ENG-3"]
    assert tasks["ENG-3"]["chain"] == [
        "src/export.py:1 imports src/money.py::cents",
        "ENG-3 has src/export.py in scope",
    ]
    tests = {test["path"]: test["origin"] for test in answer["tests"]}
    assert tests["tests/test_export.py"] == "inferred"
    assert answer["coverage"] == {"complete": True, "gaps": []}
    checkout.run("link", "ENG-3", tasks["ENG-3"]["link"])
    assert "ENG-3" in refs(impact(checkout.project(), declared_only=True).tasks)


def test_a_task_stands_for_its_scope(checkout):
    assert refs(impact(checkout.project(), ["eng-1"]).tasks) == ["ENG-2", "ENG-3", "ENG-4"]


@pytest.mark.parametrize("ref", ["money.py::cents", "money.py:4-6"])
def test_one_function_reaches_only_its_users_and_theirs(shop, ref):
    assert reached(shop, ref) == ["cart.py", "test_total.py"]


def test_a_file_reaches_all_that_load_it_and_its_users_first(shop):
    assert reached(shop, "money.py") == EVERYTHING


def test_each_step_of_a_chain_names_a_line_that_bears_it_out(shop):
    assert impact(shop.project(), ["money.py::cents"]).tests[0].chain == (
        "cart.py:1 imports money.py::cents",
        "cart.py:4 uses cents in total",
        "test_total.py:1 imports cart.py::total",
    )


@pytest.mark.parametrize(
    ("ref", "files"),
    [
        (
            "shop/money.py::cents",
            {
                "shop/money.py": MONEY,
                "shop/__init__.py": "from .money import *\n",
                "user.py": "import shop as s\nprint(f'{s.cents(1)}')\n",
                "idle.py": "import shop as s\ns.tax('cents')\n",
            },
        ),
        (
            "money.ts::cents",
            {
                "money.ts": "export const cents = () => 1;\nexport const tax = () => 1;\n",
                "inner.ts": "export * as money from './money';\n",
                "index.ts": "export * from './inner';\n",
                "user.ts": "import { money } from '.';\nconst f = () => money.cents();\n",
                "idle.ts": "import { money } from '.';\nconst f = () => money.tax();\n",
            },
        ),
        (
            "money.js::default",
            {
                "money.js": "export default () => 1;\nexport const tax = 1;\n",
                "user.js": "import price from './money';\nprice();\n",
                "idle.js": "import { tax } from './money';\n",
            },
        ),
        (
            "total.go::Cart.Sum",
            {
                "go.mod": "module shop\n",
                "cart.go": "package shop\ntype Cart struct{}\nfunc Tax() {}\n",
                "total.go": "package shop\nfunc (c Cart) Sum() {}\n",
                "a/user.go": 'package a\nimport "shop"\nfunc f(c shop.Cart) { c.Sum() }\n',
                "a/idle.go": 'package a\nimport "shop"\nfunc g() { shop.Tax() }\n',
            },
        ),
        (
            "src/money.rs::cents",
            {
                "src/lib.rs": "mod money;\nmod user;\nmod idle;\npub use money::*;\n",
                "src/money.rs": "pub fn cents() {}\npub fn tax() {}\n",
                "src/user.rs": "fn f() { crate::cents() }\n",
                "src/idle.rs": "fn f() { crate::tax() }\n",
            },
        ),
        (
            "Money.java::RATE",
            {
                "Money.java": "class Money {\n static int RATE;\n int tax() {\n return RATE; }\n}",
                "user.java": "class User {\n int f(Money m) {\n return m.tax(); }\n}",
                "idle.java": "class Idle { int f() { return tax(); } }",
            },
        ),
        (
            "money.js::whole",
            {
                "money.js": "function whole() {}\nconst tax = 1;\nexport { whole as cents, tax };",
                "user.js": "import { cents } from './money';\n",
                "idle.js": "import { tax } from './money';\n",
            },
        ),
        (
            "rates.rb::RATE",
            {
                "rates.rb": "module Shop\n  RATE = 1\n  TAX = 2\nend\n",
                "user.rb": "module Shop\n class User\n  def f = RATE\n end\nend\n",
                "idle.rb": "require_relative 'rates'\nmodule Shop\n class I\n  A = TAX\n end\nend",
            },
        ),
        (
            "lib/cart.rb::total",
            {
                "lib/cart.rb": "module Shop\n class Cart\n  def total = 1\n end\nend\n",
                "lib/shop.rb": "module Shop\n autoload :Cart, 'cart'\n def self.name = 1\nend\n",
                "user.rb": "require 'shop'\nShop::Cart.new.total\n",
                "idle.rb": "require 'shop'\nShop.name\n",
            },
        ),
        (
            "money.py::cents",
            {
                "money.py": MONEY,
                "user.py": "def f():\n    import money as m\n    return m.cents(1)\n",
                "idle.py": "def g():\n    import money as m\n    return m.tax()\n",
            },
        ),
        (
            "money.c::cents",
            {
                "money.h": "int cents(void);\nint tax(void);\n",
                "money.c": "int cents(void) { return 1; }\nint tax(void) { return 1; }\n",
                "user.c": '#include "money.h"\nint f(void) { return cents(); }\n',
                "idle.c": '#include "money.h"\nint g(void) { return tax(); }\n',
            },
        ),
    ],
)
def test_a_name_is_followed_as_its_language_passes_it_on(folder, ref, files):
    stems = [
        path.rpartition("/")[2].partition(".")[0] for path in reached(folder.write(files), ref)
    ]
    assert "user" in stems
    assert "idle" not in stems


def test_callers_of_a_method_come_before_other_users_of_its_class(folder):
    files = {
        "cart.py": "class Cart:\n    def add_item(self): ...\n    def size(self): ...\n",
        "a_holder.py": "from cart import Cart\ndef f():\n    return Cart().size()\n",
        "caller.py": "from cart import Cart\ndef f():\n    return Cart().add_item()\n",
        "duck.py": "def f(basket):\n    basket.add_item()\n",
    }
    assert reached(folder.write(files), "cart.py::add_item") == [
        "caller.py",
        "duck.py",
        "a_holder.py",
    ]


def test_a_test_that_calls_a_far_method_comes_before_all_that_only_hold_its_class(folder):
    files = {f"test_a{n}.py": "from cart import Cart\ndef f(): Cart().size()\n" for n in range(30)}
    files["test_z.py"] = "from cart import Cart\ndef f(): Cart().pay()\n"
    files["cart.py"] = (
        "class Cart:\n    def tax(self): ...\n    def size(self): ...\n"
        "    def total(self): self.tax()\n    def pay(self): self.total()\n"
    )
    assert reached(folder.write(files), "cart.py::tax")[0] == "test_z.py"


@pytest.mark.parametrize(
    "exports", ["export {\n  tax,\n%s};\n", "module.exports = {\n  tax,\n%s};"]
)
def test_exporting_a_new_function_changes_only_that_function(repo, exports):
    before = "function tax() {}\n" + exports % ""
    repo.write({"money.js": before, "idle.js": "import { tax } from './money';\n"}).commit()
    repo.write({"money.js": "function cents() {}\nfunction tax() {}\n" + exports % "  cents,\n"})
    assert impact(repo.project()).changed == ("money.js::cents",)
    assert reached(repo) == []


def test_a_module_that_lists_its_exports_reaches_those_who_take_it_whole(folder):
    files = {
        "money.js": "function cents() {}\nmodule.exports = { cents };\n",
        "required.js": "const money = require('./money');\nmoney.cents();\n",
        "imported.mjs": "import money from './money.js';\nmoney.cents();\n",
    }
    assert set(reached(folder.write(files), "money.js::cents")) == {"required.js", "imported.mjs"}


def test_a_file_that_is_not_parsed_reaches_the_code_that_names_it(folder):
    files = {
        "src/Raffle.sol": "contract Raffle {}\n",
        "test/Raffle.t.sol": '// Tests.\nimport "../src/Raffle.sol";\n',
        "test/Other.t.sol": 'import "../src/BigRaffle.sol"; // A raffle too.\n',
        "shop/page.html": "<p>",
        "blog/page.html": "<p>",
        "views.py": "def shop():\n    return 'shop/page.html'\ndef blog():\n    return 1\n",
        "other.py": "PAGE = 'blog/page.html'\n",
        "test_shop.py": "from views import shop\n",
        "test_blog.py": "from views import blog\n",
    }
    found = impact(folder.write(files).project(), ["src/Raffle.sol"])
    assert [test.chain for test in found.tests] == [("test/Raffle.t.sol:2 names Raffle.sol",)]
    assert found.gaps
    assert reached(folder, "shop/page.html") == ["views.py", "test_shop.py"]


def test_tasks_have_their_status_and_title_and_open_ones_come_first(shop):
    shop.card("A-1", files=["money.py"], status="done").card("A-2", files=["money.py"], title="Tax")
    rows = shop.run("impact", "money.py").stdout.splitlines()
    assert rows[3] == "  A-2 (declared) todo: Tax"
    assert rows[5].startswith("  A-1 (declared) done: ")


def test_a_key_in_a_file_name_or_a_title_is_redacted(shop):
    key = "ghp_" + "aB3dE5fG7h" * 3 + "k9LmN2"
    shop.write(
        {f"{key}.py": "from money import cents\nimport importlib\nimportlib.import_module(x)"}
    )
    shop.card("A-1", files=["money.py"], title=f"Rotate {key}")
    for args in (["money.py", "--all"], ["money.py", "--json"], []):
        printed = shop.run("impact", *args).stdout
        assert "[REDACTED]" in printed and key not in printed


def test_a_fixture_reaches_the_tests_below_it_and_its_users_first(folder):
    files = {
        "t/conftest.py": "def basket(): ...\n",
        "t/test_a.py": "def test(): ...\n",
        "t/test_b.py": "def test(basket): ...\n",
        "u/test_c.py": "def test(basket): ...\n",
    }
    found = reached(folder.write(files), "t/conftest.py::basket")
    assert found == ["t/test_b.py", "t/test_a.py", "t/conftest.py"]


def test_a_rust_file_is_its_own_test(folder):
    folder.write({"src/lib.rs": "fn cents() {}\nmod tests {\n    fn works() {}\n}\n"})
    assert refs(impact(folder.project(), ["src/lib.rs::cents"]).tests) == ["src/lib.rs"]


def test_the_far_ones_are_counted_and_all_lists_them(folder):
    files = {f"m{n}.py": f"from m{n - 1} import f as g\ndef f():\n    g()\n" for n in range(1, 60)}
    folder.write({**files, "m0.py": "def f(): ...\n", "test_m.py": "from m0 import f\n"})
    folder.card("T-1", files=["m59.py"])
    near = impact(folder.project(), ["m0.py::f"])
    assert refs(near.files) == [f"m{n}.py" for n in range(1, len(near.files) + 1)]
    assert len(near.files) <= 20
    assert (len(near.files) + near.further_files, near.tasks, near.further_tasks) == (59, (), 1)
    whole = impact(folder.project(), ["m0.py::f"], everything=True)
    assert (len(whole.files), whole.further_files, refs(whole.tasks)) == (59, 0, ["T-1"])
    assert whole.files[-1].chain[-1] == "m59.py:1 imports m58.py::f"


@pytest.mark.parametrize(
    ("old", "new", "changed", "expected"),
    [
        ("round", "int", ["money.py::cents"], ["cart.py", "test_total.py"]),
        ("def tax():\n    return 1\n", "", ["money.py::tax"], ["levy.py"]),
        ("def tax", "def levy", ["money.py::levy", "money.py::tax"], ["levy.py"]),
        ("import math", "# Money.\nimport math", ["money.py"], []),
        (
            "import math",
            "from decimal import (\n    round,\n)\nimport math",
            ["money.py::round"],
            ["cart.py", "test_total.py"],
        ),
        (
            "import math",
            "import math\nsetup()",
            ["money.py"],
            EVERYTHING,
        ),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_diff_is_read_as_the_symbols_that_it_touches(repo, old, new, changed, expected, end):
    repo.write({**SHOP, "money.py": MONEY.replace("\n", end)}).commit()
    repo.write({"money.py": MONEY.replace(old, new).replace("\n", end)})
    assert list(impact(repo.project()).changed) == changed
    assert reached(repo) == expected


@pytest.mark.parametrize("command", [("rm", "-q", "money.py"), ("mv", "money.py", "cash é.py")])
def test_a_deleted_or_renamed_file_reaches_what_still_imports_it(shop, command):
    shop.card("T-1", files=["money.py"]).commit()
    shop.git(*command)
    assert reached(shop) == EVERYTHING
    assert refs(impact(shop.project()).tasks) == ["T-1"]


def test_a_function_removed_from_a_package_reaches_its_callers(repo):
    repo.write(
        {"a.go": "package a\nfunc cents() {}\n", "b.go": "package a\nfunc f() { cents() }\n"}
    )
    repo.commit()
    assert reached(repo.write({"a.go": "package a\n"})) == ["b.go"]


def test_a_range_of_commits_leaves_out_the_work_tree(shop):
    shop.git("config", "diff.noprefix", "true")
    shop.write({"money.py": MONEY.replace("return 1", "return 2")}).commit()
    shop.write({"money.py": MONEY.replace("round", "int"), "new.py": ""})
    assert impact(shop.project(), diff="HEAD~..HEAD").changed == ("money.py::tax",)
    assert impact(shop.project(), diff="HEAD~").changed == ("money.py::cents", "new.py")


def test_tasks_are_reached_by_the_part_of_a_file_that_they_hold(shop):
    shop.card("T-1", files=["money.py::tax"]).card("T-2", files=["cart.py::size"])
    shop.card("T-3", files=["cart.py::total"], parent="T-5").card("T-4", parent="T-5").card("T-5")
    shop.card("T-6", depends_on=["T-3", "T-7"]).card("T-7", depends_on=["T-6"])
    found = impact(shop.project(), ["money.py::cents"])
    assert refs(found.tasks) == ["T-3", "T-5", "T-6", "T-7"]
    assert {task.origin for task in found.tasks} == {"inferred"}
    assert found.gaps == (
        "1 open task with no files (T-4)",
        "1 problem in task files (.satchel/tasks/T-6.md:1)",
    )


def test_blind_spots_are_named_with_their_places(shop):
    shop.write({"plug.py": "\n__import__(name)\n", "App.scala": "", "a.js": "require(name)"})
    shop.write({"made.py": "# @generated\n", "rates.json": "{}"})
    assert impact(shop.project(), ["money.py"]).gaps == (
        "1 dynamic import (plug.py:2)",
        "made.py not searched (generated or minified)",
        "1 language not parsed (.scala)",
    )
    assert "without importing (rates.json)" in impact(shop.project(), ["rates.json"]).coverage


def test_a_new_card_alone_is_no_change(shop):
    shop.card("T-1")
    assert "Nothing has changed" in shop.run("impact").stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["mony.py"], "Did you mean money.py"),
        (["money.py::cent"], "money.py::cents"),
        (["--diff", "nowhere"], "does not know the revision"),
        (["--diff=--output=x"], "does not know the revision"),
        (["evidence:1"], "not a task or a file"),
    ],
)
def test_bad_input_gets_a_remedy(shop, args, message):
    assert message in shop.run("impact", *args, code=2).stderr


def test_without_git_it_asks_what_changed(folder):
    assert "Name what changed" in folder.write(SHOP).run("impact", code=2).stderr


def test_a_long_chain_is_printed_by_its_two_ends(repo):
    repo.write({"m0.py": "def f0(): ...\n"})
    for n in range(1, 5):
        repo.write({f"m{n}.py": f"from m{n - 1} import f{n - 1}\n\ndef f{n}():\n    f{n - 1}()\n"})
    short, whole = (repo.run("impact", "m0.py::f0", *flags).stdout for flags in ((), ("--all",)))
    assert "m1.py:1 imports m0.py::f0; (5 more steps); m4.py:1 imports m3.py::f3" in short
    assert "more steps" not in whole


def test_a_finished_task_is_listed_only_if_it_is_declared_or_asked_for(shop):
    shop.card("A-1", files=["money.py"], status="done").card(
        "A-2", files=["cart.py"], status="done"
    )
    screen = shop.run("impact", "money.py").stdout
    assert "A-1" in screen and "A-2" not in screen and "1 finished, which --all" in screen
    assert "A-2" in shop.run("impact", "money.py", "--all").stdout
    assert [task["id"] for task in shop.json("impact", "money.py")["tasks"]] == ["A-1", "A-2"]
