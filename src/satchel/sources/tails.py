"""Paths, found by how they end."""

from collections.abc import Iterable

from satchel.sources.paths import composed


class PathSuffixes:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(composed(path.rpartition("/")[2]), []).append(path)

    def ending_in(self, tail: str) -> list[str]:
        """List the paths that are `tail`, or end in `/tail`, however accents are stored."""
        tail = composed(tail)
        same_name = self._by_name.get(tail.rpartition("/")[2], ())
        return [path for path in same_name if f"/{composed(path)}".endswith(f"/{tail}")]
