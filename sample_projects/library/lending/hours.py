from datetime import date, timedelta

SUNDAY = 6
HOLIDAYS = {(1, 1), (12, 25), (12, 26)}


def is_open(day: date) -> bool:
    """Tell whether the branch opens on a day."""
    return day.weekday() != SUNDAY and (day.month, day.day) not in HOLIDAYS


def next_open_day(day: date) -> date:
    """Return `day` if the branch is open then, or else the first open day after it."""
    while not is_open(day):
        day += timedelta(days=1)
    return day


def open_days_between(start: date, end: date) -> int:
    """Count the open days after `start`, up to and including `end`."""
    days = range(1, (end - start).days + 1)
    return sum(is_open(start + timedelta(days=offset)) for offset in days)
