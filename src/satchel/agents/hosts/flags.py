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


def prompt_flag(words: Sequence[str], *, interactive: str) -> tuple[str, list[str]]:
    """Choose the flag that will carry the prompt, and return it with the other words.

    A person asks for a headless run with a bare `-p` or `--prompt`. That word is taken out,
    because satchel supplies its value. Without one, the flag is `interactive`.
    """
    others = [word for word in words if word not in ("-p", "--prompt")]
    if len(others) < len(words):
        return "--prompt", others
    return interactive, others


def optional(name: str, value: str) -> list[str]:
    """Return `name=value` as a list of arguments, which is empty if the value is."""
    return [f"{name}={value}"] if value else []
