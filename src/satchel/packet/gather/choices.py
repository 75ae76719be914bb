"""Work out which candidates a person's pins and drops refer to.

A choice may name an item, or a file, folder or range that was never gathered. A pin of something
new is gathered here. A drop also covers each item that lies inside what it names. Fit then acts on
the result.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.anchors import current_ref
from satchel.graph.refs import Target, resolve
from satchel.packet.gather.card import parts_by_ref, spelled
from satchel.packet.gather.collector import Collector, clean, within
from satchel.packet.gather.files import add_diff, add_files, file_candidate
from satchel.records.code import Span, Unit
from satchel.records.errors import SatchelError, Unreadable
from satchel.records.packet import Candidate, Choice, Gathered, Tier
from satchel.records.tasks import Task

ADDED = "added by hand"
STALE = "stale: these lines were rewritten or removed"


class ResolvedRef(Struct, frozen=True):
    """What one ref means here: the items that it names, and the candidates that a pin adds."""

    refs: tuple[str, ...]
    added: tuple[Candidate, ...] = ()
    warnings: tuple[str, ...] = ()
    inside: tuple[str, ...] = ()  # For a drop, the other items that lie wholly in what it names.


class ChoiceResolver:
    """Applies choices to what was gathered.

    Each ref is looked up once, and on its own, so the result does not depend on which choices
    were tried before.
    """

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._gathered = collector.gathered()
        self._by_path: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in self._gathered.candidates:
            self._by_path[candidate.path].append(candidate)
        self._resolved: dict[Choice, ResolvedRef] = {}

    def apply(self, choices: Sequence[Choice]) -> tuple[Gathered, dict[str, Choice]]:
        """Return the candidates with those that pins add, and the choice that holds for each ref.

        A choice of an item itself wins over the drop of a file or class that it lies in.
        """
        chosen: dict[str, Choice] = {}  # The items that a choice names.
        covered: dict[str, Choice] = {}  # The items that lie inside something that is dropped.
        added: dict[str, Candidate] = {}
        warnings = list(self._gathered.warnings)
        for choice in choices:
            if choice not in self._resolved:
                self._resolved[choice] = self._resolve_where_it_is_now(choice)
            resolved = self._resolved[choice]
            chosen |= dict.fromkeys(resolved.refs, choice)
            covered |= dict.fromkeys(resolved.inside, choice)
            added |= {candidate.ref: candidate for candidate in resolved.added}
            warnings += resolved.warnings
        self._collector.redact.save()
        candidates = self._collector.candidates | dict(sorted(added.items()))
        gathered = replace(
            self._gathered,
            candidates=tuple(candidates.values()),
            warnings=tuple(dict.fromkeys(warnings)),
        )
        # A drop that a later pin of the same ref took back covers nothing.
        standing = set(chosen.values())
        covered = {ref: drop for ref, drop in covered.items() if drop in standing}
        # Fit needs the order in which the choices were made.
        order = {choice: place for place, choice in enumerate(choices)}
        by_ref = covered | chosen
        refs = sorted(by_ref, key=lambda ref: order[by_ref[ref]])
        return gathered, {ref: by_ref[ref] for ref in refs}

    def _resolve_where_it_is_now(self, choice: Choice) -> ResolvedRef:
        """Resolve a choice where its lines are now. If they are gone, a pin is marked stale."""
        is_drop = choice.detail == "omitted"
        if ref := current_ref(self._collector.project.tree, choice):
            return self._resolve(ref, is_drop)
        if is_drop:
            return ResolvedRef(refs=())
        gone = _gone(choice.ref, STALE, flags=("stale",))
        warning = (
            f"Stale: the lines that were pinned as {gone.ref} have changed, so none is quoted."
        )
        return ResolvedRef((gone.ref,), added=(gone,), warnings=(warning,))

    def _resolve(self, ref: str, is_drop: bool) -> ResolvedRef:
        """Resolve a pin or a drop. Only a ref that was not gathered needs the project read."""
        known = self._collector.candidates.get(ref)
        if known and is_drop:
            is_whole_file = known.path in (ref, ref.removeprefix("./"))
            span = None if is_whole_file else known.span
            return ResolvedRef((ref,), inside=self._inside([Target(ref, known.path, span)]))
        if known and not known.left_out:
            return ResolvedRef((ref,), added=_pinned(self._collector, known))
        return self._look_up(ref, is_drop)

    def _look_up(self, ref: str, is_drop: bool) -> ResolvedRef:
        """Resolve a ref in the project. If that fails for a pin, the footer will say why."""
        try:
            resolved = resolve(self._collector.project, ref, base=".")
            targets = [self._as_gathered(target) for target in resolved]
            return self._drop(targets) if is_drop else self._pin(targets)
        except SatchelError as error:
            cause = error.cause if isinstance(error, Unreadable) else "no longer found"
            gone = _gone(ref, cause)
            added = () if is_drop else (gone,)
            return ResolvedRef((gone.ref,), added)

    def _pin(self, targets: list[Target]) -> ResolvedRef:
        refs = tuple(clean(target.ref) for target in targets)
        added, warnings = self._gather(targets)
        for ref in refs:
            if known := self._collector.candidates.get(ref):
                added += _pinned(self._collector, known)
        return ResolvedRef(refs, tuple(added), tuple(warnings))

    def _drop(self, targets: list[Target]) -> ResolvedRef:
        """Resolve a drop. It adds a candidate only for lines that must be kept out of a file."""
        refs = tuple(clean(target.ref) for target in targets)
        ranges = [target for target in targets if target.span and target.path in self._by_path]
        added, _ = self._gather(ranges)
        dropped = tuple(candidate for candidate in added if candidate.ref in refs)
        return ResolvedRef(refs, dropped, inside=self._inside(targets))

    def _gather(self, targets: list[Target]) -> tuple[list[Candidate], list[str]]:
        """Gather targets into a copy of the collector. Return what is new, and its warnings."""
        before, fork = self._collector.candidates, self._collector.fork()
        _add(fork, targets)
        added = [
            candidate
            for candidate in fork.candidates.values()
            if before.get(candidate.ref) is not candidate
        ]
        return added, fork.warnings

    def _as_gathered(self, target: Target) -> Target:
        """Give a target the ref of the candidate that has the very same lines, if one has.

        Nearby prints `rate 40-72`, and `tax.py:40-72` then means the item `tax.py::rate`.
        """
        if target.span and target.ref not in self._collector.candidates:
            for candidate in self._by_path.get(target.path, ()):
                if candidate.span == target.span:
                    return replace(target, ref=candidate.ref)
        return target

    def _inside(self, targets: Iterable[Target]) -> tuple[str, ...]:
        """Return the refs of the candidates that lie wholly within some files or lines."""
        refs = []
        for target in targets:
            if not target.path:
                continue
            for candidate in self._by_path.get(target.path, ()):
                if not target.span or _lies_in(candidate, target.span):
                    refs.append(candidate.ref)
        return tuple(refs)


def _lies_in(candidate: Candidate, span: Span) -> bool:
    first, last = candidate.span
    return span[0] <= first <= last <= span[1] and candidate.ref != candidate.path


def _gone(ref: str, cause: str, flags: tuple[str, ...] = ()) -> Candidate:
    """Return an empty candidate for a pin that leads nowhere, so that the footer reports it."""
    return Candidate(clean(ref), "code", "manual", Tier.PINNED, ADDED, flags=flags, left_out=cause)


def _pinned(collector: Collector, candidate: Candidate) -> tuple[Candidate, ...]:
    """Return a gathered file or unit as a pin, all of whose lines may be quoted.

    The result is empty if the candidate needs no change, as for a rule or a task.
    """
    if candidate.kind == "rule" or not candidate.path or not candidate.lines:
        return ()
    symbols = collector.symbols(candidate.path, ignored_too=True)
    rest = collector.code_units(candidate.path, candidate.span)
    pinned = replace(candidate, units=(*candidate.units, *rest))
    if candidate.origin not in ("scouted", "inferred"):
        return (pinned,)
    outline = within([Unit(*symbol.signature) for symbol in symbols], candidate.span)
    return (
        replace(pinned, origin="manual", reason=ADDED, outline=outline, symbols=tuple(symbols)),
    )


def _add(collector: Collector, targets: list[Target]) -> None:
    """Add a candidate for each target: a file, a task, a diff or a recorded run."""
    files = []
    for target in targets:
        known = collector.candidates.get(target.ref)
        if known and known.left_out:
            del collector.candidates[target.ref]  # A person may ask for what a card may not.
        if target.path:
            hop = f"{target.group or target.ref} was {ADDED}"
            candidate = file_candidate(target.ref, target.path, "manual", Tier.PINNED, ADDED, hop)
            files.append((replace(candidate, span=target.span or (1, 0)), bool(target.group)))
        elif target.task:
            _add_task(collector, target.ref, target.task)
        elif target.ref.startswith("diff:"):
            add_diff(collector, target.ref.removeprefix("diff:"), ADDED)
        else:
            from satchel.packet.gather.evidence import add_evidence

            add_evidence(collector, int(target.ref.removeprefix("evidence:")))
    add_files(collector, files)


def _add_task(collector: Collector, ref: str, task: Task) -> None:
    """Add the part of a card that a ref names, or the whole card without its history."""
    parts = parts_by_ref(task, task.parts).get(ref)
    if not parts:
        if ref not in (task.id, task.where):
            raise Unreadable(ref, "no such part of the card")
        parts = [part for part in task.parts if part.role != "history"]
    reason = f"{ADDED}, {task.status}: {task.title}"
    collector.add_text(Candidate(ref, "related", "manual", Tier.PINNED, reason), spelled(parts))
