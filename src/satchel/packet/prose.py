"""Cut Markdown and plain text into units, and order them by their relevance to a task.

`sections` and `paragraphs` only cut. `in_order` and `by_relevance` also order the units, for fit to
take from the front when the whole text has no room. `slices` and `entries` return just the parts of
a document that concern the task. Each takes all of a text's lines and the span to work on.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import log, sqrt

from msgspec.structs import replace

from satchel.index.terms import terms
from satchel.records.code import Span, Unit
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import HEADING, ITEM, front_matter_length, headings, prose, slug

LONG_SECTION = 900  # Characters. A longer section of a note may be cut between paragraphs.
# Up to 400 characters that end with the text, with a sentence, with a word, or else anywhere.
RUN = lazy_pattern(r".{1,400}\Z|.{1,400}[.!?。] ?|.{1,400} |.{1,400}", re.DOTALL)
LONG_LIST = 6  # Items. Of a longer list in a shared document, only the relevant ones are taken.
RELEVANT_ITEM = 0.4  # The score that such an item must exceed.
# `scored_by` gives at most 1, so a section that the task cites by its label outranks all others.
CITED_SECTION = 2
SAME_REQUIREMENT = 0.5  # Added where a section and the task cite the same requirement.
IN_HEADING = 3  # A word in a heading counts this many times as much as one below it.
EXTRA_TERMS = 40  # Each unit counts as having this many more, so that a tiny one does not win.
LABEL = lazy_pattern(r"^#+ +\W{0,2}([^\W\d]+ [\d.]*\d)\b", re.MULTILINE)  # "### Property 2: ..."
NUMBER = lazy_pattern(r"(?<![\w.])\d+\.\d+(?![\w]|\.\d)")  # A requirement's number, such as 2.1.

Words = Counter[str]  # How often a task uses each search term.


def outline(lines: Sequence[str], span: Span) -> list[Unit]:
    """Return a unit of one line for each heading in a span."""
    first, last = span
    starts = (heading.start for heading in headings(lines))
    return [Unit(start, start) for start in starts if first <= start <= last]


def sections(lines: Sequence[str], span: Span) -> list[Unit]:
    """Cut at every heading. A heading with no text of its own stays with what follows it."""
    return _split(lines, span, [unit.start for unit in outline(lines, span)])


def paragraphs(lines: Sequence[str], span: Span) -> list[Unit]:
    """Cut at headings, paragraphs, top-level list items and table rows.

    These do not count inside a code block. Anything longer than `LONG_SECTION`, a code block
    included, is also cut between lines.
    """
    first, last = span
    prose_lines = {first - 1 + number for number, _ in prose(lines[first - 1 : last])}
    starts, size = [], 0
    for number in range(first + 1, last + 1):
        line, above = lines[number - 1], lines[number - 2]
        size += len(above)
        if not line.strip():
            continue
        is_outside_code = number in prose_lines or number - 1 in prose_lines
        is_full = size + len(line) > LONG_SECTION
        if is_full or (is_outside_code and _starts_paragraph(line, above)):
            starts.append(number)
            size = 0
    return _split(lines, span, starts)


def _starts_paragraph(line: str, above: str) -> bool:
    """Tell whether a line follows a blank one, or is a table row, heading or top-level item."""
    if not above.strip() or line.startswith(("|", "#")):
        return True
    item = ITEM.match(line)
    return item is not None and not item[1]  # The group is the item's indent.


def in_order(lines: Sequence[str], span: Span) -> list[Unit]:
    """Order a task's body: its prose from the top, then the rest of its long code blocks."""
    return prose_first(lines, paragraphs(lines, span))


def prose_first(lines: Sequence[str], units: Sequence[Unit]) -> list[Unit]:
    """Move the units that start in the middle of a code block behind all the others."""
    prose_lines = {number for number, _ in prose(lines)}

    def starts_inside_code(unit: Unit) -> bool:
        return unit.start > 1 and prose_lines.isdisjoint((unit.start - 1, unit.start))

    return sorted(units, key=starts_inside_code)


def sentences(lines: Sequence[str]) -> list[str]:
    """Break each long line after sentences or words, so that it can be cut. No text changes."""
    broken: list[str] = []
    for line in lines:
        if len(line) > LONG_SECTION:
            broken += RUN.findall(line)
        else:
            broken.append(line)
    return broken


def by_relevance(lines: Sequence[str], span: Span, words: Words) -> list[Unit]:
    """Order a note: its opening, then what shares the most of the task's rarer words."""
    units: list[Unit] = []
    for section in sections(lines, span):
        if len(_text(lines, section)) > LONG_SECTION:
            units += paragraphs(lines, section.span)
        else:
            units.append(section)
    scored = scored_by(lines, units, words)
    return scored[:1] + sorted(scored[1:], key=lambda unit: -unit.score)


def slices(lines: Sequence[str], span: Span, words: Words, brief: str, least: int) -> list[Unit]:
    """Pick the few sections of a shared document that are relevant to one task.

    Sections whose label the task's `brief` mentions come first. Any other must share `least` words
    with the task, and scores higher if both cite the same requirement.
    """
    numbers = set(NUMBER.findall(brief))
    brief_slug = f"-{slug(brief[:100_000])}-"
    named, similar = [], []
    for unit in scored_by(lines, sections(lines, span), words):
        text = _text(lines, unit)
        if any(f"-{slug(label)}-" in brief_slug for label in LABEL.findall(text)):
            named.append(replace(unit, score=CITED_SECTION))
        elif len(words.keys() & set(terms(text))) >= least:
            bonus = SAME_REQUIREMENT if numbers & _cited_in(text) else 0
            similar.append(replace(unit, score=unit.score + bonus))
    parts = []
    for section in named + _best_few(similar):
        parts += _relevant_parts(lines, section, words)
    return parts


def _best_few(units: Sequence[Unit]) -> list[Unit]:
    """Keep the best third of some units, from one to three, unless far behind the best."""
    count = min(3, max(1, len(units) // 3))
    best = sorted(units, key=lambda unit: -unit.score)[:count]
    if not best or best[0].score <= 0:
        return []
    least_score = 0.6 * min(1, best[0].score)
    return [unit for unit in best if unit.score >= least_score]


def _relevant_parts(lines: Sequence[str], section: Unit, words: Words) -> list[Unit]:
    """Cut a section into parts that have its score. Of a long list, keep the relevant items."""
    parts = by_relevance(lines, section.span, words)
    list_items = [part for part in parts if ITEM.match(lines[part.start - 1])]
    if len(list_items) > LONG_LIST:
        relevant = [part for part in parts[1:] if part.score > RELEVANT_ITEM]
        parts = parts[:1] + relevant[:LONG_LIST]
    return [replace(part, score=section.score) for part in parts]


def entries(lines: Sequence[str], span: Span, touches: Callable[[str], bool]) -> list[Unit]:
    """Return the entries of a map or glossary whose text `touches` accepts.

    An entry is a paragraph, a list item or a table row. If it accepts a heading, that heading's
    whole section is one entry.
    """
    wanted = []
    for section in sections(lines, span):
        titles = [line for line in lines[section.start - 1 : section.end] if HEADING.match(line)]
        if titles and touches(titles[-1]):
            wanted.append(section)
            continue
        for entry in paragraphs(lines, section.span):
            body = [line for line in lines[entry.start - 1 : entry.end] if not HEADING.match(line)]
            if touches("".join(body)):
                wanted.append(entry)
    return wanted


def scored_by(lines: Sequence[str], units: Sequence[Unit], words: Words) -> list[Unit]:
    """Give each unit a score from 0 to 1 by the task's words in it.

    A word counts for more if few of the units have it and if the task repeats it, and three times
    as much in the unit's heading. The sum is scaled down for a unit with many different words.
    """
    terms_by_unit = [set(terms(_text(lines, unit))) for unit in units]
    units_with = Counter(term for held in terms_by_unit for term in held if term in words)
    weights = {
        term: log(1 + len(units) / count) * log(1 + words[term])
        for term, count in units_with.items()
    }
    scores = []
    for unit, held in zip(units, terms_by_unit, strict=True):
        scores.append(_unit_score(lines[unit.start - 1], held, weights))
    top = max(scores, default=0) or 1
    return [replace(unit, score=score / top) for unit, score in zip(units, scores, strict=True)]


def _unit_score(first_line: str, held: set[str], weights: dict[str, float]) -> float:
    """Add up the weights of the terms that a unit holds, and scale the sum down by its size."""
    in_heading = set(terms(first_line)) if HEADING.match(first_line) else set()
    gains = []
    for term in sorted(held & weights.keys()):  # A fixed order gives the same sum each run.
        factor = IN_HEADING if term in in_heading else 1
        gains.append(factor * weights[term])
    return sum(gains) / sqrt(len(held) + EXTRA_TERMS)


def _cited_in(text: str) -> set[str]:
    """Return the numbers on the lines of a text that speak of a requirement."""
    cites = (line for line in text.split("\n") if "requirement" in line.casefold())
    return {number for line in cites for number in NUMBER.findall(line)}


def _split(lines: Sequence[str], span: Span, starts: Sequence[int]) -> list[Unit]:
    """Cut at `starts`. Front matter and bare headings stay with the text that follows them."""
    units: list[Unit] = []
    front_matter = front_matter_length(lines)
    unit_start = None  # Stays set while pieces without text are carried forward.
    for start, after in pairwise(sorted({span[0], *starts, span[1] + 1})):
        unit_start = unit_start or start
        body = lines[max(start - 1, front_matter) : after - 1]
        has_no_text = all(not line.strip() or HEADING.match(line) for line in body)
        if not has_no_text or after > span[1]:
            units.append(Unit(unit_start, after - 1))
            unit_start = None
    return units


def _text(lines: Sequence[str], unit: Unit) -> str:
    return "".join(lines[unit.start - 1 : unit.end])
