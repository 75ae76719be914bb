"""Secrets: which files hold them, and how they are taken out of text.

Redaction runs on all the text of every packet. So each pattern starts with a keyword, which is
searched for at memory speed, and is compiled only once some text holds that keyword.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeVar, cast

from msgspec import Struct, structs

from satchel.sources.key_formats import CERTAIN, LIKELY
from satchel.sources.secret_places import MARK, RULES, Span, looks_random

__all__ = ["MARK", "is_private", "redact", "redacted"]

Record = TypeVar("Record")

PRIVATE_NAMES = frozenset(
    {".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".htpasswd", ".git-credentials"}
    | {".dockercfg", ".vault-token", ".s3cfg", ".my.cnf", ".dev.vars", "kubeconfig"}
    | {"credentials.json", ".credentials.json", "secring.gpg"}
)
PRIVATE_ENDS = (
    *(".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"),
    *(".keytab", ".tfstate", ".tfstate.backup", "/.aws/credentials", "/.kube/config"),
    *("/.docker/config.json", "/.cargo/credentials.toml", "/.gem/credentials", "/gh/hosts.yml"),
)
PRIVATE_STARTS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
SHAREABLE = frozenset(
    {"example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub"}
    | {"md", "py", "js", "ts", "mjs", "go", "rs", "rb", "java", "c", "h"}
)

LONG_RUN = b"a" * 20
RUN_MASK = bytes(97 if bytes([byte]).isalnum() or byte in b"_-" else 32 for byte in range(256))
FORMATS = [
    (prefix.encode(), f"({body})", table is CERTAIN)
    for table in (CERTAIN, LIKELY)
    for prefixes, body in table.items()
    for prefix in prefixes.split()
]
HEADS = frozenset(prefix[:3] for prefix, _, _ in FORMATS)
WORD_START = (
    r"(?:^|[^A-Za-z0-9]|\\[nrt]|%\w\w|[\d\[]m)\Z"  # An escape or a colour code ends a word.
)


def is_private(path: str) -> bool:
    """Tell whether a file exists to hold secrets: a key, environment or credentials file."""
    path = f"/{path.lower()}"
    name = path.rpartition("/")[2]
    if name in PRIVATE_NAMES or "/.ssh/" in path or "/.gnupg/" in path:
        return not name.endswith(".pub")
    if name.startswith(PRIVATE_STARTS) or path.endswith(PRIVATE_ENDS):
        words = name.replace("-", ".").replace("_", ".").split(".")
        return words[-1] not in SHAREABLE and not (
            words[-1] == "env" and words[-2] in ("example", "sample", "template")
        )
    return name.startswith(("client_secret", "service-account")) and name.endswith(".json")


def redacted(record: Record) -> Record:
    """Return a record, such as a task, with all the text in it redacted, however deeply nested.

    Call it where a record enters, before it is stored, so that nothing derived from it can hold
    a secret. An `id` and a `path` stay as they are, since things are looked up by them.
    """
    if isinstance(record, str):
        return cast(Record, redact(record))
    if isinstance(record, tuple):
        return cast(Record, tuple(map(redacted, record)))
    if isinstance(record, Struct):
        names = [name for name in record.__struct_fields__ if name not in ("id", "path")]
        return structs.replace(record, **{name: redacted(getattr(record, name)) for name in names})
    return record


def redact(text: str, path: str = "") -> str:
    """Replace each secret with `[REDACTED]`. The number of lines never changes.

    Give the `path` of text that comes from a file.
    """
    while spans := sorted(_secrets(text)):
        kept, done = [], 0
        for start, end in spans:
            if start >= done:
                kept += [text[done:start], MARK]
            done = max(done, end)
        text = "".join(kept) + text[done:]
    return text


def _secrets(text: str) -> Iterator[Span]:
    # One byte for each character, so that a place in `data` is the same place in `text`.
    data = text.encode("ascii", "replace")
    yield from _provider_keys(text, data)
    lowered = data.lower()
    for keywords, rest, judge in RULES:
        for keyword in keywords:
            at = lowered.find(keyword)
            if at >= 0 and len(keywords) == 1:  # Then `re` finds it quickly, and `-` is everywhere.
                for each in _after(keywords, rest).finditer(lowered, at):
                    yield from judge(text, each)
                continue
            while at >= 0:
                if found := _after(keywords, rest).match(lowered, at):
                    yield from judge(text, found)
                at = lowered.find(keyword, found.end() if found else at + 1)


@cache
def _after(keywords: tuple[bytes, ...], rest: str) -> re.Pattern[bytes]:
    return re.compile(b"(?:%b)%b" % (b"|".join(map(re.escape, keywords)), rest.encode()))


def _provider_keys(text: str, data: bytes) -> Iterator[Span]:
    """Find keys by their prefixes, looking only for those that stand by a long unbroken run."""
    mask = data.translate(RUN_MASK)
    if LONG_RUN not in mask:
        return
    runs = []
    for run in _after((LONG_RUN,), "a*").finditer(mask):
        start, end = run.span()
        letters = data[start:end].translate(None, b"_-")
        if data[start - 1] == ord("\\"):  # The run begins with the letter of an escape.
            start += 1
        if data[start : start + 3] in HEADS or not (letters.isalpha() and len(letters) < 36):
            runs.append(data[max(start - 12, 0) : end])
    nearby = b" ".join(runs)
    for prefix, body, certain in FORMATS if runs else ():
        if prefix in nearby:
            for found in _after((prefix,), body).finditer(data):
                before = text[max(found.start() - 4, 0) : found.start()]
                starts_word = not prefix[:1].isalnum() or re.search(WORD_START, before)
                marked = starts_word or (certain and not prefix.isalnum())
                if marked and (certain or looks_random(found[1].decode())):
                    yield found.span()
