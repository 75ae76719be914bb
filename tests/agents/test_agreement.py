"""The header, the fleet, the bearing, the review and `done` say the same of a task's checks."""

import shlex
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from agent_support import begin, stand
from satchel.actions.bearing import bearing_text
from satchel.actions.dismiss import dismiss, standing_failures
from satchel.actions.done import done, preview_done
from satchel.actions.fleet import fleet
from satchel.actions.review import review
from satchel.actions.run import run
from satchel.records.errors import Failed, SatchelError
from satchel.tui.panes.header import Header

KEY = "ghp_" + "a1B2" * 9
TEST = """import unittest
from src.money import cents
class Cents(unittest.TestCase):
    def test(self): self.assertEqual(cents(1), 100)
"""
UNITTEST = [sys.executable, "-B", "-m", "unittest", "test_money"]
NO_TEST = [sys.executable, "-c", "pass"]


@pytest.fixture
def shop(shop):
    shop.write({"test_money.py": TEST}).commit()
    begin(shop)
    return shop


def task_of(shop):
    return shop.project().board.get("ENG-1")


def views(shop):
    """Return what the header and the fleet say, the verdict, and whether `done` would accept."""
    bearing = stand(shop)
    header = Header()
    header.bearing = bearing
    said = header._state(task_of(shop), 80)[-1][0]
    (row,) = fleet(shop.project())
    objection = preview_done(shop.project(), task_of(shop)).objection
    return said, row.evidence, bearing.boundary_verdict, not objection


FAILING = ("a check fails", "1 failing", "unsafe", False)
PASSING = ("checks pass", "fresh", "safe", True)


def fails(agent, command, error="Exit code 1\nAssertionError"):
    agent.after(agent.shell(command), "PostToolUseFailure", error=error)


def passes(agent, command, output="1 passed in 0.1s"):
    agent.after(agent.shell(command), tool_response={"stdout": output})


def really_runs(agent, command):
    """Run a command, with `python` for this interpreter, and report it as the host would."""
    command = command.replace("python ", f"{shlex.quote(sys.executable)} -B ")
    command = command.replace("-m pytest", "-m pytest -p no:cacheprovider")
    ended = subprocess.run(
        ["sh", "-c", f"exec 2>&1; {command}"], cwd=agent.root, capture_output=True, text=True
    )
    if ended.returncode:
        fails(agent, command, f"Exit code {ended.returncode}\n{ended.stdout}")
    else:
        passes(agent, command, ended.stdout)


def set_check(shop, argv):
    shop.write({".satchel/config.toml": f"check = '{' '.join(argv)}'\n"}).commit()


def test_a_reported_failure_stands_whatever_other_command_passes(shop, agent):
    fails(agent, "python -m unittest test_money 2>&1")
    run(shop.project(), NO_TEST)
    assert views(shop) == FAILING
    assert "failing: `python -m unittest test_money 2>&1`" in bearing_text(stand(shop))
    with pytest.raises(Failed, match="has not passed since") as refusal:
        done(shop.project(), task_of(shop))
    assert "-- python -m unittest test_money`" in refusal.value.remedy
    assert "the whole suite if that test is gone" in refusal.value.remedy
    assert "satchel dismiss 'ENG-1#reported'" in refusal.value.remedy

    run(shop.project(), UNITTEST)
    assert views(shop) == PASSING
    (check,) = review(shop.project(), task_of(shop)).checks
    assert check.endswith("exit 1, but has passed since")


@pytest.mark.parametrize(
    ("failed", "passed", "stands"),
    [
        ("pytest tests/a.py -x", "uv run python -m pytest -q tests/a.py 2>&1 | tail", False),
        ("pytest tests/a.py::test_b -k cents", "pytest ./tests/", False),
        ("npm test -- cents", "npm test", False),
        ("go test ./pkg -run Cents", "go test ./...", False),
        ("cd src && make test", "cd src; make test", False),
        (f"pytest --token={KEY}", f"pytest --token={KEY} -q", False),
        ("pytest -vv -rA -l tests/a.py", "pytest -n 4 -p no:cacheprovider", False),
        ("pytest --lf", "pytest", False),
        ("pytest -W error tests", "pytest -W error", False),
        ("pytest $PWD/tests/a.py", "pytest tests", False),
        ("pytest tests/a.py", "pytest .", False),
        ("pytest 'tests/a.py::test_b[1]'", "pytest tests/a.py::test_b", False),
        ("cd tests && pytest a.py", "pytest tests/a.py", False),
        ("python -m unittest tests.a", "python -m unittest discover", False),
        ("python -m unittest tests.a.Case", "python -m unittest tests/a.py", False),
        ("pytest", "pytest --lf", True),
        ("pytest tests/a.py", "pytest tests/a", True),
        ("pytest", "pytest tests/a.py", True),
        ("pytest", "pytest -k cents", True),
        ("pytest tests/ab.py", "pytest tests/a", True),
        ("pytest -m slow", "pytest", True),
        ("pytest", "pytest --collect-only", True),
        ("pytest", "cd docs && pytest", True),
        ("make test", "make", True),
        ("mypy && pytest", "pytest", True),
    ],
)
def test_a_failure_ends_with_a_pass_that_runs_the_same_tests(shop, agent, failed, passed, stands):
    fails(agent, failed)
    passes(agent, passed)
    assert bool(stand(shop).failing) == stands
    assert KEY.encode() not in shop.project().journal.path.read_bytes()


@pytest.mark.parametrize(
    ("failed", "offered"),
    [
        ("git stash && uv run pytest -q | tail; git stash pop", "uv run pytest -q"),
        ("cat >> tests/a.py <<END\nassert 0\nEND\npytest tests/a.py", "pytest tests/a.py"),
        ("CI=1 pytest tests/*.py 2>&1", "sh -c 'CI=1 pytest tests/*.py'"),
        ("cd src; make test", "sh -c 'cd src && make test'"),
        ("(cd src; mypy) && pytest", "sh -c '(cd src && mypy) && (pytest)'"),
        ("pytest" + " tests/a.py" * 40, "pytest" + " tests/a.py" * 40),
    ],
)
def test_the_remedy_repeats_only_the_checks_and_ends_the_failure(shop, agent, failed, offered):
    fails(agent, failed, "Exit code 1\n1 failed in 0.1s")
    with pytest.raises(Failed) as refusal:
        done(shop.project(), task_of(shop))
    assert f" -- {offered}`" in refusal.value.remedy
    passes(agent, offered)
    assert not stand(shop).failing


def test_the_remedy_starts_in_the_folder_that_the_agent_was_in(shop, agent):
    call = agent.shell("pytest test_export.py")
    agent.after(call, "PostToolUseFailure", error="Exit code 1", cwd=str(shop.root / "tests"))
    (failure,) = standing_failures(shop.project(), task_of(shop))
    assert failure.rerun == "cd tests && pytest test_export.py"


def test_one_check_that_failed_in_two_spellings_is_one_failure(shop, agent):
    fails(agent, "pytest -x")
    fails(agent, "uv run pytest -q")
    assert views(shop) == FAILING
    dismiss(shop.project(), "ENG-1#reported", reason="Flaky")
    assert not stand(shop).failing


def test_a_run_from_the_root_says_nothing_of_a_package_with_its_own_settings(shop, agent):
    shop.write({"plugin/pyproject.toml": ""})
    fails(agent, "cd plugin && pytest")
    passes(agent, "pytest")
    assert stand(shop).failing


def test_a_failure_in_a_scratch_folder_is_not_the_tasks(shop, agent):
    with TemporaryDirectory() as scratch:
        fails(agent, f"(cd {shlex.quote(scratch)} && pytest)")
    assert not stand(shop).failing


def test_a_run_that_shows_no_result_ends_no_failure(shop, agent):
    fails(agent, "pytest")
    fails(agent, "pytest")
    passes(agent, "pytest > /dev/null; echo done", "done")
    agent.after(agent.shell("pytest"), tool_response={"interrupted": True})
    assert views(shop) == FAILING
    assert "`pytest`: exit 1" in review(shop.project(), task_of(shop)).checks


@pytest.mark.parametrize(
    "error",
    [
        "Exit code 127\nbash: pytest: command not found",
        "Exit code 1\n/usr/bin/python3: No module named pytest",
        "Exit code 4\nERROR: file or directory not found: tets\nno tests ran in 0.01s",
        "Exit code 2\nmake: *** No rule to make target 'tset'.  Stop.",
        'Exit code 1\nnpm error Missing script: "tests"\nnpm error',
    ],
)
def test_a_command_that_ran_no_test_is_no_failure(shop, agent, error):
    fails(agent, "python -m pytest tets", error)
    run(shop.project(), UNITTEST)
    assert views(shop) == PASSING


@pytest.mark.parametrize(
    ("command", "stands"),
    [
        ("python -m pytest --vrebose", False),
        ("python -m pytest test_mony.py | tail", False),
        ("python -m pytest test_money.py::Cents::tset", False),
        ("python -m pytest test_money.py -k nothing", False),
        ("python -m unittest -v test_mony", False),
        ("python -m unittest test_money.Cents.tset", False),
        ("cd nowhere && python -m unittest", False),
        ("python -m unittest test_money 2>&1 | grep FAILED", False),
        ("python -m unittest test_broken", True),
        ("python -m unittest test_broken 2>&1 | grep FAILED", True),
        ("python -m unittest test_broken; python -m unittest test_mony", True),
    ],
)
def test_only_a_failure_of_the_tests_themselves_stands(shop, agent, command, stands):
    shop.write({"test_broken.py": "import src.mony\n"})
    really_runs(agent, command)
    assert bool(stand(shop).failing) == stands


def test_a_missing_prerequisite_is_a_failure_of_the_build(shop, agent):
    error = "make: *** No rule to make target 'a.c', needed by 'test'.  Stop."
    fails(agent, "make test", f"Exit code 2\n{error}")
    assert views(shop) == FAILING


def test_a_person_dismisses_a_reported_failure_and_the_outcome_says_why(shop, agent):
    fails(agent, "pytest -m network")
    run(shop.project(), UNITTEST)
    (failure,) = standing_failures(shop.project(), task_of(shop))
    dismiss(shop.project(), failure.ref, reason="No network here")
    assert views(shop) == PASSING
    with pytest.raises(SatchelError, match="No reported failure"):
        dismiss(shop.project(), "eng-1#reported", reason="Again")
    outcome = done(shop.project(), task_of(shop)).outcome
    assert "`pytest -m network`: No network here" in (shop.root / outcome).read_text()


def test_a_pass_of_no_known_test_is_not_called_a_check(shop):
    run(shop.project(), NO_TEST)
    assert views(shop) == ("what passed is no known test", "incomplete", "safe", True)
    assert "not confirmed: what passed is no known test" in bearing_text(stand(shop))
    assert "no test or build" in done(shop.project(), task_of(shop)).warnings[0]


def test_only_the_projects_check_counts_and_it_ends_any_failure(shop, agent):
    set_check(shop, NO_TEST)
    run(shop.project(), UNITTEST)
    assert views(shop) == ("the project's check has not passed", "incomplete", "safe", False)
    fails(agent, "pytest")
    assert views(shop) == FAILING
    run(shop.project(), NO_TEST)
    assert views(shop) == PASSING


def test_a_pass_from_before_the_start_counts_everywhere(repo):
    repo.write({"test_money.py": TEST, "src/money.py": "def cents(x): return x * 100\n"})
    repo.card("ENG-1").commit()
    run(repo.project(), UNITTEST)
    begin(repo)
    assert views(repo) == PASSING


def test_going_back_to_code_that_failed_shows_the_failure_everywhere(shop):
    for factor in (1, 100):
        shop.write({"src/money.py": f"def cents(x): return x * {factor}\n"})
        run(shop.project(), UNITTEST)
    shop.write({"src/money.py": "def cents(x): return x * 1\n"})
    run(shop.project(), NO_TEST)
    said, evidence, verdict, may_finish = views(shop)
    assert (said, evidence.split(",")[0], verdict, may_finish) == FAILING
