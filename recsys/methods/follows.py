"""Recommends what people play soon after the songs in a history."""

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack

from recsys.data.arrays import with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, product_parts, song_terms
from recsys.methods.model import Model
from recsys.methods.weighting import faded_plays, half_life, shrinkage
from recsys.params import slider
from recsys.ranking import SparseProduct
from recsys.ranking.stage import ranker_for
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, in_parallel

NO_TIMES = "This data has no times, so no song follows another, and the lists are all fill."
NO_ORDER = "Most plays share their time with another, so the order within a sitting is unknown."
FOLLOWERS = 500
"""Each song keeps this many of the songs that follow it."""
BLOCK_SONGS = 4096
LONGEST_WAIT, LISTENER_GAP = 2**32, 2**34
"""Listeners lie further apart on one clock, in seconds, than any wait between two plays."""


class Follows(Method):
    """Each recent song votes for those that people play within `window` plays of it.

    >>> len(recsys.Follows(window=4).fit(log).recommend("demo-007", n=5))
    5
    """

    name = "follows"
    label = "Follows"
    colour = "#1aa3b8"
    complexity = 3
    idea = (
        "Count which songs people play soon after which, in one sitting. Each song that the "
        "listener has played lately then votes for the songs that tend to follow it."
    )
    formula = (
        r"f(j, i) = \frac{\sqrt{n_{ji} + b\,n_{ij}}}{(c_j + s)^{1/2}\,(c_i + s)^{a}}"
        r"\qquad \mathrm{score}(u, i) = \sum_{j} \sqrt{r_{uj}}\; f(j, i)"
    )
    symbols = (
        "n counts how often i came soon after j, and c a song's listeners. r is the listener's "
        "plays, fading with age. b is the weight of songs that came before, s the caution with "
        "rare songs, and a the lean to rare ones."
    )
    reason = "The played songs that it tends to follow"
    needs = "times"
    block_users = 1024

    window: int = slider(
        12,
        1,
        30,
        label="Plays ahead",
        help="How many plays later a song still counts as following.",
    )
    minutes: float = slider(
        100.0,
        5,
        1440,
        log=True,
        label="Minutes ahead",
        help="How much later a song still counts as following.",
    )
    half_life: float = half_life(14.0, refit=False)
    backwards: float = slider(
        0.8,
        0,
        1,
        step=0.05,
        label="Weight of songs that came before",
        help="At 1, the order within a sitting makes no difference.",
    )
    shrinkage: float = shrinkage(
        5.0, "Imaginary extra listeners per song, so that one sitting proves little."
    )
    rarity: float = slider(
        0.1,
        0,
        1,
        step=0.05,
        label="Lean to rare songs",
        help="Higher holds back the hits, which follow every song.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        count = len(data.songs)
        if data.events is None:
            return {"follows": csr_matrix((count, count), dtype=np.float32), "caveat": NO_TIMES}
        users, songs, times = data.in_order()
        clock = users * LISTENER_GAP + times

        def pairs(lag: int) -> csr_matrix:
            first = np.flatnonzero(
                clock[lag:] - clock[:-lag] <= min(60 * self.minutes, LONGEST_WAIT)
            )
            ones = np.ones(len(first), dtype=np.float32)
            return csr_matrix((ones, (songs[first], songs[first + lag])), shape=(count, count))

        lags = range(1, min(self.window, len(songs)) + 1)
        after = sum(in_parallel(pairs, lags, progress), csr_matrix((count, count), dtype="f4"))
        near = (after + np.float32(self.backwards) * after.T).sqrt()
        size = (data.listeners + self.shrinkage).astype(np.float32)
        near = diags(size**-0.5) @ near @ diags(size**-self.rarity)
        ranker, near = ranker_for(data), near.tocsr()

        def best(rows: slice) -> csr_matrix:
            nothing = csr_matrix(near[rows].shape, dtype=np.int32)
            return ranker.top(near[rows], nothing, FOLLOWERS, fill=False).matrix(count)

        follows = vstack(list(in_parallel(best, blocks(count, BLOCK_SONGS))), format="csr")
        is_unordered = len(clock) > 1 and np.mean(np.diff(clock) == 0) > 0.5
        return {"follows": follows, "caveat": NO_ORDER if is_unordered else ""}

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        recent = faded_plays(histories, self.half_life)
        return SparseProduct(with_values(recent, np.sqrt(recent.data)), model.state["follows"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return song_terms(model.data, *product_parts(self.score(model, history), song))

    def memory(self, data: Dataset) -> int:
        plays = int((data.events.ends - data.events.starts).sum()) if data.events else 0
        return plays * (60 + 30 * self.window)
