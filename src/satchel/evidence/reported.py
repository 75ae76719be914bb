"""Failures that a command's output reports although it exits 0, as `pytest | tail` does.

Only the exact lines that runners print count. A passing log is full of words such as "error" and
"failed", and a false alarm would keep a task from being finished.
"""

from collections.abc import Iterable, Iterator

from satchel.evidence.logs.read import clean_blocks, without_cut_edges
from satchel.records.patterns import lazy_pattern
from satchel.records.text import one_line
from satchel.sources.secrets import redact

SOME = r"[1-9]\d*"  # A count that is not zero.
# How each tool's line starts, or with `$` its whole line. The lines about single tests are for a
# log whose summary was cut off.
FAILURES = {
    "pytest": (
        rf"=* ?(?:\d+ [a-z ]+, )*{SOME} (?:failed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+ ?s"
        r"(?:econds)?(?: \([\d:]+\))? ?=*$",
        r"(?:FAILED|ERROR) \S+\.py(?:::\S.*| - .*)?$",
        r"\S+\.py::\S.* (?:FAILED|ERROR)(?: +\[ *\d+%\])?$",
        r"(?:\S+\.py )?[.sxXR]*[FE][.sxXRFE]* +\[ *\d+%\]$",
        r"!+ Interrupted: \d+ errors? during collection",
        r"=* ?no tests ran in [\d.]+s",
        r"!+ stopping after \d+ failures? !",
    ),
    "unittest": (
        r"FAILED \((?:[a-z ]+=\d+(?:, )?)+\)$",
        r"(?:FAIL|ERROR): \w+ \([\w.]+\.\w+\)(?: [\[(].*)?$",
        r"test\w* \([\w.]+\) \.\.\. (?:FAIL|ERROR)$",
        r"NO TESTS RAN",
    ),
    "doctest": (rf"\*\*\*Test Failed\*\*\* {SOME} failure",),
    "tox, nox": (r"[\w.-]+: FAIL code \d+", r"evaluation failed :\(", r"nox > Session \S+ failed"),
    "jest, vitest, pest": (
        rf"(?:Tests|Test Suites|Test Files):? +{SOME} failed\b",
        r"FAIL +\S+\.[cm]?[jt]sx?(?: |$)",
        rf"Errors  {SOME} errors?$",
    ),
    "mocha, bun, playwright": (rf"{SOME} (?:failing|fail|failed)$",),
    "ava": (rf"{SOME} (?:(?:tests?|hooks?) failed|uncaught exceptions?|unhandled rejections?)$",),
    "node": (rf"[#ℹ] (?:fail|cancelled) +{SOME}$", r"✖ failing tests:$", r"Failed tests:$"),
    "deno": (rf"FAILED \| \d+ passed.* \| {SOME} failed",),
    "TAP": (r"(?<![ \t])not ok \d+(?!.*# *(?i:todo|skip))(?: |$)",),
    "karma": (rf".*: Executed \d+ of \d+ \({SOME} FAILED\)",),
    "cypress": (rf"✖ +{SOME} of \d+ failed",),
    "cargo": (
        r"test result: FAILED\. ",
        r"test \S+ \.\.\. FAILED$",
        r"error: (?:(?:doc)?test failed, to rerun|test run failed|could not compile `)",
        rf"error: {SOME} targets? failed",
    ),
    "go": (r"FAIL(?:\t\S+.*)?$", r"--- FAIL: \S+ \([\d.]+s\)$", rf"DONE \d+ tests.* {SOME} fail"),
    "rspec, minitest, jasmine, ExUnit, bats": (
        r"(?:\d+ [a-z]+, )*\d+ (?:examples?|assertions|specs?|tests?), "
        rf"(?:\d+ [a-z]+, )*{SOME} (?:failures?|errors?)\b",
    ),
    "cucumber, behave": (rf"\d+ scenarios? (?:\(|passed, ){SOME} failed",),
    "JUnit, maven, gradle": (
        rf"(?:\[\w+\] )?Tests run: \d+, +(?:Failures: {SOME}|Failures: 0, Errors: {SOME})"
        r"(?:, \w+: \d+)*$",
        rf"\d+ tests? completed, {SOME} failed",
        rf"\[ +{SOME} (?:tests|containers) failed +\]$",
        r"(?:\[INFO\] )?BUILD FAIL(?:ED|URE)(?: in .*)?$",
        r"\[ERROR\] (?:Failed to execute goal |\[Help 1\] http|There are test failures)",
        r"(?:Please refer to|See) .* for the individual test results\.$",
        r"(?:Please refer to|See) dump files \(if any exist\)",
    ),
    "sbt": (rf"(?:\[\w+\] )?(?:\*\*\* {SOME} TESTS? FAILED|Failed: Total \d+, Failed )",),
    "dotnet": (rf"Failed! +- Failed: +{SOME}", rf"Test summary: total: \d+, failed: {SOME}"),
    "MSBuild, xcodebuild": (r"(?:Test Run Failed|Build FAILED)\.$", r"\*\* \w+ FAILED \*\*$"),
    "PHPUnit": (
        r"(?:FAILURES!|ERRORS!|FAILURES!!!)$",
        rf"Tests: \d+, Assertions: \d+, (?:Errors|Failures): {SOME}",
    ),
    "ctest": (rf"\d+% tests passed, {SOME} tests? failed out of", r"The following tests FAILED:$"),
    "GoogleTest": (r"\[  FAILED  \] \S", rf"{SOME} FAILED TESTS?$"),
    "Catch2": (rf"(?:\[doctest\] )?(?:test cases|assertions): .*\| +{SOME} failed(?! as)",),
    "automake, meson": (rf"(?:# (?:FAIL|ERROR)|Fail): +{SOME}$",),
    "XCTest": (rf"Executed \d+ tests?, with (?:.* and )?{SOME} failures?",),
    "prove": (r"Result: FAIL$",),
    "dart": (r"(?:[\d:]+ [-+~\d ]+: )?Some tests failed\.$",),
    "bazel": (rf"Executed \d+ out of \d+ tests?: .*\b{SOME} fails? ",),
    "reports in JSON and XML": (
        rf'\{{"numFailedTestSuites":{SOME}|\{{"numTotalTestSuites":.*"numFailedTests":{SOME}',
        r'\["fail",\{"title":',
        rf'\{{"version":"[\d.]+",.*"failure_count":{SOME}',
        r'\{"Time":"[^"]+","Action":"fail",',
        rf'(?:<\?xml[^>]*>)?(?:<testsuites[^>]*>)?<testsuites? [^>]*\b(?:failures|errors)="{SOME}"',
    ),
    "make, ninja": (
        r"g?make(?:\[\d+\])?: \*\*\* (?:\[.*\] Error \d+$|No rule to make target)",
        r"ninja: build stopped: ",
    ),
    "npm, pnpm, yarn": (
        r"npm (?:ERR!|error) (?:Test failed|Lifecycle script|Missing script|code ELIFECYCLE)",
        r"ELIFECYCLE\s+(?:Test|Command) failed",
        r"error Command failed with exit code",
    ),
    "tsc, mypy, pyright, ruff, eslint": (
        r"\S+(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: ",
        rf"Found {SOME} errors?(?:\.$| in | \(\d+ fixed, {SOME} remaining)",
        rf"{SOME} errors?, \d+ warnings?, \d+ informations?$",
        rf"✖ \d+ problems? \({SOME} errors?",
    ),
}
# What a log collector or a task runner puts before each line: `web-1 | `, `app:test: `, `[api] `.
LABEL = r"[\w@/.-]+ +\| |[\w@/.-]+(?::[\w-]+| test)*: |\[[\w@/.: -]+\] |#\d+ [\d.]+ "
FAILURE = lazy_pattern(
    rf"(?:{LABEL})?\s*(?:{'|'.join(line for lines in FAILURES.values() for line in lines)})"
)
# Every line above holds one of these, in some letter case. Searching for them is far quicker.
KEYWORDS = (
    *(b"fail", b"error", b"not ok ", b"%]", b"no tests ran", b"cancelled", b"make: *", b"]: ***"),
    *(b"build stopped", b"uncaught", b"unhandled", b"npm err", b"individual test", b"dump files"),
)
# Mocha's JSON report has one key to a line, and `"failures": 1` alone could be any program's data.
MOCHA_FAILURES = lazy_pattern(rf'\n {{4}}"pending": \d+,\n {{4}}("failures": {SOME}),')
# As the last line of a pipe's output, these show that the program in front died or never ran.
CRASH = lazy_pattern(
    r"\S*sh(?:: line \d+|: \d+)?: .*(?:not found|No such file or directory|Permission denied)$"
    r"|\S*python[\d.]*: (?:No module named |can't open file )"
    r"|(?:\w+\.)*[A-Z]\w*Error(?::|$)|Node\.js v[\d.]+$|Segmentation fault"
)
# A runner that is the command itself exits by its own results. If it sums up a pass, any failure
# in its output was printed by a test, as in the tests of a test tool.
RUNNER = lazy_pattern(
    r"(?:env (?:\w+=\S* )+)?(?:(?:uv|poetry|pdm|pipenv|hatch) run |npx |bundle exec )?(?:\S*/)?"
    r"(?:python[\d.]* (?:-\S+ )*?(?:-m )?)?"
    r"(?:pytest|unittest|manage\.py test|jest|vitest|rspec|go test|cargo (?:test|nextest)"
    r"|node --test)(?: |$)"
)
PASS = lazy_pattern(
    r"(?m)^[= ]*(?:\d+ passed(?:, \d+ (?!failed|error)[a-z ]+)* in [\d.]+s|OK(?: \(.*\))?$"
    r"|Tests:? +(?:\d+ (?:skipped|todo), )*\d+ passed|\d+ examples?, 0 failures|ok +\t"
    r"|test result: ok\.|Summary \[.*\] +\d+ tests? run: \d+ passed|[#ℹ] fail 0$"
    r"|\d+ pass(?:ing|ed)? (?:\(|$)|PASS$|(?:\[INFO\] )?BUILD SUCCESS|100% tests passed|Passed! +-"
    r"|(?:Test Suites:|Test Files) +\d+ passed|.* 0 failures\b|.*All tests passed|Result: PASS$"
    r"|Success: no issues found)"
)
SHELL = lazy_pattern(r"sh (?:-\S+ |pipefail |errexit )*-\w*c ")
# With this option Maven exits 0 and prints BUILD SUCCESS whatever its tests did, so a script that
# cuts or diverts its output shows a pass only by keeping the tests' own total.
MAVEN_IGNORES_FAILURES = lazy_pattern(
    r"-D(?:maven\.test\.failure\.ignore|testFailureIgnore)\b(?!=false)"
    r".*(?:\|&? *(?:tail|head|[ef]?grep|rg|wc|sed|awk|cut)\b|>(?!&))"
)
MAVEN_PASS = lazy_pattern(r"(?m)Tests run: \d+, Failures: 0, Errors: 0, Skipped: \d+$")


def reported_failure(command: str, chunks: Iterable[bytes]) -> str:
    """Return the line, redacted, in which a command's output reports a failure; else nothing.

    Of several such lines the last is returned, since a summary comes last. If the command is a
    test runner and it goes on to report a pass, the failure was only printed by one of its tests.
    """
    is_runner = bool(RUNNER.match(command))
    failure, last_line, passed = "", b"", False
    for block in clean_blocks(chunks):
        failure = _failure_in(block, last_line) or failure
        last_line = block.rstrip().rpartition(b"\n")[2] or last_line
        if is_runner and failure and not passed:
            passed = bool(PASS.search(block.decode(errors="replace")))
    if passed:
        return ""
    if not failure:
        failure = _crash_in_pipe(command, last_line.decode(errors="replace"))
    return one_line(without_cut_edges(redact(failure)).strip("= \t"), 200)


def _failure_in(block: bytes, line_before: bytes) -> str:
    """Return the last line of a block that reports a failure; empty if none does."""
    if b'"failures": ' in block:
        text = b"\n".join([b"", line_before, block]).decode(errors="replace")
        if mocha := MOCHA_FAILURES.search(text):
            return mocha[1]
    return next(filter(FAILURE.match, _lines_with_keywords(block)), "")


def _crash_in_pipe(command: str, last_line: str) -> str:
    """Return the last line of a pipe's output if it shows that a program died or never ran."""
    if SHELL.search(command) and "|" in command and CRASH.match(last_line):
        return last_line
    return ""


def _lines_with_keywords(block: bytes) -> Iterator[str]:
    """Yield the lines that hold one of the keywords, last first, since a summary comes last."""
    lowered = block.lower()
    spans = set()
    for word in KEYWORDS:
        position = lowered.find(word)
        while position >= 0:
            start = lowered.rfind(b"\n", 0, position) + 1
            end = lowered.find(b"\n", position)
            if end < 0:
                end = len(block)
            spans.add((start, end))
            position = lowered.find(word, end)
    for start, end in sorted(spans, reverse=True):
        yield block[start:end].decode(errors="replace").rstrip()


def hides_result(command: str, chunks: Iterable[bytes]) -> bool:
    """Tell whether a script discards its tests' exit status, and its output shows no pass either.

    `jest | tail -3` prints the same three lines whether the tests pass or fail.
    """
    if not SHELL.search(command):
        return False
    if MAVEN_IGNORES_FAILURES.search(command):
        return not any(map(MAVEN_PASS.search, _texts(chunks)))
    from satchel.evidence.scripts import discards_status

    return discards_status(command) and not any(map(PASS.search, _texts(chunks)))


def _texts(chunks: Iterable[bytes]) -> Iterator[str]:
    return (block.decode(errors="replace") for block in clean_blocks(chunks))
