"""Which of a project's files are tests."""

from bisect import bisect_left
from collections.abc import Sequence

from satchel.index.kinds import is_test_file, is_test_folder
from satchel.index.language_registry import PACKAGE_FILES
from satchel.records.patterns import lazy_pattern
from satchel.sources.paths import starting_with

TEST_PACKAGE = lazy_pattern(r"(.+?/)tests?/")


class Tests:
    """The files that are named as tests, and those that lie among tests to support them.

    A Python package may ship tools for its users' tests, as `shop/test/client.py`. That is code
    like any other, and is told from a package of tests by holding none.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        """`paths` are all of the project's files, sorted."""
        self._paths = paths
        self._folders: dict[str, bool] = {}
        self._tools: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        folder = path[: path.rfind("/") + 1]
        if folder not in self._folders:
            self._folders[folder] = is_test_folder(folder) and not self._is_shipped(folder)
        return self._folders[folder] or is_test_file(path)

    def _is_shipped(self, folder: str) -> bool:
        if not (found := TEST_PACKAGE.match(folder)):
            return False
        package, parent = found[0], found[1]
        if package not in self._tools:
            self._tools[package] = (
                not is_test_folder(parent)
                and self._is_package(parent)
                and self._is_package(package)
                and not self._holds_a_test(package)
            )
        return self._tools[package]

    def _is_package(self, folder: str) -> bool:
        return any(self._has(folder + name) for name in PACKAGE_FILES)

    def _has(self, path: str) -> bool:
        at = bisect_left(self._paths, path)
        return path in self._paths[at : at + 1]

    def _holds_a_test(self, folder: str) -> bool:
        return any(map(is_test_file, starting_with(self._paths, folder)))
