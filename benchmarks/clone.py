#!/usr/bin/env python3
"""Clone every repository that some cases point to. Those already in the folder are kept."""

import argparse
import subprocess
import sys
from pathlib import Path

from cases import load_cases
from mirrors import mirror_home


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", help="JSON Lines files")
    parser.add_argument("--mirrors", type=Path, required=True, metavar="DIR")
    parser.add_argument("--host", default="https://github.com", help="(%(default)s)")
    args = parser.parse_args()
    cases = [case for path in args.cases for case in load_cases(path)]
    repos = {case.repo for case in cases} | {case.source.repo for case in cases if case.source}
    failed = []
    for repo in sorted(repos):
        home = mirror_home(args.mirrors, repo)
        command = ["git", "clone", "--bare", "--", f"{args.host}/{repo}", str(home)]
        if not home.exists() and subprocess.run(command).returncode != 0:
            failed.append(repo)
    if failed:
        sys.exit(f"Not cloned: {', '.join(failed)}. Try again, or clone a fork in its place.")


if __name__ == "__main__":
    main()
