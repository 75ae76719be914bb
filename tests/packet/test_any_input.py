"""No text makes a parser raise, hang or lose a line, and no ref leads out of bounds."""

import json
from collections import Counter
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from satchel.actions.check import check
from satchel.actions.link import link, unlink
from satchel.actions.show import show
from satchel.actions.why import why
from satchel.packet import prose
from satchel.packet.gather.rule_order import rule_sections
from satchel.records.errors import SatchelError
from satchel.records.packet import Request
from satchel.records.tasks import Link
from satchel.sources.front_matter import split_front
from satchel.sources.markdown import headings, list_items
from satchel.sources.text_files import split_lines


def joined(words, glue, most):
    return st.lists(st.sampled_from(words) | st.text(max_size=3), max_size=most).map(glue.join)


LINES = [
    *("", "---", "...", "===", "```", "~~~~", "# A", "## Never #", "#", "| a |", "word. " * 200),
    *("- [ ] #1 a", "  1) b", "\t* c", "a: [b", "a: &x [*x]", "? [a]", "a: !!x b", "- a: {b: c}"),
    *("[a]: b", "a: |", "%YAML 9", "### Property 2: cents", "Requirements: 1.2", 'a: "\\ud800"'),
]
MARKDOWN = joined(LINES, "\n", 25)
REF = joined(
    [
        *(
            "src",
            "a.py",
            "a.md",
            "mine.py",
            ".env",
            ".git",
            "T-1",
            "n",
            "f",
            "1",
            "0",
            "L",
            "x" * 300,
        ),
        *(
            "/",
            "\\",
            ".",
            "..",
            "../",
            "./",
            "~",
            "::",
            ":",
            "#",
            "-",
            "*",
            "**",
            "[",
            "]",
            "!",
            "?",
        ),
        *("evidence:", "diff:", "text:", "https://", "\0", "\n", " ", "src/a.py", "out.txt", "²"),
    ],
    "",
    5,
)
VALUES = ['"a.py"', "[]", '["a.py", "T-2"]', "[1]", "{}", "true", "1.5", "9" * 5000, '"\\u0000"']
VALUES += ['["["]', '["\\u0000"]', '["/"]', '""', '{files = ["a.py"]}', "1979-05-27", "1", '"x"#c']
KEYS = "version tasks files notes depends_on T-1 tasks.T-1.files budget sources map terms check"
KEYS += " access no_read access.no_read agents theme ACCESS"
ASSIGNMENT = st.builds("{} = {}".format, st.sampled_from(KEYS.split()), st.sampled_from(VALUES))
TABLES = ["[tasks]", "[tasks.T-1]", '[tasks."t-01"]', "[[tasks.T-1]]", "[access]", "[x]", "# c"]
TOML = st.lists(ASSIGNMENT | st.sampled_from(TABLES), max_size=5, unique=True).map("\n".join)


def stocked(folder):
    folder.write({"src/a.py": "def f():\n    pass\n", "a.md": "# F\n", ".satchel/notes/n.md": "N"})
    hidden = {"mine.py": "HIDDEN", ".env": "HIDDEN", "../out.txt": "HIDDEN"}
    return folder.write({**hidden, ".gitignore": "mine.py\n"}).card("T-1").card("T-2")


@given(text=MARKDOWN, front=st.sampled_from(["", "---\n"]))
def test_any_markdown_keeps_its_body_and_has_its_headings_in_order(text, front):
    text = front + text
    found = split_front(text)
    assert text.endswith(found.body)
    assert found.body_line == text.count("\n") - found.body.count("\n") + 1
    assert json.dumps([(found.text(key), found.texts(key)) for key in found.fields]).isascii()
    lines = split_lines(text)
    starts = [each.start for each in headings(lines) if each.start <= each.end <= len(lines)]
    assert starts == sorted({each.start for each in headings(lines)})
    assert bool(list_items(text)) == bool(text.strip())


@given(text=MARKDOWN, data=st.data())
def test_any_prose_is_cut_into_pieces_that_hold_each_line_once(text, data):
    lines = prose.sentences(split_lines(f"{text}\nend"))
    assert "".join(lines) == f"{text}\nend\n"
    first = data.draw(st.integers(1, len(lines)))
    span, words = (first, data.draw(st.integers(first, len(lines)))), Counter(["cent", "word"])

    def numbers(pieces):
        return sorted(number for each in pieces for number in range(each.start, each.end + 1))

    every = list(range(span[0], span[1] + 1))
    assert numbers(prose.in_order(lines, span)) == every
    assert numbers(prose.by_relevance(lines, span, words)) == every
    assert set(numbers(prose.slices(lines, span, words, "Property 2, 1.2", 1))) <= set(every)
    assert numbers(rule_sections(lines, span, words, 1)) == every
    assert set(numbers(prose.entries(lines, span, bool))) <= set(every)


@given(ref=REF)
def test_any_ref_is_answered_or_refused(folder, ref):
    project = stocked(folder).project()
    with suppress(SatchelError):
        assert "HIDDEN" not in "".join(show(project, ref, by_hand=False))
    with suppress(SatchelError):
        assert why(project, project.board.get("T-1"), ref, Request(declared_only=True))


@given(refs=st.lists(REF, max_size=4))
def test_any_links_and_named_paths_are_packed_without_a_leak(folder, refs):
    stocked(folder).card("T-1", " ".join(refs), files=refs[::2], notes=refs[1::2], parent="T-2")
    folder.write({".satchel/notes/n.md": f"---\napplies_to: {json.dumps(refs)}\n---\n"})
    check(folder.project())
    with suppress(SatchelError):
        assert "HIDDEN" not in folder.pack().text


@given(text=TOML)
def test_any_settings_are_used_or_refused_by_name(folder, text):
    try:
        assert stocked(folder).write({".satchel/config.toml": text}).pack().text
    except SatchelError as error:
        assert "config.toml" in error.problem


@given(text=TOML)
@example(text='[tasks.T-1]\ntasks.T-1.files = "a.py"')
@example(text='tasks.T-1.files = ["a.py"]')
@example(text='[tasks]\nT-1 = {files = ["a.py"]}')
def test_any_links_file_is_edited_or_left_alone(folder, text):
    file = stocked(folder).write({".satchel/links.toml": text}).root / ".satchel/links.toml"
    task = folder.project().board.get("T-1")
    try:
        link(folder.project(), task, "src/a.py")
    except SatchelError:
        assert file.read_text() == text
        return
    assert (
        Link("file", "src/a.py", where=".satchel/links.toml:1")
        in folder.project().board.get("T-1").links
    )
    unlink(folder.project(), task, "src/a.py")
    assert (
        Link("file", "src/a.py", where=".satchel/links.toml:1")
        not in folder.project().board.get("T-1").links
    )
    assert file.read_text().count("#") == text.count("#")
