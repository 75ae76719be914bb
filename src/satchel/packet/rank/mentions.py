"""Find the files and lines that a task names, as paths, stack frames, links or dotted modules.

The short names by which other modules refer to a file are here too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from satchel.records.code import Span
from satchel.sources.markdown import prose

# Either a line number by itself ("line 12", "L12", ":12"), or a word that may be a file, with the
# line number that may follow it (`cart.py:12`, `cart.py#L12`, `"cart.py", line 12`).
MENTION = re.compile(
    r"(?:\b[Ll]ines? ~?|(?<![\w/#])L|(?<=[(`\s]):)(?P<bare>\d{1,6})(?: ?[-–] ?L?(?P<to>\d{1,6}))?"
    r"|(?<![\w./\\-])(?P<word>[\w./\\-]{3,300})"
    r"(?:(?P<sign>:~?|#L|\", line )(?P<first>\d{1,6})(?:[-–]L?(?P<last>\d{1,6}))?)?"
)
AS_MODULE = 0.5  # How certain it is that `a.b` means a module. It is as often an attribute.
TRACEBACK_SIGN = '", line '  # What stands between a file and its line in a Python traceback.

# Pairs of a spelling and its file, listed under the spelling's last part. For modules, "cart" might
# list ("shop/cart", "shop/cart.py").
Spellings = Mapping[str, Sequence[tuple[str, str]]]


class Mention(Struct, frozen=True):
    """A file that a task points at."""

    path: str
    certainty: float  # 1 if the name can mean no other file, and less if it can.
    spans: tuple[Span, ...] = ()  # Lines that someone points at. Half of them get edited.
    frames: tuple[Span, ...] = ()  # Lines of a stack trace or log. Few of them do.
    linked: bool = False  # It is a recorded link, and not just a name in the text.


def mentions_in(text: str, paths: Iterable[str]) -> list[Mention]:
    """Return a mention for each of `paths` that a text names, with the lines that it points at.

    A line number by itself, such as "line 12", belongs to the file that was last named by its path.
    """
    files, modules = _spellings(paths)
    certainties: dict[str, float] = {}
    cited: dict[str, dict[Span, None]] = defaultdict(dict)  # The inner dicts are ordered sets.
    frames: dict[str, dict[Span, None]] = defaultdict(dict)
    last_named: list[str] = []
    for match, is_prose in _matches_in(text):
        if match["word"]:
            meant, certainty = _files_meant(match["word"], files, modules)
            for path in meant:
                certainties[path] = max(certainties.get(path, 0), certainty / len(meant))
            if meant and certainty == 1:
                last_named = meant
        else:
            meant = last_named
        if span := _span_in(match):
            spans = cited if is_prose else frames
            for path in meant:
                spans[path][span] = None
    return [
        Mention(path, certainty, spans=tuple(cited[path]), frames=tuple(frames[path]))
        for path, certainty in certainties.items()
    ]


def _matches_in(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Yield each match of `MENTION`, and whether it is in prose and not in a block or a traceback.

    A line number by itself counts only in prose.
    """
    lines = text.split("\n")
    prose_by_number = dict(prose(lines))
    for number, line in enumerate(lines, 1):
        for match in MENTION.finditer(line):
            is_prose = number in prose_by_number and match["sign"] != TRACEBACK_SIGN
            if match["word"] or is_prose:
                yield match, is_prose


def _spellings(paths: Iterable[str]) -> tuple[Spellings, Spellings]:
    """Index files in two ways: by their paths, and by their modules."""
    files, modules = defaultdict(list), defaultdict(list)
    for path in paths:
        module = module_of(path)
        files[path.rpartition("/")[2]].append((path, path))
        modules[module.rpartition("/")[2]].append((module, path))
    return files, modules


def _span_in(match: re.Match[str]) -> Span | None:
    first = match["bare"] or match["first"]
    if not first:
        return None
    last = match["to"] or match["last"] or first
    return int(first), int(last)


def _files_meant(word: str, files: Spellings, modules: Spellings) -> tuple[list[str], float]:
    """Return the files that a word may name, and how certain it is that it names a file at all.

    The word is tried as a path, and then as a dotted module. Parts are taken off its end until one
    matches, so `shop.cart.Cart.total` finds shop/cart.py.
    """
    parts = word.replace("\\", "/").rstrip(".").split("/")
    if paths := _ending_in(parts, files, least=1):
        return paths, 1
    if len(parts) == 1:
        dotted = parts[0].split(".")
        while not paths and len(dotted) > 1:
            paths = _ending_in(dotted, modules, least=2)
            dotted.pop()
    return paths, AS_MODULE


def module_of(path: str) -> str:
    """Return a path without its suffix; for an entry file such as `__init__.py`, its folder."""
    module = path.rpartition(".")[0] or path
    folder, _, name = module.rpartition("/")
    return folder if folder and name in ("__init__", "index", "mod", "tests") else module


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def module_name(path: str) -> str:
    """Return `cart` for both shop/cart.py and shop/cart/index.ts."""
    return module_of(path).rpartition("/")[2]


def short_path(path: str) -> str:
    """Return `cart.py` for shop/cart.py, but `cart/index.ts` for shop/cart/index.ts."""
    folder, _, name = path.rpartition("/")
    return f"{folder.rpartition('/')[2]}/{name}" if module_of(path) == folder else name


def _ending_in(parts: Sequence[str], spellings: Spellings, *, least: int) -> list[str]:
    """Return the files that share the longest ending with `parts`, of `least` parts or more."""
    known = spellings.get(parts[-1])
    if not known:
        return []
    for start in range(len(parts) - least + 1):
        ending = "/" + "/".join(parts[start:])
        if paths := [path for spelling, path in known if f"/{spelling}".endswith(ending)]:
            return paths
    return []
