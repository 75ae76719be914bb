"""Secrets: which files hold them, and how they are taken out of text.

A secret is known by its own shape (`formats`), by the name that it is assigned to
(`assignments`) or that heads its column (`columns`), by where it stands, as in a URL (`contexts`),
or by the words beside a generated string (`generated`).

Redaction runs on all the text of every packet. So each search starts from a keyword, which is
found at memory speed, and a pattern is compiled only once some text needs it.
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

    Give the `path` of text that comes from a file: `password: hunter2` holds a secret in a
    settings file, and names a type in code. Text without one is read as prose, in which a fenced
    block or a diff says for itself what it holds.
    """
    while spans := sorted(_secrets(ScannedText(text, path))):
        kept, done = [], 0
        for start, end in spans:
            if start >= done:
                kept += [text[done:start], MARK]
            done = max(done, end)
        text = "".join(kept) + text[done:]
    return text


def shortened(text: str, most: int) -> str:
    """Cut text that will be redacted later, without leaving half a secret that would be missed."""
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
    """Return all the text in a struct or a tuple."""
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
    """Load the searches on first use. A command that finds all in its cache needs none."""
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
    """Yield every secret that overlaps no mark, so that redacting twice changes nothing."""
    reach = len(MARK) - 1
    for find in _finders():
        for start, end in find(source):
            if MARK not in source.text[max(start - reach, 0) : end + reach]:
                yield start, end
