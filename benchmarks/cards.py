"""Read Backlog.md and Beads cards as they stood in a past commit.

This does not use satchel's readers, so that a change to satchel cannot move the benchmark.
"""

import json
import re
from typing import Any

from mirrors import Mirror

BACKLOG_FOLDER = "backlog/tasks/"
BEADS_FILE = ".beads/issues.jsonl"
SAMPLED_COMMITS = 30
BACKLOG_ID = re.compile(r"([A-Za-z]+-[\d.]+) ")
BEADS_ID = re.compile(r'"id": ?"([^"]+)"')
OPEN_STATUS = re.compile(r"^status: *['\"]?(?:to ?do|in progress|backlog|ready|next)", re.I | re.M)
LOGGED_WORK = re.compile(
    r"^- \[x\]|^## (?:Implementation Notes|Final Summary|Notes)\s+(?:<!--.*-->\s+)*+(?!## )\S",
    re.IGNORECASE | re.MULTILINE,
)


def known_ids(mirror: Mirror) -> dict[str, str]:
    """Return the ids of cards by their lower case. History is sampled, as old cards get purged."""
    commits = mirror.git("rev-list", "HEAD", "--", BACKLOG_FOLDER, BEADS_FILE).split()
    ids = set()
    for commit in commits[:: len(commits) // SAMPLED_COMMITS + 1]:
        ids.update(BEADS_ID.findall(mirror.text(commit, BEADS_FILE)))
        for name in _backlog_names(mirror, commit):
            if found := BACKLOG_ID.match(name):
                ids.add(found[1].upper())
    return {card.lower(): card for card in sorted(ids)}


def card_text(mirror: Mirror, commit: str, task: str) -> str | None:
    """Return a card of either tracker as Markdown, if the commit has it."""
    if card := _backlog_card(mirror, commit, task):
        return card
    record = _beads_card(mirror, commit, task)
    if record is None:
        return None
    sections = [f"# {task}: {record['title']}"]
    for field in ("description", "design", "acceptance_criteria", "notes"):
        if record.get(field):
            sections.append(f"## {field}\n{record[field]}")
    return "\n\n".join(sections)


def is_untouched(mirror: Mirror, commit: str, task: str) -> bool:
    """Say whether a commit holds a card unfinished, and with no work logged on it."""
    if card := _backlog_card(mirror, commit, task):
        return bool(OPEN_STATUS.search(card)) and not LOGGED_WORK.search(card)
    record = _beads_card(mirror, commit, task)
    if record is None or record.get("status") not in ("open", "in_progress"):
        return False
    return not record.get("notes") and not record.get("close_reason")


def _backlog_names(mirror: Mirror, commit: str) -> list[str]:
    listing = mirror.git("ls-tree", "-z", "--name-only", commit, BACKLOG_FOLDER)
    return [path.removeprefix(BACKLOG_FOLDER) for path in listing.split("\0")]


def _backlog_card(mirror: Mirror, commit: str, task: str) -> str | None:
    for name in _backlog_names(mirror, commit):
        if name.lower().startswith(f"{task.lower()} "):
            return mirror.text(commit, BACKLOG_FOLDER + name)
    return None


def _beads_card(mirror: Mirror, commit: str, task: str) -> dict[str, Any] | None:
    """Return a card's latest record. A line that a merge has broken is passed over."""
    for line in reversed(mirror.text(commit, BEADS_FILE).split("\n")):
        if f'"{task}"' not in line:
            continue
        try:
            record: dict[str, Any] = json.loads(line)
        except ValueError:
            continue
        if record.get("id") == task:
            return record
    return None
