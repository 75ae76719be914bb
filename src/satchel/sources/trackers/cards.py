"""Cards: Markdown files with front matter, each of which holds one task or one note."""

import re
from collections.abc import Callable, Iterator, Sequence

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Parked, Problem
from satchel.sources.files import Tree
from satchel.sources.front_matter import FrontMatter, split_front
from satchel.sources.secrets import shortened

UNCLOSED = lazy_pattern(r"\s*---[ \t]*\n\w+:")


def cards_in(tree: Tree, folder: str, *, deep: bool = True) -> Iterator[Sequence[str]]:
    """Yield each card of a folder, as a group of one file."""
    for path in tree.listing(folder, ".md", deep=deep):
        name = path.rpartition("/")[2].lower()
        if name != "readme.md" and not name.startswith("."):  # Editors and macOS hide files so.
            yield [path]


class Card:
    """A card's front matter and body, read as far as they can be."""

    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self._text = tree.read(path, ignored_too=True)
        if not self._text.strip():
            raise Unreadable(path, "the file is empty")
        self.front: FrontMatter = split_front(self._text)

    def problems(self, forgiven: Callable[[str], bool] = lambda key: False) -> list[Problem]:
        """Name what is wrong in the front matter, but for the keys that its own tool forgives."""
        if self._is_unclosed():
            return [Problem(f"{self.path}:1", "the front matter has no closing `---`")]
        return [
            Problem(f"{self.path}:{line}", f"`{shortened(key, 40)}` is not valid YAML: {cause}")
            for key, (line, cause) in self.front.faults.items()
            if not forgiven(key)
        ]

    def parked(self, *deciding: str) -> tuple[Parked, ...]:
        """Park the task if its front matter is unclosed, or one of the `deciding` keys is broken.

        A task whose status or dependencies cannot be read must not be offered as ready.
        """
        if self._is_unclosed() or any(key in self.front.faults for key in deciding):
            return (Parked("its front matter cannot be read", inherited=False),)
        return ()

    def _is_unclosed(self) -> bool:
        return not self.front.fields and bool(UNCLOSED.match(self._text))

    def where(self, key: str) -> str:
        """Return `path:line` for a key of the front matter, or the first line if it is absent."""
        entry = re.search(rf"(?im)^{re.escape(key[:200])} *:", self._text)
        line = self._text.count("\n", 0, entry.start()) + 1 if entry else 1
        return f"{self.path}:{line}"
