"""What a path is to the guard: in the project or not, satchel's own, scratch or generated."""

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
MOST_MATCHES = 200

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
    """Find the agent's project, even after it has changed folder to another."""
    if launched := os.environ.get("SATCHEL_PROJECT"):
        return Path(launched)
    here = Path(cwd).resolve()
    root = find_root(here) or here
    opened = os.environ.get("CLAUDE_PROJECT_DIR")
    home = find_root(Path(opened)) if opened else None
    return home if home and state_folder(home) != state_folder(root) else root


def compile_patterns(patterns: Sequence[str]) -> PathSet:
    """Resolve gitignore patterns once, so that a hook needs only `re`."""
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
    if len(path) > 1000 or not any(sign in path for sign in "*?[") or os.path.lexists(full):
        return [full]
    if ANY_DEPTH in path:  # Walking a whole tree would take too long.
        return [full]
    from glob import iglob

    matches = islice(iglob(path, root_dir=cwd), MOST_MATCHES)
    return sorted(os.path.join(cwd, match) for match in matches) or [full]


def resolve_links(path: str, *, follow: bool = True) -> str:
    """Resolve links; without `follow`, all but the last, as deleting does."""
    folder, name = os.path.split(path.replace("\0", ""))
    if follow or name in ("", ".", ".."):
        return os.path.realpath(os.path.join(folder, name))
    return os.path.join(os.path.realpath(folder), name)


def is_protected(path: str, roots: Sequence[str], folders: Sequence[str]) -> bool:
    """Tell whether a path is satchel's settings, journal or hooks, or a dot folder around them.

    Only those of `roots` and the home folder count: a test's fixtures may have the same names.
    """
    if any(relative(path, folder) is not None for folder in folders):
        return True
    names = (relative(path, root) for root in (*roots, resolve_links(os.path.expanduser("~"))))
    return any(
        f"{name.lower()}/".startswith(f"{own}/") or name.lower() == own.partition("/")[0]
        for name in filter(None, names)
        for own in PROTECTED_FILES
    )


def holds_secrets(path: str) -> bool:
    """Tell whether a file, a folder or a search's pattern is there to hold secrets."""
    if relative(path, resolve_links(os.path.expanduser("~"))) in HOME_SECRETS:
        return True
    name = with_folder_slash(path.replace(os.sep, "/").removesuffix("*"), path)
    return is_private(name) or bool(re.fullmatch(SYSTEM_SECRETS, name))


def with_folder_slash(name: str, path: str) -> str:
    """End a folder's name with a slash, so that the patterns for all below it take it in."""
    return f"{name}/" if os.path.isdir(path) else name


def is_scratch(path: str, root: Path) -> bool:
    """Tell whether a path outside the project is a temporary file, or a host's own notes."""
    home = resolve_links(os.path.expanduser("~"))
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
    """Tell whether a build would make this path of the project again."""
    parts = path.split("/")
    if any(part in GENERATED.split() or part.endswith(GENERATED_ENDS) for part in parts):
        return True
    for depth, part in enumerate(parts, 1):
        folder, often = "/".join(parts[:depth]), part in OFTEN_GENERATED.split()
        if often and not os.path.exists(root / folder):
            return True
        if often or part in SOMETIMES_GENERATED.split():
            from satchel.sources.git import Git

            if often:
                return not Git(root).names("ls-files", "--", folder)
            if Git(root).run("check-ignore", "--", f"{folder}/"):
                return True
    return False
