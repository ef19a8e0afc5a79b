"""Separated text as a table. CleverCSV chooses among the separators, and Arrow parses."""

import atexit
import csv
import io
import re
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from recsys.data.arrays import arrow
from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.roles import candidates
from recsys.formats.tables.table import HEAD_ROWS, Batches, Table
from recsys.formats.tables.text import Text
from recsys.formats.tables.unpack import BLOCK_BYTES, Part

SEP, UNIT = "<SEP>", "\x1f"
"""The MSD's separator, and its stand-in, since parsers take a single character."""
SEPARATORS = ("\t", ";", ",", "|")
_QUOTED_CELL = re.compile(r'(^|[,;|])"[^"]*"([,;|]|$)')
_CLOCK = re.compile(r"\d:\d\d:\d\d|^1\d{9}")
CHECKED_ROWS = 10_000
PARSED_BYTES = 3 * 2**25
CODED = pa.dictionary(pa.int32(), pa.string())
MAY_HIDE_UTF8 = ("cp1252", "mac-roman")
"""One stray byte makes a UTF-8 file look like these, so their cells are mended."""

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
# Arrow's threads let go of Python objects a moment after a read, and abort an interpreter that is
# shutting down by then (apache/arrow#34314).
atexit.register(time.sleep, 0.02)


def delimited_table(text: Text) -> Table:
    with text.lines() as stream:
        lines = list(
            islice(iter(lambda: stream.readline(limits.MAX_LINE_BYTES + 1), ""), HEAD_ROWS)
        )
    if too_long := [at for at, line in enumerate(lines) if len(line) > limits.MAX_LINE_BYTES]:
        limit = f"{limits.MAX_LINE_BYTES:,} bytes"
        raise SonglabError(
            f"{text.part.name}, line {too_long[0] + 1} is longer than the limit of {limit}."
        )
    is_track_list = any(SEP in line for line in lines)
    if is_track_list:
        reader = _Reader(
            replace(text, part=text.part.made_into(_with_units(text.part))), UNIT, False
        )
    else:
        reader = _reader_for(text, lines)
    with closing(reader.records()) as records:
        head = [
            [reader.mended(cell).strip() for cell in row] for _, row in islice(records, HEAD_ROWS)
        ]
    rows = text.part.size * len(lines) // sum(map(len, lines))
    return Table(
        text.part.name, head, reader.batches, reader.where, rows, is_track_list=is_track_list
    )


def _with_units(part: Part) -> Iterator[bytes]:
    """Arrow replaces twice as fast as `bytes` does, and lets other threads run meanwhile."""
    with part.open() as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            yield pc.replace_substring(pa.array([block], pa.large_binary()), SEP, UNIT)[0].as_py()


def _reader_for(text: Text, lines: list[str]) -> _Reader:
    filled = [line.strip(" \r\n") + "\n" for line in lines if line.strip()]
    cover = {mark: sum(mark in line for line in filled) for mark in SEPARATORS}
    likely = [mark for mark in SEPARATORS if cover[mark] == max(cover.values()) >= len(filled) / 2]
    are_names = bool(candidates("artist", filled[:1]))  # A lone column, whose cells have spaces.
    separator = likely[0] if likely else "\t" if are_names else " "
    if len(likely) > 1:
        import clevercsv

        dialect = clevercsv.Detector().detect("".join(filled), delimiters=likely)
        separator = (dialect and dialect.delimiter) or separator
    reader = _Reader(text, separator, text.has_quotes)
    is_padded = any(f'{separator} "' in line or f'" {separator}' in line for line in lines)
    if separator == " " or (is_padded and separator != "\t"):
        return reader.without_padding()
    # In tab-separated files, quotes are often just characters, and any line may show that.
    fault = reader.quote_fault(None if separator == "\t" else CHECKED_ROWS)
    if fault and separator != "\t" and any(map(_QUOTED_CELL.search, filled)):
        raise fault
    return replace(reader, is_quoted=False) if fault else reader


@dataclass(frozen=True)
class _Reader:
    text: Text
    separator: str
    is_quoted: bool

    def _parsed(self, lines: Iterable[str], **options: Any) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.separator, quoting=quoting, **options)

    def records(self, **options: Any) -> Generator[tuple[int, list[str]]]:
        """Each row with the line that it starts on."""
        with self.text.lines() as lines:
            rows, line = self._parsed(lines, **options), 1
            try:
                for cells in rows:
                    yield line, cells
                    line = rows.line_num + 1
            except csv.Error as error:
                problem = "has a quote that is not closed where it should be"
                if "limit" in str(error) and not self.is_quoted:
                    problem = f"is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes"
                raise SonglabError(f"{self.text.part.name}, line {line} {problem}.") from error

    def quote_fault(self, rows: int | None) -> SonglabError | None:
        try:
            deque(islice(self.records(strict=True), rows if self.is_quoted else 0), maxlen=0)
        except SonglabError as error:
            return error
        return None

    def without_padding(self) -> _Reader:
        """Arrow knows neither runs of spaces as a separator, nor a space before a quote."""

        def rewritten() -> Iterator[bytes]:
            records = (cells for _, cells in self.records(skipinitialspace=True))
            while rows := list(islice(records, CHECKED_ROWS)):
                block = io.StringIO()
                csv.writer(block).writerows(rows)
                yield block.getvalue().encode()

        return _Reader(replace(self.text, part=self.text.part.made_into(rewritten())), ",", True)

    def mended(self, cell: str) -> str:
        if cell.isascii() or self.text.encoding not in MAY_HIDE_UTF8:
            return cell
        import ftfy

        return ftfy.fix_encoding(cell)

    def _line(self, row: int) -> int:
        return next(islice(self.records(), row, None))[0] if self.is_quoted else row + 1

    def where(self, row: int) -> str:
        return f"{self.text.part.name}, line {self._line(row)}"

    def batches(self, first: int, width: int, wanted: Sequence[int]) -> Batches:
        names, skipped = [str(column) for column in range(width)], self._line(first) - 1
        with closing(self.records()) as records:
            top = next(islice(records, first, None))[1]
        # Numbering a column's distinct values pays only where they repeat.
        unique = [
            at for at, cell in enumerate(top) if self.separator == UNIT or _CLOCK.search(cell)
        ]
        kinds = {name: pa.string() if at in unique else CODED for at, name in enumerate(names)}
        ragged: dict[int, list[str]] = {}
        faults: list[SonglabError] = []

        def on_ragged(row: arrow_csv.InvalidRow) -> str:
            number = row.number - 1 - skipped
            try:
                ragged[number] = self._evened(row.text, first + number, width, wanted)
            except SonglabError as fault:
                faults.append(fault)
            return "error" if faults else "skip"

        done = 0
        try:
            with self.text.part.for_arrow() as stream:
                for batch in arrow_csv.open_csv(
                    stream,
                    # Arrow only numbers ragged rows when it reads on one thread.
                    arrow_csv.ReadOptions(
                        use_threads=False,
                        block_size=PARSED_BYTES,
                        skip_rows=skipped,
                        column_names=names,
                    ),
                    arrow_csv.ParseOptions(
                        delimiter=self.separator,
                        quote_char='"' if self.is_quoted else False,
                        newlines_in_values=self.is_quoted,
                        ignore_empty_lines=False,
                        invalid_row_handler=on_ragged,
                    ),
                    arrow_csv.ConvertOptions(
                        column_types=kinds,
                        include_columns=[names[column] for column in wanted],
                    ),
                ):
                    columns = _with_ragged(batch.columns, ragged, done)
                    done += len(columns[0])
                    yield [self._mended_column(column) for column in columns]
        except pa.ArrowInvalid as error:
            fault = self.quote_fault(None) or (faults[0] if faults else None)
            raise fault or SonglabError(f"{self.text.part.name} cannot be read: {error}.") from None
        if ragged:
            done += len(ragged)
            yield [
                arrow(list(map(self.mended, cells))) for cells in zip(*ragged.values(), strict=True)
            ]
        if (
            self.is_quoted
            and skipped + done < self._count_lines()
            and (fault := self.quote_fault(None))
        ):
            raise fault  # A stray quote has swallowed lines.

    def _count_lines(self) -> int:
        with self.text.part.open() as stream:
            ends = sum(block.count(b"\n") for block in iter(lambda: stream.read(BLOCK_BYTES), b""))
        return ends if self._ends_with(b"\n") else ends + 1

    def _mended_column(self, column: pa.Array) -> pa.Array:
        if self.text.encoding not in MAY_HIDE_UTF8:
            return column
        coded = column.dictionary_encode()
        values = arrow([self.mended(cell) for cell in coded.dictionary.to_pylist()])
        return pa.DictionaryArray.from_arrays(coded.indices, values)

    def _evened(self, line: str, row: int, width: int, wanted: Sequence[int]) -> list[str]:
        """The wanted cells of a row of the wrong width, if the difference is harmless."""
        cells: list[str] = next(self._parsed([line]), [])
        if not "".join(cells).strip():
            return [""] * len(wanted)
        is_cut_off = len(cells) < width and self._ends_with(b"\n" + line.encode())
        if len(cells) <= max(wanted) or "".join(cells[width:]).strip() or is_cut_off:
            hint = " The file seems cut off." if is_cut_off else ""
            raise SonglabError(
                f"{self.where(row)} should have {width} fields but has {len(cells)}: "
                f"{line[:80].replace(UNIT, SEP)!r}.{hint}"
            )
        return [cells[column] for column in wanted]

    def _ends_with(self, end: bytes) -> bool:
        with self.text.part.open() as stream:
            stream.seek(max(self.text.part.size - len(end), 0))
            return stream.read() == end


def _with_ragged(
    columns: list[pa.Array], ragged: dict[int, list[str]], start: int
) -> list[pa.Array]:
    """A batch that begins at row `start`, with the ragged rows that belong in it put back."""
    regular, places = len(columns[0]), list[int]()
    for number in list(ragged):
        if number - start >= regular + len(places):
            break
        places.append(number - start)
    if not places:
        return columns
    rows = [ragged.pop(start + place) for place in places]
    order = np.argsort(
        np.concatenate([np.delete(np.arange(regular + len(places)), places), places])
    )
    return [
        pa.concat_arrays([arrow(column), arrow(list(cells))]).take(order)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True)
    ]
