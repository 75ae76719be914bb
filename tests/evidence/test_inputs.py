"""Evidence and outcomes go stale with the files that code reads, as with those that it imports."""

import pytest

from satchel.evidence.inputs import file_names

READS_PROMPTS = 'open(f"prompts/{name}.md"), open("docs/limits.json")\n'


def stale_after(shop, files):
    """Return what a pass, and the outcome that rests on it, each say has changed."""
    evidence = shop.check()
    shop.finish()
    assert shop.outcome().freshness.state == "fresh"
    shop.write(files)
    return shop.fresh(evidence).changed, shop.outcome().freshness.changed


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize(
    "path",
    [
        *("data/rates.json", "requirements.txt", "web/package-lock.json", "pyproject.toml"),
        *("tests/conftest.py", "vite.config.ts", "site/settings/base.py", "templates/bill.html"),
        *("a/testdata/golden.md", "tests/fixtures/sample.py"),
        *("Makefile", "scripts/test.sh", "go.sum", "tests/__snapshots__/a.test.js.snap"),
    ],
)
def test_a_data_settings_or_lock_file_counts(shop, path, is_new):
    if not is_new:
        shop.write({path: "1\n"}).commit()
    assert stale_after(shop, {path: "2\n"}) == ((path,), (path,))


def test_what_is_there_for_people_does_not(shop):
    paths = ["README.md", "LICENSE", "docs/plan.png", "notes/a.md", ".github/workflows/ci.yml"]
    assert stale_after(shop, dict.fromkeys([*paths, "other.py"], "2\n")) == ((), ())


@pytest.mark.parametrize("path", ["prompts/greet.md", "docs/limits.json"])
def test_unless_the_code_names_it(shop, path):
    shop.write({"units.py": READS_PROMPTS, path: "1\n"}).commit()
    assert stale_after(shop, {path: "2\n", "README.md": "2\n"}) == ((path,), (path,))


@pytest.mark.parametrize(
    ("code", "globs"),
    [
        ("read('../../README.md')", {"**/README.md"}),
        ("read(`${root}/mail/${kind}.md`)", {"**/mail/*.md"}),
        ('name.endswith(".md") or glob("**/*.md")', set()),
        ('print("See the file guide.md")', set()),
    ],
)
def test_the_documents_that_code_names(code, globs):
    assert file_names(code) == globs


def test_a_test_that_a_bare_runner_would_find_counts(shop):
    test = "tests/test_money.py"
    shop.write({test: "import money\n"}).commit()
    assert stale_after(shop, {test: "import money\nassert False\n"}) == ((test,), (test,))


@pytest.mark.parametrize("path", [".env", "Cargo.lock"])
def test_an_ignored_settings_or_lock_file_counts_here_but_never_enters_an_outcome(shop, path):
    shop.write({".gitignore": f"{path}\n", path: "1\n"}).commit()
    assert stale_after(shop, {path: "2\n"}) == ((path,), ())
    assert path not in (shop.root / ".satchel/outcomes/T-1.md").read_text()
    assert path in shop.run("done", "T-1", code=1).stderr


@pytest.mark.parametrize("name", ["lib", "chart.js"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_submodule_counts(shop, name, committed):
    origin = shop.at(shop.root.with_name("origin")).write({"pay.py": "x = 1\n"})
    origin.git("init", "-q")
    origin.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../origin", name)
    shop.commit()
    evidence = shop.check()
    shop.finish()
    inner = shop.at(shop.root / name).write({"pay.py": "x = 2\n"})
    if committed:
        inner.commit()
    assert (shop.fresh(evidence).changed, shop.outcome().freshness.changed) == ((name,), (name,))


def test_a_nested_repository_counts(shop):
    inner = shop.at(shop.root / "lib").write({"pay.py": "x = 1\n"})
    inner.git("init", "-q")
    evidence = shop.check()
    inner.write({"pay.py": "x = 2\n"})
    assert shop.fresh(evidence).changed == ("lib",)


def test_a_link_to_a_folder_counts_when_it_is_pointed_elsewhere(shop):
    link = shop.write({"v1/a.csv": "1", "v2/a.csv": "2"}).root / "current"
    link.symlink_to("v1")
    evidence = shop.check()
    link.unlink()
    link.symlink_to("v2")
    assert shop.fresh(evidence).changed == ("current",)


def test_the_packages_above_a_module_count(shop):
    shop.write({"money.py": "from bank.rates import euro\n", "bank/rates.py": "euro = 1\n"})
    evidence = shop.write({"bank/__init__.py": ""}).check()
    shop.write({"bank/__init__.py": "1 / 0\n"})
    assert shop.fresh(evidence).changed == ("bank/__init__.py",)


def test_the_whole_of_a_go_package_counts(shop):
    shop.write({"go.mod": "module m\n", "a/a.go": "package a\n", "a/b.go": "package a\n"})
    evidence = shop.card("T-1", files=["a/a.go"]).check()
    shop.write({"a/b.go": "package a\nfunc init() { panic(1) }\n"})
    assert shop.fresh(evidence).changed == ("a/b.go",)


def test_a_dynamic_import_in_the_tasks_own_code_may_load_anything(shop):
    evidence = shop.write({"money.py": "import importlib\nimportlib.import_module(name)\n"}).check()
    assert shop.write({"other.py": "x = 2\n"}).fresh(evidence).changed == ("other.py",)


def test_a_package_passes_and_goes_stale_with_the_data_around_it(shop):
    package = shop.at(shop.root / "packages/api").stocked()
    shop.write({"rates.json": "1"}).commit()
    evidence = package.check()
    assert package.fresh(evidence).state == "fresh"
    assert package.finish().closed
    shop.write({"rates.json": "2"})
    assert package.fresh(evidence).changed == ("../../rates.json",)


def test_data_that_is_hidden_from_agents_does_not_read_as_changed(shop):
    shop.write({".cursorignore": "data/\n", "data/rates.json": "1"}).commit()
    shop.check()
    shop.finish()
    assert "stale" not in shop.pack("T-2", infer=True).text


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import other\n", "tests/test_money.py": "import money\n"},
        {"units.py": "import pkg.a\n", "pkg/a.py": "", "pkg/__init__.py": "import other\n"},
        {"units.py": 'run(["python", "tools/make.py"])\n', "tools/make.py": "import other\n"},
    ],
    ids=["conftest", "package", "script"],
)
def test_what_runs_without_an_import_counts_with_all_that_it_imports(shop, files):
    shop.write(files).commit()
    assert stale_after(shop, {"other.py": "x = 2\n"}) == (("other.py",), ("other.py",))


def test_an_import_names_no_other_file_of_that_name():
    code = 'import a from "./index.js"; require("b.js"); exec("node ./worker.js")'
    assert file_names(code) == {"**/worker.js"}
