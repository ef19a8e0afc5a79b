"""Fits and uses an HPF of thousands of factors, of which a listener or a song has only a few.

The fit averages the draws of `sampling.py`. From those counts `means.py` makes two sparse matrices:

    songs    E[beta], as factors by songs
    shares   how a play of each song is shared out among the factors

A listener's E[theta] comes from one update of the model, in which each of their plays is shared
out in that way. So all listeners are folded in alike, whether or not the fit has seen them.

After the sampled factors stands one for the prior a, of which every listener has a little, and
then one per artist, which holds only that artist's songs.
"""

import numpy as np
from scipy.sparse import csr_matrix, hstack, vstack

from recsys.data.arrays import row_of_entries, row_sums, scale_rows, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.hpf.gamma import Priors
from recsys.methods.hpf.groups import group_sparse_factors
from recsys.methods.hpf.levels import next_level, reciprocal_sums
from recsys.methods.hpf.means import DRAWS, largest, mean_factors, run_restarts
from recsys.methods.hpf.sampling import MOST_FACTORS, TABLE_CELLS, Sampler
from recsys.methods.hpf.settings import REMAINDER, Settings
from recsys.methods.method import Convergence, State, Terms, song_terms
from recsys.methods.model import Model
from recsys.methods.same_artist import audience_shares
from recsys.methods.weighting import unit_rows
from recsys.ranking import Scores, SparseProduct
from recsys.runtime.progress import Progress, stage
from recsys.runtime.threads import threads

PAIRS_PER_FACTOR = 60
USER_PRIOR, SONG_PRIOR = 1.0, 1.0
"""The automatic priors a and c add up to these over all factors, however many there are."""
FEWEST_SWEEPS, MOST_SWEEPS, SONGS_PER_SWEEP = 3, 12, 3
ALL_SWEEPS, FEWEST_RESTARTS, MOST_RESTARTS = 24, 4, 32
"""The restarts share at least ALL_SWEEPS sweeps, at any size."""
CHEAP_WORK = 8 * 10**6
"""Small data gets further restarts, while pairs times sweeps times restarts is below this."""
FACTORS_PER_USER = (20, 100)
"""A listener keeps two factors per song of the mean history, within these bounds."""
ARTIST_SHARE, ARTIST_CAUTION = 0.1, 10.0
"""A play counts this much in its artist's factor, which has so many imaginary extra listeners."""
FOLD_IN_STEPS = 3


class SparseHPF(Settings):
    """This is HPF by sampling."""

    def _factors(self, data: Dataset) -> int:
        automatic = max(data.plays.nnz // PAIRS_PER_FACTOR, 1)
        return min(self.factors or automatic, len(data.songs), MOST_FACTORS)

    def _sweeps(self, data: Dataset) -> int:
        """Further sweeps pay only where both listeners and songs have many pairs to go on."""
        pairs, (users, songs) = data.plays.nnz, data.plays.shape
        useful = min(pairs // (SONGS_PER_SWEEP * users), pairs // songs)
        return self.iterations or int(np.clip(useful, FEWEST_SWEEPS, MOST_SWEEPS))

    def _restarts(self, data: Dataset) -> int:
        sweeps = max(ALL_SWEEPS, CHEAP_WORK // data.plays.nnz)
        automatic = np.clip(sweeps // self._sweeps(data), FEWEST_RESTARTS, MOST_RESTARTS)
        return self.restarts or int(automatic)

    def _priors(self, factors: int) -> tuple[Priors, Priors]:
        return self.priors(USER_PRIOR / factors, SONG_PRIOR / factors)

    def memory(self, data: Dataset) -> int:
        restarts = self._restarts(data)
        tables = 4 * TABLE_CELLS * min(threads(), restarts)
        return (80 + 6 * DRAWS * restarts) * data.plays.nnz + tables

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        factors = self._factors(data)
        sampler = Sampler(data.plays, data.by_popularity[:factors], self._priors(factors))
        sizes = (self._restarts(data), self._sweeps(data))
        draws = run_restarts(sampler, *sizes, seed, stage(progress, 0, 0.75))
        # The sampler counts a pair once, so the weights must have that scale too.
        weights = self.weights(data).data[sampler.by_song.places]
        weights /= weights.mean(dtype=np.float64) or 1
        starts = sampler.by_song.starts
        del sampler
        found = mean_factors(draws, weights, starts, stage(progress, 0.75, 0.95))
        rows = [found.songs, found.of_prior]
        if self.uses_artists and data.catalogue.has_artists:
            audiences = audience_shares(data, data.catalogue.artist_codes, ARTIST_CAUTION)
            rows.append(ARTIST_SHARE * self.artist_weight * audiences)
        return {
            "songs": vstack(rows, format="csr", dtype=np.float32).sorted_indices(),
            "shares": found.shares,
            "factors_per_user": int(np.clip(2 * data.history_lengths.mean(), *FACTORS_PER_USER)),
            "song_total": draws.songs.total,
            "groups": group_sparse_factors(found.songs, draws.users.total * draws.songs.total),
            "trace": np.array(draws.trace),
        }

    def _fold_in(self, model: Model, weights: csr_matrix) -> tuple[csr_matrix, csr_matrix]:
        """Returns each listener's plays in their strongest factors, and their E[theta]."""
        state, totals = model.state, model.state["song_total"]
        priors = self._priors(len(totals))[0]
        counts = largest(SparseProduct(weights, state["shares"]), state["factors_per_user"])
        rows, rates = row_of_entries(counts), totals[counts.indices]
        level = np.full(counts.shape[0], priors.level_mean, np.float32)
        for _ in range(FOLD_IN_STEPS):
            by_row = row_sums(counts, counts.data / (level[rows] + rates))
            level = next_level(priors, level, by_row, totals)
        theta = with_values(counts, counts.data / (level[rows] + rates))
        of_prior = priors.shape * reciprocal_sums(level, totals)
        parts = [theta, csr_matrix(of_prior[:, None])]
        if artists := state["songs"].shape[0] - len(totals) - 1:
            codes = model.data.catalogue.artist_codes[weights.indices]
            by_artist = (weights.data, (row_of_entries(weights), codes))
            parts.append(csr_matrix(by_artist, (weights.shape[0], artists)))
        return counts, hstack(parts, format="csr", dtype=np.float32)

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        return SparseProduct(self._fold_in(model, self.weights(histories))[1], model.state["songs"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        """Divides each factor's part of a score among the played songs, by their plays in it."""
        state, weights, played = model.state, self.weights(history), history.plays.indices
        counts, theta = self._fold_in(model, weights)
        parts = theta.toarray()[0].astype(np.float64) * state["songs"][:, [song]].toarray()[:, 0]
        factors = counts.shape[1]
        per_play = np.zeros(factors)
        per_play[counts.indices] = parts[counts.indices] / counts.data
        shares = weights.data * (state["shares"][played] @ per_play)
        artists = model.data.catalogue.artist_codes
        by_artist = weights.data * (artists[played] == artists[song])
        shares += parts[factors + 1 :].sum() * by_artist / (by_artist.sum() or 1)
        rest = [(REMAINDER, float(parts[factors]))] if parts[factors] else []
        return [*song_terms(model.data, played, shares), *rest]

    def vectors(self, model: Model) -> tuple[csr_matrix, csr_matrix]:
        def of_users(rows: slice) -> csr_matrix:
            users = np.arange(rows.start, rows.stop)
            return self.score(model, Histories.of(model.data, users)).left

        users = vstack(list(model.in_blocks(len(model.data.users), of_users)), format="csr")
        return users, model.state["songs"].T.tocsr()

    def similar_songs(self, model: Model, song: int) -> Scores:
        similarity = self.all_similar_songs(model)
        return SparseProduct(similarity.left[song], similarity.right)

    def all_similar_songs(self, model: Model) -> SparseProduct:
        """A rare song's shares add up to little, and its cosines are cut down by as much."""
        shares = model.state["shares"]
        units = unit_rows(shares)
        return SparseProduct(units, scale_rows(units, row_sums(shares)).T.tocsr())

    def taste_groups(self, model: Model) -> np.ndarray:
        by_group = model.state["shares"] @ model.state["groups"]
        return scale_rows(by_group, model.data.listeners).toarray()

    def taste_mix(self, model: Model, histories: Histories) -> np.ndarray:
        return (self.weights(histories) @ model.state["shares"] @ model.state["groups"]).toarray()

    def convergence(self, model: Model) -> Convergence:
        sweeps, values = model.state["trace"].T
        about = (
            "The curve is how firmly the plays sit in their factors, in the first restart. "
            "Restarts are kept short on purpose: the mean of many predicts better than one long."
        )
        return Convergence(
            sweeps.astype(int), values, "Fit of the drawn factors (log weight)", False, about
        )
