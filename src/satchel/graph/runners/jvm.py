"""Maven and Gradle, which take the names of classes."""

import re
from collections.abc import Sequence

from satchel.graph.runners.runner import Runner, TestFile, path_up

GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")


def _holds_tests(test: TestFile) -> bool:
    """Tell whether the build's `test` task runs a file.

    It skips source sets other than `src/test`, classes named `*IT` and abstract classes.
    """
    stem = test.name.partition(".")[0]
    return (
        "/src/test/" in f"/{test.path}"
        and not stem.endswith("IT")
        and test.matches(r"@\w*Test\b|\bclass \w+Tests?\b")
        and not test.matches(rf"\babstract class {re.escape(stem)}\b")
    )


def _class_of(test: TestFile) -> str:
    package = re.search(r"(?m)^package\s+([\w.]+)", test.text)
    stem = test.name.partition(".")[0]
    return f"{package[1]}.{stem}" if package else stem


def maven_folder(test: TestFile) -> str | None:
    """Start at the outermost project that has this module, so that those it needs are built."""
    folder = test.nearest("pom.xml") if _holds_tests(test) else None
    if folder is None:
        return None
    for above in test.folders[test.folders.index(folder) + 1 :]:
        module = re.escape(folder.removeprefix(above).rstrip("/"))
        if re.search(rf"<module>\s*(?:\./)?{module}/?\s*<", test.read(f"{above}pom.xml")):
            folder = above
    return folder


def maven_command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    program = "./mvnw" if tests[0].has(f"{folder}mvnw") else "mvn"
    words = [program, "test", f"-Dtest={','.join(map(_class_of, tests))}"]
    modules = [(test.nearest("pom.xml") or "").removeprefix(folder) for test in tests]
    if any(modules):
        listed = ",".join(dict.fromkeys(f"./{module}".rstrip("/") for module in modules))
        # The modules that these need have none of the tests. Older Surefire has the second name.
        words += ["-pl", listed, "-am"]
        words += ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    return words


def gradle_folder(test: TestFile) -> str | None:
    """Start in the module's own folder, since the build may know the module by another name."""
    if not _holds_tests(test) or test.nearest(*GRADLE_BUILDS, *GRADLE_SETTINGS) is None:
        return None
    return test.path[: f"/{test.path}".index("/src/test/")]


def gradle_command(folder: str, tests: Sequence[TestFile]) -> list[str]:
    first = tests[0]
    program = "gradle"
    wrapper_folder = first.nearest("gradlew")
    if wrapper_folder is not None:
        program = (path_up(folder, wrapper_folder) or "./") + "gradlew"
    if first.nearest(*GRADLE_BUILDS, holding=r"(?m)^android \{") == folder:
        task = "testDebugUnitTest"
    elif first.nearest(*GRADLE_SETTINGS) == folder:
        task = ":test"  # At the top of a build, plain `test` would run in every module.
    else:
        task = "test"
    words = [program, task]
    for test in tests:
        words += ["--tests", _class_of(test)]
    return words


RUNNERS = (
    Runner("maven", maven_folder, maven_command),
    Runner("gradle", gradle_folder, gradle_command),
)
