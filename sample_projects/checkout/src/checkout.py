from src.money import cents


def charge(prices: list[float]) -> int:
    """Return what a basket costs, in cents."""
    return sum(cents(price) for price in prices)
