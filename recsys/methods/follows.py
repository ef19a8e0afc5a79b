"""Recommends what people play soon after the songs in a history."""

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack

from recsys.data.arrays import keep_entries, row_of_entries, row_sums, scale_rows, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, product_parts, song_terms
from recsys.methods.model import Model
from recsys.methods.weighting import faded_plays, half_life, shrinkage
from recsys.params import slider
from recsys.ranking import Scores, SparseProduct
from recsys.ranking.stage import ranker_for
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, in_parallel

NO_TIMES = "This data has no times, so no song follows another, and the lists are all fill."
NO_ORDER = "Most plays share their time with another, so the order within a sitting is unknown."
FOLLOWERS = 500
"""Each song keeps this many of the songs that follow it."""
FAINTEST = 1e-3
"""A song of the sitting with less weight than this, beside the latest, has no vote."""
OWN_SHARE = 1e-3
"""For radio, the listener's own songs get this much of a vote even if they follow nothing."""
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
        "listener has played lately then votes for the songs that tend to follow it. For radio, "
        "the songs of the sitting vote, the latest most, and the listener's own songs are raised."
    )
    formula = (
        r"f(j, i) = \frac{\sqrt{n_{ji} + b\,n_{ij}}}{(c_j + s)^{1/2}\,(c_i + s)^{a}}"
        r"\qquad \mathrm{score}(u, i) = \sum_{j} \sqrt{r_{uj}}\; f(j, i)"
    )
    symbols = (
        "n counts how often i came soon after j, and c a song's listeners. r is the listener's "
        "plays, fading with age. b is the weight of songs that came before, s the caution with "
        "rare songs, and a the lean to rare ones. For radio, n counts near plays more, "
        "and a song's place in the sitting stands in for r."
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
        for_radio=False,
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
    nearness: float = slider(
        2.0,
        0,
        4,
        step=0.25,
        for_radio=True,
        label="Lean to the very next song",
        help="For radio, a song that came d plays later counts 1 / d to this power.",
    )
    reverse: float = slider(
        0.2,
        0,
        1,
        step=0.05,
        for_radio=True,
        label="Weight of the reverse order",
        help="For radio, how much a song that came before counts, beside one that came after.",
    )
    carry: float = slider(
        0.55,
        0,
        1,
        step=0.05,
        most=1,
        refit=False,
        for_radio=True,
        label="Weight of earlier songs in the sitting",
        help="For radio, each song of the sitting counts this many times the one after it.",
    )
    familiarity: float = slider(
        1.0,
        0,
        4,
        step=0.25,
        refit=False,
        for_radio=True,
        label="Lean to the listener's own songs",
        help="For radio, how much a song is raised if the listener has played it lately.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        count = len(data.songs)
        if data.events is None:
            return {"follows": csr_matrix((count, count), dtype=np.float32), "caveat": NO_TIMES}
        users, songs, times = data.in_order()
        clock = users * LISTENER_GAP + times
        is_radio = data.target == "radio"
        power, backwards = (self.nearness, self.reverse) if is_radio else (0, self.backwards)

        def pairs(lag: int) -> csr_matrix:
            first = np.flatnonzero(
                clock[lag:] - clock[:-lag] <= min(60 * self.minutes, LONGEST_WAIT)
            )
            weights = np.full(len(first), lag**-power, dtype=np.float32)
            return csr_matrix((weights, (songs[first], songs[first + lag])), shape=(count, count))

        lags = range(1, min(self.window, len(songs)) + 1)
        after = sum(in_parallel(pairs, lags, progress), csr_matrix((count, count), dtype="f4"))
        near = (after + np.float32(backwards) * after.T).sqrt()
        size = (data.listeners + self.shrinkage).astype(np.float32)
        near = diags(size**-0.5) @ near @ diags(size**-self.rarity)
        ranker, near = ranker_for(data), near.tocsr()

        def best(rows: slice) -> csr_matrix:
            nothing = csr_matrix(near[rows].shape, dtype=np.int32)
            return ranker.top(near[rows], nothing, FOLLOWERS, fill=False).matrix(count)

        follows = vstack(list(in_parallel(best, blocks(count, BLOCK_SONGS))), format="csr")
        is_unordered = len(clock) > 1 and np.mean(np.diff(clock) == 0) > 0.5
        return {"follows": follows, "caveat": NO_ORDER if is_unordered else ""}

    def votes(self, model: Model, histories: Histories) -> SparseProduct:
        """Returns the played songs' votes. For radio the sitting votes, where there is one."""
        recent = faded_plays(histories, self.half_life)
        voters = with_values(recent, np.sqrt(recent.data))
        if model.data.target == "radio":
            sitting = by_order(histories.in_sitting, self.carry)
            has_none = np.diff(sitting.indptr) == 0
            voters = sitting + scale_rows(voters, has_none / np.maximum(row_sums(voters), 1e-9))
        return SparseProduct(voters, model.state["follows"])

    def score(self, model: Model, histories: Histories) -> Scores:
        votes = self.votes(model, histories)
        if model.data.target != "radio":
            return votes
        recent = faded_plays(histories, self.half_life)
        own = with_values(recent, self.familiarity * np.log1p(np.sqrt(recent.data)))
        followers = votes.left @ votes.right
        followers.sort_indices()
        return followers + followers.multiply(own) + np.float32(OWN_SHARE) * own

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        songs, values = product_parts(self.votes(model, history), song)
        terms = song_terms(model.data, songs, values)
        if model.data.target == "radio" and self.familiarity and song in history.plays.indices:
            raised = model.pair_score(history, song) - float(values.sum())
            return [*terms, ("They have played it before", raised)]
        return terms

    def memory(self, data: Dataset) -> int:
        plays = int((data.events.ends - data.events.starts).sum()) if data.events else 0
        return plays * (60 + 30 * self.window)


def by_order(sitting: csr_matrix, carry: float) -> csr_matrix:
    """Weighs each sitting's latest known song by 1, and each play before by `carry` times less."""
    rows, latest = row_of_entries(sitting), np.full(sitting.shape[0], np.iinfo(np.int32).max)
    np.minimum.at(latest, rows, sitting.data)
    weights = np.power(carry, sitting.data - latest[rows], dtype=np.float64).astype(np.float32)
    return keep_entries(with_values(sitting, weights), weights >= FAINTEST)
