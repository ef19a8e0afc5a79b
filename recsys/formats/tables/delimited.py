"""Reads separated text as a table. CleverCSV chooses among the separators, and Arrow parses."""

import atexit
import csv
import re
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import batched, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from recsys.data.arrays import arrow
from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.roles import candidates
from recsys.formats.tables.table import HEAD_ROWS, Batches, Table
from recsys.formats.tables.text import Text
from recsys.formats.tables.unpack import Part, blocks_of

SEP, UNIT = "<SEP>", "\x1f"
"""The second stands in for the MSD's separator, since parsers take a single character."""
SEPARATORS = ("\t", ";", ",", "|")
_QUOTED_CELL = re.compile(r'(^|[,;|]) *"[^"]*" *([,;|]|$)')
_SELDOM_REPEATS = re.compile(r"\d:\d\d:\d\d|^1\d{9}|^-?\d?\.\d{3}")
"""Matches a time, or a measured value."""
CHECKED_ROWS = 10_000
UNEVEN_BATCH_ROWS = 2**18
PARSED_BYTES = 3 * 2**25
CODED = pa.dictionary(pa.int32(), pa.string())

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
# Arrow's threads let go of Python objects a moment after a read, and abort an interpreter that is
# shutting down by then (apache/arrow#34314).
atexit.register(time.sleep, 0.02)


class _TextAfterQuoteError(SonglabError):
    """A cell goes on after its closing quote, as in `"Heroes" (live)`."""


def delimited_table(text: Text) -> Table:
    name, longest = text.part.name, limits.MAX_LINE_BYTES
    with text.lines() as stream:
        lines = list(islice(iter(lambda: stream.readline(longest + 1), ""), HEAD_ROWS))
    for number, line in enumerate(lines, start=1):
        if len(line) > longest:
            raise SonglabError(f"{name}, line {number} {_too_long()}.")
    is_track_list = any(SEP in line for line in lines)
    if is_track_list:
        reader = _Reader(replace(text, part=text.part.made_into(_with_units(text.part))), UNIT)
    else:
        reader = _reader_for(text, lines)
    with closing(reader.records()) as records:
        head = [[cell.strip() for cell in row] for _, row in islice(records, HEAD_ROWS)]
    rows = text.part.size * len(lines) // sum(map(len, lines))
    return Table(name, head, reader.batches, reader.where, rows, is_track_list=is_track_list)


def _too_long() -> str:
    return f"is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes"


def _with_units(part: Part) -> Iterator[bytes]:
    # Arrow replaces twice as fast as `bytes` does, and lets other threads run meanwhile.
    with part.open() as stream:
        for block in blocks_of(stream):
            lines = pa.array([block + stream.readline()], pa.large_binary())
            yield pc.replace_substring(lines, SEP, UNIT)[0].as_py()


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
    has_spaces = any(f'{separator} "' in line or f'" {separator}' in line for line in lines)
    is_padded = separator == " " or (has_spaces and separator != "\t")
    reader = _Reader(text, separator, text.has_quotes, is_padded)
    try:
        # In tab-separated files, quotes are often just characters, and any line may show that.
        reader.check_quotes(None if separator == "\t" or is_padded else CHECKED_ROWS)
    except SonglabError as fault:
        is_text = isinstance(fault, _TextAfterQuoteError) and not any(
            map(_QUOTED_CELL.search, filled)
        )
        if separator != "\t" and not is_text:
            raise
        return replace(reader, is_quoted=False)
    return reader


@dataclass(frozen=True)
class _Reader:
    text: Text
    separator: str
    is_quoted: bool = False
    is_padded: bool = False
    """This is true if runs of spaces separate the cells, or spaces stand around their quotes."""

    def records(self, strict: bool = False) -> Generator[tuple[int, list[str]]]:
        """Yields each row with the line that it starts on. `strict` is for checking the quotes."""
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        options = {"quoting": quoting, "skipinitialspace": self.is_padded, "strict": strict}
        with self.text.lines() as stream:
            lines: Iterator[str] = stream
            if strict and self.is_padded and self.separator != " ":
                lines = (own.replace(" ", "") for own in stream)
            rows, line = csv.reader(lines, delimiter=self.separator, **options), 1
            try:
                for cells in rows:
                    yield line, cells
                    line = rows.line_num + 1
            except csv.Error as error:
                place = f"{self.text.part.name}, line {line}"
                if rows.line_num > line or "end of data" in str(error):
                    raise SonglabError(f"{place} has a quote that is not closed.") from error
                if "limit" in str(error):
                    raise SonglabError(f"{place} {_too_long()}.") from error
                raise _TextAfterQuoteError(f"{place} has text after a closing quote.") from error

    def check_quotes(self, rows: int | None = None) -> None:
        if self.is_quoted:
            deque(islice(self.records(strict=True), rows), maxlen=0)

    def _line(self, row: int) -> int:
        return next(islice(self.records(), row, None))[0] if self.is_quoted else row + 1

    def where(self, row: int) -> str:
        return f"{self.text.part.name}, line {self._line(row)}"

    def batches(self, first: int, width: int, wanted: Sequence[int]) -> Batches:
        """Arrow reads as far as the rows are even. Python's slower parser reads any others."""
        row = first
        if not self.is_padded:
            with suppress(pa.ArrowInvalid):
                for columns in self._even_batches(first, width, wanted):
                    row += len(columns[0])
                    yield columns
                if self.is_quoted and self._may_have_open_quote(row):
                    self.check_quotes()
                return
            self.check_quotes()
        records = islice(self.records(), row, None)
        rows = (self._evened(line, cells, width, wanted) for line, cells in records)
        for some in batched(rows, UNEVEN_BATCH_ROWS, strict=False):
            yield [arrow(cells) for cells in zip(*some, strict=True)]

    def _even_batches(self, first: int, width: int, wanted: Sequence[int]) -> Batches:
        with closing(self.records()) as records:
            line, top = next(islice(records, first, None))
        names = [str(column) for column in range(width)]
        kinds = dict.fromkeys(names, CODED)
        for name, cell in zip(names, top, strict=False):
            if self.separator == UNIT or _SELDOM_REPEATS.search(cell):  # Coding would not pay.
                kinds[name] = pa.string()
        with self.text.part.for_arrow() as stream:
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=PARSED_BYTES,
                    skip_rows=line - 1,
                    column_names=names,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if self.is_quoted else False,
                    newlines_in_values=self.is_quoted,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(
                    column_types=kinds, include_columns=[names[column] for column in wanted]
                ),
            ):
                yield batch.columns

    def _may_have_open_quote(self, rows: int) -> bool:
        """Arrow lets an open quote swallow lines. It shows in too few rows, or in an odd quote."""
        line_ends = quotes = 0
        with self.text.part.open() as stream:
            for block in blocks_of(stream):
                line_ends += block.count(b"\n")
                quotes += block.count(b'"')
        lines = line_ends if self._ends_with("\n") else line_ends + 1
        return rows < lines or quotes % 2 == 1

    def _evened(self, line: int, cells: list[str], width: int, wanted: Sequence[int]) -> list[str]:
        """Returns a row's wanted cells. The row may have another width if that is harmless."""
        if len(cells) != width:
            if not "".join(cells).strip():
                return [""] * len(wanted)
            written = self.separator.join(cells)
            is_cut_off = len(cells) < width and self._ends_with(f"\n{written}")
            if len(cells) <= max(wanted) or "".join(cells[width:]).strip() or is_cut_off:
                hint = " The file seems cut off." if is_cut_off else ""
                raise SonglabError(
                    f"{self.text.part.name}, line {line} should have {width} fields but has "
                    f"{len(cells)}: {written[:80].replace(UNIT, SEP)!r}.{hint}"
                )
        return [cells[column] for column in wanted]

    def _ends_with(self, end: str) -> bool:
        with self.text.part.open() as stream:
            stream.seek(max(self.text.part.size - len(end.encode()), 0))
            return stream.read() == end.encode()
