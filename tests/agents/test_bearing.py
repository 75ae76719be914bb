import json
import sys

import pytest

from agent_support import Agent, begin, check, stand
from satchel.actions.authorize import authorize
from satchel.actions.checkpoint import checkpoint
from satchel.actions.done import done
from satchel.actions.fleet import fleet
from satchel.actions.start import Terms, start
from satchel.govern.activity import activities
from satchel.govern.nearest_tests import INDEXED_AT_ONCE
from satchel.graph.project import Project
from satchel.records.errors import Failed
from satchel.records.evidence import REPORTS_FAILURE
from satchel.sources.trackers.text import text_task

BROKEN = {"src/money.py": "def cents(value):\n    return 0\n"}


def status(repo):
    found = stand(repo)
    return found.dirty_status, found.boundary_verdict


def test_changes_are_owned_when_made_in_scope_since_the_start(shop):
    begin(shop, scope=["src"])
    assert status(shop) == ("clean", "safe")
    shop.write({"src/new.py": ""}).card("ENG-3")
    assert status(shop) == ("owned", "safe")
    shop.write({"docs/guide.md": ""})
    assert status(shop) == ("unowned", "unsafe")
    assert stand(shop).reason == "unowned changes in docs/guide.md"
    shop.commit()
    assert status(shop) == ("clean", "safe")
    assert stand(shop).changed == ("docs/guide.md", "src/new.py")


def test_a_change_from_before_the_start_is_unowned_until_it_is_committed(shop):
    shop.write({"src/money.py": "earlier"})
    begin(shop)
    assert (status(shop), stand(shop).changed) == (("unowned", "unsafe"), ())
    shop.write({"src/money.py": "earlier and later"})
    assert status(shop) == ("unowned", "unsafe")
    shop.commit()
    shop.write({"src/money.py": "later still"})
    assert status(shop) == ("owned", "safe")


def test_what_is_missing_or_undatable_reads_unknown(shop, folder):
    found = stand(shop)
    assert (found.task, found.phase, found.boundary_verdict) == (None, "unknown", "unknown")
    assert found.next_safe_task == "ENG-1: Title of ENG-1"
    begin(folder.card("ENG-1"))
    assert status(folder) == ("unknown", "unknown")
    begin(shop)
    checkpoint(Project(shop.root, now=4e9))
    assert (stand(shop).checkpoint, stand(shop).boundary_verdict) == ("unknown", "unknown")


def test_evidence_confirms_goes_stale_and_fails(shop):
    begin(shop)
    check(shop)
    assert stand(shop).facts[0].endswith("(evidence:1) passed")
    shop.write(BROKEN)
    assert (stand(shop).facts, status(shop)) == ((), ("owned", "safe"))
    assert "src/money.py has changed" in stand(shop).stale[0]
    check(shop)
    assert status(shop) == ("owned", "unsafe")
    assert stand(shop).next_safe_task.startswith("Fix `")


def test_blockers_make_the_verdict_unsafe_until_they_are_cleared(shop):
    begin(shop.card("ENG-3", depends_on=["ENG-1"]), "ENG-3")
    assert stand(shop).reason == "blocked by unfinished ENG-1"
    begin(shop)
    checkpoint(shop.project(), blockers=["No test data"], next_step="Ask for data")
    checkpoint(shop.project(), risks=["Old rows"])
    assert (stand(shop).reason, stand(shop).next_safe_task) == (
        "blocked by No test data",
        "Ask for data",
    )
    checkpoint(shop.project(), clear=True)
    assert (stand(shop).boundary_verdict, stand(shop).risks) == ("safe", ())


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_new_session_starts_from_the_last_checkpoint(shop, host):
    agent = Agent(shop, host)
    begin(shop)
    checkpoint(
        shop.project(), next_step="Cover refunds", phase="verification", facts=["Uses floats"]
    )
    shop.write(BROKEN)
    agent.after(agent.write("src/money.py"))
    agent.compact()
    lines = agent.greet(session_id="s2").splitlines()
    assert lines[1:5] == [
        "phase: verification",
        "next_safe_task: Cover refunds",
        "boundary_verdict: safe (no blocker, failure or unowned change)",
        "dirty_status: owned (src/money.py)",
    ]
    assert "noted, not checked: Uses floats" in lines
    stored = shop.project().journal.entries("checkpoint", dict)
    assert (stored[2]["changed"], stored[2]["automatic"]) == (["src/money.py"], True)


def test_outside_any_project_a_session_starts_in_silence(folder):
    assert Agent(folder).greet() == ""
    assert not any(folder.root.iterdir())


def test_pasted_text_can_be_started_and_recovered(shop, agent):
    start(shop.project(), text_task("Fix the rounding", "text:0a1b"), Terms())
    assert agent.greet().startswith("satchel bearing: text:0a1b Fix the rounding")


def test_pressure_is_what_the_host_reports_and_else_unknown(shop, agent, tmp_path):
    begin(shop)
    assert stand(shop).pressure == "unknown"
    usage = {"input_tokens": 10, "cache_read_input_tokens": 41_000}
    (tmp_path / "log").write_text(json.dumps({"message": {"usage": usage}}) + '\n{"usage" cut')
    agent.after(agent.read("src/money.py"), transcript_path=str(tmp_path / "log"))
    assert stand(shop).pressure == "41,010 tokens, 0 compactions"
    agent.compact()
    assert "pressure: 1 compaction\n" in agent.greet()
    gemini = Agent(shop, "gemini")
    for _ in range(3):
        gemini.compact()
    assert stand(shop).pressure == "unknown"
    assert len(shop.project().journal.entries("checkpoint", dict)) == 1


def test_a_hook_that_is_registered_twice_speaks_and_counts_once(shop, agent):
    begin(shop)
    greeting = agent.payload("SessionStart")
    assert [bool(agent.context(greeting)) for _ in range(2)] == [True, False]
    for payload in (agent.payload("PreCompact"), agent.payload("PostToolUse", **agent.shell("ls"))):
        assert agent.send(payload) is agent.send(payload) is None
    assert stand(shop).pressure == "1 compaction"
    assert len(activities(shop.project().journal, "routine", "ENG-1")) == 1


def gemini_said(*lines):
    content = "\n".join(
        ["<untrusted_context>", *lines, "Process Group PGID: 7", "</untrusted_context>"]
    )
    return {"tool_response": {"llmContent": content}}


@pytest.mark.parametrize(
    ("host", "fields", "result"),
    [
        ("claude", {"tool_response": {"stdout": "1 passed", "interrupted": False}}, "ok"),
        ("claude", {"tool_response": {"stdout": "1 failed in 0.1s"}}, REPORTS_FAILURE),
        ("gemini", gemini_said("Output: F", "1 failed in 0.1s"), REPORTS_FAILURE),
        ("claude", {"tool_response": {"interrupted": True}}, "unknown"),
        ("claude", {"event": "PostToolUseFailure", "error": "Exit code 3\nbad"}, "exit 3"),
        ("codex", {"tool_response": "5 passed\nExit code 0"}, "unknown"),
        ("gemini", gemini_said("Output: bad", "Exit Code: 3"), "exit 3"),
        ("gemini", gemini_said("Output: Exit Code: 3", "fine"), "ok"),
        ("gemini", {"tool_response": {"llmContent": "Command was cancelled"}}, "unknown"),
    ],
)
def test_a_result_is_recorded_as_the_host_reports_it(shop, host, fields, result):
    agent = Agent(shop, host)
    begin(shop)
    for command in ("ls src", "cd tests && uv run pytest -q", "satchel run -- pytest"):
        agent.after(agent.shell(command), **fields)
    journal = shop.project().journal
    assert [(x.command, x.result) for x in activities(journal, "decision", "ENG-1")] == [
        ("cd tests && uv run pytest -q", result)
    ]
    assert len(activities(journal, "routine", "ENG-1")) == 2


def test_only_satchel_run_supports_done(shop, agent):
    task = begin(shop) and shop.project().board.get("ENG-1")
    agent.after(agent.shell("pytest"), tool_response={})
    with pytest.raises(Failed, match="no check has passed"):
        done(shop.project(), task)
    check(shop)
    assert done(shop.project(), task).closed
    assert stand(shop).task is None


def test_after_an_edit_the_agent_hears_once_what_went_stale_and_what_to_run(shop, agent):
    begin(shop)
    check(shop, [sys.executable, "-c", "pass"])
    assert agent.after(agent.write("docs/guide.md")) == ""
    stale, tests = agent.after(agent.write("src/money.py")).splitlines()
    assert stale.startswith("satchel: changing src/money.py made evidence:1 (")
    assert tests.endswith(": tests/test_export.py.")
    assert agent.after(agent.shell("sed -i s/a/b/ src/money.py")) == ""
    check(shop)
    assert "evidence:2" in agent.after(agent.write("src/money.py"))


def test_a_task_has_one_owner_until_it_is_stopped(shop):
    begin(shop, owner="a", scope=["src"])
    with pytest.raises(Failed, match="already held by a"):
        begin(shop, owner="b")
    claim = begin(shop, phase="verification").claim
    assert (claim.owner, claim.scope.names, claim.phase) == ("a", ("src",), "verification")
    with pytest.raises(Failed, match="ENG-2 is done"):
        begin(shop.card("ENG-2", status="done"), "ENG-2")


def test_a_greeting_with_no_task_makes_no_journal_and_reports_no_pressure(shop, agent):
    assert "next_safe_task: ENG-1" in agent.greet()
    assert not (shop.root / ".satchel/local").exists()
    begin(shop)
    assert "pressure: unknown" in agent.greet()


def test_one_owners_scopes_can_overlap_too(shop):
    begin(shop, scope=["src"])
    assert begin(shop, "ENG-2", scope=["src/money.py"]).warnings == (
        "Its scope overlaps ENG-1: src/money.py.",
    )


def test_the_fleet_says_why_a_verdict_is_not_safe(shop):
    begin(shop, scope=["src"])
    shop.write({"docs/guide.md": ""})
    assert fleet(shop.project())[0].attention == ("unowned changes in docs/guide.md",)


def test_start_does_not_wait_for_a_large_projects_first_index(shop, agent):
    shop.write({f"lib/m{number}.py": "" for number in range(INDEXED_AT_ONCE)})
    begin(shop)
    assert not list(shop.root.glob(".satchel/cache/index*"))
    assert agent.after(agent.write("src/money.py")) == ""
    assert agent.after(agent.write("src/export.py")).endswith(": tests/test_export.py.")
    assert shop.project().index.paths
    begin(shop)
    told = agent.after(agent.write("src/money.py"), session_id="s2")
    assert told.endswith(": tests/test_export.py.")


def test_a_failure_on_older_code_is_to_be_run_again(shop):
    begin(shop)
    check(shop.write(BROKEN))
    assert stand(shop).stale == ()
    shop.write({"src/money.py": "def cents(value):\n    return 100\n"})
    found = stand(shop)
    assert found.failing and found.stale[0].endswith("failed before the edit to src/money.py")


def test_the_next_step_says_how_a_blocker_is_cleared(shop):
    begin(shop)
    checkpoint(shop.project(), blockers=["no key"])
    assert "`satchel checkpoint --clear`" in stand(shop).next_safe_task
    begin(shop.card("ENG-3", depends_on=["ENG-2"]), "ENG-3")
    assert stand(shop).next_safe_task == "Finish ENG-2 first"


def test_loose_ends_come_before_new_work_and_a_task_with_an_outcome_is_not_next(shop):
    begin(shop)
    shop.write(BROKEN).run("stop")
    assert stand(shop).next_safe_task.endswith("the changes left by ENG-1")
    shop.commit()
    assert stand(shop).next_safe_task.startswith("ENG-1")
    shop.write({".satchel/outcomes/ENG-1.md": "It rounds.\n"})
    assert stand(shop).next_safe_task.startswith("ENG-2")


def test_a_change_that_was_granted_is_owned_and_stays_so_when_the_grant_expires(shop):
    begin(shop, "ENG-2", owner="b", scope=["tests"])
    begin(shop, owner="a", scope=["src"])
    shop.write({"docs/guide.md": "", "src/money.py": ""})
    assert "unowned (among docs/guide.md, src/money.py)" in shop.run("bearing").stdout
    authorize(Project(shop.root, now=1.0), "write", "docs", lasts=60)
    authorize(shop.project(), "remote")
    assert (stand(shop).dirty_status, stand(shop).boundary_verdict) == ("owned", "safe")
    authorize(shop.project(), "write")
    shop.write({"setup.py": "", "tests/test_export.py": ""})
    assert stand(shop).reason == "unowned changes in tests/test_export.py"


def test_the_nearest_test_is_named_again_beside_one_that_is_news(shop, agent):
    shop.write(
        {"tests/test_money.py": "import src.money\n", "tests/test_all.py": "import src.money\n"}
    )
    begin(shop)
    agent.after(agent.write("tests/test_money.py"))
    assert "tests/test_money.py, tests/test_all.py." in agent.after(agent.write("src/money.py"))
