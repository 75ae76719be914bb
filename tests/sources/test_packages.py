"""A package with its own tracker, inside a repository with rules and an access catalog."""

import json
import sys
import threading

import pytest

from satchel.actions.overview import overview
from satchel.records.errors import SatchelError, Unreadable
from satchel.tui.watcher import Watcher
from support import Repo, details

TOP_RULES = "# Money\n\nAmounts are whole cents.\n\n# Names\n\nSpell names out.\n"
CATALOG = ".satchel/config.toml"


@pytest.fixture
def api(repo):
    repo.write({"AGENTS.md": TOP_RULES, "libs/tax.py": "RATE = 19\n", "README.md": "A shop."})
    package = Repo(repo.root / "apps/api")
    package.write({"src/bill.py": "def bill():\n    pass\n", "data/people.py": "def ada(): ..."})
    package.card("T-1", files=["src/bill.py", "data/people.py"])
    repo.commit()
    return package


def ask_guard(project, tool, **given):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    call = json.dumps({**event, "tool_name": tool, "tool_input": given})
    return project.run("hook", "claude", input=call).stdout


def test_rules_are_inherited_outermost_first_and_a_siblings_are_not(repo, api):
    scoped = "---\nglobs: apps/api/src/**\n---\nLog no bodies."
    repo.write({"apps/AGENTS.md": "Use ports.", "apps/web/AGENTS.md": "Use hooks."})
    repo.write({".cursor/rules/api.mdc": scoped, "CLAUDE.md": "@docs/a.md", "docs/a.md": "Test."})
    api.write({"AGENTS.md": "Return JSON."})
    assert [item.ref for item in api.pack().items if item.candidate.kind == "rule"] == [
        "../../AGENTS.md",
        "../../docs/a.md",
        "../AGENTS.md",
        "AGENTS.md",
        "../../.cursor/rules/api.mdc",
    ]
    assert not (repo.root / ".satchel").exists()


def test_a_link_to_an_inherited_rule_is_that_rule(api):
    (api.root / "CLAUDE.md").symlink_to("../../AGENTS.md")
    assert api.pack().text.count("Amounts are whole cents.") == 1
    assert not api.project().rules.problems


def test_an_inherited_rule_is_a_ref_like_any_other(repo, api):
    ref = "../../AGENTS.md"
    assert api.run("show", ref).stdout == TOP_RULES
    assert api.run("show", ref, cwd=api.root / "src").stdout == TOP_RULES
    assert api.run("show", f"{ref}#names").stdout == "# Names\n\nSpell names out.\n"
    assert api.run("show", f"{repo.root}/AGENTS.md:3").stdout == "Amounts are whole cents.\n"
    assert "governs all of the repository" in api.run("why", "T-1", ref).stdout
    assert details(api.pack(drop=[ref]))[ref] == "omitted"
    assert details(api.pack(add=[ref], agent="codex"))[ref] == "whole"


@pytest.mark.parametrize("ref", ["../../libs/tax.py", "../../README.md", "../../libs/tax.py:1"])
def test_no_other_file_above_the_package_can_be_read(api, ref):
    assert "outside the project" in api.run("show", ref, code=2).stderr


def test_a_closed_or_private_file_is_no_inherited_rule(repo, api):
    repo.write({"CLAUDE.md": "Read @hr/pay.md and @.env", "hr/pay.md": "Salaries", ".env": "A=1"})
    repo.write({CATALOG: "[access]\nno_read = ['/hr']"})
    assert "Salaries" not in api.pack().text
    for ref in ("../../hr/pay.md", "../../.env"):
        api.run("show", ref, code=2)


@pytest.mark.parametrize(
    ("folder", "pattern", "shown"),
    [(".", "data/", "data/"), (".", "apps/*/data", "/data"), ("apps", "/api/data/", "/data/")],
)
def test_a_catalog_above_holds_and_cannot_be_lifted(repo, api, folder, pattern, shown):
    assert "def ada" in api.run("pack", "--text", "ada fails").stdout
    repo.write({f"{folder}/{CATALOG}": f"[access]\nno_read = ['{pattern}']\nremotes = ['demo']"})
    api.write({CATALOG: "[access]\nno_read = ['!data/']"})
    assert "def ada" not in api.run("pack", "--text", "ada fails").stdout
    assert "def ada" not in api.pack(add=["data/people.py"]).text
    assert '"deny"' in ask_guard(api, "Bash", command="cat data/people.py")
    assert api.project().access.no_read == ("!data/", shown)
    assert api.project().access.remotes == ("demo",)


def test_a_packages_catalog_holds_from_the_top(repo, api):
    assert "def ada" in repo.run("show", "ada").stdout
    api.write({CATALOG: "[access]\nno_read = ['/data']"})
    assert "people.py" not in repo.run("show", "ada", code=2).stderr
    with pytest.raises(Unreadable, match="access catalog"):
        repo.project().tree.read("apps/api/data/people.py")
    assert '"deny"' in ask_guard(repo, "Bash", command="cat apps/api/data/people.py")
    assert '"deny"' in ask_guard(repo, "Write", file_path=str(api.root / CATALOG))
    api.write({CATALOG: ""})
    assert "def ada" in repo.run("show", "ada").stdout


def test_the_guard_keeps_the_catalog_beyond_the_package(repo, api):
    repo.write({CATALOG: "[access]\nno_read = ['/hr/']\nno_write = ['libs/']"})
    assert '"deny"' in ask_guard(api, "Bash", command="cat ../../hr/pay.csv")
    assert '"deny"' in ask_guard(api, "Write", file_path=str(repo.root / "libs/tax.py"))
    assert not ask_guard(api, "Bash", command="cat ../../libs/tax.py hr/list.csv")
    repo.write({CATALOG: "[access"})
    assert '"deny"' in ask_guard(api, "Bash", command="cat ../../hr/pay.csv")


def test_a_broken_catalog_above_is_an_error_that_names_it(repo, api):
    repo.write({CATALOG: "[access"})
    with pytest.raises(SatchelError, match=r"\.\./\.\./\.satchel/config\.toml is not valid"):
        api.pack()


@pytest.mark.parametrize("changed", ["libs/tax.py", "uv.lock"])
def test_a_pass_goes_stale_when_code_or_data_around_the_package_changes(repo, api, changed):
    api.run("start", "T-1")
    api.run("run", "--", sys.executable, "src/bill.py")
    repo.write({"README.md": "A better shop."})
    Repo(repo.root / "apps/web").card("W-1")
    assert not api.json("bearing")["stale"]
    repo.write({changed: "RATE = 7\n"})
    assert api.json("bearing")["stale"]
    assert f"../../{changed}" in api.run("done", "T-1", code=1).stderr


@pytest.mark.parametrize("ignored", ["", ".satchel/"])
def test_the_top_points_to_a_packages_tasks(repo, api, ignored):
    repo.git("rm", "-rq", "--cached", ".")
    repo.write({".gitignore": f"{ignored}\nout/"}).card("R-1")
    Repo(repo.root / "out/copy").card("T-1")
    assert "`satchel -C apps/api tasks`" in repo.run("tasks").stderr
    assert repo.json("tasks")["packages"] == ["apps/api"]
    for command in ("pack", "show", "start"):
        assert "add `-C apps/api`" in repo.run(command, "t-1", code=2).stderr
    assert "add `-C ../..`" in api.run("pack", "R-1", code=2).stderr


def test_a_package_is_found_at_any_depth_where_the_top_has_no_tasks(repo):
    Repo(repo.root / "a/b/c/d").card("T-1")
    assert repo.json("tasks")["packages"] == ["a/b/c/d"]
    assert "a/b/c/d" in overview(repo.project()).elsewhere


def test_a_closed_log_is_not_read_as_a_log_from_elsewhere(repo, api):
    repo.write({CATALOG: "[access]\nno_read = ['hr/']", "ci.log": "error: open"})
    repo.write({"hr/pay.log": "error: closed", "apps/api/hr/pay.log": "error: closed"})
    assert "error: open" in api.run("show", "../../ci.log").stdout
    for command in ("show", "log"):
        for path in ("../../hr/pay.log", "hr/pay.log"):
            api.run(command, path, code=2)
    assert "error: closed" not in api.pack(add=["../../hr/pay.log"]).text


def test_a_task_may_name_files_from_the_top_and_those_outside_are_gaps(repo, api):
    repo.write({"apps/web/page.py": "PAGE = 1"})
    api.card("T-2", "Fix apps/api/src/bill.py, as libs/tax.py and ../web/page.py do.")
    api.card("T-3", files=["apps/api/src/bill.py::bill"])
    named = api.pack("T-2")
    assert "def bill" in named.text and "def bill" in api.pack("T-3").text
    assert {item.ref: item.why_out for item in named.items if item.why_out} == {
        "../../libs/tax.py": "outside the project",
        "../web/page.py": "outside the project",
    }
    assert "../../libs/tax.py" not in str(api.json("impact", "src/bill.py")["files"])


def test_the_workbench_hears_of_a_change_to_an_inherited_rule(repo, api):
    repo.write({".claude/rules/a.md": "One."})
    heard = threading.Event()
    watcher = Watcher(heard.set)
    watcher.follow(api.project())
    try:
        # The watch starts on its own thread, so the edit is repeated until it is heard.
        edits = (repo.write({".claude/rules/a.md": f"Rule {n}."}) for n in range(100))
        assert any(heard.wait(0.3) for _ in edits)
    finally:
        watcher.close()
