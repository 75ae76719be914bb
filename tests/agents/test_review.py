from agent_support import begin
from satchel.actions.start import stop

EDIT = {"src/money.py": "def cents(value):\n    return int(value * 100)\n"}


def findings(repo, *args):
    return {gap["path"]: gap["packet"] for gap in repo.json("review", *args)["gaps"]}


def test_the_started_task_is_the_default(shop):
    assert "No task is started" in shop.run("review", code=2).stderr
    begin(shop)
    assert shop.json("review")["task"] == "ENG-1"


def test_a_file_that_the_text_names_needs_no_link(shop):
    shop.card("ENG-3", "Truncate in src/money.py.").commit()
    begin(shop, "ENG-3")
    found = shop.write(EDIT).json("review")
    assert (found["covered"], found["gaps"]) == (["src/money.py"], [])


def test_a_new_file_is_neither_quoted_nor_missed(shop):
    shop.card("ENG-3", "Write tests/test_money.py.").commit()
    begin(shop, "ENG-3")
    shop.write({"tests/test_money.py": "assert True\n", "src/tax.py": "RATE = 1\n"}).commit()
    assert "2 files used, 0 quoted, 2 new" in shop.run("review").stdout
    assert findings(shop) == {"src/tax.py": "new"}


def test_changes_outlast_the_claim_and_later_ones_are_not_its(shop):
    begin(shop)
    shop.run("checkpoint")
    shop.write({"docs/guide.md": "# Edited\n"})
    stop(shop.project())
    shop.write({"tests/test_export.py": "# Edited later.\n"})
    assert list(findings(shop, "ENG-1")) == ["docs/guide.md"]


def test_what_changed_is_kept_for_a_review_after_done(shop):
    begin(shop)
    shop.write({"docs/guide.md": "# Edited\n"})
    shop.run("done", "ENG-1", "--reason", "Prose only")
    assert "docs/guide.md" in findings(shop, "ENG-1")
