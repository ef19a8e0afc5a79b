"""Any supported source as a grid of text cells."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from recsys.data.arrays import TEXT
from recsys.errors import SonglabError, expect
from recsys.formats import limits
from recsys.formats.delimited import HEAD_ROWS, TextGrid, as_utf8
from recsys.formats.unpack import File, unpack

Source: TypeAlias = str | os.PathLike[str] | File | pd.DataFrame

# Every other field of an export is dropped as it is parsed: Spotify's holds IP addresses.
_ARTIST_KEYS = ("artistName", "master_metadata_album_artist_name")
_TITLE_KEYS = ("trackName", "master_metadata_track_name")


class TableGrid:
    """A table that is already in columns. Its row 0 is the column names."""

    is_track_list = False

    def __init__(
        self, name: str, names: Sequence[object], rows: int, column: Callable[[int, int], Any]
    ) -> None:
        """`column(i, n)` gives at least the first n values of column i."""
        if rows > limits.MAX_ROWS:
            raise SonglabError(f"{name} has more than the limit of {limits.MAX_ROWS:,} rows.")
        self.name, self._rows, self._column = name, rows, column
        top = [self._text(column(i, HEAD_ROWS)[:HEAD_ROWS]).to_pylist() for i in range(len(names))]
        self.head = [
            [str(cell).strip() for cell in row] for row in (names, *zip(*top, strict=True))
        ]
        if all(isinstance(label, int) for label in names):  # pandas' stand-in for no header.
            self.head[0] = []

    def where(self, row: int) -> str:
        return f"{self.name}, row {row}"

    def columns(
        self, first: int, width: int, wanted: Sequence[int], coded: bool
    ) -> list[pa.ChunkedArray]:
        texts = [self._text(self._column(i, self._rows))[max(first - 1, 0) :] for i in wanted]
        return [column.dictionary_encode() if coded else column for column in texts]

    def number_type(self, column: int) -> pa.DataType | None:
        """A column's type, if it holds numbers and not text."""
        kind = self._typed(self._column(column, HEAD_ROWS)).type
        return kind if pa.types.is_integer(kind) or pa.types.is_floating(kind) else None

    def _typed(self, values: Any) -> pa.ChunkedArray:
        try:
            column = pa.table([values], ["cells"]).column(0)
        except (pa.ArrowException, OverflowError):  # Mixed values.
            return _written_out(values)
        except UnicodeError as error:
            raise SonglabError(f"{self.name} has half of a character.") from error
        if pa.types.is_dictionary(column.type):
            return column.cast(column.type.value_type)
        return column

    def _text(self, values: Any) -> pa.ChunkedArray:
        column = self._typed(values)
        if pa.types.is_floating(column.type):  # pandas' whole numbers, where one is missing.
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.int64())
        try:
            column = column.cast(pa.large_string())
        except pa.ArrowException:  # Nested values.
            column = _written_out(values)
        return column.fill_null("")


def _written_out(values: Any) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(pd.Series(values).astype(TEXT))])


Grid = TextGrid | TableGrid


def open_grid(source: Source, usual: str) -> Grid:
    """`usual` is a pattern for the file to take from an archive of several."""
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index() if any(source.index.names) else source
        return _frame_grid("The DataFrame", frame)
    expect(source, str | os.PathLike | File, "Data to load", "a file's path or a DataFrame")
    files = unpack(source, usual)
    name, content = files[0].name, files[0].content
    if content.startswith(b"PAR1"):
        return _parquet_grid(name, content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook_grid(name, content)
    text = as_utf8(name, content)
    if not re.search(rb"\S", text):
        raise SonglabError(f"{name} is empty.")
    if re.match(rb"(?i)\s*<(!doctype|html)", text):
        raise SonglabError(f"{name} is a web page, not data. Its download may have failed.")
    if re.match(rb'\s*(\[\s*[{\]]|\{\s*")', text):
        texts = [text, *(as_utf8(file.name, file.content) for file in files[1:])]
        return _frame_grid(name, pd.concat([_json_frame(name, text) for text in texts]))
    return TextGrid(name, text)


def _frame_grid(name: str, frame: pd.DataFrame) -> TableGrid:
    return TableGrid(name, list(frame.columns), len(frame), lambda i, n: frame.iloc[:n, i])


def _parquet_grid(name: str, content: bytes) -> TableGrid:
    from pyarrow import parquet

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            raise SonglabError(f"{name} is a damaged or cut-off Parquet file ({error}).") from error

    with reading():
        file = parquet.ParquetFile(pa.BufferReader(content))
        names, rows = file.schema_arrow.names, file.metadata.num_rows
        top = next(file.iter_batches(HEAD_ROWS), None)
    if top is None:
        raise SonglabError(f"{name} is empty.")

    def column(i: int, n: int) -> pa.Array:
        with reading():
            values = top.column(i) if n <= HEAD_ROWS else file.read([names[i]]).column(0)
            values.validate(full=True)
            if len(values) < min(n, rows):
                raise ValueError("a column is short")
        return values

    return TableGrid(name, names, rows, column)


def _workbook_grid(name: str, content: bytes) -> TextGrid:
    """The workbook's table, as the CSV that it would save as. Lines are the sheet's rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names
        ]
    except CalamineError as error:
        raise SonglabError(f"{name} cannot be read as a spreadsheet ({error}).") from error
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    tables = tables or [sheet for sheet in sheets if sheet.height]
    if not tables:
        raise SonglabError(f"{name} is empty.")
    if len(tables) > 1:
        titles = ", ".join(sheet.name for sheet in tables)
        raise SonglabError(
            f"{name} has several tables ({titles}). Save the one you mean by itself."
        )
    text = io.StringIO()
    csv.writer(text).writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in tables[0].to_python(skip_empty_area=False)
    )
    return TextGrid(name, text.getvalue().encode())


def _json_frame(name: str, text: bytes) -> pd.DataFrame:
    """A JSON list, or JSON Lines, of records. Of a streaming service's, only the names are kept."""
    number = 0
    try:
        if text.lstrip().startswith(b"["):
            records = json.loads(text, object_hook=_trim)
        else:
            records = []
            for number, line in enumerate(text.splitlines()):  # noqa: B007
                if line.strip():
                    records.append(json.loads(line, object_hook=_trim))
    except (json.JSONDecodeError, RecursionError) as error:
        line_number = number + getattr(error, "lineno", 1)
        raise SonglabError(f"{name}, line {line_number} is not valid JSON.") from error
    if not all(isinstance(record, dict) for record in records):
        raise SonglabError(f"{name} is JSON, but not a list of plays.")
    try:
        return pd.DataFrame(records)
    except UnicodeError as error:
        raise SonglabError(f"{name} has an escape that is half of a character.") from error


def _trim(record: dict[str, Any]) -> dict[str, Any]:
    if isinstance(inner := record.get("track_metadata"), dict):  # ListenBrainz
        names = {"artist": inner.get("artist_name"), "title": inner.get("track_name")}
        return {**names, "time": ""} | {k: record[k] for k in record.keys() & {"user_name"}}
    if "msPlayed" in record or "ms_played" in record:  # Spotify
        artist = next((record[key] for key in _ARTIST_KEYS if key in record), None)
        title = next((record[key] for key in _TITLE_KEYS if key in record), None)
        return {"artist": artist, "title": title, "time": ""}
    return record
