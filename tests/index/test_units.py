import re
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.index.parse import parse
from satchel.index.units import LONG_FUNCTION, units_of
from satchel.records.code import Symbol
from satchel.sources.text_files import split_lines
from support import CHECKOUT, capped

STEPS = "    check(total(cart, 'a line that is long enough to count for something'))\n" * 12
KEYS = "  a: 1\n  b: 2\n  c: 3\n"
SCRAPS = [
    *("", "}", "  })", "x = 1", "    y = 2", "        z(", "else:", "def f():", "  class A:"),
    *("@route(", "# note", '"""', "`", "it('works', () => {", "import a", "key:", "[table]"),
    *("# Title", "=====", "tail \\", "w" * 900, "    " + "v" * 4100),
]
# How a file opens, how a function opens, a statement, and how each of the two closes.
FUNCTIONS = {
    "a.py": ("", "def work(n):", "step(n)", "", ""),
    "a.js": ("", "function work(n) {", "step(n);", "}", ""),
    "a.ts": ("", "export const work = (n: number) => {", "step(n);", "};", ""),
    "a.vue": ("<script>", "function work(n) {", "step(n);", "}", "</script>"),
    "a.svelte": ("<script>", "function work(n) {", "step(n);", "}", "</script>"),
    "a.go": ("package a", "func work(n int) {", "step(n)", "}", ""),
    "a.rs": ("", "fn work(n: u8) {", "step(n);", "}", ""),
    "a.c": ("", "void work(int n) {", "step(n);", "}", ""),
    "a.cpp": ("", "void work(int n) {", "step(n);", "}", ""),
    "a.java": ("class A {", "void work(int n) {", "step(n);", "}", "}"),
    "a.cs": ("class A {", "void work(int n) {", "step(n);", "}", "}"),
    "a.kt": ("", "fun work(n: Int) {", "step(n)", "}", ""),
    "a.swift": ("", "func work(n: Int) {", "step(n)", "}", ""),
    "a.dart": ("", "void work(int n) {", "step(n);", "}", ""),
    "a.rb": ("", "def work(n)", "step(n)", "end", ""),
    "a.php": ("<?php", "function work($n) {", "step($n);", "}", ""),
}


def cut(path, text):
    return units_of(path, split_lines(text), parse(path, text).symbols)


def with_function(path, statements):
    opening, head, statement, end, closing = FUNCTIONS[path]
    body = f"    {statement}{' ' * 30}\n" * statements
    return f"{opening}\n{head}\n{body}{end}\n{closing}\n"


def assert_covers(units, lines):
    assert all(1 <= each.start <= each.end <= len(lines) for each in units)
    assert all(a.end < b.start for a, b in pairwise(units))
    covered = {number for each in units for number in range(each.start, each.end + 1)}
    assert covered >= {number for number, line in enumerate(lines, 1) if re.search(r"\w", line)}


@given(
    st.sampled_from(["a.py", "a.sh", "a.md", "a.rst", "a.yml", "a.toml"]),
    st.lists(st.sampled_from(SCRAPS), max_size=40),
    st.lists(st.tuples(st.integers(1, 20), st.integers(0, 20), st.booleans()), max_size=6),
)
def test_units_are_ordered_and_disjoint_and_cover_every_word(path, scraps, spans):
    lines = [f"{scrap}\n" for scrap in scraps]
    symbols = [
        Symbol("f", "function" if is_function else "class", start, start + length, (start, start))
        for start, length, is_function in spans
    ]
    assert_covers(units_of(path, lines, symbols), lines)


def test_the_sample_projects_are_covered():
    suffixes = (".py", ".ts", ".js", ".go", ".md", ".toml", ".json")
    files = [each for each in (CHECKOUT / "sample_projects").rglob("*") if each.suffix in suffixes]
    assert files
    for file in files:
        text = file.read_text("utf-8")
        assert_covers(cut(file.name, text), split_lines(text))


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_of_up_to_120_lines_is_never_split(path):
    statements = LONG_FUNCTION - (2 if FUNCTIONS[path][3] else 1)
    units = cut(path, with_function(path, statements))
    assert [each.span for each in units if each.name.endswith("work")] == [(2, 121)]


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_longer_function_is_blocks_that_share_its_head(path):
    text = with_function(path, LONG_FUNCTION)
    units = cut(path, text)
    head, *blocks = (each for each in units if each.name.endswith("work"))
    assert (head.kind, head.span) == ("head", (2, 2))
    assert len(blocks) > 1
    assert {(each.kind, each.head) for each in blocks} == {("block", head.span)}
    assert_covers(units, split_lines(text))


def test_an_if_is_not_parted_from_its_else():
    branch = "        total = total + weight_of(item, scale, 'of some length')\n" * 9
    text = "def work():\n" + f"    if ready:\n{branch}    else:\n{branch}" * 8
    lines = split_lines(text)
    assert {lines[each.start - 1] for each in cut("a.py", text)[1:]} == {"    if ready:\n"}


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        (
            "a.test.ts",
            "import a from 'a';\ndescribe('cart', () => {\n"
            f"  it('adds up', () => {{\n{STEPS}  }});\n"
            f"  it('empties', () => {{\n{STEPS}  }});\n}});\n",
            ["cart", "adds up", "empties"],
        ),
        ("a_spec.rb", f"require 'a'\nit 'adds up' do\n{STEPS}end\n", ["adds up"]),
        (
            "cli.ts",
            f"import a from 'a';\ncli\n  .command('doctor')\n  .action(() => {{\n{STEPS}  }});\n",
            ["doctor"],
        ),
        ("a.sh", "build() {\n  make\n}\nfunction ship {\n  push\n}\n", ["build", "ship"]),
        ("a.lua", "local function f()\n  a()\nend\nfunction M.go()\n  a()\nend\n", ["f", "M.go"]),
        ("a.md", "# Top\n\na\nb\n## Use\n\n```\n# no title\n```\n", ["Top", "Use"]),
        ("a.rst", "Top\n===\n\na\n\nUse\n---\n\nb\n", ["Top", "Use"]),
        ("a.toml", "[tool.a]\na=1\nb=2\nc=3\n[[bin]]\na=1\nb=2\nc=3\n", ["tool.a", "bin"]),
        ("a.yml", f"jobs:\n{KEYS}env:\n{KEYS}", ["jobs", "env"]),
        ("a.json", '{\n "scripts": {\n  "a": 1,\n  "b": 2\n },\n "c": 3\n}\n', ["scripts"]),
    ],
)
def test_tests_commands_sections_and_settings_have_names(path, text, names):
    assert [each.name for each in cut(path, text) if each.name] == names


def test_imports_stand_apart_from_the_code_below_them():
    units = cut("a.py", "import os\nimport re\nLIMIT = 1\n")
    assert [(each.kind, each.span) for each in units] == [("imports", (1, 2)), ("", (3, 3))]


def test_odd_files_are_cut_within_a_limit_of_cpu_time():
    script = r"""
from satchel.index.units import units_of
stairs = "".join(" " * depth + "def f():\n" for depth in range(1200))
for text in (stairs, "@a(\n" * 20_000, "a b " * 200_000, "a 'x'" + " do a" * 100_000 + ";"):
    for path in ("a.sh", "a.yml", "a.rst"):
        assert units_of(path, text.splitlines(keepends=True), ())
"""
    subprocess.run([sys.executable, "-c", script], check=True, **capped())


def test_a_backtick_in_a_short_string_opens_no_long_one():
    text = f"const tick = \"`\";\nit('adds up', () => {{\n{STEPS}}});\n"
    assert [each.name for each in cut("a.test.js", text) if each.name] == ["adds up"]
