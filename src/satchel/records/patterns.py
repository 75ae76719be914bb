"""Regular expressions that are compiled on first use.

Compiling them all on import would add noticeably to a warm command, which uses only a few.
"""

import re
from typing import AnyStr, cast


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return a regex that is compiled when it is first used, in place of `re.compile`.

    Call the result's own methods, as in `PATTERN.match(text)`. It is no real `re.Pattern`, so
    `re.match(PATTERN, text)` fails.
    """
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)  # From now on it is found without coming here.
        return value
