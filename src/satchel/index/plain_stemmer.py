"""PyStemmer's interface over the same algorithms in plain Python, which are far slower."""

from functools import lru_cache

import snowballstemmer  # type: ignore[import-not-found]


class Stemmer:
    """Stems each distinct word only once."""

    def __init__(self, language: str, cache_size: int) -> None:
        self._language = language

    def stemWords(self, words: list[str]) -> list[str]:
        return [_stem(self._language, word) for word in words]


@lru_cache(maxsize=200_000)
def _stem(language: str, word: str) -> str:
    return str(snowballstemmer.stemmer(language).stemWord(word))
