"""Recognise a test or a build that stopped before it checked anything, as a mistyped one does.

Such a command can never pass, so counting it as a failure would block a task for good.
"""

from satchel.evidence.reported import reported_failure
from satchel.records.patterns import lazy_pattern

# How each tool's complaint starts.
USAGE_ERRORS = {
    "shell": (r"\S*sh(?:: (?:line )?\d+)?: cd: ", r"\S*:cd:\d+: no such file"),
    "python": (
        r"\S*python[\d.]*: (?:No module named |can't open file )",
        r"[\w. -]+: error: (?:unrecognized arguments:|argument -)",
    ),
    "pytest": (
        r"ERROR: (?:file or directory )?not found: ",
        r"=* ?(?:no tests ran|\d+ deselected(?:, \d+ warnings?)?) in [\d.]+s",
    ),
    # A name that it cannot find is reported as a test with an error. So is a test module that fails
    # to import, but then the traceback goes on past the loader's own frame.
    "unittest": (
        r"NO TESTS RAN",
        r"\w+ \(unittest\.loader\._FailedTest\S*\) \.\.\. ERROR",
        r"ERROR: \w+ \(unittest\.loader\._FailedTest\S*\)\n-+\n"
        r"(?:AttributeError|ImportError: .*\nTraceback .*\n.* in loadTestsFromName\n(?: {4}.*\n)*"
        r"ModuleNotFoundError): .*\n+-+\nRan .*\n+FAILED \(errors=1\)",
    ),
    "jest, vitest, mocha": (r"(?:Error: )?No test(?:s| files) found",),
    "npm": (r"npm (?:ERR!|error) (?:Missing script: |enoent Could not read package\.json)",),
    "cargo": (r"error: (?:could not find `Cargo\.toml`|no test target named|unexpected argument)",),
    "make": (r"g?make: \*\*\* (?:No rule to make target \S+\.  Stop|No targets specified)",),
}
USAGE_ERROR = lazy_pattern(
    rf"(?m)^(?:{'|'.join(start for starts in USAGE_ERRORS.values() for start in starts)}).*"
)


def is_usage_error(output: str) -> bool:
    """Tell whether a command's output has a usage error, and reports no failure besides."""
    rest, errors = USAGE_ERROR.subn("", output)
    return errors > 0 and not reported_failure("", [rest.encode(errors="replace")])
