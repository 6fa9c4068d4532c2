"""The numbers in a score, and the error for a score that cannot be used."""

import math

DECIMALS = 9
"""Positions are rounded to so many, so that sums of tuplets meet."""
ROUNDING_QUARTERS = 0.03
"""Less than a 128th note: the error of programs that round each note of a tuplet."""


class ScoreError(Exception):
    """The message follows the file's name, and gives the cause and what to do."""


def number(text: str | None, name: str, low: float, high: float) -> float:
    """`text` as a number from `low` to `high`. `name` is its element or attribute."""
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        found = repr(text.strip()[:20]) if text else "missing"
        raise ScoreError(f"<{name}> is {found}, and must be a number from {low:,} to {high:,}. Correct it.")
    return value


def check_limit(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise ScoreError(f"has more than the limit of {limit:,} {unit}. Shorten or split it.")
