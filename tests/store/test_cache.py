import os
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from satchel.packet.rank.reader import Reader
from satchel.sources.redactor import Redactor
from satchel.store.cache import UNSETTLED, Cache, code_stamp, identity, joint_stamp, stamp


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


def test_a_view_for_an_agent_reads_nothing_a_second_time(repo):
    project = repo.card("T-1").project()
    view = project.without_hidden(set(), set())
    assert view.board is project.board and view.tree.paths is project.tree.paths


def test_a_cache_file_is_decoded_again_only_once_it_has_changed(tmp_path):
    reader, writer = Cache(tmp_path / "cache"), Cache(tmp_path / "cache")
    for value in (["old"], ["new"]):
        writer.save("value", value)
        assert reader.load("value", list) == value
    time.sleep(0.05)
    assert reader.load("value", list) is reader.load("value", list)
    writer.save("value", ["newer"])
    time.sleep(0.05)
    assert reader.load("value", list) == ["newer"]


def test_a_stamp_changes_with_any_part_of_a_files_status():
    parts = {"st_size": 1, "st_mtime_ns": 2, "st_ctime_ns": 3, "st_ino": 4}
    versions = [parts, *({**parts, name: 9} for name in parts)]
    assert len({identity(SimpleNamespace(**each)) for each in versions}) == len(versions)


@pytest.mark.parametrize(
    ("changed", "is_settled"),
    [(99.99, False), (99.5, True), (99, False), (97, True)],
    ids=["just now", "a while ago", "a second ago, by a coarse clock", "earlier, by that clock"],
)
def test_a_file_has_no_stamp_within_a_tick_of_its_file_systems_clock(
    monkeypatch, changed, is_settled
):
    at = int(changed * 1e9)
    # An edit may set the time of modification back, as `cp -p` does.
    status = SimpleNamespace(st_size=1, st_mtime_ns=1, st_ctime_ns=at, st_ino=1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda *args, **options: status)
        patch.setattr(time, "time_ns", lambda: 100 * 10**9)
        found = stamp("a.py")
    assert (found != UNSETTLED) is is_settled


def test_nothing_is_reused_while_one_of_its_files_is_unsettled(tmp_path):
    cache, inputs = Cache(tmp_path / "cache"), joint_stamp(["settled", UNSETTLED])
    assert cache.get_or_compute("value", inputs, str, lambda: "old") == "old"
    assert cache.get_or_compute("value", inputs, str, lambda: "new") == "new"


def test_an_upgrade_drops_what_the_old_code_computed(tmp_path, monkeypatch):
    cache = Cache(tmp_path / "cache")
    cache.get_or_compute("value", "same", str, lambda: "old")
    assert cache.get_or_compute("value", "same", str, lambda: "new") == "old"
    monkeypatch.setattr("satchel.store.cache.code_stamp", lambda *packages: "upgraded")
    assert cache.get_or_compute("value", "same", str, lambda: "new") == "new"


def test_a_link_in_the_cache_is_not_followed(tmp_path):
    cache = Cache(tmp_path / "cache")
    cache.save("real", "text")
    (cache.folder / "link.msgpack").symlink_to("real.msgpack")
    assert (cache.load("real", str), cache.load("link", str)) == ("text", None)


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "cache").symlink_to("elsewhere")
    Cache(tmp_path / "cache").save("value", "text")
    assert not list((tmp_path / "elsewhere").iterdir())


def test_what_came_from_a_deleted_file_leaves_the_cache(tmp_path):
    cache = Cache(tmp_path / "cache")
    cache.get_or_compute_many("texts", {"kept": "1", "gone": "1"}, str, str.upper)
    cache.get_or_compute_many("texts", {"kept": "1"}, str, str.upper)
    saved = (cache.folder / "texts.msgpack").read_bytes()
    assert b"KEPT" in saved and b"GONE" not in saved


def test_an_upgrade_is_noticed_where_no_file_came_or_went(tmp_path):
    stamps = set()
    for code in ("old = 1", "newer = 1"):
        (tmp_path / "module.py").write_text(code)
        time.sleep(0.05)
        stamps.add(code_stamp.__wrapped__(str(tmp_path)))
    assert len(stamps) == 2


def test_a_task_in_a_file_follows_its_edits(folder):
    for title in ("Round down", "Round up"):
        folder.write({"issue.md": f"# {title}\n"})
        time.sleep(0.05)
        assert title in folder.pack("issue.md").text


def test_the_units_of_a_document_follow_its_edits(folder):
    for heading in ("Refunds", "Invoices"):
        folder.write({"guide.md": f"# {heading}\n" + "Some words.\n" * 5})
        time.sleep(0.05)
        units = Reader(folder.project()).features("guide.md").units
        assert [unit.name for unit in units] == [heading]


def test_a_secret_is_found_in_text_that_was_read_before_the_file_changed(folder):
    tree = folder.write({"a.py": "x = 1\n"}).project().tree
    time.sleep(0.05)
    redactor, key = Redactor(tree), "ghp_" + "aB3dE6gH9" * 4
    assert redactor.lines("a.py", ["x = 1\n"]) == ("x = 1\n",)
    assert key not in redactor.lines("a.py", [f"x = '{key}'\n"])[0]


def test_text_that_an_older_version_passed_as_clean_is_searched_again(folder, monkeypatch):
    key = "ghp_" + "aB3dE6gH9" * 4
    with monkeypatch.context() as older:
        older.setattr("satchel.sources.redactor.code_stamp", lambda *packages: "older")
        older.setattr("satchel.sources.redactor.redact", lambda text: text)
        redactor = Redactor(folder.project().tree)
        assert redactor(key) == key
        redactor.save()
    assert key not in Redactor(folder.project().tree)(key)
