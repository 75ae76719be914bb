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
    """Return the patterns that mean in a subfolder what `pattern` means in the folder above.

    For example, `apps/*/data` becomes `/data` in `apps/api`. The list is empty if the pattern
    matches nothing there, and is `["*"]` if it matches everything. A `**` can give several.
    """
    if pattern.startswith("!"):
        return [f"!{glob}" for glob in rebased(pattern[1:], folder)]
    if not folder:
        return [pattern]
    parts = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")  # A pattern without an inner slash matches at any depth.
    positions = {0}  # The indexes in `parts` from which matching may go on.
    for name in folder.split("/"):
        positions = _advanced(parts, positions, name)
        if len(parts) in positions:
            return ["*"]
    ending = "/" if pattern.endswith("/") else ""
    patterns = []
    for position in sorted(positions):
        rest = "/".join(parts[position:]) + ending
        patterns.append(rest if rest.startswith("**/") else f"/{rest}")
    return patterns


def _advanced(parts: Sequence[str], positions: set[int], name: str) -> set[int]:
    """Match a folder's name at each of `positions` in a pattern, and return the next positions."""
    starts, reached = set(positions), set()
    for position, part in enumerate(parts):
        if position not in starts:
            continue
        if part == "**":
            starts.add(position + 1)  # It may stand for no folder at all,
            reached.add(position)  # or for more than this one.
        if fnmatchcase(name, part):
            reached.add(position + 1)
    return reached


def is_valid(pattern: str) -> bool:
    """Tell whether a pattern is well formed and cheap enough to match. `matcher` skips others."""
    from pathspec import GitIgnoreSpec

    # Matching takes time that grows as the path's length to the power of its wildcards.
    if len(re.findall(r"\*+", pattern)) > limits.WILDCARDS:
        return False
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
