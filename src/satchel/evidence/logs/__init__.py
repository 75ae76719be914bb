"""The log filter: cut any tool's output down to the cause, its location and the summary.

`read` streams the log and keeps the lines that could matter. `kinds` and `lines` say what each of
those is, and `rank` puts them in order of use. This module then takes the best that fit in the
budget, and prints them in the log's own order.
"""

import re
from collections.abc import Iterable, Iterator

from satchel.evidence.logs.kinds import LineKind
from satchel.evidence.logs.lines import LogLine, classify
from satchel.evidence.logs.rank import looks_failed, rank_failure, rank_success
from satchel.evidence.logs.read import relevant_lines, without_cut_edges
from satchel.records.evidence import Excerpt
from satchel.records.text import printable
from satchel.sources.secrets import redact

BUDGET = 1600  # With the command, the status and the ref, an excerpt stays under 2,000.
WIDTH = 300  # Characters that are shown of one line.
GIST_LINES = 3  # The best lines, which a packet with little room still shows.
NEGLIGIBLE = 200  # Characters. An excerpt that drops no more than this counts as whole.
GAP = "…"


def filter_log(chunks: Iterable[bytes], *, failed: bool | None, budget: int = BUDGET) -> Excerpt:
    """Return a log's redacted excerpt, of at most `budget` characters.

    Where `failed` is None, the log itself is taken to say whether the command failed.
    """
    kept = relevant_lines(chunks)
    redacted = redact("\n".join(kept.values())).split("\n")
    lines = classify(dict(zip(kept, map(without_cut_edges, redacted), strict=False)))
    if failed is None:
        failed = looks_failed(lines)
    chosen = _best_that_fit(lines, budget, failed=failed)
    shown = list(_laid_out(chosen, marks=failed))
    best = list(chosen.values())[:GIST_LINES]
    text = "\n".join(shown)
    is_shortened = sum(map(len, kept.values())) > len(text) + NEGLIGIBLE
    return Excerpt(text, gist=tuple(map(shown.index, best)), filtered=is_shortened)


def _best_that_fit(lines: list[LogLine], budget: int, *, failed: bool) -> dict[int, str]:
    """Choose lines, best first, and return the text of each by its position in `lines`.

    A line that does not fit is passed over, since a shorter one after it still may.
    """
    ranked = rank_failure(lines) if failed else rank_success(lines)
    positions = {line.number: position for position, line in enumerate(lines)}
    chosen: dict[int, str] = {}
    seen = set()
    for line in ranked:
        if line.stripped in seen:
            continue
        trial = {**chosen, positions[line.number]: _clipped(line, min(WIDTH, budget - 1))}
        if len("\n".join(_laid_out(trial, marks=failed))) <= budget:
            chosen = trial
            seen.add(line.stripped)
    return chosen


def _laid_out(chosen: dict[int, str], *, marks: bool) -> Iterator[str]:
    """Yield the chosen lines in the log's order; with `marks`, a mark where some are left out."""
    last = None
    for place in sorted(chosen):
        if marks and last is not None and place > last + 1:
            yield GAP
        yield chosen[place]
        last = place


def _clipped(line: LogLine, width: int) -> str:
    """Return a line as it is shown: with padding and `=====` rules shortened, within `width`."""
    text = re.sub(r"(?<=\S) {20,}", "  ", line.text)
    if line.kind in (LineKind.TITLE, LineKind.SUMMARY, LineKind.FAILURE):
        text = re.sub(r"([-=_*!.⎯─])\1{7,}", r"\1\1\1", text)
    text = printable(text)
    return text if len(text) <= width else _without_middle(text, width)


def _without_middle(text: str, width: int) -> str:
    """Cut a long line to its head and one later part, so that a word such as "error" is kept."""
    keyword = re.search(r"(?i)\w{0,40}(?:error|exception|panic|fatal|fail)", text)
    head, resume = width // 3, len(text)
    if keyword and keyword.start() > head:
        resume = keyword.start()
    elif keyword:  # The message starts in the head, so that gets most of the room.
        head = width - width // 4
    tail = width - head - len(GAP)
    resume = min(resume, len(text) - tail)
    return f"{text[:head]}{GAP}{text[resume:]}"[: max(width, 0)]
