"""Score the sections of a rule file, so that the least important are cut first.

Security comes first, then hard constraints, conventions and everything else. Last comes a tool's
manual, such as the text that a tracker installs about its own commands.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from satchel.packet import prose
from satchel.packet.lines import between, has_line, text_of
from satchel.records.code import Span, Unit
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import Heading, headings
from satchel.sources.tracker_registry import TRACKERS

SECURITY = lazy_pattern(
    r"(?i)secur|secret|credential|password|api[ _-]?key|\.env\b|privacy|\bpii\b|personal data"
    r"|safety"
)
IMPERATIVE = lazy_pattern(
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
PROGRAMS = sorted({entry.close[0] for entry in TRACKERS.values() if entry.close} - {"gh"})
COMMAND = lazy_pattern(rf"(?m)(?:^[ \t$]*|`)(?:{'|'.join(PROGRAMS)}) [a-z]")
CHARS_PER_IMPERATIVE = 400  # A section with a "must" or "never" this often is a hard constraint.
CHARS_PER_COMMAND = 250  # A section with a tracker's command this often is its manual.
# A manual's scores are multiplied by this. Its sections keep their order, below all other sections.
MANUAL = 0.01


def rule_sections(
    lines: Sequence[str], span: Span, words: prose.Words, weight: float
) -> list[Unit]:
    """Score all sections, best first. `weight` sets this file against other rule files."""
    titles, generated = headings(lines), _generated_lines(lines)
    scored = []
    for section in prose.scored_by(lines, prose.sections(lines, span), words):
        text = text_of(lines, *section.span)
        title = _titles_over(section, titles)
        score = _score(title, text, relevance=section.score)
        is_generated = has_line(generated, (section.start + section.end) // 2)
        if is_generated or TRACKING.search(title) or _is_about_commands(text):
            score *= MANUAL
        scored.append(replace(section, score=score * weight))
    return sorted(scored, key=lambda section: -section.score)


def _score(title: str, text: str, relevance: float) -> float:
    """Put security first, then hard constraints, conventions, and all other sections.

    `relevance` is from 0 to 1, and orders the sections within each of those classes.
    """
    imperatives = len(IMPERATIVE.findall(text))
    if SECURITY.search(title):
        return 6 + relevance
    if any(IMPERATIVE.search(line) and SECURITY.search(line) for line in text.split("\n")):
        return 5 + relevance
    if IMPERATIVE.search(title) or imperatives * CHARS_PER_IMPERATIVE >= len(text):
        return 3 + relevance
    if CONVENTION.search(title):
        return 2 + relevance
    return 0.5 + relevance


def _titles_over(section: Unit, titles: Sequence[Heading]) -> str:
    """Join a section's own titles and those of the chapters that it is in.

    The title of the whole file says nothing about one section, so it counts only for the first.
    """
    words = []
    for heading in titles:
        overlaps = heading.start <= section.end and section.start <= heading.end
        if overlaps and (heading.level > 1 or heading.start >= section.start):
            words.append(heading.title)
    return " ".join(words)


def _is_about_commands(text: str) -> bool:
    commands = len(COMMAND.findall(text))
    return commands > 1 and commands * CHARS_PER_COMMAND >= len(text)


def _generated_lines(lines: Sequence[str]) -> int:
    """Return the set of the lines from each of a tool's opening comments to its closing one."""
    generated = 0
    start = 0  # The line of an opening comment that has not been closed yet.
    for number, line in enumerate(lines, 1):
        marker = MARKER.match(line)
        if not marker or OWN_WORDS.search(line):
            continue
        is_opening = marker[1]
        if is_opening:
            start = start or number
        elif start:
            generated |= between(start, number)
            start = 0
    return generated
