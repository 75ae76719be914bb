import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satchel.index import edges, search, tables, workers
from support import Repo

FILES = {"money.py": "def cents(): ...\n", "cart.py": "from money import cents\n"}
# Enough text for the workers to be started.
MANY = {
    f"m{n}.py": f"import m{n + 1}\ndef f{n}(): ...\n"
    + "'The quick brown fox jumps over a lazy dog.'\n" * 720
    for n in range(40)
}
OPEN = "from satchel.actions.project import open_project\n"


def answers(repo):
    index = repo.project().index
    links = [(index.imports(path), index.importers(path)) for path in index.paths]
    return (
        index.paths,
        list(index.all_symbols()),
        links,
        index.blind_spots(),
        index.may_use("cents"),
    )


def fresh(repo):
    shutil.rmtree(repo.root / ".satchel/cache")
    return answers(repo)


def databases(repo):
    return list((repo.root / ".satchel/cache").glob("*.sqlite"))


@pytest.fixture
def parsed(monkeypatch):
    """The paths that go through the parser."""
    paths, parse = [], tables.parse
    monkeypatch.setattr(tables, "parse", lambda path, text: paths.append(path) or parse(path, text))
    return paths


def test_only_files_whose_text_changed_are_parsed_again(repo, parsed):
    answers(repo.write(FILES))
    parsed.clear()
    repo.write({**FILES, "money.py": "def pence(): ...\n"})  # The same size, and at once.
    assert repo.project().index.definitions("pence")
    assert parsed == ["money.py"]


def test_a_touch_does_not_rewrite_the_index(repo):
    answers(repo.write(FILES))
    before = databases(repo)
    answers(repo.write(FILES))
    assert databases(repo) == before


@pytest.mark.parametrize(
    ("cart", "resolved"),
    [
        ("from money import cents\nfrom . import gone\ntotal = 1\n", []),
        ("\nfrom money import cents\nfrom . import gone\n", ["cart.py"]),
        ("import money\n", ["cart.py"]),
        ("total = 1\n", []),
    ],
)
def test_imports_are_resolved_again_only_if_they_changed(repo, monkeypatch, cart, resolved):
    answers(repo.write({**FILES, "cart.py": "from money import cents\nfrom . import gone\n"}))
    paths, link = [], edges.link
    monkeypatch.setattr(edges, "link", lambda *given: paths.append(given[1]) or link(*given))
    updated = answers(repo.write({"cart.py": cart}))
    assert paths == resolved
    assert updated == fresh(repo)


VERSIONS = {
    "money.py": ["def cents(): ...", "# @generated\ndef cents(): ...", "\0"],
    "money/__init__.py": ["from cart import *"],
    "cart.py": ["from money import cents", "from . import gone"],
    "a.go": ["package a\nfunc cents() {}", "package a\nfunc pence() {}"],
    "b.go": ["package a\nfunc f() { cents() }"],
    "tsconfig.json": ['{"compilerOptions": {"baseUrl": "lib"}}', "{}"],
    "lib/x.ts": [""],
    "a.ts": ["import 'x'", "import './lib/x'"],
}
EDITS = [(path, text) for path, texts in VERSIONS.items() for text in [*texts, None]]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(EDITS), min_size=1, max_size=5))
def test_an_updated_index_answers_as_a_fresh_one(tmp_path_factory, edits):
    repo = Repo(tmp_path_factory.mktemp("edits"))
    answers(repo.write({path: texts[0] for path, texts in VERSIONS.items()}))
    for path, text in edits:
        if text is None:
            (repo.root / path).unlink(missing_ok=True)
        else:
            repo.write({path: text})
        updated = answers(repo)
    assert updated == fresh(repo)


def test_the_words_that_a_file_once_had_are_forgotten_and_in_time_cleared(repo, monkeypatch):
    monkeypatch.setattr(search, "SPARE_IDS", 2)
    answers(repo.write(FILES))
    ids = []
    for word in ("pence", "groats", "florins", "crowns", "guineas", "ducats", "thalers"):
        index = repo.write({"money.py": f"def {word}(): ...\n"}).project().index
        assert (index.may_use(word), index.may_use("cents")) == (["money.py"], ["cart.py"])
        ids += index.db.execute("SELECT max(id) FROM search_files").fetchone()
    assert ids == [3, 4, 5, 6, 7, 2, 3]


def test_a_tracked_file_that_is_deleted_no_longer_resolves(repo):
    repo.write(FILES).commit()
    answers(repo)
    (repo.root / "money.py").unlink()
    index = repo.project().index
    assert (index.paths, index.imports("cart.py")) == (["cart.py"], [])


def test_an_open_index_outlives_an_update_and_gives_positions_as_they_are_now(repo):
    index = repo.write(FILES).project().index
    answers(repo.write({"money.py": "\n\ndef cents(): ...\n"}))
    assert index.importers("money.py")
    assert index.symbols("money.py")[0].start == 3


def test_what_is_not_the_projects_own_text_stays_out(repo):
    code = "def hidden(): ...\n"
    out = ["vendor/a.py", "node_modules/a.js", "a_pb2.py", ".env", "secret/a.py", "ignored.py"]
    out += ["backlog/tasks/a.md", "static/underscore-1.13.1.js"]
    repo.write({**dict.fromkeys(out, code), "money.py": "import secret.a"})
    repo.write({"made.py": f"# Generated by a tool. Do not edit.\n{code}", "b.py": b"caf\xe9"})
    repo.write({"small.js": "var a=1;" * 1000, "large.py": "x = 1\n" * 200_000})
    repo.write(
        {".gitignore": "ignored.py", ".satchel/config.toml": '[access]\nno_read=["secret/"]'}
    )
    (repo.root / "link.py").symlink_to("money.py")
    index = repo.project().index
    assert (index.paths, index.imports("money.py")) == ([".gitignore", "money.py"], [])


def test_closing_a_file_takes_it_out_of_an_existing_index(repo):
    answers(repo.write(FILES))
    repo.write({".satchel/config.toml": '[access]\nno_read = ["money.py"]'})
    assert repo.project().index.definitions("cents") == []


@pytest.mark.parametrize("pattern", ["*.sqlite", "index.msgpack", "index.lock"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data.replace(b"cents", b"XXXXX") + b"junk"],
)
def test_a_damaged_index_is_rebuilt(repo, pattern, damage):
    expected = answers(repo.write(FILES))
    [file] = (repo.root / ".satchel/cache").glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert answers(repo.write(FILES)) == expected
    assert len(databases(repo)) == 1


def test_with_no_cache_to_write_it_works_from_memory(repo):
    repo.write({**FILES, ".satchel/cache": "a file is in the way"})
    assert repo.project().index.importers("money.py")[0].source == "cart.py"


def test_with_a_full_disk_it_works_from_memory_and_keeps_the_last_index(repo):
    answers(repo.write(FILES))
    before = databases(repo)
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n"
    script = f"{OPEN}{limit}assert open_project().index.definitions('pence')"
    repo.write({"money.py": "def pence(): ..."})
    subprocess.run([sys.executable, "-B", "-c", script], cwd=repo.root, check=True)
    assert databases(repo) == before


def test_an_empty_project_has_an_empty_index(folder):
    assert answers(folder) == ([], [], [], [], [])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_midway_leaves_nothing_in_the_way(repo, stop):
    answers(repo.write(FILES))
    script = f"""{OPEN}import time
def progress(done, total):
    if done:
        print(flush=True)
        time.sleep(60)
open_project(progress=progress).index"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=repo.write(MANY).root, **pipes
    ) as run:
        run.stdout.readline()
        run.send_signal(stop)
    assert len(repo.project().index.paths) == len(FILES) + len(MANY)
    assert len(databases(repo)) == 1


def test_runs_at_once_from_a_script_with_no_main_guard_agree(repo, tmp_path):
    # A module of the repository must never be imported by a worker.
    repo.write({**MANY, "pickle.py": "open('ran', 'w')"})
    script = tmp_path / "script.py"
    script.write_text(f"{OPEN}print(len(list(open_project().index.all_symbols())))")
    argv = [sys.executable, script]
    runs = [subprocess.Popen(argv, cwd=repo.root, stdout=subprocess.PIPE) for _ in range(3)]
    assert [int(run.communicate(timeout=120)[0]) for run in runs] == [len(MANY)] * 3
    assert len(databases(repo)) == 1
    assert not (repo.root / "ran").exists()


def test_it_opens_in_a_thread_with_no_real_streams_and_reports_progress(repo, monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    project, seen = repo.write(MANY).project(), []
    project.progress = lambda done, total: seen.append((done, total))
    for stream in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    with ThreadPoolExecutor(1) as threads:
        index = threads.submit(lambda: project.index).result()
    assert index.definitions("f7")
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == ((0, len(MANY)), (len(MANY), len(MANY)))


def test_workers_that_die_lose_no_work(monkeypatch):
    monkeypatch.setattr(workers, "START", "raise SystemExit")
    assert list(workers.run_in_parallel(sum, iter([[n, 1] for n in range(20)]))) == list(
        range(1, 21)
    )
