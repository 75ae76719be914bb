#!/usr/bin/env python3
"""Pack tasks that each name one random function, and count the packets that are small and hold it.

A function is drawn if it has 10 to 70 lines, and a name of 8 or more letters that at most two
definitions share. Small means a quarter of the default budget, rules aside.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from satchel.actions.pack import find_task, pack
from satchel.actions.project import open_project

SMALL = 8_000
TITLES = (
    "Fix the off-by-one in {name}()",
    "`{qualified}` should return early when its input is empty",
    "Add a debug log line to {name} in {path}",
    "{name} is slow on large inputs. Cache the result so that repeated calls do not redo the work.",
)


def trials(repo: Path, count: int, seed: int) -> Iterator[tuple[str, int, bool]]:
    """Yield each task, its packet's size, and whether the packet holds all of the function."""
    project = open_project(repo)
    functions = [
        (path, symbol, name)
        for path, symbol in project.index.all_symbols()
        if symbol.kind == "function" and 9 <= symbol.end - symbol.start < 70
        if len(name := symbol.name.rpartition(".")[2]) >= 8 and path not in project.tests
        if len(project.index.definitions(name)) <= 2
    ]
    drawn = random.Random(seed).sample(functions, min(count, len(functions)))
    for (path, symbol, name), title in zip(drawn, cycle(TITLES)):
        text = title.format(name=name, qualified=symbol.name, path=path)
        packet = pack(project, find_task(project, text=text))
        rules = sum(item.cost for item in packet.items if item.text and item.section == "rules")
        lines = project.tree.read(path).split("\n")[symbol.start - 1 : symbol.end]
        yield text, packet.used - rules, all(line.strip() in packet.text for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=20, help="tasks a repository (20)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    found = [each for repo in args.repos for each in trials(repo, args.count, args.seed)]
    missed = [(text, size, whole) for text, size, whole in found if size > SMALL or not whole]
    for text, size, whole in missed:
        print(f"{size:>6} {'whole' if whole else 'cut':<5} {text}")
    median = sorted(size for _, size, _ in found)[len(found) // 2]
    print(f"{len(found) - len(missed)} of {len(found)} are small and whole; median {median:,}")


if __name__ == "__main__":
    main()
