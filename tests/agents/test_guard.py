import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from agent_support import Agent, begin, check
from satchel.actions.authorize import authorize
from satchel.actions.project import open_project
from satchel.actions.start import stop
from satchel.govern.acts import shell
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.sources.places import personal_folder
from support import Repo

HOSTS = ["claude", "codex", "gemini"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_write_outside_the_scope_is_refused_in_each_hosts_own_way(shop, host):
    agent = Agent(shop, host)
    begin(shop, scope=["src"])
    assert agent.before(agent.write("src/new/deep.py")) == ""
    assert agent.before(agent.read("tests/test_export.py")) == ""
    assert agent.before(agent.write("tests/test_export.py")) == (
        f"{'ask' if host == 'claude' else 'deny'}: satchel: tests/test_export.py is outside the"
        " write scope of ENG-1 (src). Ask the user, who can allow it with"
        " `satchel authorize write tests/test_export.py --task ENG-1`."
    )


@pytest.mark.parametrize(
    "command",
    [
        "echo x > tests/a.py",
        "cd tests && touch a.py",
        "cd src && echo x >> ../setup.py",
        "(cd src; ls); echo x > money.py",
        "sed -i s/a/b/ tests/*.py",
        "cp src/money.py tests",
        "mv tests/test_export.py src/",
        "pytest | tee out.txt",
        "git -C tests rm test_export.py",
        "cat > srcs.py <<E\nx\nE",
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: tests/a.py\n+x\n*** End Patch\nE",
        "git apply <<E\n--- a/docs/guide.md\n+++ b/docs/guide.md\nE",
        "echo x > src/door/a.py",
        "echo x > ../neighbour.txt",
        "sqlite3 app.db 'insert into t values (1)'",
        "cat dump.sql | sqlite3 app.db",
        "echo x >> ~/.bashrc",
    ],
)
def test_the_scope_holds_in_the_shell(shop, agent, command):
    (shop.root / "src/door").symlink_to("../tests")
    begin(shop, scope=["src"])
    assert "satchel authorize write" in agent.before(agent.shell(command))


def test_scratch_and_build_output_lie_in_every_scope(shop, agent):
    begin(shop, scope=["src"])
    command = (
        "cd src && touch a.py; cd - && pytest > test.log 2>/dev/null; ls > /tmp/x; rm -r build"
    )
    assert agent.before(agent.shell(command)) == ""
    assert agent.before(agent.shell("sqlite3 -header app.db 'select * from t'")) == ""
    assert agent.before(agent.write("build/settings.py")) != ""


def test_a_patch_is_checked_in_every_file_that_it_names(shop):
    agent = Agent(shop, "codex")
    begin(shop, scope=["src"])
    patch = "*** Begin Patch\r\n*** Update File: src/money.py\r\n*** Move to: lib/m.py\r\n"
    assert "lib/m.py is outside" in agent.before(
        {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    )


def test_a_scope_takes_globs_symbols_tasks_and_new_paths(shop, agent):
    shop.write({"pages/[id].tsx": ""})
    scope = ["tests/*.py", "src/export.py::ROW", "ENG-1", "new/", "pages/[id].tsx"]
    assert begin(shop, "ENG-2", scope=scope).warnings == ("new does not exist yet.",)
    for path in ("tests/test_new.py", "src/export.py", "src/money.py", "new/a", "pages/[id].tsx"):
        assert agent.before(agent.write(path)) == ""
    for path in ("tests/data.json", "src/other.py", "newer/a", "pages/i.tsx"):
        assert agent.before(agent.write(path)) != ""
    with pytest.raises(SatchelError, match="outside the project"):
        begin(shop, "ENG-2", scope=["../elsewhere"])


def test_a_commit_is_checked_by_the_files_that_it_takes_in(shop, agent):
    begin(shop, scope=["src"])
    shop.write({"src/money.py": "", "stray.txt": ""})
    assert agent.before(agent.shell("git add src && git commit -m x")) == ""
    assert agent.before(agent.shell("git commit -am x")) == ""
    assert "stray.txt is outside" in agent.before(agent.shell("git add -A && git commit -m x"))
    shop.git("add", "stray.txt")
    assert "stray.txt is outside" in agent.before(agent.shell("git commit -m x"))


def test_with_no_task_local_work_is_left_alone_and_no_journal_is_made(shop, agent):
    assert agent.before(agent.write("anything.py")) == ""
    assert agent.before(agent.shell("git commit -am x && satchel start ENG-1")) == ""
    assert agent.after(agent.write("anything.py")) == ""
    assert agent.before(agent.shell("git push")).startswith("ask")
    assert agent.before(agent.write(".satchel/config.toml")).startswith("deny")
    assert not (shop.root / ".satchel/local").exists()


@pytest.mark.parametrize("phase", ["research", "planning", "handoff"])
def test_some_phases_change_only_notes_and_an_agent_cannot_leave_them(shop, agent, phase):
    begin(shop, phase=phase)
    assert agent.before(agent.write("docs/findings.md")) == ""
    assert f"is in {phase}" in agent.before(agent.write("src/money.py"))
    assert agent.before(agent.shell("satchel checkpoint --phase development")).startswith("deny")
    call = {"tool_name": "mcp__satchel__checkpoint", "tool_input": {"phase": "development"}}
    assert agent.before(call).startswith("deny")


def test_the_default_scope_is_the_worktree_less_other_owners_scopes(shop, agent, monkeypatch):
    begin(shop, "ENG-2", owner="b")
    begin(shop, "ENG-1", owner="a", scope=["src/money.py"])
    assert "outside the write scope of ENG-1" in agent.before(agent.write("docs/guide.md"))
    monkeypatch.setenv("SATCHEL_TASK", "eng-2")
    assert agent.before(agent.write("docs/guide.md")) == ""
    assert "a holds src/money.py for ENG-1" in agent.before(agent.write("src/money.py"))
    shop.card("ENG-1", status="done")
    assert agent.before(agent.write("src/money.py")) == "", "its tracker has closed it"


def test_the_catalog_is_obeyed_as_soon_as_it_changes_and_while_it_is_broken(shop, agent):
    shop.write({"data/people.csv": "", "vendor/lib.py": ""})
    begin(shop)
    assert agent.before(agent.read("data/people.csv")) == ""
    shop.write({".satchel/config.toml": '[access]\nno_read = ["data/"]\nno_write = ["vendor"]'})
    authorize(shop.project(), "write")
    for _ in range(2):
        for command in ("head data/*.csv", "grep -r x data", "python load.py data/people.csv"):
            assert agent.before(agent.shell(command)).startswith("deny: satchel: The access")
        assert agent.before(agent.write("vendor/lib.py")).startswith("deny")
        assert agent.before(agent.shell("ls data; cat vendor/lib.py")) == ""
        shop.write({".satchel/config.toml": "[access"})


def test_a_grant_covers_one_kind_one_path_and_one_task_until_it_expires(shop, agent):
    begin(shop, scope=["src"])
    authorize(shop.project(), "write", "docs")
    authorize(Project(shop.root, now=1.0), "write", "tests", lasts=60)
    assert agent.before(agent.write("docs/guide.md")) == ""
    assert agent.before(agent.write("tests/test_export.py")) != ""
    assert agent.before(agent.shell("rm -rf docs")) != ""
    authorize(shop.project(), "write", lasts=0)
    assert agent.before(agent.write("docs/guide.md")) != ""
    authorize(shop.project(), "write", "docs")
    stop(shop.project())
    begin(shop, scope=["src"])
    assert agent.before(agent.write("docs/guide.md")) != ""


@pytest.mark.parametrize(
    "command",
    [
        "git push origin main",
        "npm publish",
        "git reset --hard",
        "rm -rf docs",
        "cat .env",
        "touch ../x",
    ],
)
def test_the_command_that_a_refusal_names_lets_that_call_pass(shop, agent, command):
    begin(shop)
    remedy = agent.before(agent.shell(command)).split("`")[1]
    shop.run(*shlex.split(remedy)[1:])
    assert agent.before(agent.shell(command)) == ""
    assert agent.before(agent.shell("git push fork; cat id_rsa; git clean -f")).count("`") == 6


def test_a_remote_grant_waits_for_a_safe_verdict(shop, agent):
    begin(shop)
    for right in ("remote", "destructive"):
        authorize(shop.project(), right)
    check(shop, [sys.executable, "-c", "exit(1)"])
    assert "verdict is unsafe: a failure" in agent.before(agent.shell("git push"))
    assert agent.before(agent.shell("git reset --hard")) == ""


def test_no_grant_counts_while_the_verdict_is_unknown(folder):
    agent = Agent(folder.card("ENG-1"))
    begin(folder)
    authorize(folder.project(), "secret")
    assert "verdict is unknown" in agent.before(agent.read(".env"))


def test_lanes_decide_which_remotes_pass(shop, agent):
    shop.write({".satchel/config.toml": '[access]\nremotes = ["*.demo.invalid"]'}).commit()
    demo, live = (agent.shell(f"ssh app.{name}.invalid ls") for name in ("demo", "live"))
    begin(shop)
    assert agent.before(demo) != ""
    begin(shop, lane="demo")
    shop.write({".satchel/config.toml": '[access]\nremotes = ["*"]'}).commit()
    begin(shop)
    assert (agent.before(demo), agent.before(live)[:3]) == ("", "ask")
    authorize(shop.project(), "remote")
    begin(shop, lane="production")
    assert agent.before(demo) != ""
    authorize(shop.project(), "remote", "app.live.invalid")
    assert agent.before(live) == ""


def test_a_launched_agent_cannot_authorize_even_unseen(shop, monkeypatch):
    begin(shop)
    monkeypatch.setenv("SATCHEL_AGENT", "codex")
    with pytest.raises(Failed, match="cannot grant itself"):
        authorize(shop.project(), "remote")


def test_a_journal_that_came_with_a_repository_grants_nothing(shop, agent):
    begin(shop)
    authorize(shop.project(), "remote")
    assert agent.before(agent.shell("git push")) == ""
    shop.root.rename(shop.root.with_name("original"))
    shutil.copytree(shop.root.with_name("original"), shop.root)
    assert agent.before(agent.shell("git push")) != ""


def test_the_guard_finds_its_project_from_a_subfolder_a_worktree_or_elsewhere(
    shop, agent, monkeypatch
):
    begin(shop, scope=["src"], owner="a")
    assert agent.before(agent.shell("touch a.py"), cwd=str(shop.root / "src")) == ""
    assert agent.before(agent.shell("touch a.py"), cwd=str(shop.root / "docs")) != ""
    shop.git("worktree", "add", "../linked")
    linked = Repo(shop.root.with_name("linked"))
    begin(linked, "ENG-2", owner="b")
    assert "a holds src/money.py" in Agent(linked).before(agent.shell("touch src/money.py"))
    assert not (linked.root / ".satchel/local").exists()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    assert "outside the write scope" in agent.before(agent.write("docs/guide.md"), cwd="/")
    assert open_project(linked.root).journal.path == shop.project().journal.path


def test_a_damaged_journal_stops_no_local_work_and_grants_nothing(shop, agent):
    begin(shop)
    authorize(shop.project(), "remote")
    shop.project().journal.path.write_bytes(b"not a database" * 100)
    assert agent.before(agent.shell("pytest")) == agent.before(agent.write("src/money.py")) == ""
    assert agent.before(agent.shell("git push")).startswith("ask")
    assert "boundary_verdict: unknown (Cannot use the journal" in agent.greet()


@pytest.mark.parametrize(
    "command", [["git", "push"], "$(" * 5000 + ")" * 5000, "x" * 3_000_000], ids=len
)
def test_a_call_that_cannot_be_checked_is_unknown(shop, command):
    agent = Agent(shop, "codex")
    assert agent.before(agent.shell(command)).startswith(
        "deny: satchel: What this call does is unknown"
    )


def test_a_refusal_never_repeats_a_secret(shop, agent):
    begin(shop, scope=["src"])
    key = "ghp_" + "aB3dE6gH9" * 4
    assert key not in agent.before(agent.shell(f"touch {key}; git push https://me:{key}@x.invalid"))
    assert key.encode() not in shop.project().journal.path.read_bytes()


@pytest.mark.parametrize(
    ("args", "data"),
    [(["claude"], ""), (["gemini"], "[1]"), (["codex"], "{"), (["nobody", "-x"], "{}")],
)
def test_the_hook_process_exits_0_in_silence_on_nonsense(shop, args, data):
    assert shop.run("hook", *args, input=data).stdout == ""


def test_the_hook_exits_0_when_the_host_has_stopped_listening(shop):
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop.root)})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        argv = [sys.executable, "-u", "-m", "satchel", "hook", "claude"]
        done = subprocess.run(argv, input=event.encode(), stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_git_bash_names_a_drive_as_a_folder(monkeypatch):
    monkeypatch.setattr(shell, "GIT_BASH", True)
    [command] = shell.commands("cp /c/work/a /tmp/b > /D/log", "C:/work")
    assert (command.words, command.outputs) == (["cp", "c:/work/a", "/tmp/b"], ("D:/log",))


def test_a_tool_call_loads_nothing_heavy(shop, agent):
    shop.write({".satchel/config.toml": '[access]\nno_read = ["data/"]'})
    begin(shop, scope=["src"])
    shop.run("bearing")  # Gives the stamps of the settings and the card time to settle.
    assert agent.before(agent.shell("pytest > out.txt"))
    script = "import sys; from satchel.cli.main import main; main(['hook', 'claude'])"
    for event in ("PreToolUse", "PostToolUse"):
        payload = json.dumps(agent.payload(event, **agent.shell("pytest > out.txt")))
        argv = [sys.executable, "-X", "importtime", "-c", script]
        done = subprocess.run(argv, input=payload, capture_output=True, text=True)
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "satchel.govern.acts.shell" in loaded
        heavy = {"argparse", "subprocess", "pathspec", "pydantic", "platformdirs", "satchel.index"}
        assert not loaded & heavy


@pytest.mark.parametrize(
    "call", [{"tool_name": "Bash", "tool_input": {}}, {"tool_name": "Write", "tool_input": {}}, {}]
)
def test_a_call_that_does_not_say_what_it_does_is_unknown(agent, call):
    assert agent.before(call).startswith("ask: satchel: What this call does is unknown")
    assert agent.before({"tool_name": "mcp__satchel__tasks"}) == ""


def test_a_grant_ends_when_the_tracker_closes_its_task(shop, agent):
    begin(shop, "ENG-2")
    begin(shop)
    authorize(shop.project(), "remote")
    assert agent.before(agent.shell("git push")) == ""
    shop.card("ENG-1", status="done")
    assert "--task ENG-2" in agent.before(agent.shell("git push"))


def test_a_folder_that_may_hold_source_is_build_output_only_if_git_ignores_it(shop, agent):
    shop.write({"bin/tool.sh": ""})
    assert "may destroy work" in agent.before(agent.shell("rm -rf bin"))
    shop.write({".gitignore": "bin/"})
    assert agent.before(agent.shell("rm -rf bin")) == ""


def test_a_locked_journal_is_unknown_before_the_host_gives_up(shop, agent):
    begin(shop, scope=["src"])
    script = "from satchel.agents import hook; hook.TIME_LIMIT = 0.5; hook.main(['claude'])"
    payload = json.dumps(agent.payload("PreToolUse", **agent.write("docs/guide.md")))
    with shop.project().journal.transaction():
        argv = [sys.executable, "-c", script]
        done = subprocess.run(argv, input=payload, capture_output=True, text=True, timeout=30)
    assert "unknown: it took too long" in done.stdout


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("git up fork", "git push (fork) changes something"),
        ("git -C src UP", "git push changes something"),
        ("git again -f", "git push --force may destroy"),
        ("cd src && git wipe", "rm -r on docs may destroy"),
        ("git -c alias.x='reset --hard' x", "git reset --hard may destroy"),
        ("git ci -m x", "stray.txt is outside the write scope"),
        ("git loop", "What this call does is unknown"),
        ("git lg -3; git status; git notes; git unheard-of", ""),
    ],
)
def test_a_git_alias_is_judged_by_what_it_stands_for(shop, agent, command, said):
    aliases = {
        "up": "push",
        "again": "up origin",
        "wipe": "!f() { rm -r docs; }; f",
        "ci": "commit",
        "loop": "loop",
        "lg": "log --format='%h > %s' | push",
        "status": "push",  # Git ignores an alias that has a command's name.
        "notes": "!git notes list",
    }
    for name, meaning in aliases.items():
        shop.git("config", "--global" if name == "up" else "--local", f"alias.{name}", meaning)
    begin(shop, scope=["src"])
    shop.write({"stray.txt": ""}).git("add", "stray.txt")
    answer = agent.before(agent.shell(command))
    assert said in answer and bool(said) == bool(answer)


def test_a_call_outside_any_project_leaves_nothing_behind(folder):
    agent = Agent(folder)
    assert agent.before(agent.shell("pytest")) == ""
    assert list(folder.root.iterdir()) == []


@pytest.mark.parametrize("cause", ["scope", "rival", "earlier", ""])
def test_a_change_holds_back_a_granted_push_only_if_it_is_unowned(shop, agent, cause):
    if cause == "rival":
        begin(shop, "ENG-2", owner="b", scope=["docs"])
    if cause == "earlier":
        shop.write({"docs/guide.md": "Before.\n"})
    begin(shop, scope=["src"] if cause == "scope" else [])
    shop.write({"docs/guide.md": "Changed.\n"})
    for right in ("remote", "destructive"):
        authorize(shop.project(), right)
    assert ("unowned changes in docs" in agent.before(agent.shell("git push"))) == bool(cause)
    assert agent.before(agent.shell("git reset --hard")) == ""
    (shop.root / ".git/index").write_text("Damaged.")
    assert "verdict is unknown" in agent.before(agent.shell("git reset --hard"))


def test_an_edit_that_is_one_patch_string_is_judged_by_its_paths(shop, agent):
    def edit(path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch\n"
        return agent.before({"tool_name": "Edit", "tool_input": patch})

    assert edit("other.py") == ""
    begin(shop, scope=["src"])
    assert edit("src/new.py") == "" and "other.py is outside" in edit("other.py")


def test_a_long_refusal_is_redacted_before_it_is_cut(shop, agent):
    begin(shop, scope=["src"])
    for length in range(460, 496, 7):
        path = f"{'a/' * (length // 2)}ghp_{'Zq7Xw9' * 6}"
        answer = agent.before(agent.write(path))
        assert answer
        assert "Zq7Xw9" not in answer
    assert b"Zq7Xw9" not in shop.project().journal.path.read_bytes()


def test_a_change_to_the_personal_catalog_counts_at_once(shop, agent):
    shop.write({"data/people.csv": ""})
    assert agent.before(agent.read("data/people.csv")) == ""
    personal_folder().mkdir(parents=True, exist_ok=True)
    (personal_folder() / "config.toml").write_text('[access]\nno_read = ["data/"]\n')
    assert agent.before(agent.read("data/people.csv")).startswith("deny")


def test_a_task_with_no_scope_may_not_commit_what_another_owner_holds(shop, agent):
    begin(shop, "ENG-2", owner="ann", scope=["docs"])
    begin(shop, owner="bob")
    shop.write({"docs/guide.md": "Changed.\n"})
    assert "ann holds docs/guide.md" in agent.before(agent.shell("git commit -am x"))


def test_a_write_through_a_link_is_judged_by_the_file_behind_it(shop, agent):
    (shop.root / "src/guide.md").symlink_to("../docs/guide.md")
    begin(shop, scope=["src"])
    assert "docs/guide.md is outside" in agent.before(agent.write("src/guide.md"))
    assert agent.before(agent.shell("rm src/guide.md")) == ""
