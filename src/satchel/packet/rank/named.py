"""What a task names outright: symbols, quoted strings, and documents by their titles."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from satchel.index.kinds import is_document
from satchel.index.statements import ABOVE
from satchel.index.terms import terms, words_of
from satchel.packet.rank.mentions import own_name
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import NOT_EDITED_FOR_A_TASK
from satchel.packet.rank.suggestion import Suggestion, short_name
from satchel.records.code import Span, Unit
from satchel.records.notes import RETIRED
from satchel.records.packet import Quote, Tier
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import headings, slug

FEW_DEFINITIONS = 2  # A name with more means only the one that ranks high, if any does.
FEW_UNITS = 3  # A string that stands in more units is listed by line, and not quoted.
FEW_CALLERS = 6
CALLERS = 0.4  # Of a named symbol's least likelihood, what its callers share.
LIKELY_FILES = 5
LONG_SYMBOL = 7_000  # Characters. Of a longer class or function, the likeliest parts go in.
MOST_FILES = 12  # That are read to find one string. Past that, it is looked for in the shortlist.
IN_TITLE, IN_BODY = 0.1, 0.02  # The least likelihood of a named thing.
SORTS = "spec|specification|doc|document|guide|adr|rfc|plan|design|schema|note|policy|template"
NUMBERED = lazy_pattern(r"(?i)(?:adr|rfc|decision|doc)?[-_]?0*(\d+)\b")
DESIGN_FOLDER = lazy_pattern(r"(?i)(?:^|/)(?:spec|adr|decision|design|rfc|plan|note|proposal)s?/")
RENAMES = lazy_pattern(r"(?i)\b(?:renam|replac|remov|deprecat|migrat|delet)")

Line = tuple[str, int]


def named_code(ranking: Ranking) -> tuple[list[Suggestion], list[Quote]]:
    """Return the units that the task's names and strings lead to, and where each of those is."""
    query = ranking.query
    suggestions: list[Suggestion] = []
    quotes = []
    names = (*query.symbols, *_title_functions(ranking))
    for text in dict.fromkeys((*names, *query.strings)):
        is_name = text in names
        is_renamed = text in query.heading and bool(RENAMES.search(query.heading))
        defined = _definitions(ranking, text) if is_name else []
        meant = _meant(ranking, text, defined)
        for path, span in meant:
            suggestions.append(_symbol(ranking, text, path, span))
        if len(defined) == len(meant) == 1:
            suggestions += _callers(ranking, text, *meant[0])
        if defined and not is_renamed:
            places = [(path, span[0]) for path, span in meant or defined]
            quotes.append(Quote(text, tuple(places[:FEW_UNITS])))
            continue
        lines = None if _may_be_prose(text, query.text) else _lines_with(ranking, text)
        if lines is None or (not lines and " " in text and f"`{text}`" in query.text):
            continue  # A command or an expression that is not in the code is only an example.
        suggestions += _holders(ranking, text, lines)
        everywhere = is_renamed or not is_name
        quotes.append(Quote(text, tuple(lines if everywhere else lines[:FEW_UNITS]), everywhere))
    return suggestions, quotes


def _may_be_prose(text: str, task: str) -> bool:
    """Tell whether a word that nothing defines may be a plain name, as TypeScript is."""
    return (
        text.isalpha() and text[0].isupper() and f"`{text}" not in task and f'"{text}"' not in task
    )


def named_documents(ranking: Ranking) -> Iterator[Suggestion]:
    """Yield whole documents and settings files that the task names without giving a path."""
    reader, query = ranking.reader, ranking.query
    words = f"-{slug(query.text)}-"
    titles = {
        note.path: note.title
        for note in reader.project.notes.all
        if note.kind != "chat" and note.status not in RETIRED
    }
    for path in sorted(ranking.shortlist.others):
        first = headings(reader.lines(path)[:30])[:1] if is_document(path) else ()
        titles[path] = first[0].title if first else ""
    for path in _with_title_words(reader, query.topics):
        titles.setdefault(path, "")
    for path, title in titles.items():
        name = _name_of(path, title, query.text, words)
        if name and (lines := reader.lines(path)) and not query.is_copied_in(lines):
            yield Suggestion(
                path,
                Unit(1, len(lines)),
                sum(map(len, lines)),
                IN_TITLE,
                f'the task names "{name}"',
                (f'the task names "{name}", which is {path}',),
                kind="note" if is_document(path) else "code",
                tier=Tier.SCOPE,
                named=True,
            )


def _definitions(ranking: Ranking, text: str) -> list[tuple[str, Span]]:
    """Find a name outside the tests. Of `module.Class.method`, the longest known tail counts."""
    reader = ranking.reader
    parts = re.split(r"\.|::|#", text)
    for start in range(len(parts)):
        found = reader.project.index.definitions(".".join(parts[start:]))
        # In Rust, each `impl` goes by the name of its type.
        found = [each for each in found if each[1].kind == "type"] or found
        own = [(p, (s.start, s.end)) for p, s in found if p in reader.code.lengths]
        if own := [(path, span) for path, span in own if reader.is_open(path)]:
            return own
    # Nested functions and commands are units, though no parser reports them.
    table = ranking.table
    spans: dict[str, Span] = {}
    for path, unit in zip(table.paths, table.units, strict=True):
        if unit.name == text and unit.kind in ("function", "head"):
            spans[path] = (unit.start, unit.end)
    return list(spans.items())


def _meant(
    ranking: Ranking, text: str, defined: Sequence[tuple[str, Span]]
) -> list[tuple[str, Span]]:
    """Choose among a name's definitions. A plain word, such as `status`, must also rank high."""
    named_files = {each.path for each in ranking.shortlist.mentions}
    defined = [each for each in defined if each[0] in named_files] or defined
    is_distinct = len(words_of(text)) > 1 or text in ranking.query.heading
    if is_distinct and len(defined) <= FEW_DEFINITIONS:
        return list(defined)
    likely = ranking.likeliest_files(LIKELY_FILES)
    in_likely = [(path, span) for path, span in defined if path in likely]
    return sorted(in_likely, key=lambda each: -ranking.share_of(*each))[:1]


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
    reader, name = ranking.reader, re.split(r"\.|::|#", text)[-1]
    if len(words_of(name)) < 2:  # A one-word member could be anyone's.
        return
    importers = {edge.source for edge in reader.project.index.importers(path)}
    paths = [each for each in reader.code.may_hold(name) if each == path or each in importers]
    users = {
        (user, unit): line
        for user in paths[:MOST_FILES]
        for _, line in reversed(reader.lines_with(user, name))
        if not reader.text(user, (line, line)).lstrip().startswith(ABOVE)
        for unit in reader.units_in(user, (line, line))
        if unit.kind != "imports" and not (user == path and span[0] <= line <= span[1])
    }
    if len(paths) > MOST_FILES or len(users) > FEW_CALLERS:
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
    """Yield the units of code and settings that hold a string, if there are few."""
    reader = ranking.reader
    holders = {
        (path, unit): line
        for path, line in reversed(lines)
        if path not in reader.tests.lengths and not is_document(path)
        for unit in reader.units_in(path, (line, line))
    }
    if len(holders) <= FEW_UNITS:
        for (path, unit), line in holders.items():
            hop = f'the task quotes "{text}", which stands at {path}:{line}'
            yield _suggestion(ranking, text, path, unit, f'has "{text[:40]}"', hop, len(holders))


def _suggestion(
    ranking: Ranking, text: str, path: str, unit: Unit, reason: str, hop: str, among: int
) -> Suggestion:
    least = (IN_TITLE if text in ranking.query.heading else IN_BODY) / among
    size = len(ranking.reader.text(path, unit.span))
    likelihood = least + ranking.share_of(path, unit.span)
    return Suggestion(path, unit, size, likelihood, reason, (hop,), tier=Tier.INFERRED, named=True)


def _lines_with(ranking: Ranking, text: str) -> list[Line] | None:
    """List the lines that hold a string, in code first. None if it is too common to follow."""
    reader = ranking.reader
    if not terms(text):
        return None
    paths: list[str] = []
    for shelf in (reader.code, reader.tests, reader.texts):
        paths += (path for path in shelf.may_hold(text) if not _is_past(reader, path))
        if len(paths) > MOST_FILES:
            return None
    lines = (each for path in paths for each in reader.lines_with(path, text))
    return [each for each in lines if not ranking.query.is_copied_in(reader.lines(each[0]))]


def _is_past(reader: Reader, path: str) -> bool:
    return path in reader.texts.lengths and bool(NOT_EDITED_FOR_A_TASK.search(path))


def _with_title_words(reader: Reader, topics: frozenset[str]) -> Iterator[str]:
    """Yield files that are not code, and whose names have only words of the task."""
    paths = {path for term in topics for path in reader.texts.uses(term, "/")}
    whole = (
        path
        for path in sorted(paths)
        if topics.issuperset(terms(slug(own_name(path)).replace("-", " ")))
    )
    return islice((path for path in whole if not _is_past(reader, path)), 200)


def _name_of(path: str, title: str, text: str, words: str) -> str:
    """Return the words by which a task names a file; empty if it does not.

    A long title counts, and a record's number ("ADR 7"). A short title or a file's name counts
    where the task says what it is ("the login template"), or spells out that of a design document.
    """
    stem = own_name(path)
    number = NUMBERED.match(stem)
    record = (
        re.search(rf"(?i)\b(adr|rfc|decision|doc)[- ]?0*{number[1]}\b", text) if number else None
    )
    if record and record[1].lower() in path.lower():
        return record[0]
    if len(title.split()) > 2 and f"-{slug(title)}-" in words:
        return title
    is_spelled = len(words_of(stem)) > 1 and re.search(
        rf"(?<![\w/.-]){re.escape(stem)}(?![\w/-]|\.\w)", text
    )
    if is_spelled and is_document(path) and DESIGN_FOLDER.search(path):
        return stem
    for name in filter(None, (title, stem)):
        if f"-{slug(name)}-" in words and re.search(
            f"-the-{re.escape(slug(name))}-(?:{SORTS})-", words
        ):
            return name
    return ""
