import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.actions.run import run
from satchel.evidence.problems import evidence_problems
from satchel.records.errors import Failed
from satchel.sources.front_matter import split_front
from satchel.sources.saved import plain
from satchel.sources.trackers.satchel import marked_done
from support import capped

KEY = "ghp_" + "a1B2" * 9
TEST = "import unittest\nclass Units(unittest.TestCase):\n    def test(self): import units\n"
OUTCOME = ".satchel/outcomes/T-1.md"


def refused(shop, why):
    with pytest.raises(Failed, match=why):
        shop.finish()
    assert not (shop.root / OUTCOME).exists()
    assert shop.project().board.get("T-1").status == "todo"


def backlog_card(status):
    front = f"id: BACK-1\ntitle: Count cents\nstatus: {status}\nreferences: [money.py]"
    return {"backlog/tasks/back-1 - Count-cents.md": f"---\n{front}\n---\n"}


def test_done_needs_a_pass_of_this_task_on_the_whole_work_tree(shop):
    refused(shop, "no check has passed")
    shop.check(task="T-2")
    shop.check(routine=True)
    refused(shop, "no check has passed")
    shop.check()
    shop.write({"other.py": "x = 2\n"})
    refused(shop, "other.py has changed since")
    shop.check()
    shop.card("T-3").commit()
    assert shop.finish().closed


def test_a_failure_on_this_code_blocks_it_whatever_else_passed(shop):
    shop.check("1 / 0")
    shop.write({"README.md": "Other words.\n"}).check()
    refused(shop, r"evidence:1\) failed")


def test_going_back_to_code_that_failed_brings_the_failure_back(shop):
    shop.check("1 / 0")
    shop.write({"units.py": "CENT = 1\n"}).check()
    shop.write({"units.py": "CENT = 100\n"}).check()
    refused(shop, r"evidence:1\) failed")


def test_a_pass_past_its_time_limit_does_not_count(shop):
    shop.check(expires=0.001)
    refused(shop, "time limit")


def test_a_reason_stands_in_for_a_pass_and_dependents_see_it(shop):
    assert "--reason" in shop.run("done", "T-1", code=1).stderr
    shop.run("done", "T-1", "--reason", f"The rig: is down #{KEY}")
    assert "without a passing check. Reason given: The rig: is down #[REDACTED]" in (
        shop.run("pack", "T-2").stdout
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff---\r\nStatus:  'todo' # soon\r\nx: 1\r\n---\r\nstatus: todo", "'done' #"),
        ("---\nstatus: In Progress\nfiles: [ money.py ]\n---\n", "status: done\n"),
        ("---\nstatus:\ntitle: A\n---\n", "status: done\n"),
    ],
)
def test_closing_a_card_changes_its_status_alone(shop, before, after):
    shop.write({".satchel/tasks/T-1.md": before}).finish(reason="r")
    text = (shop.root / ".satchel/tasks/T-1.md").read_bytes().decode()
    assert after in text
    old = next(each for each in ("todo", " In Progress", "") if each in before)
    assert text.replace("done" if old == "todo" else " done", old, 1) == before


@pytest.mark.parametrize("card", ["# Count cents\r\n", "---\ntitle: Count cents\n---\n"])
def test_a_card_with_no_status_gains_one(shop, card):
    shop.write({".satchel/tasks/T-1.md": card}).finish(reason="r")
    task = shop.project().board.get("T-1")
    assert (task.status, task.title) == ("done", "Count cents")


def test_another_trackers_card_is_left_alone_and_the_way_to_close_it_is_given(shop):
    shop.write(backlog_card("To Do")).commit()
    shop.check(task="BACK-1")
    finished = shop.finish("BACK-1")
    assert not finished.closed
    assert "BACK-1" in finished.to_close
    assert shop.git("status", "--short") == "?? .satchel/outcomes/"


def test_an_outcome_is_redacted_and_holds_in_a_shallow_clone_with_other_line_ends(shop):
    shop.check("pass", KEY)
    shop.finish(outcome=f"Money is cents. {KEY}")
    text = (shop.root / OUTCOME).read_text()
    assert KEY not in text
    assert "evidence:" not in text
    commit = shop.git("rev-parse", "HEAD")
    shop.commit()
    clone = shop.clone("--depth=1", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "money.py").read_bytes()
    outcome = clone.write({"other.py": "x = 2\n"}).outcome()
    assert (outcome.text, outcome.freshness.state) == ("Money is cents. [REDACTED]", "fresh")
    fresh = clone.write({"units.py": "CENT = 1\n"}).outcome().freshness
    assert (fresh.commit, fresh.changed) == (commit, ("units.py",))


@pytest.mark.parametrize("count", [3, 150])
def test_an_outcome_for_the_whole_tree_stays_small_and_names_what_changed(shop, count):
    shop.write({f"data/{n}.txt": str(n) for n in range(count)}).commit()
    shop.check(task="T-2")
    shop.finish("T-2")
    assert (shop.root / ".satchel/outcomes/T-2.md").stat().st_size < 1000
    shop.commit()
    assert shop.outcome("T-2").freshness.state == "fresh"
    shop.write({"data/1.txt": "one", "new.py": "x = 1\n"})
    assert shop.outcome("T-2").freshness.changed == ("data/1.txt", "new.py")


def test_check_reports_a_stale_outcome_until_it_is_recorded_again(plain_shop):
    shop = plain_shop
    shop.check()
    shop.finish(outcome="Money is cents.")
    assert evidence_problems(shop.project()) == []
    (problem,) = evidence_problems(shop.write({"money.py": "x = 1\n"}).project())
    assert problem.where == f"{OUTCOME}:1"
    assert "money.py has changed" in problem.message
    shop.check()
    shop.finish()
    assert (evidence_problems(shop.project()), shop.outcome().text) == ([], "Money is cents.")


@pytest.mark.parametrize("front", ["version: 2", "hashes: [1]", "commit: --output=x", "expires: z"])
def test_an_outcome_that_cannot_be_understood_is_unknown_and_keeps_its_text(shop, front):
    shop.card("T-1", status="done").write({OUTCOME: f"---\n{front}\n---\nWords.\n"})
    assert (shop.outcome().text, shop.outcome().freshness.state) == ("Words.", "unknown")
    assert len(evidence_problems(shop.project())) == 1


@pytest.mark.parametrize("content", [b"---\nversion: 2\nmore: x\n---\n", b"Caf\xe9 prices.\n"])
def test_an_outcome_that_is_newer_or_unreadable_is_not_replaced(shop, content):
    with pytest.raises(Failed, match="has not been changed"):
        shop.write({OUTCOME: content}).finish(reason="r")
    assert (shop.root / OUTCOME).read_bytes() == content


def test_a_task_finished_elsewhere_takes_its_commit_and_files_from_history(shop):
    shop.write({**backlog_card("Done"), "other.py": "x = 2\n"})
    commit = shop.commit("BACK-1 Count in cents")
    shop.write({"README.md": "Other words.\n"}).commit()
    outcome = shop.outcome("BACK-1")
    assert (outcome.source, outcome.freshness.state) == ("commits", "fresh")
    assert "No outcome was recorded" in outcome.text
    assert "Count in cents" in outcome.text
    shop.write({"other.py": "x = 3\n"}).commit()
    shop.write(backlog_card("done")).commit("BACK-1 Tidy the card")
    fresh = shop.outcome("BACK-1").freshness
    assert (fresh.commit, fresh.changed) == (commit, ("other.py",))


def test_with_no_commit_of_its_own_the_one_that_closed_the_card_counts(shop):
    shop.card("T-1", status="done", files=["money.py"])
    assert shop.outcome().freshness.state == "unknown"
    closed = shop.commit()
    shop.write({"money.py": "x = 1\n"}).commit()
    shop.card("T-1", "Reworded.", status="done", files=["money.py"]).commit()
    fresh = shop.outcome().freshness
    assert (fresh.commit, fresh.changed) == (closed, ("money.py",))
    assert shop.clone("--depth=1").outcome().freshness.state == "unknown"


def test_with_no_git_and_no_record_freshness_is_unknown(plain_shop):
    plain_shop.card("T-1", "## Outcome\nCents.", status="done", files=["money.py"])
    assert str(plain_shop.outcome()) == "Cents.\n(freshness unknown: there is no git history)"


def test_a_blocker_that_was_never_cleared_is_mentioned(shop):
    shop.run("start", "T-1")
    shop.run("checkpoint", "--blocker", "No test account")
    assert "No test account" in shop.run("done", "T-1", "--reason", "Given up").stderr


def test_any_pass_finishes_a_task_but_one_that_is_no_test_is_called_so(shop):
    shop.check()
    (warning,) = shop.finish().warnings
    assert "(evidence:1), which is no test or build" in warning


def test_the_outcome_names_the_test_among_several_passes(shop):
    shop.write({"tests/test_units.py": TEST})
    test = run(shop.project(), [sys.executable, "-m", "unittest", "tests/test_units.py"])
    shop.check()
    finished = shop.finish()
    assert (finished.passed.ref, finished.warnings) == (test.ref, ())
    assert shop.outcome().command == test.command


def test_where_the_project_has_a_check_no_other_pass_will_do(shop):
    shop.write({".satchel/config.toml": "check = 'git grep -q \"CENT = \" && git status'"})
    assert "-- sh -c 'git grep" in shop.run("done", "T-1", code=1).stderr
    shop.check()
    refused(shop, "git status`, has not passed")
    run(shop.project(), ["git", "grep", "-q", "CENT = "])
    refused(shop, "git status`, has not passed")
    run(shop.project(), ["sh", "-c", "git grep -q 'CENT = ' && git status"])
    shop.check()
    assert shop.finish().warnings == ()
    assert "git grep" in shop.outcome().command


def test_a_failed_check_that_was_never_run_again_blocks_it(shop):
    shop.check("1 / 0")
    shop.write({"units.py": "CENT = 1\n"}).check()
    refused(shop, r"evidence:1\) failed, and has not passed since")


def test_a_pass_of_the_projects_check_ends_every_earlier_failure(shop):
    shop.write({".satchel/config.toml": "check = 'git grep -q CENT'"})
    shop.check("1 / 0")
    shop.check("2 / 0", task=None)
    shop.run("run", "--task", "T-1", "--", "git", "grep", "-q", "CENT")
    assert shop.standing() == [(3, "passed")]
    shop.check("3 / 0")
    refused(shop, r"evidence:4\) failed")
    shop.run("run", "--task", "T-1", "--", "git", "grep", "-q", "CENT")
    assert shop.finish().closed


def test_the_check_in_a_subfolder_is_another_check(shop):
    shop.write({".satchel/config.toml": "check = 'git grep -q import'"})
    shop.run("-C", "tests", "run", "--task", "T-1", "--", "git", "grep", "-q", "import")
    said = shop.run("-C", "tests", "done", "T-1", code=1).stderr
    assert "`satchel -C .. run --task T-1 -- git grep -q import`" in said


def test_a_person_can_dismiss_a_failure_and_dependents_see_why(shop, monkeypatch):
    shop.check("imprt money")
    shop.check()
    assert "satchel dismiss evidence:1" in shop.run("done", "T-1", code=1).stderr
    assert "is no failure" in shop.run("dismiss", "evidence:2", "--reason", "r", code=2).stderr
    assert "needs a reason" in shop.run("dismiss", "evidence:1", "--reason", " ", code=2).stderr
    with monkeypatch.context() as agent:
        agent.setenv("SATCHEL_AGENT", "claude")
        shop.run("dismiss", "evidence:1", "--reason", "In my way", code=1)
    shop.run("dismiss", "evidence:1", "--reason", f"A typo, in: {KEY}")
    assert "dismissed: A typo, in: [REDACTED]" in shop.run("receipts").stdout
    assert "evidence:1" not in shop.pack().text
    shop.finish()
    assert "imprt money'`: A typo, in: [REDACTED]" in shop.pack("T-2").text


def test_a_task_that_was_never_started_lists_only_its_own_changes(shop):
    shop.card("T-3").card("T-4").commit()
    shop.write({"early.py": "x = 1\n"}).commit("T-3 Begin")
    shop.write({"units.py": "CENT = 1\n"}).finish(reason="r")
    shop.run("start", "T-4")
    shop.write({"held.py": "x = 1\n"})
    shop.run("start", "T-4", "--scope", "held.py")
    shop.finish("T-3", reason="r")
    assert shop.outcome().files == ("money.py", "units.py")
    assert shop.outcome("T-3").files == ("early.py",)


def test_a_started_task_lists_its_changes_and_not_all_that_it_may_write(shop):
    shop.write({"README.md": "Changed before the start.\n"})
    shop.run("start", "T-1", "--scope", "*.py")
    shop.write({"units.py": "CENT = 1\n"})
    shop.run("stop")
    shop.finish(reason="r")
    assert shop.outcome().files == ("money.py", "units.py")


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_an_outcome_does_not_list_what_came_in_from_another_branch(shop, how):
    shop.run("start", "T-1")
    shop.write({"units.py": "CENT = 1\n"}).commit()
    shop.git("worktree", "add", "-q", "-b", "upstream", "../second", "HEAD~")
    second = shop.at(shop.root.with_name("second"))
    second.write({"other.py": "x = 2\n"}).commit()
    second.write({"helper.py": "x = 2\n"}).commit("T-1 Add a helper")
    shop.git(how, "upstream")
    shop.write({"new.py": "x = 1\n"}).finish(reason="r")
    assert shop.outcome().files == ("helper.py", "money.py", "new.py", "units.py")


def test_an_outcome_with_no_words_is_still_called_recorded(shop):
    shop.check()
    shop.finish()
    assert shop.outcome().text == "Its outcome has no summary."


def test_outcomes_of_two_branches_merge_and_outlive_their_commits(shop):
    shop.card("T-3", files=["other.py"]).write({f"data/{n}.csv": "1" for n in range(120)}).commit()
    for task, file in (("T-1", "money.py"), ("T-3", "other.py")):
        shop.git("switch", "-qc", task, "main")
        shop.write({file: "x = 5\n"}).commit()
        shop.check(task=task)
        shop.finish(task, outcome=f"Of {task}.")
        shop.commit()
    shop.git("switch", "-q", "main")
    for task in ("T-1", "T-3"):
        shop.git("merge", "-q", "--squash", task)
        shop.commit()
    clone = shop.clone("--single-branch")
    assert [str(clone.outcome(task).freshness.state) for task in ("T-1", "T-3")] == ["fresh"] * 2
    assert clone.write({"data/7.csv": "2"}).outcome().freshness.changed == ("data/7.csv",)


def test_a_card_that_cannot_be_written_stays_open_and_the_outcome_is_kept(shop):
    card = "---\nstatus: todo\n---\n" + "Count cents.\n" * 20_000
    shop.write({".satchel/tasks/T-1.md": card})
    said = shop.run("done", "T-1", "--reason", "r", **capped(file_bytes=100_000)).stdout
    assert "still open" in said
    assert (shop.root / OUTCOME).exists()
    assert (shop.root / ".satchel/tasks/T-1.md").read_text() == card


def test_a_card_that_cannot_be_edited_safely_is_left_alone(shop):
    card = b"---\ntitle: Count cents\nstatus: >\n  todo\n---\n"
    finished = shop.write({".satchel/tasks/T-1.md": card}).finish(reason="r")
    assert "status: done" in finished.to_close
    assert (shop.root / ".satchel/tasks/T-1.md").read_bytes() == card


def test_a_task_whose_id_is_too_long_for_a_file_name_gets_its_own_outcome(shop):
    spec = "請求書の端数処理" * 5
    shop.write({f".kiro/specs/{spec}/tasks.md": "- [x] 1. Round\n- [x] 2. Sum\n"})
    for number in "12":
        shop.finish(f"{spec}/{number}", outcome=f"Step {number}.", reason="r")
    assert [shop.outcome(f"{spec}/{number}").text for number in "12"] == ["Step 1.", "Step 2."]


def test_a_refusal_gives_the_command_that_has_to_pass(shop):
    shop.run("run", "--task", "T-1", "--", "git", "grep", "-q", "no such text", code=1)
    shop.check()
    said = shop.run("done", "T-1", code=1).stderr
    assert "`satchel run --task T-1 -- git grep -q 'no such text'`" in said


def test_a_card_is_closed_under_its_id_with_odd_entries_kept_and_no_other_file_touched(shop):
    card = "---\nid: t-9\nstatus: todo\ndepends_on:\n  - {id: T-1, type: blocks}\n---\nText\n"
    shop.write({".satchel/tasks/misnamed.md": card}).commit()
    assert "t-9" in shop.run("tasks").stdout and "Text" in shop.run("show", "T-9").stdout
    shop.run("done", "T-9", "--reason", "r")
    assert (shop.root / ".satchel/tasks/misnamed.md").read_text() == card.replace("todo", "done")
    changes = shop.git("status", "--short", "--untracked-files").split()
    assert changes == ["M", ".satchel/tasks/misnamed.md", "??", ".satchel/outcomes/t-9.md"]


CARD_LINES = ["---", "...", "", "status: todo", "Status: 'a b' # c", "status:", "status: |", "  x"]
CARD_LINES += ["title: status: no", "files: [a,", "status: b]", "# Title", "x: {status: todo}"]


@given(
    lines=st.lists(st.sampled_from(CARD_LINES), max_size=8),
    opening=st.sampled_from(["", "---\n", "\ufeff---\n"]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_card_is_marked_done_with_the_rest_kept_or_is_left_alone(lines, opening, end):
    card = (opening + "\n".join([*lines, "---", "Body", ""])).replace("\n", end)
    if edited := marked_done(card):
        old, new = (split_front(plain(text)) for text in (card, edited))
        assert (new.text("status"), new.body) == ("done", old.body)
        assert edited.count("\n") == edited.count(end)


def test_an_outcome_holds_no_hash_of_a_private_file(shop):
    shop.write({".env": "PIN=1234\n"}).commit()
    shop.check(covers=["."])
    text = (shop.root / shop.finish().outcome).read_text()
    assert "money.py" in text
    assert ".env" not in text
