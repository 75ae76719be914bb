"""`new`, `link` and `unlink`: the commands that write."""

import subprocess
import tomllib

import pytest

from support import SATCHEL

LINKS = ".satchel/links.toml"


@pytest.fixture
def shop(folder):
    folder.write({"src/a.py": "def f(): ...\n", ".satchel/notes/policy.md": "Be fair.\n"})
    return folder.card("ENG-7", status="done").card("ENG-8").card("ENG-9")


def links(project):
    return tomllib.loads((project.root / LINKS).read_text("utf-8-sig"))


def test_link_files_each_kind_of_ref_under_its_key(shop):
    for ref in ("7", "eng-9", "policy", "a.py::f", "src", "7"):
        shop.run("link", "eng-8", ref)
    declared = {
        "depends_on": ["ENG-7", "ENG-9"],
        "notes": [".satchel/notes/policy.md"],
        "files": ["src/a.py::f", "src/"],
    }
    assert links(shop) == {"version": 1, "tasks": {"ENG-8": declared}}
    assert "Be fair." in shop.pack("ENG-8").text


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_link_and_unlink_keep_comments_and_unknown_keys(shop, mark, end):
    text = '# Ours.\nversion = 1\n\n[tasks."eng-8"]  # Hard.\nfiles = ["x.py"]  # Why.\nown = 1\n'
    before = (mark + text.replace("\n", end)).encode()
    shop.write({LINKS: before}).run("link", "ENG-8", "src/a.py")
    assert links(shop)["tasks"] == {"eng-8": {"files": ["x.py", "src/a.py"], "own": 1}}
    shop.run("unlink", "ENG-8", "./src/a.py")
    assert (shop.root / LINKS).read_bytes() == before
    shop.run("unlink", "ENG-8", "x.py")  # It leads nowhere, and can still be removed.
    assert "# Why." in (shop.root / LINKS).read_text()


@pytest.mark.parametrize("text", ["version = [", "version = 2", 'tasks."ENG-8".files = 3'])
def test_a_links_file_that_is_not_understood_is_left_alone(shop, text):
    shop.write({LINKS: text})
    assert subprocess.run([SATCHEL, "link", "ENG-8", "src/a.py"], cwd=shop.root).returncode
    assert (shop.root / LINKS).read_text() == text
    assert LINKS in shop.run("check", code=1).stdout
    assert "Declared links may be missing" in shop.pack("ENG-8").text


def test_a_link_that_would_lead_nowhere_is_refused(shop):
    shop.write({".env": "A=1"})
    for ref in ("ENG-77", "src/b.py", "ENG-8", ".env", "evidence:1"):
        shop.run("link", "ENG-8", ref, code=2)
    assert not (shop.root / LINKS).exists()


def test_unlink_points_to_the_card_when_the_link_stands_there(shop):
    shop.card("ENG-8", depends_on=["ENG-7"])
    assert "edit .satchel/tasks/ENG-8.md" in shop.run("unlink", "ENG-8", "ENG-7", code=2).stderr


def test_writers_at_the_same_moment_lose_nothing(shop):
    shop.write({f"f{n}.py": "" for n in range(5)})
    commands = [["link", "ENG-8", f"f{n}.py"] for n in range(5)] + [["new", "More"]] * 4
    running = [subprocess.Popen([SATCHEL, *each], cwd=shop.root) for each in commands]
    assert [each.wait() for each in running] == [0] * 9
    assert len(links(shop)["tasks"]["ENG-8"]["files"]) == 5
    assert [row["id"] for row in shop.json("tasks")["tasks"]] == [f"ENG-{n}" for n in range(7, 14)]


@pytest.mark.parametrize("title", ["a: [b] #c", "@sam's 'é' \"日本\"", "no", "1.10", "---"])
def test_a_new_title_stays_text(folder, title):
    folder.run("new", "--", title)
    listing = folder.json("tasks")
    assert (listing["tasks"][0]["title"], listing["problems"]) == (title, [])


def test_a_linked_satchel_folder_cannot_steer_writes_elsewhere(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder.root / ".satchel").symlink_to(tmp_path / "elsewhere")
    folder.run("pack", "--text", "Read on")
    folder.run("new", "Write", code=1)
    assert list((tmp_path / "elsewhere").iterdir()) == []
