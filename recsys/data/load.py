"""The one way in, for the app, the command line and the library."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recsys.data.cells import Cells
from recsys.data.columns import Layout, plays_layout
from recsys.data.dataset import Dataset
from recsys.data.grid import Source, open_grid
from recsys.data.names import read_names
from recsys.data.plays import to_dataset
from recsys.data.unpack import File

USUAL_FILES = (
    r"^(user_artists\.dat|kaggle_visible_evaluation_triplets\.txt|train_triplets\.txt|"
    r"Streaming_?History(_Audio|_music|\d).*\.json)$"
)
MISMATCHES = "sid_mismatches.txt"

Columns = Mapping[str, str | int]


def load(
    plays: Source,
    songs: Source | None = None,
    *,
    columns: Columns | None = None,
    mismatches: File | None = None,
) -> Dataset:
    """Read listening data from a file or a DataFrame, and name its songs from another.

    `columns` settles what the headers leave open: it maps user, song, artist, title or plays to
    a column's name, its number from 1, or "none". A list of mismatches is used if it is given,
    or if `sid_mismatches.txt` lies beside `songs`.
    """
    return load_several([plays], songs, columns, mismatches)[0]


def load_several(
    files: Sequence[Source],
    songs: Source | None = None,
    columns: Columns | None = None,
    mismatches: File | None = None,
) -> list[Dataset]:
    """Several files of plays, such as a training and a test file, that share one names file."""
    if songs is None:
        return [read_plays(file, columns) for file in files]
    if mismatches is None and (beside := mismatches_beside(songs)):
        mismatches = File(beside.name, beside.read_bytes())
    with ThreadPoolExecutor(1) as pool:
        names = pool.submit(read_names, songs, mismatches)
        unnamed = [read_plays(file, columns) for file in files]
        return [names.result().attach(data) for data in unnamed]


def read_plays(source: Source, columns: Columns | None = None, one_person: bool = False) -> Dataset:
    """With `one_person`, the file needs no user column."""
    grid = open_grid(source, USUAL_FILES)
    return to_dataset(Cells(grid, plays_layout(grid, _as_text(columns), one_person)), grid.name)


def preview(source: Source, columns: Columns | None = None) -> Layout:
    """How a file's columns are understood."""
    return plays_layout(open_grid(source, USUAL_FILES), _as_text(columns))


def mismatches_beside(songs: Source | None) -> Path | None:
    if not isinstance(songs, str | os.PathLike):
        return None
    beside = Path(songs).expanduser().parent / MISMATCHES
    return beside if beside.is_file() else None


def _as_text(columns: Columns | None) -> dict[str, str]:
    return {role.lower(): str(column).strip() for role, column in (columns or {}).items()}
