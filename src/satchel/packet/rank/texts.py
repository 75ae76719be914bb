"""The files that one ranking reads."""

from satchel.sources.files import Tree


class Texts(dict[str, str]):
    """Text by path, read on first use. A file that cannot or may not be read is empty."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __missing__(self, path: str) -> str:
        self[path] = self._tree.read_or_empty(path)
        return self[path]
