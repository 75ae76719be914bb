"""Secrets that have no shape or name of their own, and are known by where they stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from satchel.sources.secrets.source import Source, Span
from satchel.sources.secrets.values import Looks, looks_of


class Place(NamedTuple):
    """A pattern that is tried wherever a keyword stands. Its one group is the value."""

    keywords: tuple[bytes, ...]
    pattern: str
    least: Looks


VALUE = r"""(?:'"'"'|\\?["'])?((?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"'`\\]+)"""
OPTIONS = r"\b(?:[^|;&\n]|(?<=\\)\n){0,300}?\s"  # The rest of one command, up to an option.
STRING = r"""["'][^"'\n]*["']"""
LAST_STRING = r""",\s*["']([^"'\n]+)["']\s*\)"""

PLACES = (
    # URLs: `user:password@host`, `token@host`, a signed link and a webhook.
    Place(
        (b"://",),
        r"""://[^\s/:"'?#\[]{0,100}:(?!\d+(?:[/?#,]|\\n))([^\s"'`<>]{1,200}?)@"""
        r"""(?=[\w\[$%{/(][^\s@/"'?,]*(?![^\s/"'?,]))""",
        Looks.WORDS,
    ),
    Place((b"://",), r"://([\w.~%+=-]{12,300}):?[\w-]{0,20}@[\w\[$]", Looks.RANDOM),
    Place((b"sig=", b"signature="), r"(?<=[?&;-])\w+=([\w%+/=-]{20,})", Looks.RANDOM),
    Place((b"hooks",), r"hooks(?:\.slack\.com/\w{1,12})?/\w{8,24}/([\w/-]{24,})", Looks.RANDOM),
    Place((b"jdbc:oracle:",), r"jdbc:oracle:\w+:\w+/([^\s@]+)@", Looks.WORDS),
    # Headers.
    Place((b"bearer ",), r"\w+ ([\w.~+/=-]{12,})", Looks.RANDOM),
    Place((b"basic ",), r"Basic ((?=\w*[A-Z\d]\w*[A-Z\d])[A-Za-z\d+/]{10,}={1,2})", Looks.WORDS),
    Place((b"cookie:",), r"""\w+: ([^\s="']{1,80}=[^\s"';][^\s"']*)""", Looks.RANDOM),
    # Programs that take a password after a short option.
    Place((b"mysql", b"mariadb"), rf"\w+{OPTIONS}-p{VALUE}", Looks.WORDS),
    Place((b"redis-cli",), rf"redis-cli{OPTIONS}-a {VALUE}", Looks.WORDS),
    Place((b"sshpass",), rf"sshpass -p ?{VALUE}", Looks.WORDS),
    Place((b" login ", b"mongo"), rf" ?\w+{OPTIONS}-p {VALUE}(?<!:\d{{5}})", Looks.WORDS),
    Place((b"sqlcmd",), rf"sqlcmd{OPTIONS}-P ?{VALUE}", Looks.WORDS),
    Place((b"curl ",), rf"""curl{OPTIONS}(?:-u ?|--user[ =])["']?[^\s:]*:{VALUE}""", Looks.WORDS),
    # A user and a password as two arguments, and SQL.
    Place(
        (b"auth", b"credential", b"login(", b"connection("),
        rf"\w+(?: ?[=:] ?)?\((?:[^(),\n]+, ?)?\s*{STRING}{LAST_STRING}",
        Looks.MIXED,
    ),
    Place((b"identified ",), rf"(?i)identified (?:with \w+ )?by (?=['\"]){VALUE}", Looks.WORDS),
    # The private part of a JSON web key.
    Place((b'"d":', b'"k":'), r'"\w": ?"([\w-]{40,})"', Looks.RANDOM),
)
GO_ADDRESS = r"\w:([^\s:]+)$"  # What stands before `@tcp(host)`.


def placed_secrets(source: Source) -> Iterator[Span]:
    """Yield the values that are secrets because of where they stand."""
    text = source.text
    for place in PLACES:
        for at in source.find(*place.keywords):
            found = re.compile(place.pattern).match(text, at)
            if found and looks_of(found[1]) >= place.least:
                yield found.span(1)
    for at in source.find(b"@tcp(", b"@unix("):
        found = re.search(GO_ADDRESS, source.line_before(at))
        if found and looks_of(found[1]):
            yield at - len(found[1]), at
    if b"kind: Secret" in source.ascii:
        yield from _kubernetes_data(text)


def _kubernetes_data(text: str) -> Iterator[Span]:
    """Yield every value in the data of a Kubernetes Secret, whatever it is called."""
    for document in re.finditer(r"(?m)(?:^(?![+ -]?---\s).*\n?)+", text):
        if not re.search(r"kind: Secret\s", document[0]):
            continue
        blocks = re.compile(r"(?m)^([+-]? *)(?:data|stringData):\s*\n((?:\1 .*\n?)+)")
        for block in blocks.finditer(text, *document.span()):
            entries = re.compile(r"""(?m)^[+-]? +[\w.-]+: +["']?([^\r\n]*?)["']?(?: +#.*)?\r?$""")
            for entry in entries.finditer(text, *block.span(2)):
                if looks_of(entry[1]):
                    yield entry.span(1)
