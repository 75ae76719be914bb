"""`impact --tests` prints commands that run the likeliest tests, and no others.

Each project has a test of `cents` that leaves a file named `ran`, and an unrelated one that fails.
A command is run wherever its program is installed. For Jest and Vitest, set TEST_NODE_MODULES to
a `node_modules` folder that has them.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from satchel.actions.impact import impact

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))  # Tests move the home.
PYTHON = {"money.py": "def cents():\n    return 1\n"}
CASE = "import unittest\n{}\nclass It(unittest.TestCase):\n    def test(self):\n        {}\n"
TOUCH = "open('ran', 'w').close()"
JAVA = "package shop;\npublic class {} {{ @org.junit.Test public void it() {{ {} }} }}"
JVM = {
    "src/main/java/shop/Money.java": "package shop;\npublic class Money { static int cents; }\n",
    "src/test/java/shop/MoneyTest.java": JAVA.format("MoneyTest", "int n = Money.cents;"),
    "src/test/java/shop/TaxTest.java": JAVA.format("TaxTest", "throw new Error();"),
}


def node(script, header, **package):
    touch = "test('it', () => { require('fs').writeFileSync('ran', String(money.cents)) })\n"
    return {
        "package.json": json.dumps({"scripts": {"test": script}, **package}),
        "money.js": "exports.cents = 1\n",
        "[id] it's.test.js": f"{header}\nconst money = require('./money')\n{touch}",
        "tax.test.js": "throw new Error()\n",
    }


PROJECTS = {
    "pytest": (
        "money.py",
        {
            **PYTHON,
            "-it's $x_test.py": f"import money\ndef test():\n    {TOUCH}\n",
            "test_b.py": "1/0",
        },
        "python3 -m pytest './-it'\"'\"'s $x_test.py'",
    ),
    "unittest": (
        "money.py",
        {**PYTHON, "tests/test_a.py": CASE.format("import money", TOUCH), "tests/test_b.py": "1/0"},
        "python3 -m unittest tests/test_a.py",
    ),
    "unittest with helpers": (
        "money.py",
        {
            **PYTHON,
            "tests/helpers.py": "",
            "tests/test_a.py": CASE.format("import money\nimport helpers", TOUCH),
            "tests/test_b.py": CASE.format("", "1/0"),
        },
        "python3 -m unittest discover -s ./tests/ -k '*test_a.*'",
    ),
    "jest": ("money.js", node("lint && jest", ""), "npx --no-install jest --runTestsByPath"),
    "jest with settings": (
        "money.js",
        node("TZ=UTC jest --ci", ""),
        "npm test -- --runTestsByPath",
    ),
    "vitest": (
        "money.js",
        node("vitest", "import {test} from 'vitest'"),
        "npx --no-install vitest",
    ),
    "bun": ("money.js", node("bun test", "import {test} from 'bun:test'"), "bun test './"),
    "node": ("money.js", node("", "const {test} = require('node:test')"), "node --test './"),
    "go": (
        "money.go",
        {
            "go.mod": "module shop\n",
            "money.go": "package shop\nfunc Cents() []byte { return nil }\n",
            "money_test.go": 'package shop\nimport ("os"; "testing")\n'
            'func TestCents(t *testing.T) { os.WriteFile("ran", Cents(), 0600) }\n',
            "tagged_test.go": "//go:build live\npackage shop\nfunc TestLive() { Cents() }\n",
            "tax/tax_test.go": 'package tax\nimport "testing"\n'
            "func TestTax(t *testing.T) { t.Fail() }\n",
        },
        "go test . -run '^(TestCents)$'",
    ),
    "cargo": (
        "src/lib.rs",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": 'pub fn cents() -> String { "1".into() }\n',
            "tests/pay.rs": '#[test]\nfn it() { std::fs::write("ran", shop::cents()).unwrap() }\n',
            "tests/tax.rs": "#[test]\nfn it() { panic!() }\n",
        },
        "cargo test --test=pay",
    ),
}


def lines(repo, *refs):
    return [command.line for command in impact(repo.project(), refs).commands]


@pytest.mark.parametrize("name", PROJECTS)
def test_the_command_runs_the_test_of_the_change_and_no_other(repo, name):
    changed, files, expected = PROJECTS[name]
    line = repo.write(files).run("impact", changed, "--tests").stdout
    assert line.startswith(expected) and line.count("\n") == 1
    modules = os.environ.get("TEST_NODE_MODULES")
    if not shutil.which(line.split()[0]) or (line.startswith("np") and not modules):
        pytest.skip(f"{name} is not installed")
    if modules:
        (repo.root / "node_modules").symlink_to(modules)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "RUSTUP_HOME": RUSTUP_HOME}
    done = subprocess.run(line, shell=True, cwd=repo.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ({"core/pom.xml": ""}, "(cd ./core && mvn test -Dtest=shop.MoneyTest)"),
        (
            {"pom.xml": "<module>core</module>", "core/pom.xml": "", "mvnw": ""},
            "./mvnw test -Dtest=shop.MoneyTest -pl ./core -am"
            " -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false",
        ),
        (
            {"settings.gradle": "", "core/build.gradle": "", "gradlew": ""},
            "(cd ./core && ../gradlew test --tests shop.MoneyTest)",
        ),
    ],
)
def test_a_class_is_run_by_the_build_that_holds_it(folder, build, expected):
    folder.write({f"core/{path}": text for path, text in JVM.items()} | build)
    assert lines(folder, "core/src/main/java/shop/Money.java") == [expected]


def test_django_runs_its_own_tests(folder):
    test = CASE.format("import money", "pass")
    folder.write({**PYTHON, "manage.py": "import django\n", "shop/tests.py": test})
    assert lines(folder, "money.py") == ["python3 manage.py test shop.tests"]


def test_each_runner_gets_a_line_that_works_from_the_users_folder(repo):
    repo.write(PROJECTS["unittest"][1]).write({f"web/{k}": v for k, v in node("jest", "").items()})
    done = repo.run("impact", "../money.py", "money.js", "--tests", cwd=repo.root / "web")
    assert sorted(line[:32] for line in done.stdout.splitlines()) == [
        "(cd .. && python3 -m unittest te",
        "npx --no-install jest --runTests",
    ]


def test_ten_tests_are_run_at_most_and_no_helper(folder):
    tests = {f"tests/test_{n}.py": "import money\ndef test(): ...\n" for n in range(15)}
    folder.write({**PYTHON, **tests, "tests/conftest.py": "import money\n"})
    (command,) = impact(folder.project(), ["money.py"]).commands
    assert len(command.tests) == 10 and set(command.tests) < tests.keys()


def test_pytest_is_started_as_the_project_starts_it(folder):
    folder.write({**PYTHON, "test_a.py": "import money\ndef test(): ...\n", ".venv/bin/python": ""})
    assert lines(folder, "money.py") == [".venv/bin/python -m pytest test_a.py"]
    folder.write({".satchel/config.toml": 'check = "hatch run pytest -q tests"\n'})
    assert lines(folder, "money.py") == ["hatch run pytest test_a.py"]


def test_the_check_stands_in_and_without_it_nothing_is_printed(folder):
    folder.write({"money.rb": "def cents = 1\n", "money_spec.rb": "require_relative 'money'\n"})
    done = folder.run("impact", "money.rb", "--tests", code=1)
    assert done.stdout == "" and "check" in done.stderr
    folder.write({".satchel/config.toml": 'check = "rake lint && rake spec"\n'})
    assert folder.run("impact", "money.rb", "--tests").stdout == "rake lint && rake spec\n"


def test_what_the_command_may_miss_is_said_beside_it(folder):
    folder.write({**PROJECTS["unittest"][1], "plugins.py": "__import__(name)\n"})
    assert "1 dynamic import" in folder.run("impact", "money.py", "--tests").stderr


def test_a_mixin_named_like_a_test_does_not_call_for_pytest(folder):
    classes = "class TestDataMixin: ...\nclass A(TestCase):\n    def test(self): ...\n"
    folder.write({**PYTHON, "test_a.py": f"import money\n{classes}"})
    assert lines(folder, "money.py") == ["python3 -m unittest test_a.py"]
