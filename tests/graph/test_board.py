import pytest

from satchel.records.errors import Ambiguous
from satchel.records.tasks import Task


def rows(project):
    return {row["id"]: row for row in project.json("tasks")["tasks"]}


def test_ready_means_unfinished_and_waiting_for_nothing(folder):
    folder.card("T-1", status="done").card("T-2", status="cancelled").card("T-3")
    folder.card("T-4", depends_on=["T-1", "T-2"]).card("T-5", depends_on=["T-1", "T-3", "T-2"])
    folder.card("T-6", depends_on=["X-1"]).card("T-7", parent="T-5")
    listed = rows(folder)
    assert [name for name, row in listed.items() if row["ready"]] == ["T-3", "T-4"]
    assert listed["T-5"]["depends_on"] == ["T-1", "T-3", "T-2"]
    assert listed["T-6"]["depends_on"] == []
    assert "depends on: T-1, T-3, T-2" in folder.run("show", "T-5").stdout
    assert "X-1, which is not a known task" in folder.run("check", code=1).stdout


def test_an_epic_that_waits_for_its_children_does_not_block_them(folder):
    folder.card("E-1", depends_on=["T-1", "T-2"]).card("T-1", parent="E-1").card(
        "T-2", parent="E-1"
    )
    assert [name for name, row in rows(folder).items() if row["ready"]] == ["T-1", "T-2"]


def test_ids_match_in_any_case_padding_or_short_form(folder):
    folder.card("ENG-7").card("ENG-8", depends_on=["7"]).card("ENG-10", depends_on=["eng-007"])
    listed = rows(folder)
    assert list(listed) == ["ENG-7", "ENG-8", "ENG-10"]
    assert listed["ENG-8"]["depends_on"] == listed["ENG-10"]["depends_on"] == ["ENG-7"]
    with pytest.raises(Ambiguous, match="ENG-7, OPS-7"):
        folder.card("OPS-7").project().board.find("7")


def test_cycles_are_named_and_never_fatal(folder):
    folder.card("A-1", depends_on=["A-2"]).card("A-2", depends_on=["A-1"])
    folder.card("B-1", depends_on=["B-1"]).card("C-1", parent="C-2").card("C-2", parent="C-1")
    messages = [problem["message"] for problem in folder.json("tasks")["problems"]]
    assert messages == ["cycle: A-1 -> A-2 -> A-1", "cycle: B-1 -> B-1", "cycle: C-1 -> C-2 -> C-1"]
    assert all(folder.pack(name).text for name in ("A-1", "B-1", "C-1"))


def test_implied_order_is_transitive_and_passes_over_optional_tasks(folder):
    from satchel.graph.board import Board

    tasks = [
        Task("a", "a", optional=True),
        Task("b", "b", follows=("a",)),
        Task("c", "c", "done", follows=("b",)),
        Task("d", "d", follows=("c",)),
    ]
    board = Board(tasks, {}, [], folder.project().tree.cache)
    assert [board.waits_for(task) for task in board.tasks if not task.finished] == [(), (), ("b",)]


def test_one_broken_card_hides_no_other_and_keeps_its_number(folder):
    broken = "---\nid: T-2\ntitle: Broken\nowner: [@sam]\n---\nText\n"
    folder.card("T-1").write({".satchel/tasks/T-2.md": broken, ".satchel/tasks/T-3.md": b"\xff"})
    listing = folder.json("tasks")
    assert [row["id"] for row in listing["tasks"]] == ["T-1", "T-2"]
    assert {".satchel/tasks/T-2.md:4", ".satchel/tasks/T-3.md:1"} <= {
        problem["where"] for problem in listing["problems"]
    }
    assert folder.run("new", "Next").stdout == "T-4\n"
    assert (folder.root / ".satchel/tasks/T-2.md").read_text() == broken


def test_two_files_with_one_id_both_count_and_are_reported(folder):
    folder.card("T-1").write({".satchel/tasks/misnamed.md": "---\nid: T-1\ntitle: Again\n---\n"})
    listing = folder.json("tasks")
    assert len(listing["tasks"]) == 2
    assert "the id T-1 is also used" in listing["problems"][0]["message"]
