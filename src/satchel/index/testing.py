"""Which of a project's files are tests."""

from bisect import bisect_left
from collections.abc import Sequence

from satchel.index.kinds import is_test_file, is_test_folder
from satchel.index.language_registry import PACKAGE_FILES
from satchel.records.patterns import lazy_pattern
from satchel.sources.paths import paths_below

TEST_PACKAGE = lazy_pattern(r"(.+?/)tests?/")


class Tests:
    """The project's test files, for checks such as `path in tests`.

    A file counts if it is named as a test or lies in a test folder. There is one exception. A
    Python package may ship tools for its users' tests, such as `shop/test/client.py`. That is
    ordinary code, and it is recognised because no file in `shop/test/` is named as a test.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        """`paths` are all of the project's files, sorted."""
        self._paths = paths
        self._is_test_folder: dict[str, bool] = {}
        self._is_tool_package: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        folder = path[: path.rfind("/") + 1]
        if folder not in self._is_test_folder:
            self._is_test_folder[folder] = is_test_folder(folder) and not self._is_shipped(folder)
        return self._is_test_folder[folder] or is_test_file(path)

    def _is_shipped(self, folder: str) -> bool:
        """Tell whether a folder is within a package of testing tools, which is ordinary code."""
        match = TEST_PACKAGE.match(folder)
        if not match:
            return False
        package, parent = match[0], match[1]
        if package not in self._is_tool_package:
            self._is_tool_package[package] = (
                not is_test_folder(parent)
                and self._is_package(parent)
                and self._is_package(package)
                and not self._holds_a_test(package)
            )
        return self._is_tool_package[package]

    def _is_package(self, folder: str) -> bool:
        return any(self._has(folder + name) for name in PACKAGE_FILES)

    def _has(self, path: str) -> bool:
        position = bisect_left(self._paths, path)
        return path in self._paths[position : position + 1]

    def _holds_a_test(self, folder: str) -> bool:
        return any(map(is_test_file, paths_below(self._paths, folder)))
