"""Gains and costs in words, always with their size and their interval."""

from recsys.evaluation.comparisons import Gap


def percent(share: float, sign: str = "") -> str:
    """Writes a share as a percentage, with a decimal if it is small. A `sign` of + shows gains."""
    return f"{share:{sign},.{int(abs(share) < 0.0995)}%}".replace("-", "−")


def figures(gap: Gap) -> list[str]:
    """Returns the gap and its bounds as shares of the other's mean, unless that may be 0."""
    if gap.share is None:
        return [f"{value:+.4f}".replace("-", "−") for value in (gap.mean, gap.low, gap.high)]
    return [percent(value, "+") for value in gap.share]


def size(gap: Gap, noun: str = "") -> str:
    """Returns words such as "+35% in MAP (95% interval +20% to +50%)"."""
    mean, low, high = figures(gap)
    return f"{mean}{f' in {noun}' if noun else ''} (95% interval {low} to {high})"


def short_size(gap: Gap) -> str:
    """Returns words such as "+35%, interval +20% to +50%", for use in brackets."""
    mean, low, high = figures(gap)
    return f"{mean}, interval {low} to {high}" if gap.low or gap.high else "no difference"
