"""Decides how strongly a name, such as `db_password` or `--auth-token`, suggests a secret.

The answer is the grade that a value must reach to be redacted. Under `password` a plain word is
enough, while under `key` the value must look random.
"""

import re
from functools import lru_cache

from satchel.sources.secrets.values import Grade

# The patterns are matched against the name in snake case. A name is only looked at if it holds one
# of the `KEYWORDS` in `scanned.py`.
HARMLESS = (
    r"(?:pub(?:lic|lishable)?|cache|primary|foreign|sort|partition|idempotency|object|row|page"
    r"|next|continuation|site|host|gpg|s3|encrypted|mon|hot|cancel(?:lation)?)_?(?:key|token)"
    r"|(?:by|com|sur|proxy_|cgi_)pass|(?:existing|tls|pull)_\w*secret|author(?!ization)"
)
# `pass` is short for password after these, and is another word in `first_pass`.
OWNERS = (
    "db|pg|sql|redis|mongo|smtp|mail|ftp|ssh|wifi|admin|root|user|bind|become|require|store|key"
)
# Names that start so belong to a message, a route or a script, as often as to a secret.
ACTIONS = r"(?:confirm|wrong|invalid|missing|forgot|reset|change|generate|show|hide|enter|use|has)_"
# The least that a value must look like to be a secret, by the word that ends its name.
ENDINGS = (
    (Grade.WORDS, r"pass_?(?:wor[dt]|wd|phrase|code)s?|secret|(?:^|_)psk|masterauth"),
    (Grade.WORDS, rf"(?:{OWNERS})_?(?:pass|pwd?)"),
    (Grade.WORDS, r"(?:api|secret|access|signing|encryption|master|license|app|account|jwt)_?key"),
    (Grade.WORDS, r"(?:api|secret|access|auth|refresh|bearer|bot|admin)_?token"),
    (Grade.MIXED, r"pass|pwd|(?:^|_)pw|token|authorization|credential"),
    (Grade.MIXED, r"(?:api|private|secret_\w+)_?keys?"),
    (Grade.RANDOM, r"keys?|tokens|secrets|(?:^|_)(?:auth|pat|creds?)|_salt|pepper|credentials"),
)
# A suffix that only says which secret it is, or how it is encoded.
VARIANT_SUFFIX = (
    r"(?:_(?:prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|test|qa|uat|live|local|sandbox|old|new"
    r"|primary|secondary|backup|fallbacks?|confirm(?:ation)?|value|data|string|str|base|hex|b|v"
    r"|plain|raw|replica|main|master|admin|default|r[ow]|eu|us|\d+))+$"
)
# A suffix that makes the value a fact about a secret, and not the secret.
METADATA_SUFFIX = (
    r"_(?:id|name|file|filename|path|dir|url|uri|endpoint|type|kind|header|field|param|label|prefix"
    r"|ref|arn|env|var|alg|algorithm|method|format|pattern|regex|re|chars|alphabet|charset|version"
    r"|min|max|len|length|size|count|ttl|expiry|timeout|policy|mode"
    r"|fingerprint|thumbprint|digest|checksum|sha|hasher|address|error|message|text|user(?:name)?)s?$"
)


def words_of(name: str) -> list[str]:
    """Split `dbPassword2` or `DB-PASSWORD` into words in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


@lru_cache(maxsize=4096)
def required_grade(name: str) -> Grade | None:
    """Return the lowest grade at which a value under this name is a secret.

    The result is None for a name that never holds one, such as `public_key` or `token_url`.
    """
    snake = re.sub(VARIANT_SUFFIX, "", "_".join(words_of(name)))
    # `words_of` splits `s3` in two.
    if re.search(HARMLESS, snake.replace("s_3", "s3")) or re.search(METADATA_SUFFIX, snake):
        return None
    for grade, ending in ENDINGS:
        if re.search(f"(?:{ending})$", snake):
            return max(grade, Grade.MIXED) if re.match(ACTIONS, snake) else grade
    if "." in name and name.islower() and not re.search(r"pass|secret", name):
        return None  # An attribute, such as `token.user`.
    return _required_with_suffix(snake)


def _required_with_suffix(snake: str) -> Grade | None:
    """Return the grade for a name that goes on past its keyword, such as `password_hint`.

    Such a name is weaker evidence than one that ends in the keyword, so the grade is higher.
    """
    if re.search(r"(?:password|passwd|secret|api_?key)_", snake):
        return Grade.MIXED
    if re.search(r"(?:^|_)(?:key|token|pass|pwd)s?_", snake):
        return Grade.RANDOM
    return None
