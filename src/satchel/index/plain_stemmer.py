"""PyStemmer's interface over the same algorithms in plain Python, which are far slower."""

import snowballstemmer  # type: ignore[import-not-found]


class Stemmer:
    def __init__(self, language: str, cache_size: int) -> None:
        self._stemmer = snowballstemmer.stemmer(language)

    def stemWord(self, word: str) -> str:
        return str(self._stemmer.stemWord(word))
