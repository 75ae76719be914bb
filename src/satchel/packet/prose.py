"""Prose as units: where it may be cut, and which parts matter most to a task."""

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
RUN = lazy_pattern(r".{1,400}\Z|.{1,400}[.!?。] ?|.{1,400} |.{1,400}", re.DOTALL)
LONG_LIST = 6  # Items. Of a longer list in a shared document, only those that bear are taken.
LABEL = lazy_pattern(r"^#+ +\W{0,2}([^\W\d]+ [\d.]*\d)\b", re.MULTILINE)  # "### Property 2: ..."
NUMBER = lazy_pattern(r"(?<![\w.])\d+\.\d+(?![\w]|\.\d)")

Words = Counter[str]


def outline(lines: Sequence[str], span: Span) -> list[Unit]:
    return [Unit(h.start, h.start) for h in headings(lines) if span[0] <= h.start <= span[1]]


def sections(lines: Sequence[str], span: Span) -> list[Unit]:
    """Cut at every heading. A heading with no text of its own stays with what follows it."""
    return _split(lines, span, [unit.start for unit in outline(lines, span)])


def paragraphs(lines: Sequence[str], span: Span) -> list[Unit]:
    """Cut at headings, paragraphs, list items and table rows; in a long block, anywhere."""
    first, last = span
    outside = {first - 1 + number for number, _ in prose(lines[first - 1 : last])}
    starts, size = [], 0
    for number in range(first + 1, last + 1):
        line, above = lines[number - 1], lines[number - 2]
        size += len(above)
        item = ITEM.match(line)
        opens = not above.strip() or line.startswith(("|", "#")) or (item and not item[1])
        at_edge = number in outside or number - 1 in outside
        if line.strip() and ((opens and at_edge) or size + len(line) > LONG_SECTION):
            starts.append(number)
            size = 0
    return _split(lines, span, starts)


def in_order(lines: Sequence[str], span: Span) -> list[Unit]:
    """Order a task's body: its prose from the top, then the rest of its long code blocks."""
    return prose_first(lines, paragraphs(lines, span))


def prose_first(lines: Sequence[str], units: Sequence[Unit]) -> list[Unit]:
    """Move the units that start in the middle of a code block behind all the others."""
    outside = {0, *(number for number, _ in prose(lines))}
    return sorted(units, key=lambda unit: not {unit.start, unit.start - 1} & outside)


def sentences(lines: Sequence[str]) -> list[str]:
    """Break each long line after sentences or words, so that it can be cut. No text changes."""
    broken: list[str] = []
    for line in lines:
        broken += RUN.findall(line) if len(line) > LONG_SECTION else [line]
    return broken


def by_relevance(lines: Sequence[str], span: Span, words: Words) -> list[Unit]:
    """Order a note: its opening, then what shares the most of the task's rarer words."""
    found: list[Unit] = []
    for section in sections(lines, span):
        long = len(_text(lines, section)) > LONG_SECTION
        found += paragraphs(lines, (section.start, section.end)) if long else [section]
    scored = scored_by(lines, found, words)
    return scored[:1] + sorted(scored[1:], key=lambda unit: -unit.score)


def slices(lines: Sequence[str], span: Span, words: Words, brief: str, least: int) -> list[Unit]:
    """Pick the few sections of a shared document that are relevant to one task.

    Sections whose label the task's `brief` mentions come first. Any other must share `least` words
    with the task, and scores higher if both cite the same requirement.
    """
    numbers, words_in_order = set(NUMBER.findall(brief)), f"-{slug(brief[:100_000])}-"
    named, similar = [], []
    for unit in scored_by(lines, sections(lines, span), words):
        text = _text(lines, unit)
        if any(f"-{slug(label)}-" in words_in_order for label in LABEL.findall(text)):
            named.append(replace(unit, score=2))
        elif len(words.keys() & set(terms(text))) >= least:
            bonus = 0.5 if numbers & _cited_in(text) else 0
            similar.append(replace(unit, score=unit.score + bonus))
    found = []
    for section in named + _best_few(similar):
        found += _relevant_parts(lines, section, words)
    return found


def _best_few(units: Sequence[Unit]) -> list[Unit]:
    """Keep the best third of some units, from one to three, if they score nearly as the best."""
    count = min(3, max(1, len(units) // 3))
    best = sorted(units, key=lambda unit: -unit.score)[:count]
    if not best or best[0].score <= 0:
        return []
    least_score = 0.6 * min(1, best[0].score)
    return [unit for unit in best if unit.score >= least_score]


def _relevant_parts(lines: Sequence[str], section: Unit, words: Words) -> list[Unit]:
    """Cut a section into parts that have its score. Of a long list, keep the relevant items."""
    parts = by_relevance(lines, (section.start, section.end), words)
    if sum(bool(ITEM.match(lines[part.start - 1])) for part in parts) > LONG_LIST:
        parts = parts[:1] + [part for part in parts[1:] if part.score > 0.4][:LONG_LIST]
    return [replace(part, score=section.score) for part in parts]


def entries(lines: Sequence[str], span: Span, touches: Callable[[str], bool]) -> list[Unit]:
    """Pick the entries of a map or glossary that a task touches; a heading brings its section."""
    found = []
    for section in sections(lines, span):
        titles = [line for line in lines[section.start - 1 : section.end] if HEADING.match(line)]
        if titles and touches(titles[-1]):
            found.append(section)
            continue
        for entry in paragraphs(lines, (section.start, section.end)):
            body = [line for line in lines[entry.start - 1 : entry.end] if not HEADING.match(line)]
            if touches("".join(body)):
                found.append(entry)
    return found


def scored_by(lines: Sequence[str], units: Sequence[Unit], words: Words) -> list[Unit]:
    """Give each unit a score from 0 to 1 by the task's words in it; rare ones count most."""
    bags = [set(terms(_text(lines, unit))) for unit in units]
    spread = Counter(term for bag in bags for term in bag if term in words)
    scores = []
    for unit, bag in zip(units, bags, strict=True):
        title = set(terms(lines[unit.start - 1])) if HEADING.match(lines[unit.start - 1]) else ()
        weights = (
            log(1 + len(bags) / spread[term]) * log(1 + words[term]) * (1 + 2 * (term in title))
            for term in sorted(bag & spread.keys())
        )
        scores.append(sum(weights) / sqrt(len(bag) + 40))
    top = max(scores, default=0) or 1
    return [replace(unit, score=score / top) for unit, score in zip(units, scores, strict=True)]


def _cited_in(text: str) -> set[str]:
    cites = (line for line in text.split("\n") if "requirement" in line.casefold())
    return {number for line in cites for number in NUMBER.findall(line)}


def _split(lines: Sequence[str], span: Span, starts: Sequence[int]) -> list[Unit]:
    """Cut at `starts`. Front matter and bare headings stay with the text that follows them."""
    found: list[Unit] = []
    front = front_matter_length(lines)
    waiting = None  # Where a run of them began.
    for start, after in pairwise(sorted({span[0], *starts, span[1] + 1})):
        waiting = waiting or start
        body = lines[max(start - 1, front) : after - 1]
        bare = all(not line.strip() or HEADING.match(line) for line in body)
        if not bare or after > span[1]:
            found.append(Unit(waiting, after - 1))
            waiting = None
    return found


def _text(lines: Sequence[str], unit: Unit) -> str:
    return "".join(lines[unit.start - 1 : unit.end])
