"""The one way in, for the app, the command line and the library."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse, sparray, spmatrix

from recsys.data.dataset import Dataset, Id
from recsys.errors import SonglabError, expect
from recsys.formats.cells import Cells
from recsys.formats.columns import Layout, plays_layout
from recsys.formats.grid import Source, open_grid
from recsys.formats.names import read_names
from recsys.formats.plays import to_dataset
from recsys.formats.unpack import File, read_file

USUAL_FILES = (
    r"^(user_artists\.dat|kaggle_visible_evaluation_triplets\.txt|train_triplets\.txt|"
    r"Streaming_?History(_Audio|_music|\d).*\.json)$"
)
MISMATCHES = "sid_mismatches.txt"

Columns = Mapping[str, str | int]
Matrix: TypeAlias = spmatrix | sparray


def load(
    plays: Source | Matrix,
    songs: Source | None = None,
    *,
    columns: Columns | None = None,
    mismatches: str | os.PathLike[str] | File | None = None,
    user_ids: Collection[Id] | None = None,
    song_ids: Collection[Id] | None = None,
) -> Dataset:
    """Read listening data from a file, a DataFrame or a sparse matrix of users by songs.

    songs: A file or DataFrame of song names.
    columns: Settles what the headers leave open. It maps user, song, artist, title or plays to a
        column's name, its number from 1, or "none".
    mismatches: The MSD's `sid_mismatches.txt`. It is used anyway if it lies beside `songs`.
    user_ids, song_ids: For a matrix, the id of each row and column; by default, its number from 0.

    Ids that come as whole numbers, and not as text, stay numbers in every result.

    >>> recsys.load(pd.DataFrame({"user": [1, 1, 2], "song": ["a", "b", "a"], "plays": [3, 1, 2]}))
    <Dataset: 2 users, 2 songs, 3 rows>
    """
    if issparse(plays):
        plays = _rows_of_matrix(plays, user_ids, song_ids)
    elif user_ids is not None or song_ids is not None:
        raise SonglabError("user_ids and song_ids go with a sparse matrix.")
    return load_several([plays], songs, columns, mismatches, typed_ids=True)[0]


def _rows_of_matrix(
    matrix: Matrix, user_ids: Collection[Id] | None, song_ids: Collection[Id] | None
) -> pd.DataFrame:
    if matrix.ndim != 2:
        raise SonglabError("A matrix of plays has a row per user and a column per song.")
    entries = matrix.tocoo()
    users = _axis_ids(user_ids, matrix.shape[0], "user_ids")[entries.row]
    songs = _axis_ids(song_ids, matrix.shape[1], "song_ids")[entries.col]
    return pd.DataFrame({"user": users, "song": songs, "plays": entries.data.astype(np.float64)})


def _axis_ids(ids: Collection[Id] | None, size: int, name: str) -> pd.Index:
    if ids is None:
        return pd.RangeIndex(size)
    expect(ids, Collection, name, "a list of ids")
    found = pd.Index(list(ids))
    if len(found) != size or not found.is_unique:
        raise SonglabError(f"{name} must hold {size:,} different ids, to match the matrix.")
    return found


def load_several(
    files: Sequence[Source],
    songs: Source | None = None,
    columns: Columns | None = None,
    mismatches: str | os.PathLike[str] | File | None = None,
    typed_ids: bool = False,
) -> list[Dataset]:
    """Several files of plays, such as a training and a test file, that share one names file."""
    if songs is None:
        return [read_plays(file, columns, typed_ids=typed_ids) for file in files]
    mismatches = mismatches or mismatches_beside(songs)
    with ThreadPoolExecutor(1) as pool:
        names = pool.submit(read_names, songs, read_file(mismatches) if mismatches else None)
        unnamed = [read_plays(file, columns, typed_ids=typed_ids) for file in files]
        return [names.result().attach(data) for data in unnamed]


def read_plays(
    source: Source,
    columns: Columns | None = None,
    one_person: bool = False,
    typed_ids: bool = False,
) -> Dataset:
    """With `one_person`, the file needs no user column."""
    grid = open_grid(source, USUAL_FILES)
    layout = plays_layout(grid, _as_text(columns), one_person)
    return to_dataset(Cells(grid, layout), grid.name, typed_ids)


def preview(source: Source, columns: Columns | None = None) -> Layout:
    """How a file's columns are understood."""
    return plays_layout(open_grid(source, USUAL_FILES), _as_text(columns))


def mismatches_beside(songs: Source | None) -> Path | None:
    if not isinstance(songs, str | os.PathLike):
        return None
    beside = Path(songs).expanduser().parent / MISMATCHES
    return beside if beside.is_file() else None


def _as_text(columns: Columns | None) -> dict[str, str]:
    if columns is None:
        return {}
    expect(columns, Mapping, "columns", 'a dict, such as {"user": "customer"}')
    return {str(role).lower(): str(column).strip() for role, column in columns.items()}
