"""Secrets that have no shape or name of their own, and are known by where they stand.

Each table has one cheap search that finds the lines worth a look. A context's pattern is tried, and
so compiled, only on a line that also holds one of its words.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.scanned import LONGEST_LINE, Offsets, ScannedText
from satchel.sources.secrets.values import Grade, grade_of, is_expression


class Context(NamedTuple):
    """A pattern whose one group is a secret, if that reaches the `required` grade."""

    words: str  # In lower case, separated by commas.
    pattern: str
    required: Grade = Grade.WORDS


ContextsByWord = list[tuple[str, Context]]


def _by_word(*contexts: Context) -> ContextsByWord:
    return [(word, context) for context in contexts for word in context.words.split(",")]


VALUE = r"""(?:'"'"'|\\?["'])?((?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"'`\\;]+)"""
OPTIONS = (
    r"\b(?:[^|;&\n]|(?<=\\)\n|(?<=\\\r)\n){0,300}?\s"  # The rest of one command, up to an option.
)
ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|\{[^{}]*\}|[^(){},"']){1,200}+,\s*"""
STRING = r"""b?["']([^"'\n]+)["']\s*[,)]"""
USER = r"[\w.@-]{1,60}"

ADDRESSES = _by_word(
    Context(
        "://",  # `user:password@host`, where the password may hold a slash or an `@`.
        r"""://[^\s/:"'?#\[]{0,100}:(?!\d+(?:[/?#,]|\\n))([^\s"'`<>]{1,200}?)@"""
        r"""(?=[\w\[$%{/(][^\s@/"'?,]*(?![^\s/"'?,]))""",
    ),
    Context("://", r"://([\w.~%+=-]{12,300}):?[\w-]{0,20}@[\w\[$]", Grade.RANDOM),
    # After `http://`, digits and a slash are a port and a path. A database's path holds no `@`.
    Context(
        "postgres,mysql,mongodb,redis,amqp", r"(?<!http)(?<!https)://[\w.-]*:(\d+[/#][^\s@?]+)@\w"
    ),
    Context("@tcp(,@unix(", r"\w:([^\s:]+)@(?:tcp|unix)\("),
    Context("jdbc:oracle:,sqlplus ", r"(?:oracle:\w+:|sqlplus (?:-\w )?)\w+/([^\s@]+)@"),
)
COMMANDS = _by_word(
    Context("mysql,mariadb", rf"\b(?:mysql|mariadb)\w*{OPTIONS}-p{VALUE}"),
    Context("mysql,mariadb", r"""(?:mysql|mariadb)\w*",.* "-p([^"]+)"[,\]]"""),
    Context("openssl ", rf"openssl enc{OPTIONS}-k {VALUE}"),
    Context("redis-cli", rf"redis-cli{OPTIONS}-a {VALUE}"),
    Context("sshpass", rf"sshpass -p ?{VALUE}"),
    Context(" login ,mongo,twine ", rf"(?: login|twine|\bmongo\w*){OPTIONS}-p {VALUE}"),
    Context(
        "sqlcmd,mosquitto_,zip ", rf"\b(?:sqlcmd|mosquitto_.ub|(?:un)?zip){OPTIONS}-P ?{VALUE}"
    ),
    Context("ldap", rf"\bldap[a-z]+{OPTIONS}-w {VALUE}"),
    Context("curl ", rf"""curl{OPTIONS}(?:-u ?|--user[ =])["']?[^\s:]*:{VALUE}"""),
    Context("curl ", r"""\s(?:-u ?|--user[ =])["']?([^\s:]+):(?![^\s"'])""", Grade.RANDOM),
    Context("htpasswd", rf"htpasswd -\w*b\w* (?:-\w+ )*(?:\S+ )?{USER} {VALUE}(?! [\w'\"])"),
    Context(" pass:", rf"-pass\w* pass:{VALUE}"),
    Context("-stdin", rf"echo (?:-n )?{VALUE}.? ?\|.*--password-stdin"),
    Context("-securestring", r"""(?i)-SecureString (?:-String )?["']([^"'\n]+)["']"""),
)
CALLS = _by_word(
    Context("auth,credential,login",
            rf"(?i)(?:auth|credentials?|login)\w*(?: ?[=:] ?)?\({ARGUMENT}"
            rf"(?:{ARGUMENT})?{STRING}", Grade.MIXED),
    Context("auth,credential,login",
            rf"(?:BasicAuth|\.login|(?:Network|Password)Credentials?)\({ARGUMENT}{STRING}(?<=\))"),
    Context("connect,pdo(", rf"(?:getConnection|mysqli?_p?connect|PDO|DBI->connect)\("
            rf"{ARGUMENT * 2}{STRING}"),
    Context("jwt.,hmac(",
            rf"(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\({ARGUMENT}{STRING}"),
)  # fmt: skip
STATEMENTS = _by_word(
    Context("identified ",
            rf"(?:IDENTIFIED (?:WITH \w+ )?BY|identified by(?= ['\"])) (?!PASS){VALUE}"),
    Context(" password ", r"(?i)\b(?:create|alter) (?:role|user) .* password '([^'\n]+)'"),
    Context("set password ", r"(?i)set password (?:for \S+ )?= ?'([^'\n]+)'"),
    Context("machine ", r"machine \S+ login \S+ password (\S+)"),
    Context("chpasswd", r"""echo ["']?\w+:([^\s"']+)["']? ?\| ?(?:sudo )?chpasswd"""),
    Context("log in,login,cred", rf"(?i)(?:log ?in(?: as| with)?|cred(?:ential)?s?):? `?{USER}`?"
            r"(?: / |:)`?([^\s`\"']+?)[`.,]?(?!\S)", Grade.MIXED),
    Context("_auth", rf"_AUTH(?:=|: )[\"']?{USER}[:/](?!/){VALUE}"),
    Context("basic ", rf"""Basic .*(?:btoa|from|encode)\(b?["']{USER}:([^"'\n]+)["']"""),
    Context("mnemonic,phrase", r"(?i:mnemonic|(?:seed|recovery|secret)[ _-]?phrase)\w*\W{1,9}"
            r"([a-z]{3,8}(?: [a-z]{3,8}){11,23})(?![ \w.,])"),
    Context("bearer ", r"(?i)bearer ([\w.~+/=-]{12,})", Grade.RANDOM),
    Context("basic ", r"Basic ((?=\w*[A-Z\d]\w*[A-Z\d])[A-Za-z\d+/]{10,}={1,2})"),
)  # fmt: skip

# What every line with one of a table's contexts holds, in lower case. Each search starts with one
# rare character, which `re` finds quickly.
SEARCHES = (
    (lazy_pattern(rb"@(?<=\S@)"), ADDRESSES),
    (lazy_pattern(rb"-(?:(?<=\s-)[-a-z]|(?<=\x22-)p|securestring)"), COMMANDS),
    (lazy_pattern(rb"""\((?:(?<=auth.)|(?<=auth=.)|(?<=login.)|(?<=ials.)|(?<=tial.)|(?<=pdo.)
        |(?<=connect.)|(?<=connection.)|(?<=hmac.)|(?<=sign.)|(?<=verify.)|(?<=jwt...code.))""",
        re.VERBOSE), CALLS),
    (lazy_pattern(rb"b(?:earer |asic |(?<=identified b)y )"), STATEMENTS),
    (lazy_pattern(rb"h(?:(?<=_auth)[=:]|(?<=ph)rase)"), STATEMENTS),
    (lazy_pattern(rb"mnemonic"), STATEMENTS),
    (lazy_pattern(rb"w(?<=[ h]passw)"), STATEMENTS),
    (lazy_pattern(rb"g(?<=log) ?in:? "), STATEMENTS),
    (lazy_pattern(rb"cred(?:ential)?s?:? "), STATEMENTS),
)  # fmt: skip
# "Password" in languages whose word for it holds none of the keywords that names are found by.
PASSWORD_WORDS = (
    *("密码", "密碼", "パスワード", "비밀번호", "ароль", "assword："),
    *("ontraseña", "ennwort", "ot de passe", "enha", "achtwoord"),
)


def secrets_in_context(source: ScannedText) -> Iterator[Offsets]:
    """Yield the values that are secrets because of where they stand."""
    for search, contexts in SEARCHES:
        at = 0
        while found := search.search(source.lowered, at):
            line = _line_around(source.text, found.start())
            yield from _in_line(source.text, line, contexts)
            at = min(line[1], found.start() + LONGEST_LINE // 2) + 1
    yield from _after_foreign_word(source.text)
    if b"kind: Secret" in source.ascii:
        yield from _kubernetes_data(source.text)


def _line_around(text: str, at: int) -> Offsets:
    """Return the line at an offset, with those that a backslash or a bracket joins to it."""
    earliest, latest = max(at - LONGEST_LINE, 0), min(at + LONGEST_LINE, len(text))
    start = text.rfind("\n", earliest, at)
    while start > 0 and text.endswith(("\\", "\\\r"), 0, start):
        start = text.rfind("\n", earliest, start)
    end = text.find("\n", at, latest)
    while end > 0 and text.endswith(("(", ",", "(\r", ",\r"), 0, end):
        end = text.find("\n", end + 1, latest)
    return max(start + 1, earliest), latest if end < 0 else end + 1


def _in_line(text: str, line: Offsets, contexts: ContextsByWord) -> Iterator[Offsets]:
    lowered = text[line[0] : line[1]].lower()
    for context in {context for word, context in contexts if word in lowered}:
        for found in re.compile(context.pattern).finditer(text, *line):
            is_name = context.required is Grade.MIXED and is_expression(found[1])
            if grade_of(found[1]) >= context.required and not is_name:
                yield found.span(1)


def _after_foreign_word(text: str) -> Iterator[Offsets]:
    for word in PASSWORD_WORDS:
        if word in text:
            for found in re.finditer(rf"{word}(?:\s?[:：=是为は]|(?<=：)) ?([!#-&(-_a-~]+)", text):
                if grade_of(found[1]) >= Grade.MIXED and not is_expression(found[1]):
                    yield found.span(1)


def _kubernetes_data(text: str) -> Iterator[Offsets]:
    """Yield every value in the data of a Kubernetes Secret, whatever it is called."""
    for document in re.finditer(r"(?m)(?:^(?![+ -]?---\s).*\n?)+", text):
        if not re.search(r"kind: Secret\s", f"{document[0]}\n"):
            continue
        blocks = re.compile(r"(?m)^([+-]? *)(?:data|stringData):\s*\n((?:\1 .*\n?)+)")
        for block in blocks.finditer(text, *document.span()):
            entries = re.compile(r"""(?m)^[+-]? +[\w.-]+: +["']?([^\r\n]*?)["']?(?: +#.*)?\r?$""")
            for entry in entries.finditer(text, *block.span(2)):
                if grade_of(entry[1]):
                    yield entry.span(1)
