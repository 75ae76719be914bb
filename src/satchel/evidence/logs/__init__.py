"""The log filter: from any tool's output, the cause, its place and the summary."""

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
WIDTH = 300
NEGLIGIBLE = 200  # Characters. An excerpt that drops no more than this counts as whole.
GAP = "…"


def filter_log(chunks: Iterable[bytes], *, failed: bool | None, budget: int = BUDGET) -> Excerpt:
    """Return a log's redacted excerpt, of at most `budget` characters.

    Where `failed` is None, the log itself is taken to say whether the command failed.
    """
    kept = relevant_lines(chunks)
    redacted = redact("\n".join(kept.values())).split("\n")
    lines = classify(dict(zip(kept, map(without_cut_edges, redacted), strict=False)))
    failed = looks_failed(lines) if failed is None else failed
    ranked = rank_failure(lines) if failed else rank_success(lines)
    places = {line.number: place for place, line in enumerate(lines)}
    chosen: dict[int, str] = {}
    seen = set()
    for line in ranked:
        text = _clipped(line, min(WIDTH, budget - 1))
        trial = {**chosen, places[line.number]: text}
        if line.stripped not in seen and len("\n".join(_laid_out(trial, marks=failed))) <= budget:
            chosen = trial
            seen.add(line.stripped)
    shown = list(_laid_out(chosen, marks=failed))
    gist = tuple(map(shown.index, list(chosen.values())[:3]))
    text = "\n".join(shown)
    return Excerpt(text, gist, sum(map(len, kept.values())) > len(text) + NEGLIGIBLE)


def _laid_out(chosen: dict[int, str], *, marks: bool) -> Iterator[str]:
    """Yield the chosen lines in the log's order; with `marks`, a mark where some are left out."""
    last = None
    for place in sorted(chosen):
        if marks and last is not None and place > last + 1:
            yield GAP
        yield chosen[place]
        last = place


def _clipped(line: LogLine, width: int) -> str:
    """Shorten rules and padding, and cut a long line so that its error keyword is kept."""
    text = re.sub(r"(?<=\S) {20,}", "  ", line.text)
    if line.kind in (LineKind.TITLE, LineKind.SUMMARY, LineKind.FAILURE):
        text = re.sub(r"([-=_*!.⎯─])\1{7,}", r"\1\1\1", text)
    text = printable(text)
    if len(text) <= width:
        return text
    keyword = re.search(r"(?i)\w{0,40}(?:error|exception|panic|fatal|fail)", text)
    head = width // 3
    start = keyword.start() if keyword and keyword.start() > head else len(text)
    if keyword and start == len(text):
        head = width - width // 4
    start = min(start, len(text) - (width - head - 1))
    return f"{text[:head]}{GAP}{text[start:]}"[: max(width, 0)]
