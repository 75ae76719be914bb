"""The benchmark's scripts, run as a reader would run them, on a small history of their own."""

import json
import shlex
import subprocess
import sys
import tomllib

import pytest

from support import CHECKOUT, SATCHEL

BENCHMARKS = CHECKOUT / "benchmarks"
TAX = "def tax(price):\n" + "".join(f"    rate_{n} = price * {n}  # band\n" for n in range(2, 31))
CARD = "---\nid: task-1\ntitle: Round the tax\nstatus: To Do\n---\n\nRound each band's price.\n"
CARD_PATH = "backlog/tasks/task-1 - Round-the-tax.md"


class History:
    """A repository `acme/shop` that lies in its own folder of mirrors."""

    def __init__(self, folder):
        self.folder = folder
        self.mirrors = folder / "mirrors"
        self.root = self.mirrors / "acme+shop"
        self.root.mkdir(parents=True)
        self.git("init", "--quiet")

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *who, *arguments], cwd=self.root, text=True)

    def commit(self, message, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)

    def round_the_tax(self, card=CARD):
        """Commit a card, and then its work: two sites in source, and one in the settings."""
        before = {"tax.py": TAX, "shop.toml": "a = 1\n", "CHANGELOG.md": "old\n", CARD_PATH: card}
        self.commit("Start", before)
        code = TAX
        for line in (3, 5, 25):
            code = code.replace(f"price * {line} ", f"round(price * {line}) ")
        after = {"tax.py": code, "shop.toml": "a = 2\n", "CHANGELOG.md": "new\n"}
        self.commit("TASK-1: round the tax", after)

    def script(self, name, *arguments):
        command = [sys.executable, BENCHMARKS / name, "--mirrors", self.mirrors, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=self.folder)

    def mint(self, *arguments):
        result = self.script("mint.py", "acme/shop", *arguments)
        assert result.returncode == 0, result.stderr
        (self.folder / "cases.jsonl").write_text(result.stdout)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def replay(self, *arguments):
        result = self.script("replay.py", "cases.jsonl", "--json", "scores.json", *arguments)
        assert result.returncode == 0, result.stderr
        [score] = json.loads((self.folder / "scores.json").read_text())
        return score


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.fixture
def minted(history):
    history.round_the_tax()
    history.mint()
    return history


def printing(text, *flags):
    return shlex.join([sys.executable, "-c", "import sys; print(sys.argv[1])", text, *flags])


def test_a_card_and_its_commit_become_pointers(history):
    history.round_the_tax()
    [case] = history.mint()
    assert case["task"] == "TASK-1"
    assert [case["fix"], case["base"]] == history.git("rev-list", "HEAD").split()
    assert [site["lines"] for site in case["sites"]] == [[3, 5], [25, 25]]
    assert [site["marks"] for site in case["sites"]] == [[3, 4, 5], [24, 25, 26]]
    assert case["other_sites"] == [{"path": "shop.toml", "lines": [1, 1]}]
    assert "Round" not in json.dumps(case)


@pytest.mark.parametrize(
    "card",
    [
        CARD.replace("To Do", "Done"),
        CARD + "\n## Implementation Notes\n\nThe bands are in tax.py.\n",
        CARD + "rate_3 = round(price * 3)  # band\nrate_5 = round(price * 5)  # band\n",
    ],
    ids=["finished", "work logged", "quotes its patch"],
)
def test_a_card_that_knows_its_answer_is_left_out(history, card):
    history.round_the_tax(card)
    assert history.mint() == []


def test_a_card_with_two_commits_is_left_out(history):
    history.round_the_tax()
    history.commit("Undo TASK-1", {"tax.py": TAX})
    assert history.mint() == []


def test_known_cases_are_not_minted_again(minted):
    assert minted.mint("--without", "cases.jsonl") == []


def test_an_issue_is_read_from_its_data_file(history):
    history.round_the_tax()
    row = {
        "instance_id": "acme__shop-7",
        "base_commit": history.git("rev-parse", "HEAD~").strip(),
        "patch": history.git("diff", "HEAD~", "HEAD"),
        "problem_statement": "The price has too many digits",
    }
    history.commit("Collect", {"issues.jsonl": json.dumps(row)})
    [case] = history.mint("--issues", "acme/shop:issues.jsonl")
    assert [site["lines"] for site in case["sites"]] == [[3, 5], [25, 25]]
    assert "digits" not in json.dumps(case)
    score = history.replay("--run", "cat {task}")
    assert (score["sites"], score["size"]) == (0, len(row["problem_statement"]) + 1)


@pytest.mark.parametrize(
    ("command", "sites"),
    [("cat tax.py", 1), ("head -n 4 tax.py", 0.5), ("head -n 3 tax.py", 0), ("false", 0)],
)
def test_a_site_counts_with_over_half_of_its_marks(minted, command, sites):
    assert minted.replay("--run", command)["sites"] == sites


def test_a_packet_over_its_budget_scores_nothing(minted):
    score = minted.replay("--run", "cat tax.py", "--budget", str(len(TAX) - 1))
    assert score["sites"] == 0
    assert "over budget" in score["failure"]


def test_only_short_printed_ranges_locate_and_rules_add_no_size(minted):
    manifest = {
        "text": "Be kind. 20-30 1-900",
        "items": [{"kind": "rule", "detail": "whole", "cost": 9}],
        "nearby": [{"path": "tax.py", "lines": lines} for lines in ([20, 30], [1, 900], [2, 6])],
    }
    score = minted.replay("--run", printing(json.dumps(manifest), "--json"))
    assert (score["sites"], score["located"], score["size"]) == (0, 0.5, 11)


def test_the_baseline_finds_source_by_its_words(minted):
    assert minted.replay("--bm25")["sites"] == 1
    assert minted.replay("--bm25", "--budget", "500")["sites"] == 0


def test_satchel_is_scored_from_its_manifest(minted):
    command = f"{shlex.quote(str(SATCHEL))} pack {{task}} --json --budget {{budget}}"
    score = minted.replay("--run", command)
    assert (score["failure"], score["sites"]) == ("", 1)


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_missing_mirror_is_named_and_can_be_cloned(minted, rewritten):
    if rewritten:  # Only a pull request still holds the case's commits.
        minted.git("update-ref", "refs/pull/1/head", "HEAD")
        fresh_start = minted.git("commit-tree", "-m", "Begin again", "HEAD^{tree}").strip()
        minted.git("reset", "--quiet", fresh_start)
    host = minted.folder / "host"
    (host / "acme").mkdir(parents=True)
    minted.root.rename(host / "acme/shop")
    assert "acme/shop has no mirror" in minted.script("replay.py", "cases.jsonl", "--bm25").stderr
    assert minted.script("clone.py", "cases.jsonl", "--host", host.as_uri()).returncode == 0
    assert minted.replay("--bm25")["sites"] == 1


def test_shipped_cases_hold_no_text_and_keep_the_held_out_repositories_apart():
    repos = {}
    for file in (BENCHMARKS / "cases").glob("*.jsonl"):
        rows = [json.loads(line) for line in file.read_text().splitlines()]
        assert [row["id"] for row in rows if "issue" in row] == []
        repos[file.stem] = {row["repo"] for row in rows}
    folds = tomllib.loads((BENCHMARKS / "cases/folds.toml").read_text())["folds"]
    held_out = repos.pop("heldout")
    fitted = set().union(*repos.values())
    assert held_out.isdisjoint(fitted)
    assert sorted(repo for fold in folds for repo in fold) == sorted(fitted)
