#!/usr/bin/env python3
"""Make replay cases from public history, and print them as JSON Lines.

A card becomes a case when exactly one commit that edits source names it as its task, and the
commit before holds it unfinished, with no work logged. An issue comes from a data file in the
format of SWE-bench or Multi-SWE-bench. Cases are taken in the order of their hashes.
"""

import argparse
import hashlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cards import is_untouched, known_ids
from cases import Case, Kind, Site, Source, as_row, instances, load_cases, task_text
from mirrors import BenchmarkError, Mirror, open_mirror
from sites import FileChange, Marker, is_other, is_source, parse_patch

MOST_FILES = 8
MOST_SITES = 30
SHORTEST_QUOTE = 20  # Characters. A shorter line of a patch may be in the task by chance.
MOST_QUOTES = 2
CARD_ID = re.compile(r"\w[\w.-]*-[a-z0-9]+(?:\.\d+)*")
CLAIM = re.compile(
    r"^\W*(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|implements|completes|task|beads?|issue)\b.*",
    re.IGNORECASE | re.MULTILINE,
)
FOLLOW_UP = re.compile(r"\b(?:review (?:feedback|comments?|findings?)|code review|follow-?ups?)\b")


def hash_order(cases: Iterable[Case]) -> list[Case]:
    """Shuffle repeatably, so that nobody chooses the cases."""
    return sorted(cases, key=lambda case: hashlib.sha256(case.id.encode()).digest())


def named_cards(message: str, ids: dict[str, str]) -> set[str]:
    """Return the cards in a commit's subject, or else those that its body claims to settle."""
    subject, _, body = message.partition("\n")
    for text in (subject, "\n".join(CLAIM.findall(body))):
        if named := {ids[word] for word in CARD_ID.findall(text.lower()) if word in ids}:
            return named
    return set()


def card_cases(mirror: Mirror, repo: str) -> Iterator[Case]:
    """Yield a case, as yet without sites, for each card that has one commit to itself."""
    ids = known_ids(mirror)
    log = mirror.git(
        "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%H %P%x00%B%x00"
    )
    fields = log.split("\0")[1:]
    commits = defaultdict(list)
    for hashes, message, paths in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        named = named_cards(message, ids)
        if named and any(is_source(path) for path in paths.split("\n")):
            for card in named:
                commits[card].append((hashes, len(named) == 1))
    for card, [(hashes, is_alone), *others] in commits.items():
        fix, _, base = hashes.partition(" ")
        if base and is_alone and not others:
            name = f"{repo.replace('/', '__')}:{card}"
            yield Case(name, Kind.CARD, repo, base, fix=fix, task=card)


def issue_cases(mirrors: Path, repo: str, data: str) -> Iterator[Case]:
    """Yield a case, as yet without sites, for each of a repository's rows in a data file."""
    holder, _, path = data.partition(":")
    mirror = open_mirror(mirrors, holder)
    commit = mirror.git("rev-parse", "HEAD").strip()
    for name, row in instances(mirror, commit, path).items():
        if name.rpartition("-")[0].lower() == repo.replace("/", "__").lower():
            base = row.get("base_commit") or row["base"]["sha"]
            yield Case(name, Kind.ISSUE, repo, base, source=Source(holder, commit, path))


def real_patch(case: Case, mirrors: Path) -> str:
    if source := case.source:
        row = instances(open_mirror(mirrors, source.repo), source.commit, source.path)[case.id]
        return str(row.get("patch") or row["fix_patch"])
    mirror = open_mirror(mirrors, case.repo)
    flags = ("-U0", "--no-renames", "--diff-filter=M")
    return mirror.git("diff", *flags, case.base, str(case.fix), "--", ":!.beads")


def quotes_patch(task: str, changes: list[FileChange]) -> bool:
    """Say whether a task gives away its answer: several of the new lines, or half of them."""
    added = {line for change in changes for line in change.added if len(line) >= SHORTEST_QUOTE}
    added -= {line for change in changes for line in change.removed.values()}
    quotes = sum(line in task for line in added)
    return "diff --git" in task or quotes > MOST_QUOTES or 0 < len(added) <= 2 * quotes


def with_sites(case: Case, mirrors: Path) -> Case | None:
    """Return a case with its sites, or None if the rules leave it out."""
    mirror = open_mirror(mirrors, case.repo)
    changes = parse_patch(real_patch(case, mirrors))
    edits = [change for change in changes if is_source(change.path)]
    if not 0 < len(edits) <= MOST_FILES or sum(len(edit.runs) for edit in edits) > MOST_SITES:
        return None
    if case.task and not is_untouched(mirror, case.base, case.task):
        return None
    task = task_text(case, mirrors)
    if quotes_patch(task, edits) or (case.task and FOLLOW_UP.search(task[:200].lower())):
        return None
    marker = Marker(mirror, case.base, task)
    sites = tuple(site for edit in edits for site in marker.sites(edit))
    others = [change for change in changes if is_other(change.path)]
    other_sites = tuple(Site(change.path, run) for change in others for run in change.runs)
    return replace(case, sites=sites, other_sites=other_sites[:MOST_SITES]) if sites else None


def mint(drafts: Iterable[Case], known: list[Case], mirrors: Path) -> Iterator[Case]:
    """Yield the drafts that pass the rules, less those whose task or commit is already known."""
    taken = {key for case in known for key in (case.id.lower(), case.fix) if key}
    for draft in hash_order(drafts):
        if draft.id.lower() in taken or draft.fix in taken:
            continue
        try:
            case = with_sites(draft, mirrors)
        except BenchmarkError as error:  # Usually a commit or a blob that the mirror lacks.
            print(f"Skipped {draft.id}: {error}", file=sys.stderr)
            continue
        if case:
            taken.add(case.id.lower())
            yield case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("repos", nargs="+", metavar="OWNER/NAME")
    add("--mirrors", type=Path, required=True, metavar="DIR", help="holds owner+name git mirrors")
    add("--issues", action="append", metavar="OWNER/NAME:PATH", help="a data file in a mirror")
    add("--limit", type=int, default=60, metavar="N", help="cases for each repository (60)")
    add("--without", type=Path, action="append", default=[], metavar="CASES")
    args = parser.parse_args()
    known = [case for path in args.without for case in load_cases(path)]
    for repo in args.repos:
        if args.issues:
            drafts = [
                case for data in args.issues for case in issue_cases(args.mirrors, repo, data)
            ]
        else:
            drafts = list(card_cases(open_mirror(args.mirrors, repo), repo))
        for case in islice(mint(drafts, known, args.mirrors), args.limit):
            print(json.dumps(as_row(case), separators=(",", ":")), flush=True)


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError) as error:
        sys.exit(str(error))
