import pytest

from satchel.index.search import Search
from satchel.index.terms import key_of, terms


@pytest.mark.parametrize("name", ["dryRun", "dry_run", "--dry-run", "DRY_RUNS", "DryRun"])
def test_every_spelling_of_a_name_gives_the_same_terms(name):
    assert terms(name) == ["dri", "run", "dryrun"]


def test_terms_split_acronyms_and_unspaced_scripts_and_skip_data():
    assert {"pars", "http", "header"} <= set(terms("parseHTTPHeader"))
    assert key_of("toJSON") == key_of("to_json")
    assert set(terms("退款")) <= set(terms("计算退款金额"))
    assert terms("“café”") == terms("café") != []
    assert terms(f"the of {'aB' * 100}") == []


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


def test_may_hold_gives_the_files_with_every_word_in_any_order(folder):
    folder.write({"a.py": "# seal broken\n", "b.py": "# broken seals\n", "c.py": "# seal\n"})
    code = Search(folder.project().index.db, "code")
    assert code.may_hold("the seal was broken") == ["a.py", "b.py"]
    assert code.may_hold("!?") == []
