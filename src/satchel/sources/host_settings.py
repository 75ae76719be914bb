"""Where agents keep their settings, and the text of those files."""

import os

from satchel.records import limits

CLAUDE_PROJECT = (".claude/settings.json", ".claude/settings.local.json")
CLAUDE_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
GEMINI_PROJECT = ".gemini/settings.json"


def claude_personal() -> tuple[str, ...]:
    """Name the settings that Claude Code applies in every project."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    return (f"{folder}/settings.json", *CLAUDE_MANAGED)


def settings_text(folder: str, name: str) -> str:
    """Return the text of an agent's settings file, or an empty string if it cannot be read.

    `name` is relative to `folder`, unless it starts with `/` or `~`. The access policy is not
    applied, so the text may be interpreted but must never be quoted. Bytes that are not UTF-8 are
    replaced, so that one in a comment does not void the other lines.
    """
    file = os.path.join(folder, os.path.expanduser(name))
    try:
        if not os.path.isfile(file):
            return ""
        with open(file, encoding="utf-8-sig", errors="replace") as content:
            return content.read(limits.FILE_BYTES)
    except OSError:
        return ""
