"""Scoring the same methods again and again: by preset, by rule, by seed, and at several cuts.

Each series is a list of tasks, so that a page can draw the steps that are done. Every step gives
a table with a row per method.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from recsys.data.splitter import Splitter
from recsys.dataset import Split
from recsys.dates import day, iso_time
from recsys.engine.scoring import result_of
from recsys.errors import SonglabError, expect_among
from recsys.evaluation.contenders import Contender
from recsys.evaluation.lists import variety
from recsys.evaluation.result import Results, map_table
from recsys.evaluation.scoring import Scoring
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import PRESETS, Method
from recsys.runtime.progress import Progress
from recsys.runtime.tasks import Store, Task, Work, task

Lineup = Sequence[Contender]
Series = list[Task[pd.DataFrame]]

SEEDS = 2**32


def results_of(work: Work, scoring: Scoring, lineup: Lineup) -> Results:
    results = work.run_all([result_of(scoring, own.method) for own in lineup])
    return {own.name: result for own, result in zip(lineup, results, strict=True)}


def _maps(work: Work, scoring: Scoring, lineup: Lineup) -> pd.DataFrame:
    return map_table(results_of(work, scoring, lineup), [scoring.k])


def by_preset(scoring: Scoring, lineup: Lineup) -> Series:
    """Scores the methods under each preset, whatever their own settings are."""
    return [
        _under_preset(scoring, [replace(c, method=c.method.preset(name)) for c in lineup], name)
        for name in PRESETS
    ]


@task("Scoring the {preset} settings")
def _under_preset(work: Work, scoring: Scoring, lineup: Lineup, preset: str) -> pd.DataFrame:
    return _maps(work, scoring, lineup).assign(preset=preset)


def by_rule(scoring: Scoring, lineup: Lineup, rule: str) -> Series:
    """Measures accuracy and variety at each step of one rule."""
    declared = {name: own for name, own in scoring.rules.declared().items() if own.steps}
    expect_among(rule, declared, "rule")
    values = dict.fromkeys([*declared[rule].steps, getattr(scoring.rules, rule)])
    steps = [scoring.rules.with_values({rule: value}) for value in values]
    return [_under_rules(replace(scoring, rules=rules), lineup, rule) for rules in steps]


@task("Tightening the rule")
def _under_rules(work: Work, scoring: Scoring, lineup: Lineup, rule: str) -> pd.DataFrame:
    results = results_of(work, scoring, lineup)
    table = map_table(results, [scoring.k]).merge(variety(scoring, results), on="method")
    return table.assign(**{rule: getattr(scoring.rules, rule)})


def can_repeat(method: Method, split: Split) -> bool:
    """Tells whether a method holds for other seeds. Lists made elsewhere hold for one split."""
    return not (split.is_random and isinstance(method, GivenLists))


def by_seed(store: Store, scoring: Scoring, lineup: Lineup, count: int) -> Series:
    """Scores the methods with this seed and the next ones, for the split and the fits alike."""
    return _shared_out(store, scoring, [_with_seed(scoring, lineup, n) for n in range(count)])


@task("Repeating with another seed")
def _with_seed(work: Work, scoring: Scoring, lineup: Lineup, step: int) -> pd.DataFrame:
    split, seed = scoring.split, (scoring.seed + step) % SEEDS
    if step and split.is_random:
        split = split.whole.split_by(replace(split.rule, seed=(split.rule.seed + step) % SEEDS))
    return _maps(work, replace(scoring, split=split, seed=seed), lineup).assign(seed=seed)


def can_backtest(method: Method) -> bool:
    return not isinstance(method, GivenLists)


@task("Choosing cuts")
def windows_of(work: Work, split: Split, number: int) -> list[Splitter]:
    return split.windows(number)


def by_window(store: Store, scoring: Scoring, lineup: Lineup, windows: list[Splitter]) -> Series:
    """Scores the methods in each window, after fitting them on all that came before it."""
    has_dates = scoring.split.whole.has_dates
    steps = [_in_window(scoring, lineup, own, day(own.cut or 0, has_dates)) for own in windows]
    return _shared_out(store, scoring, steps)


@task("Cutting at {date}")
def _in_window(
    work: Work, scoring: Scoring, lineup: Lineup, window: Splitter, date: str
) -> pd.DataFrame:
    whole = scoring.split.whole
    maps = _maps(work, replace(scoring, split=whole.split_by(window)), lineup)
    return maps.assign(cut=iso_time(window.cut or 0), until=iso_time(window.until or whole.now + 1))


@task("Backtesting")
def backtest(work: Work, scoring: Scoring, lineup: Lineup, cuts: int) -> pd.DataFrame:
    """Runs a whole backtest. Lists made elsewhere are left out."""
    if not (able := [own for own in lineup if can_backtest(own.method)]):
        raise SonglabError("Give at least one method to backtest.")
    windows = work.stage(0, 0).run(windows_of(scoring.split, cuts))
    return pd.concat(work.run_all(by_window(work.store, scoring, able, windows)), ignore_index=True)


def joined(store: Store, series: Series) -> pd.DataFrame:
    """Runs a series, and returns its steps as one table."""
    return pd.concat([store.run(step) for step in series], ignore_index=True)


def _shared_out(store: Store, scoring: Scoring, steps: Series) -> Series:
    """Returns the steps or, where there is a cluster, one task that hands them to its workers."""
    return [_on_cluster(scoring.split, steps)] if store.cluster else steps


@task("Working on the cluster")
def _on_cluster(work: Work, split: Split, steps: Series) -> pd.DataFrame:
    store = work.store

    def run(number: int, progress: Progress) -> pd.DataFrame:
        return store.run(steps[number], progress)

    assert store.cluster
    tables = store.cluster.map(split, run, range(len(steps)), work.progress)
    return pd.concat(tables, ignore_index=True)
