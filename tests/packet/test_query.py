import pytest

from satchel.packet.rank.mentions import mentions_in
from satchel.packet.rank.query import query_of
from satchel.sources.trackers.text import text_task


@pytest.mark.parametrize(
    ("text", "path", "spans", "frames"),
    [
        ("See pkg/io/read.py:10-20.", "pkg/io/read.py", ((10, 20),), ()),
        ("In `read.py` (lines 7-9)", "pkg/io/read.py", ((7, 9),), ()),
        ("https://host.invalid/o/r/blob/main/pkg/io/read.py#L5", "pkg/io/read.py", ((5, 5),), ()),
        ('File "C:\\env\\pkg\\io\\read.py", line 3, in f', "pkg/io/read.py", (), ((3, 3),)),
        ("```\n  at f (/app/web/util.ts:8:2)\n```", "web/util.ts", (), ((8, 8),)),
        ("pkg.io.open_all fails", "pkg/io/__init__.py", (), ()),
    ],
)
def test_places_are_read_from_paths_links_frames_and_modules(text, path, spans, frames):
    paths = ["pkg/io/read.py", "pkg/io/__init__.py", "web/util.ts", "cli/util.ts"]
    assert [(p.path, p.spans, p.frames) for p in mentions_in(text, paths)] == [
        (path, spans, frames)
    ]


def test_a_bug_forms_headings_and_set_up_are_not_searched():
    form = "Slow tariff\n### Steps to reproduce\nScan.\n### OS\nUbuntu\n## Also\nsix 1.2.3"
    assert query_of(text_task(form, "T")).topics == {"slow", "tariff", "scan"}


@pytest.mark.parametrize(
    "unit", ["a", "a_", "a.", "a/", "-", "`", '"', "<!--", "1.", " ", "#", "aB"]
)
def test_a_task_of_one_very_long_line_is_read(unit):
    query = query_of(text_task(f"Tariff\n\n{unit * 200_000}", "T"))
    assert "tariff" in query.topics
    assert mentions_in(query.text, ["b.py"]) == []


def test_a_link_is_searched_only_for_the_path_of_its_file():
    text = "Wrong\n\nSee https://forge.example/acme/shop/blob/3f2a9c1/tariff.py and https://x.example/faq"
    topics = query_of(text_task(f"{text}\n\n_No response_", "T-1")).topics
    assert topics == {"wrong", "see", "tariff", "py"}


@pytest.mark.parametrize(
    ("text", "symbols", "strings"),
    [
        ("Call `Order.total()` from pay_all.", ("Order.total", "pay_all"), ()),
        ("Add --dry-run to sync(), for each file(s).", ("--dry-run", "sync"), ()),
        ('It says "no such seal" in `src/a.py`; it doesn\'t stop.', (), ("no such seal",)),
        ("It says “sealed twice” or `x = 1`.", (), ("sealed twice", "x = 1")),
        ("```\nrun_it()\nValueError: seal was broken\n```", (), ("seal was broken",)),
    ],
)
def test_names_and_strings_are_read_from_prose(text, symbols, strings):
    query = query_of(text_task(f"Wrong\n\n{text}", "T-1"))
    assert (query.symbols, query.strings) == (symbols, strings)
