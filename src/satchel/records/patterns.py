"""Regular expressions that are compiled on first use.

Compiling them all on import would add noticeably to a warm command, which uses only a few.
"""

import re
from typing import AnyStr, cast


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stand in for `re.compile` at the top of a module, where most runs would never need it.

    Call the result's own methods: the functions of `re` do not take it.
    """
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)  # From now on it is found without coming here.
        return value
