"""The criteria that follow from the plays and the artists' names, with no further file."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, contains, group_codes, membership, row_of_entries, take_rows
from recsys.data.names import lead_artists
from recsys.data.uses import WITH_REPEATS
from recsys.dataset import Dataset, Split
from recsys.dates import DAY
from recsys.errors import SonglabError
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion, Segment, bands, wanted_songs, within
from recsys.splits.radio import Steps
from recsys.words import count

REPEATS = "Repeats"
KNOWN_ARTISTS = "New songs by known artists"
NEW_ARTISTS = "Songs by new artists"
NO_ARTIST = "New songs with no artist's name"
NEW_SONGS = "New songs"
UNNAMED = "No artist's name"
SAME_ARTIST, OTHER_ARTIST = "To the same artist", "To another artist"
REGULAR = 5
"""A regular listener has played on at least this many days."""


@dataclass(frozen=True)
class HistoryLength(Criterion):
    name = "history"
    title = "length of history"
    about = "A listener's history is the songs of theirs that the methods know of."
    of_songs = False

    def segments(self, scoring: Scoring) -> list[Segment]:
        lengths = scoring.history_lengths
        return [
            Segment(
                label,
                f"History of {label}",
                f"listeners with a history of {label}",
                within(lengths, bounds),
            )
            for label, bounds in bands(lengths, "song").items()
        ]


@dataclass(frozen=True)
class Loyalty(Criterion):
    """Goes by the days on which listeners played. Without times, it can only count their songs."""

    name = "loyalty"
    title = "kind of listener"
    about = (
        "Newcomers have no play that the methods know of. Regular listeners played on "
        f"{REGULAR} or more days, and returning ones on fewer."
    )
    of_songs = False

    def segments(self, scoring: Scoring) -> list[Segment]:
        train = scoring.split.train
        if train.has_times:
            activity, few, many = _days(train), "Returning listeners", "Regular listeners"
        else:
            activity = train.history_lengths
            few = f"Listeners with 1 to {REGULAR - 1} songs"
            many = f"Listeners with {REGULAR} or more songs"
        rows = scoring.split.questions.train_users[scoring.users]
        own = np.where(rows >= 0, activity[rows], 0)
        groups = {"Newcomers": own == 0, few: (own > 0) & (own < REGULAR), many: own >= REGULAR}
        return [Segment(label, label, label.lower(), inside) for label, inside in groups.items()]


def _days(train: Dataset) -> np.ndarray:
    """Counts, for each training user, the days on which they played."""
    assert train.events is not None
    users = row_of_entries(train.plays).astype(np.int64)
    days = [pd.unique(users[b.pairs] << 16 | b.times // DAY) for b in train.events.blocks()]
    return np.bincount(pd.unique(np.concatenate(days)) >> 16)


@dataclass(frozen=True)
class SongPopularity(Criterion):
    name = "popularity"
    title = "popularity of the song"
    about = "Held-out songs are grouped by their listeners in the data that the methods saw."
    of_songs = True

    def segments(self, scoring: Scoring) -> list[Segment]:
        songs = scoring.split.questions.train_songs[wanted_songs(scoring)]
        listeners = np.where(songs >= 0, scoring.split.train.listeners[songs], 0)
        return [
            Segment(
                label,
                f"A held-out song with {label}",
                f"listeners with a held-out song that has {label}",
                within(listeners, bounds),
            )
            for label, bounds in bands(listeners, "listener").items()
        ]


class Artists(NamedTuple):
    """Numbers the lead artists alike for the training songs and for the wanted ones."""

    of_training: np.ndarray
    of_wanted: np.ndarray
    is_named: np.ndarray
    """Flags the wanted songs whose artist is known."""


def _artists(scoring: Scoring) -> Artists:
    split, wanted = scoring.split, wanted_songs(scoring)
    names = pa.concat_arrays([arrow(split.train.artists), arrow(split.test.artists)])
    codes, is_named = group_codes(lead_artists(names)), np.asarray(pc.not_equal(names, ""))
    trained, size = split.questions.train_songs[wanted], len(split.train.songs)
    # A test file may lack the names that the training data has.
    places = np.where((trained >= 0) & is_named[trained], trained, size + wanted)
    return Artists(codes[:size], codes[places], is_named[places])


@dataclass(frozen=True)
class Novelty(Criterion):
    name = "novelty"
    title = "how new the song is to the listener"
    about = "A known artist is one whom the listener had played before."
    of_songs = True

    def segments(self, scoring: Scoring) -> list[Segment]:
        questions, artists = scoring.split.questions, _artists(scoring)
        shown = questions.histories(scoring.asked).plays
        wanted = take_rows(questions.wanted, scoring.asked)
        rows = row_of_entries(wanted)
        is_new = ~contains(shown, rows, questions.train_songs[wanted.indices])
        fans = shown.sign() @ membership(artists.of_training)
        in_training = np.where(artists.of_wanted < fans.shape[1], artists.of_wanted, -1)
        is_known = contains(fans, rows, in_training)
        unnamed = NO_ARTIST if artists.is_named.any() else NEW_SONGS
        groups = {
            REPEATS: ~is_new,
            KNOWN_ARTISTS: is_new & is_known,
            NEW_ARTISTS: is_new & ~is_known & artists.is_named,
            unnamed: is_new & ~artists.is_named,
        }
        return [
            Segment(label, label, f"listeners with held-out {label.lower()}", inside)
            for label, inside in groups.items()
        ]


@dataclass(frozen=True)
class ArtistSize(Criterion):
    """Has up to four tiers, each with about as many of the training pairs of listener and song."""

    name = "artist-size"
    title = "size of the artist"
    about = "Artists are grouped by their listeners in the data that the methods saw."
    of_songs = True

    def segments(self, scoring: Scoring) -> list[Segment]:
        train = scoring.split.train
        if not train.catalogue.has_artists:
            raise SonglabError("The size of an artist needs the names of the songs' artists.")
        artists, is_named = _artists(scoring), np.asarray(train.artists != "")
        fans = train.plays.sign() @ membership(artists.of_training)
        audience = np.bincount(fans.indices, minlength=artists.of_wanted.max() + 1)
        sizes = np.where(is_named, audience[artists.of_training], -1)
        wanted = np.where(artists.is_named, audience[artists.of_wanted], -1)
        tiers = {count(0, "listener"): (0.0, 0.0)} | bands(sizes[train.plays.indices], "listener")
        found = [
            Segment(
                label,
                f"Artists with {label}",
                f"listeners with a held-out song by an artist who has {label}",
                within(wanted, bounds),
                within(sizes, bounds),
            )
            for label, bounds in tiers.items()
        ]
        who = "listeners with a held-out song that has no artist's name"
        return [*found, Segment(UNNAMED, UNNAMED, who, wanted < 0, sizes < 0)]


@dataclass(frozen=True)
class StepArtist(Criterion):
    name = "step"
    title = "kind of step"
    about = "A step goes from one song to the next. One that stays with the artist is easier."
    of_songs = True

    @property
    def counts_found(self) -> bool:
        return False

    def segments(self, scoring: Scoring) -> list[Segment]:
        steps, train, test = scoring.split.questions, scoring.split.train, scoring.split.test
        if not isinstance(steps, Steps) or not train.catalogue.has_artists:
            raise SonglabError("The kind of a step needs radio, and the names of the artists.")
        names = pa.concat_arrays([arrow(train.artists), arrow(test.artists)])
        codes, is_named = group_codes(lead_artists(names)), np.asarray(pc.not_equal(names, ""))
        plays = steps.steps[scoring.asked] - np.array([[1], [0]])
        known, pairs = steps.timeline.train_songs[plays], steps.timeline.test_pairs[plays]
        last, wanted = np.where(known >= 0, known, len(train.songs) + test.plays.indices[pairs])
        are_named, stays = is_named[last] & is_named[wanted], codes[last] == codes[wanted]
        groups = {
            SAME_ARTIST: are_named & stays,
            OTHER_ARTIST: are_named & ~stays,
            "With no artist's name": ~are_named,
        }
        return [
            Segment(label, f"Steps {label.lower()}", f"listeners with steps {label.lower()}", own)
            for label, own in groups.items()
        ]


def usual_criteria(split: Split) -> list[Criterion]:
    """Returns those of this module's criteria that the data can serve."""
    has_artists = split.train.catalogue.is_grouped_by_artist
    is_served = {
        StepArtist(): has_artists and split.train.target == "radio",
        HistoryLength(): True,
        Loyalty(): split.train.has_times and not split.rule.given,
        Novelty(): has_artists or split.train.target in WITH_REPEATS,
        ArtistSize(): has_artists,
        SongPopularity(): split.train.target != "releases",
    }
    return [criterion for criterion, serves in is_served.items() if serves]
