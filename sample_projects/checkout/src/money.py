def cents(value: float) -> int:
    """Convert an amount to whole cents."""
    return round(value * 100)
