"""Gathers the signals that come from songs' content, and those that only new releases need."""

from dataclasses import replace

import numpy as np

from recsys.data.arrays import row_sums, with_values
from recsys.data.history import Histories
from recsys.methods.blend.parts import LONG, MEDIUM, Parts
from recsys.methods.blend.reading import Products, Signals, read
from recsys.methods.weighting import weigh, weigh_faded
from recsys.ranking import DenseProduct, SparseProduct


def content_products(parts: Parts, histories: Histories) -> Products:
    """A signal below zero counts as zero, so one that can be has its opposite beside it."""
    scores = parts.model("content").scores(histories)
    products: Products = {("content", "score"): scores}
    if isinstance(scores, DenseProduct):
        products["content", "traits"] = replace(scores, plus=None)
        products["content", "other traits"] = replace(scores, users=-scores.users, plus=None)
    if parts.data.target == "releases":
        tastes = parts.model("als").scores(histories).users
        for level in ("artist", "album", "trait"):
            factors, index = parts.state[f"guess.{level} factors"], parts.index.of_part(level)
            products["guesses", level] = DenseProduct(tastes, factors, index)
            products["guesses", f"other {level}"] = DenseProduct(-tastes, factors, index)
    return products


def release_facts(parts: Parts, histories: Histories, songs: np.ndarray) -> Signals:
    """Returns how well each candidate's artist and album are liked, by all and by the listener."""
    state, plays = parts.state, histories.plays
    signals: Signals = {("guesses", "trait listeners"): state["guess.trait listeners"].take(songs)}
    if not parts.data.catalogue.has_artists:
        return signals
    logs = weigh(plays, "log")
    weights = {
        "songs": weigh(plays, "binary"),
        "plays": logs,
        "rare songs": with_values(plays, parts.data.listeners[plays.indices].clip(1) ** -0.5),
    }
    if parts.data.has_times:
        weights |= {f"in {days}": weigh_faded(histories, "log", days) for days in (MEDIUM, LONG)}
    for level, groups in (("artist", state["artist.artists"]), ("album", state["album"])):
        sizes = state[f"guess.{level} songs"].take(songs)
        signals["guesses", f"{level} songs"] = sizes
        signals["guesses", f"{level} listeners"] = state[f"guess.{level} listeners"].take(songs)
        for name, own in weights.items():
            total = read(SparseProduct(own, groups), groups.indices.take(songs))
            signals["artist", f"{name}, per song of the {level}"] = total / (sizes + 1)
    # A listener who plays whole albums is likelier to play one more of their songs.
    albums = np.diff((logs @ state["album"]).indptr)
    signals["history", "songs per album"] = (row_sums(weights["songs"]) / albums.clip(1))[:, None]
    return signals
