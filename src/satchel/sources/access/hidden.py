"""What a project hides from agents: their ignore files, and the reads that their settings deny.

Each agent has its own format. All of them are translated here into the patterns of a `.gitignore`.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from satchel.records.patterns import lazy_pattern
from satchel.sources import host_settings, jsonc
from satchel.sources.access.restrictions import PatternFile
from satchel.sources.globs import rebased
from satchel.sources.host_settings import settings_text
from satchel.sources.paths import relative

# Each is written like a .gitignore.
IGNORE_FILES = (
    *(".agentignore", ".aiderignore", ".aiexclude", ".aiignore", ".augmentignore"),
    *(".claudeignore", ".clineignore", ".codeiumignore", ".codexignore", ".cody/ignore"),
    *(".continueignore", ".copilotignore", ".crushignore", ".cursorignore", ".geminiignore"),
    *(".gooseignore", ".kilocodeignore", ".kiroignore", ".llmignore", ".qwenignore"),
    *(".rooignore", ".tabnineignore", ".trae/.ignore", ".windsurfignore"),
)
DENY_LISTS = (*host_settings.CLAUDE_PROJECT, ".cursor/cli.json")  # Of `Read(pattern)` entries.
OPENCODE = ("opencode.json", "opencode.jsonc")
SETTINGS = (*DENY_LISTS, *OPENCODE, host_settings.GEMINI_PROJECT)
ENTRIES = frozenset(name.partition("/")[0] for name in (*IGNORE_FILES, *SETTINGS))
INCLUDE = "!include "  # Cline's way to take in another file's patterns.
DENY_LIST = lazy_pattern(rf'"deny"\s*:\s*\[(?:{jsonc.STRING}|[^\]"])*')


def ignore_files_in(folder: str, root: Path) -> list[PatternFile]:
    """List the files in one folder that hide paths. Personal settings are applied at the root."""
    files = [PatternFile(name, tuple(_patterns(folder, name))) for name in _present(folder)]
    if folder == str(root):
        for name in host_settings.claude_personal():
            files.append(PatternFile(name, tuple(_denied(settings_text(folder, name), folder))))
    return [file for file in files if file.patterns]


def _present(folder: str) -> list[str]:
    """List the ignore and settings files that a folder has. Usually one listing shows none."""
    try:
        entries = ENTRIES.intersection(os.listdir(folder))
    except (OSError, ValueError):
        return []
    if not entries:
        return []
    names = (name for name in (*IGNORE_FILES, *SETTINGS) if name.partition("/")[0] in entries)
    return [name for name in names if os.path.isfile(os.path.join(folder, name))]


def _patterns(folder: str, name: str) -> Iterator[str]:
    """Yield the patterns of one ignore or settings file, as a `.gitignore` would have them."""
    text = settings_text(folder, name)
    if name in DENY_LISTS:
        yield from _denied(text, folder)
    elif name in OPENCODE:
        yield from _opencode(text)
    elif name == host_settings.GEMINI_PROJECT:
        named = jsonc.setting(text, "context", "fileFiltering", "customIgnoreFilePaths")
        for other in jsonc.strings(named):
            yield from settings_text(folder, other).split("\n")
    elif name == ".aiexclude" and not text.strip():
        yield "*"  # To Gemini Code Assist, an empty one hides its whole folder.
    else:
        for line in text.split("\n"):
            if line.startswith(INCLUDE):
                yield from settings_text(folder, line.removeprefix(INCLUDE).strip()).split("\n")
            else:
                yield line


def _denied(text: str, folder: str) -> Iterator[str]:
    """Read the `Read(...)` entries of a deny list, even where the rest of the file is broken."""
    for deny_list in DENY_LIST.finditer(text):
        for quoted in re.findall(jsonc.STRING, deny_list[0]):
            entry = str(jsonc.setting(quoted)).strip()
            if entry.startswith("Read(") and entry.endswith(")"):
                pattern = entry.removeprefix("Read(").removesuffix(")").strip()
                yield from _from_folder(pattern, folder)


def _from_folder(pattern: str, folder: str) -> Iterator[str]:
    """Write one of Claude Code's patterns as a `.gitignore` in `folder` would.

    `//` starts at the top of the disk, `~/` at the home folder and `/` at the project.
    """
    if pattern.startswith("~/"):
        below_home = relative(folder, os.path.realpath(os.path.expanduser("~")))
        if below_home is not None:
            yield from rebased(pattern[1:], below_home)
    elif pattern.startswith("//"):
        yield from rebased(pattern[1:], Path(folder).as_posix().lstrip("/"))
    else:
        yield pattern.removeprefix("./")


def _opencode(text: str) -> Iterator[str]:
    """Read OpenCode's table of reads. The last match decides, and its `*` crosses folders."""
    table = jsonc.setting(text, "permission", "read")
    if not isinstance(table, dict):
        return
    for pattern, answer in table.items():
        glob = f"*{pattern}" if pattern.startswith("*/") else pattern
        yield glob if answer == "deny" else f"!{glob}"
