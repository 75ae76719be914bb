"""Suggest the code that a task names outright.

A symbol brings its definition and its few callers. A quoted string brings the units that hold it,
and a cited line brings its unit. Each name and string also gets a `Quote` that says where the
project has it, so that the footer can report those that the packet lacks.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from msgspec.structs import replace

from satchel.index.features import UnitFeatures
from satchel.index.kinds import is_document
from satchel.index.statements import COMMENT_OR_DECORATOR
from satchel.index.terms import words_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.reasons import Reason, cited_line
from satchel.packet.rank.strings import Line, as_in_the_code
from satchel.packet.rank.suggestion import Place, Suggestion, short_name
from satchel.records.code import Span, Unit
from satchel.records.packet import Quote, Tier
from satchel.records.patterns import lazy_pattern

FEW_DEFINITIONS = 2  # A name with more means only the one that ranks high, if any does.
FEW_UNITS = 3  # A string that stands in no more units than this brings them all.
MANY_UNITS = 12  # A string that stands in more units than this brings none.
FEW_CALLERS = 6  # A symbol with more callers than this brings none of them.
FEW_FILES = 12  # Nor does one that may be used in more files than this.
CALLERS = 0.4  # Of a named symbol's least likelihood, what its callers share.
LIKELY_FILES = 5  # An ambiguous name must be defined in one of this many likeliest files.
LONG_SYMBOL = 7_000  # Characters. Of a longer class or function, the likeliest parts go in.
IN_TITLE, IN_BODY = 0.05, 0.02  # The least likelihood of a named thing.
CITED = 0.2  # The least likelihood of all the cited units together.
PLAIN_WORD = 0.01  # The least share of the edits at which a word such as `run` means a symbol.
COMMAND = lazy_pattern(r"[\w-]+((?: [a-z][\w-]*){1,3})")  # A program, and its subcommands.
DUNDER = lazy_pattern(r"__[a-z]+__")
RENAMES = lazy_pattern(r"(?i)\b(?:renam|replac|remov|deprecat|migrat|delet)")


def named_code(ranking: Ranking) -> tuple[list[Suggestion], list[Quote]]:
    """Return the units that the task's names and strings lead to, and where each of those is."""
    query = ranking.query
    # A bare `__init__` is a word of the language, and names no one symbol.
    names = [name for name in query.symbols if not DUNDER.fullmatch(name)]
    names += _title_functions(ranking)
    suggestions: list[Suggestion] = []
    quotes = []
    for text in dict.fromkeys((*names, *query.strings)):
        units, quote = _look_up(ranking, text, is_name=text in names)
        suggestions += units
        if quote:
            quotes.append(quote)
    suggestions += _cited(ranking)
    return suggestions, quotes


def _look_up(
    ranking: Ranking, text: str, *, is_name: bool
) -> tuple[list[Suggestion], Quote | None]:
    """Return the units that one name or string leads to, and its quote if it gets one.

    A definition is enough, unless the title asks for the name to be changed wherever it stands.
    Then, or if there is no definition, the files are searched for the text.
    """
    name, defined = _definitions(ranking, text) if is_name else _command(ranking, text)
    meant = _meant(ranking, name, defined)
    suggestions = list(_symbols(ranking, name, meant, with_callers=len(defined) == 1))
    is_renamed = _is_renamed(text, ranking.query.written_title)
    if defined and not is_renamed:
        first_lines = [(path, first) for path, (first, _) in meant or defined]
        return suggestions, Quote(name, tuple(first_lines[:FEW_UNITS]))

    text, lines = as_in_the_code(ranking, text)
    if lines is None:
        return suggestions, None
    suggestions += _holders(ranking, text, lines)
    if is_name and not is_renamed:
        return suggestions, Quote(text, tuple(lines[:FEW_UNITS]))
    return suggestions, Quote(text, tuple(lines), everywhere=True)


def _is_renamed(text: str, title: str) -> bool:
    return text in title and bool(RENAMES.search(title))


def _symbols(
    ranking: Ranking, name: str, places: Sequence[Place], *, with_callers: bool
) -> Iterator[Suggestion]:
    for path, span in places:
        yield _symbol(ranking, name, path, span)
        if with_callers:
            yield from _callers(ranking, name, path, span)


def _cited(ranking: Ranking) -> Iterator[Suggestion]:
    """Yield the units that hold the lines which the task cites, as in `cart.py:40`."""
    reader = ranking.reader
    cited: dict[tuple[str, Unit], int] = {}
    for mention in ranking.shortlist.mentions:
        if mention.certainty < 1 or mention.linked or mention.path not in ranking.table.rows:
            continue
        for span in mention.spans[:MANY_UNITS]:
            for unit in reader.units_in(mention.path, span)[:FEW_UNITS]:
                cited.setdefault((mention.path, unit), max(span[0], unit.start))
    for (path, unit), line in cited.items():
        least = CITED / max(len(cited), FEW_UNITS)
        yield _suggestion(ranking, path, unit, cited_line(path, line), least)


def _definitions(ranking: Ranking, text: str) -> tuple[str, list[Place]]:
    """Return the name as the project spells it, and its definitions outside the tests.

    Leading parts are dropped until one is found, so `order.Line.total` may give `Line.total`.
    """
    reader = ranking.reader
    parts = re.split(r"\.|::|#", text)
    for start in range(len(parts)):
        tail = ".".join(parts[start:])
        definitions = reader.project.index.definitions(tail)
        # In Rust, each `impl` goes by the name of its type, and the type is what is meant.
        types = [(path, symbol) for path, symbol in definitions if symbol.kind == "type"]
        places = []
        for path, symbol in types or definitions:
            if path in reader.code.lengths and reader.is_open(path):
                places.append((path, (symbol.start, symbol.end)))
        if places:
            return tail, places
    return text, _units_called(ranking, text)


def _command(ranking: Ranking, text: str) -> tuple[str, list[Place]]:
    """Find the code of a command that is given as it is typed, such as `shop doctor --fix`.

    Return the last subcommand that has code, and that code. For any other text there is no code.
    """
    if f"`{text}`" in ranking.query.text and (typed := COMMAND.match(text)):
        for word in reversed(typed[1].split()):
            if places := _units_called(ranking, word):
                return word, places
    return text, []


def _units_called(ranking: Ranking, name: str) -> list[Place]:
    """Find nested functions and commands in the shortlist. No parser reports them as symbols."""
    places = []
    for path, unit in zip(ranking.table.paths, ranking.table.units, strict=True):
        if unit.kind in ("function", "head") and unit.name.partition(" ")[0] == name:
            places.append((path, _function_span(ranking.reader, path, unit)))
    return places


def _meant(ranking: Ranking, name: str, defined: Sequence[Place]) -> list[Place]:
    """Return those of a name's definitions that the task means.

    Definitions in files that the task mentions are preferred. A distinctive name with few
    definitions means them all. Otherwise it means the best one in a likely file, and a plain word
    such as `status` means even that one only if it ranks high.
    """
    mentioned = {mention.path for mention in ranking.shortlist.mentions}
    defined = _in_files(defined, mentioned) or defined
    is_distinctive = len(words_of(name)) > 1 or name in ranking.query.written_title
    if is_distinctive and len(defined) <= FEW_DEFINITIONS:
        return list(defined)
    likely = _in_files(defined, ranking.likeliest_files(LIKELY_FILES))
    if not likely:
        return []
    best = max(likely, key=lambda place: ranking.share_of(*place))
    if is_distinctive or ranking.share_of(*best) >= PLAIN_WORD:
        return [best]
    return []


def _in_files(places: Sequence[Place], paths: Container[str]) -> list[Place]:
    return [(path, span) for path, span in places if path in paths]


def _symbol(ranking: Ranking, name: str, path: str, span: Span) -> Suggestion:
    """Suggest a symbol whole. Of a very long one, suggest the first unit; others may be guessed."""
    units = ranking.reader.units_in(path, span) or [Unit(*span)]
    unit = units[0]
    if len(units) > 1 and ranking.reader.size(path, span) <= LONG_SYMBOL:
        kind = "function" if unit.kind == "head" else "class"
        unit = Unit(*span, name=unit.name, kind=kind)
    summary = f"the task names {name}"
    reason = Reason(summary, f"{summary}, which is defined at {path}:{span[0]}")
    suggestion = _suggestion(ranking, path, unit, reason, _least_likelihood(ranking, name))
    return replace(suggestion, symbol=name)


def _callers(ranking: Ranking, text: str, path: str, span: Span) -> Iterator[Suggestion]:
    """Yield the few units that use a named symbol: in its own file, and in those that import it."""
    reader, name = ranking.reader, text.rpartition(".")[2]
    if len(words_of(name)) < 2:  # A one-word member could be anyone's.
        return
    importers = {edge.source for edge in reader.project.index.importers(path)}
    files = [file for file in reader.code.may_hold(name) if file == path or file in importers]
    callers = _units_using(reader, name, files[:FEW_FILES], definition=(path, span))
    if len(files) > FEW_FILES or len(callers) > FEW_CALLERS:
        return
    for (file, unit), line in callers.items():
        reason = Reason(f"uses {name}", f"{file}:{line} uses {name}")
        least = CALLERS * _least_likelihood(ranking, text) / len(callers)
        yield _as_guess(_suggestion(ranking, file, unit, reason, least))


def _units_using(
    reader: Reader, name: str, files: Iterable[str], definition: Place
) -> dict[tuple[str, Unit], int]:
    """Map each unit of some files that uses a name to the first line on which it does.

    Imports, comments, decorators and the name's own definition do not count.
    """
    home, (first, last) = definition
    first_uses = {}
    for file in files:
        for line in reversed(reader.lines_with(file, name)):
            is_in_definition = file == home and first <= line <= last
            text = reader.text(file, (line, line)).lstrip()
            if is_in_definition or text.startswith(COMMENT_OR_DECORATOR):
                continue
            for unit in reader.units_in(file, (line, line)):
                if unit.kind != "imports":
                    first_uses[file, unit] = line
    return first_uses


def _title_functions(ranking: Ranking) -> list[str]:
    """Return the plain words of the title that are functions of a file which the task names.

    In "merge drops rows, see frame.py", `merge` may be one. This is tried only if nothing in the
    title is written as a symbol.
    """
    table, title = ranking.table, ranking.query.written_title
    if any(name in title for name in ranking.query.symbols):
        return []
    words = set(re.findall(r"\w+", title))
    functions = []
    for mention in ranking.shortlist.mentions:
        if mention.certainty != 1 or mention.linked:
            continue
        for row in table.rows.get(mention.path, ()):
            unit = table.units[row].unit()
            if unit.kind in ("function", "head") and short_name(unit) in words:
                functions.append(short_name(unit))
    return functions


def _holders(ranking: Ranking, text: str, lines: Sequence[Line]) -> Iterator[Suggestion]:
    """Yield the units of code and settings that hold a string, given the lines that have it.

    If there are only a few, they count as named. Otherwise they compete as guesses.
    """
    reader = ranking.reader
    holders = _units_at(reader, lines)
    if len(holders) > MANY_UNITS:
        return
    # One word of code, such as `functools.wraps`, also stands in unrelated files.
    is_distinctive = " " in text or text in ranking.query.written_title
    for (path, unit), line in holders.items():
        hop = f'the task quotes "{text}", which stands at {path}:{line}'
        reason = Reason(f'has "{text[:40]}"', hop)
        least = _least_likelihood(ranking, text) / len(holders)
        suggestion = _suggestion(ranking, path, _with_its_body(reader, path, unit), reason, least)
        if len(holders) <= FEW_UNITS and (is_distinctive or path in ranking.likely_files):
            yield suggestion
        else:
            yield _as_guess(suggestion)


def _units_at(reader: Reader, lines: Sequence[Line]) -> dict[tuple[str, Unit], int]:
    """Map each unit that has some of these lines to the first. Tests and documents are left out."""
    first_lines = {}
    for path, line in reversed(lines):
        if path not in reader.tests.lengths and not is_document(path):
            for unit in reader.units_in(path, (line, line)):
                first_lines[path, unit] = line
    return first_lines


def _with_its_body(reader: Reader, path: str, unit: Unit) -> Unit:
    """Widen the head of a long function to all of the function, unless that is very long."""
    if unit.kind != "head":
        return unit
    function = Unit(*_function_span(reader, path, unit), name=unit.name, kind="function")
    return function if reader.size(path, function.span) <= LONG_SYMBOL else unit


def _function_span(reader: Reader, path: str, first: Unit | UnitFeatures) -> Span:
    """Return the lines of the function that starts with a unit: that unit, and its blocks."""
    head = (first.start, first.end)
    ends = (block.end for block in reader.units(path) if block.head == head)
    return first.start, max(ends, default=first.end)


def _least_likelihood(ranking: Ranking, text: str) -> float:
    return IN_TITLE if text in ranking.query.written_title else IN_BODY


def _suggestion(
    ranking: Ranking, path: str, unit: Unit, reason: Reason, least: float
) -> Suggestion:
    """Suggest a unit as named. Its likelihood is `least` plus its share in the ranking."""
    return Suggestion(
        path,
        unit,
        size=ranking.reader.size(path, unit.span),
        likelihood=least + ranking.share_of(path, unit.span),
        reason=reason.summary,
        chain=(reason.hop,),
        tier=Tier.INFERRED,
        named=True,
    )


def _as_guess(suggestion: Suggestion) -> Suggestion:
    """Make a suggestion compete with the guesses, so that it is quoted only if it scores well."""
    return replace(suggestion, tier=Tier.NEARBY, named=False)
