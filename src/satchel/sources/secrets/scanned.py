"""The text that is being searched for secrets, with what all the searches need to know about it.

That is where the keywords are, and which syntax each part of the text has. Each is worked out once,
on first use.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache

from satchel.records.patterns import lazy_pattern

Offsets = tuple[int, int]  # The start and the end of a slice of the text.
LONGEST_LINE = 400  # Characters. No more of a line than this is looked back over.
# Every name of a secret holds one of these. Each search starts with one rare letter, which `re`
# finds quickly.
KEYWORDS = (
    lazy_pattern(rb"k(?:ey|(?<=tok)en)"),
    lazy_pattern(rb"p(?:ass|w|sk|epper|(?<=_p)at\b)"),
    lazy_pattern(rb"cre(?:d|(?<=secre)t)"),
    lazy_pattern(rb"h(?<=auth)"),
    lazy_pattern(rb"_salt"),
)
LONE_RETURN = lazy_pattern(r"\r(?!\n)")


class Syntax(Enum):
    """The kind of text, which decides what an unquoted word after `password:` is."""

    CODE = auto()  # A variable or a type.
    SETTINGS = auto()  # The value itself.
    PROSE = auto()  # Either, or the next word of a sentence. Logs and commands count as prose.


# Suffixes, whole file names, and the languages of fenced blocks.
CODE_KINDS = frozenset(
    """py pyi pyw python pycon js jsx mjs cjs javascript ts tsx mts cts typescript vue svelte
    astro go java kt kts kotlin scala groovy gradle jenkinsfile rs rust rb ruby rake erb php c h cc
    cpp cxx hh hpp ino m mm cs csharp fs vb swift dart ex exs erl hs ml clj lua pl pm r jl zig nim
    sol tf tfvars hcl terraform bicep nix jsonnet sql proto graphql gql prisma ps1 css
    scss""".split()  # noqa: SIM905
)
SETTINGS_KINDS = frozenset(
    """yaml yml toml ini cfg cnf conf config properties json jsonc json5 xml plist env dotenv sh
    bash zsh fish bat cmd dockerfile containerfile makefile mk procfile service npmrc yarnrc bashrc
    zshrc profile xcconfig http""".split()  # noqa: SIM905
)
TEMPLATE_SUFFIXES = ("example", "sample", "template", "tmpl", "tpl", "dist", "j2", "in")
SECTION = lazy_pattern(r"\n(?:diff --git .* \"?b/(.*?)\"?\r?$|[ \t]*(?:```+|~~~+) ?(\w*))", re.M)
# Close enough for most languages. A quote that is not closed on its line opens nothing.
STRING_OR_COMMENT = lazy_pattern(
    r"""  "{3} .*? "{3}  |  '{3} .*? '{3}  |  `(?!`) [^`]++ `(?!`)  |  /\* .*? (?:\*/|\Z)
       |  "(?:\\.|[^"\\\n])*+"  |  (?<![&<]) '(?:\\.|[^'\\\n])*+'
       |  (?: // | \#[ ] | --[ ] ) [^\n]*  |  <<[-~<]?["']?([A-Z]+)\b .{0,4000}? \n\s*\1\b""",
    re.VERBOSE | re.DOTALL,
)


class ScannedText:
    """Text to search, with the path of its file if it has one.

    Prose is divided into sections, because each fenced block and each file of a diff has a syntax
    of its own. Code and settings are a single section. `ascii` and `lowered` are the text as bytes,
    which are quicker to search.
    """

    def __init__(self, text: str, path: str) -> None:
        if "\r" in text:
            text = LONE_RETURN.sub("\n", text)  # It ends a line too, and offsets stay the same.
        self.text = text
        self.path = path
        # One byte for each character, so that offsets in the bytes and in the text are the same.
        self.ascii = text.encode("ascii", "replace")
        self.lowered = self.ascii.lower()
        self._string_and_comment_bounds: dict[int, list[int]] = {}

    def find(self, *keywords: bytes) -> Iterator[int]:
        """Yield each offset where a keyword stands, in any letter case."""
        for keyword in keywords:
            offset = self.lowered.find(keyword)
            while offset >= 0:
                yield offset
                offset = self.lowered.find(keyword, offset + len(keyword))

    @cached_property
    def keyword_offsets(self) -> list[int]:
        """Each offset at which part of a secret's name may stand."""
        return [match.start() for search in KEYWORDS for match in search.finditer(self.lowered)]

    def line_before(self, offset: int) -> str:
        """Return the part of a line that comes before an offset in it."""
        return self.text[max(offset - LONGEST_LINE, 0) : offset].rpartition("\n")[2]

    def path_at(self, offset: int) -> str:
        """Return the path of the file that an offset is in. For a fenced block, its language."""
        starts, paths = self._sections
        return paths[bisect_right(starts, offset) - 1]

    def syntax_at(self, offset: int) -> Syntax:
        """Return the syntax of the file, or of the fenced block, that an offset is in."""
        return syntax_of(self.path_at(offset))

    def in_string_or_comment(self, offset: int) -> bool:
        """Tell whether an offset in code is inside a string or a comment.

        The first call scans the whole section, so make any cheaper test first.
        """
        starts, _ = self._sections
        section = bisect_right(starts, offset) - 1
        if section not in self._string_and_comment_bounds:
            bounds: list[int] = []
            start, end = starts[section], starts[section + 1]
            for match in STRING_OR_COMMENT.finditer(self.text, start, end):
                bounds += match.span()
            self._string_and_comment_bounds[section] = bounds
        # Starts and ends alternate, so an odd number of bounds lie before an offset inside.
        return bisect_right(self._string_and_comment_bounds[section], offset) % 2 == 1

    @cached_property
    def _sections(self) -> tuple[list[int], list[str]]:
        """The offset at which each section starts, and the path or language of each.

        The list of offsets has one more entry, which lies past the end of the text.
        """
        starts, paths = [0], [self.path]
        if syntax_of(self.path) is Syntax.PROSE:
            for match in SECTION.finditer(f"\n{self.text}"):
                starts.append(match.start())
                diff_path, language = match.groups()
                paths.append(diff_path or language or self.path)
        return [*starts, len(self.text) + 1], paths


@lru_cache(maxsize=64)
def syntax_of(path: str) -> Syntax:
    """Return the syntax of a file, by its name: `app.yml.example` and `Dockerfile.dev` too."""
    words = path.rpartition("/")[2].lower().lstrip(".").split(".")
    if len(words) > 1 and words[-1] in TEMPLATE_SUFFIXES:
        words.pop()
    if words[-1] in CODE_KINDS:
        return Syntax.CODE
    if words[-1] in SETTINGS_KINDS or words[0] in ("env", "dockerfile"):
        return Syntax.SETTINGS
    return Syntax.PROSE
