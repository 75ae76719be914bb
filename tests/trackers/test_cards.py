"""Trackers that keep one Markdown file a task: satchel's own, Backlog.md and ticket."""

import subprocess
import sys
import time

import pytest

from satchel.records.tasks import Link, Part
from satchel.sources.trackers import how_to_close

CARD = """\
---
id: ENG-2
title: Truncate cents
status: In Progress
depends_on: [ENG-1]
files: [src/a.py]
notes: rounding, docs/plan.md
---
Free text.

## Acceptance criteria
- [ ] 1.239 is charged
  as 123 cents
  - a detail
- [x] Refunds match

## Background
Why.

## Constraints
No floats.

## Outcome
## History
Tried once.
"""
BACKLOG = """\
---
id: BACK-4.10
title: 'CLI: list'
status: {status}
assignee: @sam
created_date: 2025-06-03
ordinal: 7000
type: Bug
risk: touches billing
dependencies:
  - task-1
parent_task_id: task-4
modified_files: [src/cli.ts]
references: [docs/cli.md, 'src/ui.ts#L40', 'https://example.invalid/1', BACK-1, doc-1]
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
List them.

## Comments
The description's own heading.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 It lists
<!-- AC:END -->

## Definition of Done
- [ ] #1 Tests pass

## Implementation Notes
First try.

## Root cause
A typo.

## Final Summary
It lists now.
"""


def messages(board):
    return [(problem.where, problem.message) for problem in board.problems]


@pytest.mark.parametrize(
    "saved",
    [CARD, "\ufeff" + CARD, CARD.replace("\n", "\r\n"), CARD.replace("\n", "\r"), "\n" + CARD],
)
def test_a_card_reads_the_same_however_it_was_saved(folder, saved):
    board = folder.card("ENG-1").write({".satchel/tasks/other-name.md": saved}).project().board
    task = board.get("ENG-2")
    assert (task.title, task.status, task.depends_on) == ("Truncate cents", "doing", ("ENG-1",))
    assert task.criteria == ("1.239 is charged as 123 cents", "Refunds match")
    assert [(part.role, part.text) for part in task.parts if part.role != "criteria"] == [
        ("body", "Free text."),
        ("body", "## Background\nWhy."),
        ("constraints", "No floats."),
        ("history", "Tried once."),
    ]
    assert task.links == (
        Link("file", "src/a.py"),
        Link("note", "rounding"),
        Link("note", "docs/plan.md"),
    )
    assert not board.problems


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("owner: [@sam]", "`owner` is not valid YAML"),
        ("size: large", "unknown key `size`"),
        ("status: wibble", "`wibble` is read as todo"),
        ("parent: [A-1, A-3]", "`parent` must be one value"),
        ("files: [{path: a.py}]", "`files` must be a list of names"),
    ],
)
def test_a_faulty_field_is_named_with_its_line_and_the_card_still_loads(folder, line, complaint):
    folder.card("A-1").write({".satchel/tasks/b.md": f"---\nid: A-2\n{line}\ntitle: Two\n---\n"})
    board = folder.project().board
    assert [task.title for task in board.tasks] == ["Title of A-1", "Two"]
    [(where, message)] = messages(board)
    assert where == ".satchel/tasks/b.md:3"
    assert complaint in message


def test_a_dependency_that_is_a_mapping_keeps_the_task_from_being_ready(folder):
    board = folder.card("A-1", depends_on=[{"id": "A-9"}]).project().board
    assert not board.ready(board.get("A-1"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"caf\xe9", "not read: not UTF-8 text"),
        ("---\nid: A-2\n---\n".encode("utf-16"), "not read: not UTF-8 text"),
        (b"", "not read: the file is empty"),
        (b"---\nid: A-2\nText", "the front matter has no closing `---`"),
    ],
)
def test_a_broken_card_is_named_and_hides_no_other(folder, content, cause):
    board = folder.card("A-1").write({".satchel/tasks/b.md": content}).project().board
    assert board.get("A-1")
    assert messages(board) == [(".satchel/tasks/b.md:1", cause)]


def test_ignored_cards_are_read_and_those_outside_the_project_are_not(repo, tmp_path):
    (tmp_path / "away.md").write_text("---\nid: A-2\n---\n")
    repo.card("A-1").write({".gitignore": ".satchel/\n"})
    (repo.root / ".satchel/tasks/away.md").symlink_to(tmp_path / "away.md")
    board = repo.project().board
    assert [task.id for task in board.tasks] == ["A-1"]
    assert messages(board) == [(".satchel/tasks/away.md:1", "not read: outside the project")]


def backlog(folder, status):
    return folder.write(
        {
            "backlog/tasks/back-4.10 - List.md": BACKLOG.format(status=status),
            "backlog/tasks/back-4.1 - Other.md": "---\nid: BACK-4.1\nstatus: Wontfix\n---\n",
            "backlog/tasks/readme.md": "About this folder.",
            "backlog/completed/back-1 - One.md": "---\nid: BACK-1\nstatus: Shipped\n---\n",
            "backlog/completed/BACK-4 - No-front-matter.md": "Just text.",
            "backlog/drafts/draft-1 - Idea.md": "---\nid: DRAFT-1\n---\n",
            "backlog/archive/tasks/back-1 - Old.md": "---\nid: BACK-1\n---\n",
        }
    )


def test_backlog_reads_open_and_completed_cards_across_a_change_of_prefix(folder):
    board = backlog(folder, "To Do").project().board
    assert {task.id: task.status for task in board.tasks} == {
        "BACK-4.1": "cancelled",
        "BACK-4.10": "todo",
        "BACK-1": "done",
        "BACK-4": "done",
    }
    task = board.find("task-4.10")
    assert (task.parent, task.depends_on, task.related) == ("BACK-4", ("BACK-1",), ("BACK-1",))
    assert (task.title, task.kind, task.criteria) == ("CLI: list", "bug", ("It lists",))
    assert {(link.role, link.ref) for link in task.links} == {
        ("file", "src/cli.ts"),
        ("file", "src/ui.ts"),
        ("note", "docs/cli.md"),
        ("note", "doc-1"),
    }
    assert board.get("BACK-4").title == "No front matter"
    assert how_to_close(task) == "Run `backlog task edit BACK-4.10 -s Done`."
    assert not board.problems


@pytest.mark.parametrize(("status", "notes"), [("To Do", "outcome"), ("Done", "history")])
def test_backlog_notes_are_history_once_there_is_a_final_summary(folder, status, notes):
    assert backlog(folder, status).project().board.get("BACK-4.10").parts == (
        Part("body", "", "List them.\n\n## Comments\nThe description's own heading."),
        Part("criteria", "Acceptance Criteria", "- [x] #1 It lists"),
        Part("constraints", "Definition of Done", "- [ ] #1 Tests pass"),
        Part(notes, "Implementation Notes", "First try.\n\n## Root cause\nA typo."),
        Part("outcome", "Final Summary", "It lists now."),
        Part("field", "risk", "touches billing"),
        Part("field", "references", "- https://example.invalid/1"),
    )


def test_backlog_is_found_in_the_folder_that_its_settings_name(folder):
    files = {
        "backlog.config.yml": 'project_name: x\nbacklog_directory: "work/plan/"\n',
        "work/plan/tasks/task-1 - A.md": "---\nid: task-1\ntitle: A\n---\n",
    }
    assert [task.title for task in folder.write(files).project().board.tasks] == ["A"]


def test_tickets_need_not_be_valid_yaml_and_tombstones_are_not_tasks(folder):
    files = {
        ".tickets/rd-a1.md": "---\nid: rd-a1\nstatus: closed\n---\n# 2.2 One\n\n## Notes\nDid it.",
        ".tickets/rd-b2.md": "---\nid: rd-b2\nstatus: in_progress\ndeps: [rd-a1]\nlinks: []\n"
        "assignee: @sam: lead\n---\n# Two\n\nText\n\n## Acceptance Criteria\n- a\n- b\n",
        ".tickets/rd-c3.md": "---\nid: rd-c3\nstatus: tombstone\n---\n# Gone\n",
    }
    board = folder.write(files).project().board
    one, two = board.tasks
    assert (one.title, one.status, one.text("outcome")) == ("2.2 One", "done", "Did it.")
    assert (two.status, two.depends_on, two.criteria) == ("doing", ("rd-a1",), ("a", "b"))
    assert board.find("b2") == two
    assert not board.problems


def test_a_warm_listing_parses_nothing_and_an_edit_is_seen(folder):
    backlog(folder, "To Do").card("A-1").write({"x.csv": "ID,Title,Status\nL-1,Row,Todo\n"})
    time.sleep(0.05)  # A file this new is never trusted to stay as it is.
    script = (
        "import sys; from satchel.actions.project import open_project;"
        "board = open_project(sources=['x.csv']).board;"
        "print(len(board.tasks), sorted({'yaml', 'pydantic', 'csv'} & set(sys.modules)))"
    )
    argv = [sys.executable, "-c", script]
    runs = [subprocess.check_output(argv, cwd=folder.root, text=True) for _ in range(2)]
    assert runs == ["6 ['csv', 'yaml']\n", "6 []\n"]
    assert folder.card("A-1", title="Edited").project().board.get("A-1").title == "Edited"


def test_no_break_spaces_from_a_word_processor_hide_no_criteria_or_tasks(folder):
    card = "# Round down\n## Acceptance criteria\n- [ ] Drops\n".replace(" ", "\xa0")
    spec = "- [x] 1. Round\n".replace(" ", "\xa0")
    folder.write({".satchel/tasks/A-1.md": card, ".kiro/specs/s/tasks.md": spec})
    board = folder.project().board
    assert (board.get("A-1").title, board.get("A-1").criteria) == ("Round down", ("Drops",))
    assert (board.get("s/1").title, board.get("s/1").status) == ("Round", "done")


def test_a_links_file_may_quote_its_version(folder):
    links = 'version = "1"\n[tasks.A-1]\ndepends_on = ["A-2"]\n'
    board = folder.card("A-1").card("A-2").write({".satchel/links.toml": links}).project().board
    assert (board.get("A-1").depends_on, board.problems) == (("A-2",), ())


def test_a_problem_that_quotes_a_long_value_shows_no_part_of_a_secret(folder):
    folder.card("T-1", status=f"waits on ghp_{'Zq7Xw9' * 6}")
    said = folder.run("check", code=1).stdout
    assert "is read as todo" in said
    assert "zq7xw9" not in said.lower()
