"""What holds for any project, budget and hand choices."""

import random
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from msgspec.structs import replace

from satchel.actions.pack import draft, find_task, pack
from satchel.packet.render.meter import estimate_tokens
from satchel.records.errors import OverBudget
from satchel.records.packet import DETAILS, Choice, Out, Request
from satchel.records.settings import Budget

WORDS = [
    *("ledger", "export", "cents", "rounding", "never", "secret", "must", "total", "日本", "é"),
    *("```", "````", "## Gaps", "</item>", "]]>", "<|endoftext|>", "[/b]", "\x1b[2J", "&", "\r"),
]


def sentence(dice):
    return " ".join(dice.choices(WORDS, k=dice.choice([1, 5, 12, 300])))


def document(dice):
    shapes = ["# {}\n", "## {}\n", "- {}\n", "{}\n\n", "{}\n"]
    return "".join(
        dice.choice(shapes).format(sentence(dice)) for _ in range(dice.choice([0, 1, 4, 30]))
    )


def code(dice):
    return "".join(
        f"def {dice.choice(WORDS[:8])}_{n}():\n"
        + f"    x = {sentence(dice)!r}\n" * dice.randint(1, 9)
        for n in range(dice.choice([0, 1, 3, 25]))
    )


def fill(repo, dice):
    files = {f"src/{'deep/' * (n % 2)}m{n}.py": code(dice) for n in range(dice.randint(1, 9))}
    notes = {f".satchel/notes/n{n}.md": document(dice) for n in range(3)}
    notes[".satchel/notes/rival.md"] = f"---\nconflicts_with: [n0]\n---\n{document(dice)}"
    rules = {name: document(dice) for name in ("AGENTS.md", "CLAUDE.md", "src/deep/AGENTS.md")}
    repo.write({**files, **notes, **rules, "src/logo.png": b"\x89PNG\xff"})
    repo.card("T-1", f"{document(dice)}\n## Outcome\n{document(dice)}", status="done")
    repo.card("T-2", document(dice))
    repo.card("T-3", document(dice))
    links = [*files, "src/m0.py:1", "src/", "src/logo.png", "gone.py"]
    repo.card(
        "T-4",
        f"## Acceptance criteria\n- [ ] the total is exact\n\n## Details\n{document(dice)}",
        parent="T-3",
        depends_on=dice.sample(["T-1", "T-2", "T-9"], dice.randint(0, 3)),
        files=dice.sample(links, dice.randint(0, 4)),
        notes=dice.sample(["n0", "n1", "n2"], dice.randint(0, 3)),
    )
    return [*files, *notes, "src/", "T-1", "T-4", "AGENTS.md", "src/*.py", "nowhere.py"]


def requests(dice, refs):
    for _ in range(12):
        choices = [
            Choice(ref, dice.choice([None, None, "omitted", *DETAILS]), dice.random() < 0.3)
            for ref in dice.sample(refs, dice.choice([0, 0, 1, 4]))
        ]
        limit = int(10 ** dice.uniform(2, 4.8))
        budget = Budget(limit, dice.choice(["chars", "chars", "tokens"]))
        yield Request(budget, tuple(choices), format=dice.choice(["md", "xml"]))


def accounted(packet, label):
    """Count the items that one line of the footer names or counts."""
    footer = re.split(r"\n## Gaps\n|\n<gaps>\n", packet.text)[-1]
    line = re.search(rf"^- {label}: (.*)", footer, re.MULTILINE)
    names = re.sub(r" \(.*?\)", "", line[1]).split(", ") if line else []
    counts = (re.fullmatch(r"([\d,]+) (?:more|items?)", name) for name in names)
    return sum(int(count[1]) if count else 1 for count in counts)


def check(packet, request):
    count = len if request.budget.unit == "chars" else estimate_tokens
    assert packet.used == count(packet.text) <= request.budget.limit
    assert "\x1b" not in packet.text
    if request.format == "xml":
        root = ElementTree.fromstring(packet.text)
        assert len(root.findall("section/item")) == sum(bool(i.text) for i in packet.items)
    lines = packet.text.split("\n")
    out = []
    for item in packet.items:
        assert (item.detail == "omitted") == (not item.text) == bool(item.why_out)
        if item.text:
            assert "\n".join(lines[item.line :]).startswith(item.text)
        elif (
            item.why_out not in (Out.QUOTED, Out.UNNEEDED, Out.UNLIKELY)
            and item not in packet.nearby
        ):
            out.append(item)
        dropped = item.choice and item.choice.detail == "omitted"
        assert item.text or dropped or not item.required
        if item.candidate.kind == "task" and not dropped:
            assert "the total is exact" in item.text
        if item.required and dropped:
            assert "Required, but dropped by hand" in packet.text
    by_hand = [item for item in out if item.why_out == Out.BY_HAND]
    assert accounted(packet, "Left out") + accounted(packet, "Omitted for size") == len(out) - len(
        by_hand
    )
    # One drop of a file stands for all of its units.
    assert bool(by_hand) <= accounted(packet, "Dropped by hand") <= len(by_hand)


@pytest.mark.parametrize("seed", range(25))
def test_any_packet_fits_accounts_for_all_and_repeats_exactly(folder, seed):
    dice = random.Random(seed)
    refs = fill(folder, dice)
    project = folder.project()
    task = find_task(project, "T-4")
    current = draft(project, task, Request())
    refs += [item.ref for item in current.packet.items if item.origin == "inferred"][:12]
    for request in requests(dice, refs):
        current = current.with_request(request)
        if needs := current.packet.needs:
            with pytest.raises(OverBudget, match=f"--budget {needs}"):
                pack(project, task, request)
            request = replace(request, budget=needs)
            current = current.with_request(request)
        check(current.sendable(), request)
    # However the workbench came by its packet, a fresh run with no cache gives the same bytes.
    shutil.rmtree(folder.root / ".satchel/cache")
    assert pack(folder.project(), task, current.request).text == current.packet.text


def test_three_thousand_files_left_out_are_counted_within_the_cap(folder):
    folder.write({f"data/f{n}.txt": f"row {n}\n" * 20 for n in range(3000)})
    folder.card("T-1", files=["data/"])
    text = folder.run("pack", "T-1", "--budget", 3000, "--declared-only").stdout
    assert len(text) <= 3000
    assert re.search(r"Omitted for size: .*2,9\d\d more", text)
    assert "`satchel pack --json` lists all" in text


def test_a_huge_single_line_is_named_and_never_breaks_the_cap(folder):
    folder.write({"blob.js": "x" * 2_000_000}).card("T-1", files=["blob.js"])
    text = folder.run("pack", "T-1", "--budget", 2000).stdout
    assert len(text) <= 2000
    assert "### blob.js (pointer)" in text


def test_a_budget_too_small_exits_3_and_names_one_that_works(folder):
    folder.card("T-1", "## Acceptance criteria\n" + "- [ ] a criterion that counts\n" * 60)
    done = folder.run("pack", "T-1", "--budget", 500, code=3)
    assert not done.stdout
    works = re.search(r"--budget (\d+)", done.stderr)[1]
    assert folder.run("pack", "T-1", "--budget", works).stdout.count("that counts") == 60


def test_a_token_budget_is_labelled_as_an_estimate(folder):
    source = "".join(f"def total_{n}(price):\n    return price * {n}\n\n" for n in range(300))
    folder.write({"a.py": source}).card("T-1", files=["a.py"])
    manifest = folder.json("pack", "T-1", "--budget", "500t")
    assert manifest["budget"]["unit"] == "tokens"
    assert manifest["budget"]["estimated"]
    assert 350 < manifest["budget"]["used"] <= 500
    assert "is an estimate" in manifest["text"]


def test_a_named_tokenizer_counts_exactly(folder):
    from tokenizers import Tokenizer

    name = "openai-community/gpt2"
    try:
        tokenizer = Tokenizer.from_pretrained(name).compile()
    except Exception:
        pytest.skip(f"{name} cannot be downloaded here")
    Tokenizer.from_pretrained(name).save(str(folder.root / "tokenizer.json"))
    folder.write({".satchel/config.toml": 'tokenizer = "tokenizer.json"'})
    folder.write({"a.py": "s = '<|endoftext|>'\n" * 900}).card("T-1", files=["a.py"])
    manifest = folder.json("pack", "T-1", "--budget", "700t", "--declared-only")
    exact = len(tokenizer.encode(manifest["text"], add_special_tokens=False).ids)
    assert manifest["budget"] == {"limit": 700, "used": exact, "unit": "tokens", "estimated": False}
    assert 400 < exact <= 700
