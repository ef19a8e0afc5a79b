"""Reads a column of times, however it is written, as seconds since 1970 in UTC."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, joined
from recsys.dates import DAY, UNDATED
from recsys.formats.answers import Answers
from recsys.formats.columns.cells import Cells, Coded, batches_of
from recsys.formats.columns.date_order import ShortDate, possible_orders, short_dates
from recsys.formats.columns.feedback import is_unknown
from recsys.formats.columns.strays import MOST_SHARE
from recsys.formats.columns.time_texts import (
    formats_like,
    parsed,
    usual_formats,
    without_local_midnights,
)
from recsys.formats.columns.zones import GIVEN_ZONE, zone_question
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.tables.header import NUMBER, Layout
from recsys.formats.tables.numbers import parse_numbers
from recsys.formats.tables.table import Table, as_text

LATEST = 2**32 - 2
"""No time is later than this one, early in 2106."""
EXCEL_EPOCH = 25_569
"""A spreadsheet gives 1 January 1970 this number of days."""
EXCEL_DAYS = (32_000, 60_000)
"""A spreadsheet's days from 1987 to 2064 lie in this range."""
LEAST_DATE = 10**8
"""A column of smaller numbers counts seconds from a start of its own."""
UNITS = {1e17: 1e9, 1e14: 1e6, 1e11: 1e3}
"""From these sizes on, a number is in nanoseconds, microseconds or milliseconds."""
LEAST_DAYS = 3
"""Fewer times that are whole days apart may be so by chance."""
HOUR, QUARTER_HOUR = 3600, 900
EXAMPLE_FORMATS = {"day first": "%d/%m/%Y", "month first": "%m/%d/%Y", "year first": "%y/%m/%d"}
SECONDS = "%s"
"""As a user's format, this says that the times are plain numbers."""
WITHOUT_TIMES = Reply("columns", "none", "time")

_YEARS = range(1970, 2070)
_STARTS = {"day first": "%d %m", "month first": "%m %d"}
_COMPACT = ("%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d %H%M", "%Y%m%d %H%M%S")
_MAYBE_COMPACT = (
    *("%Y%m", "%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y"),
    *("%y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M"),
)


@dataclass(frozen=True)
class Clock:
    """Says how one table writes its times."""

    about: str
    has_dates: bool = True
    formats: Sequence[str] = ()
    """Text is read by these `strptime` formats. Without any, the times are numbers."""
    in_days: bool = False
    zones: Mapping[str, str] = field(default_factory=dict)
    """The user has given these offsets for abbreviations."""

    def seconds(self, cells: Cells, among: np.ndarray, answers: Answers) -> np.ndarray:
        """Returns each row's time, or -1. A flagged row whose time cannot be read is a question."""
        column = cells.columns["time"]
        if "clock" in cells.columns:
            days = pc.replace_substring(as_text(column), " 00:00:00", "")
            column = pc.utf8_trim_whitespace(joined(days, " ", as_text(cells.columns["clock"])))
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            seconds = _typed_seconds(column)
        elif self.formats:
            coded = Coded.unless_unique(column)
            texts = without_local_midnights(coded.texts)
            seconds = parsed(texts, self.formats, self.zones)[coded.codes]
        else:
            seconds = self._of_numbers(cells.numbers("time", "decimal"))
        is_read = (seconds >= 0) & (seconds <= LATEST)
        if is_read.all():
            return seconds
        broken = among & ~is_read
        if len(rows := np.flatnonzero(broken & ~is_unknown(cells, "time", broken))):
            texts = as_text(column.take(rows))
            question = zone_question(texts, answers.time_format) or Question(
                f"the time '{texts[0].as_py()[:40]}' is not one from 1970 to 2105 that can be "
                "read. Correct it, give its format, or do without times.",
                [WITHOUT_TIMES],
                [Reply("time_format", EXAMPLE_FORMATS["day first"])],
            )
            raise QuestionError(cells.where(int(rows[0])), answers.target, [question])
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
    with suppress(pa.ArrowInvalid):  # Its zone may be one that this machine does not know.
        if column.type.tz and _are_local_midnights(column[:1]) and _are_local_midnights(column):
            column = pc.local_timestamp(column)
    ticks = np.timedelta64(1, "s") // np.timedelta64(1, column.type.unit)
    return column.cast(pa.int64()).fill_null(-ticks).to_numpy() // ticks


def _are_local_midnights(column: pa.Array) -> bool:
    local = pc.local_timestamp(column)
    return bool(pc.all(pc.equal(local, pc.floor_temporal(local, unit="day")), min_count=0).as_py())


def are_days(times: np.ndarray) -> bool:
    """Says whether times are whole days apart, but for summer time, as a zone's midnights are."""
    if not len(times) or times[0] % QUARTER_HOUR or (times % QUARTER_HOUR).any():
        return False
    distinct = np.unique(times).astype(np.int64)
    gaps = np.diff(distinct)
    off_by = np.abs(gaps - np.round(gaps / DAY) * DAY)
    are_days_apart = (gaps > HOUR) & np.isin(off_by, (0, HOUR))
    return len(distinct) >= LEAST_DAYS and bool(are_days_apart.all())


def clock_of(table: Table, layout: Layout, answers: Answers) -> Clock:
    """Works out how a table writes its times, or asks."""
    cells = [cell for cell in layout.cells(layout.roles["time"]) if cell]
    zones = {zone.upper(): offset for zone, offset in GIVEN_ZONE.findall(answers.time_format)}
    given, question = GIVEN_ZONE.sub("", answers.time_format).strip(), None
    is_dotted = any(re.fullmatch(r"\d+\.\d\d?\.\d{2}(\d\d)?", cell) for cell in cells)
    if given and given != SECONDS:
        clock = Clock(f"as {given}", formats=formats_like(given))
    elif re.search(r"(?i)\de\+\d", "".join(cells)) and not table.has_own_header:
        problem = f"Times such as {cells[0]} have lost their last digits in a spreadsheet."
        clock, question = Clock(""), Question(problem, [WITHOUT_TIMES])
    elif not given and 2 * sum(map(_is_compact, cells)) > len(cells):
        clock = Clock("", formats=_COMPACT)
    elif layout.mostly(layout.roles["time"], NUMBER) and not (is_dotted or ":" in "".join(cells)):
        clock = _numeric_clock(table, layout, arrow(cells))
        question = None if given else _compact_question(cells)
    else:
        clock, question = _dated_clock(table, layout, arrow(cells))
    head = without_local_midnights(arrow(cells))
    if question := zone_question(head, answers.time_format, question):
        raise QuestionError(table.name, answers.target, [question], layout=layout)
    return replace(clock, zones=zones)


def _fits(cell: str, format: str) -> bool:
    """Says whether a cell is a time since 1970 in exactly this format."""
    digits, format = re.sub(r"\.0+$|[,TZ ]", "", cell), format.replace(" ", "")
    with suppress(ValueError):
        time = datetime.strptime(digits, format)
        return time.year in _YEARS and time.strftime(format) == digits
    return False


def _is_compact(cell: str) -> bool:
    return cell[:2] in ("19", "20") and any(_fits(cell, format) for format in _COMPACT)


def _compact_question(cells: Sequence[str]) -> Question | None:
    """Asks about numbers such as 240301, if every one of them could be a date without marks."""
    figures = [cell for cell in cells if cell[0].isdecimal()]
    formats = [own for own in _MAYBE_COMPACT if all(_fits(cell, own) for cell in figures)]
    if not figures or not formats:
        return None
    problem = f"Times such as {figures[0]} could be dates without marks, or numbers of seconds."
    likely, other, *_ = ([Reply("time_format", own)] for own in (*formats, SECONDS))
    return Question(problem, likely, other)


def _further_times(table: Table, layout: Layout) -> Iterator[Cells]:
    """Yields the column of times in batches, as far as it can be read ahead."""
    return islice(batches_of(table, layout, ["time"]), 1 if table.is_read_once else None)


def _numeric_clock(table: Table, layout: Layout, head: pa.Array) -> Clock:
    numbers = np.nan_to_num(parse_numbers(head, "decimal")[0], nan=-1)
    low, high = numbers[numbers >= 0].min(initial=np.inf), _highest(numbers)
    if EXCEL_DAYS[0] <= low and high <= EXCEL_DAYS[1]:
        return Clock("as a spreadsheet's days", in_days=True)
    # Undated plays count 1, 2, 3 from 1970, so only the other rows show whether there are dates.
    further = (cells.numbers("time", "decimal") for cells in _further_times(table, layout))
    later = (own[own >= UNDATED] for own in chain([numbers], further))
    if next((_highest(own) for own in later if len(own)), 0) < LEAST_DATE:
        return Clock("as seconds from a start, which are no dates", has_dates=False)
    return Clock("counted from 1970")


def _highest(numbers: np.ndarray) -> float:
    """Returns the highest number that is no stray."""
    return float(np.quantile(numbers, 1 - MOST_SHARE, method="higher"))


def _dated_clock(table: Table, layout: Layout, head: pa.Array) -> tuple[Clock, Question | None]:
    """Reads on until the dates show the order of day, month and year, if that matters."""
    dates, orders = set[ShortDate](), list[str]()
    further = (cells.coded("time").texts for cells in _further_times(table, layout))
    for texts in chain([head], further):
        dates |= short_dates(texts)
        if len(orders := possible_orders(dates)) <= 1:
            break
    if all(date.first == date.second for date in dates) and "day first" in orders:
        orders = [order for order in orders if order != "month first"]  # Either gives the same.
    is_named = any(not date.second for date in dates)
    formats = [EXAMPLE_FORMATS[order].replace("%m", "%b" if is_named else "%m") for order in orders]
    if len(orders) > 1:
        parts = "day, month and year" if "year first" in orders else "day and month"
        problem = f"In dates such as {head[0]}, {parts} cannot be told apart."
        likely, other, *_ = ([Reply("time_format", own)] for own in formats)
        return Clock(""), Question(problem, likely, other)
    if orders == ["year first"]:
        return Clock(orders[0], formats=formats_like(formats[0])), None
    about = orders[0] if orders and not is_named else ""
    return Clock(about, formats=usual_formats(_STARTS.get(about, ""))), None
