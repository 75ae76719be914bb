"""Time and memory of the log filter on large logs, and the cost of redaction.

    python benchmarks/logs.py [--megabytes 1000] [--source FOLDER]

Logs are generated as they are piped to `satchel log -`, so none is written to disk. Needs POSIX.
"""

import argparse
import os
import random
import string
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from satchel.sources.secrets import redact

CAUSE = b"src/sum.c:7:23: error: no member named 'amount'"
MEGABYTE = 1_000_000
LETTERS = bytes(ord(string.ascii_lowercase[byte % 26]) for byte in range(256))


def lines(template: bytes, words: bool = False) -> Callable[[int], bytes]:
    """Return a maker of one megabyte of lines that differ in a number, or in a random word."""

    def make(turn: int) -> bytes:
        count = MEGABYTE // (len(template) + 8) + 1
        noise = random.Random(turn).randbytes(10 * count).translate(LETTERS)
        fills = (
            noise[n * 10 : n * 10 + 10] if words else b"%010d" % (turn * count + n)
            for n in range(count)
        )
        return b"".join(template % fill for fill in fills)

    return make


# Each log's maker, and its size as a share of --megabytes.
LOGS = {
    "passing tests": (lines(b"tests/test_cart.py::test_error_total[%s] PASSED    [ 42%%]\n"), 1),
    "coloured": (lines(b"  \x1b[32m\xe2\x9c\x93\x1b[39m \x1b[2msums the basket %s\x1b[22m\n"), 1),
    "no two lines alike": (lines(b"   Compiling package %s from the local workspace\n", True), 1),
    "all alike but alarming": (lines(b"INFO the error count of worker %s is zero\n", True), 0.1),
    "one line": (lambda _: b"word " * (MEGABYTE // 5), 0.1),
}


def measure(make: Callable[[int], bytes], megabytes: int) -> tuple[float, float, bool]:
    """Return CPU seconds, peak megabytes, and whether a cause in the middle was found."""
    argv = [str(Path(sys.executable).with_name("satchel")), "log", "-", "--exit", "2"]
    child = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdin and child.stdout
    for turn in range(megabytes):
        child.stdin.write(make(turn))
        if turn == megabytes // 2:
            child.stdin.write(b"\n%s\n" % CAUSE)
    child.stdin.close()
    found = CAUSE in child.stdout.read()
    usage = os.wait4(child.pid, 0)[2]
    peak = usage.ru_maxrss / (MEGABYTE if sys.platform == "darwin" else 1000)
    return usage.ru_utime + usage.ru_stime, peak, found


def redaction(source: Path) -> None:
    files = sorted(source.rglob("*.py"))
    texts = [file.read_text(errors="replace") for file in files]
    paths = [file.relative_to(source).as_posix() for file in files]
    started = time.process_time()
    redacted = list(map(redact, texts, paths))
    seconds, size = time.process_time() - started, sum(map(len, texts)) / MEGABYTE
    pairs = zip("\n".join(texts).split("\n"), "\n".join(redacted).split("\n"), strict=True)
    changed = [before != after for before, after in pairs]
    print(f"redaction: {1000 * seconds / size:.1f} ms a megabyte over {size:.1f} MB;", end=" ")
    print(f"{sum(changed)} of {len(changed):,} lines changed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--source", type=Path, help="a folder of Python code to redact")
    args = parser.parse_args()
    for name, (make, share) in LOGS.items():
        megabytes = max(int(args.megabytes * share), 2)
        seconds, peak, found = measure(make, megabytes)
        cause = "found" if found else "MISSED"
        print(f"{name:24}{megabytes:6} MB{seconds:8.1f} s{peak:6.0f} MB peak   cause {cause}")
    if args.source:
        redaction(args.source)


if __name__ == "__main__":
    main()
