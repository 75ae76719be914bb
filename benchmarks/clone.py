#!/usr/bin/env python3
"""Clone every repository that some cases point to. Those already in the folder are kept."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from cases import Case, load_cases
from mirrors import BenchmarkError, git, mirror_home, open_mirror


def needed_commits(cases: list[Case]) -> dict[str, set[str]]:
    commits = defaultdict(set)
    for case in cases:
        commits[case.repo].add(case.base)
        if case.source:
            commits[case.source.repo].add(case.source.commit)
    return commits


def clone(address: str, mirrors: Path, repo: str, commits: set[str]) -> None:
    """Clone a repository, then fetch by hash the commits that no branch holds any longer."""
    home = mirror_home(mirrors, repo)
    if not home.exists():
        print(f"Cloning {repo}", file=sys.stderr)
        git(Path.cwd(), "clone", "--bare", "--", address, str(home))
    mirror = open_mirror(mirrors, repo)
    lost = [f"{commit}:refs/cases/{commit}" for commit in commits if not mirror.read(commit)]
    if lost:
        mirror.git("fetch", "--", address, *lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", help="JSON Lines files")
    parser.add_argument("--mirrors", type=Path, required=True, metavar="DIR")
    parser.add_argument("--host", default="https://github.com", help="(%(default)s)")
    args = parser.parse_args()
    cases = [case for path in args.cases for case in load_cases(path)]
    failed = []
    for repo, commits in sorted(needed_commits(cases).items()):
        try:
            clone(f"{args.host}/{repo}", args.mirrors, repo, commits)
        except BenchmarkError as error:
            print(error, file=sys.stderr)
            failed.append(repo)
    if failed:
        sys.exit(f"Not cloned: {', '.join(failed)}. Try again, or clone a fork in its place.")


if __name__ == "__main__":
    main()
