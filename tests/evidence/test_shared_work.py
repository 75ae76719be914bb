"""What is cached, or shared within a command, never stands in for a later change."""

import time

import pytest

from satchel.actions.bearing import bearing
from satchel.actions.fleet import fleet
from satchel.actions.review import review
from satchel.evidence import worktree
from satchel.evidence.worktree import WorkTree
from satchel.sources.git.runner import GitRunner
from satchel.store.cache import FINE_TICK


def settle():
    """Wait until the files that were just written have stamps that a cache may keep."""
    time.sleep(2 * FINE_TICK / 1e9)


@pytest.fixture
def git_calls(monkeypatch):
    calls, begin = [], GitRunner.begin

    def recorded(git, *words):
        calls.append(words)
        return begin(git, *words)

    monkeypatch.setattr(GitRunner, "begin", recorded)
    return calls


def test_a_new_file_is_dirty_though_the_project_was_listed_before(shop):
    shop.run("start", "T-1")
    shop.check()  # Judging a run lists the files.
    project = shop.project()
    assert bearing(project).dirty == ()
    shop.write({"new.py": ""})
    assert bearing(project).dirty == ("new.py",)


def test_the_tasks_of_one_worktree_share_one_status(shop, git_calls):
    shop.run("start", "T-1")
    shop.run("start", "T-2")
    shop.write({"new.py": ""})
    git_calls.clear()
    assert [row.bearing.dirty for row in fleet(shop.project())] == [("new.py",)] * 2
    assert [words[0] for words in git_calls].count("status") == 1


def test_a_review_asks_for_the_status_once(shop, git_calls):
    shop.run("start", "T-1")
    shop.write({"new.py": "x = 1\n", "other.py": "x = 2\n"})
    project = shop.project()
    git_calls.clear()
    assert review(project, project.board.get("T-1")).made == ("new.py",)
    assert [words[0] for words in git_calls].count("status") == 1


def test_a_pass_goes_stale_with_an_ignored_input_though_the_work_tree_is_the_same(shop):
    shop.write({".gitignore": ".env\n", ".env": "MODE=a\n"}).run("start", "T-1")
    shop.check()
    assert bearing(shop.project()).facts
    shop.write({".env": "MODE=b\n"})
    assert not bearing(shop.project()).facts


def test_a_file_name_that_code_gains_is_covered_by_the_next_run(shop):
    shop.write({"a.md": "A\n", "b.md": "B\n", "units.py": 'open("a.md")\n'})
    settle()
    shop.check()
    shop.write({"units.py": 'open("b.md")\n'})
    settle()
    for _ in range(2):  # The second run takes the names from the cache.
        evidence = shop.check()
    shop.write({"a.md": "a\n", "b.md": "b\n"})
    assert shop.fresh(evidence).changed == ("b.md",)


def test_cached_digests_follow_edits_and_drop_files_that_are_ignored_by_now(shop, monkeypatch):
    monkeypatch.setattr(worktree, "MOST_UNLISTED", 1)
    shop.write({"out/a.txt": "a", "out/b.txt": "b"})
    settle()
    before = WorkTree(shop.project()).all_digests
    shop.write({".gitignore": "out/\n", "other.py": "x = 2\n"})
    project = shop.project()
    after = WorkTree(project).all_digests
    changed = {path for path in before if before[path] != after.get(path)}
    assert changed == {".gitignore", "other.py", "out/a.txt", "out/b.txt"}
    stamps, _ = project.tree.cache.load("digests", tuple[dict[str, str], dict[str, str]])
    assert stamps.keys() == after.keys()
