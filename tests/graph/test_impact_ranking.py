"""Tests come likeliest first, whether or not an import leads to them."""

import pytest

from satchel.actions.impact import impact

MONEY = "def cents(value):\n    return value\n"
USER = "from money import cents\n\ndef test():\n    cents(1)\n"
EDITED = MONEY.replace("return value", "return round_half_even(value)")


def likeliest(repo):
    return {test.ref: test.chain[-1] for test in impact(repo.project()).tests}


@pytest.fixture
def shop(repo):
    """Thirty tests that have nothing to do with money, and two that use it."""
    idle = {f"tests/test_idle{n}.py": "def test(): ...\n" for n in range(30)}
    repo.write({"money.py": MONEY, **idle, "tests/test_a.py": USER, "tests/test_b.py": USER})
    repo.write({f"data/{n}.txt": "" for n in range(20)}).commit()  # Too large a commit to count.
    return repo


def test_of_two_users_the_one_with_the_changed_words_is_first(shop):
    shop.write({"tests/test_b.py": f"{USER}# It must round half even.\n"}).git("add", "-A")
    shop.git("commit", "-q", "--amend", "--no-edit")
    assert list(likeliest(shop.write({"money.py": EDITED}))) == [
        "tests/test_b.py",
        "tests/test_a.py",
    ]


def test_a_test_that_only_runs_the_program_is_found_by_its_words_or_name(shop):
    shop.write({"tests/test_cli.py": "run('--round-half-even')\n", "tests/test_money.py": ""})
    shop.commit()
    found = likeliest(shop.write({"money.py": EDITED}))
    assert found["tests/test_cli.py"] == "tests/test_cli.py shares rare words with the change"
    assert found["tests/test_money.py"] == "tests/test_money.py is named like money.py"
    assert len(found) == 4


def test_a_test_that_changes_with_the_file_is_found_after_two_commits(shop):
    for count in (1, 2):
        assert "tests/test_idle7.py" not in likeliest(shop.write({"money.py": EDITED}))
        shop.write({"money.py": MONEY + "\n" * count, "tests/test_idle7.py": "\n" * count}).commit()
    found = likeliest(shop.write({"money.py": EDITED + "\n\n"}))
    assert found["tests/test_idle7.py"].endswith("changed with money.py in 2 recent commits")


def test_a_changed_test_is_first_and_a_changed_helper_last(shop):
    shop.write({"money.py": EDITED, "tests/test_idle3.py": "x = 1\n", "tests/tools.py": USER})
    found = list(likeliest(shop))
    assert (found[0], found[-1]) == ("tests/test_idle3.py", "tests/tools.py")


@pytest.mark.parametrize(("status", "is_listed"), [("done", False), ("todo", True)])
def test_only_an_open_cards_scope_is_evidence(shop, status, is_listed):
    shop.card("T-1", files=["money.py", "tests/test_idle1.py"], status=status)
    assert ("tests/test_idle1.py" in likeliest(shop.write({"money.py": EDITED}))) == is_listed
