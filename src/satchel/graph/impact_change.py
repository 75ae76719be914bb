"""What changed: refs and diffs, read as the names that they touch in each file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from satchel.index.kinds import is_parsed
from satchel.records.code import Parsed, Span
from satchel.records.errors import SatchelError, Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.sources.files import Tree, decode
from satchel.sources.trackers import card_test

if TYPE_CHECKING:
    from satchel.sources.git import Git

HUNK = lazy_pattern(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
BLOBS = lazy_pattern(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
MOST_PARSED = 200  # In a larger diff, each further file counts as changed throughout.


class Change(Struct, frozen=True):
    """One changed file."""

    path: str
    names: tuple[str, ...] | None = None  # The symbols that changed; None for all of the file.
    spans: tuple[Span, ...] = ()  # Where those are now.
    former: Parsed | None = None  # Set where the file, or a name that it offered, is gone.
    deleted: bool = False
    chain: tuple[str, ...] = ()

    @property
    def refs(self) -> list[str]:
        return [f"{self.path}::{name}" for name in self.names or ()] or [self.path]


def change_at(tree: Tree, ref: str, path: str, span: Span | None) -> Change:
    """Read a file, a symbol or a range of lines as a change."""
    if not span:
        return Change(path)
    if ref.startswith(f"{path}::"):
        return Change(path, (ref.removeprefix(f"{path}::"),), (span,))
    if not is_parsed(path):
        return Change(path, None, (span,))
    text = tree.read(path, ignored_too=True)
    return Change(path, _touched(path, text, _parse(path, text), [span]), (span,))


def changes_since(tree: Tree, revision: str) -> list[Change]:
    """Compare the work tree with a revision, or the two ends of a range such as `a..b`.

    A renamed file is a deletion and an addition: whatever needs the old name is affected.
    """
    git = tree.git
    if not git.top:
        raise SatchelError(
            f"{tree.root} has no git history to compare with.",
            remedy="Name what changed, as in `satchel impact src/money.py`.",
        )
    if revision == "HEAD" and not git.commit():
        return [Change(path) for path in _work_among(tree, tree.paths)]
    options = ("--no-renames", "--relative", "--end-of-options", revision, "--")
    known = all(git.commit(end or "HEAD") for end in re.split(r"\.{2,3}", revision))
    rows = git.names("diff", "--name-status", *options) if known else None
    if rows is None:
        raise SatchelError(
            f"git does not know the revision {revision}.",
            remedy="Name a commit, a branch or a range, as in `--diff main...HEAD`.",
        )
    states = dict(zip(rows[1::2], rows[::2], strict=True))
    if ".." not in revision:
        states = dict.fromkeys(git.untracked(), "A") | states
    states = {path: states[path] for path in _work_among(tree, sorted(states))}
    readable = [
        path
        for path, state in states.items()
        if state in "MD" and is_parsed(path) and not tree.refusal(path)
    ]
    patches = dict(_patches(git, options, readable[:MOST_PARSED]))
    texts = _blobs(git, [blob for blobs, _ in patches.values() for blob in blobs])
    changes = []
    for path, state in states.items():
        change = Change(path, former=Parsed(), deleted=True) if state == "D" else Change(path)
        if path in patches:
            (old, new), hunks = patches[path]
            with suppress(Unreadable):
                before = decode(texts.get(old, b""), path)
                if change.deleted:
                    change = replace(change, former=_parse(path, before))
                else:
                    after = decode(texts[new], path) if new in texts else tree.read(path)
                    change = _edit(path, before, after, hunks)
        changes.append(change)
    return changes


def _work_among(tree: Tree, paths: Sequence[str]) -> list[str]:
    """Cards and outcomes change as work is recorded, which affects nothing. Notes do count."""
    is_card = card_test(tree)
    return [
        path
        for path in paths
        if path.isprintable() and (not is_card(path) or path.startswith(".satchel/notes/"))
    ]


Hunk = tuple[Span, Span]  # The lines taken out and put in. An empty span ends before it starts.


def _patches(
    git: Git, options: Sequence[str], paths: Sequence[str]
) -> Iterator[tuple[str, tuple[tuple[str, str], list[Hunk]]]]:
    """Yield each path with its old and new blob ids, and its hunks."""
    plain = ("-U0", "--inter-hunk-context=0", "--full-index", "--src-prefix=a/", "--dst-prefix=b/")
    output = git.run("diff", *plain, *options, *paths) if paths else None
    by_header = {f"a/{path} b/{path}": path for path in paths}
    for patch in f"\n{os.fsdecode(output or b'')}".split("\ndiff --git "):
        path, blobs = by_header.get(patch.partition("\n")[0]), BLOBS.search(patch)
        if path and blobs:
            hunks = [(_span(*each[:2]), _span(*each[2:])) for each in HUNK.findall(patch)]
            yield path, ((blobs[1], blobs[2]), hunks)


def _span(start: str, count: str) -> Span:
    return int(start), int(start) + int(count or 1) - 1


def _blobs(git: Git, ids: Sequence[str]) -> dict[str, bytes]:
    """Read the blobs that git has. It has none for an edit that is not staged."""
    asked = "".join(f"{blob}\n" for blob in ids).encode()
    output = BytesIO((ids and git.run("cat-file", "--batch", stdin=asked)) or b"")
    found = {}
    while header := output.readline().split():
        if len(header) == 3:
            found[header[0].decode()] = output.read(int(header[2]) + 1)[:-1]
    return found


def _edit(path: str, before: str, after: str, hunks: Sequence[Hunk]) -> Change:
    old, new = _parse(path, before), _parse(path, after)
    former = old if set(old.offers) - set(new.offers) else None
    removed = _touched(path, before, old, [lines for lines, _ in hunks], imports=False)
    added = _touched(path, after, new, [lines for _, lines in hunks], imports=False)
    rebound = {alias for _, _, alias in _bindings(old) ^ _bindings(new)}
    if removed is None or added is None or not hunks or "*" in rebound:
        return Change(path, former=former)
    names = _outermost([*added, *removed, *sorted(rebound)])
    spans = [(start, max(start, end)) for _, (start, end) in hunks]
    return Change(path, names, tuple(spans), former)


def _bindings(parsed: Parsed) -> set[tuple[str, str, str]]:
    return {
        (each.module, *pair)
        for each in parsed.imports
        if each.kind == "static"
        for pair in each.names or [("*", "*")]
        if pair[1]  # Go's imports have no alias, and cannot change unless their users do.
    }


def _touched(
    path: str, text: str, parsed: Parsed, spans: Iterable[Span], *, imports: bool = True
) -> tuple[str, ...] | None:
    """Name the symbols that hold some lines; None if one of them runs as the file loads.

    Without `imports`, the lines of import statements are passed over.
    """
    from satchel.index.usage import Usage

    usage = Usage(path, text, lambda: parsed.symbols)
    passed: set[int] = set()
    for each in () if imports else parsed.imports:
        if each.kind == "static":
            passed.update(usage.statement(each.line))
    names = []
    for start, end in spans:
        for line in range(start, end + 1):
            symbol = usage.symbol_at(line)
            if line in usage.exported:
                names += [outer for _, outer in usage.exported[line]]
            elif symbol and (symbol.kind != "class" or not usage.is_inert(line)):
                names += usage.bound_with(symbol)
            elif not usage.is_inert(line) and line not in passed:
                return None
    return _outermost(names)


def _outermost(names: Iterable[str]) -> tuple[str, ...]:
    distinct = dict.fromkeys(names)
    return tuple(name for name in distinct if name.rpartition(".")[0] not in distinct)


def _parse(path: str, text: str) -> Parsed:
    from satchel.index.parse import parse

    return parse(path, text)
