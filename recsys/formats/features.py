"""Reads songs' numbers, vectors and tags, and joins those of several files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import Texts, arrow, index, positions
from recsys.data.features import Features
from recsys.errors import SonglabError
from recsys.formats.answers import FEATURES, Guidance
from recsys.formats.columns.cells import MISSING, Cells, Coded
from recsys.formats.columns.features import (
    AROUND_VECTOR,
    NO_VALUE,
    WITHIN_VECTOR,
    Feature,
    features_in,
)
from recsys.formats.columns.reading import Preview, Reading, asking, readings
from recsys.formats.names import tidy
from recsys.formats.tables.numbers import parse_numbers
from recsys.formats.tables.opening import Source
from recsys.formats.tables.table import as_text, is_list, is_number

TAGS = "tags"


@dataclass(frozen=True)
class _Block:
    """Holds the values of one number or vector for some songs."""

    file: str
    songs: pa.Array
    values: np.ndarray


@dataclass
class FeatureFiles:
    """Collects what files say of songs' content, until `joined` makes one table of it."""

    blocks: dict[str, list[_Block]] = field(default_factory=dict)
    """These are the values read so far, by the name of their number or vector."""
    tagged: list[tuple[pa.Array, pa.Array]] = field(default_factory=list)
    """Each entry pairs song IDs with single tags."""
    files: list[tuple[str, pa.Array, set[str]]] = field(default_factory=list)
    """Each entry has a file's name, its song IDs, and the names of its features."""
    uses: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def songs(self) -> pa.Array:
        """These are the IDs in all the files, also those of rows without a value."""
        return _in_one([songs for _, songs, _ in self.files])

    def read(self, sources: Sequence[Source], guidance: Guidance) -> None:
        for reading in readings(sources, FEATURES, guidance, self.notes):
            with asking(reading.preview):
                self._read(reading)
            self.uses += _uses(reading.preview)
            self.notes += reading.table.notes

    def _read(self, reading: Reading) -> None:
        file, layout = reading.table.name, reading.layout
        features, parts = features_in(layout, file), []
        for cells in _filled_rows(reading, features):
            songs = cells.coded("song").texts.take(cells.coded("song").codes)
            parts.append(songs)
            if TAGS in cells.columns:
                self.add_tags(songs, cells.columns[TAGS])
            for feature in features:
                blocks = self.blocks.setdefault(feature.name, [])
                width = blocks[0].values.shape[1] if blocks else None
                values = _values_of(feature, cells, width)
                if width is not None and values.shape[1] != width:
                    raise SonglabError(
                        f"The vector {feature.name} has {values.shape[1]:,} values in {file}, "
                        f"but {width:,} in {blocks[0].file}."
                    )
                if not np.isnan(values).all():
                    blocks.append(_Block(file, songs, values))
        names = {own.name for own in features} | (layout.roles.keys() & {TAGS})
        self.files.append((file, _in_one(parts), names))

    def add_tags(self, songs: Texts, cells: pa.Array) -> None:
        """Takes a cell of tags per song: a list, or text with semicolons, bars or else commas."""
        if not is_list(cells):
            texts = as_text(cells)
            texts = pc.if_else(positions(texts, MISSING) >= 0, "", texts)
            texts = pc.replace_substring(texts, "|", ";")
            with_commas = pc.replace_substring(texts, ",", ";")
            texts = pc.if_else(pc.match_substring(texts, ";"), texts, with_commas)
            cells = pc.split_pattern(texts, ";")
        coded = Coded.of(as_text(pc.list_flatten(cells)))
        spelled = pc.utf8_lower(pc.utf8_trim(tidy(coded.texts), "[]{}'\" "))
        is_tag = np.asarray(pc.not_equal(spelled, ""))[coded.codes]
        rows = np.asarray(pc.list_parent_indices(cells))[is_tag]
        self.tagged.append((arrow(songs).take(rows), spelled.take(coded.codes[is_tag])))

    def require_songs_of(self, played: Texts) -> None:
        """Refuses a file of other songs, unless it adds songs to features that played ones have."""
        fitting = [(positions(songs, played) >= 0).any() for _, songs, _ in self.files]
        known = {name for at in np.flatnonzero(fitting) for name in self.files[at][2]}
        for (file, songs, names), fits in zip(self.files, fitting, strict=True):
            if not fits and known.isdisjoint(names):
                own = f"IDs such as '{songs[0].as_py():.40}'" if len(songs) else "no IDs"
                raise SonglabError(
                    f"{file} has no song of this data: it has {own}, "
                    f"and the data has IDs such as '{arrow(played)[0]}'."
                )

    def joined(self) -> Features | None:
        """Returns all that was read, or None if that is nothing. It lets go of the values."""
        blocks = {name: self.blocks.pop(name) for name in sorted(self.blocks)}
        blocks = {name: own for name, own in blocks.items() if own}
        tagged, tags = (_in_one([pair[side] for pair in self.tagged]) for side in (0, 1))
        filled = [
            block.songs.filter(~np.isnan(block.values).all(axis=1))
            for own in blocks.values()
            for block in own
        ]
        songs = _in_one([tagged, *filled]).unique().sort()
        if not len(songs):
            return None
        names = [name for name, own in blocks.items() for _ in range(own[0].values.shape[1])]
        numbers = np.full((len(songs), len(names)), np.nan, dtype=np.float32)
        for name, own in blocks.items():
            _fill(numbers[:, names.index(name) :][:, : names.count(name)], songs, name, own)
        tag_names = tags.unique().sort()
        places = (positions(tagged, songs), positions(tags, tag_names))
        counts = csr_matrix((np.ones(len(tags), np.float32), places), (len(songs), len(tag_names)))
        return Features(index(songs), numbers, index(names), counts.sign(), index(tag_names))


def _in_one(parts: Sequence[pa.Array]) -> pa.Array:
    return arrow(pa.chunked_array(parts, pa.large_string()))


def _fill(numbers: np.ndarray, songs: pa.Array, name: str, blocks: Sequence[_Block]) -> None:
    """Writes blocks into their songs' rows. A song may come again only with the same values."""
    rows_of_all = positions(_in_one([block.songs for block in blocks]), songs)
    edges = np.cumsum([len(block.songs) for block in blocks])
    by_block = [
        np.where(np.isnan(block.values).all(axis=1), -1, rows)
        for block, rows in zip(blocks, np.split(rows_of_all, edges[:-1]), strict=True)
    ]
    for block, rows in zip(blocks, by_block, strict=True):
        numbers[rows[rows >= 0]] = block.values[rows >= 0]
    is_repeated = np.bincount(np.concatenate(by_block) + 1, minlength=len(songs) + 1)[1:] > 1
    for block, rows in zip(blocks, by_block, strict=True):
        again = np.flatnonzero((rows >= 0) & is_repeated[rows])
        is_same = np.isclose(numbers[rows[again]], block.values[again], 0, 0, equal_nan=True)
        if len(differing := again[~is_same.all(axis=1)]):
            row = rows[differing[0]]
            files = {own.file: 0 for own, at in zip(blocks, by_block, strict=True) if row in at}
            raise SonglabError(
                f"The song '{songs[row].as_py():.40}' has more than one row in "
                f"{' and '.join(files)}, and they differ in {name}. Keep one row per song."
            )


def _filled_rows(reading: Reading, features: Sequence[Feature]) -> Iterator[Cells]:
    """Yields the rows that have an ID. A column without a role goes by its place, as text."""
    table, layout = reading.table, reading.layout
    wanted = {**layout.roles, **{str(at): at for own in features for at in own.columns}}
    first = layout.first
    for columns in table.batches(first, len(layout.names), list(wanted.values())):
        rows = range(first, first + len(columns[0]))
        first = rows.stop
        cells = Cells(table, layout, dict(zip(wanted, columns, strict=True)), rows)
        if is_list(cells.columns["song"]):
            raise SonglabError(f"{table.name} should have one song per row, and not a list.")
        is_blank = cells.is_empty("song")
        for column in columns if is_blank.any() else ():
            has_value = positions(_trimmed(column.filter(is_blank)), NO_VALUE) < 0
            cells.only(is_blank).require(has_value, "song ID")
        is_header = layout.has_header & cells.coded("song").is_in(layout.names[wanted["song"]])
        yield cells.only(~(is_blank | is_header)) if (is_blank | is_header).any() else cells


def _trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(as_text(column))


def _values_of(feature: Feature, cells: Cells, width: int | None) -> np.ndarray:
    """Returns a batch's rows by the feature's values. `width` is their number so far."""
    if feature.is_in_one_cell:
        return _vectors(feature, cells, width)
    values = np.empty((len(feature.columns), len(cells)), dtype=np.float32)
    for own, place in zip(values, feature.columns, strict=True):
        own[:], is_text = _numbers(cells.columns[str(place)])
        what = f"{cells.layout.names[place]} value" if cells.layout.has_header else "value"
        cells.refuse(is_text, str(place), what, "is not a number")
        cells.refuse(np.isinf(own), str(place), what, "is infinite or too large")
    return values.T


def _vectors(feature: Feature, cells: Cells, width: int | None) -> np.ndarray:
    key, what = str(feature.columns[0]), f"vector {feature.name}"
    lists = cells.columns[key]
    if not is_list(lists):
        texts = pc.utf8_trim(as_text(lists), AROUND_VECTOR)
        texts = pc.if_else(positions(texts, NO_VALUE) >= 0, None, texts)
        lists = pc.split_pattern_regex(texts, WITHIN_VECTOR)
    sizes = np.asarray(pc.list_value_length(lists).fill_null(0))
    has_one = sizes > 0
    if not has_one.any():
        return np.full((len(cells), width or 0), np.nan, dtype=np.float32)
    width = width or int(sizes[has_one][0])
    if (is_ragged := has_one & (sizes != width)).any():
        row = int(is_ragged.argmax())
        raise SonglabError(
            f"{cells.where(row)}: the {what} has a length of {sizes[row]:,}, "
            f"and those before it of {width:,}."
        )
    flat, is_text = _numbers(pc.list_flatten(lists))
    for flags, fault in ((is_text, "no number"), (np.isinf(flat), "infinite or too large")):
        if flags.any():
            row = np.flatnonzero(has_one)[flags.argmax() // width]
            raise SonglabError(f"{cells.where(row)}: a value of the {what} is {fault}.")
    if has_one.all():
        return flat.reshape(-1, width)
    values = np.full((len(cells), width), np.nan, dtype=np.float32)
    values[has_one] = flat.reshape(-1, width)
    return values


def _numbers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Returns a column as float32, with NaN for what is unknown, and flags what is no number."""
    if pa.types.is_dictionary(column.type) and not column.null_count:
        values, is_text = _numbers(column.dictionary)
        codes = column.indices.to_numpy()
        return values[codes], is_text[codes]
    if not is_number(column):
        texts = as_text(column)
        column = pc.if_else(pc.is_in(texts, arrow(NO_VALUE)), None, texts)
    with suppress(pa.ArrowInvalid):  # Otherwise it has spaces, decimal commas or text.
        values = column.cast(pa.float32(), safe=False).to_numpy(False)
        return values, np.zeros(len(column), dtype=bool)
    texts = _trimmed(column)
    is_known = positions(texts, NO_VALUE) < 0
    has_both_marks = all(pc.any(pc.match_substring(texts, mark)).as_py() for mark in ".,")
    lone_mark = "thousands" if has_both_marks else "decimal"
    values, _ = parse_numbers(pc.if_else(is_known, texts, ""), lone_mark)
    is_infinite = pc.match_substring_regex(texts, r"(?i)^[-+]?inf(inity)?$")
    with np.errstate(over="ignore"):
        values = np.where(is_infinite, np.inf, values).astype(np.float32)
    return values, is_known & np.isnan(values)


def _uses(preview: Preview) -> Iterator[tuple[str, str, str]]:
    """Yields each column's file, name and use. The columns of a vector come as one."""
    assert preview.layout
    features = features_in(preview.layout, preview.file)
    owner: dict[int, object] = {at: own.name for own in features for at in own.columns}
    for _, group in groupby(enumerate(preview.uses()), lambda own: owner.get(own[0], own[0])):
        (first, use), *others = (own for _, own in group)
        yield preview.file, f"{first} to {others[-1][0]}" if others else first, use
