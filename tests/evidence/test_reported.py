"""An exit status of 0 is a pass only where it is that of the tests."""

import shlex
import sys

import pytest

from satchel.evidence.reported import hides_result, reported_failure

PYTHON = shlex.quote(sys.executable)
TEST = """import unittest, units
class Units(unittest.TestCase):
    def test_cent(self):
        print("ERROR: 3 failed logins")
        self.assertEqual(units.CENT, 100)
"""
RUNNERS = ["unittest test_units", "pytest -q -s -p no:cacheprovider test_units.py"]


def script(shop, text):
    return shop.run("run", "--task", "T-1", "--", "sh", "-c", text).stdout


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("ending", ["2>&1 | tail -3", "|| true"])
def test_a_real_runner_fails_and_passes_behind_a_pipe(shop, runner, ending):
    shop.write({"test_units.py": TEST, "units.py": "CENT = 1\n"})
    text = f"{PYTHON} -m {runner} {ending}"
    said = shop.run("run", "--task", "T-1", "--", "sh", "-c", text, code=0)
    assert "failed (exit 0, but its output reports a failure)" in said.stdout
    assert "recorded as failed" in said.stderr
    assert "it exited 0, but reported" in shop.run("done", "T-1", code=1).stderr
    shop.write({"units.py": "CENT = 100\n"})
    assert "passed (exit 0)" in script(shop, text)
    assert shop.finish().closed


def test_a_run_that_hides_its_result_is_no_pass(shop):
    shop.write({"test_units.py": TEST, "units.py": "CENT = 1\n"})
    text = f"{PYTHON} -m unittest test_units > out.log 2>&1; echo ok"
    assert "unknown (the script hides" in script(shop, text)
    assert "hides the tests' result" in shop.run("done", "T-1", code=1).stderr
    assert shop.json("bearing", "T-1")["facts"] == []


@pytest.mark.parametrize(
    "line",
    [
        "====== 2 failed, 5 passed in 0.31s ======",
        "FAILED (errors=1, skipped=2)",
        "Tests:       1 failed, 4 passed, 5 total",
        "\x1b[2m      Tests \x1b[22m \x1b[31m1 failed\x1b[39m | 1 passed (2)",
        "  3 failing",
        "# fail 1",
        '  "stats": {\r\n    "passes": 1,\r\n    "pending": 0,\r\n    "failures": 2,',
        "Please refer to /shop/target/surefire-reports for the individual test results.",
        "FAIL\tshop/cart\t0.004s",
        '{"Time":"2026-01-01T00:00:00Z","Action":"fail","Package":"shop"}',
        "test result: FAILED. 1 passed; 1 failed; 0 ignored",
        "[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0",
        '<testsuites name="shop" tests="2" failures="1" errors="0">',
        "web-1  | 12 examples, 1 failure",
        "make: *** [Makefile:2: test] Error 1",
    ],
)
def test_a_runners_word_for_failure_is_heard_wherever_a_chunk_ends(line):
    log = f"begun\r\n{line}\r\nended\r\n".encode()
    assert all(reported_failure("./ci", [log[:at], log[at:]]) for at in range(len(log)))


@pytest.mark.parametrize(
    "line",
    [
        "5 passed, 1 xfailed in 0.31s",
        "OK (expected failures=1)",
        "test_error_page (shop.Pages.test_error_page) ... ok",
        '    "pending": 0,\n    "failures": 0,',
        '    "uploads": 9,\n    "failures": 2,',
        "ERROR:root:2 failed uploads",
        "--- PASS: TestFailover (0.00s)",
        "test result: ok. 2 passed; 0 failed; 0 ignored",
        "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0",
        "not ok 3 - refunds # TODO later",
        "Found 2 errors (2 fixed, 0 remaining).",
        "-- Performing Test HAVE_THREADS - Failed",
    ],
)
def test_alarming_words_in_a_pass_are_no_failure(line):
    assert reported_failure("./ci", [line.encode()]) == ""


def test_a_runner_that_is_the_command_is_believed_over_what_its_tests_print():
    log = [b"1 failed in 0.01s\n.\n1 passed in 0.20s\n"]
    assert reported_failure("python -m pytest -s", log) == ""
    assert reported_failure("sh -c 'pytest a; pytest b'", log) == "1 failed in 0.01s"


@pytest.mark.parametrize(
    ("text", "hides"),
    [
        ("npx jest 2>&1 | tail -3", True),
        ("npm test | tee all.log | head", True),
        ("cargo test >/dev/null || true", True),
        ("go test ./... >log; echo $?", True),
        ("set -o pipefail; npx jest | tail -3", False),
        ("set -e; pytest -qq; echo ok", False),
        ("pytest -qq && echo ok", False),
        ("pytest -qq || { echo bad; exit 1; }", False),
        ("make test | tee all.log", True),
        ("./run_tests.sh | sort", True),
        ("pytest >out.log 2>&1\ngit status", True),
        ("cd web && npm run test:unit >log || ls", True),
        ("if pytest -qq; then echo ok; else echo bad; fi", True),
        ("pytest -qq && echo ok || echo bad", True),
        ("set -e; pytest -qq && echo ok; ls", True),
        ("set -e; pytest -qq || true", True),
        ("set -o pipefail; pytest -qq | tail; ls", True),
        ("for a in b c; do pytest $a; echo; done", True),
        ("out=$(pytest); echo ran", True),
        ('echo "$(pytest)"', True),
        ("pytest -qq &", True),
        ("! pytest -qq", True),
        ("CI=1 npm run build | tail -1", True),
        ("pytest -qq; code=$?; rm -r tmp; exit $code", False),
        ("pytest | tail; exit ${PIPESTATUS[0]}", False),
        ("set -euo pipefail; pytest | tail; ls", False),
        ("cd web; ls | npm test  # quietly", False),
        ("(cd web && npm test >log 2>&1) && echo ok", False),
        ("echo 'run pytest; then test'; ls", False),
        ("test -f a || true", False),
        ("cat pytest.ini | grep strict", False),
    ],
)
def test_scripts_that_discard_the_status_of_tests(text, hides):
    command = shlex.join(["bash", "-c", text])
    assert hides_result(command, [b"Ran all test suites.\n"]) is hides
    assert not hides_result(command, [b"Tests:       2 passed, 2 total\n"])


def test_a_log_made_elsewhere_is_judged_the_same_way(shop):
    said = shop.run("log", "-", "--exit", "0", input="F\n1 failed in 0.1s\n").stdout
    assert said.startswith("failed (exit 0, but")


def test_build_success_is_no_pass_where_maven_was_told_to_ignore_failures():
    success = b"[INFO] BUILD SUCCESS\n"
    total = b"[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n"
    ignoring = "sh -c 'mvn -Dmaven.test.failure.ignore verify | tail -5'"
    assert hides_result(ignoring, [success])
    assert not hides_result(ignoring, [total, success])
    assert not hides_result("sh -c 'mvn test | tail -5'", [success])
