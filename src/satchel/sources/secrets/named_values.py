"""Decides whether a value is a secret, given its name and its file.

The grade from `values` is not enough: `API_KEY = "api_key"`, a translated label and a test's
`wrongpass` may all reach it, and none of them is a secret.
"""

import re

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.names import words_of
from satchel.sources.secrets.scanned import Syntax, syntax_of
from satchel.sources.secrets.values import Grade, grade_of

SHORTEST_KEY = 20  # Characters, under a name as vague as `key`.
# What passwords that are made up for tests have in them.
MADE_UP = lazy_pattern(r"(?i)pass|pwd|secret|token|key|test|fake|mock|wrong|valid|foo|abc|123")
TEST_PATH = lazy_pattern(r"(?:^|[/._-])(?:tests?|spec|e2e)[/._-]|Tests?\.")
TRANSLATION_PATH = lazy_pattern(
    r"(?i)(?:^|/)(?:(?:locales?|i18n|l10n|lang|translations?|messages)\W|(?:en|de|es|fr)\b.*json$)"
)
# Values that are harmless under any name but a password's.
ODD_PASSWORD = lazy_pattern(
    r"""(?x)
      (?! (?i: no|on|off|yes|nil|nan|ask|any|set|str|int|new|old|tbd|foo|bar|x+|pwd?|key|env ) $ )
      [A-Za-z\d]{2,3}                                        # A very short word.
    | [\w.+-]+ @ (?!example) [a-z-]+ \. [a-z.]+              # It resembles an email address.
    | \$ (?! .* (?i:pass|pw|secret|token|key|arg) ) [a-z]+ [A-Z]? \d \w+  # Or a variable: `$ecr3t`.
    """
)


def is_secret(name: str, value: str, required: Grade, path: str) -> bool:
    """Tell whether a value reaches the `required` grade, and is no label or test fixture.

    `path` is the file that holds it, or the language of its fenced block.
    """
    if required is Grade.RANDOM and (len(value) < SHORTEST_KEY or re.search(r"[\\\[]", value)):
        return False  # It is too short for a key, or it looks like a regular expression.
    grade = _grade_under(name, value)
    if grade < required:
        return False
    if grade is Grade.RANDOM:
        return True
    if grade is Grade.MIXED:
        return not is_made_up_for_test(value, path)
    if _is_test_code(path) or TRANSLATION_PATH.search(path):
        return False
    return not _repeats_name(name, value, syntax_of(path))


def is_made_up_for_test(value: str, path: str) -> bool:
    """Tell whether a value is a test's own password, such as `test123` or `wrongpass`."""
    return _is_test_code(path) and value.islower() and bool(MADE_UP.search(value))


def _is_test_code(path: str) -> bool:
    return syntax_of(path) is Syntax.CODE and bool(TEST_PATH.search(path))


def _grade_under(name: str, value: str) -> Grade:
    """Grade a value. Under a password's name, some that look harmless count as weak passwords."""
    grade = grade_of(value)
    names_password = name.lower().endswith(("password", "passwd", "_pass", "_pwd"))
    if grade is Grade.HARMLESS and names_password and ODD_PASSWORD.fullmatch(value):
        return Grade.WORDS
    return grade


def _repeats_name(name: str, value: str, syntax: Syntax) -> bool:
    """Tell whether a value is made of its name's words, as in `API_KEY = "api_key"`."""
    name_words = {word for word in words_of(name) if word.isalpha()}
    value_words = set(words_of(value))
    if syntax is Syntax.SETTINGS and name == "secretKey":  # In a chart, it names an entry.
        has_keyword = not value_words.isdisjoint({"pass", "password", "key", "token"})
        return has_keyword and len(value_words) > 1
    if syntax is Syntax.SETTINGS and name != "secret":
        return value_words <= name_words and len(value_words) > 1
    return not name_words.isdisjoint(value_words) and not re.search(r"\d\d", value)
