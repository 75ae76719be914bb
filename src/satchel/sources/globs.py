"""Path patterns, with the meaning that they have in a `.gitignore`."""

import re
import warnings
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from satchel.records import limits
from satchel.sources.paths import composed

# A glob may hold `[[`, and Python would warn about the expression that is made of it.
warnings.filterwarnings("ignore", category=FutureWarning, module="pathspec")


def is_glob(text: str) -> bool:
    return any(sign in text for sign in "*?[")


@lru_cache(maxsize=1024)
def matcher(*patterns: str) -> Callable[[str], bool]:
    """Return a test for relative paths. A folder matches all below it, and `!` excepts."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(map(composed, filter(is_valid, patterns)))
    return lambda path: spec.match_file(composed(path))


def is_restricted(patterns: Sequence[str], path: str, *, any_case: bool) -> bool:
    """Test a path against the patterns of an access catalog or an ignore file.

    Pass `any_case` where the file system ignores letter case, so that `SECRET.txt` cannot be used
    to open `secret.txt`.
    """
    if matcher(*patterns)(path):
        return True
    return any_case and matcher(*map(str.lower, patterns))(path.lower())


def rebased(pattern: str, folder: str) -> list[str]:
    """Rewrite a pattern for use in a subfolder: `apps/*/data` is `/data` in `apps/api`.

    The result is empty if the pattern matches nothing there, and `*` if it matches everything.
    """
    if pattern.startswith("!"):
        return [f"!{each}" for each in rebased(pattern[1:], folder)]
    if not folder:
        return [pattern]
    parts = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    positions = {0}
    for name in folder.split("/"):
        positions = _advanced(parts, positions, name)
        if len(parts) in positions:
            return ["*"]
    ending = "/" if pattern.endswith("/") else ""
    patterns = []
    for at in sorted(positions):
        rest = "/".join(parts[at:]) + ending
        patterns.append(rest if rest.startswith("**/") else f"/{rest}")
    return patterns


def _advanced(parts: Sequence[str], positions: set[int], name: str) -> set[int]:
    """Match one folder's name at each of `positions` in a pattern, and return where that leads."""
    starts, reached = set(positions), set()
    for at, part in enumerate(parts):
        if at not in starts:
            continue
        if part == "**":
            starts.add(at + 1)  # It may stand for no folder at all,
            reached.add(at)  # or for more than this one.
        if fnmatchcase(name, part):
            reached.add(at + 1)
    return reached


def is_valid(pattern: str) -> bool:
    """Tell whether a pattern can match anything; git passes over one that cannot."""
    from pathspec import GitIgnoreSpec

    # Matching takes time that grows as the path's length to the power of its wildcards.
    if len(re.findall(r"\*+", pattern)) > limits.WILDCARDS:
        return False
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
