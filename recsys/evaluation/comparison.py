"""Several methods' results on the same users, as tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, cycle

import numpy as np
import pandas as pd

from recsys.data.arrays import contains, take_rows
from recsys.data.dataset import Split
from recsys.errors import SonglabError
from recsys.evaluation.result import Difference, Result, paired
from recsys.methods.base import Method
from recsys.methods.same_artist import membership

SPARE_COLOURS = ("#a3a017", "#9c6b4e", "#5d7f9c", "#b8496f", "#6d9b3c")


@dataclass(frozen=True)
class Contender:
    """A method in a comparison, where it may stand more than once with other settings."""

    name: str
    label: str
    colour: str
    method: Method


def line_up(methods: Iterable[Method], labels: Mapping[int, str] | None = None) -> list[Contender]:
    """Give each method a name, label and colour of its own. `labels` overrides some, by place."""
    contenders: list[Contender] = []
    spare = cycle(SPARE_COLOURS)
    for place, method in enumerate(methods):
        usual = name, label = method.name, (labels or {}).get(place, method.label or method.name)
        copy = 1
        while any(name == other.name for other in contenders):
            copy += 1
            name = f"{usual[0]}-{copy}"
        while any(label == other.label for other in contenders):
            label, copy = f"{usual[1]} {max(copy, 2)}", max(copy, 2) + 1
        colour = method.colour if name == method.name and method.colour else next(spare)
        contenders.append(Contender(name, label, colour, method))
    return contenders


@dataclass(frozen=True)
class Comparison:
    """In every table, `method` is a contender's name."""

    split: Split
    contenders: list[Contender]
    results: Mapping[str, Result]
    k: int = 500

    @property
    def users(self) -> np.ndarray:
        """The scored users, as indices into the test data."""
        return next(iter(self.results.values())).users

    @property
    def history_lengths(self) -> np.ndarray:
        rows = self.split.train_users[self.users]
        return np.where(rows >= 0, self.split.train.history_lengths[rows], 0)

    def label(self, name: str) -> str:
        return next(contender.label for contender in self.contenders if contender.name == name)

    def ap(self, name: str) -> np.ndarray:
        if name not in self.results:
            raise SonglabError(
                f"'{name}' was not evaluated. Choose from: {', '.join(self.results)}."
            )
        return self.results[name].average_precision(self.k)

    def ranking(self) -> list[str]:
        """Names by falling MAP."""
        return sorted(self.results, key=lambda name: -self.ap(name).mean())

    def maps(self) -> pd.DataFrame:
        rows = [
            (name, *result.map(self.k), len(result.users)) for name, result in self.results.items()
        ]
        return pd.DataFrame(rows, columns=["method", "map", "map_low", "map_high", "users"])

    def summary(self) -> pd.DataFrame:
        """One row per method: MAP with its 95% interval, the other metrics, and the timings."""
        rows = []
        for result in self.results.values():
            means = {name: values.mean() for name, values in result.metrics(self.k).items()}
            del means["ap"]
            rows.append(
                {"k": self.k, "hit_rate_at_10": result.hit_rate(10).mean}
                | means
                | self._reach(result)
                | {"fit_seconds": result.fit_seconds, "evaluate_seconds": result.evaluate_seconds}
            )
        return self.maps().join(pd.DataFrame(rows))

    def per_user(self) -> pd.DataFrame:
        users, lengths = self.split.test.users[self.users], self.history_lengths
        tables = [
            pd.DataFrame(
                {"user": users, "method": name, "history": lengths, "held_out": result.hidden}
                | result.metrics(self.k)
            )
            for name, result in self.results.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def difference(self, first: str, second: str) -> Difference:
        """The first method's AP minus the second's, user by user."""
        return paired(self.ap(first), self.ap(second))

    def map_by_depth(self) -> pd.DataFrame:
        depths = sorted({self.k, *(d for d in (1, 2, 5, 10, 20, 50, 100, 200, 500) if d < self.k)})
        rows = [(name, k, *r.map(k)) for name, r in self.results.items() for k in depths]
        return pd.DataFrame(rows, columns=["method", "k", "map", "low", "high"])

    def ap_spread(self) -> pd.DataFrame:
        """The share of users in each band of AP."""
        bands = ["0", "to 0.01", "to 0.05", "to 0.2", "to 0.5", "to 1"]
        rows = []
        for name in self.results:
            places = np.searchsorted([0, 0.01, 0.05, 0.2, 0.5], self.ap(name))
            shares = np.bincount(places, minlength=len(bands)) / len(places)
            rows += [(name, band, share) for band, share in zip(bands, shares, strict=True)]
        return pd.DataFrame(rows, columns=["method", "segment", "value"])

    def _reach(self, result: Result) -> dict[str, float]:
        """Coverage: the share of songs in anyone's top 20. Novelty: mean -log2(share of users)."""
        train = self.split.train
        shown = np.bincount(result.tops.ravel() + 1, minlength=len(train.songs) + 1)[1:]
        bits = np.log2(len(train.users) / train.listeners)
        novelty = (shown * bits).sum() / max(shown.sum(), 1)
        return {"coverage": float(np.mean(shown > 0)), "novelty": float(novelty)}

    def list_contents(self) -> pd.DataFrame:
        """The shares of each method's top 20s that are hits, fill, or by a played artist."""
        train, rows = self.split.train, []
        fans = take_rows(train.plays, self.split.train_users[self.users]).sign()
        fans = fans @ membership(train.artist_codes)
        for name, result in self.results.items():
            users, places = np.nonzero(result.tops >= 0)
            familiar = contains(fans, users, train.artist_codes[result.tops[users, places]])
            counts = (
                result.hits(result.tops.shape[1]).sum(),
                np.sum(places >= result.scored[users]),
                familiar.sum(),
            )
            rows.append((name, *(count / max(len(users), 1) for count in counts)))
        return pd.DataFrame(rows, columns=["method", "hits", "fill", "known_artists"])

    def overlap(self) -> pd.DataFrame:
        return overlap({name: result.tops for name, result in self.results.items()})


def shared_songs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Per row, how many songs two arrays of lists have in common."""
    both = np.sort(np.hstack([first, second]), axis=1)
    return np.count_nonzero((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0), axis=1)


def overlap(lists: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """For each pair of methods, the mean number of songs that a user's two lists share."""
    rows = [(a, b, shared_songs(lists[a], lists[b]).mean()) for a, b in combinations(lists, 2)]
    return pd.DataFrame(rows, columns=["method", "other", "shared"])
