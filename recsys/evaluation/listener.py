"""One listener of a split: their history, their held-out songs, and how a model serves them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from recsys.data.arrays import id_text, index, positions
from recsys.data.history import Histories, History, match
from recsys.data.interactions import Id
from recsys.data.play_times import PlayTimes
from recsys.data.unplayed import widened_histories
from recsys.dataset import Dataset, Split
from recsys.evaluation.result import Result
from recsys.methods.model import Model
from recsys.ranking import Lists
from recsys.splits.radio import Step, Steps

MOST_GENRES = 6


@dataclass(frozen=True, eq=False)
class Served:
    """What one model gives one listener."""

    data: Dataset
    """The model's data, whose songs the list's indices stand for."""
    lists: Lists
    is_hit: np.ndarray
    """Flags the songs of the list that are held out."""
    ranks: np.ndarray
    """Each held-out song's rank, or 0."""
    ap: float | None
    """The average precision, or None for a listener with no held-out song."""


@dataclass(frozen=True)
class Listener:
    split: Split
    id: str
    """The listener's id, which is empty for a new listener."""
    history: Histories
    step: Step | None = None
    """For radio, this is the step before which the history ends."""

    @classmethod
    def of(
        cls,
        split: Split,
        user: Id,
        history: History | None = None,
        times: PlayTimes | None = None,
        step: int = 1,
    ) -> Self:
        """Takes a user of the split, with another history in place of theirs if one is given.

        `times` tells when that history's plays were, if it does not tell so itself.
        For radio, the listener stands before their `step`, and added songs join the sitting.
        """
        user = id_meant(split, user)
        row, ids = split.train.find_user(user), index([user])
        own, at = split.questions.history_of(user), None
        if isinstance(steps := split.questions, Steps) and (
            at := steps.step_of(user, max(step, 1))
        ):
            own = steps.shown_before(np.array([at.play]))
        if history is None:
            return cls(split, user, own, at)
        found = match(split.train, history)
        times = times or found.times
        if own.events and not times and (at or row < 0 < own.plays.nnz):
            times = PlayTimes.of(own.events, own.plays.indices, split.train.songs)
        edited = Histories.edited(split.train, found.plays, row, ids, times)
        if edited.target == "radio":
            edited = edited.with_sitting(_edited_sitting(own, edited, list(found.plays)))
        return cls(split, user, edited, at)

    @property
    def given(self) -> list[tuple[str, int]]:
        """Any first songs that are given, each as its label and its training index or -1."""
        return self.split.questions.first_songs(self.id)

    @property
    def is_dated(self) -> np.ndarray:
        """Flags the songs of the history whose last play has a known time."""
        if self.history.is_added is not None:
            return ~self.history.is_added
        return np.full(self.history.plays.nnz, self.history.events is not None)

    @property
    def plays(self) -> dict[int, int]:
        """The play counts of the history, by training song index."""
        row = self.history.plays
        return dict(zip(row.indices.tolist(), row.data.tolist(), strict=True))

    @cached_property
    def held_out(self) -> np.ndarray:
        """The held-out songs, as indices into the test songs."""
        return self.split.test.plays.indices[self.held_out_pairs]

    @cached_property
    def held_out_pairs(self) -> np.ndarray:
        """Their entries in the test data, which after a cut are in the order of first play."""
        if self.step:
            return self.step.timeline.test_pairs[[self.step.play]]
        test = self.split.test
        row = test.find_user(self.id)
        pairs = np.arange(*test.plays.indptr[row : row + 2]) if row >= 0 else np.empty(0, dtype=int)
        if self.history.target == "new":  # One that was added to the history is no longer new.
            songs = self.split.questions.train_songs[test.plays.indices[pairs]]
            pairs = pairs[~np.isin(songs, self.history.plays.indices)]
        if self.split.cut is None or test.events is None:
            return pairs
        return pairs[np.argsort(test.events.take(pairs).firsts, kind="stable")]

    def served_by(self, model: Model, n: int, k: int) -> Served:
        trained = len(self.split.train.songs)
        wanted = self.split.questions.train_songs[self.held_out]
        # Lists made elsewhere may name further songs. Looking among all would take too long.
        further = positions(self.split.test.songs[self.held_out], model.data.songs[trained:])
        wanted = np.where(further >= 0, trained + further, wanted).astype(np.int32)
        starts, history = np.array([0, len(wanted)]), widened_histories(self.history, model.data)
        ranks, lists = model.ranks(history, starts, wanted, max(n, k), n)
        result = Result(np.zeros(1, int), starts, ranks, lists.songs, lists.scored)
        ap = float(result.average_precision(k)[0]) if len(wanted) else None
        return Served(model.data, lists, np.isin(lists.songs[lists.present], wanted), ranks, ap)

    def held_out_table(self, ranks: dict[str, np.ndarray]) -> pd.DataFrame:
        """Returns the held-out songs, with a column of ranks for each method."""
        columns = {
            name: pd.Series(own, dtype="Int64").where(own > 0) for name, own in ranks.items()
        }
        songs = self.split.test.catalogue.describe(self.held_out)
        return songs.assign(**{f"{n}_rank" if n in songs else n: c for n, c in columns.items()})


def _edited_sitting(own: Histories, edited: Histories, order: list[int]) -> list[int]:
    """Returns the sitting's songs that are still in the history, and then the added ones."""
    sitting, played = own.in_sitting, edited.plays.indices
    earlier = sitting.indices[np.argsort(-sitting.data, kind="stable")]
    added = set() if edited.is_added is None else set(played[edited.is_added].tolist())
    return [*earlier[np.isin(earlier, played)].tolist(), *(s for s in order if s in added)]


def id_meant(split: Split, user: Id) -> str:
    """Returns a typed id, or else that of the only listener who has it in another case."""
    typed = id_text(user, "user")
    meant = {
        str(own) for data in (split.train, split.test) for own in data.users[data.users_meant(user)]
    }
    return meant.pop() if len(meant) == 1 else typed


def is_known(split: Split, user: Id) -> bool:
    user = id_meant(split, user)
    is_there = split.train.find_user(user) >= 0 or split.test.find_user(user) >= 0
    return is_there or bool(split.questions.first_songs(user))


def require_known(split: Split, user: Id) -> None:
    if not is_known(split, user):
        raise split.train.no_such_user(user)


def genre_mix(songs: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Returns the largest genres' shares in each named set of songs, which is given as genres."""
    genres = {name: index(list(own)) for name, own in songs.items()}
    mix = pd.DataFrame(
        {n: own[own != ""].value_counts(normalize=True) for n, own in genres.items()}
    )
    mix = mix.fillna(0)
    mix = mix.loc[mix.max(axis=1).sort_values(ascending=False, kind="stable").index]
    if len(mix) > MOST_GENRES + 1:
        mix = pd.concat([mix[:MOST_GENRES], mix[MOST_GENRES:].sum().to_frame("All others").T])
    return mix.rename_axis("genre").reset_index()
