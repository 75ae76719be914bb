"""Reads one rule file: when it applies, and which files it imports.

Every import is followed, so that no rule is missed. But agents parse Markdown in different ways, so
only some imports, called plain here, are sure to be followed by the agent itself.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Problem
from satchel.sources.files import Tree
from satchel.sources.front_matter import FrontMatter, split_front
from satchel.sources.markdown import prose
from satchel.sources.text_files import opened
from satchel.sources.trackers.fields import problem_of

CODE_SPAN = lazy_pattern(r"`[^`]*`")
AT_IMPORT = lazy_pattern(r"(?<![A-Za-z0-9./@+-])@((?:[\w\u0300-\u036f\u3099\u309a.~/+-]|\\ )+)")
TEXT_AFTER = lazy_pattern(r"(?<=\.md)[^\x00-\x7f].*")  # In a script that is written without spaces.
# An import that agents are sure to follow stands between spaces, and has an ordinary name.
PLAIN_IMPORT = lazy_pattern(
    r"(?a)(?<!\S)@([A-Za-z.](?:[A-Za-z0-9./-]|(?<=[^\W_])_(?=[^\W_]))*\.(?:md|txt))(?!\S)"
)
CODE_OR_COMMENT = lazy_pattern(r"(?s)(`+).*?\1|<!--.*?-->")
# What may open code or HTML. Agents differ on where that ends, so nothing after it is plain.
MAY_OPEN = lazy_pattern(r"(?m)`|~~~|<!--|^[\s>*+\d.)-]{0,20}<")
PLAIN_START = lazy_pattern(r" {0,3}(?:(?:[>*+-]|\d+[.)]) )?[^\s>*+\d-]|[*]{1,2}\w")
KIRO_IMPORT = lazy_pattern(r"#\[\[file:([^\]\[]+)\]\]")
GLOB = lazy_pattern(r"(?:\{[^{}]*\}|[^,])+")
BRACES = lazy_pattern(r"\{([^{}]*)\}")
EVERYWHERE = {"*", "**", "**/*"}
MOST_GLOBS = 1000
LONGEST_GLOB = 500
OPENSPEC_GUIDANCE = lazy_pattern(r"(?m)^(?:context|operations):.*\n?(?:[ \t].*\n?|\n)*")
UNFILLED_TEMPLATE = "[PRINCIPLE_1_NAME]"  # Spec Kit's constitution, as it is first installed.


class RuleImport(Struct, frozen=True):
    line: int
    target: str  # As written.
    is_plain: bool  # Whether it is written so that an agent is sure to follow it.


class RuleFile(Struct, frozen=True):
    """What a rule file says about its own scope and imports."""

    applies: bool = True  # False if it is only read on request, or holds no rule of its own.
    globs: tuple[str, ...] = ()  # None at all means every path.
    has_globs: bool = False  # Even ones that match every path: it is then loaded late.
    imports: tuple[RuleImport, ...] = ()
    lines: tuple[int, int] | None = None  # The first and last line to quote; None for all.
    problems: tuple[Problem, ...] = ()


def read_rule_file(tree: Tree, path: str, tool: str, *, imported: bool = False) -> RuleFile:
    """Read a rule file as `tool` does. An imported one applies wherever its importer does."""
    try:
        text = tree.read(path, ignored_too=True)
    except Unreadable as error:
        return RuleFile(problems=(problem_of(error),))
    if path.startswith("openspec/config."):
        return _openspec_context(text)
    front = split_front(text)
    globs = () if imported else _globs(front, path, tool)
    if globs is None or UNFILLED_TEMPLATE in text:
        return RuleFile(applies=False)
    hides_first_import = front.body.startswith("@") and _has_bom(tree, path)
    return RuleFile(
        applies=_has_own_text(front.body),
        globs=() if EVERYWHERE.intersection(globs) else globs,
        has_globs=bool(globs or front.fields.get("paths")),
        imports=tuple(_all_imports(front, tool, hides_first_import)),
        lines=_lines_to_quote(front),
    )


def _has_own_text(body: str) -> bool:
    """Tell whether a rule file holds more than imports and blank lines."""
    lines = map(str.strip, body.split("\n"))
    return any(line and not AT_IMPORT.fullmatch(line) for line in lines)


def _lines_to_quote(front: FrontMatter) -> tuple[int, int] | None:
    """Return the first and last line below the front matter, or None if it has no fields."""
    if not front.fields:
        return None
    return front.body_line, front.body_line + front.body.rstrip().count("\n")


def _all_imports(front: FrontMatter, tool: str, hides_first: bool) -> Iterator[RuleImport]:
    """Yield every import in a file's body.

    `hides_first` says that a byte-order mark stands just before the first `@`. A letter is put in
    its place, so that this import does not count as plain.
    """
    plain = _plain_imports(f"x{front.body}" if hides_first else front.body)
    for number, line in prose(front.body.split("\n")):
        for target in _imports(line, tool):
            is_plain = (number, target) in plain
            yield RuleImport(front.body_line + number - 1, target, is_plain)


def _openspec_context(text: str) -> RuleFile:
    """Find the lines of OpenSpec's settings that are addressed to whoever does the work."""
    blocks = list(OPENSPEC_GUIDANCE.finditer(text))
    if not blocks:
        return RuleFile(applies=False)
    first = text.count("\n", 0, blocks[0].start()) + 1
    last = text[: blocks[-1].end()].rstrip().count("\n") + 1
    return RuleFile(lines=(first, last))


def _globs(front: FrontMatter, path: str, tool: str) -> tuple[str, ...] | None:
    """Return the globs to which a file's front matter limits it, in its own tool's format.

    An empty tuple means that it always applies, and None that it is read only on request.
    """
    if path.lower().endswith(".mdc"):
        if front.text("alwaysapply").lower() == "true":
            return ()
        return _patterns(front, "globs") or None
    if path.lower().endswith(".instructions.md"):
        return _patterns(front, "applyto") or None
    if tool == "kiro":
        return _kiro_globs(front)
    if ".claude/rules/" in path:
        return _patterns(front, "paths")
    return ()


def _kiro_globs(front: FrontMatter) -> tuple[str, ...] | None:
    """Read a steering file's `inclusion`. The result means the same as that of `_globs`."""
    inclusion = front.text("inclusion").lower()
    if inclusion in ("", "always"):
        return ()
    if inclusion == "filematch":
        return _patterns(front, "filematchpattern") or None
    return None


def _patterns(front: FrontMatter, key: str) -> tuple[str, ...]:
    """Read globs as editors write them: quoted or not, with commas between, and with `{a,b}`."""
    if isinstance(front.fields.get(key), list):
        written = ",".join(front.texts(key))
    else:
        written = front.text(key).replace("\n", ",")
    if written.startswith("[") and written.endswith("]"):
        written = written[1:-1]
    globs = (glob.strip().removeprefix("- ").strip("\"' ") for glob in GLOB.findall(written))
    return _expand_braces([glob for glob in globs if len(glob) <= LONGEST_GLOB])


def _expand_braces(queue: list[str]) -> tuple[str, ...]:
    """Turn `*.{ts,js}` into `*.ts` and `*.js`, until there are about `MOST_GLOBS`."""
    globs = []
    for glob in queue:  # The queue grows, since an expanded glob may hold more braces.
        braces = BRACES.search(glob)
        if braces and len(queue) < MOST_GLOBS:
            before, after = glob[: braces.start()], glob[braces.end() :]
            queue += [before + choice.strip() + after for choice in braces[1].split(",")]
        elif glob:
            globs.append(glob.removeprefix("./"))
    return tuple(globs)


def _imports(line: str, tool: str) -> Iterator[str]:
    """Yield the targets of one line's imports: `@path`, or for Kiro `#[[file:path]]`."""
    if tool == "kiro":
        yield from (target.strip() for target in KIRO_IMPORT.findall(line))
    elif tool in ("claude", "gemini"):
        for target in AT_IMPORT.findall(CODE_SPAN.sub("`", line)):
            yield TEXT_AFTER.sub("", target.replace("\\ ", " ")).rstrip("._")


def _plain_imports(text: str) -> set[tuple[int, str]]:
    """Find the imports that both Claude Code and Gemini CLI follow, each with its line."""
    if "@" not in text:
        return set()
    # Code and comments become letters, which keeps the line numbers and adds no space.
    text = CODE_OR_COMMENT.sub(lambda match: "x\n" * match[0].count("\n") + "x", text)
    if opening := MAY_OPEN.search(text):
        text = text[: opening.start()] + "x"
    plain: set[tuple[int, str]] = set()
    in_markup = False
    for number, line in enumerate(text.split("\n"), 1):
        # A link or a tag may go on to the end of its paragraph.
        in_markup = bool(line.strip()) and (in_markup or "[" in line or "<" in line)
        if not in_markup and PLAIN_START.match(line):
            plain.update((number, target) for target in PLAIN_IMPORT.findall(line))
    return plain


def _has_bom(tree: Tree, path: str) -> bool:
    """Tell whether a file starts with a byte-order mark, which Gemini CLI takes for a letter."""
    with suppress(Unreadable), opened(tree.root / path, path, limits.FILE_BYTES) as content:
        return content.read(len(BOM_UTF8)) == BOM_UTF8
    return False
