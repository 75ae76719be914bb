"""Trackers that keep JSON: Beads and Task Master."""

import json

import pytest

from satchel.records.errors import Ambiguous


def beads(folder, *issues, name="issues.jsonl"):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in issues)
    return folder.write({f".beads/{name}": "\n".join(lines)}).project().board


def edge(target, kind):
    return {"depends_on_id": target, "type": kind}


@pytest.mark.parametrize("name", ["issues.jsonl", "beads.jsonl"])
def test_beads_edges_wait_name_a_parent_or_are_loose(folder, name):
    edges = [edge("b-2", "relates-to"), edge("b-2", "blocks"), edge("b-3", "discovered-from")]
    edges += [edge("b-4", "parent-child"), edge("b-5", "blocks")]
    board = beads(
        folder,
        {"id": "b-1", "title": "One", "status": "hooked", "dependencies": edges},
        *({"id": f"b-{n}", "title": "Other"} for n in (2, 3, 4, "4.1")),
        {"id": "b-5", "status": "tombstone"},
        {"_type": "memory", "id": "m-1"},
        name=name,
    )
    one = board.get("b-1")
    assert (one.depends_on, one.parent, one.related) == (("b-2",), "b-4", ("b-3",))
    assert (one.status, len(board.tasks), board.get("b-4.1").parent) == ("doing", 5, "b-4")
    assert not board.problems


@pytest.mark.parametrize(
    ("status", "reason", "outcome", "history"),
    [
        ("closed", "Shipped cents()", "Shipped cents()", "A log\n\nA remark"),
        ("closed", "Closed", "A log", "A remark"),
        ("open", "", "A log", "A remark"),
    ],
)
def test_a_beads_outcome_is_the_close_reason_if_it_says_anything(
    folder, status, reason, outcome, history
):
    issue = {"id": "b-1", "status": status, "close_reason": reason, "notes": "A log"}
    [task] = beads(folder, {**issue, "comments": [{"text": "A remark"}]}).tasks
    assert (task.text("outcome"), task.text("history")) == (outcome, history)


def test_beads_criteria_come_from_their_field_or_else_the_description(folder):
    text = "Do it.\n## Acceptance Criteria\n- a\n- b"
    first, second = beads(
        folder,
        {"id": "b-1", "description": text, "spec_id": "docs/s.md", "external_ref": "gh:o/r#4"},
        {"id": "b-2", "description": text, "acceptance_criteria": "It works."},
    ).tasks
    assert (first.criteria, second.criteria) == (("a", "b"), ("It works.",))
    assert ([link.ref for link in first.links], first.text("field")) == (["docs/s.md"], "gh:o/r#4")


def test_each_bad_beads_line_is_named_and_the_rest_load(folder):
    board = beads(
        folder,
        "<<<<<<< HEAD",
        '{"id": "b-1", "title": "half \\ud83d, and a line\u2028separator"}',
        "",
        '{"title": "No id"}',
        '{"id": "b-2", "title": "Cut sh',
    )
    assert [(task.title, task.line) for task in board.tasks] == [
        ("half ?, and a line separator", 2)
    ]
    assert [problem.where.rpartition(":")[2] for problem in board.problems] == ["1", "4", "5"]


def test_a_beads_database_without_an_export_says_how_to_make_one(folder):
    [problem] = folder.write({".beads/metadata.json": "{}"}).project().board.problems
    assert "bd export -o .beads/issues.jsonl" in problem.message


OLD_TASKS = """{"tasks": [
  {"id": 1, "title": "One", "status": "done", "testStrategy": "Run it.\\n- a\\n- b"},
  {"id": 8, "title": "Eight", "status": "review", "dependencies": ["1"],
   "details": "Plan.\\n<info added on 2025-01-01>\\nLater.\\n</info added on 2025-01-01>",
   "subtasks": [
    {"id": 1, "title": "First"},
    {"id": 8.10, "description": "No title", "dependencies": [1]},
    {"id": "8-3", "title": "Third", "dependencies": [8.10]},
    {"title": "No id"}
  ]}
]}"""


def test_task_master_subtasks_depend_on_their_siblings(folder):
    board = folder.write({"tasks/tasks.json": OLD_TASKS}).project().board
    assert [(task.id, task.title, task.depends_on, task.line) for task in board.tasks] == [
        ("1", "One", (), 2),
        ("8", "Eight", ("1",), 3),
        ("8.1", "First", (), 6),
        ("8.10", "No title", ("8.1",), 7),
        ("8.8-3", "Third", ("8.10",), 8),
    ]
    eight = board.get("8")
    assert (eight.status, eight.text("body"), eight.text("plan")) == ("doing", "Plan.", "Later.")
    assert board.get("1").criteria == ("Run it. - a - b",)
    assert [problem.message for problem in board.problems] == ["not read: No id has no `id`"]


def test_task_master_ids_and_dependencies_stay_inside_their_tag(folder):
    tags = {
        "master": {"tasks": [{"id": 1, "dependencies": [3]}]},
        "web": {"tasks": [{"id": 1}, {"id": 2, "dependencies": [1]}, {"id": 3}]},
        "api": {"tasks": [{"id": 2}]},
        "version": "1",
    }
    board = folder.write({".taskmaster/tasks/tasks.json": json.dumps(tags)}).project().board
    assert board.get("web/2").depends_on == ("web/1",)
    assert board.waits_for(board.get("1")) == ("master/3",)
    assert (board.find("3").id, board.find("master/1").id) == ("web/3", "1")
    with pytest.raises(Ambiguous):
        board.find("2")


def test_a_task_master_task_gets_only_the_brief_of_its_own_tag(folder):
    tags = {tag: {"tasks": [{"id": 1}]} for tag in ("master", "web-shop")}
    folder.write(
        {f".taskmaster/docs/{name}": "Text" for name in ("prd.txt", "prd-web_shop.md", "x.md")}
    )
    board = folder.write({".taskmaster/tasks/tasks.json": json.dumps(tags)}).project().board
    assert [[link.ref for link in task.links] for task in board.tasks] == [
        [".taskmaster/docs/prd.txt"],
        [".taskmaster/docs/prd-web_shop.md"],
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"tasks": [\n{"id": 1}\n{]}', 3, "not valid JSON"),
        ("[1]", 1, "no `tasks` list"),
        ("[" * 100_000, 1, "nested too deeply"),
    ],
    ids=["no comma", "shape", "deep"],
)
def test_a_broken_task_master_file_is_named_beside_other_trackers(folder, text, line, cause):
    board = folder.card("A-1").write({".taskmaster/tasks/tasks.json": text}).project().board
    [problem] = board.problems
    assert problem.where == f".taskmaster/tasks/tasks.json:{line}"
    assert cause in problem.message
    assert board.get("A-1")


def test_some_other_tools_tasks_json_is_left_alone(folder):
    board = folder.write({"tasks/tasks.json": '["lint", "build"]'}).project().board
    assert (board.tasks, board.problems) == ((), ())
