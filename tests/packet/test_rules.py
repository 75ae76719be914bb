import re

import pytest

from support import details

FILLER = "Some words about the history of this project and its many parts. " * 9


def test_nested_rules_follow_scope_and_pins(folder):
    folder.write({f"{name}AGENTS.md": f"Rule of /{name}.\n" for name in ("", "api/", "web/")})
    folder.write({"api/a.py": "a = 1\n", "web/w.py": "w = 1\n"}).card("T-1", files=["api/a.py"])
    assert "Rule of /api/" in folder.pack().text
    assert "Rule of /web/" not in folder.pack().text
    pinned = folder.pack(add=["web/w.py"])
    assert [item.origin for item in pinned.items if item.ref == "web/AGENTS.md"] == ["required"]
    assert "Rule of /web/" in pinned.text


def test_a_file_still_to_be_written_brings_its_rules(folder):
    folder.write({"api/CLAUDE.md": "Version every route.\n"}).card("T-1", files=["api/new.py"])
    assert "Version every route." in folder.pack().text


def test_inferred_code_brings_its_nested_rules(repo):
    repo.write({"api/AGENTS.md": "Version every route.\n", "web/AGENTS.md": "Use tabs here.\n"})
    repo.write({"api/a.py": "def truncate_cents(value):\n    return int(value)\n"})
    repo.write({"web/w.py": "def paint():\n    pass\n"}).card("T-1", "Fix `truncate_cents`.")
    text = repo.pack(infer=True).text
    assert "def truncate_cents" in text
    assert "Version every route." in text
    assert "Use tabs" not in text


def test_long_rules_keep_whole_sections_security_first_and_name_the_rest(folder):
    sections = {f"Chapter {n}": FILLER + str(n) for n in range(12)}
    sections["Invoices"] = "An invoice is numbered when it is sent, and keeps that number."
    sections["Security"] = "Tokens stay out of logs.\nThat holds for tests too."
    folder.write({"AGENTS.md": "".join(f"## {k}\n{v}\n\n" for k, v in sections.items())})
    folder.card("T-1", title="Number each invoice")
    assert details(folder.pack())["AGENTS.md"] == "whole"
    packet = folder.pack(budget=3000)
    assert sections["Security"] in packet.text
    assert sections["Invoices"] in packet.text
    assert re.search(r"\[cut: AGENTS.md:\d+-36; Chapter \d, Chapter \d", packet.text)
    assert "read the rest before you start" in packet.text
    assert packet.items[1].cost <= 1000


def test_the_least_of_a_rule_file_is_the_order_to_read_it(folder):
    folder.write({"AGENTS.md": FILLER * 20}).card("T-1")
    assert "AGENTS.md (pointer) — governs the project; read it" in folder.pack(budget=900).text


def test_a_rule_in_two_files_appears_once(folder):
    shared = "- Every change comes with a test.\n"
    folder.write({"AGENTS.md": f"{shared}- Use tabs.\n", "CLAUDE.md": f"- Be brief.\n{shared}"})
    packet = folder.card("T-1").pack()
    assert packet.text.count(shared) == 1
    assert "- Be brief.\n[as in AGENTS.md]\n" in packet.text
    assert packet.principles == ()


def test_an_agent_gets_pointers_to_what_it_loads_and_may_lose_the_others(folder):
    folder.write({"AGENTS.md": "For all.\n", "CLAUDE.md": "For one.\n", "GEMINI.md": "Another.\n"})
    packet = folder.card("T-1").pack(agent="claude")
    got = {item.ref: (item.detail, item.required) for item in packet.items}
    assert got["CLAUDE.md"] == ("pointer", True)
    assert got["AGENTS.md"] == ("whole", True)
    assert got["GEMINI.md"] == ("whole", False)


def test_dropping_a_required_item_is_said_in_the_footer(folder):
    folder.write({"AGENTS.md": "Use tabs.\n"}).card("T-1")
    done = folder.run("pack", "T-1", "--drop", "AGENTS.md")
    assert "Use tabs." not in done.stdout
    assert "Required, but dropped by hand: AGENTS.md" in done.stdout
    assert "is required" in done.stderr


def test_an_ignored_rule_file_is_read_and_an_unreadable_one_is_named(repo):
    repo.write({".gitignore": "CLAUDE.md\n", "CLAUDE.md": "Use tabs.\n", "AGENTS.md": b"caf\xe9"})
    text = repo.card("T-1").pack().text
    assert "Use tabs." in text
    assert "The rule file AGENTS.md was not read: not UTF-8 text" in text


MARKED = "<!-- BEGIN TOOL INTEGRATION -->\n{}<!-- END TOOL INTEGRATION -->\n"
ORDERS = "You must always file a card. Never edit one by hand. This is critical. " * 4
COMMANDS = "You must run `bd ready`, then `bd show`. Never skip `bd close`. " * 4


@pytest.mark.parametrize(
    ("frame", "text"),
    [
        (MARKED, ORDERS),
        ("# === TOOL START ===\n{}# === TOOL END ===\n", ORDERS),
        ("{}", COMMANDS),
        ("## Issue tracking\n{}", ORDERS),
    ],
)
def test_conventions_outrank_a_tools_manual(folder, frame, text):
    manual = frame.format("".join(f"### Cards {n}\n{text}{n}\n\n" for n in range(9)))
    conventions = f"## Guidelines\n\n### Names\n{FILLER}\n\n### Layout\nOne class a file.\n\n"
    folder.write({"AGENTS.md": f"# Agents\nHello.\n\n{manual}\n{conventions}"}).card("T-1")
    packet = folder.pack(budget=4500)
    assert FILLER in packet.text and "One class a file." in packet.text
    assert 0 < packet.text.count("## Cards") < 9


def test_rules_that_are_cut_still_fill_their_third(folder):
    folder.write({"AGENTS.md": "".join(f"## Chapter {n}\n{FILLER}{n}\n\n" for n in range(30))})
    assert 3300 < folder.card("T-1").pack(budget=12_000).items[1].cost < 4100


def test_a_nested_rule_that_a_guess_brings_is_whole_within_the_rules_third(repo):
    rules = "".join(f"## Chapter {n}\n{FILLER}{n}\n\n" for n in range(9))
    repo.write({"api/AGENTS.md": rules, "api/a.py": "def truncate_cents(value):\n    return 1\n"})
    packet = repo.card("T-1", "Fix `truncate_cents`.").pack(infer=True)
    assert details(packet)["api/AGENTS.md"] == "whole"


def test_a_rule_file_that_only_repeats_another_is_no_gap(folder):
    shared = "- Every change comes with a test.\n"
    folder.write({"AGENTS.md": f"{shared}- Use tabs.\n", "CLAUDE.md": shared})
    text = folder.card("T-1").pack().text
    assert "CLAUDE.md (pointer) — says nothing beyond AGENTS.md\n" in text and "Cut:" not in text
