"""A Dataset, and the Split that it makes of itself."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recsys.data.arrays import positions, row_of_entries
from recsys.data.artists import by_artist
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.data.unplayed import widened
from recsys.dates import Date, day_and_time, to_seconds
from recsys.errors import SonglabError, expect
from recsys.splits import at_random, by_time, from_file, radio, releases
from recsys.splits import given as first_songs
from recsys.splits.questions import Questions


class Dataset(Interactions):
    """Play counts, as the matrix `plays` of `users` by `songs`. `load` and `demo` make one.

    >>> data.plays.shape == (len(data.users), len(data.songs))
    True
    """

    def split(
        self,
        holdout: float = 0.2,
        seed: int = 0,
        *,
        by: str = "auto",
        cut: Date | None = None,
        until: Date | None = None,
        target: str | None = None,
        given: int = 0,
        repeats_only: bool = False,
        test: Dataset | None = None,
    ) -> Split:
        """Hides a share, `holdout`, of the data from the methods.

        by: "time" hides the last plays, "user" some of each user's songs, and "row" some of all
            rows. "auto" is by time if the data has times, and else by user.
        cut, until: Hide the plays from one date on, and score those before the other.
        target: "new" scores songs that a user had not played, "all" any, "radio" each next song
            of a sitting, and "releases" songs that nobody had played. By default, "new".
        given: Hide whole listeners or playlists, of which only so many first songs are shown.
        repeats_only: Score only the held-out songs that were played more than once.
        test: Hide nothing, and score against this data.

        >>> split = data.split(holdout=0.3, seed=1)
        >>> split.train.plays.nnz + split.test.plays.nnz == data.plays.nnz
        True
        """
        expect(test, Dataset | None, "test", "loaded data, as in test=recsys.load(path)")
        rule = Splitter(
            holdout,
            seed,
            by,
            repeats_only,
            self.target if target is None else target,
            cut=None if cut is None else to_seconds(cut, "cut"),
            until=None if until is None else to_seconds(until, "until"),
            given=given,
        )
        return self.split_by(rule, test)

    def split_by(self, rule: Splitter, test: Dataset | None = None) -> Split:
        """Does what `split` does, with its arguments in one rule."""
        if test is not None and self.pooling and not test.pooling:
            test = by_artist(test, self)
        if rule.use == "releases":
            asked = releases.ask(self, rule, test)
        elif rule.use == "radio":
            asked = radio.ask(self, rule, test)
        elif rule.use == "given":
            asked = first_songs.ask(self, rule, test)
        elif test is not None:
            asked = from_file.ask(self, test, rule)
        elif rule.goes_by_time(self.has_times):
            asked = by_time.ask(self, rule)
        else:
            asked = at_random.ask(self, rule)
        held_out, notes = replace(asked.test, skips=None), asked.notes
        if rule.repeats_only:
            once = held_out.plays.data == 1
            notes += (f"{once.sum():,} held-out songs with a single play are not scored.",)
            held_out = held_out.keep(~once)
        by = "time" if rule.goes_by_time(self.has_times) else rule.by.replace("auto", "user")
        train = replace(
            _without_hints(asked.train.detached()),
            splitter=Splitter(
                by=by, repeats_only=rule.repeats_only, target=rule.target, given=rule.given
            ),
            unplayed=None,
        )
        questions = replace(asked, train=train, test=held_out, notes=notes)
        return Split(self, rule, questions, has_test_file=test is not None)

    def for_target(self, target: str, given: int = 0) -> Dataset:
        """Returns the same plays, on which methods are fitted for another use of their lists.

        With "all" they also offer songs that a listener has played, and with "releases" only the
        songs that the files of names and features have, and that nobody has played.

        >>> data.for_target("all").target
        'all'
        """
        splitter = replace(self.splitter, target=target, given=given)
        if splitter == self.splitter:
            return self
        if target == "radio":
            radio.require_times(self)
        data = self.compacted()
        if target == "releases":
            data = widened(data, releases.of_files(data))
        return replace(data, splitter=splitter)

    def inner_split(self, share: float, number: int, seed: int) -> Split:
        """Splits training data by the rule that made it. By time, each number is a step back."""
        rule = replace(self.splitter, share=share, seed=seed, cut=None, until=None)
        if not (self.events and self.has_times and self.splitter.goes_by_time(True)):
            return self.split_by(replace(rule, by="row" if rule.by == "row" else "user"))
        if number:
            until = max(self.events.time_of_share((1 - share) ** number), self.events.span[0] + 1)
            rule = replace(rule, until=until)
        return self.split_by(rule)


def _without_hints[Data: Interactions](data: Data) -> Data:
    """Drops what tells of held-out plays: notes, the order of rows, and gaps between positions."""
    if data.order is not None and data.plays.nnz:
        users = row_of_entries(data.plays)
        ranks = np.unique(users.astype(np.int64) << 32 | data.order, return_inverse=True)[1]
        ranks -= np.minimum.reduceat(ranks, data.plays.indptr[:-1])[users]
        data = replace(data, order=ranks.astype(np.int32))
    skips = data.skips and _without_hints(data.skips)
    return replace(data, notes=(), first_seen=np.arange(len(data.users)), skips=skips)


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """What methods learn from, `train`, and what they are scored on, `test`. Each has its own ids.

    >>> data.split(holdout=0.2)  # doctest: +ELLIPSIS
    <Split: ... training rows, ... held out from 300 users>
    """

    whole: Dataset
    rule: Splitter
    questions: Questions[Dataset]
    has_test_file: bool = False

    def __repr__(self) -> str:
        return (
            f"<Split: {self.train.plays.nnz:,} training rows, "
            f"{self.test.plays.nnz:,} held out from {len(self.test.users):,} users>"
        )

    @property
    def train(self) -> Dataset:
        return self.questions.train

    @property
    def test(self) -> Dataset:
        return self.questions.test

    @property
    def notes(self) -> tuple[str, ...]:
        return self.questions.notes

    @property
    def cut(self) -> int | None:
        """The time at which training ends, in seconds since 1970, if the split is by time."""
        return self.questions.cut

    @property
    def is_random(self) -> bool:
        return self.cut is None and not self.has_test_file

    @cached_property
    def unscored(self) -> int:
        """How many listeners of the data have no held-out song."""
        is_scored = positions(self.test.users, self.whole.users) >= 0
        return len(self.whole.users) - int(is_scored.sum())

    @property
    def cut_in_words(self) -> str:
        return "" if self.cut is None else day_and_time(self.cut, self.train.has_dates)

    def windows(self, number: int) -> list[Splitter]:
        """Returns the rules of a backtest, whose windows divide the held-out time."""
        if self.cut is None:
            raise SonglabError("A backtest needs a split by time, and so a log with times.")
        return by_time.windows(self.whole, self.rule, self.cut, number)
