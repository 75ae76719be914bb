"""The languages that satchel parses, each of which is loaded on first use.

Every module that `language_registry` lists defines a `LANGUAGE`. Its functions are named after the
fields of `Language` that they fill, such as `imports`, `offers` and `resolve`, and the promises of
each are described there. The other modules hold what several languages share.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from satchel.index.kinds import suffix_of
from satchel.index.language_registry import BY_SUFFIX

if TYPE_CHECKING:
    from satchel.index.language import Language


def family_of(path: str) -> str:
    """Return the name of a file's language family, or an empty string if it is not parsed.

    Languages of one family can import each other, as Java and Kotlin can.
    """
    entry = BY_SUFFIX.get(suffix_of(path))
    return entry.family if entry else ""


def language_of(path: str) -> Language | None:
    """Return the language that a file is parsed as, loading it on first use."""
    entry = BY_SUFFIX.get(suffix_of(path))
    return _load(entry.module) if entry else None


@cache
def _load(name: str) -> Language:
    language: Language = import_module(f"{__name__}.{name}").LANGUAGE
    return language
