"""Opens a source as tables. Its content decides the format, not its name."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from recsys.errors import SonglabError, wrong_kind
from recsys.formats.answers import Answers
from recsys.formats.tables.delimited import delimited_table
from recsys.formats.tables.parquet import MAGIC, parquet_table, with_parquet_joined
from recsys.formats.tables.partitions import with_partition
from recsys.formats.tables.table import (
    BATCH_ROWS,
    HEAD_ROWS,
    Batches,
    EmptyError,
    Table,
    as_array,
    regrouped,
    typed_table,
)
from recsys.formats.tables.text import as_utf8
from recsys.formats.tables.unpack import File, Part, parts_of
from recsys.runtime.threads import blocks

type Source = str | os.PathLike[str] | File | pd.DataFrame | Any
"""Anything with an Arrow stream is a source too, such as a Polars frame or a query's result."""

START_BYTES = 2**16


def contents_of(source: Source, usual: Sequence[str], notes: list[str]) -> Iterator[Part | Table]:
    """Yields the tables and the other files in a source. `notes` gets what is passed over."""
    if isinstance(source, pd.DataFrame):
        yield _frame_table(source.reset_index() if any(source.index.names) else source)
    elif isinstance(source, str | os.PathLike | File):
        yield from with_parquet_joined(parts_of(source, usual, notes))
    elif hasattr(source, "__arrow_c_stream__") and not isinstance(source, pd.Series):
        yield _stream_table(pa.RecordBatchReader.from_stream(source))
    else:
        raise wrong_kind(source, "Data to load", "a path, a DataFrame or an Arrow stream")


def open_table(part: Part | Table, answers: Answers) -> Table:
    if isinstance(part, Table):
        return part
    if part.start(4) == MAGIC:
        return parquet_table(part)
    if part.start(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from recsys.formats.tables.workbook import workbook_table

        return workbook_table(part, answers)
    text = as_utf8(part, answers)
    start = text.part.start(START_BYTES).removeprefix(b"\xef\xbb\xbf")
    if not start.strip():
        raise EmptyError(f"{part.name} is empty.")
    if re.match(rb"(?i)\s*<(!doctype|html)", start):
        raise SonglabError(f"{part.name} is a web page, not data. Its download may have failed.")
    if re.match(rb'\s*(\[\s*[{\]]|\{\s*["}])', start):
        from recsys.formats.tables.records import records_table

        table = records_table(text.part, answers)
    else:
        table = delimited_table(text)
    table.encoding = text.encoding
    table.notes += text.notes
    return with_partition(table)


def _frame_table(frame: pd.DataFrame) -> Table:
    def columns(rows: slice, wanted: Sequence[int]) -> list[pa.Array]:
        try:
            return [as_array(frame.iloc[rows, column]) for column in wanted]
        except UnicodeError as error:
            raise SonglabError("The DataFrame has text with half of a character.") from error

    def batches(wanted: Sequence[int]) -> Batches:
        return (columns(rows, wanted) for rows in blocks(len(frame), BATCH_ROWS))

    top = columns(slice(HEAD_ROWS), range(frame.shape[1]))
    return typed_table("The DataFrame", list(frame.columns), top, batches, len(frame))


def _stream_table(reader: pa.RecordBatchReader) -> Table:
    # Arrow's older kernels lack the view types that Polars hands over.
    plain = pa.schema(field.with_type(_plain_type(field.type)) for field in reader.schema)
    stream = regrouped(batch.cast(plain) for batch in reader)
    first = next(stream, None)
    if first is None:
        raise EmptyError("The table is empty.")

    def batches(wanted: Sequence[int]) -> Batches:
        """A stream can be read only once. Its first batch is kept, for a look ahead."""
        for batch in chain([first], stream):
            yield [batch.column(column) for column in wanted]

    table = typed_table("The table", plain.names, first.columns, batches)
    table.is_read_once = True
    return table


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int64(), _plain_type(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind
