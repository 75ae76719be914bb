"""`satchel fetch`: the real `gh` against a mock of GitHub, and a program that answers like `bd`."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from github_mock import REPOSITORY, GitHub, serving
from satchel.actions import trackers
from satchel.actions.tasks import list_tasks
from satchel.graph.project import Project

needs_gh = pytest.mark.skipif(not shutil.which("gh"), reason="gh is not installed")
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def github(repo, monkeypatch):
    repo.git("remote", "add", "origin", f"{REPOSITORY}.git")
    for name in list(os.environ):
        if name.upper().startswith(("GH_", "GITHUB_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    with serving(mock := GitHub()) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield mock


def rows(repo):
    return {row["id"]: row for row in repo.json("tasks")["tasks"]}


def knows_blockers():
    listed = subprocess.run(["gh", "issue", "list", "--json"], capture_output=True, text=True)
    return "blockedBy" in listed.stderr


@needs_gh
def test_every_page_of_open_issues_is_kept_until_a_refresh_is_asked_for(repo, github):
    for number in range(1, 251):
        github.add(number, labels=["P1"] if number == 7 else [])
    github.add(300, "CLOSED")
    assert "`satchel fetch` loads the tasks in GitHub" in repo.run("tasks").stderr
    assert not github.queries
    assert "250 open tasks, 250 ready" in repo.run("fetch").stdout
    github.queries.clear()
    github.issues[7]["state"] = "CLOSED"
    assert next(iter(rows(repo))) == "7" and "300" not in rows(repo)
    assert "Fetched from GitHub" in repo.run("tasks").stderr
    assert "as it was fetched at" in repo.run("pack", "#7").stdout
    assert "fetched: " in repo.run("show", "7").stdout
    assert not github.queries and not repo.git("status", "--porcelain")
    repo.run("fetch")
    assert "7" not in rows(repo)
    repo.run("fetch", "--forget")
    assert not rows(repo)


@needs_gh
def test_parents_and_blockers_decide_what_is_ready(repo, github):
    if not knows_blockers():
        pytest.skip("this gh cannot list blockers")
    closed, base = github.add(1, "CLOSED"), github.add(2)
    epic = github.add(3, blockers=[base])
    github.add(4, parent=epic)
    github.add(5, blockers=[closed], issueType={"name": "Bug"})
    github.add(6, blockers=[{**closed, "state": "OPEN", "url": f"{REPOSITORY}-api/issues/1"}])
    repo.run("fetch")
    found = rows(repo)
    assert [id for id in found if found[id]["ready"]] == ["2", "5"]
    assert (found["4"]["parent"], found["4"]["waits_for"]) == ("3", ["2"])
    assert (found["5"]["depends_on"], found["5"]["type"]) == (["1"], "bug")


@needs_gh
def test_closed_issues_that_a_body_or_a_link_names_come_with_their_outcomes(repo, github):
    github.add(1, "CLOSED", body="Depends on #90", comments=["Added cents()."])
    github.add(2, body="Depends on #1")
    github.add(3, body="Blocked by #99")
    github.add(4, "CLOSED")
    repo.card("T-1").write({".satchel/links.toml": 'tasks.T-1.depends_on = ["4"]'}).run("fetch")
    assert [id for id, row in rows(repo).items() if row["ready"]] == ["2", "T-1"]
    assert "Added cents()." in repo.pack("2").text
    problems = repo.run("check", code=1).stdout
    assert "3 depends on #99" in problems and "#90" not in problems


@needs_gh
def test_a_server_without_blockers_is_read_and_the_gap_is_named(repo, github):
    github.add(1)
    github.refuse["blockedBy"] = "Field 'blockedBy' doesn't exist on type 'Issue'"
    repo.run("fetch")
    assert "cannot list parents and blockers" in repo.pack("1").text


@needs_gh
def test_a_failed_refresh_keeps_the_copy_and_no_secret_reaches_it(repo, github):
    github.add(1, body=f"It fails with {TOKEN}")
    repo.run("fetch")
    github.refuse["issues("] = "API rate limit exceeded"
    assert "rate limit" in repo.run("fetch", code=1).stderr
    assert list(rows(repo)) == ["1"]
    kept = [file for file in (repo.root / ".satchel").rglob("*") if file.is_file()]
    assert not any(TOKEN.encode() in file.read_bytes() for file in kept)


@needs_gh
def test_an_issue_is_closed_by_gh_and_its_claim_sees_that(repo, github):
    github.add(1)
    repo.commit()
    repo.run("fetch")
    repo.run("start", "1")
    project = repo.project()
    after = trackers.close(project, project.board.get("1"))
    assert (github.issues[1]["state"], after.board.get("1").status) == ("CLOSED", "done")


@needs_gh
def test_a_repository_without_open_issues_has_an_empty_copy(repo, github):
    assert "0 open tasks" in repo.run("fetch").stdout
    assert "not read" not in str(repo.json("tasks")["problems"])


ISSUES = [
    {"_type": "issue", "id": "b-1", "title": "One", "status": "open", "priority": 1},
    {"id": "b-2", "status": "open", "dependencies": [{"depends_on_id": "b-1", "type": "blocks"}]},
    {"_type": "memory", "key": "k", "value": "Remember the milk"},
]


@pytest.fixture
def bd(folder, tmp_path, monkeypatch):
    """A Beads project without an export. Give the file that its `bd` prints."""
    program = tmp_path / "bin" / "bd"
    program.parent.mkdir()
    script = (
        "import sys\nassert sys.argv[1:] == ['export']\nprint(open(sys.argv[0] + '.out').read())"
    )
    program.write_text(f"#!{sys.executable}\n{script}\n")
    program.chmod(0o755)
    program.with_suffix(".out").write_text("\n".join(map(json.dumps, ISSUES)))
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    folder.write({".beads/config.yaml": "", ".beads/embeddeddolt/b/.dolt/noms/manifest": "1"})
    return program.with_suffix(".out")


def test_beads_copy_stands_in_for_its_export_and_knows_when_it_is_behind(folder, bd):
    assert "through your own bd" in folder.run("tasks").stderr
    folder.write({".beads/issues.jsonl": '{"id": "b-1", "title": "Old"}'})
    assert "2 open tasks, 1 ready" in folder.run("fetch").stdout
    assert rows(folder)["b-1"]["title"] == "One"
    assert "milk" not in (folder.root / ".satchel/local/trackers/beads.jsonl").read_text()
    folder.run("check")
    later = time.time() + 600
    os.utime(folder.root / ".beads/embeddeddolt/b/.dolt/noms/manifest", (later, later))
    assert "newer than this copy" in folder.pack("b-1").text


def test_a_copys_age_counts_from_its_fetch(folder, bd):
    folder.run("fetch", "Beads")
    [copy] = list_tasks(Project(folder.root, now=time.time() + 2.5 * 86_400)).copies
    assert copy.age == "2 days ago"


def test_output_that_is_not_issues_is_refused_and_a_damaged_copy_is_named(folder, bd):
    folder.run("fetch")
    bd.write_text("Error: no database")
    assert "bd export" in folder.run("fetch", code=1).stderr
    assert len(rows(folder)) == 2
    folder.write({".satchel/local/trackers/beads.jsonl": "{"})
    assert "the copy is damaged" in folder.run("check", code=1).stdout


def test_with_nothing_to_fetch_the_error_says_what_would_do(folder, monkeypatch):
    assert "beads or github" in folder.run("fetch", code=2).stderr
    folder.run("fetch", "jira", code=2)
    monkeypatch.setenv("PATH", str(folder.root))
    assert "gh is not installed" in folder.run("fetch", "github", code=2).stderr
