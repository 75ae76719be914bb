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
