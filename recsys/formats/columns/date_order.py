"""Works out whether dates such as 01/02/03 start with the day, the month or the year."""

from collections.abc import Collection
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from recsys.formats.columns.time_texts import tidied

MONTHS, DAYS = 12, 31
CLEAR_LEAD = 5
"""A part whose range is wider than another's by more than this is the day, and not the year."""
_SHORT_DATE = r"^(?P<date>\d\d? (?:\d\d?|[A-Za-z]{3,9}) \d+)"


class ShortDate(NamedTuple):
    """Holds the parts of a date that starts with one or two digits. A month's name is 0."""

    first: int
    second: int
    third: int
    may_start_with_year: bool


def short_dates(texts: pa.Array) -> set[ShortDate]:
    found = pc.extract_regex(tidied(texts), _SHORT_DATE).drop_null().field("date").unique()
    return {
        ShortDate(
            int(first),
            int(second) if second.isdecimal() else 0,
            int(third[:4]),
            may_start_with_year=len(first) == 2 and len(third) <= 2 and 0 < int(third) <= DAYS,
        )
        for first, second, third in map(str.split, found.to_pylist())
    }


def possible_orders(dates: Collection[ShortDate]) -> list[str]:
    """Returns the orders that the dates allow, the likeliest first."""
    if not dates:
        return []
    firsts, seconds, thirds, may_start_with_year = zip(*dates, strict=True)
    orders = ["day first", "month first"]
    if max(firsts) > MONTHS or not min(seconds):
        orders = ["day first"]
    elif max(seconds) > MONTHS:
        return ["month first"]
    if not all(may_start_with_year):
        return orders
    if max(firsts) > DAYS or not min(firsts):
        return ["year first"]
    lead = (max(firsts) - min(firsts)) - (max(thirds) - min(thirds))
    if lead > CLEAR_LEAD:
        return orders
    return ["year first", *orders] if lead < 0 else [*orders, "year first"]
