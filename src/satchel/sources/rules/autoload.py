"""Which rule files an agent is sure to load by itself when it starts in a project's root.

A packet need not quote those. Where there is doubt, the answer is no: a rule that an agent gets
twice only costs room, while one that it never gets is not followed.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from satchel.sources import host_settings, jsonc
from satchel.sources.files import Tree
from satchel.sources.host_settings import settings_text
from satchel.sources.places import worktree_of

MOST_HOPS = {"claude": 4, "gemini": 5}  # How many imports in a row each follows.
LARGEST_FILE = 200_000  # Bytes. All but Codex are known to load this much of one file.
CODEX_LIMIT = 32 * 1024  # Bytes, of all its files together. It drops the rest.
CODEX_FILES = ("AGENTS.override.md", "AGENTS.md")  # Of a folder, it reads the first that exists.
# Codex's settings are parsed only if they hold one of these.
CODEX_KEYS = ("untrusted", "project_doc_", "project_root_markers")
# Either of these variables can stop Claude Code from loading any rule file.
CLAUDE_SWITCHES = ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE")


class HostRules:
    """Predicts which rule files each agent loads in one project, from the agents' settings.

    Files are given as absolute paths, with their symbolic links unresolved.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree, self._root = tree, tree.root

    def loads(self, agent: str, folder: Path, file: Path) -> bool:
        """Tell whether an agent loads one of its own rule files, which governs `folder`."""
        if not self._root.is_relative_to(folder):
            return False  # It gets to that folder later, if at all.
        match agent:
            case "codex":
                return file in self._codex_files
            case "gemini":
                is_in_worktree = folder in self._folders_from_top
                return is_in_worktree and self._gemini_reads and _size(file) <= LARGEST_FILE
            case "copilot":
                return self._is_plain_file_at_top(folder, file)
            case "opencode":
                is_off = "OPENCODE_DISABLE_PROJECT_CONFIG" in os.environ
                return not is_off and self._is_plain_file_at_top(folder, file)
        return self._claude_loads(file)

    def _claude_loads(self, file: Path) -> bool:
        """Tell whether Claude Code loads a rule file. A link out of the project is in doubt."""
        target = file.resolve()
        is_linked_out = target != file and not target.is_relative_to(self._root)
        return not is_linked_out and self._claude_reads(file)

    def _is_plain_file_at_top(self, folder: Path, file: Path) -> bool:
        is_at_top = folder == self._root == self._folders_from_top[0]
        return is_at_top and not file.is_symlink() and _size(file) <= LARGEST_FILE

    def follows(self, agent: str, file: Path, hops: int) -> bool:
        """Tell whether an agent loads an imported file, at the end of a chain of `hops` imports."""
        if hops > MOST_HOPS.get(agent, 0):
            return False
        if self._tree.hidden_by(os.path.relpath(file, self._root)):
            return False
        if agent == "gemini":
            top = self._folders_from_top[0]
            return file.resolve().is_relative_to(top) and _size(file) <= LARGEST_FILE
        # For a file outside its folder, Claude Code needs a person's approval.
        return file.resolve().is_relative_to(self._root) and self._claude_reads(file)

    @cached_property
    def _folders_from_top(self) -> list[Path]:
        """The folders from the top of the git work tree down to the root."""
        top = worktree_of(self._root) or self._root
        folders = [*reversed(self._root.parents), self._root]
        return [folder for folder in folders if folder.is_relative_to(top)]

    def _claude_reads(self, file: Path) -> bool:
        """Tell whether a file is small enough, and not excluded under its name or its target's."""
        for name in (file.as_posix(), file.resolve().as_posix()):
            if any(fnmatchcase(name, glob) for glob in self._claude_excludes):
                return False
        return _size(file) <= LARGEST_FILE

    @cached_property
    def _claude_excludes(self) -> list[str]:
        """Claude Code's `claudeMdExcludes`, as patterns for `fnmatch`."""
        names = (*host_settings.CLAUDE_PROJECT, *host_settings.claude_personal())
        texts = list(self._settings_texts(names))
        if any(name in os.environ or name in "".join(texts) for name in CLAUDE_SWITCHES):
            return ["*"]
        globs = []
        for text in texts:
            if "claudeMdExcludes" in text:  # Most settings need not be parsed.
                globs += jsonc.strings(jsonc.setting(text, "claudeMdExcludes"))
        return list(map(_widened, globs))

    @cached_property
    def _gemini_reads(self) -> bool:
        """Tell whether Gemini CLI's settings leave it reading `GEMINI.md` here."""
        home = os.environ.get("GEMINI_CLI_HOME") or "~"
        names = (host_settings.GEMINI_PROJECT, f"{home}/{host_settings.GEMINI_PROJECT}")
        for text in self._settings_texts(names):
            named = jsonc.setting(text, "context", "fileName")
            named = named or jsonc.setting(text, "contextFileName")
            if named and "GEMINI.md" not in jsonc.strings(named):
                return False
        trust = jsonc.setting(settings_text("", f"{home}/.gemini/trustedFolders.json") or "{}")
        if not isinstance(trust, dict):
            return False
        distrusted = [folder for folder, level in trust.items() if level == "DO_NOT_TRUST"]
        return not any(map(self._root.is_relative_to, distrusted))

    @cached_property
    def _codex_files(self) -> list[Path]:
        """The files that Codex reads to their end: one a folder, from the top down."""
        bytes_left = self._codex_limit()
        whole = []
        for folder in self._folders_from_top:
            candidates = (folder / name for name in CODEX_FILES)
            if file := next(filter(Path.is_file, candidates), None):
                bytes_left -= _size(file)
                if bytes_left >= 0:
                    whole.append(file)
        return whole

    def _codex_limit(self) -> int:
        """Return how many bytes of rules Codex is sure to read; -1 if it may read no file."""
        home = os.environ.get("CODEX_HOME") or "~/.codex"
        limit = CODEX_LIMIT
        for text in self._settings_texts((".codex/config.toml", f"{home}/config.toml")):
            if not any(key in text for key in CODEX_KEYS):
                continue
            settings = _toml(text)
            if self._codex_may_skip_rules(settings):
                return -1
            size = settings.get("project_doc_max_bytes")
            if isinstance(size, int):
                limit = min(limit, size)
        return limit

    def _codex_may_skip_rules(self, settings: dict[str, Any]) -> bool:
        """Tell whether Codex's settings distrust the project, or change which files it finds."""
        is_below_top = len(self._folders_from_top) > 1
        search_keys = ("project_root_markers", "project_doc_fallback_filenames")
        if is_below_top and any(key in settings for key in search_keys):
            return True  # Other files, in the folders above, may use up its limit.
        projects = settings.get("projects")
        if not isinstance(projects, dict):
            return False
        for folder, entry in projects.items():
            is_untrusted = isinstance(entry, dict) and entry.get("trust_level") == "untrusted"
            if is_untrusted and self._root.is_relative_to(folder):
                return True
        return False

    def _settings_texts(self, names: Sequence[str]) -> Iterator[str]:
        """Yield the settings files with these names, in the root and in the folders above it."""
        for folder in self._folders_from_top:
            yield from filter(None, (settings_text(str(folder), name) for name in names))


def _widened(glob: str) -> str:
    """Turn one of Claude Code's globs into one for `fnmatch` that matches at least as much."""
    if "{" in glob or "(" in glob:
        return "*"
    return "*" + glob.replace("**/", "*")


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return {}  # Codex does not start at all.


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0
