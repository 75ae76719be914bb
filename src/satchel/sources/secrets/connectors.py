"""The ways in which text connects a name to its value, such as `=`, a space or an XML tag.

One pattern, `NAME_AND_CONNECTOR`, recognises them all. The name of the group that matched, its
`lastgroup`, is the `Connector`.
"""

import re
from enum import StrEnum, auto

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.escapes import ESCAPED_QUOTE
from satchel.sources.secrets.literals import QUOTE


class Connector(StrEnum):
    """How a value follows its name. Each member is a group of `NAME_AND_CONNECTOR`."""

    ESCAPED = auto()  # `password&quot;:&quot;x`, `password%3Dx`
    FIELD = auto()  # `name: DB_PASSWORD`, and then `value: x`
    ELEMENT = auto()  # `<password>x</password>`
    FALLBACK = auto()  # `env.PASSWORD || "x"`
    SIGN = auto()  # `password = x`, `password: x`
    ARGUMENT = auto()  # `getenv("PASSWORD", "x")`
    CALL = auto()  # `setPassword("x")`
    ITEM = auto()  # `- --password`, and `- x` on the next line
    SENTENCE = auto()  # `the password is x`, or the next cell of a table
    SPACE = auto()  # `--password x`


# A comment, or a field that may stand between a name and its value and starts no other entry.
OTHER_FIELD = r"[ ]+ (?: \# | (?i:type|description|sync|noecho|scope): ) [^\r\n]*"
# What may stand between an option's name and its default: `"-p", type=str, `.
OTHER_ARGUMENT = r"""(?: \w+=[\w.]+ | (?:\w+=|(?=.-)) (?:"[^"\n]*"|'[^'\n]*') ) , \s{0,40}"""
# It is matched at a keyword inside the name, and ends where the value starts.
NAME_AND_CONNECTOR = lazy_pattern(
    rf"""
    [\w.-]{{1,80}}+ (?P<name_end>) (?: \\?["'`] | \*\* )? (?:
        (?P<escaped> (?= [ :=]{{0,3}} {ESCAPED_QUOTE} | %3[AD] | &gt; ) )
      | (?P<field> (?: , | :[ ]?\{{ | :?(?=\s) ) (?: \r?\n {OTHER_FIELD} ){{0,3}}
            \s{{0,80}}+ (?:[+-]\s{{0,40}})?
            "?(?:[Vv]alue|ParameterValue|Default)"? [ ]{{0,20}} [:=] [ ]*
          | [ ]--value[ =]
          | [ ](?:env)?[Dd]efault: | [ ]\{{[ ]get;[ ]\w+;[ ]\}}[ ]=[ ]
          | [ ]\{{ [^{{}}]{{0,300}}? \bdefault [ ]* = [ ]* )
      | (?P<element> (?: </[\w-]+ | (?:[ ][\w:]+="[^"\n]*")* ) > \s{{0,80}}
            (?: <(?:string|value|param-value)> | <!\[CDATA\[ )?
            (?=[^<>\n]{{4,4000}} \s* (?:</|\]\]>)) )
      | (?P<fallback>
            (?:[\])]|(?<=\w)) \s{{0,40}} (?: \|\|=? | \?\?=? | \?: | \bor\b ) \s{{0,40}} (?={QUOTE})
          | [\])] \.(?:unwrap_or|orElse|getOrElse)\w* \( (?:\|_?\|[ ])? (?={QUOTE})
          | (?: \) | [ ]by[ ]lazy ) [ ]\{{[ ] (?={QUOTE})
          | [ ]\|[ ]default[ (] (?={QUOTE}) )
      | (?P<sign> \]? (?: \[\d*\] | \??:[ ]?[\w&'.<>\[\]|? ]{{1,40}}?(?=[ ]=) | [ ]string )?
          [ \t]{{0,40}} (?: => | <-[ ] | :- | [:?!=]?==? | :(?!:) ) (?:\*\*(?=[ ]))?
          (?: (?<=":) \s{{0,80}} (?="[^"\n]*"\s*[,}}]) | [ \t\xa0]{{0,40}} ) )
      | (?P<argument> (?<=["']) , \s{{0,40}}
          (?: (?:{OTHER_ARGUMENT}){{0,5}} default(?:Value)?[ ]?[=:][ ]? )? (?=[bu]?{QUOTE}) )
      | (?P<call> [({{] \s{{0,40}} (?={QUOTE}) )
      | (?P<item> \r?\n [ ]*-[ ] (?!-) )
      | (?P<sentence> [ ](?:is|was|to):?[ ] | [ ]+\|[ ]+ | [ ]\([\w ]{{1,30}}\):[ ](?!{QUOTE})
          | [ ](?:for|of|on)(?:[ ][\w@.-]{{1,40}}){{1,3}}?(?::|[ ]is)[ ](?!{QUOTE}) )
      | (?P<space> [ \t]{{1,40}} (?=[^\s-]) (?! [\w.:-]{{1,40}} (?:["']?:\s|=[^=\s]) ) )
    )""",
    re.VERBOSE | re.ASCII,
)
