"""Numbers and lists in English sentences."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    """Such as "1 song" or "1,200 songs"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(names: Sequence[str]) -> str:
    """Such as "A, B and C"."""
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"
