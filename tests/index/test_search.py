from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from satchel.index.pieces import LONGEST, SHORTEST, pieces

from satchel.index.parse import parse
from satchel.index.search import Search
from satchel.index.terms import key_of, terms
from satchel.records.code import Symbol
from satchel.sources.text_files import split_lines


def cut(text, path="a.py"):
    lines = split_lines(text)
    found = pieces(lines, parse(path, text).symbols)
    return ["".join(lines[each.start - 1 : each.end]) for each in found]


@pytest.mark.parametrize("name", ["dryRun", "dry_run", "--dry-run", "DRY_RUNS", "DryRun"])
def test_every_spelling_of_a_name_gives_the_same_terms(name):
    assert terms(name) == ["dri", "run", "dryrun"]


def test_terms_split_acronyms_and_unspaced_scripts_and_skip_data():
    assert {"pars", "http", "header"} <= set(terms("parseHTTPHeader"))
    assert key_of("toJSON") == key_of("to_json")
    assert set(terms("退款")) <= set(terms("计算退款金额"))
    assert terms("“café”") == terms("café") != []
    assert terms(f"the of {'aB' * 100}") == []


@given(
    st.lists(st.sampled_from(["\n", "}\n", "  x = 1\n", "y" * 300 + "\n", "z" * 900 + "\n"])),
    st.lists(st.tuples(st.integers(1, 20), st.integers(0, 20), st.booleans()), max_size=6),
)
def test_pieces_cover_any_file_once_and_in_order(lines, spans):
    symbols = [
        Symbol("f", "function" if function else "class", start, start + length, (start, start))
        for start, length, function in spans
        if start <= len(lines)
    ]
    found = pieces(lines, symbols)
    covered = [line for each in found for line in range(each.start, each.end + 1)]
    assert covered == list(range(1, len(lines) + 1))
    assert all(each.start <= each.end for each in found)
    assert all(a.end < b.start for a, b in pairwise(found))


def test_a_short_function_is_one_piece_and_a_long_one_is_cut_at_its_gaps():
    step = "    if ready:\n" + "        total = total + weight_of(item, scale)\n" * 9 + "\n"
    short = "def short():\n    return 1\n\n\n"
    found = cut(f"{short}def long():\n{step * 4}")
    assert found == [short, f"def long():\n{step}", step, step, step]
    assert max(map(len, found)) <= LONGEST


def test_a_first_or_last_line_is_never_a_piece_alone():
    method = "  m%d() {\n" + "    this.total = this.total + this.weight;\n" * 8 + "  }\n"
    text = f"class Cart {{\n{''.join(method % n for n in range(4))}}}\n\nexport default Cart;\n"
    assert all(len(body) >= SHORTEST for body in cut(text, "a.ts"))


def test_search_tells_text_from_names_paths_and_shelves(folder):
    folder.write(
        {
            "pay/refund.py": "def issue_credit():\n    return ledger\n",
            "ledger.py": "x = 'credit'\n",
            "tests/test_a.py": "credit\n",
            "guide.md": "credit\n",
        }
    )
    db = folder.project().index.db
    code = Search(db, "code")
    assert set(code.uses("credit")) == {"pay/refund.py", "ledger.py"}
    assert set(code.uses("credit", "+")) == set(code.uses("issuecredit", "=")) == {"pay/refund.py"}
    assert set(code.uses("ledger", "/")) == {"ledger.py"}
    assert code.uses("cred") == code.uses("' OR *") == {}
    assert set(Search(db, "test").uses("credit")) == {"tests/test_a.py"}
    assert set(Search(db, "text").uses("credit")) == {"guide.md"}
