"""Secrets with no shape of their own, known by where they stand: after a name, in a URL, a flag.

A rule is some keywords, the pattern that follows one in lower-case text, and a judge of the match.
"""

import re
from collections.abc import Callable, Iterator

MARK = "[REDACTED]"
Span = tuple[int, int]
Match = re.Match[bytes]

# What follows a secret-sounding word: the rest of the name, a sign, and the value.
ASSIGNED = (
    r"(?:s|(?<=pass)(?:word|wd|phrase)|orization)?(?:[_.-]?(?:base|value|hex|b64|prod|live|\d\d?))?"
    r"""(?P<sign>(?:\\?["'])?\]?[ \t]{0,40}(?:: ?&?str(?:ing)? ?)?(?:=>|[:=]=?=?)[ \t]{0,40}"""
    r"""|["'], ?(?=["'])|" value=|>|\((?=["'])| (?!-|[\w.-]{1,40}(?:["']?:|=[^=\s])))"""
    r"""(?P<quote>[br]?\\?["'`])?(?P<scheme>(?:bearer|basic|token|bot|apikey) )?"""
    r"""(?P<value>(?(quote)[^\s"'`\\]|[^\s"'`\\,;&<>(){}\[\]]){4,}+)"""
)
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
HARMLESS_NAME = (
    r"(?:pub(?:lic|lishable)?|cache|primary|foreign|sort|partition|idempotency|object|row|page"
    r"|next|continuation|site|host|mon|hot)(?:key|token)|(?:by|com|sur)pass|^(?:old)?pwd$"
)
TEMPLATE = r"(?i)^[$%<{\[~*]|\$[{(]|\{\w*\}|%[sd(]|\.\.\.|^x+$|^(?:pass(?:word|wd)?|pwd?)$"
STAND_IN = (
    TEMPLATE + r"|example|placeholder|change.?(?:me|this)|your[_-]|dummy|xxxx|\*\*\*"
    r"|^(?:my|new|old|test|bad|wrong)?[_-]?(?:pass(?:word|wd)?|secret|test|token)\d?$"
    r"|^(?:true|false|none|null|string|value|required|optional|options?|flags?|arguments?)\W?$"
)
ELSEWHERE = r"://|^[.~]{0,2}/[a-z.]+/|^[A-Za-z_]\w{0,30}(?:(?:\.|::|->)[A-Za-z_]\w{0,30})+$"
PASSWORD_FLAG = (
    r"(?:\b(?:mysql\w*|mariadb)\b[^|;&]* -p|\bredis-cli\b[^|;&]* -a |\bsshpass -p ?"
    r"|\b(?:(?:docker|podman|registry|az|oc|cf) login|mongo(?:sh|dump|restore))\b[^|;&]* -p ?"
    r"""|\bcurl\b[^|;&]* (?:-u ?|--user[ =])["']?[^\s:]*:)["']?$"""
)


def looks_random(value: str) -> bool:
    """Tell a generated string from a name or a phrase, which is mostly pronounceable words."""
    value = value[:200]
    spelled_out = re.fullmatch(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,3}(?:[_.:/-]+|$)){2,}+", value)
    if len(value) < 12 or len(set(value)) < 7 or spelled_out or re.fullmatch(r"[\d\W_]+", value):
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    odd = [each for each in pieces if re.search(r"(?i)^..?$|^[^aeiouy]+$|[^aeiouy]{5}", each)]
    return len(odd) >= 4 or sum(map(len, odd)) > len(value) / 2


def _assigned(text: str, found: Match) -> Iterator[Span]:
    """Judge `name = value`, `name: value`, `--name value` and their like."""
    start, end = found.span("value")
    before = text[max(found.start() - 40, 0) : found.start("sign")]
    name = before[len(before.rstrip(NAME_CHARACTERS)) :]
    sign, quoted = found["sign"], bool(found["quote"])
    flag = name.startswith("--") and sign in (b" ", b"=")
    if sign == b" " and not (flag or found["scheme"]):
        return
    value, after = text[start:end], text[end : end + 1]
    if len(value) < 12 and value.isalpha() and not (flag or name.isupper()):
        return  # By far the commonest case in code, and so decided first.
    if sign == b" " and re.match(r"[a-z]+(?:[.,]|(?: [a-z]+\b){2})", text[start : end + 40]):
        return  # A sentence about the flag.
    word = "".join(filter(str.isalpha, name.lower()))
    if MARK in value or re.search(HARMLESS_NAME, word) or (after in ("(", "[") and not quoted):
        return
    generated = looks_random(value)
    if not (generated and len(value) >= 32) and re.search(STAND_IN, value):
        return
    if re.search(ELSEWHERE, value) and ("/" in value or not (quoted and generated)):
        return
    mixed = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
    # In a command or an environment file, a bare word is the value itself and not a variable.
    bare = flag or (sign == b"=" and name.isupper() and not quoted and after not in (",", ")"))
    literal = quoted or (b" =" not in sign and after not in (",", ")"))

    if found["scheme"]:
        secret = generated or (len(value) >= 8 and (mixed or not value[1:].islower()))
    elif word == "key" or word.endswith(("keys", "auth")):  # These name many other things.
        secret = (
            generated and mixed and len(value) >= 20 and not (word == "key" and value.islower())
        )
    elif word.endswith(("pass", "password", "passwd", "passphrase", "pwd", "secret")):
        made_up = value.islower() and re.search(r"pass|secret|test", value)
        chosen = literal and mixed and len(value) >= 6 and not made_up
        secret = generated or chosen or (bare and (mixed or not value.isupper()))
    else:
        named = mixed or not (flag or value.isupper() or value.isdigit())
        secret = generated or (bare and named and len(value) >= 8)
    if secret:
        yield start, end


def _given(text: str, found: Match) -> Iterator[Span]:
    """Judge a value whose place alone says that it is a secret."""
    value = text[slice(*found.span("value"))]
    if MARK not in value and not re.search(TEMPLATE, value):
        yield found.span("value")


def _generated(text: str, found: Match) -> Iterator[Span]:
    """Judge a value whose place may also hold an ordinary word."""
    if looks_random(text[slice(*found.span("value"))]):
        yield from _given(text, found)


def _in_url(text: str, found: Match) -> Iterator[Span]:
    """Judge the `user:password@` or `token@` of a URL."""
    return (_given if found["user"] else _generated)(text, found)


def _short_flag(text: str, found: Match) -> Iterator[Span]:
    """Judge `-p`, `-u` and `-a`, which take a password only for some programs."""
    command = text[max(found.start() - 200, 0) : found.start("value")].rpartition("\n")[2]
    if re.search(PASSWORD_FLAG, command):
        yield from _given(text, found)


def _key_block(text: str, found: Match) -> Iterator[Span]:
    """Take the encoded lines after the opening of a private key, however they are quoted."""
    last = found.end()
    stop = text.find("-----", last, last + 20_000)
    closed = text.startswith("-----END", stop)
    stop = stop if stop >= 0 else last + 20_000
    for run in re.compile(r"(?<!\\)[A-Za-z0-9+/=]{2,}").finditer(text, last, stop):
        if run.start() - last > 200:
            break
        tail = closed and last > found.end() and stop - run.end() < 60 and run[0] not in MARK
        if len(run[0]) >= 40 or tail or (len(run[0]) >= 16 and (closed or looks_random(run[0]))):
            last = run.end()
            yield run.span()


SECRET_WORDS = (b"key", b"token", b"secret", b"pass", b"pwd", b"auth", b"credential")
SHORT_FLAG = r"""(?<=[ -]-)(?:[pa] ?|u(?:ser)?[ =]?[^\s:]{0,80}:)["']?(?P<value>[^\s"']+)"""
RULES: tuple[tuple[tuple[bytes, ...], str, Callable[[str, Match], Iterator[Span]]], ...] = (
    (SECRET_WORDS, ASSIGNED, _assigned),
    ((b"vate key",), r"(?: block)?-----", _key_block),
    (
        (b"://",),
        r"""(?P<user>[^\s/:@"']{0,100}:)?(?P<value>[^\s/"'?,<>]{1,300})@[\w\[$]""",
        _in_url,
    ),
    ((b"bearer ",), r"(?P<value>[\w.~+/=-]{12,})", _generated),
    ((b"cookie: ",), r"""(?P<value>[^\s="']{1,80}=[^\s"';][^\s"']*(?: [^\s"']+)*)""", _generated),
    ((b"sig",), r"(?<=[?&;-]sig)(?:nature)?=(?P<value>[\w%+/=-]{20,})", _generated),
    ((b"hooks",), r"(?:\.slack\.com/\w{1,12})?/\w{8,24}/(?P<value>[\w/-]{24,})", _generated),
    ((b"-",), SHORT_FLAG, _short_flag),
)
