"""The files that a check may read without importing them: data, settings and lock files.

Nothing shows which files a program opens. So every file counts as an input, unless there is a
reason to think otherwise: it is code whose imports can be followed, or it is there for people.
"""

import re

from satchel.index.kinds import is_log, is_parsed, suffix_of
from satchel.records.patterns import lazy_pattern

PROSE = frozenset({"md", "markdown", "mdx", "rst", "adoc"})
# Code that a runner or a build tool loads by its name.
SETTINGS_CODE = lazy_pattern(
    r"(?:conftest|setup|noxfile|manage|sitecustomize|\w*settings)\.py|build\.rs|.*\.gemspec"
    r"|(?:spec|test|rails)_helper\.rb|(?:.*[.-](?:config|conf|setup)|setupTests|\..*rc)\.\w+"
)
# The next two are given a path after a `/`: a pattern with a plain start is far quicker to search.
SETTINGS_FOLDER = lazy_pattern(r"/(?:settings|config|__mocks__)/[^/]+$")
# Whatever lies in these is read by tests, even if it is code or prose.
TEST_DATA = lazy_pattern(r"/(?:testdata|(?:__)?(?:fixtures|snapshots)(?:__)?|golden)/")
# Manuals, and the settings of editors, agents and code hosts.
FOR_PEOPLE = lazy_pattern(
    r"(?:docs?|\.(?:github|gitlab|circleci|vscode|idea|claude|codex|gemini|cursor))/"
    r"|(?:.*/)?(?:(?:README|CHANGELOG|CHANGES|LICEN[CS]E|COPYING|NOTICE|AUTHORS)(?:\.txt)?"
    r"|CODEOWNERS|\.gitignore|\.gitlab-ci\.yml|\.mailmap|\.mcp\.json|\.DS_Store)$"
)
# Inputs that projects often keep out of git.
LOCAL_INPUT = lazy_pattern(
    r"\.env(?:\..+)?|.+\.lockb?|.+[.-]lock\.(?:json|yaml)|local_settings\.py"
    r"|(?!CLAUDE\.).+\.local\.(?:json|toml|ya?ml|ini|py|js|ts)"
)
# The end of a string that names a file, and the parts of such a string that are filled in later.
FILE_ENDING = lazy_pattern(
    r"""\.(?:md|markdown|mdx|rst|adoc|txt|log|out|json|ya?ml|py|rb|php|[cm]?[jt]s)["'`]"""
)
IMPORT = lazy_pattern(r"\b(?:from|import|require\w*|include\w*|mock)[ (]+$")  # Before a string.
INTERPRETER = lazy_pattern(r"^(?:python[\d.]*|node|tsx|ruby|php) +")
PLACEHOLDER = lazy_pattern(r"[$#]?\{[^{}]*\}|%[sdv]")
LOOK_BACK = 200  # Characters before a file's ending in which its opening quote is looked for.


def is_input(path: str) -> bool:
    """Tell whether any check may depend on a file, whatever its code imports or names."""
    if TEST_DATA.search(f"/{path}"):
        return True
    if is_parsed(path):
        name = path.rpartition("/")[2]
        is_settings = SETTINGS_CODE.fullmatch(name) or SETTINGS_FOLDER.search(f"/{path}")
        return bool(is_settings) and not FOR_PEOPLE.match(path)
    return not (suffix_of(path) in PROSE or is_log(path) or FOR_PEOPLE.match(path))


def file_names(code: str) -> set[str]:
    """Return a glob for each string in some code that seems to name a document or a script.

    `open(f"{root}/prompts/{name}.md")` gives `**/prompts/*.md`.
    """
    globs = set()
    for ending in FILE_ENDING.finditer(code):
        quote = ending[0][-1]
        window = code[max(0, ending.start() - LOOK_BACK) : ending.end() - 1]
        *before, string = window.split(quote)
        if not before:
            continue  # Its opening quote is not in sight.
        if IMPORT.search(before[-1]):
            continue  # The index knows exactly which file it means.
        if glob := _glob_for(string):
            globs.add(glob)
    return globs


def _glob_for(string: str) -> str:
    """Turn a string that ends like a file's name into a glob; empty if it is too vague."""
    path = PLACEHOLDER.sub("*", INTERPRETER.sub("", string))
    # Where a path starts is seldom plain from the code, so its last two parts have to do.
    tail = "/".join(part for part in path.split("/")[-2:] if part.strip(".*"))
    # A bare `.md` or `*.md` tests for a kind of file, and would take in every document.
    if re.fullmatch(r"[\w*./-]+", tail) and re.search(r"\w.*\.\w+$", tail):
        return f"**/{tail}"
    return ""
