"""The collector, through which all of a packet's text is read and redacted.

Fit and render take a candidate's text to be safe. So add a file with `add_file` or `add_unit`, and
any other text with `add_text`. All three redact it and then call `add`, which cleans the ref,
reason and chain.
"""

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
# Kinds of item that are quoted as they are, even where the task says the same.
NEVER_REPEATS = ("code", "test", "interface", "diff", "evidence", "verify", "rule", "limits")


def clean(text: str, most: int = 300) -> str:
    """Make a title, ref or reason safe for a heading: redacted, printable and on one line."""
    return one_line(redact(text), most)


def safe_lines(text: str, path: str = "") -> list[str]:
    """Split text that is to be quoted: redacted, and printable."""
    return split_lines(printable(redact(text, path)))


class Collector:
    """One packet's candidates by ref, with its warnings and the files that were read for it.

    The first candidate to claim a ref keeps it, so add the most important first. To adjust one that
    is already in, replace it in `candidates`.
    """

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
        """The search terms of the task and of its files' paths. The title's count twice."""
        paths = " ".join(link.path for link in self.scope if link.role == "file" and not link.group)
        return Counter(terms(f"{self.task.title} {self.brief[:100_000]} {paths}"))

    @cached_property
    def files_in_scope(self) -> list[str]:
        """The paths that the task points at as files to work on, and not as notes."""
        return [link.path for link in self.scope if link.role == "file"]

    def clean(self, text: str, most: int = 300) -> str:
        """Make text safe for a heading, like the function `clean`, but with cached redaction."""
        return one_line(self.redact(text), most)

    def sentences(self, text: str) -> list[str]:
        """Split prose that is to be quoted: redacted, printable, and a sentence at a time."""
        return prose.sentences(split_lines(printable(self.redact(text))))

    def warn(self, warning: str) -> None:
        """Add a warning for the footer, after those that it already has."""
        line = clean(warning, 400)
        if line not in self.warnings:
            self.warnings.append(line)

    def warn_of_conflict(self, conflict: str) -> None:
        warning = f"Conflict: {conflict}"
        self.warn(warning)
        self.conflicts += (clean(warning, 400),)

    def add(self, candidate: Candidate) -> None:
        """Add a candidate whose lines, if it has any, are already redacted."""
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
        """Add text that is not a file's lines.

        `cut` divides it into the units that an excerpt picks from. A required candidate keeps its
        first `core` lines at any budget.
        """
        lines = self.sentences(text.strip("\n"))
        kept = (Unit(1, min(core, len(lines))),) if core and lines else ()
        self.add(self._filled(replace(candidate, core=kept), lines, cut))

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
        # A function's head has no likelihood. It is always added, since its blocks refer to it.
        if candidate.likelihood and self._other_holder(candidate, text):
            return
        outline = within(candidate.outline, candidate.span)
        self.add(replace(candidate, lines=lines, outline=outline))

    def lines_of(self, path: str, *, ignored_too: bool = False) -> tuple[str, ...]:
        """Return a file's lines, redacted and printable. Raises Unreadable.

        A file that git ignores is read only with `ignored_too`. It is refused to a later call
        without that, even though its lines are cached by then.
        """
        tree = self.project.tree
        if path not in self._lines:
            lines = self.read_for_ranking.get(path)
            lines = lines or split_lines(tree.read(path, ignored_too=ignored_too))
            self._lines[path] = self.redact.lines(path, lines)
            if ignored_too:
                self._unchecked.add(path)
        elif path in self._unchecked and not ignored_too:
            cause = tree.refusal(path)
            if cause:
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
            units = self._indexed_units(path)
            if not units:
                units = units_of(path, self._lines[path], self.symbols(path, ignored_too=True))
            names = set(re.findall(r"\w+", self.brief))
            units.sort(key=lambda unit: unit.name.rpartition(".")[2] not in names)
            self._units[path] = units
        return within(self._units[path], span)

    def _indexed_units(self, path: str) -> list[Unit]:
        """Return the units that the index has, unless redaction could have changed them."""
        if self.indexed and "".join(self._lines[path]) == self.project.tree.read_or_empty(path):
            return self.project.index.units(path)
        return []

    def gathered(self) -> Gathered:
        """Return what has been collected, as the frozen input of fit."""
        title = self.clean(self.task.title, 100_000)
        return Gathered(
            task=replace(self.task, id=self.clean(self.task.id), title=title),
            candidates=tuple(self.candidates.values()),
            warnings=tuple(self.warnings),
            unconsidered=tuple(self.unconsidered),
            shape=self.shape,
            quotes=tuple(self.quotes),
            unsearched=tuple(self.unsearched),
            conflicts=tuple(dict.fromkeys(self.conflicts)),
        )

    def _filled(self, candidate: Candidate, lines: Sequence[str], cut: Cut) -> Candidate:
        """Give a candidate its lines and units. A copy of an earlier file is only a pointer."""
        first, last = candidate.span
        if not last:  # No span was given.
            first, last = 1, len(lines)
        span = (min(first, len(lines) + 1), min(last, len(lines)))
        text = text_of(lines, *span)
        units = within(candidate.units, span)
        if text and not units:
            units = tuple(cut(lines, span))
        candidate = replace(
            candidate,
            lines=tuple(lines),
            span=span,
            units=units,
            outline=within(candidate.outline, span),
        )
        if other := self._other_holder(candidate, text):
            return replace(
                candidate, max_detail="pointer", reason=f"same text as {other.ref}", core=()
            )
        return candidate

    def _other_holder(self, candidate: Candidate, text: str) -> Candidate | None:
        """Return an earlier candidate from another file that has the same text.

        If the text is new, this candidate is recorded as its holder.
        """
        if len(text) <= WORTH_A_POINTER or not candidate.path:
            return None
        other = self.candidates.get(self.holders.setdefault(text, candidate.ref))
        return other if other and other.path != candidate.path else None


def within(units: Sequence[Unit], span: Span) -> tuple[Unit, ...]:
    """Return the units that overlap a span, each clipped to it."""
    first, last = span
    clipped = []
    for unit in units:
        if unit.end < first or last < unit.start:
            continue
        if unit.start < first or last < unit.end:
            unit = replace(unit, start=max(unit.start, first), end=min(unit.end, last))
        clipped.append(unit)
    return tuple(clipped)
