"""Asking for the rest of a playlist or of a newcomer's songs, once the first few are shown."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, positions, row_of_entries, stretches, take_rows, with_values
from recsys.data.events import Events
from recsys.data.history import Histories
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.splits import by_time, from_file
from recsys.splits.questions import Questions
from recsys.words import count


@dataclass(frozen=True, eq=False, repr=False)
class FirstSongs[Data: Interactions](Questions[Data]):
    """Each question is a listener of whom training has nothing, and who shows their first songs."""

    newcomers: Data = field(kw_only=True)
    """All that the held-out listeners played."""
    places: np.ndarray = field(kw_only=True)
    """Per pair of `newcomers`, how many of the listener's songs come before it."""
    given: int = field(kw_only=True)

    def after(self, given: int, most: int, repeats_only: bool) -> Self:
        """Asks after another number of songs, of those who have one to find after `most`."""
        counts = self.newcomers.plays.data > int(repeats_only)
        users = row_of_entries(self.newcomers.plays)
        is_asked = np.isin(users, users[counts & (self.places >= most)])
        is_wanted = is_asked & counts & (self.places >= given)
        return replace(self, test=self.newcomers.keep(is_wanted), given=given)

    @cached_property
    def shown(self) -> Data:
        """The first songs, including any that training lacks.

        Where they have an order, each has only its first play, since repeats may come later.
        """
        shown = self.newcomers.keep(self.places < self.given)
        if shown.events:
            events = replace(shown.events, ends=shown.events.starts + 1)
            return replace(shown, plays=with_values(shown.plays, events.plays()), events=events)
        return shown if shown.order is None else replace(shown, plays=shown.plays.sign())

    @cached_property
    def _entries(self) -> csr_matrix:
        """The shown listeners by the training songs. A value is the pair's entry in `shown`."""
        plays = self.shown.plays
        songs = positions(self.shown.songs, self.train.songs)[plays.indices]
        known = np.flatnonzero(songs >= 0)
        shape = (len(self.shown.users), len(self.train.songs))
        return csr_matrix((known, (row_of_entries(plays)[known], songs[known])), shape)

    @cached_property
    def _shown_users(self) -> np.ndarray:
        """Each test user's index among the users of `shown`."""
        return positions(self.test.users, self.shown.users)

    def _histories(self, rows: np.ndarray) -> Histories:
        entries, shown = take_rows(self._entries, rows), self.shown
        nobody = Histories.of(self.train, np.full(len(rows), -1), shown.users[rows])
        plays = with_values(entries, shown.plays.data[entries.data])
        if nobody.events is None:
            return replace(nobody, plays=plays)
        if shown.events is None:  # A test file may lack the times that training has.
            places, times = np.arange(plays.nnz), np.full(plays.nnz, self.train.now, np.uint32)
            just_played = Events(times, places, places + 1, None, nobody.events.are_dates)
            return replace(nobody, plays=plays, events=just_played)
        return replace(nobody, plays=plays, events=shown.events.take(entries.data))

    def histories(self, questions: np.ndarray) -> Histories:
        return self._histories(self._shown_users[questions])

    def known_plays(self, users: np.ndarray) -> csr_matrix:
        return self.histories(users).plays

    def history_lengths(self, users: np.ndarray) -> np.ndarray:
        return np.diff(self._entries.indptr)[self._shown_users[users]]

    def history_of(self, user: str) -> Histories:
        row = self.shown.find_user(user)
        return self._histories(np.array([row])) if row >= 0 else super().history_of(user)

    def first_songs(self, user: str) -> list[tuple[str, int]]:
        data = self.newcomers
        if (row := data.find_user(user)) < 0:
            return []
        own = slice(*data.plays.indptr[row : row + 2])
        songs = data.plays.indices[own][np.argsort(self.places[own])[: self.given]]
        trained = positions(data.songs[songs], self.train.songs).tolist()
        return list(zip(map(data.catalogue.label, songs), trained, strict=True))


def ask[Data: Interactions](data: Data, rule: Splitter, test: Data | None) -> Questions[Data]:
    if test is not None:
        asked = from_file.ask(data, test, rule)
    elif rule.goes_by_time(data.has_times):
        asked = by_time.ask(data, rule)
    else:
        asked = _hide_listeners(data, rule)
    train, is_new = asked.train, asked.train_users < 0
    newcomers = replace(_of_users(asked.test, is_new), skips=None)
    if train.skips:
        others = _of_users(train.skips, positions(train.skips.users, newcomers.users) < 0)
        train = replace(train, skips=others if others.plays.nnz else None)
    notes = []
    if test is not None and (known := int(np.sum(~is_new))):
        notes.append(f"Not scored, as training has them too: {count(known, data.noun)}.")
    if short := int(np.sum(newcomers.history_lengths <= rule.given)):
        notes.append(
            f"Not scored, as no song is left after those given: {count(short, data.noun)}."
        )
    if newcomers.order is None and not asked.test.has_times:
        notes.append("The songs have no positions or times, so the given ones are drawn at random.")
    places = _places(newcomers, rule.seed)
    wanted = newcomers.keep(places >= rule.given)
    return FirstSongs(
        train, wanted, tuple(notes), asked.cut, newcomers=newcomers, places=places, given=rule.given
    )


def _hide_listeners[Data: Interactions](data: Data, rule: Splitter) -> Questions[Data]:
    """Hides a share of whole listeners, and leaves at least one."""
    total = len(data.users)
    how_many = min(int(rule.share * total + 0.5), total - 1)
    is_hidden = np.random.default_rng(rule.seed).permutation(total) < how_many
    return Questions(_of_users(data, ~is_hidden), _of_users(data, is_hidden))


def _of_users[Data: Interactions](data: Data, flags: np.ndarray) -> Data:
    return data.keep(np.repeat(flags, data.history_lengths))


def _places(data: Interactions, seed: int) -> np.ndarray:
    """Numbers each listener's songs from 0: by position, then by first time, then by lot."""
    users = row_of_entries(data.plays)
    times = data.events.firsts if data.events else None
    keys = [own for own in (_lots(data, seed), times, data.order, users) if own is not None]
    places = np.empty(data.plays.nnz, dtype=np.int32)
    places[np.lexsort(keys)] = stretches(np.zeros(len(data.users)), data.history_lengths)
    return places


def _lots(data: Interactions, seed: int) -> np.ndarray:
    """Draws each pair's lot from its two ids and the seed, so that no other pair has a say."""
    users, songs = (
        pd.util.hash_array(arrow(ids).to_numpy(zero_copy_only=False), categorize=False)
        for ids in (data.users, data.songs)
    )
    users = pd.util.hash_array(users + np.random.default_rng(seed).integers(2**63, dtype=np.uint64))
    return pd.util.hash_array(users[row_of_entries(data.plays)] ^ songs[data.plays.indices])
