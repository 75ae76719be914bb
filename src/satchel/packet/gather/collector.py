"""The collector of a packet's candidates. All text enters here, and is checked and redacted."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.scope import Scoped, is_trackers_own, scope_of
from satchel.index.kinds import is_document, is_parsed
from satchel.index.terms import terms
from satchel.index.units import units_of
from satchel.packet import prose
from satchel.packet.gather.repeats import WORTH_A_POINTER, TaskText
from satchel.packet.lines import text_of
from satchel.records.code import Span, Symbol, Unit
from satchel.records.errors import Unreadable
from satchel.records.packet import Candidate, Gathered, Quote, Request, Shape
from satchel.records.tasks import Task
from satchel.records.text import one_line, printable
from satchel.sources.redactor import Redactor
from satchel.sources.secrets import redact
from satchel.sources.text_files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

Cut = Callable[[Sequence[str], Span], Sequence[Unit]]  # Lines and span, to units.
PARSED_AT_MOST = 300  # Files. Without the index, further ones are cut into plain blocks.
NEVER_REPEATS = ("code", "test", "interface", "diff", "evidence", "verify", "rule", "limits")


def clean(text: str, most: int = 300) -> str:
    """Make a title, ref or reason safe for a heading: redacted, printable and on one line."""
    return one_line(redact(text), most)


def safe_lines(text: str, path: str = "") -> list[str]:
    """Split text that is to be quoted: redacted, and printable."""
    return split_lines(printable(redact(text, path)))


class Collector:
    """Candidates by ref. The first to claim a ref keeps it, so add the most important first."""

    def __init__(self, project: Project, task: Task, request: Request, *, indexed: bool) -> None:
        self.project, self.task, self.request = project, task, request
        self.indexed = indexed  # Whether the index may be opened.
        self.shape: Shape = request.shape or "standard"
        self.candidates: dict[str, Candidate] = {}
        self.warnings: list[str] = []
        self.conflicts: tuple[str, ...] = ()
        self.unconsidered: list[str] = []
        self.unsearched: list[str] = []
        self.quotes: list[Quote] = []
        self.redact = Redactor(project.tree)
        self.task_text: TaskText | None = None  # Set once the task itself is gathered.
        self._lines: dict[str, tuple[str, ...]] = {}
        self.read_for_ranking: Mapping[str, Sequence[str]] = {}  # Lines, not yet redacted.
        self._unchecked: set[str] = set()  # Files that were read even if git ignores them.
        self.holders: dict[str, str] = {}  # Text already gathered, and the ref that holds it.
        self._symbols: dict[str, Sequence[Symbol]] = {}
        self._units: dict[str, list[Unit]] = {}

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

    def sentences(self, text: str) -> list[str]:
        """Split prose that is to be quoted: redacted, printable, and a sentence at a time."""
        return prose.sentences(split_lines(printable(self.redact(text))))

    def warn(self, warning: str) -> None:
        """Put a line at the top of the footer."""
        if (line := clean(warning, 400)) not in self.warnings:
            self.warnings.append(line)

    def warn_of_conflict(self, conflict: str) -> None:
        warning = f"Conflict: {conflict}"
        self.warn(warning)
        self.conflicts += (clean(warning, 400),)

    def add(self, candidate: Candidate) -> None:
        """Add a candidate as it is: one with no text, or whose text has been through here."""
        ref = self.clean(candidate.ref)
        if ref in self.candidates:
            return
        if self.task_text and candidate.kind not in NEVER_REPEATS and not candidate.core:
            candidate = replace(candidate, repeats=self.task_text.repeats_in(candidate))
        chain = tuple(self.clean(hop, 1000) for hop in candidate.chain)
        reason = self.clean(candidate.reason, 200)
        self.candidates[ref] = replace(candidate, ref=ref, reason=reason, chain=chain)

    def add_text(
        self, candidate: Candidate, text: str, *, cut: Cut = prose.in_order, core: int = 0
    ) -> None:
        """Add text that is not a file's lines. If required, it always keeps `core` lines."""
        lines = self.sentences(text.strip("\n"))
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
            cut = cut or partial(prose.by_relevance, words=self.words)
        else:
            symbols = self.symbols(path, ignored_too=ignored_too)
            candidate = replace(candidate, symbols=tuple(symbols))
            outline = [Unit(*symbol.signature) for symbol in symbols]
            cut = cut or (lambda _, span: self.code_units(path, span))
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
        tree = self.project.tree
        if path not in self._lines:
            lines = self.read_for_ranking.get(path)
            lines = lines or split_lines(tree.read(path, ignored_too=ignored_too))
            self._lines[path] = self.redact.lines(path, lines)
            if ignored_too:
                self._unchecked.add(path)
        elif path in self._unchecked and not ignored_too and (cause := tree.refusal(path)):
            raise Unreadable(path, cause)
        return self._lines[path]

    def symbols(self, path: str, *, ignored_too: bool = False) -> Sequence[Symbol]:
        """Return the symbols of a file that can be read."""
        if path not in self._symbols and is_parsed(path):
            if self.indexed and path in self.project.index:
                self._symbols[path] = self.project.index.symbols(path)
            elif len(self._symbols) < PARSED_AT_MOST:
                from satchel.index.parse import symbols_in

                text = "".join(self.lines_of(path, ignored_too=ignored_too))
                self._symbols[path] = symbols_in(self.project.tree.cache, path, text)
        return self._symbols.get(path, ())

    def fork(self) -> Collector:
        """Return a collector that starts from this one, and leaves it as it is."""
        other = copy.copy(self)
        other.candidates, other.holders = dict(self.candidates), dict(self.holders)
        other.warnings, other._symbols = list(self.warnings), dict(self._symbols)
        return other

    def code_units(self, path: str, span: Span) -> tuple[Unit, ...]:
        """Cut some lines of a file that has been read. The units that the task names go first."""
        if path not in self._units:
            names = set(re.findall(r"\w+", self.brief))
            units = self._indexed_units(path) or units_of(
                path, self._lines[path], self.symbols(path, ignored_too=True)
            )
            units.sort(key=lambda unit: unit.name.rpartition(".")[2] not in names)
            self._units[path] = units
        return within(self._units[path], span)

    def _indexed_units(self, path: str) -> list[Unit]:
        """Return the units that the index has, unless redaction could have changed them."""
        if self.indexed and "".join(self._lines[path]) == self.project.tree.read_or_empty(path):
            return self.project.index.units(path)
        return []

    def gathered(self) -> Gathered:
        title = self.clean(self.task.title, 100_000)
        task = replace(self.task, id=self.clean(self.task.id), title=title)
        candidates = tuple(self.candidates.values())
        return Gathered(
            task,
            candidates,
            tuple(self.warnings),
            tuple(self.unconsidered),
            self.shape,
            tuple(self.quotes),
            tuple(self.unsearched),
            tuple(dict.fromkeys(self.conflicts)),
        )

    def _filled(self, candidate: Candidate, lines: Sequence[str], cut: Cut) -> Candidate:
        """Give a candidate its lines and units. A copy of an earlier file is only a pointer."""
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
        other = self.candidates.get(self.holders.setdefault(text, candidate.ref))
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
