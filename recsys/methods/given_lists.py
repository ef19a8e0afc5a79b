"""Ranks and measures lists that were made elsewhere like any method's."""

import re
import secrets
from collections.abc import Hashable
from dataclasses import field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, positions, take_rows
from recsys.data.history import Histories
from recsys.dataset import Dataset, Split
from recsys.errors import SonglabError, expect
from recsys.formats.answers import PLAYS, Guidance
from recsys.formats.lists import ListRows, locate, read_list_rows, without_apostrophe
from recsys.formats.tables import Source
from recsys.methods.method import Method, State
from recsys.methods.model import Model
from recsys.runtime.progress import Progress
from recsys.words import count


class GivenLists(Method):
    """This method serves the lists of a file. `read_lists` makes one."""

    idea = (
        "These lists came from a file. As for every method, played songs are taken out "
        "and short lists are topped up with fill."
    )
    reason = "One over its place in the file's list"
    block_users = 1024

    title: str
    rows: ListRows = field(compare=False)
    made_from: str = ""
    """If this is set, the lists may be scored only on training plays with this fingerprint."""
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    """This stands for the content in cache keys, so that no upload serves another visitor."""

    def __post_init__(self) -> None:
        for attribute in ("name", "label"):
            object.__setattr__(self, attribute, self.title)

    def __repr__(self) -> str:
        return f"<Lists '{self.title}' for {count(len(self.rows.users.values), 'user')}>"

    @property
    def cache_key(self) -> Hashable:
        return (GivenLists, self.token)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        """Keeps a row per user of the file, since some of them may have no training plays."""
        if self.made_from not in ("", data.plays_fingerprint):
            raise SonglabError(f"The lists {self.title} were given for another split.")
        users, songs = self.rows.users, locate(self.rows.songs.values, data.songs)
        training_row = locate(users.values, data.users)
        if training_row.max() < 0:
            raise self._nothing_shared("listener", users.values[0], data.users[0])
        if songs.max() < 0:
            raise self._nothing_shared("song", self.rows.songs.values[0], data.songs[0])
        songs = songs[self.rows.songs.codes]
        known = np.flatnonzero(songs >= 0)
        # Rows are in list order, and a song that is listed twice keeps its better place.
        pairs = users.codes[known].astype(np.int64) * len(data.songs) + songs[known]
        kept = known[np.unique(pairs, return_index=True)[1]]
        entries = (1 / self.rows.places[kept].astype(np.float32), (users.codes[kept], songs[kept]))
        list_of = np.full(len(data.users), -1)
        list_of[training_row[training_row >= 0]] = np.flatnonzero(training_row >= 0)
        played = contains(data.plays, training_row[users.codes[kept]], songs[kept])
        return {
            "lists": csr_matrix(entries, shape=(len(users.values), len(data.songs))),
            "list_of": list_of,
            "caveat": _caveat(len(songs) - len(kept), int(played.sum()), int(np.sum(list_of < 0))),
        }

    def _nothing_shared(self, noun: str, in_lists: object, in_training: object) -> SonglabError:
        return SonglabError(
            f"The lists {self.title} share no {noun} with the training data: they have ids such "
            f"as '{in_lists}', and the training data such as '{in_training}'."
        )

    def score(self, model: Model, histories: Histories) -> csr_matrix:
        has_past = histories.users >= 0
        rows = np.where(has_past, model.state["list_of"][histories.users], -1)
        if histories.ids is not None and not has_past.all():
            ids, listed = histories.ids[~has_past], self.rows.users.values
            as_written = positions(ids, listed)
            as_exported = positions(ids, without_apostrophe(listed))
            rows[~has_past] = np.where(as_written >= 0, as_written, as_exported)
        return take_rows(model.state["lists"], rows)


def _caveat(dropped: int, played: int, missing: int) -> str:
    sentences = ["Its figures hold only if the lists were made from this split's training data."]
    if played:
        sentences.append(
            f"They name {count(played, 'song')} that the listener had already played: if their "
            "maker leaves such songs out, they come from another split."
        )
    if dropped:
        sentences.append(f"{dropped:,} rows were repeats, or had a song with no training play.")
    if missing:
        sentences.append(f"{missing:,} users of the training data have no list and get fill.")
    return " ".join(sentences)


def read_lists(
    source: Source, title: str = "", split: Split | None = None, **answers: Any
) -> GivenLists:
    """Reads a file or DataFrame of user, rank and song as a method to evaluate.

    title: Its name. By default, the file's.
    split: The split whose training data the lists were made from. Any other is then refused.
    answers: As for `load`: columns, header, sheet and encoding.

    >>> lists = pd.concat(recsys.ItemItem().fit(split.train).recommend_all())
    >>> recsys.read_lists(lists, "mine", split)
    <Lists 'mine' for 300 users>
    """
    expect(title, str, "title", "text")
    expect(split, Split | None, "split", "a Split, from data.split()")
    lists = lists_from(source, Guidance.of(answers).retargeted(PLAYS, "lists"))
    made_from = split.train.plays_fingerprint if split else ""
    return replace(lists, title=title or lists.title, made_from=made_from)


def lists_from(source: Source, guidance: Guidance) -> GivenLists:
    rows = read_list_rows(source, guidance)
    title = re.sub(r"(?i)(\.[a-z]+)?(\.gz|\.zip)?$", "", PurePath(rows.preview.file).name, count=1)
    return GivenLists(title=title or "lists", rows=rows)
