"""Defines a table from any source: its first rows as text, and its typed columns in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from recsys.data.arrays import TEXT
from recsys.errors import SonglabError

HEAD_ROWS = 200
BATCH_ROWS = 2**20
BATCH_VALUES = 2**24
ONLY_USER = "me"

Batches = Iterator[list[pa.Array]]


class EmptyError(SonglabError):
    """A file has no rows. Among several, it is passed over."""


@dataclass(eq=False)
class Table:
    """A table's row numbers count from 0, and include titles, the header and empty rows."""

    name: str
    head: list[list[str]]
    batches: Callable[[int, int, Sequence[int]], Batches]
    """Given the first row, the table's width and some columns, this yields one value per row."""
    where: Callable[[int], str]
    """This gives a row's place, for a message."""
    rows: int = 0
    """There are about so many rows, if that is known."""
    has_own_header: bool = False
    """This is true if row 0 names the columns, by the nature of the format."""
    is_track_list: bool = False
    is_read_once: bool = False
    is_workbook: bool = False
    encoding: str = ""
    sheets: Sequence[str] = ()
    """These are the sheets of its workbook, or the lists of its JSON, with this one first."""
    files: Sequence[str] = ()
    """These are the files that it joins, if it may have several. It has the first one's name."""
    notes: list[str] = field(default_factory=list)
    top: Sequence[pa.Array] = ()
    """These are each column's first values, if the format has types."""
    listener: str = ONLY_USER
    """All rows are this listener's, if there is no user column."""


def typed_table(
    name: str,
    names: Sequence[object],
    top: Sequence[pa.Array],
    batches: Callable[[Sequence[int]], Batches],
    rows: int = 0,
) -> Table:
    """Makes a table of a source that names its columns. `top` has each column's first values."""
    cells = [as_text(column[:HEAD_ROWS]).to_pylist() for column in top]
    head = [[str(cell).strip() for cell in row] for row in (names, *zip(*cells, strict=True))]

    def from_row(first: int, width: int, wanted: Sequence[int]) -> Batches:
        to_skip = max(first - 1, 0)
        for columns in batches(wanted):
            yield [column[to_skip:] for column in columns]
            to_skip = max(to_skip - len(columns[0]), 0)

    table = Table(name, head, from_row, lambda row: f"{name}, row {row}", rows, has_own_header=True)
    return replace(table, top=[column[:HEAD_ROWS] for column in top])


def rows_per_batch(values_per_row: int) -> int:
    """Returns how many rows make a batch, which is fewer if they are wide."""
    return min(max(BATCH_VALUES // max(values_per_row, 1), 1), BATCH_ROWS)


def regrouped(
    batches: Iterable[pa.RecordBatch], least: int = BATCH_ROWS // 2
) -> Iterator[pa.RecordBatch]:
    """Joins batches until they have `least` rows, and divides those with more than BATCH_ROWS."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        if rows >= least:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches(BATCH_ROWS)
            held, rows = [], 0
    if rows:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()


def as_array(values: Any) -> pa.Array:
    """Returns a typed array if the values are of one type, and text otherwise."""
    try:
        array = pa.array(values, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError:
        array = pa.array(pd.Series(values).map(_written_out, na_action="ignore").astype(TEXT))
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _written_out(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # With four decimals or none, its point cannot be taken for a thousands separator.
    return f"{value:.0f}" if value.is_integer() else f"{value:.6f}"


def is_number(column: pa.Array) -> bool:
    kind = column.type
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_list(column: pa.Array) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def whole_if_possible(column: pa.Array) -> pa.Array:
    """Turns whole floats into integers. Workbooks give such, as does pandas if one is missing."""
    if is_number(column) and not pa.types.is_integer(column.type):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    return column


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type):  # Its zone may be one that this machine does not know.
        column = column.cast(pa.timestamp(column.type.unit)).cast(pa.timestamp("s"), safe=False)
    try:
        return whole_if_possible(column).cast(pa.large_string()).fill_null("")
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:  # Nested values, or bytes.
        texts = ["" if value is None else str(value) for value in column.to_pylist()]
        return pa.array(texts, pa.large_string())
