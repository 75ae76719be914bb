import os
import signal
import subprocess
import sys
import time

import pytest

from satchel.actions.receipts import delete_receipts, list_receipts
from satchel.actions.run import run
from satchel.evidence.ledger import Ledger
from satchel.evidence.logs.files import CHUNK
from satchel.evidence.receipts import receipt_text
from support import SATCHEL

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and modes")
KEY = "ghp_" + "a1B2" * 9
PYTHON = (sys.executable, "-S", "-c")


def receipt(shop, number=1):
    return "".join(receipt_text(shop.project(), number))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_passes_on_input_and_status_and_keeps_all_output(shop):
    code = "for n in range(900): print('row', n, flush=True)\nraise ValueError(input())"
    shown = shop.run("run", "--task", "t-1", "--", *PYTHON, code, input="typed", code=1).stdout
    assert "failed (exit 1)" in shown
    assert "ValueError: typed" in shown
    assert "row 450" not in shown
    assert shown.endswith("satchel show evidence:1\n")
    assert "row 450\n" in shop.run("show", "evidence:1").stdout
    (listed,) = shop.json("receipts")["receipts"]
    assert (listed["task"], listed["commit"]) == ("T-1", shop.git("rev-parse", "HEAD"))
    assert shop.git("status", "--short") == ""


def test_a_mistyped_command_is_refused_and_is_not_evidence(shop):
    assert "no such program" in shop.run("run", "--", "pytest -q", code=127).stderr
    assert "No command" in shop.run("run", "--", code=2).stderr
    assert "length of time" in shop.run("run", "--expires", "soon", "--", *PYTHON, code=2).stderr
    assert list_receipts(shop.project()) == []


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_a_killed_run_is_recorded_as_killed(shop, name):
    number = getattr(signal, name)
    argv = [SATCHEL, "run", "--task", "T-1", "--", "sh", "-c", "echo begun; cat; echo ended"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    ledger = Ledger(shop.project().journal)
    with subprocess.Popen(argv, cwd=shop.root, **pipes) as satchel:
        wait_for(lambda: ledger.receipt(1).exists() and ledger.receipt(1).stat().st_size)
        assert (ledger.get(1).result, shop.standing()) == ("running", [])
        satchel.send_signal(number)
        assert satchel.wait(60) == (-number if name == "SIGKILL" else 128 + number)
    assert shop.standing() == [(1, "killed")]
    assert receipt(shop).endswith("begun\n")
    shop.write({"money.py": "mended = True\n"}).check()
    assert shop.standing() == [(1, "killed"), (2, "passed")]
    shop.run(*argv[1:])
    assert shop.standing() == [(2, "passed"), (3, "passed")]


@posix
def test_a_process_left_running_does_not_hold_up_the_result(shop):
    shown = shop.run("run", "--", "sh", "-c", "sleep 300 & echo $!", timeout=60).stdout
    os.kill(int(shown.split("\n")[2]), signal.SIGKILL)
    assert "passed (exit 0)" in shown


@posix
def test_a_receipt_is_private_and_keeps_the_bytes(shop):
    evidence = shop.check("import os; os.write(1, b'error: caf\\xe9 \\x1b[2J\\a\\n'); os._exit(3)")
    file = Ledger(shop.project().journal).receipt(1)
    assert file.read_bytes() == b"error: caf\xe9 \x1b[2J\a\n"
    assert (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0
    assert (evidence.exit, evidence.excerpt.text) == (3, "error: caf\ufffd")
    assert receipt(shop).endswith("error: caf\ufffd ␇\n")


@posix
def test_a_full_disk_loses_output_and_says_so_but_keeps_the_result(shop):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    shown = shop.run("run", "--", *PYTHON, "print('x ' * 10**6)", preexec_fn=limit).stdout
    assert "passed (exit 0)" in shown
    assert "The rest is lost" in shown


def test_secrets_reach_neither_the_journal_nor_the_screen(shop):
    evidence = shop.check("import sys; sys.exit('error: ' + sys.argv[1])", KEY)
    assert "error: [REDACTED]" in evidence.excerpt.text
    assert KEY not in receipt(shop)
    assert KEY.encode() not in shop.project().journal.path.read_bytes()


@pytest.mark.parametrize("end", ["\n", " "])
def test_no_secret_slips_between_the_parts_of_a_long_receipt(shop, end):
    shop.check()
    block = end.join(["-----BEGIN PRIVATE" + " KEY-----", *["Qx7" * 21] * 9, "-----END"])
    unit = f"{KEY}{end}{block}{end}"
    count = 2 * CHUNK // len(unit) + 9
    Ledger(shop.project().journal).receipt(1).write_bytes(unit.encode() * count)
    text = receipt(shop)
    assert "a1B2" not in text
    assert "Qx7" not in text
    assert text.count("[REDACTED]") == 10 * count


def test_receipts_are_deleted_only_on_request_and_the_evidence_stays(shop):
    shop.check("raise SystemExit('error: one')")
    shop.check("print('two')")
    assert "which receipts" in shop.run("receipts", "--delete", code=2).stderr
    project = shop.project()
    assert delete_receipts(project, list_receipts(project, older_than=3600)) == []
    assert "Deleted 1 receipt," in shop.run("receipts", "evidence:1", "--delete").stdout
    assert receipt(shop).endswith("deleted. This excerpt remains.]\nerror: one\n")
    assert receipt(shop, 2).endswith("two\n")
    assert shop.standing() == [(1, "failed"), (2, "passed")]


def test_a_log_from_elsewhere_gets_the_same_excerpt(shop):
    evidence = shop.check("print('a\\n' * 50, flush=True); 1 / 0")
    log = Ledger(shop.project().journal).receipt(1)
    shown = shop.run("log", log, "--command", "make", "--exit", "1").stdout
    assert shown.startswith(f"$ make\nfailed (exit 1)\n{evidence.excerpt.text}\n")
    assert "Cannot read gone.log" in shop.run("log", "gone.log", code=2).stderr


def test_a_new_journal_leaves_the_receipts_of_the_old_one_alone(shop):
    shop.check("print('first output')")
    shop.project().journal.path.unlink()
    assert shop.check("print('second output')").number == 2
    assert "first output" in shop.run("show", "evidence:1").stdout
    assert "earlier journal" in shop.run("receipts").stdout


def test_a_project_that_was_opened_earlier_records_the_files_as_they_are(shop):
    shop.check()
    project = shop.project()
    assert "money.py" in project.index
    shop.write({"units.py": "CENT = 1\n"})
    assert shop.fresh(run(project, [sys.executable, "-c", "pass"])).state == "fresh"


def test_a_run_covers_the_new_and_edited_files_of_a_started_task(shop):
    shop.run("start", "T-1")
    shop.write({"other.py": "x = 2\n", "lib/new.py": "y = 1\n", "ignored.log": ""})
    git = shop.project().tree.git
    assert git.begin_dirty(from_listing=True)() == git.dirty() == ["lib/new.py", "other.py"]
    evidence = shop.check()
    shop.write({"lib/new.py": "y = 2\n", "tests/test_other.py": "import other, money\n"})
    assert "lib/new.py" in shop.fresh(evidence).changed
