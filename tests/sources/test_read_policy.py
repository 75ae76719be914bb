"""Which files `Tree` refuses, and what that does to the cache."""

import time

import pytest

from satchel.actions.project import open_project
from satchel.records.errors import Cause

CATALOG = '[access]\nno_read = ["data/"]\n'


def test_closing_or_hiding_a_file_changes_its_stamp(repo):
    repo.write({"data/a.md": "A\n", ".aiignore": "data/\n"})
    time.sleep(0.05)
    tree = repo.project().tree
    before = tree.stamp("data/a.md")
    assert tree.without_hidden(set(), set()).stamp("data/a.md") != before
    repo.write({".satchel/config.toml": CATALOG})
    assert repo.project().tree.stamp("data/a.md") != before


@pytest.mark.parametrize(
    ("target", "cause"),
    [("data/a.txt", Cause.CLOSED), (".env", Cause.PRIVATE), ("local.txt", Cause.IGNORED)],
)
def test_a_link_is_refused_for_what_it_points_at(repo, target, cause):
    repo.write({target: "x\n", ".satchel/config.toml": CATALOG, ".gitignore": "local.txt\n"})
    (repo.root / "link.txt").symlink_to(target)
    tree = repo.project().tree
    assert tree.refusal("link.txt", ignored_too=True) == cause
    assert tree.closes("link.txt") is (cause == Cause.CLOSED)


@pytest.mark.parametrize("path", [".GIT/config", "lib/.Git/HEAD", ".Satchel/Local/journal.sqlite"])
def test_the_files_of_git_and_of_the_journal_are_private_in_any_letter_case(repo, path):
    assert repo.project().tree.refusal(path, ignored_too=True) == Cause.PRIVATE


def test_a_file_that_is_pinned_in_part_is_read_only_by_name(repo):
    repo.write({"a.py": "A = 1\n", ".aiignore": "a.py\n"})
    tree = repo.project().tree.without_hidden(set(), {"a.py"})
    assert (tree.refusal("a.py"), tree.refusal("a.py", ignored_too=True)) == (Cause.HIDDEN, None)


def test_a_package_reads_only_rules_from_above_it(repo):
    repo.write({"AGENTS.md": "Rule.\n", "a.py": "A = 1\n", "api/.satchel/config.toml": ""})
    tree = open_project(repo.root / "api").tree
    assert (tree.refusal("../AGENTS.md"), tree.refusal("../a.py")) == (None, Cause.OUTSIDE)


def test_a_package_inherits_what_may_not_be_written(repo):
    outer = '[access]\nno_write = ["api/schema/"]\n'
    repo.write({".satchel/config.toml": outer, "api/.satchel/config.toml": ""})
    assert open_project(repo.root / "api").access.no_write == ("/schema/",)
