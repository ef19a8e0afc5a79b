"""Counts the rows of a log that has been read into a Dataset."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import find, index
from recsys.data.catalogue import Catalogue
from recsys.data.events import Events
from recsys.data.interactions import MAX_COUNT
from recsys.dataset import Dataset
from recsys.dates import END_OF_TIME
from recsys.errors import SonglabError
from recsys.formats.columns.cells import MAYBE_MISSING, Coded
from recsys.formats.columns.feedback import Fate
from recsys.formats.columns.reading import columns_of
from recsys.formats.names import cleaned
from recsys.formats.plays.log import NOT_YET, Log
from recsys.formats.plays.songs import one_spelling
from recsys.formats.plays.tally import SPILL_ROWS, Tally, tally
from recsys.formats.plays.vocabulary import NEVER, grown
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.roles import DETAILS
from recsys.words import count

SONG_BITS = 31
SONG_MASK = 2**SONG_BITS - 1
SKIPPED = 1 << 62
"""This bit, above the user and song that are packed into a pair, sorts skips and dislikes last."""
DROPPED = {
    Fate.NO_SONG: "Skipped {} with no song.",
    Fate.NO_USER: "Skipped {} whose listener is marked as missing.",
    Fate.HEADER: "Skipped {} repeating the header.",
    Fate.ZERO: "Dropped {} with zero plays.",
    Fate.NO_TIME: "Skipped {} with no time.",
    Fate.OTHER_EVENT: "Ignored {} of events other than plays, such as likes.",
    Fate.SHORT: "Took {} of under {seconds:g} seconds for skips.",
    Fate.SKIP: "Took {} for skips, as marked.",
    Fate.DISLIKE: "Took {} for dislikes, as marked.",
    Fate.STRAY: "Left out {} dated in the future or long after all the others.",
}


def to_dataset(log: Log, typed_ids: bool) -> Dataset:
    """Counts a log into a Dataset. With `typed_ids`, ids read as whole numbers stay numbers."""
    if not log.has_plays:
        raise _empty(log, log.fates)
    users = Coded(np.arange(len(log.users)), log.users.values).sorted(slice(None))
    spelled, merged = _spellings(log)
    songs = Coded(np.arange(len(log.songs)), spelled).sorted(slice(None))
    is_sampled = log.sample.holds(log.users.values.cast(pa.large_string())) if log.sample else None
    fates, strays_from = np.zeros(len(Fate), dtype=np.int64), log.strays_from
    columns = {"pair": pa.int64(), "time": pa.uint32(), "position": pa.int32(), "count": pa.int32()}
    schema = pa.schema({name: kind for name, kind in columns.items() if log.has(name)})

    def batches() -> Iterator[pa.RecordBatch]:
        for rows in log.staged():
            if is_sampled is not None:
                rows = _where(rows, is_sampled[rows["user"]])
            if strays_from < END_OF_TIME:
                is_stray = (rows["time"] >= strays_from) & (rows["fate"] <= Fate.DISLIKE)
                rows["fate"] = np.where(is_stray, np.int8(Fate.STRAY), rows["fate"])
            fates[:] += np.bincount(rows["fate"], minlength=len(Fate))
            rows = _where(rows, rows["fate"] <= Fate.DISLIKE)
            rows["pair"] = user_bits.take(rows["user"]) | songs.codes.take(rows["song"])
            rows["pair"] |= (rows["fate"] != Fate.PLAY) * np.int64(SKIPPED)
            yield pa.record_batch([rows[name] for name in schema.names], schema=schema)

    user_bits = users.codes.astype(np.int64) << SONG_BITS
    once_per_time = log.has_dates and log.first_clock_time < strays_from and not log.has("count")
    found = tally(
        batches(), schema, once_per_time, log.may_spill and int(log.fates.sum()) > SPILL_ROWS
    )
    if not fates[Fate.PLAY]:
        raise _empty(log, fates)
    if found.plays.max() > MAX_COUNT:
        raise SonglabError(f"{log.name}: one pair's plays add up to more than {MAX_COUNT:,}.")
    first_seen = np.full(len(users.values), NOT_YET)
    np.minimum.at(first_seen, users.codes, log.first_rows[: len(log.users)])
    everything = Dataset(
        plays=csr_matrix((len(users.values), len(songs.values)), dtype=np.int32),
        users=_ids(users.values, log.users.values.type, typed_ids),
        catalogue=_catalogue(log, songs, _ids(songs.values, log.songs.values.type, typed_ids)),
        first_seen=first_seen,
        noun=log.noun,
    )
    edge = int(np.searchsorted(found.pairs, SKIPPED))
    data = _part(everything, found, slice(0, edge), log.has_dates)
    skips = None
    if edge < len(found.pairs):
        skips = _part(everything, found, slice(edge, len(found.pairs)), log.has_dates)
    notes = [
        *log.notes,
        *_dropped(log, fates),
        *_counted(log, data, fates, found.duplicates, merged),
    ]
    return replace(data, skips=skips, notes=tuple(notes), columns=columns_of(log.previews))


def _empty(log: Log, fates: np.ndarray) -> SonglabError:
    return SonglabError(" ".join([f"{log.name} is empty: it has no plays.", *_dropped(log, fates)]))


def _where(rows: dict[str, np.ndarray], flags: np.ndarray) -> dict[str, np.ndarray]:
    return rows if flags.all() else {name: column[flags] for name, column in rows.items()}


def _ids(texts: pa.Array, came_as: pa.DataType, typed: bool) -> pd.Index:
    is_whole = typed and pa.types.is_integer(came_as)
    return pd.Index(texts.cast(came_as).to_numpy()) if is_whole else index(texts)


def _spellings(log: Log) -> tuple[pa.Array, int]:
    """Returns the song ids, with one spelling of each name used as an id, and the number merged."""
    since = grown(log.stand_in_since, len(log.songs), NEVER)[: len(log.songs)]
    stand_ins = since < NEVER
    if not stand_ins.any():
        return log.songs.values, 0
    names = log.songs.values.filter(stand_ins)
    chosen = one_spelling(names, since[stand_ins])
    merged = pc.count_distinct(names).as_py() - pc.count_distinct(chosen).as_py()
    return pc.replace_with_mask(log.songs.values, stand_ins, chosen), merged


def _catalogue(log: Log, songs: Coded, ids: pd.Index) -> Catalogue:
    details, known_since = {}, np.zeros((len(ids), len(DETAILS)), dtype=np.uint32)
    for role, detail in log.details.items():
        since = detail.since(len(log.songs)).astype(np.int64)
        # Of a song's spellings, the earliest speaks for it.
        earliest = np.full(len(ids), np.iinfo(np.int64).max)
        np.minimum.at(earliest, songs.codes, since << SONG_BITS | np.arange(len(log.songs)))
        details[f"{role}s"] = index(cleaned(role, detail.of(earliest & SONG_MASK)))
        known_since[:, DETAILS.index(role)] = earliest >> SONG_BITS
    return replace(Catalogue.of(ids, **details), since=known_since if known_since.any() else None)


def _part(everything: Dataset, found: Tally, pairs: slice, has_dates: bool) -> Dataset:
    """Builds a Dataset from a range of the pairs: the plays, or else the skips and dislikes."""
    keys, shape = found.pairs[pairs], everything.plays.shape
    starts = np.searchsorted(keys, (keys[0] & SKIPPED) | np.arange(shape[0] + 1) << SONG_BITS)
    songs = (keys & SONG_MASK).astype(np.int32)
    plays = csr_matrix((found.plays[pairs].astype(np.int32), songs, starts), shape=shape)
    events = None
    if found.times is not None:
        edges = found.starts[pairs.start : pairs.stop + 1]
        own = slice(edges[0], edges[-1])
        counts = None if found.counts is None else found.counts[own]
        edges = edges - edges[0]
        events = Events(found.times[own], edges[:-1], edges[1:], counts, has_dates)
    order = None if found.positions is None else found.positions[pairs]
    return replace(everything, plays=plays, events=events, order=order).compacted()


def _dropped(log: Log, fates: np.ndarray) -> list[str]:
    return [
        sentence.format(count(fates[fate], "row"), seconds=log.min_seconds)
        for fate, sentence in DROPPED.items()
        if fates[fate]
    ]


def _counted(log: Log, data: Dataset, fates: np.ndarray, duplicates: int, merged: int) -> list[str]:
    notes = []
    if fates[Fate.NO_TIME] > fates[: Fate.NO_TIME].sum():
        question = Question("Most rows have no time.", [Reply("columns", "none", "time")])
        raise QuestionError(log.name, log.previews[0].answers.target, [question])
    for text in MAYBE_MISSING:
        if find(text, data.users) >= 0 or find(text, data.songs) >= 0:
            notes.append(f"Took '{text}' for an ID. If it stands for none, remove its rows.")
    if merged:
        notes.append(f"Merged {count(merged, 'other spelling')} of a name.")
    if duplicates:
        notes.append(f"Dropped {count(duplicates, 'row')} with another's listener, song and time.")
    if not log.has("count"):
        notes.append(f"Counted {count(int(data.plays.data.sum()), 'row')} as one play each.")
    elif repeats := fates[Fate.PLAY] - data.plays.nnz:
        notes.append(f"Added up {count(repeats, 'repeated pair')} of a user and a song.")
    if log.sample and log.sample.is_full:
        notes.append(f"This is a random sample of {count(len(data.users), data.noun)}, each whole.")
    return notes
