"""Text is redacted as it enters, so nothing that satchel prints or stores holds a secret."""

import json
import random
import string
import sys

import pytest

from satchel.actions.pack import find_task
from satchel.records.tasks import Part, Task
from satchel.sources.secrets import MARK, redacted

KEY = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=32))
LINE = f"call it with API_KEY_STAGING={KEY}"
TRACKERS = {
    "T-1": {".satchel/tasks/T-1.md": f"---\nid: T-1\ntitle: {LINE}\n---\n{LINE}\n"},
    "TASK-1": {"backlog/tasks/task-1 - A.md": f"---\nid: TASK-1\ntitle: {LINE}\n---\n{LINE}\n"},
    "bd-1": {".beads/issues.jsonl": json.dumps({"id": "bd-1", "title": LINE, "notes": LINE})},
    "t-1": {".tickets/t-1.md": f"---\nid: t-1\n---\n# {LINE}\n\n{LINE}\n"},
    "brief.md": {"brief.md": f"{LINE}\n\n{LINE}\n"},
}


def stored(repo, *folders):
    """Return the names of the files in satchel's folders that hold a part of the key."""
    files = [file for each in folders for file in (repo.root / ".satchel" / each).rglob("*")]
    part = KEY[:12].lower().encode()
    return [file.name for file in files if file.is_file() and part in file.read_bytes().lower()]


@pytest.mark.parametrize("name", TRACKERS)
def test_a_task_is_redacted_as_it_is_read(repo, monkeypatch, name):
    repo.write(TRACKERS[name])
    monkeypatch.chdir(repo.root)
    task = find_task(repo.project(), name)
    assert MARK in task.title
    assert KEY not in repr(task)
    assert stored(repo, "cache") == []


def test_a_title_that_is_cut_from_long_text_holds_no_start_of_a_key(repo):
    task = find_task(repo.project(), text=f"{'x' * 100},gh{'p'}_{KEY}abcd")
    assert KEY[:8] not in repr(task)


def test_a_notes_title_is_redacted_before_it_is_cached(repo):
    repo.write({".satchel/notes/setup.md": f"# {LINE}\n"})
    assert MARK in repo.project().notes.named("setup").title
    assert stored(repo, "cache") == []


def test_an_open_fence_in_one_field_hides_no_secret_in_the_next():
    parts = (Part("body", "", "```python\nx = 1"), Part("field", "", "DB_PASSWORD=marmaladesky"))
    assert redacted(Task("T-1", "Title", parts=parts)).parts[1].text == f"DB_PASSWORD={MARK}"


def test_the_working_loop_prints_and_stores_no_secret(repo):
    repo.card("T-1", files=["app.py"]).write({"app.py": "x = 1\n"}).commit()
    check = [sys.executable, "-c", "import app", "--api-key", KEY]
    runs = [
        repo.run("start", "T-1"),
        repo.run("run", "--task", "T-1", "--", *check),
        repo.run("checkpoint", "--next", LINE, "--risk", LINE),
        repo.run("pack", "T-1", "--note", LINE, "--json"),
        repo.run("pack", "--text", LINE),
        repo.run("bearing"),
        repo.run("done", "T-1", "-m", LINE, "--reason", LINE),
        repo.run("new", LINE),
        repo.run("tasks"),
    ]
    assert [run.args for run in runs if KEY in run.stdout + run.stderr] == []
    assert stored(repo, "cache", "local", "outcomes") == []
