"""Dividing data into what methods learn from and what they are scored on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions, row_of_entries, with_values
from recsys.data.split import Split
from recsys.errors import SonglabError, expect, expect_among, whole_number
from recsys.moments import day, day_and_time
from recsys.words import count

if TYPE_CHECKING:
    from recsys.data.dataset import Dataset
    from recsys.data.events import Events

FLATTERS = (
    "A random split flatters: the methods see plays from later than those that they have to find. "
    "A split by time shows what to expect."
)


@dataclass(frozen=True)
class Splitter:
    """The rule of a split. It serves the test split, validation and the blend's inner splits."""

    share: float = 0.2
    seed: int = 0
    by: str = "auto"
    repeats_only: bool = False
    target: str = "new"
    cut: int | None = None
    until: int | None = None

    def __post_init__(self) -> None:
        expect(self.share, Real, "holdout", "a share, such as 0.2")
        if not 0 < self.share < 1:
            raise SonglabError(f"The held-out share must be above 0 and below 1, not {self.share}.")
        whole_number(self.seed, "seed", least=0)
        expect_among(self.by, ("auto", "time", "user", "row"), "split by")
        expect_among(self.target, ("new", "all"), "target")
        if self._is_dated and self.by in ("user", "row"):
            raise SonglabError("A cut and an end date go with a split by time, not a random one.")

    @property
    def _is_dated(self) -> bool:
        return self.cut is not None or self.until is not None

    def goes_by_time(self, data: Dataset) -> bool:
        return self.by == "time" or self._is_dated or (self.by == "auto" and data.has_times)

    def split(self, data: Dataset) -> Split:
        if self.goes_by_time(data):
            return self._by_time(data)
        notes = [FLATTERS] if data.has_times else []
        if self.target == "all":
            train, test = self._some_plays(data)
            notes.append("Single plays are hidden at random, so that a song can be a repeat.")
        else:
            hidden = self._choose(data.plays)
            train, test = data.keep(~hidden), data.keep(hidden)
        if data.passed:  # A song that was also played must stay within reach.
            train = replace(train, passed=data.passed.keep(~data.passed.shared_with(test)))
        return self._scored(data, train, test, notes)

    def practice(self, train: Dataset, share: float, number: int, seed: int) -> Splitter:
        """One of several inner splits by this rule. By time, each ends where the last was cut."""
        if not (self.goes_by_time(train) and train.has_times):
            by = self.by if self.by in ("user", "row") else "user"
            return replace(self, share=share, seed=seed, by=by, cut=None, until=None)
        events, until = _events_of(train), None
        if number:
            until = max(events.time_of_share((1 - share) ** number), events.span[0] + 1)
        return replace(self, share=share, seed=seed, cut=None, until=until)

    def windows(self, split: Split, number: int) -> list[Splitter]:
        """The held-out time as so many stretches, with about as many plays in each."""
        if split.cut is None:
            raise SonglabError("A backtest needs a split by time, and so a log with times.")
        later = _events_of(self._plays_from(split.cut, _unfiltered(split.whole)))
        if not len(later.starts):
            raise SonglabError(f"There is no play after the cut, {split.cut_in_words}.")
        shares = np.arange(1, whole_number(number, "windows")) / number
        cuts = [split.cut, *(later.time_of_share(share) for share in shares)]
        if len({later.span[0], *cuts[1:]}) < number:
            raise SonglabError(f"The held-out plays have too few times for {number} windows.")
        edges = pairwise([*cuts, self.until])
        return [replace(self, cut=cut, until=until) for cut, until in edges]

    def _by_time(self, data: Dataset) -> Split:
        raw = _unfiltered(data)
        cut = self._cut_in(raw)
        past, test = raw.between(None, cut), self._plays_from(cut, raw)
        train = _filtered_like(data, past)
        test = without_those_filtered_out(test, past, train)
        if self.target == "new":
            test = test.keep(~test.shared_with(past))
        return replace(self._scored(data, train, test, []), cut=cut)

    def _plays_from(self, cut: int, data: Dataset) -> Dataset:
        """Skips are never scored, so they need no cutting."""
        return replace(data, passed=None).between(cut, self.until)

    def _cut_in(self, data: Dataset) -> int:
        events = _events_of(data)
        first, last = events.span
        for name, time in (("end date", self.until), ("cut", self.cut)):
            if time is not None and time <= first:
                span = " to ".join(day(end, events.are_dates) for end in (first, last))
                when = day_and_time(time, events.are_dates)
                raise SonglabError(f"No play is before the {name}, {when}: they run from {span}.")
        if self.cut is None:
            scored = events.between(None, self.until)
            return max(scored.time_of_share(1 - self.share), first + 1)
        if self.until is not None and self.until <= self.cut:
            raise SonglabError("The end date must lie after the cut.")
        return self.cut

    def against(self, train: Dataset, test: Dataset) -> Split:
        """Hide nothing, and score against other data."""
        if self._is_dated:
            raise SonglabError("Give a cut or a test file, not both.")
        users, songs = positions(test.users, train.users), positions(test.songs, train.songs)
        if len(users) and users.max() < 0:
            raise _nothing_shared("listener", test.users[0], train.users[0])
        if len(songs) and songs.max() < 0:
            raise _nothing_shared("song", test.songs[0], train.songs[0])
        notes = []
        if (strangers := int(np.sum(users < 0))) > len(users) / 2:
            notes.append(
                f"{strangers:,} of the test file's {count(len(users), 'listener')} have no "
                "training plays. If that is a surprise, check that the ids are spelled alike."
            )
        if self.target == "new" and (seen := test.shared_with(train)).any():
            notes.append(f"Dropped {seen.sum():,} test pairs that are also in training.")
            test = test.keep(~seen)
        return replace(self._scored(train, train, test, notes), has_test_file=True)

    def _scored(self, whole: Dataset, train: Dataset, test: Dataset, notes: list[str]) -> Split:
        if self.repeats_only:
            once = test.plays.data == 1
            notes.append(f"{once.sum():,} held-out songs with a single play are not scored.")
            test = test.keep(~once)
        train, test = replace(train, splitter=self, unfiltered=None), replace(test, passed=None)
        return Split(whole, train, test, notes=tuple(notes))

    def _some_plays(self, data: Dataset) -> tuple[Dataset, Dataset]:
        """Each user keeps a play. The times are left behind, as they would give plays away."""
        plays = data.plays
        hidden = np.random.default_rng(self.seed).binomial(plays.data, self.share).astype(np.int32)
        is_emptied = np.add.reduceat(hidden < plays.data, plays.indptr[:-1]) == 0
        hidden[plays.indptr[:-1][is_emptied]] -= 1
        train, test = (
            replace(data, plays=with_values(plays, counts), events=None).keep(counts > 0)
            for counts in (plays.data - hidden, hidden)
        )
        return train, test

    def _choose(self, plays: csr_matrix) -> np.ndarray:
        """Flag the entries to hold out. The file's row order has no say in it."""
        draw = np.random.default_rng(self.seed).permutation(plays.nnz)
        if self.by == "row":
            return draw < min(int(self.share * plays.nnz + 0.5), plays.nnz - 1)
        lengths = np.diff(plays.indptr)
        hidden = np.minimum((self.share * lengths + 0.5).astype(np.int64), lengths - 1)
        # Sorting by (user, draw) lines each user's entries up at random; the first few are hidden.
        draw += row_of_entries(plays).astype(np.int64) << 32
        first_kept = np.sort(draw)[plays.indptr[:-1] + hidden]
        return draw < np.repeat(first_kept, lengths)


def _nothing_shared(noun: str, in_test: object, in_training: object) -> SonglabError:
    return SonglabError(
        f"The test file shares no {noun} with the training data: it has ids such as '{in_test}', "
        f"and the training data such as '{in_training}'. Check that its columns are in the same "
        "order, and its ids spelled alike."
    )


def _events_of(data: Dataset) -> Events:
    if data.events is None:
        raise SonglabError("A split by time needs a log with times, and this data has none.")
    return data.events


def _unfiltered(data: Dataset) -> Dataset:
    return _unfiltered(data.unfiltered) if data.unfiltered else data


def _filtered_like(data: Dataset, part: Dataset) -> Dataset:
    """A part of the unfiltered data, through the filters that the whole went through."""
    return _filtered_like(data.unfiltered, part).filter(*data.minimums) if data.unfiltered else part


def without_those_filtered_out(test: Dataset, before: Dataset, after: Dataset) -> Dataset:
    """Users whom the filters remove are not scored either."""
    if after is before:
        return test
    removed = (positions(test.users, before.users) >= 0) & (positions(test.users, after.users) < 0)
    return test.keep(~removed[row_of_entries(test.plays)])
