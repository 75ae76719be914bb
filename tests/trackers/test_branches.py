"""Cards and links that are added on several branches: no id is reused, and merges are clean."""

import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.actions.link import link, unlink
from satchel.actions.tasks import new_task
from satchel.sources.links import FILE, load_links
from support import Repo


@pytest.fixture
def shop(repo):
    repo.write({f"{name}.py": "x = 1\n" for name in "abcd"}).card("T-1").card("T-2").commit()
    return repo


def new(repo):
    return new_task(repo.project(), "More").id


def edit(repo, action, id, ref):
    project = repo.project()
    action(project, project.board.get(id), ref)


def files(repo):
    found = load_links(repo.project().tree)
    assert not found.problems
    return {name: sorted(entry.files) for name, entry in found.tasks.items() if entry.files}


@pytest.mark.parametrize(
    "trace",
    [
        {FILE: '[tasks.t-07]\nfiles = ["a.py"]\n'},
        {FILE: '[tasks.T-1]\ndepends_on = ["T-7"]\n'},
        {".satchel/outcomes/T-7.md": "Done.\n"},
        {".satchel/tasks/T-7.md": b"\xff"},
        {".satchel/tasks/T-1.md": "---\nparent: T-7\n---\n"},
    ],
)
def test_an_id_that_anything_still_names_is_not_handed_out(shop, trace):
    assert new(shop.write(trace)) == "T-8"


def test_an_id_that_only_the_journal_knows_is_not_handed_out(shop):
    shop.card("T-7").run("start", "T-7")
    (shop.root / ".satchel/tasks/T-7.md").unlink()
    assert new(shop) == "T-8"


def test_a_card_that_was_deleted_before_any_commit_keeps_its_id(folder):
    (folder.root / f".satchel/tasks/{new(folder)}.md").unlink()
    assert new(folder) == "SAT-2"


@pytest.mark.parametrize("name", ["T-7.md", "login-page.md"])
@pytest.mark.parametrize("fate", ["deleted", "branch", "stash"])
def test_an_id_that_only_git_knows_is_not_handed_out(shop, name, fate):
    shop.git("switch", "-qc", "side")
    shop.write({f".satchel/tasks/{name}": "---\nid: T-7\n---\n"})
    if fate == "stash":
        shop.git("stash", "-u")
    else:
        shop.commit()
    if fate == "deleted":
        shop.git("rm", f".satchel/tasks/{name}")
        shop.commit()
    else:
        shop.git("switch", "-q", "main")
    assert new(shop) == "T-8"


def test_an_uncommitted_card_in_another_worktree_keeps_its_id(shop, tmp_path):
    shop.git("worktree", "add", "-q", str(tmp_path / "other"))
    Repo(tmp_path / "other").card("T-7")
    assert new(shop) == "T-8"


def test_a_prefix_may_hold_a_hyphen_and_a_number_in_prose_is_no_id(folder):
    assert new(folder.card("WEB-APP-4", "See WEB-APP-2024.")) == "WEB-APP-5"


def test_cards_from_branches_in_two_clones_merge(shop, tmp_path):
    clones, ids = [], []
    for name in ("one", "two"):
        shop.git("clone", "-q", ".", str(tmp_path / name))
        clones.append(clone := Repo(tmp_path / name))
        clone.git("switch", "-qc", name)
        ids.append(new(clone))
        edit(clone, link, ids[-1], "a.py")
        clone.commit()
    clones[0].git("pull", "-q", "--no-rebase", "--no-edit", str(clones[1].root), "two")
    assert all(re.fullmatch(r"T-3-[a-z]{3}", id) for id in ids)
    assert files(clones[0]) == {id: ["a.py"] for id in ids}
    clones[0].git("switch", "-q", "main")
    assert new(clones[0]) == "T-4"


BEFORE = {
    "no file": None,
    "lines": 'version = 1\ntasks."T-1".files = ["d.py"]\n',
    "table": 'version = 1\n\n[tasks.T-1]\nfiles = ["d.py"]\n',
    "long list": 'version = 1\n\n[tasks.T-1]\nfiles = [\n  "d.py"\n]\n',
    "crlf": 'version = 1\r\n\r\n[tasks.T-1]\r\nfiles = ["d.py"]\r\n',
}


@pytest.mark.parametrize("command", ["merge", "rebase"])
@pytest.mark.parametrize("before", BEFORE)
def test_links_from_two_branches_all_survive(shop, before, command):
    old = ["d.py"] if BEFORE[before] else []
    if old:
        shop.write({FILE: BEFORE[before]}).commit()
    ids = []
    for branch, ref in (("one", "a.py"), ("two", "b.py")):
        shop.git("switch", "-qc", branch, "main")
        ids.append(new(shop))
        edit(shop, link, ids[-1], "c.py")
        edit(shop, link, "T-1", ref)
        edit(shop, link, "T-2", ref)
        shop.commit()
    shop.git(command, "-q", "one")
    both = ["a.py", "b.py"]
    assert files(shop) == {"T-1": both + old, "T-2": both, "T-3": ["c.py"], "T-4": ["c.py"]}
    edit(shop, unlink, "T-2", "a.py")
    assert files(shop)["T-2"] == ["b.py"]
    assert tomllib.loads((shop.root / FILE).read_text())["version"] == 1


STYLES = (
    "",
    '[tasks]\nT-1 = {notes = ["n"]}\n',
    'tasks = {T-1 = {notes = ["n"]}}\n',
    '[tasks]\nT-1.notes = ["n"]\n',
    '# Why.\n[tasks.T-1]  # Ours.\nnotes = "n"',
)
EDITS = st.lists(st.tuples(st.sampled_from(["T-1", "T-2"]), st.sampled_from(["a.py", "b.py"])))


@given(style=st.sampled_from(STYLES), edits=EDITS)
def test_any_run_of_edits_leaves_valid_toml_that_holds_just_those_links(folder, style, edits):
    shop = folder.card("T-1").card("T-2").write({FILE: style, "a.py": "", "b.py": ""})
    expected = set()
    for pair in edits[:6]:
        edit(shop, unlink if pair in expected else link, *pair)
        expected ^= {pair}
    tasks = tomllib.loads((shop.root / FILE).read_text()).get("tasks", {})
    assert {(id, ref) for id in tasks for ref in tasks[id].get("files", ())} == expected
    assert not style or tasks["T-1"]["notes"] in (["n"], "n")


def test_tables_with_comments_are_kept_and_left_to_an_ordinary_merge(shop):
    shop.write({FILE: "# Ours.\n[tasks.T-1]\nfiles = ['a.py']\n"})
    edit(shop, link, "T-1", "b.py")
    assert (shop.root / FILE).read_text() == "# Ours.\n[tasks.T-1]\nfiles = ['a.py', \"b.py\"]\n"
    assert not (shop.root / ".satchel/.gitattributes").exists()


def test_a_table_that_a_merge_left_twice_is_reported(shop):
    shop.write({FILE: '[tasks.T-1]\nfiles = ["a.py"]\n[tasks."T-1"]\nfiles = ["b.py"]\n'})
    assert "not valid TOML" in shop.run("check", code=1).stdout
