"""Measuring radio: starting from one song, is the song that really came next in the list?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions
from recsys.data.history import Histories
from recsys.data.split import Split
from recsys.errors import SonglabError
from recsys.evaluation.result import estimate
from recsys.methods.model import Model
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import blocks, in_parallel

LENGTH = 20
MOST_GAP = 30 * 60
"""Seconds from one play to the next, within one sitting."""
MOST_STEPS = 3000
BLOCK_STEPS = 128


def steps_of(split: Split, seed: int) -> pd.DataFrame:
    """A sample of the steps from a training song to another song, after the cut.

    The columns are user, song and next. `next` is -1 for a song that nobody had played.
    """
    if split.cut is None:
        raise SonglabError("Radio is measured on a log with times, cut by time.")
    later = split.whole.between(split.cut, split.train.splitter.until)
    users, songs, times = later.in_order()
    known, gaps = positions(later.songs, split.train.songs)[songs], np.diff(times)
    # Plays with the same time have no order.
    is_ordered = (gaps > 0) & np.append(True, gaps[:-1] != 0) & np.append(gaps[1:] != 0, True)
    is_step = (np.diff(users) == 0) & (np.diff(songs) != 0) & is_ordered & (gaps <= MOST_GAP)
    found = np.flatnonzero(is_step & (known[:-1] >= 0))
    if not len(found):
        raise SonglabError(
            "Radio cannot be measured: after the cut, no known song is followed by another "
            "within half an hour."
        )
    found = np.sort(np.random.default_rng(seed).permutation(found)[:MOST_STEPS])
    return pd.DataFrame({"user": users[found], "song": known[found], "next": known[found + 1]})


def radio_hits(model: Model, steps: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
    """Per listener, the share of their steps whose next song is in the radio's list."""
    songs, following = steps["song"].to_numpy(), steps["next"].to_numpy()

    def hits(rows: slice) -> np.ndarray:
        count = len(songs[rows])
        entries = (np.ones(count), songs[rows], np.arange(count + 1))
        seeds = csr_matrix(entries, shape=(count, len(model.data.songs)))
        lists = model.top(Histories.radio(model.data, seeds), LENGTH)
        return (lists.present & (lists.songs == following[rows, None])).any(axis=1)

    found = np.concatenate(list(in_parallel(hits, blocks(len(steps), BLOCK_STEPS), progress)))
    return pd.Series(found).groupby(steps["user"]).mean().to_numpy()


def radio_table(hits: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """From each method's `radio_hits`: their mean over listeners, with its 95% interval."""
    rows = [(name, *estimate(own), len(own)) for name, own in hits.items()]
    return pd.DataFrame(rows, columns=["method", "value", "low", "high", "users"])
