"""The files and lines that a task names: paths, stack frames, links and dotted modules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

PATH = re.compile(
    r"(?<![\w./\\-])([\w./\\-]{3,300})(?:(?::|#L|\", line )(\d{1,6})(?:-L?(\d{1,6}))?)?"
)
AS_MODULE = 0.5  # `a.b` is as often an attribute.

Spellings = Mapping[str, Sequence[tuple[str, str]]]  # By last part: a spelling, and its file.


@dataclass(frozen=True, slots=True)
class Place:
    """A file that a task points at."""

    path: str
    sure: float  # 1 where no other file answers to the name.
    spans: tuple[tuple[int, int], ...] = ()
    linked: bool = False  # Someone recorded it, where the text did not merely name it.


def places_in(text: str, paths: Iterable[str]) -> list[Place]:
    """Find the files that a text names, by the longest ending that some of them share."""
    files, modules = defaultdict(list), defaultdict(list)
    for path in paths:
        module = module_of(path)
        files[path.rpartition("/")[2]].append((path, path))
        modules[module.rpartition("/")[2]].append((module, path))
    sure: dict[str, float] = {}
    spans = defaultdict(list)
    for word, first, last in dict.fromkeys(PATH.findall(text)):
        parts = word.replace("\\", "/").rstrip(".").split("/")
        found, weight = _ending_in(parts, files, least=1), 1.0
        dotted = parts[0].split(".") if len(parts) == 1 else []
        while not found and len(dotted) > 1:
            found, weight = _ending_in(dotted, modules, least=2), AS_MODULE
            dotted.pop()
        for path in found:
            sure[path] = max(sure.get(path, 0), weight / len(found))
            if first:
                spans[path].append((int(first), int(last or first)))
    return [Place(path, sure[path], tuple(spans[path])) for path in sure]


def module_of(path: str) -> str:
    """Return a path less its suffix. A folder's entry file goes by the folder's name."""
    module = path.rpartition(".")[0] or path
    folder, _, name = module.rpartition("/")
    return folder if folder and name in ("__init__", "index", "mod", "tests") else module


def own_name(path: str) -> str:
    return module_of(path).rpartition("/")[2]


def _ending_in(parts: Sequence[str], spellings: Spellings, *, least: int) -> list[str]:
    known = spellings.get(parts[-1], ())
    for start in range(len(parts) - least + 1 if known else 0):
        ending = "/" + "/".join(parts[start:])
        if found := [path for spelled, path in known if f"/{spelled}".endswith(ending)]:
            return found
    return []
