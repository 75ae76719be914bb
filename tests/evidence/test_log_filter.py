import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.actions.log import excerpt
from satchel.evidence.logs import filter_log
from satchel.records.errors import OverBudget


def many(template, count=300):
    return "".join(template.format(n) + "\n" for n in range(count))


def filtered(log, failed=True, **options):
    data = log if isinstance(log, bytes) else log.encode()
    chunks = (data[at : at + 50_000] for at in range(0, len(data), 50_000))
    return filter_log(chunks, failed=failed, **options).text


def trace(*frames):
    lines = (
        f'  File "{path}", line {line}, in {name}\n    step()\n' for path, line, name in frames
    )
    return "Traceback (most recent call last):\n" + "".join(lines)


PYTEST = (
    many("tests/test_a.py::test_error_is_shown[{}] PASSED      [ 10%]")
    + "=========== FAILURES ===========\n___________ test_rounds ___________\n\n"
    + "    def test_rounds():\n>       assert cents(1.239) == 124\nE       assert 123 == 124\n\n"
    + "tests/test_b.py:7: AssertionError\n----------- Captured stdout call -----------\n"
    + many("writing row {}")
    + "=========== 1 failed, 300 passed, 1 warning in 2.1s ===========\n"
)
# Each log, what its excerpt must hold, and what it must not.
LOGS = {
    "a trace with a mark before each line": (
        "".join(
            f"INTERNALERROR> {line}\n"
            for line in (
                trace(("conftest.py", 3, "configure"), *[("lib/site-packages/p.py", 9, "call")] * 9)
                + "pytest.PytestDeprecationWarning: The loop scope is unset\nSet it."
            ).split("\n")
        ),
        ['"conftest.py", line 3', "The loop scope is unset"],
        ["site-packages"],
    ),
    "a test among passes": (
        PYTEST,
        ["test_rounds", "assert 123 == 124", "tests/test_b.py:7", "1 failed, 300 passed"],
        ["PASSED", "row 5"],
    ),
    "recursion": (
        trace(("a.py", 9, "main"), *[("a.py", 2, "even"), ("a.py", 5, "odd")] * 3000)
        + "RecursionError: maximum recursion depth exceeded\n",
        ["line 9, in main", "line 2, in even", "line 5, in odd", "RecursionError"],
        [],
    ),
    "a chain of exceptions": (
        many("INFO row {} errors=0")
        + trace(("rows.py", 6, "price"))
        + "ValueError: bad price\n\nDuring handling of the above exception, another occurred:\n\n"
        + trace(("/x/site-packages/db.py", 80, "undo"), ("main.py", 3, "main"))
        + "KeyError: 'open'\n"
        + many("DEBUG freed {}"),
        ['rows.py", line 6', "ValueError: bad price", 'main.py", line 3', "KeyError: 'open'"],
        ["errors=0", "freed", "site-packages"],
    ),
    "one error among warnings": (
        many("u{0}.c:3:9: warning: unused variable 'error'\n    3 |     int error;", 5000)
        + "sum.c:7:23: error: no member named 'amount'\n    7 |   s += r.amount;\n"
        + many("v{0}.c:3:9: warning: unused variable 'error'\n    3 |     int error;", 5000)
        + "make: *** [Makefile:4: all] Error 1\n",
        ["sum.c:7:23: error: no member", "r.amount", "make: ***"],
        ["warning", "int error"],
    ),
    "the same error everywhere": (
        "a.ts(1,2): error TS2307: Cannot find module './b'.\n"
        + many("view{}.ts(4,1): error TS2339: No property 'total'.")
        + "Found 301 errors.\n"
        + many("     1  view{}.ts:4", 5000),
        ["TS2307", "view0.ts", "Found 301 errors."],
        ["view7.ts", "view299.ts"],
    ),
    "a message above its failure": (
        many("=== RUN   TestA{0}\n    a_test.go:3: case {0}\n--- PASS: TestA{0} (0.00s)")
        + "=== RUN   TestB\n    b_test.go:9: Cents() = 123, want 124\n--- FAIL: TestB (0.00s)\n"
        + "FAIL\nFAIL\tshop\t0.005s\n",
        ["b_test.go:9: Cents() = 123, want 124", "--- FAIL: TestB", "FAIL\tshop"],
        ["TestA", "a_test.go"],
    ),
    "a failure told later, in colour": (
        "  \x1b[31m✕\x1b[39m adds tax (4 ms)\n"
        + many("  \x1b[32m✓\x1b[39m shows an error {}")
        + "  ● adds tax\n\n    Expected: \x1b[32m750\x1b[39m\n    Received: 250\n\n"
        + "      at Object.toBe (test/a.test.js:5:23)\n\n"
        + "Tests:   1 failed, 300 passed, 301 total\n",
        ["adds tax", "Expected: 750", "Received: 250", "a.test.js:5:23", "1 failed, 300 passed"],
        ["\x1b", "shows an error"],
    ),
    "an error that a passing test logged": (
        trace(("retry.py", 4, "get"))
        + "TimeoutError: try again\ntest_a (t.T.test_a) ... ok\ntest_b (t.T.test_b) ... FAIL\n\n"
        + "FAIL: test_b (t.T.test_b)\n"
        + trace(("t.py", 8, "test_b"))
        + "AssertionError: 1 != 2\n\nRan 2 tests in 0.1s\n\nFAILED (failures=1)\n",
        ["AssertionError: 1 != 2", "line 8", "FAILED (failures=1)"],
        ["TimeoutError"],
    ),
    "a deep trace with a cause": (
        'Exception in thread "main" java.lang.IllegalStateException: bad row\n'
        + many("\tat shop.Rows.step{0}(Rows.java:{0})", 150)
        + "Caused by: java.lang.NumberFormatException: 12,5\n"
        + "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n\tat shop.P.of(P.java:3)\n",
        ["bad row", "Rows.java:0", "NumberFormatException: 12,5", "P.java:3"],
        ["step70", "Integer.java"],
    ),
    "findings listed under their file": (
        many("/p/a{}.js\n  1:5  warning  unused  no-unused\n")
        + "/p/a999.js\n  1:5  warning  unused  no-unused\n  2:1  error  'z' is not defined\n\n"
        + "✖ 302 problems (1 error, 301 warnings)\n",
        ["/p/a999.js", "2:1  error  'z' is not defined", "302 problems"],
        ["a17.js"],
    ),
    "findings with no alarming word": (
        many("X401 `os` is imported in vain\n --> m{}.py:1:8\n  |\n1 | import os\n")
        + "Found 300 errors.\n",
        ["X401 `os`", "m0.py:1:8", "Found 300 errors."],
        ["m150.py"],
    ),
    "a failed test's own output": (
        "2/2 Test #2: rounds .......***Failed    0.00 sec\nwanted 124 but saw 123\n\n"
        + "50% tests passed, 1 tests failed out of 2\n",
        ["rounds", "wanted 124 but saw 123", "1 tests failed"],
        [],
    ),
    "a warning that was made fatal": (
        "index.rst:4: WARNING: undefined label: 'nope'\n"
        + many("writing page {}")
        + "build finished with problems, 1 warning (with warnings treated as errors).\n",
        ["index.rst:4: WARNING: undefined label", "treated as errors"],
        ["page 150"],
    ),
    "an exception with a mild name and message": (
        trace(("conf.py", 4, "load")) + "shop.Unset: DEBUG is off\n" + many("closing {}"),
        ['conf.py", line 4', "shop.Unset: DEBUG is off"],
        ["closing 150"],
    ),
    "a build error before the failure that it causes": (
        "./a.go:4:2: undefined: first\n"
        + many("./b.go:{}:9: too many arguments", 9)
        + "FAIL\tshop [build failed]\n",
        ["./a.go:4:2: undefined: first", "[build failed]"],
        ["b.go:5:"],
    ),
    "progress bars": (
        many("load: 5%|██   | {}/300 [00:01<00:09, 9.1it/s]").replace("\n", "\r")
        + "\nfatal: no space left\n",
        ["fatal: no space left"],
        ["\r", "/300"],
    ),
    "only last words": (many("copying {}") + "the moon is wrong\n", ["moon is wrong"], ["ing 150"]),
    "a bad byte and a bell": (b"error: caf\xe9 \x07\x1b[2Jgone\n", ["error: caf\ufffd gone"], []),
    "an error inside one long line": (
        "data " * 100_000 + "TypeError: x is null " + "data " * 100_000,
        ["TypeError: x is null"],
        [],
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_the_excerpt_holds_the_cause_and_not_the_noise(name):
    log, wanted, unwanted = LOGS[name]
    text = filtered(log)
    assert [each for each in wanted if each not in text] == [], text
    assert [each for each in unwanted if each in text] == [], text
    lines = [line for line in text.split("\n") if line != "…"]
    assert len(lines) == len(set(lines)) < 30


@pytest.mark.parametrize(
    "saved",
    [
        lambda log: log.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda log: log.encode("utf-16"),
        lambda log: "".join(f"2030-01-02T03:04:05.678Z {line}\n" for line in log.split("\n")),
    ],
)
def test_how_a_log_was_saved_makes_no_difference(saved):
    assert filtered(saved(PYTEST)) == filtered(PYTEST)


def test_a_long_green_build_becomes_its_summary():
    log = (
        "-- Test HAVE_ERROR - Failed\n" + many("cc -Werror -c fatal_{}.c") + "12 passed in 1s\nbye"
    )
    assert filtered(log, failed=False) == filtered(log, failed=None) == "12 passed in 1s"


def test_with_no_exit_status_the_log_says_whether_it_failed():
    assert filtered(PYTEST, failed=None) == filtered(PYTEST)


def test_a_small_budget_goes_to_the_cause_first():
    assert "assert 123 == 124" in filtered(PYTEST, budget=40)


def test_secrets_leave_the_command_and_the_lines():
    key = "ghp_" + "a1B2" * 9
    log = io.BytesIO(f"error: {key[:9]}\x1b[1m{key[9:]} refused".encode())
    text = excerpt(log, "a.log", command=f"push --token {key}", exit=1)
    assert text.splitlines() == [
        "$ push --token [REDACTED]",
        "failed (exit 1)",
        "error: [REDACTED] refused",
        "Full output: a.log",
    ]


@given(st.lists(st.sampled_from(PYTEST.encode().split(b"\n")[298:312]) | st.binary()), st.data())
def test_any_log_fits_any_budget_or_names_one_that_works(lines, data):
    log, budget = b"\n".join(lines), data.draw(st.integers(1, 2000))
    try:
        text = excerpt(io.BytesIO(log), "a.log", command="make", exit=2, budget=budget)
    except OverBudget as error:
        budget = int(error.needs)
        text = excerpt(io.BytesIO(log), "a.log", command="make", exit=2, budget=budget)
    assert len(text) <= budget
    assert text.replace("\n", "").replace("\t", "").count("\x1b") == 0


@pytest.mark.parametrize("chunk", [b"x" * 500_000, (b"step 1 " * 20 + b"\n") * 3000], ids=len)
def test_memory_does_not_grow_with_the_log(chunk):
    tracemalloc.start()
    text = filter_log([*[chunk] * 60, b"\nerror: at last\n"], failed=True).text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "error: at last" in text
    assert peak < 10_000_000


def test_no_part_of_a_secret_survives_the_cut_in_a_long_line():
    key = "ghp_" + "Zq7Xw9" * 6
    for padding in range(430, 500, 7):
        line = f"{'.' * (padding - 7)} error {key} {'data ' * 500}"
        assert "Zq7Xw9" not in filtered(line)
