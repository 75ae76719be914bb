"""Too many tasks are refused before they are parsed, whatever holds them."""

import pytest

from satchel.records import limits
from satchel.sources.files import Tree
from satchel.sources.trackers import read_export
from support import capped

# Each file's name, what opens it, a task, and what closes it.
FORMATS = {
    "export.csv": ("Issue key,Summary,Description\n", 'P-{},Title,"Two\nlines"\n', ""),
    "export.json": ("[", '{{"number": {}, "milestone": {{"number": 1}}}},', '{"number": 0}]'),
    ".taskmaster/tasks.json": ('{"tasks": [', '{{"id": {}, "title": "Title"}},', "{}]}"),
    ".kiro/specs/big/tasks.md": ("", "- [ ] {}. Title\n", ""),
}


def written(folder, name, count):
    opening, task, closing = FORMATS[name]
    folder.write({name: opening + "".join(map(task.format, range(count))) + closing})
    return ["--source", name] if name.startswith("export") else []


@pytest.mark.parametrize("name", FORMATS)
def test_too_many_tasks_are_refused_in_little_time_and_memory(folder, name):
    source = written(folder, name, limits.TASKS + 1)
    said = folder.run("tasks", *source, code=2, **capped(seconds=3, megabytes=100)).stderr
    assert "more than 200,000 tasks" in said


@pytest.mark.parametrize(("name", "rows"), [("export.csv", 5), ("export.json", 4)])
def test_an_export_at_the_limit_is_read(folder, monkeypatch, name, rows):
    monkeypatch.setattr(limits, "TASKS", 5)
    written(folder, name, rows)
    assert len(read_export(Tree(folder.root), folder.root / name).tasks) == 5


def test_a_large_file_that_is_no_export_is_named_quickly(folder):
    folder.write({"junk.csv": "x" * 30_000_000})
    caps = capped(seconds=3, megabytes=150)
    said = folder.run("tasks", "--source", "junk.csv", code=2, **caps).stderr
    assert "junk.csv:1: not read" in said


def test_a_task_that_is_too_large_is_refused_with_a_remedy_for_that(folder):
    folder.write({"task.txt": "x" * (limits.FILE_BYTES + 1)})
    assert "smaller file" in folder.run("pack", "task.txt", code=2).stderr
