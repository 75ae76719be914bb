"""The short cuts that the parser takes, and the texts that it gives up on."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from satchel.index import parse as parser
from satchel.index.languages import python
from satchel.index.parse import parse


def gave_up(path, text):
    return [each.kind for each in parse(path, text).imports] == ["unparsed"]


@pytest.mark.parametrize(
    ("path", "unit"),
    [("a.java", "a< "), ("a.java", "1 ? / "), ("a.c", "; ( "), ("a.tsx", "async ( ; & ")],
)
def test_thousands_of_open_brackets_never_reach_the_parser(path, unit, monkeypatch):
    monkeypatch.setattr(parser, "PATIENCE", 3600)
    assert gave_up(path, unit * 3000)


@pytest.mark.parametrize(
    "member", ["int f(int a) { return a < 1 ? a << 2 : g(a[0]); }\n", "Map<A, List<B>> f() {}\n"]
)
def test_thousands_of_brackets_in_real_code_are_parsed(member):
    assert len(parse("A.java", f"class A {{ {member * 1500} }}").symbols) == 1501


def test_a_lexer_that_reports_no_progress_is_stopped(monkeypatch):
    monkeypatch.setattr(parser, "PATIENCE", 0.05)
    monkeypatch.setattr(parser, "PATIENCE_A_CHARACTER", 0)
    assert gave_up("a.rb", "\\ " * 400_000)


# {0} is the margin of a body, and {1} that of its `def`.
HEADERS = ["def f():", "async def f(a='#'):", "def f(\n{0}a,\n{1}) -> A:", "def f():  # Why."]
BODIES = [
    "return 1",
    'x = """\ndef inside_a_string():\n    pass\n"""',
    "x = '''\n\\'''\n'''",
    "x = [\n1,\n]",
    "x = 1 + \\\n2",
    "x = '#'  # It's \"odd.",
    "import os",
    "__import__(name)",
    "x = 1\n# At the margin.\n{0}y = 2",
    "x = 1\n\n{0}# Trails.",
    "if x:\n{0}    y = 1\n{0}    # Deeper.",
    "def inner():\n{0}    from a import b",
]


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from(HEADERS), st.sampled_from(BODIES)), min_size=1),
    st.sampled_from(["  ", "\t"]),
    st.booleans(),
)
def test_skimming_python_changes_no_symbol_or_import(functions, step, in_class):
    margin = step if in_class else ""
    text = "class A:\n" if in_class else "\n"
    for header, body in functions:
        text += f"{margin}{header}\n{{0}}{body}\n".format(margin + step, margin)
    with patch.object(parser, "language_of", lambda _: replace(python.LANGUAGE, skim=None)):
        unskimmed = parse("a.py", text)
    assert parse("a.py", text) == unskimmed


def test_skimming_python_keeps_headers_imports_and_line_numbers():
    text = "\ndef f():\n    a = 1\n    return a\n\ndef g():\n    import b\n"
    assert python.skim(text) == "\ndef f():\n\n    0\n\ndef g():\n    import b\n"
