"""What a task names outright: symbols, with their callers, and quoted strings."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.index.features import UnitFeatures
from satchel.index.kinds import is_document
from satchel.index.statements import ABOVE
from satchel.index.terms import terms, words_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import is_record_or_rule
from satchel.packet.rank.suggestion import Place, Suggestion, short_name
from satchel.records.code import Span, Unit
from satchel.records.packet import Quote, Tier
from satchel.records.patterns import lazy_pattern

FEW_DEFINITIONS = 2  # A name with more means only the one that ranks high, if any does.
FEW_UNITS = 3  # A string that stands in no more units than this brings them all.
MANY_UNITS = 12
FEW_CALLERS = 6
CALLERS = 0.4  # Of a named symbol's least likelihood, what its callers share.
LIKELY_FILES = 5
LONG_SYMBOL = 7_000  # Characters. Of a longer class or function, the likeliest parts go in.
FEW_FILES = 12
MOST_FILES, MOST_FILES_FOR_TITLE = 30, 200  # That are read to find one string.
IN_TITLE, IN_BODY = 0.05, 0.02  # The least likelihood of a named thing.
CITED = 0.2  # The least likelihood of all the cited units together.
PLAIN_WORD = 0.01  # The least share of the edits at which a word such as `run` means a symbol.
COMMAND = lazy_pattern(r"[\w-]+((?: [a-z][\w-]*){1,3})")
LANGUAGES_OWN = lazy_pattern(r"__[a-z]+__")
RENAMES = lazy_pattern(r"(?i)\b(?:renam|replac|remov|deprecat|migrat|delet)")

Line = tuple[str, int]


def named_code(ranking: Ranking) -> tuple[list[Suggestion], list[Quote]]:
    """Return the units that the task's names and strings lead to, and where each of those is."""
    query = ranking.query
    suggestions: list[Suggestion] = []
    quotes = []
    # A bare `__init__` is a word of the language, and names no one symbol.
    symbols = [name for name in query.symbols if not LANGUAGES_OWN.fullmatch(name)]
    names = (*symbols, *_title_functions(ranking))
    for text in dict.fromkeys((*names, *query.strings)):
        name, defined = _definitions(ranking, text) if text in names else _command(ranking, text)
        meant = _meant(ranking, name, defined)
        suggestions += (_symbol(ranking, name, path, span) for path, span in meant)
        if len(defined) == len(meant) == 1:
            suggestions += _callers(ranking, name, *meant[0])
        is_renamed = text in query.heading and bool(RENAMES.search(query.heading))
        if defined and not is_renamed:
            places = [(path, span[0]) for path, span in meant or defined]
            quotes.append(Quote(name, tuple(places[:FEW_UNITS])))
        elif (lines := _lines_with(ranking, text)) is not None:
            suggestions += _holders(ranking, text, lines)
            everywhere = is_renamed or text not in names
            quotes.append(
                Quote(text, tuple(lines if everywhere else lines[:FEW_UNITS]), everywhere)
            )
    suggestions += _cited(ranking)
    return suggestions, quotes


def _cited(ranking: Ranking) -> Iterator[Suggestion]:
    """Yield the units that hold the lines which the task cites, as in `cart.py:40`."""
    reader = ranking.reader
    cited: dict[tuple[str, Unit], int] = {}
    for mention in ranking.shortlist.mentions:
        if mention.sure < 1 or mention.linked or mention.path not in ranking.table.rows:
            continue
        for span in mention.spans[:MANY_UNITS]:
            for unit in reader.units_in(mention.path, span)[:FEW_UNITS]:
                cited.setdefault((mention.path, unit), max(span[0], unit.start))
    for (path, unit), line in cited.items():
        size = len(reader.text(path, unit.span))
        likelihood = CITED / max(len(cited), FEW_UNITS) + ranking.share_of(path, unit.span)
        reason, hop = f"the task points at line {line}", f"the task points at {path}:{line}"
        yield Suggestion(
            path, unit, size, likelihood, reason, (hop,), tier=Tier.INFERRED, named=True
        )


def _definitions(ranking: Ranking, text: str) -> tuple[str, list[Place]]:
    """Find a name outside the tests. Of `order.Line.total`, the longest known tail counts."""
    reader = ranking.reader
    parts = re.split(r"\.|::|#", text)
    for start in range(len(parts)):
        tail = ".".join(parts[start:])
        found = reader.project.index.definitions(tail)
        # In Rust, each `impl` goes by the name of its type.
        found = [each for each in found if each[1].kind == "type"] or found
        in_code = (each for each in found if each[0] in reader.code.lengths)
        places = [(path, (each.start, each.end)) for path, each in in_code if reader.is_open(path)]
        if places:
            return tail, places
    return text, _units_called(ranking, text)


def _command(ranking: Ranking, text: str) -> tuple[str, list[Place]]:
    """Find the code of a command that is given as it is typed, such as `shop doctor --fix`."""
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


def _meant(ranking: Ranking, text: str, defined: Sequence[Place]) -> list[Place]:
    """Choose among a name's definitions. A plain word, such as `status`, must also rank high."""
    named_files = {each.path for each in ranking.shortlist.mentions}
    defined = [each for each in defined if each[0] in named_files] or defined
    is_distinct = len(words_of(text)) > 1 or text in ranking.query.heading
    if is_distinct and len(defined) <= FEW_DEFINITIONS:
        return list(defined)
    likely = ranking.likeliest_files(LIKELY_FILES)
    in_likely = [(path, span) for path, span in defined if path in likely]
    best = sorted(in_likely, key=lambda each: -ranking.share_of(*each))[:1]
    return [place for place in best if is_distinct or ranking.share_of(*place) >= PLAIN_WORD]


def _symbol(ranking: Ranking, text: str, path: str, span: Span) -> Suggestion:
    """Suggest a symbol whole. Of a very long one, ranking picks the parts, after its opening."""
    units = ranking.reader.units_in(path, span) or [Unit(*span)]
    unit = units[0]
    if len(units) > 1 and len(ranking.reader.text(path, span)) <= LONG_SYMBOL:
        unit = Unit(*span, name=unit.name, kind="function" if unit.kind == "head" else "class")
    hop = f"the task names {text}, which is defined at {path}:{span[0]}"
    found = _suggestion(ranking, text, path, unit, f"the task names {text}", hop, 1)
    return replace(found, symbol=text)


def _callers(ranking: Ranking, text: str, path: str, span: Span) -> Iterator[Suggestion]:
    """Yield the few units that use a named symbol: in its own file, and in those that import it."""
    reader, name = ranking.reader, text.rpartition(".")[2]
    if len(words_of(name)) < 2:  # A one-word member could be anyone's.
        return
    importers = {edge.source for edge in reader.project.index.importers(path)}
    paths = [each for each in reader.code.may_hold(name) if each == path or each in importers]
    users = {
        (user, unit): line
        for user in paths[:FEW_FILES]
        for _, line in reversed(reader.lines_with(user, name))
        if not reader.text(user, (line, line)).lstrip().startswith(ABOVE)
        for unit in reader.units_in(user, (line, line))
        if unit.kind != "imports" and not (user == path and span[0] <= line <= span[1])
    }
    if len(paths) > FEW_FILES or len(users) > FEW_CALLERS:
        return
    share = CALLERS * (IN_TITLE if text in ranking.query.heading else IN_BODY) / max(len(users), 1)
    for (user, unit), line in users.items():
        size, likelihood = (
            len(reader.text(user, unit.span)),
            share + ranking.share_of(user, unit.span),
        )
        yield Suggestion(
            user, unit, size, likelihood, f"uses {name}", (f"{user}:{line} uses {name}",)
        )


def _title_functions(ranking: Ranking) -> list[str]:
    """Return the plain words of the title that are functions of a file which the task names."""
    table, words = ranking.table, set(re.findall(r"\w+", ranking.query.heading))
    if any(name in ranking.query.heading for name in ranking.query.symbols):
        return []
    named = (each for each in ranking.shortlist.mentions if each.sure == 1 and not each.linked)
    units = (table.units[row].unit() for each in named for row in table.rows.get(each.path, ()))
    functions = (short_name(unit) for unit in units if unit.kind in ("function", "head"))
    return [name for name in functions if name in words]


def _holders(ranking: Ranking, text: str, lines: Sequence[Line]) -> Iterator[Suggestion]:
    """Yield the units of code and settings that hold a string. More than a few must compete."""
    reader = ranking.reader
    holders = {
        (path, unit): line
        for path, line in reversed(lines)
        if path not in reader.tests.lengths and not is_document(path)
        for unit in reader.units_in(path, (line, line))
    }
    if len(holders) > MANY_UNITS:
        return
    # One word of code, such as `functools.wraps`, also stands in files that have no bearing.
    is_telling = " " in text or text in ranking.query.heading
    for (path, unit), line in holders.items():
        hop = f'the task quotes "{text}", which stands at {path}:{line}'
        whole = _with_its_body(reader, path, unit)
        found = _suggestion(ranking, text, path, whole, f'has "{text[:40]}"', hop, len(holders))
        if len(holders) <= FEW_UNITS and (is_telling or path in ranking.likely_files):
            yield found
        else:
            yield replace(found, tier=Tier.NEARBY, named=False)


def _with_its_body(reader: Reader, path: str, unit: Unit) -> Unit:
    """Widen the head of a long function to all of the function, unless that is very long."""
    if unit.kind != "head":
        return unit
    function = Unit(*_function_span(reader, path, unit), name=unit.name, kind="function")
    return function if len(reader.text(path, function.span)) <= LONG_SYMBOL else unit


def _function_span(reader: Reader, path: str, first: Unit | UnitFeatures) -> Span:
    """Return the lines of the function that starts with a unit: that unit, and its blocks."""
    head = (first.start, first.end)
    ends = (block.end for block in reader.units(path) if block.head == head)
    return first.start, max(ends, default=first.end)


def _suggestion(
    ranking: Ranking, text: str, path: str, unit: Unit, reason: str, hop: str, among: int
) -> Suggestion:
    least = (IN_TITLE if text in ranking.query.heading else IN_BODY) / among
    size = len(ranking.reader.text(path, unit.span))
    likelihood = least + ranking.share_of(path, unit.span)
    return Suggestion(path, unit, size, likelihood, reason, (hop,), tier=Tier.INFERRED, named=True)


def _lines_with(ranking: Ranking, text: str) -> list[Line] | None:
    """List the lines that hold a string, in code first. None if that would tell nothing."""
    reader, query = ranking.reader, ranking.query
    if not terms(text) or _may_be_prose(text, query.text):
        return None
    paths = sorted(reader.code.may_hold(text), key=lambda path: path not in ranking.table.rows)
    paths += reader.tests.may_hold(text)
    paths += (path for path in reader.texts.may_hold(text) if not is_record_or_rule(path))
    if len(paths) > FEW_FILES and len(words_of(text)) == 1:
        return None  # A common word.
    most = MOST_FILES_FOR_TITLE if text in query.heading else MOST_FILES
    holding = (path for path in paths[:most] if text in reader.whole(path))
    own = (path for path in holding if not query.is_copied_in(reader.whole(path)))
    lines = [each for path in own for each in reader.lines_with(path, text)]
    # A command or an expression that is not in the code is only an example.
    is_example = " " in text and f"`{text}`" in query.text
    return None if not lines and (is_example or len(paths) > most) else lines


def _may_be_prose(text: str, task: str) -> bool:
    """Tell whether a word that nothing defines may be a plain name, as TypeScript is."""
    is_quoted = f"`{text}" in task or f'"{text}"' in task
    return text.isalpha() and text[0].isupper() and not is_quoted
