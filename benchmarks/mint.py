#!/usr/bin/env python3
"""Make replay cases from a repository's own history, and print them as JSON Lines.

A commit whose subject names a Backlog.md or Beads task that was open before it becomes a
`tracker` case. In a repository with neither, a commit with a long message becomes an `issue`
case, with the message as its task. A message is written after the work, so such cases are for
fitting weights, not for quoting scores.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from replay import ReplayError, backlog_card, beads_row, find_mirror, git, load_cases

from satchel.index.kinds import is_source, is_test

MOST_FILES, MOST_SITES, SHORTEST_MESSAGE = 8, 30, 220
TASK_ID = re.compile(r"\b[A-Za-z_]+-[a-z0-9]+(?:\.\d+)*\b")
TRAILER = re.compile(r"^(?:[\w-]+-by:|\* |RELEASE NOTES).*\n?", re.MULTILINE | re.IGNORECASE)
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)


def open_task(mirror: Path, base: str, subject: str) -> str | None:
    for name in TASK_ID.findall(subject):
        if card := backlog_card(mirror, base, name):
            return name if re.search(r"(?mi)^status: \W?to do", card) else None
        if row := beads_row(mirror, base, name):
            return name if row.get("status") in ("open", "in_progress") else None
    return None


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


def cases(mirror: Path, repo: str, taken: set[str]) -> Iterator[dict[str, object]]:
    """Yield cases in the order of their hashes, which spreads them over the years."""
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
            if tracked and (task := open_task(mirror, base, message.partition("\n")[0])):
                text = {"kind": "tracker", "task": task}
            elif not tracked and len(message) >= SHORTEST_MESSAGE:
                text = {"kind": "issue", "issue": message}
            else:
                continue
            found = [site for path in paths for site in sites(mirror, base, fix, path)]
        except (ReplayError, ValueError):  # A mirror may lack large blobs.
            continue
        if 0 < len(found) <= MOST_SITES and text.get("task", base) not in taken:
            taken.add(text.get("task", base))
            yield {"id": f"{repo}:{fix[:10]}", "repo": repo, "base": base, **text, "sites": found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--mirrors", type=Path, required=True, help="holds owner+name git mirrors")
    parser.add_argument("--limit", type=int, default=80, help="cases for each repository (80)")
    parser.add_argument("--without", type=Path, help="cases whose tasks and commits stay out")
    args = parser.parse_args()
    known = load_cases(args.without) if args.without else []
    taken = {name for case in known for name in (case.base, case.task) if name}
    for repo in args.repos:
        found = cases(find_mirror(args.mirrors, repo), repo, taken)
        for _, case in zip(range(args.limit), found, strict=False):
            print(json.dumps(case), flush=True)


if __name__ == "__main__":
    main()
