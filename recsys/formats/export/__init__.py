"""Writes tables as CSV, JSON, Parquet or aligned text. Each writer streams a table in parts."""

import io
from collections.abc import Callable, Iterable
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from recsys.data.arrays import arrow, as_one_text, joined, row_of_entries
from recsys.dataset import Dataset
from recsys.formats.tables.sql import database
from recsys.runtime.threads import blocks

FORMULA_STARTS = pa.array(list("=+-@\t\r\n"))
CONTROLS = r"[\x00-\x1f\x7f-\x9f]"


def _arrow_table(frame: pd.DataFrame) -> pa.Table:
    return pa.table({str(name): _arrow_column(column) for name, column in frame.items()})


def _arrow_column(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowInvalid, TypeError:  # Arrow takes no sparse column, nor text among numbers.
        return pa.array(column.astype(object).map(str, na_action="ignore"), from_pandas=True)


def _is_text(column: pa.ChunkedArray) -> bool:
    """Counts all but numbers, flags and times as text, so that no type escapes the guard."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return not (pa.types.is_primitive(kind) or pa.types.is_decimal(kind))


def as_spreadsheet_text(column: pa.Array) -> pa.Array:
    """Puts an apostrophe before any text that a spreadsheet would run as a formula."""
    risky = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), FORMULA_STARTS)
    return pc.if_else(risky, joined("'", column), column) if pc.any(risky).as_py() else column


def write_csv(parts: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    for number, part in enumerate(parts):
        table = _arrow_table(part)
        if not number:
            header = as_spreadsheet_text(arrow(table.column_names)).to_pylist()
            # A line break in a heading is only quoted if it is part of the line ending.
            line = pd.DataFrame(columns=header).to_csv(index=False, lineterminator="\r\n")
            stream.write(line.removesuffix("\r\n").encode() + b"\n")
        columns = [as_spreadsheet_text(arrow(c)) if _is_text(c) else c for c in table.columns]
        text = pa.BufferOutputStream()
        csv.write_csv(
            pa.table(columns, table.column_names), text, csv.WriteOptions(include_header=False)
        )
        stream.write(text.getvalue())


def write_json(parts: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """Writes a list of rows. Numbers keep every digit, which pandas' own writer would round."""
    opening = b"[\n"
    with database() as connection:
        for part in parts:
            if len(part):
                connection.register("part", _arrow_table(part.replace([np.inf, -np.inf], np.nan)))
                rows = connection.sql("SELECT to_json(part) FROM part").to_arrow_table().column(0)
                stream.write(opening + as_one_text(arrow(rows), ",\n"))
                opening = b",\n"
    stream.write(b"\n]\n" if opening == b",\n" else b"[]\n")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Returns a small table's rows as dicts, with None for what is missing."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def write_parquet(parts: Iterable[pd.DataFrame], stream: IO[bytes], about: str = "") -> None:
    """Writes a Parquet file with `about` in its metadata, under the key songlab."""
    from pyarrow import parquet

    tables = map(_arrow_table, parts)
    first = next(tables)
    schema = first.schema.with_metadata({"songlab": about}) if about else first.schema
    with parquet.ParquetWriter(stream, schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def write_text(parts: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """Writes text for a terminal, without control characters. Each part is aligned by itself."""
    from tabulate import tabulate

    for number, part in enumerate(parts):
        table = _arrow_table(part)
        sides = ["left" if _is_text(column) else "right" for column in table.columns]
        cells = zip(*map(_shown, table.columns), strict=True)
        headers = _shown(arrow(table.column_names))
        text = tabulate(
            cells, headers, "plain", disable_numparse=True, colalign=sides if len(part) else None
        )
        stream.write((f"\n{text}\n" if number else f"{text}\n").encode())


def _shown(column: pa.ChunkedArray) -> list[str]:
    if pa.types.is_floating(column.type):
        return [f"{v:.0f}" if v >= 1e4 else f"{v:.4g}" for v in column.to_numpy().tolist()]
    return pc.replace_substring_regex(arrow(column), CONTROLS, "\ufffd").fill_null("").to_pylist()


WRITERS: dict[str, Callable[[Iterable[pd.DataFrame], IO[bytes]], None]] = {
    "table": write_text,
    "csv": write_csv,
    "json": write_json,
    "parquet": write_parquet,
}


def write(parts: Iterable[pd.DataFrame], stream: IO[bytes], format: str, about: str = "") -> None:
    """Writes a table in one of the WRITERS' formats. Only Parquet stores `about`."""
    if format == "parquet":
        write_parquet(parts, stream, about)
    else:
        WRITERS[format](parts, stream)


def to_bytes(parts: Iterable[pd.DataFrame], format: str, about: str = "") -> bytes:
    """Returns a file to download. A CSV gets a byte order mark, so that Excel reads it as UTF-8."""
    stream = io.BytesIO()
    stream.write(b"\xef\xbb\xbf" if format == "csv" else b"")
    write(parts, stream, format, about)
    return stream.getvalue()


def write_triplets(data: Dataset, stream: IO[bytes]) -> None:
    """Writes user, song and plays between tabs. It is for programs, so formulas are not guarded."""
    users, songs = (_quoted_if_needed(arrow(ids)) for ids in (data.users, data.songs))
    owners = row_of_entries(data.plays)
    for rows in blocks(data.plays.nnz, 2**18):
        user, song = users.take(owners[rows]), songs.take(data.plays.indices[rows])
        plays = arrow(pa.array(data.plays.data[rows]))
        stream.write(as_one_text(joined(user, "\t", song, "\t", plays), "\n") + b"\n")


def triplets(data: Dataset) -> bytes:
    stream = io.BytesIO()
    write_triplets(data, stream)
    return stream.getvalue()


def write_names(data: Dataset, stream: IO[bytes]) -> None:
    """Writes the songs that have a name, in the layout of unique_tracks.txt."""
    song, artist, title = (
        arrow(t[data.catalogue.named]) for t in (data.songs, data.artists, data.titles)
    )
    stream.write(as_one_text(joined("<SEP>", song, "<SEP>", artist, "<SEP>", title), "\n") + b"\n")


def _quoted_if_needed(ids: pa.Array) -> pa.Array:
    quoted = joined('"', pc.replace_substring(ids, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(ids, r'["\t\r\n]'), quoted, ids)
