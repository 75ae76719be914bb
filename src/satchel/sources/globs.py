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
    """Return a test for relative paths. A folder takes in all below it, and `!` excepts."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(map(composed, filter(is_valid, patterns)))
    return lambda path: spec.match_file(composed(path))


def takes_in(patterns: Sequence[str], path: str, *, any_case: bool) -> bool:
    """Test a limit. Where `any_case` opens a file, another letter case must not evade it."""
    if matcher(*patterns)(path):
        return True
    return any_case and matcher(*map(str.lower, patterns))(path.lower())


def seen_from(pattern: str, folder: str) -> list[str]:
    """Respell a pattern for a folder further down: `apps/*/data` is `/data` in `apps/api`.

    The result is empty if the pattern takes in nothing there, and `*` if it takes in everything.
    """
    if pattern.startswith("!"):
        return [f"!{each}" for each in seen_from(pattern[1:], folder)]
    if not folder:
        return [pattern]
    parts = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    # Each of these is a place in the pattern that the folders so far can have led to.
    places = {0}
    for name in folder.split("/"):
        for at, part in enumerate(parts):
            if at in places and part == "**":  # It may stand for no folder at all.
                places.add(at + 1)
        staying = {at for at in places if parts[at : at + 1] == ["**"]}
        matching = {at + 1 for at in places if at < len(parts) and fnmatchcase(name, parts[at])}
        places = staying | matching
        if len(parts) in places:
            return ["*"]
    ending = "/" if pattern.endswith("/") else ""
    rests = ("/".join(parts[at:]) + ending for at in sorted(places))
    return [rest if rest.startswith("**/") else f"/{rest}" for rest in rests]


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
