"""Finds secrets that have no shape or name of their own, by their position in the text.

Examples are the password in a URL, on a command line, or among the arguments of a well-known
function. Each such position is a `Context` in one of the tables below.

Two filters keep this fast. `SEARCHES` has cheap searches that find the lines worth checking against
each table. On such a line, a context's pattern is tried, and so compiled, only if the line holds
one of that context's words. A new context must get through both.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.named_values import is_made_up_for_test
from satchel.sources.secrets.scanned import LONGEST_LINE, Offsets, ScannedText
from satchel.sources.secrets.values import Grade, grade_of, is_expression


class Context(Struct, frozen=True):
    """A pattern whose one group is a secret, if that reaches the `required` grade."""

    words: str  # A line must hold one of these. They are in lower case, separated by commas.
    pattern: str
    required: Grade = Grade.WORDS


ContextsByWord = list[tuple[str, Context]]


def _by_word(*contexts: Context) -> ContextsByWord:
    """Pair each context with each of its words."""
    return [(word, context) for context in contexts for word in context.words.split(",")]


# An argument of a command. Its group leaves out the quotes, if there are any.
VALUE = r"""(?:'"'"'|\\?["'])?((?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"'`\\;]+)"""
OPTIONS = (
    r"\b(?:[^|;&\n]|(?<=\\)\n|(?<=\\\r)\n){0,300}?\s"  # The rest of one command, up to an option.
)
# An argument of a call that is skipped, with its comma; and then one that is captured.
ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|\{[^{}]*\}|[^(){},"']){1,200}+,\s*"""
STRING = r"""(?:b|Some\()?["']([^"'\n]+)["']\s*[,)]"""
OPERAND = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"'`]++)"""  # An argument that is given by position.
ARGUMENTS_END = r"""(?<!\.)(?= *(?:[\r\n/&|>;#"'`]|\d>|\Z))"""  # No sentence goes on from here.
LAST_VALUE = rf"(?![-<>|&]|\d>)(?>{VALUE}){ARGUMENTS_END}"
USER = r"[\w.@-]{1,60}"
WORD_IN_SENTENCE = r"""[`"']?([^\s`"']+?)[`"']?[.,)]?(?!\S)"""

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
# macOS: `dscl . -passwd /Users/ada [OLD] NEW`. The dash is optional, so two tables hold these.
NO_OPERATOR = r"(?![-<>|&#]|\d>)"  # What follows is no option, redirection or comment.
NEXT_OPERAND = rf"(?<!;) +{NO_OPERATOR}"
DSCL_USER = rf"""\bdscl{OPTIONS}-?passwd +(?=["']?(?:[\w/]*Users/|\$)){OPERAND}{NEXT_OPERAND}"""
DSCL_PASSWORDS = (
    Context("dscl ", rf"{DSCL_USER}{VALUE}", Grade.MIXED),  # Even in the middle of a sentence.
    Context("dscl ", rf"{DSCL_USER}(?>{VALUE})(?:{NEXT_OPERAND}{OPERAND})?{ARGUMENTS_END}"),
    Context("dscl ", rf"{DSCL_USER}{OPERAND}{NEXT_OPERAND}{LAST_VALUE}"),
)
COMMANDS = _by_word(
    *DSCL_PASSWORDS,
    Context("dscl ", rf"\bdscl{OPTIONS}-P {VALUE}"),
    Context("mysql,mariadb", rf"\b(?:mysql|mariadb)\w*{OPTIONS}-p{VALUE}"),
    Context("mysql,mariadb", r"""(?:mysql|mariadb)\w*",.* "-p([^"]+)"[,\]]"""),
    Context("openssl ", rf"openssl enc{OPTIONS}-k {VALUE}"),
    Context("redis-cli", rf"redis-cli{OPTIONS}-a {VALUE}"),
    Context("sshpass", rf"sshpass -p ?{VALUE}"),
    Context("smb,rpcclient", rf"""\b(?:smb\w+|rpcclient){OPTIONS}-U ?["']?[^\s%]+%{VALUE}"""),
    Context(" login ,mongo,twine ", rf"(?: login|twine|\bmongo\w*){OPTIONS}-p {VALUE}"),
    Context(
        "sqlcmd,mosquitto_,zip ", rf"\b(?:sqlcmd|mosquitto_.ub|(?:un)?zip){OPTIONS}-P ?{VALUE}"
    ),
    Context("ldap", rf"\bldap[a-z]+{OPTIONS}-w {VALUE}"),
    Context("curl ", rf"""curl{OPTIONS}(?:-u ?|--user[ =])["']?[^\s:]*:{VALUE}"""),
    Context("curl ", r"""\s(?:-u ?|--user[ =])["']?([^\s:]+):(?![^\s"'])""", Grade.RANDOM),
    Context("htpasswd", rf"htpasswd -\w*b\w* (?:-\w+ )*(?:\S+ )?{USER} {VALUE}(?! [\w'\"])"),
    Context("mosquitto_passwd", rf"mosquitto_passwd (?:-c )?-b (?:-c )?\S+ {OPERAND} {LAST_VALUE}"),
    Context(" pass:", rf"-pass\w* pass:{VALUE}"),
    Context("-stdin", rf"echo (?:-n )?{VALUE}.? ?\|.*--password-stdin"),
    Context("-securestring", r"""(?i)-SecureString (?:-String )?["']([^"'\n]+)["']"""),
)
CALLS = _by_word(
    Context("auth,credential,login",
            rf"(?i)(?:auth|credentials?|login)\w*(?: ?[=:] ?)?\({ARGUMENT}"
            rf"(?:{ARGUMENT})?{STRING}", Grade.MIXED),
    Context("auth,credential,login",
            r"(?:BasicAuth|(?:\b|_)auth ?= ?|\.login|(?:Network|Password)Credentials?)"
            rf"\({ARGUMENT}{STRING}(?<=\))"),
    Context("connect,pdo(,sequelize(",
            r"(?:getConnection|mysqli?_p?connect|PDO|DBI->connect|new Sequelize)"
            rf"\({ARGUMENT * 2}{STRING}"),
    Context("ftp(,user(", rf"(?:\bFTP|create_(?:super)?user)\({ARGUMENT * 2}{STRING}", Grade.MIXED),
    Context("wifi.begin(,bind_s(", rf"(?:WiFi\.begin|bind_s)\({ARGUMENT}{STRING}"),
    Context("bcrypt.", rf"bcrypt\.hash\w*\({STRING}", Grade.MIXED),
    # A browser test finds the password's field, and types into it.
    Context("password", rf"(?i)password[^()\n]{{0,30}}\)+\.(?:fill|type|send_?keys)\({STRING}",
            Grade.MIXED),
    Context("jwt.,hmac(",
            rf"(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\({ARGUMENT}{STRING}"),
)  # fmt: skip
# Windows' `net` takes a password by position. A switch, such as `/add`, may stand anywhere.
NET = r"(?<![\w.-])(?i:net(?:\.exe)? +)"
GAP = r"""(?: +/(?:"[^"\n]*"|[^\s"`])++)*+ +(?![&|<>#]|\d>)"""  # From one argument to the next.
SHARE = rf"""(?:(?:\w+:|\*){GAP})?(?=["']?(?:\\\\|https?:|[$%])){OPERAND}"""  # `Z: \\host\share`
NET_PASSWORD = rf"{NET}(?:(?i:use){GAP}{SHARE}|(?i:user){GAP}{OPERAND}){GAP}(?>{VALUE})"
# A plain word counts only where the text is surely a command, and not "the net user count fell".
NOT_IN_SENTENCE = r"(?:(?<![a-z] )(?!Net u)|(?=.* /\w))"
NET_COMMANDS = _by_word(
    Context("net", NET_PASSWORD, Grade.MIXED),
    Context("net", rf"{NOT_IN_SENTENCE}{NET_PASSWORD}{ARGUMENTS_END}"),
)
STATEMENTS = _by_word(
    *DSCL_PASSWORDS,
    Context("identified ",
            rf"(?:IDENTIFIED (?:WITH \w+ )?BY|identified by(?= ['\"])) (?!PASS){VALUE}"),
    Context(" password ", r"(?i)\b(?:create|alter) (?:role|user) .* password '([^'\n]+)'"),
    Context("set password ", r"(?i)set password (?:for \S+ )?= ?'([^'\n]+)'"),
    Context("machine ", r"machine \S+ login \S+ password (\S+)"),
    Context("chpasswd", r"""echo ["']?\w+:([^\s"']+)["']? ?\| ?(?:sudo )?chpasswd"""),
    Context("rabbitmqctl ",
            rf"rabbitmqctl (?:add_user|authenticate_user|change_password) \S+ {VALUE}"),
    Context("mysqladmin ", rf"mysqladmin(?: -u \w+| -\S+)* password {LAST_VALUE}"),
    Context("wpa_passphrase ", rf"wpa_passphrase {OPERAND} {LAST_VALUE}"),
    Context("-password ", rf" (?:set-initial|reset-admin)-password {LAST_VALUE}"),  # Neo4j, Grafana
    Context("stats auth ", rf"stats auth {USER}:(\S+)"),
    Context("community", r"(?:\br[ow]community6?|snmp-server community) (\S+)", Grade.MIXED),
    Context("log in,login,cred", r"(?i)(?:log ?in|cred(?:ential)?s?)(?: as| with| is| are)?:? "
            rf"`?{USER}`?(?: / |:){WORD_IN_SENTENCE}", Grade.MIXED),
    Context(" / ", rf"(?:\b[Aa]dmin|\broot|\w@[\w.-]+)`? / {WORD_IN_SENTENCE}", Grade.MIXED),
    Context("password", r"\b[Pp]assword,?(?: [\w@'’-]+){1,5}?(?::| is| now| to) "
            rf"{WORD_IN_SENTENCE}", Grade.MIXED),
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
    (lazy_pattern(rb"""\((?:(?<=auth.)|(?<=auth=.)|(?<=auth.=..)|(?<=login.)|(?<=ials.)|(?<=tial.)
        |(?<=pdo.)|(?<=connect.)|(?<=connection.)|(?<=sequelize.)|(?<=wifi.begin.)|(?<=hmac.)
        |(?<=sign.)|(?<=verify.)|(?<=jwt...code.)|(?<=bind_s.)|(?<=ftp.)|(?<=_user.)|(?<=ruser.)
        |(?:(?<=\.fill.)|(?<=\.type.)|(?<=keys.)|(?<=hash.)|(?<=hashpw.)|(?<=hashsync.))b?["'])""",
        re.VERBOSE), CALLS),
    (lazy_pattern(rb"b(?:earer |asic |bitmqctl |(?<=identified b)y )"), STATEMENTS),
    (lazy_pattern(rb"h(?:(?<=_auth)[=:]|(?<=ph)rase|(?<=stats auth))"), STATEMENTS),
    (lazy_pattern(rb"m(?:nemonic|munity)"), STATEMENTS),
    (lazy_pattern(rb"/(?<= /) "), STATEMENTS),
    (lazy_pattern(rb"w(?:(?<=[ h]passw)|(?<=passw)ord )"), STATEMENTS),
    (lazy_pattern(rb"g(?<=log) ?in:? "), STATEMENTS),
    (lazy_pattern(rb"cred(?:ential)?s?:? "), STATEMENTS),
    (lazy_pattern(rb"net(?:\.exe)? +use"), NET_COMMANDS),
)  # fmt: skip
# "Password" in languages whose word for it holds none of the keywords that names are found by.
PASSWORD_WORDS = (
    *("密码", "密碼", "パスワード", "비밀번호", "ароль", "assword："),
    *("ontraseña", "ennwort", "ot de passe", "enha", "achtwoord"),
)


def secrets_in_context(source: ScannedText) -> Iterator[Offsets]:
    """Yield the values that are secrets because of their position."""
    for search, contexts in SEARCHES:
        offset = 0
        while hit := search.search(source.lowered, offset):
            line_start, line_end = _line_around(source.text, hit.start())
            for span in _in_line(source.text, line_start, line_end, contexts):
                if not (contexts is CALLS and _is_test_argument(source, span)):
                    yield span
            # A very long line is examined in windows, which overlap so that no match is cut.
            offset = min(line_end, hit.start() + LONGEST_LINE // 2) + 1
    yield from _after_foreign_word(source.text)
    if b"kind: Secret" in source.ascii:
        yield from _kubernetes_data(source.text)


def _is_test_argument(source: ScannedText, span: Offsets) -> bool:
    """Tell whether an argument is a password that was made up for a test.

    Such a password is no secret, and the test is hard to follow without it.
    """
    start, end = span
    value = source.text[start:end]
    return grade_of(value) < Grade.RANDOM and is_made_up_for_test(value, source.path_at(start))


def _line_around(text: str, offset: int) -> Offsets:
    """Return the start and end of the line at an offset, at most `LONGEST_LINE` away from it.

    Earlier lines are included while they end in a backslash. The next line is included while the
    one before it ends in an opening bracket or a comma.
    """
    earliest, latest = max(offset - LONGEST_LINE, 0), min(offset + LONGEST_LINE, len(text))
    start = text.rfind("\n", earliest, offset)
    while start > 0 and text.endswith(("\\", "\\\r"), 0, start):
        start = text.rfind("\n", earliest, start)
    end = text.find("\n", offset, latest)
    while end > 0 and text.endswith(("(", ",", "(\r", ",\r"), 0, end):
        end = text.find("\n", end + 1, latest)
    line_end = latest if end < 0 else end + 1
    return max(start + 1, earliest), line_end


def _in_line(text: str, start: int, end: int, contexts: ContextsByWord) -> Iterator[Offsets]:
    """Yield the secrets that any of the contexts finds in one line."""
    lowered = text[start:end].lower()
    relevant = {context for word, context in contexts if word in lowered}
    for context in relevant:
        for match in re.compile(context.pattern).finditer(text, start, end):
            value = match[1]
            is_code = context.required is Grade.MIXED and is_expression(value)
            if grade_of(value) >= context.required and not is_code:
                yield match.span(1)


def _after_foreign_word(text: str) -> Iterator[Offsets]:
    """Yield the values that follow one of the `PASSWORD_WORDS` and a sign such as a colon."""
    for word in PASSWORD_WORDS:
        if word in text:
            for match in re.finditer(rf"{word}(?:\s?[:：=是为は]|(?<=：)) ?([!#-&(-_a-~]+)", text):
                if grade_of(match[1]) >= Grade.MIXED and not is_expression(match[1]):
                    yield match.span(1)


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
