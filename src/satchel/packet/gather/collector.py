"""What gatherers fill. All text enters a packet here, so here it is checked and redacted."""

from __future__ import annotations

import copy
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.scope import Scoped, is_trackers_own, scope_of
from satchel.index.kinds import LARGEST, is_document, is_parsed
from satchel.index.terms import terms
from satchel.index.units import units_of
from satchel.packet import prose
from satchel.packet.gather.redactor import Redactor
from satchel.packet.lines import text_of
from satchel.records.code import Span, Symbol, Unit
from satchel.records.errors import Unreadable
from satchel.records.packet import Candidate, Gathered, Quote, Request, Shape
from satchel.records.tasks import Task
from satchel.records.text import one_line, printable
from satchel.sources.secrets import redact
from satchel.sources.text_files import split_lines
from satchel.store.cache import code_stamp

if TYPE_CHECKING:
    from satchel.graph.project import Project

Cut = Callable[[Sequence[str], Span], Sequence[Unit]]  # Lines and span, to units.
PARSED_AT_MOST = 300  # Files. Without the index, further ones are cut into plain blocks.
WORTH_A_POINTER = 120  # Characters. A shorter repeat costs less than saying that it is one.


def clean(text: str, most: int = 300) -> str:
    """Make a title, ref or reason safe for a heading: redacted, printable and on one line."""
    return one_line(redact(text), most)


def safe_lines(text: str, path: str = "") -> list[str]:
    """Split text that is to be quoted: redacted, and printable."""
    return split_lines(printable(redact(text, path)))


class Collector:
    """Candidates by ref. The first to claim a ref keeps it, so gather the weightiest first."""

    def __init__(self, project: Project, task: Task, request: Request, *, indexed: bool) -> None:
        self.project, self.task, self.request = project, task, request
        self.indexed = indexed  # Whether the index may be opened.
        self.shape: Shape = request.shape or "standard"
        self.candidates: dict[str, Candidate] = {}
        self.warnings: list[str] = []
        self.unconsidered: list[str] = []
        self.unsearched: list[str] = []
        self.quotes: list[Quote] = []
        self.redact = Redactor(project.tree.cache)
        self._lines: dict[tuple[str, bool], tuple[str, ...]] = {}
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

    def clean(self, text: str, most: int = 300) -> str:
        """Do as `clean` does, more quickly for text that an earlier packet had."""
        return one_line(self.redact(text), most)

    def warn(self, warning: str) -> None:
        """Put a line at the top of the footer."""
        if (line := clean(warning, 400)) not in self.warnings:
            self.warnings.append(line)

    def add(self, candidate: Candidate) -> None:
        """Add a candidate as it is: one with no text, or whose text has been through here."""
        ref = self.clean(candidate.ref)
        if ref not in self.candidates:
            chain = tuple(self.clean(hop, 1000) for hop in candidate.chain)
            reason = self.clean(candidate.reason, 200)
            self.candidates[ref] = replace(candidate, ref=ref, reason=reason, chain=chain)

    def add_text(
        self, candidate: Candidate, text: str, *, cut: Cut = prose.in_order, core: int = 0
    ) -> None:
        """Add text that is not a file's lines. If required, it always keeps `core` lines."""
        lines = prose.sentences(safe_lines(text.strip("\n")))
        kept = [Unit(1, min(core, len(lines)))] if core and lines else []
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
            lines = self.lines_of(path, ignored_too=ignored_too)
        except Unreadable as error:
            self.add(replace(candidate, left_out=error.cause))
            return
        if is_document(path) or candidate.kind == "rule":
            outline = prose.outline(lines, (1, len(lines)))
            cut = cut or partial(prose.by_bearing, words=self.words)
        else:
            symbols = self.symbols(path, ignored_too=ignored_too)
            candidate = replace(candidate, symbols=tuple(symbols))
            outline = [Unit(*symbol.signature) for symbol in symbols]
            cut = cut or (lambda lines, span: within(units_of(path, lines, symbols), span))
        self.add(self._filled(replace(candidate, outline=tuple(outline)), lines, cut))

    def add_unit(self, candidate: Candidate) -> None:
        """Add one unit of a file that can be read, unless another file has the same text."""
        lines = self.lines_of(candidate.path)
        text = text_of(lines, *candidate.span)
        if not candidate.likelihood or not self._other_holder(candidate, text):
            self.add(
                replace(candidate, lines=lines, outline=within(candidate.outline, candidate.span))
            )

    def lines_of(self, path: str, *, ignored_too: bool = False) -> tuple[str, ...]:
        """Return a file's lines, redacted and printable. Raises Unreadable."""
        if (path, ignored_too) not in self._lines:
            text = self.project.tree.read(path, ignored_too=ignored_too)
            self._lines[path, ignored_too] = tuple(split_lines(printable(self.redact(text, path))))
        return self._lines[path, ignored_too]

    def symbols(self, path: str, *, ignored_too: bool = False) -> Sequence[Symbol]:
        """Return the symbols of a file that can be read."""
        if path not in self._symbols and is_parsed(path):
            if self.indexed and path in self.project.index:
                self._symbols[path] = self.project.index.symbols(path)
            elif len(self._symbols) < PARSED_AT_MOST:
                text = "".join(self.lines_of(path, ignored_too=ignored_too))
                self._symbols[path] = self._parsed(path, text)
        return self._symbols.get(path, ())

    def _parsed(self, path: str, text: str) -> Sequence[Symbol]:
        """Parse a file that the index does not hold. What a huge one gives is kept in the cache."""
        from satchel.index.parse import parse

        if len(text) <= LARGEST:
            return parse(path, text).symbols
        cache, digest = self.project.tree.cache, zlib.crc32(text.encode())
        inputs = f"{path} {len(text)} {digest} {code_stamp('index')}"
        shelf = f"symbols-{zlib.crc32(path.encode(errors='replace')) % 16}"
        return cache.one(shelf, inputs, tuple[Symbol, ...], lambda: parse(path, text).symbols)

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
            task,
            candidates,
            tuple(self.warnings),
            tuple(self.unconsidered),
            self.shape,
            tuple(self.quotes),
            tuple(self.unsearched),
        )

    def _filled(self, candidate: Candidate, lines: Sequence[str], cut: Cut) -> Candidate:
        first, last = candidate.span if candidate.span[1] else (1, len(lines))
        span = (min(first, len(lines) + 1), min(last, len(lines)))
        text = text_of(lines, *span)
        candidate = replace(
            candidate,
            lines=tuple(lines),
            span=span,
            units=within(candidate.units, span) or tuple(cut(lines, span) if text else ()),
            outline=within(candidate.outline, span),
        )
        if other := self._other_holder(candidate, text):
            return replace(candidate, most="pointer", reason=f"same text as {other.ref}", core=())
        return candidate

    def _other_holder(self, candidate: Candidate, text: str) -> Candidate | None:
        """Return an earlier candidate from another file that has the same text."""
        if len(text) <= WORTH_A_POINTER or not candidate.path:
            return None
        other = self.candidates.get(self.said.setdefault(text, candidate.ref))
        return other if other and other.path != candidate.path else None


def within(found: Sequence[Unit], span: Span) -> tuple[Unit, ...]:
    """Clip units to a span."""
    first, last = span
    return tuple(
        unit
        if first <= unit.start and unit.end <= last
        else replace(unit, start=max(unit.start, first), end=min(unit.end, last))
        for unit in found
        if unit.end >= first and unit.start <= last
    )
