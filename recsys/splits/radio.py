"""Asking for the song that came next, of a radio that starts from one song."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions, row_of_entries
from recsys.data.history import Histories
from recsys.data.interactions import Interactions
from recsys.errors import SonglabError
from recsys.splits.questions import Questions

LENGTH = 20
MOST_GAP = 30 * 60
"""The most seconds from one play to the next, within one sitting."""
MOST_STEPS = 3000


@dataclass(frozen=True, eq=False, repr=False)
class Steps[Data: Interactions](Questions[Data]):
    """Each question is a step from one song to another. A listener may have many."""

    steps: np.ndarray = field(kw_only=True)
    """A row per step: the test user, the training song that is shown, and the wanted test song."""

    @cached_property
    def listeners(self) -> np.ndarray:
        return self.steps[:, 0]

    @cached_property
    def wanted(self) -> csr_matrix:
        return _one_per_row(self.steps[:, 2], len(self.test.songs))

    def histories(self, questions: np.ndarray) -> Histories:
        shown = _one_per_row(self.steps[questions, 1], len(self.train.songs))
        return Histories.radio(self.train, shown)


def ask[Data: Interactions](train: Data, later: Data, seed: int) -> Questions[Data]:
    """Samples the steps that `later` takes from a training song to another song."""
    users, songs, times = later.in_order()
    known, gaps = positions(later.songs, train.songs)[songs], np.diff(times)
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
    test = replace(later, skips=None).keep(np.isin(row_of_entries(later.plays), users[found]))
    listeners = positions(later.users, test.users)[users[found]]
    following = positions(later.songs, test.songs)[songs[found + 1]]
    return Steps(train, test, steps=np.column_stack([listeners, known[found], following]))


def _one_per_row(songs: np.ndarray, width: int) -> csr_matrix:
    entries = (np.ones(len(songs), np.int32), songs, np.arange(len(songs) + 1))
    return csr_matrix(entries, shape=(len(songs), width))
