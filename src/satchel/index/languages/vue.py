"""Vue's single-file components."""

import re

from satchel.index.languages import components

DIRECTIVE = r"""\s(?:v-|[:@#])[^\s=<>"']*+\s*+=\s*+|\sref="""
# The code in markup: a directive's quoted value, the inside of `{{ }}`, or one of the forms below.
EXPRESSIONS = (
    rf"""(?:(?:{DIRECTIVE})(?P<quote>["'])|(?P<braces>\{{\{{))?"""
    r"(?P<code>(?(quote)(?:(?!(?P=quote))[\s\S])*+"
    r"|(?(braces)(?:(?!\}\})[\s\S])*+"
    r"|(?:<[A-Z][\w.]*+|<[a-z]\w*+-[\w-]++"  # A component's tag.
    r"|(?<=\s)v-[\w-]++(?![^\s=<>]*+\s*+=)"  # A directive with no value.
    r"|(?<=\s):[\w-]++(?=[\s/>])(?!\s*+=)))))"  # `:price` is short for `:price="price"`.
)


def respell(code: str) -> str:
    """Spell `<price-tag` as `PriceTag`, `v-focus` as `vFocus` and `:unit-price` as `unitPrice`."""
    if not re.fullmatch(r"(?:<|v-|:)[\w.-]+", code):
        return code
    return re.sub(r"[<-](\w)", lambda letter: letter[1].upper(), code.removeprefix(":"))


LANGUAGE = components.dialect(EXPRESSIONS, respell)
