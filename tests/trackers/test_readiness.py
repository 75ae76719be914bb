"""A task is ready only if its own tracker would say so, and what was not understood is named."""

import json
import os
import time

import pytest

from satchel.actions.project import open_project
from satchel.actions.tasks import list_tasks
from satchel.graph.project import Project
from satchel.sources.trackers import close_command, how_to_close

REPOSITORY = "https://git.invalid/shop/web/issues/"


def listing(folder, files):
    sources = [name for name in files if name.startswith("export")]
    return list_tasks(open_project(folder.write(files).root, sources=sources))


def ready(found):
    return sorted(row.id for row in found.tasks if row.ready)


def said(found):
    return "\n".join(f"{each.where}: {each.message}" for each in found.problems)


def card(id, **fields):
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"id": id, **fields}.items())
    return f"---\n{front}---\n"


def beads(**issues):
    lines = (json.dumps({"id": id, "status": "open", **more}) for id, more in issues.items())
    return {".beads/issues.jsonl": "\n".join(lines)}


def edge(target, type="blocks", **more):
    return {"dependencies": [{"depends_on_id": target, "type": type, **more}]}


def issue(number, state="OPEN", **more):
    return {"number": number, "state": state, "url": f"{REPOSITORY}{number}", **more}


@pytest.mark.parametrize(
    ("statuses", "written", "status", "closing"),
    [
        (["New", "Live"], "live", "done", "Live"),
        (["Open", "Done", "Released"], "Done", "doing", "Released"),
        (["Open", "Done", "Archived"], "Done", "done", "Archived"),
        (["Open", "Done", "Blocked"], "Blocked", "todo", "Done"),
        (["Open", "Done", "Won't Do"], "Won't Do", "cancelled", "Done"),
    ],
)
def test_backlogs_own_list_of_statuses_decides(folder, statuses, written, status, closing):
    files = {
        "backlog/config.yml": f"statuses: {json.dumps(statuses)}\n",
        "backlog/tasks/task-1.md": card("task-1", status=written),
        "backlog/tasks/task-2.md": card("task-2", dependencies=["task-1"]),
    }
    first, second = listing(folder, files).tasks
    assert (first.status, second.ready) == (status, status in ("done", "cancelled"))
    command = close_command(folder.project().board.get("task-2"))
    assert command == ("backlog", "task", "edit", "task-2", "-s", closing)


def test_editing_backlogs_statuses_is_seen_at_once(folder):
    folder.write({"backlog/tasks/task-1.md": card("task-1", status="QA")})
    assert ready(listing(folder, {"backlog/config.yml": "statuses: [New, QA, Live]"})) == ["task-1"]
    assert ready(listing(folder, {"backlog/config.yml": "statuses: [New, QA]"})) == []


def test_cards_in_a_moved_backlog_folder_are_neither_changes_nor_search_hits(repo):
    repo.write({"backlog.config.yml": "backlog_directory: plans\n", "a.py": "x = 1\n"}).commit()
    repo.write({"plans/tasks/task-1.md": card("task-1") + "Feed the aardvark.\n"})
    assert "task-1.md" not in repo.run("impact").stdout
    assert "task-1.md" not in repo.run("pack", "--text", "Feed the aardvark").stdout


def test_beads_holds_back_what_its_own_ready_list_does(folder):
    files = beads(
        plain={},
        lapsed={"defer_until": "2001-01-01T00:00:00Z"},
        later={"defer_until": "2999-01-01T00:00:00Z"},
        laters_child=edge("later", "parent-child"),
        custom={"status": "needs_design"},
        gate={"issue_type": "gate"},
        pinned={"status": "pinned"},
        after_pinned=edge("pinned"),
        epic={},
        open_child=edge("epic", "parent-child"),
        closed_child={"status": "closed", **edge("epic", "parent-child")},
        after_all=edge("epic", "waits-for"),
        after_any=edge("epic", "waits-for", metadata='{"gate": "any-children"}'),
    )
    expected = ["after_any", "after_pinned", "epic", "lapsed", "open_child", "plain"]
    assert ready(listing(folder, files)) == expected


def test_a_deferral_lapses_with_the_time_that_is_passed_in(folder):
    folder.write(beads(a={"defer_until": "2030-01-01T00:00:00Z"}))
    answers = [ready(list_tasks(Project(folder.root, now=now))) for now in (1.8e9, 1.9e9)]
    assert answers == [[], ["a"]]


PARKED = {
    ".satchel/tasks/T-1.md": card("T-1", status="deferred"),
    ".tickets/t-1.md": card("t-1", status="on_hold"),
    ".taskmaster/tasks/tasks.json": '{"tasks": [{"id": 1, "status": "blocked"}]}',
    "export.json": json.dumps([issue(1, labels=[{"name": "status: blocked"}])]),
    "export-jira.csv": "Issue key,Summary,Status\nP-1,One,On Hold\n",
    "export-linear.csv": "ID,Title,Status\nL-1,One,Blocked\n",
}


@pytest.mark.parametrize("name", PARKED)
def test_a_parked_task_is_todo_and_not_ready(folder, name):
    [row] = listing(folder, {name: PARKED[name]}).tasks
    assert (row.status, row.ready, bool(row.parked)) == ("todo", False, True)


def test_a_parked_task_says_so_wherever_it_is_shown(folder):
    folder.card("T-1", status="deferred")
    for command in ("tasks", "show T-1", "pack T-1", "start T-1"):
        done = folder.run(*command.split())
        assert "deferred" in done.stdout + done.stderr


def test_a_github_blocker_counts_by_its_own_state_and_repository(folder):
    elsewhere = "https://git.invalid/shop/api/issues/1"
    issues = [
        issue(1, "CLOSED"),
        issue(2, blockedBy={"nodes": [issue(1, url=elsewhere)]}),
        issue(3, blockedBy={"nodes": [issue(4, "CLOSED", url=elsewhere)]}),
        issue(4, blockedBy={"nodes": [issue(9, "CLOSED")]}),
        issue(5, blockedBy={"nodes": [issue(1, "CLOSED")], "totalCount": 2}),
        issue(6, body="Blocked by shop/api#1"),
        issue(7, body="Blocked by shop/web#1"),
    ]
    assert ready(listing(folder, {"export.json": json.dumps(issues)})) == ["3", "4", "7"]


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        ("## Dependencies\n- ~~#3~~\n- #1", True),
        ("**Requires:** #1", True),
        ("Depends on GH-1", True),
        ("Blocked by:\n- gh-1", True),
        ("The parser requires #1 to be quoted", False),
        ("No longer blocked by #1", False),
        ("~~Blocked by #1~~", False),
    ],
)
def test_a_github_body_states_a_blocker_in_other_words_or_withdraws_it(folder, body, waits):
    issues = json.dumps([issue(1), issue(2, body=body)])
    assert ready(listing(folder, {"export.json": issues})) == (["1"] if waits else ["1", "2"])


UNCLEAR = {
    ".satchel/tasks/T-1.md": "---\ndepends_on: [T-2\n---\n",
    ".satchel/tasks/T-2.md": "---\ndepends_on: [T-8]\ndepends_on: []\n---\n",
    ".satchel/tasks/T-3.md": "---\nblocked_by: T-9\n---\n",
    ".beads/issues.jsonl": '{"id": "b-1", "dependencies": [{"type": "blocks", "on": "b-2"}]}',
    ".taskmaster/tasks/tasks.json": '{"tasks": [{"id": 1, "dependencies": [{"task": 2}]}]}',
    "export.csv": "Issue key,Summary,Inward issue link (Gantt End to Start)\nP-1,One,P-2\n",
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_a_link_that_was_not_understood_is_a_problem_and_its_task_is_not_ready(folder, name):
    found = listing(folder, {name: UNCLEAR[name]})
    assert len(found.tasks) == 1 and not ready(found)
    assert name in said(found)


@pytest.mark.parametrize("links", ["<<<<<<< ours", "tasks.T-1.depends_on = [2]"])
def test_a_task_whose_declared_links_cannot_be_read_is_not_ready(folder, links):
    found = listing(folder.card("T-1"), {".satchel/links.toml": links})
    assert not ready(found) and "links.toml" in said(found)


@pytest.mark.parametrize("database", ["embeddeddolt/b/.dolt/noms/journal", "beads.db"])
def test_a_beads_export_that_is_older_than_its_database_is_doubted(folder, database):
    assert not listing(folder, {**beads(a={}), f".beads/{database}": "rows"}).problems
    then = time.time() - 3 * 3600 - 60
    os.utime(folder.root / ".beads/issues.jsonl", (then, then))
    assert "3 hours older than Beads' database" in said(listing(folder, {}))
    assert "3 hours older" in folder.pack("a").text


PRIORITIES = {
    ".satchel/tasks/T-1.md": card("T-1", priority="High", type="Bug", labels=["web"]),
    "backlog/tasks/task-1.md": card("task-1", priority="high", type="bug", labels=["web"]),
    ".tickets/t-1.md": card("t-1", priority=1, type="bug", tags=["web"]),
    **beads(a={"priority": 1, "issue_type": "bug", "labels": ["web"]}),
    "export.json": json.dumps([issue(1, issueType={"name": "Bug"}, labels=["web", "P1"])]),
    "export.csv": "Issue key,Summary,Priority,Issue Type,Labels\nP-1,One,Major,Bug,web\n",
}


@pytest.mark.parametrize("name", PRIORITIES)
def test_priority_type_and_labels_compare_across_trackers(folder, name):
    [row] = listing(folder, {name: PRIORITIES[name]}).tasks
    assert (row.priority_rank, row.type, row.labels[0]) == (1, "bug", "web")


def test_tasks_are_listed_by_priority_in_their_trackers_own_words(folder):
    folder.card("T-1", priority="low").card("T-2").write(beads(a={"priority": 0}))
    rows = folder.json("tasks")["tasks"]
    assert [(row["id"], row["priority"]) for row in rows] == [
        ("a", "P0"),
        ("T-2", None),
        ("T-1", "low"),
    ]


def test_a_close_command_names_the_task_as_its_tool_does_and_never_as_an_option(folder):
    files = {
        ".taskmaster/tasks/tasks.json": '{"api": {"tasks": [{"id": 3}]}}',
        "export.json": json.dumps([issue(12)]),
        **beads(**{"--all": {}, "a b": {}}),
    }
    board = open_project(folder.write(files).root, sources=["export.json"]).board
    assert close_command(board.get("api/3"))[2:] == ("--id=3", "--status=done")
    assert close_command(board.get("12")) == ("gh", "issue", "close", f"{REPOSITORY}12")
    assert close_command(board.get("--all")) == ()
    assert how_to_close(board.get("a b")) == "Run `bd close 'a b'`."


def test_no_command_closes_a_task_master_task_whose_id_another_tag_may_have(folder):
    tags = {tag: {"tasks": [{"id": 3}]} for tag in ("master", "api")}
    board = folder.write({".taskmaster/tasks/tasks.json": json.dumps(tags)}).project().board
    assert [close_command(task) for task in board.tasks] == [(), ()]
    assert "own tag" in how_to_close(board.get("api/3"))
