"""The arguments and environment that git is always started with.

A repository's configuration can make git run a command, hide a change or print in another form. All
such settings are overridden here. Those that describe the project itself still apply, such as
ignore rules, line ends and `safe.directory`.
"""

import os
from pathlib import Path

SETTINGS = (
    # These would run a command.
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    # These would hide a change, or invent one.
    "core.checkStat=default",
    "core.trustctime=true",
    "core.useReplaceRefs=true",
    "diff.autoRefreshIndex=true",
    "diff.relative=false",
    "log.follow=false",
    "log.showRoot=true",
    "submodule.recurse=false",
    # These would change the text that is parsed.
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
)
# Git looks for edits in a submodule by running there, with that repository's filters on.
SUBMODULE_COMMITS_ONLY = "--ignore-submodules=dirty"
PLAIN_DIFF = (
    *("--no-ext-diff", "--no-textconv", "--no-color", f"-O{os.devnull}", "--submodule=short"),
    *("--diff-algorithm=myers", "--indent-heuristic", SUBMODULE_COMMITS_ONLY),
)
# What each command is given before its caller's arguments.
OPTIONS = {
    "blame": ("--no-ignore-revs-file", "--no-textconv", "--indent-heuristic"),
    "diff": PLAIN_DIFF,
    "diff-tree": PLAIN_DIFF,
    "log": PLAIN_DIFF,
    "show": PLAIN_DIFF,
    "status": (SUBMODULE_COMMITS_ONLY,),
}
# Variables that point git at another repository, as they do inside a git hook, or that change
# how it reads paths and prints.
UNSET = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH", "NAMESPACE"),
        *("GRAFT_FILE", "SHALLOW_FILE", "NO_REPLACE_OBJECTS", "REPLACE_REF_BASE"),
        *("CONFIG", "ATTR_SOURCE", "DIFF_OPTS", "REDIRECT_STDOUT", "REDIRECT_STDERR"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)


def arguments(command: str, filters: list[str]) -> list[str]:
    """Return git's arguments up to and including a command's own fixed options.

    `filters` names the content filters to turn off, such as `filter.lfs`.
    """
    settings = list(SETTINGS)
    for name in filters:
        settings += [f"{name}.{off}" for off in ("clean=", "smudge=", "process=", "required=false")]
    words = ["--no-optional-locks", "--no-pager"]
    for setting in settings:
        words += ["-c", setting]
    if command != "check-ignore":  # It alone refuses the flag.
        words.append("--literal-pathspecs")
    return [*words, command, *OPTIONS.get(command, ())]


def environment(top: Path) -> dict[str, str]:
    """Return the environment in which git reads the repository at `top`, and no other."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in UNSET and not name.startswith("GIT_TRACE")
    }
    return kept | {
        "LC_ALL": "C",
        "GIT_ALLOW_PROTOCOL": "",  # A partial clone would fetch what it lacks.
        "GIT_CEILING_DIRECTORIES": str(top.parent),  # Git would step past a damaged repository.
        "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    }
