"""Turns play counts and times into weights."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_sums, scale_rows, with_values
from recsys.data.events import fading
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.params import choice, slider

WEIGHTINGS = {
    "binary": "Played or not",
    "log": "Log of plays",
    "raw": "Play count",
    "relative": "Share of the user's plays",
}
HALF_LIVES = (0, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 180, 365, 730)


def weighting(default: str = "binary") -> Any:
    """Declares the parameter that says how repeated plays count."""
    return choice(
        default,
        WEIGHTINGS,
        label="Weight of a play",
        help="How much more a song counts when it is played again and again.",
    )


def half_life(default: float = 0.0, refit: bool = True) -> Any:
    """Declares the parameter that says how quickly old plays fade."""
    return slider(
        default,
        0,
        730,
        offers=tuple(map(float, HALF_LIVES)),
        refit=refit,
        needs_times=True,
        label="Half-life of a play, in days",
        help="After so many days a play counts half as much. At 0, nothing fades.",
    )


def shrinkage(default: float, help: str, of: str = "songs", **more: Any) -> Any:
    """Declares the parameter that holds back songs or artists with few listeners."""
    label = f"Caution with rare {of}"
    return slider(default, 0, 500, step=1, log=True, label=label, help=help, **more)


def weigh_faded(source: Dataset | Histories, how: str, days: float) -> csr_matrix:
    """Returns the weights of `weigh`, each faded by the time since the song's last play."""
    weights = weigh(source.plays, how)
    if not days or source.events is None:
        return weights
    left = fading(source.events.lasts, source.now, days)
    return with_values(weights, (weights.data * left).astype(np.float32))


def faded_plays(source: Dataset | Histories, days: float) -> csr_matrix:
    """Returns play counts in which each play has faded by its own age."""
    if not days or source.events is None:
        return weigh(source.plays, "raw")
    return with_values(source.plays, source.events.faded_plays(source.now, days).astype(np.float32))


def weigh(plays: csr_matrix, how: str) -> csr_matrix:
    if how == "binary":
        return with_values(plays, np.ones(plays.nnz, dtype=np.float32))
    if how == "relative":
        return scale_rows(plays, 1 / np.maximum(row_sums(plays), 1))
    counts = plays.data.astype(np.float32)
    return with_values(plays, np.log1p(counts) if how == "log" else counts)


def unit_rows(weights: csr_matrix) -> csr_matrix:
    """Scales the rows to length 1, so that their dot products are cosines."""
    lengths = np.sqrt(row_sums(weights, np.square(weights.data, dtype=np.float64)))
    return scale_rows(weights, 1 / np.where(lengths > 0, lengths, 1))
