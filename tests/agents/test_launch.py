"""Launch, review, fleet and shape. The agent here is a script that notes how it was started."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from agent_support import Agent, begin, check
from satchel.actions.authorize import authorize
from satchel.actions.checkpoint import checkpoint
from satchel.actions.fleet import dismiss_refusals, fleet
from satchel.actions.pack import draft, pack, save_request
from satchel.actions.review import review
from satchel.actions.show import show
from satchel.agents import launch
from satchel.agents.hosts import agent_hosts
from satchel.records.packet import Choice, Request
from satchel.sources.places import personal_folder
from support import Repo

SCRIPT = f"""#!{sys.executable}
import json, os, sys
ours = ("SATCHEL_", "CLAUDE_CODE_FILE")
env = {{name: value for name, value in os.environ.items() if name.startswith(ours)}}
seen = {{"args": sys.argv[1:], "cwd": os.getcwd(), "env": env, "stdin": sys.stdin.read()}}
print(json.dumps(seen))
if "edit" in sys.argv:
    open("src/money.py", "a").write("# edited")
    sys.exit(7)
"""


@pytest.fixture(autouse=True)
def agents(tmp_path, monkeypatch):
    programs = Repo(tmp_path / "bin").write(dict.fromkeys(agent_hosts(), SCRIPT))
    for program in programs.root.iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs.root}{os.pathsep}{os.defpath}")
    return programs.root


def launched(repo, *args, code=0):
    seen = json.loads(repo.run("launch", "ENG-1", *args, code=code).stdout)
    return seen, Path(re.search(r"Read (\S+) first", seen["args"][-1])[1])


def hand_out(repo, request):
    project = repo.project()
    launch.begin(launch.plan_launch(draft(project, project.board.get("ENG-1"), request)))


def packet_of(repo, name="ENG-1", **request):
    project = repo.project()
    return pack(project, project.board.get(name), Request(**request))


@pytest.mark.parametrize(
    ("agent", "extra", "expected"),
    [
        ("claude", ["-p"], "--settings -p --add-dir --"),
        ("codex", [], "--no-daemon --"),
        ("codex", ["exec"], "exec --"),
        ("gemini", [], "--include-directories --prompt-interactive"),
        ("gemini", ["-p"], "--include-directories --prompt"),
        ("copilot", [], "--plugin-dir --add-dir --interactive"),
        ("copilot", ["-p"], "--plugin-dir --add-dir --prompt"),
        ("opencode", [], "--prompt"),
    ],
)
def test_the_agent_gets_the_packet_that_was_previewed_for_it(shop, agent, extra, expected):
    shop.write({"CLAUDE.md": "Use tabs.\n", "AGENTS.md": "Be brief. @secret\n"})
    project = shop.project()
    save_request(project, project.board.get("ENG-1"), Request(choices=(Choice("docs/guide.md"),)))
    previewed = packet_of(shop, agent=agent, choices=(Choice("docs/guide.md"),)).text
    seen, file = launched(shop, "--agent", agent, "-C", "src", "--", *extra)
    assert file.read_text() == previewed and not file.is_relative_to(shop.root)
    assert [x.partition("=")[0] for x in seen["args"] if x[:3] != "Do "] == expected.split()
    attaches = agent in ("claude", "gemini")
    assert (f"@{file} " if attaches else previewed) in seen["args"][-1]
    assert (seen["cwd"], seen["env"]["SATCHEL_TASK"]) == (str(shop.root), "ENG-1")


def test_in_a_new_worktree_the_agent_has_its_hooks_and_reaches_the_journal(shop, own_home):
    roots = 'sandbox_workspace_write.writable_roots = ["/mine"]'
    Repo(own_home).write({".codex/config.toml": roots})
    shop.run("setup", "codex", "--yes")
    seen, _ = launched(shop, "--agent", "codex", "--worktree", "--", "edit", code=7)
    linked = Repo(Path(seen["cwd"]))
    assert (linked.root.name, linked.git("branch", "--show-current")) == (
        "project-ENG-1",
        "satchel/ENG-1",
    )
    assert f'roots=["/mine", "{shop.root}/.satchel/local"]' in " ".join(seen["args"])
    assert (linked.root / ".codex/hooks.json").exists()
    assert "last checkpoint" in linked.run("bearing").stdout
    assert shop.json("bearing", "ENG-1")["dirty"] == ["src/money.py"], "of its own worktree"
    assert launched(shop, "--agent", "codex")[0]["cwd"] == seen["cwd"], "it resumes there"
    assert shop.json("review", "ENG-1")["covered"] == ["src/money.py"]
    shutil.rmtree(linked.root)
    assert "its worktree is gone" in shop.run("fleet").stdout


@pytest.mark.parametrize(
    ("agent", "rule"),
    [("claude", "CLAUDE.local.md"), ("claude", ".claude/rules/a.md"), ("codex", "AGENTS.md")],
)
@pytest.mark.parametrize("state", ["committed", "ignored", "untracked", "edited", "linked"])
def test_a_rule_that_another_worktree_lacks_is_quoted(shop, agent, rule, state):
    if state in ("committed", "edited"):
        shop.write({rule: "Never use tabs.\n" if state == "committed" else "Old.\n"}).commit()
    if state in ("ignored", "linked"):
        shop.write({".gitignore": f"{rule}\n", "docs/rules.md": "Never use tabs.\n"}).commit()
    shop.write({rule: "Never use tabs.\n"})
    if state == "linked":
        (shop.root / rule).unlink()
        (shop.root / rule).symlink_to(shop.root / "docs/rules.md")
    for flags in (["--worktree"], []):  # The second launch resumes in that worktree.
        _, file = launched(shop, "--agent", agent, *flags)
        assert ("Never use tabs." in file.read_text()) == (state != "committed")


@pytest.mark.parametrize("form", ["inline", "file", "personal"])
def test_the_persons_own_settings_are_merged_with_the_hooks(shop, form):
    hook = {"hooks": [{"type": "command", "command": "true"}]}
    own = {"hooks": {"PreToolUse": [hook]}, "permissions": {"deny": ["Read(/a)", "Read(//b)"]}}
    shop.write({"conf/own.json": "\ufeff" + json.dumps(own)})
    extra = {"inline": [f"--settings={json.dumps(own)}"], "file": ["--settings", "conf/own.json"]}
    if form == "personal":
        command = 'agents.claude = ["claude", "--settings", "conf/own.json"]'
        Repo(personal_folder()).write({"config.toml": command})
    seen, _ = launched(shop, "--agent", "claude", "--", *extra.get(form, ()))
    [flag] = [word for word in seen["args"] if word.startswith("--settings")]
    file = Path(flag.partition("=")[2])
    merged = json.loads(file.read_text())
    theirs, ours = merged["hooks"]["PreToolUse"]
    assert theirs == hook and "hook claude" in ours["hooks"][0]["command"]
    folder = shop.root if form == "inline" else shop.root / "conf"
    assert merged["permissions"]["deny"] == [f"Read(/{folder}/a)", "Read(//b)"]
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("agent", "extra", "code", "said"),
    [
        ("claude", ["--settings", "missing.json"], 2, "Cannot add satchel's hooks"),
        ("claude", ['--settings={"hooks": []}'], 2, "laid out wrongly"),
        ("claude", ['--settings={"disableAllHooks": true}'], 0, "No guard"),
        ("claude", ["--bare"], 0, "No guard or bearing: --bare"),
        ("claude", ["--worktree=x"], 2, "satchel's own --worktree"),
        ("codex", ["--disable", "hooks"], 0, "No guard"),
        ("codex", ["-c", "features.hooks=false"], 0, "No guard"),
        ("codex", ["-C", "src"], 2, "cannot guard"),
        ("gemini", ["-w"], 2, "cannot guard"),
    ],
)
def test_no_flag_turns_the_guard_off_in_silence(shop, agent, extra, code, said):
    shop.run("setup", agent, "--yes")
    assert said in shop.run("launch", "ENG-1", "--agent", agent, "--", *extra, code=code).stderr


@pytest.mark.parametrize("agent", ["claude", "copilot"])
def test_a_setting_that_turns_hooks_off_is_named(shop, own_home, agent):
    Repo(own_home).write({f".{agent}/settings.json": '{"disableAllHooks": true}'})
    said = shop.run("launch", "ENG-1", "--agent", agent).stderr
    assert f".{agent}/settings.json sets disableAllHooks" in said


def test_a_flag_that_skips_the_hosts_files_loses_neither_rules_nor_hooks(shop):
    shop.write({"CLAUDE.md": "Never use tabs.\n"}).run("setup", "claude", "--yes")
    seen, file = launched(shop, "--agent", "claude", "--", "--setting-sources=user")
    assert "Never use tabs." in file.read_text() and seen["args"][0].startswith("--settings=")


@pytest.mark.parametrize(
    ("trust", "roots"), [("trusted", '["/data", '), ("untrusted", '["/mine", ')]
)
def test_codex_keeps_the_writable_roots_that_it_would_have_used(shop, own_home, trust, roots):
    setting = 'sandbox_workspace_write.writable_roots = ["{}"]\n'
    trusted = f'projects."{shop.root}".trust_level = "{trust}"'
    Repo(own_home).write({".codex/config.toml": setting.format("/mine") + trusted})
    shop.write({".codex/config.toml": setting.format("/data")}).commit()
    assert roots in " ".join(launched(shop, "--agent", "codex", "--worktree")[0]["args"])


def test_headless_opencode_gets_the_packet_on_standard_input(shop):
    seen = json.loads(shop.run("launch", "ENG-1", "--agent", "opencode", "--", "run").stdout)
    assert seen["args"] == ["run"] and "# satchel packet: ENG-1" in seen["stdin"]


@pytest.mark.parametrize("unit", ["", "t"])
def test_a_packet_that_would_be_cut_is_not_sent_and_a_budget_is_named(shop, unit):
    notes = {f"{n}.md": "".join(f"{n}.{x} {'金额' * 30}\n\n" for x in range(50)) for n in range(20)}
    shop.write(notes).card("ENG-1", files=list(notes))
    flags = ("--agent", "codex", "--budget")
    said = shop.run("launch", "ENG-1", *flags, f"200000{unit}", code=3).stderr
    assert "Codex would cut this packet" in said and fleet(shop.project()) == []
    seen, file = launched(shop, *flags, re.search(r"--budget (\w+)", said)[1])
    assert file.read_text() in seen["args"][-1] and file.stat().st_size > 115_000

    seen, file = launched(shop, "--agent", "claude")
    assert int(seen["env"]["CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"]) >= file.stat().st_size


def test_gemini_gets_a_line_that_it_would_not_attach_in_the_prompt(shop):
    shop.card("ENG-1", "word " * 500 + "@README.md")
    prompt = launched(shop, "--agent", "gemini")[0]["args"][-1]
    assert "word " * 500 + "\\@README.md" in prompt and not re.search(r"[^\\]@", prompt)
    shown = shop.run("launch", "ENG-1", "--agent", "gemini", "--dry-run").stdout
    assert "<the packet>" in shown and "word" not in shown


def test_a_prompt_in_personal_settings_stays_a_pointer(shop):
    Repo(personal_folder()).write({"config.toml": 'agents.codex = ["codex", "exec", "{prompt}"]'})
    seen, file = launched(shop, "--agent", "codex")
    assert seen["args"][:-1] == ["exec"] and "Round." in file.read_text()
    assert "Round." not in seen["args"][-1]


def scouting_with(command):
    settings = f'scout_agent = "mine"\nscouts.mine = ["sh", "-c", "{command}", "{{model}}"]'
    Repo(personal_folder()).write({"config.toml": settings})
    return ("--agent", "codex", "--scout", "--model", "small")


def test_a_scouted_launch_hands_out_the_picks(shop):
    shop.write({"src/far.py": "def unrelated():\n    return 41\n"})
    flags = scouting_with("echo edit src/far.py::unrelated says $0")
    assert "return 41" in launched(shop, *flags)[0]["args"][-1]
    assert "return 41" in shop.run("review", "ENG-1", "--packet").stdout
    assert "says small" in shop.run("why", "ENG-1", "src/far.py::unrelated").stdout


@pytest.mark.parametrize("command", ["exit 1", "echo I cannot help."])
def test_a_scout_that_fails_starts_nothing_and_changes_no_packet(shop, command):
    before = packet_of(shop).text
    assert shop.run("launch", "ENG-1", *scouting_with(command), code=1).stdout == ""
    assert packet_of(shop).text == before and fleet(shop.project()) == []


def test_no_model_is_asked_for_a_launch_that_will_not_happen(shop, agents, tmp_path):
    flags = scouting_with(f"touch {tmp_path}/asked")
    assert "asks no model" in shop.run("launch", "ENG-1", *flags, "--dry-run").stderr
    shop.run("launch", "ENG-1", *flags, "--budget", "50", code=3)
    assert "Add --scout" in shop.run("launch", "ENG-1", "--model", "small", code=2).stderr
    (agents / "codex").unlink()
    shop.run("launch", "ENG-1", *flags, code=1)
    assert not (tmp_path / "asked").exists()


def test_the_usual_agent_comes_from_personal_settings(shop):
    Repo(personal_folder()).write({"config.toml": 'agent = "codex"'})
    assert launched(shop)[0]["env"]["SATCHEL_AGENT"] == "codex"


def test_nothing_starts_without_the_agent_within_no_budget_or_with_a_bad_scope(shop, agents):
    shop.run("launch", "ENG-1", "--agent", "claude", "--budget", "50", code=3)
    shop.run("launch", "ENG-1", "--agent", "claude", "--scope", "../x", "--worktree", code=2)
    assert "Did you mean claude" in shop.run("launch", "ENG-1", "--agent", "claud", code=2).stderr
    (agents / "claude").unlink()
    assert "not on PATH" in shop.run("launch", "ENG-1", "--agent", "claude", code=1).stderr
    assert fleet(shop.project()) == [] and len(shop.git("worktree", "list").splitlines()) == 1


def test_other_agents_come_from_personal_settings_alone(shop):
    settings = '[agents]\nmine = ["codex", "--file={packet}"]'
    shop.write({".satchel/config.toml": settings})
    shop.run("launch", "ENG-1", "--agent", "mine", code=2)
    Repo(personal_folder()).write({"config.toml": settings})
    [flag] = json.loads(shop.run("launch", "ENG-1", "--agent", "mine").stdout)["args"]
    assert "Round." in Path(flag.removeprefix("--file=")).read_text()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_review_names_what_the_packet_lacked_and_links_it(shop, host):
    agent = Agent(shop, host)
    hand_out(shop, Request(agent=host, declared_only=True))
    for path in ("src/money.py", "docs/guide.md", ".env", "/etc/hostname", "missing.py"):
        agent.after(agent.read(path))
    shop.write({"src/export.py": "changed with no hook watching", ".env": ""})
    found = review(shop.project(), shop.project().board.get("ENG-1"))
    assert [(gap.use, gap.path, gap.finding) for gap in found.gaps] == [
        ("changed", "src/export.py", "not in the packet"),
        ("read", "docs/guide.md", "not in the packet"),
    ]
    assert found.covered == ("src/money.py",)
    assert [gap["linkable"] for gap in shop.json("review", "ENG-1", "--link")["gaps"]] == [
        False,
        True,
    ]
    assert "no hook watching" in packet_of(shop, declared_only=True).text


def test_the_fleet_puts_first_what_needs_a_person(shop, agent):
    shop.card("ENG-0").card("ENG-3", notes=["a"])
    shop.write(
        {".satchel/notes/a.md": "---\nconflicts_with: [b]\n---\nA", ".satchel/notes/b.md": "B"}
    )
    shop.commit()
    shop.git("worktree", "add", "../linked")
    linked = Repo(shop.root.with_name("linked"))
    begin(linked, "ENG-0", owner="c", scope=["docs"])
    begin(linked, "ENG-3", owner="d", scope=["tests"])
    begin(linked, "ENG-2", owner="b", scope=["src"])
    begin(shop, "ENG-1", owner="a", scope=["src/money.py"])
    check(shop, [sys.executable, "-c", "exit(1)"])
    agent.before(agent.write("docs/guide.md"))
    flights = fleet(shop.project())
    assert [(x.task, x.bearing.owner, x.evidence) for x in flights] == [
        ("ENG-1", "a", "1 failing"),
        ("ENG-2", "b", "none"),
        ("ENG-3", "d", "none"),
        ("ENG-0", "c", "none"),
    ]
    assert [need.split()[0] for need in flights[0].attention] == [
        "overlaps",
        "refused:",
        "failing:",
    ]
    assert flights[1].attention == ("overlaps ENG-1: src/money.py",)
    assert flights[2].attention[0].startswith("Conflict")


def test_a_refusal_leaves_the_fleet_when_granted_approved_or_dismissed(shop, agent):
    begin(shop, scope=["src"])
    for name in "abc":
        agent.before(agent.write(name), tool_use_id=name)
    authorize(shop.project(), "write", "a")
    agent.after(agent.write("b"), tool_use_id="b")
    assert [each.target for each in fleet(shop.project())[0].refusals] == ["c"]
    assert (dismiss_refusals(shop.project(), "eng-1"), fleet(shop.project())[0].attention) == (
        1,
        (),
    )


def test_two_runs_of_one_agent_are_two_owners(shop):
    for task in ("ENG-1", "ENG-2"):
        shop.run("launch", task, "--agent", "codex")
    assert [row["owner"] for row in shop.json("fleet")["tasks"]] == ["codex", "codex-2"]


def test_someone_who_only_wants_a_packet_meets_none_of_this(shop):
    assert packet_of(shop).text == packet_of(shop, shape="light").text
    assert not (shop.root / ".satchel/local").exists()


def test_each_shape_adds_its_own_and_every_ref_can_be_shown(shop, agent):
    shop.write({".satchel/config.toml": 'check = "make a && make b"\naccess.no_write = ["vendor"]'})
    begin(shop, phase="verification", scope=["src"])
    shop.write({"src/money.py": "changed = True\n"})
    checkpoint(shop.project(), next_step="Cover refunds", blockers=["No data"])
    agent.after(agent.shell("pytest"), "PostToolUseFailure", error="Exit code 1\nE assert 1 == 2")
    light, standard, governed = (packet_of(shop, shape=x) for x in ("light", None, "governed"))
    assert "No data" in light.text and "Cover refunds" not in light.text
    for words in (
        "Next step: Cover refunds",
        "+changed = True",
        "`pytest`: exit 1\nE assert 1 == 2",
    ):
        assert words in standard.text
    assert "satchel run --task ENG-1 -- sh -c 'make a && make b'" in standard.text
    assert standard.shape == "standard" and "Never write: vendor" in governed.text
    for item in governed.items:
        assert "".join(show(shop.project(), item.ref)).strip()


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"title": "Deploy the new checkout"}, 'remote work, "deploy"'),
        ({"title": "Drop the old orders table"}, "destructive work"),
        ({"labels": ["GDPR"]}, "private data"),
        ({"files": [".env"]}, "private data, .env"),
        ({"notes": ["a"]}, "an architecture conflict"),
        ({"title": "Fix a typo in the deploy guide's drop-down"}, None),
    ],
)
def test_governed_is_picked_with_its_reason(shop, fields, reason):
    note = "---\nkind: decision\nconflicts_with: [b]\n---\nA"
    shop.card("ENG-3", **fields).write(
        {".env": "", ".satchel/notes/a.md": note, ".satchel/notes/b.md": "B"}
    )
    packet = packet_of(shop, "ENG-3")
    assert packet.shape == ("governed" if reason else "standard")
    assert not reason or f"governed: {reason}" in packet.text
