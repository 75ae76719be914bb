from src.money import cents


def export_row(order: str, total: float) -> tuple[str, int]:
    """Return one order as the accountant's sheet wants it."""
    return order, cents(total)


def export_csv(orders: dict[str, float]) -> str:
    """Return all orders as CSV, sorted by order number."""
    rows = [export_row(order, total) for order, total in sorted(orders.items())]
    return "".join(f"{order},{amount}\n" for order, amount in rows)
