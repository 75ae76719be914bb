"""Path patterns, with the meaning that they have in a `.gitignore`."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache

from satchel.records import limits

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

    return GitIgnoreSpec.from_lines(filter(is_valid, patterns)).match_file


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
