"""What a project hides from agents is not served to them, unless a person pinned it."""

import pytest

from satchel.actions import serve
from satchel.actions.pack import amend, find_task, save_request, saved_request
from satchel.records.errors import SatchelError, Unreadable

HIDDEN = "private/pay roll.py"
CODE = (
    "from base import unit\n\ndef bonus():\n    return unit()\n\ndef salary():\n    return 9000\n"
)


@pytest.fixture
def firm(repo):
    repo.write({".aiderignore": "private/", HIDDEN: CODE, "base.py": "def unit():\n    return 1\n"})
    repo.write({"private/notes.md": "# Plans\n\nSell the firm.", "private/run.log": "error: 9000"})
    repo.card("T-1", files=[HIDDEN, "base.py", "private/run.log"], notes=["private/notes.md"])
    repo.card("T-2", files=[HIDDEN]).commit()
    return repo


def pin(repo, ref):
    project = repo.project()
    task = find_task(project, "T-1")
    save_request(project, task, amend(project, saved_request(project, task), add=[ref]))


def packet(repo, name="T-1", scope=()):
    project = repo.project()
    return serve.served_packet(project, serve.served_task(project, name), None, scope, "").text


def text(repo, ref):
    return "".join(serve.served_text(repo.project(), ref))


@pytest.mark.parametrize("scope", [(), ("private",), ("**/*.py",)])
def test_a_packet_names_hidden_files_and_quotes_none(firm, scope):
    served = packet(firm, scope=scope)
    assert "9000" not in served and "Sell the firm" not in served
    assert "hidden from agents" in served
    assert "def salary" in firm.run("show", "salary").stdout  # A person still sees it.


@pytest.mark.parametrize(
    "ref", [HIDDEN, f"{HIDDEN}::salar", "salary", "notes.md#plans", "private/run.log", "link.py"]
)
def test_no_spelling_shows_a_hidden_file(firm, ref):
    (firm.root / "link.py").symlink_to(HIDDEN)
    with pytest.raises(Unreadable, match="hidden from agents"):
        text(firm, ref)


def test_nor_does_a_folder_a_diff_or_a_task_file(firm):
    firm.write({HIDDEN: CODE.replace("9000", "9001"), "private/new.txt": "9002"})
    assert "900" not in text(firm, "private/") + text(firm, "diff:HEAD")
    with pytest.raises(Unreadable, match="hidden from agents"):
        packet(firm, "private/notes.md")


def test_a_pin_opens_its_own_lines_and_its_own_tasks_packet(firm):
    pin(firm, f"{HIDDEN}::bonus")
    assert "def bonus" in packet(firm) and "def bonus" in text(firm, f"{HIDDEN}::bonus")
    assert "def salary" not in packet(firm)
    assert "def bonus" not in packet(firm, "T-2")
    with pytest.raises(Unreadable):
        text(firm, HIDDEN)


def test_a_pinned_folder_counts_only_if_it_is_the_hidden_one(firm):
    pin(firm, ".")
    assert "9000" not in packet(firm)
    pin(firm, "private/")
    assert "def salary" in packet(firm)


def test_impact_goes_through_hidden_files_without_showing_them(firm):
    firm.write(
        {"private/rates.py": CODE, "test_pay.py": "from private.rates import bonus\nbonus()"}
    )
    found = serve.served_impact(firm.project(), ["base.py::unit"])
    assert [row.ref for row in found.tests] == ["test_pay.py"]
    assert "private/" not in repr((found.tasks, found.files, found.tests))
    assert "2 affected files hidden from agents" in found.gaps
    with pytest.raises(SatchelError, match="hidden from agents"):
        serve.served_impact(firm.project(), [HIDDEN])


def test_a_rule_file_that_git_ignores_is_shown_as_it_is_packed(repo):
    repo.write({".gitignore": "*.local.md", "CLAUDE.local.md": "Be brief.", "a.local.md": "Mine"})
    assert text(repo, "CLAUDE.local.md") == "Be brief.\n"
    with pytest.raises(Unreadable):
        text(repo, "a.local.md")
