"""Makes the blend's training examples: inner splits of the data, and lists with known hits."""

from dataclasses import replace

import numpy as np

from recsys.data.splitter import Splitter
from recsys.dataset import Dataset, Split
from recsys.methods.blend.network import Examples, pack
from recsys.methods.model import Model
from recsys.ranking import Lists
from recsys.ranking.rule_kernels import ranks_in
from recsys.ranking.rules import WHILE_LEARNING

INNER_SHARE = 0.15
"""A random inner split hides this share of each history."""
TIME_STEP, TIME_REACH, TIME_SHARE = 0.1, 0.6, 0.2
"""These shares of the plays lie between two cuts at most, after the earliest, and in each test."""
NEWCOMERS = 0.1
"""An inner split by time adds at most this many newcomers per listener with a history."""
TOP, MOST_HITS, SAMPLE = 32, 24, 80
"""A training list has the TOP likeliest candidates, the hits, and random others up to SAMPLE."""
VALIDATION_USERS, DEPTH = 2000, 500
"""The network is compared with its parts on this many listeners, to this depth."""
ENOUGH_LISTS, MOST_DRAWS = 1000, 16
"""An inner split by time aims at this many lists, with at most this many from one listener."""
MOST_BYTES = 160_000_000
"""The signals of all training lists take about this much memory at most."""


def inner_split(data: Dataset, number: int, rounds: int, seed: int) -> Split:
    """Returns one round's split. By time, each round cuts a step earlier than the one before."""
    rule = Splitter(INNER_SHARE, seed, "user", target=data.target, given=data.splitter.given)
    if data.events is None or not (data.has_times and data.splitter.goes_by_time(data.has_times)):
        return data.split_by(rule)
    before = 1 - (number + 1) * min(TIME_STEP, TIME_REACH / rounds)
    cut = max(data.events.time_of_share(before), data.events.span[0] + 1)
    until = None
    if before + TIME_SHARE < 1:
        until = max(data.events.time_of_share(before + TIME_SHARE), cut + 1)
    return replace(data, unfiltered=None).split_by(replace(rule, by="time", cut=cut, until=until))


def listeners(inner: Split, most: int, seed: int) -> np.ndarray:
    """Picks the questions to learn from, in a random order.

    Newcomers all get one list, so a few are enough.
    """
    rng = np.random.default_rng(seed)
    if inner.train.target == "radio":  # Each step is a question, and newcomers have a sitting.
        return rng.permutation(len(inner.questions.listeners))[:most]
    if inner.cut is None:
        return rng.permutation(inner.questions.sample(most, seed))
    users = rng.permutation(len(inner.test.users))
    is_new = inner.questions.history_lengths(users) == 0
    wanted = ~is_new | (np.cumsum(is_new) <= NEWCOMERS * np.sum(~is_new))
    return rng.permutation(users[wanted][:most])


def draws(inner: Split, listeners: int) -> int:
    """Returns how many training lists to draw from each listener's candidates."""
    if inner.cut is None:
        return 1
    return int(np.clip(ENOUGH_LISTS // max(listeners, 1), 1, MOST_DRAWS))


def sample_lists(
    candidates: Lists,
    signals: np.ndarray,
    starts: np.ndarray,
    songs: np.ndarray,
    rng: np.random.Generator,
) -> Examples:
    """Samples a training list for each listener who has a held-out song among their candidates."""
    width = max(candidates.songs.max(), songs.max(initial=0)) + 1
    ranks = ranks_in(candidates.songs, starts.astype(np.int64), songs.astype(np.int32), int(width))
    hits = np.zeros(candidates.songs.shape, dtype=bool)
    hits[np.repeat(np.arange(len(hits)), np.diff(starts))[ranks > 0], ranks[ranks > 0] - 1] = True
    useful = np.flatnonzero(hits.any(axis=1))
    chosen, stands_for = _subsample(hits[useful], candidates.present[useful], rng)
    picked = signals[useful[:, None], :, chosen].transpose(0, 2, 1)
    weight = hits[useful[:, None], chosen] * stands_for / np.sqrt(np.diff(starts))[useful, None]
    return Examples(list(pack(np.ascontiguousarray(picked))), weight.astype(np.float32), stands_for)


def _subsample(
    hits: np.ndarray, present: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns SAMPLE places per list, and how many candidates of its kind each stands for."""
    width, random_keys = hits.shape[1], rng.random(hits.shape)
    likeliest = (np.arange(width) < TOP) & present & ~hits
    others = present & ~hits & ~likeliest
    largest_keys = -np.sort(-random_keys * hits, axis=1)[:, :MOST_HITS]
    kept_hits = hits & (random_keys >= largest_keys[:, -1:])
    is_certain = kept_hits | likeliest
    order = np.argsort(-(random_keys + (others | is_certain) + is_certain), axis=1)
    chosen = order[:, np.arange(SAMPLE) % width]
    stands_for = np.zeros(chosen.shape, dtype=np.float32)
    for kind, eligible in ((hits, kept_hits), (likeliest, likeliest), (others, others)):
        drawn = np.take_along_axis(eligible, chosen, axis=1) & (np.arange(SAMPLE) < width)
        stands_for += drawn * (kind.sum(axis=1) / np.maximum(drawn.sum(axis=1), 1))[:, None]
    return chosen, stands_for


def reciprocal_rank(model: Model, inner: Split) -> float:
    """Returns the mean reciprocal rank of each listener's hidden songs, summed over listeners."""
    users = listeners(inner, VALIDATION_USERS, seed=0)
    if not len(users):
        return 0
    starts, ranks, _, _ = model.with_rules(WHILE_LEARNING).answer(inner.questions, users, DEPTH, 1)
    hidden = np.diff(starts)
    return float(np.sum((ranks > 0) / np.maximum(ranks, 1) / np.repeat(hidden, hidden)))
