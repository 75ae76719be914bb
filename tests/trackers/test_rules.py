import pytest

from satchel.records.tasks import Task

TASK = Task("T-1", "Any")


def always(project, task=TASK):
    return [(rule.path, rule.loaded_by, rule.written_for) for rule in project.rules.for_task(task)]


def added(project, path):
    return [rule.path for rule in project.rules.for_path(path)]


def test_each_host_loads_only_its_own_files_at_the_root(folder):
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    nested = ("a/AGENTS.md", "a/b/CLAUDE.md", "a/b/agents.md", "ab/AGENTS.md")
    project = folder.write(dict.fromkeys(names + nested, "A rule.")).project()
    assert always(project) == [
        ("AGENTS.md", ("codex", "copilot", "opencode"), ""),
        ("CLAUDE.md", ("claude",), "claude"),
        ("GEMINI.md", ("gemini",), "gemini"),
        (".github/copilot-instructions.md", ("copilot",), "copilot"),
    ]
    assert added(project, "a/b/new/file.py") == ["a/AGENTS.md", "a/b/CLAUDE.md"]
    assert not any(rule.loaded_by for rule in project.rules.for_path("a/b/x.py"))
    assert added(project, "x.py") == added(project, "../a/x.py") == []


@pytest.mark.parametrize("how", ["link", "import"])
def test_one_file_under_two_names_is_given_once(folder, how):
    folder.write({"AGENTS.md": "A rule."})
    if how == "link":
        (folder.root / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        folder.write({"CLAUDE.md": "@AGENTS.md\n"})
    loaded_by = ("claude", "codex", "copilot", "opencode")
    assert always(folder.project()) == [("AGENTS.md", loaded_by, "")]


@pytest.mark.parametrize(
    "files", [{"AGENTS.md": "A rule. " * 5000}, {"AGENTS.md": "A", "AGENTS.override.md": "B"}]
)
def test_codex_does_not_load_what_is_too_long_or_overridden(folder, files):
    assert ("AGENTS.md", ("copilot", "opencode"), "") in always(folder.write(files).project())


def test_a_root_file_in_lower_case_is_still_a_rule_file(folder):
    project = folder.write({"claude.md": "A rule."}).project()
    assert [rule.path for rule in project.rules.for_task(TASK)] == ["claude.md"]


def test_imports_are_relative_and_skip_code(folder):
    files = {f"docs/{n}.md": f"Rule {n}, and @{n + 1}.md. Back: @../CLAUDE.md" for n in range(1, 8)}
    files["CLAUDE.md"] = "Ask @sam, see @docs/1.md, not `@x.md`, a@x.md or\n```\n@x.md\n```\n@no.md"
    project = folder.write({**files, "x.md": "X"}).project()
    assert [path for path, _, _ in always(project)] == [
        "CLAUDE.md",
        *(f"docs/{n}.md" for n in range(1, 8)),
    ]
    assert [(each.where, each.message) for each in project.rules.problems] == [
        ("CLAUDE.md:5", "imports no.md: no such file"),
        ("docs/7.md:1", "imports docs/8.md: no such file"),
    ]


def test_no_import_brings_in_a_private_outside_or_ignored_file(repo, tmp_path):
    (tmp_path / "away.md").write_text("Away")
    (repo.root / "link.md").symlink_to(tmp_path / "away.md")
    (repo.root / "keys.md").symlink_to(".env")
    imports = f"@.env @../away.md @link.md @keys.md @~/x.md @{tmp_path}/away.md @my.json @my.md"
    files = {".env": "A=1", ".gitignore": "my.*", "my.json": "{}", "my.md": "Mine"}
    project = repo.write({**files, "CLAUDE.md": f"See {imports}"}).project()
    assert [path for path, _, _ in always(project)] == ["CLAUDE.md", "my.md"]
    assert len(project.rules.problems) == 5


@pytest.mark.parametrize(
    ("path", "front", "scope"),
    [
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", "always"),
        (".cursor/rules/sub/a.mdc", "globs: *.ts,*.py\nalwaysApply: false", "python"),
        (".cursor/rules/a.mdc", 'globs: ["src/**/*.{js,py}"]', "python"),
        (".cursor/rules/a.mdc", "globs: [*.js, *.py]", "python"),
        (".cursor/rules/a.mdc", "description: On request\nglobs:", "never"),
        ("src/.cursor/rules/a.mdc", "globs: app/*.py", "python"),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.go, **/*.py"', "python"),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', "always"),
        (".github/instructions/a.instructions.md", "description: By hand", "never"),
        (".kiro/steering/a.md", "", "always"),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: '**/*.py'", "python"),
        (".kiro/steering/a.md", "inclusion: manual", "never"),
        (".claude/rules/a.md", "paths:\n  - src/**/*.py", "python"),
    ],
)
def test_front_matter_scopes_a_rule_as_its_own_tool_does(folder, path, front, scope):
    project = folder.write({path: f"---\n{front}\n---\nA rule." if front else "A rule."}).project()
    assert bool(always(project)) == (scope == "always")
    assert added(project, "src/app/x.py") == [path] * (scope == "python")
    assert added(project, "src/app/x.css") == []
    assert not project.rules.problems


def test_kiro_steering_pulls_in_the_files_that_it_names(folder):
    files = {".kiro/steering/a.md": "Follow #[[file:docs/api.md]]", "docs/api.md": "The API"}
    assert [path for path, _, _ in always(folder.write(files).project())] == list(files)


def test_a_constitution_or_context_covers_only_its_own_trackers_tasks(folder):
    files = {
        ".specify/memory/constitution.md": "Test first.",
        "openspec/config.yaml": "schema: x\ncontext: |\n  Use pnpm.\n\n  Be kind.\n\nrules: {}\n",
    }
    rules = folder.write(files).project().rules
    assert rules.for_task(TASK) == []
    [constitution] = rules.for_task(Task("a", "a", tracker="speckit"))
    [context] = rules.for_task(Task("a", "a", tracker="openspec"))
    assert (constitution.path, context.lines) == (".specify/memory/constitution.md", (2, 5))


def test_an_unreadable_rule_file_is_named(folder):
    project = folder.write({"a/AGENTS.md": b"caf\xe9"}).project()
    assert added(project, "a/x.py") == ["a/AGENTS.md"]
    assert [each.message for each in project.rules.problems] == ["not read: not UTF-8 text"]
