"""Find the task's own words in other text, so that a packet says them once."""

from collections.abc import Sequence
from itertools import groupby

from satchel.records.code import Span, Unit
from satchel.records.packet import Candidate
from satchel.sources.markdown import slug

WORTH_A_POINTER = 120  # Characters. A shorter repeat costs less than saying that it is one.
COPY = 2 / 3  # A file that holds this much of the task's text is the task's file, or a copy.


class TaskText:
    """The lines of a task, compared without their case, spacing and punctuation."""

    def __init__(self, task: Candidate, title: str) -> None:
        self._ref = task.ref
        self._keys = {"", slug(title), *map(slug, task.lines)}
        self._size = sum(map(len, task.lines))

    def repeats_in(self, candidate: Candidate) -> tuple[Unit, ...]:
        """Return the runs of a candidate's lines that the task says too.

        A task may quote a passage of a document that is to be edited. That passage stays where
        it is, so a file has repeats only if it holds most of the task.
        """
        runs = self._runs(candidate.lines, candidate.span)
        repeated = sum(size for _, size in runs)
        if candidate.path and repeated < COPY * self._size:
            return ()
        return tuple(Unit(*span, name=self._ref) for span, _ in runs)

    def _runs(self, lines: Sequence[str], span: Span) -> list[tuple[Span, int]]:
        """Return each run of known lines that is long enough to be replaced, with its size."""
        runs = []
        numbers = range(span[0], span[1] + 1)
        for is_known, group in groupby(numbers, lambda line: slug(lines[line - 1]) in self._keys):
            if not is_known:
                continue
            run = list(group)
            first, last = run[0], run[-1]
            # Blank lines and bare punctuation continue a run, but do not count towards its size.
            size = sum(len(line) for line in lines[first - 1 : last] if slug(line))
            if size > WORTH_A_POINTER:
                runs.append(((first, last), size))
        return runs
