"""Reads notes: satchel's own, decision records, and Backlog.md's documents and decisions.

It works in two steps. Each file is first parsed by itself into a `ParsedNote`, which is cached.
`Notes` then resolves the names by which they supersede or conflict with each other, since one
note's status can depend on what another says.
"""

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
    """A note as its own file gives it. Other notes are still named as they were typed."""

    note: Note
    supersedes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


class Notes:
    """The notes that can be linked by name, with their relations filled in on both sides."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        kinds = dict(_find(tree))
        stamps = {path: tree.stamp(path) for path in kinds}
        parsed = tree.cache.get_or_compute_many(
            "notes", stamps, ParsedNote, lambda path: _read(tree, path, kinds[path])
        )
        self._paths: dict[str, list[str]] = defaultdict(list)  # By `_name_key`.
        problems: list[Problem] = []
        for path, entry in parsed.items():
            problems += entry.problems
            for name in _names(entry.note):
                self._paths[name].append(path)
        self._notes = self._relate(parsed, problems)
        self.all = tuple(self._notes[path] for path in parsed)
        self.problems = tuple(problems)

    def named(self, name: str) -> Note | None:
        """Find a note by its name, in any case. Raises Ambiguous if several have it."""
        paths = self._paths.get(_name_key(name), [])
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
        """Return the notes by path, with the names in their relations resolved to paths.

        A conflict is recorded on both notes, and a supersession on the older one, even if that note
        is not in `parsed`. A name that leads nowhere is added to `problems`.
        """

        def resolve(path: str, names: tuple[str, ...], relation: str) -> Iterator[str]:
            for name in names:
                other = self._path_of(name, path)
                if not other:
                    problems.append(Problem(f"{path}:1", f"{relation} {name}, which is no note"))
                elif other != path:
                    yield other

        successors: dict[str, set[str]] = defaultdict(set)
        conflicts: dict[str, set[str]] = defaultdict(set)
        for path, entry in parsed.items():
            successors[path].update(resolve(path, entry.note.superseded_by, "superseded by"))
            for other in resolve(path, entry.supersedes, "supersedes"):
                successors[other].add(path)
            for other in resolve(path, entry.note.conflicts_with, "conflicts with"):
                conflicts[path].add(other)
                conflicts[other].add(path)
        notes = {}
        for path in {*successors, *conflicts}:
            entry = parsed.get(path) or _read(self._tree, path, "")
            notes[path] = self._with_relations(path, entry.note, successors[path], conflicts[path])
        return notes

    def _with_relations(
        self, path: str, note: Note, successors: set[str], conflicts: set[str]
    ) -> Note:
        """Fill in a note's relations. It is called by its path unless its name leads only to it."""
        has_unique_name = self._paths.get(_name_key(note.name)) == [path]
        return replace(
            note,
            name=note.name if has_unique_name else path,
            status="superseded" if successors else note.status,
            superseded_by=tuple(sorted(successors)),
            conflicts_with=tuple(sorted(conflicts)),
        )

    def _path_of(self, name: str, source: str) -> str:
        """Return the path of the note that the note at `source` calls `name`, or else "".

        The name is tried as a path from that note's folder, as a path from the root, and then as a
        note's name or number. If several notes have it, it must be unique in that folder.
        """
        folder = posixpath.dirname(source)
        for path in map(posixpath.normpath, (f"{folder or '.'}/{name}", name.lstrip("/"))):
            with suppress(Unreadable):
                self._tree.read(path, ignored_too=True)
                return path
        base = posixpath.basename(name)
        number = NUMBERED.match(base)
        candidates = self._paths.get(_name_key(base), [])
        if number and not candidates:
            candidates = self._paths.get(_name_key(f"adr-{number[1]}"), [])
        near = [path for path in candidates if posixpath.dirname(path) == folder] or candidates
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
    """Parse one note. `kind` applies unless its front matter gives another."""
    name = posixpath.splitext(posixpath.basename(path))[0].partition(" - ")[0]
    try:
        card = Card(tree, path)
    except Unreadable as error:
        return ParsedNote(Note(path, name, name, kind), problems=(problem_of(error),))
    front = card.front
    lines = front.body.split("\n")
    kind = front.text("kind").lower() or kind
    status_lines = [front.text("status")]
    if kind == "decision":
        status_lines += _status_lines(lines)
    older, newer = _replacements(front, status_lines)
    note = Note(
        path=path,
        name=name,
        title=front.text("title") or next((heading.title for heading in headings(lines)), name),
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
    for line in status_lines:
        statement = REPLACES.search(line)
        if not statement:
            continue
        ending, rest = statement.groups()  # The ending of "supersedes" or of "superseded by".
        names = list(map(unquote, LINKED.findall(rest))) or CITED.findall(rest)
        if ending.lower() == "s":
            older += names
        else:
            newer += names
    return older, newer


def _status_word(status_lines: list[str]) -> str:
    """Return the first word of the status, such as `accepted`, in lower case."""
    text = " ".join(line for line in status_lines if not _is_relation(line))
    word = re.search(r"[^\W\d_]+", text)
    return word[0].lower() if word else ""


def _status_lines(lines: list[str]) -> list[str]:
    """Return the lines of a decision record's body that state its status.

    Templates differ. The status may be a line such as `Status: accepted` or `Supersedes ADR-3`
    above the second heading, or a section with the heading "Status".
    """
    outline = headings(lines)
    opening = lines[: outline[1].start - 1] if len(outline) > 1 else lines
    status_lines = []
    for _, line in prose(opening):
        if stated := STATUS_LINE.match(line):
            status_lines.append(stated[1])
        elif REPLACES.match(line.lstrip("-*>_ ")):
            status_lines.append(line)
    for heading in outline:
        label, _, value = heading.title.partition(":")
        if label.lower().strip("* ") == "status":
            status_lines += [value, *lines[heading.start : heading.end]]
    return status_lines


def _is_relation(line: str) -> bool:
    """Tell whether a status line is about another record, as `Amends ADR-2` is."""
    return line.lstrip("-*>_ ").lower().startswith(("supersedes", "supercedes", "amend", "extend"))


def _names(note: Note) -> set[str]:
    """Return the keys under which a note can be found. A numbered decision is also `adr-N`."""
    stem = posixpath.splitext(posixpath.basename(note.path))[0]
    number = NUMBERED.match(stem) if note.kind == "decision" else None
    names = {_name_key(note.name), _name_key(stem)}
    if number:
        names.add(_name_key(f"adr-{number[1]}"))
    return names


def _name_key(name: str) -> str:
    """Normalise a name, so that case, `.md` and leading zeros make no difference."""
    plain = composed(name[:500]).strip().casefold().removesuffix(".md")
    return re.sub(r"(?<!\d)0+(?=\d)", "", plain)
