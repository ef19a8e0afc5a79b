"""Several methods' results on the same users, as tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, membership, take_rows
from recsys.data.split import Split
from recsys.errors import SonglabError, expect_among, whole_number, wrong_kind
from recsys.evaluation.result import Difference, Result, paired
from recsys.evaluation.variety import variety
from recsys.methods.favourites import Favourites
from recsys.methods.method import Method, expect_method
from recsys.methods.popularity import Popularity
from recsys.methods.trending import Trending
from recsys.words import count

SPARE_COLOURS = ("#a3a017", "#9c6b4e", "#5d7f9c", "#b8496f", "#6d9b3c")
USUAL_DEPTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
AP_BANDS = (0, 0.01, 0.05, 0.2, 0.5, 1)

Methods: TypeAlias = Method | Iterable[Method] | Mapping[str, Method]
"""One, several, or several under names of the caller's choice."""


@dataclass(frozen=True)
class Contender:
    """A method in a comparison, where it may stand more than once with other settings."""

    name: str
    label: str
    colour: str
    method: Method


def contender(
    method: Method, others: Sequence[Contender], name: str = "", label: str = ""
) -> Contender:
    """A method with a name, a label and a colour that none of the others has."""
    taken = {other.colour for other in others}
    colours = [
        colour for colour in (method.colour, *SPARE_COLOURS) if colour and colour not in taken
    ]
    return Contender(
        name=_unused(name or method.name, "-", [other.name for other in others]),
        label=_unused(label or name or method.label or method.name, " ", [o.label for o in others]),
        colour=colours[0] if colours else SPARE_COLOURS[len(others) % len(SPARE_COLOURS)],
        method=method,
    )


def _unused(wanted: str, joint: str, taken: Sequence[str]) -> str:
    text, copy = wanted, 1
    while text in taken:
        copy += 1
        text = f"{wanted}{joint}{copy}"
    return text


def line_up(methods: Methods) -> list[Contender]:
    if isinstance(methods, Method):
        named = [("", methods)]
    elif isinstance(methods, Mapping):
        named = list(methods.items())
    elif isinstance(methods, Iterable) and not isinstance(methods, str):
        named = [("", method) for method in methods]
    else:
        raise wrong_kind(methods, "methods", "a list, such as [recsys.Popularity(), recsys.HPF()]")
    contenders: list[Contender] = []
    for name, method in named:
        expect_method(method, "Each of the methods")
        contenders.append(contender(method, contenders, str(name)))
    return contenders


def baseline_of(contenders: Iterable[Contender]) -> Contender | None:
    """The bar that the others have to clear."""
    return next((c for c in contenders if type(c.method) is Popularity), None)


def yardsticks_for(split: Split) -> list[Contender]:
    """Further bars: methods that know nothing of taste, but that popularity would flatter."""
    methods: list[Method] = [Trending()] if split.train.has_times else []
    return line_up([*methods, Favourites()] if split.train.target == "all" else methods)


def with_baseline(contenders: Sequence[Contender]) -> list[Contender]:
    if baseline_of(contenders):
        return list(contenders)
    return [contender(Popularity(), contenders), *contenders]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Methods' results on the same users. In every table, `method` is a contender's name.

    >>> recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()]).ranking()
    ['item-item', 'popularity']
    """

    split: Split
    contenders: list[Contender]
    results: Mapping[str, Result]
    k: int = 500
    lesser_ks: tuple[int, ...] = ()
    """Further depths, for which `maps`, `summary` and `per_user` have rows too."""

    def __repr__(self) -> str:
        maps = ", ".join(f"{name} {self.ap(name).mean():.4f}" for name in self.ranking())
        return f"<MAP@{self.k} for {count(len(self.users), 'user')}: {maps}>"

    @property
    def users(self) -> np.ndarray:
        """The scored users, as indices into the test data."""
        return next(iter(self.results.values())).users

    @property
    def history_lengths(self) -> np.ndarray:
        """Per scored user, how many songs they have in training."""
        return self.split.history_lengths(self.users)

    @property
    def baseline(self) -> str | None:
        """The name under which popularity stands here, if it does."""
        found = baseline_of(self.contenders)
        return found.name if found else None

    def contender(self, name: str) -> Contender:
        expect_among(name, self.results, "evaluated method")
        return next(own for own in self.contenders if own.name == name)

    def label(self, name: str) -> str:
        return self.contender(name).label

    def at(self, k: int) -> Self:
        """The same results, scored down to another depth.

        >>> recsys.evaluate(split, [recsys.Popularity()]).at(10).k
        10
        """
        deepest = min(result.depth for result in self.results.values())
        if whole_number(k, "k") > deepest:
            raise SonglabError(f"The lists were ranked down to {deepest}. Evaluate with k={k}.")
        return replace(self, k=k, lesser_ks=())

    def ap(self, name: str) -> np.ndarray:
        """A method's average precision, per scored user."""
        return self.results[self.contender(name).name].average_precision(self.k)

    def ranking(self) -> list[str]:
        """Names by falling MAP."""
        return sorted(self.results, key=lambda name: -self.ap(name).mean())

    def _rows(self) -> list[tuple[str, Result, int]]:
        return [(name, r, k) for name, r in self.results.items() for k in (*self.lesser_ks, self.k)]

    def maps(self) -> pd.DataFrame:
        """A row per method and depth: MAP with its 95% interval."""
        rows = [(name, *result.map(k), len(result.users), k) for name, result, k in self._rows()]
        return pd.DataFrame(rows, columns=["method", "map", "map_low", "map_high", "users", "k"])

    def summary(self) -> pd.DataFrame:
        """A row per method and depth: MAP with its interval, the other metrics, and the timings.

        >>> recsys.evaluate(split, [recsys.Popularity()], k=[10, 100]).summary()["k"].tolist()
        [10, 100]
        """
        rows = []
        for _, result, k in self._rows():
            means = {name: values.mean() for name, values in result.metrics(k).items()}
            del means["ap"]
            rows.append(
                {"hit_rate_at_10": result.hit_rate(10).mean}
                | means
                | self._reach(result)
                | {"fit_seconds": result.fit_seconds, "evaluate_seconds": result.evaluate_seconds}
            )
        return self.maps().join(pd.DataFrame(rows)).merge(self.variety(), on="method", how="left")

    def per_user(self) -> pd.DataFrame:
        """A row per method and user. With several depths, per depth too, in a column `k`."""
        users, lengths = self.split.test.users[self.users], self.history_lengths
        tables = [
            pd.DataFrame(
                {"user": users, "method": name, "k": k, "history": lengths}
                | {"held_out": result.hidden}
                | result.metrics(k)
            )
            for name, result, k in self._rows()
        ]
        table = pd.concat(tables, ignore_index=True)
        return table if self.lesser_ks else table.drop(columns="k")

    def difference(self, first: str, second: str) -> Difference:
        """The first method's AP minus the second's, user by user.

        >>> both = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()])
        >>> both.difference("item-item", "popularity").is_clear
        True
        """
        return paired(self.ap(first), self.ap(second))

    def yardsticks(self) -> dict[Contender, Result]:
        """Of trending and favourites, where they apply, whether they were asked for or not."""
        return {}

    def caveats(self) -> dict[str, str]:
        """By label: what a reader of a method's results should know."""
        return {self.label(name): r.caveat for name, r in self.results.items() if r.caveat}

    def most_hits(self, n: int) -> np.ndarray:
        """Per scored user, the hits in the top `n` of whichever method serves them best."""
        return np.max([result.hits(n) for result in self.results.values()], axis=0)

    def map_by_depth(self) -> pd.DataFrame:
        """Each method's MAP at some depths up to k."""
        depths = [*(depth for depth in USUAL_DEPTHS if depth < self.k), self.k]
        rows = [(name, k, *r.map(k)) for name, r in self.results.items() for k in depths]
        return pd.DataFrame(rows, columns=["method", "k", "map", "low", "high"])

    def ap_spread(self) -> pd.DataFrame:
        """The share of users in each band of AP."""
        bands = ["0", *(f"to {top}" for top in AP_BANDS[1:])]
        rows = []
        for name in self.results:
            places = np.searchsorted(AP_BANDS[:-1], self.ap(name))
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

    def _fans(self) -> csr_matrix:
        train = self.split.train
        plays = take_rows(train.plays, self.split.train_users[self.users]).sign()
        return (plays @ membership(train.catalogue.artist_codes)).sorted_indices()

    def variety(self) -> pd.DataFrame:
        """Of each method's top 20s: their artists, and how evenly they show the songs.

        >>> recsys.evaluate(split, [recsys.ItemItem()]).variety().shape
        (1, 6)
        """
        train, fans = self.split.train, self._fans()
        rows = [{"method": n, **variety(train, r.tops, fans)} for n, r in self.results.items()]
        return pd.DataFrame(rows)

    def list_contents(self) -> pd.DataFrame:
        """The shares of each method's top 20s that are hits, fill, or by a played artist."""
        train, rows, fans = self.split.train, [], self._fans()
        for name, result in self.results.items():
            users, places = np.nonzero(result.tops >= 0)
            familiar = contains(
                fans, users, train.catalogue.artist_codes[result.tops[users, places]]
            )
            counts = (
                result.hits(result.tops.shape[1]).sum(),
                np.sum(places >= result.scored[users]),
                familiar.sum(),
            )
            rows.append((name, *(places / max(len(users), 1) for places in counts)))
        return pd.DataFrame(rows, columns=["method", "hits", "fill", "known_artists"])

    def overlap(self) -> pd.DataFrame:
        """For each pair of methods, how many songs a user's two top 20s share on average."""
        return overlap({name: result.tops for name, result in self.results.items()})


def shared_songs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Per row, how many songs two arrays of lists have in common."""
    both = np.sort(np.hstack([first, second]), axis=1)
    return np.count_nonzero((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0), axis=1)


def overlap(lists: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """For each pair of methods, the mean number of songs that a user's two lists share."""
    rows = [(a, b, shared_songs(lists[a], lists[b]).mean()) for a, b in combinations(lists, 2)]
    return pd.DataFrame(rows, columns=["method", "other", "shared"])
