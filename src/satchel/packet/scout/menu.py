"""Write the menu: the prompt from which a model picks a task's code.

It has the instructions, the task, outlines of the likeliest units, and a few short lists of other
places to look. Each other part has a limit of its own, and the outlines get the room that is left.
The menu is sent to a model, so all that it quotes is redacted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from satchel.graph.scope import Scoped
from satchel.index.terms import common_prefix, flattened, words_of
from satchel.packet.gather.card import spelled
from satchel.packet.gather.collector import clean, safe_lines
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.named import named_code
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.references import EditSite
from satchel.packet.rank.suggestion import short_name
from satchel.packet.rank.tests import likely_tests
from satchel.packet.render.formats import fenced
from satchel.records.code import Unit
from satchel.records.tasks import Task
from satchel.records.text import one_line

LIMIT = 24_000  # Characters.
# The most characters for each part.
TASK = 6_000
HITS = 1_800
TESTS = 700
NAMES = 1_400
ASKED = 8_000
LEAST_SHARE = 0.00003  # Of a unit that is outlined. A task with a clear aim gets a shorter menu.
HINTED = 90  # Of the likeliest units, each shows its line that is most like the task.
HINT = 72  # Characters of such a line.
MOST_HITS = 5  # Of one string.
THREE_WORDS = re.compile(r"\w\W+\w+\W+\w")

INSTRUCTIONS = """\
You are choosing the code that another engineer will be given to do the task below. They should be
able to start editing at once, without opening a file. You cannot open files: decide from the
outlines, which give each unit as `FIRST-LAST name | one of its lines`, likeliest file first. The
order is only a guess from words, and a gap in the numbers is code that is not listed.

Answer with one line for each unit, the surest first, and nothing else:

edit PATH:FIRST-LAST a few words on why
read PATH:FIRST-LAST a few words on why

`edit` is a unit that may change, or beside which new code will go. First work out the whole change.
Go through every layer that it touches: types and their constructors, callers, each other place that
does the same job, options and help text, registrations, and the imports of each file that needs a
new one. Where the change could be made in more than one place, name each: a missing unit costs the
engineer far more than a spare one. `read` is a unit that must be understood: the callers and
callees on the path that fails, a type, an example to follow. Pick about 400 lines in all, and fewer
only if the task is trivial. If they do not all fit, the last ones are only listed.
"""
MAY_ASK = """\
If what you need is plainly missing, you may once answer instead with up to five lines of
`more PATH` (a file's whole outline) or `search TEXT` (the lines that hold it).
"""


class Menu:
    """Writes the menu for one ranking."""

    def __init__(self, ranking: Ranking, task: Task, scope: Sequence[Scoped]) -> None:
        self._ranking, self._task, self._scope = ranking, task, scope
        self._reader = ranking.reader
        self._safe: dict[str, list[str]] = {}
        key_terms = ranking.shortlist.key_terms
        self._prefixes = {common_prefix(term): gain for term, gain in key_terms.items()}

    def text(self, asked_for: str | None = None) -> str:
        """Return the menu. A second one holds what the model `asked_for`, and is the last."""
        may_ask = MAY_ASK if asked_for is None else ""
        top = f"{INSTRUCTIONS}{may_ask}\n# Task\n{fenced(self._task_text())}\n"
        other_files = "Other files that match; a short one can be picked whole"
        rest = [
            _section("What you asked for", (asked_for or "").splitlines(keepends=True), ASKED),
            _section("Lines that hold the task's names and strings", self._hits(), HITS),
            _section("Tests", self._tests(), TESTS),
            _section(other_files, self._other_files(), NAMES),
        ]
        room = LIMIT - len(top) - sum(map(len, rest))
        return "".join((top, self._outlines(room), *rest))

    def outline(self, path: str) -> str:
        """Return the whole outline of one file."""
        rows = (self._row(path, unit, hinted=False) for unit in self._reader.units(path))
        return "".join((self._file_row(path), *rows))

    def _task_text(self) -> str:
        task = self._task
        brief = spelled(part for part in task.parts if part.role in task.brief_roles)
        lines = safe_lines(f"{task.title}\n\n{brief}\n")
        text = "".join(_leading(lines, TASK, cut=True))
        # The fence must be longer than any run of backticks, so a huge run would break the limit.
        return re.sub("`{20,}", "`" * 20, text)

    def _outlines(self, room: int) -> str:
        """Outline the likeliest units that fit, by file. A gap in the numbers is other code."""
        title = "# Outlines\n"
        parts = [title]
        for path, texts in self._rows_that_fit(room - len(title) - 1).items():
            if texts:
                parts.append(self._file_row(path))
                parts += [texts[row] for row in sorted(texts)]
        return "".join((*parts, "\n"))

    def _rows_that_fit(self, room: int) -> dict[str, dict[int, str]]:
        """Write the outline of one unit after another, the likeliest first, until `room` is spent.

        The result has each ranked file, likeliest first, with these texts by their units' rows.
        """
        table, shares = self._ranking.table, self._ranking.shares
        files = self._ranking.likeliest_files(len(table.rows))
        texts: dict[str, dict[int, str]] = {path: {} for path in files}
        likeliest_first = sorted(range(len(shares)), key=lambda row: -shares[row])
        for place, row in enumerate(likeliest_first):
            path, unit = table.paths[row], table.units[row]
            if shares[row] < LEAST_SHARE:
                break
            is_opening_comment = unit.start == 1 and not unit.kind and 2 * unit.prose > unit.end
            if is_opening_comment:  # Such as a licence.
                continue
            text = self._row(path, unit.unit(), hinted=place < HINTED)
            room -= len(text)
            if not texts[path]:
                room -= len(self._file_row(path))
            if room < 0:
                break
            texts[path][row] = text
        return texts

    def _file_row(self, path: str) -> str:
        return f"## {clean(path)} ({len(self._reader.lines(path))} lines)\n"

    def _row(self, path: str, unit: Unit, *, hinted: bool) -> str:
        """Return a unit's line of an outline: `FIRST-LAST name | one of its lines`.

        The quoted line is there if the unit is `hinted`, or has no name of its own.
        """
        name = short_name(unit)
        if " " not in name and (hinted or len(words_of(name)) == 1):  # With its class.
            name = ".".join(unit.name.split(".")[-2:])
        if " " in name:  # A title, which could hold anything.
            name = clean(name)
        label = {"imports": "imports", "block": f"in {name}", "head": f"head of {name}"}
        row = f"{unit.start}-{unit.end} {label.get(unit.kind, name)}".rstrip()
        wants_hint = unit.kind != "imports" and (hinted or unit.kind in ("", "block"))
        hint = self._telling_line(path, unit) if wants_hint else ""
        return f"{row} | {hint}\n" if hint else f"{row}\n"

    def _telling_line(self, path: str, unit: Unit) -> str:
        """Return the line of a unit with most of the task's words, or else its first long one."""
        lines = [line.strip() for line in self._lines(path)[unit.start - 1 : unit.end]]
        telling = [line for line in lines if len(line) > 12 and THREE_WORDS.search(line)]
        if unit.kind not in ("", "block"):  # Its row already has its name, so skip the signature.
            name = short_name(unit)
            telling = [line for line in telling if name not in line]

        def likeness(line: str) -> float:
            plain = flattened(line[:HINT])
            return sum(gain for prefix, gain in self._prefixes.items() if prefix in plain)

        return one_line(max(telling, key=likeness, default=""), HINT)

    def _hits(self) -> Iterator[str]:
        """Yield where the task's names and strings are, taking them in turns."""
        _, quotes = named_code(self._ranking)
        places = []
        for turn in range(MOST_HITS):
            places += [quote.places[turn] for quote in quotes if turn < len(quote.places)]
        for path, line in dict.fromkeys(places):
            text = "".join(self._lines(path)[line - 1 : line]).strip()
            yield f"{clean(path)}:{line}: {one_line(text, HINT)}\n"

    def _tests(self) -> Iterator[str]:
        """Yield the few tests that are nearest to the likeliest files."""
        ranking = self._ranking
        likely = ranking.likeliest_files(3).items()
        edits = [EditSite(path, (1, 1), "", share) for path, share in likely]
        in_scope = {link.path for link in self._scope}
        key_terms = ranking.shortlist.key_terms
        for test in likely_tests(self._reader, ranking.query, key_terms, edits, in_scope):
            yield f"{clean(test.path)}:{self._row(test.path, test.unit, hinted=False)}"

    def _other_files(self) -> Iterator[str]:
        """Yield the names of files in scope, and of the next best code, tests and documents."""
        reader, key_terms = self._reader, self._ranking.shortlist.key_terms
        paths = [link.path for link in self._scope if not link.group and not link.left_out]
        for shelf, count in ((reader.code, 45), (reader.tests, 4), (reader.texts, 6)):
            scores = Matches(shelf, key_terms).in_text(key_terms)
            paths += islice(sorted(scores, key=lambda path: (-scores[path], path)), count)
        for path in dict.fromkeys(paths):
            is_open = reader.is_open(path) and not reader.project.tree.refusal(path)
            if is_open and path not in self._ranking.table.rows:
                yield f"{clean(path)}\n"

    def _lines(self, path: str) -> list[str]:
        """Return a file's redacted lines. The reader's own lines must never be quoted."""
        if path not in self._safe:
            self._safe[path] = safe_lines("".join(self._reader.lines(path)), path)
        return self._safe[path]


def _section(title: str, rows: Iterable[str], limit: int) -> str:
    body = "".join(_leading(rows, limit))
    return f"# {title}\n{body}\n" if body else ""


def _leading(rows: Iterable[str], limit: int, *, cut: bool = False) -> Iterator[str]:
    """Yield rows while they fit. With `cut`, end with as much of the next as does, and say so."""
    for row in rows:
        if len(row) > limit:
            if cut:
                yield f"{row[:limit]}\n[the rest is cut]\n"
            return
        limit -= len(row)
        yield row
