"""The short cuts that the parser takes, and the texts that it gives up on."""

import gc
import time
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from satchel.index import parse as parser
from satchel.index.languages import go, python
from satchel.index.noise import may_be_noise
from satchel.index.parse import parse
from satchel.index.workers import run_isolated


def unskimmed(path, text, language):
    with patch.object(parser, "language_of", lambda _: replace(language, skim=None)):
        return parse(path, text)


def gave_up(path, text):
    return [each.kind for each in parse(path, text).imports] == ["unparsed"]


@pytest.mark.parametrize(
    ("path", "unit"),
    [("a.java", "name{}< "), ("a.java", "1 ? / "), ("a.c", "; ( "), ("a.js", "- ; ")],
)
def test_thousands_of_stray_tokens_are_given_up_on(path, unit):
    assert gave_up(path, "".join(map(unit.format, range(20_000))))


def test_code_that_only_looks_like_stray_tokens_is_parsed():
    text = "class A { int f() {" + "a(); " * 5000 + "} }"
    assert may_be_noise(text.encode())
    assert [each.name for each in parse("A.java", text).symbols] == ["A", "A.f"]


def test_ordinary_code_and_tables_of_numbers_need_no_process_of_their_own():
    assert not may_be_noise(Path(parser.__file__).read_bytes() * 20 + b"0x1F, 0.5,\n" * 5000)


def test_work_that_is_set_apart_is_killed_at_its_deadline():
    assert run_isolated(time.sleep, 3600, seconds=0.2) is None
    assert run_isolated(abs, -2, seconds=60) == 2


def test_a_lexer_that_reports_no_progress_is_stopped(monkeypatch):
    monkeypatch.setattr(parser, "may_be_noise", lambda _: False)
    monkeypatch.setattr(parser, "BASE_TIME", 0.05)
    monkeypatch.setattr(parser, "TIME_PER_CHARACTER", 0)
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
    assert parse("a.py", text) == unskimmed("a.py", text, python.LANGUAGE)


def test_skimming_python_keeps_headers_imports_and_line_numbers():
    text = "\ndef f():\n    a = 1\n    return a\n\ndef g():\n    import b\n"
    assert python.skim(text) == "\ndef f():\n\n    0\n\ndef g():\n    import b\n"


GO_BODIES = [
    "\tuse(other.Name)",
    "\ts := `\n}\nfunc inside() {\n\t`",
    "\t/*\n}\n\t*/",
    "",
    "again:",
]


@given(st.lists(st.lists(st.sampled_from(GO_BODIES), min_size=1), min_size=1))
def test_skimming_go_changes_no_symbol_or_mention(bodies):
    text = "package a\n"
    for number, lines in enumerate(bodies):
        text += "\n".join([f"func f{number}() {{", *lines, "\treturn", "}\n"])
    assert parse("a.go", text) == unskimmed("a.go", text, go.LANGUAGE)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "\ndef a():\n    x = 1\n  \fdef b():\n    pass\n"),
        ("a.go", "package a\nfunc a() {\n\tx()\n\t}\n\tfunc b() {\n\tx()\n}\n"),
    ],
)
def test_skimming_keeps_a_function_that_only_looks_indented(path, text):
    assert [each.name for each in parse(path, text).symbols] == ["a", "b"]


def test_a_parsed_file_is_not_kept_in_memory():
    text = "".join(f"name_{n} = {n}\n" for n in range(2000))
    parse("a.py", text)
    tracemalloc.start()
    for _ in range(10):
        parse("a.py", text)
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 3 * len(text)
