"""Finds secrets by their names: `name = value`, in all the ways that it is written.

The search has three steps. A keyword, such as `pass`, leads to a name. A connector, such as `=`,
leads from the name to a value. The value is graded by how much it looks like a secret, and is
redacted if it reaches the required grade. That grade depends on the name, and is raised where the
connector or the syntax leaves it in doubt that the value belongs to the name.
"""

import re
from collections.abc import Iterator

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.connectors import NAME_AND_CONNECTOR, Connector
from satchel.sources.secrets.escapes import unescaped
from satchel.sources.secrets.literals import (
    bare_value,
    block_values,
    members,
    quoted_value,
    strings,
)
from satchel.sources.secrets.named_values import is_secret
from satchel.sources.secrets.names import required_grade
from satchel.sources.secrets.scanned import LONGEST_LINE, Offsets, ScannedText, Syntax
from satchel.sources.secrets.values import Grade, is_expression

NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
INI_SUFFIXES = (".ini", ".cfg", ".cnf", ".properties")
LONGEST_NAME = 80  # Characters of a name before its keyword.
LONGEST_ELEMENT = 4000  # Characters in an XML element. `NAME_AND_CONNECTOR` has the same limit.
LOOKAHEAD = 200  # Characters that are examined to see what follows a position.
# What precedes the secret itself in an `Authorization` header, or in Spring's settings.
SCHEME = lazy_pattern(r"(?i)(?:bearer|basic|token|bot|api-?key) +(?=\S)|\{noop\}")
# What may stand before a name that begins a setting: indentation, or a list's or a diff's sign.
LINE_START = lazy_pattern(r"""[\s>*+#;-]*["']?""")
# The rest of a line that holds only names in lower case, with no fallback on the next.
PLAIN_CODE = lazy_pattern(
    r"[a-z_.]++(?:[ ,)][a-z_. ,()]{0,80}+|\([a-z_. ,]*+\))?:?\r?\n(?!\s*[|?])"
)
UNPACKING = lazy_pattern(r"\s*(?:\w+, )+ :?= ")  # `user, password = `, without the last name.
LAST_STRING = lazy_pattern(r"""(?:.*, )?["']([^"'\n]+)["']""")
PLURAL = lazy_pattern(r"(?i)(?:password|secret|token|api_?key)s$")
USER_FIELD = lazy_pattern(r"""(?i)\b(?:user(?:name| id)?|uid)["']? ?[:=]""")
USER_PATH = lazy_pattern(r"""["']?[\w/]*Users/""")
OPEN_CALL = lazy_pattern(r"""(?<!\w)(\w*)\([^()\[\]]*["']#?$""")
CLASS_NAME = lazy_pattern(r"(?:[A-Z]+[a-z]+){2,}")
SETTER = lazy_pattern(r"(?i)env|get|set|put|fetch|define|config")
# What opens an XML element that the name belongs to: `<`, `<entry key="` or `<key>`.
ELEMENT_OPENING = lazy_pattern(r"(?:<(?:\w+:)?|\b(?:name|key)=.|<(?:key|[\w-]*name)>)$")
SECRET_SETTER = lazy_pattern(r"(?i)(?:\b|set_?|with_?)(?:password|secret|api_?key)$")
# A keyword after which a space assigns, as in a Dockerfile's `ENV NAME value`.
DECLARATION = lazy_pattern(r"(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|set|define|WITH|ENCRYPTED)|set -\w+) +$")


def assigned_secrets(source: ScannedText) -> Iterator[Offsets]:
    """Yield the values that are secrets because of their names."""
    text = source.text
    for keyword_start in source.keyword_offsets:
        match = NAME_AND_CONNECTOR.match(text, keyword_start)
        if not match or _is_followed_by_plain_code(source, match):
            continue
        earliest = max(keyword_start - LONGEST_NAME, 0)
        name_start = earliest + len(text[earliest:keyword_start].rstrip(NAME_CHARACTERS))
        name = text[name_start : match.start("name_end")]
        required = required_grade(name)
        if not required:
            continue
        if match.lastgroup == Connector.ESCAPED:
            yield from _escaped_secrets(source, name_start)
        else:
            yield from _Assignment(source, name_start, match, required).secrets()


def _escaped_secrets(source: ScannedText, name_start: int) -> Iterator[Offsets]:
    """Yield the value of an assignment that is escaped for HTML, JSON or a URL.

    The line is decoded and searched like any other. The offsets are then mapped back to the escaped
    text.
    """
    rest_of_line = source.text[name_start : name_start + LONGEST_LINE].partition("\n")[0]
    plain, origins = unescaped(rest_of_line)
    before, _ = unescaped(source.line_before(name_start)[-40:])
    match = NAME_AND_CONNECTOR.match(before + plain, len(before))
    if not match or match.lastgroup == Connector.ESCAPED:
        return
    decoded = ScannedText(before + plain, source.path_at(name_start))
    name = decoded.text[len(before) : match.start("name_end")]
    if required := required_grade(name):
        for start, end in _Assignment(decoded, len(before), match, required).secrets():
            yield name_start + origins[start - len(before)], name_start + origins[end - len(before)]


def _is_followed_by_plain_code(source: ScannedText, connector: re.Match[str]) -> bool:
    """Tell whether only lower-case names follow a connector in code, as in `token = self.token`.

    This is the commonest match in code and holds no secret, so it is ruled out first.
    """
    if source.syntax_at(connector.start()) is not Syntax.CODE or connector[0][-1] != " ":
        return False
    return bool(PLAIN_CODE.match(source.text, connector.end()))


class _Assignment:
    """One name that sounds like a secret's, with the connector that leads to its value.

    Each `_in_*` method finds the secrets in one form of value. The `_required_*` methods decide
    which grade that value must reach.
    """

    def __init__(
        self, source: ScannedText, start: int, match: re.Match[str], required: Grade
    ) -> None:
        """`start` is the offset of the name, and `match` is a match of `NAME_AND_CONNECTOR`."""
        self.source = source
        self.text = source.text
        self.start = start
        self.name = source.text[start : match.start("name_end")]
        self.required = required  # The grade that the name alone requires.
        self.connector = Connector(match.lastgroup or "")
        self.sign = match[self.connector]  # The connector as it is written, with its spaces.
        self.value_at = match.end()
        self.before = source.line_before(start)
        self.syntax = source.syntax_at(start)
        if self._is_short_for_password():
            self.required = Grade.WORDS

    def _is_short_for_password(self) -> bool:
        """Tell whether `pass` or `pwd` means a password: in settings, or beside a user's name."""
        is_short = self.name in ("pass", "pwd", "Pwd") and self.connector is not Connector.SPACE
        if self.syntax is Syntax.SETTINGS and (is_short or self.name.endswith("_PASS")):
            return True
        return is_short and bool(USER_FIELD.search(self.text, max(self.start - 80, 0), self.start))

    def secrets(self) -> Iterator[Offsets]:
        """Yield the value, or the parts of it, that must be redacted."""
        if self._has_no_value():
            return
        if self.connector is Connector.ELEMENT:
            yield from self._in_element()
        elif self.connector is Connector.SIGN and UNPACKING.fullmatch(self.before + self.sign):
            yield from self._in_unpacking()
        elif span := quoted_value(self.text, self.value_at):
            yield from self._if_secret(span, self._required_if_quoted())
            _, closing_quote = span
            if self.text.startswith(" if ", closing_quote + 1):  # `"a" if debug else "b"`
                yield from self._in_expression()
        else:
            yield from self._in_expression()
            yield from self._in_collection()
            yield from self._in_unquoted()

    def _has_no_value(self) -> bool:
        """Tell whether what follows the connector only looks like this name's value."""
        return self._is_test_report() or self._opens_next_entry() or self._takes_user_path()

    def _is_test_report(self) -> bool:
        """Tell whether the name is a test runner's verdict, as in `PASS: TestLogin`."""
        return self.name == "PASS" and "=" not in self.sign and self.syntax is not Syntax.SETTINGS

    def _takes_user_path(self) -> bool:
        """Tell whether this is `dscl . -passwd /Users/ada`. `contexts` finds the password there."""
        if self.name != "-passwd" or "dscl " not in self.before:
            return False
        return bool(USER_PATH.match(self.text, self.value_at))

    def _opens_next_entry(self) -> bool:
        """Tell whether the `value:` below the name starts the next entry of a YAML list."""
        if self.connector is not Connector.FIELD or "\n" not in self.sign:
            return False
        return bool(re.search(r"\n *- \S", self.sign)) and not self.before.lstrip().startswith("-")

    def _in_element(self) -> Iterator[Offsets]:
        """Yield the content of an XML element, as in `<password>x</password>`."""
        if not ELEMENT_OPENING.search(self.before):
            return
        start = self.value_at
        content = self.text[start : start + LONGEST_ELEMENT]
        value = content.partition("<")[0].partition("]]>")[0].rstrip()
        yield from self._if_secret((start, start + len(value)), self.required)

    def _in_unpacking(self) -> Iterator[Offsets]:
        """Yield the last value of `user, password = "a", "b"`."""
        if last_string := LAST_STRING.match(self.text, self.value_at):
            yield from self._if_secret(last_string.span(1), self.required)

    def _in_expression(self) -> Iterator[Offsets]:
        """Yield the secrets among the strings of an expression, such as a list or a fallback."""
        if self.connector not in (Connector.SIGN, Connector.FIELD):
            return
        if self.sign == ":" and not re.match(r"\s*[\"'\[]", self._text_after(self.value_at)):
            return  # The colon opens a block.
        for span, least in strings(self.text, self.value_at):
            yield from self._if_secret(span, max(self.required, least))

    def _in_collection(self) -> Iterator[Offsets]:
        """Yield the secrets in a collection whose name is a plural, such as `passwords`."""
        if self.connector is Connector.SIGN and PLURAL.search(self.name):
            for span in members(self.text, self.value_at, len(self.before)):
                yield from self._if_secret(span, self._required(sure=False))

    def _in_unquoted(self) -> Iterator[Offsets]:
        """Yield the secrets on the lines below the name, or else the bare value after it."""
        for secret in self._in_block() or self._in_bare_value():
            # In code, a word without quotes is a name, unless it is in a string or a comment.
            if self.syntax is not Syntax.CODE or self.source.in_string_or_comment(self.start):
                yield secret

    def _in_block(self) -> list[Offsets]:
        """Return the secrets among the values on the lines below the name."""
        if self.connector not in (Connector.SIGN, Connector.FIELD):
            return []
        required = self._required(sure=self.syntax is Syntax.SETTINGS)
        secrets: list[Offsets] = []
        for span in block_values(self.text, self.value_at, len(self.before)):
            secrets += self._if_secret(span, required)
        return secrets

    def _in_bare_value(self) -> Iterator[Offsets]:
        """Yield the value that has no quotes, if it is a secret."""
        scheme = SCHEME.match(self.text, self.value_at)
        start = scheme.end() if scheme else self.value_at
        is_setting = self.syntax is Syntax.SETTINGS
        # In a shell, `A=b c` runs `c`. In an INI file, it sets `A` to `b c`.
        is_spaced = self.sign[-1].isspace() or self.source.path_at(start).endswith(INI_SUFFIXES)
        whole_line = is_setting and is_spaced and self._begins_line()
        span = bare_value(self.text, start, self.before, whole_line=whole_line)
        if not span:
            return
        start, end = span
        if is_setting or not is_expression(self.text[start:end]):
            yield from self._if_secret(span, self._required_if_bare(span))

    def _required_if_quoted(self) -> Grade:
        """Return the grade that a quoted value must reach.

        After a connector that is weaker than `=`, such as a comma, a string is often just another
        name, so it must look more like a secret.
        """
        match self.connector:
            case Connector.ARGUMENT:
                return self._required_as_argument()
            case Connector.CALL:
                return self._required_in_call()
            case Connector.ITEM:
                return self._required_as_next_item()
            case Connector.SPACE:
                is_directive = not self.before.strip() or self.before.endswith(":")
                return self._required_after_space(sure=self._is_command() or is_directive)
            case Connector.SENTENCE:
                is_code_span = self.text[self.value_at] == "`"
                is_table_cell = "|" in self.sign
                return self._required(sure=not is_code_span and not is_table_cell)
        return self._required(sure="==" not in self.sign)

    def _required_in_call(self) -> Grade:
        """Return the grade for the first argument of a function, as in `setPassword("x")`."""
        if SECRET_SETTER.search(self.name):
            return self.required
        function = self.name.rpartition(".")[2]  # `password.encode("x")` is given no secret.
        return Grade.MIXED if "password" in function.lower() else Grade.RANDOM

    def _required_as_next_item(self) -> Grade:
        """Return the grade for the next item of a list, which is surely a value after a flag."""
        return self.required if self.name.startswith("--") else Grade.RANDOM

    def _required_as_argument(self) -> Grade:
        """Return the grade for `"name", "value"`, which may be two members of a list of names."""
        if self.name.startswith("--"):
            return self.required
        call = OPEN_CALL.search(self.text, max(self.start - 120, 0), self.start)
        names_class = self.required is not Grade.WORDS and CLASS_NAME.fullmatch(self.name)
        if not call or names_class:
            return Grade.RANDOM
        is_setting = self.name.isupper() or "." in self.name
        return self._required(sure=is_setting and bool(SETTER.search(call[1])))

    def _required_if_bare(self, span: Offsets) -> Grade:
        """Return the grade that a word needs, which may be a variable or part of a sentence."""
        start, end = span
        value, after = self.text[start:end], self._text_after(end)
        match self.connector:
            case Connector.SPACE:
                in_sentence = len(value) < 4 or re.match(r"[.,]|(?: [a-z']+\b){2}", after)
                names_argument = value.isupper()  # As in a usage line.
                sure = self._is_command() and not in_sentence and not names_argument
                return self._required_after_space(sure=sure)
            case Connector.ITEM:
                return self._required_as_next_item()
            case Connector.SENTENCE:
                return self._required(sure=False)
        return self._required(sure=self._is_surely_assigned(value, after))

    def _is_surely_assigned(self, value: str, after: str) -> bool:
        """Tell whether a bare word after `=` or `:` is the value itself, and not a name for it."""
        is_unspaced = not self.sign[-1].isspace()
        if self.syntax is Syntax.SETTINGS:
            in_braces = re.search(r"\{(?:[^{}]*,)? ?$", self.before)
            is_field = self.connector is Connector.FIELD or self._begins_line()
            return is_field or is_unspaced or bool(in_braces)
        if is_unspaced and "=" in self.sign:
            is_argument = re.search(r"[(,] ?$", self.before) or after.startswith((",", ")"))
            return not is_argument
        return self._is_word_alone(value, after)

    def _is_word_alone(self, value: str, after: str) -> bool:
        """Tell whether a line holds only the name and one word of eight or more characters.

        The word must not look like a type, which has capitals, or like a state, which ends in "ed"
        as `generated` does.
        """
        word = r"[a-z\d-]{8,}(?<!ed)"
        if self.name.istitle():  # After a form's label, such as `Password:`, it may be capitalised.
            word = r"[A-Za-z][a-z\d-]{7,}(?<!ed)"
        ends_line = not after.partition("\n")[0].strip()
        return self._begins_line() and ends_line and bool(re.fullmatch(word, value))

    def _required(self, *, sure: bool) -> Grade:
        """Return the name's own grade if this is surely its value, or else no less than MIXED."""
        return self.required if sure else max(self.required, Grade.MIXED)

    def _required_after_space(self, *, sure: bool) -> Grade:
        """Return the grade for a value that only a space separates from its name."""
        if sure or self.name.startswith("-") or self.required is Grade.WORDS:
            return self._required(sure=sure)
        return Grade.RANDOM  # `pass` and `token` are ordinary words too.

    def _begins_line(self) -> bool:
        """Tell whether the assignment is the first thing on its line, as a setting is."""
        if self.connector is Connector.SIGN:
            return bool(LINE_START.fullmatch(self.before))
        return self.connector is Connector.FIELD and "\n" in self.sign

    def _is_command(self) -> bool:
        """Tell whether a space alone assigns here: after a flag, or in a settings directive."""
        if self.name.startswith("-") or DECLARATION.search(self.before):
            return True
        is_directive = not self.before.strip() and self.syntax is Syntax.SETTINGS
        return is_directive and self.name != "passwd"  # That is a program, which takes a user.

    def _text_after(self, offset: int) -> str:
        return self.text[offset : offset + LOOKAHEAD]

    def _if_secret(self, span: Offsets, required: Grade) -> Iterator[Offsets]:
        """Yield a value, without a scheme such as `Bearer`, if it reaches the `required` grade."""
        start, end = span
        if self.text.startswith('\\"', start) and self.text.endswith('\\"', start + 2, end):
            start, end = start + 2, end - 2  # A string that holds a string.
        if scheme := SCHEME.match(self.text, start, end):
            start = scheme.end()
        if is_secret(self.name, self.text[start:end], required, self.source.path_at(self.start)):
            yield start, end
