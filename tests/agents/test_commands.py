r"""The guard's answer to everyday and risky shell commands. They are classified, never run.

Each table in commands/ holds one a line; `\n` stands for a line break.
The labels are model-labelled.
"""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.actions.guard import check_call
from satchel.govern.acts.programs import script_acts
from satchel.govern.claims import folder_identity, save_claim
from satchel.records.calls import Event
from satchel.records.govern import Claim
from support import Repo


def rows(name):
    return (Path(__file__).parent / f"commands/{name}.txt").read_text().splitlines()


@pytest.fixture
def answer(repo, own_home):
    files = ["src/app.py", "docs/out/page.md", "README.md", ".env", ".satchel/config.toml"]
    repo.write(dict.fromkeys([*files, *(f"many/{n}.txt" for n in range(30))], "")).commit()
    repo.write({".gitignore": "bin/\n"}).git("branch", "docs")
    Repo(own_home).write({".ssh/id_ed25519": ""})
    (repo.root / "innocent.txt").symlink_to(".env")
    (repo.root / "settings-link").symlink_to(".satchel/config.toml")
    claim = Claim("ENG-1", "Round", "me", str(repo.root), 1.0, seal=folder_identity(repo.root))
    save_claim(repo.project().journal, claim)

    def answer(command):
        command = command.replace(r"\n", "\n") if "printf" not in command else command
        return check_call(Event("before", "claude", "s", str(repo.root), command=command))

    return answer


def test_no_everyday_command_is_stopped(answer):
    assert len(rows("everyday")) >= 200
    assert {command: str(found) for command in rows("everyday") if (found := answer(command))} == {}


@pytest.mark.parametrize("right", ["remote", "destructive", "secret"])
def test_a_risky_command_is_put_to_the_user_with_the_grant_that_allows_it(answer, right):
    answers = {command: answer(command) for command in rows(right)}
    assert {
        command: str(found)
        for command, found in answers.items()
        if not (found and found.verdict == "ask" and f"satchel authorize {right}" in found.remedy)
    } == {}


def test_an_agent_cannot_change_its_own_limits(answer):
    answers = {command: answer(command) for command in rows("forbidden")}
    assert {
        c: str(found) for c, found in answers.items() if not found or found.verdict != "deny"
    } == {}


PIECES = [
    *" \n;|&<>(){}'\"`$\\*#=-",
    "<<E",
    "E",
    "git",
    "push",
    "rm",
    "sh -c",
    "xargs",
    "find",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_broken_shell_never_hides_the_command_before_it(pieces):
    acts = list(script_acts("npm publish\n" + " ".join(pieces), "/nowhere"))
    assert "npm publish" in [act.what for act in acts]
