"""Redacts secrets in text, and tells which files are too private to quote at all.

Each of these modules finds secrets in its own way, and yields their offsets in a `ScannedText`:

- `formats`, by their shape, such as the prefix of a provider's keys.
- `assignments`, by the name that they are assigned to.
- `columns`, by the name of their column in a table.
- `contexts`, by their position, as in a URL or on a command line.
- `generated`, by a word such as "token" near a long random string.

Most of them weigh two things: `values` grades how much a value looks like a secret, and `names`
says which grade is enough under a given name.

Redaction runs on all the text of every packet. To keep it fast, each search starts from a cheap
scan for keywords, and a pattern is compiled only once some text needs it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TypeVar, cast

from msgspec import Struct, structs

from satchel.sources.secrets.files import is_private
from satchel.sources.secrets.scanned import Offsets, ScannedText

__all__ = ["MARK", "is_private", "redact", "redacted", "shortened"]

MARK = "[REDACTED]"
SEPARATOR = "\n```\n"  # Ends any fenced block or diff that the text before it left open.
T = TypeVar("T")


def redact(text: str, path: str = "") -> str:
    """Replace each secret with `[REDACTED]`. The number of lines never changes.

    Give the `path` of text that comes from a file: `password: hunter2` holds a secret in a settings
    file, and names a type in code. Text without a path is read as prose, except that a fenced block
    is read in its own language, and a diff in those of its files.
    """
    # A replacement changes the context of its neighbours, so search until nothing is found.
    while spans := sorted(_secrets(ScannedText(text, path))):
        text = _with_marks(text, spans)
    return text


def _with_marks(text: str, spans: list[Offsets]) -> str:
    """Replace each of the sorted spans with the mark. Spans that overlap share one."""
    pieces = []
    position = 0
    for start, end in spans:
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def shortened(text: str, most: int) -> str:
    """Cut text to at most `most` characters, redacting it first if it must be cut.

    Half of a secret is no longer recognised, so a plain slice could let it through. Text that is
    short enough is returned as it is, and the caller must still redact it.
    """
    return text if len(text) <= most else redact(text)[:most]


def redacted(record: T) -> T:
    """Return a record, such as a task, with all the text in it redacted, however deeply nested.

    Call it where a record enters, before it is stored, so that nothing derived from it can hold
    a secret. An `id` and a `path` stay as they are, since things are looked up by them.
    """
    if isinstance(record, str):
        return cast(T, redact(record))
    # Few records hold a secret, and one search of all their text is quicker than many short ones.
    all_text = SEPARATOR.join(dict.fromkeys(_texts(record)))
    if not any(_secrets(ScannedText(all_text, ""))):
        return record
    if isinstance(record, Struct):
        names = [name for name in record.__struct_fields__ if name not in ("id", "path")]
        return structs.replace(record, **{name: redacted(getattr(record, name)) for name in names})
    return cast(T, tuple(map(redacted, cast(tuple[object, ...], record))))


def _texts(record: object) -> list[str]:
    """Return every non-empty string in a struct or a tuple, however deeply nested."""
    fields = structs.astuple(record) if isinstance(record, Struct) else record
    if not isinstance(fields, tuple):
        return []
    texts = []
    for field in filter(None, fields):
        if isinstance(field, str):
            texts.append(field)
        else:
            texts += _texts(field)
    return texts


@cache
def _finders() -> tuple[Callable[[ScannedText], Iterable[Offsets]], ...]:
    """Return the functions that find secrets.

    They are imported on first use, since a command that finds everything in its cache needs none.
    """
    from satchel.sources.secrets.assignments import assigned_secrets
    from satchel.sources.secrets.columns import secrets_before_names, secrets_in_columns
    from satchel.sources.secrets.contexts import secrets_in_context
    from satchel.sources.secrets.formats import private_keys, provider_keys
    from satchel.sources.secrets.generated import generated_secrets

    return (
        provider_keys,
        private_keys,
        assigned_secrets,
        secrets_in_columns,
        secrets_before_names,
        secrets_in_context,
        generated_secrets,
    )


def _secrets(source: ScannedText) -> Iterator[Offsets]:
    """Yield the offsets of every secret, in no particular order.

    A match that overlaps a `[REDACTED]` is skipped, so that redacting twice changes nothing.
    """
    margin = len(MARK) - 1
    for find in _finders():
        for start, end in find(source):
            if MARK not in source.text[max(start - margin, 0) : end + margin]:
                yield start, end
