"""Explains a score by how old its parts are."""

import numpy as np

from recsys.dates import DAY
from recsys.methods.method import Terms
from recsys.words import count

AGES = {
    7: "in the last week on record",
    30: "1 to 4 weeks before the record ends",
    365: "1 to 12 months before the record ends",
    np.inf: "over a year before the record ends",
}
"""This maps the upper limit of each age group, in days, to its words."""


def by_age(
    times: np.ndarray | None,
    values: np.ndarray,
    now: int,
    noun: str,
    counts: np.ndarray | int = 1,
) -> Terms:
    """Returns a term per age group with its values' sum. Each value is `counts` of the noun."""
    counts = np.broadcast_to(counts, values.shape)
    if times is None:
        return [(count(int(counts.sum()), noun), float(values.sum()))]
    ages = np.searchsorted(list(AGES), (now - times.astype(np.int64)) / DAY)
    return [
        (f"{count(int(counts[ages == age].sum()), noun)} {words}", float(values[ages == age].sum()))
        for age, words in enumerate(AGES.values())
        if age in ages
    ]
