"""Reads NumPy's arrays as tables of songs' vectors. Nothing is ever unpickled.

The IDs of the rows of `audio.npy` are in `audio.ids.txt` or `audio.ids.npy`, or else in `ids.txt`
or `ids.npy`. An .npz file is an archive of such files.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys.errors import SonglabError
from recsys.formats.tables.table import HEAD_ROWS, Batches, Table, rows_per_batch, typed_table
from recsys.formats.tables.text import text_of
from recsys.formats.tables.unpack import File, Part
from recsys.runtime.threads import blocks

MAGIC = b"\x93NUMPY"
ID_FILES = ("ids.txt", "ids.npy")


def _names_of_ids(array: str) -> list[str]:
    """Returns the names that the file of an array's IDs can have, the preferred first."""
    starts = (f"{array.removesuffix('.npy')}.", f"{array.removesuffix('.npy')}_")
    beside = [posixpath.join(posixpath.dirname(array), name) for name in ID_FILES]
    return [*(start + name for start in starts for name in ID_FILES), *beside]


def ids_beside(sources: Iterable[object]) -> list[Path]:
    """Returns the file of IDs that lies beside each .npy file among the sources."""
    paths = [Path(own).expanduser() for own in sources if isinstance(own, str | os.PathLike)]
    found = (_ids_beside(path) for path in paths if path.suffix == ".npy")
    return [path for path in found if path]


def _ids_beside(array: Path) -> Path | None:
    return next(
        (own for own in map(array.with_name, _names_of_ids(array.name)) if own.is_file()), None
    )


def with_arrays_joined(contents: Iterable[Part | Table]) -> Iterator[Part | Table]:
    """Yields the other files, and then a table for each array and its IDs."""
    arrays, ids = [], {}
    for content in contents:
        if isinstance(content, Table):
            yield content
        elif content.name.replace("_", "/").replace(".ids.", "/ids.").split("/")[-1] in ID_FILES:
            ids[content.name] = content
        elif content.start(len(MAGIC)) == MAGIC:
            arrays.append(content)
        else:
            yield content
    if ids and not arrays:
        yield from ids.values()
    for array in arrays:
        names = _names_of_ids(array.name)
        found = next((ids[name] for name in names if name in ids), None)
        if isinstance(array.content, Path) and (path := _ids_beside(array.content)):
            found = Part(path.name, path)
        if not found:
            raise SonglabError(
                f"{array.name} does not say which song each row is. Put their IDs beside it, one "
                f"per line, in {posixpath.basename(names[0])}, or save both in one .npz file, "
                "with the IDs as the array ids."
            )
        yield _table(array, found)


def _array_in(part: Part) -> np.ndarray:
    try:
        if isinstance(part.content, Path):
            return np.asarray(np.load(part.content, mmap_mode="r", allow_pickle=False))
        return np.asarray(np.load(part.open(), allow_pickle=False))
    except Exception as error:  # A damaged header can raise nearly anything.
        raise SonglabError(
            f"{part.name} is damaged, or holds Python objects, which are never loaded. "
            "Save numbers as they are, and IDs with .astype(str)."
        ) from error


def _ids_in(part: Part) -> pa.Array:
    if part.start(len(MAGIC)) != MAGIC:
        with part.open() as stream:
            text = text_of(File(part.name, stream.read()))
        return pa.array(text.removeprefix("\ufeff").rstrip().splitlines(), pa.large_string())
    ids = _array_in(part)
    if ids.ndim != 1 or ids.dtype.kind not in "iuUS":
        raise SonglabError(f"{part.name} should hold one ID per song, as text or a whole number.")
    if ids.dtype.kind == "S":
        ids = np.strings.decode(ids, "utf-8", "replace")
    return pa.array(ids.tolist())


def _table(part: Part, of_ids: Part) -> Table:
    values, ids = _array_in(part), _ids_in(of_ids)
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf" or not values.size:
        raise SonglabError(f"{part.name} should hold numbers, with a row per song.")
    if len(ids) != len(values):
        raise SonglabError(
            f"{part.name} has {len(values):,} rows, but {of_ids.name} has {len(ids):,} IDs."
        )
    values = values.reshape(len(ids), -1)

    def columns(rows: slice) -> list[pa.Array]:
        with np.errstate(over="ignore"):  # What becomes infinite is refused with its row.
            flat = values[rows].astype(np.float32, copy=False).ravel()
        return [ids[rows], pa.FixedSizeListArray.from_arrays(flat, values.shape[1])]

    def batches(wanted: Sequence[int]) -> Batches:
        for batch in map(columns, blocks(len(ids), rows_per_batch(values.shape[1]))):
            yield [batch[column] for column in wanted]

    names = ["song", posixpath.basename(part.name).partition(".")[0]]
    return typed_table(part.name, names, columns(slice(HEAD_ROWS)), batches, len(ids))
