"""Separated text as a grid of cells. Arrow parses; this module settles the dialect."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from recsys.errors import SonglabError
from recsys.formats import limits

HEAD_ROWS = 200
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNIT = "\x1f"
"""Stands in for the MSD's <SEP>, since parsers take a single character."""
SEPARATORS = (UNIT, "\t", ";", ",", "|")
CODED = pa.dictionary(pa.int32(), pa.string())


def as_utf8(name: str, content: bytes) -> bytes:
    if content.isascii():
        return content
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    if not readings:
        raise SonglabError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.")
    # Its own ranking judges by how much like prose the text is, and misreads short UTF-8.
    best = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding))
    return content.removeprefix(BOM_UTF8) if best.encoding == "utf_8" else str(best).encode()


def _with_units(text: bytes) -> bytes:
    """Arrow replaces twice as fast as `bytes` does, and lets other threads run meanwhile."""
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    return pc.replace_substring(whole, "<SEP>", UNIT)[0].as_py()


class TextGrid:
    """The rows of a text file. Row numbers count from 0 and include empty lines."""

    def __init__(self, name: str, text: bytes) -> None:
        self.name = name
        start = text[: limits.MAX_LINE_BYTES]
        if b"\0" in start:
            raise SonglabError(f"{name} is not text in UTF-8, UTF-16 (with a BOM) or Windows-1252.")
        if start.count(b"\r") > start.count(b"\r\n"):
            text = re.sub(rb"\r*\n|\r", b"\n", text)
        self._check_limits(text)
        self.is_track_list = b"<SEP>" in start
        self._text = _with_units(text) if self.is_track_list else text
        self._separator = self._choose_separator()
        self._quoted = self._settle_quotes()
        try:
            self.head = [cells for _, cells in islice(self._records(), HEAD_ROWS)]
        except csv.Error as error:
            raise SonglabError(f"{name} is not a table: {error}.") from error

    def where(self, row: int) -> str:
        line = next(islice(self._records(), row, None))[0] if self._quoted else row + 1
        return f"{self.name}, line {line}"

    def number_type(self, column: int) -> None:
        """Text has no types."""

    def columns(
        self, first: int, width: int, wanted: Sequence[int], coded: bool
    ) -> list[pa.ChunkedArray]:
        """Some columns from row `first` on, with exactly one value per row of the file."""
        lines = next(islice(self._records(), first, None))[0] - 1
        offset = sum(map(len, islice(io.BytesIO(self._text), lines)))
        names = [str(column) for column in range(width)]
        kind = CODED if coded else pa.string()
        ragged: dict[int, list[str]] = {}
        faults: list[SonglabError] = []

        def mend(row: arrow_csv.InvalidRow) -> str:
            try:
                ragged[row.number - 1] = self._mend(row.text, first + row.number - 1, width, wanted)
            except SonglabError as fault:
                faults.append(fault)
            return "error" if faults else "skip"

        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(self._text)[offset:]),
                # Arrow only numbers ragged rows when it reads on one thread.
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**25),
                arrow_csv.ParseOptions(
                    delimiter=self._separator,
                    quote_char='"' if self._quoted else False,
                    newlines_in_values=self._quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=mend,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, kind),
                    include_columns=[names[column] for column in wanted],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid as error:
            raise faults[0] if faults else SonglabError(f"{self.name}: {error}") from None
        if ragged:
            rows = zip(*ragged.values(), strict=True)
            mended = pa.table([pa.array(cells).cast(kind) for cells in rows], table.column_names)
            regular = np.delete(np.arange(len(table) + len(ragged)), list(ragged))
            order = np.argsort(np.concatenate([regular, list(ragged)]))
            table = pa.concat_tables([table, mended]).take(order)
        return table.columns

    def _mend(self, text: str, row: int, width: int, wanted: Sequence[int]) -> list[str]:
        """The wanted cells of a row of the wrong width, if the difference is harmless."""
        cells = next(self._parse([text]), []) if self._quoted else text.split(self._separator)
        if not "".join(cells).strip():
            return [""] * len(wanted)
        cut_off = len(cells) < width and self._text.endswith(b"\n" + text.encode())
        if len(cells) <= max(wanted) or "".join(cells[width:]).strip() or cut_off:
            hint = " The file seems cut off." if cut_off else ""
            raise SonglabError(
                f"{self.where(row)} should have {width} fields but has {len(cells)}: "
                f"{text[:80].replace(UNIT, '<SEP>')!r}.{hint}"
            )
        return [cells[column] for column in wanted]

    def _parse(self, lines: Iterator[str] | list[str]) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self._separator, quoting=quoting)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on."""
        reader, line = self._parse(io.TextIOWrapper(io.BytesIO(self._text), "utf-8")), 1
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1

    def _check_limits(self, text: bytes) -> None:
        if len(text) > limits.MAX_ROWS and text.count(b"\n") > limits.MAX_ROWS:
            raise SonglabError(f"{self.name} has more than the limit of {limits.MAX_ROWS:,} rows.")
        start = 0
        while start + limits.MAX_LINE_BYTES < len(text):
            end = text.rfind(b"\n", start, start + limits.MAX_LINE_BYTES + 1)
            if end < 0:
                line, limit = text.count(b"\n", 0, start) + 1, f"{limits.MAX_LINE_BYTES:,} bytes"
                raise SonglabError(f"{self.name}, line {line} is longer than the limit of {limit}.")
            start = end + 1

    def _choose_separator(self) -> str:
        """The one that cuts most lines into the same number of fields.

        `csv.Sniffer` is led astray by titles, unpaired quotes and commas in names.
        """
        lines = [line.decode() for line in islice(io.BytesIO(self._text), HEAD_ROWS)]
        lines = [re.sub(r'(?<![^,;\t|])"[^"\t]*"', "q", line).strip(" \r\n") for line in lines]

        def agreement(separator: str) -> int:
            counts = Counter(line.count(separator) for line in lines if separator in line)
            return max(counts.values(), default=0)

        best = max(SEPARATORS, key=agreement)
        if 2 * agreement(best) < sum(map(bool, lines)):
            lines = [" ".join(line.split()) for line in lines]
            if agreement(" ") > agreement(best) and not any(s in lines[-1] for s in SEPARATORS):
                self._text = re.sub(rb"(?<=\S) +(?=\S)", b"\t", self._text)
                return "\t"
        return best

    def _settle_quotes(self) -> bool:
        """Whether quotes wrap fields. In tab-separated files they are often just characters."""
        if self._separator == UNIT or b'"' not in self._text:
            return False
        tabs, mark = self._separator == "\t", re.escape(self._separator.encode())
        opens, closes = rb"(?<![^%b\n])" % mark, rb"(?![^%b\r\n])" % mark
        field = rb'"(?:[^"]++|"")*+"'
        if tabs:  # Between two stray quotes there would be both tabs and line ends.
            field = rb'(?:"(?:[^"\n]++|"")*+"|"(?:[^"\t]++|"")*+")'
        text = self._text
        if re.search(rb'%b +"|" +[%b\r\n]' % (mark, mark), text[: limits.MAX_LINE_BYTES]):
            text = re.sub(rb"%b *(%b) *%b" % (opens, field, closes), rb"\1", text)
        inner_quote = b"" if tabs else rb'|(?<=[^%b\n])"' % mark
        sound = re.match(rb'(?:[^"]++|%b%b%b%b)*+' % (opens, field, closes, inner_quote), text)
        end = sound.end() if sound else 0
        if end == len(text):
            self._text = text
            return True
        if tabs or not re.search(opens + rb'"(?:[^"\n]++|"")*+"' + closes, text):
            return False
        line = text.count(b"\n", 0, end) + 1
        raise SonglabError(
            f"{self.name}, line {line} has a quote that is not closed where it should be."
        )
