import json

import pytest

from inference_support import function
from satchel.actions.find import find

TOKEN = "ghp_" + "Zx81Kq7Lm2" * 3 + "Ab12Cd"
FILES = {
    "pay/money.py": function("cents") + function("share", "    # In percents of the Cents.\n"),
    "pay/recents.js": "\ufeffconst recents = [];\r\n\r\nfunction f() {\r\n  // a->b\r\n}\r\n",
    "tests/test_money.py": function("test_it", "    assert cents(1) != 2\n"),
    "my docs/read me.md": "# Money\n\nWe count cents.\n\nÜber alles --dry-run.\n",
    "Makefile": "all:\n\techo ascents\n",
    "ci.yml": "jobs:\n  name: the seal was not broken\n",
}


def hits(repo, query, **options):
    return find(repo.project(), query, **options)


def test_a_symbol_comes_first_then_text_in_code_tests_and_documents(repo):
    found = hits(repo.write(FILES), "cents")
    assert [(each.kind, each.ref) for each in found[:3]] == [
        ("symbol", "pay/money.py::cents"),
        ("text", "pay/money.py::share"),
        ("text", "tests/test_money.py::test_it"),
    ]


@pytest.mark.parametrize(
    "query", ["cents", "Cents", "ent", "!=", "a->b", "--dry-run", "Über", "al was not brok", "the"]
)
def test_every_line_that_git_grep_finds_is_in_a_hit(repo, query):
    repo.write(FILES).commit()
    found = [each for each in hits(repo, query, limit=1000) if each.kind != "words"]
    case = "-i" if query.islower() else "-F"
    for row in repo.git("grep", "-nF", case, "-e", query).split("\n"):
        path, line, _ = row.split(":", 2)
        assert any(x.path == path and x.lines[0] <= int(line) <= x.lines[1] for x in found), row


@pytest.mark.parametrize("spelling", ["username", "USERNAME", "userName", "UsErNaMe", "uSERNAMe"])
@pytest.mark.parametrize("path", ["app.py", "tests/test_app.py", "notes.md"])
def test_a_phrase_is_found_however_a_file_spells_its_words(repo, path, spelling):
    repo.write({path: f"# Forget the {spelling} afterwards.\n"})
    assert [(hit.kind, hit.path) for hit in hits(repo, "get the username after")] == [
        ("text", path)
    ]


def test_a_file_without_an_inner_word_of_a_phrase_is_ruled_out_unread(repo):
    repo.write({"a.py": "# the totals are rounded\n", "b.py": "# the sums are rounded\n"})
    shelf = repo.project().index.code_shelf
    assert list(shelf.not_ruled_out("the totals are")) == ["a.py"]
    assert list(shelf.not_ruled_out("totals are")) == ["a.py", "b.py"]


def test_lower_case_matches_any_case_in_any_script_and_in_notebooks(repo):
    cell = {"cell_type": "code", "source": ['say("Über")\n'], "metadata": {}, "outputs": []}
    repo.write(FILES | {"a.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})})
    found = {each.path for each in hits(repo, "über") if each.kind == "text"}
    assert found == {"a.ipynb", "my docs/read me.md"}


def test_words_find_the_unit_that_is_about_them(shop):
    first = hits(shop, "where are the invoices archived")[0]
    assert (first.kind, first.ref) == ("words", "shop/invoice.py::archive_invoice")


def test_every_ref_can_be_shown_and_added(repo):
    repo.write(FILES).card("T-1")
    found = hits(repo, "cents")
    assert len({each.path for each in found}) == 5
    for each in found:
        assert each.preview in repo.run("show", each.ref).stdout
        assert each.preview in repo.pack(add=[each.ref]).text


def test_a_match_far_along_a_line_is_in_the_preview(repo):
    (hit,) = hits(repo.write({"a.md": "word " * 100 + "needle" + " word" * 100}), "needle")
    assert "needle" in hit.preview


def test_no_query_finds_or_shows_a_secret(repo):
    repo.write({"a.py": f"def login():\n    return call('{TOKEN}')\n"})
    assert hits(repo, TOKEN) == hits(repo, TOKEN[:14]) == hits(repo, TOKEN[8:20]) == []
    assert hits(repo, "call(")[0].preview == "return call('[REDACTED]')"


def test_what_is_closed_or_hidden_is_not_searched_and_that_is_said(shop):
    shop.write({"vendor/lib/a.js": "UNSEEN\n", "veiled/old.py": b"caf\xe9 UNSEEN\n"})
    assert hits(shop, "UNSEEN") == []
    assert not any("twice" in each.ref for each in hits(shop, "merge_wallet_twice"))
    done = shop.run("find", "UNSEEN")
    assert done.stdout == ""
    for said in ("Nothing matches", "vendor/", "vault/", "hidden from agents"):
        assert said in done.stderr
    assert "veiled" not in done.stderr


def test_the_command_says_when_there_is_more_and_refuses_bad_input(shop):
    found = shop.json("find", "step", "--limit", "2")
    assert (len(found["hits"]), found["more"]) == (2, True)
    assert "more than 30 hits" in shop.run("find", "step").stderr
    assert "empty" in shop.run("find", " ", code=2).stderr
    assert "less than 1" in shop.run("find", "step", "--limit", "0", code=2).stderr
    shop.write({"a.md": "Use --dry-run.\n"})
    assert shop.run("find", "--", "--dry-run").stdout.startswith("a.md  (text, line 1)")
