"""Git's failures are told, and its settings and environment change no answer."""

import hashlib
import os

import pytest

from satchel.sources.git import Git, GitError
from support import Repo

CODE = "def cents(x):\n    return x\n\n\ndef euros(x):\n    return x\n"


@pytest.fixture
def money(repo):
    repo.write({"money.py": CODE, "app.py": "from money import cents\n\ncents(1)\n"}).commit()
    return repo


@pytest.fixture
def submodule(money, tmp_path):
    """The repository that is checked out at `lib`."""
    origin = Repo(tmp_path / "lib")
    origin.git("init", "-q")
    origin.write({"pay.py": "def refund(x):\n    return x\n"}).commit()
    money.git("-c", "protocol.file.allow=always", "submodule", "add", str(origin.root), "lib")
    money.commit()
    return Repo(money.root / "lib")


DAMAGE = {
    "index": ({".git/index": "garbage"}, "index"),
    "config": ({".git/config": "[core"}, "bad config"),
    "HEAD": ({".git/HEAD": "garbage"}, "not a git repository"),
    "branch": ({".git/refs/heads/main": "garbage\n"}, "HEAD|ref"),
    "commit": ({".git/refs/heads/main": "1" * 40 + "\n"}, "bad object"),
}


@pytest.mark.parametrize("part", DAMAGE)
def test_a_damaged_repository_is_never_clean_or_all_changed(money, part):
    files, cause = DAMAGE[part]
    money.write(files)
    for ask in (Git.dirty, lambda git: git.changed("HEAD")):
        with pytest.raises(GitError, match=cause):
            ask(Git(money.root))


def test_a_damaged_repository_is_not_answered_for_by_the_one_around_it(money):
    inner = Repo(money.root / "inner")
    inner.git("init", "-q")
    inner.write({".git/HEAD": "garbage"})
    with pytest.raises(GitError):
        Git(inner.root).commit()


@pytest.mark.parametrize("command", ["impact", "pack --text Tidy --diff", "check"])
def test_a_refusal_comes_with_gits_own_remedy(money, monkeypatch, command):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    done = money.run(*command.split(), code=1)
    assert "dubious ownership" in done.stderr
    assert f"git config --global --add safe.directory {money.root}" in done.stderr


def test_no_repository_and_no_commit_are_not_failures(repo, folder):
    (folder.root / ".git").mkdir()
    assert Git(folder.root).dirty() is None
    assert Git(folder.root).absence == "it is not in a git repository"
    git = Git(repo.write({"a.py": ""}).root)
    assert (git.commit(), git.changed("HEAD"), git.dirty()) == (None, None, ["a.py"])
    assert git.run("check-ignore", "a.py") is None


def test_the_variables_of_a_git_hook_do_not_move_the_project(money, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other")
    other.git("init", "-q")
    money.write({"money.py": ""})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / "index"))
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    assert Git(money.root).dirty() == ["money.py"]


def test_edits_in_a_submodule_are_changes_and_run_none_of_its_filters(money, submodule):
    ran = money.root.parent / "ran"
    submodule.git("config", "filter.spy.clean", f"touch {ran}; cat")
    submodule.write({".gitattributes": "*.py filter=spy\n", "pay.py": "def refund(x):\n    pass\n"})
    git = Git(money.root)
    assert git.dirty() == ["lib/.gitattributes", "lib/pay.py"]
    assert git.changed("HEAD") == git.changed("HEAD", "lib") == ["lib/pay.py"]
    assert git.untracked() == ["lib/.gitattributes"]
    assert not ran.exists()


def test_a_commit_in_a_submodule_is_a_change_whatever_git_is_told_to_ignore(money, submodule):
    submodule.write({"pay.py": ""}).commit()
    money.git("config", "submodule.lib.ignore", "all")
    money.git("config", "diff.ignoreSubmodules", "all")
    assert Git(money.root).dirty() == ["lib"]
    assert Git(money.root).changed("HEAD") == ["lib", "lib/pay.py"]


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_pass_over_is_a_change(money, mark):
    money.git("update-index", mark, "money.py", "app.py")
    money.write({"money.py": ""})
    assert Git(money.root).dirty() == Git(money.root).changed("HEAD") == ["money.py"]


def test_an_lfs_file_is_changed_only_if_its_content_is(repo):
    digest = hashlib.sha256(b"weights").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 7\n"
    repo.write({".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer, "b.bin": pointer})
    repo.commit()
    repo.git("config", "filter.lfs.clean", "git-lfs clean -- %f")
    repo.write({"a.bin": "weights", "b.bin": "WEIGHTS"})
    assert Git(repo.root).dirty() == Git(repo.root).changed("HEAD") == ["b.bin"]


def test_a_touched_file_is_not_changed_whatever_the_settings(money):
    money.git("config", "diff.autoRefreshIndex", "false")
    os.utime(money.root / "money.py", (1e9, 1e9))
    assert Git(money.root).changed("HEAD") == []
