"""The languages that satchel parses. Each module here defines one `LANGUAGE`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from satchel.index.language import Language

REGISTERED = {
    "c": "c",
    "cpp": "h cc cpp cxx c++ hh hpp hxx inl ipp",
    "csharp": "cs",
    "go": "go",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "typescript": "ts tsx mts cts",
}
BY_SUFFIX = {suffix: name for name, suffixes in REGISTERED.items() for suffix in suffixes.split()}


def suffix_of(path: str) -> str:
    """Return what follows the last dot of a file's name, in lower case."""
    _, dot, suffix = path.rpartition(".")
    return suffix.lower() if dot and "/" not in suffix else ""


def family_of(path: str) -> str:
    """Name the languages that can import a file; empty if it is not parsed."""
    language = language_of(path)
    return language.family if language else ""


def language_of(path: str) -> Language | None:
    """Return the language that a file is parsed as, loading it on first use."""
    name = BY_SUFFIX.get(suffix_of(path))
    return import_module(f"{__name__}.{name}").LANGUAGE if name else None
