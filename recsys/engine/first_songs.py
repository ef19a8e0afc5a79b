"""Scores the same fits on the same listeners after more and more of their first songs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recsys.engine.scoring import fit_of, result_of
from recsys.errors import SonglabError, whole_number
from recsys.evaluation.comparisons import Comparisons
from recsys.evaluation.contenders import Contender, contender
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.result import mean_table
from recsys.evaluation.scoring import Scoring
from recsys.methods.given_lists import GivenLists
from recsys.methods.popularity import Popularity
from recsys.methods.trending import Trending
from recsys.runtime.tasks import Task, Work, task
from recsys.splits.given import FirstSongs

STEPS = (1, 3, 5, 10)
LEAST_SHARE = 0.1
"""A step is left out unless this share of the scored listeners has a song left after it."""


@dataclass(frozen=True, eq=False)
class ByGiven:
    """Holds each method's figure at each number of songs given."""

    table: pd.DataFrame
    """It has the columns of `mean_table`, `k`, `given`, and `beats_charts` for a clear lead."""
    lineup: list[Contender]
    charts: str
    """This names the contender that stands for the charts: Popularity or, after a cut, Trending."""

    def enough(self, name: str) -> int | None:
        """Returns the fewest songs from which on a method always beats the charts clearly."""
        rows = self.table[self.table["method"] == name]
        beyond = rows.loc[~rows["beats_charts"], "given"].to_numpy().max(initial=0)
        return min(rows.loc[rows["given"] > beyond, "given"].tolist(), default=None)


@task("Giving more and more songs")
def by_given(
    work: Work, scoring: Scoring, lineup: Sequence[Contender], steps: Sequence[int] = STEPS
) -> ByGiven:
    """Lists made elsewhere are left out, since they were made for one number of songs."""
    split, questions = scoring.split, scoring.split.questions
    if not isinstance(questions, FirstSongs):
        raise SonglabError("This needs a split with first songs given, such as split(given=5).")
    require_held_out(split)
    repeats_only = split.rule.repeats_only
    steps = sorted({whole_number(step, "given") for step in steps})
    enough = LEAST_SHARE * len(split.test.users)
    steps = [n for n in steps if len(questions.after(n, n, repeats_only).test.users) >= enough]
    if not steps:
        raise SonglabError(f"Too few held-out {split.whole.noun}s have so many songs.")
    lineup = [own for own in lineup if not isinstance(own.method, GivenLists)]
    usual = Popularity() if split.cut is None else Trending()
    if not (charts := next((own for own in lineup if own.method == usual), None)):
        lineup.append(charts := contender(usual, lineup))
    scorings = {}
    for given in steps:
        asked = questions.after(given, steps[-1], repeats_only)
        step = replace(split, rule=replace(split.rule, given=given), questions=asked)
        scorings[given] = replace(scoring, split=step)
    results = {}
    for done, own in enumerate(lineup):
        # The fit comes first and is held, so that it serves all steps even if the cache is full.
        tasks: list[Task[Any]] = [result_of(one, own.method) for one in scorings.values()]
        part = work.stage(done / len(lineup), (done + 1) / len(lineup))
        results[own.name] = part.run_all([fit_of(scoring, own.method), *tasks])[1:]
    values: dict[tuple[str, int], np.ndarray] = {}
    tables = []
    for at, given in enumerate(steps):
        found = {name: scoring.values(own[at]) for name, own in results.items()}
        values |= {(name, given): own for name, own in found.items()}
        tables.append(mean_table(found).assign(k=scoring.k, given=given))
    pairs = [((name, given), (charts.name, given)) for name, given in values]
    comparisons = Comparisons(values, pairs)
    table = pd.concat(tables, ignore_index=True)
    table["beats_charts"] = [comparisons.gap(*pair).is_gain for pair in pairs]
    return ByGiven(table, lineup, charts.name)
