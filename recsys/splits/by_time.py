"""Asking for what listeners went on to play after a cut."""

from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np

from recsys.data.events import Events
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.dates import day, day_and_time
from recsys.errors import SonglabError
from recsys.splits.questions import Questions


def ask[Data: Interactions](data: Data, rule: Splitter) -> Questions[Data]:
    raw = unfiltered(data)
    cut = _cut(_events_of(raw), rule)
    past, test = raw.between(None, cut), _plays_between(raw, cut, rule.until)
    train = _filtered_like(data, past)
    test = test.without_users_lost(past, train)
    if rule.target == "new":
        test = test.keep(~test.shared_with(past))
    return Questions(train, test, cut=cut)


def windows(data: Interactions, rule: Splitter, cut: int, number: int) -> list[Splitter]:
    """Divides the time from `cut` on into so many windows, with about as many plays in each."""
    later = _events_of(_plays_between(unfiltered(data), cut, rule.until))
    if not len(later.starts):
        raise SonglabError(f"There is no play after the cut, {day_and_time(cut, data.has_dates)}.")
    cuts = [later.time_of_share(share) for share in np.arange(1, number) / number]
    if len({later.span[0], *cuts}) < number:
        raise SonglabError(f"The held-out plays have too few times for {number} windows.")
    edges = pairwise([cut, *cuts, rule.until])
    return [replace(rule, cut=start, until=end) for start, end in edges]


def _plays_between[Data: Interactions](data: Data, cut: int, until: int | None) -> Data:
    return replace(data, skips=None).between(cut, until)  # Skips are never scored.


def _cut(events: Events, rule: Splitter) -> int:
    first = events.span[0]
    for name, time in (("end date", rule.until), ("cut", rule.cut)):
        if time is not None and time <= first:
            span = " to ".join(day(end, events.are_dates) for end in events.span)
            when = day_and_time(time, events.are_dates)
            raise SonglabError(f"No play is before the {name}, {when}: they run from {span}.")
    if rule.cut is None:
        return max(events.between(None, rule.until).time_of_share(1 - rule.share), first + 1)
    if rule.until is not None and rule.until <= rule.cut:
        raise SonglabError("The end date must lie after the cut.")
    return rule.cut


def _events_of(data: Interactions) -> Events:
    if data.events is None:
        raise SonglabError("A split by time needs a log with times, and this data has none.")
    return data.events


def unfiltered[Data: Interactions](data: Data) -> Data:
    return unfiltered(cast(Data, data.unfiltered)) if data.unfiltered else data


def _filtered_like[Data: Interactions](data: Interactions, part: Data) -> Data:
    """Puts a part of the unfiltered data through the filters that the whole went through."""
    return _filtered_like(data.unfiltered, part).filter(*data.minimums) if data.unfiltered else part
