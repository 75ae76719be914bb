"""Every ref that a packet prints can be typed back, and a card reaches only what it may."""

import base64
import re

import pytest

from satchel.actions.pack import amend, find_task, pack, save_request
from satchel.actions.show import show
from satchel.actions.why import why
from satchel.records.errors import SatchelError
from satchel.records.packet import Choice, Request
from satchel.records.settings import Budget
from satchel.sources import files
from satchel.sources.access import catalogs
from support import Repo, details

CODE = "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(200))


def shown(repo, ref):
    return "".join(show(repo.project(), ref))


def asked(repo, ref, task="T-1", budget=32_000):
    project = repo.project()
    return why(project, find_task(project, task), ref, Request(Budget(budget), declared_only=True))


def causes(packet):
    return {item.ref: item.why_out for item in packet.items if item.why_out}


@pytest.mark.parametrize("task", ["T-1", "issue.md"])
def test_every_printed_ref_works_in_show_why_add_and_drop(repo, task):
    names = ["big#1.py", "./t-2", "no\u00a0break.py"]
    repo.write({"big#1.py": CODE, "t-2": "a file\n", "no\u00a0break.py": "x = 1\n"})
    repo.card("T-1", "Go.\n## History\nOld.", files=names, depends_on=["T-2"], owner="sam")
    repo.card("T-2", "Base.\n## Plan\nSteps.", status="done")
    repo.write(
        {
            ".satchel/tasks/twin.md": "---\nid: T-2\ntitle: The twin\n---\nOther.\n",
            ".satchel/config.toml": 'check = "make test"\n',
            "issue.md": f"---\nfiles: [{', '.join(names)}]\nowner: sam\n---\n# Go\n",
        }
    )
    packet = repo.pack(task, 3000)
    refs = [*details(packet), *re.findall(r"\[cut: (\S+:\d+-\d+)", packet.text)]
    assert {f"{task}#verify", "./t-2", names[2]} < set(refs)
    assert any(ref.startswith("big#1.py:") for ref in refs)
    for ref in refs:
        assert shown(repo, ref).strip(), ref
        assert asked(repo, ref, task)[0].origin, ref
        assert details(repo.pack(task, add=[ref]))[ref] == "whole", ref
        assert details(repo.pack(task, drop=[ref]))[ref] == "omitted", ref
    assert shown(repo, "./t-2") == "a file\n"
    assert "The twin" in shown(repo, ".satchel/tasks/twin.md:1")


@pytest.mark.parametrize("ref", ["evidence:4", "diff:nope", "T-1#nope", f"evidence:{'9' * 5000}"])
def test_a_ref_that_names_nothing_is_an_error_everywhere(repo, ref):
    repo.card("T-1").commit()
    for attempt in (shown, asked, lambda repo, ref: repo.pack(add=[ref])):
        with pytest.raises(SatchelError) as caught:
            attempt(repo, ref)
        assert caught.value.exit_code == 2


def test_a_link_or_saved_pin_whose_file_is_gone_is_named_and_can_be_dropped(repo):
    repo.card("T-1", files=["gone.py"])
    project = repo.project()
    task = find_task(project, "T-1")
    saved = Request(choices=(Choice("lost.py"),), declared_only=True)
    save_request(project, task, saved)
    assert causes(pack(project, task)) == {"gone.py": "no such file", "lost.py": "no longer found"}
    request = amend(project, saved, drop=["gone.py", "lost.py"], task=task)
    assert "Left out" not in pack(project, task, request).text


def test_why_offers_only_remedies_that_work(repo):
    repo.card("T-1", depends_on=["T-2"], files=["big.py", "local.py"])
    repo.card("T-2", "## History\nOld.", status="done")
    repo.write({"big.py": CODE, "local.py": "x = 1\n", ".gitignore": "local.py\n"})
    assert asked(repo, "T-2#history")[0].remedy == "--add 'T-2#history' brings it in."
    assert asked(repo, "local.py")[0].remedy == "--add local.py brings it in."
    budget = re.search(r"--budget (\d+)", asked(repo, "big.py", budget=2000)[0].remedy)[1]
    assert details(repo.pack(budget=int(budget)))["big.py"] == "whole"


def test_a_log_from_elsewhere_can_be_shown_by_the_ref_that_added_it(repo, tmp_path):
    log = tmp_path / "ci.log"
    log.write_bytes(b"ok\n" * 3_000_000 + b"error: caf\xe9\n")
    assert str(log) in details(repo.card("T-1").pack(add=[str(log)]))
    assert shown(repo, str(log)).endswith("ok\nerror: caf\ufffd\n")
    with pytest.raises(SatchelError, match="outside the project"):
        list(show(repo.project(), str(log), by_hand=False))


@pytest.mark.parametrize(
    ("task", "hidden"),
    [("docs/task.md", "docs/diary.md"), ("T-1", ".satchel/diary.md"), ("1-s/T001", "specs/x.md")],
)
def test_a_card_cannot_bring_in_an_ignored_document_that_lies_beside_it(repo, task, hidden):
    repo.card("T-1", notes=[hidden]).write(
        {
            hidden: "Dear diary\n",
            ".gitignore": f"{hidden}\n",
            "docs/task.md": f"Read {hidden}\n",
            "specs/1-s/tasks.md": f"- [ ] T001 Read {hidden}\n",
        }
    )
    assert causes(repo.pack(task))[hidden] == "ignored by git"


def test_an_ignored_trackers_own_documents_are_read_and_can_be_linked(repo):
    repo.card("T-1").write({".satchel/notes/n.md": "Kept.\n", ".gitignore": ".satchel\nspecs\n"})
    repo.write({"specs/1-s/tasks.md": "- [ ] T001 Read specs/x.md\n", "specs/x.md": "Spec.\n"})
    repo.run("link", "T-1", "n")
    assert "Kept." in repo.pack().text and "Spec." in repo.pack("1-s/T001").text


@pytest.mark.parametrize(
    ("link", "target"),
    [("AGENTS.md", "mine/n.md"), (".satchel/notes/n.md", "mine/n.md"), (".satchel/notes", "mine")],
)
def test_a_link_in_the_repository_does_not_open_an_ignored_file(repo, link, target):
    repo.card("T-1", notes=[".satchel/notes/n.md"])
    repo.write({"mine/n.md": "Dear diary\n", ".gitignore": "mine/\n"})
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(repo.root / target)
    assert "Dear diary" not in repo.pack().text


def test_the_access_catalog_holds_in_any_case_where_the_system_ignores_case(repo, monkeypatch):
    monkeypatch.setattr(files, "CASELESS", True)
    monkeypatch.setattr(catalogs, "CASELESS", True)
    repo.write({".satchel/config.toml": '[access]\nno_read = ["Data/"]\n'})
    tree = repo.project().tree
    assert tree.refusal("DATA/a.txt", ignored_too=True) == "closed by the access catalog"
    assert tree.refusal(".GIT/config", ignored_too=True) == "private file"


def test_a_journal_that_came_with_the_repository_is_not_obeyed(repo):
    repo.card("T-1").write({"local.py": "PRIVATE = 1\n", ".gitignore": "local.py\n"})
    project = repo.project()
    save_request(project, find_task(project, "T-1"), Request(choices=(Choice("local.py"),)))
    repo.git("add", "-f", ".satchel/local")
    for args in (["pack", "T-1"], ["run", "--", "git", "--version"]):
        done = repo.run(*args, code=1)
        assert "tracked by git" in done.stderr and not done.stdout


@pytest.mark.parametrize("registered", [True, False])
def test_files_of_a_repository_inside_this_one_are_packed_and_covered(repo, registered):
    inner = Repo(repo.root / "lib")
    inner.git("init", "-q")
    inner.write({"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", ".gitignore": "b.py\n"}).commit()
    repo.card("T-1", files=["lib/src", "lib/src/b.py", "c.py"]).write({"c.py": "C = 1\n"})
    if registered:
        repo.commit()
    packet = repo.pack()
    assert "A = 1" in packet.text and causes(packet) == {"lib/src/b.py": "ignored by git"}
    repo.run("run", "--task", "T-1", "--", "git", "--version")
    inner.write({"src/a.py": "A = 2\n"})
    assert re.search(r"is stale: .*lib/src/a\.py ha\w+ changed since", repo.pack().text)


def test_no_file_or_card_vanishes_for_its_name(repo):
    repo.card("T-1", files=["src/"]).write(
        {
            "src/at 9\u202fAM.txt": "fine\n",
            "src/two\nlines.py": "x = 1\n",
            ".satchel/tasks/T-2\u3000wide.md": "---\nid: T-2\n---\n",
            ".satchel/tasks/T-3\x1b.md": "---\nid: T-3\n---\n",
        }
    )
    assert "fine" in repo.pack().text
    assert causes(repo.pack()) == {"src/two␊lines.py": "its name is not plain UTF-8 text"}
    listing = repo.json("tasks")
    assert [task["id"] for task in listing["tasks"]] == ["T-1", "T-2"]
    assert [each["where"] for each in listing["problems"]] == [".satchel/tasks/T-3␛.md:1"]


def test_a_child_gets_the_code_that_its_parents_text_names(repo):
    repo.card("T-1", parent="T-0").card("T-0", "Change src/a.py, as docs/all.md says.")
    text = repo.write({"src/a.py": "A = 1\n", "docs/all.md": "# All\n"}).pack().text
    assert "### src/a.py — named in T-0" in text and "### docs/all.md" not in text


@pytest.mark.parametrize("path", [".satchel/notes/old.md", "docs/old.md"])
def test_a_document_that_is_in_scope_is_still_a_note(repo, path):
    repo.card("T-1", files=[path], notes=[path] if path.startswith("docs") else [])
    repo.write({path: "Old way.\n", ".satchel/notes/new.md": f"---\nsupersedes: {path}\n---\nNew."})
    packet = repo.pack()
    assert packet.text.count("Old way.") == 1 and "New." in packet.text
    assert "supersedes" in packet.warnings[0]


def test_a_key_in_a_files_name_is_redacted_and_makes_no_outcome_stale(repo):
    key = "ghp" + "_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    repo.card("T-1", files=["src/"]).write({f"src/{key}.py": "x = 1\n"})
    assert key not in shown(repo, "src/") + repr(asked(repo, "src/"))
    repo.run("done", "T-1", "--reason", "none")
    repo.run("check")


@pytest.mark.parametrize("edit", ["a line of the key", "the code below it"])
def test_a_diff_shows_no_part_of_a_private_key_and_no_earlier_packet(repo, edit):
    body = [base64.b64encode(bytes(range(n, n + 48))).decode() for n in range(25)]
    label = "RSA PRIVATE" + " KEY-----"
    text = "\n".join([f'K = """-----BEGIN {label}', *body, f'-----END {label}"""', *"#" * 9, "1"])
    repo.card("T-1").write({"k.py": text, "a.py": "1\n", "packet.md": "old\n"}).commit()
    edited = text.replace(body[12], body[0]) if edit == "a line of the key" else f"{text}2"
    repo.write({"k.py": edited, "a.py": "2\n", "packet.md": "# satchel packet: T-1\n"})
    packet = repo.pack(diff="HEAD").text
    assert "b/k.py" in packet and "+2\n" in packet and "packet.md" not in packet
    assert not any(line[:20] in packet for line in body)


def test_an_export_that_cannot_be_read_is_named_before_any_task_is_looked_for(folder):
    said = folder.write({"x.csv": "a,b\n"}).run("pack", "P-1", "--source", "x.csv", code=2).stderr
    assert "x.csv:1: not read" in said


def test_a_git_that_the_project_ships_is_not_run_and_what_is_excluded_stays_out(repo, monkeypatch):
    repo.card("T-1", files=["mine.py"]).write({"mine.py": "x\n", ".git/info/exclude": "mine.py\n"})
    repo.write({"git": "#!/bin/sh\n: > ran\n"}).root.joinpath("git").chmod(0o755)
    monkeypatch.setenv("PATH", ".")
    assert causes(repo.pack()) == {"mine.py": "ignored by git"}
    assert not (repo.root / "ran").exists()


def test_a_symbol_answers_to_its_name_where_only_one_has_it(folder):
    folder.write({"a.py": "def one(): pass\ndef two(): pass\n", "b.py": "def two(): pass\n"})
    assert shown(folder, "one") == "def one(): pass\n"
    with pytest.raises(SatchelError, match=r"a\.py::two, b\.py::two"):
        shown(folder, "two")


def test_an_outcome_is_quoted_before_its_tracker_closes_the_card(folder):
    folder.card("T-1", depends_on=["k-1"]).write({".tickets/k-1.md": "# Base\nThe plan.\n"})
    folder.run("done", "k-1", "--outcome", "What was made.", "--reason", "none")
    packet = folder.pack()
    assert "What was made." in packet.text and "still open" in packet.text
    assert "The plan." not in packet.text


def test_the_terms_are_never_an_inferred_note(folder):
    terms = "# Terms\n\n- **Hold**: a loan kept back.\n- **Fine**: money for an overdue loan.\n"
    folder.card("T-1", "Expire a hold on a loan.").write({"CONTEXT.md": terms})
    text = folder.pack(infer=True).text
    assert "## Terms" in text and "kept back" in text and "overdue" not in text
