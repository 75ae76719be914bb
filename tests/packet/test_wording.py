"""Headings and the footer say what is true, and the task's text appears once."""

import json

import pytest

from inference_support import module, stocked
from support import details

TITLE = "Refuse a parcel that is heavier than the tariff allows"
STORY = (
    "A courier refused a parcel of forty kilograms after the wallet had been charged for it, and\n"
    "the ledger kept the charge. The weight has to be checked before any money is taken.\n"
)


def assert_said_once(text):
    assert text.count(TITLE) == 1 and text.count("forty kilograms") == 1


@pytest.mark.parametrize(
    "text",
    [
        f"# {TITLE}\n\n{STORY}",
        f"{TITLE}\n\n{TITLE}.\n\n{STORY}",
        f"{TITLE}\nand say so. {STORY}",
        f"{TITLE}, please. {' '.join(STORY.split())}",
    ],
)
def test_pasted_text_appears_once(repo, text):
    assert_said_once(stocked(repo).run("pack", "--text", text).stdout)


@pytest.mark.parametrize("inside", [True, False])
def test_an_issue_file_appears_once_though_a_linked_folder_holds_it(repo, tmp_path, inside):
    text = f"---\nfiles: [docs/]\n---\n# {TITLE}\n\n{STORY}"
    stocked(repo).write({"docs/issue.md": text, "docs/other.md": "Other words.\n"})
    (tmp_path / "issue.md").write_text(text)
    packet = repo.run("pack", "docs/issue.md" if inside else tmp_path / "issue.md").stdout
    assert_said_once(packet)
    assert "Other words." in packet


def test_a_tracker_card_that_repeats_its_title_appears_once(repo):
    bead = {"id": "bd-1", "title": TITLE, "status": "open", "description": f"{TITLE}\n\n{STORY}"}
    card = (
        f"---\nid: BACK-1\ntitle: {TITLE}\nstatus: To Do\n---\n## Description\n{TITLE}\n\n{STORY}"
    )
    stocked(repo).write({".beads/issues.jsonl": json.dumps({**bead, "notes": ""}) + "\n"})
    assert_said_once(repo.run("pack", "bd-1").stdout)
    repo.write({"backlog/tasks/back-1 - Refuse.md": card})
    assert_said_once(repo.run("pack", "BACK-1").stdout)


def test_a_parent_gives_only_what_its_child_does_not_say(folder):
    folder.card("T-0", f"Shipping must be fair.\n\n{STORY}", title=TITLE)
    text = folder.card("T-1", STORY, title=TITLE, parent="T-0").pack().text
    assert_said_once(text)
    assert "Shipping must be fair.\n[as in T-1]\n" in text


def test_a_document_keeps_a_passage_that_the_task_quotes(folder):
    folder.write({"manual.md": f"# Manual\n\n{STORY}"})
    folder.card("T-1", f"{'Reword this, as it is unclear. ' * 9}\n\n{STORY}", notes=["manual.md"])
    assert folder.pack().text.count("forty kilograms") == 2


def test_every_part_of_a_file_gives_its_lines(folder):
    rules = "## Safety\nLock up.\n" + "".join(f"## Part {n}\n{STORY}" for n in range(30))
    folder.write({"a.py": "import os\n\nRATE = 3\n" + module("parcel"), "AGENTS.md": rules})
    folder.write({"n.md": "# One\nText.\n# Two\nMore.\n"})
    folder.card("T-1", files=["a.py::RATE", "a.py::load_parcel", "n.md#two"])
    text = folder.pack(budget=3000).text
    assert "### a.py::RATE (line 3)" in text and "### a.py::load_parcel (lines 4-17)" in text
    assert "### n.md#two (lines 3-4)" in text and "### AGENTS.md (excerpt, lines 1-" in text


def test_a_notebooks_heading_says_what_its_lines_count(folder):
    cells = [{"cell_type": "code", "source": "a = 1\nb = 2"}]
    folder.write({"n.ipynb": json.dumps({"cells": cells})}).card("T-1", files=["n.ipynb"])
    assert "### n.ipynb (lines 1-3, lines count its cells" in folder.pack().text


def test_the_footer_names_unsearched_code_and_no_unsearched_data(repo):
    stocked(repo).write({"old.py": b"caf\xe9 = 1\n", "sample.dat": b"caf\xe9\n"}).card("T-1")
    assert "- Not searched: old.py (not UTF-8 text)\n" in repo.pack(infer=True).text


def test_a_long_file_that_nothing_ranked_opens_with_what_the_task_names(folder):
    folder.write({"a.py": module("parcel")}).card("T-1", "Fix scan_parcel.", files=["a.py"])
    packet = folder.pack(budget=1500)
    assert details(packet)["a.py"] == "excerpt" and "def scan_parcel" in packet.text
