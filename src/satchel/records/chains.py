"""Chains: the steps that lead from a change to something that it affects."""

Chain = tuple[str, ...]
STEPS_KEPT = 20  # Steps at each end of a very long chain. A count stands for those between.


def extended(chain: Chain, step: str) -> Chain:
    """Return a chain with one more step.

    A long chain keeps only its two ends, with a step such as "(7 more steps)" between them. There
    may be a chain for each of 20,000 tasks, so its size must be bounded.
    """
    if len(chain) <= 2 * STEPS_KEPT:
        return (*chain, step)
    between = _length(chain) + 1 - 2 * STEPS_KEPT
    return (*chain[:STEPS_KEPT], _count(between), *chain[1 - STEPS_KEPT :], step)


def abbreviated(chain: Chain) -> Chain:
    """Shorten a chain of over four steps to its first and last, with a count between."""
    if len(chain) <= 4:
        return chain
    return (chain[0], _count(_length(chain) - 2), chain[-1])


def _count(steps: int) -> str:
    return f"({steps} more steps)"


def _length(chain: Chain) -> int:
    """Count the steps, with those that `extended` left out."""
    if len(chain) > STEPS_KEPT:
        left_out = chain[STEPS_KEPT].removeprefix("(").removesuffix(" more steps)")
        if left_out.isdecimal():
            return len(chain) - 1 + int(left_out)
    return len(chain)
