"""The diff that a packet quotes is the real change, whatever git is set to do."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satchel.records.errors import SatchelError
from satchel.sources.diff import diff_text
from satchel.sources.git.patch import parse_patch
from support import Repo, capped

NUMBERS = "".join(f"line {n}\n" for n in range(40))
EDITED = NUMBERS.replace("line 5\n", "five\n").replace("line 30\n", "")
LINES = st.lists(
    st.sampled_from(["a\n", "b\n", "\n", "@@ -1 +1 @@\n", "diff --git x\n"]), max_size=30
)


def diff(repo, revision="HEAD"):
    return diff_text(repo.project().tree, revision)


def changed_lines(repo):
    return [row for row in diff(repo)[0].splitlines() if row.startswith(("+", "-"))]


@settings(max_examples=20)
@given(LINES, LINES)
def test_git_can_apply_the_hunks(before, after):
    before, after = "".join(["first\n", *before]), "".join(["first\n", *after, "last\n"])
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder))
        repo.git("init", "-q")
        repo.write({"a.txt": before}).commit()
        hunks = diff(repo.write({"a.txt": after}))[0].partition("\n")[2]
        repo.write({"a.txt": before, "p": f"--- a/a.txt\n+++ b/a.txt\n{hunks}"}).git("apply", "p")
        assert (repo.root / "a.txt").read_text() == after


@pytest.mark.parametrize("name", ["a b/c.txt", 'say "hi" \\ é.txt', "-x.txt", "[id].txt"])
def test_any_name_gets_its_own_hunks(repo, name):
    repo.write({name: NUMBERS}).commit()
    (file,) = parse_patch(diff(repo.write({name: EDITED}))[0].splitlines())
    assert (file.path, len(file.hunks)) == (name, 2)


@pytest.mark.parametrize(
    "setting",
    [
        *("diff.noprefix=true", "diff.mnemonicPrefix=true", "diff.context=20", "color.ui=always"),
        *("diff.interHunkContext=50", "core.bigFileThreshold=1", "diff.external=false"),
        *("diff.renames=copies", "status.showUntrackedFiles=no", "core.abbrev=4"),
    ],
)
def test_no_setting_changes_it(repo, setting):
    repo.write({"a.txt": NUMBERS, ".gitattributes": "a.txt -diff\n"}).commit()
    plain = diff(repo.write({"a.txt": EDITED, "copy.txt": "new\n"}))
    assert changed_lines(repo) == ["-line 5", "+five", "-line 30", "+new"]
    repo.git("config", *setting.split("="))
    assert diff(repo) == plain


def test_an_edit_that_git_is_told_to_pass_over_is_shown(repo):
    repo.write({"a.txt": NUMBERS}).commit()
    repo.git("update-index", "--assume-unchanged", "a.txt")
    repo.write({"a.txt": NUMBERS.replace("line 5\n", "five\n")})
    assert changed_lines(repo) == ["-line 5", "+five"]
    (repo.root / "a.txt").unlink()
    assert "deleted file" in diff(repo)[0]
    assert repo.project().tree.git.dirty() == ["a.txt"]


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_lines_are_compared_whatever_ends_them(repo, end):
    repo.write({"a.txt": NUMBERS.replace("\n", end)}).commit()
    repo.write({"a.txt": NUMBERS.replace("line 5\n", "five\n").replace("\n", end)})
    assert changed_lines(repo) == ["-line 5", "+five"]


def test_the_middle_of_a_key_stays_hidden_when_its_first_line_is_removed(repo):
    rows = [f"{letter * 3}{'Qx7Lm2Pz9Kd4Rw8T' * 3}{letter * 13}\n" for letter in "abcdef"]
    opening, closing = (f"-----{word} PRIVATE KEY-----\n" for word in ("BEGIN", "END"))
    repo.write({"notes.txt": "".join([opening, *rows, closing])}).commit()
    text = diff(repo.write({"notes.txt": "".join(rows)}))[0]
    assert "notes.txt" in text and "Qx7Lm2" not in text


def test_an_edit_in_a_submodule_is_shown_under_its_own_path(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.git("init", "-q")
    library.write({"pay.py": "rate = 1\n"}).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library", "lib")
    repo.commit()
    repo.write({"lib/pay.py": "rate = 2\n", "lib/new.py": "tax = 3\n"})
    assert changed_lines(repo) == ["+tax = 3", "-rate = 1", "+rate = 2"]
    assert repo.json("impact")["changed"] == ["lib/new.py", "lib/pay.py::rate"]


def test_what_cannot_be_shown_is_named_with_its_cause(repo):
    repo.write({"old.py": b"\xe9\n", ".env": "A=1\n", "run.sh": "", "long.txt": "x\n" * 30_000})
    repo.commit()
    repo.write({"old.py": b"\xe8\n", ".env": "A=2\n", "long.txt": ""})
    os.chmod(repo.root / "run.sh", 0o755)
    text, lacking = diff(repo)
    assert lacking == [
        ".env (private file)",
        "long.txt (too many lines to show)",
        "old.py (not UTF-8 text)",
    ]
    assert "new mode 100755" in text and "A=" not in text


def test_a_huge_deleted_file_is_never_read(repo):
    repo.write({"dump.py": "x = 1\n" * 10_000_000}).commit()
    (repo.root / "dump.py").unlink()
    options = capped(megabytes=200)
    packet = repo.run("pack", "--text", "Tidy", "--diff", "--declared-only", **options).stdout
    assert "dump.py (larger than" in packet
    assert "could not be read (dump.py)" in repo.run("impact", **options).stdout


def test_a_project_that_the_repository_ignores_has_no_history(repo):
    repo.write({".gitignore": "scratch/\n"}).commit()
    inner = Repo(repo.root / "scratch").card("T-1").write({"a.py": "x = 1\n"})
    with pytest.raises(SatchelError, match="ignores it"):
        diff(inner)
