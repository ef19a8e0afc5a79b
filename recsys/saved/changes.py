"""Two saved runs side by side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import positions
from recsys.evaluation.lists import shared_songs
from recsys.evaluation.measure import TOP
from recsys.evaluation.result import estimate, paired
from recsys.ranking import rules
from recsys.saved import comparable
from recsys.saved.runs import DATA, METRICS, OF_LISTS, SavedRun, as_text, load_run
from recsys.study.sources import SONG_SETS

PER_LISTENER = {"map": "ap"} | {name: name for name in METRICS}
"""The figures that are means over listeners, each with its column in a run's table."""


@dataclass(frozen=True, repr=False)
class Changes:
    """The differences between two saved runs, as `compare_runs` finds them."""

    before: SavedRun
    after: SavedRun
    differences: pd.DataFrame
    """A row for each thing that differs in data and settings: what, before and after."""
    figures: pd.DataFrame
    """Per method and figure: before, after, and the change with its 95% interval. The columns
    that start with `paired` hold the change among the listeners who are in both runs."""
    lists: pd.DataFrame
    """Per method: the listeners in both runs, and the share of their top 20 that has stayed."""
    not_comparable: list[str]
    """The reasons why the figures do not measure the same thing. With any, no change is given."""

    @property
    def metric(self) -> str:
        """The metric that both runs were judged by, or else the MAP."""
        return self.after.metric if self.after.metric == self.before.metric else "map"

    def __repr__(self) -> str:
        return f"<Changes from '{self.before.name}' to '{self.after.name}'>"


def compare_runs(before: str, after: str) -> Changes:
    """Finds what differs between two saved runs, and how each figure and the lists have changed.

    >>> for seed in (1, 2):
    ...     study = recsys.Study(plays="plays.txt", methods=["popularity"], seed=seed)
    ...     _ = recsys.save_run(recsys.Run(study).evaluate(), f"Seed {seed}")
    >>> recsys.compare_runs("Seed 1", "Seed 2").differences.values.tolist()
    [['seed', '1', '2']]
    """
    old, new = load_run(before), load_run(after)
    figures, lists, obstacles = [], [], comparable.obstacles(old, new)
    for method in new.figures.index.intersection(old.figures.index):
        first, second = (run.listeners.filter(pc.field("method") == method) for run in (old, new))
        places = positions(second["user"], first["user"])
        if comparable.UNRELATED in obstacles:  # The same ID is then somebody else.
            places = np.full(len(second), -1)
        both = (first.take(places[places >= 0]), second.filter(places >= 0))
        for figure in (*PER_LISTENER, *OF_LISTS):
            means = [run.figures[figure].astype(float)[method] for run in (old, new)]
            row = {"method": method, "figure": figure, "before": means[0], "after": means[1]}
            row["change"] = np.nan if obstacles else means[1] - means[0]
            if figure in PER_LISTENER and not obstacles:
                row |= _intervals(PER_LISTENER[figure], (first, second), both)
            figures.append(row)
        lists.append((method, len(both[0]), _kept(*both)))
    columns = ["method", "figure", "before", "after", "change", "low", "high"]
    return Changes(
        old,
        new,
        pd.DataFrame(_differences(old, new), columns=["what", "before", "after"]),
        pd.DataFrame(figures, columns=[*columns, "paired_change", "paired_low", "paired_high"]),
        pd.DataFrame(lists, columns=["method", "users", "kept"]),
        obstacles,
    )


def _intervals(
    column: str, whole: tuple[pa.Table, ...], both: tuple[pa.Table, ...]
) -> dict[str, float]:
    """Returns a change's interval, which is paired if both runs have the same listeners."""
    first, second = (estimate(table[column].to_numpy(), least=-1) for table in whole)
    change = second.mean - first.mean
    margin = np.hypot(first.high - first.low, second.high - second.low) / 2
    found = {"low": change - margin, "high": change + margin}
    if len(both[0]):
        gap = paired(both[1][column].to_numpy(), both[0][column].to_numpy()).estimate
        found |= {"paired_change": gap.mean, "paired_low": gap.low, "paired_high": gap.high}
        if len(both[0]) == len(whole[0]) == len(whole[1]):
            found |= {"low": gap.low, "high": gap.high}
    return found


def _kept(first: pa.Table, second: pa.Table) -> float:
    if not len(first):
        return np.nan
    tops = pa.chunked_array([*first["top"].chunks, *second["top"].chunks]).combine_chunks()
    lengths = pc.list_value_length(tops).to_numpy()
    lists = np.full((len(tops), TOP), -1)
    lists[np.arange(TOP) < lengths[:, None]] = tops.flatten().dictionary_encode().indices
    return float(shared_songs(*np.split(lists, 2)).sum() / max(lengths[: len(first)].sum(), 1))


def _differences(old: SavedRun, new: SavedRun) -> list[tuple[str, str, str]]:
    first, second = old.described, new.described
    names = [name for name in first if name in second and first[name] != second[name]]
    rows = [(name, as_text(first[name]), as_text(second[name])) for name in names]
    prints = [run.fingerprints["data"][:8] for run in (old, new)]
    # Another version of Songlab may take its fingerprints otherwise.
    if prints[0] != prints[1] and not set(names) & {*DATA.values(), "Songlab's version"}:
        rows.insert(0, ("data's fingerprint", prints[0], prints[1]))
    of_rules = [
        name for name in names if name.removeprefix(f"{rules.NAME}.") in rules.Rules.declared()
    ]
    names_songs = any(run.option(role) for run in (old, new) for role in SONG_SETS)
    if names_songs and old.fingerprints["rules"] != new.fingerprints["rules"] and not of_rules:
        rows.append(("songs that the rules name", "some", "others"))
    return rows
