"""Choosing listeners to look at."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsys.data.interactions import Id
from recsys.data.search import by_artist
from recsys.dataset import Split
from recsys.evaluation.breakdown import Breakdown
from recsys.evaluation.measure import TOP
from recsys.evaluation.result import Result, Results
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion, Segment

EVERYONE = "All listeners"
ENOUGH_HITS = 2
READABLE_LENGTHS = range(6, 13)
"""The lengths of a history that can be taken in at a glance."""
EASY_DEPTH = 100
"""A song that the baseline ranks this high is no feat to find."""
EASY_HIT, READABLE, ALL_NAMED = -0.7, 1.2, 2
"""What each is worth in an opening listener, where a hit is worth 1."""

Merits = dict[str, np.ndarray]
"""Says, by method, how well each scored listener is served."""


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """A group of scored listeners, among whom examples are chosen."""

    who: str
    """Names them within a sentence."""
    listeners: np.ndarray
    """Flags them among the scored listeners."""
    of_songs: tuple[Criterion, Segment] | None = None
    """The group of songs that they have in common, by which alone they are then judged."""

    def merits(self, scoring: Scoring, results: Results) -> Merits:
        if self.of_songs:
            criterion, segment = self.of_songs
            return Breakdown.of(criterion, scoring, results, [segment]).heights(segment)
        return {name: scoring.values(result) for name, result in results.items()}


def pools(
    scoring: Scoring,
    results: Results,
    breakdowns: Iterable[Breakdown],
    label_of: Callable[[str], str],
) -> dict[str, Pool]:
    """Returns by name everybody, every group of the breakdowns, and those who get fill."""
    found = {EVERYONE: Pool("listeners", np.ones(len(scoring.users), dtype=bool))}
    for breakdown in breakdowns:
        for segment in breakdown.segments:
            songs = (breakdown.criterion, segment) if breakdown.criterion.of_songs else None
            found[segment.name] = Pool(segment.who, breakdown.listeners(segment), songs)
    for name, result in results.items():
        if (filled := result.scored < np.count_nonzero(result.tops >= 0, axis=1)).any():
            where = f"in the top {TOP} of {label_of(name)}"
            listeners = result.per_listener(filled) > 0
            found[f"Fill {where}"] = Pool(f"listeners with fill {where}", listeners)
    return found


def typical(merits: Merits, among: np.ndarray, count: int) -> np.ndarray:
    """Returns the places of the listeners whose mean result over the methods is most middling."""
    places = np.flatnonzero(among)
    mean = np.mean([own[places] for own in merits.values()], axis=0)
    return places[np.argsort(np.abs(mean - np.median(mean)), kind="stable")[:count]]


def best_cases(gap: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """Returns the places of the listeners for whom one method beats another by the most."""
    places = np.flatnonzero(among & (gap > 0))
    return places[np.argsort(-gap[places], kind="stable")[:count]]


def examples(
    scoring: Scoring, merits: Merits, pair: tuple[str, str], among: np.ndarray, count: int
) -> pd.DataFrame:
    """Returns typical listeners, whose `winner` is empty, and each method's best cases."""
    first, second = pair
    places = {"": typical(merits, among, count)}
    if first != second:
        places[first] = best_cases(merits[first] - merits[second], among, count)
        places[second] = best_cases(merits[second] - merits[first], among, count)
    ids = scoring.split.test.users[scoring.users]
    tables = [pd.DataFrame({"winner": name, "user": ids[own]}) for name, own in places.items()]
    return pd.concat(tables, ignore_index=True)


def worth_a_look(split: Split, result: Result, baseline: Result) -> str:
    """Finds a listener with hits that the baseline misses, a short history, and named songs."""
    train, lengths = split.train, split.questions.history_lengths(result.users)
    histories = split.questions.known_plays(result.users).sign()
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
    """Each held-out song's `rank` (0 if beyond k), the `hits` so far, and what it `earns`."""
    divisor: int
    ap: float

    def __repr__(self) -> str:
        return f"<The AP of {self.user}: {self.ap:.4f}, from the table `songs`>"


def worked_example(scoring: Scoring, result: Result) -> WorkedExample | None:
    """Picks a list that shows the whole sum, if it can: two hits near the top, and a miss."""
    k, test = scoring.k, scoring.split.test
    hits, near_top = result.hits(k)[result.owners], result.hits(min(k, TOP))[result.owners]
    if not hits.any():
        return None
    by_rising_priority = (near_top, result.wanted == 3, hits == 2, hits > 0)
    place = np.lexsort(by_rising_priority)[-1]
    ranks = result.ranks[result.starts[place] : result.starts[place + 1]]
    ranks = np.where(ranks <= k, ranks, 0)
    order = np.lexsort((ranks, ranks == 0))
    ranks, songs = ranks[order], scoring.split.questions.wanted[scoring.asked[place]].indices[order]
    so_far = np.cumsum(ranks > 0)
    table = test.catalogue.describe(songs).assign(
        label=[test.catalogue.label(song) for song in songs],
        rank=ranks,
        hits=so_far,
        earns=np.where(ranks > 0, so_far / np.maximum(ranks, 1), 0),
    )
    user, divisor = test.users[result.listeners[place]], min(len(songs), k)
    return WorkedExample(user, table, divisor, float(table["earns"].sum() / divisor))


def listeners(scoring: Scoring, results: Results, n: int, artist: str = "") -> pd.DataFrame:
    """Returns each scored listener's length of history, and each method's hits in its top `n`.

    Without results, it has a row per training user. With `artist`, it has only their listeners.
    """
    split, train = scoring.split, scoring.split.train
    if results:
        plays = split.questions.known_plays(scoring.users)
        columns = {"user": split.test.users[scoring.users], "history": scoring.history_lengths}
        columns |= {f"hits_{name}": own.all_hits(n) for name, own in results.items()}
    else:
        plays = train.plays
        columns = {"user": train.users, "history": train.history_lengths}
    table = pd.DataFrame(columns)
    if not artist.strip():
        return table
    return table[plays @ by_artist(train, artist).astype(np.float32) > 0]
