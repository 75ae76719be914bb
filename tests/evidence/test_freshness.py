import os

import pytest

from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger
from satchel.graph.project import Project
from satchel.records.evidence import INPUTS

FAIL_WHILE_BROKEN = "import os; raise SystemExit(os.path.exists('broken.log'))"


def covers(shop, evidence):
    return Ledger(shop.project().journal).covers(evidence.state)


@pytest.mark.parametrize(
    ("task", "words", "expected"),
    [
        ("T-1", [], [INPUTS, "money.py", "units.py"]),
        ("T-2", [], ["./"]),
        (None, ["tests/test_other.py::test_x"], [INPUTS, "other.py", "tests/test_other.py"]),
        (None, ["tests.test_other.Case"], [INPUTS, "other.py", "tests/test_other.py"]),
        (None, ["pytest -q tests && true"], [INPUTS, "other.py", "tests/"]),
        (None, ["--config=README.md"], [INPUTS, "README.md"]),
        (None, ["-c", "test.sh"], ["./"]),
        (None, ["make", "tests"], ["./"]),
        (None, ["./..."], ["./"]),
        (None, ["../elsewhere.py", ".satchel/tasks/T-1.md"], ["./"]),
    ],
)
def test_evidence_covers_the_scope_the_named_paths_and_their_imports(shop, task, words, expected):
    shop.write({"test.sh": "pytest\n"})
    assert covers(shop, shop.check("pass", *words, task=task)) == expected


def test_covers_overrides_and_a_folder_takes_in_new_files(shop):
    evidence = shop.check(covers=["tests"])
    shop.write({"money.py": "changed = True\n"})
    assert shop.fresh(evidence).state == "fresh"
    shop.write({"tests/test_new.py": "x = 1\n"})
    assert shop.fresh(evidence).changed == ("tests/test_new.py",)


@pytest.mark.parametrize("kind", ["shop", "plain_shop"])
def test_only_a_change_to_covered_content_makes_it_stale(request, kind):
    shop = request.getfixturevalue(kind)
    evidence = shop.check()
    os.utime(shop.root / "money.py", (1, 1))
    shop.write({"other.py": "x = 2\n"}).card("T-1", "More words.", files=["money.py"])
    assert shop.fresh(evidence).state == "fresh"

    before = (shop.root / "units.py").stat()
    shop.write({"units.py": "CENT = 101\n"})
    os.utime(shop.root / "units.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert shop.fresh(evidence).changed == ("units.py",)
    shop.write({"units.py": "CENT = 100\n"})
    assert shop.fresh(evidence).state == "fresh"
    (shop.root / "money.py").unlink()
    assert shop.fresh(evidence).changed == ("money.py",)


def test_rewritten_history_changes_nothing_and_a_committed_edit_does(shop):
    commit = shop.git("rev-parse", "HEAD")[:7]
    evidence = shop.check()
    shop.git("commit", "-q", "--amend", "-m", "Reworded")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "-q", "--prune=now")
    assert shop.fresh(evidence).state == "fresh"
    shop.write({"money.py": "x = 3\n"}).commit()
    assert (
        str(shop.fresh(evidence)) == f"stale: recorded at {commit}, and money.py has changed since"
    )


def test_each_worktree_judges_the_shared_evidence_by_its_own_files(shop):
    shop.git("worktree", "add", "-q", "../second")
    second = shop.at(shop.root.with_name("second")).write({"money.py": "x = 3\n"})
    evidence = second.check()
    assert shop.standing() == [(1, "passed")]
    assert (second.fresh(evidence).state, shop.fresh(evidence).state) == ("fresh", "stale")


def test_a_time_limit_expires_it(shop):
    evidence = shop.check(expires=60)
    assert not freshness(Project(shop.root, now=evidence.time + 59), evidence).stale
    assert "time limit" in str(freshness(Project(shop.root, now=evidence.time + 61), evidence))


def test_code_that_changes_during_the_run_is_stale_and_a_written_report_is_not(shop):
    report = "import os; open('report.xml', 'w').write(os.urandom(8).hex())"
    for _ in range(2):
        assert shop.fresh(shop.check(report, task="T-2")).state == "fresh"
    assert shop.fresh(shop.check("open('units.py', 'w').write('x')")).changed == ("units.py",)


def test_a_large_work_tree_is_stored_once(shop):
    shop.write({f"data/{n}.txt": str(n) for n in range(500)})
    first = shop.check(task="T-2")
    second = shop.write({"data/7.txt": "seven"}).check(task="T-2")
    assert (second.state.base, list(second.state.changes)) == (first.state.base, ["data/7.txt"])
    assert (shop.fresh(first).changed, shop.fresh(second).changed) == (("data/7.txt",), ())


def test_a_failure_stands_until_the_same_command_passes(shop):
    shop.write({"broken.log": ""}).check(FAIL_WHILE_BROKEN)
    shop.write({"README.md": "Not covered.\n"}).check()
    assert shop.standing() == [(1, "failed"), (2, "passed")]
    (shop.root / "broken.log").unlink()
    shop.check(FAIL_WHILE_BROKEN)
    assert shop.standing() == [(2, "passed"), (3, "passed")]


def test_that_pass_may_be_for_another_task_but_not_in_another_worktree(shop):
    shop.write({"broken.log": ""}).check(FAIL_WHILE_BROKEN)
    shop.git("worktree", "add", "-q", "../second")
    shop.at(shop.root.with_name("second")).check(FAIL_WHILE_BROKEN, task="T-2")
    assert shop.standing() == [(1, "failed")]
    (shop.root / "broken.log").unlink()
    shop.check(FAIL_WHILE_BROKEN, task=None)
    assert shop.standing() == []


def test_an_edit_and_another_commands_pass_do_not_end_a_failure(shop):
    shop.check("1 / 0")
    shop.write({"money.py": "mended = True\n"}).check()
    assert shop.standing() == [(1, "failed"), (2, "passed")]


def test_many_passes_never_push_out_a_failure(shop):
    shop.check("1 / 0")
    for n in range(12):
        shop.check(str(n), covers=["money.py"])
    assert shop.standing() == [(1, "failed"), *((n, "passed") for n in range(4, 14))]


def test_an_edit_can_be_traced_to_the_evidence_that_covers_it(shop):
    shop.check()
    ledger = Ledger(shop.project().journal)
    assert [each.ref for each in ledger.covering("T-1", "units.py")] == ["evidence:1"]
    assert ledger.covering("T-1", "other.py") == []


def test_new_line_ends_make_a_pass_stale(shop):
    evidence = shop.check()
    (shop.root / "units.py").write_bytes(b"CENT = 100\r\n")
    assert shop.fresh(evidence).changed == ("units.py",)


def test_one_look_at_the_project_judges_each_run_by_its_own_files(shop):
    old = shop.check()
    shop.write({"units.py": "CENT = 1000\n"})
    new, project = shop.check(), shop.project()
    assert [freshness(project, run).state for run in (old, new)] == ["stale", "fresh"]


def test_a_new_source_file_that_changes_during_a_run_makes_it_stale(shop):
    shop.write({"draft.py": "x = 1\n"})
    evidence = shop.check("open('draft.py', 'w').write('x = 22')", task=None)
    assert shop.fresh(evidence).changed == ("draft.py",)
