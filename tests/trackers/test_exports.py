"""Exported trackers, and an issue fetched through `gh`."""

import csv
import io
import json
import os
import sys

import pytest

from satchel.actions.project import open_project
from satchel.records.errors import SatchelError
from satchel.sources.files import Tree
from satchel.sources.live.github import fetch_issue
from satchel.sources.trackers import read_tasks

WIKI = "Pay; now.\nh2. Acceptance Criteria\n# one\n## nested\n# two\nh2. Log\n{code}\n# x\n{code}"
JIRA = [
    [
        *("Summary", "Issue key", "Issue id", "Status", "Resolution", "Parent", "Description"),
        *("Comment", "Comment", "Outward issue link (Blocks)", "Inward issue link (Blocks)"),
    ],
    [
        'Say "hi", café',
        "P-1",
        "101",
        "Done",
        "Done",
        "",
        "",
        "1/Sep/25;u;a;b",
        "2/Sep/25;u;c",
        "P-2",
    ],
    ["Two", "P-2", "102", "In Progress", "", "101", WIKI, "", "", "", "P-1"],
    ["Three", "P-3", "103", "Closed", "Won't Do"],
]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def board_of(folder, text):
    return open_project(folder.write({"export": text}).root, sources=["export"]).board


def problems_of(folder, text):
    folder.write({"export": text})
    batch = read_tasks(Tree(folder.root), [folder.root / "export"])
    return [f"{problem.where} {problem.message}" for problem in batch.problems]


SPANISH = ["Resumen", "Clave de incidencia", "ID de la incidencia", "Estado", *JIRA[0][4:]]
SAVED = {
    "clean": table(JIRA),
    "marked": "\ufeff" + table(JIRA, quoting=csv.QUOTE_ALL),
    "semicolons": "sep=;\n" + table(JIRA, delimiter=";"),
    "tabs": table(JIRA, delimiter="\t", lineterminator="\n"),
    "titled": table([["Export, May"], [], JIRA[0], ["", ""], *JIRA[1:], []]),
    "shouting": table([[f" {name.upper()} " for name in JIRA[0]], *JIRA[1:]]),
    "joined": table([*JIRA[:2], JIRA[0], *JIRA[2:]]),
    "spanish": table([SPANISH, *JIRA[1:]]),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_jira_export_reads_the_same_however_it_was_saved(folder, saved):
    board = board_of(folder, SAVED[saved])
    one, two, three = board.tasks
    assert (one.title, one.text("history"), one.text("outcome")) == ('Say "hi", café', "a;b", "c")
    assert [task.status for task in (one, two, three)] == ["done", "doing", "cancelled"]
    assert (two.parent, two.depends_on, two.criteria) == ("P-1", ("P-1",), ("one", "two"))
    assert two.text("body") == "Pay; now.\n\n## Log\n```\n# x\n```"
    assert not board.problems


def test_linear_dates_settle_a_status_that_the_team_named(folder):
    rows = [
        ["ID", "Team", "Title", "Status", "Started", "Completed", "Parent issue", "Blocked by"],
        ["L-1", "T", "'- Dash", "Baking", "Mon", "", "L-3", "L-2, L-3"],
        ["L-2", "T", "Two", "Shipped", "Mon", "Tue"],
        ["L-3", "T", "Three", "Canceled"],
    ]
    one, *others = board_of(folder, table(rows)).tasks
    assert (one.title, one.parent, one.depends_on) == ("- Dash", "L-3", ("L-2", "L-3"))
    assert [task.status for task in (one, *others)] == ["doing", "done", "cancelled"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID,Title,Status\nL-1,a,Todo\nTotal,1,", "export:3 not read: the row has no ID"),
        ("ID,Title,Status\nL-1,a,b,Todo", "export:2 not read: 4 cells under 3 headers"),
        ('ID,Title,Status\nL-1,"a,Todo\nL-2,b,Todo', "export:2 not read: a quote is not closed"),
        ("Name,Owner\na,b", "Jira's headers (Issue key, Summary)"),
        ("\n", "export:1 not read: the file is empty"),
        ('[\n{"number": 1}\n{]', "export:3 not read: not valid JSON"),
        ('[{"number": 1}, {"title": "x"}]', "not read: issue 2 has no `number`"),
        ("ID,Title,Status".encode("utf-16"), "not read: not UTF-8 text"),
    ],
)
def test_what_cannot_be_read_in_an_export_is_named(folder, text, expected):
    [problem] = problems_of(folder, text)
    assert expected in problem


ISSUES = [
    {"number": 1, "title": "One", "state": "CLOSED", "comments": [{"body": "a"}, {"body": "b"}]},
    {
        "number": 2,
        "state": "CLOSED",
        "stateReason": "NOT_PLANNED",
        "blocking": {"nodes": [{"number": 5}]},
    },
    {"number": 3, "body": "Depends on #1, and #2. See #4.\r\n## Acceptance criteria\r\n- a"},
    {
        "number": 4,
        "body": "## Blocked by\n\n- #3\n\n```\ndepends on #1\n```",
        "parent": {"number": 1},
    },
    {"number": 5, "blockedBy": {"nodes": [{"number": 4}], "totalCount": 1}},
]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + json.dumps(ISSUES, indent=2),
        "\n".join(map(json.dumps, ISSUES)),
        json.dumps(ISSUES[:2]) + json.dumps(ISSUES[2:]),
    ],
    ids=["array", "lines", "pages"],
)
def test_github_edges_are_stated_and_a_bare_number_is_only_a_mention(folder, saved):
    board = board_of(folder, saved)
    assert [(task.status, task.depends_on, task.parent) for task in board.tasks] == [
        ("done", (), None),
        ("cancelled", (), None),
        ("todo", ("1", "2"), None),
        ("todo", ("3",), "1"),
        ("todo", ("4", "2"), None),
    ]
    assert (board.find("#1").text("outcome"), board.find("#3").criteria) == ("b", ("a",))


def test_the_settings_can_name_an_export(folder):
    folder.write({".satchel/config.toml": 'sources = ["jira.csv"]', "jira.csv": table(JIRA)})
    assert [task["id"] for task in folder.json("tasks")["tasks"]] == ["P-1", "P-2", "P-3"]


GH = """\
import json, sys
print(*sys.argv[1:], file=open(sys.argv[0] + ".calls", "a"))
if "blockedBy" in sys.argv[-1]:
    sys.exit('Unknown JSON field: "blockedBy"\\nAvailable fields:\\n  body\\n  stateReason')
if not sys.argv[3].endswith("12"):
    sys.exit("Could not resolve to an issue")
print(json.dumps({"number": 12, "title": "From GitHub", "body": "Fix it.", "state": "OPEN"}))
"""


@pytest.fixture
def gh_calls(tmp_path, monkeypatch):
    """Put a program that answers like an older `gh` first on the PATH."""
    program = tmp_path / "bin" / "gh"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{GH}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program.with_suffix(".calls")


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("#12", "12"),
        ("12", "12"),
        ("https://git.invalid/o/r/issues/12#top", "https://git.invalid/o/r/issues/12"),
    ],
)
def test_an_issue_is_fetched_with_the_fields_that_gh_has(repo, gh_calls, name, asked):
    repo.git("remote", "add", "origin", "git@git.invalid:O/r.git")
    task = fetch_issue(repo.root, name)
    assert (task.id, task.title, task.text("body")) == ("12", "From GitHub", "Fix it.")
    last = gh_calls.read_text().splitlines()[-1]
    assert last.startswith(f"issue view {asked} --json ") and last.endswith(",stateReason")


def test_another_repositorys_issue_does_not_pass_for_one_of_this(repo, gh_calls):
    repo.git("remote", "add", "origin", "https://git.invalid/o/r-two")
    repo.card("A-12", status="done").write({"a.py": "x = 1\n"})
    url = "https://git.invalid/o/r/issues/12"
    repo.run("link", url, "a.py")
    assert repo.pack(url).task.id == url and "x = 1" in repo.pack(url).text
    assert "x = 1" not in repo.pack("A-12").text
    assert "Fix it." in repo.run("show", url).stdout


def test_a_fetched_issue_can_be_shown_and_linked_and_is_fetched_anew(folder, gh_calls):
    folder.write({"a.py": "x = 1\n"}).run("link", "#12", "a.py")
    assert "Fix it." in folder.run("show", "12").stdout
    calls = len(gh_calls.read_text())
    packet = folder.pack("12")
    assert "x = 1" in packet.text and not packet.warnings and len(gh_calls.read_text()) > calls


def test_gh_runs_only_for_an_issue_that_the_user_names(folder, gh_calls):
    folder.card("A-1", depends_on=["#12"]).run("pack", "A-1", "--declared-only")
    assert [fetch_issue(folder.root, name) for name in ("A-12", "--web", "12 13")] == [None] * 3
    assert not gh_calls.exists()
    assert "From GitHub" in folder.run("pack", "#12", "--declared-only").stdout


def test_a_failing_or_missing_gh_is_explained(folder, gh_calls, monkeypatch):
    with pytest.raises(SatchelError, match="Could not resolve to an issue"):
        fetch_issue(folder.root, "#13")
    monkeypatch.setenv("PATH", str(folder.root))
    with pytest.raises(SatchelError, match="gh is not installed"):
        fetch_issue(folder.root, "#12")
