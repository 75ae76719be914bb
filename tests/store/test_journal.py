import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from satchel.records.errors import Failed
from satchel.store.journal import VERSION, Journal

WRITER = """
import sys
from pathlib import Path
from satchel.records.errors import Failed
from satchel.store.journal import Journal

folder, name, count, room = sys.argv[1:]
if int(room):
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
journal = Journal(Path(folder))
sys.stdin.read()
try:
    for step in range(int(count)):
        value = f"{name}-{step}-" + "x" * 3000
        sys.stdout.write(f"{journal.append('note', name, value)} {value}\\n")
        sys.stdout.flush()
except Failed as error:
    sys.exit(str(error))
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX resource limits")


def writer(folder, name, count, room=0):
    argv = [sys.executable, "-c", WRITER, str(folder), name, str(count), str(room)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(argv, text=True, **pipes)


def acknowledged(output):
    pairs = (line.split() for line in output.split("\n")[:-1])
    return {int(number): value for number, value in pairs}


def test_sixteen_writers_starting_together_lose_nothing(tmp_path):
    writers = [writer(tmp_path / "new", f"w{n}", 10) for n in range(16)]
    for each in writers:
        each.stdin.close()
    told = {}
    for each in writers:
        with each:
            told |= acknowledged(each.stdout.read())
            assert each.wait() == 0, each.stderr.read()
    assert sorted(told) == list(range(1, 161))
    assert Journal(tmp_path / "new").entries("note", str) == told


def test_what_was_acknowledged_survives_kill_9(tmp_path):
    told = {}
    for turn in range(5):
        with writer(tmp_path, f"w{turn}", 100_000) as each:
            each.stdin.close()
            output = "".join(each.stdout.readline() for _ in range(3 + turn))
            each.kill()
            told |= acknowledged(output + each.stdout.read())
    journal = Journal(tmp_path)
    kept = journal.entries("note", str)
    assert len(told) >= 25
    assert told.items() <= kept.items()
    assert journal.append("note", "", "after") == len(kept) + 1


@posix
def test_a_full_disk_is_reported_and_earlier_entries_stay(tmp_path):
    output, message = writer(tmp_path, "w", 1000, room=100_000).communicate("")
    assert "Free space" in message
    assert "Traceback" not in message
    told = acknowledged(output)
    assert 0 < len(told) < 1000
    assert Journal(tmp_path).entries("note", str) == told


def test_a_transaction_that_fails_leaves_nothing(tmp_path):
    journal = Journal(tmp_path)
    journal.put("a", 1)
    with pytest.raises(KeyboardInterrupt), journal.transaction():
        journal.put("a", 2)
        journal.append("note", "", "half")
        raise KeyboardInterrupt
    assert (journal.get("a", int), journal.entries("note", str)) == (1, {})


@pytest.mark.parametrize(
    "use",
    [
        lambda journal: journal.append("note", "", "x"),
        lambda journal: journal.put("a", 1),
        lambda journal: journal.entries("note", str),
    ],
)
def test_a_newer_journal_is_refused_and_left_as_it_is(tmp_path, use):
    journal = Journal(tmp_path)
    journal.append("note", "", "kept")
    with closing(sqlite3.connect(journal.path)) as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = journal.path.read_bytes()
    with pytest.raises(Failed, match="newer satchel"):
        use(journal)
    assert journal.path.read_bytes() == before


def test_a_damaged_journal_is_reported_and_not_replaced(tmp_path):
    journal = Journal(tmp_path)
    journal.path.write_bytes(b"not a database" * 100)
    with pytest.raises(Failed, match="Cannot use the journal"):
        journal.append("note", "", "x")
    assert journal.path.read_bytes() == b"not a database" * 100


def test_reading_creates_nothing(tmp_path):
    assert Journal(tmp_path / "local").entries("note", str) == {}
    assert not (tmp_path / "local").exists()
