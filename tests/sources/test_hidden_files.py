"""What agents' ignore files and settings hide."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.actions.project import open_project
from satchel.sources.access.hidden import IGNORE_FILES
from satchel.sources.globs import matcher, rebased


def denying(*entries):
    return json.dumps({"permissions": {"allow": ["Read(./src/**)"], "deny": entries}})


@pytest.mark.parametrize("name", IGNORE_FILES)
def test_an_ignore_file_hides_what_it_names(folder, name):
    tree = folder.write({name: "data/\n"}).project().tree
    assert (tree.hidden_by("data/a.py"), tree.hidden_by("src/a.py")) == (name, "")


HIDING = {
    "saved-on-windows": (".cursorignore", b"\xef\xbb\xbfdata/\r\n# caf\xe9\r\n"),
    "cr-line-ends": (".aiderignore", "x\rdata/\r"),
    "nested": ("data/.aiexclude", "*.py\n"),
    "empty-aiexclude": ("data/.aiexclude", "\n"),
    "all-but": (".rooignore", "*.py\n!src/*\n"),
    "claude-from-here": (".claude/settings.json", denying("Bash(x])", "Read(./data/**)")),
    "claude-from-the-project": (".claude/settings.local.json", denying("Read(/data)")),
    "claude-broken": (".claude/settings.json", '{"permissions": {"deny": ["Read(data/*)",]'),
    "cursor-cli": (".cursor/cli.json", denying("Read(data/**)", "Write(src/**)")),
    "opencode": ("opencode.jsonc", '{// x\n"permission":{"read":{"*":"allow","data/*":"deny",}}}'),
}


@pytest.mark.parametrize("kind", HIDING)
def test_each_way_of_hiding_a_file(folder, kind):
    name, text = HIDING[kind]
    tree = folder.write({name: text}).project().tree
    assert (tree.hidden_by("data/a.py"), tree.hidden_by("src/a.py")) == (name, "")


def test_patterns_may_come_from_a_file_that_is_named(folder):
    settings = {"context": {"fileFiltering": {"customIgnoreFilePaths": ["two"]}}}
    folder.write({".clineignore": "!include one\n", "one": "a.py\n", "two": "b.py\n"})
    tree = folder.write({".gemini/settings.json": json.dumps(settings)}).project().tree
    assert tree.hidden_by("a.py") == ".clineignore"
    assert tree.hidden_by("b.py") == ".gemini/settings.json"


def test_a_persons_own_deny_list_counts_with_paths_from_the_top_of_the_disk(folder, own_home):
    (own_home / ".claude").mkdir()
    entries = denying(f"Read(/{folder.root}/data/**)", "Read(~/src/**)", "Read(//elsewhere/**)")
    (own_home / ".claude/settings.json").write_text(entries)
    tree = folder.project().tree
    assert tree.hidden_by("data/a.py") == "~/.claude/settings.json"
    assert tree.hidden_by("src/a.py") == ""


def test_one_agents_exception_does_not_lift_what_another_file_hides(folder):
    folder.write({".cursorignore": "*.csv\n", "data/.geminiignore": "!*.csv\n"})
    assert folder.project().tree.hidden_by("data/a.csv") == ".cursorignore"


def test_a_link_to_a_hidden_file_is_hidden(folder):
    folder.write({".cursorignore": "data/\n", "data/a.py": ""})
    (folder.root / "b.py").symlink_to("data/a.py")
    assert folder.project().tree.hidden_by("b.py") == ".cursorignore"


def test_a_package_obeys_the_files_above_it_even_those_that_git_ignores(repo):
    repo.write({".gitignore": ".aider*\n", ".aiderignore": "/apps/api/data\n/src\n"})
    repo.write({"apps/.cursorignore": "*.sql\n", "apps/api/.tickets/a.md": "# A\n"})
    tree = open_project(repo.root / "apps/api").tree
    found = [tree.hidden_by(path) for path in ("data/a.py", "db/a.sql", "src/a.py")]
    assert found == ["../../.aiderignore", "../.cursorignore", ""]


def test_a_file_above_the_repository_hides_nothing(repo):
    (repo.root.parent / ".cursorignore").write_text("*\n")
    assert repo.project().tree.hidden_by("a.py") == ""


NAMES = st.lists(st.sampled_from(["a", "b"]), min_size=1, max_size=3).map("/".join)
PARTS = st.lists(st.sampled_from(["a", "b", "*", "**"]), min_size=1, max_size=4).map("/".join)


@given(st.sampled_from(["", "/"]), PARTS, NAMES, NAMES)
def test_a_pattern_takes_in_the_same_files_when_seen_from_a_folder(start, parts, folder, path):
    pattern = f"{start}{parts}/b"
    assert matcher(*rebased(pattern, folder))(path) == matcher(pattern)(f"{folder}/{path}")


def test_the_diff_that_a_phase_adds_leaves_hidden_files_out(repo):
    repo.write({".cursorignore": "veiled.py\n", "veiled.py": "", "open.py": ""}).card(
        "T-1"
    ).commit()
    repo.run("start", "T-1", "--phase", "verification")
    text = repo.write({"veiled.py": "UNSEEN = 1\n", "open.py": "SEEN = 1\n"}).pack().text
    assert "+SEEN" in text
    assert "UNSEEN" not in text
    assert "veiled.py (hidden from agents)" in text
