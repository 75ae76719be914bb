"""The kinds of line in a log, told by patterns that many tools have in common."""

import re
from enum import Enum, auto
from functools import lru_cache


class LineKind(Enum):
    """What one line of a log says."""

    BLANK = auto()
    NOISE = auto()  # Progress bars, rules and encoded data.
    PASS = auto()  # A test that passed, began or was skipped.
    WARNING = auto()
    SUMMARY = auto()  # Counts of tests or errors.
    FAILURE = auto()  # Names a test that failed.
    ERROR = auto()  # States an error outright.
    POSSIBLE_ERROR = auto()  # Only has a word such as "cannot" or "missing".
    CONSEQUENCE = auto()  # Says that something else failed, as `make: *** Error 1` does.
    FRAME = auto()  # A stack frame, or another source location.
    TITLE = auto()
    SOURCE = auto()  # Quoted code.
    TEXT = auto()


LOCATION = (
    r"""[\w\]>]\.[A-Za-z]\w{0,6}(?::\d+|\(\d+[,)]|:\[\d+,|"?,? (?:on )?line \d+|:line \d+)"""
    r"""|\bFile "[^"]{1,300}", line \d+|\(node:[\w/]+:\d+"""
)
COUNTED = (
    r"(?:pass(?:ed|ing|es)?|fail(?:ed|ing|ures?|s)?|errors?|problems?|tests?|examples?|specs?"
    r"|assertions?|issues?|offenses?|scenarios?|checks?|succeeded)"
)
EXCEPTION_NAME = (
    r"[\w.$:]{0,80}(?:[a-z]|IO|OS|EOF)(?:Error|Exception(?:Group)?|Failure|Exit|Interrupt)"
)
# The first pattern that is found in a line decides its kind.
RULES = (
    (LineKind.BLANK, r"^\W?$|^E\s*$|^\[\w+\]\s*$"),
    (LineKind.ERROR, rf"^E {{2,}}\S|^{EXCEPTION_NAME}: "),  # Whatever its message sounds like.
    (
        LineKind.NOISE,
        r"\d%\s?\||[█▉▊▋▌▍▎▏░▒▓━]{3}.*\d|\[[=#]{2,}>?[ .-]*\]|\d\s?(?:it|[kKMG]i?B)/s\b|^[⠀-⣿]"
        r"|^(?:\S+ )?[.FEsxX]+ *\[ *\d+%\]$|^[.FESsx*]{4,}$|^[A-Za-z0-9+/=]{60,}$"
        r"|^(?:\[\w+\] )?[-=_~^*#|│─━⎯+ ]+$",
    ),
    (LineKind.SOURCE, r"^(?:> ?)?\d+ ?[|│]|^[|│]"),
    (
        LineKind.PASS,
        r"^(?:[✓✔√○↓] |ok\s+\S|(?:--- )?(?:PASS(?:ED)?|SKIP(?:PED)?)\b[: ]+\S"
        r"|=== (?:RUN|PAUSE|CONT)|\[ +(?:OK|RUN) +\]|\(pass\)|Passed (?!!)|Start +\d+:|# Subtest:)"
        r"|\s(?:PASSED|SKIPPED|XFAIL|XPASS)(?: \(|\s*\[ *\d+%\]|$)|\.\.\. ?(?:ok|skipped|ignored)\b"
        r"|\.\.\. +Passed\b| s = \.$",
    ),
    (LineKind.FAILURE, r"^(?:--- FAIL:|not ok\b|(?:FAIL|ERROR): \w+ \(|FAILED \S+::|\(fail\))"),
    (
        LineKind.WARNING,
        r"(?i:(?:^|: |^\d+:\d+\s+| - |\[|npm |CMake )"
        r"(?:warn(?:ing)?|note|hint|notice|deprecated)\b[]:[ (])"
        r"|\wWarning: |^.{0,40}\b(?:INFO|DEBUG|TRACE|WARN(?:ING)?)\b(?!\] (?:BUILD|Tests run|\d))"
        r"|\blevel\W{1,3}(?:info|debug|warn)|^console\.\w+$",
    ),
    (
        LineKind.CONSEQUENCE,
        r"^g?make(?:\[\d+\])?: (?!.*(?:No rule|No such|not found|missing))|^ninja: build stopped"
        r"|(?i:(?:returned|exit(?:ed)?(?: with)?(?: exit)?) (?:code|status):? ?\d|\d exit status)"
        r"|^error: (?:could not compile|aborting due|test failed|failed to run|recipe)|ELIFECYCLE"
        r"|^npm (?:ERR!|error) (?:code|errno|path|command|workspace|location|Lifecycle|A complete)"
        r"|(?i:re-?run \w+ (?:with|using)|for more information|\[Help \d\])",
    ),
    (
        LineKind.ERROR,
        r"(?i:(?:^|[\s\[=:])(?:error|fatal|panic)(?: ?\[[\w:/-]{1,40}\]| [A-Z]+\d+)?: )"
        rf"|(?:^|[\s(\[]){EXCEPTION_NAME}(?: \[\w+\])?(?:: |\)?$)"
        r"|^\S+:\d+:\d+: \S|^\[ERROR\] \S+:\[?\d"
        r"|^Exception\b|\bpanicked at\b|^\d+:\d+\s+error\s|^\w+ Error\b"
        r"|\b(?:[Aa]ssert(?:ion)?\b.{0,200}\bfailed|[Ss]egmentation fault|undefined reference"
        r"|Undefined symbols|Unhandled|Uncaught|DATA RACE)|: Failure$|^e: |^error [A-Z]|^error\[",
    ),
    (
        LineKind.SUMMARY,
        rf"(?i:(?<![\w.:/#-])(?<!^running )\d+(?:/\d+)? (?:\w+ )?{COUNTED}\b(?![=_(:.-]\w| +#)"
        rf"|(?:^|^[#ℹ] |[,(] ?|\] ){COUNTED}(?: run)?(?:: *|=| +)\d+(?:[,;) ]|$))"
        r"|\b(?:BUILD|Build) (?i:success|succeeded|fail)|^OK\b|^Result: |^(?:FAIL|ok)\t.*\ds$",
    ),
    (
        LineKind.FAILURE,
        r"^(?:[✕✗✘✖×●] |\d+\) \S|Fail(?:ure|ed example):|#\s+Failed test|Failed \S+ \[)"
        r"|\bFAIL(?:ED|URE)?\b(?!$)|.\sFAIL(?:ED)?$|\*\*\*(?:Failed|Exception|Timeout)",
    ),
    (LineKind.TITLE, r"^(?:[-=_*⎯─]{3,} ?\w.*[-=_*⎯─]{3}|Traceback\b.*:|goroutine \d+ .*:)$"),
    (LineKind.FRAME, r"^(?:at|from|#\d+|\d+:|❯|-->|File|by 0x\w+:) \S.*[\d)>']:?$"),
    (
        LineKind.POSSIBLE_ERROR,
        r"(?i)(?<![\w/.=-])(?:(?<!no )errors?|err!|fatal|critical|fail(?:ed|ure)|exception|cannot"
        r"|can't|could not|couldn't|unable to|not found|no such|no rule|denied|refused|invalid"
        r"|undefined|unexpected|unknown|missing|timed out|abort(?:ed|ing)?|killed|died|illegal"
        r"|out of memory|mismatch|conflict)(?![\w/=-]|\.\w)",
    ),
    (LineKind.FRAME, rf"^(?!.* # )(?:.*?(?:{LOCATION}))"),
)
COMPILED = [(kind, re.compile(pattern)) for kind, pattern in RULES]
PROBLEM_KINDS = (LineKind.FAILURE, LineKind.ERROR, LineKind.POSSIBLE_ERROR)

HAS_LOCATION = re.compile(LOCATION)
# A stack frame in a dependency or in the language's runtime, and not in the project.
LIBRARY = re.compile(
    r"site-packages|dist-packages|node_modules|\bnode:|<frozen |/lib/python\d|/usr/(?:include|lib)"
    r"|/rustc/|\.cargo/registry|/pkg/mod/|/src/(?:runtime|testing)/|/gems/|libsanitizer|__libc_"
    r"|\bat (?:java|jdk|sun|org\.junit|org\.apache\.maven|org\.gradle|System|Microsoft)\."
    r"|^\d+: +(?:0x|<|std|core|alloc|test::|__rustc)|sysdeps/|nptl/|\(<anonymous>\)"
)
# A line that shows what an assertion compared, or what led to an error.
COMPARISON = re.compile(
    r"(?i)\b(?:expected|received|actual|got|want(?:ed)?|left|right)\b|^[-+>] ?\S|!==?|^caused by"
)
LINE_PREFIX = re.compile(
    r"(?:(?:[^\t]{1,80}\t){2})?\ufeff?"
    r"(?:\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]? |#\d+ \d+\.\d+ )"
    r"|(?:==\d+==|INTERNALERROR>)(?: |$)"
    r'| {2,8}\| (?= *File "|Traceback|[\w.]+(?:Error|Exception|Group)\b)'
    r"|[\w.-]{1,40}[_-]\d+ +\| "
)


@lru_cache(maxsize=4096)
def kind_of(line: str) -> LineKind:
    """Classify a line that has no colours, time stamp or indent."""
    return next((kind for kind, pattern in COMPILED if pattern.search(line)), LineKind.TEXT)


def without_prefix(line: str) -> str:
    """Remove what a build service or a logger puts in front of every line."""
    prefix = LINE_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line
