"""Markdown is read as CommonMark reads it, and prose names paths in any script."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from satchel.graph.scope import scope_of
from satchel.sources.markdown import headings
from support import CHECKOUT

BLOCKS = (
    *("# One", "## Two ##", "   ### Three", "####### Seven", "#hashtag", "Title\n=====", "A\n--"),
    *("Plain words.", "Write `<!--` to open one.", "Text <!-- aside --> and more.", "***"),
    *("<!-- # Hidden -->", "<!--\n# Hidden\n\nAlso\n---\n-->", "<!-- a --> # Not one"),
    *("<!--\n```\n-->", "```\n<!--\n# Code\n```", "~~~\n```\n# Code\n~~~", "    # Code"),
    *("````md\n```\n# Code\n```\n````", "<pre>\n\n# Raw\n</pre>", "- item\n---", "> Quote\n---"),
    *("- ```\n  # Code\n  ```\n\nAfter.", "| a |\n|---|\n| b |"),
)


def outline(text):
    return [(each.start, each.level) for each in headings(text.split("\n"))]


def commonmark_outline(text):
    opened = (token for token in MarkdownIt().parse(text) if token.type == "heading_open")
    return [(token.map[0] + 1, int(token.tag[1])) for token in opened]


@settings(max_examples=400)
@given(blocks=st.lists(st.sampled_from(BLOCKS), max_size=8))
def test_headings_are_those_of_commonmark(blocks):
    text = "\n\n".join(blocks)
    assert outline(text) == commonmark_outline(text)


def test_the_manual_has_the_headings_that_commonmark_finds():
    pages = [page.read_text("utf-8") for page in (CHECKOUT / "docs").glob("*.md")]
    assert pages and list(map(outline, pages)) == list(map(commonmark_outline, pages))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_card_reads_the_same_with_any_line_end_and_comments_ask_for_nothing(folder, end):
    text = (
        "---\nid: T-1\nstatus: doing\n---\n# Round it\n<!--\n## Constraints\n-->\n"
        "## Acceptance criteria\n<!-- - [ ] An example -->\n- [ ] Cents <!-- say how -->\n- [ ] \n"
    )
    [task] = folder.write({".satchel/tasks/a.md": text.replace("\n", end)}).project().board.tasks
    assert (task.id, task.status, task.title) == ("T-1", "doing", "Round it")
    assert (task.criteria, task.text("constraints")) == (("Cents",), "")


FILES = ("src/tax.py", "src/a.py", "docs/设计.md", "docs/My Plan.md", "app/(shop)/page.tsx")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("请修改src/tax.py和src/a.py中的函数", ["src/tax.py", "src/a.py"]),
        ("「src/tax.py」のtax.pyを直す", ["src/tax.py"]),
        ("src/tax.py를 고치고 a.py도 본다", ["src/tax.py", "src/a.py"]),
        ("แก้ไขsrc/tax.pyด้วย", ["src/tax.py"]),
        ("参见docs/设计.md。", ["docs/设计.md"]),
        ("See “src/tax.py”, ‘a.py’s top’ and « docs/My Plan.md »", list(FILES[:2] + FILES[3:4])),
        ("Fix src/tax.py—soon…", ["src/tax.py"]),
        ("In `app/(shop)/page.tsx`", ["app/(shop)/page.tsx"]),
        ("Not cafétax.py, 见other/tax.py or src/tax.pyc", []),
    ],
)
def test_prose_names_the_paths_that_a_reader_would_see(folder, text, named):
    project = folder.write(dict.fromkeys(FILES, "x\n")).card("T-1", text).project()
    found = scope_of(project, project.board.get("T-1"))
    assert sorted(each.path for each in found) == sorted(named)
