import hashlib
import os
import re
import subprocess
import sys
import time

import pytest
from platformdirs import user_config_path

from satchel.actions.pack import find_task, save_request
from satchel.cli.parser import SUMMARIES
from satchel.records.packet import Choice, Request
from satchel.records.settings import Budget
from satchel.sources.places import personal_folder
from support import SATCHEL, Repo


@pytest.fixture
def shop(repo):
    repo.sample("checkout").commit()
    return repo


def test_the_manifest_holds_the_exact_packet(shop):
    manifest = shop.json("pack", "eng-2")
    assert manifest["text"] == shop.run("pack", "ENG-2").stdout
    assert manifest["digest"] == hashlib.sha256(manifest["text"].encode()).hexdigest()
    assert manifest["budget"]["used"] == len(manifest["text"])
    assert (manifest["version"], manifest["task"], manifest["budget"]["limit"]) == (
        1,
        "ENG-2",
        6000,
    )
    outcome = next(item for item in manifest["items"] if item["ref"] == "ENG-1")
    assert (outcome["kind"], outcome["origin"], outcome["detail"]) == (
        "outcome",
        "declared",
        "whole",
    )
    assert set(shop.json("pack", "--schema")["required"]) == set(manifest)


def test_every_printed_ref_works_in_show_why_add_and_drop(shop):
    details = {item["ref"]: item["detail"] for item in shop.json("pack", "ENG-2")["items"]}
    refs = list(details)
    assert len(refs) > 5
    for ref, detail in details.items():
        assert shop.run("show", ref).stdout
        verdict = " is out: " if detail == "omitted" else f" is in: {detail}"
        assert verdict in shop.run("why", "ENG-2", ref).stdout
    added = shop.json("pack", "ENG-2", *(f"--add={ref}" for ref in refs))["items"]
    dropped = shop.json("pack", "ENG-2", *(f"--drop={ref}" for ref in refs))["items"]
    assert {item["origin"] for item in added} == {"required", "manual"}
    assert {item["detail"] for item in dropped} == {"omitted"}


def test_a_task_may_be_a_file_standard_input_or_text(folder, tmp_path):
    text = "# Fix the café\n\nSee a.py.\n\n## Acceptance criteria\n- it works\n"
    folder.write({"a.py": "a = 1\n", "task.md": "\ufeff" + text.replace("\n", "\r\n")})
    (tmp_path / "outside.md").write_text(text)
    pasted = folder.json("pack", "--text", text)
    assert "a = 1" in pasted["text"]
    assert folder.json("pack", "-", input=text) == pasted
    assert folder.json("pack", tmp_path / "outside.md") == pasted
    assert folder.run("pack", "task.md").stdout == pasted["text"].replace(pasted["task"], "task.md")
    assert "it works" in folder.run("show", pasted["task"]).stdout


def test_saved_choices_apply_and_flags_go_on_top_for_one_run(shop):
    project = shop.project()
    saved = Request(Budget(5000), (Choice("src/checkout.py", "omitted"), Choice("gone.py")))
    save_request(project, find_task(project, "ENG-2"), saved)
    assert "def charge" in shop.run("pack", "ENG-2", "--add", "src/checkout.py").stdout
    manifest = shop.json("pack", "ENG-2")
    assert manifest["budget"]["limit"] == 5000
    assert "Dropped by hand: src/checkout.py" in manifest["text"]
    assert "gone.py (no longer found)" in manifest["text"]


def test_why_names_a_budget_or_flag_that_brings_an_item_in(folder):
    folder.write({f"f{n}.txt": f"line {n}\n" * 60 for n in range(9)})
    folder.card("T-1", files=[f"f{n}.txt" for n in range(8)])
    said = folder.run("why", "T-1", "f7.txt", "--budget", 1500).stdout
    assert "is out: omitted for size" in said
    budget = re.search(r"--budget (\d+)", said)[1]
    assert "line 7" in folder.run("pack", "T-1", "--budget", budget).stdout
    assert "satchel link T-1 f8.txt" in folder.run("why", "T-1", "f8.txt", "--declared-only").stdout


def test_show_prints_symbols_lines_and_sections(folder):
    code = "class A:\n    def f(self):\n        return 1\n\nclass B:\n    def f(self): ...\n"
    folder.write(
        {"a.py": code, "p.md": "# Plan\n## Roll-out (v2)\nSlowly.\n## Next\n", "T-1": "file"}
    )
    folder.card("T-1")
    assert folder.run("show", "a.py::A.f").stdout == "    def f(self):\n        return 1\n"
    assert folder.run("show", "a.py:3").stdout == "        return 1\n"
    assert folder.run("show", "p.md#roll-out-v2").stdout == "## Roll-out (v2)\nSlowly.\n"
    assert "a.py::A.f, a.py::B.f" in folder.run("show", "a.py::f", code=2).stderr
    assert "Title of T-1" in folder.run("show", "T-1").stdout
    assert folder.run("show", "./T-1").stdout == "file\n"


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("pack", "ENG-22"), "Did you mean ENG-2"),
        (("pack", "ENG-2", "--add", "src/monee.py"), "Did you mean src/money.py"),
        (("pack", "ENG-2", "--add", "*.rs"), "No file matches"),
        (("pack", "ENG-2", "--budget", "lots"), "not a budget"),
        (("pack", "ENG-2", "--budget", "0"), "not a budget"),
        (("pack", "ENG-2", "--diff", "nowhere"), "does not know the revision nowhere"),
        (("pack", "--text", " "), "empty"),
        (("pack",), "No task was given"),
        (("pakc",), "Did you mean pack"),
        (("show", "src/money.py:900"), "has lines 1 to"),
        (("tasks", "-C", "nowhere"), "not a folder"),
        (("tasks", "--source", "nowhere.csv"), "no such file"),
    ],
)
def test_bad_usage_exits_2_with_a_remedy(shop, args, said):
    done = shop.run(*args, code=2)
    assert said in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_shows_examples(folder, name):
    assert f"satchel {name}" in folder.run(name, "--help").stdout.partition("Examples:")[2]


def test_reading_writes_nothing_but_the_cache(shop):
    for args in (("tasks",), ("pack", "ENG-2"), ("show", "ENG-1"), ("check",), ("impact", "ENG-1")):
        shop.run(*args)
    assert shop.git("status", "--porcelain", "--ignored") == "!! .satchel/cache/"


def test_a_subfolder_or_linked_worktree_finds_its_project(shop, tmp_path):
    expected = shop.run("pack", "ENG-3", "--add", "src/checkout.py").stdout
    assert shop.run("-C", "src", "pack", "ENG-3", "--add", "checkout.py").stdout == expected
    assert not (shop.root / "src/.satchel").exists()
    project = shop.project()
    save_request(project, find_task(project, "ENG-2"), Request(Budget(4321)))
    shop.git("worktree", "add", "-q", str(tmp_path / "second"))
    assert Repo(tmp_path / "second").json("pack", "ENG-2")["budget"]["limit"] == 4321


def test_output_is_utf8_in_a_legacy_locale_and_holds_no_escape_codes(folder):
    folder.card("T-1", "\x1b[2J\a\r", title="é 日本 \x1b[31m")
    legacy = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for args in (("tasks",), ("pack", "T-1"), ("show", "T-1")):
        text = folder.run(*args, env=legacy).stdout
        assert "é 日本 ␛[31m" in text
        assert not set(text) & set("\x1b\a\r")


def test_a_closed_pipe_or_full_disk_shows_no_traceback(shop):
    read, write = os.pipe()
    os.close(read)
    outputs = [write, *([os.open("/dev/full", os.O_WRONLY)] if os.path.exists("/dev/full") else [])]
    for output in outputs:
        argv = [SATCHEL, "pack", "ENG-2"]
        done = subprocess.run(argv, cwd=shop.root, stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        assert done.returncode in (1, 141)
        assert "Traceback" not in done.stderr
        assert "Exception" not in done.stderr


def test_settings_are_checked_and_unknown_keys_are_warned_of(folder, own_home):
    folder.card("T-1").write({".satchel/config.toml": '\ufeffbudget = "9k"\r\ncolour = 1\r\n'})
    done = folder.run("pack", "T-1", "--json")
    assert '"limit": 9000' in done.stdout
    assert "unknown setting colour" in done.stderr
    checked = folder.run("check", code=1)
    assert "unknown setting colour" in checked.stdout
    assert "unknown setting colour" not in checked.stderr
    folder.write({".satchel/config.toml": '[agents]\nx = ["sh"]\n'})
    assert folder.project().settings.agents == {}
    for text, said in (("budget = [", "not valid TOML"), ("access.no_read = 3", "access.no_read")):
        assert said in folder.write({".satchel/config.toml": text}).run("tasks", code=2).stderr


@pytest.mark.parametrize("args", [("tasks",), ("pack", "ENG-2"), ("impact", "src/money.py")])
def test_a_warm_command_loads_no_heavy_library(shop, args):
    time.sleep(0.05)  # Files newer than one clock tick are never cached.
    shop.run(*args)
    argv = [sys.executable, "-X", "importtime", "-m", "satchel", *args]
    done = subprocess.run(argv, cwd=shop.root, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.split("\n")}
    assert "satchel.cli.parser" in loaded
    assert not loaded & {"textual", "rich", "pydantic", "networkx", "mcp", "yaml"}
    assert not loaded & {"shutil", "tempfile"} or sys.platform != "linux"


@pytest.mark.parametrize("setting", [None, "", "relative/path", "/etc/elsewhere"])
def test_the_personal_folder_is_the_platforms_own(setting, monkeypatch):
    if setting is not None:
        monkeypatch.setenv("XDG_CONFIG_HOME", setting)
    assert personal_folder() == user_config_path("satchel", appauthor=False)


def test_the_shell_completes_task_ids(shop):
    script = """eval "$(satchel completion bash)"; COMP_LINE="satchel pack ENG-"
        COMP_POINT=${#COMP_LINE} COMP_TYPE=9; _python_argcomplete satchel; echo ${COMPREPLY[@]}"""
    env = os.environ | {"PATH": f"{os.path.dirname(SATCHEL)}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=shop.root, env=env, capture_output=True)
    assert done.stdout.split() == [b"ENG-1", b"ENG-2", b"ENG-3", b"ENG-4"]


def test_open_tasks_are_listed_last(folder):
    listed = folder.card("T-1").card("T-2", status="done").run("tasks").stdout
    assert listed.index("T-2") < listed.index("T-1")


def test_a_usage_error_shows_escape_codes_as_text(folder):
    said = folder.run("tasks", "--\x1b[2J", code=2).stderr
    assert "unrecognized arguments: --␛[2J" in said


def test_a_title_with_a_control_character_keeps_its_columns(folder):
    folder.card("T-1", title="One\ttwo").card("LONG-10", title="Three")
    assert "ready     T-1      One two" in folder.run("tasks").stdout


def test_a_dangling_link_is_reported_in_the_file_that_holds_it(folder):
    folder.card("T-1").write({".satchel/links.toml": '[tasks.T-1]\nfiles = ["gone.py"]\n'})
    assert ".satchel/links.toml:1: T-1 links gone.py" in folder.run("check", code=1).stdout
