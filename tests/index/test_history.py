import subprocess

import pytest

from satchel.index import history
from satchel.index.terms import terms
from satchel.records.tasks import Task
from support import Repo


def subjects(repo, id=None, **fields):
    found = repo.project().history
    commits = found.commits_of(Task(id, "", **fields)) if id else found.commits
    return [commit.subject for commit in commits]


@pytest.mark.parametrize(
    ("id", "message", "claimed"),
    [
        ("ENG-1", "eng-1: add cents", True),
        ("ENG-1", "Add cents (ENG-1).", True),
        ("ENG-1", "Add cents\n\nCloses ENG-7, ENG-1", True),
        ("ENG-1", "Add cents\n\nTask: ENG-1", True),
        ("ENG-1", "Add cents\n\nThis is not yet what ENG-1 needs.", False),
        ("ENG-1", "ENG-12: add cents", False),
        ("ENG-1", "ENG-1.2: add cents", False),
        ("ENG-1", "RE-ENG-1: add cents", False),
        ("7", "Finish task 7", True),
        ("7", "Keep 7 days of logs", False),
        ("#12", "Add cents\n\nFixes #12", True),
    ],
)
def test_a_commit_belongs_to_the_task_that_it_claims(repo, id, message, claimed):
    repo.write({"a.py": "1\n"}).commit(message)
    assert bool(subjects(repo, id)) == claimed


def test_commits_come_newest_first_with_their_files(repo):
    first = repo.write({"résumé.py": "1\n", "a b.py": "1\n"}).commit("T-1: start\n\nMore.")
    repo.commit("T-1: nothing")
    repo.write({"c.py": "1\n"}).commit("old-1: finish")
    found = repo.project().history.commits_of(Task("T-1", "", aliases=("old-1",)))
    assert [(each.subject, each.files) for each in found] == [
        ("old-1: finish", ("c.py",)),
        ("T-1: nothing", ()),
        ("T-1: start", ("a b.py", "résumé.py")),
    ]
    assert found[-1].id == first


def test_history_is_true_after_a_rewind_and_a_rewrite(repo):
    for name in "abc":
        repo.write({name: name}).commit(name)
    assert subjects(repo) == ["c", "b", "a"]
    repo.git("reset", "--hard", "HEAD~")
    assert subjects(repo) == ["b", "a"]
    repo.git("commit", "--amend", "-m", "d")
    assert subjects(repo) == ["d", "a"]


def test_only_new_commits_are_read_and_old_ones_fall_out(repo, monkeypatch):
    monkeypatch.setattr(history, "MOST_COMMITS", 2)
    for name in "ab":
        repo.write({name: name}).commit(name)
    subjects(repo)
    new = repo.write({"c": "c"}).commit("c")
    asked, read = [], history.CommitHistory._read
    monkeypatch.setattr(
        history.CommitHistory, "_read", lambda h, ids: asked.extend(ids) or read(h, ids)
    )
    assert subjects(repo) == subjects(repo) == ["c", "b"]
    assert asked == [new]


def test_a_deepened_clone_shows_what_its_commits_really_touched(repo, tmp_path):
    for name in "ab":
        repo.write({name: name}).commit(name)
    subprocess.run(["git", "clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "clone"])
    clone = Repo(tmp_path / "clone")
    assert subjects(clone) == ["b"]
    clone.git("fetch", "-q", "--unshallow")
    assert [each.files for each in clone.project().history.commits] == [("b",), ("a",)]


def test_paths_are_relative_to_a_project_in_a_subfolder(repo):
    repo.write({"app/.satchel/config.toml": "", "app/a.py": "one = 1\n", "b.py": "1\n"}).commit()
    found = Repo(repo.root / "app").project().history
    assert found.commits[0].files == (".satchel/config.toml", "a.py")
    assert [(h.path, h.lines) for h in found.hunks(found.commits, ["a.py"], 0)] == [
        ("a.py", ("one = 1",))
    ]


def test_there_is_no_history_without_git_or_commits(repo, folder):
    assert subjects(repo) == subjects(folder) == []


def test_similar_commits_share_rare_words_and_sweeps_do_not_count(repo):
    repo.write({"a": "1"}).commit("Fix the rounding of refunds")
    repo.write({"b": "1"}).commit("Fix the login page")
    repo.write({f"f{n}": "1" for n in range(history.LARGE_COMMIT + 1)}).commit("Round refunds")
    wanted = dict.fromkeys(terms("fix rounded refund"), 1.0)
    found = [commit.subject for _, commit in repo.project().history.similar(wanted, 5)]
    assert found == ["Fix the rounding of refunds", "Fix the login page"]
