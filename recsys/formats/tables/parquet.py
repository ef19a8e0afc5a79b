"""Reads Parquet. Files with the same columns are one table, so that many small ones are fast."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from recsys.errors import SonglabError
from recsys.formats.tables.partitions import partition_of
from recsys.formats.tables.table import (
    HEAD_ROWS,
    Batches,
    EmptyError,
    Table,
    is_list,
    regrouped,
    rows_per_batch,
    typed_table,
)
from recsys.formats.tables.unpack import SPILL_BYTES, Part

MAGIC = b"PAR1"
FEW_ROWS = 10_000
"""So few rows are read faster without threads."""
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


class _File(NamedTuple):
    part: Part
    rows: int
    schema: pa.Schema
    partition: dict[str, str]


def with_parquet_joined(parts: Iterable[Part]) -> Iterator[Part | Table]:
    """Yields a table for each run of Parquet files with the same columns, and the other files.

    A run also ends at SPILL_BYTES, so that a large archive is never held whole.
    """
    run, size = list[_File](), 0
    for part in parts:
        file = _described(part) if part.start(len(MAGIC)) == MAGIC else None
        if run and (not file or not _are_alike(file, run[0]) or size > SPILL_BYTES):
            yield _table(run)
            run, size = [], 0
        if file and (run or file.rows):
            run.append(file)
            size += part.size
        else:
            yield part
    if run:
        yield _table(run)


def parquet_table(part: Part) -> Table:
    if not (file := _described(part)).rows:
        raise EmptyError(f"{part.name} is empty.")
    return _table([file])


def _described(part: Part) -> _File:
    with _opened(part) as reader:
        schema = reader.schema_arrow
        return _File(part, reader.metadata.num_rows, schema, partition_of(part.name, schema.names))


def _are_alike(one: _File, other: _File) -> bool:
    return one.schema == other.schema and one.partition.keys() == other.partition.keys()


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    # Arrow's data sets read ahead without bound, and were slower than this reader.
    from pyarrow import parquet

    try:
        with part.for_arrow() as stream:
            yield parquet.ParquetFile(stream, pre_buffer=False)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise SonglabError(
            f"{part.name} is a damaged or cut-off Parquet file ({error})."
        ) from error


def _table(files: Sequence[_File]) -> Table:
    first = files[0]
    names = [*first.schema.names, *first.partition]
    starts = [0, *accumulate(file.rows for file in files)]
    kinds = {key: _type_of(file.partition[key] for file in files) for key in first.partition}

    def read(chosen: Sequence[str], size: int) -> Iterator[pa.RecordBatch]:
        for file in files:
            for batch in _batches(file, [name for name in chosen if name not in kinds], size):
                for key, text in file.partition.items():
                    if key in chosen:
                        value = pa.scalar(
                            text if kinds[key] == pa.string() else int(text), kinds[key]
                        )
                        batch = batch.append_column(key, pa.repeat(value, len(batch)))
                yield batch

    def batches(wanted: Sequence[int]) -> Batches:
        chosen = [names[column] for column in wanted]
        shown = [top.column(column) for column in wanted]
        values = sum(len(own.flatten() if is_list(own) else own) for own in shown)
        size = rows_per_batch(values // len(top))
        for batch in regrouped(read(chosen, size), least=size // 2):
            yield [batch.column(name) for name in chosen]

    def where(row: int) -> str:
        at = max(bisect_left(starts, row) - 1, 0)
        return f"{files[at].part.name}, row {row - starts[at]}"

    top = next(regrouped(read(names, HEAD_ROWS), least=HEAD_ROWS))
    table = typed_table(first.part.name, names, top.columns, batches, starts[-1])
    return replace(table, where=where, files=[file.part.name for file in files])


def _type_of(values: Iterable[str]) -> pa.DataType:
    """Returns a partition column's type. Arrow's own inference would turn `007` into 7."""
    return pa.int64() if all(map(_PLAIN_NUMBER.fullmatch, values)) else pa.string()


def _batches(file: _File, columns: Sequence[str], size: int) -> Iterator[pa.RecordBatch]:
    rows = 0
    with _opened(file.part) as reader:
        for batch in reader.iter_batches(size, columns=columns, use_threads=file.rows > FEW_ROWS):
            batch.validate(full=True)  # A bad offset would crash the process.
            rows += len(batch)
            yield batch
        if rows != file.rows:
            raise ValueError("rows are missing")
