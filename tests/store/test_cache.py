import os
import time
from concurrent.futures import ThreadPoolExecutor


def titles(folder):
    return [task.title for task in folder.project().board.tasks]


def test_an_edit_that_keeps_size_and_time_is_still_seen(folder):
    card = folder.card("T-1", title="Old").root / ".satchel/tasks/T-1.md"
    time.sleep(0.05)
    assert titles(folder) == ["Old"]
    before = card.stat()
    folder.card("T-1", title="New")
    os.utime(card, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert titles(folder) == ["New"]


def test_a_damaged_cache_is_only_a_miss(folder):
    folder.card("T-1", title="Kept")
    time.sleep(0.05)
    titles(folder)
    (shelf,) = (folder.root / ".satchel/cache").glob("*.msgpack")
    for damage in (shelf.read_bytes().replace(b"Kept", b"Lost"), b"", b"\xff" * 9):
        shelf.write_bytes(damage)
        assert titles(folder) == ["Kept"]


def test_commands_run_from_memory_where_no_cache_can_be_written(folder):
    folder.write({".satchel/cache": "a file in the way", "a.py": "def truncate_cents(): ...\n"})
    assert "def truncate_cents" in folder.run("pack", "--text", "Fix `truncate_cents`").stdout


def test_threads_that_share_a_project_read_it_once(repo):
    repo.write({f"m{n}.py": f"def f{n}(): ...\n" for n in range(30)})
    project = repo.project()
    with ThreadPoolExecutor(8) as threads:
        seen = list(threads.map(lambda _: (len(project.tree.paths), project.index), range(8)))
    assert {(count, id(index)) for count, index in seen} == {(30, id(project.index))}
