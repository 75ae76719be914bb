"""Hand choices, turned into candidates and a choice for each."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.refs import Target, resolve
from satchel.index.pieces import pieces
from satchel.packet.gather.card import parts_by_ref, spelled
from satchel.packet.gather.collector import Collector, clean, within
from satchel.packet.gather.files import add_diff, add_files, file_candidate
from satchel.records.errors import SatchelError, Unreadable
from satchel.records.packet import Candidate, Choice, Gathered, Tier

ADDED = "added by hand"


class Meaning(Struct, frozen=True):
    """What one ref means here: the items that it names, and the candidates that a pin adds."""

    refs: tuple[str, ...]
    added: tuple[Candidate, ...] = ()
    warnings: tuple[str, ...] = ()


class Hands:
    """Applies choices to what was gathered. Each ref is looked up once, and on its own, so the
    result does not depend on which choices were tried before."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._gathered = collector.gathered()
        self._paths = {each.path for each in self._gathered.candidates}
        self._meanings: dict[tuple[str, bool], Meaning] = {}

    def apply(self, choices: Iterable[Choice]) -> tuple[Gathered, dict[str, Choice]]:
        chosen: dict[str, Choice] = {}
        added: dict[str, Candidate] = {}
        warnings = list(self._gathered.warnings)
        for choice in choices:
            key = (choice.ref, choice.detail == "omitted")
            if key not in self._meanings:
                self._meanings[key] = self._meaning(*key)
            meaning = self._meanings[key]
            chosen |= dict.fromkeys(meaning.refs, choice)
            added |= {each.ref: each for each in meaning.added}
            warnings += meaning.warnings
        candidates = self._collector.candidates | dict(sorted(added.items()))
        gathered = replace(
            self._gathered,
            candidates=tuple(candidates.values()),
            warnings=tuple(dict.fromkeys(warnings)),
        )
        return gathered, chosen

    def _meaning(self, ref: str, drops: bool) -> Meaning:
        base = self._collector
        known = base.candidates.get(ref)
        if known and (drops or not known.left_out):
            return Meaning((ref,), () if drops else _widened(base, known))
        fork = base.fork()
        try:
            targets = resolve(base.project, ref, base=".")
            # A drop adds nothing, unless it names lines that must be kept out of a file.
            wanted = [t for t in targets if not drops or (t.span and t.path in self._paths)]
            _add(fork, wanted)
        except SatchelError as error:
            cause = error.cause if isinstance(error, Unreadable) else "no longer found"
            gone = Candidate(clean(ref), "code", "manual", Tier.PINNED, ADDED, left_out=cause)
            return Meaning((gone.ref,), () if drops else (gone,))
        refs = tuple(clean(target.ref) for target in targets)
        added = [
            each for each in fork.candidates.values() if base.candidates.get(each.ref) is not each
        ]
        for each in filter(None, map(base.candidates.get, () if drops else refs)):
            added += _widened(base, each)
        return Meaning(refs, tuple(added), tuple(fork.warnings))


def _widened(collector: Collector, candidate: Candidate) -> tuple[Candidate, ...]:
    """Let a pinned file's excerpt go on past the pieces that inference picked."""
    if candidate.kind == "rule" or not candidate.path or not candidate.lines:
        return ()
    symbols = collector.symbols(candidate.path, "".join(candidate.lines))
    rest = within(pieces(candidate.lines, symbols), candidate.span)
    return (replace(candidate, pieces=(*candidate.pieces, *rest)),)


def _add(collector: Collector, targets: list[Target]) -> None:
    files = []
    for target in targets:
        if (known := collector.candidates.get(target.ref)) and known.left_out:
            del collector.candidates[target.ref]  # A person may ask for what a card may not.
        if target.path:
            hop = f"{target.group or target.ref} was {ADDED}"
            candidate = file_candidate(target.ref, target.path, "manual", Tier.PINNED, ADDED, hop)
            files.append((replace(candidate, span=target.span or (1, 0)), bool(target.group)))
        elif task := target.task:
            parts = parts_by_ref(task, task.parts).get(target.ref)
            if not parts and target.ref not in (task.id, task.where):
                raise Unreadable(target.ref, "no such part of the card")
            reason = f"{ADDED}, {task.status}: {task.title}"
            text = spelled(parts or (part for part in task.parts if part.role != "history"))
            collector.add_text(
                Candidate(target.ref, "related", "manual", Tier.PINNED, reason), text
            )
        elif target.ref.startswith("diff:"):
            add_diff(collector, target.ref.removeprefix("diff:"), ADDED)
        else:
            from satchel.packet.gather.evidence import add_evidence

            add_evidence(collector, int(target.ref.removeprefix("evidence:")))
    add_files(collector, files)
