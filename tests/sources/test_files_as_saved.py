"""Files as people really save them give the same result as clean ones."""

import unicodedata

import pytest

from satchel.graph.refs import resolve
from satchel.records.errors import Cause, Unreadable
from satchel.sources.saved import plain, saved_like

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{7:064}\nsize 123456\n"


@pytest.mark.parametrize("saved", ["a\rb\rc\r", "a\r\nb\r\nc\r\n", "a\rb\rc\n", "a\rb\rc\r\n"])
def test_any_line_end_is_read_as_one(folder, saved):
    assert folder.write({"a.txt": saved}).project().tree.read("a.txt") == "a\nb\nc\n"


def test_a_stray_cr_moves_no_line_number(folder):
    assert folder.write({"a.py": "a\rb\nc\n"}).project().tree.read("a.py") == "a\rb\nc\n"


def test_an_edit_keeps_cr_line_ends():
    assert saved_like(plain("a\rb\r") + "c\n", "a\rb\r") == "a\rb\rc\r"


@pytest.mark.parametrize("text", [POINTER, POINTER.replace("\n", "\r\n"), POINTER.strip()])
def test_an_lfs_pointer_is_not_read_as_the_file(folder, text):
    with pytest.raises(Unreadable, match="git lfs pull") as raised:
        folder.write({"a.json": text}).project().tree.read("a.json")
    assert raised.value.cause is Cause.LFS_POINTER


def test_a_text_that_only_begins_like_a_pointer_is_read(folder):
    text = f"{POINTER}is what a pointer looks like.\n"
    assert folder.write({"a.md": text}).project().tree.read("a.md") == text


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize("ref", ["été/café.py", "café.py", "été", "été/*.py", "été/café.py::f"])
def test_a_name_answers_however_its_accents_are_stored(repo, on_disk, typed, ref):
    path = unicodedata.normalize(on_disk, "été/café.py")
    project = repo.write({path: "def f():\n    pass\n"}).project()
    [target] = resolve(project, unicodedata.normalize(typed, ref))
    assert unicodedata.normalize("NFC", target.path) == "été/café.py"
    assert project.tree.read(target.path).startswith("def f")


def test_the_access_catalog_closes_a_name_that_is_stored_decomposed(repo):
    path = unicodedata.normalize("NFD", "données/a.csv")
    repo.write({path: "x\n", ".satchel/config.toml": 'access.no_read = ["données/"]\n'})
    assert repo.project().tree.refusal(path) is Cause.CLOSED


def test_a_log_that_is_an_lfs_pointer_is_no_log(folder):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 80\n"
    folder.write({"ci.log": pointer}).card("T-1", files=["ci.log"])
    assert "ci.log (a Git LFS pointer" in folder.pack().text
    for command in (("show", "ci.log"), ("log", "ci.log", "--exit", "0")):
        assert "git lfs pull" in folder.run(*command, code=2).stderr


def test_a_card_with_cr_line_ends_is_closed_and_keeps_them(folder):
    card = ".satchel/tasks/T-1.md"
    folder.write({card: "---\rtitle: A\rstatus: todo\r---\rB\r"}).run("done", "T-1", "--reason=x")
    assert (folder.root / card).read_bytes() == b"---\rtitle: A\rstatus: done\r---\rB\r"


def test_notes_ids_task_files_scopes_and_imports_answer_to_composed_names(repo):
    files = {".satchel/notes/no\u0308te.md": "Noted", ".satchel/tasks/O\u0308-1.md": "# Card"}
    files |= {"jo\u0308b.md": "Job", "lo\u0308b/mo\u0308d.py": "X = 1", "cafe\u0301.ts": ""}
    files |= {"a.py": "from l\u00f6b.m\u00f6d import X", "b.ts": "import './caf\u00e9'"}
    repo.write(files).commit()
    assert repo.run("show", "n\u00f6te").stdout == "Noted\n"
    assert "Job" in repo.run("pack", "j\u00f6b.md").stdout
    assert "does not exist" not in repo.run("start", "\u00d6-1", "--scope", "l\u00f6b").stderr
    reached = repo.json("impact", "l\u00f6b/m\u00f6d.py", "caf\u00e9.ts")["files"]
    assert sorted(each["path"] for each in reached) == ["a.py", "b.ts"]
