"""A rule file is left to an agent only where the agent is sure to load it."""

import json

import pytest

from satchel.records.tasks import Task
from support import Repo

RULE = "Keep functions short."
FILES = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}


def loaded(repo, agent):
    """Map each rule file to whether it is left to the agent."""
    rules = repo.project().rules.for_task(Task("T-1", "Any"))
    return {rule.path: agent in rule.loaded_by for rule in rules}


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize(
    "text", ["@a/b_c.md", "Obey @./a/b_c.md always", "- @a/b_c.md\r\n", "`x` and\n\n@a/b_c.md"]
)
def test_a_plain_import_is_left_to_the_agent(repo, agent, text):
    assert loaded(repo.write({FILES[agent]: text, "a/b_c.md": RULE}), agent)["a/b_c.md"]


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize(
    ("text", "path"),
    [
        *((text, "s.md") for text in ("Obey @s.md!", "[@s.md]", '"@s.md"', "Style:@s.md")),
        *((text, "s.md") for text in ("Text\n\n    @s.md", "<details>\n@s.md\n</details>")),
        ("A ` tick\n\n@s.md\n\nand ` another", "s.md"),
        *((text, "s.md") for text in ("[a]: @s.md", "![ @s.md ](a.png)", 'A <a b=" @s.md ">')),
        *((text, "s.md") for text in ("> ~~~\n> @s.md", "1.      @s.md", "<?php\n\n@s.md\n?>")),
        *((text, "s.md") for text in ("\ufeff@s.md", "1. <div>\n   @s.md")),
        ("规则见@s.md文件", "s.md"),
        ("@1.md", "1.md"),
        ("@s.mdc", "s.mdc"),
        ("@a\\ b.md", "a b.md"),
        ("@caf\u00e9.md", "cafe\u0301.md"),
    ],
)
def test_an_import_that_an_agent_may_skip_is_quoted(repo, agent, text, path):
    repo.write({FILES[agent]: text, path: f"{RULE}\n\n@next.md", "next.md": "And plain."})
    packet = repo.card("T-1").pack(agent=agent).text
    assert RULE in packet and "And plain." in packet


@pytest.mark.parametrize(("agent", "hops"), [("claude", 4), ("gemini", 5)])
def test_imports_past_an_agents_depth_are_quoted_even_with_a_shorter_way_later(repo, agent, hops):
    repo.write({f"p{n}.md": f"Part {n}\n@p{n + 1}.md" for n in range(1, 8)})
    found = loaded(repo.write({FILES[agent]: "@p1.md\n@p4.md"}), agent)
    assert found == {f"p{n}.md": n <= hops for n in range(1, 8)}


@pytest.mark.parametrize(("agent", "meant"), [("claude", "docs/s.md"), ("gemini", "s.md")])
def test_an_import_in_a_linked_file_starts_where_that_agent_starts(repo, agent, meant):
    repo.write({"docs/rules.md": "@s.md", "docs/s.md": RULE, "s.md": RULE})
    (repo.root / FILES[agent]).symlink_to("docs/rules.md")
    assert loaded(repo, agent) == {meant: True}


@pytest.mark.parametrize(
    ("agent", "path", "settings", "text"),
    [
        ("claude", "CLAUDE.md", ".claude/settings.json", '{"claudeMdExcludes": ["**/CLAUDE.md"]}'),
        ("claude", "CLAUDE.md", "~/.claude/settings.json", '{"claudeMdExcludes": ["ROOT/**"]}'),
        ("claude", "s.md", ".claude/settings.json", '{"permissions": {"deny": ["Read(s.md)"]}}'),
        ("codex", "AGENTS.md", ".codex/config.toml", "project_doc_max_bytes = 10"),
        ("codex", "AGENTS.md", "~/.codex/config.toml", 'projects."ROOT".trust_level = "untrusted"'),
        ("codex", "AGENTS.md", "AGENTS.override.md", ""),
        ("gemini", "GEMINI.md", ".gemini/settings.json", '{"context": {"fileName": ["X.md"]}}'),
        ("gemini", "GEMINI.md", "~/.gemini/trustedFolders.json", '{"ROOT": "DO_NOT_TRUST"}'),
    ],
)
def test_an_agents_settings_can_keep_it_from_loading(repo, own_home, agent, path, settings, text):
    repo.write(
        {"CLAUDE.md": "See @s.md", **dict.fromkeys(["s.md", "AGENTS.md", "GEMINI.md"], RULE)}
    )
    assert loaded(repo, agent)[path]
    place = Repo(own_home) if settings.startswith("~") else repo
    place.write({settings.removeprefix("~/"): text.replace("ROOT", repo.root.as_posix())})
    assert not loaded(repo, agent)[path]


def test_claude_starts_without_rules_that_have_paths_or_another_suffix(repo):
    files = {"a.md": RULE, "b.MD": RULE, "c.md": f"---\npaths: {json.dumps(['**/*'])}\n---\n{RULE}"}
    repo.write({f".claude/rules/{name}": text for name, text in files.items()})
    assert list(loaded(repo, "claude").values()) == [True, False, False]


def test_an_imported_file_with_paths_of_its_own_is_quoted(repo):
    repo.write({".claude/rules/a.md": "@../../s.md", "s.md": f"---\npaths: src/**\n---\n{RULE}"})
    assert loaded(repo, "claude") == {"s.md": False}


def test_codex_counts_the_bytes_on_disk_of_all_its_files_together(repo):
    package = Repo(repo.root / "api").card("T-1")
    repo.write({"AGENTS.md": "ab\r\n" * 5000, "api/AGENTS.md": "cd\r\n" * 4000})
    assert loaded(package, "codex") == {"../AGENTS.md": True, "AGENTS.md": False}


def test_in_a_package_claude_follows_no_import_above_it(repo):
    package = Repo(repo.root / "api").card("T-1")
    repo.write({"CLAUDE.md": "See @s.md", "GEMINI.md": "See @s.md", "s.md": RULE})
    assert loaded(package, "claude")["../CLAUDE.md"] and not loaded(package, "claude")["../s.md"]
    assert loaded(package, "gemini")["../s.md"]


def test_only_claude_looks_above_its_own_repository(repo):
    inner = Repo(repo.root / "lib")
    inner.git("init", "-q")
    repo.write(dict.fromkeys(["AGENTS.md", *FILES.values()], RULE))
    assert [any(loaded(inner, x).values()) for x in ("claude", "codex", "gemini")] == [1, 0, 0]
