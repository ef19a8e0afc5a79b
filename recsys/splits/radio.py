"""Asking for the next song of a sitting, given all that the listener played before it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions, row_of_entries, row_sums
from recsys.data.history import Histories
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.data.timeline import Timeline
from recsys.errors import SonglabError
from recsys.splits import by_time, from_file
from recsys.splits.questions import Questions
from recsys.words import count

MOST_STEPS, MOST_SHOWN = 20_000, 20_000_000
"""A sample has at most so many steps, whose histories have at most so many plays together."""
MOST_PLAYS = 5_000_000
"""Steps are looked for among listeners who have about this many plays together, at most."""


class Step(NamedTuple):
    """This is one step of a listener, whether or not it is in the sample."""

    timeline: Timeline
    play: int
    """This is its place in the timeline."""
    number: int
    """The listener's steps count from 1 to `total`."""
    total: int

    @property
    def opening(self) -> int:
        """This is the first play of its sitting."""
        return int(self.timeline.openings[self.play])


@dataclass(frozen=True, eq=False, repr=False)
class Steps[Data: Interactions](Questions[Data]):
    """Each question is a step to the next song of a sitting. A listener may have many."""

    timeline: Timeline = field(kw_only=True)
    steps: np.ndarray = field(kw_only=True)
    """These are the plays of the timeline that are asked for, in its order."""

    @cached_property
    def listeners(self) -> np.ndarray:
        return self.timeline.listeners[self.steps]

    @cached_property
    def wanted(self) -> csr_matrix:
        songs = self.test.plays.indices[self.timeline.test_pairs[self.steps]]
        entries = (np.ones(len(songs), np.int32), songs, np.arange(len(songs) + 1))
        return csr_matrix(entries, shape=(len(songs), len(self.test.songs)))

    def histories(self, questions: np.ndarray) -> Histories:
        return self.shown_before(self.steps[questions])

    def step_of(self, user: str, number: int) -> Step | None:
        """Returns a listener's step with this number, or else their last, if they have any."""
        own = self.timeline.steps_of(self.test.find_user(user))
        number = min(number, len(own))
        return Step(self.timeline, int(own[number - 1]), number, len(own)) if number else None

    def shown_before(self, steps: np.ndarray) -> Histories:
        """Returns the histories for some plays of the timeline."""
        listeners = self.timeline.listeners[steps]
        plays, events = self.timeline.heard_before(steps, len(self.train.songs))
        # Ages count from the play before the step, as the step's own time is yet to come.
        nows = self.timeline.times[steps - 1].astype(np.int64)
        return Histories(
            plays,
            self.train_users[listeners],
            as_fitted=np.zeros(len(steps), dtype=bool),
            ids=self.test.users[listeners],
            events=events,
            now=int(nows[0]) if len(steps) == 1 else np.repeat(nows, np.diff(plays.indptr)),
            target="radio",
            sitting=self.timeline.sittings(steps, len(self.train.songs)),
        )

    def table(self) -> pd.DataFrame:
        """Returns a row per question: the `user`, their `step` from 1, its `time` and `song`."""
        times = self.timeline.times[self.steps].astype(np.int64)
        columns = {
            "user": self.test.users[self.listeners],
            "step": self.timeline.numbers(self.steps),
            "time": pd.to_datetime(times, unit="s", utc=True) if self.test.has_dates else times,
            "song": self.test.songs[self.wanted.indices],
        }
        return pd.DataFrame(columns)


def ask[Data: Interactions](data: Data, rule: Splitter, test: Data | None) -> Steps[Data]:
    """Asks for a seeded sample of the steps after the cut, or of those in a test file."""
    require_times(data)
    if rule.by in ("user", "row"):
        raise SonglabError("Radio goes with a split by time, not a random one.")
    if rule.repeats_only:
        raise SonglabError("Radio scores every next song, not only those that were played again.")
    asked = by_time.ask(data, rule) if test is None else from_file.ask(data, test, rule)
    rng = np.random.default_rng(rule.seed)
    is_searched = _some_listeners(asked, rng)
    every = every_step(asked.train, _of_listeners(asked.test, is_searched))
    steps = _sample(every.timeline, rng)
    notes = list(asked.notes)
    if not is_searched.all():
        notes.append(
            f"Steps were looked for among a random {is_searched.sum():,} of the "
            f"{len(is_searched):,} listeners with held-out plays."
        )
    if len(steps) < len(every.steps):
        notes.append(
            f"A random {len(steps):,} of the {count(len(every.steps), 'step')} to a next song are "
            "scored, spread evenly over the listeners."
        )
    return replace(every, steps=steps, notes=tuple(notes), cut=asked.cut)


def every_step[Data: Interactions](train: Data, later: Data) -> Steps[Data]:
    """Asks for all steps of some later plays. Listeners who take none are left out."""
    if later.events is None:
        raise SonglabError("Radio needs to know when the test plays were, and they have no times.")
    timeline = Timeline.of(train, later)
    has_steps = np.bincount(timeline.listeners[timeline.steps], minlength=len(later.users)) > 0
    if not has_steps.all():
        later = _of_listeners(later, has_steps)
        timeline = Timeline.of(train, later)
    return Steps(train, later, timeline=timeline, steps=timeline.steps)


def require_times(data: Interactions) -> None:
    if not data.has_times:
        raise SonglabError(
            "Radio needs to know which song came after which, and this data has no times. "
            "Use a log with the time of each play."
        )


def _of_listeners[Data: Interactions](data: Data, is_kept: np.ndarray) -> Data:
    return replace(data, skips=None).keep(is_kept[row_of_entries(data.plays)])


def _some_listeners(asked: Questions[Interactions], rng: np.random.Generator) -> np.ndarray:
    """Flags the test users among whom steps are looked for. In most logs, that is all."""
    rows = positions(asked.test.users, asked.train.users)
    plays = row_sums(asked.test.plays) + np.append(row_sums(asked.train.plays), 0)[rows]
    order = rng.permutation(len(rows))[:MOST_STEPS]
    before = np.cumsum(plays[order]) - plays[order]
    return np.isin(np.arange(len(rows)), order[before < MOST_PLAYS])


def _sample(timeline: Timeline, rng: np.random.Generator) -> np.ndarray:
    """Takes a random step from each listener in turn, for as long as there is room."""
    steps = timeline.steps
    luck, listeners = rng.random(len(timeline.times))[steps], timeline.listeners[steps]
    shuffled = steps[np.lexsort((luck, listeners))]
    rounds = timeline.numbers(steps) - 1
    order = np.argsort(rounds, kind="stable")
    shown = np.cumsum(timeline.plays_before(shuffled[order]))
    fitting = min(MOST_STEPS, int(np.searchsorted(shown, MOST_SHOWN)))
    whole_rounds = rounds[order[fitting]] if fitting < len(steps) else len(steps)
    return np.sort(shuffled[rounds < max(whole_rounds, 1)])
