"""Choosing listeners to look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsys.data.dataset import Id
from recsys.data.search import by_artist
from recsys.data.split import Split
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.measure import TOP
from recsys.evaluation.result import Result

ENOUGH_HITS = 2
READABLE_LENGTHS = range(6, 13)
"""Of a history that can be taken in at a glance."""
EASY_DEPTH = 100
"""A song that the baseline ranks this high is no feat to find."""
EASY_HIT, READABLE, ALL_NAMED = -0.7, 1.2, 2
"""What each is worth in an opening listener, where a hit is worth 1."""
IN_REPORT = 3

Merits = dict[str, np.ndarray]
"""Per method and scored user, how well they are served."""


def typical(merits: Merits, among: np.ndarray, count: int) -> np.ndarray:
    """The places of the scored users whose result, averaged over the methods, is most middling."""
    places = np.flatnonzero(among)
    mean = np.mean([own[places] for own in merits.values()], axis=0)
    return places[np.argsort(np.abs(mean - np.median(mean)), kind="stable")[:count]]


def best_cases(gap: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """The places of those scored users for whom one method beats another by the most."""
    places = np.flatnonzero(among & (gap > 0))
    return places[np.argsort(-gap[places], kind="stable")[:count]]


def examples(
    comparison: Comparison, merits: Merits, pair: tuple[str, str], among: np.ndarray, count: int
) -> pd.DataFrame:
    """Typical users, for whom `winner` is empty, and those with whom each method most wins."""
    first, second = (comparison.contender(name).name for name in pair)
    places = {"": typical(merits, among, count)}
    if first != second:
        places[first] = best_cases(merits[first] - merits[second], among, count)
        places[second] = best_cases(merits[second] - merits[first], among, count)
    ids = comparison.split.test.users[comparison.users]
    tables = [pd.DataFrame({"winner": name, "user": ids[own]}) for name, own in places.items()]
    return pd.concat(tables, ignore_index=True)


def for_report(comparison: Comparison) -> pd.DataFrame:
    """A typical listener, the leader's best case, and its worst, as `examples` gives them."""
    leaders, everyone = comparison.ranking()[:2], np.ones(len(comparison.users), dtype=bool)
    aps = {name: comparison.ap(name) for name in comparison.results}
    found = examples(comparison, aps, (leaders[0], leaders[-1]), everyone, IN_REPORT)
    one_of_each, more_typical = found.groupby("winner").head(1), found[found["winner"] == ""]
    return pd.concat([one_of_each, more_typical]).drop_duplicates("user").head(IN_REPORT)


def worth_a_look(split: Split, result: Result, baseline: Result) -> str:
    """A listener with hits that the baseline misses, a short history, and named songs."""
    train, lengths = split.train, split.history_lengths(result.users)
    histories = train.plays[split.train_users[result.users]].sign()
    named = (histories @ train.catalogue.named.astype(int)) / np.maximum(lengths, 1)
    merit = (
        np.minimum(result.hits(TOP), ENOUGH_HITS)
        + EASY_HIT * np.minimum(baseline.hits(EASY_DEPTH), ENOUGH_HITS)
        + np.where(np.isin(lengths, READABLE_LENGTHS), READABLE, 0)
        + np.where(lengths > 0, ALL_NAMED * named, 0)
    )
    return str(split.test.users[result.users[np.argmax(merit)]])


@dataclass(frozen=True, eq=False, repr=False)
class WorkedExample:
    """One listener's AP, term by term."""

    user: Id
    songs: pd.DataFrame
    """Held-out songs, best first: `rank` (0 if beyond k), `hits` so far, and what each `earns`."""
    divisor: int
    ap: float

    def __repr__(self) -> str:
        return f"<The AP of {self.user}: {self.ap:.4f}, from the table `songs`>"


def worked_example(comparison: Comparison, name: str) -> WorkedExample | None:
    """Of a user who shows the whole sum, if possible: two hits near the top, and a miss."""
    aps, k, test = comparison.ap(name), comparison.k, comparison.split.test
    result = comparison.results[name]
    hits = result.hits(k)
    if not hits.any():
        return None
    by_rising_priority = (result.hits(min(k, TOP)), result.hidden == 3, hits == 2, hits > 0)
    place = np.lexsort(by_rising_priority)[-1]
    user = result.users[place]
    ranks = result.ranks[result.starts[place] : result.starts[place + 1]]
    ranks = np.where(ranks <= k, ranks, 0)
    order = np.lexsort((ranks, ranks == 0))
    ranks, songs = ranks[order], test.plays[user].indices[order]
    so_far = np.cumsum(ranks > 0)
    table = test.catalogue.describe(songs).assign(
        label=[test.catalogue.label(song) for song in songs],
        rank=ranks,
        hits=so_far,
        earns=np.where(ranks > 0, so_far / np.maximum(ranks, 1), 0),
    )
    return WorkedExample(test.users[user], table, min(len(songs), k), float(aps[place]))


def listeners(
    split: Split, comparison: Comparison | None, n: int, artist: str = ""
) -> pd.DataFrame:
    """A row per scored user: their history's length, and each method's hits in its top `n`.

    Without a comparison, a row per training user. With `artist`, only those who play them.
    """
    train = split.train
    if comparison:
        rows = split.train_users[comparison.users]
        columns = {
            "user": split.test.users[comparison.users],
            "history": comparison.history_lengths,
        }
        columns |= {f"hits_{name}": r.hits(n).astype(int) for name, r in comparison.results.items()}
    else:
        rows = np.arange(len(train.users))
        columns = {"user": train.users, "history": train.history_lengths}
    table = pd.DataFrame(columns)
    if not artist.strip():
        return table
    is_fan = train.plays @ by_artist(train, artist).astype(np.float32) > 0
    return table[(rows >= 0) & is_fan[rows]]
