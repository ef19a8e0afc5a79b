"""Ranks and measures lists that were made elsewhere like any method's."""

import re
import secrets
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import field, replace
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, positions, take_rows
from recsys.data.catalogue import Catalogue
from recsys.data.history import Histories
from recsys.data.unplayed import described, widened
from recsys.dataset import Dataset, Split
from recsys.dates import iso_time
from recsys.errors import SonglabError, expect
from recsys.formats.answers import Guidance
from recsys.formats.columns.reading import Preview
from recsys.formats.lists import Cut, ListRows, locate, read_list_rows, without_apostrophe
from recsys.formats.tables.opening import Source
from recsys.methods.method import Method, State
from recsys.methods.model import Model
from recsys.runtime.keys import key_of
from recsys.runtime.progress import Progress, silent
from recsys.words import count, listing

NAMED_CUTS = 12
"""An error names at most this many of a file's cuts."""


class GivenLists(Method):
    """This method serves the lists of a file. `read_lists` makes one.

    Its model stands on the training data, widened by the listed songs that nobody played in it.
    """

    idea = (
        "These lists came from a file. As for every method, played songs are taken out "
        "and short lists are topped up with fill."
    )
    reason = "One over its place in the file's list"
    block_users = 1024
    scores_releases = True

    title: str
    preview: Preview = field(compare=False)
    by_cut: Mapping[Cut, ListRows] = field(compare=False)
    made_from: Mapping[Cut, str] = field(default_factory=dict, compare=False)
    """The lists of these cuts may be scored only on training plays with these fingerprints."""
    cut: Cut = None
    """This is the cut whose rows are served, which `for_split` chooses."""
    catalogues: Sequence[Catalogue] = field(default=(), compare=False)
    """These give the details of the songs that nobody played in training."""
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    """This stands for the content in cache keys, so that no upload serves another visitor."""

    def __post_init__(self) -> None:
        for attribute in ("name", "label"):
            object.__setattr__(self, attribute, self.title)

    def __repr__(self) -> str:
        if self.is_per_cut:
            return f"<Lists '{self.title}' for {count(len(self.by_cut), 'cut')}>"
        return f"<Lists '{self.title}' for {count(len(self.by_cut[None].users.values), 'user')}>"

    @property
    def cache_key(self) -> Hashable:
        return (GivenLists, self.token, self.cut, key_of(self.catalogues))

    @property
    def is_per_cut(self) -> bool:
        return None not in self.by_cut

    def rows_at(self, cut: Cut) -> ListRows:
        """Returns the rows for a cut. Lists that name no cut serve any."""
        if rows := self.by_cut.get(cut if self.is_per_cut else None):
            return rows
        cuts = [iso_time(own) for own in self.by_cut if own is not None]
        if len(cuts) > NAMED_CUTS:
            cuts[NAMED_CUTS:] = [f"{len(cuts) - NAMED_CUTS:,} more"]
        if cut is None:
            raise SonglabError(
                f"The lists {self.title} are given per cut, for {listing(cuts)}, "
                "so they can be used only on a split by time."
            )
        raise SonglabError(
            f"The lists {self.title} have no rows for the cut {iso_time(cut)}. "
            f"They have rows for {listing(cuts)}."
        )

    def for_split(self, split: Split) -> Self:
        """Returns these lists with the rows of a split's cut, and the details of all its songs."""
        users, asked = self.rows_at(split.cut).users.values, split.test.users
        if split.rule.given and len(asked) and locate(users, asked).max() < 0:
            raise SonglabError(
                f"The lists {self.title} are for none of the held-out {split.whole.noun}s, "
                f"such as '{asked[0]}'. Make them from the songs that are given."
            )
        catalogues = (split.whole.catalogue, split.test.catalogue)
        return replace(self, cut=split.cut if self.is_per_cut else None, catalogues=catalogues)

    def fit(self, data: Dataset, seed: int = 0, progress: Progress = silent) -> Model:
        model = super().fit(data, seed, progress)
        return replace(model, data=self.data_for(data, model.state))

    @staticmethod
    def data_for(train: Dataset, state: State) -> Dataset:
        """Returns the data that the model stands on."""
        return widened(train, state["unplayed"])

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        """Keeps a row per user of the file, since some of them may have no training plays."""
        rows = self.rows_at(self.cut)
        if self.made_from.get(self.cut, data.plays_fingerprint) != data.plays_fingerprint:
            raise SonglabError(f"The lists {self.title} were given for another split.")
        users, listed = rows.users, data.items_for(rows.songs.values)
        training_row = locate(users.values, data.users)
        if training_row.max() < 0 and not data.splitter.given:
            raise self._nothing_shared("listener", users.values[0], data.users[0])
        if all(locate(listed, own.songs).max() < 0 for own in (data.catalogue, *self.catalogues)):
            raise self._nothing_shared("song", listed[0], data.songs[0])
        unplayed = songs_beyond(listed, data.catalogue, self.catalogues)
        wide = widened(data, unplayed)
        songs = locate(listed, wide.songs)[rows.songs.codes]
        # Rows are in list order, and a song that is listed twice keeps its better place.
        pairs = users.codes.astype(np.int64) * len(wide.songs) + songs
        kept = np.unique(pairs, return_index=True)[1]
        entries = (1 / rows.places[kept].astype(np.float32), (users.codes[kept], songs[kept]))
        list_of = np.full(len(data.users), -1)
        list_of[training_row[training_row >= 0]] = np.flatnonzero(training_row >= 0)
        played = contains(wide.plays, training_row[users.codes[kept]], songs[kept])
        return {
            "lists": csr_matrix(entries, shape=(len(users.values), len(wide.songs))),
            "list_of": list_of,
            "unplayed": unplayed,
            "caveat": _caveat(
                played=int(played.sum()),
                repeats=len(songs) - len(kept),
                unplayed=len(unplayed.songs),
                missing=0 if data.splitter.given else int(np.sum(list_of < 0)),
            ),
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
            ids, listed = histories.ids[~has_past], self.rows_at(self.cut).users.values
            as_written = positions(ids, listed)
            as_exported = positions(ids, without_apostrophe(listed))
            rows[~has_past] = np.where(as_written >= 0, as_written, as_exported)
        return take_rows(model.state["lists"], rows)


def songs_beyond(listed: pa.Array, known: Catalogue, others: Sequence[Catalogue]) -> Catalogue:
    """Returns the listed songs that a catalogue lacks, with the details that the others have."""
    listed = listed.filter(locate(listed, known.songs) < 0)
    is_exact = np.zeros(len(listed), dtype=bool)
    for other in others:
        is_exact |= positions(listed, other.songs) >= 0
    return described(pc.if_else(is_exact, listed, without_apostrophe(listed)).unique(), others)


def _caveat(played: int, repeats: int, unplayed: int, missing: int) -> str:
    sentences = ["Its figures hold only if the lists were made from this split's training data."]
    if played:
        sentences.append(
            f"They name {count(played, 'song')} that the listener had already played: if their "
            "maker leaves such songs out, they come from another split."
        )
    if repeats:
        sentences.append(f"Left out {count(repeats, 'row')} repeating a song of the same list.")
    if unplayed:
        sentences.append(
            f"They name {count(unplayed, 'song')} that nobody played in training. Such a song "
            "keeps its place, and can be a hit."
        )
    if missing:
        sentences.append(f"{missing:,} users of the training data have no list and get fill.")
    return " ".join(sentences)


def read_lists(
    source: Source, title: str = "", split: Split | None = None, **answers: Any
) -> GivenLists:
    """Reads a file or DataFrame of user, rank and song as a method to evaluate.

    A score, where higher is better, may stand in place of the rank. With a column `cut`, the lists
    take part in backtests, where each window uses the rows of its cut.

    title: Its name. By default, the file's.
    split: The split whose training data the lists were made from. Any other is then refused.
        For lists per cut, it stands for the same data at each of their cuts.
    answers: As for `load`: columns, header, sheet and encoding.

    >>> lists = pd.concat(recsys.ItemItem().fit(split.train).recommend_all())
    >>> recsys.read_lists(lists, "mine", split)
    <Lists 'mine' for 300 users>
    """
    expect(title, str, "title", "text")
    expect(split, Split | None, "split", "a Split, from data.split()")
    lists = lists_from(source, Guidance.of(answers, role="lists"))
    made_from = _fingerprints(lists, split) if split else {}
    return replace(lists, title=title or lists.title, made_from=made_from)


def _fingerprints(lists: GivenLists, split: Split) -> dict[Cut, str]:
    """Returns the fingerprint of the training plays at each of the lists' cuts."""
    found = {lists.for_split(split).cut: split.train.plays_fingerprint}
    for cut in lists.by_cut.keys() - found.keys():
        other = split.whole.split_by(replace(split.rule, cut=cut, until=None))
        found[cut] = other.train.plays_fingerprint
    return found


def lists_from(source: Source, guidance: Guidance) -> GivenLists:
    preview, by_cut = read_list_rows(source, guidance)
    title = re.sub(r"(?i)(\.[a-z]+)?(\.gz|\.zip)?$", "", PurePath(preview.file).name, count=1)
    return GivenLists(title=title or "lists", preview=preview, by_cut=by_cut)
