"""Tell the guard what kind of path an act names.

A path may be protected (satchel's own settings, journal and hooks), hold secrets, or be disposable
because it is temporary or made by a build. Paths here come from shell commands that have not run,
so they may hold the placeholders `UNKNOWN` and `ANY_DEPTH`.
"""

import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from satchel.records.govern import PathSet
from satchel.sources.paths import relative
from satchel.sources.places import find_root, state_folder
from satchel.sources.secrets import is_private

UNKNOWN = "\ue000"  # Stands for text that only the running shell knows.
SECRET = f"{UNKNOWN}\ue001"  # And for the value of a variable such as $API_TOKEN.
ANY_DEPTH = "**"  # In the paths that a search reaches.
MOST_MATCHES = 200  # Of one glob.
LONGEST_GLOB = 1000  # Characters. A longer word is taken as a plain path.

# Where the hosts keep hooks and servers, in a project or in the home folder.
HOST_FILES = (
    *(".claude/settings.json", ".claude/settings.local.json", ".claude.json", ".mcp.json"),
    *(".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json"),
    *(".github/hooks/satchel.json", ".github/mcp.json", ".copilot/settings.json"),
    *(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
)
PROTECTED_FILES = (".satchel/config.toml", ".satchel/local", ".satchel/cache", *HOST_FILES)
HOST_NOTES = (".claude/plans", ".claude/projects", ".claude/todos", ".gemini/tmp", ".cache")
TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
DEVICES = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/")

# Folders and files that a build makes again.
GENERATED = (
    "node_modules __pycache__ .venv venv .tox .nox .pytest_cache .mypy_cache .ruff_cache .cache"
    " .hypothesis .next .nuxt .turbo .gradle .parcel-cache htmlcov .coverage .DS_Store"
    " .nyc_output .svelte-kit .angular .dart_tool .terraform .stack-work .zig-cache .eggs .vite"
    " .ipynb_checkpoints coverage.xml"
)
GENERATED_ENDS = (
    *(".pyc", ".pyo", ".o", ".class", ".log", ".tmp", ".orig", ".rej", ".bak", ".swp"),
    *(".egg-info", ".tsbuildinfo"),
)
# Folders that are generated unless git tracks them.
OFTEN_GENERATED = (
    "build _build .build dist out target coverage tmp obj test-results"
    " playwright-report storybook-static cmake-build-debug cmake-build-release dist-newstyle"
)
SOMETIMES_GENERATED = "bin site deps vendor Pods"  # If git ignores them.
# Beyond the files that no packet takes in.
HOME_SECRETS = (".npmrc", ".aws")
SYSTEM_SECRETS = r"(/private)?/etc/g?shadow|/proc/\w+/environ"


def root_of(cwd: str) -> Path:
    """Return the root of the agent's project, even if it has changed folder to another.

    The project that it was launched or opened in wins. Another worktree of that project shares its
    journal, and there the worktree's own root is returned.
    """
    if launched := os.environ.get("SATCHEL_PROJECT"):
        return Path(launched)
    here = Path(cwd).resolve()
    root = find_root(here) or here
    if opened := os.environ.get("CLAUDE_PROJECT_DIR"):
        opened_root = find_root(Path(opened))
        if opened_root and state_folder(opened_root) != state_folder(root):
            return opened_root
    return root


def compile_patterns(patterns: Sequence[str]) -> PathSet:
    """Turn gitignore patterns into regexes, which a hook can test without a glob library."""
    if not patterns:
        return PathSet()
    from pathspec import GitIgnoreSpec

    from satchel.sources.globs import is_valid

    lines = GitIgnoreSpec.from_lines(filter(is_valid, patterns)).patterns
    rules = [(line.regex.pattern, bool(line.include)) for line in lines if line.regex]
    return PathSet(tuple(patterns), tuple(rules))


def expand_path(path: str, cwd: str) -> list[str]:
    """Make a path absolute. A pattern gives its matches, or itself if it has none."""
    full = os.path.join(cwd, os.path.expanduser(path)).replace("\0", "")
    is_glob = len(path) <= LONGEST_GLOB and any(sign in path for sign in "*?[")
    if not is_glob or os.path.lexists(full):
        return [full]
    if ANY_DEPTH in path:  # Walking a whole tree would take too long.
        return [full]
    from glob import iglob

    matches = islice(iglob(path, root_dir=cwd), MOST_MATCHES)
    return sorted(os.path.join(cwd, match) for match in matches) or [full]


def resolve_links(path: str, *, follow: bool = True) -> str:
    """Resolve the symbolic links in a path.

    Without `follow`, a link at its very end stays, since deleting a link leaves its target alone.
    """
    folder, name = os.path.split(path.replace("\0", ""))
    if follow or name in ("", ".", ".."):
        return os.path.realpath(os.path.join(folder, name))
    return os.path.join(os.path.realpath(folder), name)


def is_protected(path: str, roots: Sequence[str], folders: Sequence[str]) -> bool:
    """Tell whether a path is satchel's settings, journal or hooks, or a dot folder around them.

    Everything in `folders` is protected. `PROTECTED_FILES` count only directly under one of `roots`
    or the home folder, since a test's fixtures may have the same names.
    """
    if any(relative(path, folder) is not None for folder in folders):
        return True
    names = (relative(path, root) for root in (*roots, _home()))
    return any(_is_protected_name(name.lower()) for name in names if name)


def _is_protected_name(name: str) -> bool:
    for protected in PROTECTED_FILES:
        top_folder = protected.partition("/")[0]
        if name in (protected, top_folder) or name.startswith(f"{protected}/"):
            return True
    return False


def _home() -> str:
    return resolve_links(os.path.expanduser("~"))


def holds_secrets(path: str) -> bool:
    """Tell whether a file, a folder or a search's pattern is there to hold secrets."""
    if relative(path, _home()) in HOME_SECRETS:
        return True
    name = with_folder_slash(path.replace(os.sep, "/").removesuffix("*"), path)
    return is_private(name) or bool(re.fullmatch(SYSTEM_SECRETS, name))


def with_folder_slash(name: str, path: str) -> str:
    """End a folder's name with a slash, so that the patterns for all below it take it in."""
    return f"{name}/" if os.path.isdir(path) else name


def is_scratch(path: str, root: Path) -> bool:
    """Tell whether a path outside the project is a temporary file, or a host's own notes."""
    home = _home()
    if any(relative(path, os.path.join(home, folder)) for folder in HOST_NOTES):
        return True
    named = (os.environ.get(name) for name in ("TMPDIR", "TEMP"))
    for folder in (*TEMPORARY, *filter(None, named)):
        if below := relative(path, resolve_links(folder)):
            # A project or a home may itself lie in there, and its neighbours are not scratch.
            top = os.path.join(resolve_links(folder), below.partition("/")[0])
            if relative(str(root), top) is None and relative(home, top) is None:
                return True
    return False


def is_generated(path: str, root: Path) -> bool:
    """Tell whether a build would make this path of the project again.

    Some names, such as `node_modules`, settle it. For one such as `build` or `vendor`, git is asked
    whether the folder is part of the project.
    """
    parts = path.split("/")
    if any(part in GENERATED.split() or part.endswith(GENERATED_ENDS) for part in parts):
        return True
    for depth, part in enumerate(parts, 1):
        folder = "/".join(parts[:depth])
        if part in OFTEN_GENERATED.split():
            return not (os.path.exists(root / folder) and _is_tracked(folder, root))
        if part in SOMETIMES_GENERATED.split() and _is_ignored(folder, root):
            return True
    return False


def _is_tracked(folder: str, root: Path) -> bool:
    from satchel.sources.git import Git

    return bool(Git(root).names("ls-files", "--", folder))


def _is_ignored(folder: str, root: Path) -> bool:
    from satchel.sources.git import Git

    return bool(Git(root).run("check-ignore", "--", f"{folder}/"))
