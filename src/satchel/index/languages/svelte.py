"""Svelte's components. In markup, the code is in braces, component tags and directives."""

import re

from msgspec.structs import replace

from satchel.index.languages import components

BRACED = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
DIRECTIVES = ("use", "transition", "in", "out", "animate", "bind", "class")
NAMED_BY_DIRECTIVE = "|".join(rf"(?<=\s{directive}:)\w++" for directive in DIRECTIVES)
EXPRESSIONS = rf"(?P<code>(?!\{{/){BRACED}|(?<=<)[A-Z][\w.]*+|{NAMED_BY_DIRECTIVE})"
COMPONENT = components.dialect(EXPRESSIONS, respell=str)


def code(text: str) -> str:
    """Return a component's code, with `$cart` spelled as the store `cart` that it reads."""
    assert COMPONENT.extract
    return re.sub(r"(?<![\w$])\$(?=\w)", " ", COMPONENT.extract(text))


LANGUAGE = replace(COMPONENT, extract=code)
