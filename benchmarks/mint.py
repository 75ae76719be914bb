#!/usr/bin/env python3
"""Make replay cases from a repository's own history, and print them as JSON Lines.

A commit whose subject names a Backlog.md or Beads task becomes a `tracker` case. Its task is the
card's title, description and criteria, as they stood before the commit or else with it. Any other
commit with a long message becomes an `issue` case, with the message as its task. Such text may
have been written after the work, so these cases are for fitting weights, not for quoting scores.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import yaml
from replay import Case, ReplayError, backlog_card, beads_row, find_mirror, git, load_cases

from satchel.index.kinds import is_source, is_test

MOST_FILES, MOST_SITES, SHORTEST_MESSAGE = 8, 30, 220
TASK_ID = re.compile(r"\b[A-Za-z_]+-[a-z0-9]+(?:\.\d+)*\b")
TRAILER = re.compile(r"^(?:[\w-]+-by:|\* |RELEASE NOTES).*\n?", re.MULTILINE | re.IGNORECASE)
LOGGED = re.compile(r"^## (?:Implementation|Final|Notes|Comments).*", re.MULTILINE | re.DOTALL)
ASKED = ("description", "design", "acceptance_criteria")
PREFIX = re.compile(r"^.*-")  # A tracker may change the prefix of its ids.
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)


def card_text(mirror: Path, commit: str, name: str) -> str | None:
    """Return what a card asks for, without what was logged on it."""
    if card := backlog_card(mirror, commit, name):
        _, front, body = card.split("---\n", 2)
        return f"# {yaml.safe_load(front)['title']}\n{LOGGED.sub('', body)}"
    if row := beads_row(mirror, commit, name):
        return "\n\n".join([f"# {row['title']}", *(row.get(key) or "" for key in ASKED)])
    return None


def task_of(mirror: Path, commits: Sequence[str], message: str) -> tuple[str, str, str]:
    """Return a commit's kind of case, the id of its card if it has one, and its task."""
    for name, commit in product(TASK_ID.findall(message.partition("\n")[0]), commits):
        if text := card_text(mirror, commit, name):
            return "tracker", name.lower(), text
    return "issue", "", message if len(message) >= SHORTEST_MESSAGE else ""


def sites(mirror: Path, base: str, fix: str, path: str) -> Iterator[dict[str, object]]:
    """Yield each changed run with its marks: lines that occur once in the file, at or near it."""
    lines = [line.strip() for line in git(mirror, "show", f"{base}:{path}").split("\n")]
    uses = Counter(lines)
    distinct = [at for at, line in enumerate(lines, 1) if len(line) >= 12 and uses[line] == 1]
    for start, count in HUNK.findall(git(mirror, "diff", "-U0", base, fix, "--", path)):
        first = int(start)
        last = first + 1 if count == "0" else first + int(count or 1) - 1
        near = sorted((max(first - at, at - last, 0), at) for at in distinct)
        marks = [at for n, (gap, at) in enumerate(near) if gap == 0 or (n < 3 and gap <= 10)]
        if len(marks) >= 2:
            yield {"path": path, "lines": [first, last], "marks": sorted(marks)}


def cases(mirror: Path, repo: str, known: Sequence[Case], most: int) -> Iterator[dict[str, object]]:
    """Yield cases in the order of their hashes, which spreads them over the years."""
    left = {"tracker": 3 * most, "issue": most}
    own = [case for case in known if case.repo == repo]
    taken = {case.base for case in own} | {PREFIX.sub("", c.task) for c in own if c.task}
    tracked = bool(git(mirror, "log", "-1", "--format=%H", "--", ".beads", "backlog/tasks"))
    log = git(
        mirror,
        *("log", "-n6000", "--no-merges", "--no-renames", "--name-only", "--diff-filter=M"),
        "--format=%x00%H %P%x01%B%x01",
    )
    for record in sorted(log.split("\0")[1:]):
        ids, message, listing = record.split("\1")[:3]
        fix, _, base = ids.partition(" ")
        paths = [path for path in listing.split("\n") if is_source(path) and not is_test(path)]
        message = TRAILER.sub("", message).strip()
        if not base or base in taken or not 0 < len(paths) <= MOST_FILES:
            continue
        try:
            kind, card, text = task_of(mirror, (base, fix) if tracked else (), message)
            if not text or PREFIX.sub("", card) in taken or left[kind] == 0:
                continue
            found = [site for path in paths for site in sites(mirror, base, fix, path)]
        except (ReplayError, ValueError, yaml.YAMLError):  # A mirror may lack large blobs.
            continue
        if 0 < len(found) <= MOST_SITES:
            taken |= {PREFIX.sub("", card)} - {""}
            left[kind] -= 1
            case = {"id": f"{repo}:{fix[:10]}", "kind": kind, "repo": repo, "base": base}
            yield case | {"issue": text, "sites": found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--mirrors", type=Path, required=True, help="holds owner+name git mirrors")
    parser.add_argument(
        "--limit", type=int, default=80, help="messages a repository (80); cards, 3x"
    )
    parser.add_argument("--without", type=Path, help="cases whose tasks and commits stay out")
    args = parser.parse_args()
    known = load_cases(args.without) if args.without else []
    for repo in args.repos:
        for case in cases(find_mirror(args.mirrors, repo), repo, known, args.limit):
            print(json.dumps(case), flush=True)


if __name__ == "__main__":
    main()
