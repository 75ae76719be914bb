"""Notes: satchel's own, decision records, and Backlog.md's documents and decisions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from satchel.records.errors import Ambiguous, Unreadable
from satchel.records.notes import Note
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Problem
from satchel.sources.files import Tree
from satchel.sources.front_matter import FrontMatter
from satchel.sources.markdown import headings, prose
from satchel.sources.paths import composed
from satchel.sources.secrets import redacted
from satchel.sources.trackers import backlog
from satchel.sources.trackers.cards import Card
from satchel.sources.trackers.fields import problem_of

OWN_FOLDER = ".satchel/notes"
DECISION_FOLDERS = (
    "adr",
    *(
        f"{docs}/{name}"
        for docs in ("doc", "docs")
        for name in ("adr", "adrs", "decisions", "architecture/adr", "architecture/decisions")
    ),
)
NUMBERED = lazy_pattern(r"(?:adr|decision)?[-_ ]?(\d{1,9})(?!\d)", re.IGNORECASE)
NOT_A_NOTE = lazy_pattern(r"(readme|index|toc|((adr|\d+)[-_])*template)\.md", re.IGNORECASE)
STATUS_LINE = lazy_pattern(r"[-*|> ]*status[* ]*[:|][* ]*(.+)", re.IGNORECASE)
REPLACES = lazy_pattern(r"super[sc]ede(s|d[-_ ]by)\b(.{0,400})", re.IGNORECASE)
LINKED = lazy_pattern(r"\]\(<?([^()#>]+\.md)")
CITED = lazy_pattern(r"(?:\b(?:adr|decision)[-_ ]?|^\W*)(\d{1,9})\b", re.IGNORECASE)


class ParsedNote(Struct, frozen=True):
    """A note as its own file has it: other notes are still named as they were typed."""

    note: Note
    supersedes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


class Notes:
    """The notes that can be linked by name, with their relations filled in on both sides."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        kinds = dict(_find(tree))
        stamps = {path: tree.stamp(path) for path in kinds}
        parsed = tree.cache.each("notes", stamps, ParsedNote, lambda p: _read(tree, p, kinds[p]))
        self._paths: dict[str, list[str]] = defaultdict(list)
        for path, each in parsed.items():
            for name in _names(each.note):
                self._paths[name].append(path)
        problems = [problem for each in parsed.values() for problem in each.problems]
        self._notes = self._relate(parsed, problems)
        self.all = tuple(self._notes[path] for path in parsed)
        self.problems = tuple(problems)

    def named(self, name: str) -> Note | None:
        """Find a note by its name, in any case. Raises Ambiguous if several have it."""
        paths = self._paths.get(_key(name), [])
        if len(paths) > 1:
            raise Ambiguous(name, paths)
        return self._notes[paths[0]] if paths else None

    def at(self, path: str) -> Note:
        """Return any Markdown file as a note."""
        if path in self._notes:
            return self._notes[path]
        return self._relate({path: _read(self._tree, path, "")}, [])[path]

    def kind_at(self, path: str) -> str:
        """Return the kind that `at` would give, without going through the file's body."""
        if path in self._notes:
            return self._notes[path].kind
        try:
            return Card(self._tree, path).front.text("kind").lower()
        except Unreadable:
            return ""

    def _relate(self, parsed: dict[str, ParsedNote], problems: list[Problem]) -> dict[str, Note]:
        """Resolve the names in `parsed`. A note that they lead to is returned with the rest."""

        def resolve(path: str, names: tuple[str, ...], relation: str) -> Iterator[str]:
            for name in names:
                if not (other := self._path_of(name, path)):
                    problems.append(Problem(f"{path}:1", f"{relation} {name}, which is no note"))
                elif other != path:
                    yield other

        successors: dict[str, set[str]] = defaultdict(set)
        conflicts: dict[str, set[str]] = defaultdict(set)
        for path, each in parsed.items():
            successors[path].update(resolve(path, each.note.superseded_by, "superseded by"))
            for other in resolve(path, each.supersedes, "supersedes"):
                successors[other].add(path)
            for other in resolve(path, each.note.conflicts_with, "conflicts with"):
                conflicts[path].add(other)
                conflicts[other].add(path)
        notes = {}
        for path in {*successors, *conflicts}:
            note = (parsed.get(path) or _read(self._tree, path, "")).note
            notes[path] = replace(
                note,
                name=note.name if self._paths.get(_key(note.name)) == [path] else path,
                status="superseded" if successors[path] else note.status,
                superseded_by=tuple(sorted(successors[path])),
                conflicts_with=tuple(sorted(conflicts[path])),
            )
        return notes

    def _path_of(self, name: str, source: str) -> str:
        """Find the note that `source` means by `name`: a path, else a name, the nearest first."""
        folder = posixpath.dirname(source)
        for path in map(posixpath.normpath, (f"{folder or '.'}/{name}", name.lstrip("/"))):
            with suppress(Unreadable):
                self._tree.read(path, ignored_too=True)
                return path
        base = posixpath.basename(name)
        number = NUMBERED.match(base)
        found = self._paths.get(_key(base), [])
        if number and not found:
            found = self._paths.get(_key(f"adr-{number[1]}"), [])
        near = [path for path in found if posixpath.dirname(path) == folder] or found
        return near[0] if len(near) == 1 else ""


def _find(tree: Tree) -> Iterator[tuple[str, str]]:
    """Yield each note's path, and the kind that its folder gives it."""
    decisions = list(DECISION_FOLDERS)
    with suppress(Unreadable):
        named = posixpath.normpath(tree.read(".adr-dir", ignored_too=True).strip())
        if named.isprintable() and not tree.refusal(named, ignored_too=True):
            decisions.append(named)
    folders = {OWN_FOLDER: "", **dict.fromkeys(decisions, "decision")}
    for folder in backlog.folders(tree):
        folders |= {f"{folder}/docs": "", f"{folder}/decisions": "decision"}
    for folder, kind in folders.items():
        for path in tree.listing(folder, ".md", deep=True):
            name = posixpath.basename(path)
            if not NOT_A_NOTE.fullmatch(name) and (NUMBERED.match(name) or not kind):
                yield path, kind


def _read(tree: Tree, path: str, kind: str) -> ParsedNote:
    name = posixpath.splitext(posixpath.basename(path))[0].partition(" - ")[0]
    try:
        card = Card(tree, path)
    except Unreadable as error:
        return ParsedNote(Note(path, name, name, kind), problems=(problem_of(error),))
    front = card.front
    lines = front.body.split("\n")
    kind = front.text("kind").lower() or kind
    status_lines = _status_lines(front, lines) if kind == "decision" else [front.text("status")]
    older, newer = _replacements(front, status_lines)
    note = Note(
        path=path,
        name=name,
        title=front.text("title") or next((each.title for each in headings(lines)), name),
        kind=kind,
        status="superseded" if newer else _status_word(status_lines),
        applies_to=front.texts("applies_to"),
        superseded_by=tuple(newer),
        conflicts_with=front.texts("conflicts_with"),
    )
    return redacted(ParsedNote(note, tuple(older), tuple(card.problems())))


def _replacements(front: FrontMatter, status_lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the notes that a note supersedes, and those that supersede it, as it names them."""
    older, newer = list(front.texts("supersedes")), list(front.texts("superseded_by"))
    for found in filter(None, map(REPLACES.search, status_lines)):
        ending, rest = found.groups()
        names = list(map(unquote, LINKED.findall(rest))) or CITED.findall(rest)
        if ending.lower() == "s":
            older += names
        else:
            newer += names
    return older, newer


def _status_word(status_lines: list[str]) -> str:
    text = " ".join(line for line in status_lines if not _is_relation(line))
    word = re.search(r"[^\W\d_]+", text)
    return word[0].lower() if word else ""


def _status_lines(front: FrontMatter, lines: list[str]) -> list[str]:
    """Return the lines in which a decision record states its standing, in any of its layouts."""
    found = headings(lines)
    opening = lines[: next((each.start - 1 for each in found[1:]), len(lines))]
    found_lines = [front.text("status")]
    for _, line in prose(opening):
        if stated := STATUS_LINE.match(line):
            found_lines.append(stated[1])
        elif REPLACES.match(line.lstrip("-*>_ ")):
            found_lines.append(line)
    for each in found:
        if each.title.lower().partition(":")[0].strip("* ") == "status":
            found_lines += [each.title.partition(":")[2], *lines[each.start : each.end]]
    return found_lines


def _is_relation(line: str) -> bool:
    return line.lstrip("-*>_ ").lower().startswith(("supersedes", "supercedes", "amend", "extend"))


def _names(note: Note) -> set[str]:
    stem = posixpath.splitext(posixpath.basename(note.path))[0]
    number = NUMBERED.match(stem) if note.kind == "decision" else None
    names = {_key(note.name), _key(stem)}
    if number:
        names.add(_key(f"adr-{number[1]}"))
    return names


def _key(name: str) -> str:
    """Normalise a name, so that case, `.md` and leading zeros make no difference."""
    plain = composed(name[:500]).strip().casefold().removesuffix(".md")
    return re.sub(r"(?<!\d)0+(?=\d)", "", plain)
