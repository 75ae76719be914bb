#!/usr/bin/env python3
"""The baseline: print a task, then the chunks of source that match it best by Okapi BM25.

Run it in the root of a git checkout. It knows the gold's own rule for what counts as source, and
it spends nothing on rules, reasons or a footer, so it is a hard baseline for its size.
"""

import argparse
import functools
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mirrors import git
from sites import is_source

CHUNK_LINES = 40
LARGEST_FILE = 1_000_000  # Bytes.
SATURATION = 1.2  # BM25's k1.
LENGTH_WEIGHT = 0.75  # BM25's b.
# Lucene's English stop words.
COMMON_WORDS = {
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these", "they",
    "this", "to", "was", "will", "with",
}  # fmt: skip


@dataclass(frozen=True)
class Chunk:
    text: str  # With its heading.
    words: Counter[str]


@functools.cache
def words_of_name(name: str) -> set[str]:
    """Return a name and its parts: `readURLList` is readurllist, read, url and list."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    words = {word.lower() for word in [name, *parts] if len(word) > 1}
    return words - COMMON_WORDS


def count_words(text: str) -> Counter[str]:
    names = re.findall(r"[A-Za-z_]\w+", text, flags=re.ASCII)
    return Counter(word for name in names for word in words_of_name(name))


def source_chunks(root: Path) -> Iterator[Chunk]:
    for path in filter(is_source, git(root, "ls-files", "-z").split("\0")):
        file = root / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_FILE:
            continue
        lines = file.read_bytes().decode(errors="replace").rstrip().split("\n")
        for start in range(0, len(lines), CHUNK_LINES):
            body = "\n".join(lines[start : start + CHUNK_LINES])
            yield Chunk(f"\n## {path}:{start + 1}\n{body}\n", count_words(body))


def best_first(chunks: list[Chunk], task: str) -> list[Chunk]:
    """Rank the chunks that share a word with the task."""
    query = count_words(task)
    holders = Counter(word for chunk in chunks for word in chunk.words if word in query)
    if not holders:
        return []
    rarity = {word: math.log((len(chunks) + 1) / (held + 0.5)) for word, held in holders.items()}
    usual_length = sum(chunk.words.total() for chunk in chunks) / len(chunks)

    def score(chunk: Chunk) -> float:
        relative_length = chunk.words.total() / usual_length
        half_point = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length)
        return math.fsum(
            query[word] * rarity[word] * uses / (uses + half_point)
            for word, uses in chunk.words.items()
            if word in query
        )

    matching = [chunk for chunk in chunks if not query.keys().isdisjoint(chunk.words)]
    return sorted(matching, key=score, reverse=True)


def fill(task: str, ranked: list[Chunk], budget: int) -> str:
    """Add chunks to the task in order, skipping each that is too large for the room left."""
    packet = task[:budget]
    for chunk in ranked:
        if len(packet) + len(chunk.text) <= budget:
            packet += chunk.text
    return packet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="a file that holds the task")
    parser.add_argument("--budget", type=int, required=True, help="characters")
    args = parser.parse_args()
    task = args.task.read_text(encoding="utf-8")
    ranked = best_first(list(source_chunks(Path.cwd())), task)
    sys.stdout.buffer.write(fill(task, ranked, args.budget).encode())


if __name__ == "__main__":
    main()
