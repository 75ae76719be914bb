"""Secrets that are known by their names: `name = value`, in all the ways that it is written.

The search has three steps. A keyword leads to a name. A connector, such as `=`, leads from the
name to a value. The value is graded by how much it looks like a secret, and is redacted if it
reaches the grade that this name, connector and kind of text require.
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
SCHEME = lazy_pattern(r"(?i)(?:bearer|basic|token|bot|api-?key) +(?=\S)|\{noop\}")
# What may stand before a name that begins a setting: indentation, or a list's or a diff's sign.
LINE_START = lazy_pattern(r"""[\s>*+#;-]*["']?""")
# The rest of a line that holds only names in lower case, with no fallback on the next.
PLAIN_CODE = lazy_pattern(
    r"[a-z_.]++(?:[ ,)][a-z_. ,()]{0,80}+|\([a-z_. ,]*+\))?:?\r?\n(?!\s*[|?])"
)
UNPACKING = lazy_pattern(r"\s*(?:\w+, )+ :?= ")
LAST_STRING = lazy_pattern(r"""(?:.*, )?["']([^"'\n]+)["']""")
PLURAL = lazy_pattern(r"(?i)(?:password|secret|token|api_?key)s$")
USER_FIELD = lazy_pattern(r"""(?i)\b(?:user(?:name| id)?|uid)["']? ?[:=]""")
OPEN_CALL = lazy_pattern(r"""(?<!\w)(\w*)\([^()\[\]]*["']#?$""")
CLASS_NAME = lazy_pattern(r"(?:[A-Z]+[a-z]+){2,}")
SETTER = lazy_pattern(r"(?i)env|get|set|put|fetch|define|config")
DECLARATION = lazy_pattern(r"(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|set|define|WITH|ENCRYPTED)|set -\w+) +$")


def assigned_secrets(source: ScannedText) -> Iterator[Offsets]:
    """Yield the values that are secrets because of their names."""
    text = source.text
    for at in source.keyword_offsets:
        found = NAME_AND_CONNECTOR.match(text, at)
        if not found or not _may_hold_value(source, found):
            continue
        earliest = max(at - 80, 0)
        start = earliest + len(text[earliest:at].rstrip(NAME_CHARACTERS))
        name = text[start : found.start("name_end")]
        required = required_grade(name)
        if required and found.lastgroup == Connector.ESCAPED:
            yield from _escaped_secrets(source, start)
        elif required:
            yield from _Assignment(source, name, start, found, required).secrets()


def _escaped_secrets(source: ScannedText, name_start: int) -> Iterator[Offsets]:
    """Yield the value of an assignment that is escaped for HTML, JSON or a URL."""
    rest_of_line = source.text[name_start : name_start + LONGEST_LINE].partition("\n")[0]
    plain, origins = unescaped(rest_of_line)
    before, _ = unescaped(source.line_before(name_start)[-40:])
    found = NAME_AND_CONNECTOR.match(before + plain, len(before))
    if not found or found.lastgroup == Connector.ESCAPED:
        return
    decoded = ScannedText(before + plain, source.path_at(name_start))
    name = decoded.text[len(before) : found.start("name_end")]
    if required := required_grade(name):
        for start, end in _Assignment(decoded, name, len(before), found, required).secrets():
            yield name_start + origins[start - len(before)], name_start + origins[end - len(before)]


def _may_hold_value(source: ScannedText, connector: re.Match[str]) -> bool:
    """Rule out the commonest case in code at once: a name, and then another name or a word."""
    is_code = source.syntax_at(connector.start()) is Syntax.CODE
    return not (
        is_code and connector[0][-1] == " " and PLAIN_CODE.match(source.text, connector.end())
    )


class _Assignment:
    """A name that sounds like a secret's, and the connector that leads to its value."""

    def __init__(
        self, source: ScannedText, name: str, start: int, found: re.Match[str], required: Grade
    ) -> None:
        self.source, self.text = source, source.text
        self.name, self.start = name, start
        self.required = required  # The grade that the name alone requires.
        self.connector = Connector(found.lastgroup or "")
        self.sign = found[self.connector]
        self.value_at = found.end()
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
        if self.name == "PASS" and "=" not in self.sign and self.syntax is not Syntax.SETTINGS:
            return  # A test runner's report.
        if self.connector is Connector.FIELD and "\n" in self.sign and self._opens_next_entry():
            return
        if self.connector is Connector.ELEMENT:
            yield from self._element()
        elif self.connector is Connector.SIGN and UNPACKING.fullmatch(self.before + self.sign):
            yield from self._unpacked()
        elif span := quoted_value(self.text, self.value_at):
            yield from self._if_secret(span, self._required_if_quoted())
            if self.text.startswith(" if ", span[1] + 1):
                yield from self._strings()
        else:
            yield from self._strings()
            yield from self._members()
            for found in self._block() or self._bare():
                if self.syntax is not Syntax.CODE or self.source.in_string_or_comment(self.start):
                    yield found

    def _opens_next_entry(self) -> bool:
        """Tell whether the `value:` below the name starts the next entry of a YAML list."""
        return bool(re.search(r"\n *- \S", self.sign)) and not self.before.lstrip().startswith("-")

    def _element(self) -> Iterator[Offsets]:
        if re.search(r"(?:<(?:\w+:)?|\b(?:name|key)=.|<(?:key|[\w-]*name)>)$", self.before):
            at = self.value_at
            value = self.text[at : at + 4000].partition("<")[0].partition("]]>")[0].rstrip()
            yield from self._if_secret((at, at + len(value)), self.required)

    def _unpacked(self) -> Iterator[Offsets]:
        """Yield the last value of `user, password = "a", "b"`."""
        if found := LAST_STRING.match(self.text, self.value_at):
            yield from self._if_secret(found.span(1), self.required)

    def _strings(self) -> Iterator[Offsets]:
        """Yield the secrets among the strings of an expression, such as a list or a fallback."""
        opens_block = self.sign == ":" and not re.match(r"\s*[\"'\[]", self._ahead(self.value_at))
        if self.connector in (Connector.SIGN, Connector.FIELD) and not opens_block:
            for span, least in strings(self.text, self.value_at):
                yield from self._if_secret(span, max(self.required, least))

    def _members(self) -> Iterator[Offsets]:
        """Yield the secrets in a collection whose name is a plural, such as `passwords`."""
        if self.connector is Connector.SIGN and PLURAL.search(self.name):
            for span in members(self.text, self.value_at, len(self.before)):
                yield from self._if_secret(span, self._required(sure=False))

    def _block(self) -> list[Offsets]:
        """Return the secrets among the values that stand on the lines below the name."""
        if self.connector not in (Connector.SIGN, Connector.FIELD):
            return []
        required = self._required(sure=self.syntax is Syntax.SETTINGS)
        spans = block_values(self.text, self.value_at, len(self.before))
        return [secret for span in spans for secret in self._if_secret(span, required)]

    def _bare(self) -> Iterator[Offsets]:
        """Yield the value that has no quotes, if it is a secret."""
        scheme = SCHEME.match(self.text, self.value_at)
        at = scheme.end() if scheme else self.value_at
        is_setting = self.syntax is Syntax.SETTINGS
        # In a shell, `A=b c` runs `c`. In an INI file, it sets `A` to `b c`.
        is_spaced = self.sign[-1].isspace() or self.source.path_at(at).endswith(INI_SUFFIXES)
        whole_line = is_setting and is_spaced and self._begins_line()
        span = bare_value(self.text, at, self.before, whole_line=whole_line)
        if span and (is_setting or not is_expression(self.text[span[0] : span[1]])):
            yield from self._if_secret(span, self._required_if_bare(span))

    def _required_if_quoted(self) -> Grade:
        """Return the grade that a string needs. After a weak connector it is often another name."""
        match self.connector:
            case Connector.ARGUMENT:
                return self._required_as_argument()
            case Connector.CALL:
                if re.search(r"(?i)(?:\b|set_?|with_?)(?:password|secret|api_?key)$", self.name):
                    return self.required
                called = self.name.rpartition(".")[2]  # `password.encode("x")` is given no secret.
                return Grade.MIXED if "password" in called.lower() else Grade.RANDOM
            case Connector.ITEM:
                return self.required if self.name.startswith("--") else Grade.RANDOM
            case Connector.SPACE:
                is_directive = not self.before.strip() or self.before.endswith(":")
                return self._required_after_space(sure=self._is_command() or is_directive)
            case Connector.SENTENCE:
                return self._required(sure=self.text[self.value_at] != "`" and "|" not in self.sign)
        return self._required(sure="==" not in self.sign)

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
        value, after = self.text[span[0] : span[1]], self._ahead(span[1])
        match self.connector:
            case Connector.SPACE:
                in_sentence = len(value) < 4 or re.match(r"[.,]|(?: [a-z']+\b){2}", after)
                names_argument = value.isupper()  # As in a usage line.
                sure = self._is_command() and not in_sentence and not names_argument
                return self._required_after_space(sure=sure)
            case Connector.ITEM:
                return self.required if self.name.startswith("--") else Grade.RANDOM
            case Connector.SENTENCE:
                return self._required(sure=False)
        return self._required(sure=self._is_surely_assigned(value, after))

    def _is_surely_assigned(self, value: str, after: str) -> bool:
        """Tell whether a bare word after `=` or `:` is the value itself, and not a name for it."""
        is_tight = not self.sign[-1].isspace()
        if self.syntax is Syntax.SETTINGS:
            in_braces = re.search(r"\{(?:[^{}]*,)? ?$", self.before)
            is_field = self.connector is Connector.FIELD or self._begins_line()
            return is_field or is_tight or bool(in_braces)
        if is_tight and "=" in self.sign:
            is_argument = re.search(r"[(,] ?$", self.before) or after.startswith((",", ")"))
            return not is_argument
        return self._is_word_alone(value, after)

    def _is_word_alone(self, value: str, after: str) -> bool:
        """Tell whether a line holds only the name and a long word that is no type or state."""
        # A state ends like `generated`. After a form's label, a value may have a capital.
        word = r"[A-Za-z][a-z\d-]{7,}(?<!ed)" if self.name.istitle() else r"[a-z\d-]{8,}(?<!ed)"
        ends_line = not after.partition("\n")[0].strip()
        return self._begins_line() and ends_line and bool(re.fullmatch(word, value))

    def _required(self, *, sure: bool) -> Grade:
        """Return the name's own grade if this is surely its value, or else no less than MIXED."""
        return self.required if sure else max(self.required, Grade.MIXED)

    def _required_after_space(self, *, sure: bool) -> Grade:
        if sure or self.name.startswith("-") or self.required is Grade.WORDS:
            return self._required(sure=sure)
        return Grade.RANDOM  # `pass` and `token` are ordinary words too.

    def _begins_line(self) -> bool:
        if self.connector is Connector.SIGN:
            return bool(LINE_START.fullmatch(self.before))
        return self.connector is Connector.FIELD and "\n" in self.sign

    def _is_command(self) -> bool:
        """Tell whether a space alone assigns here: after a flag, or in a settings directive."""
        if self.name.startswith("-") or DECLARATION.search(self.before):
            return True
        is_directive = not self.before.strip() and self.syntax is Syntax.SETTINGS
        return is_directive and self.name != "passwd"  # That is a program, which takes a user.

    def _ahead(self, at: int) -> str:
        return self.text[at : at + 200]

    def _if_secret(self, span: Offsets, required: Grade) -> Iterator[Offsets]:
        """Yield a value, without a scheme such as `Bearer`, if it reaches the `required` grade."""
        start, end = span
        if self.text.startswith('\\"', start) and self.text.endswith('\\"', start + 2, end):
            start, end = start + 2, end - 2  # A string that holds a string.
        if scheme := SCHEME.match(self.text, start, end):
            start = scheme.end()
        if is_secret(self.name, self.text[start:end], required, self.source.path_at(self.start)):
            yield start, end
