"""Scoring the same methods again and again: by preset, by rule, by seed, and at several cuts.

Each series is a list of tasks, so that a page can draw the steps that are done. Tables have a
row per method and step, with the columns of `mean_table`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np
import pandas as pd

from recsys.data.splitter import Splitter
from recsys.dataset import Dataset, Split
from recsys.dates import day, day_and_time, iso_time
from recsys.engine.scoring import result_of
from recsys.errors import SonglabError, expect_among
from recsys.evaluation.contenders import Contender
from recsys.evaluation.lists import variety
from recsys.evaluation.result import Results, Values, mean_table
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.verdict import Window
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import PRESETS, Method
from recsys.runtime.progress import Progress
from recsys.runtime.tasks import Store, Task, Work, task

Lineup = Sequence[Contender]
Series = list[Task[pd.DataFrame]]
type Batches[T] = list[Task[list[T]]]
"""Tasks that each do one step or, on a cluster, one task that does them all."""

SEEDS = 2**32


def require_lists(lineup: Lineup, split: Split, windows: int = 1) -> None:
    """Refuses lists per cut that lack the split's cut or a window's, before any slow work."""
    methods = [own.method for own in lineup]
    per_cut = [own for own in methods if isinstance(own, GivenLists) and own.is_per_cut]
    cuts = [split.cut]
    if per_cut and windows > 1 and split.cut is not None:
        cuts = [rule.cut for rule in split.windows(windows)]
    for lists, cut in product(per_cut, cuts):
        lists.rows_at(cut)


def results_of(work: Work, scoring: Scoring, lineup: Lineup) -> Results:
    results = work.run_all([result_of(scoring, own.method) for own in lineup])
    return {own.name: result for own, result in zip(lineup, results, strict=True)}


def _values(work: Work, scoring: Scoring, lineup: Lineup) -> Values:
    return {name: scoring.values(own) for name, own in results_of(work, scoring, lineup).items()}


def _means(work: Work, scoring: Scoring, lineup: Lineup) -> pd.DataFrame:
    return mean_table(_values(work, scoring, lineup)).assign(k=scoring.k)


def by_preset(scoring: Scoring, lineup: Lineup) -> Series:
    """Scores the methods under each preset, whatever their own settings are."""
    return [
        _under_preset(scoring, [replace(c, method=c.method.preset(name)) for c in lineup], name)
        for name in PRESETS
    ]


@task("Scoring the {preset} settings")
def _under_preset(work: Work, scoring: Scoring, lineup: Lineup, preset: str) -> pd.DataFrame:
    return _means(work, scoring, lineup).assign(preset=preset)


def by_rule(scoring: Scoring, lineup: Lineup, rule: str) -> Series:
    """Measures accuracy and variety at each step of one rule."""
    declared = {name: own for name, own in scoring.rules.declared().items() if own.steps}
    expect_among(rule, declared, "rule")
    if not declared[rule].is_served_by(scoring.split.train.catalogue):
        raise SonglabError(f"{rule} has no effect, as this data lacks {declared[rule].needs}.")
    values = dict.fromkeys([*declared[rule].steps, getattr(scoring.rules, rule)])
    steps = [scoring.rules.with_values({rule: value}) for value in values]
    return [_under_rules(replace(scoring, rules=rules), lineup, rule) for rules in steps]


@task("Tightening the rule")
def _under_rules(work: Work, scoring: Scoring, lineup: Lineup, rule: str) -> pd.DataFrame:
    figures = variety(scoring, results_of(work, scoring, lineup))
    table = _means(work.stage(1, 1), scoring, lineup).merge(figures, on="method")
    return table.assign(**{rule: getattr(scoring.rules, rule)})


def can_repeat(method: Method, split: Split) -> bool:
    """Tells whether a method holds for other seeds. Lists made elsewhere hold for one split."""
    return not (split.is_random and isinstance(method, GivenLists))


def by_seed(store: Store, scoring: Scoring, lineup: Lineup, count: int) -> Batches[pd.DataFrame]:
    """Scores the methods with this seed and the next ones, for the split and the fits alike."""
    return _shared_out(store, scoring, [_with_seed(scoring, lineup, n) for n in range(count)])


@task("Repeating with another seed")
def _with_seed(work: Work, scoring: Scoring, lineup: Lineup, step: int) -> pd.DataFrame:
    split, seed = scoring.split, (scoring.seed + step) % SEEDS
    if step and split.is_random:
        split = split.whole.split_by(replace(split.rule, seed=(split.rule.seed + step) % SEEDS))
    return _means(work, replace(scoring, split=split, seed=seed), lineup).assign(seed=seed)


def can_backtest(method: Method) -> bool:
    """Tells whether a method has lists at every cut. Those made elsewhere must be given per cut."""
    return not isinstance(method, GivenLists) or method.is_per_cut


def span_of(rule: Splitter, whole: Dataset) -> tuple[int, int]:
    """Returns a window's cut, and the time before which it ends."""
    return rule.cut or 0, rule.until or whole.now + 1


@task("Choosing cuts")
def windows_of(work: Work, split: Split, number: int) -> list[Splitter]:
    return split.windows(number)


def by_window(
    store: Store, scoring: Scoring, lineup: Lineup, rules: list[Splitter]
) -> Batches[Window]:
    """Scores the methods in each window, after fitting them on all that came before it."""
    require_lists(lineup, scoring.split, len(rules))
    able = [own for own in lineup if can_backtest(own.method)]
    cuts = [rule.cut or 0 for rule in rules]
    say = day if len(set(map(day, cuts))) == len(cuts) else day_and_time
    days = [say(cut, scoring.split.whole.has_dates) for cut in cuts]
    steps = [_in_window(scoring, able, *own) for own in zip(rules, days, strict=True)]
    return _shared_out(store, scoring, steps)


@task("Cutting at {day}")
def _in_window(work: Work, scoring: Scoring, lineup: Lineup, rule: Splitter, day: str) -> Window:
    whole = scoring.split.whole
    split = whole.split_by(rule)
    values: Values = {own.name: np.empty(0) for own in lineup}
    if len(split.test.users):
        values = _values(work, replace(scoring, split=split), lineup)
    return Window(*span_of(rule, whole), day, values)


@task("Backtesting")
def backtest(work: Work, scoring: Scoring, lineup: Lineup, cuts: int) -> list[Window]:
    """Runs a whole backtest, of those contenders that can take part in one."""
    if not any(can_backtest(own.method) for own in lineup):
        raise SonglabError("Give at least one method to backtest.")
    rules = work.stage(0, 0).run(windows_of(scoring.split, cuts))
    return list(chain(*work.run_all(by_window(work.store, scoring, lineup, rules))))


def window_table(windows: Sequence[Window], k: int) -> pd.DataFrame:
    """Returns a row per window and method. A window in which nobody was scored has no figures."""
    tables = [
        mean_table(own.values).assign(k=k, cut=iso_time(own.cut), until=iso_time(own.until))
        for own in windows
    ]
    return pd.concat(tables, ignore_index=True)


def joined(store: Store, series: Series) -> pd.DataFrame:
    """Runs a series, and returns its steps as one table."""
    return pd.concat([store.run(step) for step in series], ignore_index=True)


def _shared_out[T](store: Store, scoring: Scoring, steps: list[Task[T]]) -> Batches[T]:
    return [_on_cluster(scoring.split, steps)] if store.cluster else list(map(_alone, steps))


@task("{step.label}")
def _alone[T](work: Work, step: Task[T]) -> list[T]:
    return [work.run(step)]


@task("Working on the cluster")
def _on_cluster[T](work: Work, split: Split, steps: list[Task[T]]) -> list[T]:
    store = work.store

    def run(number: int, progress: Progress) -> T:
        return store.run(steps[number], progress)

    assert store.cluster
    return list(store.cluster.map(split, run, range(len(steps)), work.progress))
