"""A plain Markdown checklist, read when `--source` or the settings name it."""

import pytest

from satchel.actions.project import open_project

PLAN = """\
# Plan

## Backend
Keep the API stable.

- [x] Add tax
- [ ] Round the totals in src/cart.py
  to whole cents
  - [/] Halves
  - [-] Refunds
- [ ] ~~Drop the cache~~
- [ ] 3 tests fail

## Web
1. [ ] **WEB-1:** Show the total
2. [ ] 2.1. Print it (depends on WEB-1)

<!-- - [ ] An example -->
```
- [ ] Code
```
"""


def board_of(folder, text):
    return open_project(folder.write({"TODO.md": text}).root, sources=["TODO.md"]).board


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_box_is_a_task(folder, end):
    board = board_of(folder, "\ufeff" + PLAN.replace("\n", end))
    assert [(task.title, task.status, board.ready(task)) for task in board.tasks] == [
        ("Add tax", "done", False),
        ("Round the totals in src/cart.py to whole cents", "todo", True),
        ("Halves", "doing", True),
        ("Refunds", "todo", False),
        ("~~Drop the cache~~", "cancelled", False),
        ("3 tests fail", "todo", True),
        ("Show the total", "todo", True),
        ("Print it (depends on WEB-1)", "todo", False),
    ]
    assert board.find("halves").parent == board.tasks[1].id
    assert board.find("2.1").depends_on == ("TODO/WEB-1",)
    assert "Keep the API stable." in board.tasks[1].text("body")
    assert not board.problems


def test_a_task_keeps_its_id_when_the_list_changes_around_it(folder):
    first, second = "- [ ] Add a test for login\n", "- [ ] Add a test for logout\n"
    [alone] = board_of(folder, first).tasks
    other, same = board_of(folder, second + first.replace("[ ]", "[x]")).tasks
    assert same.id == alone.id != other.id


def test_it_is_read_only_when_named(folder):
    folder.write({"docs/plan.md": "- [ ] Fix a.py\n", "a.py": "x = 1\n"})
    assert folder.json("tasks")["tasks"] == []
    folder.write({".satchel/config.toml": 'sources = ["docs/plan.md"]'})
    assert "x = 1" in folder.pack("docs/plan/fix-a-py").text
    done = folder.run("done", "fix-a-py", "--reason", "By eye")
    assert "Tick its box in docs/plan.md" in done.stdout + done.stderr


def test_a_file_without_boxes_is_refused(folder):
    folder.write({"notes.md": "# Notes\n- One\n"})
    assert "checkboxes" in folder.run("tasks", "--source", "notes.md", code=2).stderr


def test_an_id_may_be_set_off_by_bold_alone(folder):
    board = board_of(folder, "- [ ] **T5**: Add tax\n- [ ] **T6** Ship it (blocked by T5)\n")
    assert [(task.id, board.ready(task)) for task in board.tasks] == [
        ("TODO/T5", True),
        ("TODO/T6", False),
    ]


def test_a_count_in_prose_is_no_dependency_and_a_secret_makes_no_id(folder):
    token = "ghp_" + "a1b2c3d4e5" * 3 + "f6g7h8"
    board = board_of(folder, f"- [ ] Ship; depends on 2 things\n- [ ] Revoke {token}\n")
    assert all(map(board.ready, board.tasks)) and not board.problems
    assert "a1b2c3" not in board.tasks[1].id


@pytest.mark.parametrize("other", ["Build", "1.1. Build"])
@pytest.mark.parametrize("words", ["(depends on 9.9)", "soon. Depends on 9.9.", "- blocked by 9.9"])
def test_a_dependency_on_no_task_is_a_problem(folder, other, words):
    board = board_of(folder, f"- [ ] {other}\n- [ ] Ship {words}\n")
    assert [board.ready(task) for task in board.tasks] == [True, False]
    assert "depends on TODO/9.9, which is not a known task" in board.problems[0].message
