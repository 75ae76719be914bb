"""Coverage is complete only if all that could use a change was followed."""

import pytest

from satchel.actions.impact import impact
from satchel.records.chains import abbreviated, extended
from support import Repo, capped

SHOP = {
    "shop/__init__.py": "",
    "shop/money.py": "def cents(value):\n    return value\n\ndef tax():\n    return 1\n",
    "shop/cart.py": "from shop.money import cents\n\ndef total():\n    return cents(1)\n",
}
USER = "from shop.money import cents\n"
CENTS = ["shop/money.py::cents"]


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit()
    return repo


@pytest.mark.parametrize(
    ("line", "is_reached"),
    [
        ('mock.patch("shop.money.cents")', True),
        ("monkeypatch.setattr('shop.cart.cents', abs)", True),
        ('HANDLERS = ["shop.cart:total"]', True),
        ('run([sys.executable, "-m", "shop.cart"])', True),
        ('os.system("python3 shop/cart.py --all")', True),
        ('run([ROOT / "cart.py"])', True),
        ('exec("from shop.cart import total")', True),
        ('mock.patch("shop.money.tax")', False),
        ('mock.patch("bank.money.cents")', False),
        ('print("See shop.money.cents for more")', False),
    ],
)
def test_a_name_in_a_string_is_followed(shop, line, is_reached):
    found = impact(shop.write({"test_it.py": f"def test():\n    {line}\n"}).project(), CENTS)
    chains = [test.chain[-1] for test in found.tests if "test_it.py:2 names" in test.chain[-1]]
    assert (bool(chains), found.gaps) == (is_reached, ())


def test_a_mocked_module_reaches_its_test(folder):
    files = {
        "src/money.js": "export const cents = 1;\n",
        "src/a.test.js": "jest.mock('./money');\n",
    }
    found = impact(folder.write(files).project(), ["src/money.js"])
    assert [test.ref for test in found.tests] == ["src/a.test.js"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", '[project.scripts]\ntill = "shop.cart:total"\n'),
        ("Makefile", "report:\n\tpython -m shop.cart\n"),
        ("jobs.yaml", "nightly: shop.money.cents\n"),
        ("old.py", b"# \xe9\n" + USER.encode()),
        ("big.py", USER + "x = 1\n" * 200_000),
        ("third_party/lib/a.py", ""),
        ("broken.py", f"def f(:\n  (((\n{USER}"),
    ],
    ids=["entry point", "make", "settings", "latin-1", "large", "vendored", "syntax error"],
)
def test_what_may_use_the_change_unseen_is_a_gap(shop, path, content):
    (gap,) = impact(shop.write({path: content}).project(), CENTS).gaps
    assert path.partition("/")[0] in gap


def test_what_cannot_use_the_change_is_no_gap(shop):
    shop.write({"vendor/a.js": "", "notes.md": b"\xe9", "rows.json": "[\n" + "1,\n" * 400_000})
    assert impact(shop.write({"README.md": "See shop.money.cents."}).project(), CENTS).gaps == ()


def test_a_page_that_imports_a_component_is_reached(folder):
    folder.write({"card.jsx": "export function Card() {}", "a.mdx": 'import {Card} from "./card"'})
    assert [file.ref for file in impact(folder.project(), ["card.jsx"]).files] == ["a.mdx"]


def test_a_second_name_for_a_changed_file_is_a_gap(shop):
    (shop.root / "cash.py").symlink_to("shop/money.py")
    assert impact(shop.project(), CENTS).gaps == ("1 symbolic link to affected code (cash.py)",)


def test_a_list_of_requirements_is_not_prose(shop):
    assert impact(shop.write({"requirements.txt": "six\n"}).project()).gaps


def test_a_document_reaches_the_code_that_reads_it(shop):
    shop.write({"shop/ask.py": "PROMPT = open('prompts/ask.md')\n"}).commit()
    found = impact(shop.write({"prompts/ask.md": "Be brief."}).project())
    assert [file.ref for file in found.files] == ["shop/ask.py"]


def test_a_script_that_runs_far_code_is_a_gap(folder):
    files = {f"m{n}.py": f"from m{n - 1} import f as g\ndef f():\n    g()\n" for n in range(1, 60)}
    folder.write({**files, "m0.py": "def f(): ...\n", "test_m.py": "from m0 import f\n"})
    assert not impact(folder.project(), ["m0.py::f"]).gaps
    (gap,) = impact(
        folder.write({"Makefile": "a:\n\tpython m59.py\n"}).project(), ["m0.py::f"]
    ).gaps
    assert "Makefile" in gap


def test_a_package_names_the_code_and_the_edits_outside_it(repo):
    package = Repo(repo.root / "apps/api").write(SHOP).card("T-1", files=["shop/cart.py"])
    repo.write({"libs/core.py": USER, "web/app.js": ""}).commit()
    assert impact(package.project(), CENTS).gaps == (
        "1 source file outside this project (../../libs/core.py)",
    )
    repo.write({"web/app.js": "x"})
    assert "outside this project (../../web/app.js)" in package.run("impact").stdout


def test_a_very_long_chain_keeps_its_ends_and_its_length():
    chain = ()
    for step in range(1000):
        chain = extended(chain, f"step {step}")
    assert chain[19:22] == ("step 19", "(960 more steps)", "step 980")
    assert abbreviated(chain) == ("step 0", "(998 more steps)", "step 999")


def test_a_long_chain_of_tasks_takes_little_memory(shop):
    rows = [f"T-{n},Step,Todo,T-{n - 1}\n" for n in range(2, 12_000)]
    shop.write({"tasks.csv": "".join(["ID,Title,Status,Blocked by\n", *rows])})
    shop.card("T-1", files=["shop/money.py"])
    found = shop.json("impact", *CENTS, "--source", "tasks.csv", **capped(megabytes=300))
    assert len(found["tasks"]) + found["further"]["tasks"] == 11_999


@pytest.mark.parametrize(
    ("example", "is_gap"),
    [
        (">>> from shop.money import tax, cents as c", True),
        (">>> from shop.cart import (\n...     total,\n... )", True),
        (">>> from shop import money", True),
        (">>> from shop.money import *", True),
        (">>> import shop\n>>> shop.money.cents(1)", True),
        (">>> from shop.money import tax  # Not cents.", False),
        ("from shop.money import cents", False),
    ],
)
def test_a_doctest_that_imports_the_change_is_a_gap(shop, example, is_gap):
    found = impact(shop.write({"guide.rst": f"Use it:\n\n{example}\n"}).project(), CENTS)
    gap = "1 document whose doctests import affected code (guide.rst)"
    assert found.gaps == ((gap,) if is_gap else ())


@pytest.mark.parametrize(
    ("changed", "text", "is_gap"),
    [
        ("tools/sync.py", "from sync import run", True),
        ("shop/money.py", "import sys\nsys.path.append('shop')\nimport money", True),
        ("shop/money.py", "import money", False),
        ("tools/json.py", "import json", False),
        ("shop/money.py", "finder.find_module(name).load_module(name)", True),
        ("src/lib/money.js", "import { cents } from '@lib/money';", True),
        ("src/money/index.js", "import { cents } from 'money';", True),
        ("src/path.js", "import path from 'path';", False),
        ("src/debounce.js", "import debounce from 'lodash/debounce';", False),
    ],
)
def test_an_import_that_settings_may_point_at_the_change_is_a_gap(shop, changed, text, is_gap):
    user = f"tests/test_user.{changed.rpartition('.')[2]}"
    packages = '{"devDependencies": {"lodash": "4"}}'
    shop.write({changed: "x = 1\n", user: f"{text}\n", "package.json": packages})
    assert bool(impact(shop.project(), [changed]).gaps) is is_gap
