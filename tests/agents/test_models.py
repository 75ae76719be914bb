"""Choosing a model and asking it. The programs here are scripts; see also test_real_models.py."""

import json
import os
import signal
import sys
import threading
import time

import pytest

from satchel.agents.hosts import program_for
from satchel.agents.models import Cancelled, model_for
from satchel.records.errors import Failed, SatchelError
from satchel.records.settings import Settings
from satchel.sources.places import personal_folder
from support import Repo


def scout(code):
    return model_for(Settings(scouts={"mine": (sys.executable, "-c", code)}), "mine")


@pytest.fixture
def installed(tmp_path, monkeypatch):
    programs = Repo(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{programs.root}{os.pathsep}{os.defpath}")

    def install(name, code=""):
        programs.write({name: f"#!{sys.executable}\nimport json, os, sys\n{code}"})
        (programs.root / name).chmod(0o755)

    return install


def test_a_command_reads_a_long_prompt_outside_the_project(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("SATCHEL_TASK", "T-1")
    code = "import os, sys; print(os.getcwd(), 'SATCHEL_TASK' in os.environ, sys.stdin.read())"
    prompt = "計算\n" * 200_000 + "end"
    folder, has_task, echoed = scout(code).ask(prompt).split(" ")
    assert (echoed, has_task) == (prompt, "False") and not folder.startswith(str(repo.root))


def test_the_usual_agent_and_model_are_personal(repo, installed):
    installed("claude"), installed("codex")
    usual = 'agent = "codex"\nscout_agent = "claude"\nscout_model = "haiku"\n'
    repo.write({".satchel/config.toml": usual + 'scouts.claude = ["sh"]'})
    with pytest.raises(SatchelError, match="No agent was named"):
        model_for(repo.project().settings)
    Repo(personal_folder()).write({"config.toml": usual})
    settings = repo.project().settings
    assert model_for(settings).description == "Claude Code (haiku, your login, no tools)"
    assert model_for(settings, model="opus").name == "claude opus"
    assert "its default model" in model_for(settings, "codex").description


@pytest.mark.parametrize(
    ("agent", "model", "said"),
    [
        ("claud", "", "Did you mean claude"),
        ("gemini", "", "gemini is not on PATH, so nothing was sent"),
        ("relative", "", "not on PATH"),
        ("plain", "small", "no place for small"),
        ("choosy", "", "needs a model"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(installed, tmp_path, monkeypatch, agent, model, said):
    installed("llm")
    monkeypatch.chdir(tmp_path)
    scouts = {"plain": ("llm",), "choosy": ("llm", "-m", "{model}"), "relative": ("bin/llm",)}
    with pytest.raises(SatchelError, match=said):
        model_for(Settings(scouts=scouts), agent, model)
    assert model_for(Settings(scouts=scouts), "choosy", "a").description.endswith("`llm -m a`")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("exit('Error: 401 Unauthorized')", "login has expired: Error: 401"),
        ("exit('Quota exceeded for this API key')", "rate limit"),
        ("print('\\x1b[31mNo such model\\x1b[0m'); exit(3)", "failed: No such model"),
        ("print(' ')", "empty answer"),
        ("while True: print('x' * 100_000)", "far too much"),
        ("exit('Bad token ghp_' + 'aB3dE6gH9' * 4)", "failed: Bad token (?!ghp_aB3)"),
    ],
)
def test_a_failure_is_explained_in_the_programs_words(code, said):
    with pytest.raises(Failed, match=said):
        scout(code).ask("Pick.")


@pytest.mark.parametrize("how", ["time-out", "cancel", "Ctrl-C"])
def test_a_stopped_program_leaves_no_child_running(tmp_path, how):
    os.mkfifo(pipe := tmp_path / "pipe")
    command = ("sh", "-c", f"sleep 600 > {pipe} & wait")
    cancel = threading.Event()

    def watch():
        with pipe.open() as held:  # Opens once the child runs, and ends once it is dead.
            if how == "cancel":
                cancel.set()
            elif how == "Ctrl-C":
                time.sleep(0.1)
                os.kill(os.getpid(), signal.SIGINT)
            held.read()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    error, said, timeout = (Failed, "in time", 2) if how == "time-out" else (Cancelled, "Stop", 60)
    with pytest.raises(error, match=said):
        model_for(Settings(scouts={"mine": command}), "mine").ask("Pick.", timeout, cancel)
    watcher.join(30)
    assert not watcher.is_alive()


def test_a_hosts_error_is_no_answer_even_when_it_exits_with_0(installed):
    result = {"type": "result", "is_error": True, "result": "Not logged in"}
    installed("claude", f"print('A notice.'); print({json.dumps(result)!r})")
    with pytest.raises(Failed, match="Run `claude auth login`"):
        model_for(Settings(), "claude").ask("Pick.")


def test_a_codex_whose_tools_cannot_be_taken_away_is_sent_nothing(installed, tmp_path):
    installed("codex", f"open('{tmp_path}/seen', 'a').write(sys.stdin.read())")
    with pytest.raises(Failed, match="nothing was sent"):
        model_for(Settings(), "codex").ask("Pick.")
    assert (tmp_path / "seen").read_text() == ""


@pytest.mark.parametrize(
    ("command", "length"),
    [
        ("claude --model opus", 1),
        ("npx -y @anthropic-ai/claude-code --verbose", 3),
        ("cc --model claude-opus", 1),
    ],
)
def test_a_wrapper_is_told_from_the_persons_arguments(command, length):
    words = tuple(command.split())
    settings = Settings(agents={"claude": words})
    assert program_for(settings, "claude") == (words[:length], words[length:])
