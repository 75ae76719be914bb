"""Secrets that are known by their names: `name = value`, in all the ways that it is written.

The search has three steps. A keyword leads to a name. What follows the name links it to a value.
The value is a secret if it looks enough like one, for that name, link and kind of text.
"""

import re
from collections.abc import Iterator

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.links import NAME_AND_LINK, Link
from satchel.sources.secrets.literals import bare_value, block_values, quoted_value, strings
from satchel.sources.secrets.names import KEYWORDS, least_for, words_of
from satchel.sources.secrets.source import Source, Span, Syntax
from satchel.sources.secrets.values import Looks, is_expression, looks_of

NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
SCHEME = lazy_pattern(r"(?i)(?:bearer|basic|token|bot|api-?key) +(?=\S)")
# What may stand before a name that begins a setting: indentation, or a list's or a diff's sign.
LINE_START = lazy_pattern(r"""[\s>*+#;-]*["']?""")
SETTER = lazy_pattern(r"(?i)(?:env|get|set|put|fetch|define|config)\w*\(\s*.$")
DECLARATION = lazy_pattern(r"(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|set|define|WITH|ENCRYPTED)|set -\w+) +$")
MADE_UP = lazy_pattern(r"(?i)pass|pwd|secret|token|key|test|fake|mock|wrong|valid|foo|abc|123")
TEST_PATH = lazy_pattern(r"(?:^|[/._-])(?:tests?|spec|e2e)[/._-]|Tests?\.")
TRANSLATION_PATH = lazy_pattern(r"(?i)(?:^|/)(?:locales?|i18n|l10n|lang|translations?|messages)\W")


def assigned_secrets(source: Source) -> Iterator[Span]:
    """Yield the values that are secrets because of their names."""
    text = source.text
    for at in source.find(*KEYWORDS):
        found = NAME_AND_LINK.match(text, at)
        if not found:
            continue
        earliest = max(at - 80, 0)
        start = earliest + len(text[earliest:at].rstrip(NAME_CHARACTERS))
        name = text[start : found.start("name_end")]
        if least := least_for(name):
            yield from _Assignment(source, name, start, found, least).secrets()


class _Assignment:
    """A name that sounds like a secret's, and the text that links it to a value."""

    def __init__(
        self, source: Source, name: str, start: int, found: re.Match[str], least: Looks
    ) -> None:
        self.source, self.text = source, source.text
        self.name, self.start = name, start
        self.least = least  # What the name alone asks of the value.
        self.link = Link(found.lastgroup or "")
        self.sign = found[self.link]
        self.value_at = found.end()
        self.before = source.line_before(start)
        self.syntax = source.syntax_at(start)

    def secrets(self) -> Iterator[Span]:
        """Yield the value, or the parts of it, that must be redacted."""
        if self.link is Link.ELEMENT:
            yield from self._element()
        elif span := quoted_value(self.text, self.value_at):
            yield from self._judge(span, self._least_when_quoted())
        else:
            yield from self._strings()
            for found in self._block() or self._bare():
                if self.syntax is not Syntax.CODE or self.source.in_string_or_comment(self.start):
                    yield found

    def _element(self) -> Iterator[Span]:
        if re.search(r"(?:<(?:\w+:)?|\b(?:name|key)=.)$", self.before):
            at = self.value_at
            value = self.text[at : at + 4000].partition("<")[0].partition("]]>")[0].rstrip()
            yield from self._judge((at, at + len(value)), self.least)

    def _strings(self) -> Iterator[Span]:
        """Yield the secrets among the strings of an expression, such as a list or a fallback."""
        opens_block = self.sign == ":" and not re.match(r"\s*[\"'\[]", self._ahead(self.value_at))
        if self.link in (Link.SIGN, Link.FIELD) and not opens_block:
            for span, is_fallback in strings(self.text, self.value_at):
                yield from self._judge(span, self.least if is_fallback else Looks.RANDOM)

    def _block(self) -> list[Span]:
        """Return the secrets among the values that stand on the lines below the name."""
        if self.link not in (Link.SIGN, Link.FIELD):
            return []
        least = self._least(sure=self.syntax is Syntax.SETTINGS)
        spans = block_values(self.text, self.value_at, len(self.before))
        return [secret for span in spans for secret in self._judge(span, least)]

    def _bare(self) -> Iterator[Span]:
        """Yield the value that has no quotes, if it is a secret."""
        scheme = SCHEME.match(self.text, self.value_at)
        at = scheme.end() if scheme else self.value_at
        is_setting = self.syntax is Syntax.SETTINGS
        whole_line = is_setting and self._begins_line() and self.sign[-1].isspace()
        span = bare_value(self.text, at, self.before, whole_line=whole_line)
        if span and (is_setting or not is_expression(self.text[span[0] : span[1]])):
            yield from self._judge(span, self._least_when_bare(span))

    def _least_when_quoted(self) -> Looks:
        """Return the grade that a string needs. After a weak link it is often another name."""
        match self.link:
            case Link.ARGUMENT:
                is_setting = self.name.isupper() or "." in self.name
                return self._least(sure=is_setting and bool(SETTER.search(self.before)))
            case Link.CALL:
                if re.search(r"(?i)(?:\b|set_?|with_?)(?:password|secret|api_?key)$", self.name):
                    return self.least
                return Looks.MIXED if "password" in self.name.lower() else Looks.RANDOM
            case Link.SPACE:
                return self._least_after_space(sure=self._is_command())
        return self._least(sure=self.link is not Link.SENTENCE and "==" not in self.sign)

    def _least_when_bare(self, span: Span) -> Looks:
        """Return the grade that a word needs, which may be a variable or part of a sentence."""
        value, after = self.text[span[0] : span[1]], self._ahead(span[1])
        is_tight = not self.sign[-1].isspace()
        if self.link is Link.SPACE:
            in_sentence = re.match(r"[.,]|(?: [a-z]+\b){2}", after)
            names_argument = value.isupper()  # As in a usage line.
            sure = self._is_command() and not in_sentence and not names_argument
            return self._least_after_space(sure=sure)
        if self.link is Link.SENTENCE:
            return self._least(sure=False)
        if self.syntax is Syntax.SETTINGS:
            return self._least(sure=self._begins_line() or is_tight)
        if is_tight and "=" in self.sign:
            is_argument = re.search(r"[(,] ?$", self.before) or after.startswith((",", ")"))
            return self._least(sure=not is_argument)
        is_alone = self._begins_line() and not after.partition("\n")[0].strip()
        return self._least(sure=is_alone and bool(re.fullmatch(r"[a-z\d-]{8,}", value)))

    def _least(self, *, sure: bool) -> Looks:
        """Return the name's own grade if this is surely its value, or else no less than MIXED."""
        return self.least if sure else max(self.least, Looks.MIXED)

    def _least_after_space(self, *, sure: bool) -> Looks:
        if sure or self.name.startswith("-") or self.least is Looks.WORDS:
            return self._least(sure=sure)
        return Looks.RANDOM  # `pass` and `token` are ordinary words too.

    def _begins_line(self) -> bool:
        if self.link is Link.SIGN:
            return bool(LINE_START.fullmatch(self.before))
        return self.link is Link.FIELD

    def _is_command(self) -> bool:
        """Tell whether a space alone assigns here: after a flag, or in a settings directive."""
        if self.name.startswith("-") or DECLARATION.search(self.before):
            return True
        return not self.before.strip() and self.syntax is Syntax.SETTINGS

    def _ahead(self, at: int) -> str:
        return self.text[at : at + 200]

    def _judge(self, span: Span, least: Looks) -> Iterator[Span]:
        """Yield a value, without a scheme such as `Bearer`, if it reaches the grade `least`."""
        start, end = span
        if scheme := SCHEME.match(self.text, start, end):
            start = scheme.end()
        value = self.text[start:end]
        if least is Looks.RANDOM and (len(value) < 20 or re.search(r"[\\\[]", value)):
            return
        looks = looks_of(value)
        if looks >= least and (looks is Looks.RANDOM or not self._is_name_or_fixture(value, looks)):
            yield start, end

    def _is_name_or_fixture(self, value: str, looks: Looks) -> bool:
        """Tell whether a weak value is a constant's name, a label, or made up for a test."""
        path = self.source.path_at(self.start)
        if self.syntax is Syntax.CODE and TEST_PATH.search(path):
            return looks is Looks.WORDS or (value.islower() and bool(MADE_UP.search(value)))
        if looks is not Looks.WORDS:
            return False
        if TRANSLATION_PATH.search(path):
            return True
        own = {word for word in words_of(self.name) if word.isalpha()}
        words = set(words_of(value))
        if self.syntax is Syntax.SETTINGS and self.name != "secret":
            return words <= own and len(words) > 1
        return not own.isdisjoint(words) and not re.search(r"\d\d", value)
