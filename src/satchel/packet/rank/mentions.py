"""The files and lines that a task names: paths, stack frames, links and dotted modules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from satchel.records.code import Span
from satchel.sources.markdown import prose

MENTION = re.compile(
    r"(?:\b[Ll]ines? ~?|(?<![\w/#])L|(?<=[(`\s]):)(?P<bare>\d{1,6})(?: ?[-–] ?L?(?P<to>\d{1,6}))?"
    r"|(?<![\w./\\-])(?P<word>[\w./\\-]{3,300})"
    r"(?:(?P<sign>:~?|#L|\", line )(?P<first>\d{1,6})(?:[-–]L?(?P<last>\d{1,6}))?)?"
)
AS_MODULE = 0.5  # `a.b` is as often an attribute.

Spellings = Mapping[str, Sequence[tuple[str, str]]]  # By last part: a spelling, and its file.


class Mention(Struct, frozen=True):
    """A file that a task points at."""

    path: str
    sure: float  # 1 where no other file answers to the name.
    spans: tuple[Span, ...] = ()  # Lines that someone points at. Half of them get edited.
    frames: tuple[Span, ...] = ()  # Lines of a stack trace or log. Few of them do.
    linked: bool = False  # Someone recorded it, where the text did not merely name it.


def mentions_in(text: str, paths: Iterable[str]) -> list[Mention]:
    """Find the files that a text names. A bare "line 12" is of the file that was named last."""
    files, modules = defaultdict(list), defaultdict(list)
    for path in paths:
        module = module_of(path)
        files[path.rpartition("/")[2]].append((path, path))
        modules[module.rpartition("/")[2]].append((module, path))
    sure: dict[str, float] = {}
    cited: dict[str, dict[Span, None]] = defaultdict(dict)
    frames: dict[str, dict[Span, None]] = defaultdict(dict)
    current: list[str] = []
    lines = text.split("\n")
    outside = dict(prose(lines))
    for number, line in enumerate(lines, 1):
        for found in MENTION.finditer(line):
            if found["word"]:
                named, weight = _named(found["word"], files, modules)
                sure |= {path: max(sure.get(path, 0), weight / len(named)) for path in named}
                current = named if named and weight == 1 else current
            first, last = found["bare"] or found["first"], found["to"] or found["last"]
            written = number in outside and found["sign"] != '", line '
            if first and (written or found["word"]):
                for path in named if found["word"] else current:
                    (cited if written else frames)[path][int(first), int(last or first)] = None
    return [Mention(path, sure[path], tuple(cited[path]), tuple(frames[path])) for path in sure]


def _named(word: str, files: Spellings, modules: Spellings) -> tuple[list[str], float]:
    """Return the files that a word may name, as a path or else as a module, and how surely."""
    parts = word.replace("\\", "/").rstrip(".").split("/")
    if found := _ending_in(parts, files, least=1):
        return found, 1
    dotted = parts[0].split(".") if len(parts) == 1 else []
    while not found and len(dotted) > 1:
        found = _ending_in(dotted, modules, least=2)
        dotted.pop()
    return found, AS_MODULE


def module_of(path: str) -> str:
    """Return a path less its suffix. A folder's entry file goes by the folder's name."""
    module = path.rpartition(".")[0] or path
    folder, _, name = module.rpartition("/")
    return folder if folder and name in ("__init__", "index", "mod", "tests") else module


def own_name(path: str) -> str:
    return module_of(path).rpartition("/")[2]


def short_path(path: str) -> str:
    """Return a file's name, with its folder's where that is what it goes by."""
    folder, _, name = path.rpartition("/")
    return f"{folder.rpartition('/')[2]}/{name}" if module_of(path) == folder else name


def _ending_in(parts: Sequence[str], spellings: Spellings, *, least: int) -> list[str]:
    """Return the files that share the longest ending with `parts`."""
    known = spellings.get(parts[-1], ())
    for start in range(len(parts) - least + 1 if known else 0):
        ending = "/" + "/".join(parts[start:])
        if found := [path for spelled, path in known if f"/{spelled}".endswith(ending)]:
            return found
    return []
