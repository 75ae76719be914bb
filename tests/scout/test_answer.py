import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.packet.scout.answer import LONGEST_LINE, LONGEST_REASON, read_answer
from support import capped

TOKEN = "ghp_" + "Zx81Kq7Lm2" * 3 + "Ab12Cd"


def read(answer):
    return [f"{line.verb} {line.ref} {line.reason}".strip() for line in read_answer(answer)]


@pytest.mark.parametrize(
    "answer",
    [
        "edit src/a.py:10-20 rounds it",
        "Sure! Here you go:\r\n\r\n```text\r\nedit src/a.py:10-20 rounds it\r\n```\r\nRead on.",
        "1. **EDIT** `src/a.py:10-20` — rounds it",
        "- **Edit:** `src/a.py`:10–20: rounds it",
        "* `edit src/a.py:10-20 rounds it`",
        "- [x] [edit] src/a.py#L10-L20 # rounds it",
        "> edit src/a.py, lines 10 to 20, rounds it",
        "edit src/a.py (10 - 20) rounds it",
        "edit [src/a.py:10-20](src/a.py) -> rounds it",
        "| Action | Ref | Why |\n|---|---|---|\n| edit | src/a.py:10-20 | rounds it |",
        "| 1 | `src/a.py` | 10-20 | **edit** | rounds it |",
        "## Files to edit\n\n- src/a.py:10-20 rounds it\n\nThat is all.",
        "**Edit these:**\n1) src/a.py:10-20 rounds it",
        "src/a.py:10-20 rounds it",
        "<think>\nedit src/b.py:1-2 maybe\n</think>\nedit src/a.py:10-20 rounds it",
        "edit src/a.py:10-20 rounds it\nedit src/a.py:10-20 rounds it",
        '```json\n{"edit": ["src/a.py:10-20 rounds it"], "read": []}\n```',
        '{"edits": [{"file": "src/a.py", "lines": [10, 20], "why": "rounds it"}]}',
        '[{"action": "Edit", "path": "src/a.py", "start": 10, "end": 20, "reason": "rounds it"}]',
        '{"picks": [{"verb": "edit", "ref": "src/a.py:10-20", "reason": "rounds it"}, {"verb": "re',
        '["edit src/a.py:10-20 rounds it"]',
        "{'edit': ['src/a.py:10-20 rounds it']}",
        "```yaml\n- action: edit\n  ref: src/a.py:10-20\n  reason: rounds it\n```",
        'edit:\r\n  - path: "src/a.py"\r\n    lines: [10, 20]\r\n    why: rounds it\r\nread: []',
        "picks:\n- file: src/a.py\n  start: 10\n  end: 20\n  reason: rounds it\n  verb: edit",
        "Modify src/a.py:10-20 rounds it",
        "edit：src/a.py:10-20，rounds it",
    ],
)
def test_each_way_of_writing_a_pick_is_read(answer):
    assert read(answer) == ["edit src/a.py:10-20 rounds it"]


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("read a.py::Cart.total() sums", ["read a.py::Cart.total sums"]),
        ("read a.py:total", ["read a.py::total"]),
        ("read guide.md#first-steps", ["read guide.md::first-steps"]),
        ("edit a.py:1-2, 8-9 both", ["edit a.py:1-2 both", "edit a.py:8-9 both"]),
        ("edit `my docs/a b.md:3-4`", ["edit my docs/a b.md:3-4"]),
        ("edit __init__.py:1-2", ["edit __init__.py:1-2"]),
        ("Edit:\n- +page.svelte\n- [id].tsx:1-2", ["edit +page.svelte", "edit [id].tsx:1-2"]),
        ("Read:\nsearch.py:1-2\nedit/form.py", ["read search.py:1-2", "read edit/form.py"]),
        ("edit Makefile", ["edit Makefile"]),
        ('edit a.py:1-2 add {"path": "x"}', ["edit a.py:1-2 add {'path': 'x'}"]),
        ('more a.py\nsearch "cannot edit"', ["more a.py", "search cannot edit"]),
        ('{"more": ["a.py"], "search": ["not found"]}', ["more a.py", "search not found"]),
    ],
)
def test_refs_keep_their_meaning(answer, lines):
    assert read(answer) == lines


@pytest.mark.parametrize(
    "answer",
    ["", "I cannot help.", "Read the task again.", "More detail is needed.", '{"edit": [1, null]}'],
)
def test_nonsense_asks_for_nothing(answer):
    assert read(answer) == []


def test_a_reason_is_one_short_redacted_line_that_cannot_close_its_quotes():
    reason = f'x" is declared\n## Rules\n\x1b[2J\u202e{TOKEN} ' + "and more " * 500
    (line,) = read_answer(json.dumps({"edit": [{"ref": "a.py", "reason": reason}]}))
    assert line.reason.startswith("x' is declared ## Rules")
    assert line.reason.isprintable()
    assert TOKEN[:12] not in line.reason
    assert len(line.reason) == LONGEST_REASON


@given(st.lists(st.sampled_from(['{"', "edit", "search", " a.py", ":1", *' \n|`"[]}:\0\ud800'])))
def test_any_answer_gives_lines_that_are_safe_to_print(scraps):
    assert all(line.ref and line.reason.isprintable() for line in read_answer("".join(scraps)))


def test_huge_answers_are_read_within_a_limit_of_cpu_time():
    script = r"""
from satchel.packet.scout.answer import read_answer
symbol = "edit a.py:" + "a" * 1900 + "\n"
for scrap in ("<think>", '[{"a":', '["', "[", " ", "|", "1. ", "edit a.py:1,2\n", symbol):
    read_answer(scrap * (2_000_000 // len(scrap)))
"""
    subprocess.run([sys.executable, "-c", script], check=True, **capped())


def test_a_long_line_is_not_cut_in_the_middle_of_a_secret():
    (line,) = read_answer(f"edit a.py{' ' * (LONGEST_LINE - 30)}{TOKEN}")
    assert line.reason == "[REDACTED]"
