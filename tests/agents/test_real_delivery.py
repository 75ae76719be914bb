"""A packet reaches the model of each real agent CLI whole, or is not sent."""

import re

import pytest

from real_hosts import PACKET, Claude, Codex, Copilot, Gemini, OpenCode, needs_clis, staged, texts

pytestmark = needs_clis
WORDS = {"Latin": "rounding ", "Chinese": "金额四舍五入", "emoji": "💶🧾"}
ODD = 'See @notes.txt and "@~/notes.txt", $HOME, `date`, <b>, \\@ and {file}.\n'
DROP = ("--drop", "notes.txt")  # So that only the host could bring it in.


@pytest.fixture(params=[Claude, Codex, Gemini, Copilot, OpenCode])
def stage(request, repo, tmp_path):
    with staged(request.param(), repo, tmp_path) as stage:
        for folder in (repo, stage.home):
            folder.write({"notes.txt": "PLANTED text"})
        stage.env["XDG_CACHE_HOME"] = str(tmp_path / "home/Zoë's cache (1)")
        yield stage


def fill(repo, word):
    """Give ENG-1 more than the default budget holds."""
    line = (word * 40)[:60]
    notes = {f"n{n}.md": "".join(f"{n}.{at} {line}\n\n" for at in range(50)) for n in range(12)}
    repo.write(notes).card("ENG-1", ODD, files=list(notes))
    repo.commit()


def preview(stage):
    return stage.repo.run("pack", "ENG-1", "--agent", stage.host.name, *DROP, env=stage.env).stdout


def seen(request):
    """Return what the model reads, less the line numbers that Claude Code gives a file."""
    return re.sub(r"(?m)^\d+\t", "", texts(request))


@pytest.mark.parametrize("script", WORDS)
def test_the_first_request_holds_the_whole_packet(stage, script):
    fill(stage.repo, WORDS[script])
    previewed = preview(stage)
    assert len(previewed) > 28_000 and ODD in previewed
    sent = stage.play(stage.launch(*DROP))
    assert previewed.strip() in seen(stage.turns[0]) and "PLANTED" not in sent


@pytest.mark.parametrize("body", ["word " * 700, "a\n" * 2500], ids=["long line", "many lines"])
def test_an_odd_shape_arrives_whole(stage, body):
    stage.repo.card("ENG-1", f"{body}\nSee @notes.txt")
    previewed = preview(stage)
    sent = stage.play(stage.launch(*DROP))
    assert previewed.strip() in seen(stage.turns[0]).replace("\\@", "@") and "PLANTED" not in sent


@pytest.mark.parametrize("script", ["Latin", "Chinese"])
def test_over_mcp_a_packet_arrives_whole_or_with_a_budget_that_works(stage, script):
    repo, start = stage.repo, [stage.host.name, *stage.host.headless, "go"]
    fill(repo, WORDS[script])
    repo.run("setup", stage.host.name, "--yes", env=stage.env)
    wait = [("shell", "sleep 8")] * (stage.host.name == "codex")  # It does not wait for a server.
    stage.play(start, *wait, ("mcp", "pack", {"task": "ENG-1", "budget": 90_000}))
    refusal = re.search(r"would cut this packet.*\s*Use --budget (\d+)", seen(stage.turns[-1]))
    budget = int(refusal[1]) if refusal else 90_000
    notes = {"refs": [f"n{n}.md" for n in range(12)]}
    stage.play(
        start, *wait, ("mcp", "pack", {"task": "ENG-1", "budget": budget}), ("mcp", "show", notes)
    )
    packet = repo.run("pack", "ENG-1", "--budget", budget, env=stage.env).stdout
    assert packet.strip() in seen(stage.turns[-2])
    assert "==> n1.md <==" in seen(stage.turns[-1])
    assert "[Cut for size. Call again with offset=" in seen(stage.turns[-1])


def test_a_rule_that_is_left_to_the_host_reaches_the_model(stage):
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    size = 30_000 if stage.host.name == "codex" else 190_000
    rules = {name: f"Be kind in {name}.\n" * (size // 50) + f"End of {name}.\n" for name in names}
    stage.repo.write(rules).card("ENG-1", "Round.").commit()
    items = stage.repo.json("pack", "ENG-1", "--agent", stage.host.name, env=stage.env)["items"]
    left = [item["ref"] for item in items if "loads it by itself" in item["reason"]]
    stage.play([word for word in stage.launch() if word != "--trust-folder"])
    assert left and all(rules[name].strip() in seen(stage.turns[0]) for name in left)


@pytest.mark.parametrize("flag", ["--bare", "--safe-mode"])
@pytest.mark.parametrize("stage", [Claude], indirect=True)
def test_a_flag_that_strips_claude_code_loses_neither_packet_nor_rules(stage, flag):
    stage.repo.write({"CLAUDE.md": "Never use tabs.\n"}).card("ENG-1", "Round halves up.")
    del stage.env["XDG_CACHE_HOME"]
    script = [("read", PACKET)] if flag == "--bare" else []  # There it attaches nothing.
    sent = stage.play([*stage.launch(), flag], *script)
    assert "Round halves up." in sent and "Never use tabs." in sent
