"""What gatherers fill. All text enters a packet here, so here it is checked and redacted."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.scope import Scoped, is_trackers_own, scope_of
from satchel.index.kinds import is_document, is_parsed
from satchel.index.pieces import pieces
from satchel.index.terms import terms
from satchel.packet import prose
from satchel.packet.lines import text_of
from satchel.records.code import Piece, Span, Symbol
from satchel.records.errors import Unreadable
from satchel.records.packet import Candidate, Detail, Gathered, Request, Shape, Tier
from satchel.records.tasks import Task
from satchel.records.text import one_line, printable
from satchel.sources.files import split_lines
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

Cut = Callable[[Sequence[str], Span], Sequence[Piece]]  # Lines and span, to pieces.
PARSED_AT_MOST = 300  # Files. Without the index, further ones are cut into plain blocks.
WORTH_A_POINTER = 120  # Characters. A shorter repeat costs less than saying that it is one.


def clean(text: str, most: int = 300) -> str:
    """Make a title, ref or reason safe for a heading: redacted, printable and on one line."""
    return one_line(redact(text), most)


def safe_lines(text: str) -> list[str]:
    """Split text that is to be quoted: redacted, and printable."""
    return split_lines(printable(redact(text)))


class Collector:
    """Candidates by ref. The first to claim a ref keeps it, so gather the weightiest first."""

    def __init__(self, project: Project, task: Task, request: Request, *, indexed: bool) -> None:
        self.project, self.task, self.request = project, task, request
        self.indexed = indexed  # Whether the index may be opened.
        self.shape: Shape = request.shape or "standard"
        self.candidates: dict[str, Candidate] = {}
        self.warnings: list[str] = []
        self.unconsidered: list[str] = []
        self.said: dict[str, str] = {}  # Text already gathered, and the ref that holds it.
        self._symbols: dict[str, Sequence[Symbol]] = {}

    @cached_property
    def scope(self) -> list[Scoped]:
        return scope_of(self.project, self.task)

    @cached_property
    def brief(self) -> str:
        """What the task asks for, in its own words."""
        return f"{self.task.title}\n{self.task.text(*self.task.brief_roles)}"

    @cached_property
    def words(self) -> Counter[str]:
        paths = " ".join(each.path for each in self.scope if each.role == "file" and not each.group)
        return Counter(terms(f"{self.task.title} {self.brief[:100_000]} {paths}"))

    def warn(self, warning: str) -> None:
        """Put a line at the top of the footer."""
        if (line := clean(warning, 400)) not in self.warnings:
            self.warnings.append(line)

    def add(self, candidate: Candidate) -> None:
        """Add a candidate as it is: one with no text, or whose text has been through here."""
        ref = clean(candidate.ref)
        if ref not in self.candidates:
            chain = tuple(clean(hop, 1000) for hop in candidate.chain)
            reason = clean(candidate.reason, 200)
            self.candidates[ref] = replace(candidate, ref=ref, reason=reason, chain=chain)

    def add_text(
        self, candidate: Candidate, text: str, *, cut: Cut = prose.in_order, core: int = 0
    ) -> None:
        """Add text that is not a file's lines. If required, it always keeps `core` lines."""
        lines = prose.sentences(safe_lines(text.strip("\n")))
        kept = [Piece(1, min(core, len(lines)))] if core and lines else []
        self.add(self._filled(replace(candidate, core=tuple(kept)), lines, cut))

    def add_file(self, candidate: Candidate, *, cut: Cut | None = None) -> None:
        """Add the lines of `candidate.path`, within its span if it has one.

        A file that cannot or may not be read is added as left out, with the cause.
        """
        if candidate.ref in self.candidates:
            return
        path = candidate.path
        # Ignored rule files are still rules, and a person may ask for an ignored file by name.
        ignored_too = candidate.kind == "rule" or candidate.origin == "manual"
        ignored_too = ignored_too or is_trackers_own(self.project, self.task, path)
        try:
            text = self.project.tree.read(path, ignored_too=ignored_too)
        except Unreadable as error:
            self.add(replace(candidate, left_out=error.cause))
            return
        lines = safe_lines(text)
        if is_document(path) or candidate.kind == "rule":
            outline = prose.outline(lines, (1, len(lines)))
            cut = cut or (lambda lines, span: prose.by_bearing(lines, span, self.words))
        else:
            symbols = self.symbols(path, text)
            candidate = replace(candidate, symbols=tuple(symbols))
            outline = [Piece(*symbol.signature) for symbol in symbols]
            cut = cut or (lambda lines, span: within(pieces(lines, symbols), span))
        self.add(
            self._filled(
                replace(candidate, outline=candidate.outline or tuple(outline)), lines, cut
            )
        )

    def symbols(self, path: str, text: str) -> Sequence[Symbol]:
        if path not in self._symbols and is_parsed(path):
            found = self.project.index.symbols(path) if self.indexed else ()
            if not found and len(self._symbols) < PARSED_AT_MOST:
                from satchel.index.parse import parse

                found = parse(path, text).symbols
            self._symbols[path] = found
        return self._symbols.get(path, ())

    def fork(self) -> Collector:
        """Return a collector that starts from this one, and leaves it as it is."""
        other = copy.copy(self)
        other.candidates, other.said = dict(self.candidates), dict(self.said)
        other.warnings, other._symbols = list(self.warnings), dict(self._symbols)
        return other

    def gathered(self) -> Gathered:
        task = replace(self.task, id=clean(self.task.id), title=clean(self.task.title, 100_000))
        candidates = tuple(self.candidates.values())
        return Gathered(
            task, candidates, tuple(self.warnings), tuple(self.unconsidered), self.shape
        )

    def _filled(self, candidate: Candidate, lines: Sequence[str], cut: Cut) -> Candidate:
        first, last = candidate.span if candidate.span[1] else (1, len(lines))
        span = (min(first, len(lines) + 1), min(last, len(lines)))
        text = text_of(lines, *span)
        candidate = replace(
            candidate,
            lines=tuple(lines),
            span=span,
            pieces=within(candidate.pieces, span) or tuple(cut(lines, span) if text else ()),
            outline=within(candidate.outline, span),
        )
        if len(text) > WORTH_A_POINTER and candidate.path:
            other = self.candidates.get(self.said.setdefault(text, candidate.ref))
            if other and other.path != candidate.path:
                most: Detail = "omitted" if candidate.tier == Tier.INFERRED else "pointer"
                return replace(candidate, most=most, reason=f"same text as {other.ref}", core=())
        return candidate


def within(found: Sequence[Piece], span: Span) -> tuple[Piece, ...]:
    """Clip pieces to a span."""
    first, last = span
    return tuple(
        piece
        if first <= piece.start and piece.end <= last
        else replace(piece, start=max(piece.start, first), end=min(piece.end, last))
        for piece in found
        if piece.end >= first and piece.start <= last
    )
