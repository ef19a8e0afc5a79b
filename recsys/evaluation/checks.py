"""Score checks: do held-out songs score above songs that the user never played?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recsys.data.arrays import contains
from recsys.dataset import Split
from recsys.errors import SonglabError, expect, whole_number, wrong_kind
from recsys.evaluation.measure import require_fitted_on, require_held_out
from recsys.methods.model import Model
from recsys.ranking.compiled import kernel
from recsys.runtime.progress import Progress, silent

DRAWS = 30
"""How often an unplayed song is drawn before a pair is given up."""
NEAR = 5
"""A matched song has the same number of listeners, or is within this many places in the charts."""
BINS = 30
LOG_SCALE_RATIO = 20
"""Positive scores that span more than this factor are binned on a log scale."""


@dataclass(frozen=True, eq=False, repr=False)
class Checks:
    """Arrays with one place per held-out song that can be checked."""

    users: np.ndarray
    """Each song's listener, as an index into the test users."""
    songs: np.ndarray
    plays: np.ndarray
    scores: np.ndarray
    random_songs: np.ndarray
    random_scores: np.ndarray
    taus: np.ndarray
    """Kendall's tau-b of score and play count, per user with more than two such songs."""
    left_out: int
    """How many held-out songs have no training play, or no unplayed song to compare with."""
    newcomers: int
    """How many listeners are left out, with all their songs, because they have no history."""

    def __repr__(self) -> str:
        chance = self.summary["win_chance"]
        return f"<Checks: {len(self.scores):,} held-out songs win {chance:.0%} of the time>"

    @cached_property
    def listeners(self) -> int:
        return len(np.unique(self.users))

    @cached_property
    def summary(self) -> dict[str, float]:
        """The chance that the held-out song wins, both means, and the correlations with plays."""
        held, random = self.scores.astype(np.float64), self.random_scores.astype(np.float64)
        varies = np.ptp(held) > 0 and np.ptp(self.plays) > 0
        return {
            "win_chance": float(np.mean((held > random) + 0.5 * (held == random))),
            "held_out_mean": float(held.mean()),
            "random_mean": float(random.mean()),
            "held_out_zero": float(np.mean(held == 0)),
            "random_zero": float(np.mean(random == 0)),
            "pearson": float(np.corrcoef(held, self.plays)[0, 1]) if varies else np.nan,
            "kendall_mean": float(self.taus.mean()) if len(self.taus) else np.nan,
            "kendall_spread": float(self.taus.std()) if len(self.taus) else np.nan,
            "kendall_users": len(self.taus),
        }

    @cached_property
    def histogram(self) -> tuple[pd.DataFrame, bool]:
        """Shares per bin of the scores other than zero, and whether the bins are on a log scale."""
        both = np.concatenate([self.scores, self.random_scores]).astype(np.float64)
        both = both[both != 0]
        low, high = np.quantile(both, [0.001, 0.999]) if len(both) else (0, 1)
        log = bool(both.min(initial=1) > 0 and 0 < low < high / LOG_SCALE_RATIO)
        edges = (np.geomspace if log else np.linspace)(
            low, high if high > low else low + 1, BINS + 1
        )
        if log and np.all(both % 1 == 0):  # Whole numbers would leave narrow bins empty.
            edges = np.unique(np.ceil(edges))
        tables = []
        for kind, scores in (("Held-out", self.scores), ("Random", self.random_scores)):
            counts, _ = np.histogram(np.clip(scores[scores != 0], edges[0], edges[-1]), edges)
            table = {
                "songs": kind,
                "from": edges[:-1],
                "to": edges[1:],
                "share": counts / len(scores),
            }
            tables.append(pd.DataFrame(table))
        return pd.concat(tables, ignore_index=True), log

    def sample(self, split: Split, count: int = 200) -> pd.DataFrame:
        """Returns some of the pairs of songs, by name."""
        rows = np.random.default_rng(0).permutation(len(self.users))[:count]
        return pd.DataFrame(
            {
                "user": split.test.users[self.users[rows]],
                "held_out_song": [split.train.catalogue.label(song) for song in self.songs[rows]],
                "plays": self.plays[rows],
                "score": self.scores[rows],
                "random_song": [
                    split.train.catalogue.label(song) for song in self.random_songs[rows]
                ],
                "random_score": self.random_scores[rows],
            }
        )


def check_scores(
    model: Model,
    split: Split,
    users: np.ndarray | None = None,
    matched: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Checks:
    """Pairs each held-out song with a random unplayed one; with `matched`, one as popular.

    model: Fitted on `split.train`.
    users: Indices into `split.test.users`. By default, all. Those with no history are left out.

    >>> recsys.check_scores(recsys.ItemItem().fit(split.train), split).summary["win_chance"] > 0.5
    True
    """
    expect(model, Model, "model", "a fitted model, such as recsys.HPF().fit(split.train)")
    expect(split, Split, "split", "a Split, from data.split()")
    seed = whole_number(seed, "seed", least=0)
    require_fitted_on(model, split)
    require_held_out(split)
    users = np.arange(len(split.test.users)) if users is None else np.asarray(users)
    if users.ndim != 1 or users.dtype.kind not in "iu":
        raise wrong_kind(users, "users", "an array of indices into split.test.users")
    questions = split.questions
    # Most methods give a newcomer no scores, which would count as ties.
    chosen = np.intersect1d(users, questions.listeners)
    known = chosen[questions.history_lengths(chosen) > 0]
    if len(chosen) and not len(known):
        raise SonglabError("No held-out song can be checked: none of the listeners has a history.")
    asked = np.flatnonzero(np.isin(questions.listeners, known))
    starts, songs, plays = questions.wanted_by(asked)
    owner = np.repeat(questions.listeners[asked], np.diff(starts))
    rivals = _draw_rivals(split, owner, songs, matched, np.random.default_rng(seed))
    kept = np.flatnonzero(rivals >= 0)
    if not len(kept):
        raise SonglabError(
            "No held-out song can be checked: none has a score and an unplayed rival."
        )
    starts, pairs = np.searchsorted(kept, starts), np.column_stack([songs[kept], rivals[kept]])

    def score(rows: slice) -> np.ndarray:
        edges = starts[rows.start : rows.stop + 1]
        wanted = pairs[edges[0] : edges[-1]].ravel()
        return model.pair_scores(questions.histories(asked[rows]), 2 * (edges - edges[0]), wanted)

    parts = model.in_blocks(len(asked), score, progress=progress)
    scores = np.concatenate(list(parts))
    held, random = scores[0::2].copy(), scores[1::2].copy()
    taus = kendall_taus(starts, held, plays[kept])
    return Checks(
        owner[kept],
        songs[kept],
        plays[kept],
        held,
        rivals[kept],
        random,
        taus[~np.isnan(taus)],
        len(songs) - len(kept),
        len(chosen) - len(known),
    )


def _draw_rivals(
    split: Split, owner: np.ndarray, songs: np.ndarray, matched: bool, rng: np.random.Generator
) -> np.ndarray:
    train, questions = split.train, split.questions
    order = train.releases if train.target == "releases" else train.by_popularity
    count = len(order)
    low, high = np.zeros(len(songs), dtype=int), np.full(len(songs), count)
    if matched and train.target != "releases":  # New releases are all as popular.
        falling, place = -train.listeners[order], np.argsort(order)[songs]
        low = np.minimum(np.searchsorted(falling, falling)[place], np.maximum(place - NEAR, 0))
        high = np.searchsorted(falling, falling, side="right")[place]
        high = np.maximum(high, np.minimum(place + NEAR + 1, count))
    in_test = np.full(len(train.songs) + 1, -1)
    in_test[questions.train_songs] = np.arange(len(questions.train_songs))
    rivals, todo = np.full(len(songs), -1), np.flatnonzero(songs >= 0)
    owners, rows = np.unique(owner, return_inverse=True)
    known = questions.known_plays(owners)
    for _ in range(DRAWS):
        drawn = order[rng.integers(low[todo], high[todo])]
        played = contains(known, rows[todo], drawn)
        played |= contains(split.test.plays, owner[todo], in_test[drawn])
        rivals[todo[~played]] = drawn[~played]
        todo = todo[played]
    return rivals


@kernel
def kendall_taus(starts: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns tau-b per group, or NaN for one of under three or with no variation.

    SciPy's would take one slow call per user.
    """
    taus = np.full(len(starts) - 1, np.nan)
    for group in range(len(taus)):
        agreement = first_pairs = second_pairs = 0
        for i in range(starts[group], starts[group + 1]):
            for j in range(starts[group], i):
                one = int(first[i] > first[j]) - int(first[i] < first[j])
                two = int(second[i] > second[j]) - int(second[i] < second[j])
                agreement += one * two
                first_pairs += one * one
                second_pairs += two * two
        if starts[group + 1] - starts[group] > 2 and first_pairs and second_pairs:
            taus[group] = agreement / np.sqrt(float(first_pairs) * second_pairs)
    return taus
