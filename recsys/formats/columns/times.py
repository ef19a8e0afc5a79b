"""A column of times, however it is written, as seconds since 1970 in UTC."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, joined
from recsys.dates import DAY
from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.columns.cells import Cells, Coded, batches_of
from recsys.formats.columns.feedback import is_unknown
from recsys.formats.columns.strays import MOST_SHARE
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.tables.header import NUMBER, Layout
from recsys.formats.tables.numbers import parse_numbers
from recsys.formats.tables.sql import database
from recsys.formats.tables.table import Table, as_text

LATEST = 2**32 - 2
"""Early in 2106."""
EXCEL_EPOCH = 25_569
"""1970 as a spreadsheet's number of days."""
EXCEL_DAYS = (32_000, 60_000)
"""From 1987 to 2064."""
LEAST_DATE = 10**8
"""A column of smaller numbers counts seconds from a start of its own."""
UNITS = {1e17: 1e9, 1e14: 1e6, 1e11: 1e3}
"""From which size on a number is in nanoseconds, microseconds or milliseconds."""
ORDERS = {"day first": "%d %m", "month first": "%m %d"}
EXAMPLE_FORMATS = {"day first": "%d/%m/%Y", "month first": "%m/%d/%Y"}

_NAMED_DATES = ("%d %b", "%d %B", "%b %d", "%B %d")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%n", "%I:%M %p", "%I:%M:%S %p", "%H.%M", "%H.%M.%S")
_ENDINGS = ["", *(f" {clock}{zone}" for clock in _CLOCKS for zone in ("", "%z", " %z"))]
_COMPACT = ("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%d %H%M%S")
_COMPACT_TIME = re.compile(r"(19|20)\d\d[01]\d[0-3]\d([T ]?\d{6}Z?)?")
_TIDYING = (
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"(?i)(\d)(st|nd|rd|th)\b", r"\1"),
    (r"^(\d+)[-./] ?(\w+)[-./ ] ?(\d+)", r"\1 \2 \3"),
    (r"(\d)T(\d)", r"\1 \2"),
    (r"(?i)([a-z])\.", r"\1"),
    (r"(?i)\bsept\b", "Sep"),
    (r"(?i) ?(z|utc|gmt)$", ""),
    (r"(?i)(\d)([ap]m)", r"\1 \2"),
    (r"(,|\bat\b|[\s\x{a0}\x{202f}])+", " "),
)
"""Down to numbers and words with single spaces between."""
_ISO = r"CASE WHEN regexp_matches(cell, '^\d{4}-') THEN try_cast(cell AS TIMESTAMPTZ) END"
_TWO_NUMBERS = r"^(?P<first>\d\d?) (?P<second>\d\d?) \d"


@dataclass(frozen=True)
class Clock:
    """How one table writes its times."""

    about: str
    has_dates: bool = True
    formats: tuple[str, ...] = ()
    """For text, as `strptime` takes them. Without any, the times are numbers."""
    in_days: bool = False

    def seconds(self, cells: Cells, among: np.ndarray, answers: Answers) -> np.ndarray:
        """Checked for the flagged rows. A row without a time has -1."""
        column = cells.columns["time"]
        if "clock" in cells.columns:
            days = pc.replace_substring(as_text(column), " 00:00:00", "")
            column = pc.utf8_trim_whitespace(joined(days, " ", as_text(cells.columns["clock"])))
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            seconds = _typed_seconds(column)
        elif self.formats:
            coded = Coded.unless_unique(column)
            seconds = _parsed(coded.texts, self.formats)[coded.codes]
        else:
            seconds = self._of_numbers(cells.numbers("time", "decimal"))
        is_read = (seconds >= 0) & (seconds <= LATEST)
        if is_read.all():
            return seconds
        broken = among & ~is_read
        broken &= ~is_unknown(cells, "time", broken)
        cells.refuse(
            broken, "time", "time", "is not one from 1970 to 2105 that can be read", answers
        )
        return np.where(is_read, seconds, -1)

    def _of_numbers(self, numbers: np.ndarray) -> np.ndarray:
        if self.in_days:
            return np.round((numbers - EXCEL_EPOCH) * DAY)
        if not (numbers >= min(UNITS)).any():
            return numbers
        return numbers / np.select([numbers >= size for size in UNITS], list(UNITS.values()), 1)


def _typed_seconds(column: pa.Array) -> np.ndarray:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    ticks = np.timedelta64(1, "s") // np.timedelta64(1, column.type.unit)
    return column.cast(pa.int64()).fill_null(-ticks).to_numpy() // ticks


def clock_of(table: Table, layout: Layout, answers: Answers) -> Clock:
    cells = [cell for cell in layout.cells(layout.roles["time"]) if cell]
    if answers.time_format and answers.time_format != "%s":
        given = _tidied(
            arrow([re.sub(r"(?<=%[dmbByY])[-./](?=%[dmbByY])", " ", answers.time_format)])
        )
        formats = [answers.time_format, *(given[0].as_py() + ending for ending in _ENDINGS)]
        if not answers.time_format.startswith("%Y"):  # DuckDB's %Y would take 24 for the year 24.
            formats = [own.replace("%Y", "%y") for own in formats] + formats
        return Clock(f"as {answers.time_format}", formats=tuple(formats))
    if re.search(r"(?i)\de\+\d", "".join(cells)) and not table.has_own_header:
        problem = f"Times such as {cells[0]} have lost their last digits in a spreadsheet."
        question = Question(problem, [Reply("columns", "none", "time")])
        raise QuestionError(table.name, answers.target, [question], layout=layout)
    if all(map(_COMPACT_TIME.fullmatch, cells)):
        return Clock("", formats=_COMPACT)
    is_dotted = any(re.fullmatch(r"\d+\.\d\d?\.\d{2}(\d\d)?", cell) for cell in cells)
    if layout.mostly(layout.roles["time"], NUMBER) and not (is_dotted or ":" in "".join(cells)):
        return _numeric_clock(cells)
    order = _order_of(table, layout, answers, arrow(cells))
    dates = [
        f"{start} {year}"
        for start in (ORDERS.get(order), *_NAMED_DATES)
        if start
        for year in ("%y", "%Y")
    ]
    formats = [date + ending for date in (*dates, "%Y %m %d", "%Y %b %d") for ending in _ENDINGS]
    return Clock(order, formats=tuple(formats))


def _numeric_clock(cells: list[str]) -> Clock:
    numbers = parse_numbers(arrow(cells), "decimal")[0]
    low = np.nanmin(numbers, initial=np.inf)
    high = np.quantile(np.nan_to_num(numbers), 1 - MOST_SHARE, method="higher")  # Not a stray.
    if EXCEL_DAYS[0] <= low and high <= EXCEL_DAYS[1]:
        return Clock("as a spreadsheet's days", in_days=True)
    if high < LEAST_DATE:
        return Clock("as seconds from a start, which are no dates", has_dates=False)
    return Clock("counted from 1970")


def _order_of(table: Table, layout: Layout, answers: Answers, head: pa.Array) -> str:
    """Whether day or month comes first, if that matters. One cell settles it for the column."""
    matters, batches = False, batches_of(table, layout, ["time"])
    texts: pa.Array | None = head
    while texts is not None:
        found = pc.extract_regex(_tidied(texts), _TWO_NUMBERS).drop_null()
        first, second = (part.cast(pa.int64()).to_numpy() for part in found.flatten())
        if (first > 12).any() or (second > 12).any():
            return "day first" if (first > 12).any() else "month first"
        if not len(found) and texts is head:
            return ""
        matters = matters or bool((first != second).any())
        cells = next(batches, None)
        texts = cells.coded("time").texts if cells else None
        batches = iter(()) if table.is_read_once else batches
    if not matters:
        return "day first"
    day_first, month_first = ([Reply("time_format", own)] for own in EXAMPLE_FORMATS.values())
    problem = f"In dates such as {head[0]}, day and month cannot be told apart."
    question = Question(problem, day_first, month_first)
    raise QuestionError(table.name, answers.target, [question], layout=layout)


def _tidied(texts: pa.Array) -> pa.Array:
    for pattern, replacement in _TIDYING:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _likeliest_first(formats: Sequence[str], cell: str) -> list[str]:
    """Formats are tried in turn, so the one that a cell has goes ahead."""
    for format in formats:
        with suppress(ValueError, re.error):
            time.strptime(cell, format.replace("%n", "%f"))
            return [format, *(other for other in formats if other != format)]
    return list(formats)


def _parsed(texts: pa.Array, formats: Sequence[str]) -> np.ndarray:
    """NaN for what is no time. ISO is read as it stands, and all else once it is tidied."""
    seconds = np.full(len(texts), np.nan)
    with database() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        if not formats[0].startswith("%Y-%d"):
            seconds = _epochs(connection, texts, _ISO)
        # Beside a format with a zone, DuckDB would take 30 February for a day in March.
        zoned = [format for format in formats if "%z" in format]
        plain = [format for format in formats if "%z" not in format]
        for prepare, own in product((_tidied, arrow), filter(None, (plain, zoned))):
            if len(todo := np.flatnonzero(np.isnan(seconds) & np.asarray(pc.not_equal(texts, "")))):
                cells = prepare(texts.take(todo))
                in_turn = _likeliest_first(own, cells[0].as_py())
                seconds[todo] = _epochs(connection, cells, "try_strptime(cell, ?)", in_turn)
    return seconds


def _epochs(connection: Any, cells: pa.Array, expression: str, *parameters: object) -> np.ndarray:
    import duckdb

    connection.register("cells", pa.table({"cell": cells}))
    try:
        found = connection.execute(f"SELECT epoch({expression}) AS seconds FROM cells", parameters)
    except duckdb.InvalidInputException as error:
        raise SonglabError(f"That time format cannot be used. {error}") from error
    return np.array(np.ma.filled(found.fetchnumpy()["seconds"], np.nan))
