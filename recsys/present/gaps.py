"""Gains and costs in words, always with their size and their interval."""

from recsys.evaluation.comparisons import Gap


def percent(share: float, sign: str = "") -> str:
    """Writes a share as a percentage, with a decimal if it is small. A `sign` of + shows gains."""
    return f"{share:{sign},.{int(abs(share) < 0.0995)}%}".replace("-", "−")


def _figures(gap: Gap) -> list[str]:
    """Returns the gap and its bounds as shares of the other's mean, unless that is 0."""
    if not gap.base:
        return [f"{value:+.4f}" for value in gap[:3]]
    return [percent(max(value / gap.base, -1), "+") for value in gap[:3]]


def size(gap: Gap, noun: str = "") -> str:
    """Returns words such as "+35% in MAP (95% interval +20% to +50%)"."""
    mean, low, high = _figures(gap)
    return f"{mean}{f' in {noun}' if noun else ''} (95% interval {low} to {high})"


def short_size(gap: Gap) -> str:
    """Returns words such as "+35%, interval +20% to +50%", for use in brackets."""
    mean, low, high = _figures(gap)
    return f"{mean}, interval {low} to {high}" if gap.low or gap.high else "no difference"


def at_most(value: float, base: float) -> str:
    """Words one end of an interval as a share of `base` or, if that is 0, as it is."""
    return percent(value / base) if base else f"{value:.4f}"
