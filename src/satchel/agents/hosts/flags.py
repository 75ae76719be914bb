"""Read the flags that a person passes on to an agent, as `--name value` or `--name=value`."""

from collections.abc import Collection, Sequence


def given(words: Sequence[str], names: Collection[str]) -> list[str]:
    """Return those of `names` that are among the words, with or without a value."""
    used = {word.partition("=")[0] for word in words}
    return [name for name in names if name in used]


def take(words: Sequence[str], *names: str) -> tuple[list[str], list[str]]:
    """Take a flag out of the words. Return its values, in order, and the other words."""
    values, others = [], []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name not in names:
            others.append(word)
        else:
            values.append(value if equals else next(remaining, ""))
    return values, others


def named(name: str, value: str) -> list[str]:
    """Spell a flag with its value, or nothing where there is no value."""
    return [f"{name}={value}"] if value else []
