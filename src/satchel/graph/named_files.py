"""Find the project's files that a task's prose names, in any script and with any punctuation.

Quoted paths are tried first, since they may hold spaces. The rest of the text is split into words,
and a word counts if it is the path, or the end of the path, of exactly one file.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from satchel.graph.refs import WITHIN, Target, resolve_path
from satchel.records.errors import SatchelError
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.sources.paths import relative

if TYPE_CHECKING:
    from satchel.graph.project import Project

URL = lazy_pattern(r"[a-z][a-z0-9+.-]{1,20}://")
WORD_BREAKS = str.maketrans(dict.fromkeys("`'\"<>(){},;*|=，。（）：、", " "))
QUOTES = "`'\"“”„‟‘’‚‛«»‹›「」『』《》〈〉【】＂＇"
# Between quotes, a path may hold spaces and brackets: "docs/My Plan.md", `app/(shop)/page.tsx`.
QUOTED = lazy_pattern(rf"(?<=[{QUOTES}])[^{QUOTES}\n]{{1,300}}\.\w{{1,10}}\s?(?=[{QUOTES}])")
ASCII_RUN = lazy_pattern(r"[!-~]+")
LONGEST_NAME = 400
IN_A_FOLDER = lazy_pattern(r"[A-Za-z0-9]/\w*$")  # What follows is the end of a longer name.
MOST_STARTS = 40  # Places tried as the start of one path in text that has no spaces.


def files_in_text(project: Project, task: Task, text: str) -> Iterator[Target]:
    """Yield the project's files that prose names."""
    for quoted in dict.fromkeys(map(str.strip, QUOTED.findall(text))):
        has_breaks = len(quoted.translate(WORD_BREAKS).split()) > 1
        if has_breaks and (target := _file_in(project, task, quoted)):
            yield target
            text = text.replace(quoted, " ")  # Its last word alone could name another file.
    for word in _possible_paths(text):
        if target := _file_in(project, task, word):
            yield target
        elif not word.isascii():
            yield from _files_in_run(project, task, word)


def _possible_paths(text: str) -> Iterator[str]:
    """Yield the words that hold a slash or a dot before their end, without Markdown's italics."""
    for word in dict.fromkeys(text.translate(WORD_BREAKS).split()):
        if "." not in word[:-1] and "/" not in word:
            continue
        unpunctuated = word.rstrip(".:!?")
        if word.startswith("_") and unpunctuated.endswith("_"):
            yield unpunctuated[1:-1]
        else:
            yield word


def _files_in_run(project: Project, task: Task, run: str) -> Iterator[Target]:
    """Yield the files named in text without spaces, such as `请修改src/a.py和「设计.md」`.

    A name ends where a run of ASCII does, because its suffix is ASCII. Its start is not known,
    since the name may itself be in that script. So each start is tried, the longest name first.
    """
    taken = 0  # Where the last name that was found ends.
    for piece in ASCII_RUN.finditer(run):
        end = piece.end()
        is_whole = end == len(run) or _separates(run[end])
        if not is_whole or ("." not in piece[0] and "/" not in piece[0]):
            continue
        earliest = max(taken, end - LONGEST_NAME)
        for name in _names_ending_with(piece, earliest):
            if target := _file_in(project, task, name):
                yield target
                taken = end
                break


def _names_ending_with(piece: re.Match[str], earliest: int) -> Iterator[str]:
    """Yield the names that may end with a run of ASCII, longest first, from `earliest` on."""
    run = piece.string
    nearby = range(earliest, piece.start() + 1)
    starts = [offset for offset in nearby if offset == 0 or _separates(run[offset - 1])]
    for start in starts[-MOST_STARTS:]:
        name = run[start : piece.end()].rstrip("#")
        is_tail = "/" not in name and IN_A_FOLDER.search(run[earliest:start])
        if not is_tail:
            yield name


def _separates(character: str) -> bool:
    """Tell whether a character may stand right next to a path without being part of it.

    That holds for any sign beyond ASCII, and for letters that have no case: their scripts put no
    space around a foreign word. It does not hold for the `é` of `café.py`.
    """
    return not (character.isascii() or character.islower() or character.isupper())


def _file_in(project: Project, task: Task, word: str) -> Target | None:
    """Return the one project file that a word of prose names, if any."""
    word = word.rstrip(".:!?]").lstrip("@[")
    if not word or len(word) > LONGEST_NAME or URL.match(word):
        return None
    within = WITHIN.fullmatch(word)
    name = within["path"] if within else word
    paths = _files_called(project, task, name.replace("\\", "/"))
    if len(paths) != 1:
        return None
    path = paths[0]
    # A symbol or a heading narrows the target. A line number in prose is only a hint for ranking.
    if within and not within["first"]:
        with suppress(SatchelError):
            return resolve_path(project, path + word.removeprefix(name))[0]
    return Target(path, path)


def _files_called(project: Project, task: Task, written: str) -> Sequence[str]:
    """Return the file with the path `written`, or else all the files whose paths end in it."""
    name = written
    if name.startswith("../"):
        name = posixpath.join(posixpath.dirname(task.path), name)
    name = posixpath.normpath(name).removeprefix(f"{project.root.as_posix()}/").lstrip("/")
    paths = project.tree.ending_in(name)
    # An ignored file is not listed, yet a packet must say that it was withheld.
    if name in paths or (not name.startswith("..") and project.tree.is_file(name)):
        return [name]
    return paths or _in_repository(project, written, name)


def _in_repository(project: Project, written: str, from_card: str) -> list[str]:
    """Find the file that a package's task names from the top of the repository, or with `../`.

    One outside the package cannot be packed, but a packet must say that it was left out.
    """
    tree = project.tree
    if tree.top == tree.root:
        return []
    for path in (posixpath.normpath(written), from_card, tree.from_root(written)):
        is_in_repository = relative(os.path.normpath(tree.root / path), tree.top)
        if is_in_repository and tree.is_file(path):
            return [path]
    return []
