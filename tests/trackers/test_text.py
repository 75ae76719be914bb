import pytest

from satchel.records.tasks import Link
from satchel.sources.trackers.text import text_task

LONG = "Make the export " + "much " * 40 + "faster."


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("Fix the total", "Fix the total", ""),
        ("Fix the total\n\nIt is off by one.", "Fix the total", "It is off by one."),
        ("\ufeff\r\n## Fix it\r\nNow.\r\n", "Fix it", "Now."),
        ("Fix it\n======\nNow.", "Fix it", "Now."),
        ("---\ntitle: Fix it\n---\n# Fix it\nNow.", "Fix it", "Now."),
        ("The total is\noff by one.", "The total is", "The total is\noff by one."),
        ("## Description\nFix it", "Fix it", "## Description\nFix it"),
        ("- one\n- two", "one", "- one\n- two"),
        ("Fix\n## History\nA\n## Plan\nB", "Fix", "## History\nA\n## Plan\nB"),
    ],
)
def test_the_title_is_not_repeated_and_no_text_is_lost(text, title, body):
    task = text_task(text, "t")
    assert (task.title, task.text("body")) == (title, body)


def test_a_long_first_line_is_shortened_for_the_title_and_kept_in_the_body():
    task = text_task(LONG, "t")
    assert task.title.startswith("Make the export much") and len(task.title) <= 120
    assert task.text("body") == LONG


@pytest.mark.parametrize(
    "label",
    [
        "## Acceptance Criteria",
        "#### 2. ✅ ACCEPTANCE CRITERIA (draft):",
        "**Acceptance criteria:**",
        "Acceptance criteria:",
        "Acceptance criteria\n---",
        "## 验收标准",
    ],
)
def test_criteria_are_found_under_any_spelling_of_their_heading(label):
    task = text_task(f"Fix\n\nBefore.\n\n{label}\n1. one\n\n2. two\n\n## After\n- three", "t")
    assert task.criteria == ("one", "two")
    assert task.text("body") == "Before.\n\n## After\n- three"


def test_a_heading_in_a_code_block_starts_nothing():
    assert text_task("Fix\n\n```\n## Acceptance criteria\n- no\n```", "t").criteria == ()


def test_a_task_file_may_have_the_front_matter_of_a_card():
    text = "---\nid: X-1\nfiles: [a.py]\ndepends_on: [X-0]\n---\n# Fix\n## History\nOld."
    task = text_task(text, "fix.md", "fix.md")
    assert (task.id, task.title, task.depends_on) == ("fix.md", "Fix", ("X-0",))
    assert (task.links, task.text("history")) == ((Link("file", "a.py"),), "Old.")
