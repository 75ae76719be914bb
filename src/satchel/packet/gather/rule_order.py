"""The order in which a rule file's sections get room, where the rules must be cut."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.lines import between, text_of
from satchel.records.code import Span, Unit
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import Heading, headings
from satchel.sources.tracker_registry import TRACKERS

SECURITY = lazy_pattern(
    r"(?i)secur|secret|credential|password|api[ _-]?key|\.env\b|privacy|\bpii\b|personal data"
    r"|safety"
)
ORDER = lazy_pattern(
    r"\b(?:CRITICAL|IMPORTANT|(?i:must|never|always|do not|don't|forbidden|prohibited|mandatory"
    r"|required|non-negotiable|constraints?|guardrails?))\b"
)
CONVENTION = lazy_pattern(
    r"(?i)\b(?:rules?|standards?|conventions?|guidelines|style|principles?|polic(?:y|ies)"
    r"|testing|first)\b"
)
# Tools mark the text that they install: `<!-- BEGIN BEADS INTEGRATION -->`, `# === X START ===`.
MARKER = lazy_pattern(
    r"(?i)\s*(?:<!--|# ===)[^>]{0,80}?\b(?:(begin|start)|end)\b[^>]{0,200}(?:-->|===)\s*$"
)
OWN_WORDS = lazy_pattern(r"(?i)additions|custom|\buser\b")  # A tool's marks around people's text.
TRACKING = lazy_pattern(r"(?i)(?:issue|task) (?:tracking|management)|landing the plane")
# `gh` does much besides tracking, so a section about it is no tracker's manual.
PROGRAMS = sorted({each.close[0] for each in TRACKERS.values() if each.close} - {"gh"})
COMMAND = lazy_pattern(rf"(?m)(?:^[ \t$]*|`)(?:{'|'.join(PROGRAMS)}) [a-z]")
CHARS_PER_ORDER = 400  # A section with a "must" or "never" this often is a hard constraint.
CHARS_PER_COMMAND = 250  # A section with a tracker's command this often is its manual.
MANUAL = 0.01  # A manual's sections keep their order among themselves, below all other sections.


def rule_sections(
    lines: Sequence[str], span: Span, words: prose.Words, weight: float
) -> list[Unit]:
    """Score all sections, best first. `weight` sets this file against other rule files."""
    titles, generated = headings(lines), sum(between(*each) for each in _generated(lines))
    found = []
    for section in prose.scored_by(lines, prose.sections(lines, span), words):
        text = text_of(lines, *section.span)
        title = _titles_over(section, titles)
        score = _score(title, text, section.score)
        middle = (section.start + section.end) // 2
        if generated >> middle & 1 or TRACKING.search(title) or _is_about_commands(text):
            score *= MANUAL
        found.append(replace(section, score=score * weight))
    return sorted(found, key=lambda section: -section.score)


def _score(title: str, text: str, relevance: float) -> float:
    """Put security first, then hard constraints, conventions, and what bears on the task.

    `relevance` is from 0 to 1, and orders the sections within each of those classes.
    """
    orders = len(ORDER.findall(text))
    if SECURITY.search(title):
        return 6 + relevance
    if any(ORDER.search(line) and SECURITY.search(line) for line in text.split("\n")):
        return 5 + relevance
    if ORDER.search(title) or orders * CHARS_PER_ORDER >= len(text):
        return 3 + relevance
    if CONVENTION.search(title):
        return 2 + relevance
    return 0.5 + relevance


def _titles_over(section: Unit, titles: Sequence[Heading]) -> str:
    """Join a section's own titles and those of the chapters that it is in.

    The title of the whole file says nothing about one section, so it counts only for the first.
    """
    over = (each for each in titles if each.start <= section.end and section.start <= each.end)
    return " ".join(each.title for each in over if each.level > 1 or each.start >= section.start)


def _is_about_commands(text: str) -> bool:
    commands = len(COMMAND.findall(text))
    return commands > 1 and commands * CHARS_PER_COMMAND >= len(text)


def _generated(lines: Sequence[str]) -> Iterator[Span]:
    """Yield the spans that stand between a tool's opening and closing comments."""
    start = 0
    for number, line in enumerate(lines, 1):
        marker = MARKER.match(line)
        if not marker or OWN_WORDS.search(line):
            continue
        if marker[1]:
            start = start or number
        elif start:
            yield start, number
            start = 0
