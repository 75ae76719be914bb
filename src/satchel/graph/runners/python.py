"""pytest, Django's runner and unittest."""

import os
import re
from collections.abc import Sequence

from satchel.graph.runners.runner import Runner, TestFile, path_up
from satchel.sources.places import installed

PACKAGE_FILES = ("pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
ENVIRONMENTS = (".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe")
MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
DJANGO_SCRIPTS = ("manage.py", "runtests.py")


def _holds_tests(test: TestFile) -> bool:
    return "test" in test.name.replace("conftest", "") and test.matches(r"def test|^class \w*Test")


def _package_folder(test: TestFile) -> str:
    """Return the nearest folder with a package's settings, or else the root."""
    return test.nearest(*PACKAGE_FILES) or ""


def _python(folder: str, test: TestFile) -> list[str]:
    """Name the project's own interpreter: that of its environment, or of its package manager."""
    for above in test.folders[test.folders.index(folder) :]:
        for python in ENVIRONMENTS:
            if os.path.isfile(test.project.root / above / python):
                return [path_up(folder, above) + python]
        for lock, manager in MANAGERS.items():
            if test.has(above + lock) and installed(manager):
                return [manager, "run", "python"]
    return ["python" if os.name == "nt" else "python3"]


def pytest_folder(test: TestFile) -> str | None:
    """Return where to start pytest, if the project's settings name it or the test needs it."""
    is_used = (
        test.nearest("pytest.ini", "conftest.py") is not None
        or test.nearest(*PACKAGE_FILES, *REQUIREMENTS, holding=r"\bpytest\b") is not None
        or "pytest" in test.project.settings.check
        or test.matches(r"^(?:import|from) pytest\b")
        or _has_only_plain_tests(test)
    )
    if is_used and _holds_tests(test):
        return _package_folder(test)
    return None


def _has_only_plain_tests(test: TestFile) -> bool:
    """Tell whether a file's tests are plain functions or classes, which only pytest finds.

    Beside a subclass of `TestCase`, they are more likely helpers, as `class TestDataMixin:` is.
    """
    has_plain = test.matches(r"^(?:async )?def test|^class Test\w*:")
    return has_plain and not test.matches(r"^class \w+\([^)]*Test")


def pytest_command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    """Start pytest as the project's `check` does, if that is one plain command."""
    start = [*_python(folder, tests[0]), "-m", "pytest"]
    check = re.match(r"\s*([\w./ -]*?\bpytest)(?: |$)", tests[0].project.settings.check)
    if check and not folder:
        start = check[1].split()
    return [*start, *(test.path_from(folder) for test in tests)]


def django_folder(test: TestFile) -> str | None:
    return test.nearest(*DJANGO_SCRIPTS, holding="django") if _holds_tests(test) else None


def django_command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    script = ["manage.py", "test"] if tests[0].has(f"{folder}manage.py") else ["runtests.py"]
    modules = [test.path_from(folder).removesuffix(".py").replace("/", ".") for test in tests]
    return [*_python(folder, tests[0]), *script, *modules]


def unittest_folder(test: TestFile) -> str | None:
    if _holds_tests(test) and test.matches(r"^class \w+\("):
        return _package_folder(test)
    return None


def unittest_command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    """Name the files, unless a test imports a module beside it: only `discover` allows that."""
    words = [*_python(folder, tests[0]), "-m", "unittest"]
    for test in tests:
        test_folder = test.folders[0]
        holds_all = all(other.path.startswith(test_folder) for other in tests)
        if test_folder != folder and holds_all and _imports_a_sibling(test):
            words += ["discover", "-s", f"./{test_folder.removeprefix(folder)}"]
            for other in tests:
                words += ["-k", f"*{other.name[: -len('.py')]}.*"]
            return words
    return [*words, *(test.path_from(folder) for test in tests)]


def _imports_a_sibling(test: TestFile) -> bool:
    modules = re.findall(r"(?m)^(?:import|from) (\w+)", test.text)
    return any(test.has(f"{test.folders[0]}{module}.py") for module in modules)


RUNNERS = (
    Runner("pytest", pytest_folder, pytest_command),
    Runner("django", django_folder, django_command),
    Runner("unittest", unittest_folder, unittest_command),
)
